/* SPDX-License-Identifier: MIT */
/* Making one step of two. The passes that use this decide where the result may stand. */
#ifndef TSR_COMPILER_PLAN_MERGE_H
#define TSR_COMPILER_PLAN_MERGE_H

#include "compiler/plan/plan.h"

struct tsr_merger {
	struct tsr_plan *plan;
	uint32_t *reads; /* by array: the views that read it. At zero it need not be written. */
};

void tsr_merger_init(struct tsr_merger *merger, struct tsr_plan *plan);

/*
 * Merges the two steps into @into, which is one of them, if that is possible and pays. Nothing
 * between them may stop the other from moving there. Returns whether it did.
 */
bool tsr_merge(struct tsr_merger *merger, struct tsr_step *earlier, struct tsr_step *later,
	       struct tsr_step *into);

/* The step that now does the work of @step. */
struct tsr_step *tsr_step_current(struct tsr_step *step);

#endif
