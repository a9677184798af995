// SPDX-License-Identifier: MIT
/* Timing launches of an empty program, and io_uring's NOP in the same way. */
#include <liburing.h>
#include <stdio.h>
#include <string.h>

#include "bench/measure.h"
#include "bench/timing.h"
#include "fault.h"

#define IN_FLIGHT 64
#define MAX_SAMPLES 200000
#define WARM_UP (20 * MILLISECOND)
#define DURATION (200 * MILLISECOND)

/* Submits @count operations, and waits for them all. */
typedef struct tsr_error *batch_fn(void *context, int count);

struct launcher {
	struct tsr_executable *executable;
	struct tsr_queue *queue;
};

static struct tsr_error *launch_batch(void *context, int count)
{
	const struct launcher *launcher = context;
	struct tsr_launch_options options = { .size = sizeof(options),
					      .flags = TSR_MORE,
					      .queue = launcher->queue };
	struct tsr_error *error;
	struct tsr_event *done;

	while (--count)
		TRY(tsr_executable_launch(launcher->executable, NULL, 0, NULL, 0, &options, NULL));
	options.flags = 0;
	TRY(tsr_executable_launch(launcher->executable, NULL, 0, NULL, 0, &options, &done));
	error = tsr_event_wait(done, TSR_FOREVER);
	tsr_event_destroy(done);
	return error;
}

static struct tsr_error *nop_batch(void *context, int count)
{
	struct io_uring *ring = context;
	int submitted;

	for (int i = 0; i < count; i++)
		io_uring_prep_nop(io_uring_get_sqe(ring));
	submitted = io_uring_submit_and_wait(ring, count);
	if (submitted != count)
		return tsr_error_create(TSR_SYSTEM, "io_uring did not take %d NOPs: %s", count,
					strerror(submitted < 0 ? -submitted : EAGAIN));
	io_uring_cq_advance(ring, count);
	return NULL;
}

struct samples {
	int64_t times[MAX_SAMPLES];
	size_t count;
};

static struct tsr_error *sample(batch_fn *fn, void *context, int count, int64_t duration,
				struct samples *samples)
{
	int64_t now = timing_now_ns(), end = now + duration;

	samples->count = 0;
	do {
		int64_t start = now;

		TRY(fn(context, count));
		now = timing_now_ns();
		samples->times[samples->count++] = now - start;
	} while (now < end && samples->count < MAX_SAMPLES);
	return NULL;
}

/* Sets a round trip, its 99th percentile and the pipelined time. */
static struct tsr_error *measure(batch_fn *fn, void *context, double *figures)
{
	static struct samples samples;

	TRY(sample(fn, context, 1, WARM_UP, &samples));
	TRY(sample(fn, context, 1, DURATION, &samples));
	figures[0] = timing_percentile(samples.times, samples.count, 50);
	figures[1] = timing_percentile(samples.times, samples.count, 99);
	TRY(sample(fn, context, IN_FLIGHT, WARM_UP, &samples));
	TRY(sample(fn, context, IN_FLIGHT, DURATION, &samples));
	figures[2] = timing_percentile(samples.times, samples.count, 50) / IN_FLIGHT;
	return NULL;
}

static struct tsr_error *measure_queue(struct tsr_device *device, struct tsr_program *program,
				       uint32_t flags, double *figures)
{
	struct tsr_queue_options options = { .size = sizeof(options), .flags = flags };
	struct launcher launcher = { 0 };
	struct tsr_error *error = tsr_executable_load(device, program, &launcher.executable);

	if (!error)
		error = tsr_queue_create(device, &options, &launcher.queue);
	if (!error)
		error = measure(launch_batch, &launcher, figures);
	tsr_queue_destroy(launcher.queue);
	tsr_executable_destroy(launcher.executable);
	return error;
}

static struct tsr_error *measure_nops(double *figures)
{
	struct tsr_error *error;
	struct io_uring ring;
	int status = io_uring_queue_init(IN_FLIGHT, &ring, 0);

	/* Containers often forbid it, and the other figures are still worth having. */
	if (status < 0) {
		fprintf(stderr, "tessera: io_uring is not measured, as it cannot be set up: %s\n",
			strerror(-status));
		return NULL;
	}
	error = measure(nop_batch, &ring, figures);
	io_uring_queue_exit(&ring);
	return error;
}

struct tsr_error *measure_launches(struct tsr_device *device, double *figures)
{
	static const char empty[] = "func.func @main() { return }";
	struct tsr_compile_options options = { .size = sizeof(options),
					       .flags = TSR_COMPILE_NO_CACHE };
	struct tsr_program *program;
	struct tsr_error *error;

	TRY(tsr_program_compile(empty, strlen(empty), &options, &program));
	error = measure_queue(device, program, 0, figures + LAUNCH_ROUND_TRIP);
	if (!error && strcmp(tsr_device_info(device)->kind, "embedded") == 0)
		error = measure_queue(device, program, TSR_QUEUE_WORKERS_ONLY,
				      figures + WORKER_ROUND_TRIP);
	tsr_program_release(program);
	return error ?: measure_nops(figures + NOP_ROUND_TRIP);
}
