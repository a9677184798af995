// SPDX-License-Identifier: MIT
/* Writing a program as a .tsr file, or as its bytes. */
#include <stdlib.h>
#include <string.h>

#include "compiler/program/store.h"
#include "files/output.h"

static struct tsr_error *append_to_file(void *output, const void *data, size_t size)
{
	return tsr_output_append(output, data, size);
}

struct tsr_error *tsr_program_save(const struct tsr_program *program, const char *path)
{
	struct tsr_output *output;
	struct tsr_error *error;

	if (!program || !path)
		return tsr_error_create(TSR_INVALID,
					"tsr_program_save() needs a program and a path");
	TSR_TRY(tsr_output_create(path, &output));
	error = tsr_image_write(&program->store->image, append_to_file, output);
	if (!error)
		error = tsr_output_commit(output);
	tsr_output_destroy(output);
	return error;
}

static struct tsr_error *append_to_memory(void *context, const void *data, size_t size)
{
	char **end = context;

	*end = mempcpy(*end, data, size);
	return NULL;
}

struct tsr_error *tsr_program_serialize(const struct tsr_program *program, void **data,
					size_t *size)
{
	struct tsr_error *error;
	char *bytes, *end;

	if (!program || !data || !size)
		return tsr_error_create(
			TSR_INVALID,
			"tsr_program_serialize() needs a program, and places for its bytes and their size");
	bytes = end = malloc(tsr_image_size(&program->store->image));
	if (!bytes)
		return tsr_error_no_memory();
	error = tsr_image_write(&program->store->image, append_to_memory, &end);
	if (error) {
		free(bytes);
		return error;
	}
	*data = bytes;
	*size = end - bytes;
	return NULL;
}
