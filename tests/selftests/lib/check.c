// SPDX-License-Identifier: MIT
/* Checks that end the process, for helpers and children, where the harness's own cannot be used. */
#include "check.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void check_failed(const char *file, int line, const char *format, ...)
{
	int error = errno;
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fprintf(stderr, "# %s:%d: %s (last error: %s)\n", file, line, text, strerror(error));
	abort();
}

int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

int64_t patience(void)
{
	return now() + PATIENCE_SECONDS * SECOND;
}

int64_t briefly(void)
{
	return now() + 30 * MILLISECOND;
}

void sleep_for(int64_t duration)
{
	struct timespec time = { duration / SECOND, duration % SECOND };

	while (nanosleep(&time, &time) && errno == EINTR)
		;
}
