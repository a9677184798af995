/* SPDX-License-Identifier: MIT */
/* Placing the constants that a plan reads in their one binding. */
#ifndef TSR_COMPILER_EMIT_CONSTANTS_H
#define TSR_COMPILER_EMIT_CONSTANTS_H

#include "compiler/plan/plan.h"
#include "compiler/program.h"

/* A constant of this many bytes is never copied by the emitter, and is stored only once. */
#define TSR_LARGE_CONSTANT 4096

/* In the module's scratch memory. */
struct tsr_constants {
	uint64_t size;
	struct tsr_constant_piece pool; /* the small ones, copied together, at offset 0 */
	int large_count;
	struct tsr_constant_piece *large; /* in order of offset */
};

void tsr_place_constants(struct tsr_constants *constants, struct tsr_plan *plan, uint32_t binding);

#endif
