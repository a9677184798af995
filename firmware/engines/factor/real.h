/* SPDX-License-Identifier: MIT */
/*
 * What all the methods are written in: the type that REAL_BITS names, vectors of it, and a working
 * memory of lines. A line is whole vectors, and holds a row or a column and then zeros.
 */
#ifndef TSR_ENGINES_FACTOR_REAL_H
#define TSR_ENGINES_FACTOR_REAL_H

#include <float.h>
#include <math.h>
#include <string.h>

#include "engines/count.h"
#include "engines/factor/method.h"
#include "engines/simd/vector.h"

#if REAL_BITS == 32
typedef float real;
typedef int32_t whole;
#define METHODS tsr_simd_factorings_f32
#define EPSILON FLT_EPSILON
#define FRACTION_BITS (FLT_MANT_DIG - 1)
#define ROOT sqrtf
#define VECTOR_ROOT X86(sqrt_ps)
#else
typedef double real;
typedef int64_t whole;
#define METHODS tsr_simd_factorings_f64
#define EPSILON DBL_EPSILON
#define FRACTION_BITS (DBL_MANT_DIG - 1)
#define ROOT sqrt
#define VECTOR_ROOT X86(sqrt_pd)
#endif

typedef real vreal VECTOR(TSR_VECTOR_SIZE);
typedef whole vwhole VECTOR(TSR_VECTOR_SIZE);

#define SIZE ((int64_t)sizeof(real))
#define LANES (TSR_VECTOR_SIZE / SIZE)
#define STRIP ((int64_t)64) /* lines or columns in a piece, as a rule */
#define APART static __attribute__((noinline))

/* How many vectors of a line are worked on together, which the number of registers decides. */
#if TSR_VECTOR_SIZE == 64 || defined(__aarch64__)
#define WIDE 4
#else
#define WIDE 2
#endif

/* The vector that starts at an element. */
#define AT(pointer) (*(vreal *)(pointer))

INLINE vreal all(real value)
{
	return SPLAT(vreal, value);
}

INLINE vwhole all_whole(int64_t value)
{
	return (vwhole){ 0 } + (whole)value;
}

/* The positions in the vector that starts at @first. */
INLINE vwhole positions(int64_t first)
{
	static const whole counted[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

	return *(const vwhole *)counted + (whole)first;
}

/* Where the vector that holds @position starts. */
INLINE int64_t vector_of(int64_t position)
{
	return position & -LANES;
}

INLINE vreal roots(vreal x)
{
#ifdef X86
	return VECTOR_ROOT(x);
#else
	for (int i = 0; i < LANES; i++)
		x[i] = ROOT(x[i]);
	return x;
#endif
}

/* Integers in the order of the magnitudes, with NaN last. */
INLINE vwhole sizes_of(vreal x)
{
	return (vwhole)x & ~(vwhole)all(-0.0f);
}

INLINE vreal magnitudes(vreal x)
{
	return (vreal)sizes_of(x);
}

INLINE vreal with_signs(vreal positive, vreal signs)
{
	return (vreal)((vwhole)positive | ((vwhole)signs & (vwhole)all(-0.0f)));
}

INLINE vwhole greater(vwhole a, vwhole b)
{
	return CHOOSE(a > b, a, b);
}

/* These two give their answer in every lane. */
INLINE vreal sum_of(vreal x)
{
	UNROLL
	for (int words = SIZE / 4; words < LANES32; words *= 2)
		x += (vreal)exchange((vu32)x, words);
	return x;
}

INLINE vwhole greatest_of(vwhole x)
{
	UNROLL
	for (int words = SIZE / 4; words < LANES32; words *= 2)
		x = greater(x, (vwhole)exchange((vu32)x, words));
	return x;
}

/* A power of two that brings a magnitude near to one; NaN for one that is not finite. */
INLINE vreal scales_for(vwhole size)
{
	const vwhole infinite = (vwhole)all(INFINITY), unit = all_whole((whole)1 << FRACTION_BITS);
	vwhole scale = greater(infinite - unit - greater(size & infinite, unit), unit);

	return CHOOSE(size < infinite, (vreal)scale, all(NAN));
}

/* Lines that are a large power of two apart would share a few sets of the cache. */
static int64_t pitch_for(int64_t length)
{
	int64_t pitch = tsr_whole(length, LANES);

	return pitch * SIZE % 512 ? pitch : pitch + 64 / SIZE;
}

/* For lines of @length. */
static void set_pitch(struct tsr_problem *problem, int64_t length)
{
	problem->plane = problem->planes == 2 ? tsr_whole(length, LANES) : 0;
	problem->pitch = pitch_for(problem->plane + length);
}

/* The real parts of an operand, or if @part is one the imaginary. */
INLINE struct tsr_grid part_of(const struct tsr_work *work, int operand, int part)
{
	return work->operands[operand + part * TSR_IMAGINARY];
}

INLINE real *line_of(const struct tsr_work *work, int64_t line)
{
	return (real *)work->memory + line * work->problem.pitch;
}

INLINE struct tsr_grid grid_of(const real *first, int64_t pitch)
{
	return (struct tsr_grid){ (char *)first, pitch * SIZE, SIZE };
}

INLINE struct tsr_grid turned(struct tsr_grid grid)
{
	return (struct tsr_grid){ grid.at, grid.lane, grid.line };
}

INLINE struct tsr_grid from(struct tsr_grid grid, int64_t line, int64_t lane)
{
	grid.at += line * grid.line + lane * grid.lane;
	return grid;
}

INLINE real *element(struct tsr_grid grid, int64_t line, int64_t lane)
{
	return (real *)from(grid, line, lane).at;
}

INLINE void copy(const struct tsr_work *work, struct tsr_grid to, struct tsr_grid source,
		 int64_t lines, int64_t lanes)
{
	if (lines > 0 && lanes > 0)
		work->moves->by_shift[SIZE / 4 + 1](&to, &source, lines, lanes);
}

static void load_lines(const struct tsr_work *work, real *first, int64_t pitch,
		       struct tsr_grid source, int64_t lines, int64_t length)
{
	for (int64_t i = 0; length % LANES && i < lines; i++)
		AT(first + i * pitch + vector_of(length)) = all(0);
	copy(work, grid_of(first, pitch), source, lines, length);
}

/* To the end of the vector that holds the last. */
INLINE void fill(real *line, int64_t length, real value)
{
	for (int64_t i = 0; i < length; i += LANES)
		AT(line + i) = all(value);
}

struct range {
	int64_t first;
	int64_t count;
};

/* Piece number @index of @count things, in pieces of @size. */
INLINE struct range piece_of(int64_t count, int64_t size, int64_t index)
{
	return (struct range){ index * size, tsr_least(size, count - index * size) };
}

/* Roughly the nanoseconds for so many multiply-adds in vectors, and for copying so many elements. */
INLINE int64_t arithmetic_cost(int64_t count)
{
	return count / LANES / 2;
}

INLINE int64_t product_cost(const struct tsr_problem *problem, int64_t count)
{
	return arithmetic_cost(count * problem->planes * problem->planes);
}

INLINE int64_t copy_cost(int64_t count)
{
	return count * SIZE / 16;
}

/* A stage of one step that takes a strip of lines at a time. */
static struct tsr_stage_size size_by_rows(const struct tsr_problem *problem, int64_t step)
{
	return (struct tsr_stage_size){ 1, tsr_pieces(problem->rows, STRIP),
					copy_cost(problem->rows * problem->columns) };
}

#endif
