/* SPDX-License-Identifier: MIT */
/* Host memory that is used again, so that a launch in steady state never calls malloc(). */
#ifndef TSR_RUNTIME_STOCK_H
#define TSR_RUNTIME_STOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define TSR_CONTAINER_OF(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Spare objects of one size, linked through their first word. The caller serialises its use. */
struct tsr_stock {
	void *first;
};

/* The object is zeroed if it is new. Otherwise all but its first word is as it was left. */
static inline void *tsr_stock_get(struct tsr_stock *stock, size_t size)
{
	void **object = stock->first;

	if (!object)
		return calloc(1, size);
	stock->first = *object;
	return object;
}

static inline void tsr_stock_put(struct tsr_stock *stock, void *object)
{
	*(void **)object = stock->first;
	stock->first = object;
}

static inline void tsr_stock_fini(struct tsr_stock *stock)
{
	while (stock->first)
		free(tsr_stock_get(stock, 1));
}

/* Makes sure that the next @count calls of tsr_stock_get() succeed, or returns false. */
static inline bool tsr_stock_reserve(struct tsr_stock *stock, size_t size, size_t count)
{
	for (void **link = &stock->first; count; count--, link = *link) {
		if (!*link)
			*link = calloc(1, size);
		if (!*link)
			return false;
	}
	return true;
}

/* An array that only grows. It starts zeroed, and ends with free(items). */
#define TSR_ARRAY(type)                 \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

/* Makes room for @more items, or returns false. */
#define TSR_ARRAY_RESERVE(array, more)                                                \
	((array)->count + (more) <= (array)->capacity ||                              \
	 tsr_array_grow(&(array)->items, &(array)->capacity, (array)->count + (more), \
			sizeof(__typeof__(*(array)->items))))

bool tsr_array_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

#endif
