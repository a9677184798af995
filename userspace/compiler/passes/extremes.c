// SPDX-License-Identifier: MIT
/*
 * The position of a greatest or least element. Front ends write that as a reduction of values and
 * positions together. Here it becomes two plain reductions, which fuse and are far quicker: the
 * extreme, and then the least position that has it.
 */
#include "compiler/ir/element.h"
#include "compiler/ir/make.h"
#include "compiler/passes/rewrites.h"

#define MAX_LENGTH INT32_MAX

/* The arguments of the body. */
enum {
	VALUE,
	POSITION,
	OTHER_VALUE,
	OTHER_POSITION
};

static bool is_made_by(const struct tsr_value *value, enum tsr_opcode code)
{
	return value->op && value->op->code == code;
}

static bool compares(const struct tsr_value *value, enum tsr_comparison direction,
		     const struct tsr_value *a, const struct tsr_value *b)
{
	return is_made_by(value, TSR_OP_COMPARE) && value->op->operands[0] == a &&
	       value->op->operands[1] == b &&
	       tsr_attr_int(value->op, TSR_ATTR_COMPARISON_DIRECTION) == direction &&
	       tsr_attr_int(value->op, TSR_ATTR_COMPARE_TYPE) != TSR_ORDER_TOTAL;
}

/* The two operands of the "or" on which result @index picks its first argument; or NULL. */
static struct tsr_value *const *reasons_for(const struct tsr_region *body, int index)
{
	const struct tsr_value *result = body->last->operands[index];

	if (!is_made_by(result, TSR_OP_SELECT) || result->op->operands[1] != &body->args[index] ||
	    result->op->operands[2] != &body->args[2 + index] ||
	    !is_made_by(result->op->operands[0], TSR_OP_OR))
		return NULL;
	return result->op->operands[0]->op->operands;
}

/* Whether a value wins if it is @beyond the other or is NaN, and a tie goes to the lesser position. */
static bool picks_first_extreme(const struct tsr_region *body, enum tsr_comparison beyond)
{
	struct tsr_value *const *wins = reasons_for(body, VALUE);
	struct tsr_value *const *leads = reasons_for(body, POSITION);
	const struct tsr_value *args = body->args;

	return wins && leads && compares(wins[0], beyond, &args[VALUE], &args[OTHER_VALUE]) &&
	       compares(wins[1], TSR_DIR_NE, &args[VALUE], &args[VALUE]) &&
	       leads[0] == body->last->operands[VALUE]->op->operands[0] &&
	       is_made_by(leads[1], TSR_OP_AND) &&
	       compares(leads[1]->op->operands[0], TSR_DIR_EQ, &args[VALUE], &args[OTHER_VALUE]) &&
	       compares(leads[1]->op->operands[1], TSR_DIR_LT, &args[POSITION],
			&args[OTHER_POSITION]);
}

/* The extreme itself must be unused, since the two ways may differ in the sign of a zero. */
static bool counts_along_its_axis(const struct tsr_op *op)
{
	struct tsr_ints axes = tsr_attr_ints(op, TSR_ATTR_DIMENSIONS);
	const struct tsr_value *positions = op->operands[POSITION];
	const struct tsr_literal *start = tsr_value_literal(op->operands[2 + POSITION]);
	const struct tsr_ir_type *type = positions->type;

	return !op->results[VALUE].uses && axes.count == 1 && is_made_by(positions, TSR_OP_IOTA) &&
	       tsr_attr_int(positions->op, TSR_ATTR_IOTA_DIMENSION) == axes.at[0] &&
	       (type->element == TSR_S32 || type->element == TSR_S64) && type->count &&
	       type->dims[axes.at[0]] <= MAX_LENGTH && start && !tsr_literal_bits(start, 0) &&
	       op->results[POSITION].type->element == type->element &&
	       op->results[VALUE].type->element == op->operands[VALUE]->type->element;
}

static struct tsr_value *is_extreme(struct tsr_builder *b, struct tsr_value *x,
				    struct tsr_value *extreme)
{
	struct tsr_value *equal = tsr_make_compare(b, TSR_DIR_EQ, x, extreme);

	if (tsr_types[x->type->element].kind != TSR_KIND_FLOAT)
		return equal;
	return tsr_make_binary(b, TSR_OP_OR, equal, tsr_make_compare(b, TSR_DIR_NE, x, x));
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	struct tsr_value *x, *start, *extreme, *positions, *found, *at_start;
	const struct tsr_ir_type *type;
	uint32_t axis;
	bool greatest;

	if (op->code != TSR_OP_REDUCE || op->result_count != 2 || !counts_along_its_axis(op))
		return false;
	x = op->operands[VALUE];
	greatest = picks_first_extreme(op->regions, TSR_DIR_GT);
	if (tsr_element_class(x->type->element) == TSR_TRAIT_COMPLEX ||
	    (!greatest && !picks_first_extreme(op->regions, TSR_DIR_LT)))
		return false;
	axis = 1u << tsr_attr_ints(op, TSR_ATTR_DIMENSIONS).at[0];
	start = op->operands[2 + VALUE];
	extreme = tsr_make_reduce(b, greatest ? TSR_OP_MAX : TSR_OP_MIN, x, start, axis);

	type = tsr_retype(b->module, x->type, TSR_S32);
	found = tsr_make_broadcast(b, extreme, x->type, tsr_first_dims(type->rank) & ~axis);
	positions = tsr_make_select(b, is_extreme(b, x, found),
				    tsr_make_iota(b, type, __builtin_ctz(axis)),
				    tsr_make_number(b, type, MAX_LENGTH));
	found = tsr_make_reduce(b, TSR_OP_MIN, positions, tsr_make_scalar(b, TSR_S32, MAX_LENGTH),
				axis);

	/* The start counts as coming first, with position zero. */
	at_start = is_extreme(b, tsr_make_broadcast(b, start, extreme->type, 0), extreme);
	found = tsr_make_select(b, at_start, tsr_make_bits(b, found->type, 0), found);
	found = tsr_make_convert(b, found, op->results[POSITION].type->element);
	return tsr_become_all(op, (struct tsr_value *[]){ extreme, found });
}

void tsr_pass_extremes(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
