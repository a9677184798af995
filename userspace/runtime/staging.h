/* SPDX-License-Identifier: MIT */
/*
 * Moving a tensor between a card and memory that the card cannot reach. A small one goes through
 * a bounce buffer. A large one is packed or unpacked piece by piece in a channel, while the card
 * moves other pieces.
 */
#ifndef TSR_RUNTIME_STAGING_H
#define TSR_RUNTIME_STAGING_H

#include "layout/copy.h"
#include "runtime/job.h"

struct tsr_staging;

/* Whether it takes a channel. */
bool tsr_staging_streams(const struct tsr_copy *plan);

/*
 * With the device's lock. Adds the commands for @plan to a job that has a lane, which owns the
 * result. That is NULL if the host has nothing more to do.
 */
struct tsr_error *tsr_staging_build(struct tsr_job *job, const struct tsr_copy *plan,
				    struct tsr_hw_binding place, bool to_host, bool asynchronous,
				    struct tsr_staging **staging);

/* With the device's lock, once the job is recorded. */
void tsr_staging_commit(struct tsr_staging *staging);

/* Does the host's part, in the calling thread, of one that is not asynchronous. */
void tsr_staging_run(struct tsr_staging *staging);

#endif
