/* SPDX-License-Identifier: MIT */
/* The devices of a client: opening those of this host, and learning of the other hosts'. */
#ifndef TSR_PJRT_DEVICES_H
#define TSR_PJRT_DEVICES_H

#include "abi.h"

/* One struct is PJRT's device, its description and its memory. */
struct pjrt_device {
	/* Later versions of PJRT look for a table of functions at the start of a memory. */
	const void *no_functions;
	struct pjrt_device *self; /* a list of one */
	struct tsr_device *device; /* NULL on another host */
	int id; /* its number in the group */
	int local; /* its place among those of this host, or -1 */
	int host;
	char *kind;
	char *label;
	char *short_label;
};

struct pjrt_client {
	struct tsr_group *group;
	const struct tsr_group_info *info;
	struct pjrt_device **devices; /* by id */
	struct pjrt_device **local; /* a part of that list */
};

/* As process @host of @host_count. */
struct tsr_error *pjrt_client_open(int64_t host, int64_t host_count, struct pjrt_client **made);
void pjrt_client_close(struct pjrt_client *client);

#endif
