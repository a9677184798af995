/* SPDX-License-Identifier: MIT */
/* Lowering operations that move elements to places that data decides. */
#ifndef TSR_COMPILER_LOWER_INDEXING_H
#define TSR_COMPILER_LOWER_INDEXING_H

#include "compiler/lower/values.h"

tsr_lower_fn tsr_lower_gather, tsr_lower_scatter, tsr_lower_sort, tsr_lower_top_k;

#endif
