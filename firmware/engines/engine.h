/* SPDX-License-Identifier: MIT */
/* What an engine makes of an instruction: phases of slices, which the interpreter hands out. */
#ifndef TSR_ENGINES_ENGINE_H
#define TSR_ENGINES_ENGINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each thread has memory of its own, aligned to 64 bytes: for slices, and then for routines. */
#define TSR_ENGINE_SCRATCH_SIZE ((size_t)4 << 20)
#define TSR_ROUTINE_REGISTERS ((size_t)512 << 10)
#define TSR_THREAD_MEMORY_SIZE (TSR_ENGINE_SCRATCH_SIZE + TSR_ROUTINE_REGISTERS)

/* The firmware's own memory. */
struct tsr_fw_heap {
	/* Zeroed and aligned to 64 bytes, or NULL. */
	void *(*alloc)(struct tsr_fw_heap *heap, size_t size);
	void (*free)(struct tsr_fw_heap *heap, void *memory);
};

/* A bounded piece of work: tens of microseconds as a rule, and never much over a millisecond. */
struct tsr_slice {
	/* Each operand's first element, with its scalar indices applied; NULL for an iota. */
	char *const *operands;
	/* The start of each binding, for the index views of a gather or a scatter. */
	char *const *bindings;
	/* Shared by the slices of one instruction. It is a binding, so it is not to be trusted. */
	char *workspace;
	char *scratch;
	/* The scratch memory is as another slice of this phase left it. */
	bool warm;
	uint32_t phase;
	uint32_t index;
};

/*
 * The slices of a phase run in any order, on any threads, and all end before the next phase begins.
 * A thread tends to get neighbouring slices.
 */
struct tsr_job {
	void (*run)(const void *plan, const struct tsr_slice *slice);
	const void *plan;
	uint32_t (*count)(const void *plan, uint32_t phase); /* NULL if every phase has @slices */
	uint32_t slices;
	uint32_t num_phases; /* grows with the shapes where work is sequential, as in a scatter */
	uint32_t cost; /* roughly the nanoseconds for one slice */
	/* Set by a stock engine if a routine, with these inner loops, would give the same bits. */
	const struct tsr_simd *simd;
};

/* How many slices there are in @phase: at least one, and less than 2^31. */
static inline uint32_t tsr_job_slices(const struct tsr_job *job, uint32_t phase)
{
	return job->count ? job->count(job->plan, phase) : job->slices;
}

/* The table through which the loader finds the engine for an instruction. */
struct tsr_engines;

/*
 * The stock engines for the instruction set @name ("avx512bf16", "avx512vnni", "avx512", "avx2" or
 * "baseline"), or for the best that this processor has if @name is NULL. NULL if it is unknown, or
 * the processor lacks it.
 */
const struct tsr_engines *tsr_engines_stock(const char *name);

#endif
