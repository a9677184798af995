/* SPDX-License-Identifier: MIT */
/* Deadlines: nanoseconds of CLOCK_MONOTONIC. */
#ifndef TSR_RUNTIME_CLOCK_H
#define TSR_RUNTIME_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define TSR_NEVER UINT64_MAX
#define TSR_NS_PER_SECOND 1000000000

static inline uint64_t tsr_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * TSR_NS_PER_SECOND + now.tv_nsec;
}

static inline uint64_t tsr_deadline(int64_t timeout_ns)
{
	if (timeout_ns < 0)
		return TSR_NEVER;
	return timeout_ns ? tsr_now() + timeout_ns : 0;
}

static inline bool tsr_deadline_passed(uint64_t deadline)
{
	return deadline != TSR_NEVER && (!deadline || tsr_now() >= deadline);
}

static inline struct timespec tsr_deadline_timespec(uint64_t deadline)
{
	return (struct timespec){ .tv_sec = (time_t)(deadline / TSR_NS_PER_SECOND),
				  .tv_nsec = (long)(deadline % TSR_NS_PER_SECOND) };
}

#endif
