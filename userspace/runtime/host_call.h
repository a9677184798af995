/* SPDX-License-Identifier: MIT */
/* Serving the sends and recvs of one launch with the caller's functions. */
#ifndef TSR_RUNTIME_HOST_CALL_H
#define TSR_RUNTIME_HOST_CALL_H

#include "runtime/executable.h"

struct tsr_host_calls;

/*
 * With the device's lock. Gives a channel to a send or recv of the job's program. The first call
 * for a job finds *@calls NULL and sets it to an object that the job owns.
 */
struct tsr_error *tsr_host_calls_bind(struct tsr_job *job, struct tsr_host_calls **calls,
				      const struct tsr_program_channel *wanted,
				      const struct tsr_launch_options *options,
				      struct tsr_hw_binding *binding);

/* With the device's lock, once the job is recorded. */
void tsr_host_calls_commit(struct tsr_host_calls *calls);

/* Afterwards, without it. A failure becomes the launch's. */
void tsr_host_calls_start(struct tsr_host_calls *calls);

#endif
