// SPDX-License-Identifier: MIT
/* Running a slice of a MATMUL: its blocks, their partial results, and the epilogue. */
#include "engines/matmul/block.h"

static void finish(const struct tsr_block *block)
{
	const struct tsr_matmul *plan = block->plan;
	struct tsr_frame frame = tsr_frame_start(&plan->epilogue, plan->matrices,
						 block->slice->operands + 1, block->scratch->frame);
	struct tsr_tile all = tsr_block_tile(block);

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

static void run_whole(struct tsr_block *block)
{
	const struct tsr_matmul *plan = block->plan;
	int64_t end = tsr_least(block->batch + plan->slice_batches, plan->batches);
	struct tsr_grid own = block->sums;

	for (; block->batch < end; block->batch += block->entries) {
		struct tsr_tile tile;
		bool direct;

		block->entries = tsr_least(plan->entries, end - block->batch);
		tsr_axis_offset(&plan->a.batch, block->batch, &block->entries);
		tsr_axis_offset(&plan->b.batch, block->batch, &block->entries);
		tile = tsr_block_tile(block);
		direct = plan->plain &&
			 tsr_find_chunks(&plan->matrices[1], block->slice->operands[2], &tile,
					 &block->sums);
		if (!direct)
			block->sums = own;
		tsr_block_sum(block, 0, false);
		if (!direct)
			finish(block);
	}
}

/* Only the block's own columns go to the workspace: the others hold stale scratch memory. */
static void run_split(struct tsr_block *block, int64_t index, int64_t way)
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
		tsr_block_sum(block, k, round);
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
	struct tsr_block block = tsr_block_at(plan, slice, index);

	if (plan->segment < plan->k)
		run_split(&block, index, slice->index / (uint32_t)plan->blocks);
	else
		run_whole(&block);
	block.scratch->last_slice = slice->index;
}
