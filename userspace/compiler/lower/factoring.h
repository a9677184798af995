/* SPDX-License-Identifier: MIT */
/* Factorisations and solves. */
#ifndef TSR_COMPILER_LOWER_FACTORING_H
#define TSR_COMPILER_LOWER_FACTORING_H

#include "compiler/lower/values.h"

tsr_lower_fn tsr_lower_factor;

#endif
