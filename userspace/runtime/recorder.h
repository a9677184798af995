/* SPDX-License-Identifier: MIT */
/* What keeps a traced device's work flowing to the file, even while its program does not call. */
#ifndef TSR_RUNTIME_RECORDER_H
#define TSR_RUNTIME_RECORDER_H

#include "runtime/device.h"

/* For a device whose back end is timed. Neither needs its lock. */
struct tsr_error *tsr_recorder_start(struct tsr_device *device);

/* Accepts a device that has no recorder. */
void tsr_recorder_stop(struct tsr_device *device);

#endif
