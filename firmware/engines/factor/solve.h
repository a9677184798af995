/* SPDX-License-Identifier: MIT */
/* SOLVE. A part is a strip of the right side, with a row in each line. The matrix is not copied. */
#ifndef TSR_ENGINES_FACTOR_SOLVE_H
#define TSR_ENGINES_FACTOR_SOLVE_H

#include "engines/factor/lanes.h"
#include "engines/factor/substitute.h"

#define SOLVE_PART 4096 /* elements, if that is more than a strip */

static struct tsr_needs measure_solve(struct tsr_problem *problem)
{
	int64_t n = problem->rows, most = tsr_most(SOLVE_PART / n / STRIP, 1) * STRIP;
	int64_t width = tsr_least(problem->width, most);

	problem->width = width;
	problem->pitch = pitch_for(width);
	return (struct tsr_needs){
		n * problem->pitch * SIZE,
		60 + 8 * n + arithmetic_cost(n * (n + 16) / 2 * problem->pitch) +
			copy_cost(2 * n * width),
		lanes_cost(n * (n + 8) / 2 * width, n * (n + 2 * width)),
	};
}

static struct tsr_stage_size size_solve(const struct tsr_problem *problem, int64_t step)
{
	return (struct tsr_stage_size){ tsr_pieces(problem->rows, DEEP), 1,
					arithmetic_cost((step + 1) * DEEP * DEEP *
							problem->pitch) };
}

static void run_solve(const struct tsr_work *work, int64_t step, int64_t piece)
{
	const struct tsr_problem *p = &work->problem;
	struct range rows = piece_of(p->rows, DEEP, step);
	real *first = line_of(work, rows.first);

	load_lines(work, first, p->pitch, from(work->operands[1], rows.first, 0), rows.count,
		   p->width);
	substitute(line_of(work, 0), p->pitch, work->operands[0], rows.first,
		   rows.first + rows.count, p->width, p->unit);
	copy(work, from(work->operands[2], rows.first, 0), grid_of(first, p->pitch), rows.count,
	     p->width);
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
