/* SPDX-License-Identifier: MIT */
/* Seeded choices. */
#ifndef SELFTESTS_CHAOS_DICE_H
#define SELFTESTS_CHAOS_DICE_H

#include <stdint.h>
#include <stdlib.h>

static inline uint32_t roll(uint32_t sides)
{
	return (uint32_t)lrand48() % sides;
}

/* Mostly near what a real field holds, or at an edge. */
static inline uint32_t odd_word(void)
{
	switch (roll(12)) {
	case 0:
		return (uint32_t)mrand48();
	case 1:
		return UINT32_MAX - roll(2);
	case 2:
		return 1u << roll(32);
	case 3:
	case 4:
		return roll(8) << 16 | roll(4);
	case 5:
	case 6:
	case 7:
		return roll(8);
	default:
		return 0;
	}
}

#endif
