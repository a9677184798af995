/* SPDX-License-Identifier: MIT */
/*
 * The kinds of product that the inner loops of a MATMUL are made for. Each has a type sum_KIND for
 * its sums and for an element of a, vectors vsum_KIND of those, and ways to load b and to multiply.
 */
#ifndef TSR_ENGINES_SIMD_MULTIPLY_H
#define TSR_ENGINES_SIMD_MULTIPLY_H

#include "engines/matmul/multiplier.h"
#include "engines/simd/vector.h"

#ifdef __AVX2__
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#endif

/* A tile, a line of b and one element of a fill the 16 or 32 registers. */
#if TSR_VECTOR_SIZE == 64 || defined(__aarch64__)
#define VECTORS 4
#else
#define VECTORS 2
#endif

#define CACHE_LINE 64
#define PANEL(lanes) (VECTORS * (lanes) > TSR_CHUNK ? VECTORS * (lanes) : TSR_CHUNK)
#define LANES(kind) ((int64_t)(TSR_VECTOR_SIZE / sizeof(sum_##kind)))

/* @load is an expression in at and index, and @multiply one in sum, a and b. */
#define KIND(kind, type, b_size, load, multiply)                                          \
	typedef type sum_##kind;                                                          \
	typedef type vsum_##kind VECTOR(TSR_VECTOR_SIZE);                                 \
	enum {                                                                            \
		b_size_##kind = (b_size)                                                  \
	};                                                                                \
	INLINE vsum_##kind load_b_##kind(const char *at, int64_t index)                   \
	{                                                                                 \
		return (vsum_##kind)(load);                                               \
	}                                                                                 \
	INLINE vsum_##kind multiply_##kind(vsum_##kind sum, vsum_##kind a, vsum_##kind b) \
	{                                                                                 \
		return (multiply);                                                        \
	}

#define AS_IT_IS (((const vu32 *)at)[index])

KIND(f32, float, 4, AS_IT_IS, a *b + sum)
KIND(f64, double, 8, AS_IT_IS, a *b + sum)
KIND(u32, uint32_t, 4, AS_IT_IS, a *b + sum)
KIND(u64, uint64_t, 8, AS_IT_IS, a *b + sum)

/* These widen b as they go, for when too few rows share it to pay for a copy. */
KIND(f32_bf16, float, 2, load_u16(at, index) << 16, a *b + sum)
KIND(f32_s8, float, 1, __builtin_convertvector((vs32)load_s8(at, index), vf32), a *b + sum)
KIND(u32_s8, uint32_t, 1, load_s8(at, index), a *b + sum)
#ifdef __AVX512F__
KIND(f32_f16, float, 2, _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)at + index)),
     a *b + sum)
#elif defined(__F16C__)
KIND(f32_f16, float, 2, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)at + index)), a *b + sum)
#endif

#ifdef __F16C__
#define IF_F16(...) __VA_ARGS__
#else
#define IF_F16(...)
#endif

#define FOR_PLAIN_KINDS(macro) macro(f32) macro(f64) macro(u32) macro(u64)
#define FOR_WIDENING_KINDS(macro) macro(f32_bf16) macro(f32_s8) macro(u32_s8) IF_F16(macro(f32_f16))

#define TILES(kind) VARIANT(tsr_simd_tiles_##kind)
#define DOTS(kind) VARIANT(tsr_simd_dots_##kind)
#define LANEWISE(kind) VARIANT(tsr_simd_lanewise_##kind)

#define DECLARE_PLAIN(kind) tsr_product_fn TILES(kind), DOTS(kind), LANEWISE(kind);
#define DECLARE_WIDENING(kind) tsr_product_fn TILES(kind), DOTS(kind);
FOR_PLAIN_KINDS(DECLARE_PLAIN)
FOR_WIDENING_KINDS(DECLARE_WIDENING)
tsr_product_fn TILES(s16), TILES(s16_vnni), TILES(u8_s8), TILES(s8_u8), TILES(bf16),
	TILES(bf16_exact);

/* Into the second-level cache, since lines a power of two apart share a set of the first. */
INLINE void prefetch(const char *at, ptrdiff_t ahead, int64_t bytes)
{
	UNROLL
	for (int64_t i = 0; i < bytes; i += CACHE_LINE)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): it may be past the binding */
		__builtin_prefetch((const void *)((uintptr_t)at + ahead + i), 0, 2);
}

#endif
