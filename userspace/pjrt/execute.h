/* SPDX-License-Identifier: MIT */
/* Launching a loaded program. */
#ifndef TSR_PJRT_EXECUTE_H
#define TSR_PJRT_EXECUTE_H

#include "abi.h"

extern const struct pjrt_entry pjrt_execute_entries[];

#endif
