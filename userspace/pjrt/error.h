/* SPDX-License-Identifier: MIT */
/* Errors, and the codes that PJRT knows them by. */
#ifndef TSR_PJRT_ERROR_H
#define TSR_PJRT_ERROR_H

#include "abi.h"

/* Returns from the calling function if @call fails. */
#define PJRT_TRY(call)                                 \
	do {                                           \
		struct tsr_error *try_error_ = (call); \
		if (try_error_)                        \
			return try_error_;             \
	} while (0)

extern const struct pjrt_entry pjrt_error_entries[];

static inline struct tsr_error *pjrt_no_memory(void)
{
	return tsr_error_create(TSR_NO_MEMORY, "out of host memory");
}

pjrt_make_error_fn pjrt_make_error;

#endif
