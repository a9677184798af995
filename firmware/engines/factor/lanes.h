/* SPDX-License-Identifier: MIT */
/* Matrices side by side: arrays of vectors, in row-major order, with one matrix in each lane. */
#ifndef TSR_ENGINES_FACTOR_LANES_H
#define TSR_ENGINES_FACTOR_LANES_H

#include "engines/engine.h"
#include "engines/factor/real.h"

_Static_assert(4 * TSR_MAX_LANES_SIDE * TSR_MAX_LANES_SIDE * sizeof(vreal) <=
		       TSR_ENGINE_SCRATCH_SIZE,
	       "too little scratch memory");

/* Between an operand and @array, whose elements take 1 << @shift bytes in each lane. */
INLINE void move_lanes(const struct tsr_work *work, int operand, vreal *array, int64_t rows,
		       int64_t columns, int shift, bool out)
{
	struct tsr_grid grid = work->operands[operand];
	struct tsr_grid ours = { (char *)array, columns * TSR_VECTOR_SIZE, TSR_VECTOR_SIZE };

	if (work->count == LANES && work->next[operand] == 1 << shift) {
		for (int64_t i = 0; i < rows; i++) {
			for (int64_t j = 0; j < columns; j++)
				memcpy(from(out ? grid : ours, i, j).at,
				       from(out ? ours : grid, i, j).at, LANES << shift);
		}
		return;
	}
	/* Long runs that go forwards through the operand can be transposed in vectors. */
	if (columns == 1 || (rows > 1 && tsr_magnitude(grid.line) < tsr_magnitude(grid.lane))) {
		int64_t kept = rows;

		rows = columns;
		columns = kept;
		grid = turned(grid);
		ours = turned(ours);
	}
	if (grid.line == columns * grid.lane && ours.line == columns * ours.lane) {
		columns *= rows;
		rows = 1;
	}
	for (int64_t i = 0, first = grid.lane < 0 ? columns - 1 : 0; i < rows; i++) {
		struct tsr_grid here = { from(ours, i, first).at, first ? -ours.lane : ours.lane,
					 1 << shift };
		struct tsr_grid there = { from(grid, i, first).at, tsr_magnitude(grid.lane),
					  work->next[operand] };

		work->moves->by_shift[shift](out ? &there : &here, out ? &here : &there, columns,
					     work->count);
	}
}

/* Lanes with no matrix of their own get copies of the first, which take no longer than it does. */
static void load_lanes(const struct tsr_work *work, int operand, vreal *array, int64_t rows,
		       int64_t columns)
{
	struct tsr_grid grid = work->operands[operand];
	vwhole own = positions(0) < (whole)work->count;

	if (work->count == 1) {
		for (int64_t i = 0; i < rows; i++) {
			for (int64_t j = 0; j < columns; j++)
				*array++ = all(*element(grid, i, j));
		}
		return;
	}
	move_lanes(work, operand, array, rows, columns, SIZE / 4 + 1, false);
	for (int64_t i = 0; work->count < LANES && i < rows * columns; i++)
		array[i] = CHOOSE(own, array[i], all(array[i][0]));
}

static void store_lanes(const struct tsr_work *work, int operand, vreal *array, int64_t rows,
			int64_t columns)
{
	struct tsr_grid grid = work->operands[operand];

	if (work->count > 1) {
		move_lanes(work, operand, array, rows, columns, SIZE / 4 + 1, true);
		return;
	}
	for (int64_t i = 0; i < rows; i++) {
		for (int64_t j = 0; j < columns; j++)
			*element(grid, i, j) = array[i * columns + j][0];
	}
}

/* Writes a row of S32. It spoils @array. */
static void store_lane_indices(const struct tsr_work *work, int operand, vwhole *array,
			       int64_t length)
{
	typedef int32_t narrow VECTOR(LANES * 4);

	if (work->count == 1) {
		for (int64_t i = 0; i < length; i++)
			*(int32_t *)from(work->operands[operand], 0, i).at = (int32_t)array[i][0];
		return;
	}
	for (int64_t i = 0; i < length; i++)
		*(narrow *)&array[i] = __builtin_convertvector(array[i], narrow);
	move_lanes(work, operand, (vreal *)array, 1, length, 2, true);
}

INLINE void exchange_where(vwhole mask, vreal *a, vreal *b, int64_t count)
{
	for (int64_t i = 0; i < count; i++) {
		vreal x = a[i], y = b[i];

		a[i] = CHOOSE(mask, y, x);
		b[i] = CHOOSE(mask, x, y);
	}
}

static void make_identities(vreal *array, int64_t rows, int64_t columns)
{
	for (int64_t i = 0; i < rows; i++) {
		for (int64_t j = 0; j < columns; j++)
			array[i * columns + j] = all(i == j);
	}
}

/* For so many operations on vectors in memory, and so many elements read or written. */
INLINE int64_t lanes_cost(int64_t operations, int64_t elements)
{
	return 30 + operations * 2 / 3 + elements * 2;
}

#endif
