/* SPDX-License-Identifier: MIT */
/* The time that each instruction of a launch took. */
#ifndef TSR_RUNTIME_PROFILE_H
#define TSR_RUNTIME_PROFILE_H

#include "runtime/executable.h"

/* With the device's lock: gives counters to a job that already keeps its executable. */
struct tsr_error *tsr_profile_bind(struct tsr_job *job, struct tsr_hw_binding *binding);

#endif
