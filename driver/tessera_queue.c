// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Creating, cancelling and destroying queues. */

#include <linux/capability.h>
#include <linux/slab.h>

#include <drm/drm_file.h>

#include "tessera_queue.h"
#include "tessera_request.h"
#include "tessera_user.h"

static struct tessera_cost queue_cost(u32 depth)
{
	struct tessera_cost cost = { .of[TESSERA_QUEUES] = 1, .of[TESSERA_COMMANDS] = depth };

	return cost;
}

static void queue_free(struct kref *ref)
{
	struct tessera_queue *queue = container_of(ref, struct tessera_queue, ref);
	struct tessera_context *ctx = queue->ctx;

	ida_free(&ctx->tdev->queue_numbers, queue->number);
	tessera_user_uncharge(ctx->tdev, ctx->user, queue_cost(queue->depth));
	kvfree(queue);
	tessera_context_put(ctx);
}

static void queue_free_work(struct work_struct *work)
{
	queue_free(&container_of(work, struct tessera_queue, free_work)->ref);
}

void tessera_queue_put(struct tessera_queue *queue)
{
	might_sleep();
	kref_put(&queue->ref, queue_free);
}

static struct tessera_queue *queue_alloc(struct tessera_context *ctx, u32 depth, bool bounded)
{
	struct tessera_device *tdev = ctx->tdev;
	struct tessera_queue *queue;
	int ret;

	ret = tessera_charge(ctx, queue_cost(depth));
	if (ret)
		return ERR_PTR(ret);

	queue = kvzalloc(struct_size(queue, jobs, depth), GFP_KERNEL_ACCOUNT);
	ret = queue ? ida_alloc_max(&tdev->queue_numbers, tdev->card.max_queues - 1, GFP_KERNEL) :
		      -ENOMEM;
	if (ret < 0) {
		kvfree(queue);
		tessera_user_uncharge(tdev, ctx->user, queue_cost(depth));
		return ERR_PTR(ret);
	}

	kref_init(&queue->ref);
	INIT_WORK(&queue->free_work, queue_free_work);
	queue->ctx = tessera_context_get(ctx);
	queue->number = ret;
	queue->depth = depth;
	queue->bounded = bounded;
	tessera_timeline_init(queue);

	scoped_guard(tessera, tdev)
		tdev->queues[queue->number] = queue;
	return queue;
}

/*
 * Shuts a queue to submissions, and sends all that it holds back, so that nothing of it follows its
 * destruction. Nobody may be able to find it by id.
 */
static void queue_cancel(struct tessera_queue *queue)
{
	guard(tessera)(queue->ctx->tdev);
	queue->ctx->last_queue = NULL;
	queue->closing = true;
	tessera_timeline_cancel(queue, 0, TSR_HW_CANCELLED);
}

static void send_held_back(struct tessera_context *ctx)
{
	struct tessera_queue *queue;
	unsigned long id;

	xa_for_each(&ctx->queues, id, queue) {
		if (!queue->error && queue->sent < queue->submitted)
			tessera_link_send(ctx->tdev, &queue->sender);
	}
}

/* @error is that of the request that made the card forget the queue. */
static void queue_forget(struct tessera_queue *queue, int error)
{
	scoped_guard(tessera, queue->ctx->tdev) {
		tessera_timeline_abandon(queue, error ?: -ECANCELED);
		if (queue->holds_waits)
			send_held_back(queue->ctx);
	}
	cancel_work_sync(&queue->resume);
	tessera_queue_put(queue);
}

static void queue_destroy(struct tessera_queue *queue)
{
	struct tsr_hw_command destroy = {
		.op = TSR_HW_OP_DESTROY_QUEUE,
		.queue = cpu_to_le32(queue->number),
	};

	queue_cancel(queue);
	queue_forget(queue, tessera_call(queue->ctx, &destroy));
}

/* Comes before the destruction of a context on the card. */
void tessera_queue_cancel_all(struct tessera_context *ctx)
{
	struct tessera_queue *queue;
	unsigned long id;

	xa_for_each(&ctx->queues, id, queue)
		queue_cancel(queue);
}

/* Comes after it. */
void tessera_queue_forget_all(struct tessera_context *ctx, int error)
{
	struct tessera_queue *queue;
	unsigned long id;

	xa_for_each(&ctx->queues, id, queue)
		queue_forget(xa_erase(&ctx->queues, id), error);
}

static int check_create(const struct drm_tessera_queue_create *args)
{
	if (args->flags & ~(DRM_TESSERA_QUEUE_BOUNDED | DRM_TESSERA_QUEUE_TIMED) || args->pad)
		return -EINVAL;
	if (!is_power_of_2(args->depth) || args->depth > TSR_HW_MAX_QUEUE_DEPTH)
		return -EINVAL;
	if (!IS_ALIGNED(args->timeline_offset, TSR_HW_TIMELINE_SIZE) ||
	    (args->timeline_offset && !args->timeline))
		return -EINVAL;
	if (args->priority < DRM_TESSERA_PRIORITY_LOW || args->priority > DRM_TESSERA_PRIORITY_HIGH)
		return -EINVAL;
	if (args->priority == DRM_TESSERA_PRIORITY_HIGH && !capable(CAP_SYS_NICE))
		return -EACCES;
	return 0;
}

int tessera_queue_create_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct tessera_context *ctx = file->driver_priv;
	struct drm_tessera_queue_create *args = data;
	bool bounded = args->flags & DRM_TESSERA_QUEUE_BOUNDED;
	bool timed = args->flags & DRM_TESSERA_QUEUE_TIMED;
	struct tsr_hw_command create = {
		.op = TSR_HW_OP_CREATE_QUEUE,
		.flags = (bounded ? TSR_HW_QUEUE_BOUNDED : 0) | (timed ? TSR_HW_QUEUE_TIMED : 0),
		.create_queue.depth = cpu_to_le32(args->depth),
		.create_queue.priority = cpu_to_le32(TSR_HW_PRIORITY_NORMAL + args->priority),
		.create_queue.timeline = cpu_to_le32(args->timeline),
		.create_queue.offset = cpu_to_le64(args->timeline_offset),
	};
	struct tessera_queue *queue;
	int ret;

	ret = check_create(args);
	if (ret)
		return ret;

	queue = queue_alloc(ctx, args->depth, bounded);
	if (IS_ERR(queue))
		return PTR_ERR(queue);

	create.queue = cpu_to_le32(queue->number);
	ret = tessera_call(ctx, &create);
	if (!ret)
		ret = xa_alloc_cyclic(&ctx->queues, &args->id, queue, xa_limit_31b,
				      &ctx->next_queue_id, GFP_KERNEL);
	if (ret < 0) {
		queue_destroy(queue);
		return ret;
	}
	return 0;
}

int tessera_queue_destroy_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct tessera_context *ctx = file->driver_priv;
	struct drm_tessera_queue_destroy *args = data;
	struct tessera_queue *queue;

	if (args->flags)
		return -EINVAL;

	queue = xa_erase(&ctx->queues, args->id);
	if (!queue)
		return -ENOENT;
	queue_destroy(queue);
	return 0;
}

int tessera_cancel_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct tessera_context *ctx = file->driver_priv;
	struct drm_tessera_cancel *args = data;
	struct tessera_queue *queue;

	if (args->flags)
		return -EINVAL;

	guard(tessera)(ctx->tdev);
	if (ctx->error)
		return ctx->error;
	queue = xa_load(&ctx->queues, args->queue);
	if (!queue)
		return -ENOENT;
	tessera_timeline_cancel(queue, args->point, TSR_HW_CANCELLED);
	return 0;
}
