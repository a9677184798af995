// SPDX-License-Identifier: MIT
/* The engines of a chip that has none of its own. A port replaces this file. */
#include "engines/own.h"

/* Weak, so that a port can also be linked in front of objects that are already built. */
__attribute__((weak)) struct tsr_engines tsr_engines_own(const struct tsr_engines *stock)
{
	return *stock;
}
