// SPDX-License-Identifier: MIT
/* Events: the caller's handle on a job. */
#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "runtime/event.h"
#include "runtime/service.h"

struct watch {
	struct tsr_task task;
	struct tsr_job *job;
};

struct callback {
	struct watch watch;
	tsr_event_fn *fn;
	void *context;
};

/* Whichever of the event and the task lets go last frees it, under the device's lock. */
struct tsr_event_signal {
	struct watch watch;
	int fd; /* -1 once the event is gone */
	bool fired;
};

static void flush(const struct tsr_job *job)
{
	if (job->lane)
		tsr_lane_flush(job->lane, job->last);
}

static struct tsr_error *outcome(struct tsr_job *job)
{
	struct tsr_error *error;

	/* A traced job is reaped at once, so that it is never shown to outlast the wait for it. */
	if (!job->has_host_part && tsr_job_went_well(job) && !tsr_tracing())
		return NULL;
	tsr_device_lock(job->device);
	error = tsr_job_outcome(job);
	tsr_device_unlock(job->device);
	return error;
}

void tsr_event_destroy(struct tsr_event *event)
{
	struct tsr_job *job = event ? event->job : NULL;
	struct tsr_device *device;

	if (!job || tsr_device_is_inherited(job->device))
		return;
	device = job->device;
	tsr_device_lock(device);
	if (event->signal) {
		close(event->signal->fd);
		event->signal->fd = -1;
		if (event->signal->fired)
			free(event->signal);
	}
	if (event != &job->event)
		free(event);
	tsr_job_put(job);
	tsr_device_leave(device);
}

struct tsr_error *tsr_event_wait(struct tsr_event *event, int64_t timeout_ns)
{
	TSR_TRACE_CALL();
	struct tsr_job *job = event->job;

	TSR_TRY(tsr_device_check(job->device));
	if (!tsr_job_has_ended(job) && !tsr_job_wait(job, tsr_deadline(timeout_ns)))
		return tsr_error_create(TSR_TIMED_OUT, "the work is still going on after %.3g s",
					(double)timeout_ns / TSR_NS_PER_SECOND);
	return outcome(job);
}

struct tsr_error *tsr_event_hand_over(struct tsr_event *event, struct tsr_event **done)
{
	struct tsr_error *error;

	if (done) {
		*done = event;
		return NULL;
	}
	error = tsr_event_wait(event, TSR_FOREVER);
	tsr_event_destroy(event);
	return error;
}

struct tsr_error *tsr_event_create(struct tsr_job *job, struct tsr_event **event)
{
	*event = calloc(1, sizeof(**event));
	if (!*event)
		return tsr_error_no_memory();
	(*event)->job = job;
	job->refs++;
	job->device->users++;
	return NULL;
}

bool tsr_event_is_done(struct tsr_event *event)
{
	if (tsr_device_is_inherited(event->job->device))
		return true;
	flush(event->job);
	return tsr_job_has_ended(event->job);
}

/* Cancelling takes all that follows on the lane with it, where other copies came by chance. */
static void cancel_copy(struct tsr_job *job)
{
	struct tsr_job *first = NULL, *other;

	job->unwanted = true;
	for (other = TAILQ_LAST(&job->lane->jobs, tsr_jobs); other && other->unwanted;
	     other = TAILQ_PREV(other, tsr_jobs, link))
		first = other;
	if (first)
		tsr_lane_cancel(job->lane, first->first);
}

void tsr_event_cancel(struct tsr_event *event)
{
	struct tsr_job *job = event->job;

	if (tsr_device_is_inherited(job->device))
		return;
	tsr_device_lock(job->device);
	if (!tsr_job_is_reached(job)) {
		if (job->lane->for_copies)
			cancel_copy(job);
		else
			tsr_lane_cancel(job->lane, job->first);
	}
	tsr_device_unlock(job->device);
}

static bool job_has_ended(struct tsr_task *task)
{
	return tsr_job_has_ended(TSR_CONTAINER_OF(task, struct watch, task)->job);
}

/* With the device's lock. */
static struct tsr_error *start(struct tsr_service **service, struct watch *watch,
			       struct tsr_job *job, bool (*step)(struct tsr_task *task))
{
	TSR_TRY(tsr_service_start(job->device, service));
	*watch = (struct watch){ { .ready = job_has_ended, .step = step }, job };
	job->refs++;
	tsr_service_add(*service, &watch->task);
	return NULL;
}

static bool call_back(struct tsr_task *task)
{
	struct callback *callback = TSR_CONTAINER_OF(task, struct callback, watch.task);
	struct tsr_job *job = callback->watch.job;
	struct tsr_device *device = job->device;
	struct tsr_error *error;

	tsr_device_lock(device);
	error = tsr_job_outcome(job);
	tsr_job_put(job);
	tsr_device_unlock(device);
	callback->fn(callback->context, error);
	free(callback);
	return true;
}

struct tsr_error *tsr_event_notify(struct tsr_event *event, tsr_event_fn *fn, void *context)
{
	struct tsr_device *device = event->job->device;
	struct callback *callback;
	struct tsr_error *error;

	TSR_TRY(tsr_device_check(device));
	callback = malloc(sizeof(*callback));
	if (!callback)
		return tsr_error_no_memory();
	callback->fn = fn;
	callback->context = context;
	flush(event->job);
	tsr_device_lock(device);
	error = start(&device->notifier, &callback->watch, event->job, call_back);
	tsr_device_unlock(device);
	if (error)
		free(callback);
	return error;
}

static bool fire(struct tsr_task *task)
{
	struct tsr_event_signal *signal =
		TSR_CONTAINER_OF(task, struct tsr_event_signal, watch.task);
	struct tsr_job *job = signal->watch.job;
	struct tsr_device *device = job->device;

	tsr_device_lock(device);
	tsr_job_put(job);
	signal->fired = true;
	if (signal->fd < 0)
		free(signal);
	else
		eventfd_write(signal->fd, 1);
	tsr_device_unlock(device);
	return true;
}

static struct tsr_error *add_signal(struct tsr_event *event)
{
	struct tsr_event_signal *signal = malloc(sizeof(*signal));
	struct tsr_error *error = NULL;

	if (!signal)
		return tsr_error_no_memory();
	signal->fired = tsr_job_has_ended(event->job);
	signal->fd = eventfd(signal->fired, EFD_CLOEXEC | EFD_NONBLOCK);
	if (signal->fd < 0)
		error = tsr_error_from_errno(errno, "cannot make a descriptor for an event");
	else if (!signal->fired)
		error = start(&event->job->device->watcher, &signal->watch, event->job, fire);
	if (!error) {
		event->signal = signal;
		return NULL;
	}
	if (signal->fd >= 0)
		close(signal->fd);
	free(signal);
	return error;
}

struct tsr_error *tsr_event_fd(struct tsr_event *event, int *fd)
{
	struct tsr_device *device = event->job->device;
	struct tsr_error *error;

	TSR_TRY(tsr_device_check(device));
	flush(event->job);
	tsr_device_lock(device);
	error = event->signal ? NULL : add_signal(event);
	if (event->signal)
		*fd = event->signal->fd;
	tsr_device_unlock(device);
	return error;
}
