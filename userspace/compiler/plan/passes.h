/* SPDX-License-Identifier: MIT */
/* The passes over a plan, in the order in which they run. Each may raise. */
#ifndef TSR_COMPILER_PLAN_PASSES_H
#define TSR_COMPILER_PLAN_PASSES_H

#include "compiler/plan/plan.h"

/* Removes the steps whose results nothing reads, and such results of the other loops. */
void tsr_plan_sweep(struct tsr_plan *plan);

/* Fuses producers into their consumers. Optional. */
void tsr_plan_fuse(struct tsr_plan *plan);

/* Has readers compute a value again where that is cheaper than storing it. Optional. */
void tsr_plan_recompute(struct tsr_plan *plan);

/* Cuts a loop that reads concatenations in pieces that read their parts. Optional. */
void tsr_plan_splice(struct tsr_plan *plan);

/* Fuses a loop into an earlier step over the same domain. Optional. */
void tsr_plan_gather_siblings(struct tsr_plan *plan);

/* Makes one step on scalars of each run of tiny loops in a while loop. Optional. */
void tsr_plan_unroll(struct tsr_plan *plan);

/* Makes a GATHER of each loop that only looks rows up. Optional. */
void tsr_plan_copy_rows(struct tsr_plan *plan);

/* Orders and merges each step's dimensions, and gives each operand only its own. */
void tsr_plan_arrange(struct tsr_plan *plan);

/* Lets arrays share memory where that saves a MOVE, or lets a loop work in place. Optional. */
void tsr_plan_coalesce(struct tsr_plan *plan);

/* Gives each scratch array an offset. With @reuse, a dead array's memory serves again. */
void tsr_plan_allocate(struct tsr_plan *plan, bool reuse);

#endif
