/* SPDX-License-Identifier: MIT */
/* Engines that stand in front of the firmware's own, to spoil their results. */
#ifndef TSR_DEVICE_SPOILER_H
#define TSR_DEVICE_SPOILER_H

#include "tamper.h"

struct tsr_engines;

/* The operation of the engine with this name, or -1. */
int tsr_spoiler_find_engine(const char *name);

/* The table that spoils what @tamper names, and declines the rest. A process has one. */
const struct tsr_engines *tsr_spoiler_engines(struct tsr_tamper *tamper,
					      const struct tsr_engines *next);

#endif
