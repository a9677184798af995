// SPDX-License-Identifier: MIT
/* Engines that stand in front of the firmware's own, to spoil their results. */
#include "spoiler.h"

#include <string.h>

#include "engines/table.h"
#include "engines/types.h"

/* In an element's last byte: high in an integer, and in a float's exponent. */
#define SPOILT_BIT 0x40

static const char *const names[TSR_ISA_NUM_OPS] = {
	[TSR_ISA_COPY] = "copy",       [TSR_ISA_LOOP] = "loop",	    [TSR_ISA_REDUCE] = "reduce",
	[TSR_ISA_SCAN] = "scan",       [TSR_ISA_MATMUL] = "matmul", [TSR_ISA_GATHER] = "gather",
	[TSR_ISA_SCATTER] = "scatter", [TSR_ISA_SORT] = "sort",	    [TSR_ISA_FFT] = "fft",
	[TSR_ISA_FACTOR] = "factor",
};

struct spoiler {
	struct tsr_engines engines;
	struct tsr_tamper *tamper;
};

/* The real job, and then one more phase. */
struct spoilt_job {
	struct tsr_job job;
	struct tsr_tamper *tamper;
	uint8_t op;
	uint8_t output;
	uint8_t last_byte;
};

int tsr_spoiler_find_engine(const char *name)
{
	for (int op = 0; op < TSR_ISA_NUM_OPS; op++) {
		if (names[op] && !strcmp(name, names[op]))
			return op;
	}
	return -1;
}

static bool is_spoilt(const struct tsr_tamper *tamper, uint8_t op)
{
	return tamper->engines_to_spoil >> op & 1;
}

static uint32_t count(const void *plan, uint32_t phase)
{
	const struct spoilt_job *spoilt = plan;

	return phase < spoilt->job.num_phases ? tsr_job_slices(&spoilt->job, phase) : 1;
}

static void run(const void *plan, const struct tsr_slice *slice)
{
	const struct spoilt_job *spoilt = plan;

	if (slice->phase < spoilt->job.num_phases) {
		spoilt->job.run(spoilt->job.plan, slice);
	} else if (is_spoilt(spoilt->tamper, spoilt->op)) {
		slice->operands[spoilt->output][spoilt->last_byte] ^= SPOILT_BIT;
		spoilt->tamper->strikes++;
	}
}

static enum tsr_verdict plan(const struct tsr_engines *engines, struct tsr_task *task,
			     struct tsr_job *job)
{
	struct tsr_tamper *tamper = ((const struct spoiler *)engines)->tamper;
	const struct tsr_isa_instr *instr = task->instr;
	enum tsr_verdict verdict = TSR_DECLINED;
	struct spoilt_job *spoilt;

	if (!is_spoilt(tamper, instr->op))
		return TSR_DECLINED;
	while (verdict == TSR_DECLINED && (engines = engines->next)) {
		if (engines->plan[instr->op])
			verdict = engines->plan[instr->op](engines, task, job);
	}
	if (verdict != TSR_PLANNED)
		return verdict;
	spoilt = tsr_fw_arena_alloc(task->arena, sizeof(*spoilt));
	if (!spoilt)
		return TSR_PLAN_NO_MEMORY;
	*spoilt = (struct spoilt_job){
		.job = *job,
		.tamper = tamper,
		.op = instr->op,
		.output = instr->num_inputs,
		.last_byte = tsr_elements[task->operands[instr->num_inputs].type].size - 1,
	};
	*job = (struct tsr_job){ .run = run,
				 .plan = spoilt,
				 .count = count,
				 .num_phases = spoilt->job.num_phases + 1,
				 .cost = spoilt->job.cost };
	return TSR_PLANNED;
}

const struct tsr_engines *tsr_spoiler_engines(struct tsr_tamper *tamper,
					      const struct tsr_engines *next)
{
	static struct spoiler spoiler;

	spoiler = (struct spoiler){ .engines.next = next, .tamper = tamper };
	for (int op = 0; op < TSR_ISA_NUM_OPS; op++)
		spoiler.engines.plan[op] = names[op] ? plan : NULL;
	return &spoiler.engines;
}
