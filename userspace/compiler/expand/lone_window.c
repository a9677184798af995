// SPDX-License-Identifier: MIT
/*
 * A scatter of a single window, as JAX makes of x.at[a:b].add(y), becomes element-wise work on a
 * slice and an update of that slice, which can fuse.
 */
#include "compiler/expand/expand.h"

#define MOST_MOVING 512 /* elements of a window whose place is not known: it takes two passes */
#define MAX_SEARCHED 256 /* operations, for whether it is known */

/* Whether folding will make a constant of @value. */
static bool is_known(const struct tsr_value *value, int *budget)
{
	const struct tsr_op *op = value->op;

	if (!op || op->region_count || tsr_op_is_effect(op) || --*budget < 0)
		return false;
	for (int i = 0; i < op->operand_count; i++)
		if (!is_known(op->operands[i], budget))
			return false;
	return true;
}

static bool is_listed(struct tsr_ints list, int64_t value)
{
	for (int i = 0; i < list.count; i++)
		if (list.at[i] == value)
			return true;
	return false;
}

/* The sizes of a window, by dimension of the operand. False unless it is all of the updates. */
static bool find_window(const struct tsr_op *op, struct tsr_dims *sizes)
{
	struct tsr_ints window = tsr_attr_ints(op, TSR_ATTR_UPDATE_WINDOW_DIMS);
	const struct tsr_ir_type *updates = op->operands[2]->type;
	int64_t count = 1;

	*sizes = tsr_dims_of(op->results->type);
	for (int d = 0, next = 0; d < sizes->rank; d++) {
		bool absent = is_listed(tsr_attr_ints(op, TSR_ATTR_INSERTED_WINDOW_DIMS), d) ||
			      is_listed(tsr_attr_ints(op, TSR_ATTR_INPUT_BATCHING_DIMS), d);

		sizes->at[d] = absent ? 1 : updates->dims[window.at[next++]];
		count *= sizes->at[d];
	}
	return count == updates->count;
}

/* Fills in @starts, and returns whether the window lies inside the operand. */
static struct tsr_value *find_starts(struct tsr_builder *b, const struct tsr_op *op,
				     const struct tsr_dims *sizes, struct tsr_value **starts)
{
	struct tsr_ints indexed = tsr_attr_ints(op, TSR_ATTR_SCATTER_DIMS_TO_OPERAND_DIMS);
	struct tsr_value *all =
		tsr_make_reshape(b, op->operands[1], 1, &(int64_t){ indexed.count });
	struct tsr_value *inside = tsr_make_scalar(b, TSR_PRED, 1);

	for (int i = 0; i < indexed.count; i++) {
		int64_t d = indexed.at[i], last = op->results->type->dims[d] - sizes->at[d];
		struct tsr_value *start;

		start = tsr_make_reshape(b, tsr_make_range(b, all, 0, i, i + 1), 0, NULL);
		starts[d] = tsr_make_convert(b, start, TSR_S64);
		start = tsr_make_bitcast(b, starts[d], TSR_U64);
		inside = tsr_make_binary(b, TSR_OP_AND, inside,
					 tsr_make_compare(b, TSR_DIR_LE, start,
							  tsr_make_bits(b, start->type, last)));
	}
	return inside;
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	struct tsr_value *starts[TSR_IR_MAX_RANK] = { 0 }, *inside, *old, *update;
	struct tsr_dims sizes;

	if (op->code != TSR_OP_SCATTER || op->result_count != 1 || !op->results->type->count ||
	    !op->operands[2]->type->count || !find_window(op, &sizes))
		return false;
	if (op->operands[2]->type->count > MOST_MOVING &&
	    !is_known(op->operands[1], &(int){ MAX_SEARCHED }))
		return false;
	inside = find_starts(b, op, &sizes, starts);
	old = tsr_make_dynamic_slice(b, op->operands[0], starts, sizes.at);
	update = tsr_make_reshape(b, op->operands[2], sizes.rank, sizes.at);
	update = tsr_apply_region(b, op->regions, (struct tsr_value *[]){ old, update });
	update = tsr_make_select(b, tsr_make_broadcast(b, inside, old->type, 0), update, old);
	return tsr_become(op, tsr_make_update(b, op->operands[0], update, starts));
}

void tsr_expand_lone_window(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
