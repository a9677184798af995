// SPDX-License-Identifier: MIT
/*
 * The stock engine for a LOOP that deposits.
 *
 * Any two deposits may meet, unless they differ in a dimension whose stride keeps them apart. The
 * loop is cut along that one into parts, and each phase has a slice of every part.
 */
#include "engines/deposit.h"

#include "engines/kernel.h"

#define SLICE_COST (4 * TSR_SLICE_COST) /* longer than most, since all threads wait after each */
#define SHORTEST_ROW 6 /* elements of a window, for lanes to run along it */
#define NO_DIM (-1)

struct deposit_plan {
	struct tsr_kernel kernel;
	const struct tsr_matrix *matrices;
	struct tsr_tile all;
	struct tsr_tile part; /* these three are only sizes */
	struct tsr_tile slice;
	struct tsr_tile tile;
};

/* The outputs that take deposits. */
struct targets {
	unsigned int count;
	struct target {
		const struct tsr_isa_dim *dims;
		int64_t span; /* elements from the first that it can reach to the last */
	} all[TSR_ISA_MAX_OPERANDS];
};

static void run_deposits(const void *data, const struct tsr_slice *slice)
{
	const struct deposit_plan *plan = data;
	struct tsr_frame frame =
		tsr_frame_start(&plan->kernel, plan->matrices, slice->operands, slice->scratch);
	struct tsr_tile part =
		tsr_tile_piece(&plan->all, plan->part.lines, plan->part.lanes, slice->index);
	struct tsr_tile own =
		tsr_tile_piece(&plan->part, plan->slice.lines, plan->slice.lanes, slice->phase);
	int64_t last_line = part.line + tsr_least(part.lines, own.line + own.lines);
	int64_t last_lane = part.lane + tsr_least(part.lanes, own.lane + own.lanes);
	struct tsr_tile tile;

	for (tile.line = part.line + own.line; tile.line < last_line; tile.line += tile.lines) {
		tile.lines = tsr_least(plan->tile.lines, last_line - tile.line);
		for (tile.lane = part.lane + own.lane; tile.lane < last_lane;
		     tile.lane += tile.lanes) {
			tile.lanes = tsr_least(plan->tile.lanes, last_lane - tile.lane);
			tsr_frame_run(&frame, &tile, TSR_WHEN_WHOLE);
		}
	}
}

static void find_targets(const struct tsr_task *task, struct targets *targets)
{
	targets->count = 0;
	for (const struct tsr_isa_vop *vop = task->kernel;
	     vop < task->kernel + task->instr->num_vops; vop++) {
		const struct tsr_isa_view *view;
		struct target *target;

		if (vop->code != TSR_VOP_OUTPUT || task->kernel[vop->a].code != TSR_VOP_DEPOSIT)
			continue;
		view = &task->operands[task->instr->num_inputs + vop->imm];
		target = &targets->all[targets->count++];
		*target = (struct target){ tsr_task_dims(task, view),
					   TSR_TABLE_REACH(task->kernel[vop->a].imm) };
		for (int d = 0; d < view->rank; d++)
			if (target->dims[d].size > 1)
				target->span += (target->dims[d].size - 1) *
						tsr_magnitude(target->dims[d].stride);
	}
}

static bool keeps_apart(const struct targets *targets, int d)
{
	for (const struct target *target = targets->all; target < targets->all + targets->count;
	     target++) {
		const struct tsr_isa_dim *dim = &target->dims[d];

		if (dim->size == 1 || dim->size * tsr_magnitude(dim->stride) <= target->span)
			return false;
	}
	return true;
}

/* How well dimension @d suits the lanes: by its length, and then by the operands that run along it. */
static int64_t merit(const struct tsr_task *task, const struct targets *targets, int d)
{
	const struct tsr_isa_dim *dim = &targets->all->dims[d];
	int64_t adjacent = 0;

	if (dim->stride == 1 && dim->size >= SHORTEST_ROW)
		return INT64_MAX;
	if (dim->size < TSR_CHUNK)
		return dim->size;
	for (int i = 0; i < task->instr->num_inputs + task->instr->num_outputs; i++) {
		int64_t stride = tsr_task_dims(task, &task->operands[i])[d].stride;

		adjacent += stride == 0 || stride == 1 || task->operands[i].binding == TSR_ISA_IOTA;
	}
	return adjacent * TSR_ISA_MAX_EXTENT + dim->size;
}

/* Returns the dimension that keeps deposits apart, which is the lanes or the outermost line. */
static int choose_axes(const struct tsr_task *task, const struct targets *targets,
		       struct tsr_group *lines, struct tsr_group *lanes)
{
	int rank = task->operands->rank, apart = NO_DIM, best = NO_DIM;
	int64_t most = 0;

	for (int d = 0; d < rank; d++) {
		int64_t own = merit(task, targets, d);

		if (own >= most) {
			most = own;
			best = d;
		}
		if (keeps_apart(targets, d))
			apart = d;
	}
	*lanes = tsr_group_range(best, best != NO_DIM);
	lines->rank = 0;
	for (int d = rank; d--;)
		if (d != best && d != apart)
			lines->dims[lines->rank++] = d;
	if (apart != best && apart != NO_DIM)
		lines->dims[lines->rank++] = apart;
	return apart;
}

/* How many of @count that are apart should make a part, for that to be worth a slice. */
static int64_t join_parts(const struct deposit_plan *plan, int64_t count, int64_t unit)
{
	int64_t each = plan->all.lines * plan->all.lanes / count;

	return tsr_even_piece(count, TSR_SLICE_COST / plan->kernel.cost / each, unit);
}

static void size_pieces(struct deposit_plan *plan)
{
	int64_t capacity = tsr_kernel_capacity(&plan->kernel, TSR_KERNEL_CACHE);
	int64_t budget = tsr_most(SLICE_COST / plan->kernel.cost, 1);
	struct tsr_tile *part = &plan->part, *slice = &plan->slice, *tile = &plan->tile;

	tile->lanes = tsr_even_piece(part->lanes, capacity, TSR_CHUNK);
	tile->lines = tsr_least(capacity / tile->lanes, part->lines);
	slice->lines = tsr_even_piece(part->lines, budget / part->lanes, tile->lines);
	/* The elements of a short window are best deposited while their cache line is at hand. */
	if (part->lines < SHORTEST_ROW && capacity >= part->lines * TSR_CHUNK) {
		slice->lines = tile->lines = part->lines;
		tile->lanes = tsr_even_piece(part->lanes, capacity / tile->lines, TSR_CHUNK);
	}
	slice->lanes = tsr_even_piece(part->lanes, budget / slice->lines, tile->lanes);
}

enum tsr_verdict tsr_engine_deposit(const struct tsr_engines *engines, struct tsr_task *task,
				    struct tsr_job *job)
{
	const struct tsr_isa_dim *dims = tsr_task_dims(task, task->operands);
	struct tsr_kernel_source source = {
		.vops = task->kernel,
		.num_vops = task->instr->num_vops,
		.num_inputs = task->instr->num_inputs,
		.num_outputs = task->instr->num_outputs,
		.views = task->operands,
	};
	struct tsr_group lines, lanes;
	struct deposit_plan *plan;
	struct targets targets;
	int64_t elements;
	int apart;

	find_targets(task, &targets);
	if (!targets.count)
		return TSR_DECLINED;
	apart = choose_axes(task, &targets, &lines, &lanes);
	source.matrices = tsr_matrices(task, task->operands, source.num_inputs + source.num_outputs,
				       &lines, &lanes);
	plan = tsr_fw_arena_alloc(task->arena, sizeof(*plan));
	if (!plan || !source.matrices ||
	    !tsr_kernel_compile(&plan->kernel, engines->data, task->arena, &source))
		return TSR_PLAN_NO_MEMORY;
	plan->matrices = source.matrices;
	plan->all.lines = tsr_group_size(&lines, dims);
	plan->all.lanes = tsr_group_size(&lanes, dims);
	plan->part = plan->all;
	if (apart != NO_DIM && apart == lanes.dims[0])
		plan->part.lanes = join_parts(plan, dims[apart].size, TSR_CHUNK);
	else if (apart != NO_DIM)
		plan->part.lines =
			plan->all.lines / dims[apart].size * join_parts(plan, dims[apart].size, 1);
	size_pieces(plan);
	tsr_kernel_fit(&plan->kernel, plan->tile.lines, plan->tile.lanes);

	job->run = run_deposits;
	job->plan = plan;
	elements = tsr_least(plan->slice.lines, plan->part.lines) *
		   tsr_least(plan->slice.lanes, plan->all.lanes);
	return tsr_job_size(job, tsr_tile_count(&plan->part, plan->slice.lines, plan->slice.lanes),
			    tsr_tile_count(&plan->all, plan->part.lines, plan->part.lanes),
			    elements * plan->kernel.cost / TSR_COST_OF_NS +
				    8 * (int64_t)plan->kernel.num_steps);
}
