/* SPDX-License-Identifier: MIT */
/* Events: the end of a launch or a copy, and its outcome. */
#ifndef TESSERA_EVENT_H
#define TESSERA_EVENT_H

#include <stdbool.h>
#include <stdint.h>

#include <tessera/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Every timeout_ns is a number of nanoseconds from now, or one of these. */
#define TSR_NO_WAIT 0
#define TSR_FOREVER (-1)

struct tsr_event;

/* Owns @error, which is NULL for success. */
typedef void tsr_event_fn(void *context, struct tsr_error *error);

/* The work goes on, and so do its callbacks. */
TSR_API void tsr_event_destroy(struct tsr_event *event);

/*
 * Returns the outcome of the work, as often as it is asked, or TSR_TIMED_OUT if the work is still
 * going on. Work that missed its own deadline also gives TSR_TIMED_OUT: tsr_event_is_done() tells.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_event_wait(struct tsr_event *event,
							int64_t timeout_ns);

/* Whether the work has ended, well or badly. Never blocks. */
TSR_API bool tsr_event_is_done(struct tsr_event *event);

/*
 * Asks that unfinished work end with TSR_CANCELLED, and does not wait for that. What is queued
 * behind it ends with it. A copy with no queue may share one of the device's with other such copies,
 * and then goes on until those that came after it are cancelled too.
 */
TSR_API void tsr_event_cancel(struct tsr_event *event);

/*
 * Calls @fn once when the work has ended, on a thread of the device that runs all such callbacks.
 * It may call any function, but holds up other callbacks while it blocks.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_event_notify(struct tsr_event *event, tsr_event_fn *fn,
							  void *context);

/* A descriptor that turns readable when the work has ended. Only poll it: the event closes it. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_event_fd(struct tsr_event *event, int *fd);

#ifdef __cplusplus
}
#endif

#endif
