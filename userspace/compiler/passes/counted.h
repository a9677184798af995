/* SPDX-License-Identifier: MIT */
/* Recognising a loop that counts up from one constant to another. */
#ifndef TSR_COMPILER_PASSES_COUNTED_H
#define TSR_COMPILER_PASSES_COUNTED_H

#include "compiler/ir/ir.h"

struct tsr_counting {
	int64_t trips; /* not above zero for any other loop */
	int64_t first, step;
	int counter; /* its place in the state */
};

struct tsr_counting tsr_loop_counting(const struct tsr_op *loop);

/* Whether @value is a constant scalar, far from where any integer of its type wraps. */
bool tsr_is_modest_integer(const struct tsr_value *value, int64_t *number);

#endif
