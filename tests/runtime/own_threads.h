/* SPDX-License-Identifier: MIT */
/* Counting this process's threads, rightly even while some of them end. */
#ifndef TESTS_RUNTIME_OWN_THREADS_H
#define TESTS_RUNTIME_OWN_THREADS_H

#include <stdbool.h>
#include <sys/types.h>

/* A thread that has been joined may still count for a moment. */
int count_threads(void);

/* Leaves out the caller. @test may be asked twice about a thread, or about one that has ended. */
int count_threads_that(bool (*test)(pid_t thread));

/* Waits patiently until there are at most @count. */
void expect_threads_to_fall_to(int count);

#endif
