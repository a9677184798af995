// SPDX-License-Identifier: MIT
/* The operations of a kernel done plainly, in numbers that hold every value exactly. */
#include <math.h>
#include <string.h>

#include "reference.h"

static const struct small_float {
	int exponent;
	int mantissa;
	double largest;
} small_floats[TSR_ISA_NUM_TYPES] = {
	[TSR_ISA_F8E4M3FN] = { 4, 3, 448 },
	[TSR_ISA_F8E5M2] = { 5, 2, 57344 },
	[TSR_ISA_F16] = { 5, 10, 65504 },
	[TSR_ISA_BF16] = { 8, 7, 0x1.fep127 },
};

static uint64_t wrap(int type, uint64_t value)
{
	return value & UINT64_MAX >> (64 - 8 * tsr_elements[type].size);
}

static int64_t extend(int type, uint64_t value)
{
	int unused = 64 - 8 * tsr_elements[type].size;

	return (int64_t)(value << unused) >> unused;
}

uint64_t value_of(int type, long double number)
{
	union {
		uint64_t bits;
		double f64;
		float f32;
	} value = { 0 };

	if (type == TSR_ISA_F32)
		value.f32 = (float)number;
	else if (type == TSR_ISA_F64)
		value.f64 = (double)number;
	else
		value.bits = wrap(type, number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number);
	return value.bits;
}

long double value_number(int type, uint64_t bits)
{
	union {
		uint64_t bits;
		double f64;
		float f32;
	} value = { bits };

	if (tsr_elements[type].is_float)
		return type == TSR_ISA_F32 ? value.f32 : value.f64;
	return tsr_elements[type].is_signed ? (long double)extend(type, bits) : (long double)bits;
}

static double decode(int type, uint64_t code)
{
	const struct small_float *format = &small_floats[type];
	int bias = (1 << (format->exponent - 1)) - 1, one = 1 << format->mantissa;
	int field = (int)(code >> format->mantissa) & (2 * bias + 1), fraction = (int)(code % one);
	double number =
		ldexp(field ? one + fraction : fraction, (field ?: 1) - bias - format->mantissa);

	if (number > format->largest)
		number = fraction ? NAN : INFINITY;
	return code >> (format->exponent + format->mantissa) & 1 ? -number : number;
}

static uint64_t encode(int type, long double number)
{
	const struct small_float *format = &small_floats[type];
	uint64_t sign = 1u << (format->exponent + format->mantissa), code = sign - 1;
	int least = 2 - (1 << (format->exponent - 1)), power = least;
	long double size = fabsl(number), units;

	if (isfinite(size) && size > 0 && ilogbl(size) > least)
		power = ilogbl(size);
	units = rintl(ldexpl(size, format->mantissa - power));
	if (ldexpl(units, power - format->mantissa) <= format->largest)
		code = ((uint64_t)(power - least) << format->mantissa) + (uint64_t)units;
	else if (!isnan(size) && type != TSR_ISA_F8E4M3FN)
		code = code >> format->mantissa << format->mantissa;
	return signbit(number) ? code | sign : code;
}

uint64_t value_load(const char *at, int type)
{
	uint64_t bits = 0;

	memcpy(&bits, at, tsr_elements[type].size);
	if (type == TSR_ISA_PRED)
		return bits != 0;
	if (small_floats[type].exponent)
		return value_of(TSR_ISA_F32, decode(type, bits));
	return tsr_elements[type].wide == TSR_ISA_S32 ? (uint32_t)extend(type, bits) : bits;
}

void value_store(char *at, int type, uint64_t value)
{
	if (type == TSR_ISA_PRED)
		value = value != 0;
	else if (small_floats[type].exponent)
		value = encode(type, value_number(TSR_ISA_F32, value));
	memcpy(at, &value, tsr_elements[type].size);
}

static uint64_t convert(int to, int from, uint64_t value)
{
	int bits = 8 * tsr_elements[to].size - tsr_elements[to].is_signed;
	long double number = value_number(from, value), end;

	if (tsr_elements[from].is_float && !tsr_elements[to].is_float) {
		end = ldexpl(1, bits);
		number = isnan(number) ? 0 : fminl(number, end - 1);
		number = fmaxl(number, tsr_elements[to].is_signed ? -end : 0);
	}
	return value_of(to, number);
}

static uint64_t narrow(int to, int from, uint64_t value)
{
	char memory[sizeof(value)];

	if (to == TSR_ISA_PRED)
		return value_number(from, value) != 0;
	if (small_floats[to].exponent)
		return value_of(TSR_ISA_F32, decode(to, encode(to, value_number(from, value))));
	value_store(memory, to, convert(tsr_elements[to].wide, from, value));
	return value_load(memory, to);
}

static uint64_t integer_power(int type, uint64_t a, uint64_t b)
{
	uint64_t result = 1;

	if (value_number(type, b) < 0 && fabsl(value_number(type, a)) != 1)
		return 0;
	for (int bit = 63; bit >= 0; bit--)
		result *= result * (b >> bit & 1 ? a : 1);
	return result;
}

static uint64_t on_integers(int code, int type, uint64_t a, uint64_t b)
{
	__int128 x = tsr_elements[type].is_signed ? extend(type, a) : (__int128)a;
	__int128 y = tsr_elements[type].is_signed ? extend(type, b) : (__int128)b;
	unsigned int width = 8 * tsr_elements[type].size;

	switch (code) {
	case TSR_VOP_ADD:
		return a + b;
	case TSR_VOP_SUB:
		return a - b;
	case TSR_VOP_MUL:
		return a * b;
	case TSR_VOP_DIV:
		return y ? x / y : -1;
	case TSR_VOP_REM:
		return y ? x % y : x;
	case TSR_VOP_MIN:
		return x < y ? a : b;
	case TSR_VOP_MAX:
		return x > y ? a : b;
	case TSR_VOP_POW:
		return integer_power(type, a, b);
	case TSR_VOP_NEG:
		return -a;
	case TSR_VOP_ABS:
		return x < 0 ? -a : a;
	case TSR_VOP_SIGN:
		return (x > 0) - (x < 0);
	case TSR_VOP_AND:
		return a & b;
	case TSR_VOP_OR:
		return a | b;
	case TSR_VOP_XOR:
		return a ^ b;
	case TSR_VOP_SHL:
		return b < width ? a << b : 0;
	case TSR_VOP_SHR:
		return b < width ? a >> b : 0;
	case TSR_VOP_SAR:
		return extend(type, a) >> (b < width ? b : width - 1);
	case TSR_VOP_CLZ:
		return a ? __builtin_clzll(a) + width - 64 : width;
	default:
		return __builtin_popcountll(a);
	}
}

/* The C library's tanh() can be off by two units in the last place. */
static double exact_tanh(double x)
{
	return (double)tanhl(x);
}

/* Doubles, since rounding the basic operations again to F32 changes nothing. */
static double on_floats(int code, double x, double y)
{
	static double (*const functions[TSR_VOP_NUM_CODES])(double) = {
		[TSR_VOP_ABS] = fabs,	     [TSR_VOP_FLOOR] = floor,	   [TSR_VOP_CEIL] = ceil,
		[TSR_VOP_ROUND_EVEN] = rint, [TSR_VOP_ROUND_AWAY] = round, [TSR_VOP_SQRT] = sqrt,
		[TSR_VOP_EXP] = exp,	     [TSR_VOP_EXPM1] = expm1,	   [TSR_VOP_LOG] = log,
		[TSR_VOP_LOG1P] = log1p,     [TSR_VOP_TANH] = exact_tanh,  [TSR_VOP_ERF] = erf,
		[TSR_VOP_SIN] = sin,	     [TSR_VOP_COS] = cos,	   [TSR_VOP_TAN] = tan,
	};

	switch (code) {
	case TSR_VOP_ADD:
		return x + y;
	case TSR_VOP_SUB:
		return x - y;
	case TSR_VOP_MUL:
		return x * y;
	case TSR_VOP_DIV:
		return x / y;
	case TSR_VOP_REM:
		return fmod(x, y);
	case TSR_VOP_MIN:
		return isnan(x) || x < y || (x == y && signbit(x)) ? x : y;
	case TSR_VOP_MAX:
		return isnan(x) || x > y || (x == y && signbit(y)) ? x : y;
	case TSR_VOP_POW:
		return pow(x, y);
	case TSR_VOP_NEG:
		return -x;
	case TSR_VOP_SIGN:
		return fabs(x) > 0 ? copysign(1, x) : x;
	case TSR_VOP_RSQRT:
		return 1 / sqrt(x);
	case TSR_VOP_CBRT:
		return (double)cbrtl(x);
	case TSR_VOP_LOGISTIC:
		return (double)(1 / (1 + expl(-x)));
	case TSR_VOP_ATAN2:
		return atan2(x, y);
	default:
		return functions[code](x);
	}
}

uint64_t value_compute(const struct tsr_isa_vop *vop, int of, uint64_t a, uint64_t b, uint64_t c)
{
	switch (vop->code) {
	case TSR_VOP_OUTPUT:
	case TSR_VOP_BITCAST:
		return a;
	case TSR_VOP_CONSTANT:
		return wrap(vop->type, vop->imm);
	case TSR_VOP_CONVERT:
		return convert(vop->type, of, a);
	case TSR_VOP_NARROW:
		return narrow((int)vop->imm, of, a);
	case TSR_VOP_TO_BITS:
		return encode((int)vop->imm, value_number(of, a));
	case TSR_VOP_FROM_BITS:
		return value_of(TSR_ISA_F32, decode((int)vop->imm, a));
	case TSR_VOP_SELECT:
		return a ? b : c;
	case TSR_VOP_EQ:
		return value_number(of, a) == value_number(of, b);
	case TSR_VOP_NE:
		return value_number(of, a) != value_number(of, b);
	case TSR_VOP_LT:
		return value_number(of, a) < value_number(of, b);
	case TSR_VOP_LE:
		return value_number(of, a) <= value_number(of, b);
	default:
		if (!tsr_elements[of].is_float)
			return wrap(of, on_integers(vop->code, of, a, b));
		return value_of(of, on_floats(vop->code, (double)value_number(of, a),
					      (double)value_number(of, b)));
	}
}
