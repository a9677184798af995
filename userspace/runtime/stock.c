// SPDX-License-Identifier: MIT
/* Growing an array. */
#include "runtime/stock.h"

#include <string.h>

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
