/* SPDX-License-Identifier: MIT */
/* A bounded cursor over MLIR bytecode, and its primitive encodings. Everything raises at the end. */
#ifndef TSR_COMPILER_READ_STREAM_H
#define TSR_COMPILER_READ_STREAM_H

#include "compiler/read/node.h"

struct tsr_stream {
	struct tsr_module *module;
	const uint8_t *file; /* from which offsets in messages count */
	const uint8_t *at, *end;
};

static inline size_t tsr_stream_left(const struct tsr_stream *s)
{
	return s->end - s->at;
}

struct tsr_location tsr_stream_location(const struct tsr_stream *s);

/* Raises "the bytecode is damaged: @what" unless @condition holds. */
_Noreturn void tsr_stream_damaged(const struct tsr_stream *s, const char *what);
#define TSR_STREAM_REQUIRE(s, condition, what) ((condition) ? (void)0 : tsr_stream_damaged(s, what))

/* The next @size bytes, as a stream of their own. */
struct tsr_stream tsr_stream_take(struct tsr_stream *s, uint64_t size);

uint8_t tsr_stream_byte(struct tsr_stream *s);
uint64_t tsr_stream_number(struct tsr_stream *s);
int64_t tsr_stream_signed(struct tsr_stream *s);

/* A number whose lowest bit is a flag. */
uint64_t tsr_stream_flagged(struct tsr_stream *s, bool *flag);

/* The length of a list. Each item takes a byte at least, which bounds what is allocated for it. */
int tsr_stream_count(struct tsr_stream *s);
int tsr_stream_bound(const struct tsr_stream *s, uint64_t count);

/* A number below @limit. */
int tsr_stream_index(struct tsr_stream *s, int limit);

/* A section's header and contents. */
struct tsr_stream tsr_stream_section(struct tsr_stream *s, int *id);

#endif
