/* SPDX-License-Identifier: MIT */
/* Making one file of the parts of a result. */
#ifndef TOOL_GATHER_H
#define TOOL_GATHER_H

#include "team.h"

/* Adds result<@number>.npy to the outputs of host 0. On the others it only checks @cut. */
struct tsr_error *gather_start(const struct team *team, struct cut cut,
			       const struct tsr_shape *part, size_t number, struct tsr_npy **file);

/* Every host calls it, with a buffer or NULL for each of its devices. */
struct tsr_error *gather_save(struct team *team, struct cut cut, const struct tsr_shape *part,
			      struct tsr_buffer *const *buffers, struct tsr_npy *file);

#endif
