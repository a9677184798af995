/* SPDX-License-Identifier: MIT */
/* Element types and layouts, between PJRT's forms and ours. */
#ifndef TSR_PJRT_SHAPE_H
#define TSR_PJRT_SHAPE_H

#include "abi.h"

int pjrt_type_of(enum tsr_type type);

/* Row-major if @layout is NULL. The caller destroys the shape. */
struct tsr_error *pjrt_shape_create(int type, const int64_t *dims, size_t rank,
				    const struct pjrt_layout *layout, struct tsr_shape **shape);

/* Bytes in host memory. */
size_t pjrt_dense_size(enum tsr_type type, const int64_t *dims, int rank);

/* The byte strides of @shape's elements in host memory that has @layout. */
struct tsr_error *pjrt_strides(const struct tsr_shape *shape, const struct pjrt_layout *layout,
			       int64_t *strides);

/* A layout travels as its text, such as "{1,0}". These give NULL or a string to free(). */
char *pjrt_row_major_layout(size_t rank);
char *pjrt_layout_of(const struct tsr_shape *shape); /* or of a token, for NULL */

#endif
