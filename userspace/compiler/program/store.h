/* SPDX-License-Identifier: MIT */
/* The part of a program that only the compiler sees, and how a program is made of an image. */
#ifndef TSR_COMPILER_PROGRAM_STORE_H
#define TSR_COMPILER_PROGRAM_STORE_H

#include <tessera/isa.h>

#include "compiler/program.h"
#include "compiler/program/image.h"

/* The section of locations has one for each instruction, and then the strings, each with a NUL. */
struct tsr_stored_location {
	uint32_t line, column;
	uint32_t origin_line, origin_column;
	uint32_t origin_file,
		origin_name; /* offsets among the strings, of which the first is empty */
};

struct tsr_stored_piece {
	uint64_t offset;
	uint64_t blob;
};

struct tsr_program_store {
	struct tsr_image image;

	uint64_t flags;
	const char *source_name, *function;

	struct tsr_isa_tables code; /* their bounds have been checked, and nothing in them has */
	const struct tsr_stored_location *locations;
	const char *strings;

	struct tsr_program_memory *memory; /* a list of all else that is to be freed */
};

/*
 * Takes @image, whatever the outcome, and trusts nothing in it. If it is for another version of
 * the instruction set, the program has a signature and a source but no code.
 */
struct tsr_error *tsr_program_decode(struct tsr_image *image, struct tsr_program **program);

#endif
