/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Loading and unloading programs. */
#ifndef TESSERA_PROGRAM_H
#define TESSERA_PROGRAM_H

#include "tessera_context.h"

void tessera_program_unload_all(struct tessera_context *ctx);

int tessera_program_load_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int tessera_program_unload_ioctl(struct drm_device *drm, void *data, struct drm_file *file);

#endif
