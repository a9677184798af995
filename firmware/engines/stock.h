/* SPDX-License-Identifier: MIT */
/* The stock engines, which do all their arithmetic through a struct tsr_simd. */
#ifndef TSR_ENGINES_STOCK_H
#define TSR_ENGINES_STOCK_H

#include "engines/table.h"

tsr_planner tsr_engine_copy;
tsr_planner tsr_engine_loop;
tsr_planner tsr_engine_reduce;
tsr_planner tsr_engine_scan;
tsr_planner tsr_engine_matmul;
tsr_planner tsr_engine_gather;
tsr_planner tsr_engine_scatter;
tsr_planner tsr_engine_sort;
tsr_planner tsr_engine_fft;
tsr_planner tsr_engine_factor;

extern const struct tsr_engines tsr_engines_baseline;
extern const struct tsr_engines tsr_engines_avx2;
extern const struct tsr_engines tsr_engines_avx512;
extern const struct tsr_engines tsr_engines_avx512vnni;
extern const struct tsr_engines tsr_engines_avx512bf16;

#endif
