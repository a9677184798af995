/* SPDX-License-Identifier: MIT */
/* The instruction set done plainly, one element at a time. A value is its bits. */
#ifndef TSR_TESTS_ENGINES_REFERENCE_H
#define TSR_TESTS_ENGINES_REFERENCE_H

#include "rig.h"

/* For vector types. A number that is no float is truncated, and wraps. */
uint64_t value_of(int type, long double number);
long double value_number(int type, uint64_t bits);

/* For any type. */
uint64_t value_load(const char *at, int type);
void value_store(char *at, int type, uint64_t value);

/* Any operation but INPUT and REDUCE. @of is the type of @a. */
uint64_t value_compute(const struct tsr_isa_vop *vop, int of, uint64_t a, uint64_t b, uint64_t c);

/* Writes the outputs in the rig's memory, from the inputs in @before. */
void reference_run(struct rig *rig, char *const *before);

#endif
