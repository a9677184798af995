/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Sleeping until a queue or a context has moved on, and waking those who do. */
#ifndef TESSERA_WAIT_H
#define TESSERA_WAIT_H

struct drm_device;
struct drm_file;

int tessera_wait_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int tessera_wait_event_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int tessera_kick_ioctl(struct drm_device *drm, void *data, struct drm_file *file);

#endif
