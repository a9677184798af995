// SPDX-License-Identifier: MIT
/* Placing a job on a lane, holding it back while that is full, and sending it. */
#include "runtime/submit.h"

#include "runtime/overflow.h"

/* Unfinished commands at which a lane takes no new job. The rest is for long jobs. */
#define BACKLOG (TSR_QUEUE_DEPTH / 2)
#define REAP_EVERY 128 /* commands, at the latest */
#define MAX_BATCH 256
#define WORKER_BATCH 8
#define PARALLEL_COPIES 4

struct tsr_error *tsr_queue_add_dependency(struct tsr_queue *queue, struct tsr_job *job,
					   bool needs_success)
{
	if (!TSR_ARRAY_RESERVE(&queue->after, 1))
		return tsr_error_no_memory();
	job->refs++;
	queue->after.items[queue->after.count++] = (struct tsr_dependency){ job, needs_success };
	return NULL;
}

void tsr_queue_drop_dependencies(struct tsr_queue *queue)
{
	while (queue->after.count)
		tsr_job_put(queue->after.items[--queue->after.count].job);
}

static struct tsr_error *replace_lane(struct tsr_queue *queue)
{
	struct tsr_lane *old = queue->lane;
	struct tsr_job *latest;

	tsr_device_reap(queue->device);
	if (old->flags & TSR_QUEUE_EXTERNAL)
		tsr_lane_cancel(old, 1);
	tsr_lane_flush(old, old->recorded);
	latest = TAILQ_LAST(&old->jobs, tsr_jobs);
	if (latest && !atomic_load(&old->refused))
		TSR_TRY(tsr_queue_add_dependency(queue, latest, false));
	TSR_TRY(tsr_lane_create(queue->device, &queue->options, &queue->lane));
	tsr_lane_put(old);
	return NULL;
}

static inline void reap_cheaply(struct tsr_lane *lane)
{
	uint64_t seen = atomic_load_explicit(&lane->seen, memory_order_acquire);
	const struct tsr_job *oldest = TAILQ_FIRST(&lane->jobs);

	if (lane->recorded - seen >= REAP_EVERY)
		seen = tsr_lane_poll(lane);
	if (oldest && oldest->last <= seen)
		tsr_lane_reap(lane, seen);
}

/* Whether @job would wait for, and fail with, all that @lane is waiting for in any case. */
static bool shares_gate(const struct tsr_job *job, const struct tsr_lane *lane)
{
	for (size_t i = 0; i < job->dependencies.count; i++) {
		const struct tsr_dependency *dependency = &job->dependencies.items[i];

		if (dependency->job->lane == lane->gate.lane &&
		    dependency->job->last >= lane->gate.point &&
		    (dependency->needs_success || !lane->gate.may_fail))
			return true;
	}
	return false;
}

static bool follows_only(const struct tsr_job *job, const struct tsr_lane *lane)
{
	for (size_t i = 0; i < job->dependencies.count; i++) {
		if (job->dependencies.items[i].job->lane != lane)
			return false;
	}
	return true;
}

/*
 * A copy must not be stuck behind, or fail with, work that it has nothing to do with. So it shares
 * a lane only if that waits for nothing, or for nothing more than the copy itself does.
 */
static struct tsr_lane *find_copy_lane(const struct tsr_job *job)
{
	struct tsr_lane *lane, *next, *idle = NULL, *flowing = NULL;
	int num_flowing = 0;

	for (lane = LIST_FIRST(&job->device->copy_lanes); lane; lane = next) {
		uint64_t finished = tsr_lane_poll(lane);

		next = LIST_NEXT(lane, copy_link);
		if (!tsr_lane_is_usable(lane)) {
			LIST_REMOVE(lane, copy_link);
			tsr_lane_put(lane);
		} else if (finished >= lane->recorded) {
			idle = lane;
			if (!job->dependencies.count)
				break;
		} else if (finished < lane->gate.until) {
			if (shares_gate(job, lane))
				return lane;
		} else if (follows_only(job, lane)) {
			if (job->dependencies.count || lane->sent < lane->recorded)
				return lane;
			num_flowing++;
			flowing = lane;
		}
	}
	return idle || num_flowing < PARALLEL_COPIES ? idle : flowing;
}

struct tsr_error *tsr_submit_place(struct tsr_job *job)
{
	static const struct tsr_queue_options defaults;
	struct tsr_lane *lane;

	if (job->lane)
		return NULL;
	lane = find_copy_lane(job);
	if (!lane) {
		TSR_TRY(tsr_lane_create(job->device, &defaults, &lane));
		lane->for_copies = true;
		LIST_INSERT_HEAD(&job->device->copy_lanes, lane, copy_link);
	}
	tsr_job_set_lane(job, lane);
	reap_cheaply(lane);
	return NULL;
}

static struct tsr_error *fill_with_zeros(struct tsr_device *device, struct tsr_block *block)
{
	struct tsr_hw_binding place = tsr_extent_binding(block->extent);
	struct tsr_hw_command command = { .op = TSR_HW_OP_FILL };
	struct tsr_job *job = tsr_job_create(device);
	struct tsr_error *error;

	if (!job)
		return tsr_error_no_memory();
	command.fill.buffer = place.buffer;
	command.fill.offset = place.offset;
	command.fill.length = block->size;
	tsr_job_use(job, block, TSR_WRITES);
	tsr_job_add(job, &command);
	tsr_job_label(job, "copy", "fill with zeros", block->size);
	error = tsr_submit_place(job);
	if (!error)
		error = tsr_job_record(job, 0);
	if (!error) {
		tsr_lane_send(job->lane, false);
		pthread_mutex_unlock(&job->lane->lock);
	}
	tsr_job_put(job);
	return error;
}

/* Drops the lock meanwhile, and afterwards a reference to the lane. */
static void wait_and_put(struct tsr_lane *lane, uint64_t point)
{
	tsr_device_unlock(lane->device);
	tsr_lane_wait(lane, point, TSR_NEVER);
	tsr_device_lock(lane->device);
	tsr_lane_put(lane);
}

/* Waits, or has that done. Whoever called must then start again. */
static struct tsr_error *stall(struct tsr_lane *lane, uint64_t point, struct tsr_work *work,
			       const char *reason)
{
	TSR_TRACE_SPAN(reason);

	if (work->flags & TSR_NONBLOCK && !(work->flags & TSR_SEQUEL)) {
		tsr_lane_flush(lane, lane->recorded);
		work->full = true;
		return tsr_error_create(TSR_TIMED_OUT, "%s: try again once earlier work has ended",
					reason);
	}
	lane->refs++;
	if (work->flags & TSR_JOINT) {
		work->awaited = lane;
		work->awaited_point = point;
	} else {
		wait_and_put(lane, point);
	}
	return NULL;
}

/* Sets @again if something had to happen first, so that the job is out of date. */
static struct tsr_error *clear_way(struct tsr_job *job, struct tsr_work *work, bool *again)
{
	struct tsr_lane *lane = job->lane;

	if (lane->recorded >= BACKLOG && !(work->flags & TSR_SEQUEL) &&
	    !tsr_lane_reached(lane, lane->recorded - BACKLOG + 1)) {
		*again = true;
		work->full = lane->flags & TSR_QUEUE_EXTERNAL;
		if (work->full)
			return tsr_error_create(
				TSR_TIMED_OUT,
				"the queue is full: submit what tsr_queue_take() gives, and try again once it has ended");
		return stall(lane, lane->recorded - BACKLOG + 1, work, "the queue is full");
	}
	/* A fence must not depend on work that may never end, so this thread waits in its place. */
	for (size_t i = 0; lane->flags & TSR_QUEUE_BOUNDED && i < job->dependencies.count; i++) {
		const struct tsr_job *earlier = job->dependencies.items[i].job;

		if ((earlier->lane->flags & (TSR_QUEUE_BOUNDED | TSR_QUEUE_EXTERNAL)) ==
			    TSR_QUEUE_BOUNDED ||
		    earlier->lane == lane)
			continue;
		*again = true;
		return stall(earlier->lane, earlier->last, work,
			     "a bounded queue cannot wait for one that is not");
	}
	for (size_t i = 0; i < job->holds.count; i++) {
		const struct tsr_hold *hold = &job->holds.items[i];

		if (hold->block->blank && hold->access & TSR_READS) {
			*again = true;
			TSR_TRY(fill_with_zeros(job->device, hold->block));
		}
	}
	return NULL;
}

static struct tsr_error *join_queue(struct tsr_job *job, struct tsr_queue *queue)
{
	if (queue->device != job->device)
		return tsr_foreign_error("the queue");
	if (!tsr_lane_is_usable(queue->lane))
		TSR_TRY(replace_lane(queue));
	tsr_job_set_lane(job, queue->lane);
	reap_cheaply(queue->lane);
	for (size_t i = 0; i < queue->after.count; i++)
		tsr_job_follow(job, queue->after.items[i].job, queue->after.items[i].needs_success);
	if (job->error)
		tsr_queue_drop_dependencies(queue);
	return NULL;
}

/* On success, unless it sets @again, the job is ready to be recorded. */
static inline struct tsr_error *attempt(struct tsr_job *job, struct tsr_work *work, bool *again)
{
	if (tsr_backend_is_lost(job->device->backend))
		return tsr_backend_lost_error(job->device->backend);
	if (work->queue)
		TSR_TRY(join_queue(job, work->queue));
	if (work->follows)
		tsr_job_follow(job, work->follows, true);
	TSR_TRY(work->build(work, job));
	if (job->error)
		return tsr_error_clone(job->error);
	if (!job->lane)
		TSR_TRY(tsr_submit_place(job));
	return clear_way(job, work, again);
}

/* With no system call to save, a worker does better to start on a batch while the rest is made. */
static size_t batch_of(const struct tsr_lane *lane)
{
	bool by_call = lane->device->backend->borrows_threads;

	return by_call && lane->flags & TSR_QUEUE_WORKERS_ONLY ? WORKER_BATCH : MAX_BATCH;
}

/* Unlocks the device and then the lane, whose lock keeps it alive. */
static void send(struct tsr_lane *lane, uint64_t flags)
{
	uint64_t last = lane->recorded;
	bool overflows = !(lane->flags & TSR_QUEUE_EXTERNAL) && last > TSR_QUEUE_DEPTH &&
			 !tsr_lane_reached(lane, last - TSR_QUEUE_DEPTH);

	if (overflows)
		lane->refs++;
	tsr_device_unlock(lane->device);
	if (!(flags & TSR_MORE) || lane->pending.count >= batch_of(lane))
		tsr_lane_send(lane,
			      !(flags & TSR_NONBLOCK) && !(lane->flags & TSR_QUEUE_WORKERS_ONLY));
	pthread_mutex_unlock(&lane->lock);
	if (overflows)
		tsr_overflow_send(lane, last, flags & TSR_NONBLOCK);
}

/* Of a job that is recorded. It unlocks the lane and the device. */
static inline void finish(struct tsr_work *work, struct tsr_job *job, uint64_t flags,
			  struct tsr_event **done)
{
	if (work->queue)
		tsr_queue_drop_dependencies(work->queue);
	if (work->commit)
		work->commit(work, job);
	if (done) {
		job->device->users++;
		*done = &job->event;
	} else {
		job->refs--; /* its lane has another */
	}
	send(job->lane, flags);
}

/* Returns @error, or else consumes it once it is worth trying again. */
static struct tsr_error *await_memory(struct tsr_device *device, const struct tsr_work *work,
				      struct tsr_error *error)
{
	if (tsr_error_code(error) != TSR_NO_MEMORY || work->flags & TSR_NONBLOCK ||
	    !tsr_await_memory(device))
		return error;
	tsr_error_destroy(error);
	return NULL;
}

struct tsr_error *tsr_submit(struct tsr_device *device, struct tsr_work *work,
			     struct tsr_event **done)
{
	struct tsr_error *error;

	TSR_TRY(tsr_device_check(device));
	tsr_device_lock(device);
	do {
		struct tsr_job *job = tsr_job_create(device);
		bool again = false;

		error = job ? attempt(job, work, &again) : tsr_error_no_memory();
		if (!error && !again)
			error = tsr_job_record(job, work->deadline);
		if (!error && !again) {
			finish(work, job, work->flags, done);
			return NULL;
		}
		if (job)
			tsr_job_put(job);
		error = await_memory(device, work, error);
	} while (!error);
	tsr_device_unlock(device);
	return error;
}

struct tsr_error *tsr_submit_build(struct tsr_device *device, struct tsr_work *work,
				   struct tsr_job **built)
{
	struct tsr_error *error;

	do {
		struct tsr_job *job = tsr_job_create(device);
		bool again = false;

		if (!job)
			return tsr_error_no_memory();
		error = attempt(job, work, &again);
		if (!error && !again)
			error = tsr_job_reserve(job);
		if (!error && !again) {
			*built = job;
			return NULL;
		}
		tsr_job_put(job);
	} while (!error && !work->awaited);
	return error;
}

void tsr_submit_built(struct tsr_work *work, struct tsr_job *job, struct tsr_event **done)
{
	tsr_job_record_reserved(job, work->deadline);
	finish(work, job, work->flags | TSR_NONBLOCK, done);
}

struct tsr_error *tsr_submit_await(struct tsr_device *device, struct tsr_work *work,
				   struct tsr_error *error)
{
	tsr_device_lock(device);
	if (work->awaited)
		wait_and_put(work->awaited, work->awaited_point);
	work->awaited = NULL;
	error = await_memory(device, work, error);
	tsr_device_unlock(device);
	return error;
}
