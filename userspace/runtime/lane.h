/* SPDX-License-Identifier: MIT */
/*
 * Lanes: the queues of the device itself. One failure ends a lane for good, so a tsr_queue moves
 * to a new one. Commands are recorded under the device's lock, and sent after it is dropped.
 */
#ifndef TSR_RUNTIME_LANE_H
#define TSR_RUNTIME_LANE_H

#include "runtime/device.h"

struct tsr_lane {
	struct tsr_device *device;
	struct tsr_backend_queue *queue;
	uint64_t flags; /* enum tsr_queue_flags */
	bool for_copies; /* that have no queue */

	/* Under the device's lock. */
	size_t refs;
	LIST_ENTRY(tsr_lane) link, copy_link;
	uint64_t recorded; /* the point of the latest command */
	bool doomed; /* something in it has been cancelled, so it takes no more */
	struct tsr_error *error; /* of its first failed job, once that is reaped */
	TAILQ_HEAD(tsr_jobs, tsr_job) jobs; /* not yet reaped, the oldest first */
	LIST_HEAD(, tsr_block) spares; /* blocks that only this lane's jobs still hold */
	struct tsr_channel *staging[2]; /* to the device and to the host, while copies use them */
	struct {
		uint64_t until; /* the point of the lane's latest wait */
		const struct tsr_lane *lane; /* what all unfinished waits are for, if it is one */
		uint64_t point;
		bool may_fail;
	} gate;
	int track; /* in the trace, or 0 */
	uint64_t traced_until;

	/* Protects @pending, and serialises the back end's submit(). */
	pthread_mutex_t lock;
	TSR_ARRAY(struct tsr_hw_command) pending;
	_Atomic uint64_t sent;
	struct tsr_error *refusal; /* written once, before @refused */
	_Atomic uint64_t refused; /* the point of a command that the device would not take, or 0 */

	/* No more than the timeline's count. Reading this spares a miss on the device's line. */
	_Atomic uint64_t seen;
};

/* These need the device's lock. */
struct tsr_error *tsr_lane_create(struct tsr_device *device,
				  const struct tsr_queue_options *options, struct tsr_lane **lane);
void tsr_lane_destroy(struct tsr_lane *lane);

static inline void tsr_lane_put(struct tsr_lane *lane)
{
	if (!--lane->refs)
		tsr_lane_destroy(lane);
}

void tsr_lane_cancel(struct tsr_lane *lane, uint64_t from);

/* Moves the oldest pending command of an external lane to @sqe, or returns false. */
bool tsr_lane_take(struct tsr_lane *lane, struct io_uring_sqe *sqe);

static inline bool tsr_lane_is_usable(const struct tsr_lane *lane)
{
	return !lane->doomed &&
	       !__atomic_load_n(&lane->queue->timeline->failed, __ATOMIC_RELAXED) &&
	       !atomic_load_explicit(&lane->refused, memory_order_relaxed);
}

/* With the lane's lock: sends as much of what is pending as the device has room for. */
void tsr_lane_send(struct tsr_lane *lane, bool run_here);

/* The same without it, if @point is still pending. */
void tsr_lane_flush(struct tsr_lane *lane, uint64_t point);

/* The last point that has ended. Once no more can, all count as ended. */
static inline uint64_t tsr_lane_poll(struct tsr_lane *lane)
{
	/* Pairs with the firmware's release of the count, after the fault and all results. */
	uint64_t finished = __atomic_load_n(&lane->queue->timeline->finished, __ATOMIC_ACQUIRE);
	uint64_t refused = atomic_load(&lane->refused);

	/* Racing threads may set it back, which only costs another poll. */
	if (finished > atomic_load_explicit(&lane->seen, memory_order_relaxed))
		atomic_store_explicit(&lane->seen, finished, memory_order_release);
	if ((refused && finished + 1 >= refused) || tsr_backend_is_lost(lane->device->backend))
		return TSR_NEVER;
	return finished;
}

static inline bool tsr_lane_reached(struct tsr_lane *lane, uint64_t point)
{
	return point <= atomic_load_explicit(&lane->seen, memory_order_acquire) ||
	       point <= tsr_lane_poll(lane);
}

/* The first point that has failed, or TSR_NEVER. It is final for points that have been reached. */
uint64_t tsr_lane_failure(struct tsr_lane *lane);

/* Returns whether @point was reached before the deadline. */
bool tsr_lane_wait(struct tsr_lane *lane, uint64_t point, uint64_t deadline);

#endif
