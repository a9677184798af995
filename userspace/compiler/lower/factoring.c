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

/* Many tiny real matrices go side by side in vectors, so they are best kept with the batch last. */
static bool wants_batch_last(const struct tsr_op *op, const struct tsr_isa_factor_form *form)
{
	for (int i = 0; i < op->operand_count; i++) {
		const int64_t *dims = op->operands[i]->type->dims;

		if (dims[0] < 2 * TSR_NARROW || dims[1] >= TSR_NARROW || dims[2] >= TSR_NARROW)
			return false;
	}
	return !form->imaginary;
}

/* With a gap where the elements of a matrix would otherwise share a few sets of the cache. */
static struct tsr_view batch_last(struct tsr_lowering *l, const struct tsr_ir_type *type)
{
	int64_t batch = type->dims[0], gap = batch % 128 || type->count == batch ? 0 : TSR_NARROW;
	const int64_t sizes[] = { batch + gap, type->dims[1], type->dims[2] };
	struct tsr_view all = tsr_plan_tensor(l->plan, tsr_memory_type(type->element), 3, sizes,
					      (const int[]){ 1, 2, 0 });

	return tsr_view_slice(l->module, all, 0, 0, batch, 1);
}

void tsr_lower_factor(struct tsr_lowering *l, const struct tsr_op *op)
{
	int64_t kind = tsr_attr_int(op, TSR_ATTR_FACTORING);
	const struct tsr_isa_factor_form *form = tsr_isa_factor_form(kind);
	struct tsr_step *step = tsr_step_create(l->plan, TSR_ISA_FACTOR);
	bool turned = l->optimize && wants_batch_last(op, form);
	int outputs = count_outputs(op, form);

	step->factoring = kind;
	for (int i = 0; i < op->operand_count; i++)
		tsr_step_add_input(l->plan, step, in_memory(l, op->operands[i]), NULL);
	for (int i = 0; i < outputs; i++) {
		const struct tsr_ir_type *type = op->results[i].type;
		struct tsr_view output =
			turned ? batch_last(l, type) : tsr_lower_tensor(l, type, NULL);

		tsr_step_add_output(l->plan, step, output, NULL);
		tsr_lower_bind(l, &op->results[i], output);
	}
	tsr_plan_append(l->plan, step);
}
