// SPDX-License-Identifier: MIT
/* Running a slice of a MATMUL: fetching the factors, and finishing the block. */
#include "engines/matmul/plan.h"

#include <string.h>

#include "engines/prefetch.h"

#define PACK_LINES 32 /* of b at a time, so that each is read along its length */

/* Elements are given the room of the widest. */
struct scratch {
	char frame[TSR_FRAME_SIZE];
	uint64_t sums[TSR_MATMUL_BLOCK];
	uint64_t a[TSR_MATMUL_STRIP * (TSR_MATMUL_STEP + TSR_CHUNK)];
	uint64_t raw[TSR_MATMUL_STAGE];
	uint64_t wide[TSR_MATMUL_STAGE];
	char b[TSR_MATMUL_PANEL_BYTES];
	uint32_t last_slice;
	int64_t packed[3]; /* the batch, column and k at which the panels in @b start */
};

_Static_assert(sizeof(struct scratch) <= TSR_ENGINE_SCRATCH_SIZE, "too little scratch memory");

struct block {
	const struct tsr_matmul *plan;
	const struct tsr_slice *slice;
	struct scratch *scratch;
	int64_t batch;
	int64_t row;
	int64_t column;
	int64_t rows;
	int64_t columns;
	struct tsr_grid sums;
};

/* Whether arithmetic in whole chunks can read @tile where it lies. */
static bool find_chunks(const struct tsr_matrix *matrix, char *base, const struct tsr_tile *tile,
			struct tsr_grid *grid)
{
	return tile->lanes % TSR_CHUNK == 0 &&
	       matrix->lanes.stride == tsr_elements[matrix->type].size &&
	       tsr_matrix_find(matrix, base, tile, grid);
}

static bool is_native(const struct tsr_factor *factor)
{
	return !factor->widen && !factor->convert;
}

/* Copies @tile to @to, in the type of the sum. The rest of a line's last chunk may be written. */
static void fetch(const struct block *block, const struct tsr_factor *factor, struct tsr_tile tile,
		  struct tsr_grid to)
{
	const struct tsr_simd *simd = block->plan->simd;
	char *base = block->slice->operands[factor->operand];
	int64_t pitch = tsr_whole(tile.lanes, TSR_CHUNK), end = tile.line + tile.lines;
	int64_t size = tsr_elements[factor->matrix.type].size;
	struct tsr_grid wide = { (char *)block->scratch->wide, pitch * 4, 4 };
	tsr_map_fn *last = factor->convert ?: factor->widen;

	if (!last) {
		tsr_matrix_read(simd, &factor->matrix, base, &tile, &to);
		return;
	}
	for (; tile.line < end; tile.line += tile.lines, to.at += tile.lines * to.line) {
		struct tsr_grid from;

		tile.lines = tsr_least(TSR_MATMUL_STAGE / pitch, end - tile.line);
		if (!find_chunks(&factor->matrix, base, &tile, &from)) {
			from = (struct tsr_grid){ (char *)block->scratch->raw, pitch * size, size };
			tsr_matrix_read(simd, &factor->matrix, base, &tile, &from);
		}
		if (factor->widen && factor->convert) {
			factor->widen(&wide, &from, &from, &from, tile.lines, tile.lanes);
			from = wide;
		}
		last(&to, &from, &from, &from, tile.lines, tile.lanes);
	}
}

/* Zeroes each line from the end of @tile to the end of its last chunk. */
static void pad(const struct block *block, const struct tsr_tile *tile, struct tsr_grid grid)
{
	static const uint64_t zero;
	int64_t rest = -tile->lanes & (TSR_CHUNK - 1);

	grid.at += tile->lanes * grid.lane;
	if (rest)
		tsr_simd_move(block->plan->simd, block->plan->type)(
			&grid, &(struct tsr_grid){ (char *)&zero, 0, 0 }, tile->lines, rest);
}

/* A tile of a factor in whole chunks: where it lies if possible, and else at @room. */
static struct tsr_grid get_chunks(const struct block *block, const struct tsr_factor *factor,
				  const struct tsr_tile *tile, void *room)
{
	int64_t size = block->plan->size;
	struct tsr_grid grid;

	if (is_native(factor) &&
	    find_chunks(&factor->matrix, block->slice->operands[factor->operand], tile, &grid))
		return grid;
	grid = (struct tsr_grid){ room, tsr_whole(tile->lanes, TSR_CHUNK) * size, size };
	fetch(block, factor, *tile, grid);
	pad(block, tile, grid);
	return grid;
}

/* The part of a factor with @count of its @extent rows or columns, and @depth terms of the sum. */
static struct tsr_tile part_of(const struct block *block, const struct tsr_factor *factor,
			       int64_t extent, int64_t first, int64_t count, int64_t k,
			       int64_t depth)
{
	if (factor->along_k)
		return (struct tsr_tile){ block->batch * extent + first, k, count, depth };
	return (struct tsr_tile){ block->batch * block->plan->k + k, first, depth, count };
}

/* Joins each even line of the @lines in @from with the next, or with zeros, for which it has room. */
static void pair_lines(const struct block *block, const struct tsr_grid *to, struct tsr_grid from,
		       int64_t lines, int64_t lanes)
{
	struct tsr_grid odd = { from.at + from.line, 2 * from.line, from.lane };

	if (lines % 2)
		memset(from.at + lines * from.line, 0, from.line);
	from.line *= 2;
	block->plan->simd->multipliers->pair(to, &from, &odd, &from, tsr_pieces(lines, 2), lanes);
}

/* Returns the rows of @tile as lines. */
static struct tsr_grid pack_rows(const struct block *block, const struct tsr_tile *tile)
{
	const struct tsr_matmul *plan = block->plan;
	/* The pitch is never a power of two, which would crowd one set of a cache. */
	struct tsr_grid packed = { (char *)block->scratch->a,
				   (tsr_whole(tile->lanes, TSR_CHUNK) | TSR_CHUNK) * plan->size,
				   plan->size };

	fetch(block, &plan->a, *tile, packed);
	if (!plan->a.along_k) {
		if (plan->paired)
			pair_lines(block, &packed, packed, tile->lines, tile->lanes);
		return (struct tsr_grid){ packed.at, packed.lane, packed.line };
	}
	if (plan->paired) {
		struct tsr_grid halves = { packed.at + sizeof(block->scratch->a) / 2,
					   packed.line / 2, 2 };

		pad(block, tile, packed);
		plan->simd->converts->narrow[TSR_ISA_S16](&halves, &packed, &packed, &packed,
							  tile->lines, tile->lanes);
		return (struct tsr_grid){ halves.at, halves.line, packed.lane };
	}
	return packed;
}

/* Multiplies the b in @product by the block's rows of a, for @depth terms from @k. */
static void multiply_rows(const struct block *block, const struct tsr_multiplier *multiplier,
			  struct tsr_product *product, int64_t k, int64_t depth)
{
	const struct tsr_matmul *plan = block->plan;
	const struct tsr_factor *a = &plan->a;
	bool in_place = is_native(a) && a->along_k &&
			(a->matrix.lanes.stride == plan->size || plan->n <= TSR_CHUNK);

	for (int64_t row = 0; row < block->rows; row += product->rows) {
		int64_t left = block->rows - row;
		struct tsr_tile tile = part_of(block, a, plan->m, block->row + row, left, k, depth);

		product->rows = left;
		if (!in_place || !tsr_matrix_find(&a->matrix, block->slice->operands[a->operand],
						  &tile, &product->a)) {
			product->rows = tsr_least(left, TSR_MATMUL_STRIP);
			tile = part_of(block, a, plan->m, block->row + row, product->rows, k,
				       depth);
			product->a = pack_rows(block, &tile);
		}
		product->sums.at = block->sums.at + row * block->sums.line;
		multiplier->panels(product);
	}
}

/* Packs the b of @product, for @depth terms from @k. */
static void pack_panels(const struct block *block, const struct tsr_product *product, int64_t k,
			int64_t depth)
{
	const struct tsr_matmul *plan = block->plan;
	const struct tsr_factor *b = &plan->b;
	int64_t strip =
		b->matrix.lanes.stride == tsr_elements[b->matrix.type].size ? PACK_LINES : depth;

	for (int64_t done = 0; done < depth; done += strip) {
		struct tsr_grid to = product->b, fetched = to;

		to.at += (done >> plan->paired) * to.line;
		for (int64_t j = 0; j < block->columns; j += plan->width, to.at += product->panel) {
			struct tsr_tile tile = part_of(block, b, plan->n, block->column + j,
						       tsr_least(plan->width, block->columns - j),
						       k + done, tsr_least(strip, depth - done));

			fetched.at = plan->paired ? (char *)block->scratch->a : to.at;
			fetch(block, b, tile, fetched);
			pad(block, &tile, fetched);
			if (plan->paired)
				pair_lines(block, &to, fetched, tile.lines, tile.lanes);
		}
	}
}

static struct block block_at(const struct tsr_matmul *plan, const struct tsr_slice *slice,
			     uint32_t index)
{
	struct block block = { .plan = plan, .slice = slice, .scratch = (void *)slice->scratch };
	uint32_t down = tsr_pieces(plan->m, plan->rows),
		 across = tsr_pieces(plan->n, plan->columns);

	/* Neighbours differ in their rows, and so share their panels. */
	block.row = index % down * plan->rows;
	block.column = index / down % across * plan->columns;
	block.batch = index / down / across * plan->slice_batches;
	block.rows = tsr_least(plan->rows, plan->m - block.row);
	block.columns = tsr_least(plan->columns, plan->n - block.column);
	block.sums = (struct tsr_grid){ (char *)block.scratch->sums, plan->columns * plan->size,
					plan->size };
	return block;
}

static struct tsr_tile in_result(const struct block *block)
{
	return (struct tsr_tile){ block->batch * block->plan->m + block->row, block->column,
				  block->rows, block->columns };
}

static void expect_step(struct tsr_prefetcher *prefetcher, const struct block *block, int64_t k,
			bool with_b)
{
	const struct tsr_matmul *plan = block->plan;
	int64_t depth = tsr_least(plan->step, plan->k - k);
	struct tsr_tile a = part_of(block, &plan->a, plan->m, block->row, block->rows, k, depth);
	struct tsr_tile b =
		part_of(block, &plan->b, plan->n, block->column, block->columns, k, depth);

	if (!plan->a.along_k)
		tsr_prefetcher_add(prefetcher, &plan->a.matrix,
				   block->slice->operands[plan->a.operand], &a);
	if (with_b)
		tsr_prefetcher_add(prefetcher, &plan->b.matrix,
				   block->slice->operands[plan->b.operand], &b);
}

/*
 * Packing and the epilogue do little but wait for memory, so they ask for it during the step before,
 * which ends at term @k. A thread is taken to go on through the slices in the direction it came.
 */
static void expect(struct tsr_prefetcher *prefetcher, const struct block *block, int64_t k,
		   bool packed)
{
	const struct tsr_matmul *plan = block->plan;
	const struct tsr_slice *slice = block->slice;
	bool backwards = slice->warm ? block->scratch->last_slice > slice->index :
				       slice->index + 1 == plan->blocks;
	uint32_t next = backwards ? slice->index - 1 : slice->index + 1;
	struct tsr_tile tile = in_result(block);

	*prefetcher = (struct tsr_prefetcher){ .count = 0 };
	if (k < plan->k) {
		expect_step(prefetcher, block, k, !packed);
	} else {
		if (next < plan->blocks && plan->ways == 1) {
			struct block after = block_at(plan, slice, next);

			expect_step(prefetcher, &after, 0,
				    after.column != block->column || after.batch != block->batch);
		}
		for (uint32_t i = 1; !plan->plain && i < plan->num_matrices; i++)
			tsr_prefetcher_add(prefetcher, &plan->matrices[i], slice->operands[i + 1],
					   &tile);
	}
	tsr_prefetcher_spread(prefetcher,
			      tsr_tile_count(&tile, plan->simd->multipliers->rows, plan->width));
}

static void sum_panels(const struct block *block, struct tsr_product *product, int64_t k,
		       int64_t end)
{
	const struct tsr_matmul *plan = block->plan;
	int64_t wanted[3] = { block->batch, block->column, k }, width = plan->width;
	/* An earlier batch of this slice has another tag, so only the first can be warm. */
	bool packed = block->slice->warm && plan->slice_batches == 1 &&
		      !memcmp(block->scratch->packed, wanted, sizeof(wanted));

	memcpy(block->scratch->packed, wanted, sizeof(wanted));
	product->b = (struct tsr_grid){ block->scratch->b, width * plan->size, plan->size };
	for (; k < end; k += plan->step, product->add = true) {
		int64_t depth = tsr_least(plan->step, end - k);

		product->depth = plan->paired ? tsr_pieces(depth, 2) : depth;
		product->panel = product->depth * product->b.line;
		if (!packed)
			pack_panels(block, product, k, depth);
		expect(product->prefetcher, block, k + depth, packed);
		multiply_rows(block, plan->multiplier, product, k, depth);
		product->b.at += tsr_pieces(block->columns, width) * product->panel;
	}
}

/* Points @product at @tile of b, unpacked, and returns what can multiply by it. */
static const struct tsr_multiplier *get_b(const struct block *block, const struct tsr_tile *tile,
					  struct tsr_product *product)
{
	const struct tsr_matmul *plan = block->plan;

	if (plan->unwidened && find_chunks(&plan->b.matrix, block->slice->operands[plan->b.operand],
					   tile, &product->b))
		return plan->unwidened;
	product->b = get_chunks(block, &plan->b, tile, block->scratch->b);
	return plan->multiplier;
}

static void sum_stream(const struct block *block, struct tsr_product *product, int64_t k,
		       int64_t end)
{
	const struct tsr_matmul *plan = block->plan;

	for (; k < end; k += plan->step, product->add = true) {
		struct tsr_tile tile = part_of(block, &plan->b, plan->n, block->column,
					       block->columns, k, tsr_least(plan->step, end - k));
		const struct tsr_multiplier *multiplier = get_b(block, &tile, product);

		product->depth = tile.lines;
		product->panel = plan->width * product->b.lane;
		product->ahead = tile.lines * product->b.line;
		multiply_rows(block, multiplier, product, k, tile.lines);
	}
}

static void sum_dots(const struct block *block, struct tsr_product *product, int64_t k, int64_t end)
{
	const struct tsr_matmul *plan = block->plan;
	int64_t strip = tsr_whole(2 * (int64_t)TSR_MATMUL_STAGE / plan->step, 4);

	product->rows = block->rows;
	for (; k < end; k += plan->step, product->add = true) {
		int64_t depth = tsr_least(plan->step, end - k);
		struct tsr_tile tile =
			part_of(block, &plan->a, plan->m, block->row, block->rows, k, depth);

		product->depth = tsr_whole(depth, TSR_CHUNK);
		product->a = get_chunks(block, &plan->a, &tile, block->scratch->a);
		for (int64_t j = 0; j < block->columns; j += strip) {
			product->columns = tsr_least(strip, block->columns - j);
			tile = part_of(block, &plan->b, plan->n, block->column + j,
				       product->columns, k, depth);
			product->sums.at = block->sums.at + j * plan->size;
			get_b(block, &tile, product)->dots(product);
		}
	}
}

static void sum(const struct block *block, int64_t k, bool add)
{
	struct tsr_product product = { .sums = block->sums, .columns = block->columns, .add = add };
	int64_t end = tsr_least(k + block->plan->segment, block->plan->k);
	struct tsr_prefetcher prefetcher;

	if (block->plan->method == TSR_MATMUL_PANELS) {
		product.prefetcher = &prefetcher;
		sum_panels(block, &product, k, end);
	} else if (block->plan->method == TSR_MATMUL_STREAM) {
		sum_stream(block, &product, k, end);
	} else {
		sum_dots(block, &product, k, end);
	}
}

static void finish(const struct block *block)
{
	const struct tsr_matmul *plan = block->plan;
	struct tsr_frame frame = tsr_frame_start(&plan->epilogue, plan->matrices,
						 block->slice->operands + 1, block->scratch->frame);
	struct tsr_tile all = in_result(block);

	frame.given = block->sums;
	for (int64_t i = 0; i < all.lines; i += plan->tile_lines) {
		for (int64_t j = 0; j < all.lanes; j += plan->tile_lanes) {
			struct tsr_tile tile = { all.line + i, all.lane + j,
						 tsr_least(plan->tile_lines, all.lines - i),
						 tsr_least(plan->tile_lanes, all.lanes - j) };

			frame.given.at = block->sums.at + i * block->sums.line + j * plan->size;
			tsr_frame_run(&frame, &tile, TSR_WHEN_WHOLE);
		}
	}
}

static void run_whole(struct block *block)
{
	const struct tsr_matmul *plan = block->plan;
	int64_t end = tsr_least(block->batch + plan->slice_batches, plan->batches);
	struct tsr_grid own = block->sums;

	for (; block->batch < end; block->batch++) {
		struct tsr_tile tile = in_result(block);
		bool direct =
			plan->plain && find_chunks(&plan->matrices[1], block->slice->operands[2],
						   &tile, &block->sums);

		if (!direct)
			block->sums = own;
		sum(block, 0, false);
		if (!direct)
			finish(block);
	}
}

/* Only the block's own columns go to the workspace: the others hold stale scratch memory. */
static void run_split(struct block *block, int64_t index, int64_t way)
{
	const struct tsr_matmul *plan = block->plan;
	tsr_move_fn *move = tsr_simd_move(plan->simd, plan->type);
	int64_t round = block->slice->phase, k = (round * plan->ways + way) * plan->segment;
	struct tsr_grid part = block->sums, *sums = &block->sums;

	part.at = block->slice->workspace + (index * plan->ways + way) * plan->rows * part.line;
	if (round < plan->rounds && k >= plan->k) {
		block->scratch->packed[0] = -1;
		return;
	}
	if (round)
		move(sums, &part, block->rows, block->columns);
	if (round < plan->rounds) {
		sum(block, k, round);
		move(&part, sums, block->rows, block->columns);
		return;
	}
	for (int64_t i = 1; i < plan->ways; i++) {
		part.at += plan->rows * part.line;
		plan->add(sums, sums, &part, sums, block->rows, block->columns);
	}
	finish(block);
}

void tsr_matmul_run(const void *data, const struct tsr_slice *slice)
{
	const struct tsr_matmul *plan = data;
	uint32_t index = slice->index % (uint32_t)plan->blocks;
	struct block block = block_at(plan, slice, index);

	if (plan->segment < plan->k)
		run_split(&block, index, slice->index / (uint32_t)plan->blocks);
	else
		run_whole(&block);
	block.scratch->last_slice = slice->index;
}
