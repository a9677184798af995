/* SPDX-License-Identifier: MIT */
/* What the targets for each format of tensor file do: open it, and read all that it gives. */
#ifndef TESTS_FUZZ_TENSOR_FILE_H
#define TESTS_FUZZ_TENSOR_FILE_H

#include <stdlib.h>

#include "files/file.h"
#include "fuzz.h"

static inline void read_tensor(const struct tsr_tensor *tensor)
{
	struct tsr_shape *shape;
	void *copy;

	if (tsr_shape_create(tensor->type, tensor->rank, tensor->dims, &shape))
		abort();
	copy = malloc(tsr_shape_size(shape) + 1);
	if (!copy || tsr_shape_pack(shape, tensor, copy))
		abort();
	free(copy);
	tsr_shape_destroy(shape);
}

static inline int read_tensor_file(const uint8_t *data, size_t size)
{
	struct tsr_file *file = NULL;

	tsr_error_destroy(tsr_file_open_memory("input", data, size, &file));
	for (size_t i = 0; file && i < tsr_file_count(file); i++) {
		const char *name = tsr_file_name(file, i);
		struct tsr_tensor tensor;
		struct tsr_error *error = tsr_file_tensor(file, i, TSR_U4, &tensor);

		if (name && tsr_file_find(file, name) != (int64_t)i)
			abort();
		if (!error)
			read_tensor(&tensor);
		tsr_error_destroy(error);
	}
	tsr_file_close(file);
	return 0;
}

#endif
