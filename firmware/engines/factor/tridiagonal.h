/* SPDX-License-Identifier: MIT */
/*
 * TRIDIAGONAL. A part has a system in each lane. With fewer systems than lanes, lines are shorter
 * than a vector, so they are always written in rising order, and the other lanes mean nothing.
 */
#ifndef TSR_ENGINES_FACTOR_TRIDIAGONAL_H
#define TSR_ENGINES_FACTOR_TRIDIAGONAL_H

#include "engines/factor/numbers.h"

#define BAND_STEP ((int64_t)128) /* rows */
#define STAGED ((BAND_STEP + 1) * LANES)

/* An equation: the factors of three unknowns in turn, and the right side. */
enum {
	FIRST,
	SECOND,
	THIRD,
	RIGHT,
	TERMS
};

/* The memory begins with this, and goes on with the eliminated equations. */
struct band {
	real carried[TERMS][2 * LANES]; /* from one step to the next */
	real staged[TERMS][2 * STAGED];
	real equations[];
};

static struct tsr_needs measure_tridiagonal(struct tsr_problem *problem)
{
	int64_t count;

	problem->width = tsr_least(problem->width, LANES);
	problem->pitch = problem->planes * problem->width;
	count = TERMS * problem->rows * problem->pitch + LANES;
	return (struct tsr_needs){ (int64_t)sizeof(struct band) + count * SIZE,
				   150 + problem->rows * problem->planes * 15 + copy_cost(count),
				   0 };
}

static struct tsr_stage_size size_band(const struct tsr_problem *problem, int64_t step)
{
	return (struct tsr_stage_size){ tsr_pieces(problem->rows, BAND_STEP), 1, 10 * BAND_STEP };
}

INLINE vreal weight_of(struct numbers x, bool is_complex)
{
	if (is_complex)
		return rough_magnitudes(x);
	return magnitudes(x.re);
}

/* Dividing by a complex zero gives NaN as it is. */
INLINE void keep_equation(const struct tsr_work *work, int64_t row, const struct numbers *terms,
			  bool is_complex)
{
	int64_t pitch = work->problem.pitch;
	real *to = ((struct band *)work->memory)->equations + row * TERMS * pitch;

	UNROLL
	for (int i = 0; i < TERMS; i++) {
		struct numbers term = terms[i];

		if (i == FIRST && !is_complex)
			term.re = CHOOSE(term.re == 0, all(NAN), term.re);
		put_term(to + i * pitch, pitch / 2, term, is_complex);
	}
}

INLINE void eliminate_rows(const struct tsr_work *work, struct range rows, bool is_complex)
{
	const struct tsr_problem *p = &work->problem;
	struct band *band = (struct band *)work->memory;
	struct numbers now[TERMS], next[TERMS], kept[TERMS], factor;

	UNROLL
	for (int j = 0; j < TERMS; j++)
		now[j] = get_term(band->carried[j], LANES, is_complex);
	for (int64_t i = 0, row = rows.first; i < rows.count; i++, row++) {
		vwhole turn;

		UNROLL
		for (int j = 0; j < TERMS; j++)
			next[j] = get_term(band->staged[j] + i * (p->pitch >> is_complex), STAGED,
					   is_complex);
		if (row == p->rows - 1)
			next[THIRD] = real_number(0);
		now[THIRD] = real_number(0);
		if (row) {
			turn = weight_of(next[FIRST], is_complex) >
			       weight_of(now[FIRST], is_complex);
			UNROLL
			for (int j = 0; j < TERMS; j++) {
				kept[j] = either(turn, next[j], now[j]);
				next[j] = either(turn, now[j], next[j]);
			}
			keep_equation(work, row - 1, kept, is_complex);
			factor = over(next[FIRST], kept[FIRST], is_complex);
			UNROLL
			for (int j = SECOND; j < TERMS; j++)
				next[j] = less_term(next[j], factor, kept[j], is_complex);
		}
		now[FIRST] = next[SECOND];
		now[SECOND] = next[THIRD];
		now[RIGHT] = next[RIGHT];
	}
	if (rows.first + rows.count == p->rows) {
		now[SECOND] = now[THIRD] = real_number(0);
		keep_equation(work, p->rows - 1, now, is_complex);
	}
	UNROLL
	for (int j = 0; j < TERMS; j++)
		put_term(band->carried[j], LANES, now[j], is_complex);
}

static void eliminate_band(const struct tsr_work *work, int64_t step, int64_t piece)
{
	const struct tsr_problem *p = &work->problem;
	struct band *band = (struct band *)work->memory;
	struct range rows = piece_of(p->rows, BAND_STEP, step);

	for (int i = 0; i < TERMS; i++) {
		for (int part = 0; part < p->planes; part++)
			copy(work, grid_of(band->staged[i] + part * STAGED, p->pitch / p->planes),
			     from(part_of(work, i, part), rows.first, 0), rows.count, p->width);
	}
	if (p->planes == 2)
		eliminate_rows(work, rows, true);
	else
		eliminate_rows(work, rows, false);
}

/* From row @last upwards. The elimination leaves the two unknowns that are carried as zeros. */
INLINE void substitute_rows(const struct tsr_work *work, int64_t last, int64_t count,
			    bool is_complex)
{
	struct band *band = (struct band *)work->memory;
	int64_t pitch = work->problem.pitch, width = pitch >> is_complex;
	struct numbers second = get_term(band->carried[SECOND], LANES, is_complex);
	struct numbers third = get_term(band->carried[THIRD], LANES, is_complex), terms[TERMS];

	for (int64_t i = 0; i < count; i++) {
		UNROLL
		for (int j = 0; j < TERMS; j++)
			terms[j] = get_term(band->equations + ((last - i) * TERMS + j) * pitch,
					    width, is_complex);
		terms[RIGHT] = less_term(terms[RIGHT], terms[THIRD], third, is_complex);
		third = second;
		second = over(less_term(terms[RIGHT], terms[SECOND], second, is_complex),
			      terms[FIRST], is_complex);
		put_term(band->staged[0] + i * width, STAGED, second, is_complex);
	}
	put_term(band->carried[SECOND], LANES, second, is_complex);
	put_term(band->carried[THIRD], LANES, third, is_complex);
}

static void substitute_band(const struct tsr_work *work, int64_t step, int64_t piece)
{
	const struct tsr_problem *p = &work->problem;
	struct range done = piece_of(p->rows, BAND_STEP, step);
	int64_t last = p->rows - 1 - done.first, width = p->pitch / p->planes;
	real *staged = ((struct band *)work->memory)->staged[0] + (done.count - 1) * width;

	if (p->planes == 2)
		substitute_rows(work, last, done.count, true);
	else
		substitute_rows(work, last, done.count, false);
	for (int part = 0; part < p->planes; part++)
		copy(work, from(part_of(work, TERMS, part), last + 1 - done.count, 0),
		     grid_of(staged + part * STAGED, -width), done.count, p->width);
}

static const struct tsr_method tridiagonal_method = {
	measure_tridiagonal,
	NULL,
	{ { size_band, eliminate_band }, { size_band, substitute_band } },
};

#endif
