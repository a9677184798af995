/* SPDX-License-Identifier: MIT */
/* Launching an executable on buffers that already have its types and layouts. */
#ifndef TSR_RUNTIME_LAUNCH_H
#define TSR_RUNTIME_LAUNCH_H

#include "runtime/executable.h"
#include "runtime/submit.h"

/* The job's first holds are its results, in order. */
struct tsr_launch {
	struct tsr_work work;
	struct tsr_executable *executable;
	const struct tsr_program *program;
	struct tsr_buffer *const *args;
	struct tsr_buffer **results;
	const struct tsr_launch_options *options;
	const struct tsr_hw_binding *links; /* to and from each peer, in a group's launch */
	struct tsr_hw_binding *table;
	struct tsr_block *scratch;
	struct tsr_host_calls *host_calls;
};

/* For a caller that submits the work itself. If that succeeds, it goes on to start the launch. */
void tsr_launch_init(struct tsr_launch *launch, struct tsr_executable *executable,
		     struct tsr_buffer *const *args, struct tsr_buffer **results,
		     const struct tsr_launch_options *options);
void tsr_launch_start(struct tsr_launch *launch);

/* As tsr_executable_launch(), with checked @options. With no queue it takes a lane as a copy does. */
struct tsr_error *tsr_launch(struct tsr_executable *executable, struct tsr_buffer *const *args,
			     struct tsr_buffer **results, const struct tsr_launch_options *options,
			     struct tsr_event **done);

#endif
