/* SPDX-License-Identifier: MIT */
/* QR and REFLECT, whose transformations are reflectors. */
#ifndef TSR_ENGINES_FACTOR_QR_H
#define TSR_ENGINES_FACTOR_QR_H

#include "engines/factor/columns.h"

static void apply_qr(const struct tsr_work *work, struct range columns, int64_t first, int64_t last)
{
	struct reflectors r = transformations(work);

	r.adjoint = true;
	reflect(&r, line_of(work, columns.first), columns.count, first, last);
}

/* Copies reflector @k into its column, below the diagonal. */
INLINE void keep_below(const struct tsr_work *work, int64_t k)
{
	const struct tsr_problem *p = &work->problem;

	for (int part = 0; part < p->planes; part++) {
		real *x = line_of(work, k) + part * p->plane, *v = x + p->columns * p->pitch;

		for (int64_t i = vector_of(k); i < p->rows; i += LANES)
			AT(x + i) = CHOOSE(positions(i) > (whole)k, AT(v + i), AT(x + i));
	}
}

static void make_qr(const struct tsr_work *work, int64_t k)
{
	struct reflectors r = transformations(work);
	real *x = line_of(work, k), *v = r.lines + k * r.pitch;
	struct reflector made;

	if (r.plane) {
		made.beta = make_complex_reflector(v, x, r.taus + k,
						   (struct span){ k, r.length, r.plane });
	} else {
		made = make_reflector(v, x, k, r.length);
		r.taus[k] = made.tau;
	}
	keep_below(work, k);
	x[k + r.plane] = 0;
	x[k] = made.beta;
}

static void run_qr(const struct tsr_work *work, int64_t step, int64_t piece)
{
	run_panels(work, step, piece, apply_qr, make_qr);
}

static void store_qr(const struct tsr_work *work, int64_t step, int64_t piece)
{
	const struct tsr_problem *p = &work->problem;

	store_columns(work, 1, piece);
	for (int part = 0; !piece && part < p->planes; part++)
		copy(work, part_of(work, 2, part),
		     grid_of(transformations(work).taus + part * p->plane, 0), 1,
		     tsr_least(p->rows, p->columns));
}

/* Applies the reflector below element (@k, @k) of @v to the columns of @a from @first on. */
static void reflect_lanes(vreal *a, const vreal *v, vreal tau, int64_t k, int64_t first, int64_t m,
			  int64_t n)
{
	for (int64_t j = first; j < n; j++) {
		vreal sum = a[k * n + j];

		for (int64_t i = k + 1; i < m; i++)
			sum += v[i * n + k] * a[i * n + j];
		sum *= tau;
		a[k * n + j] -= sum;
		for (int64_t i = k + 1; i < m; i++)
			a[i * n + j] -= sum * v[i * n + k];
	}
}

static void qr_in_lanes(const struct tsr_work *work)
{
	int64_t m = work->problem.rows, n = work->problem.columns, least = tsr_least(m, n);
	vreal *a = (vreal *)work->memory, *taus = a + m * n;

	load_lanes(work, 0, a, m, n);
	for (int64_t k = 0; k < least; k++) {
		vreal *head = &a[k * n + k], scale, alpha, beta, sum = all(0), factor;
		vwhole size = { 0 };

		for (int64_t i = k + 1; i < m; i++)
			size = greater(size, sizes_of(a[i * n + k]));
		scale = scales_for(greater(size, sizes_of(*head)));
		alpha = *head * scale;
		for (int64_t i = k + 1; i < m; i++)
			sum += (a[i * n + k] * scale) * (a[i * n + k] * scale);
		beta = -with_signs(roots(sum + alpha * alpha), alpha);
		factor = 1 / (alpha - beta);
		taus[k] = CHOOSE(size == 0, all(0), (beta - alpha) / beta);
		*head = CHOOSE(size == 0, *head, beta / scale);
		for (int64_t i = k + 1; i < m; i++)
			a[i * n + k] = CHOOSE(size == 0, all(0), a[i * n + k] * scale * factor);
		reflect_lanes(a, a, taus[k], k, k + 1, m, n);
	}
	store_lanes(work, 1, a, m, n);
	store_lanes(work, 2, taus, 1, least);
}

static const struct tsr_method qr_method = {
	measure_columns,
	qr_in_lanes,
	{ { size_columns, load_columns }, { size_panels, run_qr }, { size_columns, store_qr } },
};

static void load_reflectors(const struct tsr_work *work, int64_t step, int64_t piece)
{
	const struct tsr_problem *p = &work->problem;
	struct range rows = rows_to_copy(p, piece);
	struct reflectors r = transformations(work);
	int64_t end = rows.first + rows.count;

	load_some_columns(work, r.lines, tsr_least(p->width, end), rows);
	for (int part = 0; part < p->planes; part++) {
		for (int64_t k = rows.first; k < p->width; k++) {
			real *v = r.lines + k * p->pitch + part * p->plane;

			for (int64_t i = rows.first; i <= k && i < end; i += LANES)
				AT(v + i) = CHOOSE(positions(i) == (whole)k, all(!part),
						   tail_at(v, i, k));
		}
		if (!piece)
			copy(work, grid_of(r.taus + part * p->plane, 0), part_of(work, 1, part), 1,
			     p->width);
	}
}

static struct tsr_stage_size size_reflect(const struct tsr_problem *problem, int64_t step)
{
	return size_basis(problem, problem->width);
}

static void run_reflect(const struct tsr_work *work, int64_t step, int64_t piece)
{
	struct reflectors r = transformations(work);

	make_basis(&r, line_of(work, 0), work->problem.columns, work->problem.width, step, piece);
}

static void store_reflect(const struct tsr_work *work, int64_t step, int64_t piece)
{
	store_columns(work, 2, piece);
}

static void reflect_in_lanes(const struct tsr_work *work)
{
	int64_t m = work->problem.rows, n = work->problem.columns, count = work->problem.width;
	vreal *v = (vreal *)work->memory, *q = v + m * n, *taus = q + m * n;

	load_lanes(work, 0, v, m, n);
	load_lanes(work, 1, taus, 1, count);
	make_identities(q, m, n);
	for (int64_t k = count; k--;)
		reflect_lanes(q, v, taus[k], k, k, m, n);
	store_lanes(work, 2, q, m, n);
}

static const struct tsr_method reflect_method = {
	measure_columns,
	reflect_in_lanes,
	{
		{ size_columns, load_reflectors },
		{ size_reflect, run_reflect },
		{ size_columns, store_reflect },
	},
};

#endif
