/* SPDX-License-Identifier: MIT */
/* The steps of a launch that come before and after its job: checks, and changes of layout. */
#ifndef TSR_RUNTIME_ARGUMENTS_H
#define TSR_RUNTIME_ARGUMENTS_H

#include "runtime/executable.h"

struct tsr_call {
	/* The caller sets these three. */
	struct tsr_executable *executable;
	struct tsr_buffer *const *args;
	struct tsr_buffer **results;

	struct tsr_launch_options options;
	bool converts;
	struct tsr_buffer *
		*converted; /* NULL, or the arguments and then the results to launch on */
};

/* Fills in the rest of @call, and changes nothing else. */
struct tsr_error *tsr_call_check(struct tsr_call *call, size_t arg_count, size_t result_count,
				 const struct tsr_launch_options *options);

/* Converts the arguments that need it. Whatever this returns, tsr_call_end() must follow. */
struct tsr_error *tsr_call_begin(struct tsr_call *call);

/* If it was @launched, converts the results that need it and hands over the new ones. */
struct tsr_error *tsr_call_end(struct tsr_call *call, bool launched);

static inline struct tsr_buffer *const *tsr_call_args(const struct tsr_call *call)
{
	return call->converted ? call->converted : call->args;
}

static inline struct tsr_buffer **tsr_call_results(const struct tsr_call *call)
{
	return call->converted ? call->converted + call->executable->program->info.arg_count :
				 call->results;
}

#endif
