/* SPDX-License-Identifier: MIT */
/* The one way in which work reaches a queue, and the choice of a lane for it. */
#ifndef TSR_RUNTIME_SUBMIT_H
#define TSR_RUNTIME_SUBMIT_H

#include "runtime/job.h"

/* Beside enum tsr_submit_flags: the work completes a call that cannot be undone any more. */
#define TSR_SEQUEL ((uint64_t)1 << 63)
/* Other devices are locked too, so any waiting is left to tsr_submit_await(). */
#define TSR_JOINT ((uint64_t)1 << 62)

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

	/* For joint work. */
	struct tsr_job *follows; /* if not NULL, a job that must go well first */
	struct tsr_lane *awaited; /* what is to be waited for, with a reference */
	uint64_t awaited_point;
	bool full; /* it was refused only because it could not wait for room */
};

/* If @done is not NULL, it gets the job's event. */
struct tsr_error *tsr_submit(struct tsr_device *device, struct tsr_work *work,
			     struct tsr_event **done);

/*
 * The same in steps, for work with TSR_JOINT. The first needs the device's lock. If it gives a job,
 * either drop that, or pass it to the second, which unlocks the device. If it gives none, drop all
 * locks and pass what it returned to the third, which returns NULL when it is time to try again.
 */
struct tsr_error *tsr_submit_build(struct tsr_device *device, struct tsr_work *work,
				   struct tsr_job **built);
void tsr_submit_built(struct tsr_work *work, struct tsr_job *job, struct tsr_event **done);
struct tsr_error *tsr_submit_await(struct tsr_device *device, struct tsr_work *work,
				   struct tsr_error *error);

/* Gives a lane to a job that lacks one, once all its dependencies are known. */
struct tsr_error *tsr_submit_place(struct tsr_job *job);

/* These need the device's lock. */
struct tsr_error *tsr_queue_add_dependency(struct tsr_queue *queue, struct tsr_job *job,
					   bool needs_success);
void tsr_queue_drop_dependencies(struct tsr_queue *queue);

#endif
