// SPDX-License-Identifier: MIT
/*
 * What is computed in vectors of doubles: the elementary functions of f64, and the operations on 32
 * bits that need the room. Polynomials are Taylor's, with the lowest power first. Rare arguments go
 * to the C library, one at a time.
 */
#include <math.h>

#include "engines/simd/map.h"

#define ALL(value) SPLAT(vf64, value)
#define LN2_HIGH 0x1.62e42feep-1 /* 32 bits, so that its multiples are exact */
#define LN2_LOW 0x1.a39ef35793c76p-33
#define ROUNDER 0x1.8p52 /* a sum with this has the nearest integer in its low bits */
#define PI 3.14159265358979323846
#define SIGN ((uint64_t)1 << 63)
#define TERMS(terms) ((int)(sizeof(terms) / sizeof((terms)[0])))

/* Even and odd powers are summed apart, which halves the chain of dependent steps. */
INLINE vf64 polynomial(vf64 x, const double *terms, int count)
{
	vf64 sums[2], square = x * x;

	UNROLL
	for (int i = count - 1; i >= 0; i--)
		sums[i % 2] = i + 2 < count ? sums[i % 2] * square + terms[i] : ALL(terms[i]);
	return sums[1] * x + sums[0];
}

INLINE vf64 magnitude(vf64 x)
{
	return (vf64)((vu64)x & ~SIGN);
}

INLINE vf64 with_sign(vf64 positive, vf64 x)
{
	return (vf64)((vu64)positive | ((vu64)x & SIGN));
}

/* This keeps a NaN. */
INLINE vf64 between(vf64 x, double low, double high)
{
	return CHOOSE(x > high, ALL(high), CHOOSE(x < low, ALL(low), x));
}

/* The integer nearest to @x; and in @bits, a number that ends in the same bits. */
INLINE vf64 nearest(vf64 x, vu64 *bits)
{
	*bits = (vu64)(x + ROUNDER);
	return (vf64)*bits - ROUNDER;
}

/* For -1022 <= n <= 1023, of which only the low bits count. */
INLINE vf64 two_to(vu64 n)
{
	return (vf64)((n + 1023) << 52);
}

/* (exp r - 1 - r) / r^2. All of it is needed for f64, where |r| <= ln 2 / 2. */
static const double exp_terms[] = { 1. / 2,	  1. / 6,	 1. / 24,	 1. / 120,
				    1. / 720,	  1. / 5040,	 1. / 40320,	 1. / 362880,
				    1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800 };

/* exp x is 2^n (1 + high + low). */
struct exponential {
	vu64 n;
	vf64 high;
	vf64 low;
};

INLINE struct exponential split_exp(vf64 x, int count)
{
	struct exponential e;
	vf64 k = nearest(x * 1.4426950408889634, &e.n), high = x - k * LN2_HIGH;

	e.high = high - k * LN2_LOW;
	e.low = polynomial(e.high, exp_terms, count) * (e.high * e.high) +
		(high - e.high - k * LN2_LOW);
	return e;
}

/* For |x| < 700, where the result is a normal number. */
INLINE vf64 exp_moderate(vf64 x, int count)
{
	struct exponential e = split_exp(x, count);

	return (e.high + e.low + 1) * two_to(e.n);
}

/* Scaling in two steps reaches subnormals and infinity. What gives zero is spared the underflow. */
INLINE vf64 exp_any(vf64 x)
{
	vu64 live = ~(vu64)(x < -746);
	struct exponential e =
		split_exp((vf64)((vu64)between(x, -746, 710) & live), TERMS(exp_terms));
	vu64 half = e.n >> 1;

	return (vf64)((vu64)((e.high + e.low + 1) * two_to(half) * two_to(e.n - half)) & live);
}

/* What the first sum loses to rounding joins the low part. */
INLINE vf64 expm1_any(vf64 x)
{
	struct exponential e = split_exp(between(x, -40, 710), TERMS(exp_terms));
	vf64 half = two_to(e.n - 1), whole = half - 0.5, sum = half * e.high + whole;
	vf64 lost = half * e.high + (whole - sum);

	return CHOOSE(magnitude(x) < 0x1p-54, x, (sum + (half * e.low + lost)) * 2);
}

INLINE vf64 logistic(vf64 x)
{
	vf64 e = exp_any(-magnitude(x));

	return CHOOSE(x < 0, e, ALL(1)) / (e + 1);
}

/* Near zero, ten levels of Lambert's continued fraction. */
INLINE vf64 tanh_any(vf64 x)
{
	static const double above[] = { 218243025, 16081065, 289575, 1430, 1 };
	static const double below[] = { 654729075, 310134825, 18918900, 315315, 1485, 1 };
	vf64 a = between(magnitude(x), 0, 20), z = a * a;
	vs64 near = a < 0.75;
	vf64 top = CHOOSE(near, polynomial(z, above, TERMS(above)) * z * a, ALL(2));
	vf64 bottom = CHOOSE(near, polynomial(z, below, TERMS(below)),
			     exp_moderate(a + a, TERMS(exp_terms)) + 1);

	return with_sign(CHOOSE(near, a, ALL(1)) - top / bottom, x);
}

/* (2 atanh s - 2 s) / s^3, in s^2. With the opposite sign of s^2, it serves for atan. */
static const double atanh_terms[] = { 2. / 3,  2. / 5,	2. / 7,	 2. / 9,  2. / 11,
				      2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21 };

/* log x + @small, for a normal x that stands for x / 2^@scaled. */
INLINE vf64 log_normal(vf64 x, vf64 scaled, vf64 small, int count)
{
	/* x is 2^k (1 + f), with 1 + f between the square roots of a half and of two. */
	vu64 biased = ((vu64)x + ((vu64)ALL(1) - (vu64)ALL(0.7071067811865476))) >> 52;
	vf64 k = (vf64)(biased | (vu64)ALL(0x1p52)) - (0x1p52 + 1023) - scaled;
	vf64 f = (vf64)((vu64)x - ((biased - 1023) << 52)) - 1;
	vf64 s = f / (f + 2), z = s * s, half_square = 0.5 * f * f;
	vf64 rest = s * (polynomial(z, atanh_terms, count) * z + half_square) +
		    (k * LN2_LOW + small) - half_square;

	return rest + f + k * LN2_HIGH;
}

INLINE vf64 log_plus(vf64 x, vf64 small)
{
	vs64 tiny = x < 0x1p-1022;
	vf64 value = log_normal(CHOOSE(tiny, x * 0x1p54, x), CHOOSE(tiny, ALL(54), ALL(0)), small,
				TERMS(atanh_terms));
	vf64 special = CHOOSE(x == 0, ALL(-HUGE_VAL), CHOOSE(x < 0, ALL((double)NAN), x));

	return CHOOSE((x > 0) & (x < HUGE_VAL), value, special);
}

/* What rounding took from 1 + x comes back as a first-order term. */
INLINE vf64 log1p_any(vf64 x)
{
	vf64 sum = x + 1, lost = CHOOSE(x > 1, 1 - (sum - x), x - (sum - 1));

	return CHOOSE(magnitude(x) < 0x1p-54, x, log_plus(sum, lost / sum));
}

/* @results, but with what @exact gives in the lanes that are not @usual. */
static __attribute__((noinline)) vf64 mend(vf64 results, vs64 usual, vf64 x, vf64 y,
					   double (*exact)(double, double))
{
	for (int i = 0; i < LANES64; i++) {
		if (!usual[i])
			results[i] = exact(x[i], y[i]);
	}
	return results;
}

INLINE vf64 unless_rare(vf64 results, vs64 usual, vf64 x, vf64 y, double (*exact)(double, double))
{
	return any_lane((vu32)~usual) ? mend(results, usual, x, y, exact) : results;
}

static double exact_sin(double x, double unused)
{
	return sin(x);
}

static double exact_cos(double x, double unused)
{
	return cos(x);
}

/* Pi / 2 is taken off in three parts. That is enough, unless x is large or nearly all cancels. */
INLINE vf64 circular(vf64 x, bool cosine)
{
	static const double sin_terms[] = {
		-1. / 6,	1. / 120,	 -1. / 5040,	      1. / 362880,
		-1. / 39916800, 1. / 6227020800, -1. / 1307674368000, 1. / 355687428096000
	};
	static const double cos_terms[] = {
		1. / 24,	-1. / 720,	   1. / 40320,	       -1. / 3628800,
		1. / 479001600, -1. / 87178291200, 1. / 20922789888000
	};
	vu64 quarter;
	vf64 a = magnitude(x), k = nearest(a * (2 / PI), &quarter);
	vf64 first = a - k * 0x1.921fb544p0, second = k * 0x1.0b4611a6p-34, rough = first - second;
	vf64 lost = first - rough - second - k * 0x1.3198a2e037073p-69;
	vf64 r = rough + lost, low = rough - r + lost, z = r * r, near_one = 1 - 0.5 * z;
	vf64 s = polynomial(z, sin_terms, TERMS(sin_terms)) * (z * r) + low * near_one + r;
	vf64 c = polynomial(z, cos_terms, TERMS(cos_terms)) * (z * z) - r * low +
		 (1 - near_one - 0.5 * z) + near_one;
	vu64 sign = (vu64)x & (cosine ? 0 : SIGN);

	quarter += (uint64_t)cosine;
	s = (vf64)((vu64)CHOOSE(-(quarter & 1), c, s) ^ (quarter >> 1 << 63) ^ sign);
	return unless_rare(s, (a < 0x1p20) & (magnitude(r) >= k * 0x1p-32), x, x,
			   cosine ? exact_cos : exact_sin);
}

/* The rest is for f32, whose values are all normal doubles, and whose results need 30 bits. */
INLINE vs64 is_finite_and_not_zero(vf64 x)
{
	return (magnitude(x) > 0) & (magnitude(x) < HUGE_VAL);
}

INLINE vf64 power_of_magnitude(vf64 x, vf64 y)
{
	return exp_moderate(between(log_normal(magnitude(x), ALL(0), ALL(0), 6) * y, -120, 120), 7);
}

INLINE vf64 power(vf64 x, vf64 y)
{
	vu64 bits;
	vs64 whole = nearest(y, &bits) == y;
	vf64 result = (vf64)((vu64)power_of_magnitude(x, y) | ((vu64)x & bits << 63));

	return unless_rare(result,
			   is_finite_and_not_zero(x) & (magnitude(y) < 0x1p50) & ((x > 0) | whole),
			   x, y, pow);
}

INLINE vf64 cube_root(vf64 x, vf64 unused)
{
	return CHOOSE(is_finite_and_not_zero(x), with_sign(power_of_magnitude(x, ALL(1. / 3)), x),
		      x);
}

/* The point is folded to within a sixteenth of a turn from an axis or a diagonal. */
INLINE vf64 angle(vf64 y, vf64 x)
{
	vs64 steep = magnitude(y) > magnitude(x);
	vf64 small = magnitude(CHOOSE(steep, x, y)), large = magnitude(CHOOSE(steep, y, x));
	vs64 diagonal = small > 0.41421356 * large;
	vf64 t = CHOOSE(diagonal, small - large, small) / CHOOSE(diagonal, small + large, large);
	vf64 z = -t * t, result = polynomial(z, atanh_terms, TERMS(atanh_terms)) * z * (t / 2) + t;

	result = CHOOSE(diagonal, result + PI / 4, result);
	result = CHOOSE(steep, PI / 2 - result, result);
	result = CHOOSE(x < 0, PI - result, result);
	return unless_rare(with_sign(result, y), is_finite_and_not_zero(large) & (small >= 0), y, x,
			   atan2);
}

/* A quotient of up to 26 bits leaves room for an exact product. */
INLINE vf64 modulo(vf64 x, vf64 y)
{
	vu64 bits;
	vf64 a = magnitude(x), b = magnitude(y), rest = a - nearest(a / b, &bits) * b;

	return unless_rare(with_sign(CHOOSE(rest < 0, rest + b, rest), x),
			   (a < b * 0x1p26) & (b < HUGE_VAL), x, y, fmod);
}

/* The arrays are for the compiler to vectorise. It does that well where widths change. */
#define MAP_WIDENED(name, function)                                                      \
	INLINE void name##_chunk(char *out, const char *x, const char *y, const char *z) \
	{                                                                                \
		double a[TSR_CHUNK], b[TSR_CHUNK];                                       \
		float results[TSR_CHUNK];                                                \
                                                                                         \
		for (int i = 0; i < TSR_CHUNK; i++) {                                    \
			a[i] = A(float);                                                 \
			b[i] = B(float);                                                 \
		}                                                                        \
		for (size_t i = 0; i < VECTORS_IN_CHUNK(vf64); i++)                      \
			((vf64 *)a)[i] = function(((vf64 *)a)[i], ((vf64 *)b)[i]);       \
		for (int i = 0; i < TSR_CHUNK; i++)                                      \
			results[i] = (float)a[i];                                        \
		store_chunk(out, results, sizeof(results));                              \
	}                                                                                \
	MAP_CHUNKS(name, sizeof(float))

/*
 * Integers are divided by multiplying, so a divisor that repeats costs just one division. The excess
 * keeps a whole quotient from falling short, and is too small to carry any other to the next.
 */
#define RECIPROCAL(divisor) ((1 + 0x1p-45) / (divisor))

/* Division by zero and by -1 are left to the callers, which get a division by one instead. */
INLINE double signed_factor(int32_t b)
{
	return RECIPROCAL((uint32_t)b + 1 < 2 ? 1 : b);
}

/* Dividing by at least two keeps the quotient within what converts quickly. */
INLINE double unsigned_factor(uint32_t b)
{
	return RECIPROCAL(b < 2 ? 2 : b);
}

INLINE uint32_t signed_quotient(int32_t a, int32_t b, double factor)
{
	uint32_t quotient = (int32_t)(a * factor);

	return (b == -1 ? -quotient : quotient) | -(uint32_t)(b == 0);
}

INLINE uint32_t unsigned_quotient(uint32_t a, uint32_t b, double factor)
{
	uint32_t quotient = (int32_t)(a * factor);

	return (b < 2 ? a : quotient) | -(uint32_t)(b == 0);
}

/* The second operand of the _by maps is the divisor, and the third is its factor. */
#define DIVISION(name, sign, type, expression)                                                   \
	INLINE uint32_t name##_of(type a, type b, double factor)                                 \
	{                                                                                        \
		uint32_t quotient = sign##_quotient(a, b, factor);                               \
                                                                                                 \
		return expression;                                                               \
	}                                                                                        \
	MAP_ELEMENTS(name##_each, uint32_t, name##_of(A(type), B(type), sign##_factor(B(type)))) \
	MAP_ELEMENTS(name##_by, uint32_t, name##_of(A(type), B(type), C(double)))                \
	static void name(const struct tsr_grid *out, const struct tsr_grid *a,                   \
			 const struct tsr_grid *b, const struct tsr_grid *c, int64_t lines,      \
			 int64_t lanes)                                                          \
	{                                                                                        \
		type divisors[TSR_CHUNK];                                                        \
		double factors[TSR_CHUNK];                                                       \
                                                                                                 \
		if (b->lane || (b->line && lines > 1)) {                                         \
			name##_each(out, a, b, c, lines, lanes);                                 \
			return;                                                                  \
		}                                                                                \
		memcpy(divisors, b->at, sizeof(divisors));                                       \
		for (int i = 0; i < TSR_CHUNK; i++)                                              \
			factors[i] = sign##_factor(divisors[i]);                                 \
		name##_by(out, a, &(struct tsr_grid){ .at = (char *)divisors },                  \
			  &(struct tsr_grid){ .at = (char *)factors }, lines, lanes);            \
	}

DIVISION(div_s32, signed, int32_t, quotient)
DIVISION(rem_s32, signed, int32_t, (uint32_t)a - quotient * (uint32_t)b)
DIVISION(div_u32, unsigned, uint32_t, quotient)
DIVISION(rem_u32, unsigned, uint32_t, a - quotient * b)
MAP_WIDENED(rem_f32, modulo)
MAP_WIDENED(pow_f32, power)
MAP_WIDENED(cbrt_f32, cube_root)
MAP_WIDENED(atan2_f32, angle)
MAP_LONG(exp_f64, vf64, exp_any(A(vf64)))
MAP_LONG(expm1_f64, vf64, expm1_any(A(vf64)))
MAP_LONG(log_f64, vf64, log_plus(A(vf64), ALL(-0.0)))
MAP_LONG(log1p_f64, vf64, log1p_any(A(vf64)))
MAP_LONG(logistic_f64, vf64, logistic(A(vf64)))
MAP_LONG(tanh_f64, vf64, tanh_any(A(vf64)))
MAP_LONG(sin_f64, vf64, circular(A(vf64), false))
MAP_LONG(cos_f64, vf64, circular(A(vf64), true))

const struct tsr_simd_maps VARIANT(tsr_simd_wide_functions) = { {
	[TSR_VOP_DIV] = { div_s32, div_u32 },
	[TSR_VOP_REM] = { rem_s32, rem_u32, [TSR_ISA_F32] = rem_f32 },
	[TSR_VOP_POW][TSR_ISA_F32] = pow_f32,
	[TSR_VOP_CBRT][TSR_ISA_F32] = cbrt_f32,
	[TSR_VOP_ATAN2][TSR_ISA_F32] = atan2_f32,
	[TSR_VOP_EXP][TSR_ISA_F64] = exp_f64,
	[TSR_VOP_EXPM1][TSR_ISA_F64] = expm1_f64,
	[TSR_VOP_LOG][TSR_ISA_F64] = log_f64,
	[TSR_VOP_LOG1P][TSR_ISA_F64] = log1p_f64,
	[TSR_VOP_LOGISTIC][TSR_ISA_F64] = logistic_f64,
	[TSR_VOP_TANH][TSR_ISA_F64] = tanh_f64,
	[TSR_VOP_SIN][TSR_ISA_F64] = sin_f64,
	[TSR_VOP_COS][TSR_ISA_F64] = cos_f64,
} };
