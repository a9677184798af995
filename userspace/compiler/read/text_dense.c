// SPDX-License-Identifier: MIT
/* Constants in text: listed, in hexadecimal, or in a blob at the end of the file. */
#include <inttypes.h>

#include "compiler/ir/element.h"
#include "compiler/read/bytes.h"
#include "compiler/read/names.h"
#include "compiler/read/text.h"

#define BLOB_HEADER 4 /* a blob begins with its alignment */

struct blob_use {
	struct blob_use *next;
	struct tsr_literal *literal;
	struct tsr_location where;
};

struct tsr_blob {
	struct tsr_span name;
	struct tsr_blob *next; /* among those that are used */
	struct blob_use *uses;
	struct tsr_span digits;
	struct tsr_location where;
};

/* Branch-free, so that it is vectorised. Sets @bad if @c is no digit. */
static inline uint8_t nibble(uint8_t c, uint8_t *bad)
{
	uint8_t digit = c - '0', letter = (c | 32) - 'a';

	*bad |= (digit > 9) & (letter > 5);
	return digit <= 9 ? digit : letter + 10;
}

static bool decode_stretch(uint8_t *restrict out, const uint8_t *restrict in, size_t size)
{
	enum {
		GROUP = 32
	};
	uint8_t bad = 0;

	for (; size >= GROUP; size -= GROUP, out += GROUP, in += (size_t)2 * GROUP)
		for (size_t i = 0; i < GROUP; i++)
			out[i] = nibble(in[2 * i], &bad) << 4 | nibble(in[2 * i + 1], &bad);
	for (size_t i = 0; i < size; i++)
		out[i] = nibble(in[2 * i], &bad) << 4 | nibble(in[2 * i + 1], &bad);
	return !bad;
}

static const uint8_t *decode(struct tsr_scanner *s, struct tsr_span digits, size_t *size)
{
	bool good = digits.length >= 2 && !(digits.length % 2) && !memcmp(digits.at, "0x", 2);
	uint8_t *bytes;

	*size = good ? digits.length / 2 - 1 : 0;
	bytes = tsr_alloc(s->module, *size, 1);
	for (size_t done = 0, step; good && done < *size; done += step) {
		const char *in = digits.at + 2 + 2 * done;

		step = *size - done < TSR_SCAN_STRETCH ? *size - done : TSR_SCAN_STRETCH;
		good = decode_stretch(bytes + done, (const uint8_t *)in, step);
		tsr_scan_drop(s, in, 2 * step);
	}
	if (!good)
		tsr_scan_fail(s, s->module->cursor,
			      "a constant in quotes should be 0x and pairs of hexadecimal digits");
	return bytes;
}

/* An integer may be written as its value or as its bits, as MLIR has no sign in i32. */
static bool fits(struct tsr_number number, enum tsr_type type)
{
	uint64_t mask = tsr_element_mask(type);

	if (tsr_types[type].kind == TSR_KIND_FLOAT)
		return !number.is_hexadecimal || (!number.negative && number.magnitude <= mask);
	if (number.is_real)
		return false;
	if (!number.negative || !number.magnitude)
		return number.magnitude <= mask;
	return tsr_types[type].kind != TSR_KIND_UNSIGNED && number.magnitude - 1 <= mask >> 1;
}

static uint64_t scalar(struct tsr_scanner *s, enum tsr_type type)
{
	struct tsr_location where = tsr_scan_location(s);
	struct tsr_number number;

	if (type == TSR_PRED && tsr_scan_take(s, "true"))
		return 1;
	if (type == TSR_PRED && tsr_scan_take(s, "false"))
		return 0;
	number = tsr_scan_number(s);
	if (!fits(number, type))
		tsr_scan_fail(s, where, "this number is not a value of %s",
			      tsr_types[type].mlir_name);
	if (tsr_types[type].kind == TSR_KIND_FLOAT && !number.is_hexadecimal)
		return tsr_element_from_real(type, number.real);
	return number.negative ? -number.magnitude : number.magnitude;
}

static void element(struct tsr_scanner *s, enum tsr_type type, void *data, int64_t index)
{
	enum tsr_type part = tsr_types[type].real;

	if (part == type) {
		tsr_element_store(type, data, index, scalar(s, type));
		return;
	}
	tsr_scan_expect(s, "(");
	tsr_element_store(part, data, 2 * index, scalar(s, part));
	tsr_scan_expect(s, ",");
	tsr_element_store(part, data, 2 * index + 1, scalar(s, part));
	tsr_scan_expect(s, ")");
}

struct listing {
	const struct tsr_ir_type *type;
	void *data;
	int64_t index;
	const char *kept; /* the text before this has been dropped */
};

static void list(struct tsr_scanner *s, struct listing *l, int axis)
{
	struct tsr_location where = tsr_scan_location(s);
	int64_t count = 0, wanted;

	if (axis == l->type->rank) {
		element(s, l->type->element, l->data, l->index++);
		if ((size_t)(s->place.at - l->kept) >= TSR_SCAN_STRETCH) {
			tsr_scan_drop(s, l->kept, s->place.at - l->kept);
			l->kept = s->place.at;
		}
		return;
	}
	wanted = l->type->dims[axis];
	tsr_scan_expect(s, "[");
	for (bool first = true; tsr_scan_item(s, "]", &first) && ++count <= wanted;)
		list(s, l, axis + 1);
	if (count != wanted)
		tsr_scan_fail(s, where,
			      "this list has %s items than the %" PRId64 " that %s calls for",
			      count < wanted ? "fewer" : "more", wanted,
			      tsr_ir_type_text(s->module, l->type));
}

static struct tsr_literal *typed_literal(struct tsr_scanner *s)
{
	struct tsr_literal *literal = TSR_NEW(s->module, struct tsr_literal, 1);
	struct tsr_location where;

	tsr_scan_expect(s, ":");
	where = tsr_scan_location(s);
	literal->type = tsr_text_type(s);
	if (literal->type->kind != TSR_IR_TENSOR)
		tsr_scan_fail(s, where, "a constant should be a tensor");
	return literal;
}

/* @length is that of the text, which bounds what a short one can make us allocate. */
static void elements(struct tsr_scanner *s, struct tsr_literal *literal, size_t length)
{
	const struct tsr_ir_type *type = literal->type;
	struct listing listing = { .type = type, .kept = s->place.at };
	char first = tsr_scan_peek(s);

	literal->splat = first != '>' && (first != '[' || type->count == 1);
	if (!literal->splat && (uint64_t)type->count > (first == '>' ? 0 : length))
		tsr_scan_fail(s, s->module->cursor, "this constant has too few elements for %s",
			      tsr_ir_type_text(s->module, type));
	listing.data = tsr_alloc(s->module, literal->splat ? 1 : type->count,
				 tsr_types[type->element].size);
	literal->data = listing.data;
	if (first != '>')
		list(s, &listing, first == '[' ? 0 : type->rank);
	tsr_scan_expect(s, ">");
}

/* The type comes last, so the elements are skipped and then returned to. */
const struct tsr_literal *tsr_text_dense(struct tsr_scanner *s)
{
	struct tsr_location where = tsr_scan_location(s);
	struct tsr_place open = s->place, end;
	struct tsr_literal *literal;

	tsr_scan_expect(s, "<");
	if (tsr_scan_peek(s) == '"') {
		struct tsr_span digits = tsr_scan_quoted(s);
		const uint8_t *bytes;
		size_t size;

		tsr_scan_expect(s, ">");
		literal = typed_literal(s);
		s->module->cursor = where;
		bytes = decode(s, digits, &size);
		tsr_literal_from_bytes(s->module, literal, bytes, size);
		return literal;
	}
	s->place = open;
	tsr_scan_skip_group(s);
	literal = typed_literal(s);
	end = s->place;
	s->place = open;
	s->module->cursor = where;
	tsr_scan_expect(s, "<");
	elements(s, literal, end.at - open.at);
	s->place = end;
	return literal;
}

static struct tsr_span key(struct tsr_scanner *s)
{
	return tsr_scan_peek(s) == '"' ? tsr_scan_quoted(s) : tsr_scan_word(s);
}

static struct tsr_blob *blob_named(struct tsr_scanner *s, struct tsr_span name)
{
	return tsr_name_record(s->module, &s->blobs, name, sizeof(struct tsr_blob));
}

const struct tsr_literal *tsr_text_resource(struct tsr_scanner *s)
{
	struct blob_use *use = TSR_SCRATCH(s->module, struct blob_use, 1);
	struct tsr_blob *blob;

	tsr_scan_expect(s, "<");
	use->where = tsr_scan_location(s);
	blob = blob_named(s, key(s));
	tsr_scan_expect(s, ">");
	use->literal = typed_literal(s);
	if (!blob->uses) {
		blob->next = s->first_blob;
		s->first_blob = blob;
	}
	use->next = blob->uses;
	blob->uses = use;
	return use->literal;
}

static void builtin_blobs(struct tsr_scanner *s)
{
	tsr_scan_expect(s, "{");
	for (bool first = true; tsr_scan_item(s, "}", &first);) {
		struct tsr_blob *blob = blob_named(s, key(s));

		tsr_scan_expect(s, ":");
		blob->where = tsr_scan_location(s);
		blob->digits = tsr_scan_quoted(s);
	}
}

void tsr_text_blobs(struct tsr_scanner *s)
{
	for (bool first = true; tsr_scan_item(s, "#-}", &first);) {
		bool ours = span_is(key(s), "dialect_resources");

		tsr_scan_expect(s, ":");
		tsr_scan_expect(s, "{");
		for (bool first_owner = true; tsr_scan_item(s, "}", &first_owner);) {
			bool builtin = span_is(key(s), "builtin");

			tsr_scan_expect(s, ":");
			if (ours && builtin)
				builtin_blobs(s);
			else
				tsr_scan_skip_group(s);
		}
	}
}

static const uint8_t *callers_blob(struct tsr_scanner *s, struct tsr_span name, size_t *size)
{
	uint64_t number = 0;

	if (!s->source->find_blob || name.length < 5 || name.length > 22 ||
	    memcmp(name.at, "blob", 4) != 0)
		return NULL;
	for (size_t i = 4; i < name.length; i++) {
		if (name.at[i] < '0' || name.at[i] > '9')
			return NULL;
		number = number * 10 + name.at[i] - '0';
	}
	return s->source->find_blob(s->source->context, number, size);
}

static const uint8_t *blob_bytes(struct tsr_scanner *s, const struct tsr_blob *blob, size_t *size)
{
	const uint8_t *bytes;

	if (!blob->digits.at) {
		bytes = callers_blob(s, blob->name, size);
		if (!bytes)
			tsr_scan_fail(
				s, blob->uses->where,
				"the file lacks the elements of %.*s; print the program without eliding large constants",
				SPAN_ARGS(blob->name));
		return bytes;
	}
	s->module->cursor = blob->where;
	bytes = decode(s, blob->digits, size);
	if (*size < BLOB_HEADER)
		tsr_scan_fail(s, blob->where, "a blob should begin with four bytes of alignment");
	*size -= BLOB_HEADER;
	return bytes + BLOB_HEADER;
}

void tsr_text_link_blobs(struct tsr_scanner *s)
{
	for (const struct tsr_blob *blob = s->first_blob; blob; blob = blob->next) {
		const struct tsr_literal *previous = NULL;
		size_t size;
		const uint8_t *bytes = blob_bytes(s, blob, &size);

		for (const struct blob_use *use = blob->uses; use; use = use->next) {
			s->module->cursor = use->where;
			if (previous && previous->type == use->literal->type)
				*use->literal = *previous;
			else
				tsr_literal_from_bytes(s->module, use->literal, bytes, size);
			previous = use->literal;
		}
	}
}
