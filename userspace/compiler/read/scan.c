// SPDX-License-Identifier: MIT
/* The scanner: words, strings, numbers and punctuation, with their places. */
#include "compiler/read/scan.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
	return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_';
}

static bool in_word(char c)
{
	return is_letter(c) || is_digit(c) || c == '.' || c == '$';
}

static char ahead(const struct tsr_scanner *s, size_t distance)
{
	return distance < (size_t)(s->end - s->place.at) ? s->place.at[distance] : '\0';
}

char tsr_scan_peek(struct tsr_scanner *s)
{
	for (;;) {
		char c = ahead(s, 0);

		if (c == ' ' || c == '\t' || (c == '\r' && ahead(s, 1) == '\n')) {
			s->place.at++;
		} else if (c == '\n' || c == '\r') {
			s->place.line_start = ++s->place.at;
			s->place.line++;
		} else if (c == '/' && ahead(s, 1) == '/') {
			while (s->place.at < s->end && *s->place.at != '\n' && *s->place.at != '\r')
				s->place.at++;
		} else {
			return c;
		}
	}
}

struct tsr_location tsr_scan_location(struct tsr_scanner *s)
{
	tsr_scan_peek(s);
	return (struct tsr_location){ s->place.line, s->place.at - s->place.line_start + 1, NULL };
}

void tsr_scan_expected(struct tsr_scanner *s, const char *what)
{
	struct tsr_location where = tsr_scan_location(s);
	char c = ahead(s, 0);
	int length = 1;

	if (s->place.at == s->end)
		tsr_scan_fail(s, where, "expected %s, but the file ends", what);
	if (c < ' ' || c > '~')
		tsr_scan_fail(s, where, "expected %s, but found the byte 0x%02x", what, c & 0xff);
	while (length < 40 && (in_word(c) || strchr("%#!@^", c)) && in_word(ahead(s, length)))
		length++;
	tsr_scan_fail(s, where, "expected %s, but found '%.*s'", what, length, s->place.at);
}

bool tsr_scan_take(struct tsr_scanner *s, const char *text)
{
	size_t length = 1;

	if (tsr_scan_peek(s) != *text)
		return false;
	for (; text[length]; length++)
		if (ahead(s, length) != text[length])
			return false;
	if (length > 1 && in_word(text[length - 1]) && in_word(ahead(s, length)))
		return false;
	s->place.at += length;
	return true;
}

void tsr_scan_expect(struct tsr_scanner *s, const char *text)
{
	char quoted[32];

	if (tsr_scan_take(s, text))
		return;
	snprintf(quoted, sizeof(quoted), "'%s'", text);
	tsr_scan_expected(s, quoted);
}

bool tsr_scan_item(struct tsr_scanner *s, const char *close, bool *first)
{
	char either[32];

	if (tsr_scan_take(s, close))
		return false;
	if (!*first && !tsr_scan_take(s, ",")) {
		snprintf(either, sizeof(either), "',' or '%s'", close);
		tsr_scan_expected(s, either);
	}
	*first = false;
	return true;
}

bool tsr_scan_at_word(struct tsr_scanner *s)
{
	return is_letter(tsr_scan_peek(s));
}

struct tsr_span tsr_scan_word(struct tsr_scanner *s)
{
	char c = tsr_scan_peek(s);
	bool marked = c == '%' || c == '^' || c == '#' || c == '!';
	struct tsr_span word = { s->place.at, 1 };

	if (marked ? !in_word(ahead(s, 1)) : !is_letter(c))
		tsr_scan_expected(s, "a name");
	while (in_word(ahead(s, word.length)) ||
	       (marked && ahead(s, word.length) == '-' && ahead(s, word.length + 1) != '>'))
		word.length++;
	s->place.at += word.length;
	return word;
}

void tsr_scan_drop(const struct tsr_scanner *s, const char *from, size_t length)
{
	size_t page, lead;

	if (!s->source->mapped || length < TSR_SCAN_STRETCH)
		return;
	page = sysconf(_SC_PAGESIZE);
	lead = -(uintptr_t)from % page;
	madvise((void *)(from + lead), (length - lead) / page * page, MADV_DONTNEED);
}

/* A constant can be a string of a gigabyte, so this looks through a stretch at a time. */
static const char *find_quote(const struct tsr_scanner *s, const char *at)
{
	while (at < s->end) {
		size_t left = s->end - at,
		       length = left < TSR_SCAN_STRETCH ? left : TSR_SCAN_STRETCH;
		const char *quote = memchr(at, '"', length);

		if (memchr(at, '\n', quote ? (size_t)(quote - at) : length))
			return NULL;
		if (quote)
			return quote;
		tsr_scan_drop(s, at, length);
		at += length;
	}
	return NULL;
}

static bool is_escaped(const char *quote)
{
	const char *at = quote;

	while (at[-1] == '\\')
		at--;
	return (quote - at) % 2;
}

struct tsr_span tsr_scan_quoted(struct tsr_scanner *s)
{
	struct tsr_location where = tsr_scan_location(s);
	const char *open = s->place.at, *close = open;

	tsr_scan_expect(s, "\"");
	do {
		close = find_quote(s, close + 1);
		if (!close)
			tsr_scan_fail(s, where, "this string has no closing quote on its line");
	} while (is_escaped(close));
	s->place.at = close + 1;
	return (struct tsr_span){ open + 1, close - open - 1 };
}

const char *tsr_scan_string(struct tsr_scanner *s)
{
	struct tsr_location where = tsr_scan_location(s);
	struct tsr_span raw = tsr_scan_quoted(s);
	char *text = tsr_alloc(s->module, raw.length + 1, 1), *out = text;

	/* The closing quote follows, so looking one past an escape is safe. */
	for (const char *at = raw.at; at < raw.at + raw.length; at++) {
		if (*at != '\\') {
			*out++ = *at;
		} else if (*++at == '\\' || *at == '"') {
			*out++ = *at;
		} else if (*at == 'n' || *at == 't') {
			*out++ = *at == 'n' ? '\n' : '\t';
		} else if (hex_digit(at[0]) >= 0 && hex_digit(at[1]) >= 0) {
			*out++ = (char)(hex_digit(at[0]) * 16 + hex_digit(at[1]));
			at++;
		} else {
			tsr_scan_fail(s, where, "this string has an unknown escape");
		}
	}
	return text;
}

const char *tsr_scan_symbol(struct tsr_scanner *s)
{
	struct tsr_span name;

	tsr_scan_expect(s, "@");
	if (tsr_scan_peek(s) == '"')
		return tsr_scan_string(s);
	name = tsr_scan_word(s);
	return tsr_alloc_string(s->module, name.at, name.length);
}

/* Returns false if the number does not fit. */
static bool take_digits(struct tsr_scanner *s, int base, uint64_t *value)
{
	bool fits = true;

	for (*value = 0;; s->place.at++) {
		int digit = hex_digit(ahead(s, 0));

		if (digit < 0 || digit >= base)
			return fits;
		if (__builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit, value))
			fits = false;
	}
}

static double take_fraction(struct tsr_scanner *s, const char *start)
{
	char brief[64], *text = brief;
	uint64_t ignored;
	size_t length;

	s->place.at += ahead(s, 0) == '.';
	take_digits(s, 10, &ignored);
	if ((ahead(s, 0) | 32) == 'e') {
		size_t skip = ahead(s, 1) == '-' || ahead(s, 1) == '+' ? 2 : 1;

		s->place.at += is_digit(ahead(s, skip)) ? skip : 0;
		take_digits(s, 10, &ignored);
	}
	length = s->place.at - start;
	if (length >= sizeof(brief))
		text = tsr_scratch(s->module, length + 1, 1);
	memcpy(text, start, length);
	text[length] = '\0';
	return strtod(text, NULL);
}

struct tsr_number tsr_scan_number(struct tsr_scanner *s)
{
	struct tsr_location where = tsr_scan_location(s);
	struct tsr_number number = { .negative = tsr_scan_take(s, "-") };
	const char *start;
	bool fits;

	if (!is_digit(tsr_scan_peek(s)))
		tsr_scan_expected(s, "a number");
	start = s->place.at;
	number.is_hexadecimal = *start == '0' && ahead(s, 1) == 'x' && hex_digit(ahead(s, 2)) >= 0;
	s->place.at += number.is_hexadecimal ? 2 : 0;
	fits = take_digits(s, number.is_hexadecimal ? 16 : 10, &number.magnitude);
	number.is_real =
		!number.is_hexadecimal && (ahead(s, 0) == '.' || (ahead(s, 0) | 32) == 'e');
	if (!fits && !number.is_real)
		tsr_scan_fail(s, where, "this integer does not fit in 64 bits");
	number.real = number.is_real ? take_fraction(s, start) : (double)number.magnitude;
	if (number.negative)
		number.real = -number.real;
	return number;
}

int64_t tsr_scan_integer(struct tsr_scanner *s)
{
	struct tsr_location where = tsr_scan_location(s);
	struct tsr_number number = tsr_scan_number(s);

	if (number.is_real || number.magnitude > INT64_MAX)
		tsr_scan_fail(s, where, "expected an integer of up to 63 bits");
	return number.negative ? -(int64_t)number.magnitude : (int64_t)number.magnitude;
}

int64_t tsr_scan_digits(struct tsr_scanner *s)
{
	uint64_t value;

	if (!is_digit(tsr_scan_peek(s)))
		tsr_scan_expected(s, "a number");
	return take_digits(s, 10, &value) && value <= INT64_MAX ? (int64_t)value : INT64_MAX;
}

void tsr_scan_skip_group(struct tsr_scanner *s)
{
	struct tsr_location where = tsr_scan_location(s);
	const char *kept = s->place.at;
	size_t open = 0;

	do {
		char c = tsr_scan_peek(s);

		if (!c)
			tsr_scan_fail(s, where, "this bracket is never closed");
		if (c == '"') {
			tsr_scan_quoted(s);
			continue;
		}
		s->place.at += c == '-' && ahead(s, 1) == '>' ? 2 : 1;
		open += c == '<' || c == '(' || c == '[' || c == '{';
		open -= c == '>' || c == ')' || c == ']' || c == '}';
		if ((size_t)(s->place.at - kept) >= TSR_SCAN_STRETCH) {
			tsr_scan_drop(s, kept, s->place.at - kept);
			kept = s->place.at;
		}
	} while (open);
}

void tsr_scan_enter(struct tsr_scanner *s)
{
	struct tsr_location where = tsr_scan_location(s);

	if (++s->depth > TSR_IR_MAX_DEPTH)
		tsr_raise_at(s->module, &where, TSR_LIMIT,
			     "this is nested more than %d deep, which is the limit",
			     TSR_IR_MAX_DEPTH);
}

void tsr_scan_leave(struct tsr_scanner *s)
{
	s->depth--;
}
