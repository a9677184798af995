// SPDX-License-Identifier: MIT
/* Planning a MATMUL: its orientation, its method and the sizes of its blocks. */
#include "engines/matmul/plan.h"

#include "engines/scalar.h"
#include "engines/stock.h"

/* Work is counted in multiplications of f32. */
#define WORK_OF_NS 48
#define LEAST_WORK (384 << 10) /* in a slice */
#define MOST_WORK (8 << 20)
#define BLOCK_WORK 8192 /* what it costs to start on a block */
#define ENOUGH_SLICES 16

#define PANEL_CACHE (256 << 10) /* a part of any second-level cache */
#define SMALL_FACTOR (16 << 10) /* bytes that stay in the first level without packing */
#define FEW_ROWS 8
#define STREAM_STEP 8

/* The dimensions of an operand, in the order of the result's, or for k of the larger factor's. */
struct groups {
	struct tsr_group batch;
	struct tsr_group outer[2]; /* m and n, in the result */
	struct tsr_group own[2]; /* the same, each in its factor */
	struct tsr_group k[2];
};

static struct groups find_groups(const struct tsr_task *task)
{
	const struct tsr_isa_instr *instr = task->instr;
	const struct tsr_isa_dim *out = tsr_task_dims(task, &task->operands[instr->num_inputs]);
	int batch = instr->ranks[0], m = instr->ranks[1], n = instr->ranks[2], k = instr->ranks[3];
	struct groups groups = {
		.batch = tsr_group_range(0, batch),
		.outer = { tsr_group_range(batch, m), tsr_group_range(batch + m, n) },
		.k = { tsr_group_range(batch + m, k), tsr_group_range(batch, k) },
	};
	int larger = tsr_group_size(&groups.outer[1], out) > tsr_group_size(&groups.outer[0], out);

	tsr_group_sort(&groups.outer[0], out);
	tsr_group_sort(&groups.outer[1], out);
	groups.own[0] = groups.outer[0];
	groups.own[1] = tsr_group_shift(groups.outer[1], k - m);
	tsr_group_sort(&groups.k[larger], tsr_task_dims(task, &task->operands[larger]));
	groups.k[!larger] = tsr_group_shift(groups.k[larger], larger ? m : -m);
	return groups;
}

static bool is_contiguous(const struct tsr_group *group, const struct tsr_isa_dim *dims)
{
	return group->rank && dims[group->dims[0]].stride == 1;
}

/* Vectors go along n, so that should be the long side, and else the result's contiguous one. */
static bool should_exchange(const struct groups *groups, const struct tsr_isa_dim *out)
{
	int64_t m = tsr_group_size(&groups->outer[0], out);
	int64_t n = tsr_group_size(&groups->outer[1], out);

	if (tsr_least(m, n) <= FEW_ROWS)
		return m > n && (n < FEW_ROWS || is_contiguous(&groups->outer[0], out));
	return is_contiguous(&groups->outer[0], out);
}

static bool init_factor(struct tsr_factor *factor, const struct tsr_matmul *plan,
			const struct tsr_task *task, const struct groups *groups)
{
	const struct tsr_isa_view *view = &task->operands[factor->operand];
	const struct tsr_group *k = &groups->k[factor->operand],
			       *own = &groups->own[factor->operand];
	struct tsr_group lines = tsr_group_join(factor->along_k ? *own : *k, &groups->batch);

	factor->widen = plan->simd->converts->widen[view->type];
	factor->convert = tsr_converter(plan->simd, tsr_elements[view->type].wide, plan->type);
	return tsr_matrix_init(&factor->matrix, task, view, &lines, factor->along_k ? k : own);
}

static bool fits_s16(const struct tsr_isa_view *view)
{
	return view->type >= TSR_ISA_PRED && view->type <= TSR_ISA_S16;
}

static void choose_method(struct tsr_matmul *plan, const struct tsr_task *task,
			  const struct groups *groups)
{
	const struct tsr_simd_multipliers *multipliers = plan->simd->multipliers;
	const struct tsr_isa_view *b = &task->operands[plan->b.operand];
	bool along_n = is_contiguous(&groups->own[plan->b.operand], tsr_task_dims(task, b));
	bool along_k = is_contiguous(&groups->k[plan->b.operand], tsr_task_dims(task, b));
	/* A narrow b is much like a panel already. */
	int64_t few = along_n && plan->n <= 64 ? 64 : 2 * FEW_ROWS;

	plan->multiplier = &multipliers->of[plan->type];
	if (plan->m <= FEW_ROWS && plan->k >= 2 * (int64_t)TSR_CHUNK &&
	    (plan->n < FEW_ROWS || (along_k && !along_n))) {
		plan->method = TSR_MATMUL_DOTS;
	} else if (plan->m > FEW_ROWS / 2 && plan->type <= TSR_ISA_U32 &&
		   fits_s16(task->operands) && fits_s16(task->operands + 1)) {
		plan->multiplier = &multipliers->pairs;
		plan->paired = true;
	} else if (plan->m <= few || plan->k * plan->n <= SMALL_FACTOR / plan->size) {
		plan->method = TSR_MATMUL_STREAM;
	}
	if (plan->m < FEW_ROWS / 2 && b->type == TSR_ISA_BF16 && plan->type == TSR_ISA_F32)
		plan->unwidened = &multipliers->bf16;
}

static bool init_factors(struct tsr_matmul *plan, const struct tsr_task *task,
			 const struct groups *groups)
{
	int a = plan->a.operand, b = plan->b.operand;
	const struct tsr_isa_dim *a_dims = tsr_task_dims(task, &task->operands[a]);
	const struct tsr_isa_dim *b_dims = tsr_task_dims(task, &task->operands[b]);

	plan->batches = tsr_group_size(&groups->batch, a_dims);
	plan->m = tsr_group_size(&groups->own[a], a_dims);
	plan->n = tsr_group_size(&groups->own[b], b_dims);
	plan->k = tsr_group_size(&groups->k[a], a_dims);
	choose_method(plan, task, groups);
	plan->b.along_k = plan->method == TSR_MATMUL_DOTS;
	plan->a.along_k = plan->b.along_k || is_contiguous(&groups->k[a], a_dims) ||
			  !is_contiguous(&groups->own[a], a_dims);
	return init_factor(&plan->a, plan, task, groups) &&
	       init_factor(&plan->b, plan, task, groups);
}

/* The epilogue's input 0 takes the place of the second factor. */
static bool init_epilogue(struct tsr_matmul *plan, const struct tsr_task *task,
			  const struct groups *groups)
{
	const struct tsr_isa_instr *instr = task->instr;
	const struct tsr_isa_vop pass_on[] = { { TSR_VOP_INPUT, plan->type, 0, 0, 0, 0 },
					       { TSR_VOP_OUTPUT, plan->type, 0, 0, 0, 0 } };
	struct tsr_group lines = tsr_group_join(groups->outer[plan->a.operand], &groups->batch);
	struct tsr_kernel_source source = {
		.vops = instr->num_vops ? task->kernel : pass_on,
		.num_vops = instr->num_vops ?: 2,
		.num_inputs = instr->num_inputs - 1,
		.num_outputs = instr->num_outputs,
		.views = task->operands + 1,
		.given = true,
	};
	uint32_t count = source.num_inputs + source.num_outputs;

	plan->num_matrices = count;
	plan->plain = !instr->num_vops && task->operands[2].type == plan->type;
	source.matrices = plan->matrices =
		tsr_fw_arena_alloc(task->arena, count * sizeof(*plan->matrices));
	if (!plan->matrices)
		return false;
	for (uint32_t i = 1; i < count; i++) {
		if (!tsr_matrix_init(&plan->matrices[i], task, &source.views[i], &lines,
				     &groups->outer[plan->b.operand]))
			return false;
	}
	return tsr_kernel_compile(&plan->epilogue, plan->simd, task->arena, &source);
}

/* Whether a is packed again for each block of columns, which makes wide blocks worth more. */
static bool packs_a(const struct tsr_matmul *plan)
{
	const struct tsr_factor *a = &plan->a;

	return a->widen || a->convert || !a->along_k || a->matrix.lanes.num_outer ||
	       a->matrix.lanes.stride != plan->size;
}

/* @work is what a slice aims at, and @height what one column of the result takes for each k. */
static int64_t choose_columns(const struct tsr_matmul *plan, int64_t work, int64_t height)
{
	int64_t wanted = work / tsr_times(height, plan->k), least;

	switch (plan->method) {
	case TSR_MATMUL_DOTS:
		return tsr_even_piece(plan->n, tsr_least(wanted, TSR_MATMUL_STAGE), TSR_CHUNK);
	case TSR_MATMUL_STREAM:
		/* Memory streams best in long runs, if there are enough of them to go round. */
		least = plan->m > FEW_ROWS / 2 ? 128 : tsr_within(plan->n / 4, 256, 1024);
		return tsr_even_piece(plan->n, tsr_within(wanted, least, 1024),
				      plan->n > 64 ? 64 : TSR_CHUNK);
	default:
		least = packs_a(plan) ? tsr_within(plan->m, 64, 256) : 64;
		wanted = tsr_least(tsr_most(wanted, tsr_least(plan->m / 4, 256)),
				   PANEL_CACHE / plan->size / plan->k);
		return tsr_least(
			tsr_even_piece(plan->n, tsr_within(wanted, least, 512), plan->width),
			tsr_whole(plan->n, TSR_CHUNK));
	}
}

static int64_t choose_step(const struct tsr_matmul *plan)
{
	int64_t line = plan->columns * plan->size, step = TSR_MATMUL_STEP;

	if (plan->method == TSR_MATMUL_DOTS)
		step = TSR_MATMUL_STAGE;
	else if (plan->method == TSR_MATMUL_STREAM)
		step = tsr_most(SMALL_FACTOR / line, plan->m > 2 ? 4 * STREAM_STEP : STREAM_STEP);
	else
		step = PANEL_CACHE / line;
	if (plan->method != TSR_MATMUL_DOTS)
		step = tsr_least(step, TSR_MATMUL_STEP);
	return tsr_even_piece(plan->k, step, tsr_least(step, TSR_CHUNK));
}

/* What one multiplication costs, with that of fetching b where few rows share it. */
static int64_t weight_of(const struct tsr_matmul *plan)
{
	static const uint8_t weights[TSR_NUM_VECTOR_TYPES] = { 2, 2, 12, 12, 1, 2 };
	const struct tsr_factor *b = &plan->b;
	bool slow = b->convert || b->matrix.lanes.stride != tsr_elements[b->matrix.type].size;

	return (plan->paired ? 1 : weights[plan->type]) + (slow ? 32 : 6) / plan->m;
}

/* Returns the work in a slice. */
static int64_t choose_blocks(struct tsr_matmul *plan)
{
	int64_t weight = weight_of(plan),
		finish = plan->epilogue.cost * WORK_OF_NS / TSR_COST_OF_NS;
	int64_t each = plan->k * weight + finish, area = plan->m * tsr_whole(plan->n, TSR_CHUNK);
	int64_t all = tsr_times(plan->batches, tsr_times(area, each) + BLOCK_WORK);
	int64_t work = tsr_within(all / ENOUGH_SLICES, LEAST_WORK, MOST_WORK);
	int64_t longest = INT32_MAX, tall = TSR_MATMUL_STRIP, columns, segments;

	plan->columns = choose_columns(plan, work, plan->m * weight);
	plan->columns =
		tsr_least(plan->columns, tsr_whole(4 * (int64_t)MOST_WORK / FEW_ROWS / finish, 64));
	plan->step = choose_step(plan);
	columns = tsr_least(plan->columns, plan->n);
	if (plan->method == TSR_MATMUL_PANELS)
		longest =
			TSR_MATMUL_PANEL_BYTES / plan->size / tsr_whole(plan->columns, plan->width);
	/* A block is tall enough to pay for fetching b, unless its epilogue alone is too long. */
	tall = tsr_least(tall, 4 * (int64_t)MOST_WORK / (columns * finish));
	tall = tsr_within(work / tsr_times(plan->columns, each), tall,
			  TSR_MATMUL_BLOCK / plan->columns);
	tall = tsr_least(tall, TSR_MATMUL_BLOCK / plan->columns);
	plan->rows = tsr_least(plan->m, tsr_even_piece(plan->m, tall,
						       tall < plan->simd->multipliers->rows ?
							       1 :
							       plan->simd->multipliers->rows));
	area = plan->rows * plan->columns;
	plan->slice_batches = 1;
	if (plan->rows == plan->m && plan->columns >= plan->n)
		plan->slice_batches = tsr_even_piece(
			plan->batches, work / (tsr_times(area, each) + BLOCK_WORK), 1);
	plan->blocks = tsr_pieces(plan->batches, plan->slice_batches) *
		       tsr_pieces(plan->m, plan->rows) * tsr_pieces(plan->n, plan->columns);

	work = plan->blocks < 4 ? 2 * work : 6 * (int64_t)MOST_WORK;
	longest = tsr_least(longest, work / (plan->rows * columns * weight));
	plan->segment = tsr_even_piece(plan->k, longest, plan->step);
	segments = tsr_pieces(plan->k, plan->segment);
	plan->ways = tsr_least(segments, tsr_pieces(ENOUGH_SLICES, plan->blocks));
	plan->rounds = tsr_pieces(segments, plan->ways);
	if (segments > 1 && plan->slice_batches > 1) {
		plan->slice_batches = 1;
		plan->blocks = plan->batches;
	}
	return plan->slice_batches * plan->rows * columns *
	       (tsr_least(plan->k, plan->segment) * weight + finish);
}

static uint32_t count_slices(const void *data, uint32_t phase)
{
	const struct tsr_matmul *plan = data;

	return phase < plan->rounds ? plan->blocks * plan->ways : plan->blocks;
}

enum tsr_verdict tsr_engine_matmul(const struct tsr_engines *engines, struct tsr_task *task,
				   struct tsr_job *job)
{
	struct tsr_matmul *plan = tsr_fw_arena_alloc(task->arena, sizeof(*plan));
	const struct tsr_isa_view *out = &task->operands[task->instr->num_inputs];
	struct groups groups = find_groups(task);
	int64_t work, capacity;
	bool split;

	if (!plan)
		return TSR_PLAN_NO_MEMORY;
	plan->simd = engines->data;
	plan->type = task->instr->type;
	plan->size = tsr_elements[plan->type].size;
	plan->width = plan->simd->multipliers->columns[plan->size == 8];
	plan->add = plan->simd->arithmetic->of[TSR_VOP_ADD][plan->type];
	plan->a.operand = should_exchange(&groups, tsr_task_dims(task, out));
	plan->b.operand = !plan->a.operand;
	if (!init_factors(plan, task, &groups) || !init_epilogue(plan, task, &groups))
		return TSR_PLAN_NO_MEMORY;
	work = choose_blocks(plan);

	capacity = tsr_kernel_capacity(&plan->epilogue, TSR_KERNEL_CACHE);
	plan->tile_lanes = tsr_even_piece(plan->columns, capacity, TSR_CHUNK);
	plan->tile_lines = tsr_least(capacity / plan->tile_lanes, plan->rows);
	tsr_kernel_fit(&plan->epilogue, plan->tile_lines, plan->tile_lanes);

	split = plan->segment < plan->k;
	job->run = tsr_matmul_run;
	job->plan = plan;
	if (split) {
		job->count = count_slices;
		task->workspace_size = tsr_times(plan->blocks * plan->ways,
						 plan->rows * plan->columns * plan->size);
	}
	return tsr_job_size(job, plan->rounds + split, plan->blocks * plan->ways,
			    work / WORK_OF_NS);
}
