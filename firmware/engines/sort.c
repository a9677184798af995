// SPDX-License-Identifier: MIT
/*
 * The stock engine for SORT. A slice sorts whole rows if it can. Otherwise the first phase sorts
 * segments into the workspace, each later one merges pairs of runs, and the last writes the
 * outputs. No run keeps more items than the outputs have.
 */
#include "engines/sort.h"

#include <string.h>

#include "engines/stock.h"

#define MAX_SEGMENT 16384
#define KEY_BLOCK 1024
#define FEW_KEPT 64 /* are picked in one sweep */
#define SEGMENT_NS 600000
#define SLICE_NS 40000
#define STEP_NS 8 /* to start one step of a kernel */

struct sort_plan {
	const struct tsr_simd *simd;
	struct tsr_kernel comparator; /* with no steps if keys decide */
	struct tsr_kernel keys; /* with no steps if there are none */
	const struct tsr_matrix *operands; /* [outer] by [length] */
	struct tsr_matrix *scalars; /* the comparator's operands */
	struct tsr_matrix *key_operands;
	uint32_t n;
	uint32_t merges; /* phases */
	int64_t key_tile;
	int64_t rows;
	int64_t length;
	int64_t kept;
	int64_t segment;
	int64_t slice_rows;
};

struct scratch {
	char key_frame[TSR_FRAME_SIZE];
	char frame[TSR_FRAME_SIZE];
	struct tsr_sort_item items[2][MAX_SEGMENT];
	uint64_t stage[MAX_SEGMENT];
	uint64_t keys[KEY_BLOCK];
	uint64_t values[TSR_ISA_MAX_OPERANDS + 1];
	char *bases[TSR_ISA_MAX_OPERANDS + 1];
	char *key_bases[TSR_ISA_MAX_OPERANDS + 1];
};

_Static_assert(sizeof(struct scratch) <= TSR_ENGINE_SCRATCH_SIZE, "too little scratch memory");

struct sorter {
	struct tsr_sort_order order;
	const struct sort_plan *plan;
	const struct tsr_slice *slice;
	struct scratch *scratch;
	struct tsr_frame frame;
	int64_t row;
};

/* A position may come from the workspace, where it can change. */
static inline int64_t position_of(const volatile int64_t *position, int64_t length)
{
	return tsr_within(*position, 0, length - 1);
}

static inline void pick_sized(char *to, const char *row, int64_t stride,
			      const struct tsr_sort_item *items, int64_t count, int64_t length,
			      size_t size)
{
	for (int64_t i = 0; i < count; i++)
		memcpy(to + i * size, row + position_of(&items[i].position, length) * stride, size);
}

/* Copies the elements of input @value that @items name. */
static void pick(const struct sorter *sorter, uint32_t value, const struct tsr_sort_item *items,
		 int64_t count, char *to)
{
	const struct tsr_matrix *matrix = &sorter->plan->operands[value];
	int64_t run = 1, offset = tsr_axis_offset(&matrix->lines, sorter->row, &run);
	int64_t length = sorter->plan->length, stride = matrix->lanes.stride;
	size_t size = tsr_elements[matrix->type].size;

	if (!matrix->iota) {
		const char *row = sorter->slice->operands[value] + offset;

		if (size == 4)
			pick_sized(to, row, stride, items, count, length, 4);
		else
			pick_sized(to, row, stride, items, count, length, size);
		return;
	}
	for (int64_t i = 0; i < count; i++) {
		int64_t element =
			matrix->origin + offset + position_of(&items[i].position, length) * stride;

		if (size == 4)
			((uint32_t *)to)[i] = element;
		else
			((uint64_t *)to)[i] = element;
	}
}

static bool run_comparator(const struct tsr_sort_order *order, int64_t left, int64_t right)
{
	const struct sorter *sorter = (const struct sorter *)order;
	const struct tsr_sort_item pair[2] = { { 0, left }, { 0, right } };
	uint32_t count = 2 * sorter->plan->n;

	for (uint32_t i = 0; i < count; i++)
		pick(sorter, i / 2, &pair[i % 2], 1, sorter->scratch->bases[i]);
	tsr_frame_run(&sorter->frame, &(struct tsr_tile){ 0, 0, 1, 1 },
		      TSR_WHEN_ONCE | TSR_WHEN_WHOLE);
	return *(const uint32_t *)sorter->scratch->bases[count];
}

static struct sorter start(const struct sort_plan *plan, const struct tsr_slice *slice)
{
	struct scratch *scratch = (void *)slice->scratch;
	uint32_t count = 2 * plan->n;

	for (uint32_t i = 0; i <= count; i++) {
		scratch->bases[i] = (char *)&scratch->values[i];
		scratch->key_bases[i] = i < count ? slice->operands[i / 2] : (char *)scratch->keys;
	}
	return (struct sorter){
		.order.before = plan->comparator.num_steps ? run_comparator : NULL,
		.plan = plan,
		.slice = slice,
		.scratch = scratch,
		.frame = { .kernel = &plan->comparator,
			   .matrices = plan->scalars,
			   .bases = scratch->bases,
			   .memory = scratch->frame,
			   .pitch = TSR_CHUNK },
	};
}

/* Leaves the keys of @count positions, from a multiple of KEY_BLOCK, in the scratch memory. */
static void make_keys(const struct sorter *sorter, const struct tsr_frame *frame, int64_t first,
		      int64_t count)
{
	for (int64_t done = 0; done < count; done += sorter->plan->key_tile) {
		struct tsr_tile tile = { sorter->row, first + done, 1,
					 tsr_least(sorter->plan->key_tile, count - done) };

		tsr_frame_run(frame, &tile, TSR_WHEN_WHOLE);
	}
}

static inline uint64_t key_at(const void *keys, int64_t i, bool wide)
{
	return wide ? ((const uint64_t *)keys)[i] : ((const uint32_t *)keys)[i];
}

/* Puts each key that beats the last of the @kept best so far among them. Returns how many are. */
static inline int64_t keep_best(struct tsr_sort_item *best, int64_t held, int64_t kept,
				const void *keys, int64_t first, int64_t count, bool wide)
{
	for (int64_t i = 0; i < count; i++) {
		int64_t at;

		if (held == kept) {
			uint64_t bar = best[kept - 1].key;

			while (i < count && key_at(keys, i, wide) >= bar)
				i++;
			if (i == count)
				break;
			held--;
		}
		for (at = held++; at && key_at(keys, i, wide) < best[at - 1].key; at--)
			best[at] = best[at - 1];
		best[at] = (struct tsr_sort_item){ key_at(keys, i, wide), first + i };
	}
	return held;
}

static bool picks_best(const struct sort_plan *plan)
{
	return !plan->comparator.num_steps && plan->kept <= FEW_KEPT &&
	       plan->kept * 16 <= plan->length;
}

/* Sorts @count positions from @first, at least as far as the outputs go. */
static const struct tsr_sort_item *sort_segment(const struct sorter *sorter, int64_t first,
						int64_t count)
{
	const struct sort_plan *plan = sorter->plan;
	struct scratch *scratch = sorter->scratch;
	struct tsr_sort_item *items = scratch->items[0];
	struct tsr_frame frame;
	int64_t held = 0;
	bool wide;

	if (!plan->keys.num_steps) {
		for (int64_t i = 0; i < count; i++)
			items[i] = (struct tsr_sort_item){ 0, first + i };
		return tsr_sort_items(&sorter->order, items, scratch->items[1], count);
	}
	wide = plan->key_operands[2 * (size_t)plan->n].type == TSR_ISA_U64;
	frame = tsr_frame_start(&plan->keys, plan->key_operands, scratch->key_bases,
				scratch->key_frame);
	for (int64_t at = first, block; at < first + count; at += block) {
		const char *keys = (char *)scratch->keys + at % KEY_BLOCK * (wide ? 8 : 4);

		block = tsr_least(KEY_BLOCK - at % KEY_BLOCK, first + count - at);
		make_keys(sorter, &frame, at, block);
		if (picks_best(plan) && wide) {
			held = keep_best(items, held, plan->kept, keys, at, block, true);
		} else if (picks_best(plan)) {
			held = keep_best(items, held, plan->kept, keys, at, block, false);
		} else {
			for (int64_t i = 0; i < block; i++)
				items[held++] =
					(struct tsr_sort_item){ key_at(keys, i, wide), at + i };
		}
	}
	return picks_best(plan) ? items :
				  tsr_sort_items(&sorter->order, items, scratch->items[1], count);
}

static void write_outputs(const struct sorter *sorter, const struct tsr_sort_item *items,
			  int64_t first, int64_t count)
{
	const struct sort_plan *plan = sorter->plan;

	for (uint32_t i = 0; i < plan->n; i++) {
		const struct tsr_matrix *output = &plan->operands[plan->n + i];
		struct tsr_grid stage = { (char *)sorter->scratch->stage, 0,
					  tsr_elements[output->type].size };

		pick(sorter, i, items, count, stage.at);
		tsr_matrix_write(plan->simd, output, sorter->slice->operands[plan->n + i],
				 &(struct tsr_tile){ sorter->row, first, 1, count }, &stage);
	}
}

static void run_rows(const void *data, const struct tsr_slice *slice)
{
	const struct sort_plan *plan = data;
	struct sorter sorter = start(plan, slice);
	int64_t first = slice->index * plan->slice_rows;

	for (sorter.row = first; sorter.row < tsr_least(first + plan->slice_rows, plan->rows);
	     sorter.row++)
		write_outputs(&sorter, sort_segment(&sorter, 0, plan->length), 0, plan->kept);
}

/* The workspace is two halves, in which each segment has room for what it keeps. */
static int64_t row_items(const struct sort_plan *plan)
{
	return tsr_pieces(plan->length, plan->segment) * tsr_least(plan->segment, plan->kept);
}

/* What @phase left of the @span positions from @first. */
static struct tsr_sort_run run_at(const struct sorter *sorter, uint32_t phase, int64_t first,
				  int64_t span)
{
	const struct sort_plan *plan = sorter->plan;
	const struct tsr_sort_item *items = (const void *)sorter->slice->workspace;

	items += (phase % 2 * plan->rows + sorter->row) * row_items(plan);
	if (first >= plan->length)
		return (struct tsr_sort_run){ items, 0 };
	return (struct tsr_sort_run){
		items + first / plan->segment * tsr_least(plan->segment, plan->kept),
		tsr_least(tsr_least(span, plan->length - first), plan->kept),
	};
}

/* Slices for each run that @phase makes. */
static int64_t run_pieces(const struct sort_plan *plan, uint32_t phase)
{
	int64_t span = tsr_least(plan->segment << phase, plan->length);

	return tsr_pieces(tsr_least(span, plan->kept), plan->segment);
}

static uint32_t count_slices(const void *data, uint32_t phase)
{
	const struct sort_plan *plan = data;

	return plan->rows * tsr_pieces(plan->length, plan->segment << phase) *
	       run_pieces(plan, phase);
}

static void run_merges(const void *data, const struct tsr_slice *slice)
{
	const struct sort_plan *plan = data;
	struct sorter sorter = start(plan, slice);
	int64_t span = plan->segment << slice->phase, pieces = run_pieces(plan, slice->phase);
	int64_t runs = tsr_pieces(plan->length, span), first = slice->index / pieces % runs * span;
	int64_t skipped = slice->index % pieces * plan->segment, count;
	const struct tsr_sort_item *items = sorter.scratch->items[0];
	struct tsr_sort_run made;

	sorter.row = slice->index / pieces / runs;
	made = run_at(&sorter, slice->phase, first, span);
	count = tsr_least(plan->segment, made.count - skipped);
	if (count < 1)
		return;
	if (!slice->phase)
		items = sort_segment(&sorter, first, tsr_least(span, plan->length - first));
	else
		tsr_sort_merge(&sorter.order, run_at(&sorter, slice->phase - 1, first, span / 2),
			       run_at(&sorter, slice->phase - 1, first + span / 2, span / 2),
			       skipped, count, sorter.scratch->items[0]);
	if (slice->phase == plan->merges)
		write_outputs(&sorter, items, skipped, count);
	else
		memcpy((void *)(made.items + skipped), items, count * sizeof(*items));
}

static bool compile(struct sort_plan *plan, struct tsr_kernel *kernel, const struct tsr_task *task,
		    const struct tsr_isa_vop *vops, uint32_t num_vops,
		    const struct tsr_matrix *matrices)
{
	struct tsr_kernel_source source = { .vops = vops,
					    .num_vops = num_vops,
					    .num_inputs = 2 * plan->n,
					    .num_outputs = 1,
					    .matrices = matrices };

	return tsr_kernel_compile(kernel, plan->simd, task->arena, &source);
}

static bool compile_comparator(struct sort_plan *plan, const struct tsr_task *task)
{
	size_t count = 2 * (size_t)plan->n;

	plan->scalars = tsr_fw_arena_alloc(task->arena, (count + 1) * sizeof(*plan->scalars));
	if (!plan->scalars)
		return false;
	for (size_t i = 0; i <= count; i++)
		plan->scalars[i].type = i < count ? task->operands[i / 2].type : TSR_ISA_U32;
	if (!compile(plan, &plan->comparator, task, task->kernel, task->instr->num_vops,
		     plan->scalars))
		return false;
	tsr_kernel_fit(&plan->comparator, 1, 1);
	return true;
}

static bool compile_keys(struct sort_plan *plan, const struct tsr_task *task,
			 const struct tsr_sort_key *key, const struct tsr_isa_vop *vops)
{
	/* The output goes round and round one block. */
	static const struct tsr_isa_dim again = { TSR_ISA_MAX_EXTENT, 0 };
	size_t count = 2 * (size_t)plan->n;
	struct tsr_matrix *matrices =
		tsr_fw_arena_alloc(task->arena, (count + 1) * sizeof(*matrices));

	if (!matrices)
		return false;
	for (size_t i = 0; i < count; i++)
		matrices[i] = plan->operands[i / 2];
	matrices[count].type = key->type;
	matrices[count].lanes =
		(struct tsr_axis){ KEY_BLOCK, tsr_elements[key->type].size, &again, 1 };
	plan->key_operands = matrices;
	if (!compile(plan, &plan->keys, task, vops, key->num_vops, matrices))
		return false;
	plan->key_tile = tsr_least(tsr_kernel_capacity(&plan->keys, TSR_KERNEL_CACHE), KEY_BLOCK);
	tsr_kernel_fit(&plan->keys, 1, plan->key_tile);
	return true;
}

static bool compile_kernels(struct sort_plan *plan, const struct tsr_task *task)
{
	struct tsr_fw_heap *heap = task->arena->heap;
	size_t room = task->instr->num_vops + TSR_SORT_KEY_EXTRA_VOPS;
	struct tsr_isa_vop *vops =
		heap->alloc(heap, room * (sizeof(*vops) + sizeof(struct tsr_sort_trace)));
	struct tsr_sort_key key;
	bool done;

	if (!vops)
		return false;
	key = tsr_sort_find_key(task, (struct tsr_sort_trace *)(vops + room), vops);
	done = (!key.num_vops || compile_keys(plan, task, &key, vops)) &&
	       (key.decides || compile_comparator(plan, task));
	heap->free(heap, vops);
	return done;
}

enum tsr_verdict tsr_engine_sort(const struct tsr_engines *engines, struct tsr_task *task,
				 struct tsr_job *job)
{
	struct sort_plan *plan = tsr_fw_arena_alloc(task->arena, sizeof(*plan));
	unsigned int last = task->operands->rank - 1, n = task->instr->num_outputs;
	struct tsr_group outer = tsr_group_range(0, last), row = tsr_group_range(last, 1);
	int64_t item_ns;

	if (!plan)
		return TSR_PLAN_NO_MEMORY;
	plan->simd = engines->data;
	plan->n = n;
	plan->operands = tsr_matrices(task, task->operands, 2 * n, &outer, &row);
	if (!plan->operands || !compile_kernels(plan, task))
		return TSR_PLAN_NO_MEMORY;
	plan->rows = tsr_group_size(&outer, tsr_task_dims(task, task->operands));
	plan->length = tsr_task_dims(task, task->operands)[last].size;
	plan->kept = tsr_task_dims(task, task->operands + n)[last].size;

	item_ns = (picks_best(plan) ? 1 : 10 + 2 * n) + plan->keys.cost / TSR_COST_OF_NS +
		  8 * (int64_t)STEP_NS * plan->comparator.num_steps;
	plan->segment =
		tsr_even_piece(plan->length, tsr_within(SEGMENT_NS / item_ns, 8, MAX_SEGMENT), 1);
	plan->slice_rows =
		tsr_even_piece(plan->rows, SLICE_NS / (plan->segment * item_ns + 100), 1);
	while (plan->segment << plan->merges < plan->length)
		plan->merges++;
	job->plan = plan;
	if (!plan->merges) {
		job->run = run_rows;
		return tsr_job_size(job, 1, tsr_pieces(plan->rows, plan->slice_rows),
				    plan->slice_rows * (plan->length * item_ns + 100));
	}
	job->run = run_merges;
	job->count = count_slices;
	task->workspace_size = 2 * plan->rows * row_items(plan) * sizeof(struct tsr_sort_item);
	/* A last run that is short has slices with nothing to do, but never half of a phase's. */
	return tsr_job_size(job, plan->merges + 1,
			    2 * plan->rows * tsr_pieces(plan->length, plan->segment),
			    plan->segment * item_ns);
}
