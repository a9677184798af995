// SPDX-License-Identifier: MIT
/* The innermost loops of a matrix multiplication, whose sums stay in registers. */
#include "engines/matmul/multiplier.h"
#include "engines/prefetch.h"
#include "engines/simd/map.h"

#ifdef __AVX2__
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#endif

/* The tile, a line of b and one element of a fill the 16 or 32 registers. */
#define ROWS 6
#if TSR_VECTOR_SIZE == 64 || defined(__aarch64__)
#define VECTORS 4
#else
#define VECTORS 2
#endif

#define STREAMING_ROWS 2 /* or fewer wait for b more than they multiply */
#define DOTS 4
#define CACHE_LINE 64

#define PANEL(lanes) (VECTORS * (lanes) > TSR_CHUNK ? VECTORS * (lanes) : TSR_CHUNK)

/* Each kind of product has vectors vKIND of sums, with lanes KIND, and ways to load and multiply. */
typedef uint32_t u32, pairs;
typedef uint64_t u64;
typedef float f32, bf16;
typedef double f64;
typedef vu32 vpairs;
typedef vf32 vbf16;

#define LANES(t) ((int64_t)(sizeof(v##t) / sizeof(t)))

#define PLAIN_KIND(t)                                         \
	enum {                                                \
		b_bytes_##t = TSR_VECTOR_SIZE                 \
	};                                                    \
	INLINE v##t load_b_##t(const char *at, int64_t index) \
	{                                                     \
		return ((const v##t *)at)[index];             \
	}

PLAIN_KIND(f32)
PLAIN_KIND(f64)
PLAIN_KIND(u32)
PLAIN_KIND(u64)
PLAIN_KIND(pairs)

enum {
	b_bytes_bf16 = TSR_VECTOR_SIZE / 2
};

INLINE vf32 load_b_bf16(const char *at, int64_t index)
{
	return (vf32)(load_u16(at, index) << 16);
}

#define TIMES(a, b) ((a) * (b))

/* One instruction of x86 does this, and compilers do not find it. */
INLINE vu32 times_pairs(vu32 a, vu32 b)
{
#if TSR_VECTOR_SIZE == 16 && defined(__SSE2__)
	return (vu32)_mm_madd_epi16((__m128i)a, (__m128i)b);
#elif TSR_VECTOR_SIZE == 32 && defined(__AVX2__)
	return (vu32)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif TSR_VECTOR_SIZE == 64 && defined(__AVX512BW__)
	return (vu32)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#else
	return (vu32)((vs32)a >> 16) * (vu32)((vs32)b >> 16) +
	       (vu32)((vs32)(a << 16) >> 16) * (vu32)((vs32)(b << 16) >> 16);
#endif
}

MAP_VECTORS(pair, vu32, (A(vu32) & 0xffff) | B(vu32) << 16)

/* Into the second-level cache, since lines a power of two apart share a set of the first. */
INLINE void prefetch(const char *at, ptrdiff_t ahead, int64_t bytes)
{
	UNROLL
	for (int64_t i = 0; i < bytes; i += CACHE_LINE)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): it may be past the binding */
		__builtin_prefetch((const void *)((uintptr_t)at + ahead + i), 0, 2);
}

typedef void tile_fn(const struct tsr_product *product, char *sums, const char *a, const char *b);

struct tiles {
	tile_fn *of[ROWS][VECTORS]; /* where one is missing, narrower or single rows stand in */
	/* Few rows need more vectors to hide latency, which they can have if b is not in panels. */
	struct long_tile {
		tile_fn *run;
		int64_t vectors;
	} longer[ROWS];
	int64_t lanes;
	int64_t b_bytes; /* for one vector */
};

INLINE void multiply_rows(const struct tsr_product *product, const struct tiles *tiles, char *sums,
			  const char *a, int64_t rows)
{
	int64_t left = (product->columns + tiles->lanes - 1) / tiles->lanes, in_panel = 0;
	int64_t panel = PANEL(tiles->lanes) / tiles->lanes;
	const struct long_tile *longer = &tiles->longer[rows - 1];
	const char *b = product->b.at;

	if (longer->run && product->panel == panel * tiles->b_bytes) {
		for (; left >= longer->vectors && left != longer->vectors + 1;
		     left -= longer->vectors) {
			longer->run(product, sums, a, b);
			sums += longer->vectors * TSR_VECTOR_SIZE;
			b += longer->vectors * tiles->b_bytes;
		}
	}
	while (left) {
		int64_t vectors = left < VECTORS ? left : VECTORS;

		if (!tiles->of[rows - 1][vectors - 1])
			vectors = 1;
		if (product->prefetcher)
			tsr_prefetcher_step(product->prefetcher);
		tiles->of[rows - 1][vectors - 1](product, sums, a, b + in_panel * tiles->b_bytes);
		sums += vectors * TSR_VECTOR_SIZE;
		left -= vectors;
		in_panel += vectors;
		if (in_panel == panel) {
			b += product->panel;
			in_panel = 0;
		}
	}
}

INLINE void multiply(const struct tsr_product *product, const struct tiles *tiles)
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

#define TILE(t, times, rows, vectors)                                                           \
	static void tile_##t##_##rows##_##vectors(const struct tsr_product *product, char *out, \
						  const char *a, const char *b)                 \
	{                                                                                       \
		const ptrdiff_t a_line = product->a.line, a_lane = product->a.lane;             \
		const ptrdiff_t b_line = product->b.line, out_line = product->sums.line;        \
		const ptrdiff_t ahead = product->ahead;                                         \
		const bool add = product->add;                                                  \
		int64_t left = product->depth;                                                  \
		v##t sums[rows][vectors];                                                       \
                                                                                                \
		UNROLL                                                                          \
		for (int i = 0; i < (rows); i++) {                                              \
			prefetch(out, i *out_line, (vectors) * sizeof(v##t));                   \
			UNROLL                                                                  \
			for (int j = 0; j < (vectors); j++)                                     \
				sums[i][j] = (v##t){ 0 };                                       \
		}                                                                               \
		do {                                                                            \
			if ((rows) <= STREAMING_ROWS)                                           \
				prefetch(b, ahead, (int64_t)(vectors)*b_bytes_##t);             \
			UNROLL                                                                  \
			for (int i = 0; i < (rows); i++) {                                      \
				v##t factor = SPLAT(v##t, *(const t *)(a + i * a_line));        \
                                                                                                \
				UNROLL                                                          \
				for (int j = 0; j < (vectors); j++)                             \
					sums[i][j] += times(factor, load_b_##t(b, j));          \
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

#define DOT_PRODUCTS(t)                                                                        \
	INLINE void dot_##t(const struct tsr_product *product, int64_t row, int64_t column,    \
			    int count)                                                         \
	{                                                                                      \
		const v##t *a = (const v##t *)(product->a.at + row * product->a.line);         \
		const ptrdiff_t line = product->b.line;                                        \
		const char *b = product->b.at + column * line;                                 \
		__typeof__(t) *out = (void *)(product->sums.at + row * product->sums.line);    \
		v##t sums[DOTS] = { 0 };                                                       \
                                                                                               \
		for (int64_t k = 0; k < product->depth / LANES(t); k++, b += b_bytes_##t) {    \
			UNROLL                                                                 \
			for (int j = 0; j < count; j++)                                        \
				sums[j] += a[k] * load_b_##t(b + j * line, 0);                 \
		}                                                                              \
		UNROLL                                                                         \
		for (int j = 0; j < count; j++) {                                              \
			UNROLL                                                                 \
			for (int words = LANES32 / 2; words >= (int)sizeof(t) / 4; words /= 2) \
				sums[j] += (v##t)exchange((vu32)sums[j], words);               \
			out[column + j] = (product->add ? out[column + j] : 0) + sums[j][0];   \
		}                                                                              \
	}                                                                                      \
	static void dots_##t(const struct tsr_product *product)                                \
	{                                                                                      \
		for (int64_t column = 0, count; column < product->columns; column += count) {  \
			count = product->columns - column < DOTS ? 1 : DOTS;                   \
			for (int64_t row = 0; row < product->rows; row++) {                    \
				if (count == DOTS)                                             \
					dot_##t(product, row, column, DOTS);                   \
				else                                                           \
					dot_##t(product, row, column, 1);                      \
			}                                                                      \
		}                                                                              \
	}

/* Every width of tile, or only the narrowest and the widest. */
#if VECTORS == 4
#define FEW_TILES(t, times, rows) TILE(t, times, rows, 1) TILE(t, times, rows, 4)
#define FEW_NAMES(t, r) tile_##t##_##r##_1, NULL, NULL, tile_##t##_##r##_4
#define ALL_TILES(t, times, rows) \
	FEW_TILES(t, times, rows) TILE(t, times, rows, 2) TILE(t, times, rows, 3)
#define ALL_NAMES(t, r) \
	tile_##t##_##r##_1, tile_##t##_##r##_2, tile_##t##_##r##_3, tile_##t##_##r##_4
#else
#define FEW_TILES(t, times, rows) TILE(t, times, rows, 1) TILE(t, times, rows, 2)
#define FEW_NAMES(t, r) tile_##t##_##r##_1, tile_##t##_##r##_2
#define ALL_TILES FEW_TILES
#define ALL_NAMES FEW_NAMES
#endif

#define PANELS(t, ...)                                                              \
	static void panels_##t(const struct tsr_product *product)                   \
	{                                                                           \
		static const struct tiles tiles = { __VA_ARGS__, .lanes = LANES(t), \
						    .b_bytes = b_bytes_##t };       \
                                                                                    \
		multiply(product, &tiles);                                          \
	}

/* Tiles for all the edges would be a lot of code for the rarer types. */
#define PLAIN_PANELS(t, times)                                              \
	FEW_TILES(t, times, 1)                                              \
	FEW_TILES(t, times, 6)                                              \
	TILE(t, times, 1, 8)                                                \
	PANELS(t, .of = { { FEW_NAMES(t, 1) }, [5] = { FEW_NAMES(t, 6) } }, \
	       .longer = { { tile_##t##_1_8, 8 } })

#if VECTORS == 2
TILE(f32, TIMES, 2, 4)
TILE(f32, TIMES, 3, 3)
TILE(f32, TIMES, 4, 3)
#define LONGER_F32                                \
	{ tile_f32_2_4, 4 }, { tile_f32_3_3, 3 }, \
	{                                         \
		tile_f32_4_3, 3                   \
	}
#else
#define LONGER_F32
#endif

TILE(f32, TIMES, 1, 8)
ALL_TILES(f32, TIMES, 1)
ALL_TILES(f32, TIMES, 2)
ALL_TILES(f32, TIMES, 3)
ALL_TILES(f32, TIMES, 4)
ALL_TILES(f32, TIMES, 5)
ALL_TILES(f32, TIMES, 6)
PANELS(f32,
       .of = { { ALL_NAMES(f32, 1) },
	       { ALL_NAMES(f32, 2) },
	       { ALL_NAMES(f32, 3) },
	       { ALL_NAMES(f32, 4) },
	       { ALL_NAMES(f32, 5) },
	       { ALL_NAMES(f32, 6) } },
       .longer = { { tile_f32_1_8, 8 }, LONGER_F32 })
FEW_TILES(bf16, TIMES, 1)
TILE(bf16, TIMES, 1, 8)
PANELS(bf16, .of = { { FEW_NAMES(bf16, 1) } }, .longer = { { tile_bf16_1_8, 8 } })
PLAIN_PANELS(f64, TIMES)
PLAIN_PANELS(u32, TIMES)
PLAIN_PANELS(u64, TIMES)
PLAIN_PANELS(pairs, times_pairs)
DOT_PRODUCTS(f32)
DOT_PRODUCTS(bf16)
DOT_PRODUCTS(f64)
DOT_PRODUCTS(u32)
DOT_PRODUCTS(u64)

const struct tsr_simd_multipliers VARIANT(tsr_simd_multipliers) = {
	.of = {
		[TSR_ISA_S32] = { panels_u32, dots_u32 },
		[TSR_ISA_U32] = { panels_u32, dots_u32 },
		[TSR_ISA_S64] = { panels_u64, dots_u64 },
		[TSR_ISA_U64] = { panels_u64, dots_u64 },
		[TSR_ISA_F32] = { panels_f32, dots_f32 },
		[TSR_ISA_F64] = { panels_f64, dots_f64 },
	},
	.bf16 = { panels_bf16, dots_bf16 },
	.pairs = { panels_pairs, NULL },
	.pair = pair,
	.rows = ROWS,
	.columns = { PANEL(LANES32), PANEL(LANES64) },
};
