/* SPDX-License-Identifier: MIT */
/*
 * The vector types of one build of this folder. The build defines TSR_VECTOR_SIZE, in bytes, and
 * TSR_VARIANT, which ends the name of everything that it exports.
 */
#ifndef TSR_ENGINES_SIMD_VECTOR_H
#define TSR_ENGINES_SIMD_VECTOR_H

#include "engines/simd.h"

#define PASTE_NOW(a, b) a##_##b
#define PASTE(a, b) PASTE_NOW(a, b)
#define VARIANT(name) PASTE(name, TSR_VARIANT)

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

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

extern const struct tsr_simd_moves VARIANT(tsr_simd_moves);
extern const struct tsr_simd_maps VARIANT(tsr_simd_arithmetic);
extern const struct tsr_simd_maps VARIANT(tsr_simd_functions);
extern const struct tsr_simd_maps VARIANT(tsr_simd_reductions);
extern const struct tsr_simd_converts VARIANT(tsr_simd_converts);
extern const struct tsr_multiplier VARIANT(tsr_simd_multipliers)[TSR_NUM_VECTOR_TYPES];
tsr_butterfly_fn VARIANT(tsr_simd_butterflies);

#endif
