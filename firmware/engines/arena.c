// SPDX-License-Identifier: MIT
/* Memory for a program's plans, which is freed all at once. */
#include "engines/arena.h"

#include "engines/count.h"

#define FIRST_BLOCK 2048
#define LARGEST_BLOCK (256 << 10)

struct tsr_fw_arena_block {
	struct tsr_fw_arena_block *previous;
	uint64_t words[];
};

size_t tsr_fw_arena_total_after(const struct tsr_fw_arena *arena, size_t size)
{
	size_t usual = tsr_within(2 * (int64_t)arena->size, FIRST_BLOCK, LARGEST_BLOCK);

	size = tsr_whole((int64_t)size, sizeof(uint64_t));
	if (arena->last && size <= arena->size - arena->used)
		return arena->total;
	return arena->total + (size > usual ? size : usual);
}

void *tsr_fw_arena_alloc(struct tsr_fw_arena *arena, size_t size)
{
	size_t room = tsr_fw_arena_total_after(arena, size) - arena->total;

	size = tsr_whole((int64_t)size, sizeof(uint64_t));
	if (room) {
		struct tsr_fw_arena_block *block;

		block = arena->heap->alloc(arena->heap, sizeof(*block) + room);
		if (!block) {
			arena->failed = true;
			return NULL;
		}
		block->previous = arena->last;
		arena->last = block;
		arena->size = room;
		arena->total += room;
		arena->used = 0;
	}
	arena->used += size;
	return (char *)arena->last->words + arena->used - size;
}

void tsr_fw_arena_free(struct tsr_fw_arena *arena)
{
	while (arena->last) {
		struct tsr_fw_arena_block *block = arena->last;

		arena->last = block->previous;
		arena->heap->free(arena->heap, block);
	}
}
