/* SPDX-License-Identifier: MIT */
/* The first stage in compiling a kernel. */
#ifndef TSR_ENGINES_KERNEL_STEPS_H
#define TSR_ENGINES_KERNEL_STEPS_H

#include "engines/kernel.h"

#define TSR_STEPS_PER_VOP 3

/*
 * Appends the steps for the operations that an output needs, with the stores last, and sums their
 * cost. @values is zeroed, and has an entry for each operation.
 */
void tsr_kernel_translate(struct tsr_kernel *kernel, const struct tsr_kernel_source *source,
			  uint16_t *values);

#endif
