// SPDX-License-Identifier: MIT
/* The sums of one block of a MATMUL, a step at a time, by each of the methods. */
#include <string.h>

#include "engines/matmul/block.h"

/*
 * A BF16 with the encoded exponent e is a multiple of 2^(e - 134). So if the least exponents of two
 * factors add up to this, every product and every sum is a multiple of 2^-126, and none is subnormal.
 */
#define SAFE_EXPONENTS (2 * 134 - 126)

#define DOT_COLUMNS 4 /* of b that are packed at a time, at least */

/* One step of the sum. */
struct step {
	const struct tsr_block *block;
	struct tsr_product product;
	int64_t k;
	int64_t depth;
	int exponent; /* the least in b, if that is words of BF16 */
};

static void list_offsets(const struct tsr_matmul *plan, ptrdiff_t *to, const struct tsr_axis *axis,
			 int64_t first, int64_t count)
{
	for (int64_t done = 0, run; done < count; done += run) {
		int64_t offset;

		run = count - done;
		offset = tsr_axis_offset(axis, first + done, &run);
		plan->simd->multipliers->list(to + done, offset, axis->stride, run);
	}
}

static int64_t offset_of(const struct tsr_axis *axis, int64_t at)
{
	int64_t run = 1;

	return tsr_axis_offset(axis, at, &run);
}

static void find_entry(const struct tsr_block *block, const struct tsr_factor *factor,
		       struct tsr_side *side)
{
	side->at = tsr_block_base(block, factor) + offset_of(&factor->batch, block->batch);
	side->next = factor->batch.stride;
}

/* A product is worked on in whole vectors, which may run past b's columns but not past its memory. */
static bool can_overrun(const struct step *step)
{
	const struct tsr_block *block = step->block;
	const struct tsr_factor *b = &block->plan->b;
	int64_t last = offset_of(&b->batch, block->batch) +
		       (block->entries - 1) * tsr_most(b->batch.stride, 0);

	if (b->k.num_outer)
		last += b->k_reach;
	else
		last += b->k.stride * (b->k.stride > 0 ? step->k + step->depth - 1 : step->k);
	return last + tsr_whole(block->column + block->columns, TSR_CHUNK) *
			       tsr_elements[b->matrix.type].size <=
	       b->end;
}

static void find_b(struct step *step)
{
	const struct tsr_block *block = step->block;
	const struct tsr_matmul *plan = block->plan;
	int64_t size = tsr_elements[plan->b.matrix.type].size;

	find_entry(block, &plan->b, &step->product.b);
	list_offsets(plan, block->scratch->terms[1], &plan->b.k, step->k, step->depth);
	step->product.b.at += block->column * size;
	step->product.panel = plan->width * size;
	step->product.ahead = plan->prefetch ? 0 : step->depth * plan->b.k.stride;
}

/* What flipping the bytes of a adds to each column: its product with a row of flipped zeros. */
static void find_excess(const struct step *step, char *to)
{
	static const uint32_t flipped = 0x80808080;
	static const ptrdiff_t here[TSR_MATMUL_STEP];
	const struct tsr_matmul *plan = step->block->plan;
	struct tsr_product product = step->product;

	product.sums.at = to;
	product.a = (struct tsr_side){ (const char *)&flipped, here, here, 0 };
	product.excess = NULL;
	product.rows = 1;
	product.add = false;
	plan->simd->multipliers->words[plan->word](&product);
}

static int least_exponent(const struct step *step, struct tsr_grid panel)
{
	const struct tsr_block *block = step->block;
	int64_t least = INT32_MAX, width = block->plan->width;

	for (int64_t j = 0; j < block->columns; j += width, panel.at += step->product.panel)
		least = tsr_least(least, block->plan->simd->multipliers->least_exponent(
						 &panel, step->product.depth,
						 tsr_least(width, block->columns - j)));
	return (int)least;
}

/*
 * Puts the step's b at @room, unless it is @packed there already, and returns the room that is left.
 * Two lines go before the panels: one for the least exponent, and one for the excess.
 */
static char *pack_b(struct step *step, char *room, bool packed)
{
	const struct tsr_block *block = step->block;
	const struct tsr_matmul *plan = block->plan;
	struct tsr_product *product = &step->product;
	int64_t line = plan->columns * plan->size;
	struct tsr_grid first = { room + 2 * line, tsr_least(plan->width * plan->size, line),
				  plan->size };

	plan->simd->multipliers->list(block->scratch->terms[1], 0, first.line, product->depth);
	product->b.at = first.at;
	product->b.next = product->depth * first.line;
	product->panel = block->entries * product->b.next;
	product->ahead = 0;
	product->excess = plan->flip ? room + line : NULL;
	if (!packed)
		tsr_block_pack_panels(block, &first, product->panel, step->k, step->depth);
	if (!packed && plan->flip)
		find_excess(step, room + line);
	if (plan->word == TSR_WORD_BF16) {
		if (!packed)
			*(int *)room = least_exponent(step, first);
		step->exponent = *(int *)room;
	}
	return first.at + tsr_pieces(block->columns, plan->width) * product->panel;
}

/* Makes @lines by @lanes words of a fit for the instruction, and returns the loop to use. */
static tsr_product_fn *suit_words(const struct step *step, const struct tsr_grid *words,
				  int64_t lines, int64_t lanes)
{
	const struct tsr_matmul *plan = step->block->plan;
	const struct tsr_simd_multipliers *multipliers = plan->simd->multipliers;
	int exponent;

	if (plan->flip)
		multipliers->flip(words, words, words, words, lines, tsr_whole(lanes, TSR_CHUNK));
	if (plan->word != TSR_WORD_BF16)
		return multipliers->words[plan->word];
	exponent = multipliers->least_exponent(words, lines, lanes);
	if (!exponent || !step->exponent || exponent + step->exponent < SAFE_EXPONENTS)
		return multipliers->words[TSR_WORD_BF16_EXACT];
	return multipliers->words[TSR_WORD_BF16];
}

static void multiply_strips(const struct step *step, tsr_product_fn *multiply)
{
	const struct tsr_block *block = step->block;
	const struct tsr_matmul *plan = block->plan;
	struct tsr_product strip = step->product;
	bool along_k = plan->a.along_k;

	for (int64_t row = 0; row < block->rows; row += strip.rows) {
		struct tsr_tile tile;
		struct tsr_grid a;

		strip.rows = tsr_least(block->rows - row, TSR_MATMUL_STRIP);
		strip.sums.at = block->sums.at + row * block->sums.line;
		tile = tsr_block_part(block, &plan->a, block->row + row, strip.rows, step->k,
				      step->depth);
		a = tsr_block_pack(block, &plan->a, &tile, block->scratch->a, plan->terms > 1);
		if (plan->terms > 1)
			multiply = suit_words(step, &a, along_k ? strip.rows : strip.depth,
					      along_k ? strip.depth : strip.rows);
		strip.a.at = a.at;
		strip.a.next = (along_k ? strip.rows : strip.depth) * a.line;
		plan->simd->multipliers->list(block->scratch->rows, 0, along_k ? a.line : a.lane,
					      strip.rows);
		plan->simd->multipliers->list(block->scratch->terms[0], 0,
					      along_k ? a.lane : a.line, strip.depth);
		multiply(&strip);
	}
}

/* Whether the thread's last slice left the panels that start at @k. From now on they are there. */
static bool claim_panels(const struct tsr_block *block, int64_t k)
{
	int64_t wanted[3] = { block->batch, block->column, k };
	bool packed = block->slice->warm && !memcmp(block->scratch->packed, wanted, sizeof(wanted));

	memcpy(block->scratch->packed, wanted, sizeof(wanted));
	return packed;
}

static void sum_tiles(struct step *step, int64_t end)
{
	const struct tsr_block *block = step->block;
	const struct tsr_matmul *plan = block->plan;
	struct tsr_product *product = &step->product;
	bool packed = plan->keeps && claim_panels(block, step->k);
	char *room = block->scratch->b;

	for (; step->k < end; step->k += plan->step, product->add = true) {
		tsr_product_fn *multiply = plan->multiplier->tiles;

		step->depth = tsr_least(plan->step, end - step->k);
		product->depth =
			plan->terms > 1 ? tsr_pieces(step->depth, plan->terms) : step->depth;
		if (plan->keeps) {
			room = pack_b(step, room, packed);
		} else if (!plan->b.in_place ||
			   (block->columns % TSR_CHUNK && !can_overrun(step))) {
			pack_b(step, room, false);
		} else {
			find_b(step);
			multiply = plan->direct->tiles;
		}
		if (plan->prefetch)
			tsr_block_expect(block, step->k + step->depth, packed, product->depth,
					 product->hints);
		if (plan->a.in_place) {
			list_offsets(plan, block->scratch->terms[0], &plan->a.k, step->k,
				     step->depth);
			multiply(product);
		} else {
			multiply_strips(step, multiply);
		}
	}
}

static void sum_lanes(struct step *step, int64_t end)
{
	const struct tsr_block *block = step->block;
	const struct tsr_matmul *plan = block->plan;

	step->product.a.at += block->column * plan->size;
	for (; step->k < end; step->k += plan->step, step->product.add = true) {
		step->depth = step->product.depth = tsr_least(plan->step, end - step->k);
		find_b(step);
		list_offsets(plan, block->scratch->terms[0], &plan->a.k, step->k, step->depth);
		plan->multiplier->lanes(&step->product);
	}
}

/* Where each of the step's runs starts, in @factor or in a copy of its part. */
static void list_runs(const struct step *step, const struct tsr_factor *factor, ptrdiff_t *to)
{
	const struct tsr_product *product = &step->product;

	for (int64_t i = 0; i < product->depth; i++)
		to[i] = factor->in_place ? offset_of(&factor->k, step->k + i * product->run) :
					   i * product->run * step->block->plan->size;
}

/* Packs @count rows of a or columns of b, from @first, for @side, whose offsets are @own. */
static void pack_runs(const struct step *step, const struct tsr_factor *factor, int64_t first,
		      int64_t count, void *room, struct tsr_side *side, ptrdiff_t *own)
{
	const struct tsr_block *block = step->block;
	struct tsr_tile tile = tsr_block_part(block, factor, first, count, step->k, step->depth);
	struct tsr_grid packed = tsr_block_pack(block, factor, &tile, room, false);

	side->at = packed.at;
	side->next = count * packed.line;
	block->plan->simd->multipliers->list(own, 0, packed.line, count);
}

static void dot_packed_columns(const struct step *step)
{
	const struct tsr_block *block = step->block;
	struct tsr_product strip = step->product;
	int64_t most =
		block->entries > 1 ?
			block->columns :
			tsr_whole(2 * (int64_t)TSR_MATMUL_STAGE / (step->depth + TSR_CHUNK) + 1,
				  DOT_COLUMNS);

	for (int64_t j = 0; j < block->columns; j += most) {
		strip.columns = tsr_least(most, block->columns - j);
		strip.sums.at = block->sums.at + j * block->sums.lane;
		pack_runs(step, &block->plan->b, block->column + j, strip.columns,
			  block->scratch->b, &strip.b, block->scratch->columns);
		block->plan->multiplier->dots(&strip);
	}
}

static void sum_dots(struct step *step, int64_t end)
{
	const struct tsr_block *block = step->block;
	const struct tsr_matmul *plan = block->plan;
	struct tsr_matmul_scratch *scratch = block->scratch;
	struct tsr_product *product = &step->product;

	if (plan->b.in_place) {
		find_entry(block, &plan->b, &product->b);
		list_offsets(plan, scratch->columns, &plan->b.own, block->column, block->columns);
		product->ahead = DOT_COLUMNS * plan->b.own.stride;
	}
	for (; step->k < end; step->k += step->depth, product->add = true) {
		int64_t most = tsr_least(plan->step, end - step->k);

		/* A step is some whole runs, or else a part of one. */
		product->run = tsr_least(plan->run - step->k % plan->run, most);
		product->depth =
			product->run < plan->run ? 1 : tsr_least(most / plan->run, TSR_MATMUL_STEP);
		step->depth = product->depth * product->run;
		list_runs(step, &plan->a, scratch->terms[0]);
		list_runs(step, &plan->b, scratch->terms[1]);
		if (!plan->a.in_place)
			pack_runs(step, &plan->a, block->row, block->rows, scratch->a, &product->a,
				  scratch->rows);
		if (plan->b.in_place)
			plan->direct->dots(product);
		else
			dot_packed_columns(step);
	}
}

void tsr_block_sum(const struct tsr_block *block, int64_t k, bool add)
{
	const struct tsr_matmul *plan = block->plan;
	struct tsr_matmul_scratch *scratch = block->scratch;
	int64_t end = tsr_least(k + plan->segment, plan->k);
	struct tsr_hints hints = { .pace = TSR_MATMUL_STEP };
	struct step step = {
		.block = block,
		.product = { .sums = block->sums,
			     .a = { .own = scratch->rows, .terms = scratch->terms[0] },
			     .b = { .own = scratch->columns, .terms = scratch->terms[1] },
			     .hints = &hints,
			     .entries = block->entries,
			     .rows = block->rows,
			     .columns = block->columns,
			     .add = add },
		.k = k,
	};

	if (plan->a.in_place) {
		find_entry(block, &plan->a, &step.product.a);
		list_offsets(plan, scratch->rows, &plan->a.own, block->row, block->rows);
	}
	if (plan->method == TSR_MATMUL_DOTS)
		sum_dots(&step, end);
	else if (plan->method == TSR_MATMUL_LANES)
		sum_lanes(&step, end);
	else
		sum_tiles(&step, end);
}
