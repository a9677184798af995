/* SPDX-License-Identifier: MIT */
/* The whole of an input file in memory. */
#ifndef TSR_FILES_INPUT_H
#define TSR_FILES_INPUT_H

#include <stddef.h>

#include <tessera/error.h>

struct tsr_input {
	const char *data; /* read-only, aligned to a page, never NULL, and not ended by a NUL */
	size_t size;
	size_t mapped; /* bytes to unmap */
};

/* Maps a regular file. Anything else, such as a pipe or /dev/stdin, is read to its end. */
struct tsr_error *tsr_input_open(struct tsr_input *input, const char *path);

/* Accepts one that is zeroed, already closed, or failed to open. */
void tsr_input_close(struct tsr_input *input);

#endif
