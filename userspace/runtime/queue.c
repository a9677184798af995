// SPDX-License-Identifier: MIT
/* Queues, as the caller sees them: their options, their order, and fences. */
#include "runtime/queue.h"

#include <inttypes.h>

#include "runtime/event.h"

#define QUEUE_FLAGS (TSR_QUEUE_BOUNDED | TSR_QUEUE_WORKERS_ONLY | TSR_QUEUE_EXTERNAL)

struct fence_work {
	struct tsr_work work;
	int fd;
	uint64_t point;
	bool signal;
};

struct tsr_error *tsr_queue_make(struct tsr_device *device, const struct tsr_queue_options *options,
				 struct tsr_queue **new_queue)
{
	struct tsr_queue *queue = calloc(1, sizeof(*queue));
	struct tsr_error *error;

	if (!queue)
		return tsr_error_no_memory();
	queue->device = device;
	queue->options = *options;
	tsr_device_reap(device);
	error = tsr_lane_create(device, options, &queue->lane);
	if (error)
		free(queue);
	else
		*new_queue = queue;
	return error;
}

void tsr_queue_free(struct tsr_queue *queue)
{
	struct tsr_lane *lane = queue->lane;

	if (lane->flags & TSR_QUEUE_EXTERNAL && !tsr_lane_reached(lane, lane->recorded))
		tsr_lane_cancel(lane, 1);
	tsr_lane_flush(lane, lane->recorded);
	tsr_lane_reap(lane, tsr_lane_poll(lane));
	tsr_queue_drop_dependencies(queue);
	tsr_lane_put(lane);
	free(queue->after.items);
	free(queue);
}

struct tsr_error *tsr_queue_create(struct tsr_device *device,
				   const struct tsr_queue_options *caller_options,
				   struct tsr_queue **queue)
{
	TSR_TRACE_CALL();
	struct tsr_queue_options options;
	struct tsr_error *error;

	TSR_TRY(tsr_device_check(device));
	TSR_TRY(tsr_options_copy(&options, sizeof(options), caller_options, "tsr_queue_options"));
	TSR_TRY(tsr_check_flags(options.flags, QUEUE_FLAGS, "tsr_queue_options"));
	if (options.priority < TSR_PRIORITY_LOW || options.priority > TSR_PRIORITY_HIGH)
		return tsr_error_create(TSR_INVALID,
					"the priority is %" PRId64 ": use an enum tsr_priority",
					options.priority);
	if (options.flags & TSR_QUEUE_EXTERNAL && !device->backend->ops->fill_sqe)
		return tsr_needs_card_error(device, "an external queue");
	tsr_device_lock(device);
	error = tsr_queue_make(device, &options, queue);
	if (!error)
		device->users++;
	tsr_device_unlock(device);
	return error;
}

void tsr_queue_destroy(struct tsr_queue *queue)
{
	struct tsr_device *device;

	if (!queue || tsr_device_is_inherited(queue->device))
		return;
	device = queue->device;
	tsr_device_lock(device);
	tsr_queue_free(queue);
	tsr_device_leave(device);
}

struct tsr_error *tsr_queue_after(struct tsr_queue *queue, struct tsr_event *event)
{
	struct tsr_error *error;

	TSR_TRY(tsr_device_check(queue->device));
	if (event->job->device != queue->device)
		return tsr_foreign_error("the event");
	tsr_device_lock(queue->device);
	error = tsr_queue_add_dependency(queue, event->job, true);
	tsr_device_unlock(queue->device);
	return error;
}

size_t tsr_queue_pending(struct tsr_queue *queue)
{
	size_t count;

	if (tsr_device_is_inherited(queue->device) || !(queue->options.flags & TSR_QUEUE_EXTERNAL))
		return 0;
	tsr_device_lock(queue->device);
	count = queue->lane->recorded - queue->lane->sent;
	tsr_device_unlock(queue->device);
	return count;
}

struct tsr_error *tsr_queue_take(struct tsr_queue *queue, struct io_uring_sqe *sqe)
{
	struct tsr_device *device = queue->device;
	bool taken;

	TSR_TRY(tsr_device_check(device));
	if (!(queue->options.flags & TSR_QUEUE_EXTERNAL))
		return tsr_error_create(
			TSR_INVALID,
			"this queue submits its own work: create it with TSR_QUEUE_EXTERNAL");
	tsr_device_lock(device);
	taken = tsr_lane_take(queue->lane, sqe);
	tsr_device_unlock(device);
	if (!taken)
		return tsr_error_create(TSR_NOT_FOUND,
					"the queue has no command left: see tsr_queue_pending()");
	return NULL;
}

static void close_fence(struct tsr_job *job, void *command)
{
	job->device->backend->ops->close_fence(job->device->backend, command);
	free(command);
}

static struct tsr_error *build_fence(struct tsr_work *work, struct tsr_job *job)
{
	const struct fence_work *fence = TSR_CONTAINER_OF(work, struct fence_work, work);
	struct tsr_backend *backend = job->device->backend;
	struct tsr_hw_command *command = calloc(1, sizeof(*command));
	struct tsr_error *error;

	if (!command)
		return tsr_error_no_memory();
	error = backend->ops->open_fence(backend, fence->fd, fence->point, fence->signal, command);
	if (error) {
		free(command);
		return error;
	}
	tsr_job_add(job, command);
	tsr_job_label(job, "device", fence->signal ? "signal a syncobj" : "wait for a syncobj", 0);
	tsr_job_keep(job, close_fence, command);
	return NULL;
}

static struct tsr_error *submit_fence(struct tsr_queue *queue, int fd, uint64_t point, bool signal)
{
	struct fence_work fence = { { .queue = queue, .build = build_fence }, fd, point, signal };
	struct tsr_error *error = NULL;
	struct tsr_event *event;

	if (!queue->device->backend->ops->open_fence)
		return tsr_needs_card_error(queue->device, "a syncobj");
	if (!(queue->options.flags & TSR_QUEUE_BOUNDED))
		return tsr_error_create(
			TSR_INVALID,
			"only a bounded queue has fences: create it with TSR_QUEUE_BOUNDED");
	TSR_TRY(tsr_submit(queue->device, &fence.work, &event));
	if (atomic_load(&event->job->lane->refused))
		error = tsr_error_wrap(tsr_error_clone(event->job->lane->refusal),
				       "cannot use point %" PRIu64
				       " of the syncobj (a wait needs a fence to be there already)",
				       point);
	else if (!signal)
		error = tsr_queue_after(queue, event);
	tsr_event_destroy(event);
	return error;
}

struct tsr_error *tsr_queue_wait_syncobj(struct tsr_queue *queue, int syncobj_fd, uint64_t point)
{
	TSR_TRACE_CALL();

	return submit_fence(queue, syncobj_fd, point, false);
}

struct tsr_error *tsr_queue_signal_syncobj(struct tsr_queue *queue, int syncobj_fd, uint64_t point)
{
	TSR_TRACE_CALL();

	return submit_fence(queue, syncobj_fd, point, true);
}
