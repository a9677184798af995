/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Creating, cancelling and destroying queues. */
#ifndef TESSERA_QUEUE_H
#define TESSERA_QUEUE_H

#include "tessera_timeline.h"

void tessera_queue_put(struct tessera_queue *queue);
void tessera_queue_cancel_all(struct tessera_context *ctx);
void tessera_queue_forget_all(struct tessera_context *ctx, int error);

int tessera_queue_create_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int tessera_queue_destroy_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int tessera_cancel_ioctl(struct drm_device *drm, void *data, struct drm_file *file);

#endif
