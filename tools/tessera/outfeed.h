/* SPDX-License-Identifier: MIT */
/* Draining a program's items of one type into files, as it runs. */
#ifndef TOOL_OUTFEED_H
#define TOOL_OUTFEED_H

#include <tessera/tessera.h>

struct stack;

/* Starts zeroed. */
struct outfeed {
	size_t count;
	struct tsr_tensor *item;
	struct stack *stacks; /* one for each tensor of @item */
};

/* Adds a file to the outputs for each tensor of an item, numbered from @first, and for @part. */
struct tsr_error *outfeed_open(struct outfeed *outfeed, const struct tsr_channel_info *channel,
			       size_t first, size_t part, bool saved);

/* Returns only with an error, which is TSR_END_OF_STREAM if all went well. */
struct tsr_error *outfeed_drain(struct outfeed *outfeed, struct tsr_feed *feed);

void outfeed_close(struct outfeed *outfeed);

#endif
