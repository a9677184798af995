/* SPDX-License-Identifier: MIT */
/*
 * The operations whose operands and result are equally wide, and that take a few instructions. Each
 * is both a map and a link of a chain.
 *
 * X(name, the type of the vectors a and b, enum tsr_link_form, expression)
 */
#ifndef TSR_ENGINES_SIMD_PLAIN_H
#define TSR_ENGINES_SIMD_PLAIN_H

#include "engines/chain.h"
#include "engines/simd/order.h"

/* clang-format off */
#define PLAIN_RING(X, t)                              \
	X(add_##t, v##t, COMMUTES, (a + b))           \
	X(mul_##t, v##t, COMMUTES, (a * b))           \
	X(sub_##t, v##t, BINARY, (a - b))             \
	X(neg_##t, v##t, UNARY, (-a))

#define PLAIN_ORDER(X, t)                             \
	X(min_##t, v##t, COMMUTES, least_##t(a, b))   \
	X(max_##t, v##t, COMMUTES, most_##t(a, b))

#define PLAIN_BITS(X, u, s, width)                                                        \
	X(and_##u, v##u, COMMUTES, (a & b))                                               \
	X(or_##u, v##u, COMMUTES, (a | b))                                                \
	X(xor_##u, v##u, COMMUTES, (a ^ b))                                               \
	X(shl_##u, v##u, BINARY, (a << (b % (width)) & (v##u)(b < (width))))              \
	X(shr_##u, v##u, BINARY, (a >> (b % (width)) & (v##u)(b < (width))))              \
	X(sar_##u, v##u, BINARY, ((v##s)a >> (v##s)((b | (v##u)(b >= (width))) % (width))))

#define PLAIN_REAL(X, t, u)                                                 \
	X(div_##t, v##t, BINARY, (a / b))                                   \
	X(abs_##t, v##u, UNARY, (a & ~(v##u)SPLAT(v##t, -0.0f)))

#define PLAIN_LESS(X, t)                              \
	X(lt_##t, v##t, BINARY, ((a < b) & 1))        \
	X(le_##t, v##t, BINARY, ((a <= b) & 1))

#define PLAIN_EQUAL(X, t)                             \
	X(eq_##t, v##t, COMMUTES, ((a == b) & 1))     \
	X(ne_##t, v##t, COMMUTES, ((a != b) & 1))

#define PLAIN_INDICES(X)                                                  \
	X(wrap_s32, vu32, BINARY, (a + (b & (vu32)((vs32)a >> 31))))      \
	X(clamp_s32, vs32, BINARY, least_s32(most_s32(a, (vs32){ 0 }), b))

#define PLAIN_OPERATIONS(X)                                                                  \
	PLAIN_RING(X, f32) PLAIN_REAL(X, f32, u32) PLAIN_ORDER(X, f32)                       \
	PLAIN_LESS(X, f32) PLAIN_EQUAL(X, f32)                                               \
	PLAIN_RING(X, u32) PLAIN_BITS(X, u32, s32, 32) PLAIN_ORDER(X, s32) PLAIN_ORDER(X, u32) \
	PLAIN_LESS(X, s32) PLAIN_LESS(X, u32) PLAIN_EQUAL(X, u32)                            \
	PLAIN_RING(X, f64) PLAIN_REAL(X, f64, u64) PLAIN_ORDER(X, f64)                       \
	PLAIN_RING(X, u64) PLAIN_BITS(X, u64, s64, 64) PLAIN_INDICES(X)
/* clang-format on */

extern const struct tsr_link_operation VARIANT(tsr_simd_link_operations)[];

#endif
