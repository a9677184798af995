// SPDX-License-Identifier: MIT
/* Common sequences of a kernel's operations, done without storing what lies between them. */
#include "engines/simd/map.h"

#define PAIRS(name, op, t)                                                \
	MAP_VECTORS(name##_add_##t, v##t, (A(v##t) op B(v##t)) + C(v##t)) \
	MAP_VECTORS(name##_sub_##t, v##t, (A(v##t) op B(v##t)) - C(v##t)) \
	MAP_VECTORS(name##_mul_##t, v##t, (A(v##t) op B(v##t)) * C(v##t)) \
	MAP_VECTORS(name##_from_##t, v##t, C(v##t) - (A(v##t) op B(v##t)))
#define ALL_PAIRS(t)     \
	PAIRS(add, +, t) \
	PAIRS(sub, -, t) \
	PAIRS(mul, *, t)
#define INNERS(outer)                                 \
	{                                             \
		add_##outer, sub_##outer, mul_##outer \
	}
#define OUTERS(t)                                                                   \
	{                                                                           \
		INNERS(add_##t), INNERS(sub_##t), INNERS(mul_##t), INNERS(from_##t) \
	}

ALL_PAIRS(f32)
ALL_PAIRS(f64)
MAP_VECTORS(add_add_u32, vu32, A(vu32) + B(vu32) + C(vu32))
MAP_VECTORS(mul_add_u32, vu32, A(vu32) * B(vu32) + C(vu32))

INLINE vu32 rotated(vu32 value, vu32 count)
{
#ifdef HAS_MASKS
	return (vu32)_mm512_rolv_epi32((__m512i)value, (__m512i)count);
#elif defined(X86)
	return value << count | value >> (32 - count);
#else
	return value << count[0] | value >> (32 - count[0]);
#endif
}

MAP_VECTORS(mix, vu32, rotated(A(vu32), B(vu32)) ^ C(vu32))

INLINE vu32 shift_both(vu32 value, vu32 left, vu32 right)
{
	return (value << (left % 32) & (vu32)(left >> 5 == 0)) |
	       (value >> (right % 32) & (vu32)(right >> 5 == 0));
}

MAP_VECTORS(shifts_any, vu32, shift_both(A(vu32), B(vu32), C(vu32)))
MAP_VECTORS(shifts_short, vu32, A(vu32) << B(vu32) | A(vu32) >> C(vu32))

/* A rotation has the same counts throughout, so they need to be checked only once. */
static void shifts(const struct tsr_grid *out, const struct tsr_grid *a, const struct tsr_grid *b,
		   const struct tsr_grid *c, int64_t lines, int64_t lanes)
{
	bool fixed = !(b->line | b->lane | c->line | c->lane);

	if (fixed && (*(const uint32_t *)b->at | *(const uint32_t *)c->at) < 32)
		shifts_short(out, a, b, c, lines, lanes);
	else
		shifts_any(out, a, b, c, lines, lanes);
}

const struct tsr_simd_fusions VARIANT(tsr_simd_fusions) = {
	.pairs = {
		[TSR_ISA_S32] = { { add_add_u32, NULL, mul_add_u32 } },
		[TSR_ISA_U32] = { { add_add_u32, NULL, mul_add_u32 } },
		[TSR_ISA_F32] = OUTERS(f32),
		[TSR_ISA_F64] = OUTERS(f64),
	},
	.shifts = shifts,
	.mix = mix,
};
