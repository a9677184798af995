// SPDX-License-Identifier: MIT
/*
 * A job reaches the trace when it is reaped, which is otherwise put off for as long as possible. So
 * a traced device has a thread that reaps and flushes, and the same is done once more at exit().
 */
#include "runtime/recorder.h"

#include "runtime/event.h"
#include "runtime/submit.h"
#include "trace/trace.h"

#define PERIOD_NS (TSR_NS_PER_SECOND / 10)
#define CLOCK_SAMPLES 8

/* A signal's handler may call exit() on a thread that holds a lock. */
#define EXIT_PATIENCE_SECONDS 1

struct tsr_recorder {
	struct tsr_device *device;
	LIST_ENTRY(tsr_recorder) link;
	pthread_t thread;
	pthread_cond_t stop;
	bool stopping; /* under the device's lock */
};

/* Protects the list. It is taken before a device's lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, tsr_recorder) recorders;

static void run(void *arg)
{
	struct tsr_recorder *recorder = arg;
	struct tsr_device *device = recorder->device;
	bool stopping = false;

	while (!stopping) {
		tsr_device_lock(device);
		if (!recorder->stopping)
			tsr_cond_wait_until(&recorder->stop, &device->lock,
					    tsr_deadline(PERIOD_NS));
		stopping = recorder->stopping;
		tsr_device_reap(device);
		tsr_device_unlock(device);
		tsr_trace_flush();
	}
}

static bool lock_soon(pthread_mutex_t *mutex)
{
	struct timespec until;

	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_sec += EXIT_PATIENCE_SECONDS;
	return !pthread_mutex_timedlock(mutex, &until);
}

static void at_exit(void)
{
	struct tsr_recorder *recorder;

	if (!lock_soon(&lock))
		return;
	LIST_FOREACH(recorder, &recorders, link) {
		if (!lock_soon(&recorder->device->lock))
			continue;
		tsr_device_reap(recorder->device);
		tsr_device_unlock(recorder->device);
	}
	pthread_mutex_unlock(&lock);
}

static void in_child(void)
{
	pthread_mutex_init(&lock, NULL);
	LIST_INIT(&recorders);
}

/* The trace's own handler is older, so it runs after this one, and writes out what that records. */
static void register_handlers(void)
{
	pthread_atfork(NULL, NULL, in_child);
	atexit(at_exit);
}

static struct tsr_error *build_nothing(struct tsr_work *work, struct tsr_job *job)
{
	return NULL;
}

/* Each empty job narrows down the offset of the device's clock, to within its round trip. */
static struct tsr_error *sample_clock(struct tsr_device *device)
{
	struct tsr_work work = { .queue = device->queue, .build = build_nothing };
	struct tsr_event *event;

	for (int i = 0; i < CLOCK_SAMPLES; i++) {
		TSR_TRY(tsr_submit(device, &work, &event));
		TSR_TRY(tsr_event_hand_over(event, NULL));
	}
	return NULL;
}

struct tsr_error *tsr_recorder_start(struct tsr_device *device)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct tsr_recorder *recorder;
	struct tsr_error *error;

	TSR_TRY(sample_clock(device));
	recorder = calloc(1, sizeof(*recorder));
	if (!recorder)
		return tsr_error_no_memory();
	recorder->device = device;
	pthread_cond_init(&recorder->stop, NULL);
	error = tsr_thread_start(&recorder->thread, "tsr-recorder", &device->cpus, run, recorder);
	if (error) {
		free(recorder);
		return error;
	}
	device->recorder = recorder;
	pthread_once(&once, register_handlers);
	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(&recorders, recorder, link);
	pthread_mutex_unlock(&lock);
	return NULL;
}

void tsr_recorder_stop(struct tsr_device *device)
{
	struct tsr_recorder *recorder = device->recorder;

	if (!recorder)
		return;
	pthread_mutex_lock(&lock);
	LIST_REMOVE(recorder, link);
	pthread_mutex_unlock(&lock);

	tsr_device_lock(device);
	recorder->stopping = true;
	pthread_cond_signal(&recorder->stop);
	tsr_device_unlock(device);
	pthread_join(recorder->thread, NULL);
	pthread_cond_destroy(&recorder->stop);
	free(recorder);
}
