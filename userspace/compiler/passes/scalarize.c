// SPDX-License-Identifier: MIT
/*
 * Scalarizing: brings each reducer, combiner and comparator to the form that the device's vector
 * bytecode has, which is straight-line code on single elements. Branches become selects.
 */
#include "compiler/ir/make.h"
#include "compiler/passes/rewrites.h"

struct body {
	struct tsr_builder *outside; /* before the operation that owns the region */
	struct tsr_region *region;
};

static _Noreturn void refuse(const struct body *body, const struct tsr_op *op)
{
	tsr_raise_at(
		body->outside->module, &op->location, TSR_UNSUPPORTED,
		"this %s is not supported in the region of %s, which may only have element-wise operations and branches on single elements",
		tsr_op_name(op), tsr_op_name(body->region->owner));
}

static const struct tsr_ir_type *scalar_of(struct tsr_builder *b, const struct tsr_value *value)
{
	return tsr_tensor_type(b->module, value->type->element, 0, NULL);
}

/* Moves both branches of each case out in front of it, and picks among their results. */
static bool flatten_case(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	struct tsr_value **picked;

	if (op->code != TSR_OP_CASE)
		return false;
	for (int i = 0; i < op->result_count; i++)
		if (op->results[i].type->kind != TSR_IR_TENSOR)
			refuse(context, op);
	picked = op->regions[op->region_count - 1].last->operands;
	for (int i = op->region_count; i--;) {
		struct tsr_region *branch = &op->regions[i];
		struct tsr_value *taken;

		while (branch->first != branch->last)
			tsr_build_move(b, branch->first);
		if (i == op->region_count - 1)
			continue;
		taken = tsr_make_compare(b, TSR_DIR_EQ, op->operands[0],
					 tsr_make_scalar(b, TSR_S32, i));
		for (int j = 0; j < op->result_count; j++)
			picked[j] = tsr_make_select(b, taken, branch->last->operands[j], picked[j]);
	}
	return tsr_become_all(op, picked);
}

static struct tsr_value *scalar_operand(struct tsr_builder *b, const struct body *body,
					struct tsr_value *value)
{
	const struct tsr_literal *literal = tsr_value_literal(value);

	if (value->op && value->op->parent == body->region)
		return value;
	if (literal)
		return tsr_build_constant(b, scalar_of(b, value), literal->data, true);
	return tsr_make_reshape(body->outside, value, 0, NULL);
}

static bool moves_one_element(const struct tsr_op *op)
{
	switch (op->code) {
	case TSR_OP_BROADCAST_IN_DIM:
	case TSR_OP_CONCATENATE:
	case TSR_OP_DYNAMIC_SLICE:
	case TSR_OP_RESHAPE:
	case TSR_OP_REVERSE:
	case TSR_OP_SLICE:
	case TSR_OP_TRANSPOSE:
		return true;
	default:
		return false;
	}
}

static bool to_scalars(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	const struct body *body = context;
	const struct tsr_literal *literal;

	for (int i = 0; i < op->operand_count; i++) {
		if (op->operands[i]->type->count != 1)
			refuse(body, op);
		op->operands[i] = scalar_operand(b, body, op->operands[i]);
	}
	if (op->code == TSR_OP_RETURN)
		return false;
	if (op->result_count != 1 || op->results->type->count != 1)
		refuse(body, op);
	if (moves_one_element(op))
		return tsr_become(op, op->operands[0]);

	literal = tsr_value_literal(op->results);
	if (literal && literal->type->rank)
		return tsr_become(
			op, tsr_build_constant(b, scalar_of(b, op->results), literal->data, true));
	if (!literal && op->code != TSR_OP_BITCAST && !tsr_op_is(op, TSR_TRAIT_EACH))
		refuse(body, op);
	op->results->type = scalar_of(b, op->results);
	return false;
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	for (int i = 0; tsr_op_is(op, TSR_TRAIT_SCALAR_BODY) && i < op->region_count; i++) {
		struct body body = { b, &op->regions[i] };

		tsr_rewrite(b->module, body.region, flatten_case, &body);
		tsr_for_each_op(inner, body.region)
			if (inner->region_count)
				refuse(&body, inner);
		tsr_rewrite(b->module, body.region, to_scalars, &body);
	}
	return false;
}

void tsr_pass_scalarize(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
