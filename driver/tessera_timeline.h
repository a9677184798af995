/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A queue's commands, from submission to their end. Everything here needs the device's lock. */
#ifndef TESSERA_TIMELINE_H
#define TESSERA_TIMELINE_H

#include <linux/dma-fence.h>

#include "tessera_context.h"

/**
 * struct tessera_job - A command that has not ended. It owns a reference to what it points at.
 * @command: For the card, which may not have room for it yet.
 * @deadline_ns: Zero for none.
 * @listened: Whether it began with @request or @fence, and so needs the card's interrupt.
 * @request: NULL, or the io_uring request that waits for it.
 * @after: NULL, or a fence that must signal before the card sees it.
 * @fence: NULL, or a fence to signal when it ends.
 * @awaited: NULL, or the queue that it waits for, whose number must not pass to another context.
 */
struct tessera_job {
	struct tsr_hw_command command;
	s64 deadline_ns;
	bool listened;
	struct io_uring_cmd *request;
	struct dma_fence *after;
	struct dma_fence *fence;
	struct tessera_queue *awaited;
};

/**
 * struct tessera_queue - A queue. From @submitted on, it is under &tessera_device.lock.
 * @ref: Held by its id, by threads that wait for it, and by jobs that do.
 * @free_work: Frees it, if the last reference goes under the lock.
 * @ctx: Its context.
 * @number: Its name on the card.
 * @depth: The size of @jobs; a power of two.
 * @bounded: Whether it has fences and a watchdog.
 * @fence_context: Of its fences.
 * @submitted: The last point given out.
 * @sent: The last point in the command ring or beyond.
 * @finished: The last point that the card has ended.
 * @failed: The first point that failed, or zero.
 * @fault: Why it did.
 * @fault_errno: The same, for CQEs and fences.
 * @closing: Whether the card may have forgotten it already.
 * @holds_waits: Whether a wait for it has been held back since then.
 * @error: Zero, or why the card will end no more of its commands.
 * @doomed: Commands from this point on are sure to fail, so nothing need hold them back.
 * @cancel_point: Zero, or the point of a TSR_HW_OP_CANCEL that is yet to be sent.
 * @cancel_status: Its status.
 * @sender: Its place in the backlog.
 * @blocker: NULL, or the fence that holds back the job after @sent.
 * @blocker_cb: On @blocker. It runs under the fence's lock, and so leaves the rest to @resume.
 * @resume: Sends what @blocker held back.
 * @watched: In &tessera_device.watched, or empty.
 * @watched_since: When the oldest command became so, or when it was cancelled, in jiffies.
 * @overdue: Whether the watchdog has cancelled the oldest command.
 * @waiters: Threads that wait for a point.
 * @wake_at: The least point that one of them waits for.
 * @jobs: Indexed by point, modulo @depth.
 */
struct tessera_queue {
	struct kref ref;
	struct work_struct free_work;
	struct tessera_context *ctx;
	u32 number;
	u32 depth;
	bool bounded;
	u64 fence_context;

	u64 submitted;
	u64 sent;
	u64 finished;
	u64 failed;
	struct drm_tessera_fault fault;
	int fault_errno;
	bool closing;
	bool holds_waits;
	int error;

	u64 doomed;
	u64 cancel_point;
	u32 cancel_status;
	struct tessera_sender sender;
	struct dma_fence *blocker;
	struct dma_fence_cb blocker_cb;
	struct work_struct resume;

	struct list_head watched;
	unsigned long watched_since;
	bool overdue;

	wait_queue_head_t waiters;
	u64 wake_at;

	struct tessera_job jobs[] __counted_by(depth);
};

static inline struct tessera_job *tessera_job_at(struct tessera_queue *queue, u64 point)
{
	return &queue->jobs[point & (queue->depth - 1)];
}

void tessera_timeline_init(struct tessera_queue *queue);
u64 tessera_timeline_append(struct tessera_queue *queue);
void tessera_timeline_cancel(struct tessera_queue *queue, u64 point, u32 status);
void tessera_timeline_advance(struct tessera_queue *queue, const struct tsr_hw_timeline *report);
void tessera_timeline_abandon(struct tessera_queue *queue, int error);
void tessera_timeline_watchdog(struct tessera_device *tdev);

#endif
