/* SPDX-License-Identifier: MIT */
/* Ways to define a tsr_map_fn from an expression in its operands A, B and C. */
#ifndef TSR_ENGINES_SIMD_MAP_H
#define TSR_ENGINES_SIMD_MAP_H

#include <string.h>

#include "engines/simd/vector.h"

typedef void chunk_fn(char *out, const char *x, const char *y, const char *z);

/* Copies of the element of @size bytes at @at. */
INLINE vu64 splat(const char *at, int64_t size)
{
	uint64_t bits = 0;

	memcpy(&bits, at, size);
	if (size == 8)
		return (vu64){ 0 } + bits;
	if (size < 4)
		bits *= size == 1 ? 0x01010101 : 0x00010001;
	return (vu64)((vu32){ 0 } + (uint32_t)bits);
}

/* In whole vectors, so that the next operation's loads can be forwarded from these stores. */
INLINE void store_chunk(char *out, const void *results, size_t size)
{
	if (size < sizeof(vu32)) {
		memcpy(out, results, size);
		return;
	}
	UNROLL
	for (size_t i = 0; i < size / sizeof(vu32); i++)
		((vu32 *)out)[i] = ((const vu32 *)results)[i];
}

/*
 * The last chunk of a ragged line overlaps the one before. It is computed first and stored last,
 * since the output may be an operand.
 */
INLINE void map_chunks(chunk_fn *chunk, size_t size, struct tsr_grid out, struct tsr_grid a,
		       struct tsr_grid b, struct tsr_grid c, int64_t lines, int64_t lanes)
{
	const int64_t last = lanes - TSR_CHUNK;
	const bool ragged = last > 0 && lanes % TSR_CHUNK;

	do {
		char *o = out.at, *x = a.at, *y = b.at, *z = c.at;
		char *end = o + (last > 0 ? last * (int64_t)size : 0);
		vu32 tail[TSR_CHUNK * sizeof(uint64_t) / sizeof(vu32)] = { 0 };

		if (__builtin_expect(ragged, 0))
			chunk((char *)tail, x + last * a.lane, y + last * b.lane,
			      z + last * c.lane);
		do {
			chunk(o, x, y, z);
			o += size * TSR_CHUNK;
			x += a.lane * TSR_CHUNK;
			y += b.lane * TSR_CHUNK;
			z += c.lane * TSR_CHUNK;
		} while (o <= end);
		if (__builtin_expect(ragged, 0))
			store_chunk(end, tail, size * TSR_CHUNK);
		out.at += out.line;
		a.at += a.line;
		b.at += b.line;
		c.at += c.line;
	} while (--lines);
}

/* From a chunk_fn called NAME_chunk, whose results are @size bytes each. */
#define MAP_CHUNKS(name, size)                                                              \
	static void name(const struct tsr_grid *out, const struct tsr_grid *a,              \
			 const struct tsr_grid *b, const struct tsr_grid *c, int64_t lines, \
			 int64_t lanes)                                                     \
	{                                                                                   \
		map_chunks(name##_chunk, size, *out, *a, *b, *c, lines, lanes);             \
	}

#define LANE_SIZE(type) sizeof(((type){ 0 })[0])
#define VECTORS_IN_CHUNK(type) (TSR_CHUNK * LANE_SIZE(type) / sizeof(type))

/* Only the operands that the expression names are read. */
#define OPERAND(type, at, i) (((const type *)(at))[i])
#define A(type) OPERAND(type, x, i)
#define B(type) OPERAND(type, y, i)
#define C(type) OPERAND(type, z, i)

/* On vectors, where the lanes of the operands and of the result are equally wide. */
#define MAP_VECTORS(name, type, expression)                                              \
	INLINE void name##_chunk(char *out, const char *x, const char *y, const char *z) \
	{                                                                                \
		UNROLL                                                                   \
		for (size_t i = 0; i < VECTORS_IN_CHUNK(type); i++)                      \
			((type *)out)[i] = (type)(expression);                           \
	}                                                                                \
	MAP_CHUNKS(name, LANE_SIZE(type))

/* The same, for an expression that is long enough to need no unrolling. */
#define MAP_LONG(name, type, expression)                                                 \
	INLINE void name##_chunk(char *out, const char *x, const char *y, const char *z) \
	{                                                                                \
		for (size_t i = 0; i < VECTORS_IN_CHUNK(type); i++)                      \
			((type *)out)[i] = (type)(expression);                           \
	}                                                                                \
	MAP_CHUNKS(name, LANE_SIZE(type))

/*
 * On elements, for the compiler to vectorise. It does that well where widths change, and its vector
 * types do not.
 */
#define MAP_ELEMENTS(name, type, expression)                                             \
	INLINE void name##_chunk(char *out, const char *x, const char *y, const char *z) \
	{                                                                                \
		type results[TSR_CHUNK];                                                 \
                                                                                         \
		for (int i = 0; i < TSR_CHUNK; i++)                                      \
			results[i] = (type)(expression);                                 \
		store_chunk(out, results, sizeof(results));                              \
	}                                                                                \
	MAP_CHUNKS(name, sizeof(type))

/* Rows of a struct tsr_simd_maps. The first two are for what does not depend on the sign. */
#define ANY_SIGN(name) name##_u32, name##_u32, name##_u64, name##_u64
#define BY_SIGN(name) name##_s32, name##_u32, name##_s64, name##_u64
#define FLOATS(name) [TSR_ISA_F32] = name##_f32, name##_f64

#endif
