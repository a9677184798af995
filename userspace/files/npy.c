// SPDX-License-Identifier: MIT
/* NumPy's .npy format: a magic string, a version, a Python dictionary, and then the elements. */
#include "files/npy.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "error/error.h"

#define MAGIC_SIZE 6
#define HEADER_ALIGNMENT 64
#define MAX_DIGITS 20
#define MAX_QUOTED 40

static const char *const codes[TSR_LAST_TYPE + 1] = {
	[TSR_PRED] = "|b1",   [TSR_S4] = "|V1",	 [TSR_S8] = "|i1",    [TSR_S16] = "<i2",
	[TSR_S32] = "<i4",    [TSR_S64] = "<i8", [TSR_U4] = "|V1",    [TSR_U8] = "|u1",
	[TSR_U16] = "<u2",    [TSR_U32] = "<u4", [TSR_U64] = "<u8",   [TSR_F8E4M3FN] = "|V1",
	[TSR_F8E5M2] = "|V1", [TSR_F16] = "<f2", [TSR_BF16] = "|V2",  [TSR_F32] = "<f4",
	[TSR_F64] = "<f8",    [TSR_C64] = "<c8", [TSR_C128] = "<c16",
};

struct text {
	const char *at, *end;
};

struct header {
	const char *start; /* of the file */
	struct text rest;
	struct tsr_array *array;
	bool big_endian;
};

static bool equals(struct text text, const char *word)
{
	return (size_t)(text.end - text.at) == strlen(word) &&
	       memcmp(text.at, word, strlen(word)) == 0;
}

static void skip_spaces(struct text *text)
{
	while (text->at < text->end &&
	       (*text->at == ' ' || (*text->at >= '\t' && *text->at <= '\r')))
		text->at++;
}

static bool accept(struct text *text, const char *word)
{
	skip_spaces(text);
	if (!tsr_starts_with(text->at, text->end - text->at, word))
		return false;
	text->at += strlen(word);
	return true;
}

static struct tsr_error *expected(const struct header *h, const char *what)
{
	return tsr_error_create(TSR_INVALID, "its .npy header is damaged: expected %s at byte %td",
				what, h->rest.at - h->start);
}

static bool accept_string(struct text *text, struct text *string)
{
	accept(text, "u"); /* Python 2 */
	if (!accept(text, "'") && !accept(text, "\""))
		return false;
	string->at = text->at;
	string->end = memchr(text->at, text->at[-1], text->end - text->at);
	if (string->end)
		text->at = string->end + 1;
	return string->end;
}

static struct tsr_error *parse_descr(struct header *h)
{
	struct text descr, code;

	if (accept(&h->rest, "[") || accept(&h->rest, "("))
		return tsr_error_create(TSR_UNSUPPORTED,
					"it holds records: save each field as an array of its own");
	if (!accept_string(&h->rest, &descr) || descr.at == descr.end)
		return expected(h, "a type");
	code = descr;
	h->big_endian = accept(&code, ">");
	if (!h->big_endian && !accept(&code, "<") && !accept(&code, "|"))
		accept(&code, "=");

	/* ml_dtypes gives f8e5m2 alone a code of its own, though NumPy cannot load it again. */
	h->array->type = equals(code, "f1") ? TSR_F8E5M2 : 0;
	if (h->array->type || equals(code, "V1"))
		return NULL;
	for (enum tsr_type type = TSR_FIRST_TYPE; type <= TSR_LAST_TYPE; type++) {
		if (equals(code, codes[type] + 1)) {
			h->array->type = type;
			return NULL;
		}
	}
	return tsr_error_create(
		TSR_UNSUPPORTED,
		"it has the NumPy type '%.*s', which no tensor has: convert it with astype()",
		descr.end - descr.at > MAX_QUOTED ? MAX_QUOTED : (int)(descr.end - descr.at),
		descr.at);
}

static struct tsr_error *parse_order(struct header *h)
{
	h->array->column_major = accept(&h->rest, "True");
	return h->array->column_major || accept(&h->rest, "False") ? NULL :
								     expected(h, "True or False");
}

static struct tsr_error *parse_dim(struct header *h, int64_t *dim)
{
	struct text *text = &h->rest;
	const char *first = text->at;

	for (*dim = 0; text->at < text->end && *text->at >= '0' && *text->at <= '9'; text->at++) {
		if (*dim > (INT64_MAX - 9) / 10)
			return tsr_error_create(TSR_LIMIT,
						"a dimension is too large: the limit is %" PRId64,
						TSR_MAX_SHAPE_SIZE);
		*dim = *dim * 10 + (*text->at - '0');
	}
	if (text->at == first)
		return expected(h, "a dimension of 0 or more");
	accept(text, "L"); /* Python 2 */
	return NULL;
}

static struct tsr_error *parse_dims(struct header *h)
{
	struct tsr_array *array = h->array;

	array->rank = 0;
	if (!accept(&h->rest, "("))
		return expected(h, "'('");
	while (!accept(&h->rest, ")")) {
		if (array->rank == TSR_MAX_RANK)
			return tsr_error_create(TSR_LIMIT, "its rank is over the limit of %d",
						TSR_MAX_RANK);
		TSR_TRY(parse_dim(h, &array->dims[array->rank++]));
		if (!accept(&h->rest, ","))
			return accept(&h->rest, ")") ? NULL : expected(h, "',' or ')'");
	}
	return NULL;
}

static const struct {
	const char *key;
	struct tsr_error *(*parse)(struct header *h);
} fields[] = {
	{ "descr", parse_descr },
	{ "fortran_order", parse_order },
	{ "shape", parse_dims },
};

#define FIELD_COUNT (sizeof(fields) / sizeof(*fields))

static struct tsr_error *parse_field(struct header *h, unsigned int *seen)
{
	struct text key;

	if (accept_string(&h->rest, &key) && accept(&h->rest, ":")) {
		for (size_t i = 0; i < FIELD_COUNT; i++) {
			if (equals(key, fields[i].key) && !(*seen & (1U << i))) {
				*seen |= 1U << i;
				return fields[i].parse(h);
			}
		}
	}
	return expected(h, "each of 'descr', 'fortran_order' and 'shape' once");
}

static struct tsr_error *parse_dictionary(struct header *h)
{
	unsigned int seen = 0;

	if (!accept(&h->rest, "{"))
		return expected(h, "'{'");
	for (size_t i = 0; i < FIELD_COUNT; i++) {
		TSR_TRY(parse_field(h, &seen));
		if (!accept(&h->rest, ",") && i + 1 < FIELD_COUNT)
			return expected(h, "',' and another key");
	}
	if (!accept(&h->rest, "}"))
		return expected(h, "'}'");
	skip_spaces(&h->rest);
	return h->rest.at == h->rest.end ? NULL : expected(h, "only spaces");
}

static struct tsr_error *truncated_header(size_t size, uint64_t needed)
{
	return tsr_error_create(TSR_INVALID,
				"it is truncated: the .npy header needs %" PRIu64
				" bytes, but there are %zu",
				needed, size);
}

static struct tsr_error *parse_header(struct header *h, size_t size)
{
	const char *bytes = h->start;
	size_t start = MAGIC_SIZE + 2;
	uint64_t end;
	int width;

	if (!tsr_starts_with(bytes, size, TSR_NPY_MAGIC))
		return tsr_error_create(TSR_INVALID, "it is not in .npy format");
	if (size < start)
		return truncated_header(size, start);
	if (bytes[MAGIC_SIZE] < 1 || bytes[MAGIC_SIZE] > 3 || bytes[MAGIC_SIZE + 1])
		return tsr_error_create(TSR_UNSUPPORTED,
					"it is .npy version %u.%u: only 1.0, 2.0 and 3.0 are known",
					(uint8_t)bytes[MAGIC_SIZE], (uint8_t)bytes[MAGIC_SIZE + 1]);
	width = bytes[MAGIC_SIZE] == 1 ? 2 : 4;
	start += width;
	end = size < start ? start : start + tsr_little_endian(bytes + start - width, width);
	if (size < end)
		return truncated_header(size, end);
	h->rest = (struct text){ bytes + start, bytes + end };
	return parse_dictionary(h);
}

static struct tsr_error *check_size(const struct tsr_shape *shape, const char *data, size_t size)
{
	uint64_t needed = tsr_shape_size(shape);

	if (size == needed)
		return NULL;
	if (size > needed && tsr_starts_with(data + needed, size - needed, TSR_NPY_MAGIC))
		return tsr_error_create(
			TSR_UNSUPPORTED,
			"it holds several arrays, one after another: save them with numpy.savez()");
	return tsr_error_create(
		TSR_INVALID, "it is %s: %s takes %" PRIu64 " bytes, but %zu follow the header",
		size < needed ? "truncated" : "damaged", TSR_SHAPE_TEXT(shape), needed, size);
}

static inline void swap_words(char *to, const char *from, size_t size, size_t word)
{
	for (size_t i = 0; i < size; i += word) {
		uint64_t value = 0;

		memcpy(&value, from + i, word);
		value = __builtin_bswap64(value) >> (64 - 8 * word);
		memcpy(to + i, &value, word);
	}
}

static struct tsr_error *swap_bytes(struct tsr_array *array, size_t size, size_t word)
{
	if (!array->owned)
		array->owned = malloc(size);
	if (!array->owned)
		return tsr_error_create(
			TSR_NO_MEMORY, "out of host memory for %zu bytes of big-endian data", size);
	if (word == 2)
		swap_words(array->owned, array->data, size, 2);
	else if (word == 4)
		swap_words(array->owned, array->data, size, 4);
	else
		swap_words(array->owned, array->data, size, 8);
	array->data = array->owned;
	return NULL;
}

struct tsr_error *tsr_npy_decode(const char *bytes, size_t size, struct tsr_array *array)
{
	struct header h = { .start = bytes, .array = array };
	struct tsr_shape shape;
	int64_t stride;
	size_t word;

	TSR_TRY(parse_header(&h, size));
	TSR_TRY(tsr_shape_init(&shape, array->type ?: TSR_U8, array->rank, array->dims));
	size -= h.rest.end - bytes;
	TSR_TRY(check_size(&shape, h.rest.end, size));

	stride = tsr_types[shape.type].size;
	for (int d = 0; d < array->rank; d++) {
		array->strides[d] = stride;
		stride *= array->dims[d];
	}
	array->data = h.rest.end;
	word = tsr_types[tsr_types[shape.type].real].size;
	return h.big_endian && word > 1 && size ? swap_bytes(array, size, word) : NULL;
}

size_t tsr_npy_encode_header(char header[TSR_NPY_HEADER_ROOM], const struct tsr_shape *shape)
{
	const size_t start = MAGIC_SIZE + 4;
	size_t length = start, size;

	length += sprintf(header + length, "{'descr': '%s', 'fortran_order': False, 'shape': (",
			  codes[shape->type]);
	for (int d = 0; d < shape->rank; d++)
		length += sprintf(header + length, "%s%" PRId64, d ? ", " : "", shape->dims[d]);
	length += sprintf(header + length, "%s), }", shape->rank == 1 ? "," : "");

	size = length + 1;
	if (shape->rank)
		size += MAX_DIGITS - snprintf(NULL, 0, "%" PRId64, shape->dims[0]);
	size = (size + HEADER_ALIGNMENT - 1) / HEADER_ALIGNMENT * HEADER_ALIGNMENT;
	memset(header + length, ' ', size - length);
	header[size - 1] = '\n';
	memcpy(header, TSR_NPY_MAGIC "\1", MAGIC_SIZE + 2);
	header[start - 2] = (char)(size - start);
	header[start - 1] = (char)((size - start) >> 8);
	return size;
}
