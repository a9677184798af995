/* SPDX-License-Identifier: MIT */
/* The table of engines, and what an engine is given to plan an instruction. */
#ifndef TSR_ENGINES_TABLE_H
#define TSR_ENGINES_TABLE_H

#include <tessera/isa.h>

#include "engines/arena.h"
#include "engines/engine.h"

/* A verified instruction. The tables outlive the plan, which may point into them. */
struct tsr_task {
	const struct tsr_isa_instr *instr;
	const struct tsr_isa_view *operands;
	const struct tsr_isa_vop *kernel;
	const struct tsr_isa_view *views;
	const struct tsr_isa_dim *dims;
	const struct tsr_isa_index *indices;
	struct tsr_fw_arena *arena;
	uint64_t workspace_size; /* set by the engine, if it needs any */
};

enum tsr_verdict {
	TSR_PLANNED,
	TSR_DECLINED, /* the next table is asked */
	TSR_PLAN_TOO_LARGE,
	TSR_PLAN_NO_MEMORY,
};

/* Fills @job. What it takes of time and of the arena is linear in the instruction's size. */
typedef enum tsr_verdict tsr_planner(const struct tsr_engines *engines, struct tsr_task *task,
				     struct tsr_job *job);

/*
 * A port with hardware of its own makes a table whose @next is a stock one, fills in the operations
 * that it has, and declines the types and shapes that it does not take.
 */
struct tsr_engines {
	tsr_planner *plan[TSR_ISA_NUM_OPS];
	const struct tsr_engines *next;
	const void *data; /* for the planners; a struct tsr_simd in a stock table */
};

static inline const struct tsr_isa_dim *tsr_task_dims(const struct tsr_task *task,
						      const struct tsr_isa_view *view)
{
	return task->dims + view->first_dim;
}

/* Fills in the size of a job that has the same number of slices in every phase. */
static inline enum tsr_verdict tsr_job_size(struct tsr_job *job, int64_t phases, int64_t slices,
					    int64_t nanoseconds)
{
	if (phases > INT32_MAX || slices > INT32_MAX)
		return TSR_PLAN_TOO_LARGE;
	job->num_phases = phases;
	job->slices = slices;
	job->cost = nanoseconds < INT32_MAX ? nanoseconds + 10 : INT32_MAX;
	return TSR_PLANNED;
}

#endif
