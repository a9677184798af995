// SPDX-License-Identifier: MIT
/* Compiling a kernel: when each step runs, and where its value is held. */
#include "engines/kernel.h"

#include <string.h>

#include "engines/kernel_chains.h"
#include "engines/kernel_steps.h"

#define CHUNK_BYTES (TSR_CHUNK * sizeof(uint64_t))
#define LONGEST_TILE (16 * TSR_SLICE_COST)
#define NO_SLOT TSR_SPILLED /* past the spills, so that a chain uses the step's own register */

/* Whether the value is made anew for each tile of a row. */
static bool is_transient(const struct tsr_kernel *kernel, const struct tsr_step *step)
{
	return step->varies & (kernel->row ?: TSR_ALONG_BOTH);
}

/* All stores wait for the last pass, since an output may be an input that the others read. */
static void count_passes(struct tsr_kernel *kernel)
{
	kernel->num_passes = tsr_most(kernel->depth, 1);
	for (uint32_t i = 0; i < kernel->num_steps; i++) {
		const struct tsr_step *step = &kernel->steps[i];

		if (step->kind == TSR_STEP_STORE && is_transient(kernel, step))
			kernel->num_passes = tsr_most(kernel->num_passes, step->level + 1);
	}
}

/* A transient value is made again in each pass that uses it. */
static void schedule(struct tsr_kernel *kernel, uint16_t *last_use)
{
	for (uint32_t i = kernel->num_steps; i--;) {
		struct tsr_step *step = &kernel->steps[i];

		if (step->kind == TSR_STEP_STORE)
			step->when = !kernel->row || is_transient(kernel, step) ?
					     TSR_WHEN_DURING(kernel->num_passes - 1) :
					     TSR_WHEN_AFTER;
		else if (step->kind == TSR_STEP_REDUCE)
			step->when = TSR_WHEN_DURING(step->level - 1);
		else if (!is_transient(kernel, step))
			step->when = step->varies ? TSR_WHEN_BEFORE(step->level) : TSR_WHEN_ONCE;

		for (int j = 0; tsr_step_has_operands(step) && j < 3; j++) {
			struct tsr_step *from = &kernel->steps[step->from[j]];

			if (!last_use[step->from[j]])
				last_use[step->from[j]] = i;
			if (is_transient(kernel, from))
				from->when |= step->when;
		}
	}
}

static bool may_be_same(const struct tsr_kernel_source *source, unsigned int a, unsigned int b)
{
	const struct tsr_isa_view *views = source->views;

	return !views || (views[a].binding == views[b].binding &&
			  (views[a].offset == views[b].offset || views[a].num_indices ||
			   views[b].num_indices));
}

/*
 * Loads leave values in place, and the step that makes an output writes it in place, unless that
 * would destroy an input which is still to be used.
 */
static void work_in_place(struct tsr_kernel *kernel, const struct tsr_kernel_source *source,
			  const uint16_t *last_use)
{
	uint32_t first_store = kernel->num_steps - source->num_outputs;
	uint16_t input_use[TSR_ISA_MAX_OPERANDS] = { 0 };
	bool overwritten[TSR_ISA_MAX_OPERANDS] = { false };

	for (uint32_t i = 0; i < first_store; i++) {
		const struct tsr_step *step = &kernel->steps[i];

		if (step->kind == TSR_STEP_LOAD && last_use[i] > input_use[step->operand])
			input_use[step->operand] = last_use[i];
	}
	for (uint32_t i = first_store; i < kernel->num_steps; i++) {
		const struct tsr_step *store = &kernel->steps[i];
		struct tsr_step *value = &kernel->steps[store->from[0]];
		bool direct = !store->deposit && value->kind == TSR_STEP_MAP &&
			      value->varies == store->varies && value->varies & TSR_ALONG_LANES &&
			      value->when == store->when;

		for (uint32_t j = 0; j < source->num_inputs; j++) {
			if (may_be_same(source, j, store->operand)) {
				overwritten[j] = true;
				direct &= input_use[j] <= store->from[0];
			}
		}
		if (direct)
			value->operand = store->operand;
	}
	for (uint32_t i = 0; i < first_store; i++) {
		struct tsr_step *step = &kernel->steps[i];

		if (step->kind == TSR_STEP_LOAD)
			step->copy = overwritten[step->operand] && last_use[i] >= first_store;
	}
}

/* The slots that no step holds. The most recently freed is on top, as it is in the cache. */
struct free_slots {
	uint16_t *slots;
	uint32_t count;
	uint32_t resting; /* after those: they are free once the chain has ended */
};

static void release(struct free_slots *free, uint16_t slot, bool at_once)
{
	uint16_t *top = &free->slots[free->count];

	top[free->resting] = slot;
	if (!at_once) {
		free->resting++;
		return;
	}
	top[free->resting] = *top;
	*top = slot;
	free->count++;
}

static uint16_t take_slot(struct tsr_kernel *kernel, struct free_slots *free)
{
	uint16_t slot;

	if (!free->count)
		return kernel->num_slots++;
	slot = free->slots[--free->count];
	free->slots[free->count] = free->slots[free->count + free->resting];
	return slot;
}

/*
 * A step may overwrite an operand that ends with it, if their elements are at the same places. So
 * may the rest of its chain, which does not finish one step before it starts the next.
 */
static void share_slots(struct tsr_kernel *kernel, const uint16_t *last_use, uint16_t *spare)
{
	struct free_slots free = { .count = 0 };

	free.slots = spare;
	kernel->num_slots = kernel->num_reductions > 0;
	for (uint32_t i = 0; i < kernel->num_steps; i++) {
		struct tsr_step *step = &kernel->steps[i];

		if (!step->continues) {
			free.count += free.resting;
			free.resting = 0;
		}
		kernel->num_kept += step->varies && !is_transient(kernel, step);
		for (int j = 0; tsr_step_has_operands(step) && j < 3; j++) {
			const uint16_t *at = step->from;
			const struct tsr_step *from = &kernel->steps[at[j]];

			if (last_use[at[j]] != i || !is_transient(kernel, from) ||
			    from->kind == TSR_STEP_GIVEN || (j && at[j] == at[0]) ||
			    (j > 1 && at[j] == at[1]))
				continue;
			release(&free, from->slot,
				from->size == step->size && from->varies == step->varies &&
					!from->may_repeat && step->kind != TSR_STEP_LOOKUP);
		}
		if (is_transient(kernel, step) && step->kind != TSR_STEP_STORE &&
		    step->kind != TSR_STEP_GIVEN)
			step->slot = take_slot(kernel, &free);
		else
			step->slot = NO_SLOT;
	}
}

/* Loads and outputs mostly stay where they lie, and a chain keeps most of its values to itself. */
static void count_busy_slots(struct tsr_kernel *kernel, const struct tsr_kernel_source *source,
			     uint16_t *busy)
{
	memset(busy, 0, kernel->num_slots * sizeof(*busy));
	for (uint32_t i = 0; i < kernel->num_steps; i++) {
		const struct tsr_step *step = &kernel->steps[i];
		bool written = step->kind == TSR_STEP_LOOKUP;

		if (step->kind == TSR_STEP_MAP) {
			written = step->operand == TSR_NO_OPERAND && !step->unwritten;
		} else if (step->kind == TSR_STEP_LOAD) {
			const struct tsr_matrix *matrix = &source->matrices[step->operand];

			/* With several passes, what lies in memory should stay in the cache too. */
			written = step->copy || matrix->iota ||
				  matrix->lanes.stride != step->size || kernel->num_passes > 1;
		}
		if (written && is_transient(kernel, step))
			kernel->num_busy += !busy[step->slot]++;
	}
}

bool tsr_kernel_compile(struct tsr_kernel *kernel, const struct tsr_simd *simd,
			struct tsr_fw_arena *arena, const struct tsr_kernel_source *source)
{
	size_t most = (size_t)TSR_STEPS_PER_VOP * source->num_vops;
	struct tsr_step *draft =
		arena->heap->alloc(arena->heap, 2 * most * (sizeof(*draft) + sizeof(uint16_t)));
	uint16_t *last_use, *spare;
	bool linked;

	if (!draft)
		return false;
	last_use = (uint16_t *)(draft + 2 * most);
	spare = last_use + most;
	*kernel =
		(struct tsr_kernel){ .simd = simd, .steps = draft, .row = source->row, .cost = 1 };
	tsr_kernel_translate(kernel, source, spare);
	tsr_kernel_reorder(kernel, draft + most, spare);
	count_passes(kernel);
	schedule(kernel, last_use);
	work_in_place(kernel, source, last_use);
	tsr_kernel_find_chains(kernel);
	share_slots(kernel, last_use, spare);
	linked = tsr_kernel_make_chains(kernel, arena, last_use, spare);
	if (linked)
		count_busy_slots(kernel, source, spare);

	kernel->steps =
		linked ? tsr_fw_arena_alloc(arena, kernel->num_steps * sizeof(*draft)) : NULL;
	if (kernel->steps)
		memcpy(kernel->steps, draft, kernel->num_steps * sizeof(*draft));
	arena->heap->free(arena->heap, draft);
	return kernel->steps;
}

static int64_t values_size(const struct tsr_kernel *kernel)
{
	return tsr_whole(kernel->num_steps * (int64_t)sizeof(struct tsr_grid), 64) +
	       TSR_FRAME_SPILLS;
}

/* Any kernel has room for one chunk in each register. */
_Static_assert((TSR_STEPS_PER_VOP * TSR_ISA_MAX_KERNEL_OPS + 2) *
				       (sizeof(struct tsr_grid) + CHUNK_BYTES) +
			       TSR_FRAME_SPILLS <=
		       TSR_FRAME_SIZE,
	       "a frame is too small");

int64_t tsr_kernel_capacity(const struct tsr_kernel *kernel, int64_t cache)
{
	int64_t room = (int64_t)TSR_FRAME_SIZE - values_size(kernel) -
		       kernel->num_steps * (int64_t)CHUNK_BYTES;
	int64_t elements = cache / ((kernel->num_busy + 2) * (int64_t)kernel->widest);

	elements = tsr_most(elements, 256);
	elements = tsr_least(elements, room / ((kernel->num_slots + kernel->num_kept + 1) *
					       (int64_t)kernel->widest));
	elements = tsr_least(elements, LONGEST_TILE / kernel->cost);
	return tsr_most(elements / TSR_CHUNK, 1) * TSR_CHUNK;
}

void tsr_kernel_fit(struct tsr_kernel *kernel, int64_t lines, int64_t lanes)
{
	int64_t end;

	kernel->pitch = tsr_whole(lanes, TSR_CHUNK);
	kernel->slot_size = tsr_whole(lines * kernel->pitch * kernel->widest, 64);
	kernel->slots_offset = values_size(kernel);
	end = kernel->slots_offset + (int64_t)kernel->num_slots * kernel->slot_size;
	for (uint32_t i = 0; i < kernel->num_steps; i++) {
		struct tsr_step *step = &kernel->steps[i];
		int64_t height = step->varies & TSR_ALONG_LINES ? lines : 1;
		int64_t width = step->varies & TSR_ALONG_LANES ? kernel->pitch : TSR_CHUNK;

		if (is_transient(kernel, step)) {
			step->offset = kernel->slots_offset + step->slot * kernel->slot_size;
		} else {
			step->offset = end;
			end += tsr_whole(height * width * step->size, 64);
		}
	}
}
