/* SPDX-License-Identifier: MIT */
/*
 * The vector types of one build of this folder. The build defines TSR_VECTOR_SIZE, in bytes, and
 * TSR_VARIANT, which ends the name of everything that it exports.
 */
#ifndef TSR_ENGINES_SIMD_VECTOR_H
#define TSR_ENGINES_SIMD_VECTOR_H

#include "engines/simd.h"

/* X86(name) is the intrinsic for a whole vector, in the builds that have such instructions. */
#if TSR_VECTOR_SIZE == 64 && defined(__AVX512BW__)
#define X86(name) _mm512_##name
#define HAS_MASKS
#elif TSR_VECTOR_SIZE == 32 && defined(__AVX2__)
#define X86(name) _mm256_##name
#endif
#ifdef X86
#include <immintrin.h>
#endif

#define PASTE_NOW(a, b) a##_##b
#define PASTE(a, b) PASTE_NOW(a, b)
#define VARIANT(name) PASTE(name, TSR_VARIANT)

#define INLINE static inline __attribute__((always_inline))
#ifndef UNROLL
#define UNROLL _Pragma("GCC unroll 16")
#endif

/* Any address may be read as one of these. */
#define VECTOR(bytes) __attribute__((vector_size(bytes), aligned(1), may_alias))

#define LANES32 (TSR_VECTOR_SIZE / 4)
#define LANES64 (TSR_VECTOR_SIZE / 8)

typedef int32_t vs32 VECTOR(TSR_VECTOR_SIZE);
typedef uint32_t vu32 VECTOR(TSR_VECTOR_SIZE);
typedef int64_t vs64 VECTOR(TSR_VECTOR_SIZE);
typedef uint64_t vu64 VECTOR(TSR_VECTOR_SIZE);
typedef float vf32 VECTOR(TSR_VECTOR_SIZE);
typedef double vf64 VECTOR(TSR_VECTOR_SIZE);

/* Subtracting zero keeps the sign of a zero, and adding it would not. */
#define SPLAT(type, value) ((value) - (type){ 0 })

/* @a where @mask, the result of a comparison, is set, and @b elsewhere. */
#define CHOOSE(mask, a, b) \
	((__typeof__(a))(((vu32)(mask) & (vu32)(a)) | (~(vu32)(mask) & (vu32)(b))))

/* Whether any lane of @mask, the result of a comparison, is set. */
INLINE bool any_lane(vu32 mask)
{
#ifdef HAS_MASKS
	return _mm512_movepi32_mask((__m512i)mask);
#elif defined(X86)
	return _mm256_movemask_ps((__m256)mask);
#else
	uint64_t any = 0;

	UNROLL
	for (int i = 0; i < LANES64; i++)
		any |= ((vu64)mask)[i];
	return any;
#endif
}

/* The number of each 32-bit lane, with the bits of @w turned over. */
#if TSR_VECTOR_SIZE == 16
#define EXCHANGED(w) 0 ^ (w), 1 ^ (w), 2 ^ (w), 3 ^ (w)
#elif TSR_VECTOR_SIZE == 32
#define EXCHANGED(w) 0 ^ (w), 1 ^ (w), 2 ^ (w), 3 ^ (w), 4 ^ (w), 5 ^ (w), 6 ^ (w), 7 ^ (w)
#else
#define EXCHANGED(w)                                                                              \
	0 ^ (w), 1 ^ (w), 2 ^ (w), 3 ^ (w), 4 ^ (w), 5 ^ (w), 6 ^ (w), 7 ^ (w), 8 ^ (w), 9 ^ (w), \
		10 ^ (w), 11 ^ (w), 12 ^ (w), 13 ^ (w), 14 ^ (w), 15 ^ (w)
#endif
#define EXCHANGE(v, words) __builtin_shufflevector(v, v, EXCHANGED((words) % LANES32))

/* Exchanges each run of @words, a constant power of two, with its neighbour. */
INLINE vu32 exchange(vu32 v, int words)
{
	switch (words) {
	case 8:
		return EXCHANGE(v, 8);
	case 4:
		return EXCHANGE(v, 4);
	case 2:
		return EXCHANGE(v, 2);
	default:
		return EXCHANGE(v, 1);
	}
}

/* Compilers make one instruction of this, and several of __builtin_convertvector(). */
#define EXTENDED_LOAD(name, type)                                                     \
	INLINE vu32 name(const char *at, int64_t index)                               \
	{                                                                             \
		vu32 lanes = { 0 };                                                   \
                                                                                      \
		UNROLL                                                                \
		for (int i = 0; i < LANES32; i++)                                     \
			lanes[i] = (uint32_t)((const type *)at)[index * LANES32 + i]; \
		return lanes;                                                         \
	}

/* NOLINTNEXTLINE(bugprone-signed-char-misuse): extending the sign is the point */
EXTENDED_LOAD(load_s8, int8_t)
EXTENDED_LOAD(load_u8, uint8_t)
EXTENDED_LOAD(load_s16, int16_t)
EXTENDED_LOAD(load_u16, uint16_t)

extern const struct tsr_simd_moves VARIANT(tsr_simd_moves);
extern const struct tsr_simd_maps VARIANT(tsr_simd_arithmetic);
extern const struct tsr_simd_maps VARIANT(tsr_simd_functions);
extern const struct tsr_simd_maps VARIANT(tsr_simd_reductions);
extern const struct tsr_simd_maps VARIANT(tsr_simd_columns);
extern const struct tsr_simd_maps VARIANT(tsr_simd_prefixes);
extern const struct tsr_simd_maps VARIANT(tsr_simd_wide_functions);
extern const struct tsr_simd_indexing VARIANT(tsr_simd_indexing);
extern const struct tsr_simd_converts VARIANT(tsr_simd_converts);
extern const struct tsr_simd_multipliers VARIANT(tsr_simd_multipliers);
extern tsr_table_fn *const VARIANT(tsr_simd_lookups)[4];
extern const struct tsr_simd_deposits VARIANT(tsr_simd_deposits);
extern const struct tsr_simd_index_maps VARIANT(tsr_simd_index_maps);
extern const struct tsr_methods VARIANT(tsr_simd_factorings_f32);
extern const struct tsr_methods VARIANT(tsr_simd_factorings_f64);
tsr_map_fn VARIANT(tsr_simd_shifts);
tsr_act_fn VARIANT(tsr_simd_act);
tsr_chain_fn VARIANT(tsr_simd_chain);
tsr_butterfly_fn VARIANT(tsr_simd_butterflies);

#endif
