/* SPDX-License-Identifier: MIT */
/* Events, for the calls that hand them out. */
#ifndef TSR_RUNTIME_EVENT_H
#define TSR_RUNTIME_EVENT_H

#include "runtime/job.h"

/* With the device's lock: one more event for @job, beside that of its submitter. */
struct tsr_error *tsr_event_create(struct tsr_job *job, struct tsr_event **event);

/* Puts @event in @done, or if that is NULL waits for it, destroys it and returns its outcome. */
struct tsr_error *tsr_event_hand_over(struct tsr_event *event, struct tsr_event **done);

#endif
