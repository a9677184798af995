/* SPDX-License-Identifier: MIT */
/* Events that several owners can share. */
#ifndef TSR_PJRT_EVENT_H
#define TSR_PJRT_EVENT_H

#include <stdatomic.h>

#include "abi.h"

struct pjrt_event {
	atomic_uint references;
	struct tsr_event *event; /* NULL for work that has already ended */
	struct tsr_error *error; /* how that ended */
	bool quiet; /* PJRT is told of its end, but not of a failure */
};

extern const struct pjrt_entry pjrt_event_entries[];

/* With no work yet, so that nothing can fail after the work has been queued. NULL without memory. */
struct pjrt_event *pjrt_event_create(void);

/* Cannot fail. */
struct pjrt_event *pjrt_event_succeeded(void);

/* Waits for the work, and gives an error of the caller's own if it failed. */
struct tsr_error *pjrt_event_outcome(const struct pjrt_event *event);

/* Each accepts NULL. */
struct pjrt_event *pjrt_event_retain(struct pjrt_event *event);
void pjrt_event_release(struct pjrt_event *event);

#endif
