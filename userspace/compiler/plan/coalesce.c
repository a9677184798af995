// SPDX-License-Identifier: MIT
/*
 * Updating in place. Lowering copies wherever a value changes hands, with a MOVE. Here the two
 * ends of a MOVE come to share memory unless both are needed at once, and so do a loop's output
 * and an input that dies there.
 */
#include "compiler/plan/lifetime.h"
#include "compiler/plan/passes.h"

/* What one step does with two arrays, were they the same memory. */
struct meeting {
	const struct tsr_array *homes[2];
	const struct tsr_view *view;
	const struct tsr_array *written;
	bool scalars; /* its domain is one element, so two views are the same or apart */
	bool clash;
};

static void note_access(void *context, struct tsr_step *step, const struct tsr_view *view,
			enum tsr_access access)
{
	struct meeting *m = context;
	const struct tsr_array *home = tsr_array_home(view->array);

	if ((home != m->homes[0] && home != m->homes[1]) || access == TSR_ACCESS_INDEX)
		return;
	if (access == TSR_ACCESS_WRITE) {
		m->clash |= m->written && !(m->scalars && m->written == view->array);
		m->written = view->array;
	}
	m->clash |= access == TSR_ACCESS_READ_ANY;
	if (m->view && !tsr_view_is_like(m->view, view))
		m->clash |= !m->scalars || view->type != m->view->type || view->indices ||
			    m->view->indices;
	m->view = view;
}

/* Whether @step, where one array dies and the other is born, can work in place. */
static bool can_meet(struct tsr_step *step, const struct tsr_array *a, const struct tsr_array *b)
{
	struct meeting m = { .homes = { a, b } };

	if (step->op == TSR_STEP_MOVE)
		return true;
	if (!tsr_step_is_fusible(step))
		return false;
	m.scalars = step->op == TSR_ISA_LOOP && tsr_view_count(&step->outputs[0].view) == 1;
	tsr_step_visit(step, note_access, &m);
	return !m.clash;
}

static bool interfere(const struct tsr_lifetimes *all, const struct tsr_array *a,
		      const struct tsr_array *b)
{
	const struct tsr_lifetime *x = &all->of[a->id], *y = &all->of[b->id];

	for (int i = 0; i < x->count; i++) {
		for (int j = 0; j < y->count; j++) {
			struct tsr_span s = x->spans[i], t = y->spans[j];

			if (s.last < t.first || t.last < s.first)
				continue;
			if (s.last != t.first && t.last != s.first)
				return true;
			if (!can_meet(all->steps[s.last == t.first ? s.last : t.last], a, b))
				return true;
		}
	}
	return false;
}

static bool share(const struct tsr_lifetimes *all, struct tsr_array *a, struct tsr_array *b)
{
	struct tsr_array *host = tsr_array_home(a), *guest = tsr_array_home(b);

	if (host == guest)
		return true;
	if (guest->kind == TSR_ARRAY_RESULT) {
		guest = host;
		host = tsr_array_home(b);
	}
	if (guest->kind != TSR_ARRAY_SCRATCH || guest->size != host->size ||
	    (host->kind != TSR_ARRAY_SCRATCH && host->kind != TSR_ARRAY_RESULT) ||
	    interfere(all, host, guest))
		return false;
	guest->host = host;
	tsr_lifetime_join(&all->of[host->id], &all->of[guest->id]);
	return true;
}

static void work_in_place(const struct tsr_lifetimes *all, const struct tsr_step *step)
{
	for (int i = 0; i < step->output_count; i++) {
		const struct tsr_view *output = &step->outputs[i].view;

		for (int j = 0; j < step->input_count; j++)
			if (tsr_view_is_like(&step->inputs[j].view, output) &&
			    share(all, step->inputs[j].view.array, output->array))
				break;
	}
}

void tsr_plan_coalesce(struct tsr_plan *plan)
{
	struct tsr_lifetimes all = tsr_plan_lifetimes(plan);

	tsr_for_each_step(step, plan)
		if (step->op == TSR_STEP_MOVE)
			share(&all, step->inputs[0].view.array, step->outputs[0].view.array);

	/* Second, since it saves only memory, and could stand in the way of a MOVE. */
	tsr_for_each_step(step, plan)
		if (tsr_step_is_fusible(step))
			work_in_place(&all, step);
}
