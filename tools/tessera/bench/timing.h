/* SPDX-License-Identifier: MIT */
/* Reading the clock, and summing up samples of it. */
#ifndef TOOL_BENCH_TIMING_H
#define TOOL_BENCH_TIMING_H

#include <stddef.h>
#include <stdint.h>

#define MILLISECOND 1000000L

int64_t timing_now_ns(void);

/* Sorts @samples, of which there is at least one, and returns the one at @percent. */
double timing_percentile(int64_t *samples, size_t count, int percent);

#endif
