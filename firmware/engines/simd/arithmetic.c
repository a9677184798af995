// SPDX-License-Identifier: MIT
/* The operations of a kernel that take a few instructions for a vector. */
#include "engines/simd/map.h"
#include "engines/simd/plain.h"

#define PLAIN(name, type, form, expression)   \
	INLINE type name##_of(type a, type b) \
	{                                     \
		return (type)(expression);    \
	}                                     \
	MAP_VECTORS(name, type, name##_of(A(type), B(type)))

/* Sums of ever wider fields, of which the last is a byte. */
#define COUNTING(u, width)                                                     \
	INLINE v##u ones_##u(v##u x)                                           \
	{                                                                      \
		const uint##width##_t bytes = UINT##width##_MAX / 255;         \
                                                                               \
		x -= x >> 1 & bytes * 0x55;                                    \
		x = (x & bytes * 0x33) + (x >> 2 & bytes * 0x33);              \
		return ((x + (x >> 4)) & bytes * 0x0f) * bytes >> ((width)-8); \
	}                                                                      \
	INLINE v##u smeared_##u(v##u x)                                        \
	{                                                                      \
		UNROLL                                                         \
		for (int by = 1; by < (width); by *= 2)                        \
			x |= x >> by;                                          \
		return x;                                                      \
	}                                                                      \
	MAP_LONG(popcount_##u, v##u, ones_##u(A(v##u)))                        \
	MAP_LONG(clz_##u, v##u, ones_##u(~smeared_##u(A(v##u))))

#define SIGNS(u, s)                                                        \
	MAP_VECTORS(abs_##s, v##u, CHOOSE(A(v##s) < 0, -A(v##u), A(v##u))) \
	MAP_VECTORS(sign_##s, v##s, (A(v##s) < 0) - (A(v##s) > 0))         \
	MAP_VECTORS(abs_##u, v##u, A(v##u))                                \
	MAP_VECTORS(sign_##u, v##u, -(A(v##u) != 0))

#define REAL(t, scalar, suffix)                                                         \
	INLINE scalar round_away_##t(scalar x)                                          \
	{                                                                               \
		scalar whole = __builtin_trunc##suffix(x);                              \
		scalar next = whole + __builtin_copysign##suffix(1, x);                 \
                                                                                        \
		return __builtin_fabs##suffix(x - whole) >= 0.5##suffix ? next : whole; \
	}                                                                               \
	MAP_VECTORS(sign_##t, v##t,                                                     \
		    CHOOSE(A(v##t) > 0, SPLAT(v##t, 1),                                 \
			   CHOOSE(A(v##t) < 0, SPLAT(v##t, -1), A(v##t))))              \
	MAP_ELEMENTS(floor_##t, scalar, __builtin_floor##suffix(A(scalar)))             \
	MAP_ELEMENTS(ceil_##t, scalar, __builtin_ceil##suffix(A(scalar)))               \
	MAP_ELEMENTS(round_##t, scalar, __builtin_rint##suffix(A(scalar)))              \
	MAP_ELEMENTS(away_##t, scalar, round_away_##t(A(scalar)))                       \
	MAP_ELEMENTS(sqrt_##t, scalar, __builtin_sqrt##suffix(A(scalar)))               \
	MAP_ELEMENTS(rsqrt_##t, scalar, 1 / __builtin_sqrt##suffix(A(scalar)))

#define COMPARE64(name, t, scalar, op) MAP_ELEMENTS(name##_##t, uint32_t, A(scalar) op B(scalar))
#define COMPARE(name, op)                  \
	COMPARE64(name, u64, uint64_t, op) \
	COMPARE64(name, f64, double, op)

PLAIN_OPERATIONS(PLAIN)
PLAIN_ORDER(PLAIN, s64)
PLAIN_ORDER(PLAIN, u64)
SIGNS(u32, s32)
SIGNS(u64, s64)
COUNTING(u32, 32)
COUNTING(u64, 64)
REAL(f32, float, f)
REAL(f64, double, )
COMPARE(eq, ==)
COMPARE(ne, !=)
COMPARE(lt, <)
COMPARE(le, <=)
COMPARE64(lt, s64, int64_t, <)
COMPARE64(le, s64, int64_t, <=)
MAP_VECTORS(shifts, vu32, shl_u32_of(A(vu32), B(vu32)) | shr_u32_of(A(vu32), C(vu32)))
MAP_VECTORS(select_u32, vu32, CHOOSE(A(vu32) == 0, C(vu32), B(vu32)))
MAP_ELEMENTS(select_u64, uint64_t,
	     C(uint64_t) ^ ((B(uint64_t) ^ C(uint64_t)) & -(uint64_t)(A(uint32_t) != 0)))

const struct tsr_simd_maps VARIANT(tsr_simd_arithmetic) = { {
	[TSR_VOP_SELECT] = { ANY_SIGN(select), select_u32, select_u64 },
	[TSR_VOP_EQ] = { ANY_SIGN(eq), FLOATS(eq) },
	[TSR_VOP_NE] = { ANY_SIGN(ne), FLOATS(ne) },
	[TSR_VOP_LT] = { BY_SIGN(lt), FLOATS(lt) },
	[TSR_VOP_LE] = { BY_SIGN(le), FLOATS(le) },
	[TSR_VOP_ADD] = { ANY_SIGN(add), FLOATS(add) },
	[TSR_VOP_SUB] = { ANY_SIGN(sub), FLOATS(sub) },
	[TSR_VOP_MUL] = { ANY_SIGN(mul), FLOATS(mul) },
	[TSR_VOP_DIV] = { FLOATS(div) },
	[TSR_VOP_MIN] = { BY_SIGN(min), FLOATS(min) },
	[TSR_VOP_MAX] = { BY_SIGN(max), FLOATS(max) },
	[TSR_VOP_NEG] = { ANY_SIGN(neg), FLOATS(neg) },
	[TSR_VOP_ABS] = { BY_SIGN(abs), FLOATS(abs) },
	[TSR_VOP_SIGN] = { BY_SIGN(sign), FLOATS(sign) },
	[TSR_VOP_AND] = { ANY_SIGN(and) },
	[TSR_VOP_OR] = { ANY_SIGN(or) },
	[TSR_VOP_XOR] = { ANY_SIGN(xor) },
	[TSR_VOP_SHL] = { ANY_SIGN(shl) },
	[TSR_VOP_SHR] = { ANY_SIGN(shr) },
	[TSR_VOP_SAR] = { ANY_SIGN(sar) },
	[TSR_VOP_CLZ] = { ANY_SIGN(clz) },
	[TSR_VOP_POPCOUNT] = { ANY_SIGN(popcount) },
	[TSR_VOP_FLOOR] = { FLOATS(floor) },
	[TSR_VOP_CEIL] = { FLOATS(ceil) },
	[TSR_VOP_ROUND_EVEN] = { FLOATS(round) },
	[TSR_VOP_ROUND_AWAY] = { FLOATS(away) },
	[TSR_VOP_SQRT] = { FLOATS(sqrt) },
	[TSR_VOP_RSQRT] = { FLOATS(rsqrt) },
} };

const struct tsr_link_operation VARIANT(tsr_simd_link_operations)[] = {
#define LINK(name, type, form, expression) { name, TSR_LINK_##form },
	PLAIN_OPERATIONS(LINK){ NULL, TSR_LINK_UNARY },
};

void VARIANT(tsr_simd_shifts)(const struct tsr_grid *out, const struct tsr_grid *a,
			      const struct tsr_grid *b, const struct tsr_grid *c, int64_t lines,
			      int64_t lanes)
{
	shifts(out, a, b, c, lines, lanes);
}

const struct tsr_simd_index_maps VARIANT(tsr_simd_index_maps) = { wrap_s32, clamp_s32 };
