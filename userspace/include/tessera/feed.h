/* SPDX-License-Identifier: MIT */
/*
 * Feeds: bounded streams of items to or from a running program. An item is a tuple of tensors.
 *
 * A feed serves one launch after another, and keeps what each leaves. A call that would wait for
 * a launch which has ended returns that launch's error, or else TSR_END_OF_STREAM. A time-out
 * moves no part of an item.
 */
#ifndef TESSERA_FEED_H
#define TESSERA_FEED_H

#include <tessera/executable.h>

#ifdef __cplusplus
extern "C" {
#endif

enum tsr_direction {
	TSR_INFEED = 1,
	TSR_OUTFEED = 2,
};

enum tsr_feed_flags {
	/* More launches will come, so calls go on waiting when one has ended well. */
	TSR_FEED_PERSISTENT = 1 << 0,
};

struct tsr_feed_options {
	size_t size;
	uint64_t flags; /* enum tsr_feed_flags */
	size_t depth; /* room for at least this many items; by default, to suit their size */
	size_t index; /* among the program's types of item in this direction, in their order */
};

/* It also serves any other executable of the device whose items have the same shapes. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_feed_create(struct tsr_executable *executable,
							 enum tsr_direction direction,
							 const struct tsr_feed_options *options,
							 struct tsr_feed **feed);

/* Closes it first. */
TSR_API void tsr_feed_destroy(struct tsr_feed *feed);

/* The tensors of an item, in the layouts that the compiler chose. They live as long as @feed. */
TSR_API size_t tsr_feed_tensor_count(const struct tsr_feed *feed);
TSR_API const struct tsr_shape *tsr_feed_shape(const struct tsr_feed *feed, size_t index);

/* Copies one item, from or to any views. Threads that share a feed take turns. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_feed_push(struct tsr_feed *feed,
						       const struct tsr_tensor *item, size_t count,
						       int64_t timeout_ns);
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_feed_pop(struct tsr_feed *feed,
						      const struct tsr_tensor *item, size_t count,
						      int64_t timeout_ns);

/*
 * The same with no copy. Sets @slots to the next item's tensors, each in its tsr_feed_shape(), to
 * fill or to read. Other pushes and pops wait until tsr_feed_commit() passes the item on.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_feed_acquire(struct tsr_feed *feed, void **slots,
							  size_t count, int64_t timeout_ns);
TSR_API void tsr_feed_commit(struct tsr_feed *feed);

/*
 * Ends the stream for good, and wakes the threads that wait on it. A program still gets the items
 * that were pushed. Reading past them, or writing to a closed outfeed, fails its launch with
 * TSR_END_OF_STREAM, unless the program asks whether there is more.
 */
TSR_API void tsr_feed_close(struct tsr_feed *feed);

/*
 * A descriptor for an event loop, in either direction polled for reading. It is readable at first.
 * A call that times out clears it, until that call is worth making again. The feed closes it.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_feed_fd(struct tsr_feed *feed, int *fd);

#ifdef __cplusplus
}
#endif

#endif
