// SPDX-License-Identifier: MIT
/* Memory that will soon be needed, asked for a little at a time while arithmetic goes on. */
#include "engines/prefetch.h"

#define CACHE_LINE 64
#define MAX_QUOTA 48 /* more would wait for the first to arrive */

void tsr_prefetcher_add(struct tsr_prefetcher *prefetcher, const struct tsr_matrix *matrix,
			char *base, const struct tsr_tile *tile)
{
	struct tsr_prefetch_area area = { .lines = tile->lines, .bytes = tile->lanes };
	int64_t size = tsr_elements[matrix->type].size, before;
	struct tsr_grid grid;

	if (prefetcher->count == TSR_PREFETCH_AREAS || !tsr_matrix_find(matrix, base, tile, &grid))
		return;
	area.line = grid.line;
	if (grid.lane != size) {
		if (grid.line != size)
			return;
		area = (struct tsr_prefetch_area){ NULL, grid.lane, tile->lines, tile->lanes };
	}
	before = (int64_t)((uintptr_t)grid.at % CACHE_LINE);
	area.at = grid.at - before;
	area.bytes = area.bytes * size + before;
	for (int i = 0; i < prefetcher->count; i++) {
		if (prefetcher->areas[i].at == area.at)
			return;
	}
	if (area.line)
		prefetcher->areas[prefetcher->count++] = area;
}

void tsr_prefetcher_spread(struct tsr_prefetcher *prefetcher, int64_t steps)
{
	int64_t total = 0;

	for (int i = 0; i < prefetcher->count; i++)
		total += prefetcher->areas[i].lines *
			 tsr_pieces(prefetcher->areas[i].bytes, CACHE_LINE);
	prefetcher->quota = tsr_least(tsr_pieces(total, steps), MAX_QUOTA);
}

void tsr_prefetcher_step(struct tsr_prefetcher *prefetcher)
{
	int64_t left = prefetcher->quota, done = prefetcher->done;

	while (left && prefetcher->count) {
		struct tsr_prefetch_area *area = &prefetcher->areas[prefetcher->count - 1];

		for (; left && done < area->bytes; left--, done += CACHE_LINE)
			__builtin_prefetch(area->at + done, 0, 2);
		if (done < area->bytes)
			break;
		done = 0;
		if (--area->lines)
			area->at += area->line;
		else
			prefetcher->count--;
	}
	prefetcher->done = done;
}
