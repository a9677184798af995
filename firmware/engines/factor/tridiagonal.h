/* SPDX-License-Identifier: MIT */
/*
 * TRIDIAGONAL. A part has a system in each lane. With fewer systems than lanes, lines are shorter
 * than a vector, so they are always written in rising order, and the other lanes mean nothing.
 */
#ifndef TSR_ENGINES_FACTOR_TRIDIAGONAL_H
#define TSR_ENGINES_FACTOR_TRIDIAGONAL_H

#include "engines/factor/real.h"

#define BAND_STEP ((int64_t)128) /* rows */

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
	vreal carried[TERMS]; /* from one step to the next */
	vreal staged[TERMS][BAND_STEP + 1];
	real equations[];
};

static struct tsr_needs measure_tridiagonal(struct tsr_problem *problem)
{
	int64_t lines;

	problem->pitch = problem->width = tsr_least(problem->width, LANES);
	lines = TERMS * problem->rows * problem->pitch + LANES;
	return (struct tsr_needs){ (int64_t)sizeof(struct band) + lines * SIZE,
				   150 + problem->rows * 15 + copy_cost(lines), 0 };
}

static struct tsr_stage_size size_band(const struct tsr_problem *problem, int64_t step)
{
	return (struct tsr_stage_size){ tsr_pieces(problem->rows, BAND_STEP), 1, 10 * BAND_STEP };
}

INLINE void keep_equation(const struct tsr_work *work, int64_t row, vreal first, vreal second,
			  vreal third, vreal right)
{
	int64_t pitch = work->problem.pitch;
	real *to = ((struct band *)work->memory)->equations + row * TERMS * pitch;

	AT(to + FIRST * pitch) = CHOOSE(first == 0, all(NAN), first);
	AT(to + SECOND * pitch) = second;
	AT(to + THIRD * pitch) = third;
	AT(to + RIGHT * pitch) = right;
}

static void eliminate_band(const struct tsr_work *work, int64_t step, int64_t piece)
{
	const struct tsr_problem *p = &work->problem;
	struct band *band = (struct band *)work->memory;
	struct range rows = piece_of(p->rows, BAND_STEP, step);
	vreal first = band->carried[FIRST], second = band->carried[SECOND];
	vreal right = band->carried[RIGHT];

	for (int i = 0; i < TERMS; i++)
		copy(work, grid_of((real *)band->staged[i], p->pitch),
		     from(work->operands[i], rows.first, 0), rows.count, p->width);
	for (int64_t i = 0, row = rows.first; i < rows.count; i++, row++) {
		vreal next[TERMS], factor, pivot, beside, side;
		vwhole turn;

		UNROLL
		for (int j = 0; j < TERMS; j++)
			next[j] = AT((real *)band->staged[j] + i * p->pitch);
		if (row == p->rows - 1)
			next[THIRD] = all(0);
		if (!row) {
			first = next[SECOND];
			second = next[THIRD];
			right = next[RIGHT];
			continue;
		}
		turn = magnitudes(next[FIRST]) > magnitudes(first);
		pivot = CHOOSE(turn, next[FIRST], first);
		beside = CHOOSE(turn, next[SECOND], second);
		side = CHOOSE(turn, next[RIGHT], right);
		keep_equation(work, row - 1, pivot, beside, CHOOSE(turn, next[THIRD], all(0)),
			      side);
		factor = CHOOSE(turn, first, next[FIRST]) / pivot;
		first = CHOOSE(turn, second, next[SECOND]) - factor * beside;
		second = CHOOSE(turn, -factor * next[THIRD], next[THIRD]);
		right = CHOOSE(turn, right, next[RIGHT]) - factor * side;
	}
	if (rows.first + rows.count == p->rows)
		keep_equation(work, p->rows - 1, first, all(0), all(0), right);
	band->carried[FIRST] = first;
	band->carried[SECOND] = second;
	band->carried[RIGHT] = right;
}

static void substitute_band(const struct tsr_work *work, int64_t step, int64_t piece)
{
	const struct tsr_problem *p = &work->problem;
	struct band *band = (struct band *)work->memory;
	struct range done = piece_of(p->rows, BAND_STEP, step);
	int64_t last = p->rows - 1 - done.first, pitch = p->pitch;
	vreal second = band->carried[SECOND], third = band->carried[THIRD];
	real *staged = (real *)band->staged;

	if (!step)
		second = third = all(0);
	for (int64_t i = 0; i < done.count; i++) {
		const real *terms = band->equations + (last - i) * TERMS * pitch;
		vreal rest = AT(terms + RIGHT * pitch) - AT(terms + THIRD * pitch) * third;

		third = second;
		second = (rest - AT(terms + SECOND * pitch) * second) / AT(terms + FIRST * pitch);
		AT(staged + i * pitch) = second;
	}
	band->carried[SECOND] = second;
	band->carried[THIRD] = third;
	copy(work, from(work->operands[TERMS], last + 1 - done.count, 0),
	     grid_of(staged + (done.count - 1) * pitch, -pitch), done.count, p->width);
}

static const struct tsr_method tridiagonal_method = {
	measure_tridiagonal,
	NULL,
	{ { size_band, eliminate_band }, { size_band, substitute_band } },
};

#endif
