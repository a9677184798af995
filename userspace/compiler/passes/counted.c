// SPDX-License-Identifier: MIT
/* Recognising a loop that counts up from one constant to another. */
#include "compiler/passes/counted.h"

#include "compiler/ir/element.h"
#include "layout/type.h"

#define MAX_COUNTER ((int64_t)1 << 30) /* far from where any counter of 32 bits or more wraps */

bool tsr_is_modest_integer(const struct tsr_value *value, int64_t *number)
{
	const struct tsr_literal *literal = tsr_value_literal(value);
	const struct tsr_type_info *type = &tsr_types[value->type->element];

	if (!literal || value->type->rank || type->kind != TSR_KIND_SIGNED || type->bits < 32)
		return false;
	*number = tsr_literal_int(literal, 0);
	return *number > -MAX_COUNTER && *number < MAX_COUNTER;
}

struct tsr_counting tsr_loop_counting(const struct tsr_op *loop)
{
	const struct tsr_region *cond = &loop->regions[0], *body = &loop->regions[1];
	const struct tsr_op *test = cond->last->operands[0]->op, *next;
	int64_t first, limit, step;
	int counter;

	if (!test || test->code != TSR_OP_COMPARE ||
	    tsr_attr_int(test, TSR_ATTR_COMPARISON_DIRECTION) != TSR_DIR_LT)
		return (struct tsr_counting){ 0 };
	counter = test->operands[0]->index;
	if (counter >= cond->arg_count || test->operands[0] != &cond->args[counter])
		return (struct tsr_counting){ 0 };
	next = body->last->operands[counter]->op;
	if (!next || next->code != TSR_OP_ADD || next->operands[0] != &body->args[counter] ||
	    !tsr_is_modest_integer(next->operands[1], &step) || step < 1 ||
	    !tsr_is_modest_integer(loop->operands[counter], &first) ||
	    !tsr_is_modest_integer(test->operands[1], &limit))
		return (struct tsr_counting){ 0 };
	return (struct tsr_counting){ (limit - first + step - 1) / step, first, step, counter };
}
