/* SPDX-License-Identifier: MIT */
/* The back end for the embedded device. */
#ifndef TSR_RUNTIME_EMBEDDED_H
#define TSR_RUNTIME_EMBEDDED_H

#include "runtime/backend.h"

#define TSR_EMBEDDED_NAME "embedded"
/* The same without the engines that a port adds: what a port is compared with. */
#define TSR_EMBEDDED_STOCK_NAME TSR_EMBEDDED_NAME ":stock"

struct tsr_error *tsr_embedded_backend_open(const struct tsr_device_options *options,
					    bool stock_only, struct tsr_backend **backend);

#endif
