// SPDX-License-Identifier: MIT
/*
 * Narrowing: element-wise work of which only one slice is used is done on slices of its operands.
 * It is then less, and fuses with its user.
 */
#include "compiler/ir/make.h"
#include "compiler/passes/rewrites.h"

/* What the users of a value take of it. */
struct demand {
	const struct tsr_op *slice; /* one that takes the same part as all the others */
	bool whole;
};

static const enum tsr_attr_key bounds[] = { TSR_ATTR_START_INDICES, TSR_ATTR_LIMIT_INDICES,
					    TSR_ATTR_STRIDES };

static bool take_the_same(const struct tsr_op *a, const struct tsr_op *b)
{
	for (int i = 0; i < 3; i++) {
		struct tsr_ints x = tsr_attr_ints(a, bounds[i]), y = tsr_attr_ints(b, bounds[i]);

		if (x.count && memcmp(x.at, y.at, x.count * sizeof(*x.at)) != 0)
			return false;
	}
	return true;
}

/* Complex values are left only at the edges of a program, where they cannot be sliced. */
static bool is_real_work(const struct tsr_op *op)
{
	return op && tsr_op_is(op, TSR_TRAIT_EACH) && op->code != TSR_OP_COMPLEX &&
	       tsr_element_class(op->operands[0]->type->element) != TSR_TRAIT_COMPLEX;
}

/* The slice to which @op is narrowed, or NULL. */
static const struct tsr_op *narrowed_to(const struct demand *demands, const struct tsr_op *op)
{
	if (!is_real_work(op) || demands[op->results->id].whole)
		return NULL;
	return demands[op->results->id].slice;
}

/* Backwards, so that all the users of a value come before it. */
static void find_demands(struct demand *demands, const struct tsr_region *region)
{
	for (const struct tsr_op *op = region->last; op; op = op->prev) {
		const struct tsr_op *slice =
			op->code == TSR_OP_SLICE ? op : narrowed_to(demands, op);

		for (int i = 0; i < op->operand_count; i++) {
			struct demand *demand = &demands[op->operands[i]->id];

			if (!slice || !op->operands[i]->type->rank ||
			    !slice->results->type->count ||
			    (demand->slice && !take_the_same(demand->slice, slice)))
				demand->whole = true;
			demand->slice = slice;
		}
		for (int i = 0; i < op->region_count; i++)
			find_demands(demands, &op->regions[i]);
	}
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *demands)
{
	const struct tsr_op *slice = narrowed_to(demands, op);

	/* Its users must still see a value that was not narrowed, so it stays, and does nothing. */
	if (op->code == TSR_OP_SLICE && narrowed_to(demands, op->operands[0]->op)) {
		op->code = TSR_OP_RESHAPE;
		op->attrs = NULL;
	}
	if (!slice)
		return false;
	for (int i = 0; i < op->operand_count; i++) {
		struct tsr_value *operand = op->operands[i];

		if (operand->type->rank && !narrowed_to(demands, operand->op))
			op->operands[i] =
				tsr_make_slice(b, operand, tsr_attr_ints(slice, bounds[0]).at,
					       tsr_attr_ints(slice, bounds[1]).at,
					       tsr_attr_ints(slice, bounds[2]).at);
	}
	op->results->type = tsr_retype(b->module, slice->results->type, op->results->type->element);
	return false;
}

void tsr_pass_narrow(struct tsr_module *module)
{
	struct demand *demands = TSR_SCRATCH(module, struct demand, module->value_count);

	find_demands(demands, &module->entry->body);
	tsr_rewrite(module, &module->entry->body, visit, demands);
}
