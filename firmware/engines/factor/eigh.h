/* SPDX-License-Identifier: MIT */
/* EIGH. Both triangles are kept, so that strips of columns can be worked on apart. */
#ifndef TSR_ENGINES_FACTOR_EIGH_H
#define TSR_ENGINES_FACTOR_EIGH_H

#include "engines/factor/jacobi.h"
#include "engines/factor/spectrum.h"

static struct tsr_needs measure_eigh(struct tsr_problem *problem)
{
	return measure_spectrum(problem, 1);
}

static void load_symmetric(const struct tsr_work *work, int64_t step, int64_t piece)
{
	int64_t n = work->problem.rows, pitch = work->problem.pitch;
	struct range rows = piece_of(n, STRIP, piece);
	int64_t end = rows.first + rows.count;
	real *a = square_of(work, 0), *first = a + rows.first * pitch;

	load_lines(work, first, pitch, from(work->operands[0], rows.first, 0), rows.count, end);
	if (end < n)
		load_lines(work, first + end, pitch,
			   turned(from(work->operands[0], end, rows.first)), rows.count, n - end);
	for (int64_t i = rows.first; i < end; i++) {
		for (int64_t j = i + 1; j < end; j++)
			a[i * pitch + j] = a[j * pitch + i];
	}
	note_largest(work, rows, piece);
}

/* The last reflector v changes the matrix by -(v w' + w v'). Finds w, and applies that to line @k. */
static void next_symmetric(const struct tsr_work *work, int64_t k)
{
	int64_t n = work->problem.rows, pitch = work->problem.pitch;
	real *line = square_of(work, 0) + k * pitch, *taus = line_of(work, TAUS);
	struct reflector made;

	if (k) {
		const real *v = line - pitch, *sums = line_of(work, SUMS);
		real *w = line_of(work, PENDING), tau = taus[k - 1], head;
		vreal along = all(0);

		for (int64_t i = vector_of(k); i < n; i += LANES)
			along += AT(sums + i) * AT(v + i);
		along = sum_of(along) * (tau / 2);
		head = tau * (sums[k] - along[0]);
		for (int64_t i = vector_of(k); i < n; i += LANES) {
			AT(w + i) = tau * (AT(sums + i) - along * AT(v + i));
			AT(line + i) -= AT(w + i) + head * AT(v + i);
		}
	}
	doubles_of(work, DIAGONAL)[k] = line[k];
	if (k + 1 == n)
		return;
	made = make_reflector(line, line, k + 1, n);
	doubles_of(work, BESIDE)[k] = made.beta;
	taus[k] = made.tau;
}

/* One pass over the lines after @k applies the last reflector, and multiplies them by the new one. */
INLINE void update_symmetric(const struct tsr_work *work, int64_t k, int64_t column, int width)
{
	const int64_t n = work->problem.rows, pitch = work->problem.pitch;
	real *u = square_of(work, 0) + k * pitch, *line = u + pitch + column;
	const real *w = line_of(work, PENDING), *v = k ? u - pitch : w;
	vreal vs[WIDE], ws[WIDE], sums[WIDE] = { 0 };

	UNROLL
	for (int j = 0; j < width; j++) {
		vs[j] = AT(v + column + j * LANES);
		ws[j] = AT(w + column + j * LANES);
	}
	for (int64_t i = k + 1; i < n; i++, line += pitch) {
		vreal by_w = all(v[i]), by_v = all(w[i]), weight = all(u[i]);

		UNROLL
		for (int j = 0; j < width; j++) {
			vreal x = AT(line + j * LANES) - by_w * ws[j] - by_v * vs[j];

			AT(line + j * LANES) = x;
			sums[j] += weight * x;
		}
	}
	UNROLL
	for (int j = 0; j < width; j++)
		AT(line_of(work, SUMS) + column + j * LANES) = sums[j];
}

static void tridiagonalise(const struct tsr_work *work, int64_t step, int64_t piece)
{
	int64_t k = step / 2;
	struct range strip = piece_of(work->problem.rows, STRIP, (k + 1) / STRIP + piece);
	int64_t column = tsr_most(strip.first, vector_of(k + 1)), end = strip.first + strip.count;

	if (step % 2 == 0) {
		next_symmetric(work, k);
		return;
	}
	for (; column + (WIDE - 1) * LANES < end; column += WIDE * LANES)
		update_symmetric(work, k, column, WIDE);
	for (; WIDE > 2 && column + LANES < end; column += 2 * LANES)
		update_symmetric(work, k, column, 2);
	if (column < end)
		update_symmetric(work, k, column, 1);
}

static struct tsr_stage_size size_eigh_basis(const struct tsr_problem *problem, int64_t step)
{
	return size_bases(problem, 1);
}

static void make_eigh_basis(const struct tsr_work *work, int64_t step, int64_t piece)
{
	make_bases(work, 1, step, piece);
}

static struct tsr_stage_size size_eigh_iteration(const struct tsr_problem *problem, int64_t step)
{
	return size_iteration(problem, 1);
}

static void iterate_eigh(const struct tsr_work *work, int64_t step, int64_t piece)
{
	run_iteration(work, 1, step, piece);
}

static void store_eigh(const struct tsr_work *work, int64_t step, int64_t piece)
{
	store_spectrum(work, 1, piece);
}

static void eigh_in_lanes(const struct tsr_work *work)
{
	int64_t n = work->problem.rows;
	vreal *a = (vreal *)work->memory;

	load_lanes(work, 0, a, n, n);
	for (int64_t i = 0; i < n; i++) {
		for (int64_t j = i + 1; j < n; j++)
			a[i * n + j] = a[j * n + i];
	}
	diagonalise_lanes(work, 1);
}

static const struct tsr_method eigh_method = {
	measure_eigh,
	eigh_in_lanes,
	{
		{ size_by_rows, load_symmetric },
		{ size_by_rows, scale_matrix },
		{ size_reduction, tridiagonalise },
		{ size_eigh_basis, make_eigh_basis },
		{ size_eigh_iteration, iterate_eigh },
		{ size_by_rows, store_eigh },
	},
};

#endif
