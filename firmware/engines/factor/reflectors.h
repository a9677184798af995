/* SPDX-License-Identifier: MIT */
/*
 * Householder's reflectors, I - tau v v'. A line holds v: zeros, a one at its head, and a tail.
 * Many are applied to a few lines at a time, which stay in the first-level cache.
 */
#ifndef TSR_ENGINES_FACTOR_REFLECTORS_H
#define TSR_ENGINES_FACTOR_REFLECTORS_H

#include "engines/factor/numbers.h"

#define FEW 4 /* lines */
#define BASIS_PIECE ((int64_t)2 * FEW)
#define BASIS_STEP ((int64_t)1 << 18) /* elements of reflectors */

/* A sum of squares within this factor of one has lost nothing to underflow or overflow. */
#define SAFE_SQUARES (REAL_BITS == 32 ? 1e24 : 1e240)

struct reflector {
	real tau;
	real beta; /* what becomes of the head */
};

INLINE vreal tail_at(const real *x, int64_t i, int64_t head)
{
	return CHOOSE(positions(i) > (whole)head, AT(x + i), all(0));
}

INLINE real tail_squares(const real *x, int64_t head, int64_t length, real scale)
{
	vreal sum = tail_at(x, vector_of(head), head) * scale;

	sum *= sum;
	for (int64_t i = vector_of(head) + LANES; i < length; i += LANES)
		sum += (AT(x + i) * scale) * (AT(x + i) * scale);
	return sum_of(sum)[0];
}

/* Writes to @v, which may be @x, the reflector that clears @x after @head. */
APART struct reflector make_reflector(real *v, const real *x, int64_t head, int64_t length)
{
	real alpha = x[head], tail = tail_squares(x, head, length, 1), scale = 1, factor = 0;
	struct reflector made = { 0, alpha };
	int64_t first = vector_of(head);
	bool clear = false;

	if (!(tail > (real)(1 / SAFE_SQUARES) && tail + alpha * alpha < (real)SAFE_SQUARES)) {
		vwhole size = { 0 };

		for (int64_t i = first; i < length; i += LANES)
			size = greater(size, sizes_of(tail_at(x, i, head)));
		size = greatest_of(size);
		clear = !size[0];
		scale = clear ? 1 : scales_for(greater(size, sizes_of(all(alpha))))[0];
		alpha *= scale;
		tail = tail_squares(x, head, length, scale);
	}
	if (!clear) {
		real beta = -with_signs(all(ROOT(tail + alpha * alpha)), all(alpha))[0];

		made = (struct reflector){ (beta - alpha) / beta, beta / scale };
		factor = 1 / (alpha - beta);
	}
	AT(v + first) = CHOOSE(positions(first) == (whole)head, all(1),
			       tail_at(x, first, head) * scale * factor);
	for (int64_t i = first + LANES; i < length; i += LANES)
		AT(v + i) = AT(x + i) * scale * factor;
	fill(v, first, 0);
	return made;
}

/* As LAPACK's larfg, whose beta is real, and whose adjoint does the clearing. Returns beta. */
APART real make_complex_reflector(real *v, const real *x, real *tau, struct span span)
{
	int64_t head = span.first, plane = span.plane;
	struct numbers alpha = number_at(x + head, plane), factor = real_number(0);
	vwhole size = sizes_of(alpha.im);
	real beta = alpha.re[0], scale = 1;

	for (int64_t i = vector_of(head); i < span.length; i += LANES)
		size = greater(size, greater(sizes_of(tail_at(x, i, head)),
					     sizes_of(tail_at(x + plane, i, head))));
	size = greatest_of(size);
	put_number(tau, plane, factor);
	if (size[0]) {
		vreal length;

		scale = scales_for(greater(size, sizes_of(alpha.re)))[0];
		alpha = scaled(alpha, all(scale));
		length = alpha.re * alpha.re + alpha.im * alpha.im +
			 tail_squares(x, head, span.length, scale) +
			 tail_squares(x + plane, head, span.length, scale);
		length = with_signs(all(ROOT(length[0])), alpha.re);
		alpha.re += length;
		put_number(tau, plane, (struct numbers){ alpha.re / length, alpha.im / length });
		factor = scaled(conjugates(alpha), 1 / (alpha.re * alpha.re + alpha.im * alpha.im));
		beta = -length[0] / scale;
	}
	for (int64_t i = vector_of(head); i < span.length; i += LANES) {
		struct numbers tail = { tail_at(x, i, head), tail_at(x + plane, i, head) };

		put_numbers(v + i, plane,
			    either(positions(i) == (whole)head, real_number(1),
				   products(scaled(tail, all(scale)), factor)));
	}
	fill(v, vector_of(head), 0);
	fill(v + plane, vector_of(head), 0);
	return beta;
}

/* Reflector k is line k of @lines, and has its head at k + @shift. */
struct reflectors {
	real *lines;
	real *taus;
	int64_t pitch;
	int64_t plane;
	int64_t length;
	int64_t shift;
	bool adjoint; /* is what is applied */
};

/* Each pass applies one reflector, and takes the products with the next. */
INLINE void reflect_few(const struct reflectors *r, real *lines, int count, int64_t k, int64_t last)
{
	const int64_t pitch = r->pitch, length = r->length, step = last < k ? -1 : 1;
	const real *v = r->lines + k * pitch;
	vreal sums[FEW] = { 0 }, factors[FEW];

	for (int64_t i = vector_of(k + r->shift); i < length; i += LANES) {
		UNROLL
		for (int j = 0; j < count; j++)
			sums[j] += AT(lines + j * pitch + i) * AT(v + i);
	}
	for (;; k += step) {
		int64_t following = k == last ? k : k + step;
		const real *next = r->lines + following * pitch;

		UNROLL
		for (int j = 0; j < count; j++) {
			factors[j] = sum_of(sums[j]) * r->taus[k];
			sums[j] = all(0);
		}
		for (int64_t i = vector_of(tsr_least(k, following) + r->shift); i < length;
		     i += LANES) {
			vreal now = AT(v + i), then = AT(next + i);

			UNROLL
			for (int j = 0; j < count; j++) {
				vreal x = AT(lines + j * pitch + i) - factors[j] * now;

				AT(lines + j * pitch + i) = x;
				sums[j] += x * then;
			}
		}
		if (k == last)
			return;
		v = next;
	}
}

static void reflect_complex(const struct reflectors *r, real *lines, int64_t count, int64_t k,
			    int64_t last)
{
	for (int64_t step = last < k ? -1 : 1; k != last + step; k += step) {
		struct span span = { k + r->shift, r->length, r->plane };
		struct numbers tau = number_at(r->taus + k, r->plane), factors[FEW];
		const real *v = r->lines + k * r->pitch;

		if (r->adjoint)
			tau = conjugates(tau);
		for (int64_t j = 0; j < count; j++)
			factors[j] = products(tau, inner_product(v, lines + j * r->pitch, span));
		for (int64_t j = 0; j < count; j++)
			take_multiple(lines + j * r->pitch, factors[j], v, span);
	}
}

/* Applies reflectors @first to @last, in that order, which may be backwards, to a FEW lines. */
APART void reflect(const struct reflectors *r, real *lines, int64_t count, int64_t first,
		   int64_t last)
{
	if (r->plane) {
		reflect_complex(r, lines, count, first, last);
		return;
	}
	if (count == FEW)
		reflect_few(r, lines, FEW, first, last);
	if (count & 2)
		reflect_few(r, lines, 2, first, last);
	if (count & 1)
		reflect_few(r, lines + (count - 1) * r->pitch, 1, first, last);
}

INLINE int64_t basis_step(int64_t length)
{
	return tsr_most(BASIS_STEP / length, 2);
}

/* The stage that makes the first @columns of the product of @count reflectors. */
static struct tsr_stage_size size_basis(const struct tsr_problem *problem, int64_t count)
{
	int64_t length = problem->rows, columns = problem->columns;
	int64_t each = tsr_least(basis_step(length), count + 1);

	return (struct tsr_stage_size){
		tsr_most(tsr_pieces(count, each), 1), tsr_pieces(columns, BASIS_PIECE),
		product_cost(problem, each * columns * (length + 4 * LANES))
	};
}

/* A reflector leaves alone the columns of the identity that come before its head. */
static void make_basis(const struct reflectors *r, real *basis, int64_t columns, int64_t count,
		       int64_t step, int64_t piece)
{
	struct range lines = piece_of(columns, BASIS_PIECE, piece);
	int64_t each = basis_step(r->length), end = lines.first + lines.count;
	int64_t last = tsr_most(count - (step + 1) * each, 0);

	for (int64_t j = lines.first; !step && j < end; j++) {
		for (int64_t i = 0; i < r->plane + r->length; i += LANES)
			AT(basis + j * r->pitch + i) =
				CHOOSE(positions(i) == (whole)j, all(1), all(0));
	}
	for (int64_t j = lines.first; j < end; j += FEW) {
		int64_t few = tsr_least(FEW, end - j);
		int64_t first = tsr_least(count - step * each, j + few - r->shift) - 1;

		if (first >= last)
			reflect(r, basis + j * r->pitch, few, first, last);
	}
}

#endif
