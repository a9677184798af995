/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The firmware's image, for a card whose boot ROM waits for one. */
#ifndef TESSERA_FIRMWARE_H
#define TESSERA_FIRMWARE_H

#include "tessera_device.h"

#define TESSERA_FIRMWARE_NAME "tessera/rv64.bin"

int tessera_firmware_stage(struct tessera_device *tdev);

#endif
