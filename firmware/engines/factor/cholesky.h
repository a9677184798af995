/* SPDX-License-Identifier: MIT */
/*
 * CHOLESKY. Lines are the columns of the factor, and a step finishes a strip of them. A pivot that
 * is not positive gives NaN, which then reaches every later one. One more line has the latest.
 */
#ifndef TSR_ENGINES_FACTOR_CHOLESKY_H
#define TSR_ENGINES_FACTOR_CHOLESKY_H

#include "engines/factor/lanes.h"
#include "engines/factor/substitute.h"

static struct tsr_needs measure_cholesky(struct tsr_problem *problem)
{
	int64_t n = problem->rows;

	problem->pitch = pitch_for(n);
	return (struct tsr_needs){
		(n + 1) * problem->pitch * SIZE,
		100 + 25 * n + arithmetic_cost(n * n * n / 6) + copy_cost(2 * n * n),
		lanes_cost(n * n * (n + 12) / 6 + 15 * n, 2 * n * n),
	};
}

static void load_cholesky(const struct tsr_work *work, int64_t step, int64_t piece)
{
	struct range lines = piece_of(work->problem.rows, STRIP, piece);

	load_lines(work, line_of(work, lines.first) + lines.first, work->problem.pitch,
		   from(turned(work->operands[0]), lines.first, lines.first), lines.count,
		   work->problem.rows - lines.first);
}

/* What lies before the diagonal of a line is worked on too, but never used. */
static void factor_diagonal(const struct tsr_work *work, struct range block)
{
	int64_t pitch = work->problem.pitch, end = block.first + block.count;
	real *u = line_of(work, 0);
	struct tsr_grid l = turned(grid_of(u, pitch));

	eliminate(u + block.first, pitch, l, 0, block.first, block.count, block.count);
	for (int64_t top = block.first; top < end; top += TALL) {
		int64_t bottom = tsr_least(top + TALL, end), left = vector_of(top);

		eliminate(u + left, pitch, l, block.first, top, bottom - top, end - left);
		for (int64_t i = top; i < bottom; i++) {
			real *line = u + i * pitch, pivot = line[i];

			for (int64_t k = top; k < i; k++)
				pivot -= u[k * pitch + i] * u[k * pitch + i];
			pivot = pivot > 0 ? ROOT(pivot) : NAN;
			for (int64_t j = vector_of(i); j < end; j += LANES) {
				vreal rest = AT(line + j);

				for (int64_t k = top; k < i; k++)
					rest -= u[k * pitch + i] * AT(u + k * pitch + j);
				AT(line + j) =
					CHOOSE(positions(j) == (whole)i, all(pivot), rest / pivot);
			}
		}
	}
	*line_of(work, work->problem.rows) = u[(end - 1) * (pitch + 1)];
}

static struct tsr_stage_size size_cholesky(const struct tsr_problem *problem, int64_t step)
{
	int64_t strips = tsr_pieces(problem->rows, STRIP), pieces = step ? strips - step : 1;

	return (struct tsr_stage_size){ strips, pieces,
					arithmetic_cost(pieces * step * STRIP * STRIP * STRIP) };
}

/* Pieces finish the strip before, and the first goes on to the next block of the diagonal. */
static void run_cholesky(const struct tsr_work *work, int64_t step, int64_t piece)
{
	struct range columns = piece_of(work->problem.rows, STRIP, step + piece);
	int64_t pitch = work->problem.pitch;
	real *u = line_of(work, 0);

	if (step)
		substitute(u + columns.first, pitch, turned(grid_of(u, pitch)), (step - 1) * STRIP,
			   step * STRIP, columns.count, false);
	if (!piece)
		factor_diagonal(work, columns);
}

static void store_cholesky(const struct tsr_work *work, int64_t step, int64_t piece)
{
	int64_t n = work->problem.rows, pitch = work->problem.pitch;
	struct range rows = piece_of(n, STRIP, piece);
	struct tsr_grid out = from(work->operands[1], rows.first, 0);
	real *strip = line_of(work, 0) + rows.first;
	real rest = isnan(*line_of(work, n)) ? NAN : 0;
	int64_t end = isnan(rest) ? 0 : rows.first + rows.count;

	for (int64_t i = rows.first; i < end; i++) {
		real *line = line_of(work, i);

		for (int64_t j = rows.first; j < i; j += LANES)
			AT(line + j) = CHOOSE(positions(j) < (whole)i, all(0), AT(line + j));
	}
	copy(work, out, turned(grid_of(strip, pitch)), rows.count, end);
	if (end < n)
		copy(work, from(out, 0, end), (struct tsr_grid){ (char *)&rest, 0, 0 }, rows.count,
		     n - end);
}

static void cholesky_in_lanes(const struct tsr_work *work)
{
	int64_t n = work->problem.rows;
	vreal *a = (vreal *)work->memory, last;

	load_lanes(work, 0, a, n, n);
	for (int64_t j = 0; j < n; j++) {
		for (int64_t i = j; i < n; i++) {
			vreal rest = a[i * n + j];

			for (int64_t k = 0; k < j; k++)
				rest -= a[i * n + k] * a[j * n + k];
			if (i > j)
				a[i * n + j] = rest / a[j * n + j];
			else
				a[i * n + j] = CHOOSE(rest > 0, roots(rest), all(NAN));
		}
	}
	last = a[n * n - 1];
	for (int64_t i = 0; i < n; i++) {
		for (int64_t j = 0; j < n; j++)
			a[i * n + j] = CHOOSE(last > 0, (vreal)((vwhole)a[i * n + j] & -(j <= i)),
					      all(NAN));
	}
	store_lanes(work, 1, a, n, n);
}

static const struct tsr_method cholesky_method = {
	measure_cholesky,
	cholesky_in_lanes,
	{
		{ size_by_rows, load_cholesky },
		{ size_cholesky, run_cholesky },
		{ size_by_rows, store_cholesky },
	},
};

#endif
