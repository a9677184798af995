// SPDX-License-Identifier: MIT
/*
 * Packing and the epilogue do little but wait for memory. So the step before them has a list of
 * what they will need, and asks for it a little at a time while it multiplies.
 */
#include "engines/matmul/block.h"

#define LEAST_PACE 2

struct list {
	const struct tsr_block *block;
	int64_t count;
};

static void add_run(struct list *list, ptrdiff_t first, ptrdiff_t stride, int64_t count)
{
	count = tsr_least(count, TSR_MATMUL_HINTS - list->count);
	list->block->plan->simd->multipliers->list(list->block->scratch->hints + list->count, first,
						   stride, count);
	list->count += count;
}

/* Adds @tile, unless it is not in runs of memory. */
static void add(struct list *list, const struct tsr_matrix *matrix, char *base,
		const struct tsr_tile *tile)
{
	int64_t size = tsr_elements[matrix->type].size, lines = tile->lines,
		bytes = tile->lanes * size;
	struct tsr_grid grid;
	ptrdiff_t at;

	if (!tsr_matrix_find(matrix, base, tile, &grid) || !grid.line || !grid.lane)
		return;
	if (grid.lane != size) {
		grid = (struct tsr_grid){ grid.at, grid.lane, grid.line };
		lines = tile->lanes;
		bytes = tile->lines * size;
	}
	if (grid.lane != size)
		return;
	if (grid.line == bytes) {
		bytes *= lines;
		lines = 1;
	}
	at = (ptrdiff_t)grid.at;
	if (bytes <= TSR_HINT_BYTES) {
		add_run(list, at, grid.line, lines);
		return;
	}
	for (int64_t i = 0; i < lines && list->count < TSR_MATMUL_HINTS; i++)
		add_run(list, at + i * grid.line, TSR_HINT_BYTES,
			tsr_pieces(bytes, TSR_HINT_BYTES));
}

static void add_step(struct list *list, const struct tsr_block *block, int64_t k, bool with_b)
{
	const struct tsr_matmul *plan = block->plan;
	int64_t depth = tsr_least(plan->step, plan->k - k);
	struct tsr_tile a = tsr_block_part(block, &plan->a, block->row, block->rows, k, depth);
	struct tsr_tile b =
		tsr_block_part(block, &plan->b, block->column, block->columns, k, depth);

	if (with_b && plan->b.far)
		add(list, &plan->b.matrix, tsr_block_base(block, &plan->b), &b);
	if (plan->a.far)
		add(list, &plan->a.matrix, tsr_block_base(block, &plan->a), &a);
}

static void add_epilogue(struct list *list, const struct tsr_tile *tile)
{
	const struct tsr_matmul *plan = list->block->plan;
	char *const *bases = list->block->slice->operands + 1;

	for (uint32_t i = 1; i < plan->num_matrices && list->count < TSR_MATMUL_HINTS; i++) {
		uint32_t same = 1;

		while (bases[same] != bases[i])
			same++;
		if (same == i)
			add(list, &plan->matrices[i], bases[i], tile);
	}
}

/* A thread is taken to go on through the slices in the direction that it came. */
static void add_next_slice(struct list *list)
{
	const struct tsr_block *block = list->block;
	const struct tsr_matmul *plan = block->plan;
	const struct tsr_slice *slice = block->slice;
	bool backwards = slice->warm ? block->scratch->last_slice > slice->index :
				       slice->index + 1 == plan->blocks;
	uint32_t next = backwards ? slice->index - 1 : slice->index + 1;
	struct tsr_block after;

	if (next >= plan->blocks || plan->segment < plan->k || plan->slice_batches > 1)
		return;
	after = tsr_block_at(plan, slice, next);
	add_step(list, &after, 0, after.column != block->column || after.batch != block->batch);
}

void tsr_block_expect(const struct tsr_block *block, int64_t k, bool packed, int64_t depth,
		      struct tsr_hints *hints)
{
	const struct tsr_matmul *plan = block->plan;
	struct tsr_tile tile = tsr_block_tile(block);
	int64_t turns = tsr_tile_count(&tile, TSR_TILE_ROWS, plan->width) * depth;
	struct list list = { block, 0 };

	if (k < plan->k) {
		add_step(&list, block, k, !packed);
	} else {
		if (plan->far_result && !plan->plain)
			add_epilogue(&list, &tile);
		add_next_slice(&list);
	}
	hints->next = block->scratch->hints;
	hints->end = hints->next + list.count;
	hints->pace = tsr_most(turns / (list.count + 1), LEAST_PACE);
}
