/* SPDX-License-Identifier: MIT */
/* Single elements of the instruction set's types. */
#ifndef TOOL_COMPARE_ELEMENT_H
#define TOOL_COMPARE_ELEMENT_H

#include <stdbool.h>

#include <tessera/isa.h>

#include "../text.h"

/* "-3", or "0.5 (0x3f000000)" */
#define ELEMENT_TEXT(type, bits) element_text(type, bits, TEXT_ROOM)

const char *element_type_name(enum tsr_isa_type type);
size_t element_size(enum tsr_isa_type type);
bool element_is_float(enum tsr_isa_type type);

/* The bits of element @index of @array. */
uint64_t element_load(enum tsr_isa_type type, const char *array, int64_t index);

/* For a float. */
double element_value(enum tsr_isa_type type, uint64_t bits);

const char *element_text(enum tsr_isa_type type, uint64_t bits, char text[TEXT_SIZE]);

#endif
