// SPDX-License-Identifier: MIT
/*
 * The stock engine for LOOP.
 *
 * Rows lie along the lanes of a tile, or, where that suits memory better, down its lines. A slice
 * takes whole rows if it can. Otherwise rows are cut into segments, and each pass is two phases:
 * one leaves each segment's results in the workspace, and the next combines them.
 */
#include "engines/axes.h"
#include "engines/deposit.h"
#include "engines/stock.h"

#define ROW_CACHE (192 << 10) /* for a tile that saves computing a row twice */
#define STREAM_BYTES (8 << 20) /* less is likely in a cache, where prefetching only costs time */
#define STREAM_TILE 256
#define WIDE_LANES 256
#define SQUARE_LANES 64
#define LEAST_RUN 128 /* elements: in a smaller tile, steps cost more than copying would */
#define MAX_PARTS (1 << 20) /* results of segments that one slice may have to combine */

struct loop_plan {
	struct tsr_kernel kernel;
	const struct tsr_matrix *matrices;
	struct tsr_tile all;
	int64_t tile_lines;
	int64_t tile_lanes;
	int64_t line_run; /* no tile crosses a multiple of it, unless it is zero */
	int64_t lane_run;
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

static inline int64_t tile_extent(int64_t at, int64_t end, int64_t most, int64_t run)
{
	return tsr_least(tsr_least(most, end - at), run ? run - at % run : most);
}

static void run_tiles(const struct loop_plan *plan, struct tsr_frame *frame,
		      const struct tsr_tile *part, uint32_t when, bool join)
{
	int64_t last_line = part->line + part->lines, last_lane = part->lane + part->lanes;
	struct tsr_tile tile;

	frame->again = false;
	for (tile.line = part->line; tile.line < last_line; tile.line += tile.lines) {
		tile.lines = tile_extent(tile.line, last_line, plan->tile_lines, plan->line_run);
		for (tile.lane = part->lane; tile.lane < last_lane; tile.lane += tile.lanes) {
			tile.lanes =
				tile_extent(tile.lane, last_lane, plan->tile_lanes, plan->lane_run);
			tsr_frame_run(frame, &tile, when);
			frame->again = join;
		}
	}
}

/* A small loop is one tile, whose steps all run in one go. */
static void run_tile(const void *data, const struct tsr_slice *slice)
{
	const struct loop_plan *plan = data;
	struct tsr_frame frame = { .kernel = &plan->kernel,
				   .matrices = plan->matrices,
				   .bases = slice->operands,
				   .memory = slice->scratch,
				   .pitch = plan->kernel.pitch };

	tsr_frame_run(&frame, &plan->all, TSR_WHEN_ONCE | TSR_WHEN_WHOLE);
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

/* Combines @lines in a tree, and leaves the result in the first. */
static void fold_lines(tsr_map_fn *map, const struct tsr_grid *grid, int64_t lines, int64_t lanes)
{
	for (; lines > 1; lines /= 2) {
		struct tsr_grid upper = *grid;

		upper.at += lines / 2 * grid->line;
		map(grid, grid, &upper, grid, lines / 2, lanes);
		if (lines % 2) {
			upper.at = grid->at + (lines - 1) * grid->line;
			map(grid, grid, &upper, grid, 1, lanes);
		}
	}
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
			fold_lines(step->map, &parts, plan->segments, rows->lines);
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

/* Whether a few lines all read the same lanes of an operand, which is then best read just once. */
static bool lines_share_input(const struct loop_plan *plan, unsigned int count)
{
	for (unsigned int i = 0; i < count && plan->all.lines <= TSR_FEW_LINES; i++) {
		if (!tsr_axis_varies(&plan->matrices[i].lines) && plan->matrices[i].lanes.stride)
			return true;
	}
	return false;
}

/* A tile has at least @least_lanes, if there are so many, and beyond that takes lines first. */
static void size_elementwise(struct loop_plan *plan, int64_t capacity, int64_t least_lanes)
{
	int64_t slices = tsr_slices_for(&plan->all, plan->kernel.cost);
	int64_t lanes =
		tsr_within(capacity / plan->all.lines, tsr_least(least_lanes, capacity), capacity);
	int64_t lines = capacity / tsr_even_piece(plan->all.lanes, lanes, TSR_CHUNK);
	bool tall = lanes < capacity && lanes < plan->all.lanes;
	struct tsr_tile slice;

	if (tall && lines > TSR_CHUNK && lines < plan->all.lines)
		lines -= lines % TSR_CHUNK;
	slice = tsr_first_slice(&plan->all, slices, tall ? lines : 1, SQUARE_LANES);
	plan->slice_lines = slice.lines;
	plan->slice_lanes = slice.lanes;
	plan->tile_lanes = tsr_even_piece(slice.lanes, lanes, TSR_CHUNK);
	/* Whole blocks of a chain. */
	if (plan->tile_lanes < slice.lanes && plan->tile_lanes > 2 * (int64_t)WIDE_LANES)
		plan->tile_lanes -= plan->tile_lanes % WIDE_LANES;
	plan->tile_lines = tall ? tsr_least(lines, slice.lines) :
				  tsr_even_piece(slice.lines, capacity / plan->tile_lanes, 1);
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
	int64_t slices = tsr_slices_for(&plan->all, plan->kernel.cost);
	struct tsr_tile tile = orient(plan, plan->all), slice;
	bool whole;

	plan->rows = tile.lines;
	plan->length = tile.lanes;
	size_row_tile(plan, capacity);
	plan->tile_rows = tsr_least(
		plan->tile_rows, tsr_share_of(plan->rows, slices,
					      plan->kernel.row == TSR_ALONG_LANES ? 1 : TSR_CHUNK));
	plan->groups = tsr_pieces(plan->rows, plan->tile_rows);
	group = tsr_times(plan->tile_rows, plan->length);
	if (plan->groups > 1)
		whole = group <= budget * (plan->groups >= 4 ? 8 : 2) / plan->kernel.num_passes;
	else
		whole = tsr_times(group, plan->kernel.cost) <
			TSR_SHARED_COST * plan->kernel.num_passes;
	if (whole) {
		plan->segment = plan->length;
		rows = tsr_share_of(plan->rows, slices, plan->tile_rows);
	} else {
		plan->segment = tsr_share_of(plan->length, tsr_pieces(slices, plan->groups),
					     plan->tile_length);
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
	job->simd = plan->tile_length >= plan->length ? kernel->simd : NULL;
	job->run = plan->tile_length >= plan->length ? run_whole : run_passes;
	if (slices == 1 && plan->tile_lines >= plan->all.lines &&
	    plan->tile_lanes >= plan->all.lanes)
		job->run = run_tile;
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

/* Positions along an axis come in runs of this many that are evenly spaced in every operand. */
static int64_t common_run(const struct loop_plan *plan, unsigned int count, enum tsr_along along)
{
	int64_t run = 0;

	for (unsigned int i = 0; i < count; i++) {
		const struct tsr_matrix *matrix = &plan->matrices[i];
		const struct tsr_axis *axis =
			along == TSR_ALONG_LINES ? &matrix->lines : &matrix->lanes;

		if (axis->num_outer && (!run || axis->size < run))
			run = axis->size;
	}
	return run;
}

/* Tiles end with such runs, if those are long enough, so that they can be used where they lie. */
static void find_runs(struct loop_plan *plan, unsigned int count)
{
	int64_t lines = common_run(plan, count, TSR_ALONG_LINES);
	int64_t lanes = common_run(plan, count, TSR_ALONG_LANES);
	uint8_t whole = plan->tile_length >= plan->length ? plan->kernel.row : 0;

	/* Reductions hold the results for a tile's rows while all its passes run. */
	if (plan->kernel.row && !whole)
		whole = TSR_ALONG_BOTH & ~plan->kernel.row;
	if (!(whole & TSR_ALONG_LINES) && lines * plan->tile_lanes >= LEAST_RUN)
		plan->line_run = lines;
	if (!(whole & TSR_ALONG_LANES) && lanes >= 2 * (int64_t)TSR_CHUNK &&
	    lanes * plan->tile_lines >= LEAST_RUN)
		plan->lane_run = lanes;
}

enum tsr_verdict tsr_engine_loop(const struct tsr_engines *engines, struct tsr_task *task,
				 struct tsr_job *job)
{
	enum tsr_verdict verdict = tsr_engine_deposit(engines, task, job);
	unsigned int count = task->instr->num_inputs + task->instr->num_outputs;
	const struct tsr_isa_dim *dims = tsr_task_dims(task, task->operands);
	struct tsr_kernel_source source = {
		.vops = task->kernel,
		.num_vops = task->instr->num_vops,
		.num_inputs = task->instr->num_inputs,
		.num_outputs = task->instr->num_outputs,
		.views = task->operands,
	};
	struct loop_plan *plan;
	struct tsr_axes axes;
	int64_t capacity;

	if (verdict != TSR_DECLINED)
		return verdict;
	axes = tsr_axes_choose(task);
	source.row = axes.row;
	source.matrices = tsr_matrices(task, task->operands, count, &axes.lines, &axes.lanes);
	plan = tsr_fw_arena_alloc(task->arena, sizeof(*plan));
	if (!plan || !source.matrices ||
	    !tsr_kernel_compile(&plan->kernel, engines->data, task->arena, &source))
		return TSR_PLAN_NO_MEMORY;
	plan->matrices = source.matrices;
	plan->all.lines = tsr_group_size(&axes.lines, dims);
	plan->all.lanes = tsr_group_size(&axes.lanes, dims);

	capacity = tsr_kernel_capacity(&plan->kernel, TSR_KERNEL_CACHE);
	plan->kernel.prefetch = !axes.row && !axes.square && axes.bytes >= STREAM_BYTES;
	if (plan->kernel.prefetch)
		capacity = tsr_least(capacity, STREAM_TILE);
	if (axes.row)
		size_rows(plan, capacity);
	else if (axes.square)
		size_elementwise(plan, capacity, SQUARE_LANES);
	else
		size_elementwise(plan, capacity,
				 lines_share_input(plan, count) ? WIDE_LANES : capacity);
	find_runs(plan, count);
	tsr_kernel_fit(&plan->kernel, plan->tile_lines, plan->tile_lanes);
	return make_job(plan, task, job);
}
