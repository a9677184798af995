// SPDX-License-Identifier: MIT
/* Writing tensors to files, from any view and with bounded memory. */
#include <stdlib.h>

#include <tessera/file.h>

#include "error/error.h"
#include "files/npy.h"
#include "files/output.h"
#include "layout/copy.h"

#define PIECE_SIZE ((uint64_t)1 << 20)

struct tsr_npy {
	struct tsr_output *output;
	struct tsr_shape shape; /* row-major, with the rows so far */
	bool appended, committed;
};

static struct tsr_error *append_packed(struct tsr_output *output, const struct tsr_shape *shape,
				       const struct tsr_tensor *from)
{
	struct tsr_error *error = NULL;
	struct tsr_copy copy;
	char *piece;

	TSR_TRY(tsr_copy_plan(&copy, shape, from, NULL));
	if (copy.contiguous)
		return tsr_output_append(output, copy.data, copy.end);
	piece = malloc(copy.end < PIECE_SIZE ? copy.end : PIECE_SIZE);
	if (!piece)
		return tsr_error_no_memory();
	for (uint64_t done = 0; done < copy.end && !error; done += PIECE_SIZE) {
		uint64_t size = copy.end - done < PIECE_SIZE ? copy.end - done : PIECE_SIZE;

		tsr_copy_pack(&copy, piece, done, size, 0);
		error = tsr_output_append(output, piece, size);
	}
	free(piece);
	return error;
}

struct tsr_error *tsr_file_save_packed(const char *path, const struct tsr_shape *shape,
				       const struct tsr_tensor *from)
{
	struct tsr_output *output;
	struct tsr_error *error;

	TSR_TRY(tsr_output_create(path, &output));
	error = append_packed(output, shape, from) ?: tsr_output_commit(output);
	tsr_output_destroy(output);
	return error;
}

static struct tsr_error *start(struct tsr_npy *npy, const char *path, const struct tsr_shape *shape)
{
	char header[TSR_NPY_HEADER_ROOM];

	*npy = (struct tsr_npy){ .shape = *shape };
	tsr_shape_set_row_major(&npy->shape);
	npy->shape.dims[0] = 0;
	TSR_TRY(tsr_output_create(path, &npy->output));
	return tsr_output_append(npy->output, header, tsr_npy_encode_header(header, &npy->shape));
}

struct tsr_error *tsr_npy_create(const char *path, const struct tsr_shape *shape,
				 struct tsr_npy **npy)
{
	struct tsr_npy *made = malloc(sizeof(*made));
	struct tsr_error *error;

	if (!made)
		return tsr_error_no_memory();
	error = start(made, path, shape);
	if (error)
		tsr_npy_destroy(made);
	else
		*npy = made;
	return error;
}

struct tsr_error *tsr_npy_append(struct tsr_npy *npy, const struct tsr_tensor *rows)
{
	struct tsr_shape added = npy->shape, grown = npy->shape;

	if (npy->committed)
		return tsr_error_create(TSR_INVALID, "cannot append to a committed .npy file");
	if (npy->appended && !added.rank)
		return tsr_error_create(TSR_INVALID, "a .npy file of rank 0 takes only one append");
	if (added.rank && rows->rank > 0 && rows->dims) {
		added.dims[0] = rows->dims[0];
		TSR_TRY(tsr_shape_validate(&added));
		grown.dims[0] += rows->dims[0];
		TSR_TRY(tsr_shape_validate(&grown));
	}
	TSR_TRY(append_packed(npy->output, &added, rows));
	npy->shape.dims[0] = grown.dims[0];
	npy->appended = true;
	return NULL;
}

struct tsr_error *tsr_npy_flush(struct tsr_npy *npy)
{
	return npy->committed ? NULL : tsr_output_patch(npy->output, 0, "", 0);
}

struct tsr_error *tsr_npy_commit(struct tsr_npy *npy)
{
	char header[TSR_NPY_HEADER_ROOM];

	if (npy->committed)
		return tsr_error_create(TSR_INVALID, "cannot commit a .npy file twice");
	if (!npy->appended && !npy->shape.rank)
		return tsr_error_create(TSR_INVALID, "a .npy file of rank 0 needs one append");
	npy->committed = true;
	TSR_TRY(tsr_output_patch(npy->output, 0, header,
				 tsr_npy_encode_header(header, &npy->shape)));
	return tsr_output_commit(npy->output);
}

void tsr_npy_destroy(struct tsr_npy *npy)
{
	if (npy)
		tsr_output_destroy(npy->output);
	free(npy);
}

struct tsr_error *tsr_npy_save(const char *path, const struct tsr_tensor *tensor)
{
	struct tsr_error *error;
	struct tsr_shape shape;
	struct tsr_npy npy;

	TSR_TRY(tsr_shape_init(&shape, tensor->type, tensor->rank, tensor->dims));
	error = start(&npy, path, &shape) ?: tsr_npy_append(&npy, tensor) ?: tsr_npy_commit(&npy);
	tsr_output_destroy(npy.output);
	return error;
}
