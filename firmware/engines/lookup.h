/* SPDX-License-Identifier: MIT */
/* A kernel's lookups and deposits. */
#ifndef TSR_ENGINES_LOOKUP_H
#define TSR_ENGINES_LOOKUP_H

#include "engines/kernel.h"

/* Fills @value, the register of @step, for @tile. @positions are somewhere else. */
void tsr_look_up(const struct tsr_frame *frame, const struct tsr_step *step,
		 const struct tsr_tile *tile, const struct tsr_grid *positions,
		 const struct tsr_grid *value);

void tsr_deposit(const struct tsr_frame *frame, const struct tsr_step *step,
		 const struct tsr_tile *tile, const struct tsr_grid *positions,
		 const struct tsr_grid *value);

#endif
