/* SPDX-License-Identifier: MIT */
/* Feeds, for the launches and the feeders that use them. */
#ifndef TSR_RUNTIME_FEED_H
#define TSR_RUNTIME_FEED_H

#include <tessera/feed.h>

#include "runtime/executable.h"

/* Whether @feed has the direction and the items of a program's channel. */
bool tsr_feed_suits(const struct tsr_feed *feed, const struct tsr_program_channel *wanted);

/* With the device's lock: while the job is built, and once it is recorded. */
struct tsr_error *tsr_feed_bind(struct tsr_feed *feed, struct tsr_job *job,
				struct tsr_hw_binding *binding);
void tsr_feed_attach(struct tsr_feed *feed, struct tsr_job *job);

struct tsr_device *tsr_feed_device(const struct tsr_feed *feed);
const struct tsr_channel_info *tsr_feed_info(const struct tsr_feed *feed);

/* Keeps it usable, though closed, past tsr_feed_destroy() until it is dropped. */
void tsr_feed_retain(struct tsr_feed *feed);
void tsr_feed_drop(struct tsr_feed *feed);

#endif
