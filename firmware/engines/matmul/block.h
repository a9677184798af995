/* SPDX-License-Identifier: MIT */
/* The block of a MATMUL's result that a slice is working on, and the memory that it has for that. */
#ifndef TSR_ENGINES_MATMUL_BLOCK_H
#define TSR_ENGINES_MATMUL_BLOCK_H

#include "engines/matmul/plan.h"

#define TSR_MATMUL_STAGE 2048 /* elements that are converted at a time */
#define TSR_MATMUL_HINTS 4096
#define TSR_MATMUL_WIDEST 64 /* panel */

/* Elements are given the room of the widest. */
struct tsr_matmul_scratch {
	char frame[TSR_FRAME_SIZE];
	uint64_t sums[TSR_MATMUL_BLOCK];
	uint64_t a[TSR_MATMUL_STRIP * (TSR_MATMUL_STEP + 2 * TSR_CHUNK)];
	uint32_t words[TSR_MATMUL_WIDEST * (TSR_MATMUL_STEP + TSR_CHUNK)];
	uint64_t raw[TSR_MATMUL_STAGE];
	uint64_t wide[TSR_MATMUL_STAGE];
	ptrdiff_t rows[TSR_MATMUL_BLOCK / TSR_CHUNK + TSR_CHUNK];
	ptrdiff_t columns[TSR_MATMUL_COLUMNS + TSR_CHUNK];
	ptrdiff_t terms[2][TSR_MATMUL_STEP + TSR_CHUNK];
	ptrdiff_t hints[TSR_MATMUL_HINTS + TSR_CHUNK];
	char b[TSR_MATMUL_PANEL_BYTES];
	uint32_t last_slice;
	int64_t packed[3]; /* the batch, column and k at which the panels in @b start */
};

_Static_assert(sizeof(struct tsr_matmul_scratch) <= TSR_ENGINE_SCRATCH_SIZE,
	       "too little scratch memory");

struct tsr_block {
	const struct tsr_matmul *plan;
	const struct tsr_slice *slice;
	struct tsr_matmul_scratch *scratch;
	int64_t batch;
	int64_t row;
	int64_t column;
	int64_t entries; /* if more than one, all are whole, and evenly spaced in both factors */
	int64_t rows;
	int64_t columns;
	struct tsr_grid sums;
};

/* The first block of slice @index. */
static inline struct tsr_block tsr_block_at(const struct tsr_matmul *plan,
					    const struct tsr_slice *slice, uint32_t index)
{
	struct tsr_block block = { plan, slice, (void *)slice->scratch, .entries = 1 };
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

static inline struct tsr_tile tsr_block_tile(const struct tsr_block *block)
{
	return (struct tsr_tile){ block->batch * block->plan->m + block->row, block->column,
				  block->entries * block->rows, block->columns };
}

static inline char *tsr_block_base(const struct tsr_block *block, const struct tsr_factor *factor)
{
	return block->slice->operands[factor->operand];
}

/* Of a factor's matrix: @count of its rows or columns from @first, and @depth terms from @k. */
static inline struct tsr_tile tsr_block_part(const struct tsr_block *block,
					     const struct tsr_factor *factor, int64_t first,
					     int64_t count, int64_t k, int64_t depth)
{
	const struct tsr_matmul *plan = block->plan;
	int64_t extent = factor == &plan->a ? plan->m : plan->n;

	if (factor->along_k)
		return (struct tsr_tile){ block->batch * extent + first, k, block->entries * count,
					  depth };
	return (struct tsr_tile){ block->batch * plan->k + k, first, block->entries * depth,
				  count };
}

/* Whether arithmetic in whole chunks can use @tile where it lies. */
static inline bool tsr_find_chunks(const struct tsr_matrix *matrix, char *base,
				   const struct tsr_tile *tile, struct tsr_grid *grid)
{
	return tile->lanes % TSR_CHUNK == 0 &&
	       matrix->lanes.stride == tsr_elements[matrix->type].size &&
	       tsr_matrix_find(matrix, base, tile, grid);
}

/*
 * Copies @tile to @room, as elements of the sum's type or as words, and returns where its lines are.
 * They are filled to whole chunks with zeros if @padded.
 */
struct tsr_grid tsr_block_pack(const struct tsr_block *block, const struct tsr_factor *factor,
			       const struct tsr_tile *tile, void *room, bool padded);

/* Copies @depth terms of b from @k to panels @panel bytes apart, of which @first is the first. */
void tsr_block_pack_panels(const struct tsr_block *block, const struct tsr_grid *first,
			   ptrdiff_t panel, int64_t k, int64_t depth);

/*
 * Lists the memory that is needed after the step of @depth words that ends at term @k, but for the
 * block's b if that is @packed.
 */
void tsr_block_expect(const struct tsr_block *block, int64_t k, bool packed, int64_t depth,
		      struct tsr_hints *hints);

/* Makes the block's sums of the segment that starts at @k, or with @add adds that to them. */
void tsr_block_sum(const struct tsr_block *block, int64_t k, bool add);

#endif
