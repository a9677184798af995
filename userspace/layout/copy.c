// SPDX-License-Identifier: MIT
/* Planning a copy between a view and a layout, and running it box by box. */
#include "layout/copy.h"

#include <inttypes.h>
#include <string.h>

#include "error/error.h"
#include "layout/box.h"
#include "layout/kernels.h"
#include "layout/strided.h"

#define NIBBLE_CHUNK 16384 /* bytes of the packed form that are widened at a time */

static struct tsr_error *check_part(const struct tsr_shape *shape, const struct tsr_tensor *view,
				    const int64_t *start)
{
	if (view->type != shape->type || view->rank != shape->rank || (view->rank && !view->dims))
		return tsr_error_create(
			TSR_INVALID,
			"a host tensor of %s cannot be part of %s: the types and ranks must agree",
			TSR_TENSOR_TEXT(view), TSR_SHAPE_TEXT(shape));
	for (int d = 0; d < shape->rank; d++) {
		if (start[d] < 0 || view->dims[d] < 0 || view->dims[d] > shape->dims[d] - start[d])
			return tsr_error_create(
				TSR_INVALID,
				"%s does not fit in %s from index %" PRId64 " of dimension %d",
				TSR_TENSOR_TEXT(view), TSR_SHAPE_TEXT(shape), start[d], d);
	}
	return NULL;
}

static struct tsr_error *check_strides(const struct tsr_copy *copy)
{
	for (int d = 0; d < copy->shape->rank; d++) {
		int64_t span;

		if (__builtin_mul_overflow(copy->strides[d], copy->dims[d], &span) ||
		    span > TSR_MAX_SHAPE_SIZE || span < -TSR_MAX_SHAPE_SIZE)
			return tsr_error_create(TSR_INVALID,
						"a host tensor's dimension %d, of size %" PRId64
						" with a stride of %" PRId64
						" bytes, spans more than any memory",
						d, copy->dims[d], copy->strides[d]);
	}
	return NULL;
}

static void plan_untiled(struct tsr_copy *copy)
{
	const struct tsr_shape *shape = copy->shape;
	int64_t stride = tsr_types[shape->type].size;
	int64_t span = stride;

	copy->contiguous = true;
	for (int i = 0; i < shape->rank; i++) {
		int d = shape->minor_to_major[i];

		if (copy->dims[d] > 1 && (copy->strides[d] != stride || span != stride))
			copy->contiguous = false;
		copy->begin += copy->start[d] * stride;
		span += (copy->dims[d] - 1) * stride;
		stride *= shape->dims[d];
	}
	copy->end = copy->begin + span;
}

static struct tsr_error *widen_span(void *context, const struct tsr_box *box)
{
	struct tsr_copy *copy = context;
	uint64_t first = box->offset, end = first + 1;

	for (int f = 0; f < box->factor_count; f++)
		end += (box->factors[f].size - 1) * box->factors[f].stride;
	copy->begin = first < copy->begin ? first : copy->begin;
	copy->end = end > copy->end ? end : copy->end;
	return NULL;
}

static struct tsr_error *plan_part(struct tsr_copy *copy)
{
	const struct tsr_shape *shape = copy->shape;
	struct tsr_part part = { copy->start, copy->dims };

	copy->begin = UINT64_MAX;
	TSR_TRY(tsr_shape_boxes(shape, &part, widen_span, copy));
	if (tsr_shape_has_nibbles(shape)) {
		copy->begin /= 2;
		copy->end = (copy->end + 1) / 2;
	} else {
		copy->begin *= tsr_types[shape->type].size;
		copy->end *= tsr_types[shape->type].size;
	}
	return NULL;
}

struct tsr_error *tsr_copy_plan(struct tsr_copy *copy, const struct tsr_shape *shape,
				const struct tsr_tensor *view, const int64_t *start)
{
	int64_t size = tsr_types[shape->type].size;

	if (start)
		TSR_TRY(check_part(shape, view, start));
	else if (!tsr_shape_matches(shape, view))
		return tsr_error_create(TSR_INVALID, "expected %s, but the host tensor is %s",
					TSR_SHAPE_TEXT(shape), TSR_TENSOR_TEXT(view));

	copy->shape = shape;
	copy->data = view->data;
	copy->begin = 0;
	copy->end = 0;
	copy->whole = true;
	for (int d = shape->rank - 1; d >= 0; d--) {
		copy->start[d] = start ? start[d] : 0;
		copy->dims[d] = view->dims[d];
		copy->strides[d] = view->strides && view->dims[d] > 1 ? view->strides[d] : size;
		copy->whole &= view->dims[d] == shape->dims[d];
		size *= view->dims[d];
	}
	copy->contiguous = !size;
	if (!size)
		return NULL;
	if (!view->data)
		return tsr_error_create(TSR_INVALID, "a host tensor of %s has NULL for its data",
					TSR_TENSOR_TEXT(view));
	if (view->strides)
		TSR_TRY(check_strides(copy));

	if (!shape->tile_count && !shape->tail_multiple && !tsr_shape_has_nibbles(shape))
		plan_untiled(copy);
	else if (copy->whole)
		copy->end = tsr_shape_size(shape);
	else
		return plan_part(copy);
	return NULL;
}

/* A pass over some slots, which moves @size bytes of each element from its byte @skip. */
struct pass {
	const struct tsr_copy *copy;
	bool pack, stream;
	char *bytes; /* where the first of those bytes is, in the packed form */
	int64_t first_slot;
	int64_t skip, size;
};

static struct tsr_error *move_box(void *context, const struct tsr_box *box)
{
	const struct pass *pass = context;
	const struct tsr_copy *copy = pass->copy;
	char *packed = pass->bytes + (box->offset - pass->first_slot) * pass->size;
	struct tsr_loop loops[TSR_MAX_FACTORS];
	int64_t offset = pass->skip;

	if (box->padding && !pass->pack)
		return NULL;
	for (int f = 0; f < box->factor_count; f++) {
		const struct tsr_factor *factor = &box->factors[f];
		int64_t in_view = box->padding ? 0 : factor->step * copy->strides[factor->dim];
		int64_t in_packed = factor->stride * pass->size;

		loops[f].count = factor->size;
		loops[f].to = pass->pack ? in_packed : in_view;
		loops[f].from = pass->pack ? in_view : in_packed;
	}
	if (box->padding) {
		tsr_strided_zero(packed, loops, box->factor_count, pass->size);
		return NULL;
	}
	for (int d = 0; d < copy->shape->rank; d++)
		offset += (box->start[d] - copy->start[d]) * copy->strides[d];
	tsr_strided_copy(pass->pack ? packed : copy->data + offset,
			 pass->pack ? copy->data + offset : packed, loops, box->factor_count,
			 pass->size, pass->stream);
	return NULL;
}

static void move_slots(struct pass *pass, int64_t count)
{
	const struct tsr_copy *copy = pass->copy;
	struct tsr_part part = { copy->start, copy->dims };

	/* Only the visitor could fail, and this one does not. */
	tsr_shape_boxes_between(copy->shape, copy->whole ? NULL : &part, pass->first_slot,
				pass->first_slot + count, move_box, pass);
}

/* Up to three passes: the end of an element, whole elements, and the start of one. */
static void move_elements(struct pass *pass, int64_t offset, int64_t length)
{
	int64_t size = tsr_types[pass->copy->shape->type].size;

	while (length) {
		int64_t count = 1;

		pass->first_slot = offset / size;
		pass->skip = offset % size;
		pass->size = length < size - pass->skip ? length : size - pass->skip;
		if (pass->size == size)
			count = length / size;
		move_slots(pass, count);
		pass->bytes += count * pass->size;
		offset += count * pass->size;
		length -= count * pass->size;
	}
}

static void move_nibbles(struct pass pass, int64_t offset, int64_t length)
{
	uint8_t *packed = (uint8_t *)pass.bytes;
	uint8_t wide[2 * NIBBLE_CHUNK] __attribute__((aligned(TSR_CACHE_LINE)));

	pass.bytes = (char *)wide;
	pass.size = 1;
	pass.stream = false;
	for (int64_t done = 0; done < length; done += NIBBLE_CHUNK) {
		int64_t count = length - done < NIBBLE_CHUNK ? length - done : NIBBLE_CHUNK;

		if (pass.pack && pass.copy->whole)
			wide[2 * count - 1] =
				0; /* an odd number of slots leaves half a byte over */
		else
			tsr_kernels->split_nibbles(wide, packed + done, count);
		pass.first_slot = 2 * (offset + done);
		move_slots(&pass, 2 * count);
		if (pass.pack)
			tsr_kernels->join_nibbles(packed + done, wide, count);
	}
}

/*
 * Dimensions that the first tile merges may be one run in the view as well. Making them one
 * dimension leaves the layout as it is, and saves cutting boxes at the end of each row.
 */
static void join_merged_dims(const struct tsr_copy *copy, struct tsr_shape *shape)
{
	const struct tsr_tile *tile = &shape->tiles[0];

	for (int i = (tile->rank < shape->rank ? tile->rank : shape->rank) - 1; i > 0; i--) {
		int major = shape->minor_to_major[i], minor = shape->minor_to_major[i - 1];

		if (tile->dims[tile->rank - 1 - i] == TSR_TILE_MERGE &&
		    copy->strides[major] == copy->strides[minor] * shape->dims[minor]) {
			shape->dims[minor] *= shape->dims[major];
			shape->dims[major] = 1;
		}
	}
}

static void move_boxes(struct pass pass, int64_t offset, int64_t length)
{
	struct tsr_shape shape = *pass.copy->shape;
	struct tsr_copy copy = *pass.copy;

	copy.shape = &shape;
	pass.copy = &copy;
	if (copy.whole && shape.tile_count)
		join_merged_dims(&copy, &shape);
	if (tsr_shape_has_nibbles(&shape))
		move_nibbles(pass, offset, length);
	else
		move_elements(&pass, offset, length);
	if (pass.stream)
		tsr_stream_fence();
}

static inline void run(const struct tsr_copy *copy, bool pack, char *bytes, uint64_t offset,
		       uint64_t length, unsigned int flags)
{
	uint64_t begin = offset > copy->begin ? offset : copy->begin;
	uint64_t end = offset + length < copy->end ? offset + length : copy->end;
	struct pass pass = { .copy = copy, .pack = pack, .stream = flags & TSR_COPY_STREAM };

	if (begin >= end)
		return;
	pass.bytes = bytes + (begin - offset);
	if (copy->contiguous) {
		char *view = copy->data + (begin - copy->begin);

		tsr_copy_bytes(pack ? pass.bytes : view, pack ? view : pass.bytes, end - begin,
			       flags);
	} else {
		move_boxes(pass, (int64_t)begin, (int64_t)(end - begin));
	}
}

void tsr_copy_pack(const struct tsr_copy *copy, void *bytes, uint64_t offset, uint64_t length,
		   unsigned int flags)
{
	run(copy, true, bytes, offset, length, flags);
}

void tsr_copy_unpack(const struct tsr_copy *copy, const void *bytes, uint64_t offset,
		     uint64_t length, unsigned int flags)
{
	run(copy, false, (char *)bytes, offset, length, flags);
}

void tsr_copy_bytes(void *to, const void *from, size_t length, unsigned int flags)
{
	if (flags & TSR_COPY_STREAM) {
		tsr_kernels->stream(to, from, (int64_t)length);
		tsr_stream_fence();
	} else if (length) {
		memcpy(to, from, length);
	}
}

static struct tsr_error *run_whole(const struct tsr_shape *shape, const struct tsr_tensor *view,
				   bool pack, char *packed)
{
	struct tsr_copy copy;

	TSR_TRY(tsr_copy_plan(&copy, shape, view, NULL));
	if (copy.end && !packed)
		return tsr_error_create(TSR_INVALID, "the packed form of %s is NULL",
					TSR_SHAPE_TEXT(shape));
	run(&copy, pack, packed, 0, copy.end,
	    copy.end >= TSR_COPY_STREAM_SIZE ? TSR_COPY_STREAM : 0);
	return NULL;
}

struct tsr_error *tsr_shape_pack(const struct tsr_shape *shape, const struct tsr_tensor *from,
				 void *packed)
{
	return run_whole(shape, from, true, packed);
}

struct tsr_error *tsr_shape_unpack(const struct tsr_shape *shape, const void *packed,
				   const struct tsr_tensor *to)
{
	return run_whole(shape, to, false, (char *)packed);
}
