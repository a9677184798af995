// SPDX-License-Identifier: MIT
/* The primitive encodings of MLIR bytecode. */
#include "compiler/read/stream.h"

#include <limits.h>

#define SECTION_IS_ALIGNED 0x80
#define SECTION_PADDING 0xcb

struct tsr_location tsr_stream_location(const struct tsr_stream *s)
{
	return (struct tsr_location){ .column = s->at - s->file };
}

void tsr_stream_damaged(const struct tsr_stream *s, const char *what)
{
	struct tsr_location where = tsr_stream_location(s);

	tsr_raise_at(s->module, &where, TSR_INVALID,
		     "the bytecode is damaged: %s; export the program again", what);
}

struct tsr_stream tsr_stream_take(struct tsr_stream *s, uint64_t size)
{
	struct tsr_stream part = *s;

	TSR_STREAM_REQUIRE(s, size <= tsr_stream_left(s), "it ends too soon");
	s->at += size;
	part.end = s->at;
	return part;
}

uint8_t tsr_stream_byte(struct tsr_stream *s)
{
	return *tsr_stream_take(s, 1).at;
}

/* The zeros at the low end of the first byte count the bytes that follow it. */
uint64_t tsr_stream_number(struct tsr_stream *s)
{
	uint8_t first = tsr_stream_byte(s);
	int more = first ? __builtin_ctz(first) : 8;
	uint64_t rest = 0;

	if (!more)
		return first >> 1;
	memcpy(&rest, tsr_stream_take(s, more).at, more);
	return first ? (rest << 8 | first) >> (more + 1) : rest;
}

int64_t tsr_stream_signed(struct tsr_stream *s)
{
	uint64_t zigzag = tsr_stream_number(s);

	return (int64_t)((zigzag >> 1) ^ -(zigzag & 1));
}

uint64_t tsr_stream_flagged(struct tsr_stream *s, bool *flag)
{
	uint64_t number = tsr_stream_number(s);

	*flag = number & 1;
	return number >> 1;
}

int tsr_stream_bound(const struct tsr_stream *s, uint64_t count)
{
	TSR_STREAM_REQUIRE(s, count <= tsr_stream_left(s) && count <= INT_MAX / 4,
			   "a list is longer than what holds it");
	return (int)count;
}

int tsr_stream_count(struct tsr_stream *s)
{
	return tsr_stream_bound(s, tsr_stream_number(s));
}

int tsr_stream_index(struct tsr_stream *s, int limit)
{
	uint64_t index = tsr_stream_number(s);

	TSR_STREAM_REQUIRE(s, index < (uint64_t)limit, "an index is out of range");
	return (int)index;
}

struct tsr_stream tsr_stream_section(struct tsr_stream *s, int *id)
{
	uint8_t header = tsr_stream_byte(s);
	uint64_t size = tsr_stream_number(s);

	*id = header & ~SECTION_IS_ALIGNED;
	if (header & SECTION_IS_ALIGNED) {
		uint64_t alignment = tsr_stream_number(s);

		while (alignment && (uint64_t)(s->at - s->file) % alignment)
			TSR_STREAM_REQUIRE(s, tsr_stream_byte(s) == SECTION_PADDING,
					   "a section is not aligned");
	}
	return tsr_stream_take(s, size);
}
