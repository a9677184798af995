/* SPDX-License-Identifier: MIT */
/* Draining a program's outfeed into files, as it runs. */
#ifndef TOOL_OUTFEED_H
#define TOOL_OUTFEED_H

#include <tessera/tessera.h>

struct stack;

/* Starts zeroed. For a program with no outfeed, @feed stays NULL. */
struct outfeed {
	size_t count;
	struct tsr_tensor *item;
	struct stack *stacks; /* one for each tensor of @item */
	struct tsr_feed *feed;
};

/* Adds outfeed0.npy, ... to the outputs. */
struct tsr_error *outfeed_open(struct outfeed *outfeed, const struct tsr_channel_info *channel);

/* Pops from outfeed->feed, which the caller has set, until the stream ends or anything fails. */
struct tsr_error *outfeed_drain(struct outfeed *outfeed);

void outfeed_close(struct outfeed *outfeed);

#endif
