// SPDX-License-Identifier: MIT
/* Giving scratch arrays their offsets: a heap is played through once, in the order of the steps. */
#include "compiler/plan/lifetime.h"
#include "compiler/plan/passes.h"

/* Arrays up to these sizes are set apart in a loop: all of the first, and some of the second. */
#define TINY 64
#define SMALL (4 << 10)
#define ALL_SMALL (32 << 10) /* in one loop, so that they stay in the cache */

#define BIN_COUNT 64
#define BIN_SEARCH 16 /* blocks looked at in one bin, so that the work stays linear */

struct block {
	struct block *below, *above; /* by address */
	struct block *prev,
		*next; /* in its bin if it is free, or else among those that die at once */
	uint64_t offset, size;
	bool free;
};

struct heap {
	struct tsr_plan *plan;
	struct block *top;
	struct block *bins[BIN_COUNT]; /* free blocks, by the logarithm of their size */
};

/* A list of the arrays that one step is the first to use. */
struct birth {
	struct birth *next;
	const struct tsr_lifetime *life;
};

static int bin_of(uint64_t size)
{
	return 63 - __builtin_clzll(size);
}

static void enter_bin(struct heap *heap, struct block *block)
{
	struct block **bin = &heap->bins[bin_of(block->size)];

	block->free = true;
	block->prev = NULL;
	block->next = *bin;
	if (*bin)
		(*bin)->prev = block;
	*bin = block;
}

static void leave_bin(struct heap *heap, struct block *block)
{
	block->free = false;
	*(block->prev ? &block->prev->next : &heap->bins[bin_of(block->size)]) = block->next;
	if (block->next)
		block->next->prev = block->prev;
}

static struct block *insert_above(struct heap *heap, struct block *below, uint64_t size)
{
	struct block *block = TSR_SCRATCH(heap->plan->module, struct block, 1);

	*block = (struct block){ .below = below, .size = size };
	if (below) {
		block->offset = below->offset + below->size;
		block->above = below->above;
		below->above = block;
	}
	*(block->above ? &block->above->below : &heap->top) = block;
	return block;
}

static struct block *best_fit(const struct heap *heap, uint64_t size)
{
	struct block *best = NULL;

	for (int bin = bin_of(size); bin < BIN_COUNT && !best; bin++) {
		struct block *block = heap->bins[bin];

		for (int i = 0; block && i < BIN_SEARCH; i++, block = block->next)
			if (block->size >= size && (!best || block->size < best->size))
				best = block;
	}
	return best;
}

static struct block *take(struct heap *heap, uint64_t size)
{
	struct block *block = best_fit(heap, size);
	uint64_t found;

	if (!block && !(heap->top && heap->top->free))
		return insert_above(heap, heap->top, size);
	if (!block)
		block = heap->top;
	leave_bin(heap, block);
	found = block->size;
	block->size = size;
	if (found > size)
		enter_bin(heap, insert_above(heap, block, found - size));
	return block;
}

static void swallow_above(struct heap *heap, struct block *block)
{
	block->size += block->above->size;
	block->above = block->above->above;
	*(block->above ? &block->above->below : &heap->top) = block;
}

static void give_back(struct heap *heap, struct block *block)
{
	if (block->above && block->above->free) {
		leave_bin(heap, block->above);
		swallow_above(heap, block);
	}
	if (block->below && block->below->free) {
		block = block->below;
		leave_bin(heap, block);
		swallow_above(heap, block);
	}
	enter_bin(heap, block);
}

/*
 * A small array keeps its memory to itself for the whole of a loop. The device can then hold it in
 * registers, whatever happens to the others.
 */
static void set_apart(struct tsr_plan *plan, const struct tsr_lifetimes *all)
{
	struct tsr_span *loops = TSR_SCRATCH(plan->module, struct tsr_span, all->step_count + 1);
	uint64_t *taken = TSR_SCRATCH(plan->module, uint64_t, all->step_count + 1);
	struct tsr_span outermost = { 0 };

	tsr_for_each_step(step, plan) {
		if (step->loop_end && step->position > outermost.last)
			outermost = (struct tsr_span){ step->position, step->loop_end->position };
		if (step->position <= outermost.last)
			loops[step->position] = outermost;
	}
	for (uint32_t id = 0; id < plan->array_count; id++) {
		struct tsr_lifetime *life = &all->of[id];
		struct tsr_span loop = loops[life->spans[0].first];

		if (!life->count || !loop.last || life->array->size > SMALL)
			continue;
		taken[loop.first] += life->array->size;
		if (life->array->size > TINY && taken[loop.first] > ALL_SMALL)
			continue;
		life->spans[0].first = loop.first;
		if (life->spans[life->count - 1].last < loop.last)
			life->spans[life->count - 1].last = loop.last;
	}
}

static struct birth **list_births(struct tsr_plan *plan, const struct tsr_lifetimes *all)
{
	struct birth **births = TSR_SCRATCH(plan->module, struct birth *, all->step_count + 1);

	for (uint32_t id = plan->array_count; id-- > 0;) {
		const struct tsr_lifetime *life = &all->of[id];
		struct birth *birth;

		if (!life->count || life->array->kind != TSR_ARRAY_SCRATCH)
			continue;
		birth = TSR_SCRATCH(plan->module, struct birth, 1);
		*birth = (struct birth){ births[life->spans[0].first], life };
		births[life->spans[0].first] = birth;
	}
	return births;
}

void tsr_plan_allocate(struct tsr_plan *plan, bool reuse)
{
	const uint64_t slack = TSR_ISA_BINDING_ALIGN - 1;
	struct tsr_lifetimes all = tsr_plan_lifetimes(plan);
	struct block **deaths = TSR_SCRATCH(plan->module, struct block *, all.step_count + 1);
	struct heap heap = { .plan = plan };
	struct birth **births;

	set_apart(plan, &all);
	births = list_births(plan, &all);
	tsr_for_each_step(step, plan) {
		for (struct birth *birth = births[step->position]; birth; birth = birth->next) {
			const struct tsr_lifetime *life = birth->life;
			struct block *block = take(&heap, (life->array->size + slack) & ~slack);
			struct block **dying = &deaths[life->spans[life->count - 1].last];

			life->array->offset = block->offset;
			block->next = *dying;
			*dying = block;
			if (plan->scratch_size < block->offset + block->size)
				plan->scratch_size = block->offset + block->size;
			if (plan->scratch_size > TSR_PLAN_MAX_BYTES)
				tsr_raise_at(
					plan->module, &step->location, TSR_LIMIT,
					"this needs more than 2^48 bytes of memory, which is the limit");
		}
		for (struct block *block = deaths[step->position], *next; reuse && block;
		     block = next) {
			next = block->next;
			give_back(&heap, block);
		}
	}
}
