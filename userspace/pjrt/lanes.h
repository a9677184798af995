/* SPDX-License-Identifier: MIT */
/*
 * Which queue a launch takes, and which launches are unfinished.
 *
 * JAX orders work within a thread only, so each thread has a queue. A callback or a feeder can then
 * use the device while the launch that it serves holds up another queue. A launch with feeds has a
 * queue to itself, since the thread that started it goes on to drain it.
 */
#ifndef TSR_PJRT_LANES_H
#define TSR_PJRT_LANES_H

#include "event.h"

struct pjrt_lane;

/* The calling thread's lane on @device, or a new one for this launch @alone, until it leaves. */
struct tsr_error *pjrt_lane_enter(struct tsr_device *device, bool alone, struct pjrt_lane **entered,
				  struct tsr_queue **queue);

/* @launch is what was queued, or NULL. Returns whether it is unfinished. */
bool pjrt_lane_leave(struct pjrt_lane *lane, struct pjrt_event *launch);

/* Gives later launches new queues. It may be called from a signal handler. */
void pjrt_lanes_abandon(void);

/*
 * Follows the launches of abandoned lanes, and cancels a lane once its oldest has run for another
 * @patience_ns. Returns when they have all ended.
 */
void pjrt_lanes_cancel_stuck(int64_t patience_ns);

/* From now on closing waits for launches, in place of cancelling them: other hosts may need them. */
void pjrt_lanes_finish_on_close(void);

/* Cancels all launches on @device, or on any if it is NULL, and lets go of their queues. */
void pjrt_lanes_close(const struct tsr_device *device);

#endif
