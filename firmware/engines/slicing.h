/* SPDX-License-Identifier: MIT */
/* Cutting work on each element of a matrix into slices. */
#ifndef TSR_ENGINES_SLICING_H
#define TSR_ENGINES_SLICING_H

#include "engines/matrix.h"

/* Costs are in sixteenths of a nanosecond. A slice aims at this one. */
#define TSR_COST_OF_NS 16
#define TSR_SLICE_COST ((int64_t)40000 * TSR_COST_OF_NS)
/* Costs allow for a cold cache. In a warm one, less than this ends before another core can help. */
#define TSR_SHARED_COST ((int64_t)16000 * TSR_COST_OF_NS)

#define TSR_FEW_LINES 16

/*
 * Threads take slices from opposite ends. An even number lets them meet at the same place in one
 * instruction after another, so that each part of a tensor stays in the cache of one core.
 */
static inline int64_t tsr_slices_for(const struct tsr_tile *all, int64_t cost)
{
	int64_t total = tsr_times(all->lines * all->lanes, cost);

	return total < TSR_SHARED_COST ? 1 : 2 * tsr_pieces(total, 2 * TSR_SLICE_COST);
}

/* The size, a multiple of @unit, that cuts @count into at most @slices nearly equal pieces. */
static inline int64_t tsr_share_of(int64_t count, int64_t slices, int64_t unit)
{
	return tsr_pieces(tsr_pieces(count, unit), slices) * unit;
}

/* The first of about @slices pieces of @all. Its sizes are multiples of the units, or all there is. */
static inline struct tsr_tile tsr_first_slice(const struct tsr_tile *all, int64_t slices,
					      int64_t line_unit, int64_t lane_unit)
{
	int64_t lines = tsr_least(tsr_share_of(all->lines, slices, line_unit), all->lines), lanes;
	bool even = tsr_times(lines, slices) <= all->lines + all->lines / 4;

	if (!even && all->lines <= TSR_FEW_LINES && all->lanes / slices >= lane_unit)
		lines = all->lines;
	slices = even ? 1 : tsr_pieces(slices, tsr_pieces(all->lines, lines));
	lanes = tsr_least(tsr_share_of(all->lanes, slices, lane_unit), all->lanes);
	return (struct tsr_tile){ 0, 0, lines, lanes };
}

#endif
