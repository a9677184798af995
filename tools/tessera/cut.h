/* SPDX-License-Identifier: MIT */
/* How a whole tensor is cut into a part for each replica and partition. */
#ifndef TOOL_CUT_H
#define TOOL_CUT_H

#include <tessera/shape.h>

#include "command.h"

#define CUT_MAX_RANK 32
#define CUT_NONE (-1)

/* Zeroed for a run that is not on a group. */
struct grid {
	size_t replicas, partitions;
};

/* Which share of the files goes to one device. */
struct role {
	struct grid grid;
	size_t participant;
};

/* With neither axis, each part is the whole; or if @stacked, one index of its first axis. */
struct cut {
	int replica_axis, partition_axis;
	bool stacked;
};

/* A tensor that has its dimensions and strides with it, so it must not be moved. */
struct piece {
	struct tsr_tensor view;
	int64_t dims[CUT_MAX_RANK], strides[CUT_MAX_RANK];
};

static inline size_t grid_size(struct grid grid)
{
	return grid.replicas * grid.partitions;
}

/* Reads "AXIS" or "AXIS,AXIS", where each is a number or "none". */
bool cut_parse(const char *text, struct cut *cut);

/* What @cuts says of tensor @index. Where it says nothing, the parts are stacked. */
struct cut cut_at(const struct cuts *cuts, size_t index);

/* Refuses an --@option that names a tensor past the program's @count of @what. */
struct tsr_error *cuts_check(const struct cuts *cuts, const char *option, size_t count,
			     const char *what);

/* The type of the whole, with no data. */
struct tsr_error *cut_whole(struct cut cut, struct grid grid, const struct tsr_tensor *part,
			    struct piece *whole);

/*
 * Settles how @given, from a file, yields parts like @part: where @cut is stacked, it may also be
 * one part for all. If it does not fit, the error's message is only what it must be.
 */
struct tsr_error *cut_fit(struct cut *cut, struct grid grid, const struct tsr_tensor *part,
			  const struct tsr_tensor *given, const char *option);

/* A view of a participant's part of @whole, which fits. */
void cut_part(struct cut cut, struct grid grid, size_t participant, const struct tsr_tensor *whole,
	      struct piece *part);

/* Whether an earlier participant has the same part. */
bool cut_repeats(struct cut cut, struct grid grid, size_t participant);

#endif
