// SPDX-License-Identifier: MIT
/*
 * The stock engines for REDUCE and SCAN, whose kernels are associative but need not commute.
 *
 * Part of a row is read into a buffer behind what came before it, and neighbours are combined
 * there in a tree. The buffer has a line for each position and a lane for each row; with too few
 * rows for that, it holds one, and is turned so that its positions are lanes.
 *
 * REDUCE cuts a long row into segments, and in the next phase reduces their results from the
 * workspace. SCAN takes one segment in each phase, and goes on from the last output.
 */
#include "engines/kernel.h"
#include "engines/stock.h"
#include "engines/vop.h"

#define MAX_VALUES (TSR_ISA_MAX_OPERANDS / 3)
#define BUFFER 2048 /* elements */
#define FEW_ROWS 4
#define FEW_POSITIONS 32 /* are taken in order, with no tree */
#define LEAST_SEGMENT 8
#define PREFIX_COST 8

struct fold_plan {
	struct tsr_kernel kernel;
	const struct tsr_matrix *inputs; /* [row] by [outer] */
	const struct tsr_matrix *outputs;
	uint32_t n;
	tsr_map_fn *
		prefixes; /* if a SCAN's kernel is one plain operation, and takes a row at a time */
	int64_t capacity; /* of the kernel */
	int64_t rows;
	int64_t length;
	int64_t width; /* rows in the buffer: one, or whole chunks */
	int64_t slice_rows;
	int64_t segment;
};

struct scratch {
	char frame[TSR_FRAME_SIZE];
	uint64_t buffers[MAX_VALUES][BUFFER + TSR_CHUNK];
	struct tsr_matrix matrices[3 * MAX_VALUES];
	char *bases[3 * MAX_VALUES];
};

_Static_assert(sizeof(struct scratch) <= TSR_ENGINE_SCRATCH_SIZE, "too little scratch memory");

struct fold {
	const struct fold_plan *plan;
	const struct tsr_slice *slice;
	struct scratch *scratch;
	struct tsr_frame frame;
	int64_t row; /* the first in the buffer */
	int64_t rows;
};

/* A phase of REDUCE. Its results are at @offset in the workspace, unless it has one segment. */
struct level {
	int64_t length;
	int64_t segments;
	int64_t offset;
	int64_t size; /* of the results for each value */
};

static struct fold start(const struct fold_plan *plan, const struct tsr_slice *slice)
{
	struct scratch *scratch = (void *)slice->scratch;
	struct fold fold = { .plan = plan, .slice = slice, .scratch = scratch };

	fold.frame =
		tsr_frame_start(&plan->kernel, scratch->matrices, scratch->bases, scratch->frame);
	return fold;
}

static struct tsr_grid buffer(const struct fold *fold, uint32_t value, int64_t position)
{
	int64_t size = tsr_elements[fold->plan->inputs[value].type].size;
	int64_t line = fold->plan->width * size;

	return (struct tsr_grid){ (char *)fold->scratch->buffers[value] + position * line, line,
				  size };
}

/* Combines @count pairs of positions, @step apart. The result replaces the later or the earlier. */
static void combine(struct fold *fold, int64_t earlier, int64_t later, int64_t step, int64_t count,
		    bool to_later)
{
	const struct fold_plan *plan = fold->plan;
	const int64_t positions[3] = { earlier, later, to_later ? later : earlier };
	bool turned = plan->width == 1;
	struct tsr_tile all = { 0, 0, turned ? 1 : count, turned ? count : plan->width };
	int64_t lanes, lines;

	if (count < 1)
		return;
	for (uint32_t i = 0; i < 3 * plan->n; i++) {
		struct tsr_grid grid = buffer(fold, i % plan->n, positions[i / plan->n]);

		fold->scratch->bases[i] = grid.at;
		fold->scratch->matrices[i] =
			tsr_matrix_even(plan->inputs[i % plan->n].type, step * grid.line,
					turned ? step * grid.line : grid.lane);
	}
	lanes = tsr_least(tsr_whole(all.lanes, TSR_CHUNK), plan->capacity);
	lines = plan->capacity / lanes;
	fold->frame.pitch = lanes;
	for (int64_t i = 0, tiles = tsr_tile_count(&all, lines, lanes); i < tiles; i++) {
		struct tsr_tile tile = tsr_tile_piece(&all, lines, lanes, i);

		tsr_frame_run(&fold->frame, &tile, TSR_WHEN_WHOLE);
	}
}

/* Leaves the combination of the first @count positions in the first. */
static void reduce_buffer(struct fold *fold, int64_t count)
{
	for (int64_t gap = 1; gap < count; gap *= 2)
		combine(fold, 0, gap, 2 * gap, (count + gap - 1) / (2 * gap), false);
}

/* Brent and Kung's: sums of aligned blocks on the way up, and the rest on the way down. */
static void scan_buffer(struct fold *fold, int64_t count)
{
	int64_t gap = 1;

	if (fold->plan->prefixes) {
		struct tsr_grid before = buffer(fold, 0, 0), rest = buffer(fold, 0, 1);

		fold->plan->prefixes(&rest, &rest, &before, &rest, 1, count - 1);
		return;
	}
	if (count <= FEW_POSITIONS) {
		for (int64_t i = 1; i < count; i++)
			combine(fold, i - 1, i, 1, 1, true);
		return;
	}
	for (; 2 * gap <= count; gap *= 2)
		combine(fold, gap - 1, 2 * gap - 1, 2 * gap, count / (2 * gap), true);
	for (gap /= 2; gap; gap /= 2)
		combine(fold, 2 * gap - 1, 3 * gap - 1, 2 * gap, (count - gap) / (2 * gap), true);
}

static void read_positions(const struct fold *fold, uint32_t value, const struct tsr_matrix *matrix,
			   char *base, int64_t first, int64_t count, int64_t position)
{
	struct tsr_grid to = buffer(fold, value, position);

	tsr_matrix_read(fold->plan->kernel.simd, matrix, base,
			&(struct tsr_tile){ first, fold->row, count, fold->rows }, &to);
}

static void write_positions(const struct fold *fold, uint32_t value,
			    const struct tsr_matrix *matrix, char *base, int64_t first,
			    int64_t count, int64_t position)
{
	struct tsr_grid from = buffer(fold, value, position);

	tsr_matrix_write(fold->plan->kernel.simd, matrix, base,
			 &(struct tsr_tile){ first, fold->row, count, fold->rows }, &from);
}

static void read_starts(const struct fold *fold)
{
	const struct fold_plan *plan = fold->plan;

	for (uint32_t i = 0; i < plan->n; i++)
		read_positions(fold, i, &plan->inputs[plan->n + i],
			       fold->slice->operands[plan->n + i], 0, 1, 0);
}

static struct level level_of(const struct fold_plan *plan, uint32_t phase)
{
	struct level level = { .segments = plan->length };

	do {
		level.offset += level.size * plan->n;
		level.length = level.segments;
		level.segments = tsr_pieces(level.length, plan->segment);
		level.size = level.segments * plan->rows * (int64_t)sizeof(uint64_t);
	} while (phase--);
	return level;
}

static struct tsr_matrix results_of(const struct fold *fold, const struct level *level,
				    uint32_t value, char **base)
{
	uint8_t type = fold->plan->inputs[value].type;
	int64_t size = tsr_elements[type].size;

	*base = fold->slice->workspace + level->offset + value * level->size;
	return tsr_matrix_even(type, fold->plan->rows * size, size);
}

static void reduce_segment(struct fold *fold, const struct level *level, const struct level *below,
			   int64_t segment)
{
	const struct fold_plan *plan = fold->plan;
	int64_t at = segment * plan->segment, end = tsr_least(at + plan->segment, level->length);
	int64_t held = level->segments == 1;

	if (held)
		read_starts(fold);
	for (int64_t count; at < end; at += count, held = 1) {
		count = tsr_least(BUFFER / plan->width - held, end - at);
		for (uint32_t i = 0; i < plan->n; i++) {
			char *base = fold->slice->operands[i];
			struct tsr_matrix from =
				below ? results_of(fold, below, i, &base) : plan->inputs[i];

			read_positions(fold, i, &from, base, at, count, held);
		}
		reduce_buffer(fold, held + count);
	}
	for (uint32_t i = 0; i < plan->n; i++) {
		char *base = fold->slice->operands[2 * plan->n + i];
		struct tsr_matrix to =
			level->segments > 1 ? results_of(fold, level, i, &base) : plan->outputs[i];

		write_positions(fold, i, &to, base, segment, 1, 0);
	}
}

static void run_reduce(const void *data, const struct tsr_slice *slice)
{
	const struct fold_plan *plan = data;
	struct fold fold = start(plan, slice);
	struct level level = level_of(plan, slice->phase);
	struct level below = slice->phase ? level_of(plan, slice->phase - 1) : level;
	int64_t first = slice->index / level.segments * plan->slice_rows;
	int64_t end = tsr_least(first + plan->slice_rows, plan->rows);

	for (fold.row = first; fold.row < end; fold.row += fold.rows) {
		fold.rows = tsr_least(plan->width, end - fold.row);
		reduce_segment(&fold, &level, slice->phase ? &below : NULL,
			       slice->index % level.segments);
	}
}

static uint32_t count_reduce(const void *data, uint32_t phase)
{
	const struct fold_plan *plan = data;

	return level_of(plan, phase).segments * tsr_pieces(plan->rows, plan->slice_rows);
}

static void scan_segment(struct fold *fold, int64_t at, int64_t end)
{
	const struct fold_plan *plan = fold->plan;
	char *const *inputs = fold->slice->operands, *const *outputs = inputs + 2 * (size_t)plan->n;

	for (int64_t count; at < end; at += count) {
		count = tsr_least(BUFFER / plan->width - 1, end - at);
		if (!at)
			read_starts(fold);
		for (uint32_t i = 0; i < plan->n; i++) {
			if (at)
				read_positions(fold, i, &plan->outputs[i], outputs[i], at - 1, 1,
					       0);
			read_positions(fold, i, &plan->inputs[i], inputs[i], at, count, 1);
		}
		scan_buffer(fold, count + 1);
		for (uint32_t i = 0; i < plan->n; i++)
			write_positions(fold, i, &plan->outputs[i], outputs[i], at, count, 1);
	}
}

static void run_scan(const void *data, const struct tsr_slice *slice)
{
	const struct fold_plan *plan = data;
	struct fold fold = start(plan, slice);
	int64_t first = slice->index * plan->slice_rows, at = slice->phase * plan->segment;
	int64_t end = tsr_least(first + plan->slice_rows, plan->rows);

	for (fold.row = first; fold.row < end; fold.row += fold.rows) {
		fold.rows = tsr_least(plan->width, end - fold.row);
		scan_segment(&fold, at, tsr_least(at + plan->segment, plan->length));
	}
}

static bool compile(struct fold_plan *plan, const struct tsr_simd *simd, struct tsr_task *task)
{
	struct tsr_matrix matrices[3 * MAX_VALUES];
	struct tsr_kernel_source source = {
		.vops = task->kernel,
		.num_vops = task->instr->num_vops,
		.num_inputs = 2 * plan->n,
		.num_outputs = plan->n,
		.matrices = matrices,
	};

	for (uint32_t i = 0; i < 3 * plan->n; i++) {
		int64_t size = tsr_elements[task->operands[i].type].size;

		matrices[i] = tsr_matrix_even(task->operands[i].type, 1,
					      plan->width > 1 ? size : 2 * size);
	}
	if (!tsr_kernel_compile(&plan->kernel, simd, task->arena, &source))
		return false;
	plan->capacity = tsr_kernel_capacity(&plan->kernel, TSR_KERNEL_CACHE / 2);
	tsr_kernel_fit(&plan->kernel, 1, plan->capacity);
	return true;
}

static bool find_matrices(struct fold_plan *plan, const struct tsr_task *task)
{
	const struct tsr_isa_view *views = task->operands;
	const struct tsr_isa_dim *dims = tsr_task_dims(task, views);
	unsigned int row_rank = task->instr->ranks[0], rank = views->rank, n = plan->n;
	struct tsr_group outer = tsr_group_range(0, rank - row_rank), none = { 0 };
	struct tsr_group row = tsr_group_range(rank - row_rank, row_rank);
	struct tsr_matrix *inputs = tsr_fw_arena_alloc(task->arena, 2 * sizeof(*inputs) * n);

	tsr_group_sort(&outer, dims);
	plan->rows = tsr_group_size(&outer, dims);
	plan->length = tsr_group_size(&row, dims);
	for (unsigned int i = 0; inputs && i < 2 * n; i++) {
		if (!tsr_matrix_init(&inputs[i], task, &views[i], i < n ? &row : &none,
				     i < n ? &outer : &none))
			return false;
	}
	plan->inputs = inputs;
	plan->outputs = tsr_matrices(task, views + 2 * (size_t)n, n,
				     task->instr->op == TSR_ISA_SCAN ? &row : &none, &outer);
	return plan->inputs && plan->outputs;
}

static tsr_map_fn *find_prefixes(const struct fold_plan *plan, const struct tsr_simd *simd,
				 const struct tsr_task *task)
{
	enum tsr_isa_vop_code code = tsr_task_sole_operation(task);
	bool runs = tsr_magnitude(plan->inputs->lines.stride) <
		    tsr_magnitude(plan->inputs->lanes.stride);

	if (task->instr->op != TSR_ISA_SCAN || code == TSR_VOP_INPUT ||
	    (plan->rows >= FEW_ROWS && !(runs && plan->length >= FEW_POSITIONS)))
		return NULL;
	return simd->prefixes->of[code][task->operands->type];
}

/* NULL if memory ran out. */
static struct fold_plan *make_plan(const struct tsr_engines *engines, struct tsr_task *task)
{
	struct fold_plan *plan = tsr_fw_arena_alloc(task->arena, sizeof(*plan));
	int64_t budget;

	if (!plan)
		return NULL;
	plan->n = task->instr->num_outputs;
	if (!find_matrices(plan, task))
		return NULL;
	plan->prefixes = find_prefixes(plan, engines->data, task);
	plan->width = 1;
	if (plan->rows >= FEW_ROWS && !plan->prefixes)
		plan->width = tsr_even_piece(
			plan->rows, tsr_within(BUFFER / (plan->length + 1), 32, 256), TSR_CHUNK);
	if (!compile(plan, engines->data, task))
		return NULL;
	if (plan->prefixes)
		plan->kernel.cost = PREFIX_COST;
	budget = TSR_SLICE_COST / plan->kernel.cost;
	if (budget < plan->width * LEAST_SEGMENT)
		plan->width = tsr_least(plan->width, TSR_CHUNK);
	plan->segment = tsr_most(4 * budget / plan->width, LEAST_SEGMENT);
	plan->slice_rows = tsr_even_piece(plan->rows, budget / plan->length, plan->width);
	return plan;
}

static enum tsr_verdict size_job(const struct fold_plan *plan, struct tsr_job *job, int64_t phases,
				 int64_t segments)
{
	int64_t elements = plan->slice_rows * tsr_least(plan->length, plan->segment);

	job->plan = plan;
	return tsr_job_size(job, phases, segments * tsr_pieces(plan->rows, plan->slice_rows),
			    elements * plan->kernel.cost / TSR_COST_OF_NS + 200);
}

enum tsr_verdict tsr_engine_reduce(const struct tsr_engines *engines, struct tsr_task *task,
				   struct tsr_job *job)
{
	const struct fold_plan *plan = make_plan(engines, task);
	uint32_t last = 0;

	if (!plan)
		return TSR_PLAN_NO_MEMORY;
	while (level_of(plan, last).segments > 1)
		last++;
	task->workspace_size = level_of(plan, last).offset;
	job->run = run_reduce;
	job->count = count_reduce;
	return size_job(plan, job, last + 1, level_of(plan, 0).segments);
}

enum tsr_verdict tsr_engine_scan(const struct tsr_engines *engines, struct tsr_task *task,
				 struct tsr_job *job)
{
	const struct fold_plan *plan = make_plan(engines, task);

	if (!plan)
		return TSR_PLAN_NO_MEMORY;
	job->run = run_scan;
	return size_job(plan, job, tsr_pieces(plan->length, plan->segment), 1);
}
