// SPDX-License-Identifier: MIT
/* The stock engine for COPY. */
#include "engines/slicing.h"
#include "engines/stock.h"

#define COST_OF_BYTE 3
#define COST_STRIDED 32 /* of an element that is moved singly or in a short run */
#define SQUARE_SIDE 128
#define LEAST_LANES 64

struct copy_plan {
	const struct tsr_simd *simd;
	struct tsr_matrix from;
	struct tsr_matrix to; /* its lanes are evenly spaced */
	struct tsr_tile all;
	int64_t lines; /* in a slice */
	int64_t lanes;
};

static void run_copy(const void *data, const struct tsr_slice *slice)
{
	const struct copy_plan *plan = data;
	struct tsr_tile tile = tsr_tile_piece(&plan->all, plan->lines, plan->lanes, slice->index);
	char *first = slice->operands[1] + tile.lane * plan->to.lanes.stride;
	struct tsr_grid to = { NULL, plan->to.lines.stride, plan->to.lanes.stride };

	for (int64_t end = tile.line + tile.lines; tile.line < end; tile.line += tile.lines) {
		tile.lines = end - tile.line;
		to.at = first + tsr_axis_offset(&plan->to.lines, tile.line, &tile.lines);
		tsr_matrix_read(plan->simd, &plan->from, slice->operands[0], &tile, &to);
	}
}

enum tsr_verdict tsr_engine_copy(const struct tsr_engines *engines, struct tsr_task *task,
				 struct tsr_job *job)
{
	const struct tsr_isa_dim *dims = tsr_task_dims(task, task->operands);
	struct copy_plan *plan = tsr_fw_arena_alloc(task->arena, sizeof(*plan));
	int64_t size = tsr_elements[task->operands->type].size, cost;
	struct tsr_group lines, lanes;
	struct tsr_tile slice;
	bool square = tsr_group_split(task, task->operands, 2, 1, &lines, &lanes), fast;

	if (!plan || !tsr_matrix_init(&plan->from, task, &task->operands[0], &lines, &lanes) ||
	    !tsr_matrix_init(&plan->to, task, &task->operands[1], &lines, &lanes))
		return TSR_PLAN_NO_MEMORY;
	plan->simd = engines->data;
	plan->all.lines = tsr_group_size(&lines, dims);
	plan->all.lanes = tsr_group_size(&lanes, dims);

	fast = plan->to.lanes.stride == size && plan->all.lanes >= TSR_CHUNK && !plan->from.iota &&
	       (plan->from.lanes.stride == size || plan->from.lanes.stride == 0);
	cost = fast ? COST_OF_BYTE * size : COST_STRIDED;
	slice = tsr_first_slice(&plan->all, tsr_slices_for(&plan->all, cost),
				square ? SQUARE_SIDE : 1, square ? SQUARE_SIDE : LEAST_LANES);
	plan->lines = slice.lines;
	plan->lanes = slice.lanes;

	job->run = run_copy;
	job->plan = plan;
	job->simd = plan->simd;
	return tsr_job_size(job, 1, tsr_tile_count(&plan->all, plan->lines, plan->lanes),
			    plan->lines * plan->lanes * (fast ? size : 8) / 16);
}
