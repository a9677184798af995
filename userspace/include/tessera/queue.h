/* SPDX-License-Identifier: MIT */
/*
 * Queues. Each runs its work in order, and a failure also fails what was queued behind it by then,
 * so give independent requests a queue each. Work that is submitted afterwards runs as usual.
 */
#ifndef TESSERA_QUEUE_H
#define TESSERA_QUEUE_H

#include <tessera/device.h>
#include <tessera/event.h>

#ifdef __cplusplus
extern "C" {
#endif

struct io_uring_sqe;
struct tsr_queue;

enum tsr_priority {
	TSR_PRIORITY_LOW = -1,
	TSR_PRIORITY_NORMAL = 0,
	TSR_PRIORITY_HIGH = 1, /* on a card, needs CAP_SYS_NICE */
};

enum tsr_queue_flags {
	/* Each command ends in bounded time, so takes no feed. Only such a queue has fences. */
	TSR_QUEUE_BOUNDED = 1 << 0,
	/* The embedded device never borrows a thread that submits to this queue or waits for it. */
	TSR_QUEUE_WORKERS_ONLY = 1 << 1,
	/* On a card: the caller submits the work on its own io_uring, with tsr_queue_take(). */
	TSR_QUEUE_EXTERNAL = 1 << 2,
};

struct tsr_queue_options {
	size_t size;
	uint64_t flags; /* enum tsr_queue_flags */
	int64_t priority; /* enum tsr_priority */
};

/* For launches and copies. */
enum tsr_submit_flags {
	/* Fail with TSR_TIMED_OUT if the queue is full, and never run the work in this thread. */
	TSR_NONBLOCK = 1 << 0,
	/*
	 * More follows: the work may be held back, so that one system call carries a batch. It goes
	 * with the queue's next work that lacks this flag, or when anything asks for its outcome.
	 */
	TSR_MORE = 1 << 1,
};

TSR_API TSR_MUST_CHECK struct tsr_error *tsr_queue_create(struct tsr_device *device,
							  const struct tsr_queue_options *options,
							  struct tsr_queue **queue);

/* Its work goes on, unless the queue is external: that is cancelled. */
TSR_API void tsr_queue_destroy(struct tsr_queue *queue);

/* Makes the queue's next work wait, on the device, for @event, and fail if that fails. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_queue_after(struct tsr_queue *queue,
							 struct tsr_event *event);

/*
 * Fills @sqe, of a ring made with IORING_SETUP_SQE128, with the oldest of the tsr_queue_pending()
 * commands of an external queue. One launch may be several. Set user_data and flags afterwards,
 * and submit them in order. If one is refused or never issued, as behind a failed link, call
 * tsr_event_cancel() on any unfinished event of the queue.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_queue_take(struct tsr_queue *queue,
							struct io_uring_sqe *sqe);
TSR_API size_t tsr_queue_pending(struct tsr_queue *queue);

/*
 * Fences, for a bounded queue of a card. @syncobj_fd is a DRM syncobj's descriptor, and stays the
 * caller's; @point is 0 for a binary one. The first makes the queue's later work wait for the
 * point. The second has the point signalled when the queue's work so far has ended.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_queue_wait_syncobj(struct tsr_queue *queue,
								int syncobj_fd, uint64_t point);
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_queue_signal_syncobj(struct tsr_queue *queue,
								  int syncobj_fd, uint64_t point);

#ifdef __cplusplus
}
#endif

#endif
