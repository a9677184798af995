/* SPDX-License-Identifier: MIT */
/* Single elements of any type but the complex ones, as their bits in the low end of a word. */
#ifndef TSR_COMPILER_IR_ELEMENT_H
#define TSR_COMPILER_IR_ELEMENT_H

#include "compiler/ir/ir.h"
#include "layout/type.h"

static inline uint64_t tsr_element_mask(enum tsr_type type)
{
	return UINT64_MAX >> (64 - tsr_types[type].bits);
}

uint64_t tsr_element_load(enum tsr_type type, const void *data, int64_t index);

/* Drops the bits that @type lacks. */
void tsr_element_store(enum tsr_type type, void *data, int64_t index, uint64_t bits);

/* Extends the sign, if @type has one. */
int64_t tsr_element_to_int(enum tsr_type type, uint64_t bits);

/* For floating-point types. Rounding is to the nearest, with ties to even. */
double tsr_element_to_real(enum tsr_type type, uint64_t bits);
uint64_t tsr_element_from_real(enum tsr_type type, double value);

static inline uint64_t tsr_literal_bits(const struct tsr_literal *literal, int64_t index)
{
	return tsr_element_load(literal->type->element, literal->data, literal->splat ? 0 : index);
}

static inline int64_t tsr_literal_int(const struct tsr_literal *literal, int64_t index)
{
	return tsr_element_to_int(literal->type->element, tsr_literal_bits(literal, index));
}

/* The bytes at literal->data. */
static inline size_t tsr_literal_size(const struct tsr_literal *literal)
{
	return (literal->splat ? 1 : literal->type->count) * tsr_types[literal->type->element].size;
}

#endif
