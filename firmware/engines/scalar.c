// SPDX-License-Identifier: MIT
/* The operations of a kernel that are done one element at a time, on every instruction set. */
#include "engines/scalar.h"

#include <math.h>
#include <string.h>

/* A result that is the same in every lane is worked out once, and then copied through its chunk. */
#define SCALAR(name, to, from, expression)                                                  \
	static void name(const struct tsr_grid *out, const struct tsr_grid *x,              \
			 const struct tsr_grid *y, const struct tsr_grid *z, int64_t lines, \
			 int64_t lanes)                                                     \
	{                                                                                   \
		for (int64_t i = 0; i < lines; i++) {                                       \
			__typeof__(to) *results = (void *)(out->at + i * out->line);        \
                                                                                            \
			for (int64_t j = 0; j < (out->lane ? lanes : 1); j++) {             \
				from a = *(from *)(x->at + i * x->line + j * x->lane);      \
				from b __attribute__((unused)) =                            \
					*(from *)(y->at + i * y->line + j * y->lane);       \
                                                                                            \
				results[j] = (expression);                                  \
			}                                                                   \
			for (int j = 1; !out->lane && j < TSR_CHUNK; j++)                   \
				results[j] = results[0];                                    \
		}                                                                           \
	}

static uint64_t power(uint64_t base, uint64_t exponent)
{
	uint64_t result = 1;

	for (; exponent; exponent >>= 1, base *= base) {
		if (exponent & 1)
			result *= base;
	}
	return result;
}

/* A negative power truncates to zero, unless the base is a unit. */
static uint64_t signed_power(int64_t base, int64_t exponent)
{
	return exponent < 0 && base != 1 && base != -1 ? 0 : power(base, exponent);
}

SCALAR(div_u64, uint64_t, uint64_t, b ? a / b : UINT64_MAX)
SCALAR(rem_u64, uint64_t, uint64_t, b ? a % b : a)
SCALAR(div_s64, uint64_t, int64_t, b == -1 ? -(uint64_t)a : (uint64_t)(b ? a / b : -1))
SCALAR(rem_s64, int64_t, int64_t, b == -1 ? 0 : (b ? a % b : a))
SCALAR(pow_u32, uint32_t, uint32_t, power(a, b))
SCALAR(pow_s32, uint32_t, int32_t, signed_power(a, b))
SCALAR(pow_u64, uint64_t, uint64_t, power(a, b))
SCALAR(pow_s64, uint64_t, int64_t, signed_power(a, b))

/* One step of Newton's method, as C libraries allow themselves several units in the last place. */
static double cube_root(double x)
{
	double root = cbrt(x);

	return isnormal(root) ? root - (root - x / (root * root)) / 3 : root;
}

SCALAR(rem_f64, double, double, fmod(a, b))
SCALAR(pow_f64, double, double, pow(a, b))
SCALAR(cbrt_f64, double, double, cube_root(a))
SCALAR(atan2_f64, double, double, atan2(a, b))
SCALAR(erf_f64, double, double, erf(a))
SCALAR(tan_f64, double, double, tan(a))

const struct tsr_simd_maps tsr_scalar_maps = { {
	[TSR_VOP_DIV] = { [TSR_ISA_S64] = div_s64, div_u64 },
	[TSR_VOP_REM] = { [TSR_ISA_S64] = rem_s64, rem_u64, [TSR_ISA_F64] = rem_f64 },
	[TSR_VOP_POW] = { pow_s32, pow_u32, pow_s64, pow_u64, [TSR_ISA_F64] = pow_f64 },
	[TSR_VOP_CBRT][TSR_ISA_F64] = cbrt_f64,
	[TSR_VOP_ATAN2][TSR_ISA_F64] = atan2_f64,
	[TSR_VOP_ERF][TSR_ISA_F64] = erf_f64,
	[TSR_VOP_TAN][TSR_ISA_F64] = tan_f64,
} };

static int64_t to_signed(double x, int64_t least)
{
	if (fabs(x) < -(double)least)
		return (int64_t)x;
	if (isnan(x))
		return 0;
	return x < 0 ? least : ~least;
}

static uint64_t to_unsigned(double x, uint64_t greatest)
{
	if (x >= (double)greatest)
		return greatest;
	return x > 0 ? (uint64_t)x : 0;
}

SCALAR(u64_to_f32, float, uint64_t, (float)a)
SCALAR(u64_to_f64, double, uint64_t, (double)a)
SCALAR(f32_to_s64, int64_t, float, to_signed(a, INT64_MIN))
SCALAR(f32_to_u64, uint64_t, float, to_unsigned(a, UINT64_MAX))
SCALAR(f64_to_u32, uint32_t, double, to_unsigned(a, UINT32_MAX))
SCALAR(f64_to_s64, int64_t, double, to_signed(a, INT64_MIN))
SCALAR(f64_to_u64, uint64_t, double, to_unsigned(a, UINT64_MAX))

tsr_map_fn *const tsr_scalar_converts[TSR_NUM_VECTOR_TYPES][TSR_NUM_VECTOR_TYPES] = {
	[TSR_ISA_U64] = { [TSR_ISA_F32] = u64_to_f32, u64_to_f64 },
	[TSR_ISA_F32] = { [TSR_ISA_S64] = f32_to_s64, f32_to_u64 },
	[TSR_ISA_F64] = { [TSR_ISA_U32] = f64_to_u32, f64_to_s64, f64_to_u64 },
};

static float to_odd(double x)
{
	float nearest = (float)x;
	uint32_t bits;

	if (nearest == x || isnan(x))
		return nearest;
	memcpy(&bits, &nearest, sizeof(bits));
	bits = (bits - (fabsf(nearest) > fabs(x))) | 1;
	memcpy(&nearest, &bits, sizeof(bits));
	return nearest;
}

/* What a double has no room for is folded into its last bit. */
static float unsigned_to_odd(uint64_t x)
{
	const uint64_t low = 0x7ff;

	return to_odd((double)(x >> 53 ? (x | ((x & low) + low)) & ~low : x));
}

SCALAR(s32_to_odd, float, int32_t, to_odd(a))
SCALAR(u32_to_odd, float, uint32_t, to_odd(a))
SCALAR(s64_to_odd, float, int64_t, a < 0 ? -unsigned_to_odd(-(uint64_t)a) : unsigned_to_odd(a))
SCALAR(u64_to_odd, float, uint64_t, unsigned_to_odd(a))
SCALAR(f64_to_odd, float, double, to_odd(a))

tsr_map_fn *const tsr_scalar_to_odd[TSR_NUM_VECTOR_TYPES] = {
	s32_to_odd, u32_to_odd, s64_to_odd, u64_to_odd, NULL, f64_to_odd,
};
