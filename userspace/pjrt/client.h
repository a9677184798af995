/* SPDX-License-Identifier: MIT */
/* The client and its device. One struct is PJRT's device, its description and its memory. */
#ifndef TSR_PJRT_CLIENT_H
#define TSR_PJRT_CLIENT_H

#include "abi.h"

#define PJRT_MEMORY_KIND "device"

struct pjrt_device {
	/* Later versions of PJRT look for a table of functions at the start of a memory. */
	const void *no_functions;
	struct pjrt_device *self; /* a list of one */
	struct tsr_device *device;
	char *kind;
	char *label;
	char *short_label;
};

struct pjrt_client {
	struct pjrt_device device;
};

extern const struct pjrt_entry pjrt_client_entries[];

/* For the many entries that give a list of the one device, or a string. */
struct tsr_error *pjrt_give_device(struct pjrt_list_args *args, struct pjrt_device *device);
struct tsr_error *pjrt_give_text(struct pjrt_list_args *args, const char *text);

#endif
