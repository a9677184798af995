/* SPDX-License-Identifier: MIT */
/* The back end for the embedded device. */
#ifndef TSR_RUNTIME_EMBEDDED_H
#define TSR_RUNTIME_EMBEDDED_H

#include "runtime/backend.h"

#define TSR_EMBEDDED_NAME "embedded"

struct tsr_error *tsr_embedded_backend_open(const struct tsr_device_options *options,
					    struct tsr_backend **backend);

#endif
