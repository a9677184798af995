/* SPDX-License-Identifier: MIT */
/* The devices of a run on several, here and on other hosts, and the part that each plays. */
#ifndef TOOL_TEAM_H
#define TOOL_TEAM_H

#include <tessera/tessera.h>

#include "cut.h"

#define NO_PART SIZE_MAX

/* Starts zeroed. The calls come in this order, but it can be closed after any of them. */
struct team {
	struct tsr_group *group;
	const struct tsr_group_info *info;
	struct tsr_device **devices; /* this host's, and then NULL */
	struct tsr_executable **executables; /* for each of those, or NULL */

	struct grid grid;
	size_t *assignment; /* the device of each participant */
};

/* With --devices, or as one of several processes under mpirun. */
bool team_is_wanted(const struct settings *settings);

/* Says what is wrong with the options, or returns NULL. */
const char *team_check(const struct settings *settings);

struct tsr_error *team_open(struct team *team, const struct settings *settings);

/* Compiles for as many replicas as there are devices, if nothing says otherwise. Sets the grid. */
struct tsr_error *team_compile(struct team *team, const struct settings *settings,
			       struct tsr_program **program);

/* The participant that this host's device @local is, or NO_PART. */
size_t team_part(const struct team *team, size_t local);

struct tsr_error *team_load(struct team *team, struct tsr_program *program);

/* @rows has @size bytes for each device of the group. Fills in those of the other hosts. */
struct tsr_error *team_share(struct team *team, char *rows, size_t size);

/* Succeeds only if all hosts get this far. */
struct tsr_error *team_meet(struct team *team);

void team_close(struct team *team);

#endif
