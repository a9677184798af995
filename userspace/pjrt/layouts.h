/* SPDX-License-Identifier: MIT */
/* PJRT's extension for layouts. */
#ifndef TSR_PJRT_LAYOUTS_H
#define TSR_PJRT_LAYOUTS_H

#include "abi.h"

extern const struct pjrt_layouts_extension pjrt_layouts;

#endif
