/* SPDX-License-Identifier: MIT */
/* Passing errors up, with context, to where they are printed. */
#ifndef TOOL_FAULT_H
#define TOOL_FAULT_H

#include <tessera/error.h>

/* Returns from the calling function if @call fails. */
#define TRY(call)                                      \
	do {                                           \
		struct tsr_error *try_error_ = (call); \
		if (try_error_)                        \
			return try_error_;             \
	} while (0)

/* Consumes @error and returns "context: its message". NULL stays NULL. */
struct tsr_error *fault_explain(struct tsr_error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Keeps one of two errors, of which either may be NULL: the first, unless it only follows from others. */
struct tsr_error *fault_first_cause(struct tsr_error *first, struct tsr_error *second);

struct tsr_error *fault_no_memory(void) __attribute__((returns_nonnull));

/* Prints "tessera: message" to standard error, and consumes @error. */
void fault_print(struct tsr_error *error);

#endif
