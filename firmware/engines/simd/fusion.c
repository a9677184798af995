// SPDX-License-Identifier: MIT
/* Common sequences of a kernel's operations, done without storing what lies between them. */
#include "engines/simd/map.h"

#define PAIRS(name, op)                                               \
	MAP_VECTORS(name##_add, vf32, (A(vf32) op B(vf32)) + C(vf32)) \
	MAP_VECTORS(name##_sub, vf32, (A(vf32) op B(vf32)) - C(vf32)) \
	MAP_VECTORS(name##_mul, vf32, (A(vf32) op B(vf32)) * C(vf32)) \
	MAP_VECTORS(name##_from, vf32, C(vf32) - (A(vf32) op B(vf32)))

PAIRS(add, +)
PAIRS(sub, -)
PAIRS(mul, *)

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
		{ add_add, sub_add, mul_add },
		{ add_sub, sub_sub, mul_sub },
		{ add_mul, sub_mul, mul_mul },
		{ add_from, sub_from, mul_from },
	},
	.shifts = shifts,
};
