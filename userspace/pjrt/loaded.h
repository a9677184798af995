/* SPDX-License-Identifier: MIT */
/* A program that is loaded on its devices. */
#ifndef TSR_PJRT_LOADED_H
#define TSR_PJRT_LOADED_H

#include "program.h"

struct pjrt_logical_id {
	int replica;
	int partition;
};

struct pjrt_loaded {
	struct pjrt_program *program;
	size_t *assignment; /* the id of each participant's device */

	/* The participants on this host, in order. */
	size_t count;
	struct pjrt_device **devices;
	struct pjrt_logical_id *ids;

	/* With a group there is a slot for each device of this host, and otherwise just one. */
	struct tsr_group *group;
	size_t slots;
	struct pjrt_guard guard; /* of @executables */
	struct tsr_executable **executables;
};

extern const struct pjrt_entry pjrt_loaded_entries[];

/* For whoever the guard tells to. */
void pjrt_loaded_unload(struct pjrt_loaded *loaded);

#endif
