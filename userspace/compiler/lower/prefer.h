/* SPDX-License-Identifier: MIT */
/* The order of dimensions in which a value's first user would like to find it. */
#ifndef TSR_COMPILER_LOWER_PREFER_H
#define TSR_COMPILER_LOWER_PREFER_H

#include "compiler/ir/ir.h"

struct tsr_preference {
	bool stated;
	uint8_t major_to_minor[TSR_IR_MAX_RANK];
};

/* A table by value id, in scratch memory. */
struct tsr_preference *tsr_find_preferences(struct tsr_module *module);

#endif
