// SPDX-License-Identifier: MIT
/* Tiles of a product whose sums stay in registers: an element of a times a few vectors of b. */
#include "engines/count.h"
#include "engines/simd/multiply.h"

#define LONG_VECTORS 8 /* what a single row needs to hide latency */

/* One instruction of x86 does this, and compilers do not find it. */
INLINE vu32 times_s16(vu32 a, vu32 b)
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

KIND(s16, uint32_t, 4, AS_IT_IS, sum + times_s16(a, b))

#if TSR_VECTOR_SIZE == 64
/* The later term goes first, as it does in VDPBF16PS. */
INLINE vf32 add_bf16(vf32 sum, vf32 a, vf32 b)
{
	sum += (vf32)((vu32)a & 0xffff0000) * (vf32)((vu32)b & 0xffff0000);
	return sum + (vf32)((vu32)a << 16) * (vf32)((vu32)b << 16);
}

#ifdef __AVX512F__
/* Not intrinsics, so that the rest of the build cannot come to need these instructions. */
#define EXTENSION(instruction, sum, a, b, otherwise)                             \
	({                                                                       \
		__asm__(instruction " %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b)); \
		sum;                                                             \
	})
#else
#define EXTENSION(instruction, sum, a, b, otherwise) (otherwise)

INLINE vu32 add_bytes(vu32 sum, vu32 unsigned_bytes, vu32 signed_bytes)
{
	for (int shift = 0; shift < 32; shift += 8)
		sum += (unsigned_bytes << shift >> 24) *
		       (vu32)((vs32)(signed_bytes << shift) >> 24);
	return sum;
}
#endif

KIND(s16_vnni, uint32_t, 4, AS_IT_IS, EXTENSION("vpdpwssd", sum, a, b, sum + times_s16(a, b)))
KIND(u8_s8, uint32_t, 4, AS_IT_IS, EXTENSION("vpdpbusd", sum, a, b, add_bytes(sum, a, b)))
KIND(s8_u8, uint32_t, 4, AS_IT_IS, EXTENSION("vpdpbusd", sum, b, a, add_bytes(sum, b, a)))
KIND(bf16, float, 4, AS_IT_IS, EXTENSION("vdpbf16ps", sum, a, b, add_bf16(sum, a, b)))
KIND(bf16_exact, float, 4, AS_IT_IS, add_bf16(sum, a, b))
#endif

/* Does @rows from @row, which may be fewer than it has registers for, and vectors from @vector. */
typedef void tile_fn(const struct tsr_product *product, const char *b, int64_t row, int64_t rows,
		     int64_t vector);

struct tiles {
	tile_fn *of[TSR_TILE_ROWS][VECTORS]; /* where one is missing, single vectors stand in */
	tile_fn *longer; /* for one row, if b is not in panels */
	int64_t rows; /* of the tallest */
	int64_t lanes;
	int64_t b_bytes; /* for one vector */
};

INLINE void multiply_rows(const struct tsr_product *product, const struct tiles *tiles, int64_t row,
			  int64_t rows)
{
	int64_t all = (product->columns + tiles->lanes - 1) / tiles->lanes, done = 0, in_panel = 0;
	int64_t panel = PANEL(tiles->lanes) / tiles->lanes;
	const char *b = product->b.at;

	if (rows == 1 && tiles->longer && product->panel == panel * tiles->b_bytes) {
		for (; all - done >= LONG_VECTORS; done += LONG_VECTORS) {
			tiles->longer(product, b, row, 1, done);
			b += LONG_VECTORS * tiles->b_bytes;
		}
	}
	while (done < all) {
		int64_t vectors = tsr_least(all - done, VECTORS);

		if (!tiles->of[rows - 1][vectors - 1])
			vectors = 1;
		tiles->of[rows - 1][vectors - 1](product, b + in_panel * tiles->b_bytes, row, rows,
						 done);
		done += vectors;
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
		rows = left == 7 || left == 8 ? 4 : tsr_least(left, tiles->rows);
		multiply_rows(product, tiles, row, rows);
	}
}

/* Returns the term before which the next hint is due. */
INLINE int64_t take_hint(struct tsr_hints *hints, int64_t k, int64_t depth)
{
	if (hints->next == hints->end)
		return depth;
	prefetch(NULL, *hints->next++, TSR_HINT_BYTES);
	return tsr_least(k + hints->pace, depth);
}

/* A word of a is moved as an integer, because it need not be a float that arithmetic would keep. */
INLINE vu32 broadcast(const char *at, size_t size)
{
	typedef uint32_t loose32 __attribute__((aligned(1), may_alias));

	if (size == 8)
		return (vu32)((vu64){ 0 } + *(const uint64_t *)at);
	return (vu32){ 0 } + *(const loose32 *)at;
}

#define TILE(t, height, width)                                                                     \
	static void tile_##t##_##height##_##width(const struct tsr_product *product,               \
						  const char *b, int64_t row, int64_t rows,        \
						  int64_t vector)                                  \
	{                                                                                          \
		const ptrdiff_t *a_terms = product->a.terms, *b_terms = product->b.terms;          \
		const ptrdiff_t line = product->sums.line, ahead = product->ahead;                 \
		char *out = product->sums.at + row * line + vector * TSR_VECTOR_SIZE;              \
		const char *a[height];                                                             \
                                                                                                   \
		UNROLL                                                                             \
		for (int i = 0; i < (height); i++)                                                 \
			a[i] = product->a.at + product->a.own[row + (HAS_ROW(i, height) ? i : 0)]; \
		for (int64_t entries = product->entries;;) {                                       \
			vsum_##t sums[height][width];                                              \
			int64_t k = 0;                                                             \
                                                                                                   \
			UNROLL                                                                     \
			for (int i = 0; i < (height); i++) {                                       \
				prefetch(out, i *line, (width) * sizeof(vsum_##t));                \
				UNROLL                                                             \
				for (int j = 0; j < (width); j++)                                  \
					sums[i][j] = START(t, vector + j);                         \
			}                                                                          \
			do {                                                                       \
				const int64_t end = take_hint(product->hints, k, product->depth);  \
                                                                                                   \
				do {                                                               \
					ADD_TERM(t, height, width)                                 \
				} while (++k < end);                                               \
			} while (k < product->depth);                                              \
			STORE(t, height, width)                                                    \
			if (!--entries)                                                            \
				break;                                                             \
			UNROLL                                                                     \
			for (int i = 0; i < (height); i++)                                         \
				a[i] += product->a.next;                                           \
			b += product->b.next;                                                      \
			out += product->rows * line;                                               \
		}                                                                                  \
	}

#define ADD_TERM(t, height, width)                                                           \
	const char *lanes = b + b_terms[k];                                                  \
	const ptrdiff_t term = a_terms[k];                                                   \
                                                                                             \
	if ((height) <= TSR_STREAMING_ROWS)                                                  \
		prefetch(lanes, ahead, (width)*LANES(t) * b_size_##t);                       \
	UNROLL                                                                               \
	for (int i = 0; i < (height); i++) {                                                 \
		vsum_##t factor = (vsum_##t)broadcast(a[i] + term, sizeof(sum_##t));         \
                                                                                             \
		UNROLL                                                                       \
		for (int j = 0; j < (width); j++)                                            \
			sums[i][j] = multiply_##t(sums[i][j], factor, load_b_##t(lanes, j)); \
	}

/* A tile stands in for the height below its own, and no other. */
#define HAS_ROW(i, height) ((height) <= 2 || (i) < (height)-1 || rows == (height))
#define IS_INTEGER(t) ((sum_##t)0.5 == 0)
#define START(t, j)                                                                   \
	(IS_INTEGER(t) && product->excess ? -((const vsum_##t *)product->excess)[j] : \
					    (vsum_##t){ 0 })

#define STORE(t, height, width)                                          \
	const bool add = product->add;                                   \
                                                                         \
	UNROLL                                                           \
	for (int i = 0; i < (height); i++) {                             \
		if (!HAS_ROW(i, height))                                 \
			break;                                           \
		UNROLL                                                   \
		for (int j = 0; j < (width) && add; j++)                 \
			sums[i][j] += ((vsum_##t *)(out + i * line))[j]; \
		UNROLL                                                   \
		for (int j = 0; j < (width); j++)                        \
			((vsum_##t *)(out + i * line))[j] = sums[i][j];  \
	}

/* Every width of tile, or only the narrowest and the widest. */
#if VECTORS == 4
#define FEW_WIDTHS(t, h) TILE(t, h, 1) TILE(t, h, 4)
#define FEW_NAMES(t, h) tile_##t##_##h##_1, NULL, NULL, tile_##t##_##h##_4
#define ALL_WIDTHS(t, h) FEW_WIDTHS(t, h) TILE(t, h, 2) TILE(t, h, 3)
#define ALL_NAMES(t, h) \
	tile_##t##_##h##_1, tile_##t##_##h##_2, tile_##t##_##h##_3, tile_##t##_##h##_4
#else
#define FEW_WIDTHS(t, h) TILE(t, h, 1) TILE(t, h, 2)
#define FEW_NAMES(t, h) tile_##t##_##h##_1, tile_##t##_##h##_2
#define ALL_WIDTHS FEW_WIDTHS
#define ALL_NAMES FEW_NAMES
#endif

#define MULTIPLY(t, tallest, long_tile, low, ...)                            \
	void TILES(t)(const struct tsr_product *product)                     \
	{                                                                    \
		static const struct tiles tiles = {                          \
			.of = { { low(t, 1) }, { low(t, 2) }, __VA_ARGS__ }, \
			.longer = (long_tile),                               \
			.rows = (tallest),                                   \
			.lanes = LANES(t),                                   \
			.b_bytes = LANES(t) * b_size_##t,                    \
		};                                                           \
                                                                             \
		multiply(product, &tiles);                                   \
	}

#define TALL(t)                                                        \
	{ ALL_NAMES(t, 4) }, { ALL_NAMES(t, 4) }, { ALL_NAMES(t, 6) }, \
	{                                                              \
		ALL_NAMES(t, 6)                                        \
	}

/* Tiles for all the edges would be a lot of code for the rarer kinds. */
#define COMMON_KIND(t)   \
	ALL_WIDTHS(t, 1) \
	ALL_WIDTHS(t, 2) \
	ALL_WIDTHS(t, 4) \
	ALL_WIDTHS(t, 6) TILE(t, 1, 8) MULTIPLY(t, 6, tile_##t##_1_8, ALL_NAMES, TALL(t))
#define WORD_KIND(t)     \
	FEW_WIDTHS(t, 1) \
	FEW_WIDTHS(t, 2) ALL_WIDTHS(t, 4) ALL_WIDTHS(t, 6) MULTIPLY(t, 6, NULL, FEW_NAMES, TALL(t))
#define RARE_KIND(t)     \
	FEW_WIDTHS(t, 1) \
	FEW_WIDTHS(t, 2) \
	FEW_WIDTHS(t, 4) \
	TILE(t, 1, 8)    \
	MULTIPLY(t, 4, tile_##t##_1_8, FEW_NAMES, { FEW_NAMES(t, 4) }, { FEW_NAMES(t, 4) })

COMMON_KIND(f32)
COMMON_KIND(f64)
RARE_KIND(u32)
RARE_KIND(u64)
FOR_WIDENING_KINDS(RARE_KIND)
#if TSR_VECTOR_SIZE == 64
RARE_KIND(s16)
RARE_KIND(s16_vnni)
WORD_KIND(u8_s8)
RARE_KIND(s8_u8)
WORD_KIND(bf16)
RARE_KIND(bf16_exact)
#else
WORD_KIND(s16)
#endif
