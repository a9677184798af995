/* SPDX-License-Identifier: MIT */
/* Choosing which dimensions of a LOOP are the lines of its tiles, and which are the lanes. */
#ifndef TSR_ENGINES_AXES_H
#define TSR_ENGINES_AXES_H

#include "engines/kernel.h"

struct tsr_axes {
	struct tsr_group lines;
	struct tsr_group lanes;
	uint8_t row; /* enum tsr_along, or zero if the row does not matter */
	bool square; /* an operand is contiguous along lines, so tiles should be too */
	int64_t bytes; /* about how much memory the operands cover */
};

struct tsr_axes tsr_axes_choose(const struct tsr_task *task);

#endif
