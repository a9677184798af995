/* SPDX-License-Identifier: MIT */
/* SOLVE. A part is a strip of the right side, with a row in each line. The matrix is not copied. */
#ifndef TSR_ENGINES_FACTOR_SOLVE_H
#define TSR_ENGINES_FACTOR_SOLVE_H

#include "engines/factor/lanes.h"
#include "engines/factor/solve_vector.h"
#include "engines/factor/substitute.h"

#define SOLVE_PART 4096 /* elements, if that is more than a strip */

static struct tsr_needs measure_solve(struct tsr_problem *problem)
{
	int64_t n = problem->rows, most = tsr_most(SOLVE_PART / n / STRIP, 1) * STRIP;
	int64_t width = tsr_least(problem->width, most / problem->planes);
	int64_t one = 30 + problem->planes * 8 * n + product_cost(problem, n * n);
	struct tsr_needs needs = {
		.cost = 60 + problem->planes * (8 * n + copy_cost(2 * n * width)) +
			product_cost(problem, n * (n + 16) / 2 * tsr_whole(width, LANES)),
		.lanes_cost = lanes_cost(n * (n + 8) / 2 * width, n * (n + 2 * width)),
	};

	/* Cutting a small matrix's right side into parts would keep it out of the lanes. */
	if (problem->way && n >= BLOCK && (width == 1 || n > TSR_MAX_LANES_SIDE) &&
	    one * width < needs.cost) {
		problem->width = 1;
		set_pitch(problem, n);
		return (struct tsr_needs){ problem->pitch * SIZE, one, needs.lanes_cost };
	}
	problem->way = 0;
	problem->width = width;
	set_pitch(problem, width);
	needs.memory = n * problem->pitch * SIZE;
	return needs;
}

static struct tsr_stage_size size_solve(const struct tsr_problem *problem, int64_t step)
{
	int64_t width = problem->way ? 2 : tsr_whole(problem->width, LANES);

	return (struct tsr_stage_size){ tsr_pieces(problem->rows, DEEP), 1,
					product_cost(problem, (step + 1) * DEEP * DEEP * width) };
}

INLINE struct numbers entry_of(const struct tsr_work *work, int64_t row, int64_t column)
{
	return (struct numbers){ all(*element(part_of(work, 0, 0), row, column)),
				 all(*element(part_of(work, 0, 1), row, column)) };
}

/* Solves for a vector of @height lines, whose sums stay in registers. */
INLINE void substitute_complex(const struct tsr_work *work, int64_t row, int height, int64_t column)
{
	const struct tsr_problem *p = &work->problem;
	real *x = line_of(work, 0) + column;
	struct numbers sums[TALL];

	UNROLL
	for (int i = 0; i < height; i++)
		sums[i] = numbers_at(x + (row + i) * p->pitch, p->plane);
	for (int64_t k = 0; k < row; k++) {
		struct numbers known = numbers_at(x + k * p->pitch, p->plane);

		UNROLL
		for (int i = 0; i < height; i++)
			sums[i] = less_products(sums[i], entry_of(work, row + i, k), known);
	}
	UNROLL
	for (int i = 0; i < height; i++) {
		UNROLL
		for (int k = 0; k < i; k++)
			sums[i] = less_products(sums[i], entry_of(work, row + i, row + k), sums[k]);
		if (!p->unit)
			sums[i] = quotients(sums[i], entry_of(work, row + i, row + i));
		put_numbers(x + (row + i) * p->pitch, p->plane, sums[i]);
	}
}

static void solve_strip(const struct tsr_work *work, struct range rows)
{
	const struct tsr_problem *p = &work->problem;
	int64_t end = rows.first + rows.count;
	real *first = line_of(work, rows.first);

	for (int part = 0; part < p->planes; part++)
		load_lines(work, first + part * p->plane, p->pitch,
			   from(part_of(work, 1, part), rows.first, 0), rows.count, p->width);
	if (p->planes == 1)
		substitute(line_of(work, 0), p->pitch, work->operands[0], rows.first, end, p->width,
			   p->unit);
	for (int64_t column = 0; p->planes == 2 && column < p->width; column += LANES) {
		int64_t row = rows.first;

		for (; row + 4 <= end; row += 4)
			substitute_complex(work, row, 4, column);
		for (; row < end; row++)
			substitute_complex(work, row, 1, column);
	}
	for (int part = 0; part < p->planes; part++)
		copy(work, from(part_of(work, 2, part), rows.first, 0),
		     grid_of(first + part * p->plane, p->pitch), rows.count, p->width);
}

static void run_solve(const struct tsr_work *work, int64_t step, int64_t piece)
{
	struct range rows = piece_of(work->problem.rows, DEEP, step);

	if (work->problem.way)
		solve_vector(work, rows);
	else
		solve_strip(work, rows);
}

static void solve_in_lanes(const struct tsr_work *work)
{
	int64_t n = work->problem.rows, width = work->problem.width;
	vreal *a = (vreal *)work->memory, *x = a + n * n;

	load_lanes(work, 0, a, n, n);
	load_lanes(work, 1, x, n, width);
	for (int64_t i = 0; i < n; i++) {
		for (int64_t j = 0; j < width; j++) {
			vreal rest = x[i * width + j];

			for (int64_t k = 0; k < i; k++)
				rest -= a[i * n + k] * x[k * width + j];
			if (!work->problem.unit)
				rest /= a[i * n + i];
			x[i * width + j] = rest;
		}
	}
	store_lanes(work, 2, x, n, width);
}

static const struct tsr_method solve_method = {
	measure_solve,
	solve_in_lanes,
	{ { size_solve, run_solve } },
};

#endif
