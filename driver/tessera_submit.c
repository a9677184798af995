// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Checks commands from io_uring and from the ioctl, and puts them on their queues. */

#include <linux/dma-fence-chain.h>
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
#define ALL U64_MAX
#define LOW_HALF U32_MAX

/* Payloads pass to the card as they are, just as the tables that userspace writes for it do. */
static_assert(!IS_ENABLED(CONFIG_CPU_BIG_ENDIAN));
static_assert(sizeof(struct drm_tessera_command) == sizeof(struct tsr_hw_command));
static_assert(DRM_TESSERA_LAUNCH_PROFILE == TSR_HW_LAUNCH_PROFILE);
static_assert(DRM_TESSERA_WAIT_ANY_OUTCOME == TSR_HW_WAIT_ANY_OUTCOME);

/* For each operation: what the card is sent, and which bits userspace may set. */
static const struct operation {
	bool known;
	u8 card_op;
	u8 flags;
	u64 payload[PAYLOAD_WORDS];
} operations[] = {
	[DRM_TESSERA_OP_NOP] = { true, TSR_HW_OP_NOP },
	[DRM_TESSERA_OP_LAUNCH] = { true,
				    TSR_HW_OP_LAUNCH,
				    DRM_TESSERA_LAUNCH_PROFILE,
				    { ALL, ALL, LOW_HALF } },
	[DRM_TESSERA_OP_COPY] = { true, TSR_HW_OP_COPY, 0, { ALL, ALL, ALL, ALL } },
	[DRM_TESSERA_OP_FILL] = { true, TSR_HW_OP_FILL, 0, { GENMASK_ULL(39, 0), ALL, ALL } },
	[DRM_TESSERA_OP_RECEIVE] = { true, TSR_HW_OP_RECEIVE, 0, { ALL, ALL, ALL, ALL, ALL } },
	[DRM_TESSERA_OP_SEND] = { true, TSR_HW_OP_SEND, 0, { ALL, ALL, ALL, ALL, ALL } },
	[DRM_TESSERA_OP_WAIT] = { true,
				  TSR_HW_OP_WAIT,
				  DRM_TESSERA_WAIT_ANY_OUTCOME,
				  { LOW_HALF, ALL } },
	[DRM_TESSERA_OP_WAIT_SYNCOBJ] = { true, TSR_HW_OP_NOP, 0, { LOW_HALF, ALL } },
	[DRM_TESSERA_OP_SIGNAL_SYNCOBJ] = { true, TSR_HW_OP_NOP, 0, { LOW_HALF, ALL } },
};

/* The cmd area of a 128-byte SQE. */
struct sqe_payload {
	struct drm_tessera_command command;
	u64 reserved[2];
};

static int translate(const struct drm_tessera_command *command, struct tessera_job *job)
{
	const struct operation *op;
	u64 stray;

	if (command->op >= ARRAY_SIZE(operations))
		return -EINVAL;
	op = &operations[array_index_nospec(command->op, ARRAY_SIZE(operations))];

	stray = command->pad | (command->flags & ~op->flags);
	for (int i = 0; i < PAYLOAD_WORDS; i++)
		stray |= command->words[i] & ~op->payload[i];
	if (!op->known || stray || command->deadline_ns < 0)
		return -EINVAL;

	job->command.op = op->card_op;
	job->command.flags = command->flags;
	if (op->card_op != TSR_HW_OP_NOP)
		memcpy(job->command.words, command->words, sizeof(command->words));
	job->deadline_ns = command->deadline_ns;
	return 0;
}

static int resolve_wait(struct tessera_queue *queue, const struct drm_tessera_command *command,
			struct tessera_job *job)
{
	struct tessera_queue *other = xa_load(&queue->ctx->queues, command->wait.id);
	bool any_outcome = command->flags & DRM_TESSERA_WAIT_ANY_OUTCOME;
	u64 point = command->wait.point;

	if (!other)
		return -ENOENT;
	if ((queue->bounded || other == queue) && point > other->submitted)
		return -EINVAL;
	if (queue->bounded && !other->bounded)
		return -EINVAL;

	if (other == queue || (point <= other->finished &&
			       (any_outcome || !other->failed || point < other->failed))) {
		job->command = (struct tsr_hw_command){ .op = TSR_HW_OP_NOP };
		return 0;
	}
	job->command.wait.queue = cpu_to_le32(other->number);
	job->awaited = other;
	kref_get(&other->ref);
	return 0;
}

static bool is_full(struct tessera_queue *queue)
{
	return queue->submitted - queue->finished == queue->depth;
}

/*
 * Stands in for drm_dev_enter(): removal loses every context, under this lock, before it unmaps
 * anything.
 */
static int enqueue(struct tessera_context *ctx, const struct drm_tessera_command *command,
		   struct tessera_job *job, u64 *point)
{
	struct tessera_device *tdev = ctx->tdev;
	struct tessera_queue *queue;

	guard(tessera)(tdev);
	if (ctx->error)
		return ctx->error;
	queue = xa_load(&ctx->queues, command->queue);
	if (!queue)
		return -ENOENT;
	if ((job->after || job->fence) && !queue->bounded)
		return -EINVAL;
	if (command->point && command->point != queue->submitted + 1)
		return -EILSEQ;
	if (is_full(queue)) {
		/* The card may be holding its interrupt back. */
		tessera_irq_drain(tdev);
		if (is_full(queue))
			return -EBUSY;
	}
	if (command->op == DRM_TESSERA_OP_WAIT) {
		int ret = resolve_wait(queue, command, job);

		if (ret)
			return ret;
	}

	tdev->counters[job->request ? TESSERA_COUNT_URING : TESSERA_COUNT_IOCTL]++;
	*point = tessera_timeline_append(queue, job);
	return 0;
}

static int enqueue_wait_syncobj(struct drm_file *file, const struct drm_tessera_command *command,
				struct tessera_job *job, u64 *point)
{
	int ret;

	ret = drm_syncobj_find_fence(file, command->syncobj.id, command->syncobj.point, 0,
				     &job->after);
	if (ret)
		return ret;

	ret = enqueue(file->driver_priv, command, job, point);
	if (ret)
		dma_fence_put(job->after);
	return ret;
}

static int enqueue_signal_syncobj(struct drm_file *file, const struct drm_tessera_command *command,
				  struct tessera_job *job, u64 *point)
{
	struct drm_syncobj *syncobj = drm_syncobj_find(file, command->syncobj.id);
	struct dma_fence_chain *chain = NULL;
	int ret = -ENOMEM;

	if (!syncobj)
		return -ENOENT;

	/* All allocation comes first: once the fence exists, nothing may wait for memory. */
	job->fence = tessera_fence_alloc();
	if (command->syncobj.point)
		chain = dma_fence_chain_alloc();
	if (job->fence && (chain || !command->syncobj.point))
		ret = enqueue(file->driver_priv, command, job, point);

	if (ret) {
		dma_fence_chain_free(chain);
		tessera_fence_discard(job->fence);
	} else {
		if (chain)
			drm_syncobj_add_point(syncobj, chain, job->fence, command->syncobj.point);
		else
			drm_syncobj_replace_fence(syncobj, job->fence);
		dma_fence_put(job->fence);
	}
	drm_syncobj_put(syncobj);
	return ret;
}

/* @command is the kernel's own copy. On success @request may be completed and gone already. */
static int submit(struct drm_file *file, const struct drm_tessera_command *command,
		  struct io_uring_cmd *request, u64 *point)
{
	struct tessera_job job = { .request = request };
	int ret;

	ret = translate(command, &job);
	if (ret)
		return ret;

	switch (command->op) {
	case DRM_TESSERA_OP_WAIT_SYNCOBJ:
		return enqueue_wait_syncobj(file, command, &job, point);
	case DRM_TESSERA_OP_SIGNAL_SYNCOBJ:
		return enqueue_signal_syncobj(file, command, &job, point);
	default:
		return enqueue(file->driver_priv, command, &job, point);
	}
}

int tessera_submit_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_tessera_submit *args = data;
	struct drm_tessera_command __user *commands = u64_to_user_ptr(args->commands);
	u64 __user *points = u64_to_user_ptr(args->points);

	args->submitted = 0;
	if (args->flags || args->pad || args->count > DRM_TESSERA_MAX_SUBMIT)
		return -EINVAL;

	for (u32 i = 0; i < args->count; i++) {
		struct drm_tessera_command command;
		u64 point;
		int ret;

		if (copy_from_user(&command, &commands[i], sizeof(command)))
			return -EFAULT;
		ret = submit(file, &command, NULL, &point);
		if (ret)
			return ret;
		args->submitted++;
		if (points && put_user(point, &points[i]))
			return -EFAULT;
	}
	return 0;
}

int tessera_uring_cmd(struct io_uring_cmd *request, unsigned int issue_flags)
{
	struct drm_file *file = request->file->private_data;
	struct tessera_context *ctx = file->driver_priv;
	struct sqe_payload payload;
	u64 point;
	int ret;

	if (issue_flags & IO_URING_F_CANCEL) {
		tessera_cqe_cancel(ctx->tdev, request, issue_flags);
		return 0;
	}

	tessera_cqe_prepare(request, issue_flags);
	if (request->cmd_op != DRM_TESSERA_URING_SUBMIT) {
		ret = -ENOTTY;
	} else if (!(issue_flags & IO_URING_F_SQE128) || request->flags & IORING_URING_CMD_MASK) {
		ret = -EINVAL;
	} else {
		/* The SQE is live user memory: the barrier keeps every check to the copy. */
		memcpy(&payload, request->sqe->cmd, sizeof(payload));
		barrier();
		ret = payload.reserved[0] | payload.reserved[1] ?
			      -EINVAL :
			      submit(file, &payload.command, request, &point);
	}
	if (ret)
		tessera_cqe_refuse(request, ret, issue_flags);
	return -EIOCBQUEUED;
}
