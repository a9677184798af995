/* SPDX-License-Identifier: MIT */
/*
 * Links: channels from one device to another, in host memory that both reach. The caller
 * serialises the use of a link, and holds no device's lock unless it says so.
 */
#ifndef TSR_RUNTIME_LINK_H
#define TSR_RUNTIME_LINK_H

#include "runtime/device.h"

enum tsr_side {
	TSR_WRITER,
	TSR_READER,
};

struct tsr_link_end {
	struct tsr_device *device; /* NULL if it is on another host, or has let go */
	enum tsr_side side;
	struct tsr_region region;
	LIST_ENTRY(tsr_link_end) link; /* under the device's lock */
};

struct tsr_link {
	struct tsr_link_end ends[2];
	uint64_t capacity;
	void *pages; /* the memory, unless a card has made it */
};

/* One of the devices may be NULL, and a thread must then play its part. */
struct tsr_error *tsr_link_create(struct tsr_device *from, struct tsr_device *to, uint64_t capacity,
				  struct tsr_link **link);

/* For when no command of that end's device uses the link any more. The last end frees it. */
void tsr_link_leave(struct tsr_link *link, enum tsr_side side);

/* At that same time: tells the other end that this one has failed. */
void tsr_link_fail(struct tsr_link *link, enum tsr_side side);

static inline struct tsr_hw_channel *tsr_link_channel(const struct tsr_link *link,
						      enum tsr_side side)
{
	return (void *)link->ends[side].region.data;
}

static inline struct tsr_hw_binding tsr_link_binding(const struct tsr_link *link,
						     enum tsr_side side)
{
	return (struct tsr_hw_binding){ .buffer = link->ends[side].region.id,
					.length = sizeof(struct tsr_hw_channel) + link->capacity };
}

/* With the device's lock: the bytes that it has written to links, or read from them. */
uint64_t tsr_links_traffic(const struct tsr_device *device, enum tsr_side side);

#endif
