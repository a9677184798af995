// SPDX-License-Identifier: MIT
/* Turning a region into a kernel. */
#include "compiler/lower/kernel.h"

static _Noreturn void too_many(struct tsr_lowering *l, const struct tsr_op *op)
{
	tsr_raise_at(
		l->module, &op->location, TSR_LIMIT,
		"%s works on more than %d tensors and outer scalars at once, which is the limit",
		tsr_op_name(op), TSR_MAX_LANES);
}

static void note_use(struct tsr_lowering *l, const struct tsr_op *op, struct tsr_lanes *lanes,
		     const struct tsr_value *value)
{
	struct tsr_held *held = &l->held[value->id];

	held->uses_done++;
	if (!held->view.array)
		return;
	for (int i = lanes->own; i < lanes->count; i++)
		if (lanes->captured[i] == value)
			return;
	if (lanes->count == TSR_MAX_LANES)
		too_many(l, op);
	lanes->captured[lanes->count++] = value;
}

void tsr_lanes_find(struct tsr_lowering *l, const struct tsr_op *op, int own,
		    struct tsr_lanes *lanes)
{
	if (own > TSR_MAX_LANES)
		too_many(l, op);
	lanes->own = lanes->count = own;
	tsr_for_each_op(inner, &op->regions[0])
		for (int i = 0; i < inner->operand_count; i++)
			note_use(l, op, lanes, inner->operands[i]);
}

struct tsr_view tsr_lanes_captured(struct tsr_lowering *l, const struct tsr_lanes *lanes, int lane,
				   const struct tsr_view *like)
{
	const struct tsr_value *value = lanes->captured[lane];
	struct tsr_view scalar = tsr_lower_exact(l, l->held[value->id].view, value->type->element);
	int64_t sizes[TSR_VIEW_MAX_RANK];

	tsr_view_sizes(like, sizes);
	return tsr_view_splat(l->module, scalar, like->rank, sizes);
}

static struct tsr_node *bind_input(struct tsr_lowering *l, const struct tsr_value *value,
				   int number)
{
	enum tsr_type element = value->type->element;
	struct tsr_node *input =
		tsr_plan_node(l->plan, TSR_VOP_INPUT, tsr_vector_type(element), NULL, NULL, number);

	l->held[value->id].node = tsr_scalar_loaded(l->plan, input, element);
	return input;
}

static struct tsr_node *lower_inner(struct tsr_lowering *l, const struct tsr_op *op)
{
	const struct tsr_literal *literal = tsr_value_literal(&op->results[0]);
	struct tsr_node *args[3];

	if (literal)
		return tsr_scalar_loaded(
			l->plan, tsr_step_read(l->plan, NULL, tsr_lower_literal(l, literal)),
			literal->type->element);
	for (int i = 0; i < op->operand_count && i < 3; i++)
		args[i] = l->held[op->operands[i]->id].node;
	return tsr_scalar_lower(l->plan, op, args);
}

void tsr_lanes_lower(struct tsr_lowering *l, const struct tsr_op *op, struct tsr_lanes *lanes)
{
	const struct tsr_region *region = &op->regions[0];
	bool compares = op->code == TSR_OP_SORT;

	for (int i = 0; i < region->arg_count; i++)
		bind_input(l, &region->args[i],
			   compares || i < lanes->own ? i : i - lanes->own + lanes->count);
	for (int i = lanes->own; i < lanes->count; i++)
		lanes->results[i] =
			bind_input(l, lanes->captured[i], compares ? 2 * i : lanes->count + i);
	for (const struct tsr_op *inner = region->first; inner != region->last; inner = inner->next)
		l->held[inner->results[0].id].node = lower_inner(l, inner);
	for (int i = 0; i < region->last->operand_count; i++) {
		const struct tsr_value *value = region->last->operands[i];

		lanes->results[i] =
			tsr_scalar_stored(l->plan, l->held[value->id].node, value->type->element);
	}
	if (l->plan->unweighed + lanes->count > TSR_ISA_MAX_KERNEL_OPS)
		tsr_raise_at(l->module, &op->location, TSR_LIMIT,
			     "the region of %s needs %zu vector operations, and the limit is %d",
			     tsr_op_name(op), l->plan->unweighed + lanes->count,
			     TSR_ISA_MAX_KERNEL_OPS);
}
