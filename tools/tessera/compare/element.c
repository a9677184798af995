// SPDX-License-Identifier: MIT
/* Reading and printing elements. */
#include "element.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct form {
	enum tsr_type type;
	bool is_signed; /* of an integer */
	int exponent_bits; /* of a float */
} forms[TSR_ISA_NUM_TYPES] = {
	[TSR_ISA_PRED] = { TSR_PRED, false, 0 },
	[TSR_ISA_S8] = { TSR_S8, true, 0 },
	[TSR_ISA_S16] = { TSR_S16, true, 0 },
	[TSR_ISA_S32] = { TSR_S32, true, 0 },
	[TSR_ISA_S64] = { TSR_S64, true, 0 },
	[TSR_ISA_U8] = { TSR_U8, false, 0 },
	[TSR_ISA_U16] = { TSR_U16, false, 0 },
	[TSR_ISA_U32] = { TSR_U32, false, 0 },
	[TSR_ISA_U64] = { TSR_U64, false, 0 },
	[TSR_ISA_F8E4M3FN] = { TSR_F8E4M3FN, false, 4 },
	[TSR_ISA_F8E5M2] = { TSR_F8E5M2, false, 5 },
	[TSR_ISA_F16] = { TSR_F16, false, 5 },
	[TSR_ISA_BF16] = { TSR_BF16, false, 8 },
	[TSR_ISA_F32] = { TSR_F32, false, 8 },
	[TSR_ISA_F64] = { TSR_F64, false, 11 },
};

const char *element_type_name(enum tsr_isa_type type)
{
	return tsr_type_name(forms[type].type);
}

size_t element_size(enum tsr_isa_type type)
{
	return tsr_type_size(forms[type].type);
}

bool element_is_float(enum tsr_isa_type type)
{
	return forms[type].exponent_bits;
}

uint64_t element_load(enum tsr_isa_type type, const char *array, int64_t index)
{
	size_t size = element_size(type);
	uint64_t bits = 0;

	memcpy(&bits, array + index * size, size);
	return bits;
}

double element_value(enum tsr_isa_type type, uint64_t bits)
{
	int sign_at = 8 * (int)element_size(type) - 1, width = sign_at - forms[type].exponent_bits;
	int top = (1 << forms[type].exponent_bits) - 1, exponent = (int)(bits >> width & top);
	uint64_t one = (uint64_t)1 << width, fraction = bits & (one - 1);
	double value;

	/* This one has no infinity, and uses its top exponent for numbers too. */
	if (exponent == top && (type != TSR_ISA_F8E4M3FN || fraction == one - 1))
		value = fraction ? NAN : INFINITY;
	else
		value = ldexp((double)(exponent ? one + fraction : 2 * fraction),
			      exponent - top / 2 - width);
	return bits >> sign_at ? -value : value;
}

const char *element_text(enum tsr_isa_type type, uint64_t bits, char text[TEXT_SIZE])
{
	int size = (int)element_size(type), unused = 64 - 8 * size;

	if (element_is_float(type))
		snprintf(text, TEXT_SIZE, "%.*g (0x%0*" PRIx64 ")", type == TSR_ISA_F64 ? 17 : 9,
			 element_value(type, bits), 2 * size, bits);
	else if (forms[type].is_signed)
		snprintf(text, TEXT_SIZE, "%" PRId64, (int64_t)(bits << unused) >> unused);
	else
		snprintf(text, TEXT_SIZE, "%" PRIu64, bits);
	return text;
}
