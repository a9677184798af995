/* SPDX-License-Identifier: MIT */
/* Indexing by data in a LOOP. Windows are a view whose indices have its dimensions. */
#ifndef TSR_COMPILER_LOWER_LOOKUP_H
#define TSR_COMPILER_LOWER_LOOKUP_H

#include "compiler/lower/values.h"

/* Whether a LOOKUP can read @windows, and as quickly as a GATHER. */
bool tsr_lookup_suits(const struct tsr_view *windows);

/* Returns the elements of @windows, which also move by the scalar indices @shifts. */
struct tsr_view tsr_lower_lookup(struct tsr_lowering *l, struct tsr_view windows,
				 const struct tsr_index *shifts);

/* The furthest that its indices move @windows, or -1 if a position cannot say that. */
int64_t tsr_windows_reach(const struct tsr_view *windows);

/* Where each of some windows is, as TSR_TABLE() has it. */
struct tsr_positions {
	struct tsr_view view;
	int64_t limit, stride;
};

/*
 * For @windows whose reach is positive. Unless it @clamps, a window with an index that is outside has
 * a position that is too.
 */
struct tsr_positions tsr_lower_positions(struct tsr_lowering *l, const struct tsr_view *windows,
					 bool clamps);

#endif
