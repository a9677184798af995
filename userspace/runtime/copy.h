/* SPDX-License-Identifier: MIT */
/* Copies between buffers, as a step of another call. */
#ifndef TSR_RUNTIME_COPY_H
#define TSR_RUNTIME_COPY_H

#include "runtime/buffer.h"

/* As tsr_buffer_copy(), with options that need no checking, and may have TSR_SEQUEL. */
struct tsr_error *tsr_copy_submit(struct tsr_buffer *to, struct tsr_buffer *from,
				  const struct tsr_copy_options *options, struct tsr_event **done);

#endif
