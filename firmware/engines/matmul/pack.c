// SPDX-License-Identifier: MIT
/* Copying parts of a MATMUL's factors to scratch memory, in the form that the inner loops take. */
#include <string.h>

#include "engines/matmul/block.h"

#define PACK_LINES 32 /* of b at a time, so that each is read along its length */

static void convert(const struct tsr_block *block, const struct tsr_factor *factor,
		    const struct tsr_tile *tile, const struct tsr_grid *to)
{
	int64_t pitch = tsr_whole(tile->lanes, TSR_CHUNK);
	int64_t size = tsr_elements[factor->matrix.type].size;
	struct tsr_grid from, wide = { (char *)block->scratch->wide, pitch * 4, 4 };
	char *base = tsr_block_base(block, factor);
	__auto_type last = factor->convert ?: factor->widen;

	if (!tsr_find_chunks(&factor->matrix, base, tile, &from)) {
		from = (struct tsr_grid){ (char *)block->scratch->raw, pitch * size, size };
		tsr_matrix_read(block->plan->simd, &factor->matrix, base, tile, &from);
	}
	if (factor->widen && factor->convert) {
		factor->widen(&wide, &from, &from, &from, tile->lines, pitch);
		from = wide;
	}
	last(to, &from, &from, &from, tile->lines, pitch);
}

/* Copies @tile to @to, in the type of a term. The rest of a line's last chunk may be written. */
static void fetch(const struct tsr_block *block, const struct tsr_factor *factor,
		  const struct tsr_tile *tile, const struct tsr_grid *to)
{
	int64_t lanes = tsr_least(tsr_whole(tile->lanes, TSR_CHUNK), TSR_MATMUL_STAGE), lines;

	if (!factor->widen && !factor->convert) {
		tsr_matrix_read(block->plan->simd, &factor->matrix, tsr_block_base(block, factor),
				tile, to);
		return;
	}
	lines = TSR_MATMUL_STAGE / lanes;
	for (int64_t i = 0; i < tile->lines; i += lines) {
		for (int64_t j = 0; j < tile->lanes; j += lanes) {
			struct tsr_tile piece = { tile->line + i, tile->lane + j,
						  tsr_least(lines, tile->lines - i),
						  tsr_least(lanes, tile->lanes - j) };
			struct tsr_grid at = { to->at + i * to->line + j * to->lane, to->line,
					       to->lane };

			convert(block, factor, &piece, &at);
		}
	}
}

/* Zeroes each line from the end of @tile to a multiple of @unit, a power of two. */
static void pad(const struct tsr_block *block, const struct tsr_tile *tile, struct tsr_grid grid,
		int64_t unit)
{
	static const uint64_t zeros[TSR_CHUNK];
	int64_t rest = -tile->lanes & (unit - 1);

	if (rest)
		tsr_simd_move(block->plan->simd, TSR_ISA_U8)(
			&(struct tsr_grid){ grid.at + tile->lanes * grid.lane, grid.line, 1 },
			&(struct tsr_grid){ (char *)zeros, 0, 1 }, tile->lines, rest * grid.lane);
}

/* Makes lines of words from @tile, whose lines are terms. */
static void interleave(const struct tsr_block *block, const struct tsr_factor *factor,
		       const struct tsr_tile *tile, const struct tsr_grid *to)
{
	const struct tsr_matmul *plan = block->plan;
	int64_t size = 4 / plan->terms, missing = -tile->lines & (plan->terms - 1);
	struct tsr_grid from;

	if (factor->convert || missing ||
	    !tsr_find_chunks(&factor->matrix, tsr_block_base(block, factor), tile, &from)) {
		from = (struct tsr_grid){ (char *)block->scratch->words,
					  tsr_whole(tile->lanes, TSR_CHUNK) * size, size };
		fetch(block, factor, tile, &from);
		pad(block, tile, from, TSR_CHUNK);
		memset(from.at + tile->lines * from.line, 0, missing * from.line);
	}
	plan->simd->multipliers->interleave[plan->terms / 4](to, &from,
							     (tile->lines + missing) / plan->terms,
							     tsr_whole(tile->lanes, TSR_CHUNK));
}

static void pack_into(const struct tsr_block *block, const struct tsr_factor *factor,
		      const struct tsr_tile *tile, struct tsr_grid to, bool padded)
{
	int64_t terms = block->plan->terms;

	if (terms > 1 && !factor->along_k) {
		interleave(block, factor, tile, &to);
		return;
	}
	to.lane /= terms;
	fetch(block, factor, tile, &to);
	if (padded)
		pad(block, tile, to, TSR_CHUNK * terms);
}

struct tsr_grid tsr_block_pack(const struct tsr_block *block, const struct tsr_factor *factor,
			       const struct tsr_tile *tile, void *room, bool padded)
{
	const struct tsr_matmul *plan = block->plan;
	int64_t lanes = tsr_pieces(tile->lanes, factor->along_k ? plan->terms : 1);
	/* The pitch is never a power of two, which would crowd one set of a cache. */
	struct tsr_grid to = { room, (tsr_whole(lanes, TSR_CHUNK) | TSR_CHUNK) * plan->size,
			       plan->size };

	pack_into(block, factor, tile, to, padded);
	return to;
}

/* The words of b lie whole in its columns, and have only to be transposed. */
static void transpose_words(const struct tsr_block *block, const struct tsr_tile *tile,
			    const struct tsr_grid *to)
{
	const struct tsr_matmul *plan = block->plan;
	struct tsr_grid from = tsr_block_pack(block, &plan->b, tile, block->scratch->words, true);
	struct tsr_tile words = { 0, 0, tsr_pieces(tile->lanes, plan->terms), tile->lines };

	tsr_simd_move(plan->simd, plan->type)(
		to, &(struct tsr_grid){ from.at, from.lane, from.line }, words.lines, words.lanes);
	pad(block, &words, *to, TSR_CHUNK);
}

void tsr_block_pack_panels(const struct tsr_block *block, const struct tsr_grid *first,
			   ptrdiff_t panel, int64_t k, int64_t depth)
{
	const struct tsr_matmul *plan = block->plan;
	const struct tsr_factor *b = &plan->b;
	bool in_strips = !b->along_k && block->entries == 1 && block->columns > plan->width &&
			 b->matrix.lanes.stride == tsr_elements[b->matrix.type].size;
	int64_t strip = in_strips ? PACK_LINES : depth;

	for (int64_t done = 0; done < depth; done += strip) {
		struct tsr_grid to = *first;

		to.at += done / plan->terms * to.line;
		for (int64_t j = 0; j < block->columns; j += plan->width, to.at += panel) {
			struct tsr_tile tile =
				tsr_block_part(block, b, block->column + j,
					       tsr_least(plan->width, block->columns - j), k + done,
					       tsr_least(strip, depth - done));

			if (b->along_k)
				transpose_words(block, &tile, &to);
			else
				pack_into(block, b, &tile, to, true);
		}
	}
}
