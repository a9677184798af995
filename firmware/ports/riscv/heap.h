/* SPDX-License-Identifier: MIT */
/* The firmware's own memory, by the buddy system. */
#ifndef TSR_PORTS_RISCV_HEAP_H
#define TSR_PORTS_RISCV_HEAP_H

#include <stddef.h>
#include <stdint.h>

#include "core/list.h"

/* A block of order n has 2^n grains. */
#define TSR_BUDDY_GRAIN ((size_t)64)
#define TSR_BUDDY_MAX_ORDER 24

struct tsr_buddy {
	char *memory;
	uint8_t *marks; /* for the first grain of each block: its order, and whether it is free */
	unsigned int order; /* of the whole */
	struct tsr_list free[TSR_BUDDY_MAX_ORDER + 1];
};

/* Takes 2^@order aligned grains, and as many @marks. Neither need be zeroed. */
void tsr_buddy_init(struct tsr_buddy *buddy, void *memory, uint8_t *marks, unsigned int order);
/* Zeroed and aligned to a grain, or NULL. */
void *tsr_buddy_alloc(struct tsr_buddy *buddy, size_t size);
void tsr_buddy_free(struct tsr_buddy *buddy, void *memory);

#endif
