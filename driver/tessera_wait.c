// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Sleeping until a queue or a context has moved on, and waking those who do. */

#include <linux/hrtimer.h>
#include <linux/sched/signal.h>

#include <drm/drm_file.h>

#include "tessera_irq.h"
#include "tessera_queue.h"
#include "tessera_wait.h"

/* Runs under the device's lock. Returns -ETIME to go on waiting, or else the call's result. */
typedef int look_fn(void *object, void *args);

static int sleep_until(struct tessera_device *tdev, wait_queue_head_t *waiters, s64 deadline_ns,
		       look_fn *look, void *object, void *args)
{
	ktime_t deadline = ns_to_ktime(deadline_ns);
	DEFINE_WAIT(entry);
	int ret;

	tessera_lock(tdev);
	for (;;) {
		tessera_irq_drain(tdev);
		ret = look(object, args);
		if (ret != -ETIME || ktime_compare(deadline, ktime_get()) <= 0)
			break;
		if (signal_pending(current)) {
			ret = -ERESTARTSYS;
			break;
		}

		tessera_link_listen(tdev);
		prepare_to_wait(waiters, &entry, TASK_INTERRUPTIBLE);
		tessera_unlock(tdev);
		schedule_hrtimeout_range(deadline == KTIME_MAX ? NULL : &deadline,
					 current->timer_slack_ns, HRTIMER_MODE_ABS);
		finish_wait(waiters, &entry);
		tessera_lock(tdev);
		tessera_link_unlisten(tdev);
	}
	tessera_unlock(tdev);
	return ret;
}

static int look_at_queue(void *object, void *data)
{
	struct drm_tessera_wait *args = data;
	struct tessera_queue *queue = object;

	args->finished = queue->finished;
	if (queue->failed && queue->failed <= args->point) {
		args->failed = queue->failed;
		args->fault = queue->fault;
	}
	if (queue->finished >= args->point)
		return 0;
	if (queue->ctx->error)
		return queue->ctx->error;
	if (queue->error)
		return -ENOENT;

	queue->wake_at = min(queue->wake_at, args->point);
	return -ETIME;
}

int tessera_wait_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct tessera_context *ctx = file->driver_priv;
	struct drm_tessera_wait *args = data;
	struct tessera_queue *queue;
	int ret;

	if (args->flags)
		return -EINVAL;

	scoped_guard(tessera, ctx->tdev) {
		queue = xa_load(&ctx->queues, args->queue);
		if (!queue)
			return -ENOENT;
		kref_get(&queue->ref);
	}

	args->failed = 0;
	args->fault = (struct drm_tessera_fault){};
	ret = sleep_until(ctx->tdev, &queue->waiters, args->deadline_ns, look_at_queue, queue,
			  args);
	tessera_queue_put(queue);
	return ret;
}

static int look_at_events(void *object, void *data)
{
	struct drm_tessera_wait_event *args = data;
	struct tessera_context *ctx = object;
	bool changed = args->count != ctx->events;

	args->count = ctx->events;
	return ctx->error ?: changed ? 0 : -ETIME;
}

int tessera_wait_event_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct tessera_context *ctx = file->driver_priv;
	struct drm_tessera_wait_event *args = data;

	if (args->flags || args->pad)
		return -EINVAL;
	return sleep_until(ctx->tdev, &ctx->waiters, args->deadline_ns, look_at_events, ctx, args);
}

int tessera_kick_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct tessera_context *ctx = file->driver_priv;
	struct drm_tessera_kick *args = data;

	if (args->flags & ~(DRM_TESSERA_KICK_CARD | DRM_TESSERA_KICK_WAITERS) || args->pad)
		return -EINVAL;

	guard(tessera)(ctx->tdev);
	if (ctx->error)
		return ctx->error;
	if (args->flags & DRM_TESSERA_KICK_CARD)
		tessera_link_send(ctx->tdev, &ctx->kick);
	if (args->flags & DRM_TESSERA_KICK_WAITERS)
		tessera_context_notify(ctx);
	return 0;
}
