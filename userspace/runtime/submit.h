/* SPDX-License-Identifier: MIT */
/* The one way in which work reaches a queue, and the choice of a lane for it. */
#ifndef TSR_RUNTIME_SUBMIT_H
#define TSR_RUNTIME_SUBMIT_H

#include "runtime/job.h"

/* Beside enum tsr_submit_flags: the work completes a call that cannot be undone any more. */
#define TSR_SEQUEL ((uint64_t)1 << 63)

struct tsr_queue {
	struct tsr_device *device;
	struct tsr_queue_options options;

	/* Under the device's lock. */
	struct tsr_lane *lane;
	TSR_ARRAY(struct tsr_dependency) after; /* what its next job follows */
};

/* The callbacks run under the device's lock. */
struct tsr_work {
	struct tsr_queue *queue; /* NULL for a copy that may take any lane */
	uint64_t flags; /* enum tsr_submit_flags */
	uint64_t deadline; /* or zero */

	/*
	 * Builds the job, which may then be dropped and built again, so the job must keep all that
	 * this takes. Without a queue it has no lane until tsr_submit_place().
	 */
	struct tsr_error *(*build)(struct tsr_work *work, struct tsr_job *job);

	/* Optional. Makes the changes that the caller sees, once nothing can fail. */
	void (*commit)(struct tsr_work *work, struct tsr_job *job);
};

/* If @done is not NULL, it gets the job's event. */
struct tsr_error *tsr_submit(struct tsr_device *device, struct tsr_work *work,
			     struct tsr_event **done);

/* Gives a lane to a job that lacks one, once all its dependencies are known. */
struct tsr_error *tsr_submit_place(struct tsr_job *job);

/* These need the device's lock. */
struct tsr_error *tsr_queue_add_dependency(struct tsr_queue *queue, struct tsr_job *job,
					   bool needs_success);
void tsr_queue_drop_dependencies(struct tsr_queue *queue);

#endif
