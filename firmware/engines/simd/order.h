/* SPDX-License-Identifier: MIT */
/* The lesser and the greater of two vectors. Among floats NaN wins, and -0 is less than +0. */
#ifndef TSR_ENGINES_SIMD_ORDER_H
#define TSR_ENGINES_SIMD_ORDER_H

#include "engines/simd/vector.h"

#define ORDER_INTEGERS(type)                              \
	INLINE v##type least_##type(v##type a, v##type b) \
	{                                                 \
		return CHOOSE(a < b, a, b);               \
	}                                                 \
	INLINE v##type most_##type(v##type a, v##type b)  \
	{                                                 \
		return CHOOSE(a > b, a, b);               \
	}

#ifdef X86
typedef long long vll VECTOR(TSR_VECTOR_SIZE); /* as the intrinsics take integers */

/* Compilers do not see these in the comparisons above. */
#define ORDER_WORDS(type, suffix)                                  \
	INLINE v##type least_##type(v##type a, v##type b)          \
	{                                                          \
		return (v##type)X86(min_##suffix)((vll)a, (vll)b); \
	}                                                          \
	INLINE v##type most_##type(v##type a, v##type b)           \
	{                                                          \
		return (v##type)X86(max_##suffix)((vll)a, (vll)b); \
	}

/*
 * These instructions give their second operand unless the first is strictly beyond it. The bits of
 * both orders are ORed: that keeps any NaN a NaN, and gives the lesser of two zeros.
 */
#define ORDER_FLOATS(type, suffix)                                                               \
	INLINE v##type least_##type(v##type a, v##type b)                                        \
	{                                                                                        \
		return (v##type)((vu32)X86(min_##suffix)(a, b) | (vu32)X86(min_##suffix)(b, a)); \
	}                                                                                        \
	INLINE v##type most_##type(v##type a, v##type b)                                         \
	{                                                                                        \
		vu32 p = (vu32)X86(max_##suffix)(a, b), q = (vu32)X86(max_##suffix)(b, a);       \
                                                                                                 \
		return (v##type)((p | q) ^ ((p ^ q) & (vu32)SPLAT(v##type, -0.0f)));             \
	}
#else
#define ORDER_WORDS(type, suffix) ORDER_INTEGERS(type)

/*
 * Unless one is strictly beyond the other, the bits of both are ORed: that keeps any NaN a NaN, and
 * gives the lesser of two zeros. The greater is the same with the signs turned over.
 */
#define ORDER_FLOATS(type, suffix)                                                         \
	INLINE v##type least_##type(v##type a, v##type b)                                  \
	{                                                                                  \
		return (v##type)(((vu32)a & ~(vu32)(b < a)) | ((vu32)b & ~(vu32)(a < b))); \
	}                                                                                  \
	INLINE v##type most_##type(v##type a, v##type b)                                   \
	{                                                                                  \
		return -least_##type(-a, -b);                                              \
	}
#endif

ORDER_WORDS(s32, epi32)
ORDER_WORDS(u32, epu32)
ORDER_INTEGERS(s64)
ORDER_INTEGERS(u64)
ORDER_FLOATS(f32, ps)
ORDER_FLOATS(f64, pd)

#endif
