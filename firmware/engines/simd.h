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
 * One operation on each element. A line shorter than a chunk may be read and written up to the end
 * of one. Lanes are adjacent; or a grid's @lane is zero, and then each of its lines is one chunk of
 * copies. That is so of @out only when it is of all the operands, and then @lanes is one.
 * @out may be an operand with elements of the same size. An unused operand repeats the first.
 */
typedef void tsr_map_fn(const struct tsr_grid *out, const struct tsr_grid *a,
			const struct tsr_grid *b, const struct tsr_grid *c, int64_t lines,
			int64_t lanes);

struct tsr_simd_moves {
	tsr_move_fn *by_shift[4];
	/* For lines shorter than a chunk. They fill it with zeros, or with copies if @from repeats. */
	tsr_move_fn *to_chunk[4];
	/* Copies @bytes to each line of @to, from @base and that line's entry in @offsets. */
	void (*pick)(const struct tsr_grid *to, const char *base, const int64_t *offsets,
		     int64_t lines, int64_t bytes);
	/* The same the other way, line after line. */
	void (*put)(const struct tsr_grid *from, char *base, const int64_t *offsets, int64_t lines,
		    int64_t bytes);
};

/* These work on whole chunks. */
struct tsr_simd_indexing {
	/* Brings 32-bit indices within 0..@limit, marks those that were not, and tells if any was. */
	bool (*clamp)(int64_t *clamped, bool *outside, const uint32_t *indices, int64_t count,
		      int32_t limit, bool is_signed);
	/* Sets @offsets to @values times @stride, or adds that to them. */
	void (*scale)(int64_t *offsets, const int64_t *values, int64_t count, int64_t stride,
		      bool add);
	/*
	 * Both of those at once, on exactly @count indices of a vector type, each of which is read just
	 * once. @limit times @stride fits in 32 bits.
	 */
	bool (*place)(int64_t *offsets, const char *indices, enum tsr_isa_type type, int64_t count,
		      int32_t limit, int32_t stride, bool add);
	/* Writes @count integers of @size bytes, 4 or 8, from @first and @step apart. */
	void (*count)(char *to, int64_t first, int64_t step, int64_t count, int size);
};

/* Runs of operations that are common on 32-bit indices. */
struct tsr_simd_index_maps {
	tsr_map_fn *wrap; /* a < 0 ? a + b : a */
	tsr_map_fn *clamp; /* min(max(a, 0), b) */
};

/* As in TSR_TABLE(). */
struct tsr_reach {
	int32_t limit;
	int32_t stride;
};

/*
 * Looks up, or deposits, exactly @lines by @lanes @values. Each lies past its place in @table by its
 * 32-bit position, which is read once and held to the limit. Lanes of @positions are adjacent, or
 * its @lane is zero. Those of @values are adjacent, or each line is a chunk of copies.
 */
typedef void tsr_table_fn(const struct tsr_grid *values, const struct tsr_grid *table,
			  const struct tsr_grid *positions, int64_t lines, int64_t lanes,
			  struct tsr_reach reach);

struct tsr_simd_deposits {
	tsr_table_fn *of[TSR_VOP_XOR + 1][TSR_NUM_VECTOR_TYPES];
};

/* Indexed by an operation, and by the type of its last operand. */
struct tsr_simd_maps {
	tsr_map_fn *of[TSR_VOP_NUM_CODES][TSR_NUM_VECTOR_TYPES];
};

struct tsr_chain;

/* On @lines of @bytes, which are at least a chunk. @values has the grid of each step. */
typedef void tsr_chain_fn(const struct tsr_chain *chain, const struct tsr_grid *values,
			  char *spills, int64_t lines, int64_t bytes);

struct tsr_action;
struct tsr_stage;

/* Runs a routine's actions until one leaves, and returns the instruction that it leaves for. */
typedef uint32_t tsr_act_fn(const struct tsr_action *first, struct tsr_stage *stage);

struct tsr_simd_converts {
	tsr_map_fn *between[TSR_NUM_VECTOR_TYPES][TSR_NUM_VECTOR_TYPES]; /* from, to */
	tsr_map_fn *widen[TSR_ISA_NUM_TYPES];
	tsr_map_fn *narrow[TSR_ISA_NUM_TYPES];
	tsr_map_fn *round_bf16; /* narrows and widens again */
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

/* Instructions that only some processors with AVX-512 have, and that only a MATMUL uses. */
enum tsr_simd_extension {
	TSR_SIMD_VNNI = 1,
	TSR_SIMD_BF16 = 2,
};

struct tsr_simd {
	const struct tsr_simd_moves *moves;
	const struct tsr_simd_maps *arithmetic;
	const struct tsr_simd_indexing *indexing;
	tsr_table_fn *const *lookups; /* by the shift of an element */
	const struct tsr_simd_deposits *deposits;
	const struct tsr_simd_index_maps *index_maps;
	const struct tsr_simd_maps *functions;
	const struct tsr_simd_maps *wide_functions; /* computed in doubles, whatever their type */
	/* These combine exactly @lanes of each line of a into one chunk of copies. */
	const struct tsr_simd_maps *reductions;
	/* These combine the @lines of a, lane by lane, into one. Their @out is not a. */
	const struct tsr_simd_maps *columns;
	/* These give every prefix of each line of a, after b's first element, in whole chunks. */
	const struct tsr_simd_maps *prefixes;
	const struct tsr_simd_converts *converts;
	tsr_map_fn *shifts; /* a << b | a >> c, for 32 bits */
	tsr_chain_fn *chain;
	tsr_act_fn *act;
	const struct tsr_link_operation *links; /* from TSR_LINK_PLAIN, up to one with no map */
	const struct tsr_simd_multipliers *multipliers;
	tsr_butterfly_fn *butterflies;
	const struct tsr_methods *factorings[2]; /* for F32 and F64 */
	unsigned int extensions;
};

static inline tsr_move_fn *tsr_simd_move(const struct tsr_simd *simd, enum tsr_isa_type type)
{
	return simd->moves->by_shift[tsr_elements[type].shift];
}

#endif
