/* SPDX-License-Identifier: MIT */
/* The compiler from end to end, with no cache. */
#ifndef TSR_COMPILER_PROGRAM_PIPELINE_H
#define TSR_COMPILER_PROGRAM_PIPELINE_H

#include "compiler/program/store.h"

/* Monotonic, in nanoseconds. */
uint64_t tsr_pipeline_clock(void);

/* @options are the library's own copy, with a source name. */
struct tsr_error *tsr_pipeline_compile(const struct tsr_bytes *source,
				       const struct tsr_compile_options *options,
				       struct tsr_program **program);

/* Compiles the source that @old was decoded with, and keeps its signature. */
struct tsr_error *tsr_pipeline_recompile(const struct tsr_program *old,
					 const struct tsr_compile_options *options,
					 struct tsr_program **program);

#endif
