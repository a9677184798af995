/* SPDX-License-Identifier: MIT */
/* The scanner of MLIR text. Each call first skips spaces and comments. */
#ifndef TSR_COMPILER_READ_SCAN_H
#define TSR_COMPILER_READ_SCAN_H

#include "compiler/read/node.h"
#include "compiler/read/read.h"

struct tsr_place {
	const char *at, *line_start;
	uint32_t line;
};

struct tsr_scanner {
	struct tsr_module *module;
	const struct tsr_source *source;
	struct tsr_place place; /* a copy marks a place to come back to */
	const char *end;
	int depth;

	struct tsr_table aliases; /* of attributes and types */
	struct tsr_table blobs;
	struct tsr_blob *first_blob;
};

struct tsr_number {
	bool negative, is_real, is_hexadecimal;
	uint64_t magnitude; /* of an integer */
	double real; /* with its sign, whichever form it has */
};

/* The next character, 0 at the end. */
char tsr_scan_peek(struct tsr_scanner *s);
struct tsr_location tsr_scan_location(struct tsr_scanner *s);

/* Takes @text if it comes next. A word does not match the start of a longer one. */
bool tsr_scan_take(struct tsr_scanner *s, const char *text);
void tsr_scan_expect(struct tsr_scanner *s, const char *text);

/* For loops over "a, b, c" and @close: true before each item. @first starts true. */
bool tsr_scan_item(struct tsr_scanner *s, const char *close, bool *first);

/* A bare name, or one that begins with one of "%^#!", which is included. */
struct tsr_span tsr_scan_word(struct tsr_scanner *s);
bool tsr_scan_at_word(struct tsr_scanner *s);

/* What lies between quotes, as it is written; and the same with its escapes decoded. */
struct tsr_span tsr_scan_quoted(struct tsr_scanner *s);
const char *tsr_scan_string(struct tsr_scanner *s);

/* The name after an "@". */
const char *tsr_scan_symbol(struct tsr_scanner *s);

struct tsr_number tsr_scan_number(struct tsr_scanner *s);
int64_t tsr_scan_integer(struct tsr_scanner *s);

/* Digits alone, so that "0x3" in a shape is a 0. Saturates. */
int64_t tsr_scan_digits(struct tsr_scanner *s);

/* Skips from an opening bracket to the one that closes it. */
void tsr_scan_skip_group(struct tsr_scanner *s);

/* Bracket whatever recurses. */
void tsr_scan_enter(struct tsr_scanner *s);
void tsr_scan_leave(struct tsr_scanner *s);

/* Lets go of the pages of a long stretch of a mapped input, which come back if they are read. */
void tsr_scan_drop(const struct tsr_scanner *s, const char *from, size_t length);
#define TSR_SCAN_STRETCH ((size_t)4 << 20)

/* "expected @what, but found ..." */
_Noreturn void tsr_scan_expected(struct tsr_scanner *s, const char *what);
#define tsr_scan_fail(s, where, ...) tsr_raise_at((s)->module, &(where), TSR_INVALID, __VA_ARGS__)

static inline int hex_digit(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	return (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : -1;
}

#endif
