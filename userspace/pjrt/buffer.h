/* SPDX-License-Identifier: MIT */
/* Buffers, and copies to and from the host. */
#ifndef TSR_PJRT_BUFFER_H
#define TSR_PJRT_BUFFER_H

#include "client.h"
#include "event.h"
#include "guard.h"

/* PJRT may ask for the shape after the contents have been deleted. */
struct pjrt_buffer {
	struct pjrt_device *device;
	struct pjrt_guard guard; /* of @buffer */
	struct tsr_buffer *buffer; /* NULL for a token, or a result of a launch that never began */
	struct pjrt_event *ready; /* for those */
	const char *layout; /* after @dims */
	size_t footprint; /* of this struct, with both */
	uint64_t size;
	int type;
	int rank;
	int64_t dims[];
};

extern const struct pjrt_entry pjrt_buffer_entries[];

/* One with no contents yet; a token if @shape is NULL. NULL without memory. */
struct pjrt_buffer *pjrt_buffer_create(struct pjrt_device *device, const struct tsr_shape *shape);
/* The same, and quicker, from a @model that has never had contents. */
struct pjrt_buffer *pjrt_buffer_create_like(struct pjrt_device *device,
					    const struct pjrt_buffer *model);
/* Accepts NULL. */
void pjrt_buffer_destroy(struct pjrt_buffer *buffer);
void pjrt_buffer_delete(struct pjrt_buffer *buffer);

/* Whether the work that was to write it is known to have failed. */
bool pjrt_buffer_has_failed(struct pjrt_buffer *buffer);

/* The contents may be used between these. */
struct tsr_error *pjrt_buffer_enter(struct pjrt_buffer *buffer);
void pjrt_buffer_leave(struct pjrt_buffer *buffer);

#endif
