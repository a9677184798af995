/* SPDX-License-Identifier: MIT */
/*
 * Routines. In a loop, starting a small instruction can cost far more than its work. So a run of
 * instructions there is also translated as a whole, jumps included, into actions on registers.
 * They give the very bits that the instructions would, one at a time.
 */
#ifndef TSR_ENGINES_ROUTINE_ROUTINE_H
#define TSR_ENGINES_ROUTINE_ROUTINE_H

#include <string.h>

#include "engines/routine/action.h"
#include "engines/table.h"

/*
 * It may be entered at any instruction that it does. The others in its range have one slice, and
 * can be left to their engines while it stays entered. Until it is left, the bindings are stale.
 */
struct tsr_routine {
	const struct tsr_simd *simd;
	const struct tsr_action *actions; /* the first enter it */
	const struct tsr_action *leaving;
	const uint32_t *starts; /* the action for each instruction */
	const uint32_t *costs; /* nanoseconds for all that come before each */
	const char *data;
	uint32_t first; /* instruction */
	uint32_t end;
	uint32_t overhead; /* nanoseconds to enter and leave */
	uint32_t temporary_size; /* of the registers that it uses from the first, */
	uint32_t kept_size; /* and from TSR_FIRST_KEPT */
};

/* Verified and planned code, in which routines are made from the end to the start. */
struct tsr_routine_maker {
	const struct tsr_isa_tables *code;
	const struct tsr_job *jobs;
	struct tsr_fw_arena *arena;
	uint64_t arena_limit; /* it makes no routine that would pass this */
	const struct tsr_routine *
		*routines; /* the one that does each instruction; or NULL for none */
	uint32_t left; /* instructions */
	uint32_t earliest; /* that any of the others jumps to */
};

/*
 * Takes some more instructions, and returns how many operands and operations that came to. Lack of
 * memory is left marked in the arena.
 */
uint32_t tsr_routine_make_next(struct tsr_routine_maker *maker);

/* Clears its registers first, so that not even their padding has another context's data. */
static inline void tsr_routine_enter(const struct tsr_routine *routine, struct tsr_stage *stage)
{
	memset(stage->registers, 0, routine->temporary_size);
	memset(stage->registers + TSR_FIRST_KEPT, 0, routine->kept_size);
	stage->data = routine->data;
	routine->simd->act(routine->actions, stage);
}

/*
 * Goes on from instruction @pc as far as it can, and returns the next. The time is charged by the
 * places where it starts and stops, and each jump makes up for the distance that it goes.
 */
static inline uint32_t tsr_routine_run(const struct tsr_routine *routine, struct tsr_stage *stage,
				       uint32_t pc)
{
	stage->left += routine->costs[pc - routine->first];
	pc = routine->simd->act(routine->actions + routine->starts[pc - routine->first], stage);
	if (pc >= routine->first && pc < routine->end)
		stage->left -= routine->costs[pc - routine->first];
	return pc;
}

static inline void tsr_routine_leave(const struct tsr_routine *routine, struct tsr_stage *stage)
{
	routine->simd->act(routine->leaving, stage);
}

#endif
