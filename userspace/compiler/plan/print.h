/* SPDX-License-Identifier: MIT */
/* Writing a plan for people to read. */
#ifndef TSR_COMPILER_PLAN_PRINT_H
#define TSR_COMPILER_PLAN_PRINT_H

#include <stdio.h>

#include "compiler/plan/plan.h"

extern const char *const tsr_step_names[TSR_STEP_COUNT];
extern const char *const tsr_vop_names[TSR_VOP_NUM_CODES];

/* "f32[2:3,3:1]": each dimension's size and stride. */
void tsr_print_dims(FILE *out, enum tsr_isa_type type, int rank, const struct tsr_isa_dim *dims);

/* Numbers the steps. Never raises. */
void tsr_plan_print(struct tsr_plan *plan, FILE *out);

#endif
