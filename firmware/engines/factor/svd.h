/* SPDX-License-Identifier: MIT */
/*
 * SVD. Lines are rows. The first side's reflectors work along lines, and the second side's across
 * them; one pass over the matrix serves a reflector of each.
 */
#ifndef TSR_ENGINES_FACTOR_SVD_H
#define TSR_ENGINES_FACTOR_SVD_H

#include "engines/factor/jacobi.h"
#include "engines/factor/spectrum.h"

#define FAINT (EPSILON * EPSILON * EPSILON * EPSILON) /* a square, far below rounding */

static struct tsr_needs measure_svd(struct tsr_problem *problem)
{
	return measure_spectrum(problem, 2);
}

static void load_square(const struct tsr_work *work, int64_t step, int64_t piece)
{
	int64_t n = work->problem.rows, pitch = work->problem.pitch;
	struct range rows = piece_of(n, STRIP, piece);

	for (int part = 0; part < work->problem.planes; part++) {
		int64_t start = rows.first * pitch + part * work->problem.plane;

		load_lines(work, square_of(work, 0) + start, pitch,
			   from(part_of(work, 0, part), rows.first, 0), rows.count, n);
		for (int64_t i = 0; i < rows.count; i++)
			AT(square_of(work, 1) + start + i * pitch + vector_of(n - 1)) = all(0);
	}
	note_largest(work, rows, piece);
}

/*
 * Makes the reflector across the lines from @k on, and applies it to that line. The sums have the
 * later ones times its tail, not yet divided. Where they may have underflowed, the tail is dropped.
 */
static void reflect_across(const struct tsr_work *work, int64_t k)
{
	int64_t n = work->problem.rows, pitch = work->problem.pitch;
	real *line = square_of(work, 0) + k * pitch, *v = square_of(work, 1) + (k - 1) * pitch;
	real *pending = line_of(work, PENDING), alpha = v[k], factor;
	struct reflector made = make_reflector(v, v, k, n);

	if (made.beta * made.beta < FAINT)
		made = (struct reflector){ 0, alpha };
	factor = made.tau != 0 ? 1 / (alpha - made.beta) : 0;
	for (int64_t i = vector_of(k); i < n; i += LANES) {
		vreal sum = all(0);

		for (int64_t strip = k / STRIP; strip * STRIP < n; strip++)
			sum += AT(line_of(work, SUMS + strip) + i);
		AT(pending + i) = made.tau * (AT(line + i) + factor * sum);
		AT(line + i) -= AT(pending + i);
	}
	doubles_of(work, BESIDE)[k - 1] = made.beta;
	line_of(work, TAUS + 1)[k - 1] = made.tau;
}

/* Applies the last reflector of each side to @count lines, and adds them to @sums for the next. */
INLINE void update_lines(const struct tsr_work *work, int64_t k, int64_t first, int count,
			 real *sums)
{
	const int64_t n = work->problem.rows, pitch = work->problem.pitch;
	const real *u = square_of(work, 0) + k * pitch, *pending = line_of(work, PENDING);
	real *lines = square_of(work, 0) + first * pitch;
	real *heads = square_of(work, 1) + k * pitch + first;
	vreal weights[FEW], dots[FEW] = { 0 };

	UNROLL
	for (int j = 0; j < count; j++)
		weights[j] = all(k ? heads[j - pitch] : 0);
	for (int64_t i = vector_of(k); i < n; i += LANES) {
		vreal change = AT(pending + i), along = AT(u + i);

		UNROLL
		for (int j = 0; j < count; j++) {
			vreal x = AT(lines + j * pitch + i) - weights[j] * change;

			AT(lines + j * pitch + i) = x;
			dots[j] += x * along;
		}
	}
	UNROLL
	for (int j = 0; j < count; j++) {
		dots[j] = sum_of(dots[j]) * line_of(work, TAUS)[k];
		weights[j] = lines[j * pitch + k] - dots[j];
		heads[j] = weights[j][0];
	}
	if (first == k + 1)
		weights[0] = all(0);
	for (int64_t i = vector_of(k); i < n; i += LANES) {
		vreal sum = AT(sums + i), along = AT(u + i);

		UNROLL
		for (int j = 0; j < count; j++) {
			vreal x = AT(lines + j * pitch + i) - dots[j] * along;

			AT(lines + j * pitch + i) = x;
			sum += weights[j] * x;
		}
		AT(sums + i) = sum;
	}
}

/* These two are the same for complex matrices. A reflector across is made of conjugates. */
static void next_complex(const struct tsr_work *work, int64_t k)
{
	const int64_t n = work->problem.rows, pitch = work->problem.pitch,
		      plane = work->problem.plane;
	real *line = square_of(work, 0) + k * pitch, *pending = line_of(work, PENDING);
	struct span span = { k, n, plane };

	if (k) {
		real *v = square_of(work, 1) + (k - 1) * pitch,
		     *tau = line_of(work, TAUS + 1) + k - 1;
		struct numbers alpha = number_at(v + k, plane), factor = real_number(0);
		real beta = make_complex_reflector(v, v, tau, span);

		alpha.re -= beta;
		if (beta * beta < FAINT)
			put_number(tau, plane, factor);
		if (tau[0] != 0)
			factor = quotients(real_number(-1), alpha);
		for (int64_t i = vector_of(k); i < n; i += LANES)
			put_numbers(pending + i, plane, numbers_at(line + i, plane));
		for (int64_t strip = k / STRIP; strip * STRIP < n; strip++)
			take_multiple(pending, factor, line_of(work, SUMS + strip), span);
		for (int64_t i = vector_of(k); i < n; i += LANES)
			put_numbers(
				pending + i, plane,
				products(number_at(tau, plane), numbers_at(pending + i, plane)));
		take_multiple(line, real_number(1), pending, span);
		doubles_of(work, BESIDE)[k - 1] = beta;
	}
	doubles_of(work, DIAGONAL)[k] =
		make_complex_reflector(line, line, line_of(work, TAUS) + k, span);
}

static void update_complex(const struct tsr_work *work, int64_t k, int64_t first, int64_t end,
			   real *sums)
{
	const int64_t pitch = work->problem.pitch, plane = work->problem.plane;
	const struct numbers tau = conjugates(number_at(line_of(work, TAUS) + k, plane));
	const real *u = square_of(work, 0) + k * pitch;
	real *heads = square_of(work, 1) + k * pitch;
	struct span span = { k, work->problem.rows, plane };

	for (int64_t j = first; j < end; j++) {
		real *line = square_of(work, 0) + j * pitch;
		struct numbers head;

		if (k)
			take_multiple(line, conjugates(number_at(heads - pitch + j, plane)),
				      line_of(work, PENDING), span);
		take_multiple(line, products(tau, inner_product(u, line, span)), u, span);
		head = conjugates(number_at(line + k, plane));
		put_number(heads + j, plane, head);
		if (j > k + 1)
			take_multiple(sums, scaled(head, all(-1)), line, span);
	}
}

static void bidiagonalise(const struct tsr_work *work, int64_t step, int64_t piece)
{
	int64_t n = work->problem.rows, k = step / 2, index = (k + 1) / STRIP + piece;
	struct range strip = piece_of(n, STRIP, index);
	int64_t first = tsr_most(strip.first, k + 1), end = strip.first + strip.count;

	if (step % 2) {
		real *sums = line_of(work, SUMS + index);

		fill(sums + vector_of(k), work->problem.plane + n - vector_of(k), 0);
		if (work->problem.plane) {
			update_complex(work, k, first, end, sums);
			return;
		}
		for (; first + FEW <= end; first += FEW)
			update_lines(work, k, first, FEW, sums);
		for (; first < end; first++)
			update_lines(work, k, first, 1, sums);
	} else if (work->problem.plane) {
		next_complex(work, k);
	} else {
		real *line = square_of(work, 0) + k * work->problem.pitch;
		struct reflector made;

		if (k)
			reflect_across(work, k);
		made = make_reflector(line, line, k, n);
		doubles_of(work, DIAGONAL)[k] = made.beta;
		line_of(work, TAUS)[k] = made.tau;
	}
}

static struct tsr_stage_size size_svd_bases(const struct tsr_problem *problem, int64_t step)
{
	return size_bases(problem, 2);
}

static void make_svd_bases(const struct tsr_work *work, int64_t step, int64_t piece)
{
	make_bases(work, 2, step, piece);
}

static struct tsr_stage_size size_svd_iteration(const struct tsr_problem *problem, int64_t step)
{
	return size_iteration(problem, 2);
}

static void iterate_svd(const struct tsr_work *work, int64_t step, int64_t piece)
{
	run_iteration(work, 2, step, piece);
}

static void store_svd(const struct tsr_work *work, int64_t step, int64_t piece)
{
	store_spectrum(work, 2, piece);
}

static void svd_in_lanes(const struct tsr_work *work)
{
	load_lanes(work, 0, (vreal *)work->memory, work->problem.rows, work->problem.rows);
	diagonalise_lanes(work, 2);
}

static const struct tsr_method svd_method = {
	measure_svd,
	svd_in_lanes,
	{
		{ size_by_rows, load_square },
		{ size_by_rows, scale_matrix },
		{ size_reduction, bidiagonalise },
		{ size_svd_bases, make_svd_bases },
		{ size_svd_iteration, iterate_svd },
		{ size_by_rows, store_svd },
	},
};

#endif
