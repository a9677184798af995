/* SPDX-License-Identifier: MIT */
/*
 * What EIGH and SVD share. The matrix is scaled, and reflectors on one side or on two bring it to
 * two diagonals. Their products are made, and then rotated until only one diagonal is left.
 */
#ifndef TSR_ENGINES_FACTOR_SPECTRUM_H
#define TSR_ENGINES_FACTOR_SPECTRUM_H

#include "engines/factor/reflectors.h"
#include "engines/factor/sweeps.h"

/* The first lines of the working memory. A line of doubles may take two. */
enum {
	STATE,
	DIAGONAL,
	BESIDE = DIAGONAL + 2,
	LARGEST = BESIDE + 2, /* magnitude in each strip */
	TAUS, /* for each side */
	PENDING = TAUS + 2, /* with the last reflector, the update that lines still lack */
	SUMS, /* one for each strip; then reflectors, then vectors, for each side; then two logs */
};

struct state {
	real scale;
	int32_t last; /* of the rows that still iterate */
};

INLINE struct state *state_of(const struct tsr_work *work)
{
	return (struct state *)line_of(work, STATE);
}

INLINE double *doubles_of(const struct tsr_work *work, int64_t line)
{
	return (double *)line_of(work, line);
}

INLINE int64_t square_at(const struct tsr_problem *problem, int64_t index)
{
	return SUMS + tsr_pieces(problem->rows, STRIP) + index * problem->rows;
}

/* The matrix is the first, and each of its lines turns into a reflector. */
INLINE real *square_of(const struct tsr_work *work, int64_t index)
{
	return line_of(work, square_at(&work->problem, index));
}

/* The rotations of a step: enough sweeps that a strip of the vectors pays for coming to the cache. */
INLINE int64_t step_length(const struct tsr_problem *problem)
{
	return tsr_within(20 * problem->rows, 2048, 32768);
}

INLINE int64_t log_room(const struct tsr_problem *problem)
{
	return step_length(problem) + problem->rows;
}

INLINE int64_t log_size(const struct tsr_problem *problem)
{
	return (log_room(problem) + 1) *
	       (int64_t)(sizeof(struct sweep) + 2 * sizeof(struct rotation));
}

INLINE int64_t log_at(const struct tsr_problem *problem, int sides, int64_t index)
{
	return square_at(problem, sides * (1 + problem->vectors)) * problem->pitch * SIZE +
	       index * log_size(problem);
}

static struct log log_of(const struct tsr_work *work, int sides, int64_t step)
{
	int64_t room = log_room(&work->problem);
	struct sweep *start =
		(struct sweep *)(work->memory + log_at(&work->problem, sides, step % 2));
	struct rotation *rotations = (struct rotation *)(start + 1 + room);

	return (struct log){ &start->count, start + 1, { rotations, rotations + room }, room };
}

static struct tsr_needs measure_spectrum(struct tsr_problem *problem, int sides)
{
	int64_t n = problem->rows, cube = n * n * n;

	set_pitch(problem, n);
	return (struct tsr_needs){
		log_at(problem, sides, 2),
		400 + sides * (120 * n + 16 * n * n +
			       product_cost(problem, problem->vectors ? 6 * cube : cube)),
		/* Jacobi's method takes more sweeps for more rows. */
		100 + sides * n * (n - 1) * (3 + n / 4) * (12 + (problem->vectors ? 3 : 2) * n) *
				2 / 3,
	};
}

static void note_largest(const struct tsr_work *work, struct range lines, int64_t piece)
{
	vwhole size = { 0 };

	for (int64_t i = lines.first; i < lines.first + lines.count; i++) {
		const real *line = square_of(work, 0) + i * work->problem.pitch;

		for (int64_t j = 0; j < work->problem.plane + work->problem.rows; j += LANES)
			size = greater(size, sizes_of(AT(line + j)));
	}
	line_of(work, LARGEST)[piece] = ((vreal)greatest_of(size))[0];
}

/* If an element is not finite, the scale is NaN, and so is all that follows. */
static void scale_matrix(const struct tsr_work *work, int64_t step, int64_t piece)
{
	int64_t n = work->problem.rows, length = work->problem.plane + n;
	struct range lines = piece_of(n, STRIP, piece);
	vwhole size = { 0 };
	vreal scale;

	for (int64_t i = 0; i * STRIP < n; i++)
		size = greater(size, sizes_of(all(line_of(work, LARGEST)[i])));
	scale = scales_for(size);
	for (int64_t i = lines.first; i < lines.first + lines.count; i++) {
		real *line = square_of(work, 0) + i * work->problem.pitch;

		for (int64_t j = 0; j < length; j += LANES)
			AT(line + j) *= scale;
	}
	if (!piece) {
		*state_of(work) = (struct state){ scale[0], (int32_t)(n - 1) };
		fill(line_of(work, PENDING), length, 0);
		fill(line_of(work, SUMS), length, 0);
	}
}

/* Even steps make reflectors, and in odd ones each strip that is left takes them. */
static struct tsr_stage_size size_reduction(const struct tsr_problem *problem, int64_t step)
{
	int64_t n = problem->rows, first = step / 2 + 1;

	if (step % 2 == 0)
		return (struct tsr_stage_size){ 2 * n - 1, 1, 100 + arithmetic_cost(8 * n) };
	return (struct tsr_stage_size){ 2 * n - 1, tsr_pieces(n, STRIP) - first / STRIP,
					product_cost(problem, 3 * (n - first) * (n - first)) };
}

static struct tsr_stage_size size_bases(const struct tsr_problem *problem, int sides)
{
	struct tsr_stage_size one = size_basis(problem, problem->rows);

	return (struct tsr_stage_size){ problem->vectors ? one.steps : 0, sides * one.pieces,
					sides * one.cost };
}

/* The last side's reflectors leave the first row alone. */
static void make_bases(const struct tsr_work *work, int sides, int64_t step, int64_t piece)
{
	int64_t n = work->problem.rows, side = piece % sides;
	struct reflectors r = { square_of(work, side),
				line_of(work, TAUS + side),
				work->problem.pitch,
				work->problem.plane,
				n,
				side == sides - 1,
				false };

	make_basis(&r, square_of(work, sides + side), n, n - r.shift, step, piece / sides);
}

/* About n^2 rotations are needed. There are steps for five times that, and then it is given up. */
static struct tsr_stage_size size_iteration(const struct tsr_problem *problem, int sides)
{
	int64_t n = problem->rows,
		strips = problem->vectors ? sides * tsr_pieces(problem->plane + n, STRIP) : 0;
	int64_t each = tsr_least(step_length(problem), n * n);

	return (struct tsr_stage_size){ tsr_pieces(5 * n * n + 64 * n, step_length(problem)) + 1,
					1 + strips,
					each * 16 * sides +
						arithmetic_cost(4 * each * strips * STRIP) };
}

/* The first piece writes a log, while the others apply the one before it to a strip each. */
static void run_iteration(const struct tsr_work *work, int sides, int64_t step, int64_t piece)
{
	const struct tsr_problem *p = &work->problem;
	struct log log = log_of(work, sides, step + !!piece);
	struct state *state = state_of(work);

	if (piece && step) {
		struct range strip = piece_of(p->plane + p->rows, STRIP, (piece - 1) / sides);
		int side = (int)((piece - 1) % sides);

		replay(&log, side, square_of(work, sides + side) + strip.first, p->pitch, p->rows,
		       strip.count);
	} else if (!piece && step + 1 < size_iteration(p, sides).steps) {
		int64_t last = tsr_element_read_index(&state->last, TSR_ISA_S32);

		state->last = (int32_t)iterate(doubles_of(work, DIAGONAL), doubles_of(work, BESIDE),
					       tsr_within(last, 0, p->rows - 1), &log, sides == 1);
	}
}

INLINE double sort_key(double value, int sides)
{
	return sides == 1 ? value : -fabs(value);
}

static void store_vector(const struct tsr_work *work, real *line, int operand, int64_t place,
			 real sign, bool conjugate)
{
	for (int part = 0; part < work->problem.planes; part++, line += work->problem.plane) {
		sign = part && conjugate ? -sign : sign;
		for (int64_t j = 0; sign != 1 && j < work->problem.rows; j += LANES)
			AT(line + j) *= sign;
		copy(work, from(part_of(work, operand, part), place, 0), grid_of(line, 0), 1,
		     work->problem.rows);
	}
}

/*
 * Each value goes to the place that counting those before it gives. Lines were the rows, so for an
 * SVD it is the transpose that has been taken apart, and its second side has the left vectors.
 */
static void store_spectrum(const struct tsr_work *work, int sides, int64_t piece)
{
	const struct tsr_problem *p = &work->problem;
	struct range lines = piece_of(p->rows, STRIP, piece);
	const double *d = doubles_of(work, DIAGONAL);
	real scale = state_of(work)->last ? NAN : state_of(work)->scale;

	for (int64_t i = lines.first; i < lines.first + lines.count; i++) {
		double key = sort_key(d[i], sides);
		int64_t place = 0;

		for (int64_t j = 0; j < i; j++)
			place += sort_key(d[j], sides) <= key;
		for (int64_t j = i + 1; j < p->rows; j++)
			place += sort_key(d[j], sides) < key;
		place = isnan(scale) ? i : place;
		*element(work->operands[1], 0, place) = (real)((sides == 1 ? key : -key) / scale);
		for (int side = 0; p->vectors && side < sides; side++)
			store_vector(work, square_of(work, sides + side) + i * p->pitch,
				     1 + sides - side, place,
				     isnan(scale)     ? NAN :
				     side && d[i] < 0 ? -1 :
							1,
				     side);
	}
}

#endif
