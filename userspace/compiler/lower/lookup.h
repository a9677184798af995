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

/* Gives the windows of a scatter one 32-bit index for all that they have, if that is less to read. */
void tsr_lower_join_indices(struct tsr_lowering *l, struct tsr_view *windows);

#endif
