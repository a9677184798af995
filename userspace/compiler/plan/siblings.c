// SPDX-License-Identifier: MIT
/*
 * Moving a loop up into an earlier step: one that reads the same tensor, one whose result it
 * reads, or one that is small enough for the dispatch to be most of its cost.
 */
#include "compiler/plan/merge.h"
#include "compiler/plan/passes.h"

/* How many steps back to look. Going further would keep results alive for long. */
#define REACH 24

/* The positions of an array's last uses. */
struct uses {
	uint32_t read, write;
};

struct siblings {
	struct tsr_merger merger;
	struct uses *uses; /* by array */
	uint32_t floor; /* the earliest position to which the step in hand may move */
};

static void raise_to(uint32_t *position, uint32_t least)
{
	if (*position < least)
		*position = least;
}

static void find_floor(void *context, struct tsr_step *step, const struct tsr_view *view,
		       enum tsr_access access)
{
	struct siblings *s = context;
	const struct tsr_array *array = view->array;

	if (access != TSR_ACCESS_WRITE || array->layered)
		raise_to(&s->floor, s->uses[array->id].write);

	/* A state's next value can be computed in place only once the old one has been read. */
	if (access == TSR_ACCESS_WRITE && array->replaces)
		raise_to(&s->floor, s->uses[array->replaces->id].read);
}

static void note_use(void *context, struct tsr_step *step, const struct tsr_view *view,
		     enum tsr_access access)
{
	struct uses *uses = &((struct siblings *)context)->uses[view->array->id];

	raise_to(access == TSR_ACCESS_WRITE ? &uses->write : &uses->read, step->position);
}

static struct tsr_step *move_up(struct siblings *s, struct tsr_step *step)
{
	struct tsr_step *earlier = step->prev;

	s->floor = 0;
	tsr_step_visit(step, find_floor, s);
	for (int i = 0; i < REACH && earlier; i++, earlier = earlier->prev) {
		if (earlier->position < s->floor || tsr_step_is_control(earlier))
			break;
		if (tsr_merge(&s->merger, earlier, step, earlier))
			return earlier;
	}
	return step;
}

void tsr_plan_gather_siblings(struct tsr_plan *plan)
{
	struct siblings s = { .uses = TSR_SCRATCH(plan->module, struct uses, plan->array_count) };

	tsr_merger_init(&s.merger, plan);
	tsr_plan_number(plan);
	tsr_for_each_step(step, plan)
		tsr_step_visit(step->op == TSR_ISA_LOOP ? move_up(&s, step) : step, note_use, &s);
}
