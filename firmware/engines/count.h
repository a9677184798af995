/* SPDX-License-Identifier: MIT */
/* Arithmetic on counts of elements. */
#ifndef TSR_ENGINES_COUNT_H
#define TSR_ENGINES_COUNT_H

#include <stdint.h>

static inline int64_t tsr_least(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static inline int64_t tsr_most(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

static inline int64_t tsr_within(int64_t value, int64_t low, int64_t high)
{
	return tsr_most(low, tsr_least(value, high));
}

static inline int64_t tsr_magnitude(int64_t value)
{
	return value < 0 ? -value : value;
}

/* How many pieces of @size cover @count. */
static inline int64_t tsr_pieces(int64_t count, int64_t size)
{
	return (count + size - 1) / size;
}

static inline int64_t tsr_whole(int64_t count, int64_t unit)
{
	return tsr_pieces(count, unit) * unit;
}

/*
 * The size, a multiple of @unit, that cuts @count into nearly equal pieces of at most @limit, or of
 * one unit if that is more.
 */
static inline int64_t tsr_even_piece(int64_t count, int64_t limit, int64_t unit)
{
	int64_t units = tsr_pieces(count, unit);

	return tsr_pieces(units, tsr_pieces(units, tsr_most(limit / unit, 1))) * unit;
}

/* A product that stops at 2^62, which is past every limit. */
static inline int64_t tsr_times(int64_t a, int64_t b)
{
	const int64_t top = (int64_t)1 << 62;
	int64_t product;

	return __builtin_mul_overflow(a, b, &product) ? top : tsr_least(product, top);
}

#endif
