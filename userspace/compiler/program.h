/* SPDX-License-Identifier: MIT */
/*
 * A compiled program, as the runtime sees it.
 *
 * Its bindings are, in order: the arguments, the results, the channels, the constants and the
 * scratch area. The last two are always there, even if they are empty. A result and the argument
 * that it aliases have one size, and must be bound to the same memory; if the caller did not donate
 * the argument, the runtime first copies it to the result. No other result may overlap anything.
 * The program writes no other argument, and writes all of each result, with zeros for padding.
 * Scratch memory need not be cleared.
 */
#ifndef TSR_COMPILER_PROGRAM_H
#define TSR_COMPILER_PROGRAM_H

#include <stdatomic.h>

#include <tessera/program.h>

#include "layout/shape.h"

/* Bytes that belong at an offset in the constants' binding. What lies between is never read. */
struct tsr_constant_piece {
	uint64_t offset;
	uint64_t size;
	const void *data;
};

struct tsr_program_channel {
	struct tsr_channel_info info;
	const uint64_t *offsets; /* of each tensor in an item, in bytes; they only go up */
	uint64_t item_size; /* a multiple of TSR_ISA_CHANNEL_ALIGN, and never 0 */
};

struct tsr_program {
	atomic_size_t references;
	uint64_t serial; /* no other program of this process has had it, and it is not 0 */
	struct tsr_program_info info;

	struct tsr_parameter *args;
	struct tsr_parameter *results;
	struct tsr_program_channel *channels;

	const void *code; /* info.code_size bytes, in the format of tessera/isa.h */
	struct tsr_constant_piece *pieces; /* in order of offset */
	size_t piece_count;

	struct tsr_program_store *store; /* the compiler's own: the source, and all the memory */
};

static inline size_t tsr_program_result_binding(const struct tsr_program *program, size_t index)
{
	return program->info.arg_count + index;
}

static inline size_t tsr_program_channel_binding(const struct tsr_program *program, size_t index)
{
	return tsr_program_result_binding(program, program->info.result_count) + index;
}

static inline size_t tsr_program_constant_binding(const struct tsr_program *program)
{
	return tsr_program_channel_binding(program, program->info.channel_count);
}

static inline size_t tsr_program_scratch_binding(const struct tsr_program *program)
{
	return tsr_program_constant_binding(program) + 1;
}

static inline size_t tsr_program_binding_count(const struct tsr_program *program)
{
	return tsr_program_scratch_binding(program) + 1;
}

static inline bool tsr_channel_is_to_host(enum tsr_channel_kind kind)
{
	return kind == TSR_CHANNEL_OUTFEED || kind == TSR_CHANNEL_SEND;
}

#endif
