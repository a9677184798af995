/* SPDX-License-Identifier: MIT */
/*
 * Routines. In a loop, starting a small instruction can cost far more than its work. So a run of
 * instructions there is also translated as a whole, jumps included, into actions on registers.
 * They give the very bits that the instructions would, one at a time.
 */
#ifndef TSR_ENGINES_ROUTINE_ROUTINE_H
#define TSR_ENGINES_ROUTINE_ROUTINE_H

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
	const char *data;
	uint32_t first; /* instruction */
	uint32_t end;
	uint32_t cost; /* nanoseconds, with no jump back */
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

static inline void tsr_routine_enter(const struct tsr_routine *routine, struct tsr_stage *stage)
{
	stage->data = routine->data;
	routine->simd->act(routine->actions, stage);
}

/* Goes on from instruction @pc as far as it can, and returns the next. */
static inline uint32_t tsr_routine_run(const struct tsr_routine *routine, struct tsr_stage *stage,
				       uint32_t pc)
{
	return routine->simd->act(routine->actions + routine->starts[pc - routine->first], stage);
}

static inline void tsr_routine_leave(const struct tsr_routine *routine, struct tsr_stage *stage)
{
	routine->simd->act(routine->leaving, stage);
}

#endif
