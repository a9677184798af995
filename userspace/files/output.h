/* SPDX-License-Identifier: MIT */
/*
 * An output file that appears whole or not at all. Until it is committed it has no name, where the
 * file system allows that, so even a killed process leaves nothing behind.
 */
#ifndef TSR_FILES_OUTPUT_H
#define TSR_FILES_OUTPUT_H

#include <stddef.h>
#include <stdint.h>

#include <tessera/error.h>

struct tsr_output;

/*
 * A symbolic link is followed, and a file that is replaced keeps its mode. If @path is a pipe or
 * a device, such as /dev/stdout, the bytes are sent to it on commit.
 */
struct tsr_error *tsr_output_create(const char *path, struct tsr_output **output);

struct tsr_error *tsr_output_append(struct tsr_output *output, const void *data, size_t size);

/* Replaces bytes that were appended earlier. */
struct tsr_error *tsr_output_patch(struct tsr_output *output, uint64_t offset, const void *data,
				   size_t size);

/* Gives the file its name, unless a write has failed. It must still be destroyed. */
struct tsr_error *tsr_output_commit(struct tsr_output *output);

/* Discards the file unless it was committed. */
void tsr_output_destroy(struct tsr_output *output);

/* All of the above, for bytes that are already in one piece. */
struct tsr_error *tsr_output_save(const char *path, const void *data, size_t size);

#endif
