// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Checks commands from io_uring and from the ioctl, and puts them on their queues. */

#include <linux/blkdev.h>
#include <linux/dma-fence-chain.h>
#include <linux/file.h>
#include <linux/io_uring/cmd.h>
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include <drm/drm_file.h>
#include <drm/drm_syncobj.h>

#include "tessera_cqe.h"
#include "tessera_fence.h"
#include "tessera_irq.h"
#include "tessera_submit.h"
#include "tessera_timeline.h"

#define PAYLOAD_WORDS 5
#define MOST_HELD_BACK 24 /* commands of a queue that wait for the rest of their batch */
#define ALL U64_MAX
#define LOW_HALF U32_MAX

/* Commands pass to the card nearly as they are, like the tables that userspace writes for it. */
static_assert(!IS_ENABLED(CONFIG_CPU_BIG_ENDIAN));
static_assert(sizeof(struct drm_tessera_command) == sizeof(struct tsr_hw_command));
static_assert((int)DRM_TESSERA_OP_WAIT == (int)TSR_HW_OP_WAIT);
static_assert(DRM_TESSERA_LAUNCH_PROFILE == TSR_HW_LAUNCH_PROFILE);
static_assert(DRM_TESSERA_WAIT_ANY_OUTCOME == TSR_HW_WAIT_ANY_OUTCOME);

/* For each operation: which bits userspace may set. */
static const struct operation {
	bool known;
	u8 flags;
	u64 payload[PAYLOAD_WORDS];
} operations[] = {
	[DRM_TESSERA_OP_NOP] = { true },
	[DRM_TESSERA_OP_LAUNCH] = { true, DRM_TESSERA_LAUNCH_PROFILE, { ALL, ALL, LOW_HALF } },
	[DRM_TESSERA_OP_COPY] = { true, 0, { ALL, ALL, ALL, ALL } },
	[DRM_TESSERA_OP_FILL] = { true, 0, { GENMASK_ULL(39, 0), ALL, ALL } },
	[DRM_TESSERA_OP_RECEIVE] = { true, 0, { ALL, ALL, ALL, ALL, ALL } },
	[DRM_TESSERA_OP_SEND] = { true, 0, { ALL, ALL, ALL, ALL, ALL } },
	[DRM_TESSERA_OP_WAIT] = { true, DRM_TESSERA_WAIT_ANY_OUTCOME, { LOW_HALF, ALL } },
	[DRM_TESSERA_OP_WAIT_SYNCOBJ] = { true, 0, { LOW_HALF, ALL } },
	[DRM_TESSERA_OP_SIGNAL_SYNCOBJ] = { true, 0, { LOW_HALF, ALL } },
};

/* The cmd area of a 128-byte SQE. */
struct sqe_payload {
	struct drm_tessera_command command;
	u64 reserved[2];
};

/* A command on its way in. */
struct submission {
	struct drm_file *file;
	const struct drm_tessera_command *command; /* the kernel's own copy */
	struct io_uring_cmd *request;
	struct dma_fence *after;
	struct dma_fence *fence;
	enum tessera_counter way;
	bool batched; /* whether flush() will follow */
	u64 point;
};

static bool is_well_formed(const struct drm_tessera_command *command)
{
	const struct operation *op;
	u64 stray;

	if (command->op >= ARRAY_SIZE(operations))
		return false;
	op = &operations[array_index_nospec(command->op, ARRAY_SIZE(operations))];

	stray = command->pad | (command->flags & ~op->flags);
	for (int i = 0; i < PAYLOAD_WORDS; i++)
		stray |= command->words[i] & ~op->payload[i];
	return op->known && !stray && command->deadline_ns >= 0;
}

static void make_nop(struct tessera_job *job)
{
	job->command = (struct tsr_hw_command){ .op = TSR_HW_OP_NOP };
}

static int resolve_wait(struct tessera_queue *queue, const struct drm_tessera_command *command,
			struct tessera_job *job)
{
	struct tessera_queue *other = xa_load(&queue->ctx->queues, command->wait.id);
	bool any_outcome = command->flags & DRM_TESSERA_WAIT_ANY_OUTCOME;
	u64 point = command->wait.point;
	bool fails;

	if (!other)
		return -ENOENT;
	if ((queue->bounded || other == queue) && point > other->submitted)
		return -EINVAL;
	if (queue->bounded && !other->bounded)
		return -EINVAL;

	fails = !any_outcome && other->failed && point >= other->failed;
	if (other == queue || (point <= other->finished && !fails)) {
		make_nop(job);
		return 0;
	}
	job->command.wait.queue = cpu_to_le32(other->number);
	job->awaited = other;
	kref_get(&other->ref);
	return 0;
}

/* Writes the job at the queue's next point, where it means nothing until it is appended. */
static int write_job(struct tessera_queue *queue, const struct submission *sub)
{
	struct tessera_job *job = tessera_job_at(queue, queue->submitted + 1);
	const struct drm_tessera_command *command = sub->command;

	job->command.op = command->op;
	job->command.flags = command->flags;
	job->command.timeout_ns = 0;
	memcpy(job->command.words, command->words, sizeof(command->words));
	job->deadline_ns = command->deadline_ns;
	job->request = sub->request;
	job->after = sub->after;
	job->fence = sub->fence;
	job->awaited = NULL;

	if (sub->after || sub->fence)
		make_nop(job);
	return command->op == DRM_TESSERA_OP_WAIT ? resolve_wait(queue, command, job) : 0;
}

static struct tessera_queue *find_queue(struct tessera_context *ctx, u32 id)
{
	if (!ctx->last_queue || ctx->last_queue_id != id) {
		ctx->last_queue = xa_load(&ctx->queues, id);
		ctx->last_queue_id = id;
	}
	return ctx->last_queue;
}

/* Earlier completions are taken last, while the card is at work on the new commands. */
static void flush_locked(struct tessera_device *tdev)
{
	tessera_link_doze(tdev);
	tessera_link_flush(tdev);
	if (tdev->link.dozing)
		tessera_irq_drain(tdev);
}

static bool is_full(struct tessera_queue *queue)
{
	return queue->submitted - queue->finished == queue->depth;
}

/*
 * The context's error stands in for drm_dev_enter(): removal loses every context, under this lock,
 * before it unmaps anything.
 */
static int enqueue(struct submission *sub)
{
	struct tessera_context *ctx = sub->file->driver_priv;
	struct tessera_device *tdev = ctx->tdev;
	struct tessera_queue *queue;
	int ret;

	guard(tessera)(tdev);
	if (ctx->error)
		return ctx->error;
	queue = find_queue(ctx, sub->command->queue);
	if (!queue)
		return -ENOENT;
	if ((sub->after || sub->fence) && !queue->bounded)
		return -EINVAL;
	if (sub->command->point && sub->command->point != queue->submitted + 1)
		return -EILSEQ;
	if (is_full(queue)) {
		/* The card may be holding its interrupt back. */
		tessera_irq_drain(tdev);
		if (is_full(queue))
			return -EBUSY;
	}
	ret = write_job(queue, sub);
	if (ret)
		return ret;

	tdev->counters[sub->way]++;
	sub->point = tessera_timeline_append(queue);
	if (!sub->batched) {
		flush_locked(tdev);
	} else if (queue->submitted - queue->sent > MOST_HELD_BACK) {
		tessera_link_doze(tdev);
		tessera_link_flush(tdev);
	}
	return 0;
}

static int enqueue_wait_syncobj(struct submission *sub)
{
	const struct drm_tessera_point *at = &sub->command->syncobj;
	int ret;

	ret = drm_syncobj_find_fence(sub->file, at->id, at->point, 0, &sub->after);
	if (ret)
		return ret;

	ret = enqueue(sub);
	if (ret)
		dma_fence_put(sub->after);
	return ret;
}

static int enqueue_signal_syncobj(struct submission *sub)
{
	const struct drm_tessera_point *at = &sub->command->syncobj;
	struct drm_syncobj *syncobj = drm_syncobj_find(sub->file, at->id);
	struct dma_fence_chain *chain = NULL;
	struct dma_fence *fence;
	int ret = -ENOMEM;

	if (!syncobj)
		return -ENOENT;

	/* Once the fence exists it may wait neither for memory nor for the rest of a batch. */
	fence = tessera_fence_alloc();
	if (at->point)
		chain = dma_fence_chain_alloc();
	sub->fence = fence;
	sub->batched = false;
	if (fence && (chain || !at->point))
		ret = enqueue(sub);

	if (ret) {
		dma_fence_chain_free(chain);
		tessera_fence_discard(fence);
	} else {
		if (chain)
			drm_syncobj_add_point(syncobj, chain, fence, at->point);
		else
			drm_syncobj_replace_fence(syncobj, fence);
		dma_fence_put(fence);
	}
	drm_syncobj_put(syncobj);
	return ret;
}

/* On success the io_uring request may be completed and gone already. */
static __always_inline int submit(struct submission *sub)
{
	if (!is_well_formed(sub->command))
		return -EINVAL;

	switch (sub->command->op) {
	case DRM_TESSERA_OP_WAIT_SYNCOBJ:
		return enqueue_wait_syncobj(sub);
	case DRM_TESSERA_OP_SIGNAL_SYNCOBJ:
		return enqueue_signal_syncobj(sub);
	default:
		return enqueue(sub);
	}
}

/* Shows the card a whole batch at once: one barrier, one look by the card, and one report back. */
static void flush(struct tessera_device *tdev)
{
	guard(tessera)(tdev);
	flush_locked(tdev);
}

static int submit_array(struct drm_file *file, struct drm_tessera_submit *args)
{
	struct drm_tessera_command __user *commands = u64_to_user_ptr(args->commands);
	u64 __user *points = u64_to_user_ptr(args->points);

	for (u32 i = 0; i < args->count; i++) {
		struct drm_tessera_command command;
		struct submission sub = {
			.file = file,
			.command = &command,
			.way = TESSERA_COUNT_IOCTL,
			.batched = true,
		};
		int ret;

		if (copy_from_user(&command, &commands[i], sizeof(command)))
			return -EFAULT;
		ret = submit(&sub);
		if (ret)
			return ret;
		args->submitted++;
		if (points && put_user(sub.point, &points[i]))
			return -EFAULT;
	}
	return 0;
}

int tessera_submit_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_tessera_submit *args = data;
	int ret;

	args->submitted = 0;
	if (args->flags || args->pad || args->count > DRM_TESSERA_MAX_SUBMIT)
		return -EINVAL;

	ret = submit_array(file, args);
	flush(to_tessera_device(drm));
	return ret;
}

#ifdef CONFIG_BLOCK
struct batch {
	struct blk_plug_cb plug;
	struct file *file; /* keeps the card and the module */
};

static void end_batch(struct blk_plug_cb *plug, bool from_schedule)
{
	struct batch *batch = container_of(plug, struct batch, plug);

	flush(plug->data);
	fput(batch->file);
	kfree(batch);
}

/*
 * io_uring tells of the end of a batch only through the task's plug, which it lifts after the last
 * SQE, as the scheduler does if the task sleeps first. Returns whether flush() will be called then.
 */
static bool join_batch(struct tessera_device *tdev, struct file *file)
{
	struct blk_plug_cb *plug = blk_check_plugged(end_batch, tdev, sizeof(struct batch));
	struct batch *batch = container_of(plug, struct batch, plug);

	if (plug && !batch->file)
		batch->file = get_file(file);
	return plug;
}
#else
static bool join_batch(struct tessera_device *tdev, struct file *file)
{
	return false;
}
#endif

static int read_sqe(struct io_uring_cmd *request, unsigned int issue_flags,
		    struct drm_tessera_command *command)
{
	const struct sqe_payload *payload = (const void *)request->sqe->cmd;

	if (request->cmd_op != DRM_TESSERA_URING_SUBMIT &&
	    request->cmd_op != DRM_TESSERA_URING_POST)
		return -ENOTTY;
	if (!(issue_flags & IO_URING_F_SQE128) || request->flags & IORING_URING_CMD_MASK)
		return -EINVAL;
	if (READ_ONCE(payload->reserved[0]) | READ_ONCE(payload->reserved[1]))
		return -EINVAL;

	*command = payload->command;
	/* The SQE is live user memory, so every check must read the copy. */
	barrier();
	return 0;
}

int tessera_uring_cmd(struct io_uring_cmd *request, unsigned int issue_flags)
{
	struct drm_file *file = request->file->private_data;
	struct tessera_context *ctx = file->driver_priv;
	struct drm_tessera_command command __uninitialized;
	struct submission sub = { .file = file, .command = &command, .way = TESSERA_COUNT_URING };
	int ret;

	if (issue_flags & IO_URING_F_CANCEL) {
		tessera_cqe_cancel(ctx->tdev, request, issue_flags);
		return 0;
	}

	ret = read_sqe(request, issue_flags, &command);
	if (ret)
		return ret;
	sub.batched = join_batch(ctx->tdev, request->file);
	if (request->cmd_op == DRM_TESSERA_URING_POST)
		return submit(&sub);

	sub.request = request;
	tessera_cqe_prepare(request, issue_flags);
	ret = submit(&sub);
	if (ret)
		tessera_cqe_refuse(request, ret, issue_flags);
	return -EIOCBQUEUED;
}
