// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The dma_fences of bounded queues. A fence may outlive its card, so it points at nothing. */

#include <linux/module.h>
#include <linux/slab.h>

#include "tessera_fence.h"

struct tessera_fence {
	struct dma_fence base; /* first, for dma_fence_free() */
	spinlock_t lock; /* protects @base */
};

static const char *fence_driver_name(struct dma_fence *fence)
{
	return KBUILD_MODNAME;
}

static const char *fence_timeline_name(struct dma_fence *fence)
{
	return "bounded queue";
}

static void fence_release(struct dma_fence *fence)
{
	dma_fence_free(fence);
	module_put(THIS_MODULE);
}

static const struct dma_fence_ops fence_ops = {
	.get_driver_name = fence_driver_name,
	.get_timeline_name = fence_timeline_name,
	.release = fence_release,
};

/* Only sets memory aside: a fence must not exist until its command is sure to end. */
struct dma_fence *tessera_fence_alloc(void)
{
	struct tessera_fence *fence = kzalloc(sizeof(*fence), GFP_KERNEL_ACCOUNT);

	return fence ? &fence->base : NULL;
}

/* Frees what tessera_fence_alloc() gave, if it never came to tessera_fence_init(). */
void tessera_fence_discard(struct dma_fence *fence)
{
	kfree(fence);
}

void tessera_fence_init(struct dma_fence *base, u64 context, u64 point)
{
	struct tessera_fence *fence = container_of(base, struct tessera_fence, base);

	/* A sync_file keeps the fence, and so needs fence_ops, after every file is closed. */
	__module_get(THIS_MODULE);
	spin_lock_init(&fence->lock);
	dma_fence_init(base, &fence_ops, &fence->lock, context, point);
}

/* Signals the fence and drops a reference. */
void tessera_fence_end(struct dma_fence *fence, int error)
{
	if (error)
		dma_fence_set_error(fence, error);
	dma_fence_signal(fence);
	dma_fence_put(fence);
}
