/* SPDX-License-Identifier: MIT */
/* Executables: programs that are loaded on a device, and their launches. */
#ifndef TESSERA_EXECUTABLE_H
#define TESSERA_EXECUTABLE_H

#include <tessera/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tsr_executable;
struct tsr_feed;
struct tsr_program;

/*
 * Serves one send or recv, on a thread of the launch's own. It reads what was sent from the
 * row-major @tensors, or fills them. Calls keep the program's order, and the launch's event waits
 * for the last. An error that it returns becomes the launch's.
 */
typedef struct tsr_error *tsr_host_fn(void *context, const struct tsr_tensor *tensors,
				      size_t count);

/* It will never gain a field. */
struct tsr_host_call {
	int64_t channel; /* the handle in the program's channel_handle */
	tsr_host_fn *fn;
	void *context;
};

/* Beside enum tsr_submit_flags. */
enum tsr_launch_flags {
	/* Arguments that the program aliases to results give up their memory, instead of a copy. */
	TSR_LAUNCH_DONATE = 1 << 8,
	/* Time each instruction, for tsr_event_profile(). */
	TSR_LAUNCH_PROFILE = 1 << 9,
};

struct tsr_launch_options {
	size_t size;
	uint64_t flags; /* enum tsr_submit_flags and enum tsr_launch_flags */
	struct tsr_queue *queue; /* by default the device's own */
	struct tsr_feed *infeed, *outfeed; /* needed if the program has them */
	int64_t deadline_ns; /* the time on CLOCK_MONOTONIC at which it fails with TSR_TIMED_OUT */
	const bool *keep; /* one for each argument: true exempts it from TSR_LAUNCH_DONATE */
	const struct tsr_host_call *host_calls; /* one for each channel of a send or recv */
	size_t host_call_count;
	struct tsr_feed *const *other_feeds; /* for a program that feeds items of several types */
	size_t other_feed_count;
};

struct tsr_profile_entry {
	const char *name; /* of the instruction */
	const char *location; /* in the source, or "" */
	uint64_t total_ns;
};

/* @program may be destroyed afterwards. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_executable_load(struct tsr_device *device,
							     struct tsr_program *program,
							     struct tsr_executable **executable);

/* Launches in flight go on. */
TSR_API void tsr_executable_destroy(struct tsr_executable *executable);

/* For its signature. It lives as long as @executable. */
TSR_API const struct tsr_program *tsr_executable_program(const struct tsr_executable *executable);

/*
 * Queues a launch and returns. Where a buffer's layout is not the program's, it is converted.
 *
 * Each of @results is either NULL, and is then set to a new buffer that the caller destroys, or a
 * buffer to overwrite. That may be one of @args, which is how a variable is updated in place. If
 * the call fails, neither array nor any buffer has changed.
 *
 * @done may be NULL, since results carry the outcome too. Otherwise the caller destroys the event.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *
tsr_executable_launch(struct tsr_executable *executable, struct tsr_buffer *const *args,
		      size_t arg_count, struct tsr_buffer **results, size_t result_count,
		      const struct tsr_launch_options *options, struct tsr_event **done);

/*
 * Waits for a launch with TSR_LAUNCH_PROFILE, and gives an entry for each instruction, in the
 * program's order. They live as long as @event.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *
tsr_event_profile(struct tsr_event *event, const struct tsr_profile_entry *const **entries,
		  size_t *count);

#ifdef __cplusplus
}
#endif

#endif
