/* SPDX-License-Identifier: MIT */
/* Copying between two strided boxes of memory. */
#ifndef TSR_LAYOUT_STRIDED_H
#define TSR_LAYOUT_STRIDED_H

#include "layout/kernels.h"

#define TSR_MAX_LOOPS 64

/*
 * Copies @size bytes at each point of a nest of loops, which may be in any order and have counts
 * of 2 or more. After @stream, the caller owes a tsr_stream_fence().
 */
void tsr_strided_copy(char *to, const char *from, const struct tsr_loop *loops, int depth,
		      int64_t size, bool stream);

/* The loops' source strides must be 0. */
void tsr_strided_zero(char *to, const struct tsr_loop *loops, int depth, int64_t size);

#endif
