/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The card's state as text, for debugfs and for core dumps. */
#ifndef TESSERA_DUMP_H
#define TESSERA_DUMP_H

#include <linux/sizes.h>

#include "tessera_device.h"

#define TESSERA_DUMP_SIZE SZ_128K

size_t tessera_dump_capture(struct tessera_device *tdev, char *text);
void tessera_dump_publish(struct tessera_device *tdev, const char *text, size_t length);
void tessera_debugfs_init(struct tessera_device *tdev);

#endif
