/* SPDX-License-Identifier: MIT */
/*
 * The process's trace, in the JSON trace event format that Perfetto opens. While it is off, each
 * place that would record something costs one load and a branch.
 */
#ifndef TSR_TRACE_TRACE_H
#define TSR_TRACE_TRACE_H

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "error/error.h"

/* The format counts microseconds. A double would be printed by the rules of the locale. */
#define TSR_US "%" PRIu64 ".%03u"
#define TSR_US_OF(ns) (uint64_t)(ns) / 1000, (unsigned int)((ns) % 1000)

extern atomic_bool tsr_trace_is_on __attribute__((visibility("hidden")));

static inline bool tsr_tracing(void)
{
	return __builtin_expect(atomic_load_explicit(&tsr_trace_is_on, memory_order_relaxed), 0);
}

/* Turns it on if TESSERA_TRACE names a file. Once that has succeeded, it does nothing. */
struct tsr_error *tsr_trace_start(void);

/* Writes out what has been recorded. That also happens when the buffer is full, and at exit(). */
void tsr_trace_flush(void);

/* Nanoseconds of CLOCK_MONOTONIC. */
uint64_t tsr_trace_now(void);

/* The calling thread's track. */
int tsr_trace_thread(void);

/* A track that is no thread's, called @name and a number of its own. */
int tsr_trace_new_track(const char *name);

/* Ties events together. No other process in the file has the same. */
uint64_t tsr_trace_new_id(void);

/* @format gives the event's members other than its phase, time, process and track. */
void tsr_trace_event(char phase, int track, uint64_t time, const char *format, ...)
	TSR_PRINTF(4, 5);

struct tsr_span {
	const char *name; /* NULL if it is not traced */
	uint64_t start;
};

void tsr_trace_span(const char *name, uint64_t start) __attribute__((cold));

static inline struct tsr_span tsr_span_begin(const char *name)
{
	return tsr_tracing() ? (struct tsr_span){ name, tsr_trace_now() } : (struct tsr_span){ 0 };
}

static inline void tsr_span_end(const struct tsr_span *span)
{
	if (span->name)
		tsr_trace_span(span->name, span->start);
}

/* A declaration that shows the rest of its block on the thread's track. @name needs no quoting. */
#define TSR_TRACE_SPAN(name)                                                         \
	const struct tsr_span span_ __attribute__((cleanup(tsr_span_end), unused)) = \
		tsr_span_begin(name)

#define TSR_TRACE_CALL() TSR_TRACE_SPAN(__func__)

#endif
