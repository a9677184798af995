/* SPDX-License-Identifier: MIT */
/* A scatter whose order does not matter, as a LOOP. */
#ifndef TSR_COMPILER_LOWER_DEPOSIT_H
#define TSR_COMPILER_LOWER_DEPOSIT_H

#include "compiler/lower/values.h"

/*
 * Lowers the scatter @op, and returns true, unless it needs a SCATTER. @windows are those of a
 * tensor that is laid out as @target is; both are only looked at for their strides and indices.
 */
bool tsr_lower_deposit(struct tsr_lowering *l, const struct tsr_op *op, struct tsr_view target,
		       struct tsr_view windows);

#endif
