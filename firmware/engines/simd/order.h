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

/*
 * Unless one is strictly beyond the other, the bits of both are ORed: that keeps any NaN a NaN, and
 * gives the lesser of two zeros. The greater is the same with the signs turned over.
 */
#define ORDER_FLOATS(type)                                                                 \
	INLINE v##type least_##type(v##type a, v##type b)                                  \
	{                                                                                  \
		return (v##type)(((vu32)a & ~(vu32)(b < a)) | ((vu32)b & ~(vu32)(a < b))); \
	}                                                                                  \
	INLINE v##type most_##type(v##type a, v##type b)                                   \
	{                                                                                  \
		return -least_##type(-a, -b);                                              \
	}

ORDER_INTEGERS(s32)
ORDER_INTEGERS(u32)
ORDER_INTEGERS(s64)
ORDER_INTEGERS(u64)
ORDER_FLOATS(f32)
ORDER_FLOATS(f64)

#endif
