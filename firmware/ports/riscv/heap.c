// SPDX-License-Identifier: MIT
/*
 * The firmware's own memory, by the buddy system. The C library's allocator searches one list of
 * all holes, so a user with many small objects could hold up the heartbeat.
 */
#include "ports/riscv/heap.h"

#include <string.h>

#define FREE 0x80

static struct tsr_list *block_at(const struct tsr_buddy *buddy, size_t grain)
{
	return (void *)(buddy->memory + grain * TSR_BUDDY_GRAIN);
}

static size_t grain_of(const struct tsr_buddy *buddy, const void *block)
{
	return (size_t)((const char *)block - buddy->memory) / TSR_BUDDY_GRAIN;
}

static void offer(struct tsr_buddy *buddy, size_t grain, unsigned int order)
{
	buddy->marks[grain] = FREE | order;
	tsr_list_insert_after(&buddy->free[order], block_at(buddy, grain));
}

void tsr_buddy_init(struct tsr_buddy *buddy, void *memory, uint8_t *marks, unsigned int order)
{
	buddy->memory = memory;
	buddy->marks = marks;
	buddy->order = order;
	for (unsigned int i = 0; i <= order; i++)
		tsr_list_init(&buddy->free[i]);
	offer(buddy, 0, order);
}

void *tsr_buddy_alloc(struct tsr_buddy *buddy, size_t size)
{
	unsigned int wanted = 0, order;
	struct tsr_list *block;
	size_t grain;

	while (wanted <= buddy->order && TSR_BUDDY_GRAIN << wanted < size)
		wanted++;
	for (order = wanted; order <= buddy->order && tsr_list_empty(&buddy->free[order]); order++)
		;
	if (order > buddy->order)
		return NULL;

	block = buddy->free[order].next;
	tsr_list_remove(block);
	grain = grain_of(buddy, block);
	while (order-- > wanted)
		offer(buddy, grain + ((size_t)1 << order), order);
	buddy->marks[grain] = wanted;
	return memset(block, 0, size);
}

void tsr_buddy_free(struct tsr_buddy *buddy, void *memory)
{
	unsigned int order;
	size_t grain;

	if (!memory)
		return;
	grain = grain_of(buddy, memory);
	for (order = buddy->marks[grain]; order < buddy->order; order++) {
		size_t other = grain ^ (size_t)1 << order;

		if (buddy->marks[other] != (FREE | order))
			break;
		tsr_list_remove(block_at(buddy, other));
		grain &= other;
	}
	offer(buddy, grain, order);
}
