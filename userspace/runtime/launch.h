/* SPDX-License-Identifier: MIT */
/* Launching an executable on buffers that already have its types and layouts. */
#ifndef TSR_RUNTIME_LAUNCH_H
#define TSR_RUNTIME_LAUNCH_H

#include "runtime/executable.h"

/* As tsr_executable_launch(), with checked @options. With no queue it takes a lane as a copy does. */
struct tsr_error *tsr_launch(struct tsr_executable *executable, struct tsr_buffer *const *args,
			     struct tsr_buffer **results, const struct tsr_launch_options *options,
			     struct tsr_event **done);

#endif
