// SPDX-License-Identifier: MIT
/* Products of a vector of a and a vector of b: along the sum, or along a batch. */
#include <string.h>

#include "engines/count.h"
#include "engines/simd/multiply.h"

#define DOT_ROWS VECTORS
#define DOT_COLUMNS(t) (LANES(t) < 4 ? 2 : 4)

#if TSR_VECTOR_SIZE == 16
#define LANE_NUMBERS ((vs32){ 0, 1, 2, 3 })
#else
#define LANE_NUMBERS ((vs32){ EXCHANGED(0) })
#endif

/* A vector that starts with @count elements of @size, and reads nothing for its zeros. */
INLINE vu32 load_part(const char *at, int64_t count, int64_t size)
{
#ifdef __AVX512BW__
	return (vu32)_mm512_maskz_loadu_epi8(~0ull >> (64 - count * size), at);
#else
	vu32 part = { 0 };

#ifdef __AVX2__
	if (size >= 4)
		return (vu32)_mm256_maskload_epi32(
			(const int *)at, (__m256i)(LANE_NUMBERS < (int32_t)(count * size / 4)));
#endif
	if (count * size == sizeof(part))
		return *(const vu32 *)at;
	memcpy(&part, at, count * size);
	return part;
#endif
}

/* Adds each run of @words to its neighbour. Even runs of the result are of @x, and odd of @y. */
#define FOLD(type, x, y, words)                             \
	(CHOOSE((LANE_NUMBERS & (int)(words)) == 0, x, y) + \
	 (type)exchange((vu32)CHOOSE((LANE_NUMBERS & (int)(words)) == 0, y, x), words))

#define DOT_PRODUCTS(t)                                                                            \
	INLINE void add_up_##t(const vsum_##t *sums, char *out, bool add)                          \
	{                                                                                          \
		typedef sum_##t few VECTOR(DOT_COLUMNS(t) * sizeof(sum_##t));                      \
		const int unit = sizeof(sum_##t) / 4;                                              \
		vsum_##t all = FOLD(vsum_##t, sums[0], sums[1], unit);                             \
		few first;                                                                         \
                                                                                                   \
		if (DOT_COLUMNS(t) == 4) {                                                         \
			vsum_##t upper = FOLD(vsum_##t, sums[2], sums[3], unit);                   \
                                                                                                   \
			all = FOLD(vsum_##t, all, upper, 2 * unit);                                \
		}                                                                                  \
		UNROLL                                                                             \
		for (int words = DOT_COLUMNS(t) * unit; words < LANES32; words *= 2)               \
			all += (vsum_##t)exchange((vu32)all, words);                               \
		memcpy(&first, &all, sizeof(first));                                               \
		if (add)                                                                           \
			first += *(few *)out;                                                      \
		*(few *)out = first;                                                               \
	}                                                                                          \
	INLINE void dot_run_##t(const char *const *a, const char *const *b, ptrdiff_t a_at,        \
				ptrdiff_t b_at, int64_t left, ptrdiff_t ahead, vsum_##t(*sums)[4], \
				int rows)                                                          \
	{                                                                                          \
		for (; left >= LANES(t); left -= LANES(t)) {                                       \
			UNROLL                                                                     \
			for (int j = 0; j < DOT_COLUMNS(t); j++) {                                 \
				vsum_##t y = load_b_##t(b[j] + b_at, 0);                           \
                                                                                                   \
				prefetch(b[j] + b_at, ahead, 1);                                   \
				UNROLL                                                             \
				for (int i = 0; i < rows; i++)                                     \
					sums[i][j] += *(const vsum_##t *)(a[i] + a_at) * y;        \
			}                                                                          \
			a_at += TSR_VECTOR_SIZE;                                                   \
			b_at += LANES(t) * b_size_##t;                                             \
		}                                                                                  \
		if (!left)                                                                         \
			return;                                                                    \
		UNROLL                                                                             \
		for (int j = 0; j < DOT_COLUMNS(t); j++) {                                         \
			vu32 part = load_part(b[j] + b_at, left, b_size_##t);                      \
			vsum_##t y = load_b_##t((const char *)&part, 0);                           \
                                                                                                   \
			UNROLL                                                                     \
			for (int i = 0; i < rows; i++)                                             \
				sums[i][j] += y * (vsum_##t)load_part(a[i] + a_at, left,           \
								      sizeof(sum_##t));            \
		}                                                                                  \
	}                                                                                          \
	INLINE void dot_tile_##t(const struct tsr_product *product, int64_t row, int64_t column,   \
				 int rows)                                                         \
	{                                                                                          \
		const struct tsr_product p = *product;                                             \
		char *out = p.sums.at + row * p.sums.line + column * sizeof(sum_##t);              \
		const char *a[DOT_ROWS], *b[4];                                                    \
                                                                                                   \
		UNROLL                                                                             \
		for (int i = 0; i < rows; i++)                                                     \
			a[i] = p.a.at + p.a.own[row + i];                                          \
		UNROLL                                                                             \
		for (int j = 0; j < DOT_COLUMNS(t); j++)                                           \
			b[j] = p.b.at + p.b.own[tsr_least(column + j, p.columns - 1)];             \
		for (int64_t e = 0; e < p.entries; e++, out += p.rows * p.sums.line) {             \
			vsum_##t sums[DOT_ROWS][4];                                                \
                                                                                                   \
			UNROLL                                                                     \
			for (int i = 0; i < 4 * rows; i++)                                         \
				sums[i / 4][i % 4] = (vsum_##t){ 0 };                              \
			for (int64_t k = 0; k < p.depth; k++)                                      \
				dot_run_##t(a, b, p.a.terms[k] + e * p.a.next,                     \
					    p.b.terms[k] + e * p.b.next, p.run, p.ahead, sums,     \
					    rows);                                                 \
			UNROLL                                                                     \
			for (int i = 0; i < rows; i++)                                             \
				add_up_##t(sums[i], out + i * p.sums.line, p.add);                 \
		}                                                                                  \
	}                                                                                          \
	void DOTS(t)(const struct tsr_product *product)                                            \
	{                                                                                          \
		for (int64_t column = 0; column < product->columns; column += DOT_COLUMNS(t)) {    \
			int64_t row = 0;                                                           \
                                                                                                   \
			for (; DOT_ROWS > 2 && row + DOT_ROWS <= product->rows; row += DOT_ROWS)   \
				dot_tile_##t(product, row, column, DOT_ROWS);                      \
			for (; row + 2 <= product->rows; row += 2)                                 \
				dot_tile_##t(product, row, column, 2);                             \
			if (row < product->rows)                                                   \
				dot_tile_##t(product, row, column, 1);                             \
		}                                                                                  \
	}

FOR_PLAIN_KINDS(DOT_PRODUCTS)
FOR_WIDENING_KINDS(DOT_PRODUCTS)

#define LANEWISE_PRODUCTS(t)                                                                      \
	INLINE void lane_tile_##t(const struct tsr_product *product, int64_t row, int64_t column, \
				  int rows)                                                       \
	{                                                                                         \
		const struct tsr_product p = *product;                                            \
		const int64_t size = sizeof(sum_##t),                                             \
			      count = tsr_least(p.columns - column, LANES(t));                    \
		char *out = p.sums.at + row * p.sums.line + column * size;                        \
                                                                                                  \
		for (int64_t e = 0; e < p.entries; e++, out += p.rows * p.sums.line) {            \
			const char *a[TSR_TILE_ROWS], *b = p.b.at + e * p.b.next + column * size; \
			vsum_##t sums[TSR_TILE_ROWS];                                             \
                                                                                                  \
			UNROLL                                                                    \
			for (int i = 0; i < rows; i++) {                                          \
				a[i] = p.a.at + e * p.a.next + p.a.own[row + i] + column * size;  \
				sums[i] = (vsum_##t){ 0 };                                        \
			}                                                                         \
			for (int64_t k = 0; k < p.depth; k++) {                                   \
				vsum_##t y = (vsum_##t)load_part(b + p.b.terms[k], count, size);  \
                                                                                                  \
				UNROLL                                                            \
				for (int i = 0; i < rows; i++)                                    \
					sums[i] += y * (vsum_##t)load_part(a[i] + p.a.terms[k],   \
									   count, size);          \
			}                                                                         \
			UNROLL                                                                    \
			for (int i = 0; i < rows; i++) {                                          \
				vsum_##t *to = (vsum_##t *)(out + i * p.sums.line);               \
                                                                                                  \
				if (p.add)                                                        \
					sums[i] += *to;                                           \
				*to = sums[i];                                                    \
			}                                                                         \
		}                                                                                 \
	}                                                                                         \
	void LANEWISE(t)(const struct tsr_product *product)                                       \
	{                                                                                         \
		for (int64_t row = 0, rows; row < product->rows; row += rows) {                   \
			rows = product->rows - row;                                               \
			rows = rows >= TSR_TILE_ROWS ? TSR_TILE_ROWS : rows >= 3 ? 3 : 1;         \
			for (int64_t column = 0; column < product->columns; column += LANES(t)) { \
				if (rows == TSR_TILE_ROWS)                                        \
					lane_tile_##t(product, row, column, TSR_TILE_ROWS);       \
				else if (rows == 3)                                               \
					lane_tile_##t(product, row, column, 3);                   \
				else                                                              \
					lane_tile_##t(product, row, column, 1);                   \
			}                                                                         \
		}                                                                                 \
	}

FOR_PLAIN_KINDS(LANEWISE_PRODUCTS)
