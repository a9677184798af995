/* SPDX-License-Identifier: MIT */
/* Between a value and its bytes in a layout, as the host sees them. */
#ifndef TSR_COMPILER_LOWER_PACKING_H
#define TSR_COMPILER_LOWER_PACKING_H

#include "compiler/lower/values.h"

/* Binds @value to the tensor that @array holds. Only tiles and E(4) cost a copy. */
void tsr_lower_unpack(struct tsr_lowering *l, const struct tsr_value *value,
		      struct tsr_array *array, const struct tsr_shape *shape);

/*
 * An array that holds @value, which is not empty, in the layout of @boundary. An open layout is
 * closed first: it becomes the one that @value already has, if there is one.
 */
struct tsr_array *tsr_lower_pack(struct tsr_lowering *l, const struct tsr_value *value,
				 struct tsr_boundary *boundary);

#endif
