/* SPDX-License-Identifier: MIT */
/* Coordinators: threads that keep infeeds full, and stop together. */
#ifndef TESSERA_COORDINATOR_H
#define TESSERA_COORDINATOR_H

#include <tessera/feed.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tsr_coordinator;

/*
 * Fills the row-major tensors of item number @index. Threads call it at once, but items enter the
 * feed in the order of their numbers. An error with TSR_END_OF_STREAM ends the stream before this
 * item. Any other stops the coordinator.
 */
typedef struct tsr_error *tsr_feeder_fn(void *context, uint64_t index,
					const struct tsr_tensor *item, size_t count);

TSR_API TSR_MUST_CHECK struct tsr_error *
tsr_coordinator_create(struct tsr_coordinator **coordinator);

/* Stops and joins it first. Not for a feeder to call. */
TSR_API void tsr_coordinator_destroy(struct tsr_coordinator *coordinator);

/*
 * Starts @threads feeders, or one for 0. They close @feed when they end: at the end of the stream,
 * at a stop, or because its launch has ended. A launch that has failed stops the coordinator.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_coordinator_feed(struct tsr_coordinator *coordinator,
							      struct tsr_feed *feed,
							      unsigned int threads,
							      tsr_feeder_fn *fn, void *context);

/* Asks all feeders to stop, from any thread. Consumes @error, which may be NULL. */
TSR_API void tsr_coordinator_stop(struct tsr_coordinator *coordinator, struct tsr_error *error);

/* For a feeder that takes long over an item. */
TSR_API bool tsr_coordinator_is_stopping(const struct tsr_coordinator *coordinator);

/* Waits until all feeders have ended, and returns the first error. Not for a feeder to call. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_coordinator_join(struct tsr_coordinator *coordinator,
							      int64_t timeout_ns);

#ifdef __cplusplus
}
#endif

#endif
