/* SPDX-License-Identifier: MIT */
/* The process as one of MPI's ranks: loading the module, and when MPI begins and ends. */
#ifndef TSR_RUNTIME_HOSTS_WORLD_H
#define TSR_RUNTIME_HOSTS_WORLD_H

#include <sys/queue.h>

#include "mpi/module.h"
#include "runtime/thread.h"

struct tsr_world {
	const struct tsr_mpi_module *mpi;
	int rank, size;
};

/* A user of MPI, which ends only after its last user has left. */
struct tsr_world_user {
	LIST_ENTRY(tsr_world_user) link;
	/* Asks it to leave soon. It is called with a lock held, and perhaps more than once. */
	void (*evict)(struct tsr_world_user *user);
};

/* Whether mpirun, or another launcher that Open MPI knows, started the process. */
bool tsr_world_is_launched(void);

/* The first call starts MPI, which waits for all ranks. */
struct tsr_error *tsr_world_enter(struct tsr_world_user *user, uint64_t deadline,
				  struct tsr_world *world);
void tsr_world_leave(struct tsr_world_user *user);

/* For a status that the module returned. NULL for zero. */
struct tsr_error *tsr_world_error(int status);

/* For a deadline that passed while the hosts were meeting. */
struct tsr_error *tsr_world_late_error(void) TSR_NONNULL_RESULT;

#endif
