// SPDX-License-Identifier: MIT
/* Factorisations and solves, each of which is one instruction on its operands where they lie. */
#include "compiler/lower/factoring.h"

#include <tessera/isa_factor.h>

static struct tsr_view in_memory(struct tsr_lowering *l, const struct tsr_value *value)
{
	struct tsr_view view = tsr_lower_exact(l, l->held[value->id].view, value->type->element);

	return view.array->kind == TSR_ARRAY_IOTA ? tsr_lower_copy(l, view, view.type) : view;
}

/* Eigenvectors and singular vectors are most of the work, and may not be wanted. */
static int count_outputs(const struct tsr_op *op, const struct tsr_isa_factor_form *form)
{
	for (int i = form->least_outputs; i < form->outputs; i++)
		if (op->results[i].uses)
			return form->outputs;
	return form->least_outputs;
}

void tsr_lower_factor(struct tsr_lowering *l, const struct tsr_op *op)
{
	struct tsr_step *step = tsr_step_create(l->plan, TSR_ISA_FACTOR);
	int outputs;

	step->factoring = tsr_attr_int(op, TSR_ATTR_FACTORING);
	outputs = count_outputs(op, tsr_isa_factor_form(step->factoring));
	for (int i = 0; i < op->operand_count; i++)
		tsr_step_add_input(l->plan, step, in_memory(l, op->operands[i]), NULL);
	for (int i = 0; i < outputs; i++) {
		struct tsr_view output = tsr_lower_tensor(l, op->results[i].type, NULL);

		tsr_step_add_output(l->plan, step, output, NULL);
		tsr_lower_bind(l, &op->results[i], output);
	}
	tsr_plan_append(l->plan, step);
}
