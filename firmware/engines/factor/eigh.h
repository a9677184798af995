/* SPDX-License-Identifier: MIT */
/* EIGH. Lines are whole columns, so that strips of the matrix can be worked on apart. */
#ifndef TSR_ENGINES_FACTOR_EIGH_H
#define TSR_ENGINES_FACTOR_EIGH_H

#include "engines/factor/jacobi.h"
#include "engines/factor/spectrum.h"

static struct tsr_needs measure_eigh(struct tsr_problem *problem)
{
	return measure_spectrum(problem, 1);
}

/* Before the diagonal a column is the conjugate of a row, which for @part one is its negative. */
static void load_triangles(const struct tsr_work *work, struct range lines, int part)
{
	int64_t n = work->problem.rows, pitch = work->problem.pitch,
		end = lines.first + lines.count;
	real *a = square_of(work, 0) + part * work->problem.plane, *first = a + lines.first * pitch;
	struct tsr_grid source = part_of(work, 0, part);

	load_lines(work, first, pitch, from(source, lines.first, 0), lines.count, end);
	if (end < n)
		load_lines(work, first + end, pitch, turned(from(source, end, lines.first)),
			   lines.count, n - end);
	for (int64_t i = lines.first; i < end; i++) {
		real *line = a + i * pitch;

		for (int64_t j = i + 1; j < end; j++)
			line[j] = a[j * pitch + i];
		for (int64_t j = 0; part && j <= i; j += LANES)
			AT(line + j) =
				CHOOSE(positions(j) < (whole)i, -AT(line + j), tail_at(line, j, i));
	}
}

static void load_symmetric(const struct tsr_work *work, int64_t step, int64_t piece)
{
	struct range lines = piece_of(work->problem.rows, STRIP, piece);

	for (int part = 0; part < work->problem.planes; part++)
		load_triangles(work, lines, part);
	note_largest(work, lines, piece);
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

/* These two are the same for complex matrices, where a piece has a strip of lines. */
static void next_hermitian(const struct tsr_work *work, int64_t k)
{
	const struct tsr_problem *p = &work->problem;
	real *line = square_of(work, 0) + k * p->pitch, *taus = line_of(work, TAUS);
	real *sums = line_of(work, SUMS), *w = line_of(work, PENDING);
	struct span span = { k, p->rows, p->plane };

	if (k) {
		struct numbers tau = number_at(taus + k - 1, p->plane);
		const real *v = line - p->pitch;

		for (int64_t i = vector_of(k); i < p->rows; i += LANES)
			put_numbers(w + i, p->plane, products(tau, numbers_at(sums + i, p->plane)));
		take_multiple(w, scaled(products(tau, inner_product(w, v, span)), all(0.5f)), v,
			      span);
		take_multiple(line, conjugates(number_at(w + k, p->plane)), v, span);
		take_multiple(line, real_number(1), w, span);
		put_number(sums + k, p->plane, real_number(0));
	}
	doubles_of(work, DIAGONAL)[k] = line[k];
	if (++span.first < p->rows)
		doubles_of(work, BESIDE)[k] = make_complex_reflector(line, line, taus + k, span);
}

static void update_hermitian(const struct tsr_work *work, int64_t k, int64_t first, int64_t end)
{
	const int64_t plane = work->problem.plane, pitch = work->problem.pitch;
	const real *u = square_of(work, 0) + k * pitch, *w = line_of(work, PENDING);
	const real *v = k ? u - pitch : w;
	struct span span = { k + 1, work->problem.rows, plane };

	for (int64_t j = first; j < end; j++) {
		struct numbers by_v = conjugates(number_at(w + j, plane));
		struct numbers by_w = conjugates(number_at(v + j, plane));
		real *line = square_of(work, 0) + j * pitch;

		for (int64_t i = vector_of(k + 1); i < span.length; i += LANES) {
			struct numbers x = numbers_at(line + i, plane);

			x = less_products(x, by_v, numbers_at(v + i, plane));
			put_numbers(line + i, plane,
				    less_products(x, by_w, numbers_at(w + i, plane)));
		}
		put_number(line_of(work, SUMS) + j, plane, inner_product(line, u, span));
	}
}

static void tridiagonalise(const struct tsr_work *work, int64_t step, int64_t piece)
{
	int64_t k = step / 2;
	struct range strip = piece_of(work->problem.rows, STRIP, (k + 1) / STRIP + piece);
	int64_t column = tsr_most(strip.first, vector_of(k + 1)), end = strip.first + strip.count;

	if (step % 2 == 0) {
		(work->problem.plane ? next_hermitian : next_symmetric)(work, k);
		return;
	}
	if (work->problem.plane) {
		update_hermitian(work, k, tsr_most(strip.first, k + 1), end);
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
