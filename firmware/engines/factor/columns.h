/* SPDX-License-Identifier: MIT */
/*
 * Factorisations that go column by column. Each column takes the transformations that those before
 * it made, and then makes its own. Lines are the columns, then the transformations, and then one
 * with a number for each.
 */
#ifndef TSR_ENGINES_FACTOR_COLUMNS_H
#define TSR_ENGINES_FACTOR_COLUMNS_H

#include "engines/factor/lanes.h"
#include "engines/factor/reflectors.h"

#define COPY_PIECE ((int64_t)1 << 15) /* elements */

static struct tsr_needs measure_columns(struct tsr_problem *problem)
{
	int64_t m = problem->rows, n = problem->columns, least = tsr_least(m, n);
	int64_t count = least * least * (3 * tsr_most(m, n) - least) / 3;

	set_pitch(problem, m);
	return (struct tsr_needs){
		(n + least + 1) * problem->pitch * SIZE,
		150 + problem->planes * (least * (50 + 2 * n) + copy_cost(3 * m * n)) +
			product_cost(problem, count),
		lanes_cost(count + least * (30 + 4 * m), 2 * m * n + least),
	};
}

INLINE struct reflectors transformations(const struct tsr_work *work)
{
	const struct tsr_problem *p = &work->problem;

	return (struct reflectors){ .lines = line_of(work, p->columns),
				    .taus = line_of(work,
						    p->columns + tsr_least(p->rows, p->columns)),
				    .pitch = p->pitch,
				    .plane = p->plane,
				    .length = p->rows };
}

/* Copies take whole rows, which are usually adjacent in the operand. */
INLINE struct range rows_to_copy(const struct tsr_problem *problem, int64_t piece)
{
	if (problem->rows * problem->columns <= COPY_PIECE)
		return (struct range){ 0, problem->rows };
	return piece_of(problem->rows, tsr_whole(tsr_pieces(COPY_PIECE, problem->columns), 16),
			piece);
}

static struct tsr_stage_size size_columns(const struct tsr_problem *problem, int64_t step)
{
	return (struct tsr_stage_size){
		1, tsr_pieces(problem->rows, rows_to_copy(problem, 0).count),
		copy_cost(problem->planes * problem->rows * problem->columns)
	};
}

/* The first @count, into the lines from @to on. */
static void load_some_columns(const struct tsr_work *work, real *to, int64_t count,
			      struct range rows)
{
	for (int part = 0; part < work->problem.planes; part++, to += work->problem.plane)
		load_lines(work, to + rows.first, work->problem.pitch,
			   turned(from(part_of(work, 0, part), rows.first, 0)), count, rows.count);
}

static void load_columns(const struct tsr_work *work, int64_t step, int64_t piece)
{
	load_some_columns(work, line_of(work, 0), work->problem.columns,
			  rows_to_copy(&work->problem, piece));
}

static void store_columns(const struct tsr_work *work, int operand, int64_t piece)
{
	const struct tsr_problem *p = &work->problem;
	struct range rows = rows_to_copy(p, piece);

	for (int part = 0; part < p->planes; part++)
		copy(work, from(part_of(work, operand, part), rows.first, 0),
		     turned(grid_of(line_of(work, 0) + part * p->plane + rows.first, p->pitch)),
		     rows.count, p->columns);
}

/* Long columns are taken fewer at a time, so that no piece is long. */
INLINE int64_t panel_of(const struct tsr_problem *problem)
{
	int64_t panel = 32 / problem->planes;

	while (panel > FEW && panel * panel * problem->pitch > 1 << 19)
		panel /= 2;
	return panel;
}

static struct tsr_stage_size size_panels(const struct tsr_problem *problem, int64_t step)
{
	int64_t m = problem->rows, n = problem->columns, panel = panel_of(problem);
	int64_t panels = tsr_pieces(n, panel), pieces = step ? panels - step : 1;
	int64_t length = m - (step - 1) * panel + 4 * LANES;

	return (struct tsr_stage_size){ tsr_least(tsr_pieces(m, panel) + 1, panels), pieces,
					product_cost(problem,
						     2 * pieces * panel * panel * length) };
}

/* Applies transformations @first to @last to some columns. */
typedef void apply_fn(const struct tsr_work *work, struct range columns, int64_t first,
		      int64_t last);
/* Finishes column @k, and writes its transformation. */
typedef void make_fn(const struct tsr_work *work, int64_t k);

/* Each piece applies the last panel to a later one, and the first then finishes its own. */
INLINE void run_panels(const struct tsr_work *work, int64_t step, int64_t piece, apply_fn *apply,
		       make_fn *make)
{
	const struct tsr_problem *p = &work->problem;
	int64_t panel = panel_of(p);
	struct range own = piece_of(p->columns, panel, step + piece);
	int64_t end = own.first + own.count, first = step ? (step - 1) * panel : 0;

	for (int64_t j = own.first; j < end; j += FEW) {
		int64_t few = tsr_least(FEW, end - j);
		int64_t known = tsr_least(piece ? step * panel : j, p->rows);

		if (known > first)
			apply(work, (struct range){ j, few }, first, known - 1);
		for (int64_t k = j; !piece && k < j + few && k < p->rows; k++) {
			make(work, k);
			apply(work, (struct range){ k + 1, j + few - k - 1 }, k, k);
		}
	}
}

#endif
