/* SPDX-License-Identifier: MIT */
/* Moving a run of bytes from a buffer of one device to a buffer of another. */
#ifndef TSR_RUNTIME_CROSSING_H
#define TSR_RUNTIME_CROSSING_H

#include "runtime/buffer.h"

struct tsr_crossing {
	struct tsr_buffer *to, *from;
	uint64_t to_offset, from_offset, length;
	bool whole; /* nothing is left of what @to held */
	uint64_t flags; /* enum tsr_submit_flags */
	struct tsr_queue *to_queue, *from_queue; /* or NULL */
};

/* The event is of the destination's device. */
struct tsr_error *tsr_crossing_submit(const struct tsr_crossing *crossing, struct tsr_event **done);

#endif
