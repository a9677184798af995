// SPDX-License-Identifier: MIT
/*
 * Elementary functions of f32. The polynomials are weighted minimax fits on the ranges given, with
 * the lowest power first, and add less than a seventh of a unit in the last place to the error.
 */
#include <math.h>

#include "engines/simd/map.h"

#define ALL(value) SPLAT(vf32, value)
#define LN2_HIGH 0.693359375f /* nine bits, so that its multiples are exact */
#define LN2_LOW (-2.12194442e-4f)
#define ROUNDER 0x1.8p23f /* a sum with this has the nearest integer in its low bits */

INLINE vf32 horner(vf32 x, const float *terms, int count)
{
	vf32 sum = ALL(terms[count - 1]);

	UNROLL
	for (int i = count - 2; i >= 0; i--)
		sum = sum * x + terms[i];
	return sum;
}

#define POLYNOMIAL(x, terms) horner(x, terms, sizeof(terms) / sizeof((terms)[0]))

INLINE vf32 magnitude(vf32 x)
{
	return (vf32)((vs32)x & INT32_MAX);
}

INLINE vf32 with_sign(vf32 positive, vf32 x)
{
	return (vf32)((vs32)positive | ((vs32)x & INT32_MIN));
}

/* These keep a NaN, as the instructions of x86 do with their second operand. */
INLINE vf32 at_most(vf32 x, float limit)
{
#ifdef X86
	return X86(min_ps)(ALL(limit), x);
#else
	return CHOOSE(x > limit, ALL(limit), x);
#endif
}

INLINE vf32 at_least(vf32 x, float limit)
{
#ifdef X86
	return X86(max_ps)(ALL(limit), x);
#else
	return CHOOSE(x < limit, ALL(limit), x);
#endif
}

/* For -126 <= n <= 127. */
INLINE vf32 two_to(vu32 n)
{
	return (vf32)((n + 127) << 23);
}

/* The n of split_ln2(), as a float. */
INLINE vf32 nearest_ln2s(vf32 x)
{
	return x * 1.44269504f + ROUNDER - ROUNDER;
}

/* Splits x into n ln 2 + r, for |r| <= ln 2 / 2, and returns r. */
INLINE vf32 split_ln2(vf32 x, vu32 *n)
{
	vf32 k = nearest_ln2s(x);

	*n = (vu32)(x * 1.44269504f + ROUNDER) - (vu32)ALL(ROUNDER);
	return x - k * LN2_HIGH - k * LN2_LOW;
}

INLINE vf32 exp_near_zero(vf32 r)
{
	static const float terms[] = { 0.49999994f, 0.166665211f, 0.0416682661f, 0.0083686756f,
				       0.00138207432f };

	return POLYNOMIAL(r, terms) * (r * r) + r + 1;
}

/* For |x| < 87, where the result is a normal number. */
INLINE vf32 exp_moderate(vf32 x)
{
	vu32 n;
	vf32 r = split_ln2(x, &n);

#ifdef HAS_MASKS
	return _mm512_scalef_ps(exp_near_zero(r), nearest_ln2s(x));
#else
	return exp_near_zero(r) * two_to(n);
#endif
}

/*
 * Scaling in two steps reaches both subnormals and infinity, as VSCALEFPS does in one. Arguments
 * that give zero are common, as masks, and are kept away from the arithmetic, which underflows
 * slowly on some processors.
 */
INLINE vf32 exp_any(vf32 x)
{
#ifdef HAS_MASKS
	__mmask16 live = _mm512_cmp_ps_mask(x, ALL(-104.0f), _CMP_NLT_UQ);
	vf32 a = _mm512_maskz_min_ps(live, ALL(89.0f), x);
	vu32 n;

	return _mm512_maskz_scalef_ps(live, exp_near_zero(split_ln2(a, &n)), nearest_ln2s(a));
#else
	vs32 live = ~(x < -104.0f);
	vu32 n, half;
	vf32 r = split_ln2((vf32)((vs32)at_most(x, 89) & live), &n);

	half = (vu32)((vs32)n >> 1);
	return (vf32)((vs32)(exp_near_zero(r) * two_to(half) * two_to(n - half)) & live);
#endif
}

INLINE vf32 expm1_any(vf32 x)
{
	static const float terms[] = { 0.5f,	       0.166666657f,   0.0416664928f,
				       0.00833354425f, 0.00139323273f, 0.00019763333f };
	vu32 n;
	vf32 r = split_ln2(at_least(at_most(x, 89), -20), &n), half = two_to(n - 1);
	vf32 rest = POLYNOMIAL(r, terms) * (r * r);

	return CHOOSE(magnitude(x) < 0x1p-25f, x, (half * r + (half - 0.5f) + half * rest) * 2);
}

INLINE vf32 logistic(vf32 x)
{
	vf32 e = exp_any(-magnitude(x));

	return CHOOSE(x < 0, e, ALL(1)) / (e + 1);
}

INLINE vf32 tanh_any(vf32 x)
{
	static const float terms[] = { -0.333332837f, 0.133314863f, -0.0537431724f, 0.0206497088f,
				       -0.00571620278f }; /* |x| < 0.625 */
	vf32 a = at_most(magnitude(x), 10), square = a * a;
	vf32 near = POLYNOMIAL(square, terms) * square * a + a;

	return with_sign(CHOOSE(a < 0.625f, near, 1 - 2 / (exp_moderate(a + a) + 1)), x);
}

INLINE vf32 erf_any(vf32 x)
{
	static const float near_terms[] = { 0.128379166f,   -0.376126289f,  0.112836182f,
					    -0.026855126f,  0.00519073382f, -0.000803076138f,
					    7.92036808e-05f }; /* |x| < 1 */
	static const float far_terms[] = { -1.84960556f,   -2.63896298f,  -0.843168676f,
					   -0.0412792936f, 0.0094845295f, -0.00150612753f,
					   9.6969874e-05f }; /* log erfc(1 + t), 0 <= t <= 3 */
	vf32 a = at_most(magnitude(x), 4);
	vf32 near = POLYNOMIAL(a * a, near_terms) * a + a;

	return with_sign(CHOOSE(a < 1, near, 1 - exp_moderate(POLYNOMIAL(a - 1, far_terms))), x);
}

/* log x + @small, for any x. */
INLINE vf32 log_plus(vf32 x, vf32 small)
{
	static const float terms[] = { 0.333333313f, -0.250008225f, 0.200012505f, -0.166233167f,
				       0.142012626f, -0.131601483f, 0.12764892f,  -0.0763854906f };
	vs32 tiny = x < 0x1p-126f;
	vu32 bits = (vu32)CHOOSE(tiny, x * 0x1p24f, x);
	/* x is 2^n (1 + f), with 1 + f between the square roots of a half and of two. */
	vs32 n = (vs32)(bits - (vu32)ALL(0.707106781f)) >> 23;
	vf32 f = (vf32)(bits - ((vu32)n << 23)) - 1, square = f * f;
	vf32 k = __builtin_convertvector(n - (tiny & 24), vf32);
	vf32 rest = POLYNOMIAL(f, terms) * f * square + (k * LN2_LOW + small) - 0.5f * square;
	vf32 special = CHOOSE(x == 0, ALL(-INFINITY), CHOOSE(x < 0, ALL(NAN), x));

	return CHOOSE((x > 0) & (x < INFINITY), rest + f + k * LN2_HIGH, special);
}

/* What rounding took from 1 + x comes back as a first-order term. */
INLINE vf32 log1p_any(vf32 x)
{
	vf32 sum = x + 1, lost = CHOOSE(x > 1, 1 - (sum - x), x - (sum - 1));

	return CHOOSE(magnitude(x) < 0x1p-25f, x, log_plus(sum, lost / sum));
}

/* Doubles leave nothing to cancellation near a multiple of pi / 2, up to this argument. */
#define CIRCLE_LIMIT 0x1p20f
typedef double wide VECTOR(2 * TSR_VECTOR_SIZE);

enum circular {
	SINE,
	COSINE,
	TANGENT
};

INLINE vf32 circular_near(vf32 a, enum circular which)
{
	wide x = __builtin_convertvector(a, wide), k = x * 0.6366197723675814 + 0x1.8p52 - 0x1.8p52;
	wide r = x - k * 0x1.921fb544p0 - k * 6.077100506506192e-11, z = r * r;
	wide s = ((((z * (-1. / 39916800) + 1. / 362880) * z - 1. / 5040) * z + 1. / 120) * z -
		  1. / 6);
	wide c = ((((z * (-1. / 3628800) + 1. / 40320) * z - 1. / 720) * z + 1. / 24) * z - 1. / 2);
	vu32 quarter = (vu32)(__builtin_convertvector(k, vf32) + ROUNDER) + (which == COSINE);
	vs32 odd = (quarter & 1) != 0;

	s = s * z * r + r;
	c = c * z + 1;
	if (which == TANGENT)
		return CHOOSE(odd, __builtin_convertvector(-c / s, vf32),
			      __builtin_convertvector(s / c, vf32));
	return (vf32)((vu32)CHOOSE(odd, __builtin_convertvector(c, vf32),
				   __builtin_convertvector(s, vf32)) ^
		      quarter >> 1 << 31);
}

INLINE vf32 circular(vf32 x, enum circular which, float (*exact)(float))
{
	vs32 far = magnitude(x) > CIRCLE_LIMIT;
	vu32 sign = which == COSINE ? (vu32){ 0 } : (vu32)x >> 31 << 31;
	vf32 result = (vf32)((vu32)circular_near(magnitude(x), which) ^ sign);

	if (!any_lane((vu32)far))
		return result;
	for (int i = 0; i < LANES32; i++) {
		if (far[i])
			result[i] = exact(x[i]);
	}
	return result;
}

MAP_LONG(exp_f32, vf32, exp_any(A(vf32)))
MAP_LONG(expm1_f32, vf32, expm1_any(A(vf32)))
MAP_LONG(log_f32, vf32, log_plus(A(vf32), ALL(-0.0f)))
MAP_LONG(log1p_f32, vf32, log1p_any(A(vf32)))
MAP_LONG(logistic_f32, vf32, logistic(A(vf32)))
MAP_LONG(tanh_f32, vf32, tanh_any(A(vf32)))
MAP_LONG(erf_f32, vf32, erf_any(A(vf32)))
MAP_LONG(sin_f32, vf32, circular(A(vf32), SINE, sinf))
MAP_LONG(cos_f32, vf32, circular(A(vf32), COSINE, cosf))
MAP_LONG(tan_f32, vf32, circular(A(vf32), TANGENT, tanf))

const struct tsr_simd_maps VARIANT(tsr_simd_functions) = { {
	[TSR_VOP_EXP][TSR_ISA_F32] = exp_f32,
	[TSR_VOP_EXPM1][TSR_ISA_F32] = expm1_f32,
	[TSR_VOP_LOG][TSR_ISA_F32] = log_f32,
	[TSR_VOP_LOG1P][TSR_ISA_F32] = log1p_f32,
	[TSR_VOP_LOGISTIC][TSR_ISA_F32] = logistic_f32,
	[TSR_VOP_TANH][TSR_ISA_F32] = tanh_f32,
	[TSR_VOP_ERF][TSR_ISA_F32] = erf_f32,
	[TSR_VOP_SIN][TSR_ISA_F32] = sin_f32,
	[TSR_VOP_COS][TSR_ISA_F32] = cos_f32,
	[TSR_VOP_TAN][TSR_ISA_F32] = tan_f32,
} };
