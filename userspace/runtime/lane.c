// SPDX-License-Identifier: MIT
/* Sending a lane's commands, and following its timeline. */
#include "runtime/lane.h"

#include <string.h>

#define QUICKEST_COMMAND_NS 40ul

struct tsr_error *tsr_lane_create(struct tsr_device *device,
				  const struct tsr_queue_options *options,
				  struct tsr_lane **new_lane)
{
	struct tsr_lane *lane = calloc(1, sizeof(*lane));
	struct tsr_error *error;

	if (!lane)
		return tsr_error_no_memory();
	error = device->backend->ops->create_queue(device->backend, options, &lane->queue);
	if (error) {
		free(lane);
		return error;
	}
	lane->device = device;
	lane->flags = options->flags;
	lane->refs = 1;
	TAILQ_INIT(&lane->jobs);
	pthread_mutex_init(&lane->lock, NULL);
	LIST_INSERT_HEAD(&device->lanes, lane, link);
	*new_lane = lane;
	return NULL;
}

void tsr_lane_destroy(struct tsr_lane *lane)
{
	struct tsr_backend *backend = lane->device->backend;

	/* The thread that sent the last command may not have let go yet. */
	pthread_mutex_lock(&lane->lock);
	pthread_mutex_unlock(&lane->lock);
	LIST_REMOVE(lane, link);
	backend->ops->destroy_queue(backend, lane->queue);
	pthread_mutex_destroy(&lane->lock);
	tsr_error_destroy(lane->error);
	tsr_error_destroy(lane->refusal);
	free(lane->pending.items);
	free(lane);
}

/* Fails all that is pending, now or later, as if the device had. Consumes @error. */
static void refuse(struct tsr_lane *lane, struct tsr_error *error)
{
	struct tsr_backend *backend = lane->device->backend;

	lane->refusal = error;
	lane->pending.count = 0;
	atomic_store(&lane->refused, lane->sent + 1);
	backend->ops->wake(backend);
}

static void mark_sent(struct tsr_lane *lane, size_t count)
{
	atomic_store_explicit(&lane->sent, lane->sent + count, memory_order_release);
	lane->pending.count -= count;
	if (lane->pending.count)
		memmove(lane->pending.items, lane->pending.items + count,
			lane->pending.count * sizeof(*lane->pending.items));
}

void tsr_lane_send(struct tsr_lane *lane, bool run_here)
{
	uint64_t sent = atomic_load_explicit(&lane->sent, memory_order_relaxed);
	struct tsr_backend *backend = lane->device->backend;
	size_t count = lane->pending.count;
	struct tsr_error *error;

	if (lane->refusal)
		lane->pending.count = 0;
	if (!lane->pending.count || lane->flags & TSR_QUEUE_EXTERNAL)
		return;
	if (sent + count > TSR_QUEUE_DEPTH &&
	    !tsr_lane_reached(lane, sent + count - TSR_QUEUE_DEPTH)) {
		uint64_t busy = sent - atomic_load(&lane->seen);

		if (busy >= TSR_QUEUE_DEPTH)
			return;
		if (count > TSR_QUEUE_DEPTH - busy)
			count = TSR_QUEUE_DEPTH - busy;
	}
	error = backend->ops->submit(backend, lane->queue, lane->pending.items, &count, run_here);
	mark_sent(lane, count);
	if (error)
		refuse(lane, error);
}

bool tsr_lane_take(struct tsr_lane *lane, struct io_uring_sqe *sqe)
{
	struct tsr_backend *backend = lane->device->backend;
	bool any;

	pthread_mutex_lock(&lane->lock);
	any = lane->pending.count;
	if (any) {
		backend->ops->fill_sqe(backend, lane->pending.items, sqe);
		mark_sent(lane, 1);
	}
	pthread_mutex_unlock(&lane->lock);
	return any;
}

void tsr_lane_flush(struct tsr_lane *lane, uint64_t point)
{
	if (point <= atomic_load_explicit(&lane->sent, memory_order_acquire))
		return;
	pthread_mutex_lock(&lane->lock);
	tsr_lane_send(lane, false);
	pthread_mutex_unlock(&lane->lock);
}

void tsr_lane_cancel(struct tsr_lane *lane, uint64_t from)
{
	struct tsr_backend *backend = lane->device->backend;

	lane->doomed = true;
	pthread_mutex_lock(&lane->lock);
	if (lane->flags & TSR_QUEUE_EXTERNAL) {
		backend->ops->abandon(backend, (struct tsr_point){ lane->queue, lane->recorded });
		lane->pending.count = 0;
		lane->sent = lane->recorded;
	} else {
		tsr_lane_send(lane, false);
		if (from <= lane->sent)
			backend->ops->cancel(backend, (struct tsr_point){ lane->queue, from });
	}
	pthread_mutex_unlock(&lane->lock);
}

uint64_t tsr_lane_failure(struct tsr_lane *lane)
{
	uint64_t failed = __atomic_load_n(&lane->queue->timeline->failed, __ATOMIC_ACQUIRE);
	uint64_t refused = atomic_load(&lane->refused);

	if (failed)
		return failed;
	if (tsr_backend_is_lost(lane->device->backend))
		return atomic_load(&lane->seen) + 1;
	return refused ? refused : TSR_NEVER;
}

struct goal {
	struct tsr_lane *lane;
	uint64_t point;
	uint64_t seen; /* at the last look */
};

static bool is_reached(void *arg)
{
	struct goal *goal = arg;
	uint64_t seen;

	if (tsr_lane_reached(goal->lane, goal->point))
		return true;
	/* Each look takes the timeline's cache line from a device that is racing through a batch. */
	seen = atomic_load_explicit(&goal->lane->seen, memory_order_relaxed);
	if (seen != goal->seen && seen + 1 < goal->point)
		tsr_backend_pause(goal->lane->device->backend,
				  goal->point - seen > 32 ?
					  32 * QUICKEST_COMMAND_NS :
					  (goal->point - seen) * QUICKEST_COMMAND_NS);
	goal->seen = seen;
	return false;
}

bool tsr_lane_wait(struct tsr_lane *lane, uint64_t point, uint64_t deadline)
{
	struct tsr_backend *backend = lane->device->backend;
	struct tsr_point target = { lane->queue, point };
	struct goal goal = { lane, point, 0 };
	struct tsr_wait wait = {
		.done = is_reached,
		.arg = &goal,
		.only = &target,
		.deadline = deadline,
		.work = !(lane->flags & TSR_QUEUE_WORKERS_ONLY),
	};

	tsr_lane_flush(lane, point);
	return tsr_backend_spin(backend, &wait) || tsr_backend_sleep(backend, &wait);
}
