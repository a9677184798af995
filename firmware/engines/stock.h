/* SPDX-License-Identifier: MIT */
/* The stock engines, which do all their arithmetic through a struct tsr_simd. */
#ifndef TSR_ENGINES_STOCK_H
#define TSR_ENGINES_STOCK_H

#include "engines/table.h"

tsr_planner tsr_copy_plan;
tsr_planner tsr_loop_plan;
tsr_planner tsr_reduce_plan;
tsr_planner tsr_scan_plan;
tsr_planner tsr_matmul_plan;
tsr_planner tsr_gather_plan;
tsr_planner tsr_scatter_plan;
tsr_planner tsr_sort_plan;
tsr_planner tsr_fft_plan;

extern const struct tsr_engines tsr_engines_baseline;
extern const struct tsr_engines tsr_engines_avx2;
extern const struct tsr_engines tsr_engines_avx512;

#endif
