/* SPDX-License-Identifier: MIT */
/* The part of XLA's compile options that concerns us. They travel as a protocol buffer. */
#ifndef TSR_PJRT_OPTIONS_H
#define TSR_PJRT_OPTIONS_H

#include "abi.h"

/*
 * The Python package partitions a sharded program. It puts the program of one device in this
 * function, and in this option a module that states the shardings, for us to hand back to JAX.
 */
#define PJRT_PER_DEVICE_FUNCTION "tessera_per_device"
#define PJRT_SHARDINGS_OPTION "tessera_shardings"

struct pjrt_bytes {
	const char *data;
	size_t size;
};

/* It points into the message. What the message lacks is zero. */
struct pjrt_options {
	struct pjrt_bytes message;
	size_t replicas;
	size_t partitions;
	struct pjrt_bytes assignment;
	struct pjrt_bytes shardings;
};

struct tsr_error *pjrt_options_read(struct pjrt_bytes message, struct pjrt_options *options);

/* @devices has an entry at [replica * partitions + partition]. */
struct tsr_error *pjrt_assignment_read(struct pjrt_bytes message, size_t replicas,
				       size_t partitions, size_t *devices);
/* Returns a message to free(), or NULL. */
char *pjrt_assignment_write(size_t replicas, size_t partitions, const size_t *devices,
			    size_t *size);

#endif
