// SPDX-License-Identifier: MIT
/* Saving a result in slabs of rows, which bounds both host memory and the delay of Ctrl-C. */
#include "result.h"

#include <stdlib.h>

#include "fault.h"
#include "outputs.h"
#include "view.h"

#define SLAB_SIZE ((uint64_t)32 << 20)

static struct tsr_error *save_slab(struct tsr_buffer *buffer, struct tsr_npy *file,
				   const struct tsr_tensor *slab, const int64_t *start)
{
	struct tsr_copy_options options = { .size = sizeof(options), .start = start };

	return tsr_buffer_read(buffer, slab, &options, NULL) ?: outputs_append(file, slab);
}

static struct tsr_error *save_slabs(struct tsr_buffer *buffer, struct tsr_npy *file,
				    struct tsr_tensor slab, int64_t rows)
{
	int64_t *start = calloc(slab.rank, 2 * sizeof(*start)), *dims;
	int64_t total = slab.dims[0];
	struct tsr_error *error = NULL;

	if (!start)
		return fault_no_memory();
	dims = memcpy(start + slab.rank, slab.dims, slab.rank * sizeof(*dims));
	slab.dims = dims;
	for (; start[0] < total && !error; start[0] += rows) {
		dims[0] = total - start[0] < rows ? total - start[0] : rows;
		error = save_slab(buffer, file, &slab, start);
	}
	free(start);
	return error;
}

struct tsr_error *result_save(struct tsr_buffer *buffer, struct tsr_npy *file)
{
	struct tsr_tensor view = view_of(tsr_buffer_shape(buffer), NULL);
	uint64_t size = view_size(&view, 0), row_size = view_size(&view, 1);
	int64_t rows = size > SLAB_SIZE ? (int64_t)(SLAB_SIZE / row_size) ?: 1 : 0;
	void *memory = malloc(rows ? rows * row_size : size + 1);
	struct tsr_error *error;

	if (!memory)
		return fault_no_memory();
	view.data = memory;
	error = rows ? save_slabs(buffer, file, view, rows) : save_slab(buffer, file, &view, NULL);
	free(memory);
	return error;
}
