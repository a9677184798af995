// SPDX-License-Identifier: MIT
/*
 * Operations that take a shape as an operand. Every result has a static type, which is enough for
 * some of them; for the rest the operand must fold to a constant.
 */
#include "compiler/expand/expand.h"
#include "compiler/ir/check.h"
#include "compiler/ir/element.h"
#include "compiler/passes/rewrites.h"

static const struct form {
	enum tsr_opcode code, to;
	int operands; /* that the static operation keeps */
	enum tsr_attr_key keys[3]; /* that the others become */
} forms[] = {
	{ TSR_OP_DYNAMIC_BROADCAST_IN_DIM, TSR_OP_BROADCAST_IN_DIM, 1, { 0 } },
	{ TSR_OP_DYNAMIC_CONV, TSR_OP_CONVOLUTION, 2, { TSR_ATTR_PADDING } },
	{ TSR_OP_DYNAMIC_GATHER, TSR_OP_GATHER, 2, { TSR_ATTR_SLICE_SIZES } },
	{ TSR_OP_DYNAMIC_IOTA, TSR_OP_IOTA, 0, { 0 } },
	{ TSR_OP_DYNAMIC_PAD,
	  TSR_OP_PAD,
	  2,
	  { TSR_ATTR_EDGE_PADDING_LOW, TSR_ATTR_EDGE_PADDING_HIGH, TSR_ATTR_INTERIOR_PADDING } },
	{ TSR_OP_DYNAMIC_RESHAPE, TSR_OP_RESHAPE, 1, { 0 } },
	{ TSR_OP_REAL_DYNAMIC_SLICE,
	  TSR_OP_SLICE,
	  1,
	  { TSR_ATTR_START_INDICES, TSR_ATTR_LIMIT_INDICES, TSR_ATTR_STRIDES } },
	{ TSR_OP_SET_DIMENSION_SIZE, TSR_OP_RESHAPE, 1, { 0 } },
};

static const struct form *form_of(const struct tsr_op *op)
{
	for (size_t i = 0; tsr_op_is(op, TSR_TRAIT_EXPANDED) && i < sizeof(forms) / sizeof(*forms);
	     i++)
		if (forms[i].code == op->code)
			return &forms[i];
	return NULL;
}

static _Noreturn void refuse(struct tsr_builder *b, const struct tsr_op *op, int index)
{
	tsr_raise_at(
		b->module, &op->location, TSR_UNSUPPORTED,
		"%s: operand %d is not a constant that fits the result's shape, and " TSR_NO_DYNAMIC_SHAPES,
		tsr_op_name(op), index);
}

static struct tsr_dims constant_list(struct tsr_builder *b, const struct tsr_op *op, int index)
{
	const struct tsr_literal *literal = tsr_value_literal(op->operands[index]);
	struct tsr_dims list = { 0 };

	if (!literal || !(tsr_element_class(literal->type->element) & TSR_TRAIT_INT) ||
	    literal->type->count > (int64_t)2 * TSR_IR_MAX_RANK)
		refuse(b, op, index);
	for (int i = 0; i < literal->type->count; i++)
		tsr_dims_add(&list, tsr_literal_int(literal, i));
	return list;
}

/* A slice with unit strides has the size of its result wherever it starts. */
static struct tsr_value *moving_slice(struct tsr_builder *b, const struct tsr_op *op)
{
	const struct tsr_ir_type *type = op->results->type, *list = op->operands[1]->type;
	struct tsr_value *starts[TSR_IR_MAX_RANK], *result;
	struct tsr_dims strides = constant_list(b, op, 3);

	if (list->rank != 1 || list->count != type->rank ||
	    type->rank != op->operands[0]->type->rank ||
	    !(tsr_element_class(list->element) & TSR_TRAIT_INT))
		refuse(b, op, 1);
	for (int i = 0; i < type->rank; i++) {
		if (strides.at[i] != 1)
			refuse(b, op, 1);
		starts[i] = tsr_make_reshape(b, tsr_make_range(b, op->operands[1], 0, i, i + 1), 0,
					     NULL);
	}
	result = tsr_make_dynamic_slice(b, op->operands[0], starts, type->dims);
	result->type = type;
	tsr_op_check(b->module, result->op);
	return result;
}

/* A shape that is known must be the result's. */
static void compare_shape(struct tsr_builder *b, const struct tsr_op *op, int index)
{
	const struct tsr_ir_type *type = op->results->type;
	struct tsr_dims given;

	if (op->code == TSR_OP_SET_DIMENSION_SIZE) {
		int64_t axis = tsr_attr_int(op, TSR_ATTR_DIMENSION);

		given = constant_list(b, op, index);
		if (axis < 0 || axis >= type->rank || given.at[0] != type->dims[axis])
			refuse(b, op, index);
	} else if (tsr_value_literal(op->operands[index])) {
		given = constant_list(b, op, index);
		if (given.rank != type->rank ||
		    memcmp(given.at, type->dims, given.rank * sizeof(*given.at)) != 0)
			refuse(b, op, index);
	}
}

static bool make_static(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	const struct form *form = form_of(op);

	if (!form)
		return tsr_fold(b, op, NULL);
	if (op->code == TSR_OP_REAL_DYNAMIC_SLICE && !tsr_value_literal(op->operands[1]))
		return tsr_become(op, moving_slice(b, op));
	if (!form->keys[0])
		compare_shape(b, op, form->operands);
	for (int i = 0; i < 3 && form->keys[i]; i++) {
		struct tsr_dims list = constant_list(b, op, form->operands + i);

		tsr_make_attr(b, op, form->keys[i], &list);
	}
	op->code = form->to;
	op->operand_count = form->operands;
	tsr_op_check(b->module, op);
	return tsr_fold(b, op, NULL);
}

static bool find(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	*(bool *)context |= form_of(op) != NULL;
	return false;
}

/* Folding is optional, so a program that has no such operation is left as it is. */
void tsr_expand_dynamic(struct tsr_module *module)
{
	bool any = false;

	tsr_rewrite(module, &module->entry->body, find, &any);
	if (any)
		tsr_rewrite(module, &module->entry->body, make_static, NULL);
}
