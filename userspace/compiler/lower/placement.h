/* SPDX-License-Identifier: MIT */
/* Where each MATMUL reads its factors. */
#ifndef TSR_COMPILER_LOWER_PLACEMENT_H
#define TSR_COMPILER_LOWER_PLACEMENT_H

#include "compiler/plan/plan.h"

/*
 * Reads a tiled argument where it lies, and packs the weights of a loop before it starts. It is
 * optional, and takes the plan as the lowering left it.
 */
void tsr_place_factors(struct tsr_plan *plan);

#endif
