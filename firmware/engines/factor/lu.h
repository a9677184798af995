/* SPDX-License-Identifier: MIT */
/*
 * LU and PERMUTE. Lines are rows. A step applies a panel of columns to each strip, and factors the
 * next panel, which is turned for that, so that its columns fill vectors.
 */
#ifndef TSR_ENGINES_FACTOR_LU_H
#define TSR_ENGINES_FACTOR_LU_H

#include "engines/factor/lanes.h"
#include "engines/factor/substitute.h"

#define PANEL ((int64_t)32)

/* After the matrix come the pivots, the permutation and the panel. */
INLINE int32_t *pivots_of(const struct tsr_work *work)
{
	return (int32_t *)line_of(work, work->problem.rows);
}

static struct tsr_needs measure_lu(struct tsr_problem *problem)
{
	int64_t m = problem->rows, n = problem->columns, least = tsr_least(m, n);
	int64_t products = least * least * (3 * tsr_most(m, n) - least) / 6;

	problem->pitch = pitch_for(n);
	return (struct tsr_needs){
		(m * problem->pitch + (2 + tsr_least(n, PANEL)) * pitch_for(m)) * SIZE,
		150 + 60 * least + arithmetic_cost(products) + copy_cost(4 * m * n),
		lanes_cost(products + 2 * least * n * m + 15 * least, 2 * m * n + 2 * m),
	};
}

static void load_rows(const struct tsr_work *work, int64_t step, int64_t piece)
{
	struct range rows = piece_of(work->problem.rows, STRIP, piece);

	load_lines(work, line_of(work, rows.first), work->problem.pitch,
		   from(work->operands[0], rows.first, 0), rows.count, work->problem.columns);
}

/* The first of the largest elements from @first on. */
INLINE int64_t find_pivot(const real *line, int64_t first, int64_t length)
{
	vwhole where = positions(vector_of(first));
	vwhole best = sizes_of(AT(line + vector_of(first))) | (where < (whole)first);

	for (int64_t i = vector_of(first) + LANES; i < length; i += LANES) {
		vwhole sizes = sizes_of(AT(line + i)) | (positions(i) >= (whole)length);

		where = CHOOSE(sizes > best, positions(i), where);
		best = greater(sizes, best);
	}
	where = CHOOSE(best == greatest_of(best), -where, all_whole(-length));
	return tsr_within(-greatest_of(where)[0], first, length - 1);
}

/* Takes column @k from the later ones. A pivot of zero has only zeros below it, which stay. */
INLINE void eliminate_column(real *panel, int64_t pitch, int64_t k, int64_t width, int64_t height)
{
	real *column = panel + k * pitch, pivot = column[k] != 0 ? column[k] : 1;
	int64_t head = vector_of(k);
	vwhole below = positions(head) > (whole)k;
	vreal first = CHOOSE(below, AT(column + head) / pivot, AT(column + head));

	AT(column + head) = first;
	for (int64_t i = head + LANES; i < height; i += LANES)
		AT(column + i) /= pivot;
	for (real *line = column + pitch; line < panel + width * pitch; line += pitch) {
		vreal factor = all(line[k]);

		AT(line + head) = CHOOSE(below, AT(line + head) - factor * first, AT(line + head));
		for (int64_t i = head + LANES; i < height; i += LANES)
			AT(line + i) -= factor * AT(column + i);
	}
}

static void factor_panel(const struct tsr_work *work, int64_t first)
{
	const struct tsr_problem *p = &work->problem;
	int64_t height = p->rows - first, width = tsr_least(PANEL, p->columns - first);
	int64_t pitch = pitch_for(p->rows);
	real *panel = line_of(work, p->rows) + 2 * pitch;
	struct tsr_grid home = grid_of(line_of(work, first) + first, p->pitch);

	load_lines(work, panel, pitch, turned(home), width, height);
	for (int64_t k = 0; k < width && k < height; k++) {
		int64_t best = find_pivot(panel + k * pitch, k, height);

		pivots_of(work)[first + k] = (int32_t)(first + best);
		for (real *line = panel; best != k && line < panel + width * pitch; line += pitch) {
			real kept = line[k];

			line[k] = line[best];
			line[best] = kept;
		}
		eliminate_column(panel, pitch, k, width, height);
	}
	copy(work, home, turned(grid_of(panel, pitch)), height, width);
}

static void exchange_rows(const struct tsr_work *work, struct range rows, int64_t left,
			  int64_t right)
{
	for (int64_t i = rows.first; left < right && i < rows.first + rows.count; i++) {
		int64_t other = tsr_element_read_index(pivots_of(work) + i, TSR_ISA_S32);
		real *a = line_of(work, i);
		real *b = line_of(work, tsr_within(other, 0, work->problem.rows - 1));

		for (int64_t j = left; a != b && j < right; j += LANES) {
			vreal kept = AT(a + j);

			AT(a + j) = AT(b + j);
			AT(b + j) = kept;
		}
	}
}

static struct tsr_stage_size size_lu(const struct tsr_problem *problem, int64_t step)
{
	int64_t m = problem->rows, n = problem->columns, done = (step - 1) * PANEL;

	return (struct tsr_stage_size){ tsr_pieces(tsr_least(m, n), PANEL) + 1,
					step ? tsr_pieces(n, STRIP) : 1,
					arithmetic_cost((m - done) * (n - done) * PANEL) };
}

/* The strip with the next panel takes longest, so it is the first piece. */
static void run_lu(const struct tsr_work *work, int64_t step, int64_t piece)
{
	const struct tsr_problem *p = &work->problem;
	int64_t least = tsr_least(p->rows, p->columns), next = step * PANEL;
	int64_t strip = (next / STRIP + piece) % tsr_pieces(p->columns, STRIP);
	int64_t left = strip * STRIP, right = tsr_least(left + STRIP, p->columns);

	if (step) {
		struct range rows = piece_of(least, PANEL, step - 1);
		struct tsr_grid l = grid_of(line_of(work, rows.first) + rows.first, p->pitch);

		exchange_rows(work, rows, left, tsr_least(right, rows.first));
		left = tsr_most(left, next);
		if (left < right) {
			real *x = line_of(work, rows.first) + left;

			exchange_rows(work, rows, left, right);
			substitute(x, p->pitch, l, 0, rows.count, right - left, true);
			if (next < p->rows)
				eliminate(x, p->pitch, l, 0, PANEL, p->rows - next, right - left);
		}
	}
	if (!piece && next < least)
		factor_panel(work, next);
}

static void store_permutation(struct tsr_grid out, int32_t *order, int64_t length,
			      struct tsr_grid pivots, int64_t count)
{
	for (int32_t i = 0; i < length; i++)
		order[i] = i;
	for (int64_t i = 0; i < count; i++) {
		int64_t other = tsr_element_read_index(from(pivots, 0, i).at, TSR_ISA_S32);
		int32_t kept = order[i];

		other = tsr_within(other, 0, length - 1);
		order[i] = order[other];
		order[other] = kept;
	}
	for (int64_t i = 0; i < length; i++)
		*(int32_t *)from(out, 0, i).at = order[i];
}

/* There is room for the permutation after the @pivots. */
static void store_pivots(const struct tsr_work *work, int32_t *pivots)
{
	int64_t least = tsr_least(work->problem.rows, work->problem.columns);

	for (int64_t i = 0; i < least; i++)
		*(int32_t *)from(work->operands[2], 0, i).at = pivots[i];
	store_permutation(work->operands[3], pivots + least, work->problem.rows,
			  (struct tsr_grid){ (char *)pivots, 0, sizeof(*pivots) }, least);
}

static void store_lu(const struct tsr_work *work, int64_t step, int64_t piece)
{
	const struct tsr_problem *p = &work->problem;
	struct range rows = piece_of(p->rows, STRIP, piece);

	copy(work, from(work->operands[1], rows.first, 0),
	     grid_of(line_of(work, rows.first), p->pitch), rows.count, p->columns);
	if (!piece)
		store_pivots(work, pivots_of(work));
}

static void lu_in_lanes(const struct tsr_work *work)
{
	int64_t m = work->problem.rows, n = work->problem.columns, least = tsr_least(m, n);
	vreal *a = (vreal *)work->memory, *order = a + m * n;
	vwhole *pivots = (vwhole *)order + m;

	load_lanes(work, 0, a, m, n);
	for (int64_t i = 0; i < m; i++)
		order[i] = (vreal)all_whole(i);
	for (int64_t k = 0; k < least; k++) {
		vreal *row = a + k * n, pivot;
		vwhole best = sizes_of(row[k]), where = all_whole(k);

		for (int64_t i = k + 1; i < m; i++) {
			where = CHOOSE(sizes_of(a[i * n + k]) > best, all_whole(i), where);
			best = greater(sizes_of(a[i * n + k]), best);
		}
		pivots[k] = where;
		for (int64_t i = k + 1; i < m; i++) {
			if (!any_lane((vu32)(where == (whole)i)))
				continue;
			exchange_where(where == (whole)i, row, a + i * n, n);
			exchange_where(where == (whole)i, order + k, order + i, 1);
		}
		pivot = CHOOSE(row[k] == 0, all(1), row[k]);
		for (int64_t i = k + 1; i < m; i++) {
			vreal factor = a[i * n + k] /= pivot;

			for (int64_t j = k + 1; j < n; j++)
				a[i * n + j] -= factor * row[j];
		}
	}
	store_lanes(work, 1, a, m, n);
	store_lane_indices(work, 2, pivots, least);
	store_lane_indices(work, 3, (vwhole *)order, m);
}

static const struct tsr_method lu_method = {
	measure_lu,
	lu_in_lanes,
	{ { size_by_rows, load_rows }, { size_lu, run_lu }, { size_by_rows, store_lu } },
};

static struct tsr_needs measure_permute(struct tsr_problem *problem)
{
	return (struct tsr_needs){ problem->width * (int64_t)sizeof(int32_t),
				   30 + 2 * problem->width, 0 };
}

static void run_permute(const struct tsr_work *work, int64_t step, int64_t piece)
{
	store_permutation(work->operands[1], (int32_t *)work->memory, work->problem.width,
			  work->operands[0], work->problem.columns);
}

static const struct tsr_method permute_method = {
	measure_permute,
	NULL,
	{ { size_by_rows, run_permute } },
};

#endif
