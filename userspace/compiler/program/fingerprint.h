/* SPDX-License-Identifier: MIT */
/* The key of the compile cache: a hash of all that decides what the compiler makes. */
#ifndef TSR_COMPILER_PROGRAM_FINGERPRINT_H
#define TSR_COMPILER_PROGRAM_FINGERPRINT_H

#include "compiler/program/store.h"

struct tsr_fingerprint {
	uint64_t high, low;
};

/* Returns false if there can be none, because this build of the library cannot be told apart. */
bool tsr_fingerprint(struct tsr_fingerprint *key, const struct tsr_bytes *source,
		     const struct tsr_compile_options *options);

#endif
