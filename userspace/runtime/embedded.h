/* SPDX-License-Identifier: MIT */
/* The back end for the embedded device. */
#ifndef TSR_RUNTIME_EMBEDDED_H
#define TSR_RUNTIME_EMBEDDED_H

#include "runtime/backend.h"
#include "runtime/names.h"

/* @cpus are those that @options come to. */
struct tsr_error *tsr_embedded_backend_open(const struct tsr_named *named,
					    const struct tsr_device_options *options,
					    const cpu_set_t *cpus, struct tsr_backend **backend);

#endif
