// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Bindings: a buffer's id in one context, and the DMA mapping behind it.
 *
 * A binding begins with the context's first handle to the buffer. It outlives the last, and keeps
 * the memory, until the card has let go.
 */

#include <linux/dma-buf.h>
#include <linux/dma-mapping.h>
#include <linux/sizes.h>

#include <drm/drm_drv.h>
#include <drm/drm_file.h>

#include "tessera_binding.h"
#include "tessera_request.h"
#include "tessera_user.h"

/* A list of segments comes in pieces, each of which ends with a link to the next. */
#define PIECE_SIZE SZ_4K
#define PIECE_SEGMENTS (PIECE_SIZE / sizeof(struct tsr_hw_segment) - 1)

struct piece {
	struct tsr_hw_segment *segments;
	dma_addr_t dma;
};

struct tessera_binding {
	struct tessera_context *ctx;
	struct tessera_bo *bo;
	u32 id;
	struct tessera_user *payer; /* NULL if the buffer has taken over the charge */
	struct tessera_release release;

	/* Under the buffer's lock. */
	struct list_head bo_node;
	unsigned int handles;

	/* The DMA mapping, which is undone under the lock of the device's list of them. */
	struct list_head mapped_node;
	struct dma_buf_attachment *attachment;
	struct sg_table *sgt;
	struct piece *pieces;
	unsigned int num_pieces;
};

/* Refuses a buffer that its user could not bind, before any memory is spent on it. */
int tessera_binding_check_room(struct tessera_context *ctx, enum drm_tessera_buffer_kind kind,
			       u64 size)
{
	struct tessera_cost cost = tessera_bo_cost(kind, size);
	int ret;

	ret = tessera_charge(ctx, cost);
	if (!ret)
		tessera_user_uncharge(ctx->tdev, ctx->user, cost);
	return ret;
}

static enum dma_data_direction direction(struct tessera_bo *bo)
{
	return bo->read_only ? DMA_TO_DEVICE : DMA_BIDIRECTIONAL;
}

static int map_import(struct tessera_binding *binding, struct device *dev)
{
	struct dma_buf_attachment *attachment = dma_buf_attach(binding->bo->import, dev);
	struct sg_table *sgt;

	if (IS_ERR(attachment))
		return PTR_ERR(attachment);
	sgt = dma_buf_map_attachment_unlocked(attachment, DMA_BIDIRECTIONAL);
	if (IS_ERR(sgt)) {
		dma_buf_detach(binding->bo->import, attachment);
		return PTR_ERR(sgt);
	}
	binding->attachment = attachment;
	binding->sgt = sgt;
	return 0;
}

static int map_pages(struct tessera_binding *binding, struct device *dev)
{
	struct sg_table *sgt = tessera_bo_get_sg_table(&binding->bo->base);

	if (IS_ERR(sgt))
		return PTR_ERR(sgt);
	/* Both sides use the memory at once, so list_segments() insists that it needs no sync. */
	if (dma_map_sgtable(dev, sgt, direction(binding->bo), DMA_ATTR_SKIP_CPU_SYNC)) {
		sg_free_table(sgt);
		kfree(sgt);
		return -ENOMEM;
	}
	binding->sgt = sgt;
	return 0;
}

static int add_piece(struct tessera_binding *binding, struct device *dev)
{
	struct piece *piece = &binding->pieces[binding->num_pieces];

	piece->segments = dma_alloc_coherent(dev, PIECE_SIZE, &piece->dma, GFP_KERNEL);
	if (!piece->segments)
		return -ENOMEM;
	if (binding->num_pieces++)
		piece[-1].segments[PIECE_SEGMENTS].address = cpu_to_le64(piece->dma);
	return 0;
}

static int list_segments(struct tessera_binding *binding, struct device *dev)
{
	struct scatterlist *sg;
	unsigned int i;

	binding->pieces = kvcalloc(DIV_ROUND_UP(binding->sgt->nents, PIECE_SEGMENTS),
				   sizeof(*binding->pieces), GFP_KERNEL_ACCOUNT);
	if (!binding->pieces)
		return -ENOMEM;

	for_each_sgtable_dma_sg(binding->sgt, sg, i) {
		struct tsr_hw_segment *segment;

		if (dma_need_sync(dev, sg_dma_address(sg)))
			return -EOPNOTSUPP;
		if (i % PIECE_SEGMENTS == 0 && add_piece(binding, dev))
			return -ENOMEM;
		segment = &binding->pieces[i / PIECE_SEGMENTS].segments[i % PIECE_SEGMENTS];
		segment->address = cpu_to_le64(sg_dma_address(sg));
		segment->length = cpu_to_le64(sg_dma_len(sg));
	}
	return 0;
}

static void free_segments(struct tessera_binding *binding, struct device *dev)
{
	for (unsigned int i = 0; i < binding->num_pieces; i++)
		dma_free_coherent(dev, PIECE_SIZE, binding->pieces[i].segments,
				  binding->pieces[i].dma);
	kvfree(binding->pieces);
	binding->pieces = NULL;
	binding->num_pieces = 0;
}

static void unmap(struct tessera_binding *binding, struct device *dev)
{
	free_segments(binding, dev);
	if (binding->attachment) {
		dma_buf_unmap_attachment_unlocked(binding->attachment, binding->sgt,
						  DMA_BIDIRECTIONAL);
		dma_buf_detach(binding->bo->import, binding->attachment);
	} else {
		dma_unmap_sgtable(dev, binding->sgt, direction(binding->bo),
				  DMA_ATTR_SKIP_CPU_SYNC);
		sg_free_table(binding->sgt);
		kfree(binding->sgt);
	}
	list_del_init(&binding->mapped_node);
}

/* At removal, once the card is quiet: no DMA mapping may outlive the PCI device. */
void tessera_binding_unmap_all(struct tessera_device *tdev)
{
	struct tessera_binding *binding, *next;

	guard(mutex)(&tdev->mapped_lock);
	list_for_each_entry_safe(binding, next, &tdev->mapped, mapped_node)
		unmap(binding, tdev->drm.dev);
}

/* Device memory cannot be shared, so it is bound only once, and that is when it is cleared. */
static int bind_device(struct tessera_binding *binding, struct tsr_hw_command *bind)
{
	bind->flags = TSR_HW_BIND_DEVICE | TSR_HW_BIND_CLEAR;
	bind->bind.address = cpu_to_le64(binding->bo->range.start);
	return tessera_call_sliced(binding->ctx, bind, NULL);
}

/* Needs drm_dev_enter(), which keeps tessera_binding_unmap_all() away. */
static int bind_host(struct tessera_binding *binding, struct tsr_hw_command *bind)
{
	struct tessera_device *tdev = binding->ctx->tdev;
	struct device *dev = tdev->drm.dev;
	int ret;

	ret = binding->bo->import ? map_import(binding, dev) : map_pages(binding, dev);
	if (ret)
		return ret;
	scoped_guard(mutex, &tdev->mapped_lock)
		list_add(&binding->mapped_node, &tdev->mapped);
	scoped_guard(tessera, tdev)
		tdev->counters[TESSERA_COUNT_MAPPINGS]++;

	ret = list_segments(binding, dev);
	if (ret)
		return ret;

	bind->flags = binding->bo->read_only ? TSR_HW_BIND_READ_ONLY : 0;
	bind->bind.num_segments = cpu_to_le32(binding->sgt->nents);
	bind->bind.address = cpu_to_le64(binding->pieces[0].dma);
	ret = tessera_call(binding->ctx, bind);
	/* Without a reply the card may still be reading the list. */
	if (!ret)
		free_segments(binding, dev);
	return ret;
}

static int bind(struct tessera_binding *binding)
{
	struct tessera_bo *bo = binding->bo;
	struct tsr_hw_command bind = {
		.op = TSR_HW_OP_BIND,
		.bind.id = cpu_to_le32(binding->id),
		.bind.size = cpu_to_le64(bo->base.size),
	};
	int idx, ret;

	if (bo->kind == DRM_TESSERA_BUFFER_DEVICE)
		return bind_device(binding, &bind);

	if (!drm_dev_enter(bo->base.dev, &idx))
		return -ENODEV;
	ret = bind_host(binding, &bind);
	drm_dev_exit(idx);
	return ret;
}

static struct tessera_binding *binding_alloc(struct tessera_context *ctx, struct tessera_bo *bo)
{
	struct tessera_binding *binding __free(kfree) =
		kzalloc(sizeof(*binding), GFP_KERNEL_ACCOUNT);
	struct tessera_cost cost = tessera_bo_cost(bo->kind, bo->base.size);
	int ret;

	if (!binding)
		return ERR_PTR(-ENOMEM);
	ret = tessera_charge(ctx, cost);
	if (ret)
		return ERR_PTR(ret);
	ret = tessera_context_new_id(ctx, &ctx->buffer_slots, &binding->id);
	if (ret) {
		tessera_user_uncharge(ctx->tdev, ctx->user, cost);
		return ERR_PTR(ret);
	}

	/* Allocated pages can outlive every id, so their creator pays until they are freed. */
	if (bo->kind == DRM_TESSERA_BUFFER_HOST && !bo->payer)
		bo->payer = ctx->user;
	else
		binding->payer = ctx->user;
	binding->ctx = tessera_context_get(ctx);
	binding->bo = bo;
	drm_gem_object_get(&bo->base);
	INIT_LIST_HEAD(&binding->mapped_node);
	return_ptr(binding);
}

static void binding_free(struct tessera_release *release)
{
	struct tessera_binding *binding = container_of(release, struct tessera_binding, release);
	struct tessera_context *ctx = binding->ctx;
	struct tessera_device *tdev = ctx->tdev;
	struct tessera_bo *bo = binding->bo;
	struct tessera_cost cost = tessera_bo_cost(bo->kind, bo->base.size);

	scoped_guard(mutex, &tdev->mapped_lock) {
		if (!list_empty(&binding->mapped_node))
			unmap(binding, tdev->drm.dev);
	}
	drm_gem_object_put(&bo->base);

	tessera_context_free_id(&ctx->buffer_slots, binding->id);
	if (binding->payer)
		tessera_user_uncharge(tdev, binding->payer, cost);
	kfree(binding);
	tessera_context_put(ctx);
}

static void unbind(struct tessera_binding *binding)
{
	tessera_release(binding->ctx, &binding->release, TSR_HW_OP_UNBIND, binding->id,
			binding_free);
}

static struct tessera_binding *find(struct tessera_bo *bo, struct tessera_context *ctx)
{
	struct tessera_binding *binding;

	lockdep_assert_held(&bo->lock);
	list_for_each_entry(binding, &bo->bindings, bo_node)
		if (binding->ctx == ctx)
			return binding;
	return NULL;
}

int tessera_binding_open(struct drm_gem_object *obj, struct drm_file *file)
{
	struct tessera_bo *bo = to_tessera_bo(obj);
	struct tessera_binding *binding;
	int ret;

	guard(mutex)(&bo->lock);
	binding = find(bo, file->driver_priv);
	if (binding) {
		binding->handles++;
		return 0;
	}

	binding = binding_alloc(file->driver_priv, bo);
	if (IS_ERR(binding))
		return PTR_ERR(binding);
	ret = bind(binding);
	if (ret) {
		/* What the card made of a failed request is not known, so it is asked to let go. */
		unbind(binding);
		return ret;
	}

	binding->handles = 1;
	list_add(&binding->bo_node, &bo->bindings);
	return 0;
}

void tessera_binding_close(struct drm_gem_object *obj, struct drm_file *file)
{
	struct tessera_bo *bo = to_tessera_bo(obj);
	struct tessera_binding *binding;

	guard(mutex)(&bo->lock);
	binding = find(bo, file->driver_priv);
	/* Some kernels let a handle be closed before it has been opened. */
	if (!binding || --binding->handles)
		return;
	list_del(&binding->bo_node);
	unbind(binding);
}

/* Zero if another thread has closed the handle. */
u32 tessera_binding_id(struct tessera_bo *bo, struct tessera_context *ctx)
{
	struct tessera_binding *binding;

	guard(mutex)(&bo->lock);
	binding = find(bo, ctx);
	return binding ? binding->id : 0;
}
