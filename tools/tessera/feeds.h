/* SPDX-License-Identifier: MIT */
/* All the feeds of a run: one for each type of item, in each direction. */
#ifndef TOOL_FEEDS_H
#define TOOL_FEEDS_H

#include <tessera/tessera.h>

#include "cut.h"
#include "sources.h"

struct pump;

/* Starts zeroed. The calls come in this order, but it can be closed after any of them. */
struct feeds {
	size_t count;
	struct pump *pumps;
	struct tsr_feed **handles;
	size_t infed_tensors, outfed_tensors;
	struct sources sources;
	const struct cuts *splits;
	struct role role;
};

struct tsr_error *feeds_init(struct feeds *feeds, const struct tsr_program *program,
			     const struct cuts *splits, struct role role);

/* Opens the --infeed files, and checks them against the program. */
struct tsr_error *feeds_open_inputs(struct feeds *feeds, const struct words *paths);

/* Instead, for another device: takes its items from the files of @first, which stays open meanwhile. */
struct tsr_error *feeds_share_inputs(struct feeds *feeds, const struct feeds *first);

/* Adds outfeed0.npy, ... to the outputs if the items are to be @saved, and not dropped. */
struct tsr_error *feeds_start_outputs(struct feeds *feeds, bool saved);

/* Sets feeds->handles, for the launch. */
struct tsr_error *feeds_create(struct feeds *feeds, struct tsr_executable *executable);

/* Feeds and drains until @launch has ended and all that it sent is saved. Returns the outcome. */
struct tsr_error *feeds_serve(struct feeds *feeds, struct tsr_event *launch);

void feeds_close(struct feeds *feeds);

#endif
