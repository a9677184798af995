// SPDX-License-Identifier: MIT
/* Combining the lanes of each line, into one value or into every prefix; and lines into one. */
#include <math.h>

#include "engines/simd/map.h"
#include "engines/simd/order.h"

#define WAYS 4 /* accumulators: they hide latency, and keep each sum short */
#define BAND 32 /* lines that are combined before they join the rest, to the same end */

typedef vu32 combine_fn(vu32 a, vu32 b);

INLINE void reduce_lines(combine_fn *combine, vu32 identity, int64_t size, struct tsr_grid out,
			 struct tsr_grid in, int64_t lines, int64_t lanes)
{
	const int64_t width = TSR_VECTOR_SIZE / size, step = in.lane * width;
	/* What whole vectors leave is read from the end of the line, unless that is too short. */
	const int64_t tail = lanes > width ? lanes - width : 0;
	const int32_t first = (int32_t)((lanes / width * width - tail) * size / 4);
	const vu32 in_tail =
		(vu32)((vu32){ EXCHANGED(0) } - first < (uint32_t)(lanes % width * size / 4));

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
			total = combine(
				total,
				CHOOSE(in_tail, *(const vu32 *)(in.at + tail * in.lane), identity));
		UNROLL
		for (int words = LANES32 / 2; words >= size / 4; words /= 2)
			total = combine(total, exchange(total, words));
		for (int64_t i = 0; i < TSR_CHUNK / width; i++)
			((vu32 *)out.at)[i] = total;
	}
}

/* The @count vectors from @at, which are @step apart. */
INLINE vu32 reduce_column(combine_fn *combine, vu32 identity, const char *at, int64_t step,
			  int64_t count)
{
	vu32 sums[WAYS] = { identity, identity, identity, identity };

	for (; count >= WAYS; count -= WAYS) {
		UNROLL
		for (int i = 0; i < WAYS; i++, at += step)
			sums[i] = combine(sums[i], *(const vu32 *)at);
	}
	for (; count; count--, at += step)
		sums[0] = combine(sums[0], *(const vu32 *)at);
	return combine(combine(sums[0], sums[1]), combine(sums[2], sums[3]));
}

/* The last vector of a ragged line overlaps the one before. */
INLINE void reduce_columns(combine_fn *combine, vu32 identity, int64_t size, struct tsr_grid out,
			   struct tsr_grid in, int64_t lines, int64_t lanes)
{
	const int64_t width = TSR_VECTOR_SIZE / size;
	const int64_t last = (lanes > TSR_CHUNK ? lanes : TSR_CHUNK) - width;

	for (int64_t next = 0; next < last + width; next += width) {
		const int64_t lane = next < last ? next : last;
		vu32 total = identity;

		for (int64_t i = 0; i < lines; i += BAND)
			total = combine(total,
					reduce_column(combine, identity,
						      in.at + i * in.line + lane * in.lane, in.line,
						      lines - i < BAND ? lines - i : BAND));
		*(vu32 *)(out.at + lane * size) = total;
	}
}

/*
 * In each round a lane takes in the total of the run before its own, and runs double. What comes
 * before the line is combined last, so that a long row is summed in blocks.
 */
INLINE void prefix_lines(combine_fn *combine, vu32 identity, int64_t size, struct tsr_grid out,
			 struct tsr_grid in, struct tsr_grid before, int64_t lines, int64_t lanes)
{
	for (; lines; lines--, out.at += out.line, in.at += in.line, before.at += before.line) {
		vu32 start = (vu32)splat(before.at, size), carry = identity;

		for (int64_t i = 0; i * TSR_VECTOR_SIZE < lanes * size; i++) {
			vu32 prefix = ((const vu32 *)in.at)[i], total = prefix;

			UNROLL
			for (int words = (int)size / 4; words < LANES32; words *= 2) {
				vu32 other = exchange(total, words);

				prefix = CHOOSE(((vs32){ EXCHANGED(0) } & words) != 0,
						combine(other, prefix), prefix);
				total = combine(total, other);
			}
			((vu32 *)out.at)[i] = combine(start, combine(carry, prefix));
			carry = combine(carry, total);
		}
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
		reduce_lines(name##_##t##_pair, (vu32)SPLAT(v##t, identity), LANE_SIZE(v##t),     \
			     *out, *a, lines, lanes);                                             \
	}                                                                                         \
	static void column_##name##_##t(const struct tsr_grid *out, const struct tsr_grid *a,     \
					const struct tsr_grid *b, const struct tsr_grid *c,       \
					int64_t lines, int64_t lanes)                             \
	{                                                                                         \
		reduce_columns(name##_##t##_pair, (vu32)SPLAT(v##t, identity), LANE_SIZE(v##t),   \
			       *out, *a, lines, lanes);                                           \
	}                                                                                         \
	static void prefix_##name##_##t(const struct tsr_grid *out, const struct tsr_grid *a,     \
					const struct tsr_grid *b, const struct tsr_grid *c,       \
					int64_t lines, int64_t lanes)                             \
	{                                                                                         \
		prefix_lines(name##_##t##_pair, (vu32)SPLAT(v##t, identity), LANE_SIZE(v##t),     \
			     *out, *a, *b, lines, lanes);                                         \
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

const struct tsr_simd_maps VARIANT(tsr_simd_columns) = { {
	[TSR_VOP_ADD] = { ANY_SIGN(column_add), FLOATS(column_add) },
	[TSR_VOP_MUL] = { ANY_SIGN(column_mul), FLOATS(column_mul) },
	[TSR_VOP_MIN] = { BY_SIGN(column_min), FLOATS(column_min) },
	[TSR_VOP_MAX] = { BY_SIGN(column_max), FLOATS(column_max) },
	[TSR_VOP_AND] = { ANY_SIGN(column_and) },
	[TSR_VOP_OR] = { ANY_SIGN(column_or) },
	[TSR_VOP_XOR] = { ANY_SIGN(column_xor) },
} };

const struct tsr_simd_maps VARIANT(tsr_simd_prefixes) = { {
	[TSR_VOP_ADD] = { ANY_SIGN(prefix_add), FLOATS(prefix_add) },
	[TSR_VOP_MUL] = { ANY_SIGN(prefix_mul), FLOATS(prefix_mul) },
	[TSR_VOP_MIN] = { BY_SIGN(prefix_min), FLOATS(prefix_min) },
	[TSR_VOP_MAX] = { BY_SIGN(prefix_max), FLOATS(prefix_max) },
	[TSR_VOP_AND] = { ANY_SIGN(prefix_and) },
	[TSR_VOP_OR] = { ANY_SIGN(prefix_or) },
	[TSR_VOP_XOR] = { ANY_SIGN(prefix_xor) },
} };
