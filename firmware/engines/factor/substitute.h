/* SPDX-License-Identifier: MIT */
/* Taking multiples of lines from other lines, which is most of the work of an elimination. */
#ifndef TSR_ENGINES_FACTOR_SUBSTITUTE_H
#define TSR_ENGINES_FACTOR_SUBSTITUTE_H

#include "engines/factor/real.h"

#define TALL 6 /* lines of a tile */
#define DEEP 96 /* lines that stay in the first-level cache while tiles pass */

/* Line i of @to, less a(i, k) times line k of @lines, for each k below @depth. */
struct product {
	real *to;
	const real *lines;
	int64_t pitch;
	struct tsr_grid a;
	int64_t depth;
};

INLINE void subtract_tile(const struct product *p, int64_t row, int64_t column, int height,
			  int width)
{
	const int64_t pitch = p->pitch, down = p->a.line, along = p->a.lane;
	real *to = p->to + row * pitch + column;
	const real *line = p->lines + column;
	const char *a = p->a.at + row * down;
	vreal sums[TALL][WIDE];

	UNROLL
	for (int i = 0; i < height; i++) {
		UNROLL
		for (int j = 0; j < width; j++)
			sums[i][j] = AT(to + i * pitch + j * LANES);
	}
	for (int64_t k = p->depth; k; k--, line += pitch, a += along) {
		UNROLL
		for (int i = 0; i < height; i++) {
			vreal factor = all(*(const real *)(a + i * down));

			UNROLL
			for (int j = 0; j < width; j++)
				sums[i][j] -= factor * AT(line + j * LANES);
		}
	}
	UNROLL
	for (int i = 0; i < height; i++) {
		UNROLL
		for (int j = 0; j < width; j++)
			AT(to + i * pitch + j * LANES) = sums[i][j];
	}
}

INLINE void subtract_tiles(const struct product *p, int64_t rows, int64_t column, int width)
{
	int64_t row = 0;

	for (; row + TALL <= rows; row += TALL)
		subtract_tile(p, row, column, TALL, width);
	for (; row + 2 <= rows; row += 2)
		subtract_tile(p, row, column, 2, width);
	if (row < rows)
		subtract_tile(p, row, column, 1, width);
}

APART void subtract_product(struct product p, int64_t rows, int64_t columns)
{
	for (int64_t left = p.depth; left > 0; left -= DEEP) {
		int64_t column = 0;

		p.depth = tsr_least(left, DEEP);
		for (; column + (WIDE - 1) * LANES < columns; column += WIDE * LANES)
			subtract_tiles(&p, rows, column, WIDE);
		for (; WIDE > 2 && column + LANES < columns; column += 2 * LANES)
			subtract_tiles(&p, rows, column, 2);
		if (column < columns)
			subtract_tiles(&p, rows, column, 1);
		if (left > DEEP) {
			p.lines += DEEP * p.pitch;
			p.a = from(p.a, 0, DEEP);
		}
	}
}

/* Takes lines @first to @end of @x from @rows lines after them, by the lower triangle @a. */
INLINE void eliminate(real *x, int64_t pitch, struct tsr_grid a, int64_t first, int64_t end,
		      int64_t rows, int64_t columns)
{
	if (end > first)
		subtract_product((struct product){ x + end * pitch, x + first * pitch, pitch,
						   from(a, end, first), end - first },
				 rows, columns);
}

INLINE void substitute_tile(real *x, int64_t pitch, struct tsr_grid a, int height, int64_t columns,
			    bool unit)
{
	for (int64_t j = 0; j < columns; j += LANES) {
		vreal known[TALL];

		UNROLL
		for (int i = 0; i < TALL; i++) {
			if (i >= height)
				break;
			known[i] = AT(x + i * pitch + j);
			UNROLL
			for (int k = 0; k < i; k++)
				known[i] -= *element(a, i, k) * known[k];
			if (!unit)
				known[i] /= *element(a, i, i);
			AT(x + i * pitch + j) = known[i];
		}
	}
}

/* Solves for lines @first to @end of @x, in place. The lines before them are solved. */
APART void substitute(real *x, int64_t pitch, struct tsr_grid a, int64_t first, int64_t end,
		      int64_t columns, bool unit)
{
	for (int64_t top = first; top < end; top += DEEP) {
		int64_t bottom = tsr_least(top + DEEP, end);

		eliminate(x, pitch, a, 0, top, bottom - top, columns);
		for (int64_t row = top; row < bottom; row += TALL) {
			int height = (int)tsr_least(TALL, bottom - row);

			eliminate(x, pitch, a, top, row, height, columns);
			substitute_tile(x + row * pitch, pitch, from(a, row, row), height, columns,
					unit);
		}
	}
}

#endif
