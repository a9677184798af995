// SPDX-License-Identifier: MIT
/* Growing a stock or an array. */
#include "runtime/stock.h"

#include <string.h>

bool tsr_stock_reserve(struct tsr_stock *stock, size_t size, size_t count)
{
	for (void **link = &stock->first; count; count--, link = *link) {
		if (!*link)
			*link = calloc(1, size);
		if (!*link)
			return false;
	}
	return true;
}

bool tsr_array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	size_t count = needed > 2 * *capacity ? needed : 2 * *capacity;
	void *memory;

	memcpy(&memory, items, sizeof(memory));
	memory = reallocarray(memory, count, item_size);
	if (!memory)
		return false;
	memcpy(items, &memory, sizeof(memory));
	*capacity = count;
	return true;
}
