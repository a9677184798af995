/* SPDX-License-Identifier: MIT */
/* The open contexts of cards, as far as /proc shows them to the caller. */
#ifndef TOOL_OPERATE_CLIENTS_H
#define TOOL_OPERATE_CLIENTS_H

#include "operate/cards.h"

#define CLIENT_NAME_SIZE 64

struct client {
	size_t card; /* an index into the cards */
	uint64_t id; /* no two contexts have the same, of any card or time */
	pid_t pid; /* the lowest, if processes share it */
	uid_t uid;
	char command[CLIENT_NAME_SIZE], user[CLIENT_NAME_SIZE]; /* any bytes */
	uint64_t busy_ns, device_bytes, host_bytes;
};

struct clients {
	struct client *items; /* by id; for the caller to free, even after an error */
	size_t count, room;
};

struct tsr_error *clients_read(struct clients *clients, const struct cards *cards);

/* NULL if there is none. */
const struct client *clients_find(const struct clients *clients, uint64_t id);

#endif
