/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Bindings: a buffer's id in one context, and the DMA mapping behind it. */
#ifndef TESSERA_BINDING_H
#define TESSERA_BINDING_H

#include "tessera_bo.h"
#include "tessera_context.h"

int tessera_binding_check_room(struct tessera_context *ctx, enum drm_tessera_buffer_kind kind,
			       u64 size);
int tessera_binding_open(struct drm_gem_object *obj, struct drm_file *file);
void tessera_binding_close(struct drm_gem_object *obj, struct drm_file *file);
u32 tessera_binding_id(struct tessera_bo *bo, struct tessera_context *ctx);
void tessera_binding_unmap_all(struct tessera_device *tdev);

#endif
