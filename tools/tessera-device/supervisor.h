/* SPDX-License-Identifier: MIT */
/* The loop that serves one QEMU for as long as it is connected. */
#ifndef TSR_DEVICE_SUPERVISOR_H
#define TSR_DEVICE_SUPERVISOR_H

#include <stdbool.h>

#include "board.h"

/* Descriptors that are not given are -1. */
struct tsr_endpoints {
	const char *socket_path; /* where to listen for QEMU, unless it is on @socket already */
	int socket;
	int ready;
	int control;
};

/* Returns true once QEMU has left or a signal has asked it to; else prints what went wrong. */
bool tsr_supervise(struct tsr_board *board, const struct tsr_endpoints *endpoints);

#endif
