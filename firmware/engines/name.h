/* SPDX-License-Identifier: MIT */
/* Comparing names, since the firmware takes only the mem* functions from a C library. */
#ifndef TSR_ENGINES_NAME_H
#define TSR_ENGINES_NAME_H

#include <stdbool.h>

static inline bool tsr_same_name(const char *a, const char *b)
{
	while (*a && *a == *b) {
		a++;
		b++;
	}
	return *a == *b;
}

#endif
