/* SPDX-License-Identifier: MIT */
/* Memory that will soon be needed, asked for a little at a time while arithmetic goes on. */
#ifndef TSR_ENGINES_PREFETCH_H
#define TSR_ENGINES_PREFETCH_H

#include "engines/matrix.h"

#define TSR_PREFETCH_AREAS 8

struct tsr_prefetcher {
	struct tsr_prefetch_area {
		const char *at;
		ptrdiff_t line;
		int64_t bytes;
		int64_t lines;
	} areas[TSR_PREFETCH_AREAS]; /* the last goes first */
	int count;
	int64_t done; /* bytes of the current line */
	int64_t quota; /* cache lines in a step */
};

/* Adds @tile, unless it is not in runs of memory, is there already, or there is no room. */
void tsr_prefetcher_add(struct tsr_prefetcher *prefetcher, const struct tsr_matrix *matrix,
			char *base, const struct tsr_tile *tile);

/* Shares what was added among @steps. */
void tsr_prefetcher_spread(struct tsr_prefetcher *prefetcher, int64_t steps);

void tsr_prefetcher_step(struct tsr_prefetcher *prefetcher);

#endif
