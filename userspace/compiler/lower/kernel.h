/* SPDX-License-Identifier: MIT */
/* A region that computes on scalars, as the kernel of a REDUCE, SCAN, SCATTER or SORT. */
#ifndef TSR_COMPILER_LOWER_KERNEL_H
#define TSR_COMPILER_LOWER_KERNEL_H

#include "compiler/lower/values.h"

#define TSR_MAX_LANES (TSR_ISA_MAX_OPERANDS / 3)

/*
 * These instructions work on several tensors in step: lanes. A kernel has no other inputs, so each
 * scalar that the region takes from outside gets a lane of its own, after those of the operation.
 */
struct tsr_lanes {
	int own, count;
	const struct tsr_value *captured[TSR_MAX_LANES]; /* from [own] on */
	struct tsr_node *results[TSR_MAX_LANES]; /* of the kernel; a comparator has only one */
};

/* The scalar of a captured lane, repeated to the dimensions of @like. */
struct tsr_view tsr_lanes_captured(struct tsr_lowering *l, const struct tsr_lanes *lanes, int lane,
				   const struct tsr_view *like);

void tsr_lanes_find(struct tsr_lowering *l, const struct tsr_op *op, int own,
		    struct tsr_lanes *lanes);

/* Fills in the results. Call it just before making the step, which is charged for the nodes. */
void tsr_lanes_lower(struct tsr_lowering *l, const struct tsr_op *op, struct tsr_lanes *lanes);

#endif
