/* SPDX-License-Identifier: MIT */
/* A buffer: a shape, and the block that holds its contents at present. */
#ifndef TSR_RUNTIME_BUFFER_H
#define TSR_RUNTIME_BUFFER_H

#include <tessera/buffer.h>

#include "layout/shape.h"
#include "runtime/submit.h"

struct tsr_buffer {
	struct tsr_device *device;
	struct tsr_block *block; /* under the device's lock; NULL once it has been donated */
	uint64_t stamp; /* under that lock: of the last launch that had it as a result */
	bool shared; /* it belongs to a set of weights, so is only read */
	struct tsr_shape shape;
};

/* With the device's lock, after tsr_stock_reserve(): a buffer that has no block yet. */
struct tsr_buffer *tsr_buffer_take(struct tsr_device *device, const struct tsr_shape *shape);

/* As tsr_buffer_create(), but with TSR_NONBLOCK in @flags it does not wait for memory. */
struct tsr_error *tsr_buffer_make(struct tsr_device *device, const struct tsr_shape *shape,
				  uint64_t flags, struct tsr_buffer **buffer);

/* With the device's lock: whether a job may use the buffer, which messages call @what. */
struct tsr_error *tsr_buffer_check(const struct tsr_buffer *buffer, const struct tsr_device *device,
				   unsigned int access, const char *what);

/* Whether tensors of the two shapes have the same elements in the same bytes. */
static inline bool tsr_shapes_agree(const struct tsr_shape *a, const struct tsr_shape *b)
{
	return tsr_shape_equal(a, b) || (tsr_shape_compatible(a, b) && tsr_shape_is_row_major(a) &&
					 tsr_shape_is_row_major(b));
}

/* Copies and checks the caller's options for a copy that is asynchronous or not. */
struct tsr_error *tsr_copy_options_read(struct tsr_copy_options *options,
					const struct tsr_copy_options *theirs, bool asynchronous);

#endif
