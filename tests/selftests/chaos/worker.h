/* SPDX-License-Identifier: MIT */
/* A process that uses and misuses the card at random, and checks all that comes back. */
#ifndef SELFTESTS_CHAOS_WORKER_H
#define SELFTESTS_CHAOS_WORKER_H

#include <stdatomic.h>
#include <stdint.h>

/* Shared by all the workers. */
struct tally {
	atomic_bool stop;
	atomic_ulong results; /* computed by the card, and found right */
	atomic_ulong completions;
	atomic_ulong bad_calls;
	atomic_ulong contexts_lost;
};

/* Returns once asked to stop. Aborts if anything is wrong. */
void worker_run(long seed, struct tally *tally);

#endif
