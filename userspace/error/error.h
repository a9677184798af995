/* SPDX-License-Identifier: MIT */
/* Making errors, and adding context to them on their way up. */
#ifndef TSR_ERROR_ERROR_H
#define TSR_ERROR_ERROR_H

#include <stdarg.h>
#include <stddef.h>

#include <tessera/error.h>

#define TSR_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define TSR_NONNULL_RESULT __attribute__((returns_nonnull))

/* Returns from the calling function if @call fails. */
#define TSR_TRY(call)                                  \
	do {                                           \
		struct tsr_error *try_error_ = (call); \
		if (try_error_)                        \
			return try_error_;             \
	} while (0)

struct tsr_error *tsr_error_vcreate(enum tsr_code code, const char *format, va_list args)
	TSR_PRINTF(2, 0) TSR_NONNULL_RESULT;

/* Allocates nothing. */
struct tsr_error *tsr_error_no_memory(void) TSR_NONNULL_RESULT;

/* "context: strerror(errnum)", with the code that fits @errnum. */
struct tsr_error *tsr_error_from_errno(int errnum, const char *format, ...)
	TSR_PRINTF(2, 3) TSR_NONNULL_RESULT;

/* Consumes @error and returns "context: its message". NULL stays NULL. */
struct tsr_error *tsr_error_wrap(struct tsr_error *error, const char *format, ...) TSR_PRINTF(2, 3);

struct tsr_error *tsr_error_clone(const struct tsr_error *error);

/*
 * Copies a caller's option struct, which begins with its size, over the zeroed @ours. The caller
 * may be older or newer than the library, but must leave zero what the library does not know.
 * NULL means all defaults.
 */
struct tsr_error *tsr_options_copy(void *ours, size_t size, const void *theirs, const char *name);

#endif
