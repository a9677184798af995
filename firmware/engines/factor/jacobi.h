/* SPDX-License-Identifier: MIT */
/*
 * EIGH and SVD of matrices side by side, by Jacobi's method, in which all lanes take the same path.
 * For the SVD, a rotation of two rows first makes their block symmetric, as Kogbetliantz did.
 */
#ifndef TSR_ENGINES_FACTOR_JACOBI_H
#define TSR_ENGINES_FACTOR_JACOBI_H

#include "engines/factor/lanes.h"

#ifndef MAX_SWEEPS
#define MAX_SWEEPS 24 /* it converges quadratically, in a third of these */
#endif

struct turns {
	vreal c;
	vreal s;
};

INLINE void rotate_lanes(vreal *x, vreal *y, int64_t step, int64_t count, struct turns turns)
{
	for (int64_t i = 0; i < count * step; i += step) {
		vreal a = x[i], b = y[i];

		x[i] = turns.c * a - turns.s * b;
		y[i] = turns.s * a + turns.c * b;
	}
}

/* Both of @c and @s may be as small as EPSILON cubed, whose square would be subnormal. */
INLINE struct turns turns_where(vwhole mask, vreal c, vreal s)
{
	vreal length;

	c *= 1 / EPSILON;
	s *= 1 / EPSILON;
	length = roots(c * c + s * s);
	return (struct turns){ CHOOSE(mask, c / length, all(1)), CHOOSE(mask, s / length, all(0)) };
}

/* Clears elements (@p, @q) and (@q, @p) where they matter, and tells if they did in any lane. */
INLINE bool clear_pair(vreal *a, vreal *vectors, int64_t n, int64_t p, int64_t q, int sides)
{
	const real least = EPSILON * EPSILON / 4;
	vreal pp = a[p * n + p], pq = a[p * n + q], qp = a[q * n + p], qq = a[q * n + q];
	vwhole matters = pq * pq + qp * qp > least * (magnitudes(pp * qq) + least);
	struct turns first, left, right;
	vreal gap, side, moved;

	if (!any_lane((vu32)matters))
		return false;
	if (sides == 2) {
		vreal skew = pq - qp;

		first = turns_where(matters & (magnitudes(skew) > least * EPSILON), pp + qq, skew);
		rotate_lanes(&pp, &qp, 1, 1, first);
		rotate_lanes(&pq, &qq, 1, 1, first);
	}
	gap = qq - pp;
	side = magnitudes(gap) + roots(gap * gap + 4 * pq * pq) + least * EPSILON;
	gap = with_signs(all(2), gap) * pq;
	left = right = turns_where(matters, side, gap);
	moved = CHOOSE(matters, gap / side * pq, all(0));
	if (sides == 2)
		left = (struct turns){ first.c * right.c - first.s * right.s,
				       first.s * right.c + first.c * right.s };
	rotate_lanes(a + p * n, a + q * n, 1, n, left);
	rotate_lanes(a + p, a + q, n, n, right);
	a[p * n + p] = pp - moved;
	a[q * n + q] = qq + moved;
	a[p * n + q] = CHOOSE(matters, all(0), a[p * n + q]);
	a[q * n + p] = CHOOSE(matters, all(0), a[q * n + p]);
	for (int i = 0; vectors && i < sides; i++, vectors += n * n)
		rotate_lanes(vectors + p * n, vectors + q * n, 1, n, i ? right : left);
	return true;
}

/* Returns the scale. A matrix that has none becomes zero. */
static vreal scale_lanes(vreal *a, int64_t count)
{
	vwhole size = { 0 };
	vreal scale;

	for (int64_t i = 0; i < count; i++)
		size = greater(size, sizes_of(a[i]));
	scale = scales_for(size);
	for (int64_t i = 0; i < count; i++)
		a[i] = CHOOSE(scale > 0, a[i] * scale, all(0));
	return scale;
}

/* The lanes of a scaled matrix that have more than a rounding error off the diagonal. */
static vwhole unfinished_lanes(const vreal *a, int64_t n)
{
	vwhole left = { 0 };

	for (int64_t i = 0; i < n * n; i++) {
		if (i % (n + 1))
			left |= magnitudes(a[i]) > EPSILON;
	}
	return left;
}

static void sort_lanes(vreal *values, vreal *vectors, int64_t n, int sides)
{
	for (int64_t i = 0; i < n; i++) {
		for (int64_t j = i + 1; j < n; j++) {
			vwhole before = sides == 1 ? values[j] < values[i] : values[j] > values[i];

			exchange_where(before, values + i, values + j, 1);
			for (int k = 0; vectors && k < sides; k++)
				exchange_where(before, vectors + (k * n + i) * n,
					       vectors + (k * n + j) * n, n);
		}
	}
}

/* The matrix is at the start of the memory. */
INLINE void diagonalise_lanes(const struct tsr_work *work, int sides)
{
	int64_t n = work->problem.rows;
	vreal *a = (vreal *)work->memory, *values = a + n * n;
	vreal *vectors = work->problem.vectors ? values + n : NULL, scale = scale_lanes(a, n * n);
	bool changed = true;

	for (int i = 0; vectors && i < sides; i++)
		make_identities(vectors + i * n * n, n, n);
	for (int sweep = 0; changed && sweep < MAX_SWEEPS; sweep++) {
		changed = false;
		for (int64_t p = 0; p < n; p++) {
			for (int64_t q = p + 1; q < n; q++)
				changed |= clear_pair(a, vectors, n, p, q, sides);
		}
	}
	if (changed)
		scale = CHOOSE(unfinished_lanes(a, n), all(NAN), scale);
	for (int64_t i = 0; i < n; i++) {
		vreal value = a[i * n + i], sign = all(1);

		if (sides == 2)
			sign = with_signs(sign, value);
		values[i] = value * sign / scale;
		for (int64_t j = 0; vectors && j < n; j++) {
			vectors[i * n + j] *= CHOOSE(scale > 0, sign, scale);
			if (sides == 2)
				vectors[(n + i) * n + j] *= CHOOSE(scale > 0, all(1), scale);
		}
	}
	sort_lanes(values, vectors, n, sides);
	store_lanes(work, 1, values, 1, n);
	for (int i = 0; vectors && i < sides; i++)
		store_lanes(work, 2 + i, vectors + i * n * n, n, n);
}

#endif
