/* SPDX-License-Identifier: MIT */
/* Complex numbers. A line of them has their real parts, and a plane further on the imaginary. */
#ifndef TSR_ENGINES_FACTOR_NUMBERS_H
#define TSR_ENGINES_FACTOR_NUMBERS_H

#include "engines/factor/real.h"

struct numbers {
	vreal re;
	vreal im;
};

INLINE struct numbers numbers_at(const real *at, int64_t plane)
{
	return (struct numbers){ AT(at), AT(at + plane) };
}

/* One element, in every lane. */
INLINE struct numbers number_at(const real *at, int64_t plane)
{
	return (struct numbers){ all(at[0]), all(at[plane]) };
}

INLINE struct numbers real_number(real value)
{
	return (struct numbers){ all(value), all(0) };
}

INLINE void put_numbers(real *at, int64_t plane, struct numbers x)
{
	AT(at) = x.re;
	AT(at + plane) = x.im;
}

INLINE void put_number(real *at, int64_t plane, struct numbers x)
{
	at[0] = x.re[0];
	at[plane] = x.im[0];
}

INLINE struct numbers either(vwhole mask, struct numbers a, struct numbers b)
{
	return (struct numbers){ CHOOSE(mask, a.re, b.re), CHOOSE(mask, a.im, b.im) };
}

INLINE struct numbers conjugates(struct numbers x)
{
	return (struct numbers){ x.re, -x.im };
}

INLINE struct numbers scaled(struct numbers x, vreal scale)
{
	return (struct numbers){ x.re * scale, x.im * scale };
}

INLINE struct numbers products(struct numbers a, struct numbers b)
{
	return (struct numbers){ a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re };
}

/* @x - @a @b */
INLINE struct numbers less_products(struct numbers x, struct numbers a, struct numbers b)
{
	return (struct numbers){ x.re - a.re * b.re + a.im * b.im,
				 x.im - a.re * b.im - a.im * b.re };
}

/* What LAPACK chooses pivots by. */
INLINE vreal rough_magnitudes(struct numbers x)
{
	return magnitudes(x.re) + magnitudes(x.im);
}

INLINE struct numbers quotients(struct numbers a, struct numbers b)
{
	vwhole size = greater(sizes_of(b.re), sizes_of(b.im));
	vwhole infinite = size == sizes_of(all(INFINITY));
	vreal scale = scales_for(size), squares;

	/* With @b below one, nothing on the way is larger than the quotient. */
	scale *= CHOOSE(rough_magnitudes(a) > 1, all(0.25f), all(1));
	scale = CHOOSE(infinite, all(0), scale);
	b = either(infinite, real_number(1), scaled(b, scale));
	a = products(scaled(a, scale), conjugates(b));
	squares = b.re * b.re + b.im * b.im;
	return (struct numbers){ a.re / squares, a.im / squares };
}

/*
 * The next few are for code that serves both kinds of number. With a constant @is_complex that is
 * false, no imaginary part is read or written, and so none is computed.
 */
INLINE struct numbers get_parts(const real *re, const real *im, bool is_complex)
{
	return is_complex ? (struct numbers){ AT(re), AT(im) } : (struct numbers){ AT(re), all(0) };
}

INLINE struct numbers get_term(const real *at, int64_t plane, bool is_complex)
{
	return get_parts(at, at + plane, is_complex);
}

INLINE void put_term(real *at, int64_t plane, struct numbers x, bool is_complex)
{
	AT(at) = x.re;
	if (is_complex)
		AT(at + plane) = x.im;
}

INLINE struct numbers less_term(struct numbers x, struct numbers a, struct numbers b,
				bool is_complex)
{
	return is_complex ? less_products(x, a, b) : (struct numbers){ x.re - a.re * b.re, all(0) };
}

INLINE struct numbers over(struct numbers a, struct numbers b, bool is_complex)
{
	return is_complex ? quotients(a, b) : (struct numbers){ a.re / b.re, all(0) };
}

/* The vectors of a line from the one that holds @first. */
struct span {
	int64_t first;
	int64_t length;
	int64_t plane;
};

/* @x -= @factor @v */
INLINE void take_multiple(real *x, struct numbers factor, const real *v, struct span span)
{
	for (int64_t i = vector_of(span.first); i < span.length; i += LANES)
		put_numbers(x + i, span.plane,
			    less_products(numbers_at(x + i, span.plane), factor,
					  numbers_at(v + i, span.plane)));
}

/* The sum of the conjugates of @v times @x, in every lane. */
INLINE struct numbers inner_product(const real *v, const real *x, struct span span)
{
	vreal sums[4] = { 0 };

	for (int64_t i = vector_of(span.first); i < span.length; i += LANES) {
		struct numbers a = numbers_at(v + i, span.plane), b = numbers_at(x + i, span.plane);

		sums[0] += a.re * b.re;
		sums[1] += a.im * b.im;
		sums[2] += a.re * b.im;
		sums[3] += a.im * b.re;
	}
	return (struct numbers){ sum_of(sums[0] + sums[1]), sum_of(sums[2] - sums[3]) };
}

#endif
