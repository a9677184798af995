// SPDX-License-Identifier: MIT
/* The open files behind an option such as --arg, and the tensors in them. */
#include "sources.h"

#include <stdio.h>
#include <stdlib.h>

#include "fault.h"

struct tsr_error *sources_open(struct sources *sources, const struct words *paths)
{
	sources->paths = paths;
	sources->files = calloc(paths->count + 1, sizeof(struct tsr_file *));
	if (!sources->files)
		return fault_no_memory();
	for (size_t i = 0; i < paths->count; i++)
		TRY(tsr_file_open(paths->items[i], &sources->files[i]));
	return NULL;
}

void sources_close(struct sources *sources)
{
	for (size_t i = 0; sources->files && i < sources->paths->count; i++)
		tsr_file_close(sources->files[i]);
	free(sources->files);
}

/* numpy.savez() numbers the arrays that it is given without names. */
static int64_t find_nth(const struct tsr_file *file, size_t n)
{
	char name[32];

	snprintf(name, sizeof(name), "arr_%zu", n);
	return tsr_file_count(file) == 1 ? 0 : tsr_file_find(file, name);
}

bool sources_is_positional(const struct tsr_file *file)
{
	for (size_t n = 0; n < tsr_file_count(file); n++) {
		if (find_nth(file, n) < 0)
			return false;
	}
	return true;
}

struct source sources_nth(const struct sources *sources, size_t file, size_t n)
{
	return (struct source){ sources->files[file], sources->paths->items[file],
				find_nth(sources->files[file], n) };
}

const char *sources_text(const struct source *source, char text[TEXT_SIZE])
{
	const char *name = tsr_file_name(source->file, source->index);

	if (!name)
		return source->path;
	snprintf(text, TEXT_SIZE, "\"%.200s\" in %s", name, source->path);
	return text;
}
