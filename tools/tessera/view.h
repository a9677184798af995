/* SPDX-License-Identifier: MIT */
/* Host tensors that stand for shapes. */
#ifndef TOOL_VIEW_H
#define TOOL_VIEW_H

#include <stdbool.h>
#include <string.h>

#include <tessera/shape.h>

/* A row-major view of @data, which borrows the dimensions of @shape. */
static inline struct tsr_tensor view_of(const struct tsr_shape *shape, void *data)
{
	return (struct tsr_tensor){ data, tsr_shape_type(shape), tsr_shape_rank(shape),
				    tsr_shape_dims(shape), NULL };
}

static inline bool view_same_type(const struct tsr_tensor *a, const struct tsr_tensor *b)
{
	return a->type == b->type && a->rank == b->rank &&
	       memcmp(a->dims, b->dims, a->rank * sizeof(*a->dims)) == 0;
}

/* Bytes for the dimensions from @first on, were they row-major. */
static inline uint64_t view_size(const struct tsr_tensor *view, int first)
{
	uint64_t size = tsr_type_size(view->type);

	for (int d = first; d < view->rank; d++)
		size *= view->dims[d];
	return size;
}

#endif
