/* SPDX-License-Identifier: MIT */
/*
 * Read by clang-tidy before each file of the library. Its analyser ignores returns_nonnull, and
 * would follow paths on which a function has made an error and yet succeeded.
 */
#include "error/error.h"

static inline struct tsr_error *tsr_never_null(struct tsr_error *error)
{
	if (!error)
		__builtin_unreachable();
	return error;
}

#define tsr_error_create(...) tsr_never_null(tsr_error_create(__VA_ARGS__))
#define tsr_error_vcreate(...) tsr_never_null(tsr_error_vcreate(__VA_ARGS__))
#define tsr_error_from_errno(...) tsr_never_null(tsr_error_from_errno(__VA_ARGS__))
#define tsr_error_no_memory() tsr_never_null(tsr_error_no_memory())
