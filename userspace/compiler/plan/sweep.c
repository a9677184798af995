// SPDX-License-Identifier: MIT
/* Removing steps whose results nothing reads. */
#include "compiler/plan/passes.h"

static void mark_read(void *context, struct tsr_step *step, const struct tsr_view *view,
		      enum tsr_access access)
{
	bool *read = context;

	if (access != TSR_ACCESS_WRITE)
		read[view->array->id] = true;
}

static bool is_needed(const struct tsr_step *step, const bool *read)
{
	if (!step->output_count || step->op == TSR_ISA_RECEIVE || step->op == TSR_ISA_AWAIT ||
	    step->op == TSR_ISA_EXCHANGE)
		return true;
	for (int i = 0; i < step->output_count; i++)
		if (read[step->outputs[i].view.array->id])
			return true;
	return false;
}

static void drop_unread_outputs(struct tsr_step *step, const bool *read)
{
	int kept = 0;

	for (int i = 0; i < step->output_count; i++)
		if (read[step->outputs[i].view.array->id])
			step->outputs[kept++] = step->outputs[i];
	step->output_count = kept;
}

/* One walk backwards is enough, as a KEEP follows whatever a loop carries round. */
void tsr_plan_sweep(struct tsr_plan *plan)
{
	bool *read = TSR_SCRATCH(plan->module, bool, plan->array_count);

	for (struct tsr_step *step = plan->last; step; step = step->prev) {
		if (!is_needed(step, read)) {
			tsr_plan_remove(plan, step);
			continue;
		}
		if (step->op == TSR_ISA_LOOP)
			drop_unread_outputs(step, read);
		tsr_step_visit(step, mark_read, read);
	}
}
