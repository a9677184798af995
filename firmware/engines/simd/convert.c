// SPDX-License-Identifier: MIT
/* Conversions between the common vector types, and to and from the types that only memory has. */
#include "engines/simd/map.h"

#define F32_MANTISSA 23
#define F32_BIAS 127
#define F32_INFINITY 0x7f800000

/* A float of at most 16 bits, with subnormals. */
struct format {
	int exponent;
	int mantissa;
	bool finite; /* no infinity, and the one NaN is the greatest encoding */
};

#define E4M3FN ((struct format){ 4, 3, true })
#define E5M2 ((struct format){ 5, 2, false })
#define F16 ((struct format){ 5, 10, false })

INLINE uint32_t bits_of(float value)
{
	uint32_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

INLINE float float_of(uint32_t bits)
{
	float value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

/* With no branch, which would keep a loop from being vectorised. */
INLINE uint32_t either(bool first, uint32_t a, uint32_t b)
{
	return b ^ ((a ^ b) & -(uint32_t)first);
}

/* The encoding of infinity, or else of NaN. */
INLINE int32_t overflow_code(struct format format)
{
	int32_t all = (1 << (format.exponent + format.mantissa)) - 1;

	return format.finite ? all : all >> format.mantissa << format.mantissa;
}

INLINE uint32_t decode(uint32_t code, struct format format)
{
	int bits = format.exponent + format.mantissa, bias = (1 << (format.exponent - 1)) - 1;
	int32_t magnitude = (int32_t)code & ((1 << bits) - 1);
	uint32_t moved = (uint32_t)magnitude << (F32_MANTISSA - format.mantissa);
	float unit = float_of((F32_BIAS + 1 - bias - format.mantissa) << F32_MANTISSA);
	uint32_t value = moved + ((F32_BIAS - bias) << F32_MANTISSA);

	value = either(magnitude < 1 << format.mantissa, bits_of((float)magnitude * unit), value);
	value = either(magnitude >= overflow_code(format), moved | F32_INFINITY, value);
	return value | code >> bits << 31;
}

/* Drops @shift bits, rounding to nearest even. */
INLINE uint32_t round_off(uint32_t bits, int shift)
{
	return (bits + (1u << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

/* As much of a NaN's payload as fits, so that every encoding survives being widened. */
INLINE uint32_t payload(uint32_t bits, int mantissa)
{
	uint32_t kept = bits >> (F32_MANTISSA - mantissa) & ((1u << mantissa) - 1);

	return either(kept == 0, 1u << (mantissa - 1), kept);
}

INLINE uint32_t encode(uint32_t bits, struct format format)
{
	int bias = (1 << (format.exponent - 1)) - 1, shift = F32_MANTISSA - format.mantissa;
	int32_t magnitude = (int32_t)(bits & INT32_MAX), top = overflow_code(format);
	/* Adding this leaves a subnormal's encoding, rounded, in the low bits. */
	uint32_t anchor = (F32_BIAS + 1 - bias + shift) << F32_MANTISSA;
	uint32_t code = round_off(magnitude - ((F32_BIAS - bias) << F32_MANTISSA), shift);

	code = either((int32_t)code > top, top, code);
	code = either(magnitude < (F32_BIAS + 1 - bias) << F32_MANTISSA,
		      bits_of(float_of(magnitude) + float_of(anchor)) - anchor, code);
	code = either(magnitude > F32_INFINITY, top | payload(bits, format.mantissa), code);
	return code | bits >> 31 << (format.exponent + format.mantissa);
}

INLINE uint32_t encode_bf16(uint32_t bits)
{
	return either((int32_t)(bits & INT32_MAX) > F32_INFINITY, bits >> 16 | payload(bits, 7),
		      round_off(bits, 16));
}

MAP_ELEMENTS(widen_pred, uint32_t, A(uint8_t) != 0)
MAP_ELEMENTS(widen_s8, int32_t, A(int8_t))
MAP_ELEMENTS(widen_u8, uint32_t, A(uint8_t))
MAP_ELEMENTS(widen_s16, int32_t, A(int16_t))
MAP_ELEMENTS(widen_u16, uint32_t, A(uint16_t))
MAP_ELEMENTS(widen_e4m3fn, uint32_t, decode(A(uint8_t), E4M3FN))
MAP_ELEMENTS(widen_e5m2, uint32_t, decode(A(uint8_t), E5M2))
MAP_ELEMENTS(widen_f16, uint32_t, decode(A(uint16_t), F16))
MAP_ELEMENTS(widen_bf16, uint32_t, (uint32_t)A(uint16_t) << 16)

MAP_ELEMENTS(narrow_pred, uint8_t, A(uint32_t) != 0)
MAP_ELEMENTS(narrow_8, uint8_t, A(uint32_t))
MAP_ELEMENTS(narrow_16, uint16_t, A(uint32_t))
MAP_ELEMENTS(narrow_e4m3fn, uint8_t, encode(A(uint32_t), E4M3FN))
MAP_ELEMENTS(narrow_e5m2, uint8_t, encode(A(uint32_t), E5M2))
MAP_ELEMENTS(narrow_f16, uint16_t, encode(A(uint32_t), F16))
MAP_ELEMENTS(narrow_bf16, uint16_t, encode_bf16(A(uint32_t)))

INLINE vs32 saturate(vf32 value)
{
	vs32 high = value >= 0x1p31f, low = value < -0x1p31f;
	vs32 inside = (value < 0x1p31f) & ~low;

	return __builtin_convertvector((vf32)((vs32)value & inside), vs32) | (high & INT32_MAX) |
	       (low & INT32_MIN);
}

MAP_VECTORS(f32_to_s32, vs32, saturate(A(vf32)))
MAP_VECTORS(s32_to_f32, vf32, __builtin_convertvector(A(vs32), vf32))
MAP_VECTORS(u32_to_f32, vf32, __builtin_convertvector(A(vu32), vf32))
MAP_ELEMENTS(s32_to_64, int64_t, A(int32_t))
MAP_ELEMENTS(u32_to_64, uint64_t, A(uint32_t))
MAP_ELEMENTS(low_32, uint32_t, A(uint64_t))
MAP_ELEMENTS(s32_to_f64, double, A(int32_t))
MAP_ELEMENTS(f32_to_f64, double, A(float))
MAP_ELEMENTS(f64_to_f32, float, A(double))

const struct tsr_simd_converts VARIANT(tsr_simd_converts) = {
	.between = {
		[TSR_ISA_S32] = { [TSR_ISA_S64] = s32_to_64, s32_to_64, s32_to_f32, s32_to_f64 },
		[TSR_ISA_U32] = { [TSR_ISA_S64] = u32_to_64, u32_to_64, u32_to_f32 },
		[TSR_ISA_S64] = { low_32, low_32 },
		[TSR_ISA_U64] = { low_32, low_32 },
		[TSR_ISA_F32] = { f32_to_s32, [TSR_ISA_F64] = f32_to_f64 },
		[TSR_ISA_F64] = { [TSR_ISA_F32] = f64_to_f32 },
	},
	.widen = {
		[TSR_ISA_PRED] = widen_pred,
		[TSR_ISA_S8] = widen_s8,
		[TSR_ISA_U8] = widen_u8,
		[TSR_ISA_S16] = widen_s16,
		[TSR_ISA_U16] = widen_u16,
		[TSR_ISA_F8E4M3FN] = widen_e4m3fn,
		[TSR_ISA_F8E5M2] = widen_e5m2,
		[TSR_ISA_F16] = widen_f16,
		[TSR_ISA_BF16] = widen_bf16,
	},
	.narrow = {
		[TSR_ISA_PRED] = narrow_pred,
		[TSR_ISA_S8] = narrow_8,
		[TSR_ISA_U8] = narrow_8,
		[TSR_ISA_S16] = narrow_16,
		[TSR_ISA_U16] = narrow_16,
		[TSR_ISA_F8E4M3FN] = narrow_e4m3fn,
		[TSR_ISA_F8E5M2] = narrow_e5m2,
		[TSR_ISA_F16] = narrow_f16,
		[TSR_ISA_BF16] = narrow_bf16,
	},
};
