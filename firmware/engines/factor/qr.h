/* SPDX-License-Identifier: MIT */
/* QR and REFLECT. Lines are the columns of the matrix, then the reflectors, and then their taus. */
#ifndef TSR_ENGINES_FACTOR_QR_H
#define TSR_ENGINES_FACTOR_QR_H

#include "engines/factor/lanes.h"
#include "engines/factor/reflectors.h"

#define COPY_PIECE ((int64_t)1 << 15) /* elements */

static struct tsr_needs measure_qr(struct tsr_problem *problem)
{
	int64_t m = problem->rows, n = problem->columns, least = tsr_least(m, n);
	int64_t products = least * least * (3 * tsr_most(m, n) - least) / 3;

	problem->pitch = pitch_for(m);
	return (struct tsr_needs){
		(n + least + 1) * problem->pitch * SIZE,
		150 + least * (50 + 2 * n) + arithmetic_cost(products) + copy_cost(3 * m * n),
		lanes_cost(products + least * (30 + 4 * m), 2 * m * n + least),
	};
}

INLINE struct reflectors qr_reflectors(const struct tsr_work *work)
{
	const struct tsr_problem *p = &work->problem;

	return (struct reflectors){ line_of(work, p->columns),
				    line_of(work, p->columns + tsr_least(p->rows, p->columns)),
				    p->pitch, p->rows, 0 };
}

/* Copies take whole rows, which are usually adjacent in the operand. */
INLINE int64_t rows_in_piece(const struct tsr_problem *problem)
{
	return tsr_whole(tsr_pieces(COPY_PIECE, problem->columns), 16);
}

static struct tsr_stage_size size_columns(const struct tsr_problem *problem, int64_t step)
{
	return (struct tsr_stage_size){ 1, tsr_pieces(problem->rows, rows_in_piece(problem)),
					copy_cost(problem->rows * problem->columns) };
}

static void load_columns(const struct tsr_work *work, int64_t step, int64_t piece)
{
	const struct tsr_problem *p = &work->problem;
	struct range rows = piece_of(p->rows, rows_in_piece(p), piece);

	load_lines(work, line_of(work, 0) + rows.first, p->pitch,
		   turned(from(work->operands[0], rows.first, 0)), p->columns, rows.count);
}

static void store_columns(const struct tsr_work *work, int operand, int64_t piece)
{
	const struct tsr_problem *p = &work->problem;
	struct range rows = piece_of(p->rows, rows_in_piece(p), piece);

	copy(work, from(work->operands[operand], rows.first, 0),
	     turned(grid_of(line_of(work, 0) + rows.first, p->pitch)), rows.count, p->columns);
}

/* Long columns are taken fewer at a time, so that no piece is long. */
INLINE int64_t qr_panel(const struct tsr_problem *problem)
{
	int64_t panel = 32;

	while (panel > FEW && panel * panel * problem->rows > 1 << 19)
		panel /= 2;
	return panel;
}

static struct tsr_stage_size size_qr(const struct tsr_problem *problem, int64_t step)
{
	int64_t m = problem->rows, n = problem->columns, panel = qr_panel(problem);
	int64_t panels = tsr_pieces(n, panel), pieces = step ? panels - step : 1;

	return (struct tsr_stage_size){ tsr_least(tsr_pieces(m, panel) + 1, panels), pieces,
					arithmetic_cost(2 * pieces * panel * panel *
							(m - (step - 1) * panel + 4 * LANES)) };
}

/* Each piece applies the last panel's reflectors to a later one, and the first then makes its own. */
static void run_qr(const struct tsr_work *work, int64_t step, int64_t piece)
{
	const struct tsr_problem *p = &work->problem;
	struct reflectors r = qr_reflectors(work);
	int64_t panel = qr_panel(p);
	struct range own = piece_of(p->columns, panel, step + piece);
	int64_t end = own.first + own.count, first = step ? (step - 1) * panel : 0;

	for (int64_t j = own.first; j < end; j += FEW) {
		int64_t few = tsr_least(FEW, end - j);
		int64_t known = tsr_least(piece ? step * panel : j, p->rows);

		if (known > first)
			reflect(&r, line_of(work, j), few, first, known - 1);
		for (int64_t k = j; !piece && k < j + few && k < p->rows; k++) {
			real *x = line_of(work, k), *v = r.lines + k * p->pitch;
			struct reflector made = make_reflector(v, x, k, p->rows);

			r.taus[k] = made.tau;
			reflect(&r, x + p->pitch, j + few - k - 1, k, k);
			for (int64_t i = vector_of(k); i < p->rows; i += LANES)
				AT(x + i) = CHOOSE(positions(i) > (whole)k, AT(v + i), AT(x + i));
			x[k] = made.beta;
		}
	}
}

static void store_qr(const struct tsr_work *work, int64_t step, int64_t piece)
{
	store_columns(work, 1, piece);
	if (!piece)
		copy(work, work->operands[2], grid_of(qr_reflectors(work).taus, 0), 1,
		     tsr_least(work->problem.rows, work->problem.columns));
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
	measure_qr,
	qr_in_lanes,
	{ { size_columns, load_columns }, { size_qr, run_qr }, { size_columns, store_qr } },
};

static void load_reflectors(const struct tsr_work *work, int64_t step, int64_t piece)
{
	const struct tsr_problem *p = &work->problem;
	struct range rows = piece_of(p->rows, rows_in_piece(p), piece);
	struct reflectors r = qr_reflectors(work);
	int64_t end = rows.first + rows.count;

	load_lines(work, r.lines + rows.first, p->pitch,
		   turned(from(work->operands[0], rows.first, 0)), tsr_least(p->width, end),
		   rows.count);
	for (int64_t k = rows.first; k < p->width; k++) {
		real *v = r.lines + k * p->pitch;

		for (int64_t i = rows.first; i <= k && i < end; i += LANES)
			AT(v + i) = CHOOSE(positions(i) == (whole)k, all(1), tail_at(v, i, k));
	}
	if (!piece)
		copy(work, grid_of(r.taus, 0), work->operands[1], 1, p->width);
}

static struct tsr_stage_size size_reflect(const struct tsr_problem *problem, int64_t step)
{
	return size_basis(problem->rows, problem->columns, problem->width);
}

static void run_reflect(const struct tsr_work *work, int64_t step, int64_t piece)
{
	struct reflectors r = qr_reflectors(work);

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
	measure_qr,
	reflect_in_lanes,
	{
		{ size_columns, load_reflectors },
		{ size_reflect, run_reflect },
		{ size_columns, store_reflect },
	},
};

#endif
