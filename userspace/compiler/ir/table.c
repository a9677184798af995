// SPDX-License-Identifier: MIT
/* The hash table: open addressing, at most half full. */
#include "compiler/ir/table.h"

#include <xxhash.h>

#include "compiler/ir/ir.h"

struct tsr_table_slot {
	uint64_t hash;
	void *item;
};

uint64_t tsr_hash(const void *data, size_t size, uint64_t seed)
{
	return XXH3_64bits_withSeed(data, size, seed);
}

void *tsr_table_find(const struct tsr_table *table, uint64_t hash, tsr_table_match *match,
		     const void *key)
{
	if (!table->count)
		return NULL;
	for (size_t i = hash;; i++) {
		const struct tsr_table_slot *slot = &table->slots[i & (table->capacity - 1)];

		if (!slot->item || (slot->hash == hash && match(slot->item, key)))
			return slot->item;
	}
}

static void place(struct tsr_table *table, struct tsr_table_slot slot)
{
	size_t mask = table->capacity - 1, i = slot.hash & mask;

	while (table->slots[i].item)
		i = (i + 1) & mask;
	table->slots[i] = slot;
}

static void grow(struct tsr_module *module, struct tsr_table *table)
{
	const struct tsr_table old = *table;
	size_t capacity = old.capacity ? 2 * old.capacity : 64;

	table->slots = old.lasting ? TSR_NEW(module, struct tsr_table_slot, capacity) :
				     TSR_SCRATCH(module, struct tsr_table_slot, capacity);
	table->capacity = capacity;
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].item)
			place(table, old.slots[i]);
}

void tsr_table_add(struct tsr_module *module, struct tsr_table *table, uint64_t hash, void *item)
{
	if (2 * table->count >= table->capacity)
		grow(module, table);
	place(table, (struct tsr_table_slot){ hash, item });
	table->count++;
}
