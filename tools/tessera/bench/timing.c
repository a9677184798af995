// SPDX-License-Identifier: MIT
/* Reading the clock, and summing up samples of it. */
#include "bench/timing.h"

#include <stdlib.h>
#include <time.h>

int64_t timing_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * MILLISECOND + now.tv_nsec;
}

static int compare(const void *left, const void *right)
{
	int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;

	return (a > b) - (a < b);
}

double timing_percentile(int64_t *samples, size_t count, int percent)
{
	size_t index = count * percent / 100;

	qsort(samples, count, sizeof(*samples), compare);
	return (double)samples[index];
}
