/* SPDX-License-Identifier: MIT */
/* From the IR, as the front passes leave it, to a plan. */
#ifndef TSR_COMPILER_LOWER_LOWER_H
#define TSR_COMPILER_LOWER_LOWER_H

#include "compiler/lower/signature.h"
#include "compiler/plan/plan.h"

/* Also chooses the layouts that @signature has left open. Raises. */
void tsr_lower(struct tsr_plan *plan, struct tsr_module *module, struct tsr_signature *signature,
	       bool optimize);

#endif
