/* SPDX-License-Identifier: MIT */
/* Checks that end the process, for helpers and children, where the harness's own cannot be used. */
#ifndef SELFTESTS_CHECK_H
#define SELFTESTS_CHECK_H

#include <stdbool.h>
#include <stdint.h>

#define KIB 1024ULL
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define PAGE (4 * KIB)

#define MILLISECOND 1000000LL
#define SECOND (1000 * MILLISECOND)

/* How long anything may take before it counts as a hang. Guests are emulated, on busy hosts. */
#define PATIENCE_SECONDS 60

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

_Noreturn void check_failed(const char *file, int line, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#define FAIL(...) check_failed(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))

#define CHECK_EQ(expected, seen)                                            \
	do {                                                                \
		long long wanted_ = (expected), got_ = (seen);              \
                                                                            \
		if (wanted_ != got_)                                        \
			FAIL("%s is %lld, not %lld", #seen, got_, wanted_); \
	} while (0)

/* Polls until @condition holds. */
#define AWAIT(condition)                                                    \
	do {                                                                \
		int64_t give_up_ = patience();                              \
                                                                            \
		while (!(condition)) {                                      \
			if (now() > give_up_)                               \
				FAIL("gave up waiting for %s", #condition); \
			sleep_for(2 * MILLISECOND);                         \
		}                                                           \
	} while (0)

/* Times are nanoseconds of CLOCK_MONOTONIC. */
int64_t now(void);
/* The deadline for something that must happen. */
int64_t patience(void);
/* The deadline for something that must not. */
int64_t briefly(void);
void sleep_for(int64_t duration);

#endif
