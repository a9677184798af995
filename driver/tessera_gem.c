// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Buffers as GEM objects: their ioctls, and sharing them by dma-buf. */

#include <linux/dma-buf.h>
#include <linux/module.h>

#include <drm/drm_file.h>
#include <drm/drm_prime.h>

#include "tessera_binding.h"
#include "tessera_gem.h"
#include "tessera_request.h"

/* MODULE_IMPORT_NS() takes a bare name in some kernels, and a string in others. */
MODULE_INFO(import_ns, "DMA_BUF");

static void bo_put(struct tessera_bo *bo)
{
	if (!IS_ERR(bo))
		drm_gem_object_put(&bo->base);
}

DEFINE_FREE(bo_put, struct tessera_bo *, bo_put(_T))

static const struct dma_buf_ops dma_buf_ops = {
	.attach = drm_gem_map_attach,
	.detach = drm_gem_map_detach,
	.map_dma_buf = drm_gem_map_dma_buf,
	.unmap_dma_buf = drm_gem_unmap_dma_buf,
	.release = drm_gem_dmabuf_release,
	.mmap = drm_gem_dmabuf_mmap,
};

static struct dma_buf *gem_export(struct drm_gem_object *obj, int flags)
{
	struct tessera_bo *bo = to_tessera_bo(obj);
	DEFINE_DMA_BUF_EXPORT_INFO(info);

	if (!bo->pages)
		return ERR_PTR(-EOPNOTSUPP);
	/* A dma-buf cannot keep an importer from writing. */
	if (bo->read_only)
		return ERR_PTR(-EACCES);

	info.ops = &dma_buf_ops;
	info.size = obj->size;
	info.flags = flags;
	info.priv = obj;
	info.resv = obj->resv;
	return drm_gem_dmabuf_export(obj->dev, &info);
}

static void gem_free(struct drm_gem_object *obj)
{
	struct tessera_bo *bo = to_tessera_bo(obj);

	tessera_bo_put_memory(bo);
	drm_gem_object_release(obj);
	mutex_destroy(&bo->lock);
	kfree(bo);
}

static const struct drm_gem_object_funcs gem_funcs = {
	.free = gem_free,
	.open = tessera_binding_open,
	.close = tessera_binding_close,
	.export = gem_export,
	.get_sg_table = tessera_bo_get_sg_table,
	.mmap = tessera_bo_mmap,
	.vm_ops = &tessera_bo_vm_ops,
};

/* Returns an object that has no memory yet. */
static struct tessera_bo *gem_alloc(struct drm_device *drm, enum drm_tessera_buffer_kind kind,
				    size_t size)
{
	struct tessera_bo *bo = kzalloc(sizeof(*bo), GFP_KERNEL_ACCOUNT);
	int ret = 0;

	if (!bo)
		return ERR_PTR(-ENOMEM);
	bo->base.funcs = &gem_funcs;
	bo->kind = kind;
	mutex_init(&bo->lock);
	INIT_LIST_HEAD(&bo->bindings);

	if (kind == DRM_TESSERA_BUFFER_HOST)
		ret = drm_gem_object_init(drm, &bo->base, size);
	else
		drm_gem_private_object_init(drm, &bo->base, size);
	if (!ret && kind != DRM_TESSERA_BUFFER_DEVICE)
		ret = drm_gem_create_mmap_offset(&bo->base);
	if (ret) {
		drm_gem_object_put(&bo->base);
		return ERR_PTR(-ENOMEM);
	}
	return bo;
}

/* Runs under a lock that all of the card's files share, so attaching is left to the binding. */
struct drm_gem_object *tessera_gem_import(struct drm_device *drm, struct dma_buf *dma_buf)
{
	struct drm_gem_object *own = dma_buf->priv;
	struct tessera_bo *bo;

	if (dma_buf->ops == &dma_buf_ops && own->dev == drm) {
		drm_gem_object_get(own);
		return own;
	}
	if (!dma_buf->size || !PAGE_ALIGNED(dma_buf->size))
		return ERR_PTR(-EINVAL);

	bo = gem_alloc(drm, DRM_TESSERA_BUFFER_IMPORTED, dma_buf->size);
	if (IS_ERR(bo))
		return ERR_CAST(bo);
	get_dma_buf(dma_buf);
	bo->import = dma_buf;
	bo->base.resv = dma_buf->resv;
	return &bo->base;
}

static int check_create(const struct drm_tessera_buffer_create *args)
{
	if (!args->size || args->size > ALIGN_DOWN(LONG_MAX, PAGE_SIZE))
		return -EINVAL;

	switch (args->kind) {
	case DRM_TESSERA_BUFFER_HOST:
	case DRM_TESSERA_BUFFER_DEVICE:
		return args->flags || args->address ? -EINVAL : 0;
	case DRM_TESSERA_BUFFER_PINNED:
		if (args->flags & ~DRM_TESSERA_BUFFER_READ_ONLY ||
		    !PAGE_ALIGNED(args->address | args->size))
			return -EINVAL;
		return access_ok(u64_to_user_ptr(args->address), args->size) ? 0 : -EFAULT;
	default:
		return -EINVAL;
	}
}

int tessera_buffer_create_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct tessera_context *ctx = file->driver_priv;
	struct drm_tessera_buffer_create *args = data;
	size_t size = PAGE_ALIGN(args->size);
	int ret;

	ret = check_create(args) ?: READ_ONCE(ctx->error);
	if (ret)
		return ret;
	ret = tessera_binding_check_room(ctx, args->kind, size);
	if (ret)
		return ret;

	struct tessera_bo *bo __free(bo_put) = gem_alloc(drm, args->kind, size);

	if (IS_ERR(bo))
		return PTR_ERR(bo);
	bo->read_only = args->flags & DRM_TESSERA_BUFFER_READ_ONLY;

	ret = tessera_bo_get_memory(bo, args->address);
	if (ret == -ENOSPC || ret == -EPERM) {
		tessera_settle(ctx);
		ret = tessera_bo_get_memory(bo, args->address);
	}
	if (ret)
		return ret;

	ret = drm_gem_handle_create(file, &bo->base, &args->handle);
	if (ret)
		return ret;
	args->size = size;
	args->id = tessera_binding_id(bo, ctx);
	args->mmap_offset = drm_vma_node_offset_addr(&bo->base.vma_node);
	return 0;
}

int tessera_buffer_info_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_tessera_buffer_info *args = data;
	struct drm_gem_object *obj;
	struct tessera_bo *bo;

	if (args->flags || args->pad)
		return -EINVAL;

	obj = drm_gem_object_lookup(file, args->handle);
	if (!obj)
		return -ENOENT;
	bo = to_tessera_bo(obj);
	args->id = tessera_binding_id(bo, file->driver_priv);
	args->kind = bo->kind;
	args->size = obj->size;
	args->mmap_offset = drm_vma_node_offset_addr(&obj->vma_node);
	args->buffer_flags = bo->read_only ? DRM_TESSERA_BUFFER_READ_ONLY : 0;
	drm_gem_object_put(obj);
	return 0;
}
