// SPDX-License-Identifier: MIT
/* Reading the small files of /sys and /proc. */
#include "operate/pseudo_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool pseudo_file_read(char *text, size_t size, const char *path_format, ...)
{
	char path[PATH_MAX];
	ssize_t length = -1;
	va_list args;
	int fd;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	*text = '\0';
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		length = TEMP_FAILURE_RETRY(read(fd, text, size - 1));
		close(fd);
	}
	if (length > 0)
		text[length - (text[length - 1] == '\n')] = '\0';
	return length >= 0;
}

const char *pseudo_file_field(const char *text, const char *key)
{
	while (*text && strncmp(text, key, strlen(key)) != 0) {
		text = strchrnul(text, '\n');
		text += !!*text;
	}
	return *text ? text + strlen(key) : "";
}
