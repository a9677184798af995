/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Buffers as GEM objects: their ioctls, and sharing them by dma-buf. */
#ifndef TESSERA_GEM_H
#define TESSERA_GEM_H

struct dma_buf;
struct drm_device;
struct drm_file;

struct drm_gem_object *tessera_gem_import(struct drm_device *drm, struct dma_buf *dma_buf);

int tessera_buffer_create_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int tessera_buffer_info_ioctl(struct drm_device *drm, void *data, struct drm_file *file);

#endif
