// SPDX-License-Identifier: MIT
/* Sorting and merging items. Counts alone bound every loop, whatever the comparisons say. */
#include <string.h>

#include "engines/sort.h"

#define FEW_ITEMS 8 /* are sorted by insertion */
#define RADIX_ITEMS 96 /* or more are sorted by digits */
#define DIGITS 256

static inline bool is_before(const struct tsr_sort_order *order, const struct tsr_sort_item *left,
			     const struct tsr_sort_item *right)
{
	if (!order->before || left->key != right->key)
		return left->key < right->key;
	return order->before(order, left->position, right->position);
}

void tsr_sort_merge(const struct tsr_sort_order *order, struct tsr_sort_run a,
		    struct tsr_sort_run b, int64_t first, int64_t count, struct tsr_sort_item *to)
{
	int64_t i = tsr_most(first - b.count, 0), j;

	/* Finds how many of the earlier items come from @a. */
	for (int64_t high = tsr_least(first, a.count); i < high;) {
		int64_t middle = (i + high) / 2;

		if (is_before(order, &b.items[first - middle - 1], &a.items[middle]))
			high = middle;
		else
			i = middle + 1;
	}
	for (j = first - i; count && i < a.count && j < b.count; count--) {
		bool from_b = is_before(order, &b.items[j], &a.items[i]);

		*to++ = *(from_b ? &b.items[j] : &a.items[i]);
		j += from_b;
		i += !from_b;
	}
	memcpy(to, i < a.count ? a.items + i : b.items + j, count * sizeof(*to));
}

static void insertion_sort(const struct tsr_sort_order *order, struct tsr_sort_item *items,
			   int64_t count)
{
	for (int64_t i = 1; i < count; i++) {
		struct tsr_sort_item item = items[i];
		int64_t at = i;

		for (; at && is_before(order, &item, &items[at - 1]); at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
}

static struct tsr_sort_item *merge_sort(const struct tsr_sort_order *order,
					struct tsr_sort_item *items, struct tsr_sort_item *spare,
					int64_t count)
{
	for (int64_t i = 0; i < count; i += FEW_ITEMS)
		insertion_sort(order, items + i, tsr_least(FEW_ITEMS, count - i));
	for (int64_t span = FEW_ITEMS; span < count; span *= 2) {
		struct tsr_sort_item *merged = spare;

		for (int64_t i = 0; i < count; i += 2 * span) {
			struct tsr_sort_run a = { items + i, tsr_least(span, count - i) };
			struct tsr_sort_run b = { a.items + a.count,
						  tsr_least(span, count - i - a.count) };

			tsr_sort_merge(order, a, b, 0, a.count + b.count, merged + i);
		}
		spare = items;
		items = merged;
	}
	return items;
}

/* By keys alone, from the lowest byte, leaving out those in which they all agree. */
static struct tsr_sort_item *radix_sort(struct tsr_sort_item *items, struct tsr_sort_item *spare,
					int64_t count)
{
	uint64_t differ = 0;

	for (int64_t i = 1; i < count; i++)
		differ |= items[i].key ^ items[0].key;
	for (int shift = 0; shift < 64; shift += 8) {
		struct tsr_sort_item *sorted = spare;
		uint32_t starts[DIGITS + 1];

		if ((differ >> shift) % DIGITS == 0)
			continue;
		memset(starts, 0, sizeof(starts));
		for (int64_t i = 0; i < count; i++)
			starts[(items[i].key >> shift) % DIGITS + 1]++;
		for (int digit = 1; digit < DIGITS; digit++)
			starts[digit] += starts[digit - 1];
		for (int64_t i = 0; i < count; i++)
			sorted[starts[(items[i].key >> shift) % DIGITS]++] = items[i];
		spare = items;
		items = sorted;
	}
	return items;
}

struct tsr_sort_item *tsr_sort_items(const struct tsr_sort_order *order,
				     struct tsr_sort_item *items, struct tsr_sort_item *spare,
				     int64_t count)
{
	if (order->before || count < RADIX_ITEMS)
		return merge_sort(order, items, spare, count);
	return radix_sort(items, spare, count);
}
