/* SPDX-License-Identifier: MIT */
/*
 * SVD. Lines are rows. The first side's reflectors work along lines, and the second side's across
 * them; one pass over the matrix serves a reflector of each.
 */
#ifndef TSR_ENGINES_FACTOR_SVD_H
#define TSR_ENGINES_FACTOR_SVD_H

#include "engines/factor/jacobi.h"
#include "engines/factor/spectrum.h"

static struct tsr_needs measure_svd(struct tsr_problem *problem)
{
	return measure_spectrum(problem, 2);
}

static void load_square(const struct tsr_work *work, int64_t step, int64_t piece)
{
	int64_t n = work->problem.rows, pitch = work->problem.pitch;
	struct range rows = piece_of(n, STRIP, piece);

	load_lines(work, square_of(work, 0) + rows.first * pitch, pitch,
		   from(work->operands[0], rows.first, 0), rows.count, n);
	for (int64_t i = rows.first; i < rows.first + rows.count; i++)
		AT(square_of(work, 1) + i * pitch + vector_of(n - 1)) = all(0);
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

	if (made.beta * made.beta < EPSILON * EPSILON * EPSILON * EPSILON)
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

static void bidiagonalise(const struct tsr_work *work, int64_t step, int64_t piece)
{
	int64_t n = work->problem.rows, k = step / 2, index = (k + 1) / STRIP + piece;
	struct range strip = piece_of(n, STRIP, index);
	int64_t first = tsr_most(strip.first, k + 1), end = strip.first + strip.count;

	if (step % 2) {
		real *sums = line_of(work, SUMS + index);

		fill(sums + vector_of(k), n - vector_of(k), 0);
		for (; first + FEW <= end; first += FEW)
			update_lines(work, k, first, FEW, sums);
		for (; first < end; first++)
			update_lines(work, k, first, 1, sums);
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
