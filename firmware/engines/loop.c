// SPDX-License-Identifier: MIT
/*
 * The stock engine for LOOP.
 *
 * Rows lie along the lanes of a tile, or, where that suits memory better, down its lines. A slice
 * takes whole rows if it can. Otherwise rows are cut into segments, and each pass is two phases:
 * one leaves each segment's results in the workspace, and the next combines them.
 */
#include "engines/counter.h"
#include "engines/kernel.h"
#include "engines/stock.h"

#define ROW_CACHE (192 << 10) /* for a tile that saves computing a row twice */
#define STREAM_SIZE (1 << 20) /* elements, from which a simple loop waits for memory */
#define STREAM_TILE 256
#define WIDE_LANES 256
#define SQUARE_LANES 64
#define MAX_PARTS (1 << 20) /* results of segments that one slice may have to combine */

struct loop_plan {
	struct tsr_kernel kernel;
	struct tsr_matrix *matrices;
	struct tsr_tile all;
	int64_t tile_lines;
	int64_t tile_lanes;
	int64_t slice_lines;
	int64_t slice_lanes;
	/* The rest is for a kernel with a row. */
	int64_t rows;
	int64_t length;
	int64_t tile_rows;
	int64_t tile_length;
	int64_t segment;
	int64_t segments;
	int64_t groups; /* of @tile_rows */
};

static void run_tiles(const struct loop_plan *plan, struct tsr_frame *frame,
		      const struct tsr_tile *part, uint32_t when, bool join)
{
	struct tsr_tile tile;

	frame->again = false;
	for (int64_t i = 0; i < part->lines; i += plan->tile_lines) {
		tile.line = part->line + i;
		tile.lines = tsr_least(plan->tile_lines, part->lines - i);
		for (int64_t j = 0; j < part->lanes; j += plan->tile_lanes) {
			tile.lane = part->lane + j;
			tile.lanes = tsr_least(plan->tile_lanes, part->lanes - j);
			tsr_frame_run(frame, &tile, when);
			frame->again = join;
		}
	}
}

static struct tsr_frame start(const struct loop_plan *plan, const struct tsr_slice *slice)
{
	return tsr_frame_start(&plan->kernel, plan->matrices, slice->operands, slice->scratch);
}

static struct tsr_tile part_of(const struct loop_plan *plan, const struct tsr_slice *slice)
{
	return tsr_tile_piece(&plan->all, plan->slice_lines, plan->slice_lanes, slice->index);
}

static void run_whole(const void *data, const struct tsr_slice *slice)
{
	const struct loop_plan *plan = data;
	struct tsr_frame frame = start(plan, slice);
	struct tsr_tile part = part_of(plan, slice);

	run_tiles(plan, &frame, &part, TSR_WHEN_WHOLE, false);
}

/* Turns a tile with a line for each row into one of the matrices, or back. */
static struct tsr_tile orient(const struct loop_plan *plan, struct tsr_tile tile)
{
	if (plan->kernel.row == TSR_ALONG_LANES)
		return tile;
	return (struct tsr_tile){ tile.lane, tile.line, tile.lanes, tile.lines };
}

static void run_passes(const void *data, const struct tsr_slice *slice)
{
	const struct loop_plan *plan = data;
	struct tsr_frame frame = start(plan, slice);
	struct tsr_tile rows = orient(plan, part_of(plan, slice));

	for (int64_t end = rows.line + rows.lines; rows.line < end; rows.line += rows.lines) {
		struct tsr_tile part;
		uint32_t pass;

		rows.lines = tsr_least(plan->tile_rows, end - rows.line);
		part = orient(plan, rows);
		for (pass = 0; pass < plan->kernel.num_passes; pass++) {
			tsr_frame_run(&frame, &part, TSR_WHEN_BEFORE(pass));
			run_tiles(plan, &frame, &part, TSR_WHEN_DURING(pass), true);
		}
		tsr_frame_run(&frame, &part,
			      (pass > plan->kernel.depth ? 0 : TSR_WHEN_BEFORE(pass)) |
				      TSR_WHEN_AFTER);
	}
}

/* The workspace has, for each reduction and group of rows, a line of results for each segment. */
static int64_t parts_pitch(const struct loop_plan *plan)
{
	return tsr_whole(plan->tile_rows, TSR_CHUNK) * plan->kernel.widest;
}

enum exchange {
	SAVE_PART,
	COMBINE_PARTS,
	FETCH_TOTAL
};

/* Does @what for the reductions that the first @passes end; only the last, unless fetching. */
static void exchange(const struct loop_plan *plan, const struct tsr_frame *frame, char *workspace,
		     const struct tsr_tile *rows, uint32_t passes, enum exchange what)
{
	const struct tsr_kernel *kernel = &plan->kernel;
	int64_t pitch = parts_pitch(plan), index = rows->line / plan->tile_rows;
	bool across = kernel->row == TSR_ALONG_LANES;

	for (uint32_t i = 0; i < kernel->num_steps; i++) {
		const struct tsr_step *step = &kernel->steps[i];
		tsr_move_fn *move = kernel->simd->moves->by_shift[step->size == 8 ? 3 : 2];
		struct tsr_grid parts, total;

		if (step->kind != TSR_STEP_REDUCE)
			continue;
		parts = (struct tsr_grid){ workspace + index * plan->segments * pitch, pitch,
					   step->size };
		index += plan->groups;
		if (step->level > passes || (step->level < passes && what != FETCH_TOTAL))
			continue;
		/* With a lane for each row, and a line for each copy of its value. */
		total = *tsr_frame_register(frame, i);
		total = (struct tsr_grid){ total.at, step->size, across ? total.line : total.lane };
		if (what == SAVE_PART) {
			parts.at += rows->lane / plan->segment * pitch;
			move(&parts, &total, 1, rows->lines);
		} else if (what == COMBINE_PARTS) {
			tsr_fold_lines(step->map, &parts, &parts, plan->segments, rows->lines);
		} else {
			parts.line = 0;
			move(&total, &parts, across ? TSR_CHUNK : 1, rows->lines);
		}
	}
}

static uint32_t count_segments(const void *data, uint32_t phase)
{
	const struct loop_plan *plan = data;

	return phase % 2 ? plan->groups : plan->groups * plan->segments;
}

static void run_segments(const void *data, const struct tsr_slice *slice)
{
	const struct loop_plan *plan = data;
	struct tsr_tile all = { 0, 0, plan->rows, plan->length }, rows, part;
	uint32_t pass = slice->phase / 2, known = pass + slice->phase % 2, before = 0;
	struct tsr_frame frame = start(plan, slice);

	rows = slice->phase % 2 ? tsr_tile_piece(&all, plan->tile_rows, all.lanes, slice->index) :
				  orient(plan, part_of(plan, slice));
	part = orient(plan, rows);
	if (slice->phase % 2) {
		exchange(plan, &frame, slice->workspace, &rows, known, COMBINE_PARTS);
		if (known < plan->kernel.num_passes)
			return;
	}
	exchange(plan, &frame, slice->workspace, &rows, known, FETCH_TOTAL);
	for (uint32_t i = 0; i <= known && i <= plan->kernel.depth; i++)
		before |= TSR_WHEN_BEFORE(i);
	if (slice->phase % 2) {
		tsr_frame_run(&frame, &part, before | TSR_WHEN_AFTER);
		return;
	}
	tsr_frame_run(&frame, &part, before);
	run_tiles(plan, &frame, &part, TSR_WHEN_DURING(pass), true);
	exchange(plan, &frame, slice->workspace, &rows, pass + 1, SAVE_PART);
}

/* The elements of @group that are at different places. */
static int64_t distinct(const struct tsr_group *group, const struct tsr_isa_dim *dims)
{
	int64_t count = 1;

	for (unsigned int i = 0; i < group->rank; i++)
		count *= dims[group->dims[i]].stride ? dims[group->dims[i]].size : 1;
	return count;
}

static bool has_row_output(const struct tsr_task *task, const struct tsr_group *row)
{
	for (int i = 0; i < task->instr->num_outputs; i++) {
		const struct tsr_isa_dim *dims =
			tsr_task_dims(task, &task->operands[task->instr->num_inputs + i]);

		if (distinct(row, dims) == 1 && tsr_group_size(row, dims) > 1)
			return true;
	}
	return false;
}

static bool has_reduction(const struct tsr_task *task)
{
	for (uint32_t i = 0; i < task->instr->num_vops; i++) {
		if (task->kernel[i].code == TSR_VOP_REDUCE)
			return true;
	}
	return false;
}

/* The operand with the most elements in memory. */
static const struct tsr_isa_view *largest(const struct tsr_task *task, int64_t *size)
{
	struct tsr_group all = tsr_group_range(0, task->operands->rank);
	const struct tsr_isa_view *best = task->operands;

	*size = 0;
	for (int i = 0; i < task->instr->num_inputs + task->instr->num_outputs; i++) {
		const struct tsr_isa_view *view = &task->operands[i];
		int64_t count = distinct(&all, tsr_task_dims(task, view));

		if (view->binding != TSR_ISA_IOTA && count > *size) {
			best = view;
			*size = count;
		}
	}
	return best;
}

/* How many elements of a sorted group are adjacent in memory. */
static int64_t run_of(const struct tsr_group *group, const struct tsr_isa_dim *dims)
{
	int64_t run = 1;

	for (unsigned int i = 0; i < group->rank && dims[group->dims[i]].stride == run; i++)
		run *= dims[group->dims[i]].size;
	return run;
}

static enum tsr_along choose_row(struct loop_plan *plan, const struct tsr_isa_dim *dims,
				 struct tsr_group *outer, struct tsr_group *row)
{
	tsr_group_sort(outer, dims);
	tsr_group_sort(row, dims);
	plan->rows = tsr_group_size(outer, dims);
	plan->length = tsr_group_size(row, dims);
	if (plan->length < TSR_CHUNK)
		return plan->rows > plan->length ? TSR_ALONG_LINES : TSR_ALONG_LANES;
	return plan->rows >= TSR_CHUNK / 2 && run_of(outer, dims) > run_of(row, dims) ?
		       TSR_ALONG_LINES :
		       TSR_ALONG_LANES;
}

static void size_elementwise(struct loop_plan *plan, int64_t capacity, bool square)
{
	int64_t budget = tsr_most(TSR_SLICE_COST / plan->kernel.cost, 1), lanes = capacity;

	if (square)
		lanes = tsr_least(capacity, tsr_most(SQUARE_LANES, capacity / plan->all.lines));
	plan->tile_lanes = tsr_even_piece(plan->all.lanes, lanes, TSR_CHUNK);
	plan->tile_lines = tsr_least(capacity / plan->tile_lanes, plan->all.lines);
	if (square && plan->tile_lines > TSR_CHUNK && plan->tile_lines < plan->all.lines)
		plan->tile_lines -= plan->tile_lines % TSR_CHUNK;
	plan->slice_lanes =
		tsr_even_piece(plan->all.lanes, budget / plan->tile_lines, plan->tile_lanes);
	plan->slice_lines =
		tsr_even_piece(plan->all.lines, budget / plan->slice_lanes, plan->tile_lines);
}

static void size_row_tile(struct loop_plan *plan, int64_t capacity)
{
	const struct tsr_kernel *kernel = &plan->kernel;
	int64_t whole = kernel->num_passes > 1 ? tsr_kernel_capacity(kernel, ROW_CACHE) : capacity;
	int64_t lanes;

	if (kernel->row == TSR_ALONG_LANES) {
		plan->tile_length = tsr_even_piece(
			plan->length, plan->length <= whole ? whole : capacity, TSR_CHUNK);
		plan->tile_rows = tsr_within(capacity / plan->tile_length, 1, plan->rows);
		return;
	}
	if (kernel->num_passes > 1 && plan->length * 2 * TSR_CHUNK <= whole) {
		lanes = tsr_most(capacity / plan->length, 2 * (int64_t)TSR_CHUNK);
		capacity = whole;
	} else {
		/* Segments of several lines keep the workspace a small part of the input. */
		lanes = tsr_least(WIDE_LANES, TSR_SLICE_COST / (TSR_CHUNK * kernel->cost));
		lanes = tsr_within(capacity / plan->length, tsr_least(lanes, capacity), capacity);
	}
	plan->tile_rows = tsr_even_piece(plan->rows, lanes, TSR_CHUNK);
	plan->tile_length = tsr_least(capacity / plan->tile_rows, plan->length);
}

static void size_rows(struct loop_plan *plan, int64_t capacity)
{
	int64_t budget = tsr_most(TSR_SLICE_COST / plan->kernel.cost, 1), group, rows;
	struct tsr_tile tile, slice;

	size_row_tile(plan, capacity);
	plan->groups = tsr_pieces(plan->rows, plan->tile_rows);
	group = tsr_times(plan->tile_rows, plan->length);
	if (group <= budget * (plan->groups >= 4 ? 8 : 2) / plan->kernel.num_passes) {
		plan->segment = plan->length;
		rows = tsr_even_piece(plan->rows, budget / plan->length, plan->tile_rows);
	} else {
		plan->segment =
			tsr_even_piece(plan->length, budget / plan->tile_rows, plan->tile_length);
		rows = plan->tile_rows;
	}
	plan->segments = tsr_pieces(plan->length, plan->segment);
	tile = orient(plan, (struct tsr_tile){ 0, 0, plan->tile_rows, plan->tile_length });
	slice = orient(plan, (struct tsr_tile){ 0, 0, rows, plan->segment });
	plan->tile_lines = tile.lines;
	plan->tile_lanes = tile.lanes;
	plan->slice_lines = slice.lines;
	plan->slice_lanes = slice.lanes;
}

static enum tsr_verdict make_job(const struct loop_plan *plan, struct tsr_task *task,
				 struct tsr_job *job)
{
	const struct tsr_kernel *kernel = &plan->kernel;
	int64_t slices = tsr_tile_count(&plan->all, plan->slice_lines, plan->slice_lanes);
	int64_t elements = tsr_least(plan->slice_lines, plan->all.lines) *
			   tsr_least(plan->slice_lanes, plan->all.lanes);
	int64_t phases = 1;

	job->plan = plan;
	job->run = plan->tile_length >= plan->length ? run_whole : run_passes;
	if (plan->segments > 1) {
		if (tsr_times(plan->segments, kernel->num_reductions) > MAX_PARTS)
			return TSR_PLAN_TOO_LARGE;
		job->run = run_segments;
		job->count = count_segments;
		phases = 2 * (int64_t)kernel->num_passes;
		task->workspace_size =
			tsr_times(slices, kernel->num_reductions * parts_pitch(plan));
	}
	return tsr_job_size(job, phases, slices,
			    elements * kernel->cost / TSR_COST_OF_NS +
				    8 * (int64_t)kernel->num_steps);
}

/* Fills in the matrices, and says along which axis the row is, if it matters. */
static bool arrange(struct loop_plan *plan, const struct tsr_task *task,
		    const struct tsr_isa_view *leader, uint8_t *along, bool *square)
{
	unsigned int count = task->instr->num_inputs + task->instr->num_outputs;
	unsigned int rank = task->operands->rank, row = task->instr->ranks[0];
	const struct tsr_isa_dim *dims = tsr_task_dims(task, leader);
	struct tsr_group lines = tsr_group_range(0, rank - row);
	struct tsr_group lanes = tsr_group_range(rank - row, row);

	if (has_reduction(task) || has_row_output(task, &lanes))
		*along = choose_row(plan, dims, &lines, &lanes);
	else
		*square =
			tsr_group_split(task, task->operands, count, TSR_CHUNK / 2, &lines, &lanes);
	if (*along == TSR_ALONG_LINES) {
		struct tsr_group outer = lines;

		lines = lanes;
		lanes = outer;
	}
	plan->all.lines = tsr_group_size(&lines, dims);
	plan->all.lanes = tsr_group_size(&lanes, dims);
	plan->matrices = tsr_matrices(task, task->operands, count, &lines, &lanes);
	return plan->matrices;
}

enum tsr_verdict tsr_engine_loop(const struct tsr_engines *engines, struct tsr_task *task,
				 struct tsr_job *job)
{
	enum tsr_verdict verdict = tsr_engine_counter(engines, task, job);
	struct tsr_kernel_source source = {
		.vops = task->kernel,
		.num_vops = task->instr->num_vops,
		.num_inputs = task->instr->num_inputs,
		.num_outputs = task->instr->num_outputs,
		.views = task->operands,
	};
	struct loop_plan *plan;
	int64_t capacity, size;
	bool square = false;

	if (verdict != TSR_DECLINED)
		return verdict;
	plan = tsr_fw_arena_alloc(task->arena, sizeof(*plan));
	if (!plan || !arrange(plan, task, largest(task, &size), &source.row, &square))
		return TSR_PLAN_NO_MEMORY;
	source.matrices = plan->matrices;
	if (!tsr_kernel_compile(&plan->kernel, engines->data, task->arena, &source))
		return TSR_PLAN_NO_MEMORY;

	capacity = tsr_kernel_capacity(&plan->kernel, TSR_KERNEL_CACHE);
	plan->kernel.prefetch = !source.row && !square &&
				size * (source.num_inputs + source.num_outputs) >= STREAM_SIZE;
	if (plan->kernel.prefetch)
		capacity = tsr_least(capacity, STREAM_TILE);
	if (source.row)
		size_rows(plan, capacity);
	else
		size_elementwise(plan, capacity, square);
	tsr_kernel_fit(&plan->kernel, plan->tile_lines, plan->tile_lanes);
	return make_job(plan, task, job);
}
