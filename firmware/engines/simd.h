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
 * are adjacent; or an operand's @lane is zero, and then each of its lines is one chunk of copies.
 * @out may be an operand with elements of the same size. Unused operands are valid, and ignored.
 */
typedef void tsr_map_fn(const struct tsr_grid *out, const struct tsr_grid *a,
			const struct tsr_grid *b, const struct tsr_grid *c, int64_t lines,
			int64_t lanes);

struct tsr_simd_moves {
	tsr_move_fn *by_shift[4];
};

struct tsr_simd {
	const struct tsr_simd_moves *moves;
};

static inline tsr_move_fn *tsr_simd_move(const struct tsr_simd *simd, enum tsr_isa_type type)
{
	return simd->moves->by_shift[tsr_elements[type].shift];
}

#endif
