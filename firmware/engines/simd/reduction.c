// SPDX-License-Identifier: MIT
/* Combining the lanes of each line into one value. */
#include <math.h>

#include "engines/simd/map.h"
#include "engines/simd/order.h"

#define WAYS 4 /* accumulators: they hide latency, and keep each sum short */

typedef vu32 combine_fn(vu32 a, vu32 b);

INLINE void reduce_lines(combine_fn *combine, vu32 identity, int64_t size, struct tsr_grid out,
			 struct tsr_grid in, int64_t lines, int64_t lanes)
{
	const int64_t width = TSR_VECTOR_SIZE / size, step = in.lane * width;
	const vs32 in_tail = (vs32){ EXCHANGED(0) } < (int32_t)(lanes % width * size / 4);

	for (; lines; lines--, out.at += out.line, in.at += in.line) {
		vu32 sums[WAYS] = { identity, identity, identity, identity }, total = identity;
		int64_t left = lanes / width;
		const char *at = in.at;

		if (left >= WAYS) {
			for (; left >= WAYS; left -= WAYS) {
				UNROLL
				for (int i = 0; i < WAYS; i++, at += step)
					sums[i] = combine(sums[i], *(const vu32 *)at);
			}
			total = combine(combine(sums[0], sums[1]), combine(sums[2], sums[3]));
		}
		for (; left; left--, at += step)
			total = combine(total, *(const vu32 *)at);
		if (lanes % width)
			total = combine(total, CHOOSE(in_tail, *(const vu32 *)at, identity));
		UNROLL
		for (int words = LANES32 / 2; words >= size / 4; words /= 2)
			total = combine(total, exchange(total, words));
		for (int64_t i = 0; i < TSR_CHUNK / width; i++)
			((vu32 *)out.at)[i] = total;
	}
}

#define REDUCTION(name, t, identity, expression)                                                  \
	INLINE vu32 name##_##t##_pair(vu32 x, vu32 y)                                             \
	{                                                                                         \
		v##t a = (v##t)x, b = (v##t)y;                                                    \
                                                                                                  \
		return (vu32)(expression);                                                        \
	}                                                                                         \
	static void name##_##t(const struct tsr_grid *out, const struct tsr_grid *a,              \
			       const struct tsr_grid *b, const struct tsr_grid *c, int64_t lines, \
			       int64_t lanes)                                                     \
	{                                                                                         \
		reduce_lines(name##_##t##_pair, (vu32)SPLAT(v##t, identity),                      \
			     sizeof(((v##t){ 0 })[0]), *out, *a, lines, lanes);                   \
	}

#define RING(t, zero)                    \
	REDUCTION(add, t, zero, (a + b)) \
	REDUCTION(mul, t, 1, (a * b))
#define ORDERED(t, lowest, highest)                 \
	REDUCTION(min, t, highest, least_##t(a, b)) \
	REDUCTION(max, t, lowest, most_##t(a, b))
#define BITS(t, ones)                    \
	REDUCTION(and, t, ones, (a & b)) \
	REDUCTION(or, t, 0, (a | b))     \
	REDUCTION(xor, t, 0, (a ^ b))

RING(u32, 0)
RING(u64, 0)
RING(f32, -0.0f)
RING(f64, -0.0)
ORDERED(s32, INT32_MIN, INT32_MAX)
ORDERED(u32, 0, UINT32_MAX)
ORDERED(s64, INT64_MIN, INT64_MAX)
ORDERED(u64, 0, UINT64_MAX)
ORDERED(f32, -INFINITY, INFINITY)
ORDERED(f64, -HUGE_VAL, HUGE_VAL)
BITS(u32, UINT32_MAX)
BITS(u64, UINT64_MAX)

const struct tsr_simd_maps VARIANT(tsr_simd_reductions) = { {
	[TSR_VOP_ADD] = { ANY_SIGN(add), FLOATS(add) },
	[TSR_VOP_MUL] = { ANY_SIGN(mul), FLOATS(mul) },
	[TSR_VOP_MIN] = { BY_SIGN(min), FLOATS(min) },
	[TSR_VOP_MAX] = { BY_SIGN(max), FLOATS(max) },
	[TSR_VOP_AND] = { ANY_SIGN(and) },
	[TSR_VOP_OR] = { ANY_SIGN(or) },
	[TSR_VOP_XOR] = { ANY_SIGN(xor) },
} };
