/* SPDX-License-Identifier: MIT */
/* The forms of the operations in a kernel. */
#ifndef TSR_ENGINES_VOP_H
#define TSR_ENGINES_VOP_H

#include <tessera/isa.h>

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

#endif
