// SPDX-License-Identifier: MIT
/* The safetensors format: a length, a JSON header of that length, and then the tensors' bytes. */
#include "files/safetensors.h"

#include <inttypes.h>
#include <json.h>
#include <stdlib.h>

#include "error/error.h"

#define LENGTH_SIZE 8
#define MAX_HEADER_SIZE 100000000 /* the format's own limit */

static const char *const dtypes[TSR_LAST_TYPE + 1] = {
	[TSR_PRED] = "BOOL",	    [TSR_S8] = "I8",	      [TSR_S16] = "I16",
	[TSR_S32] = "I32",	    [TSR_S64] = "I64",	      [TSR_U8] = "U8",
	[TSR_U16] = "U16",	    [TSR_U32] = "U32",	      [TSR_U64] = "U64",
	[TSR_F8E4M3FN] = "F8_E4M3", [TSR_F8E5M2] = "F8_E5M2", [TSR_F16] = "F16",
	[TSR_BF16] = "BF16",	    [TSR_F32] = "F32",	      [TSR_F64] = "F64",
	[TSR_C64] = "C64",
};

static json_object *member(json_object *object, const char *key, json_type type)
{
	json_object *value = json_object_object_get(object, key);

	return json_object_is_type(value, type) ? value : NULL;
}

/* Reads a list of sizes, which has room in @sizes. */
static bool read_sizes(json_object *list, int64_t *sizes)
{
	for (size_t i = 0; i < json_object_array_length(list); i++) {
		json_object *item = json_object_array_get_idx(list, i);

		sizes[i] = json_object_get_int64(item);
		if (!json_object_is_type(item, json_type_int) || sizes[i] < 0)
			return false;
	}
	return true;
}

static struct tsr_error *read_array(struct tsr_entry *entry, const char *dtype, json_object *dims)
{
	struct tsr_array *array = &entry->array;
	struct tsr_shape shape;

	for (enum tsr_type type = TSR_FIRST_TYPE; type <= TSR_LAST_TYPE; type++) {
		if (dtypes[type] && strcmp(dtypes[type], dtype) == 0)
			array->type = type;
	}
	if (!array->type)
		return tsr_error_create(TSR_UNSUPPORTED,
					"Tessera has no element type for its dtype, %.40s", dtype);
	if (json_object_array_length(dims) > TSR_MAX_RANK)
		return tsr_error_create(TSR_LIMIT, "it has rank %zu, but the limit is %d",
					json_object_array_length(dims), TSR_MAX_RANK);
	array->rank = (int)json_object_array_length(dims);
	if (!read_sizes(dims, array->dims))
		return tsr_error_create(TSR_INVALID, "its shape must be whole numbers, 0 or more");
	TSR_TRY(tsr_shape_init(&shape, array->type, array->rank, array->dims));
	if (tsr_shape_size(&shape) != entry->size)
		return tsr_error_create(
			TSR_INVALID,
			"%s takes %" PRIu64 " bytes, but its data_offsets span %" PRIu64,
			TSR_SHAPE_TEXT(&shape), tsr_shape_size(&shape), entry->size);
	array->data = entry->bytes;
	return NULL;
}

static struct tsr_error *read_entry(struct tsr_entry *entry, json_object *info, const char *data,
				    size_t size)
{
	json_object *offsets = member(info, "data_offsets", json_type_array);
	json_object *dtype = member(info, "dtype", json_type_string);
	json_object *dims = member(info, "shape", json_type_array);
	int64_t span[2] = { 0 };

	if (!dtype || !dims || !offsets || json_object_array_length(offsets) != 2 ||
	    !read_sizes(offsets, span) || span[0] > span[1])
		return tsr_error_create(
			TSR_INVALID,
			"its safetensors header is damaged: \"%.200s\" needs a dtype, a shape and two rising data_offsets",
			entry->name);
	if ((uint64_t)span[1] > size)
		return tsr_error_create(TSR_INVALID,
					"it is truncated: \"%.200s\" ends at byte %" PRId64
					" of the data, but there are %zu",
					entry->name, span[1], size);
	entry->bytes = data + span[0];
	entry->size = span[1] - span[0];
	entry->error = read_array(entry, json_object_get_string(dtype), dims);
	return NULL;
}

static struct tsr_error *read_entries(json_object *header, const char *data, size_t size,
				      struct tsr_entries *entries)
{
	struct json_object_iterator at = json_object_iter_begin(header);
	struct json_object_iterator end = json_object_iter_end(header);

	entries->items = calloc(json_object_object_length(header) + 1, sizeof(*entries->items));
	if (!entries->items)
		return tsr_error_no_memory();
	for (; !json_object_iter_equal(&at, &end); json_object_iter_next(&at)) {
		struct tsr_entry *entry = &entries->items[entries->count];

		if (strcmp(json_object_iter_peek_name(&at), "__metadata__") == 0)
			continue;
		entry->name = strdup(json_object_iter_peek_name(&at));
		if (!entry->name)
			return tsr_error_no_memory();
		entries->count++;
		TSR_TRY(read_entry(entry, json_object_iter_peek_value(&at), data, size));
	}
	return NULL;
}

static int by_position(const void *left, const void *right)
{
	const struct tsr_entry *a = left, *b = right;

	if (a->bytes != b->bytes)
		return a->bytes < b->bytes ? -1 : 1;
	return (a->size > b->size) - (a->size < b->size);
}

/* The format demands this, which also catches a name that the header gives twice. */
static struct tsr_error *check_coverage(struct tsr_entries *entries, const char *data, size_t size)
{
	size_t covered = 0, i;

	qsort(entries->items, entries->count, sizeof(*entries->items), by_position);
	for (i = 0; i < entries->count && entries->items[i].bytes == data + covered; i++)
		covered += entries->items[i].size;
	if (i == entries->count && covered == size)
		return NULL;
	return tsr_error_create(
		TSR_INVALID,
		"it is damaged: its tensors overlap or leave a gap at byte %zu of the data's %zu",
		covered, size);
}

static struct tsr_error *parse_header(const char *text, size_t length, json_object **header)
{
	json_tokener *tokener = json_tokener_new();
	struct tsr_error *error = NULL;

	if (!tokener)
		return tsr_error_no_memory();
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	*header = json_tokener_parse_ex(tokener, text, (int)length);
	if (!*header) {
		enum json_tokener_error cause = json_tokener_get_error(tokener);

		if (cause == json_tokener_continue)
			cause = json_tokener_error_parse_eof;
		error = tsr_error_create(TSR_INVALID,
					 "its safetensors header is not JSON: %s at byte %zu",
					 json_tokener_error_desc(cause),
					 LENGTH_SIZE + json_tokener_get_parse_end(tokener));
	}
	json_tokener_free(tokener);
	return error;
}

/* There is no magic number, but no text begins with a length as small as this. */
bool tsr_safetensors_detect(const char *bytes, size_t size)
{
	return size > LENGTH_SIZE && bytes[LENGTH_SIZE] == '{' && !bytes[LENGTH_SIZE - 1];
}

struct tsr_error *tsr_safetensors_list(const char *bytes, size_t size, struct tsr_entries *entries)
{
	uint64_t length = tsr_little_endian(bytes, LENGTH_SIZE);
	json_object *header = NULL;
	struct tsr_error *error;
	const char *data;

	if (length > MAX_HEADER_SIZE)
		return tsr_error_create(TSR_LIMIT,
					"its safetensors header claims %" PRIu64
					" bytes, but the limit is %d",
					length, MAX_HEADER_SIZE);
	if (length > size - LENGTH_SIZE)
		return tsr_error_create(TSR_INVALID,
					"it is truncated: the safetensors header needs %" PRIu64
					" bytes, but there are %zu",
					LENGTH_SIZE + length, size);
	TSR_TRY(parse_header(bytes + LENGTH_SIZE, length, &header));
	data = bytes + LENGTH_SIZE + length;
	size -= LENGTH_SIZE + length;
	error = read_entries(header, data, size, entries) ?: check_coverage(entries, data, size);
	json_object_put(header);
	return error;
}
