/* SPDX-License-Identifier: MIT */
/* Lowering reductions. */
#ifndef TSR_COMPILER_LOWER_REDUCE_H
#define TSR_COMPILER_LOWER_REDUCE_H

#include "compiler/lower/values.h"

tsr_lower_fn tsr_lower_reduce, tsr_lower_reduce_window;

/* The vector operation that is the whole of the body of @op, or -1. */
int tsr_plain_reducer(const struct tsr_op *op);

#endif
