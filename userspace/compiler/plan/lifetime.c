// SPDX-License-Identifier: MIT
/* Finding the lifetimes of arrays. */
#include "compiler/plan/lifetime.h"

#include <string.h>

struct walk {
	struct tsr_lifetime *own; /* by array, before arrays are joined to their hosts */
	uint32_t *born; /* by array: the position at which its present value was made */
	int depth;
	const struct tsr_step **loops; /* the heads of those around the step, outermost first */
};

/* Adds a span that starts no earlier than the last one does. */
static void append(struct tsr_lifetime *life, struct tsr_span span)
{
	struct tsr_span *spans = life->spans;
	int closed = life->count - 1;

	if (life->count && span.first <= spans[closed].last) {
		if (span.last > spans[closed].last)
			spans[closed].last = span.last;
		return;
	}
	if (life->count == TSR_MAX_SPANS) {
		uint32_t least = span.first - spans[closed].last;

		for (int i = 0; i + 1 < life->count; i++) {
			if (spans[i + 1].first - spans[i].last < least) {
				least = spans[i + 1].first - spans[i].last;
				closed = i;
			}
		}
		if (closed == life->count - 1) {
			spans[closed].last = span.last;
			return;
		}
		spans[closed + 1].first = spans[closed].first;
		life->count--;
		memmove(&spans[closed], &spans[closed + 1],
			(life->count - closed) * sizeof(*spans));
	}
	spans[life->count++] = span;
}

void tsr_lifetime_join(struct tsr_lifetime *into, const struct tsr_lifetime *other)
{
	const struct tsr_lifetime old = *into;
	int i = 0, j = 0;

	into->count = 0;
	while (i < old.count || j < other->count) {
		bool ours = j == other->count ||
			    (i < old.count && old.spans[i].first < other->spans[j].first);

		append(into, ours ? old.spans[i++] : other->spans[j++]);
	}
}

/* A value that was made before a loop began is read again in each of its iterations. */
static uint32_t needed_until(const struct walk *w, const struct tsr_array *array, uint32_t position)
{
	for (int i = 0; i < w->depth; i++)
		if (w->loops[i]->position > w->born[array->id] && w->loops[i] != array->loop)
			return w->loops[i]->loop_end->position;
	return position;
}

static void note_access(void *context, struct tsr_step *step, const struct tsr_view *view,
			enum tsr_access access)
{
	struct walk *w = context;
	struct tsr_array *array = view->array;
	struct tsr_lifetime *life = &w->own[array->id];
	uint32_t first = life->count ? life->spans[life->count - 1].first : 0;

	life->array = array;
	if (array->kind != TSR_ARRAY_SCRATCH && array->kind != TSR_ARRAY_RESULT)
		return;
	if (access == TSR_ACCESS_WRITE && (!life->count || step->op == TSR_STEP_MOVE))
		first = w->born[array->id] = step->position;
	append(life, (struct tsr_span){ first, needed_until(w, array, step->position) });
}

struct tsr_lifetimes tsr_plan_lifetimes(struct tsr_plan *plan)
{
	struct tsr_module *module = plan->module;
	struct tsr_lifetimes all = { .step_count = tsr_plan_number(plan) };
	struct walk w = {
		.own = TSR_SCRATCH(module, struct tsr_lifetime, plan->array_count),
		.born = TSR_SCRATCH(module, uint32_t, plan->array_count),
		.loops = TSR_SCRATCH(module, const struct tsr_step *, all.step_count),
	};

	all.of = w.own;
	all.steps = TSR_SCRATCH(module, struct tsr_step *, all.step_count + 1);
	tsr_for_each_step(step, plan) {
		all.steps[step->position] = step;
		if (step->loop_end)
			w.loops[w.depth++] = step;
		tsr_step_visit(step, note_access, &w);
		if (w.depth && w.loops[w.depth - 1]->loop_end == step)
			w.depth--;
	}
	for (uint32_t id = 0; id < plan->array_count; id++) {
		struct tsr_lifetime *life = &all.of[id];

		if (life->array && life->array->host) {
			tsr_lifetime_join(&all.of[tsr_array_home(life->array)->id], life);
			life->count = 0;
		}
	}
	return all;
}
