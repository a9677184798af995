/* SPDX-License-Identifier: MIT */
/* The inner loops of a MATMUL, which are built once for each instruction set. */
#ifndef TSR_ENGINES_MATMUL_MULTIPLIER_H
#define TSR_ENGINES_MATMUL_MULTIPLIER_H

#include "engines/simd.h"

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

#endif
