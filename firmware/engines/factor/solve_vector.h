/* SPDX-License-Identifier: MIT */
/*
 * SOLVE for one right side, with vectors that run along the matrix's rows or its columns. They may
 * run backwards, and then the unknowns are kept backwards too, so that lanes match.
 */
#ifndef TSR_ENGINES_FACTOR_SOLVE_VECTOR_H
#define TSR_ENGINES_FACTOR_SOLVE_VECTOR_H

#include "engines/factor/numbers.h"

#define TOGETHER 4 /* rows or columns of the matrix */

struct system {
	const real *a[2]; /* its real and imaginary parts */
	int64_t down; /* strides, in elements */
	int64_t along;
	real *x; /* the first unknown */
	int64_t plane;
	int64_t way; /* 1 or -1: the stride of the vectors, and of the unknowns */
	int64_t back; /* from the first of a vector's elements to the lowest */
};

INLINE struct numbers matrix_vector(const struct system *s, int64_t row, int64_t column,
				    bool is_complex)
{
	int64_t at = row * s->down + column * s->along + s->back;

	return get_parts(s->a[0] + at, s->a[1] + at, is_complex);
}

INLINE struct numbers matrix_element(const struct system *s, int64_t row, int64_t column,
				     bool is_complex)
{
	int64_t at = row * s->down + column * s->along;

	return (struct numbers){ all(s->a[0][at]), all(is_complex ? s->a[1][at] : 0) };
}

INLINE struct numbers unknown(const struct system *s, int64_t i, bool is_complex)
{
	return (struct numbers){ all(s->x[i * s->way]),
				 all(is_complex ? s->x[i * s->way + s->plane] : 0) };
}

INLINE void set_unknown(const struct system *s, int64_t i, struct numbers x, bool is_complex)
{
	s->x[i * s->way] = x.re[0];
	if (is_complex)
		s->x[i * s->way + s->plane] = x.im[0];
}

/* Takes the first @known unknowns, which are whole vectors, from @count rows. */
INLINE void take_along_rows(const struct system *s, int64_t row, int count, int64_t known,
			    bool is_complex)
{
	struct numbers sums[TOGETHER] = { 0 };

	for (int64_t k = 0; k < known; k += LANES) {
		struct numbers x = get_term(s->x + k * s->way + s->back, s->plane, is_complex);

		UNROLL
		for (int i = 0; i < count; i++)
			sums[i] = less_term(sums[i], matrix_vector(s, row + i, k, is_complex), x,
					    is_complex);
	}
	UNROLL
	for (int i = 0; i < count; i++) {
		struct numbers x = unknown(s, row + i, is_complex);

		x = (struct numbers){ x.re + sum_of(sums[i].re), x.im + sum_of(sums[i].im) };
		set_unknown(s, row + i, x, is_complex);
	}
}

/* Takes TOGETHER unknowns from rows @first to @end, of which a last few share a vector with others. */
INLINE void take_along_columns(const struct system *s, int64_t column, int64_t first, int64_t end,
			       bool is_complex)
{
	struct numbers known[TOGETHER];

	UNROLL
	for (int k = 0; k < TOGETHER; k++)
		known[k] = unknown(s, column + k, is_complex);
	for (int64_t row = first; row < end; row += LANES) {
		int64_t top = tsr_least(row, end - LANES);
		real *at = s->x + top * s->way + s->back;
		struct numbers before = get_term(at, s->plane, is_complex), x = before;

		UNROLL
		for (int k = 0; k < TOGETHER; k++)
			x = less_term(x, matrix_vector(s, top, column + k, is_complex), known[k],
				      is_complex);
		if (top < row)
			x = either(positions(s->back) * (whole)s->way >= (whole)(row - top), x,
				   before);
		put_term(at, s->plane, x, is_complex);
	}
}

#define BLOCK (LANES > TOGETHER ? LANES : TOGETHER)

INLINE void solve_rows(const struct system *s, struct range rows, bool unit, bool is_complex)
{
	const int64_t end = rows.first + rows.count;
	const bool by_rows = s->along == s->way;

	for (int64_t k = 0; !by_rows && k < rows.first; k += TOGETHER)
		take_along_columns(s, k, rows.first, end, is_complex);
	for (int64_t top = rows.first; top < end; top += BLOCK) {
		int64_t bottom = tsr_least(top + BLOCK, end), i = top;

		for (; by_rows && top && i + TOGETHER <= bottom; i += TOGETHER)
			take_along_rows(s, i, TOGETHER, top, is_complex);
		for (; by_rows && top && i < bottom; i++)
			take_along_rows(s, i, 1, top, is_complex);
		for (i = top; i < bottom; i++) {
			struct numbers x = unknown(s, i, is_complex);

			for (int64_t k = top; k < i; k++)
				x = less_term(x, matrix_element(s, i, k, is_complex),
					      unknown(s, k, is_complex), is_complex);
			if (!unit)
				x = over(x, matrix_element(s, i, i, is_complex), is_complex);
			set_unknown(s, i, x, is_complex);
		}
		for (int64_t k = top; !by_rows && bottom < end && k < bottom; k += TOGETHER)
			take_along_columns(s, k, bottom, end, is_complex);
	}
}

/* @rows begin at a whole block. The matrix has at least one block. */
APART void solve_vector(const struct tsr_work *work, struct range rows)
{
	const struct tsr_problem *p = &work->problem;
	struct tsr_grid a = work->operands[0];
	struct system s = {
		.a = { (const real *)a.at, (const real *)part_of(work, 0, p->planes - 1).at },
		.down = a.line / SIZE,
		.along = a.lane / SIZE,
		.x = line_of(work, 0) + (p->way < 0 ? tsr_whole(p->rows, LANES) - 1 : 0),
		.plane = p->plane,
		.way = p->way,
		.back = p->way < 0 ? 1 - LANES : 0,
	};

	for (int part = 0; part < p->planes; part++) {
		for (int64_t i = rows.first; i < rows.first + rows.count; i++)
			s.x[i * s.way + part * s.plane] = *element(part_of(work, 1, part), i, 0);
	}
	if (p->planes == 2)
		solve_rows(&s, rows, p->unit, true);
	else
		solve_rows(&s, rows, p->unit, false);
	for (int part = 0; part < p->planes; part++) {
		for (int64_t i = rows.first; i < rows.first + rows.count; i++)
			*element(part_of(work, 2, part), i, 0) = s.x[i * s.way + part * s.plane];
	}
}

#endif
