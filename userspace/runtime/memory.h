/* SPDX-License-Identifier: MIT */
/* Registered host memory, for the copies that use it. */
#ifndef TSR_RUNTIME_MEMORY_H
#define TSR_RUNTIME_MEMORY_H

#include "runtime/job.h"

/* With the device's lock. If the range is registered, has @job keep it and gives its place. */
bool tsr_memory_bind(struct tsr_job *job, const char *data, uint64_t length,
		     struct tsr_hw_binding *place);

#endif
