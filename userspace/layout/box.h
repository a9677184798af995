/* SPDX-License-Identifier: MIT */
/* Any layout as a few strided boxes. */
#ifndef TSR_LAYOUT_BOX_H
#define TSR_LAYOUT_BOX_H

#include "layout/shape.h"

#define TSR_MAX_FACTORS 64

/* One loop over a box. A slot is the room for one element: half a byte under E(4). */
struct tsr_factor {
	int dim; /* the logical dimension that it walks */
	int64_t size; /* at least 2 */
	int64_t step; /* in indices of @dim */
	int64_t stride; /* in slots */
};

/*
 * With a counter i[f] below each factor's size, the slot at offset + sum(i[f] * stride) holds the
 * element whose index in dimension d is start[d] + sum(i[f] * step), over the factors of d.
 * Factors are in the layout's order, the largest stride first.
 */
struct tsr_box {
	bool padding; /* it holds no elements, and only offset, size and stride mean anything */
	int64_t offset;
	int64_t start[TSR_MAX_RANK];
	int factor_count;
	struct tsr_factor factors[TSR_MAX_FACTORS];
};

/* A box of a tensor, which must lie within it. */
struct tsr_part {
	const int64_t *start;
	const int64_t *dims;
};

typedef struct tsr_error *tsr_box_fn(void *context, const struct tsr_box *box);

/*
 * Visits boxes that cover every slot once, or only the elements of @part if that is not NULL, and
 * stops at the first error from @visit. An untiled layout is one box, and T(8,128) at most four
 * besides its padding. A tile that cuts across dimensions merged by "*" can take a box or more for
 * each row, so a caller that keeps them should set a limit.
 */
struct tsr_error *tsr_shape_boxes(const struct tsr_shape *shape, const struct tsr_part *part,
				  tsr_box_fn *visit, void *context);

/* The same, for the slots from @first up to @end alone. */
struct tsr_error *tsr_shape_boxes_between(const struct tsr_shape *shape,
					  const struct tsr_part *part, int64_t first, int64_t end,
					  tsr_box_fn *visit, void *context);

#endif
