/* SPDX-License-Identifier: MIT */
/*
 * A compiled program, as the runtime sees it.
 *
 * Its bindings are, in order: the arguments, the results, the channels, the peers, the constants
 * and the scratch area. The last two are always there, even if they are empty. A result and the
 * argument that it aliases have one size, and must be bound to the same memory; if the caller did
 * not donate the argument, the runtime first copies it to the result. No other result may overlap
 * anything. The program writes no other argument, and writes all of each result, with zeros for
 * padding. Scratch memory need not be cleared.
 *
 * The peers are there only if @peer_count is not zero. They are a struct tsr_participant in device
 * memory, and then for each participant a channel to it and a channel from it. The entry of a
 * channel that tsr_program_sends() does not ask for may be all zeros.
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

/* What tells one device's launch from another's. The program only reads it. */
struct tsr_participant {
	uint32_t number; /* replica * partitions + partition */
	uint32_t zero;
	uint64_t timeout_ns; /* how long a peer may make no progress; zero for ever */
};

struct tsr_program {
	atomic_size_t references;
	uint64_t serial; /* no other program of this process has had it, and it is not 0 */
	struct tsr_program_info info;

	struct tsr_parameter *args;
	struct tsr_parameter *results;
	struct tsr_program_channel *channels;

	/* replicas * partitions; or zero if every participant does the same, and all by itself */
	size_t peer_count;
	const uint8_t *sends; /* a bit for each ordered pair of them */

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

static inline size_t tsr_program_participant_binding(const struct tsr_program *program)
{
	return tsr_program_channel_binding(program, program->info.channel_count);
}

static inline size_t tsr_program_to_peer_binding(const struct tsr_program *program, size_t peer)
{
	return tsr_program_participant_binding(program) + 1 + 2 * peer;
}

static inline size_t tsr_program_from_peer_binding(const struct tsr_program *program, size_t peer)
{
	return tsr_program_to_peer_binding(program, peer) + 1;
}

static inline size_t tsr_program_constant_binding(const struct tsr_program *program)
{
	return program->peer_count ? tsr_program_to_peer_binding(program, program->peer_count) :
				     tsr_program_participant_binding(program);
}

/* Whether participant @from may send to @to. Both are below peer_count. None sends to itself. */
static inline bool tsr_program_sends(const struct tsr_program *program, size_t from, size_t to)
{
	size_t bit = from * program->peer_count + to;

	return program->sends[bit / 8] >> bit % 8 & 1;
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
