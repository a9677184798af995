/* SPDX-License-Identifier: MIT */
/*
 * CHOLESKY and LU of complex matrices. A complex multiply-add is four real ones, which is enough
 * work for each load and store, so these need no tiles.
 */
#ifndef TSR_ENGINES_FACTOR_COMPLEX_ELIMINATION_H
#define TSR_ENGINES_FACTOR_COMPLEX_ELIMINATION_H

#include "engines/factor/columns.h"
#include "engines/factor/lu.h"

/* Transformation @k is what lies below the diagonal of its column, over @pivot. */
INLINE void divide_column(const struct tsr_work *work, int64_t k, struct numbers pivot,
			  bool is_real)
{
	struct reflectors t = transformations(work);
	real *x = line_of(work, k);

	for (int64_t i = vector_of(k); i < t.length; i += LANES) {
		vwhole below = (positions(i) > (whole)k) & (positions(i) < (whole)t.length);
		struct numbers before = numbers_at(x + i, t.plane);
		struct numbers after =
			is_real ? scaled(before, 1 / pivot.re) : quotients(before, pivot);

		put_numbers(t.lines + k * t.pitch + i, t.plane,
			    either(below, after, real_number(0)));
		put_numbers(x + i, t.plane, either(below, after, before));
	}
}

static void apply_cholesky(const struct tsr_work *work, struct range columns, int64_t first,
			   int64_t last)
{
	struct reflectors t = transformations(work);

	for (const real *v = t.lines + first * t.pitch; v <= t.lines + last * t.pitch;
	     v += t.pitch) {
		for (int64_t j = columns.first; j < columns.first + columns.count; j++)
			take_multiple(line_of(work, j), conjugates(number_at(v + j, t.plane)), v,
				      (struct span){ j, t.length, t.plane });
	}
}

/* A pivot that is not positive gives NaN, which then reaches every later one. */
static void make_cholesky(const struct tsr_work *work, int64_t k)
{
	struct reflectors t = transformations(work);
	real *x = line_of(work, k), root = x[k] > 0 ? ROOT(x[k]) : NAN;

	divide_column(work, k, real_number(root), true);
	for (int64_t i = 0; i <= k; i += LANES)
		put_numbers(x + i, t.plane,
			    either(positions(i) > (whole)k, numbers_at(x + i, t.plane),
				   real_number(0)));
	x[k] = t.taus[k] = root;
}

static void run_complex_cholesky(const struct tsr_work *work, int64_t step, int64_t piece)
{
	run_panels(work, step, piece, apply_cholesky, make_cholesky);
}

static void store_complex_cholesky(const struct tsr_work *work, int64_t step, int64_t piece)
{
	struct range rows = rows_to_copy(&work->problem, piece);
	int64_t n = work->problem.rows;
	real last = transformations(work).taus[n - 1];

	if (!isnan(last))
		store_columns(work, 1, piece);
	for (int part = 0; isnan(last) && part < 2; part++)
		copy(work, from(part_of(work, 1, part), rows.first, 0),
		     (struct tsr_grid){ (char *)&last, 0, 0 }, rows.count, n);
}

static const struct tsr_method complex_cholesky_method = {
	measure_columns,
	NULL,
	{
		{ size_columns, load_columns },
		{ size_panels, run_complex_cholesky },
		{ size_columns, store_complex_cholesky },
	},
};

/* Exchanges row @k of some columns with the one that its pivot names. */
INLINE void exchange_elements(const struct tsr_work *work, struct range columns, int64_t k)
{
	struct reflectors t = transformations(work);
	int64_t other = tsr_within(tsr_element_read_index((int32_t *)t.taus + k, TSR_ISA_S32), 0,
				   t.length - 1);

	for (int64_t j = columns.first; other != k && j < columns.first + columns.count; j++) {
		real *x = line_of(work, j), re = x[k], im = x[k + t.plane];

		x[k] = x[other];
		x[k + t.plane] = x[other + t.plane];
		x[other] = re;
		x[other + t.plane] = im;
	}
}

static void apply_lu(const struct tsr_work *work, struct range columns, int64_t first, int64_t last)
{
	struct reflectors t = transformations(work);

	for (int64_t k = first; k <= last; k++) {
		exchange_elements(work, columns, k);
		for (int64_t j = columns.first; j < columns.first + columns.count; j++)
			take_multiple(line_of(work, j), number_at(line_of(work, j) + k, t.plane),
				      t.lines + k * t.pitch, (struct span){ k, t.length, t.plane });
	}
}

static void make_lu(const struct tsr_work *work, int64_t k)
{
	struct reflectors t = transformations(work);
	real *x = line_of(work, k), *sizes = t.lines + k * t.pitch;
	int64_t best;

	for (int64_t i = vector_of(k); i < t.length; i += LANES)
		AT(sizes + i) = rough_magnitudes(numbers_at(x + i, t.plane));
	best = find_pivot(sizes, k, t.length);
	((int32_t *)t.taus)[k] = (int32_t)best;
	exchange_elements(work, (struct range){ k, 1 }, k);
	divide_column(work, k, sizes[best] != 0 ? number_at(x + k, t.plane) : real_number(1),
		      false);
}

static void run_complex_lu(const struct tsr_work *work, int64_t step, int64_t piece)
{
	run_panels(work, step, piece, apply_lu, make_lu);
}

static struct tsr_stage_size size_later_exchanges(const struct tsr_problem *problem, int64_t step)
{
	int64_t least = tsr_least(problem->rows, problem->columns);

	return (struct tsr_stage_size){ 1, tsr_pieces(least, FEW), least * least };
}

/* A column has had only the exchanges up to its own. */
static void make_later_exchanges(const struct tsr_work *work, int64_t step, int64_t piece)
{
	int64_t least = tsr_least(work->problem.rows, work->problem.columns), first = piece * FEW;

	for (int64_t k = first + 1; k < least; k++)
		exchange_elements(work, (struct range){ first, tsr_least(FEW, k - first) }, k);
}

static void store_complex_lu(const struct tsr_work *work, int64_t step, int64_t piece)
{
	store_columns(work, 1, piece);
	if (!piece)
		store_pivots(work, (int32_t *)transformations(work).taus);
}

static const struct tsr_method complex_lu_method = {
	measure_columns,
	NULL,
	{
		{ size_columns, load_columns },
		{ size_panels, run_complex_lu },
		{ size_later_exchanges, make_later_exchanges },
		{ size_columns, store_complex_lu },
	},
};

#endif
