/* SPDX-License-Identifier: MIT */
/* Feeding a program from --infeed files, on a thread of its own. */
#ifndef TOOL_INFEED_H
#define TOOL_INFEED_H

#include <pthread.h>

#include <tessera/tessera.h>

#include "sources.h"

/* Starts zeroed. For a program with no infeed, @channel and @feed stay NULL. */
struct infeed {
	const struct tsr_channel_info *channel;
	struct sources sources;
	struct tsr_tensor *item; /* views of the next one */
	int64_t *steps; /* for each of its tensors, the bytes from one item to the next */
	int64_t item_count;

	struct tsr_feed *feed;
	pthread_t thread;
	struct tsr_error *error; /* the thread's, until it is joined */
};

/* Opens the files, and checks them against the program. */
struct tsr_error *infeed_open(struct infeed *infeed, const struct tsr_program *program,
			      const struct words *paths);

/* Pushes every item into infeed->feed, which the caller has set, and then closes that. */
struct tsr_error *infeed_start(struct infeed *infeed);

/* Joins the thread once the launch has ended. Consumes its @outcome, and returns the run's. */
struct tsr_error *infeed_finish(struct infeed *infeed, struct tsr_error *outcome);

void infeed_close(struct infeed *infeed);

#endif
