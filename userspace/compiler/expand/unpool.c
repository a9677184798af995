// SPDX-License-Identifier: MIT
/*
 * The gradient of a pooling by sums comes as a reduce_window over elements with zeros between them.
 * Where the pooling's windows did not overlap, each window meets one element, and the sum is a repeat.
 */
#include "compiler/expand/expand.h"
#include "compiler/ir/element.h"

static bool is_zero(const struct tsr_value *value)
{
	const struct tsr_literal *literal = tsr_value_literal(value);

	return literal && !tsr_element_load(literal->type->element, literal->data, 0);
}

static bool is_sum(const struct tsr_region *body)
{
	const struct tsr_op *add = body->first;

	return add->code == TSR_OP_ADD && add->next == body->last &&
	       body->last->operands[0] == add->results && add->operands[0] != add->operands[1] &&
	       (add->operands[0] == body->args || add->operands[0] == body->args + 1) &&
	       (add->operands[1] == body->args || add->operands[1] == body->args + 1);
}

static int64_t attr_at(const struct tsr_op *op, enum tsr_attr_key key, int index)
{
	return tsr_attr_ints(op, key).at[index];
}

/* Whether windows along @d step by one, and are as long as the elements of @pad are apart. */
static bool meets_one_element(const struct tsr_op *op, const struct tsr_op *pad, int d)
{
	return attr_at(op, TSR_ATTR_WINDOW_STRIDES, d) == 1 &&
	       attr_at(op, TSR_ATTR_WINDOW_DILATIONS, d) == 1 &&
	       attr_at(op, TSR_ATTR_BASE_DILATIONS, d) == 1 &&
	       !attr_at(op, TSR_ATTR_PADDING, 2 * d) && !attr_at(op, TSR_ATTR_PADDING, 2 * d + 1) &&
	       attr_at(op, TSR_ATTR_WINDOW_DIMENSIONS, d) - 1 ==
		       attr_at(pad, TSR_ATTR_INTERIOR_PADDING, d) &&
	       attr_at(pad, TSR_ATTR_EDGE_PADDING_LOW, d) >= 0 &&
	       attr_at(pad, TSR_ATTR_EDGE_PADDING_HIGH, d) >= 0;
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	const struct tsr_op *pad = op->code == TSR_OP_REDUCE_WINDOW ? op->operands[0]->op : NULL;
	int64_t low[TSR_IR_MAX_RANK], high[TSR_IR_MAX_RANK], sizes[TSR_IR_MAX_RANK];
	struct tsr_dims spread = { 0 };
	const struct tsr_ir_type *type;
	struct tsr_value *x;
	uint32_t own = 0;

	if (!pad || pad->code != TSR_OP_PAD || op->result_count != 1 || !is_sum(op->regions) ||
	    !is_zero(op->operands[1]) || !is_zero(pad->operands[1]))
		return false;
	x = pad->operands[0];
	type = op->results->type;
	if (type->element != x->type->element || !type->count || !x->type->count ||
	    2 * type->rank > TSR_IR_MAX_RANK ||
	    pad->results->type->count > TSR_IR_MAX_ELEMENTS >> type->rank)
		return false;
	for (int d = 0; d < type->rank; d++) {
		int64_t window = attr_at(op, TSR_ATTR_WINDOW_DIMENSIONS, d);

		if (!meets_one_element(op, pad, d))
			return false;
		own |= 1u << spread.rank;
		tsr_dims_add(&spread, x->type->dims[d]);
		tsr_dims_add(&spread, window);
		sizes[d] = x->type->dims[d] * window;
		low[d] = attr_at(pad, TSR_ATTR_EDGE_PADDING_LOW, d) - (window - 1);
		high[d] = type->dims[d] - low[d] - sizes[d];
	}
	/* The sum would have made a positive zero of a negative one. */
	x = tsr_make_binary(b, TSR_OP_ADD, x, tsr_make_number(b, x->type, 0));
	x = tsr_make_broadcast(b, x, tsr_make_type(b, type->element, &spread), own);
	x = tsr_make_reshape(b, x, type->rank, sizes);
	return tsr_become(op, tsr_make_pad(b, x, pad->operands[1], low, high, NULL));
}

void tsr_expand_unpool(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
