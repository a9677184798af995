// SPDX-License-Identifier: MIT
/* Turning a layout into steps that merge and split axes. */
#include "layout/tiling.h"

#include <string.h>

static bool multiply(int64_t *product, int64_t factor)
{
	return !__builtin_mul_overflow(*product, factor, product) && *product <= TSR_MAX_SHAPE_SIZE;
}

static int64_t divide_up(int64_t value, int64_t divisor)
{
	return (value + divisor - 1) / divisor;
}

static uint8_t add_axis(struct tsr_tiling *tiling, int64_t size)
{
	tiling->sizes[tiling->axis_count] = size;
	return tiling->axis_count++;
}

static bool merge(struct tsr_tiling *tiling, uint8_t major, uint8_t minor)
{
	int64_t radix = tiling->sizes[minor];

	if (!multiply(&tiling->sizes[minor], tiling->sizes[major]))
		return false;
	tiling->sizes[major] = 1;
	tiling->steps[tiling->step_count++] =
		(struct tsr_tiling_step){ true, major, minor, radix, tiling->sizes[minor] };
	return true;
}

static uint8_t split(struct tsr_tiling *tiling, uint8_t major, int64_t radix)
{
	uint8_t minor = add_axis(tiling, radix);

	tiling->steps[tiling->step_count++] =
		(struct tsr_tiling_step){ false, major, minor, radix, tiling->sizes[major] };
	tiling->sizes[major] = divide_up(tiling->sizes[major], radix);
	return minor;
}

static bool apply_tile(struct tsr_tiling *tiling, const struct tsr_tile *tile)
{
	uint8_t *order = tiling->order;
	uint8_t inside[TSR_MAX_RANK];
	int inside_count = 0;
	int first;

	while (tiling->order_count < tile->rank) {
		memmove(order + 1, order, tiling->order_count++);
		order[0] = add_axis(tiling, 1);
	}
	first = tiling->order_count - tile->rank;
	for (int i = 0; i < tile->rank; i++) {
		uint8_t axis = order[first + i];

		if (tile->dims[i] != TSR_TILE_MERGE) {
			order[first + inside_count] = axis;
			inside[inside_count++] = split(tiling, axis, tile->dims[i]);
		} else if (!merge(tiling, axis, order[first + i + 1])) {
			return false;
		}
	}
	memcpy(order + first + inside_count, inside, inside_count);
	tiling->order_count = first + 2 * inside_count;
	return true;
}

bool tsr_tiling_init(struct tsr_tiling *tiling, const struct tsr_shape *shape)
{
	int64_t slots = 1;
	bool empty = false;

	tiling->axis_count = 0;
	tiling->step_count = 0;
	tiling->order_count = shape->rank;
	for (int d = 0; d < shape->rank; d++) {
		if (shape->dims[d] > TSR_MAX_SHAPE_SIZE)
			return false;
		empty |= !shape->dims[d];
		add_axis(tiling, shape->dims[d] ?: 1);
		tiling->order[d] = shape->minor_to_major[shape->rank - 1 - d];
	}
	for (int i = 0; i < shape->tile_count; i++) {
		if (!apply_tile(tiling, &shape->tiles[i]))
			return false;
	}

	memset(tiling->strides, 0, tiling->axis_count * sizeof(*tiling->strides));
	for (int i = tiling->order_count - 1; i >= 0; i--) {
		tiling->strides[tiling->order[i]] = slots;
		if (!multiply(&slots, tiling->sizes[tiling->order[i]]))
			return false;
	}
	tiling->tiled_slots = empty ? 0 : slots;
	if (shape->tail_multiple)
		slots = divide_up(slots, shape->tail_multiple) * shape->tail_multiple;
	tiling->slots = empty ? 0 : slots;
	return multiply(&slots, tsr_types[shape->type].size);
}

int64_t tsr_tiling_slot(const struct tsr_tiling *tiling, int rank, const int64_t *index)
{
	int64_t at[TSR_MAX_AXES] = { 0 };
	int64_t slot = 0;

	for (int d = 0; d < rank; d++)
		at[d] = index[d];
	for (int i = 0; i < tiling->step_count; i++) {
		const struct tsr_tiling_step *step = &tiling->steps[i];

		if (step->merge) {
			at[step->minor] += at[step->major] * step->radix;
		} else {
			at[step->minor] = at[step->major] % step->radix;
			at[step->major] /= step->radix;
		}
	}
	for (int axis = 0; axis < tiling->axis_count; axis++)
		slot += at[axis] * tiling->strides[axis];
	return slot;
}
