/* SPDX-License-Identifier: MIT */
/* Reading the small files of /sys and /proc, any of which may be missing or vanish. */
#ifndef TOOL_OPERATE_PSEUDO_FILE_H
#define TOOL_OPERATE_PSEUDO_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* As much as fits, less one final newline. If it cannot be read, @text is empty and errno is set. */
bool pseudo_file_read(char *text, size_t size, const char *path_format, ...)
	__attribute__((format(printf, 3, 4)));

/* What follows @key on the line that begins with it, or "". */
const char *pseudo_file_field(const char *text, const char *key);

#endif
