/* SPDX-License-Identifier: MIT */
/* The compile cache. */
#ifndef TSR_COMPILER_PROGRAM_CACHE_H
#define TSR_COMPILER_PROGRAM_CACHE_H

#include "compiler/program/store.h"

typedef struct tsr_error *tsr_build_fn(const struct tsr_bytes *input,
				       const struct tsr_compile_options *options,
				       struct tsr_program **program);

/* Finds what @build made of the same input and options, or else calls it and keeps the result. */
struct tsr_error *tsr_cache_build(tsr_build_fn *build, const struct tsr_bytes *input,
				  const struct tsr_compile_options *options,
				  struct tsr_program **program);

/* Empties the cache in memory. */
void tsr_cache_forget(void);

#endif
