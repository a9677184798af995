/* SPDX-License-Identifier: MIT */
/*
 * A layout as arithmetic. Indices live in axes: at first axis d is logical dimension d, then each
 * step merges two axes or splits one, and the packed form is a row-major array of what remains.
 */
#ifndef TSR_LAYOUT_TILING_H
#define TSR_LAYOUT_TILING_H

#include "layout/shape.h"

/* A tile's dimension adds an axis by splitting, and one more if the array's rank is too low. */
#define TSR_MAX_AXES (TSR_MAX_RANK + 2 * TSR_MAX_TILE_DIMS)

/*
 * Either way, whole = major * @radix + minor, where whole is below @bound. A merge leaves whole in
 * the minor axis, and a split takes it from the major one.
 */
struct tsr_tiling_step {
	bool merge;
	uint8_t major, minor;
	int64_t radix, bound;
};

struct tsr_tiling {
	int axis_count, order_count, step_count;
	int64_t sizes[TSR_MAX_AXES]; /* 1 for an axis that was merged away */
	int64_t strides[TSR_MAX_AXES]; /* in slots */
	uint8_t order[TSR_MAX_AXES]; /* the axes that remain, major first */
	struct tsr_tiling_step steps[TSR_MAX_TILE_DIMS];
	int64_t tiled_slots; /* 0 for an empty tensor, whatever the sizes say */
	int64_t slots; /* with the tail that L(n) adds */
};

/* Returns false if the shape is past TSR_MAX_SHAPE_SIZE, which a valid one never is. */
bool tsr_tiling_init(struct tsr_tiling *tiling, const struct tsr_shape *shape);

/* The slot of the element at @index. */
int64_t tsr_tiling_slot(const struct tsr_tiling *tiling, int rank, const int64_t *index);

#endif
