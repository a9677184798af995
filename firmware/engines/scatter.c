// SPDX-License-Identifier: MIT
/*
 * The stock engine for SCATTER. Any two windows may overlap, and their order counts, so each phase
 * is a single slice, unless there is only one window.
 */
#include <string.h>

#include "engines/kernel.h"
#include "engines/stock.h"
#include "engines/vop.h"
#include "engines/windows.h"

#define MAX_VALUES (TSR_ISA_MAX_OPERANDS / 2)
#define SLICE_NS 200000
#define STEP_NS 8 /* to start one step of a kernel */

struct scatter_plan {
	struct tsr_windows windows;
	struct tsr_kernel kernel; /* with no steps if new values replace old ones */
	struct tsr_matrix *matrices; /* old, new, and old again, as the kernel numbers them */
	const struct tsr_isa_view *outputs;
	const struct tsr_isa_index *indices; /* all of the program's */
	uint32_t n;
	int64_t blocks;
	int64_t slice_blocks;
};

struct scratch {
	char frame[TSR_FRAME_SIZE];
	uint64_t stage[TSR_WINDOW_ELEMENTS];
	int64_t offsets[MAX_VALUES][TSR_WINDOWS_IN_BLOCK];
	char *bases[3 * MAX_VALUES];
	struct tsr_window_block block;
};

_Static_assert(sizeof(struct scratch) <= TSR_ENGINE_SCRATCH_SIZE, "too little scratch memory");

/* Writes @lines windows that are all inside. */
static void write_run(const struct scatter_plan *plan, const struct tsr_matrix *target, char *base,
		      const struct tsr_tile *one, struct tsr_grid from, int64_t lines,
		      const int64_t *offsets)
{
	int64_t size = tsr_elements[target->type].size;
	struct tsr_grid to = { .at = base };
	bool even = tsr_matrix_find(target, base, one, &to);

	if (even && (to.lane == size || one->lanes == 1)) {
		plan->windows.simd->moves->put(&from, to.at, offsets, lines, one->lanes * size);
		return;
	}
	if (even && one->lanes < TSR_CHUNK) {
		tsr_move_fn *move = tsr_simd_move(plan->windows.simd, target->type);

		for (int64_t i = 0; i < lines; i++, from.at += from.line)
			move(&(struct tsr_grid){ to.at + offsets[i], 0, to.lane }, &from, 1,
			     one->lanes);
		return;
	}
	for (int64_t i = 0; i < lines; i++, from.at += from.line)
		tsr_matrix_write(plan->windows.simd, target, base + offsets[i], one, &from);
}

/* Replaces the windows of output @value. */
static void apply_plainly(const struct scatter_plan *plan, const struct tsr_slice *slice,
			  const struct tsr_tile *tile, uint32_t value)
{
	const struct tsr_matrix *updates = &plan->matrices[plan->n + value];
	struct scratch *scratch = (void *)slice->scratch;
	struct tsr_matrix target = plan->matrices[value];
	struct tsr_tile one = { 0, tile->lane, 1, tile->lanes };
	int64_t size = tsr_elements[target.type].size, *offsets = scratch->offsets[value];
	struct tsr_grid from;

	if (!tsr_matrix_find(updates, slice->operands[value], tile, &from) ||
	    (from.lane != size && tile->lanes > 1)) {
		from = (struct tsr_grid){ (char *)scratch->stage, tile->lanes * size, size };
		tsr_matrix_read(plan->windows.simd, updates, slice->operands[value], tile, &from);
	}
	tsr_windows_add_lines(&plan->windows, &scratch->block, &target, tile, offsets);
	for (int64_t first = 0, end; first < tile->lines; first = end + 1) {
		end = scratch->block.any_outside ? first : tile->lines;
		while (end < tile->lines && !scratch->block.outside[end])
			end++;
		if (end > first)
			write_run(plan, &target, slice->operands[plan->n + value], &one,
				  (struct tsr_grid){ from.at + first * from.line, from.line,
						     from.lane },
				  end - first, offsets + first);
	}
}

static void apply_kernel(const struct scatter_plan *plan, const struct tsr_slice *slice,
			 const struct tsr_tile *tile)
{
	struct scratch *scratch = (void *)slice->scratch;
	struct tsr_frame frame = { .kernel = &plan->kernel,
				   .matrices = plan->matrices,
				   .bases = scratch->bases,
				   .memory = scratch->frame,
				   .pitch = plan->kernel.pitch };

	for (int64_t i = 0; i < tile->lines; i++) {
		struct tsr_tile one = { tile->line + i, tile->lane, 1, tile->lanes };

		if (scratch->block.outside[i])
			continue;
		for (uint32_t j = 0; j < plan->n; j++) {
			scratch->bases[j] = slice->operands[plan->n + j] + scratch->offsets[j][i];
			scratch->bases[plan->n + j] = slice->operands[j];
			scratch->bases[2 * plan->n + j] = scratch->bases[j];
		}
		/* Nothing is hoisted, as a value that has no strides still moves with the indices. */
		tsr_frame_run(&frame, &one, TSR_WHEN_ONCE | TSR_WHEN_WHOLE);
	}
}

static void run_scatter(const void *data, const struct tsr_slice *slice)
{
	const struct scatter_plan *plan = data;
	const struct tsr_windows *windows = &plan->windows;
	struct scratch *scratch = (void *)slice->scratch;
	int64_t first = (slice->phase + slice->index) * plan->slice_blocks;
	bool plain = !plan->kernel.num_steps;

	for (int64_t i = first; i < first + plan->slice_blocks && i < plan->blocks; i++) {
		struct tsr_tile tile =
			tsr_tile_piece(&windows->all, windows->lines, windows->lanes, i);

		if (plain && plan->n == 1 &&
		    tsr_windows_place_quickly(windows, slice->bindings, &tile,
					      tsr_elements[plan->outputs->type].size, false,
					      scratch->offsets[0])) {
			scratch->block.any_outside = false;
			apply_plainly(plan, slice, &tile, 0);
			continue;
		}
		tsr_windows_read(windows, slice->bindings, &tile, &scratch->block);
		for (uint32_t j = 0; j < plan->n; j++) {
			const struct tsr_isa_view *output = &plan->outputs[j];

			tsr_windows_place(
				windows, &scratch->block, plan->indices + output->first_index,
				tsr_elements[output->type].size, tile.lines, scratch->offsets[j]);
			if (plain)
				apply_plainly(plan, slice, &tile, j);
		}
		if (!plain)
			apply_kernel(plan, slice, &tile);
	}
}

static bool only_replaces(const struct tsr_task *task)
{
	return !task->instr->num_vops ||
	       (task->instr->num_outputs == 1 && task->operands->type != TSR_ISA_PRED &&
		tsr_task_result(task)->code == TSR_VOP_INPUT && tsr_task_result(task)->imm == 1);
}

static bool find_matrices(struct scatter_plan *plan, const struct tsr_task *task)
{
	size_t n = plan->n;

	plan->matrices = tsr_fw_arena_alloc(task->arena, 3 * n * sizeof(*plan->matrices));
	if (!plan->matrices)
		return false;
	for (size_t i = 0; i < 2 * n; i++) {
		if (!tsr_matrix_init(&plan->matrices[n + i], task, &task->operands[i],
				     &plan->windows.batch, &plan->windows.window))
			return false;
	}
	memcpy(plan->matrices, plan->matrices + 2 * n, n * sizeof(*plan->matrices));
	return true;
}

static bool compile(struct scatter_plan *plan, const struct tsr_task *task)
{
	struct tsr_windows *windows = &plan->windows;
	struct tsr_kernel_source source = {
		.vops = task->kernel,
		.num_vops = task->instr->num_vops,
		.num_inputs = 2 * plan->n,
		.num_outputs = plan->n,
		.matrices = plan->matrices,
	};
	int64_t capacity;

	if (!tsr_kernel_compile(&plan->kernel, windows->simd, task->arena, &source))
		return false;
	capacity = tsr_kernel_capacity(&plan->kernel, TSR_KERNEL_CACHE);
	windows->lanes = tsr_least(windows->lanes, capacity);
	windows->lines =
		tsr_within(capacity / tsr_whole(windows->all.lanes, TSR_CHUNK), 1, windows->lines);
	tsr_kernel_fit(&plan->kernel, 1, windows->lanes);
	return true;
}

enum tsr_verdict tsr_engine_scatter(const struct tsr_engines *engines, struct tsr_task *task,
				    struct tsr_job *job)
{
	struct scatter_plan *plan = tsr_fw_arena_alloc(task->arena, sizeof(*plan));
	const struct tsr_simd *simd = engines->data;
	struct tsr_windows *windows;
	int64_t block_ns, slices;
	bool apart;

	if (!plan)
		return TSR_PLAN_NO_MEMORY;
	windows = &plan->windows;
	plan->n = task->instr->num_outputs;
	plan->outputs = task->operands + plan->n;
	plan->indices = task->indices;
	if (!tsr_windows_init(windows, simd, task, plan->outputs, TSR_WINDOW_ELEMENTS) ||
	    !find_matrices(plan, task))
		return TSR_PLAN_NO_MEMORY;
	if (!only_replaces(task) && !compile(plan, task))
		return TSR_PLAN_NO_MEMORY;
	block_ns = tsr_least(windows->lines, windows->all.lines) *
		   (plan->n * (2 + windows->num_indices + windows->lanes / 2) +
		    STEP_NS * (int64_t)plan->kernel.num_steps +
		    windows->lanes * plan->kernel.cost / TSR_COST_OF_NS);
	plan->blocks = tsr_tile_count(&windows->all, windows->lines, windows->lanes);
	apart = windows->all.lines == 1;
	plan->slice_blocks = tsr_even_piece(plan->blocks, SLICE_NS / block_ns, 1);
	job->run = run_scatter;
	job->plan = plan;
	slices = tsr_pieces(plan->blocks, plan->slice_blocks);
	return tsr_job_size(job, apart ? 1 : slices, apart ? slices : 1,
			    plan->slice_blocks * block_ns + 50);
}
