/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Starting and stopping the card, watching it, and recovering it. */
#ifndef TESSERA_HEALTH_H
#define TESSERA_HEALTH_H

#include "tessera_device.h"

int tessera_health_init(struct tessera_device *tdev);
int tessera_health_start(struct tessera_device *tdev);
int tessera_health_ensure(struct tessera_device *tdev);
int tessera_health_suspend(struct tessera_device *tdev, bool force);
void tessera_health_resume(struct tessera_device *tdev);
bool tessera_health_remove(struct tessera_device *tdev);

int tessera_reset_ioctl(struct drm_device *drm, void *data, struct drm_file *file);

#endif
