/* SPDX-License-Identifier: MIT */
/* Copies between a view of host memory and the packed form of a tensor: its bytes in a layout. */
#ifndef TSR_LAYOUT_COPY_H
#define TSR_LAYOUT_COPY_H

#include "layout/shape.h"

enum tsr_copy_flags {
	/*
	 * Write around the cache, which pays once the whole job is TSR_COPY_STREAM_SIZE or more.
	 * The call ends with a store fence, so a release store publishes the bytes as usual.
	 */
	TSR_COPY_STREAM = 1 << 0,
};

#define TSR_COPY_STREAM_SIZE ((uint64_t)8 << 20)

/*
 * A plan, good for either direction and for many threads at once. It keeps the view's dimensions
 * and strides, but only points to the shape, which must outlive it.
 */
struct tsr_copy {
	const struct tsr_shape *shape;
	char *data; /* the view's: may be changed, to run the plan on another view like it */
	uint64_t begin, end; /* the bytes of the packed form outside these are not involved */
	bool whole; /* the view is the whole tensor, so packing writes every byte */
	bool contiguous; /* the view is those very bytes, in order, starting at @data */
	int64_t start[TSR_MAX_RANK];
	int64_t dims[TSR_MAX_RANK];
	int64_t strides[TSR_MAX_RANK];
};

/*
 * Checks a caller's @view against @shape, and plans the copy with no allocation. If @start is
 * NULL the view is the whole tensor; otherwise it is the part that begins at that index.
 */
struct tsr_error *tsr_copy_plan(struct tsr_copy *copy, const struct tsr_shape *shape,
				const struct tsr_tensor *view, const int64_t *start);

/*
 * These run the plan over @length bytes of the packed form from @offset, which are at @bytes. Any
 * range within the packed form will do, even one that cuts an element, and ranges may run in any
 * order or at once. Packing the whole tensor zeroes its padding; packing a part leaves all other
 * bits as they are.
 */
void tsr_copy_pack(const struct tsr_copy *copy, void *bytes, uint64_t offset, uint64_t length,
		   unsigned int flags);
void tsr_copy_unpack(const struct tsr_copy *copy, const void *bytes, uint64_t offset,
		     uint64_t length, unsigned int flags);

/* From one packed form to another, of the same type and dimensions. They must not overlap. */
struct tsr_error *tsr_copy_relayout(const struct tsr_shape *to_shape, void *to,
				    const struct tsr_shape *from_shape, const void *from,
				    unsigned int flags);

/* memcpy(), with the flags. */
void tsr_copy_bytes(void *to, const void *from, size_t length, unsigned int flags);

#endif
