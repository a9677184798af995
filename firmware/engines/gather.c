// SPDX-License-Identifier: MIT
/* The stock engine for GATHER. */
#include "engines/stock.h"
#include "engines/windows.h"

#define SLICE_NS 30000

struct gather_plan {
	struct tsr_windows windows;
	const struct tsr_matrix *matrices;
	int64_t blocks;
	int64_t slice_blocks;
};

struct scratch {
	uint64_t stage[TSR_WINDOW_ELEMENTS];
	int64_t offsets[TSR_WINDOWS_IN_BLOCK];
	struct tsr_window_block block;
};

static void read_windows(const struct tsr_simd *simd, const struct tsr_matrix *from, char *base,
			 const int64_t *offsets, const struct tsr_tile *tile, struct tsr_grid to)
{
	struct tsr_tile one = { 0, tile->lane, 1, tile->lanes };
	int64_t size = tsr_elements[from->type].size;
	struct tsr_grid first = { .at = base };

	if (tsr_matrix_find(from, base, &one, &first) && first.lane == size && to.lane == size) {
		simd->moves->pick(&to, first.at, offsets, tile->lines, tile->lanes * size);
	} else if (tile->lanes <= TSR_CHUNK && tile->lanes <= tile->lines) {
		for (int64_t i = 0, run = 1; i < tile->lanes; i++, to.at += to.lane)
			simd->moves->pick(
				&to, base + tsr_axis_offset(&from->lanes, tile->lane + i, &run),
				offsets, tile->lines, size);
	} else {
		for (int64_t i = 0; i < tile->lines; i++, to.at += to.line)
			tsr_matrix_read(simd, from, base + offsets[i], &one, &to);
	}
}

static void gather_block(const struct gather_plan *plan, const struct tsr_slice *slice,
			 const struct tsr_tile *tile)
{
	const struct tsr_windows *windows = &plan->windows;
	struct scratch *scratch = (void *)slice->scratch;
	struct tsr_matrix from = plan->matrices[0];
	int64_t size = tsr_elements[from.type].size;
	struct tsr_grid to;
	bool direct = tsr_matrix_find(&plan->matrices[1], slice->operands[1], tile, &to);

	if (!tsr_windows_place_quickly(windows, slice->bindings, tile, size, true,
				       scratch->offsets)) {
		tsr_windows_read(windows, slice->bindings, tile, &scratch->block);
		tsr_windows_place(windows, &scratch->block, windows->indices, size, tile->lines,
				  scratch->offsets);
	}
	tsr_windows_add_lines(windows, &scratch->block, &from, tile, scratch->offsets);
	if (!direct)
		to = (struct tsr_grid){ (char *)scratch->stage, tile->lanes * size, size };
	read_windows(windows->simd, &from, slice->operands[0], scratch->offsets, tile, to);
	if (!direct)
		tsr_matrix_write(windows->simd, &plan->matrices[1], slice->operands[1], tile, &to);
}

static void run_gather(const void *data, const struct tsr_slice *slice)
{
	const struct gather_plan *plan = data;
	const struct tsr_windows *windows = &plan->windows;
	int64_t first = slice->index * plan->slice_blocks;

	for (int64_t i = first; i < first + plan->slice_blocks && i < plan->blocks; i++) {
		struct tsr_tile tile =
			tsr_tile_piece(&windows->all, windows->lines, windows->lanes, i);

		gather_block(plan, slice, &tile);
	}
}

enum tsr_verdict tsr_engine_gather(const struct tsr_engines *engines, struct tsr_task *task,
				   struct tsr_job *job)
{
	struct gather_plan *plan = tsr_fw_arena_alloc(task->arena, sizeof(*plan));
	struct tsr_windows *windows;
	int64_t block_ns;

	if (!plan || !tsr_windows_init(&plan->windows, engines->data, task, task->operands,
				       TSR_WINDOW_ELEMENTS))
		return TSR_PLAN_NO_MEMORY;
	windows = &plan->windows;
	plan->matrices = tsr_matrices(task, task->operands, 2, &windows->batch, &windows->window);
	if (!plan->matrices)
		return TSR_PLAN_NO_MEMORY;
	block_ns = tsr_least(windows->lines, windows->all.lines) *
		   (2 + windows->num_indices + windows->lanes) / 2;
	plan->blocks = tsr_tile_count(&windows->all, windows->lines, windows->lanes);
	plan->slice_blocks = tsr_even_piece(plan->blocks, SLICE_NS / block_ns, 1);
	job->run = run_gather;
	job->plan = plan;
	return tsr_job_size(job, 1, tsr_pieces(plan->blocks, plan->slice_blocks),
			    plan->slice_blocks * block_ns + 50);
}
