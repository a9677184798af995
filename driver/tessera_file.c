// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* An open file: its beginning and end, and what it can learn of the card. */

#include <linux/uaccess.h>

#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_print.h>

#include "tessera_bo.h"
#include "tessera_file.h"
#include "tessera_health.h"
#include "tessera_program.h"
#include "tessera_queue.h"
#include "tessera_request.h"
#include "tessera_user.h"

/* Waits for the card, so that a process which has exited holds nothing and runs nothing. */
static void destroy_context(struct tessera_context *ctx)
{
	const struct tsr_hw_command destroy = { .op = TSR_HW_OP_DESTROY_CONTEXT };
	struct tessera_device *tdev = ctx->tdev;
	int ret;

	tessera_queue_cancel_all(ctx);
	tessera_program_unload_all(ctx);
	ret = tessera_call(ctx, &destroy);
	tessera_queue_forget_all(ctx, ret);

	/* A link that is still up has brought the reply, or is newer than the context. */
	scoped_guard(tessera, tdev) {
		if (tessera_link_up(tdev))
			tessera_request_end_releases(ctx);
	}
	if (kref_read(&ctx->ref) > 1)
		flush_workqueue(tdev->release_wq);
	tessera_context_put(ctx);
}

static int create_context(struct tessera_device *tdev, struct drm_file *file)
{
	struct tsr_hw_command create = { .op = TSR_HW_OP_CREATE_CONTEXT };
	struct tessera_link *link = &tdev->link;
	struct tessera_context *ctx;
	int ret;

	ctx = tessera_context_create(tdev);
	if (IS_ERR(ctx))
		return PTR_ERR(ctx);

	create.create_context.user = cpu_to_le32(ctx->user->number);
	create.create_context.usage = tessera_link_address(link, &link->shared->usage[ctx->number]);
	ret = tessera_call(ctx, &create);
	if (ret)
		destroy_context(ctx);
	else
		file->driver_priv = ctx;
	return ret;
}

int tessera_file_open(struct drm_device *drm, struct drm_file *file)
{
	struct tessera_device *tdev = to_tessera_device(drm);
	int ret;

	ret = tessera_health_ensure(tdev);
	if (ret)
		return ret;
	ret = create_context(tdev, file);
	if (ret != -EIO)
		return ret;

	/* The firmware had died unnoticed, which need not concern a caller with nothing to lose. */
	return tessera_health_ensure(tdev) ?: create_context(tdev, file);
}

void tessera_file_close(struct drm_device *drm, struct drm_file *file)
{
	destroy_context(file->driver_priv);
}

int tessera_file_mmap(struct file *filp, struct vm_area_struct *vma)
{
	struct drm_file *file = filp->private_data;

	if (vma->vm_pgoff == DRM_TESSERA_STATUS_OFFSET >> PAGE_SHIFT)
		return tessera_context_mmap_status(file->driver_priv, vma);
	return drm_gem_mmap(filp, vma);
}

void tessera_file_show_fdinfo(struct drm_printer *out, struct drm_file *file)
{
	struct tessera_context *ctx = file->driver_priv;
	struct drm_memory_stats host = {}, device = {};
	struct drm_gem_object *obj;
	int handle;

	drm_printf(out, "drm-engine-compute:\t%llu ns\n", tessera_context_busy_ns(ctx));
	drm_printf(out, "drm-engine-capacity-compute:\t%u\n", READ_ONCE(ctx->tdev->card.num_cores));

	spin_lock(&file->table_lock);
	idr_for_each_entry(&file->object_idr, obj, handle) {
		struct drm_memory_stats *stats =
			to_tessera_bo(obj)->kind == DRM_TESSERA_BUFFER_DEVICE ? &device : &host;

		if (drm_gem_object_is_shared_for_memory_stats(obj))
			stats->shared += obj->size;
		else
			stats->private += obj->size;
		stats->resident += obj->size;
	}
	spin_unlock(&file->table_lock);

	drm_print_memory_stats(out, &host, DRM_GEM_OBJECT_RESIDENT, "memory");
	drm_print_memory_stats(out, &device, DRM_GEM_OBJECT_RESIDENT, "device");
}

static int answer(struct drm_tessera_query *args, const void *value, u32 size)
{
	void __user *to = u64_to_user_ptr(args->pointer);
	u32 common = min(args->size, size);

	if (args->size &&
	    (copy_to_user(to, value, common) || clear_user(to + common, args->size - common)))
		return -EFAULT;
	args->size = size;
	return 0;
}

static int query_card(struct tessera_context *ctx, struct drm_tessera_query *args)
{
	struct tessera_card *card = &ctx->tdev->card;
	struct drm_tessera_card value = {
		.interface_version = READ_ONCE(card->version),
		.isa_version = READ_ONCE(card->isa_version),
		.capabilities = READ_ONCE(card->capabilities),
		.num_cores = READ_ONCE(card->num_cores),
		.memory_size = card->memory_size,
		.max_contexts = card->max_contexts,
		.max_queues = card->max_queues,
		.max_queue_depth = TSR_HW_MAX_QUEUE_DEPTH,
		.watchdog_ms = READ_ONCE(tessera_watchdog_ms),
	};

	return answer(args, &value, sizeof(value));
}

static int query_usage(struct tessera_context *ctx, struct drm_tessera_query *args)
{
	struct drm_tessera_usage value = {};

	tessera_settle(ctx);
	tessera_user_usage(ctx->tdev, ctx->user, &value);
	return answer(args, &value, sizeof(value));
}

int tessera_query_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_tessera_query *args = data;

	if (args->flags || args->pad)
		return -EINVAL;

	switch (args->type) {
	case DRM_TESSERA_QUERY_CARD:
		return query_card(file->driver_priv, args);
	case DRM_TESSERA_QUERY_USAGE:
		return query_usage(file->driver_priv, args);
	default:
		return -EINVAL;
	}
}
