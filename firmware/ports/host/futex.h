/* SPDX-License-Identifier: MIT */
/* The clock, and sleeping on a word until a time of it. */
#ifndef TSR_PORTS_HOST_FUTEX_H
#define TSR_PORTS_HOST_FUTEX_H

#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define TSR_HOST_SECOND 1000000000

static inline uint64_t tsr_host_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * TSR_HOST_SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec tsr_host_timespec(uint64_t nanoseconds)
{
	return (struct timespec){ (time_t)(nanoseconds / TSR_HOST_SECOND),
				  (long)(nanoseconds % TSR_HOST_SECOND) };
}

/* Sleeps while *@word is @seen, until @deadline at the latest. It may return early. */
static inline void tsr_futex_wait(atomic_uint *word, unsigned int seen, uint64_t deadline)
{
	struct timespec until = tsr_host_timespec(deadline);

	syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, seen,
		deadline == UINT64_MAX ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);
}

static inline void tsr_futex_wake(atomic_uint *word, int count)
{
	syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count, NULL, NULL, 0);
}

#endif
