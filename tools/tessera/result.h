/* SPDX-License-Identifier: MIT */
/* Saving a result from the device. */
#ifndef TOOL_RESULT_H
#define TOOL_RESULT_H

#include <tessera/tessera.h>

/* Appends all of @buffer to @file, which is one of the outputs. */
struct tsr_error *result_save(struct tsr_buffer *buffer, struct tsr_npy *file);

#endif
