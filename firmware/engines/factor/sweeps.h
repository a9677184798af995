/* SPDX-License-Identifier: MIT */
/*
 * The implicit QR iteration on a tridiagonal or a bidiagonal matrix, in doubles. It keeps a log of
 * its rotations, which are applied to the vectors later. The matrix has been scaled to about one.
 */
#ifndef TSR_ENGINES_FACTOR_SWEEPS_H
#define TSR_ENGINES_FACTOR_SWEEPS_H

#include "engines/factor/real.h"

#define NOISE (DBL_EPSILON / 2)
/* Beside the diagonal, this share of its neighbours is taken for zero. */
#define NEGLIGIBLE (REAL_BITS == 32 ? EPSILON / 8 : EPSILON)

struct rotation {
	real cosine;
	real sine;
};

/* Rotations of line @first with the next, of that with its next, and so on. */
struct sweep {
	int32_t first;
	int32_t count;
};

struct log {
	int32_t *count; /* of sweeps */
	struct sweep *sweeps;
	struct rotation *sides[2];
	int64_t room; /* for sweeps, and for the rotations of each side */
};

struct turn {
	double c;
	double s;
	double r;
};

/* Takes (@f, @g) to (r, 0). */
INLINE struct turn turn_for(double f, double g)
{
	double squares = f * f + g * g, r;

	if (__builtin_expect(squares > 0x1p-900, 1)) {
		r = sqrt(squares);
		return (struct turn){ f / r, g / r, r };
	}
	f *= 0x1p600;
	g *= 0x1p600;
	r = sqrt(f * f + g * g);
	return r > 0 ? (struct turn){ f / r, g / r, r * 0x1p-600 } : (struct turn){ 1, 0, 0 };
}

INLINE struct rotation logged(struct turn turn)
{
	return (struct rotation){ (real)turn.c, (real)turn.s };
}

/* On @count + 1 rows, with Wilkinson's shift. */
static void sweep_symmetric(double *d, double *e, int64_t count, struct rotation *log)
{
	double half = (d[count - 1] - d[count]) / 2, corner = e[count - 1] * e[count - 1];
	double g = d[0] - d[count] + corner / (half + copysign(sqrt(half * half + corner), half));
	struct turn turn = { 1, 1, 0 };
	double moved = 0;

	for (int64_t i = 0; i < count; i++) {
		double b = turn.c * e[i], top = d[i] - moved, t;

		turn = turn_for(g, turn.s * e[i]);
		if (i)
			e[i - 1] = turn.r;
		t = (d[i + 1] - top) * turn.s + 2 * b * turn.c;
		moved = turn.s * t;
		d[i] = top + moved;
		g = turn.c * t - b;
		log[i] = logged(turn);
	}
	d[count] -= moved;
	e[count - 1] = g;
}

/* Demmel and Kahan's sweep, which moves a zero on the diagonal to the end and splits it off. */
static void sweep_unshifted(double *d, double *e, int64_t count, struct rotation *lefts,
			    struct rotation *rights)
{
	struct turn left = { 1, 0, 0 }, right = left;

	for (int64_t i = 0; i < count; i++) {
		right = turn_for(d[i] * right.c, e[i]);
		if (i)
			e[i - 1] = left.s * right.r;
		left = turn_for(left.c * right.r, d[i + 1] * right.s);
		d[i] = left.r;
		lefts[i] = logged(left);
		rights[i] = logged(right);
	}
	e[count - 1] = d[count] * right.c * left.s;
	d[count] *= right.c * left.c;
}

/* Golub and Kahan's. The shift is the less of the singular values of the last two rows. */
static void sweep_bidiagonal(double *d, double *e, int64_t count, struct rotation *lefts,
			     struct rotation *rights)
{
	double a = fabs(d[count - 1]), b = e[count - 1] * e[count - 1], c = fabs(d[count]);
	double shift, f, g = e[0];
	bool singular = false;

	for (int64_t i = 0; i <= count; i++) {
		if (fabs(d[i]) <= NOISE) {
			d[i] = 0;
			singular = true;
		}
	}
	if (singular) {
		sweep_unshifted(d, e, count, lefts, rights);
		return;
	}
	shift = 2 * a * c / (sqrt((a + c) * (a + c) + b) + sqrt((a - c) * (a - c) + b));
	f = (fabs(d[0]) - shift) * (copysign(1, d[0]) + shift / d[0]);
	for (int64_t i = 0; i < count; i++) {
		struct turn right = turn_for(f, g), left;
		double beside = right.c * e[i] - right.s * d[i], below = right.c * d[i + 1];

		if (i)
			e[i - 1] = right.r;
		left = turn_for(right.c * d[i] + right.s * e[i], right.s * d[i + 1]);
		d[i] = left.r;
		f = left.c * beside + left.s * below;
		d[i + 1] = left.c * below - left.s * beside;
		if (i + 1 < count) {
			g = left.s * e[i + 1];
			e[i + 1] *= left.c;
		}
		lefts[i] = logged(left);
		rights[i] = logged(right);
	}
	e[count - 1] = f;
}

/* True of NaN, so that it ends the iteration. */
INLINE bool splits_after(const double *d, const double *e, int64_t i)
{
	return !(fabs(e[i]) > NEGLIGIBLE * (fabs(d[i]) + fabs(d[i + 1])) + NOISE);
}

/* Works on the rows up to @last until the log is full. Returns the new @last, which ends as zero. */
static int64_t iterate(double *d, double *e, int64_t last, const struct log *log, bool symmetric)
{
	int64_t used = 0;
	int32_t count = 0;

	while (last > 0) {
		int64_t first = last;

		while (first > 0 && !splits_after(d, e, first - 1))
			first--;
		if (first)
			e[first - 1] = 0;
		if (first == last) {
			last--;
			continue;
		}
		if (used + last - first > log->room)
			break;
		if (symmetric)
			sweep_symmetric(d + first, e + first, last - first, log->sides[0] + used);
		else
			sweep_bidiagonal(d + first, e + first, last - first, log->sides[0] + used,
					 log->sides[1] + used);
		log->sweeps[count++] = (struct sweep){ (int32_t)first, (int32_t)(last - first) };
		used += last - first;
	}
	*log->count = count;
	return last;
}

/* The line that a sweep carries down stays in registers. */
INLINE void rotate_vectors(real *line, int64_t pitch, const struct rotation *rotations,
			   int64_t count, int width)
{
	vreal carried[WIDE];

	UNROLL
	for (int j = 0; j < width; j++)
		carried[j] = AT(line + j * LANES);
	for (int64_t i = 0; i < count; i++, line += pitch) {
		vreal cosine = all(rotations[i].cosine), sine = all(rotations[i].sine);

		UNROLL
		for (int j = 0; j < width; j++) {
			vreal next = AT(line + pitch + j * LANES);

			AT(line + j * LANES) = cosine * carried[j] + sine * next;
			carried[j] = cosine * next - sine * carried[j];
		}
	}
	UNROLL
	for (int j = 0; j < width; j++)
		AT(line + j * LANES) = carried[j];
}

/* Applies one side of a log to @columns of each of @n lines. */
static void replay(const struct log *log, int side, real *lines, int64_t pitch, int64_t n,
		   int64_t columns)
{
	int64_t sweeps = tsr_least(tsr_element_read_index(log->count, TSR_ISA_S32), log->room);

	for (int64_t i = 0, used = 0; i < sweeps; i++) {
		int64_t first = tsr_element_read_index(&log->sweeps[i].first, TSR_ISA_S32);
		int64_t count = tsr_element_read_index(&log->sweeps[i].count, TSR_ISA_S32);
		const struct rotation *rotations = log->sides[side] + used;
		int64_t j = 0;

		if (first < 0 || count < 1 || first + count >= n || used + count > log->room)
			return;
		for (; j + (WIDE - 1) * LANES < columns; j += WIDE * LANES)
			rotate_vectors(lines + first * pitch + j, pitch, rotations, count, WIDE);
		for (; WIDE > 2 && j + LANES < columns; j += 2 * LANES)
			rotate_vectors(lines + first * pitch + j, pitch, rotations, count, 2);
		if (j < columns)
			rotate_vectors(lines + first * pitch + j, pitch, rotations, count, 1);
		used += count;
	}
}

#endif
