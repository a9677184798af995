/* SPDX-License-Identifier: MIT */
/* The server's side of QEMU's ivshmem protocol. */
#ifndef TSR_DEVICE_IVSHMEM_H
#define TSR_DEVICE_IVSHMEM_H

#include <stdbool.h>

/* QEMU gives a peer as many vectors as the guest has, which may be one: so a doorbell is a peer. */
enum tsr_ivshmem_peer {
	TSR_IVSHMEM_GUEST,
	TSR_IVSHMEM_FIRMWARE,
	TSR_IVSHMEM_BOARD,
	TSR_IVSHMEM_NUM_PEERS,
};

/* What the guest writes to the doorbell register to signal a peer's first vector. */
#define TSR_IVSHMEM_DOORBELL(peer) ((unsigned int)(peer) << 16)

/* Returns a socket that listens at @path, or prints why not and returns -1. */
int tsr_ivshmem_listen(const char *path);

/* Gives QEMU the file behind BAR2, and each peer's eventfd. Sets errno if it cannot. */
bool tsr_ivshmem_greet(int connection, int bar, const int events[TSR_IVSHMEM_NUM_PEERS]);

#endif
