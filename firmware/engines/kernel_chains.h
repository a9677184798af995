/* SPDX-License-Identifier: MIT */
/* The stages in compiling a kernel that join its steps in chains. */
#ifndef TSR_ENGINES_KERNEL_CHAINS_H
#define TSR_ENGINES_KERNEL_CHAINS_H

#include "engines/kernel.h"

/*
 * Drops unused steps, and brings forward those that would come between links. @spare has room for
 * as many steps, and @places for as many numbers.
 */
void tsr_kernel_reorder(struct tsr_kernel *kernel, struct tsr_step *spare, uint16_t *places);

/* Sets @link of each step that is to be in a chain, and @continues of all but the first. */
void tsr_kernel_find_chains(struct tsr_kernel *kernel);

/* Once the steps have slots. False if memory ran out. */
bool tsr_kernel_make_chains(struct tsr_kernel *kernel, struct tsr_fw_arena *arena,
			    const uint16_t *last_use, uint16_t *spare);

#endif
