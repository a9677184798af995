/* SPDX-License-Identifier: MIT */
/* Running programs on the embedded device, to see that an expansion computes what it replaces. */
#ifndef TESTS_RUNNING_H
#define TESTS_RUNNING_H

#include "outline.h"

/* CMPLXL(), which glibc does not give to clang. It keeps infinities and the signs of zeros. */
#define PARTS(re, im) __builtin_complex((long double)(re), (long double)(im))

int open_device(void **state);
int close_device(void **state);

/*
 * Runs @text on row-major @args, and returns how many numbers its results hold. They are written
 * to @numbers, a complex one as two.
 */
size_t run(const char *text, bool optimize, const struct tsr_tensor *args, size_t arg_count,
	   double *numbers, size_t room);

/* For a program with no arguments, with and without optimisation. @expected has spaces between. */
void expect_numbers(const char *text, const char *expected);

#endif
