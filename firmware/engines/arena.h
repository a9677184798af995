/* SPDX-License-Identifier: MIT */
/* Memory for a program's plans, which is freed all at once. */
#ifndef TSR_ENGINES_ARENA_H
#define TSR_ENGINES_ARENA_H

#include "engines/engine.h"

struct tsr_fw_arena {
	struct tsr_fw_heap *heap;
	struct tsr_fw_arena_block *last;
	size_t used; /* of the last block */
	size_t size;
	size_t total; /* of all blocks */
	bool failed; /* an allocation has returned NULL */
};

/* Zeroed and aligned to 8 bytes, or NULL. */
void *tsr_fw_arena_alloc(struct tsr_fw_arena *arena, size_t size);
/* What @total would be after that. */
size_t tsr_fw_arena_total_after(const struct tsr_fw_arena *arena, size_t size);
void tsr_fw_arena_free(struct tsr_fw_arena *arena);

#endif
