// SPDX-License-Identifier: MIT
/*
 * chlo.ragged_dot. The left operand is repeated for each group, with zeros outside that group's
 * stretch of the ragged dimension, and one dot_general does the rest.
 */
#include "compiler/expand/expand.h"
#include "compiler/ir/check.h"

static _Noreturn void refuse(struct tsr_builder *b, const struct tsr_op *op, const char *what)
{
	tsr_raise_at(b->module, &op->location, TSR_INVALID, "%s: %s", tsr_op_name(op), what);
}

/* The attribute @key, with @shift added to each dimension. */
static struct tsr_dims shifted(const struct tsr_op *op, enum tsr_attr_key key, int shift)
{
	struct tsr_ints list = tsr_attr_ints(op, key);
	struct tsr_dims dims = { 0 };

	for (int i = 0; i < list.count; i++)
		tsr_dims_add(&dims, list.at[i] + shift);
	return dims;
}

static uint32_t mask_of(const struct tsr_op *op, enum tsr_attr_key key)
{
	struct tsr_ints list = tsr_attr_ints(op, key);
	uint32_t mask = 0;

	for (int i = 0; i < list.count; i++)
		mask |= 1U << list.at[i];
	return mask;
}

/*
 * Where the dimensions of the group sizes lie in [groups, lhs...]. Unless they are one list, they
 * are the batch, then the dimensions of the ragged one's kind that come before it, then the groups.
 */
static struct tsr_dims size_axes(const struct tsr_op *op, int64_t ragged, bool summed)
{
	struct tsr_dims axes = shifted(op, TSR_ATTR_LHS_BATCHING_DIMENSIONS, 1);
	struct tsr_dims kind = shifted(op, TSR_ATTR_LHS_CONTRACTING_DIMENSIONS, 0);

	if (!summed)
		kind = tsr_dims_in(tsr_first_dims(op->operands[0]->type->rank) &
				   ~mask_of(op, TSR_ATTR_LHS_BATCHING_DIMENSIONS) &
				   ~mask_of(op, TSR_ATTR_LHS_CONTRACTING_DIMENSIONS));
	for (int i = 0; i < kind.rank && kind.at[i] != ragged; i++)
		tsr_dims_add(&axes, kind.at[i] + 1);
	if (op->operands[2]->type->rank == 1)
		axes.rank = 0;
	tsr_dims_add(&axes, 0);
	return axes;
}

/* For each group, the sum of the sizes whose number compares so with its own. */
static struct tsr_value *bounds(struct tsr_builder *b, struct tsr_value *sizes,
				enum tsr_comparison direction, const struct tsr_ir_type *like,
				const struct tsr_dims *axes)
{
	struct tsr_dims dims = tsr_dims_of(sizes->type);
	int last = dims.rank - 1;
	const struct tsr_ir_type *pairs;
	struct tsr_value *counted, *x;

	tsr_dims_add(&dims, dims.at[last]);
	pairs = tsr_make_type(b, TSR_S64, &dims);
	counted = tsr_make_iota(b, pairs, last);
	counted = tsr_make_compare(b, direction, counted, tsr_make_iota(b, pairs, last + 1));
	x = tsr_make_broadcast(b, tsr_make_convert(b, sizes, TSR_S64), pairs,
			       tsr_first_dims(last + 1));
	x = tsr_make_sum(b, tsr_make_select(b, counted, x, tsr_make_bits(b, pairs, 0)), 1U << last);
	x = tsr_build(b, TSR_OP_BROADCAST_IN_DIM, like, 1, &x);
	tsr_make_attr(b, x->op, TSR_ATTR_BROADCAST_DIMENSIONS, axes);
	tsr_op_check(b->module, x->op);
	return x;
}

static struct tsr_value *by_group(struct tsr_builder *b, const struct tsr_op *op, int64_t ragged,
				  bool summed)
{
	struct tsr_value *lhs = op->operands[0], *sizes = op->operands[2], *index, *inside, *below;
	struct tsr_dims dims = { 0 }, axes = size_axes(op, ragged, summed);
	const struct tsr_ir_type *type;

	tsr_dims_add(&dims, sizes->type->dims[sizes->type->rank - 1]);
	for (int i = 0; i < lhs->type->rank; i++)
		tsr_dims_add(&dims, lhs->type->dims[i]);
	type = tsr_make_type(b, TSR_S64, &dims);
	index = tsr_make_iota(b, type, (int)ragged + 1);
	inside = tsr_make_compare(b, TSR_DIR_GE, index, bounds(b, sizes, TSR_DIR_LT, type, &axes));
	below = tsr_make_compare(b, TSR_DIR_LT, index, bounds(b, sizes, TSR_DIR_LE, type, &axes));
	lhs = tsr_make_broadcast(b, lhs, type, tsr_first_dims(lhs->type->rank) << 1);
	return tsr_make_select(b, tsr_make_binary(b, TSR_OP_AND, inside, below), lhs,
			       tsr_make_bits(b, lhs->type, 0));
}

/* The result has the groups first, where a dot_general has them after the batch. */
static struct tsr_value *move_groups_first(struct tsr_builder *b, struct tsr_op *dot, int batch)
{
	const struct tsr_ir_type *type = dot->results->type;
	struct tsr_dims dims = tsr_dims_of(type);
	int64_t order[TSR_IR_MAX_RANK];

	if (type->rank <= batch)
		refuse(b, dot, "the result has too few dimensions");
	for (int i = 0; i < type->rank; i++) {
		order[i] = i > batch ? i : i ? i - 1 : batch;
		dims.at[order[i]] = type->dims[i];
	}
	dot->results->type = tsr_make_type(b, type->element, &dims);
	return tsr_make_transpose(b, dot->results, order);
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	struct tsr_dims batch, left, right;
	struct tsr_value *operands[2], *result;
	struct tsr_ints group;
	bool summed, batched;
	struct tsr_op *dot;
	int64_t ragged;

	if (op->code != TSR_OP_RAGGED_DOT)
		return false;
	ragged = tsr_attr_ints(op, TSR_ATTR_LHS_RAGGED_DIMENSIONS).at[0];
	group = tsr_attr_ints(op, TSR_ATTR_RHS_GROUP_DIMENSIONS);
	summed = mask_of(op, TSR_ATTR_LHS_CONTRACTING_DIMENSIONS) >> ragged & 1;
	batched = mask_of(op, TSR_ATTR_LHS_BATCHING_DIMENSIONS) >> ragged & 1;
	if (group.count != (summed || batched ? 0 : 1))
		refuse(b, op,
		       "it needs one group dimension if the ragged one is free, and otherwise none");

	operands[0] = batched ? op->operands[0] : by_group(b, op, ragged, summed);
	operands[1] = op->operands[1];
	batch = shifted(op, TSR_ATTR_LHS_BATCHING_DIMENSIONS, !batched);
	left = shifted(op, TSR_ATTR_LHS_CONTRACTING_DIMENSIONS, !batched);
	right = shifted(op, TSR_ATTR_RHS_CONTRACTING_DIMENSIONS, 0);
	if (group.count) {
		tsr_dims_add(&left, 0);
		tsr_dims_add(&right, group.at[0]);
	}
	dot = tsr_build(b, TSR_OP_DOT_GENERAL, op->results->type, 2, operands)->op;
	dot->attrs = op->attrs;
	tsr_make_attr(b, dot, TSR_ATTR_LHS_BATCHING_DIMENSIONS, &batch);
	tsr_make_attr(b, dot, TSR_ATTR_LHS_CONTRACTING_DIMENSIONS, &left);
	tsr_make_attr(b, dot, TSR_ATTR_RHS_CONTRACTING_DIMENSIONS, &right);
	result = summed ? move_groups_first(b, dot, batch.rank) : dot->results;
	tsr_op_check(b->module, dot);
	return tsr_become(op, result);
}

void tsr_expand_ragged_dot(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
