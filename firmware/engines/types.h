/* SPDX-License-Identifier: MIT */
/* What the firmware knows of each element type. */
#ifndef TSR_ENGINES_TYPES_H
#define TSR_ENGINES_TYPES_H

#include <stdbool.h>
#include <stdint.h>

#include <tessera/isa.h>

#define TSR_NUM_VECTOR_TYPES (TSR_ISA_F64 + 1)

struct tsr_element {
	uint8_t size;
	uint8_t shift; /* the logarithm of @size */
	uint8_t wide; /* the vector type that reading it gives */
	bool is_float;
	bool is_signed;
};

extern const struct tsr_element tsr_elements[TSR_ISA_NUM_TYPES];

/*
 * Reads an integer from memory that may change, exactly once. A U64 past the range of the result
 * gives its greatest value.
 */
static inline int64_t tsr_element_read_index(const volatile void *at, enum tsr_isa_type type)
{
	int64_t value;

	/* The usual type is spared a jump through a table. */
	if (type == TSR_ISA_S32)
		return *(const volatile int32_t *)at;
	switch (type) {
	case TSR_ISA_S8:
		return *(const volatile int8_t *)at;
	case TSR_ISA_U8:
		return *(const volatile uint8_t *)at;
	case TSR_ISA_S16:
		return *(const volatile int16_t *)at;
	case TSR_ISA_U16:
		return *(const volatile uint16_t *)at;
	case TSR_ISA_U32:
		return *(const volatile uint32_t *)at;
	default:
		value = *(const volatile int64_t *)at;
		return type == TSR_ISA_U64 && value < 0 ? INT64_MAX : value;
	}
}

#endif
