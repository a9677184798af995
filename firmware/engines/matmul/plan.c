// SPDX-License-Identifier: MIT
/* Planning a MATMUL: its epilogue, and the sizes of its slices, blocks and steps. */
#include "engines/matmul/plan.h"

#include "engines/stock.h"

/* Work is counted in cycles. */
#define CYCLES_OF_NS 3
#define LEAST_WORK (24 << 10) /* in a slice */
#define MOST_WORK (512 << 10)
#define BLOCK_WORK 400 /* what it costs to start on a block */
#define ENOUGH_SLICES 16

/* In bytes. */
#define PANEL_CACHE (256 << 10) /* a part of any second-level cache */
#define NEAR_CACHE (24 << 10) /* and of any first-level one */
#define FAR_BYTES (1 << 20)
#define STREAM_RUN 8192 /* memory streams best in runs this long */

#define STREAM_STEP 16

/* For one element of the result. */
struct effort {
	double term;
	double finish;
	double all;
};

/* How many times @each goes into @work, within 1..@most. */
static int64_t times_in(double work, double each, int64_t most)
{
	return work >= each * (double)most ? most : tsr_most((int64_t)(work / each), 1);
}

/* The epilogue's input 0 takes the place of the second factor. */
static bool init_epilogue(struct tsr_matmul *plan, const struct tsr_task *task,
			  const struct tsr_matmul_shape *shape)
{
	const struct tsr_isa_instr *instr = task->instr;
	const struct tsr_isa_vop pass_on[] = { { TSR_VOP_INPUT, plan->type, 0, 0, 0, 0 },
					       { TSR_VOP_OUTPUT, plan->type, 0, 0, 0, 0 } };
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
		if (!tsr_matrix_init(&plan->matrices[i], task, &source.views[i], &shape->lines,
				     &shape->lanes))
			return false;
	}
	return tsr_kernel_compile(&plan->epilogue, plan->simd, task->arena, &source);
}

static int64_t b_size(const struct tsr_matmul *plan)
{
	return tsr_elements[plan->b.matrix.type].size;
}

/* Whether b comes from far away and few rows share it, so that the order of reading it is all. */
static bool streams_b(const struct tsr_matmul *plan)
{
	const struct tsr_matrix *b = &plan->b.matrix;

	return plan->method <= TSR_MATMUL_STREAM && plan->m <= TSR_MATMUL_STRIP && plan->n > 64 &&
	       !plan->b.along_k && b->lanes.stride == b_size(plan) && !b->lanes.num_outer &&
	       tsr_times(plan->k, tsr_magnitude(b->lines.stride)) > FAR_BYTES;
}

/* @wanted is as many as a slice has time for, if it takes all the rows. */
static int64_t choose_columns(const struct tsr_matmul *plan, int64_t wanted)
{
	int64_t unit = plan->n > 64 ? 64 : TSR_CHUNK, least, most = TSR_MATMUL_COLUMNS;

	if (streams_b(plan)) {
		least = most = tsr_least(STREAM_RUN / b_size(plan), most);
	} else if (plan->method == TSR_MATMUL_PANELS) {
		/* Where a is packed again for each block of columns, wide blocks are worth more. */
		least = plan->a.in_place && plan->a.along_k ? 64 : tsr_within(plan->m, 64, 256);
		wanted = tsr_least(tsr_most(wanted, tsr_least(plan->m / 4, 256)),
				   PANEL_CACHE / plan->size / tsr_pieces(plan->k, plan->terms));
		most = 512;
	} else if (plan->method == TSR_MATMUL_DOTS) {
		least = unit = TSR_CHUNK;
	} else {
		least = plan->m < 4 ? 128 : 64;
	}
	most = tsr_least(most, TSR_MATMUL_BLOCK / tsr_least(plan->m, TSR_MATMUL_STRIP));
	return tsr_least(tsr_even_piece(plan->n, tsr_least(tsr_most(wanted, least), most), unit),
			 tsr_whole(plan->n, TSR_CHUNK));
}

static int64_t choose_step(const struct tsr_matmul *plan)
{
	int64_t line = plan->columns * plan->size, words = PANEL_CACHE / line;

	if (plan->method == TSR_MATMUL_DOTS)
		return tsr_even_piece(plan->k, TSR_MATMUL_PACKED_A / tsr_most(plan->m, 2), 64);
	if (streams_b(plan))
		words = plan->m > 2 ? 2 * STREAM_STEP : STREAM_STEP;
	else if (plan->method == TSR_MATMUL_LANES)
		words = tsr_most(NEAR_CACHE / 2 / line, 64);
	else if (plan->method == TSR_MATMUL_STREAM && plan->m > TSR_TILE_ROWS &&
		 plan->k > plan->m * 8)
		words = tsr_least(tsr_most(NEAR_CACHE / line, 64), words);
	words = tsr_within(words, 1, TSR_MATMUL_STEP);
	return tsr_even_piece(plan->k, words * plan->terms,
			      tsr_least(words, TSR_CHUNK) * plan->terms);
}

static void choose_block(struct tsr_matmul *plan, const struct effort *effort, double work)
{
	int64_t columns, tall, room;

	/* However long the epilogue, a few rows of it must fit in a slice. */
	plan->columns = tsr_least(
		choose_columns(plan, times_in(work, effort->all * (double)plan->m, plan->n)),
		tsr_whole(times_in(MOST_WORK / 2.0, effort->finish, TSR_MATMUL_COLUMNS), 64));
	plan->step = choose_step(plan);
	columns = tsr_least(plan->columns, plan->n);
	room = TSR_MATMUL_BLOCK / plan->columns;
	/* A block is tall enough to pay for fetching b, unless its epilogue alone is too long. */
	tall = tsr_most(
		times_in(4.0 * MOST_WORK, effort->finish * (double)columns, TSR_MATMUL_STRIP),
		times_in(work, effort->all * (double)columns, room));
	tall = tsr_least(tall, room);
	plan->rows = tsr_least(
		plan->m,
		tsr_even_piece(plan->m, tall,
			       tall < TSR_TILE_ROWS || tall >= plan->m ? 1 : TSR_TILE_ROWS));
}

/* Small entries of a batch share a block, as many as the first-level cache and the scratch hold. */
static int64_t choose_entries(const struct tsr_matmul *plan)
{
	int64_t k = tsr_whole(plan->k, TSR_CHUNK), m = plan->m, elements = m * plan->columns;

	if (plan->terms > 1 || plan->k > plan->step || plan->k > TSR_MATMUL_STEP ||
	    m > TSR_MATMUL_STRIP)
		return 1;
	elements += plan->a.in_place ? m * plan->k :
		    plan->a.along_k  ? m * k :
				       tsr_whole(m, TSR_CHUNK) * plan->k;
	elements += plan->b.along_k ? plan->n * k : plan->columns * plan->k;
	return tsr_most(NEAR_CACHE / plan->size / elements, 1);
}

/* The most terms whose panels fit in the scratch memory, with two more lines for each step. */
static int64_t longest_segment(const struct tsr_matmul *plan)
{
	int64_t line = tsr_whole(plan->columns, plan->width) * plan->size;

	if (!plan->keeps)
		return tsr_whole(plan->k, plan->step);
	return TSR_MATMUL_PANEL_BYTES / line / (plan->step / plan->terms + 2) * plan->step;
}

/* Returns the work in a slice. */
static double choose_slices(struct tsr_matmul *plan, const struct effort *effort)
{
	double entry = (double)plan->m * (double)plan->n * effort->all, area, work;
	int64_t longest, segments;

	work = (double)plan->batches * entry / ENOUGH_SLICES;
	work = work < LEAST_WORK ? LEAST_WORK : work > MOST_WORK ? MOST_WORK : work;
	choose_block(plan, effort, work);
	area = (double)(plan->rows * tsr_least(plan->columns, plan->n));
	plan->keeps = plan->method == TSR_MATMUL_PANELS && plan->rows < plan->m;
	plan->slice_batches = plan->entries = 1;
	if (plan->rows == plan->m && plan->columns >= plan->n) {
		plan->entries = choose_entries(plan);
		entry += (double)BLOCK_WORK / (double)plan->entries;
		plan->slice_batches =
			tsr_even_piece(plan->batches, times_in(work, entry, plan->batches), 1);
	}
	plan->blocks = tsr_pieces(plan->batches, plan->slice_batches) *
		       tsr_pieces(plan->m, plan->rows) * tsr_pieces(plan->n, plan->columns);

	work = plan->blocks < 4 || streams_b(plan) ? 2 * work : 6.0 * MOST_WORK;
	longest = times_in(work, area * effort->term, tsr_whole(plan->k, plan->step));
	if (longest >= plan->k)
		longest = tsr_whole(plan->k, plan->step);
	plan->segment =
		tsr_even_piece(plan->k, tsr_least(longest, longest_segment(plan)), plan->step);
	segments = tsr_pieces(plan->k, plan->segment);
	if (segments > 1 && plan->slice_batches > 1) {
		plan->slice_batches = plan->entries = 1;
		plan->blocks = plan->batches;
	}
	plan->ways = tsr_least(segments, tsr_pieces(ENOUGH_SLICES, plan->blocks));
	plan->rounds = tsr_pieces(segments, plan->ways);
	return (double)plan->slice_batches * area *
	       ((double)tsr_least(plan->k, plan->segment) * effort->term + effort->finish);
}

static struct effort effort_of(const struct tsr_matmul *plan, const struct tsr_matmul_shape *shape)
{
	double each = shape->summing / (double)plan->m / (double)plan->n;
	double finish = (double)(plan->epilogue.cost * CYCLES_OF_NS + 1) / TSR_COST_OF_NS *
			(double)tsr_whole(plan->n, TSR_CHUNK) / (double)plan->n;

	return (struct effort){ each / (double)plan->k, finish, each + finish };
}

static bool is_far(const struct tsr_matmul *plan, int64_t lines, int64_t lanes, int64_t size)
{
	return tsr_times(plan->batches, lines * lanes * size) > PANEL_CACHE;
}

static void choose_prefetching(struct tsr_matmul *plan)
{
	/* Rows that are read again and again stay in the last cache, and come in time from there. */
	bool rereads_rows = plan->a.in_place && plan->a.along_k && plan->n > 2 * plan->columns;

	plan->a.far = is_far(plan, plan->m, plan->k, tsr_elements[plan->a.matrix.type].size) &&
		      !rereads_rows;
	plan->b.far = is_far(plan, plan->k, plan->n, b_size(plan)) &&
		      (!plan->b.in_place || streams_b(plan));
	plan->far_result = is_far(plan, plan->m, plan->n, plan->size * plan->num_matrices);
	/* The lowest tiles prefetch b by themselves. */
	plan->prefetch = plan->method <= TSR_MATMUL_STREAM && plan->entries == 1 &&
			 (plan->a.far || plan->b.far || plan->far_result) &&
			 (plan->m > TSR_STREAMING_ROWS || !plan->b.in_place);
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
	struct tsr_matmul_shape shape;
	struct effort effort;
	int64_t capacity;
	double work;
	bool split;

	if (!plan)
		return TSR_PLAN_NO_MEMORY;
	plan->simd = engines->data;
	plan->type = task->instr->type;
	plan->size = tsr_elements[plan->type].size;
	plan->width = plan->simd->multipliers->columns[plan->size == 8];
	plan->add = plan->simd->arithmetic->of[TSR_VOP_ADD][plan->type];
	if (!tsr_matmul_choose(plan, task, &shape) || !init_epilogue(plan, task, &shape))
		return TSR_PLAN_NO_MEMORY;
	effort = effort_of(plan, &shape);
	work = choose_slices(plan, &effort);
	choose_prefetching(plan);

	capacity = tsr_kernel_capacity(&plan->epilogue, TSR_KERNEL_CACHE);
	plan->tile_lanes = tsr_even_piece(plan->columns, capacity, TSR_CHUNK);
	plan->tile_lines = tsr_least(capacity / plan->tile_lanes, plan->entries * plan->rows);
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
			    (int64_t)(work / CYCLES_OF_NS));
}
