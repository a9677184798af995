/* SPDX-License-Identifier: MIT */
/* The forms of the operations in a kernel. */
#ifndef TSR_ENGINES_VOP_H
#define TSR_ENGINES_VOP_H

#include "engines/table.h"

/* How many of a, b and c are operands. */
static inline unsigned int tsr_vop_arity(enum tsr_isa_vop_code code)
{
	switch (code) {
	case TSR_VOP_INPUT:
	case TSR_VOP_CONSTANT:
		return 0;
	case TSR_VOP_SELECT:
		return 3;
	case TSR_VOP_EQ ... TSR_VOP_POW:
	case TSR_VOP_AND ... TSR_VOP_SAR:
	case TSR_VOP_ATAN2:
	case TSR_VOP_LOOKUP:
	case TSR_VOP_DEPOSIT:
		return 2;
	default:
		return 1;
	}
}

static inline unsigned int tsr_vop_operand(const struct tsr_isa_vop *vop, unsigned int i)
{
	if (i == 0)
		return vop->a;
	return i == 1 ? vop->b : vop->c;
}

/* The operation that gives the output of a kernel that has only one. */
static inline const struct tsr_isa_vop *tsr_task_result(const struct tsr_task *task)
{
	const struct tsr_isa_vop *vop = task->kernel;

	while (vop->code != TSR_VOP_OUTPUT)
		vop++;
	return &task->kernel[vop->a];
}

/*
 * The operation that is the whole of a kernel that combines pairs of values, if it is one that a
 * reduction may have, on one pair in their own type. Otherwise TSR_VOP_INPUT.
 */
static inline enum tsr_isa_vop_code tsr_task_sole_operation(const struct tsr_task *task)
{
	const struct tsr_isa_vop *vop = tsr_task_result(task), *a, *b;

	switch (vop->code) {
	case TSR_VOP_ADD:
	case TSR_VOP_MUL:
	case TSR_VOP_MIN ... TSR_VOP_MAX:
	case TSR_VOP_AND ... TSR_VOP_XOR:
		break;
	default:
		return TSR_VOP_INPUT;
	}
	a = &task->kernel[vop->a];
	b = &task->kernel[vop->b];
	if (task->instr->num_outputs > 1 || task->operands->type != vop->type ||
	    a->code != TSR_VOP_INPUT || b->code != TSR_VOP_INPUT || a->imm == b->imm)
		return TSR_VOP_INPUT;
	return vop->code;
}

#endif
