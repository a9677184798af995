// SPDX-License-Identifier: MIT
/* Reading XLA's notation: type[dims]{minor_to_major:T(tile)...L(n)E(bits)S(space)}. */
#include <inttypes.h>
#include <string.h>

#include "error/error.h"
#include "layout/shape.h"

#define MAX_QUOTED 120

struct parser {
	const char *text, *at, *end;
	struct tsr_shape shape;
};

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static char peek(struct parser *p)
{
	while (p->at < p->end && (*p->at == ' ' || (*p->at >= '\t' && *p->at <= '\r')))
		p->at++;
	if (p->at == p->end)
		return '\0';
	return *p->at;
}

static bool accept(struct parser *p, char c)
{
	if (peek(p) != c)
		return false;
	p->at++;
	return true;
}

TSR_PRINTF(3, 4)
TSR_NONNULL_RESULT
static struct tsr_error *fail(struct parser *p, enum tsr_code code, const char *format, ...)
{
	struct tsr_error *error;
	va_list args;

	va_start(args, format);
	error = tsr_error_vcreate(code, format, args);
	va_end(args);
	return tsr_error_wrap(error, "column %td", p->at - p->text + 1) ?: tsr_error_no_memory();
}

static struct tsr_error *expect(struct parser *p, char c)
{
	return accept(p, c) ? NULL : fail(p, TSR_INVALID, "expected '%c'", c);
}

static struct tsr_error *parse_number(struct parser *p, int64_t limit, int64_t *value)
{
	*value = 0;
	if (!is_digit(peek(p)))
		return fail(p, TSR_INVALID, "expected a number, 0 or more");
	for (const char *start = p->at; p->at < p->end && is_digit(*p->at); p->at++) {
		*value = *value * 10 + (*p->at - '0');
		if (*value > limit) {
			p->at = start;
			return fail(p, TSR_LIMIT, "the number is too large: the limit is %" PRId64,
				    limit);
		}
	}
	return NULL;
}

static struct tsr_error *unknown_type(struct parser *p)
{
	char names[256];
	char *end = names;

	for (enum tsr_type type = TSR_FIRST_TYPE; type <= TSR_LAST_TYPE; type++)
		end = stpcpy(stpcpy(end, " "), tsr_types[type].name);
	return fail(p, TSR_INVALID, "expected an element type, one of%s", names);
}

static struct tsr_error *parse_type(struct parser *p)
{
	const char *end;

	if (peek(p) == '(')
		return fail(p, TSR_UNSUPPORTED, "a tuple has no layout: give one of its arrays");
	for (end = p->at; end < p->end && (is_letter(*end) || is_digit(*end));)
		end++;
	p->shape.type = tsr_type_from_name(p->at, end - p->at);
	if (!p->shape.type)
		return unknown_type(p);
	p->at = end;
	return NULL;
}

static struct tsr_error *parse_dims(struct parser *p)
{
	struct tsr_shape *shape = &p->shape;

	TSR_TRY(expect(p, '['));
	if (accept(p, ']'))
		return NULL;
	do {
		if (peek(p) == '?' || peek(p) == '<')
			return fail(p, TSR_UNSUPPORTED,
				    "dynamic dimensions are not supported: give a fixed size");
		if (shape->rank == TSR_MAX_RANK)
			return fail(p, TSR_LIMIT, "the rank is over the limit of %d", TSR_MAX_RANK);
		TSR_TRY(parse_number(p, TSR_MAX_SHAPE_SIZE, &shape->dims[shape->rank++]));
	} while (accept(p, ','));
	return accept(p, ']') ? NULL : fail(p, TSR_INVALID, "expected ',' or ']'");
}

static struct tsr_error *parse_order(struct parser *p)
{
	int64_t count = 0, dim;

	if (peek(p) != ':' && peek(p) != '}') {
		do {
			TSR_TRY(parse_number(p, UINT8_MAX, &dim));
			if (count < p->shape.rank)
				p->shape.minor_to_major[count] = dim;
			count++;
		} while (accept(p, ','));
	}
	if (count != p->shape.rank)
		return fail(p, TSR_INVALID,
			    "the layout must list all %d dimensions, minor first, but has %" PRId64,
			    p->shape.rank, count);
	return NULL;
}

static struct tsr_error *parse_tile(struct parser *p, struct tsr_tile *tile)
{
	TSR_TRY(expect(p, '('));
	do {
		int64_t size = TSR_TILE_MERGE;

		if (tile->rank == TSR_MAX_RANK)
			return fail(p, TSR_LIMIT, "a tile's rank is over the limit of %d",
				    TSR_MAX_RANK);
		if (!accept(p, '*'))
			TSR_TRY(parse_number(p, INT32_MAX, &size));
		tile->dims[tile->rank++] = (int32_t)size;
	} while (accept(p, ','));
	return expect(p, ')');
}

static struct tsr_error *parse_tiles(struct parser *p)
{
	do {
		if (p->shape.tile_count == TSR_MAX_TILES)
			return fail(p, TSR_LIMIT, "a layout may have at most %d tiles",
				    TSR_MAX_TILES);
		TSR_TRY(parse_tile(p, &p->shape.tiles[p->shape.tile_count++]));
	} while (peek(p) == '(');
	return NULL;
}

static struct tsr_error *parse_attribute(struct parser *p, char letter, int32_t *field)
{
	int64_t value;

	if (!accept(p, letter))
		return NULL;
	TSR_TRY(expect(p, '('));
	TSR_TRY(parse_number(p, INT32_MAX, &value));
	*field = (int32_t)value;
	return expect(p, ')');
}

static struct tsr_error *parse_layout(struct parser *p)
{
	struct tsr_shape *shape = &p->shape;

	TSR_TRY(expect(p, '{'));
	TSR_TRY(parse_order(p));
	if (!accept(p, ':'))
		return accept(p, '}') ? NULL : fail(p, TSR_INVALID, "expected ',', ':' or '}'");
	if (accept(p, 'T'))
		TSR_TRY(parse_tiles(p));
	TSR_TRY(parse_attribute(p, 'L', &shape->tail_multiple));
	TSR_TRY(parse_attribute(p, 'E', &shape->element_bits));
	TSR_TRY(parse_attribute(p, 'S', &shape->memory_space));
	if (shape->tail_multiple == 1)
		shape->tail_multiple = 0;
	if (!accept(p, '}'))
		return fail(p, TSR_INVALID,
			    "expected T(...), L(n), E(n) or S(n), in that order, and then '}'");
	return NULL;
}

static struct tsr_error *parse_shape(struct parser *p)
{
	TSR_TRY(parse_type(p));
	TSR_TRY(parse_dims(p));
	tsr_shape_set_row_major(&p->shape);
	return peek(p) == '{' ? parse_layout(p) : NULL;
}

static struct tsr_error *finish(struct parser *p, struct tsr_error *error, const char *what,
				struct tsr_shape *shape)
{
	ptrdiff_t length = p->end - p->text;

	if (!error && (peek(p) || p->at != p->end))
		error = fail(p, TSR_INVALID, "expected the end of the %s", what);
	if (!error)
		error = tsr_shape_validate(&p->shape);
	if (!error)
		*shape = p->shape;
	return tsr_error_wrap(error, "cannot read the %s \"%.*s%s\"", what,
			      length > MAX_QUOTED ? MAX_QUOTED : (int)length, p->text,
			      length > MAX_QUOTED ? "..." : "");
}

struct tsr_error *tsr_shape_init_text(struct tsr_shape *shape, const char *text, size_t length)
{
	struct parser p = { .text = text, .at = text, .end = text + length };

	return finish(&p, parse_shape(&p), "shape", shape);
}

struct tsr_error *tsr_shape_set_layout(struct tsr_shape *shape, const char *text, size_t length)
{
	struct parser p = { text, text, text + length, *shape };

	tsr_shape_set_row_major(&p.shape);
	return finish(&p, parse_layout(&p), "layout", shape);
}
