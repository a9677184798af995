// SPDX-License-Identifier: MIT
/* Finding the lifetimes of arrays. */
#include "compiler/plan/lifetime.h"

#include <string.h>

/* A later branch of a case: control comes from @fork to @start, and not through what is between. */
struct alternative {
	uint32_t fork, start, end;
};

/* What an array now holds. */
struct content {
	uint32_t born;
	uint32_t
		gaps_until; /* its gaps in earlier branches stand if it is not needed past here; or 0 */
};

struct walk {
	struct tsr_lifetime *own; /* by array, before arrays are joined to their hosts */
	struct content *contents; /* by array */
	uint32_t *forks; /* by the position of a label: that of the BRANCH to it */

	/* What is around the step, outermost first. */
	int loop_count, alternative_count;
	const struct tsr_step **loops; /* their heads */
	struct alternative *alternatives;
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
	for (int i = 0; i < w->loop_count; i++)
		if (w->loops[i]->position > w->contents[array->id].born &&
		    w->loops[i] != array->loop)
			return w->loops[i]->loop_end->position;
	return position;
}

static void extend(struct tsr_lifetime *life, uint32_t last)
{
	append(life,
	       (struct tsr_span){ life->count ? life->spans[life->count - 1].first : 0, last });
}

/* A value that only later branches need is dead in the rest of an earlier one. */
static void skip_branches(const struct walk *w, struct tsr_lifetime *life, struct content *content)
{
	uint32_t last = life->count ? life->spans[life->count - 1].last : 0;
	int first = w->alternative_count;

	while (first > 0 && w->alternatives[first - 1].start > last)
		if (w->alternative_count - --first > TSR_MAX_SPANS)
			return;
	for (int i = first; i < w->alternative_count; i++) {
		const struct alternative *alternative = &w->alternatives[i];

		extend(life, alternative->fork);
		append(life, (struct tsr_span){ alternative->start, alternative->start });
		if (!content->gaps_until || alternative->end < content->gaps_until)
			content->gaps_until = alternative->end;
	}
}

static void note_access(void *context, struct tsr_step *step, const struct tsr_view *view,
			enum tsr_access access)
{
	struct walk *w = context;
	struct tsr_array *array = view->array;
	struct tsr_lifetime *life = &w->own[array->id];
	struct content *content = &w->contents[array->id];
	uint32_t until;

	life->array = array;
	if (array->kind != TSR_ARRAY_SCRATCH && array->kind != TSR_ARRAY_RESULT)
		return;
	if (access == TSR_ACCESS_WRITE && (!life->count || step->op == TSR_STEP_MOVE)) {
		*content = (struct content){ .born = step->position };
		append(life, (struct tsr_span){ step->position, step->position });
		return;
	}
	until = needed_until(w, array, step->position);
	skip_branches(w, life, content);
	if (content->gaps_until && until > content->gaps_until) {
		while (life->count > 1 && life->spans[life->count - 1].first > content->born)
			life->count--;
		content->gaps_until = 0;
	}
	extend(life, until);
}

static void follow_control(struct walk *w, const struct tsr_step *step)
{
	if (step->loop_end)
		w->loops[w->loop_count++] = step;
	else if (step->op == TSR_ISA_BRANCH)
		w->forks[step->target->position] = step->position;
	else if (step->op == TSR_ISA_JUMP && step->target->loop_end)
		w->loop_count--;
	else if (step->op == TSR_ISA_JUMP)
		w->alternatives[w->alternative_count++] =
			(struct alternative){ w->forks[step->position + 1], step->position + 1,
					      step->target->position };
	while (w->alternative_count &&
	       w->alternatives[w->alternative_count - 1].end == step->position)
		w->alternative_count--;
}

struct tsr_lifetimes tsr_plan_lifetimes(struct tsr_plan *plan)
{
	struct tsr_module *module = plan->module;
	struct tsr_lifetimes all = { .step_count = tsr_plan_number(plan) };
	struct walk w = {
		.own = TSR_SCRATCH(module, struct tsr_lifetime, plan->array_count),
		.contents = TSR_SCRATCH(module, struct content, plan->array_count),
		.forks = TSR_SCRATCH(module, uint32_t, all.step_count + 1),
		.loops = TSR_SCRATCH(module, const struct tsr_step *, all.step_count),
		.alternatives = TSR_SCRATCH(module, struct alternative, all.step_count),
	};

	all.of = w.own;
	all.steps = TSR_SCRATCH(module, struct tsr_step *, all.step_count + 1);
	tsr_for_each_step(step, plan) {
		all.steps[step->position] = step;
		tsr_step_visit(step, note_access, &w);
		follow_control(&w, step);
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
