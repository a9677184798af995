/* SPDX-License-Identifier: MIT */
/* PJRT's send and recv callbacks, as the host calls of a launch. */
#ifndef TSR_PJRT_CALLBACKS_H
#define TSR_PJRT_CALLBACKS_H

#include "abi.h"

extern const struct pjrt_entry pjrt_callback_entries[];

/*
 * Fills in the host calls of @launch, for the channels that @program has, from the lists of
 * @device. They are one block, to free() when the launch has ended.
 */
struct tsr_error *pjrt_callbacks_adapt(const struct pjrt_execute_options *options, size_t device,
				       const struct tsr_program *program,
				       struct tsr_launch_options *launch);

#endif
