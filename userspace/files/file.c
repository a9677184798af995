// SPDX-License-Identifier: MIT
/* An open file of tensors: telling its format, finding a name, and decoding on first use. */
#include "files/file.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "error/error.h"
#include "files/input.h"
#include "files/npy.h"
#include "files/npz.h"
#include "files/safetensors.h"

struct tsr_file {
	char *path;
	struct tsr_input input;
	struct tsr_entries entries;
	size_t *by_name; /* indices of the entries, sorted; NULL if they have no names */
	pthread_mutex_t lock; /* protects each entry's array and error while it is decoded */
};

/* What people pass by mistake. */
static const struct {
	const char *magic, *advice;
} strangers[] = {
	{ "\x1f\x8b", "it is compressed with gzip: decompress it first" },
	{ "\x28\xb5\x2f\xfd", "it is compressed with zstd: decompress it first" },
	{ "\xfd\x37zXZ", "it is compressed with xz: decompress it first" },
	{ "version https://git-lfs", "it is a Git LFS pointer: fetch the data with git lfs pull" },
	{ "\x89HDF", "it is an HDF5 file: save its arrays with numpy.savez()" },
	{ "\x80", "it looks like a Python pickle: save its arrays with numpy.savez()" },
};

static struct tsr_error *unknown_format(const char *bytes, size_t size)
{
	if (!size)
		return tsr_error_create(TSR_INVALID, "it is empty");
	for (size_t i = 0; i < sizeof(strangers) / sizeof(*strangers); i++) {
		if (tsr_starts_with(bytes, size, strangers[i].magic))
			return tsr_error_create(TSR_UNSUPPORTED, "%s", strangers[i].advice);
	}
	return tsr_error_create(
		TSR_INVALID,
		"its %zu bytes are not in .npy, .npz or safetensors format: save it with numpy.save()",
		size);
}

static int compare_names(const void *a, const void *b, void *context)
{
	const struct tsr_entry *items = context;

	return strcmp(items[*(const size_t *)a].name, items[*(const size_t *)b].name);
}

static struct tsr_error *index_names(struct tsr_file *file)
{
	struct tsr_entries *entries = &file->entries;

	file->by_name = calloc(entries->count + 1, sizeof(*file->by_name));
	if (!file->by_name)
		return tsr_error_no_memory();
	for (size_t i = 0; i < entries->count; i++)
		file->by_name[i] = i;
	qsort_r(file->by_name, entries->count, sizeof(*file->by_name), compare_names,
		entries->items);
	for (size_t i = 1; i < entries->count; i++) {
		if (!compare_names(&file->by_name[i - 1], &file->by_name[i], entries->items))
			return tsr_error_create(
				TSR_INVALID, "it has two tensors called \"%.200s\": keep only one",
				entries->items[file->by_name[i]].name);
	}
	return NULL;
}

static struct tsr_array *add_only_array(struct tsr_file *file)
{
	file->entries.items = calloc(1, sizeof(*file->entries.items));
	if (!file->entries.items)
		return NULL;
	file->entries.count = 1;
	return &file->entries.items->array;
}

static struct tsr_error *list(struct tsr_file *file, const char *bytes, size_t size)
{
	if (tsr_starts_with(bytes, size, TSR_NPY_MAGIC)) {
		struct tsr_array *array = add_only_array(file);

		return array ? tsr_npy_decode(bytes, size, array) : tsr_error_no_memory();
	}
	if (tsr_npz_detect(bytes, size))
		return tsr_npz_list(bytes, size, &file->entries) ?: index_names(file);
	if (tsr_safetensors_detect(bytes, size))
		return tsr_safetensors_list(bytes, size, &file->entries) ?: index_names(file);
	return unknown_format(bytes, size);
}

static struct tsr_error *unpack(struct tsr_file *file, const struct tsr_shape *shape)
{
	struct tsr_tensor view = { NULL, shape->type, shape->rank, shape->dims, NULL };
	struct tsr_array *array = add_only_array(file);

	if (!array)
		return tsr_error_no_memory();
	if (file->input.size != tsr_shape_size(shape))
		return tsr_error_create(TSR_INVALID, "it has %zu bytes, but %s takes %" PRIu64,
					file->input.size, TSR_SHAPE_TEXT(shape),
					tsr_shape_size(shape));
	array->type = shape->type;
	array->rank = shape->rank;
	memcpy(array->dims, shape->dims, sizeof(array->dims));
	array->data = file->input.data;
	if (tsr_shape_is_row_major(shape))
		return NULL;
	array->owned = malloc(tsr_shape_elements(shape) * tsr_types[shape->type].size + 1);
	if (!array->owned)
		return tsr_error_no_memory();
	array->data = array->owned;
	view.data = array->owned;
	return tsr_shape_unpack(shape, file->input.data, &view);
}

/* Takes over @input. With a @packed shape, the bytes are in that layout. */
static struct tsr_error *create(const char *path, struct tsr_input *input,
				const struct tsr_shape *packed, struct tsr_file **result)
{
	struct tsr_file *file = calloc(1, sizeof(*file));
	struct tsr_error *error;

	if (!file) {
		tsr_input_close(input);
		return tsr_error_no_memory();
	}
	pthread_mutex_init(&file->lock, NULL);
	file->input = *input;
	file->path = strdup(path);
	if (!file->path)
		error = tsr_error_no_memory();
	else
		error = packed ? unpack(file, packed) : list(file, input->data, input->size);
	if (error)
		tsr_file_close(file);
	else
		*result = file;
	return tsr_error_wrap(error, "cannot read %s", path);
}

struct tsr_error *tsr_file_open_memory(const char *path, const void *bytes, size_t size,
				       struct tsr_file **file)
{
	return create(path, &(struct tsr_input){ .data = bytes, .size = size }, NULL, file);
}

struct tsr_error *tsr_file_open_packed(const char *path, const struct tsr_shape *shape,
				       struct tsr_file **file)
{
	struct tsr_input input;

	return tsr_input_open(&input, path) ?: create(path, &input, shape, file);
}

struct tsr_error *tsr_file_open(const char *path, struct tsr_file **file)
{
	return tsr_file_open_packed(path, NULL, file);
}

void tsr_file_close(struct tsr_file *file)
{
	if (!file)
		return;
	for (size_t i = 0; i < file->entries.count; i++) {
		free(file->entries.items[i].name);
		free(file->entries.items[i].array.owned);
		tsr_error_destroy(file->entries.items[i].error);
	}
	free(file->entries.items);
	free(file->by_name);
	free(file->path);
	tsr_input_close(&file->input);
	pthread_mutex_destroy(&file->lock);
	free(file);
}

size_t tsr_file_count(const struct tsr_file *file)
{
	return file->entries.count;
}

const char *tsr_file_name(const struct tsr_file *file, size_t index)
{
	return index < file->entries.count ? file->entries.items[index].name : NULL;
}

int64_t tsr_file_find(const struct tsr_file *file, const char *name)
{
	size_t low = 0, high = file->by_name ? file->entries.count : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		int order = strcmp(name, file->entries.items[file->by_name[middle]].name);

		if (!order)
			return (int64_t)file->by_name[middle];
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	return -1;
}

static struct tsr_error *name_opaque_type(const struct tsr_array *array, enum tsr_type expected,
					  enum tsr_type *type)
{
	struct tsr_tensor bytes = { NULL, TSR_U8, array->rank, array->dims, NULL };

	*type = expected;
	if (expected == TSR_S4 || expected == TSR_U4 || expected == TSR_F8E4M3FN ||
	    expected == TSR_F8E5M2)
		return NULL;
	return tsr_error_create(
		TSR_INVALID,
		"it is V1%s, which can stand for s4, u4, f8e4m3fn or f8e5m2, but %s is expected",
		TSR_TENSOR_TEXT(&bytes) + strlen("u8"), tsr_type_name(expected) ?: "none of them");
}

static struct tsr_error *view_entry(struct tsr_file *file, struct tsr_entry *entry,
				    enum tsr_type expected, struct tsr_tensor *tensor)
{
	const struct tsr_array *array = &entry->array;
	enum tsr_type type;

	/* Only a member of an archive is left to be decoded. */
	pthread_mutex_lock(&file->lock);
	if (!array->data && !entry->error)
		entry->error = tsr_npz_decode(entry);
	pthread_mutex_unlock(&file->lock);
	if (entry->error)
		return tsr_error_clone(entry->error);

	type = array->type;
	if (!type)
		TSR_TRY(name_opaque_type(array, expected, &type));
	*tensor = (struct tsr_tensor){ (void *)array->data, type, array->rank, array->dims,
				       array->column_major ? array->strides : NULL };
	return NULL;
}

struct tsr_error *tsr_file_tensor(struct tsr_file *file, size_t index, enum tsr_type expected,
				  struct tsr_tensor *tensor)
{
	const char *name = tsr_file_name(file, index);
	struct tsr_error *error;

	if (index >= file->entries.count)
		return tsr_error_create(TSR_NOT_FOUND, "%s has %zu tensors, so no number %zu",
					file->path, file->entries.count, index);
	error = view_entry(file, &file->entries.items[index], expected, tensor);
	if (name)
		return tsr_error_wrap(error, "cannot read \"%.200s\" in %s", name, file->path);
	return tsr_error_wrap(error, "cannot read %s", file->path);
}
