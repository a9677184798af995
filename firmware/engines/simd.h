/* SPDX-License-Identifier: MIT */
/* The inner loops of the stock engines: all that is built once for each instruction set. */
#ifndef TSR_ENGINES_SIMD_H
#define TSR_ENGINES_SIMD_H

#include <stddef.h>

#include "engines/types.h"

/* Arithmetic goes this many lanes at a time, whatever the width of the machine's vectors. */
#define TSR_CHUNK 16

/* Lines of lanes, with the bytes from each to the next. */
struct tsr_grid {
	char *at;
	ptrdiff_t line;
	ptrdiff_t lane;
};

/* Copies exactly @lines by @lanes elements, with any strides. */
typedef void tsr_move_fn(const struct tsr_grid *to, const struct tsr_grid *from, int64_t lines,
			 int64_t lanes);

/*
 * One operation on each element. It may read and write up to the end of a line's last chunk. Lanes
 * are adjacent; or a grid's @lane is zero, and then each of its lines is one chunk of copies. That
 * is so of @out exactly when it is of all the operands, and then @lanes is one.
 * @out may be an operand with elements of the same size. An unused operand repeats the first.
 */
typedef void tsr_map_fn(const struct tsr_grid *out, const struct tsr_grid *a,
			const struct tsr_grid *b, const struct tsr_grid *c, int64_t lines,
			int64_t lanes);

struct tsr_simd_moves {
	tsr_move_fn *by_shift[4];
};

/* Indexed by an operation, and by the type of its last operand. */
struct tsr_simd_maps {
	tsr_map_fn *of[TSR_VOP_NUM_CODES][TSR_NUM_VECTOR_TYPES];
};

/* Two or three operations in one pass, with the results that they would give apart. */
struct tsr_simd_fusions {
	/* (a inner b) outer c for F32, each counted from ADD to MUL; the fourth outer is c - (...). */
	tsr_map_fn *pairs[4][3];
	tsr_map_fn *shifts; /* a << b | a >> c, for 32 bits */
};

struct tsr_simd_converts {
	tsr_map_fn *between[TSR_NUM_VECTOR_TYPES][TSR_NUM_VECTOR_TYPES]; /* from, to */
	tsr_map_fn *widen[TSR_ISA_NUM_TYPES];
	tsr_map_fn *narrow[TSR_ISA_NUM_TYPES];
};

/*
 * Sums (+)= a times b, for a of @rows by @depth with any strides. The columns of b come in panels,
 * @panel bytes apart, in which lanes are adjacent. Columns are worked on in whole chunks.
 */
struct tsr_product {
	struct tsr_grid sums;
	struct tsr_grid a;
	struct tsr_grid b;
	ptrdiff_t panel;
	ptrdiff_t ahead; /* from any part of b to one worth prefetching, if few rows share it */
	struct tsr_prefetcher *prefetcher; /* takes a step for each tile; or NULL */
	int64_t rows;
	int64_t columns;
	int64_t depth;
	bool add;
};

struct tsr_multiplier {
	void (*panels)(const struct tsr_product *product);
	/* For b with a line for each column. Both are adjacent in depth, which is whole chunks. */
	void (*dots)(const struct tsr_product *product);
};

struct tsr_simd_multipliers {
	struct tsr_multiplier of[TSR_NUM_VECTOR_TYPES];
	struct tsr_multiplier bf16; /* for F32, but b is still BF16; one row at a time */
	/* For 32-bit sums of elements that are each two S16, of consecutive terms. It has no dots. */
	struct tsr_multiplier pairs;
	tsr_map_fn *pair; /* makes those from the low halves of a and b */
	int64_t rows; /* of the tile that is held in registers */
	int64_t columns[2]; /* of a panel of 32 and of 64 bits: whole chunks */
};

#define TSR_LARGEST_RADIX 13

struct tsr_complexes {
	double *re;
	double *im;
};

/*
 * A part of one pass of Stockham's FFT on @width interleaved sequences of @length, after passes
 * whose radices multiply to @span. @roots are those of unity, clockwise.
 */
struct tsr_butterflies {
	struct tsr_complexes to;
	struct tsr_complexes from;
	struct tsr_complexes roots;
	int64_t length;
	int64_t width;
	int64_t span;
	int radix; /* 2, 4, or odd */
};

/* Does numbers @first to @end of the length / radix butterflies. */
typedef void tsr_butterfly_fn(const struct tsr_butterflies *pass, int64_t first, int64_t end);

struct tsr_simd {
	const struct tsr_simd_moves *moves;
	const struct tsr_simd_maps *arithmetic;
	const struct tsr_simd_maps *functions;
	/* These combine exactly @lanes of each line of a into one chunk of copies. */
	const struct tsr_simd_maps *reductions;
	const struct tsr_simd_converts *converts;
	const struct tsr_simd_fusions *fusions;
	const struct tsr_simd_multipliers *multipliers;
	tsr_butterfly_fn *butterflies;
};

static inline tsr_move_fn *tsr_simd_move(const struct tsr_simd *simd, enum tsr_isa_type type)
{
	return simd->moves->by_shift[tsr_elements[type].shift];
}

#endif
