/* SPDX-License-Identifier: MIT */
/* The open files behind an option such as --arg, and the tensors in them. */
#ifndef TOOL_SOURCES_H
#define TOOL_SOURCES_H

#include <tessera/file.h>

#include "command.h"
#include "text.h"

struct sources {
	const struct words *paths;
	struct tsr_file **files;
};

/* One tensor of one file. */
struct source {
	struct tsr_file *file;
	const char *path;
	size_t index;
};

/* It must be closed even if this fails. Closing also accepts one that is zeroed. */
struct tsr_error *sources_open(struct sources *sources, const struct words *paths);
void sources_close(struct sources *sources);

/* Whether names say nothing: there is only one tensor, or they are arr_0, arr_1, ... */
bool sources_is_positional(const struct tsr_file *file);

/* Tensor @n of such a file. */
struct source sources_nth(const struct sources *sources, size_t file, size_t n);

/* x.npy, or "w" in weights.npz. */
#define SOURCE_TEXT(source) sources_text(source, TEXT_ROOM)
const char *sources_text(const struct source *source, char text[TEXT_SIZE]);

#endif
