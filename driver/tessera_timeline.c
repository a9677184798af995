// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A queue's commands, from submission to their end. Everything here needs the device's lock.
 *
 * Only the card ends a command, unless it is lost: one that fails before it is sent goes out as
 * TSR_HW_OP_FAIL. So the timeline that the card writes for userspace always agrees with this one.
 */

#include <linux/dma-fence-chain.h>

#include "tessera_cqe.h"
#include "tessera_fence.h"
#include "tessera_timeline.h"
#include "tessera_trace.h"

static void doom(struct tessera_queue *queue, u64 point, u32 status)
{
	struct tsr_hw_command *command = &tessera_job_at(queue, point)->command;

	if (point >= queue->doomed)
		return;

	*command = (struct tsr_hw_command){
		.op = TSR_HW_OP_FAIL,
		.context = command->context,
		.queue = command->queue,
		.point = command->point,
		.cancel.status = cpu_to_le32(status),
	};
	queue->doomed = point;
}

static void blocker_signalled(struct dma_fence *fence, struct dma_fence_cb *cb)
{
	struct tessera_queue *queue = container_of(cb, struct tessera_queue, blocker_cb);

	queue_work(queue->ctx->tdev->wq, &queue->resume);
}

static void resume(struct work_struct *work)
{
	struct tessera_queue *queue = container_of(work, struct tessera_queue, resume);
	struct tessera_device *tdev = queue->ctx->tdev;

	guard(tessera)(tdev);
	if (queue->blocker)
		tessera_link_send(tdev, &queue->sender);
}

static void unblock(struct tessera_queue *queue)
{
	if (queue->blocker)
		dma_fence_remove_callback(queue->blocker, &queue->blocker_cb);
	queue->blocker = NULL;
}

/* Returns whether the job has to wait, in which case the queue is sent again when it need not. */
static bool block_on(struct tessera_queue *queue, struct dma_fence *fence)
{
	if (queue->blocker)
		return !dma_fence_is_signaled(fence);
	if (dma_fence_add_callback(fence, &queue->blocker_cb, blocker_signalled))
		return false;
	queue->blocker = fence;
	return true;
}

/*
 * The card may have forgotten the awaited queue before it sees the wait, so only the driver can
 * judge that. Returns false while it is not yet known how far the queue came.
 */
static bool settle_wait(struct tessera_queue *queue, struct tessera_job *job, u64 point)
{
	struct tsr_hw_command *command = &job->command;
	u64 wanted = le64_to_cpu(command->wait.point);
	struct tessera_queue *other = job->awaited;

	if (!other->error) {
		other->holds_waits = true;
		return false;
	}
	if (!(command->flags & TSR_HW_WAIT_ANY_OUTCOME) &&
	    (wanted > other->finished || (other->failed && wanted >= other->failed))) {
		doom(queue, point, other->fault.status ?: TSR_HW_CANCELLED);
		return true;
	}
	command->op = TSR_HW_OP_NOP;
	command->flags = 0;
	memset(command->words, 0, sizeof(command->words));
	return true;
}

/* Gives the next job its final form. Returns false if something holds it back. */
static bool prepare(struct tessera_queue *queue, struct tessera_job *job, u64 point)
{
	if (job->deadline_ns && point < queue->doomed) {
		s64 left = job->deadline_ns - ktime_get_ns();

		if (left > 0)
			job->command.timeout_ns = cpu_to_le64(left);
		else
			doom(queue, point, TSR_HW_TIMED_OUT);
	}
	if (job->command.op == TSR_HW_OP_WAIT && job->awaited->closing && point < queue->doomed &&
	    !settle_wait(queue, job, point))
		return false;
	if (job->after && point < queue->doomed) {
		if (block_on(queue, job->after))
			return false;
		/* A timeline's point does not take on the error of the fence in it. */
		if (dma_fence_get_status(dma_fence_chain_contained(job->after)) < 0)
			doom(queue, point, TSR_HW_CANCELLED);
	}
	unblock(queue);
	return true;
}

static bool send_jobs(struct tessera_device *tdev, struct tessera_sender *sender)
{
	struct tessera_queue *queue = container_of(sender, struct tessera_queue, sender);

	if (queue->cancel_point) {
		struct tsr_hw_command cancel = {
			.op = TSR_HW_OP_CANCEL,
			.context = cpu_to_le16(queue->ctx->number),
			.queue = cpu_to_le32(queue->number),
			.cancel.point = cpu_to_le64(queue->cancel_point),
			.cancel.status = cpu_to_le32(queue->cancel_status),
		};

		if (!tessera_link_put(tdev, &cancel))
			return false;
		queue->cancel_point = 0;
	}

	for (; queue->sent < queue->submitted; queue->sent++) {
		struct tessera_job *job = tessera_job_at(queue, queue->sent + 1);

		if (!prepare(queue, job, queue->sent + 1))
			break;
		if (!tessera_link_put(tdev, &job->command))
			return false;
	}
	return true;
}

/* Needs no lock. */
void tessera_timeline_init(struct tessera_queue *queue)
{
	queue->fence_context = dma_fence_context_alloc(1);
	queue->doomed = U64_MAX;
	INIT_LIST_HEAD(&queue->sender.node);
	queue->sender.send = send_jobs;
	INIT_WORK(&queue->resume, resume);
	INIT_LIST_HEAD(&queue->watched);
	init_waitqueue_head(&queue->waiters);
	queue->wake_at = U64_MAX;
}

/* Gives the watchdog's full time to whichever command is now the oldest. */
static void watch(struct tessera_queue *queue)
{
	queue->watched_since = jiffies;
	queue->overdue = false;
	if (queue->finished == queue->submitted)
		list_del_init(&queue->watched);
	else if (list_empty(&queue->watched))
		list_add_tail(&queue->watched, &queue->ctx->tdev->watched);
}

/*
 * Takes over the job that the caller has written at the next point, and returns that point. The job
 * waits in the backlog for tessera_link_flush(). Its fence, if any, comes to life here, with one
 * reference for the caller.
 */
u64 tessera_timeline_append(struct tessera_queue *queue)
{
	struct tessera_device *tdev = queue->ctx->tdev;
	u64 point = ++queue->submitted;
	struct tessera_job *job = tessera_job_at(queue, point);

	lockdep_assert_held(&tdev->lock);
	job->command.context = cpu_to_le16(queue->ctx->number);
	job->command.queue = cpu_to_le32(queue->number);
	job->command.point = cpu_to_le64(point);
	job->listened = job->request || job->fence;
	if (job->listened)
		tessera_link_listen(tdev);
	if (job->request)
		tessera_cqe_attach(job->request, &job->request, point);
	if (job->fence) {
		tessera_fence_init(job->fence, queue->fence_context, point);
		dma_fence_get(job->fence);
	}
	if (queue->bounded && list_empty(&queue->watched))
		watch(queue);
	trace_tessera_submit(tdev, queue->ctx->number, queue->number, point, job->command.op);

	/* To the back, so that the command cannot pass the revocation of an id that it names. */
	if (!list_is_last(&queue->sender.node, &tdev->link.backlog))
		list_move_tail(&queue->sender.node, &tdev->link.backlog);
	return point;
}

void tessera_timeline_cancel(struct tessera_queue *queue, u64 point, u32 status)
{
	point = max(point, queue->finished + 1);
	if (queue->error || point > queue->submitted)
		return;

	if (point <= queue->sent && (!queue->cancel_point || point < queue->cancel_point)) {
		queue->cancel_point = point;
		queue->cancel_status = status;
	}
	/* The card may have finished all that it was sent, and then the request fails nothing. */
	if (queue->sent < queue->submitted)
		doom(queue, max(point, queue->sent + 1), status);
	tessera_link_send(queue->ctx->tdev, &queue->sender);
}

static void free_queue_later(struct kref *ref)
{
	struct tessera_queue *queue = container_of(ref, struct tessera_queue, ref);

	queue_work(queue->ctx->tdev->release_wq, &queue->free_work);
}

static __always_inline void end_job(struct tessera_queue *queue, u64 point, int error)
{
	struct tessera_job *job = tessera_job_at(queue, point);

	trace_tessera_complete(queue->ctx->tdev, queue->ctx->number, queue->number, point, error);
	if (job->listened)
		tessera_link_unlisten(queue->ctx->tdev);
	if (job->fence)
		tessera_fence_end(job->fence, error);
	if (job->request)
		tessera_cqe_post(job->request, error);
	if (job->awaited)
		kref_put(&job->awaited->ref, free_queue_later);
	dma_fence_put(job->after);
}

/* Takes in a progress report, which may say anything. */
void tessera_timeline_advance(struct tessera_queue *queue, const struct tsr_hw_timeline *report)
{
	struct tessera_device *tdev = queue->ctx->tdev;
	u64 finished = le64_to_cpu(report->finished);
	u64 failed = le64_to_cpu(report->failed);
	bool fails = !queue->failed && failed && failed <= finished;

	if (finished < queue->finished || finished > queue->sent ||
	    (fails && failed <= queue->finished)) {
		tessera_link_fail(tdev,
				  "queue %u claims point %llu, failing at %llu, but was at %llu of %llu",
				  queue->number, finished, failed, queue->finished, queue->sent);
		return;
	}
	if (finished == queue->finished)
		return;

	if (fails) {
		queue->failed = failed;
		queue->doomed = min(queue->doomed, failed);
		tessera_fault_from_card(&queue->fault, &report->fault);
		queue->fault_errno = tessera_status_errno(tdev, queue->fault.status);
		if (queue->blocker)
			tessera_link_send(tdev, &queue->sender);
	}

	tdev->counters[TESSERA_COUNT_COMPLETIONS] += finished - queue->finished;
	for (u64 point = queue->finished + 1; point <= finished; point++)
		end_job(queue, point, point >= queue->failed ? queue->fault_errno : 0);
	queue->finished = finished;

	if (queue->bounded)
		watch(queue);
	if (finished >= queue->wake_at) {
		queue->wake_at = U64_MAX;
		wake_up_all(&queue->waiters);
	}
	tessera_context_notify(queue->ctx);
}

/* Ends the commands that the card never will, and stops listening to it about this queue. */
void tessera_timeline_abandon(struct tessera_queue *queue, int error)
{
	struct tessera_device *tdev = queue->ctx->tdev;

	if (queue->error)
		return;

	queue->error = error;
	tdev->queues[queue->number] = NULL;
	list_del_init(&queue->sender.node);
	list_del_init(&queue->watched);
	unblock(queue);

	tdev->counters[TESSERA_COUNT_COMPLETIONS] += queue->submitted - queue->finished;
	for (u64 point = queue->finished + 1; point <= queue->submitted; point++)
		end_job(queue, point, error);
	wake_up_all(&queue->waiters);
}

/* Keeps the promise that fences signal: first by cancelling a command, and then by a reset. */
void tessera_timeline_watchdog(struct tessera_device *tdev)
{
	unsigned long allowed = msecs_to_jiffies(READ_ONCE(tessera_watchdog_ms));
	struct tessera_queue *queue;

	list_for_each_entry(queue, &tdev->watched, watched) {
		unsigned long age = jiffies - queue->watched_since;

		if (queue->overdue) {
			if (age > tessera_reply_timeout())
				tessera_link_fail(tdev, "queue %u ignores its cancellation",
						  queue->number);
			else
				/* One that was held back went out as FAIL, which waits its turn. */
				tessera_timeline_cancel(queue, 0, TSR_HW_TIMED_OUT);
		} else if (age > allowed) {
			queue->overdue = true;
			queue->watched_since = jiffies;
			tessera_timeline_cancel(queue, 0, TSR_HW_TIMED_OUT);
		} else if (queue->blocker) {
			/* The card cannot keep the deadline of a command that it has not seen. */
			tessera_link_send(tdev, &queue->sender);
		}
	}
}
