/* SPDX-License-Identifier: MIT */
/* The inner loops of a MATMUL, which are built once for each instruction set. */
#ifndef TSR_ENGINES_MATMUL_MULTIPLIER_H
#define TSR_ENGINES_MATMUL_MULTIPLIER_H

#include "engines/simd.h"

#define TSR_TILE_ROWS 6 /* whose sums are held in registers together */
#define TSR_STREAMING_ROWS 4 /* or fewer wait for b more than they multiply, and so prefetch it */

/*
 * A factor, as the inner loops find it: by lists of offsets, so that transposes, windows and other
 * uneven strides need no copy.
 */
struct tsr_side {
	const char *at;
	const ptrdiff_t *own; /* of each row of a, or for dots each column of b */
	const ptrdiff_t *terms; /* of each term of the sum, or for dots each run of terms */
	ptrdiff_t next; /* from one entry of a batch to another */
};

#define TSR_HINT_BYTES 256

/* Addresses of memory that will soon be needed, of which a tile asks for one after each @pace terms. */
struct tsr_hints {
	const ptrdiff_t *next;
	const ptrdiff_t *end;
	int64_t pace;
};

/* Sums (+)= a times b, for each of @entries. Lines of the sums have room for whole chunks. */
struct tsr_product {
	struct tsr_grid sums;
	struct tsr_side a;
	struct tsr_side b;
	ptrdiff_t panel; /* from one panel of b's columns to the next */
	ptrdiff_t ahead; /* from any part of b to one worth prefetching; or zero */
	const char *excess; /* a line to take from each row of sums of bytes; or NULL */
	struct tsr_hints *hints; /* for tiles */
	int64_t entries;
	int64_t rows;
	int64_t columns;
	int64_t depth; /* the length of the lists of terms */
	int64_t run; /* for dots */
	bool add;
};

typedef void tsr_product_fn(const struct tsr_product *product);

struct tsr_multiplier {
	/* A panel's columns are adjacent in b, and are read in whole vectors. */
	tsr_product_fn *tiles;
	/* The terms of a run are adjacent in both factors. */
	tsr_product_fn *dots;
	/* Each column has an a of its own, and columns are adjacent in both factors. */
	tsr_product_fn *lanes;
};

/* Instructions that multiply 32-bit words of consecutive terms, and add up each word's products. */
enum tsr_word {
	TSR_WORD_S16,
	TSR_WORD_S16_VNNI,
	TSR_WORD_U8_S8, /* of a, and of b */
	TSR_WORD_S8_U8,
	TSR_WORD_BF16, /* takes subnormals for zero, going in and coming out */
	TSR_WORD_BF16_EXACT, /* the same sums in the same order, with subnormals */
	TSR_NUM_WORDS,
};

struct tsr_simd_multipliers {
	/* By the type of the sums and of a, and by that of b. NULL if b must be converted first. */
	const struct tsr_multiplier *of[TSR_NUM_VECTOR_TYPES][TSR_ISA_NUM_TYPES];
	tsr_product_fn *words[TSR_NUM_WORDS]; /* as tiles */
	/* Makes each of @lines of words from the next two, or four, lines of terms. Whole chunks. */
	tsr_move_fn *interleave[2];
	tsr_map_fn *to_s16[TSR_ISA_NUM_TYPES];
	tsr_map_fn *flip; /* turns over the top bit of each byte of a word */
	/* The least exponent, as it is encoded, of the BF16 that are not zero. Whole chunks. */
	int (*least_exponent)(const struct tsr_grid *words, int64_t lines, int64_t lanes);
	/* Lists @count offsets that are evenly spaced, and perhaps more, up to a chunk's end. */
	void (*list)(ptrdiff_t *to, ptrdiff_t first, ptrdiff_t stride, int64_t count);
	int64_t vector; /* bytes */
	int64_t columns[2]; /* of a panel of 32 and of 64 bits: whole chunks */
};

#endif
