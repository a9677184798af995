/* SPDX-License-Identifier: MIT */
/* What libtessera_mpi.so offers to the libtessera of the same release. It is not a public API. */
#ifndef TSR_MPI_MODULE_H
#define TSR_MPI_MODULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "mpi/release.h"

#define TSR_MPI_FILE "libtessera_mpi.so"
#define TSR_MPI_SYMBOL "tsr_mpi_module"
#define TSR_MPI_TEXT_SIZE 256

/* Statuses are zero for success, MPI's own codes, or one of these. */
#define TSR_MPI_FINALIZED (-1)
#define TSR_MPI_NO_THREADS (-2)

/* MPI's communicator, request and matched message. */
struct tsr_mpi_comm;
struct tsr_mpi_request;
struct tsr_mpi_message;

struct tsr_mpi_arrival {
	struct tsr_mpi_message *message; /* NULL if nothing has come */
	int rank, tag;
	size_t size;
};

struct tsr_mpi_module {
	const char *release;

	/*
	 * Initialises MPI, which waits for all ranks, unless the application has. Whoever finalises
	 * it will first call @finalizing, which must stop every thread that uses the calls below.
	 */
	int (*start)(void (*finalizing)(void), int *rank, int *size);
	/* In the same thread: finalises MPI if start() initialised it. Waits for no other rank. */
	void (*stop)(void);

	/* The rest never block. A request is tested until it is done, which sets it to NULL. */
	int (*test)(struct tsr_mpi_request **request);

	/* A communicator of all ranks, and then a number from each. */
	int (*open)(struct tsr_mpi_comm **comm, struct tsr_mpi_request **request);
	int (*gather)(struct tsr_mpi_comm *comm, uint32_t *numbers,
		      struct tsr_mpi_request **request);
	void (*close)(struct tsr_mpi_comm *comm);

	/* A send is not done before its receive has begun. Those to one rank keep their order. */
	int (*send)(struct tsr_mpi_comm *comm, int rank, int tag, const void *data, size_t size,
		    struct tsr_mpi_request **request);
	int (*probe)(struct tsr_mpi_comm *comm, struct tsr_mpi_arrival *arrival);
	int (*receive)(struct tsr_mpi_message **message, void *data, size_t size,
		       struct tsr_mpi_request **request);

	void (*describe)(int status, char text[TSR_MPI_TEXT_SIZE]);
};

#endif
