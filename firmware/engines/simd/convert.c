// SPDX-License-Identifier: MIT
/* Conversions between the common vector types, and to and from the types that only memory has. */
#include "engines/simd/bfloat.h"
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

#define ALL(bits) SPLAT(vu32, (uint32_t)(bits))

/* The encoding of infinity, or else of NaN. */
INLINE int32_t overflow_code(struct format format)
{
	int32_t all = (1 << (format.exponent + format.mantissa)) - 1;

	return format.finite ? all : all >> format.mantissa << format.mantissa;
}

INLINE vu32 decode(vu32 code, struct format format)
{
	int bits = format.exponent + format.mantissa, bias = (1 << (format.exponent - 1)) - 1;
	vs32 magnitude = (vs32)code & ((1 << bits) - 1);
	vu32 moved = (vu32)magnitude << (F32_MANTISSA - format.mantissa);
	vf32 unit = (vf32)ALL((F32_BIAS + 1 - bias - format.mantissa) << F32_MANTISSA);
	vu32 value = moved + ((F32_BIAS - bias) << F32_MANTISSA);

	value = CHOOSE(magnitude < 1 << format.mantissa,
		       (vu32)(__builtin_convertvector(magnitude, vf32) * unit), value);
	value = CHOOSE(magnitude >= overflow_code(format), moved | F32_INFINITY, value);
	return value | code >> bits << 31;
}

/* Drops @shift bits, rounding to nearest even. */
INLINE vu32 round_off(vu32 bits, int shift)
{
	return (bits + ((1u << (shift - 1)) - 1) + (bits >> shift & 1)) >> shift;
}

/* As much of a NaN's payload as fits, so that every encoding survives being widened. */
INLINE vu32 payload(vu32 bits, int mantissa)
{
	vu32 kept = bits >> (F32_MANTISSA - mantissa) & ((1u << mantissa) - 1);

	return kept | ((vu32)(kept == 0) & 1u << (mantissa - 1));
}

INLINE vu32 encode(vu32 bits, struct format format)
{
	int bias = (1 << (format.exponent - 1)) - 1, shift = F32_MANTISSA - format.mantissa;
	int32_t top = overflow_code(format);
	vs32 magnitude = (vs32)bits & INT32_MAX;
	/* Adding this leaves a subnormal's encoding, rounded, in the low bits. */
	vu32 anchor = ALL((F32_BIAS + 1 - bias + shift) << F32_MANTISSA);
	vu32 code = round_off((vu32)magnitude - ((F32_BIAS - bias) << F32_MANTISSA), shift);

	code = CHOOSE((vs32)code > top, ALL(top), code);
	code = CHOOSE(magnitude < (F32_BIAS + 1 - bias) << F32_MANTISSA,
		      (vu32)((vf32)magnitude + (vf32)anchor) - anchor, code);
	code = CHOOSE(magnitude > F32_INFINITY, ALL(top) | payload(bits, format.mantissa), code);
	return code | bits >> 31 << (format.exponent + format.mantissa);
}

MAP_VECTORS(widen_pred, vu32, (load_u8(x, i) != 0) & 1)
MAP_VECTORS(widen_s8, vu32, load_s8(x, i))
MAP_VECTORS(widen_u8, vu32, load_u8(x, i))
MAP_VECTORS(widen_s16, vu32, load_s16(x, i))
MAP_VECTORS(widen_u16, vu32, load_u16(x, i))
MAP_LONG(widen_e4m3fn, vu32, decode(load_u8(x, i), E4M3FN))
MAP_LONG(widen_e5m2, vu32, decode(load_u8(x, i), E5M2))
MAP_LONG(widen_f16, vu32, decode(load_u16(x, i), F16))
MAP_VECTORS(widen_bf16, vu32, load_u16(x, i) << 16)

MAP_ELEMENTS(narrow_pred, uint8_t, A(uint32_t) != 0)
MAP_ELEMENTS(narrow_8, uint8_t, A(uint32_t))
MAP_ELEMENTS(narrow_16, uint16_t, A(uint32_t))

#define ENCODER(name, bits, expression)                                                  \
	INLINE void name##_chunk(char *out, const char *x, const char *y, const char *z) \
	{                                                                                \
		vu32 codes[VECTORS_IN_CHUNK(vu32)];                                      \
                                                                                         \
		UNROLL                                                                   \
		for (size_t i = 0; i < VECTORS_IN_CHUNK(vu32); i++)                      \
			codes[i] = (expression);                                         \
		narrow_##bits##_chunk(out, (const char *)codes, y, z);                   \
	}                                                                                \
	MAP_CHUNKS(name, (bits) / 8)

ENCODER(narrow_e4m3fn, 8, encode(A(vu32), E4M3FN))
ENCODER(narrow_e5m2, 8, encode(A(vu32), E5M2))
ENCODER(narrow_f16, 16, encode(A(vu32), F16))
ENCODER(narrow_bf16, 16, nearest_bf16(A(vu32)) >> 16)
MAP_VECTORS(round_bf16, vu32, nearest_bf16(A(vu32)))

INLINE vs32 saturate(vf32 value)
{
	vs32 high = value >= 0x1p31f, low = value < -0x1p31f;
	vs32 inside = (value < 0x1p31f) & ~low;

	return __builtin_convertvector((vf32)((vs32)value & inside), vs32) | (high & INT32_MAX) |
	       (low & INT32_MIN);
}

/* From 2^31 up, a float is a multiple of 256, so taking that off is exact. */
INLINE vu32 saturate_unsigned(vf32 value)
{
	vs32 upper = value >= 0x1p31f, inside = (value > 0) & (value < 0x1p32f);
	vf32 low = CHOOSE(upper, value - 0x1p31f, value);

	return (vu32)(__builtin_convertvector((vf32)((vs32)low & inside), vs32) |
		      (upper & INT32_MIN) | (value >= 0x1p32f));
}

/* A NaN gives zero. */
INLINE double within(double value, double low, double high)
{
	value = value == value ? value : 0;
	value = value < low ? low : value;
	return value > high ? high : value;
}

MAP_VECTORS(f32_to_s32, vs32, saturate(A(vf32)))
MAP_VECTORS(f32_to_u32, vu32, saturate_unsigned(A(vf32)))
MAP_VECTORS(s32_to_f32, vf32, __builtin_convertvector(A(vs32), vf32))
MAP_VECTORS(u32_to_f32, vf32, __builtin_convertvector(A(vu32), vf32))
MAP_ELEMENTS(s32_to_64, int64_t, A(int32_t))
MAP_ELEMENTS(u32_to_64, uint64_t, A(uint32_t))
MAP_ELEMENTS(low_32, uint32_t, A(uint64_t))
MAP_ELEMENTS(s32_to_f64, double, A(int32_t))
MAP_ELEMENTS(u32_to_f64, double, A(uint32_t))
MAP_ELEMENTS(s64_to_f32, float, A(int64_t))
MAP_ELEMENTS(s64_to_f64, double, A(int64_t))
MAP_ELEMENTS(f64_to_s32, int32_t, within(A(double), INT32_MIN, INT32_MAX))
MAP_ELEMENTS(f32_to_f64, double, A(float))
MAP_ELEMENTS(f64_to_f32, float, A(double))

const struct tsr_simd_converts VARIANT(tsr_simd_converts) = {
	.between = {
		[TSR_ISA_S32] = { [TSR_ISA_S64] = s32_to_64, s32_to_64, s32_to_f32, s32_to_f64 },
		[TSR_ISA_U32] = { [TSR_ISA_S64] = u32_to_64, u32_to_64, u32_to_f32, u32_to_f64 },
		[TSR_ISA_S64] = { low_32, low_32, [TSR_ISA_F32] = s64_to_f32, s64_to_f64 },
		[TSR_ISA_U64] = { low_32, low_32 },
		[TSR_ISA_F32] = { f32_to_s32, f32_to_u32, [TSR_ISA_F64] = f32_to_f64 },
		[TSR_ISA_F64] = { f64_to_s32, [TSR_ISA_F32] = f64_to_f32 },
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
	.round_bf16 = round_bf16,
};
