/* SPDX-License-Identifier: MIT */
/* Where in a plan each array holds a value that may still be read. */
#ifndef TSR_COMPILER_PLAN_LIFETIME_H
#define TSR_COMPILER_PLAN_LIFETIME_H

#include "compiler/plan/plan.h"

/* Past this many spans the smallest gap is closed, which is safe, and keeps the work linear. */
#define TSR_MAX_SPANS 6

/* Positions of steps, both included. */
struct tsr_span {
	uint32_t first, last;
};

/* Spans in order. A loop's state has a gap, from its last read to the MOVE of its next value. */
struct tsr_lifetime {
	struct tsr_array *array; /* NULL if no step uses it */
	int count;
	struct tsr_span spans[TSR_MAX_SPANS];
};

struct tsr_lifetimes {
	struct tsr_lifetime *of; /* by array; only those that can be written have spans */
	struct tsr_step **steps; /* by position */
	uint32_t step_count;
};

/* Numbers the steps. An array that has a host is counted as part of it. */
struct tsr_lifetimes tsr_plan_lifetimes(struct tsr_plan *plan);

void tsr_lifetime_join(struct tsr_lifetime *into, const struct tsr_lifetime *other);

#endif
