/* SPDX-License-Identifier: MIT */
/*
 * A trace's file: a JSON array that is whole after every write, and that processes share. The
 * caller serialises all calls.
 */
#ifndef TSR_TRACE_SINK_H
#define TSR_TRACE_SINK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "error/error.h"

struct tsr_sink {
	char *path; /* absolute */
	int fd;
	struct stat identity;
	bool inherited; /* set by the child of a fork(), which needs locks of its own */
};

/* Empties the file, unless another process is still tracing into it. */
struct tsr_error *tsr_sink_open(struct tsr_sink *sink, const char *path, uint64_t now);

/*
 * Adds @events, each of which begins with a comma. If it cannot, the file keeps what it had, its
 * first event says that the rest is missing, and this returns false.
 */
bool tsr_sink_append(struct tsr_sink *sink, const char *events, size_t length, uint64_t now);

#endif
