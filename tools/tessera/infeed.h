/* SPDX-License-Identifier: MIT */
/* Feeding a program items of one type, from files. */
#ifndef TOOL_INFEED_H
#define TOOL_INFEED_H

#include <tessera/tessera.h>

#include "cut.h"
#include "sources.h"

/* Starts zeroed. */
struct infeed {
	size_t count;
	struct tsr_tensor *item; /* views of the next one */
	struct piece *pieces; /* their dimensions and strides */
	int64_t *steps; /* for each of its tensors, the bytes from one item to the next */
	int64_t item_count;
	const char *path; /* of its first tensor, if it has one */
};

/* Takes the @sources from number @first on, one for each tensor of an item, and checks them. */
struct tsr_error *infeed_open(struct infeed *infeed, const struct tsr_channel_info *channel,
			      const struct source *sources, size_t first, const struct cuts *splits,
			      struct role role);

struct tsr_error *infeed_push_all(struct infeed *infeed, struct tsr_feed *feed);
void infeed_close(struct infeed *infeed);

#endif
