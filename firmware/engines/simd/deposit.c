// SPDX-License-Identifier: MIT
/* Combining values into a table, at positions that are data. */
#include "engines/simd/map.h"
#include "engines/windows.h"

/*
 * Deposits at one place wait for each other, and sorted positions have many in a row. So a line is
 * taken from this many places in turn.
 */
#define STREAMS 4

/* Combines a fixed number of bytes at @from into @to. */
typedef void combine_fn(char *to, const char *from);

struct combiner {
	int64_t size;
	combine_fn *one;
	combine_fn *some; /* 16 bytes */
	combine_fn *many; /* a vector */
};

INLINE uint32_t position_at(const char *at)
{
	return *(const volatile uint32_t *)at;
}

INLINE void deposit_one(char *table, const char *from, const char *at, struct tsr_reach reach,
			struct combiner how)
{
	uint32_t position = position_at(at);

	if (__builtin_expect(position <= (uint32_t)reach.limit, 1))
		how.one(table + (int64_t)position * reach.stride * how.size, from);
}

/* The table does not move along the line, and the positions are adjacent. */
INLINE void deposit_line(char *table, const char *from, int64_t stride, const char *at,
			 int64_t lanes, struct tsr_reach reach, struct combiner how)
{
	int64_t length = lanes / STREAMS, i;

	for (i = 0; i < length; i++) {
		UNROLL
		for (int64_t j = 0; j < STREAMS; j++)
			deposit_one(table, from + (i + j * length) * stride,
				    at + (i + j * length) * 4, reach, how);
	}
	for (i *= STREAMS; i < lanes; i++)
		deposit_one(table, from + i * stride, at + i * 4, reach, how);
}

/* Values that repeat are a chunk of copies, which serves for any piece of the row. */
INLINE void deposit_rows(struct tsr_grid values, struct tsr_grid table, struct tsr_grid positions,
			 int64_t lines, int64_t bytes, struct tsr_reach reach, struct combiner how)
{
	const int64_t moves = values.lane ? -1 : 0;

	for (int64_t i = 0; i < lines; i++) {
		uint32_t position = position_at(positions.at + i * positions.line);
		const char *from = values.at + i * values.line;
		char *to = table.at + i * table.line;
		int64_t at = 0;

		if (bytes >= TSR_VECTOR_SIZE && i + TSR_WINDOWS_AHEAD < lines) {
			uint32_t next = position_at(positions.at +
						    (i + TSR_WINDOWS_AHEAD) * positions.line);

			if (next <= (uint32_t)reach.limit)
				tsr_window_prefetch(to + TSR_WINDOWS_AHEAD * table.line +
							    (int64_t)next * reach.stride * how.size,
						    bytes);
		}
		if (position > (uint32_t)reach.limit)
			continue;
		to += (int64_t)position * reach.stride * how.size;
		for (; at + TSR_VECTOR_SIZE <= bytes; at += TSR_VECTOR_SIZE)
			how.many(to + at, from + (at & moves));
		for (; at + 16 <= bytes; at += 16)
			how.some(to + at, from + (at & moves));
		for (; at < bytes; at += how.size)
			how.one(to + at, from + (at & moves));
	}
}

INLINE void deposit(struct tsr_grid values, struct tsr_grid table, struct tsr_grid positions,
		    int64_t lines, int64_t lanes, struct tsr_reach reach, struct combiner how)
{
	if (!positions.lane && table.lane == how.size) {
		/* For rows this short, the loops along them would cost more than the work. */
		if (lanes == 8)
			deposit_rows(values, table, positions, lines, 8 * how.size, reach, how);
		else if (lanes == 16)
			deposit_rows(values, table, positions, lines, 16 * how.size, reach, how);
		else
			deposit_rows(values, table, positions, lines, lanes * how.size, reach, how);
		return;
	}
	for (int64_t i = 0; i < lines; i++) {
		const char *from = values.at + i * values.line;
		const char *at = positions.at + i * positions.line;
		char *to = table.at + i * table.line;

		if (positions.lane && !table.lane) {
			deposit_line(to, from, values.lane, at, lanes, reach, how);
			continue;
		}
		for (int64_t j = 0; j < lanes; j++)
			deposit_one(to + j * table.lane, from + j * values.lane,
				    at + j * positions.lane, reach, how);
	}
}

/* @expression takes vectors a and b, of type V, whose bits are of type U. */
#define COMBINE(name, scalar, width, bytes, expression)                 \
	INLINE void name(char *to, const char *from)                    \
	{                                                               \
		typedef scalar V VECTOR((bytes) < 16 ? 16 : (bytes));   \
		typedef uint##width##_t U __attribute__((unused))       \
		VECTOR((bytes) < 16 ? 16 : (bytes));                    \
		V a = { *(scalar *)to }, b = { *(const scalar *)from }; \
                                                                        \
		if ((bytes) < 16) {                                     \
			*(scalar *)to = ((V)(expression))[0];           \
			return;                                         \
		}                                                       \
		a = *(V *)to;                                           \
		b = *(const V *)from;                                   \
		*(V *)to = (V)(expression);                             \
	}

#define DEPOSIT(name, scalar, width, expression)                                                 \
	COMBINE(name##_one, scalar, width, (width) / 8, expression)                              \
	COMBINE(name##_some, scalar, width, 16, expression)                                      \
	COMBINE(name##_many, scalar, width, TSR_VECTOR_SIZE, expression)                         \
	static void name(const struct tsr_grid *values, const struct tsr_grid *table,            \
			 const struct tsr_grid *positions, int64_t lines, int64_t lanes,         \
			 struct tsr_reach reach)                                                 \
	{                                                                                        \
		deposit(*values, *table, *positions, lines, lanes, reach,                        \
			(struct combiner){ (width) / 8, name##_one, name##_some, name##_many }); \
	}

/* The bits of each one that the other is not less than: NaN wins, and -0 is less than +0. */
#define LEAST(a, b) (((U)(a) & ~(U)((b) < (a))) | ((U)(b) & ~(U)((a) < (b))))

#define RING(t, scalar, width)                   \
	DEPOSIT(add_##t, scalar, width, (a + b)) \
	DEPOSIT(mul_##t, scalar, width, (a * b))
#define ORDER(t, scalar, width)                      \
	DEPOSIT(min_##t, scalar, width, LEAST(a, b)) \
	DEPOSIT(max_##t, scalar, width, ~LEAST(~a, ~b))
#define INTEGERS(width)                                        \
	RING(u##width, uint##width##_t, width)                 \
	ORDER(u##width, uint##width##_t, width)                \
	ORDER(s##width, int##width##_t, width)                 \
	DEPOSIT(and_u##width, uint##width##_t, width, (a & b)) \
	DEPOSIT(or_u##width, uint##width##_t, width, (a | b))  \
	DEPOSIT(xor_u##width, uint##width##_t, width, (a ^ b))
#define REALS(t, scalar, width)                      \
	RING(t, scalar, width)                       \
	DEPOSIT(min_##t, scalar, width, LEAST(a, b)) \
	DEPOSIT(max_##t, scalar, width, -(V)LEAST(-a, -b))

INTEGERS(32)
INTEGERS(64)
REALS(f32, float, 32)
REALS(f64, double, 64)

const struct tsr_simd_deposits VARIANT(tsr_simd_deposits) = { {
	[TSR_VOP_ADD] = { ANY_SIGN(add), FLOATS(add) },
	[TSR_VOP_MUL] = { ANY_SIGN(mul), FLOATS(mul) },
	[TSR_VOP_MIN] = { BY_SIGN(min), FLOATS(min) },
	[TSR_VOP_MAX] = { BY_SIGN(max), FLOATS(max) },
	[TSR_VOP_AND] = { ANY_SIGN(and) },
	[TSR_VOP_OR] = { ANY_SIGN(or) },
	[TSR_VOP_XOR] = { ANY_SIGN(xor) },
} };
