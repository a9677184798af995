// SPDX-License-Identifier: MIT
/* The innermost loops of a matrix multiplication, whose sums stay in registers. */
#include "engines/simd/vector.h"

/* The tile, a line of b and one element of a fill the 16 or 32 registers. */
#define ROWS 6
#if TSR_VECTOR_SIZE == 64 || defined(__aarch64__)
#define VECTORS 4
#else
#define VECTORS 2
#endif
#define LONG_VECTORS 8 /* of a tile with one row, which needs as many sums to hide latency */
#define DOTS 4

#define LANES(t) ((int64_t)(sizeof(v##t) / sizeof(t)))
#define PANEL(t) (VECTORS * LANES(t) > TSR_CHUNK ? VECTORS * LANES(t) : TSR_CHUNK)

typedef uint32_t u32;
typedef uint64_t u64;
typedef float f32;
typedef double f64;

typedef void tile_fn(const struct tsr_product *product, char *sums, const char *a, const char *b);

struct tiles {
	tile_fn *of[ROWS][VECTORS]; /* where one is missing, narrower or single rows stand in */
	tile_fn *long_row;
	int64_t lanes;
	int64_t panel;
};

static void multiply_rows(const struct tsr_product *product, const struct tiles *tiles, char *sums,
			  const char *a, int64_t rows)
{
	int64_t left = (product->columns + tiles->lanes - 1) / tiles->lanes, in_panel = 0;
	int64_t panel = tiles->panel / tiles->lanes;
	const char *b = product->b.at;

	if (rows == 1 && product->panel == panel * TSR_VECTOR_SIZE) {
		for (; left >= LONG_VECTORS; left -= LONG_VECTORS) {
			tiles->long_row(product, sums, a, b);
			sums += LONG_VECTORS * sizeof(vu32);
			b += LONG_VECTORS * sizeof(vu32);
		}
	}
	while (left) {
		int64_t vectors = left < VECTORS ? left : VECTORS;

		if (!tiles->of[rows - 1][vectors - 1])
			vectors = 1;
		tiles->of[rows - 1][vectors - 1](product, sums, a, b + in_panel * TSR_VECTOR_SIZE);
		sums += vectors * TSR_VECTOR_SIZE;
		left -= vectors;
		in_panel += vectors;
		if (in_panel == panel) {
			b += product->panel;
			in_panel = 0;
		}
	}
}

static void multiply(const struct tsr_product *product, const struct tiles *tiles)
{
	for (int64_t row = 0, rows; row < product->rows; row += rows) {
		int64_t left = product->rows - row;

		/* Two middling tiles are quicker than a full one and a thin one. */
		rows = left < ROWS ? left : ROWS;
		if (left > ROWS && left < ROWS + ROWS / 2 && tiles->of[left / 2 - 1][0])
			rows = left / 2;
		if (!tiles->of[rows - 1][0])
			rows = 1;
		multiply_rows(product, tiles, product->sums.at + row * product->sums.line,
			      product->a.at + row * product->a.line, rows);
	}
}

#define TILE(t, rows, vectors)                                                                  \
	static void tile_##t##_##rows##_##vectors(const struct tsr_product *product, char *out, \
						  const char *a, const char *b)                 \
	{                                                                                       \
		const ptrdiff_t a_line = product->a.line, a_lane = product->a.lane;             \
		const ptrdiff_t b_line = product->b.line, out_line = product->sums.line;        \
		const bool add = product->add;                                                  \
		int64_t left = product->depth;                                                  \
		v##t sums[rows][vectors];                                                       \
                                                                                                \
		UNROLL                                                                          \
		for (int i = 0; i < (rows); i++) {                                              \
			__builtin_prefetch(out + i * out_line, 1);                              \
			UNROLL                                                                  \
			for (int j = 0; j < (vectors); j++)                                     \
				sums[i][j] = (v##t){ 0 };                                       \
		}                                                                               \
		do {                                                                            \
			UNROLL                                                                  \
			for (int i = 0; i < (rows); i++) {                                      \
				t factor = *(const t *)(a + i * a_line);                        \
                                                                                                \
				UNROLL                                                          \
				for (int j = 0; j < (vectors); j++)                             \
					sums[i][j] += factor * ((const v##t *)b)[j];            \
			}                                                                       \
			a += a_lane;                                                            \
			b += b_line;                                                            \
		} while (--left);                                                               \
		UNROLL                                                                          \
		for (int i = 0; i < (rows); i++) {                                              \
			v##t *line = (v##t *)(out + i * out_line);                              \
                                                                                                \
			if (add) {                                                              \
				UNROLL                                                          \
				for (int j = 0; j < (vectors); j++)                             \
					sums[i][j] += line[j];                                  \
			}                                                                       \
			UNROLL                                                                  \
			for (int j = 0; j < (vectors); j++)                                     \
				line[j] = sums[i][j];                                           \
		}                                                                               \
	}

#define DOT_PRODUCTS(t)                                                                         \
	INLINE void dot_##t(const struct tsr_product *product, int64_t row, int64_t column,     \
			    int count)                                                          \
	{                                                                                       \
		const v##t *a = (const v##t *)(product->a.at + row * product->a.line);          \
		const char *b = product->b.at + column * product->b.line;                       \
		__typeof__(t) *out = (void *)(product->sums.at + row * product->sums.line);     \
		v##t sums[DOTS] = { 0 };                                                        \
                                                                                                \
		for (int64_t k = 0; k < product->depth / LANES(t); k++) {                       \
			UNROLL                                                                  \
			for (int j = 0; j < count; j++)                                         \
				sums[j] += a[k] * ((const v##t *)(b + j * product->b.line))[k]; \
		}                                                                               \
		UNROLL                                                                          \
		for (int j = 0; j < count; j++) {                                               \
			t sum = product->add ? out[column + j] : 0, part = 0;                   \
                                                                                                \
			for (int i = 0; i < LANES(t); i++)                                      \
				part += sums[j][i];                                             \
			out[column + j] = sum + part;                                           \
		}                                                                               \
	}                                                                                       \
	static void dots_##t(const struct tsr_product *product)                                 \
	{                                                                                       \
		for (int64_t column = 0, count; column < product->columns; column += count) {   \
			count = product->columns - column < DOTS ? 1 : DOTS;                    \
			for (int64_t row = 0; row < product->rows; row++) {                     \
				if (count == DOTS)                                              \
					dot_##t(product, row, column, DOTS);                    \
				else                                                            \
					dot_##t(product, row, column, 1);                       \
			}                                                                       \
		}                                                                               \
	}

/* Every width of tile, or only the narrowest and the widest. */
#if VECTORS == 4
#define ALL_TILES(t, rows) TILE(t, rows, 1) TILE(t, rows, 2) TILE(t, rows, 3) TILE(t, rows, 4)
#define ALL_NAMES(t, r) \
	tile_##t##_##r##_1, tile_##t##_##r##_2, tile_##t##_##r##_3, tile_##t##_##r##_4
#define FEW_TILES(t, rows) TILE(t, rows, 1) TILE(t, rows, 4)
#define FEW_NAMES(t, r) tile_##t##_##r##_1, NULL, NULL, tile_##t##_##r##_4
#else
#define ALL_TILES(t, rows) TILE(t, rows, 1) TILE(t, rows, 2)
#define ALL_NAMES(t, r) tile_##t##_##r##_1, tile_##t##_##r##_2
#define FEW_TILES ALL_TILES
#define FEW_NAMES ALL_NAMES
#endif

#define MULTIPLIER(t, ...)                                                  \
	TILE(t, 1, 8)                                                       \
	DOT_PRODUCTS(t)                                                     \
	static void panels_##t(const struct tsr_product *product)           \
	{                                                                   \
		static const struct tiles tiles = {                         \
			{ __VA_ARGS__ }, tile_##t##_1_8, LANES(t), PANEL(t) \
		};                                                          \
                                                                            \
		multiply(product, &tiles);                                  \
	}

/* Tiles for all the edges would be a lot of code for the rarer types. */
#define PLAIN_MULTIPLIER(t) \
	FEW_TILES(t, 1)     \
	FEW_TILES(t, 6)     \
	MULTIPLIER(t, { FEW_NAMES(t, 1) }, [5] = { FEW_NAMES(t, 6) })

ALL_TILES(f32, 1)
ALL_TILES(f32, 2)
ALL_TILES(f32, 3)
ALL_TILES(f32, 4)
ALL_TILES(f32, 5)
ALL_TILES(f32, 6)
MULTIPLIER(f32, { ALL_NAMES(f32, 1) }, { ALL_NAMES(f32, 2) }, { ALL_NAMES(f32, 3) },
	   { ALL_NAMES(f32, 4) }, { ALL_NAMES(f32, 5) }, { ALL_NAMES(f32, 6) })
PLAIN_MULTIPLIER(f64)
PLAIN_MULTIPLIER(u32)
PLAIN_MULTIPLIER(u64)

const struct tsr_multiplier VARIANT(tsr_simd_multipliers)[TSR_NUM_VECTOR_TYPES] = {
	[TSR_ISA_S32] = { panels_u32, dots_u32, ROWS, PANEL(u32) },
	[TSR_ISA_U32] = { panels_u32, dots_u32, ROWS, PANEL(u32) },
	[TSR_ISA_S64] = { panels_u64, dots_u64, ROWS, PANEL(u64) },
	[TSR_ISA_U64] = { panels_u64, dots_u64, ROWS, PANEL(u64) },
	[TSR_ISA_F32] = { panels_f32, dots_f32, ROWS, PANEL(f32) },
	[TSR_ISA_F64] = { panels_f64, dots_f64, ROWS, PANEL(f64) },
};
