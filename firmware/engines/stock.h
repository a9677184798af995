/* SPDX-License-Identifier: MIT */
/* The stock engines, which do all their arithmetic through a struct tsr_simd. */
#ifndef TSR_ENGINES_STOCK_H
#define TSR_ENGINES_STOCK_H

#include "engines/table.h"

tsr_planner tsr_copy_plan;

extern const struct tsr_engines tsr_engines_baseline;
extern const struct tsr_engines tsr_engines_avx2;
extern const struct tsr_engines tsr_engines_avx512;

#endif
