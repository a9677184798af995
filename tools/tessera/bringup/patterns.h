/* SPDX-License-Identifier: MIT */
/* Testing memory with patterns in which each word tells where it belongs. */
#ifndef TOOL_BRINGUP_PATTERNS_H
#define TOOL_BRINGUP_PATTERNS_H

#include "bringup/ladder.h"

#define PATTERN_BLOCK_SIZE ((uint64_t)256 << 10)

/* Memory under test, which is reached a block or less at a time. */
struct window {
	uint64_t size; /* a multiple of 8 */
	uint64_t *block; /* PATTERN_BLOCK_SIZE bytes of the host's */
	/* Moves @length bytes from @block to @offset, or back. */
	struct tsr_error *(*move)(struct window *window, uint64_t offset, uint64_t length,
				  bool to_card);
	void *context;
};

/* Overwrites the window, or samples of it, and passes the rung or says which bits are wrong. */
struct tsr_error *patterns_test(struct ladder *ladder, struct window *window);

/* Fills @length bytes with what belongs at @offset. Neighbouring rounds are each other's inverse. */
void patterns_fill(uint64_t *words, uint64_t offset, uint64_t length, unsigned int round);

#endif
