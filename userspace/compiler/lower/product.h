/* SPDX-License-Identifier: MIT */
/* Lowering sums of products. */
#ifndef TSR_COMPILER_LOWER_PRODUCT_H
#define TSR_COMPILER_LOWER_PRODUCT_H

#include "compiler/lower/values.h"

tsr_lower_fn tsr_lower_dot_general, tsr_lower_convolution;

#endif
