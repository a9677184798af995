// SPDX-License-Identifier: MIT
/* Loading, storing and converting single elements. */
#include "compiler/ir/element.h"

#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "constants are little-endian");

uint64_t tsr_element_load(enum tsr_type type, const void *data, int64_t index)
{
	size_t size = tsr_types[type].size;
	uint64_t bits = 0;

	memcpy(&bits, (const char *)data + index * size, size);
	return bits;
}

void tsr_element_store(enum tsr_type type, void *data, int64_t index, uint64_t bits)
{
	size_t size = tsr_types[type].size;

	bits &= tsr_element_mask(type);
	memcpy((char *)data + index * size, &bits, size);
}

int64_t tsr_element_to_int(enum tsr_type type, uint64_t bits)
{
	int spare = 64 - tsr_types[type].bits;

	if (tsr_types[type].kind != TSR_KIND_SIGNED)
		return (int64_t)bits;
	return (int64_t)(bits << spare) >> spare;
}

static int bias_of(const struct tsr_type_info *info)
{
	return (1 << (info->exponent_bits - 1)) - 1;
}

/* The least magnitude that is not finite. f8E4M3FN has no infinity, and one NaN of each sign. */
static uint64_t first_special(enum tsr_type type)
{
	const struct tsr_type_info *info = &tsr_types[type];

	if (type == TSR_F8E4M3FN)
		return 0x7f;
	return ((UINT64_C(1) << info->exponent_bits) - 1) << info->mantissa_bits;
}

double tsr_element_to_real(enum tsr_type type, uint64_t bits)
{
	const struct tsr_type_info *info = &tsr_types[type];
	uint64_t magnitude = bits & (tsr_element_mask(type) >> 1);
	uint64_t one = UINT64_C(1) << info->mantissa_bits, fraction = magnitude & (one - 1);
	int exponent = (int)(magnitude >> info->mantissa_bits);
	int scale = -bias_of(info) - info->mantissa_bits;
	double value;

	if (magnitude >= first_special(type))
		value = fraction ? NAN : INFINITY;
	else if (exponent)
		value = ldexp((double)(one + fraction), exponent + scale);
	else
		value = ldexp((double)fraction, 1 + scale);
	return magnitude == bits ? value : -value;
}

/* In integers, so that the caller's rounding mode and handling of subnormals do not matter. */
static uint64_t round_magnitude(const struct tsr_type_info *info, uint64_t wide)
{
	const uint64_t one = UINT64_C(1) << 52;
	uint64_t significand = (wide & (one - 1)) | one, half;
	int exponent = (int)(wide >> 52) - 1023 + bias_of(info), drop = 52 - info->mantissa_bits;

	if (exponent < 1) {
		drop += 1 - exponent;
		exponent = 1;
	}
	if (drop > 54)
		return 0;
	half = UINT64_C(1) << (drop - 1);
	significand = (significand + half - 1 + ((significand >> drop) & 1)) >> drop;
	return ((uint64_t)(exponent - 1) << info->mantissa_bits) + significand;
}

uint64_t tsr_element_from_real(enum tsr_type type, double value)
{
	const struct tsr_type_info *info = &tsr_types[type];
	uint64_t wide, sign, magnitude, special = first_special(type);

	memcpy(&wide, &value, sizeof(wide));
	if (type == TSR_F64)
		return wide;
	sign = (wide >> 63) << (info->bits - 1);
	if (isnan(value))
		return sign | special | UINT64_C(1) << (info->mantissa_bits - 1);
	magnitude = round_magnitude(info, wide & INT64_MAX);
	return sign | (magnitude < special ? magnitude : special);
}
