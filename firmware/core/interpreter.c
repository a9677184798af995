// SPDX-License-Identifier: MIT
/* The interpreter. The code has been verified, and the bindings checked against it. */
#include "core/interpreter.h"

#include "core/exchange.h"
#include "core/program.h"
#include "engines/count.h"
#include "engines/routine/routine.h"

/* What an instruction costs whatever it does, so that an empty loop also spends its budget. */
#define INSTRUCTION_OVERHEAD 10

/* A routine may run for this many times what it takes to enter and leave, even past the budget. */
#define LEAST_VISIT 4

static struct tsr_fw_channel *channel_of(const struct tsr_fw_run *run,
					 const struct tsr_isa_instr *instr)
{
	return (struct tsr_fw_channel *)(void *)run->bindings[instr->target];
}

static enum tsr_fw_outcome transfer(struct tsr_fw_run *run, struct tsr_fw_budget *budget,
				    const struct tsr_isa_instr *instr)
{
	struct tsr_fw_channel *channel = channel_of(run, instr);
	uint32_t count = (uint32_t)instr->num_inputs + instr->num_outputs;

	for (; run->operand < count; run->operand++, run->moved = 0) {
		uint64_t size =
			tsr_fw_program_view_size(run->program, instr->first_view + run->operand);
		uint64_t padded = size + -size % TSR_ISA_CHANNEL_ALIGN;
		enum tsr_fw_outcome outcome = TSR_FW_DONE;

		if (run->moved < size)
			outcome =
				tsr_fw_run_transfer(run, budget, channel,
						    run->operands[run->operand] + run->moved, size);
		if (outcome == TSR_FW_DONE && run->moved < padded)
			outcome = tsr_fw_run_transfer(run, budget, channel, NULL, padded);
		if (outcome == TSR_FW_FAILED)
			run->fault.detail = instr->target;
		if (outcome != TSR_FW_DONE)
			return outcome;
	}
	return TSR_FW_DONE;
}

static enum tsr_fw_outcome await(struct tsr_fw_run *run, const struct tsr_isa_instr *instr)
{
	struct tsr_fw_channel *channel = channel_of(run, instr);
	enum tsr_hw_status status = tsr_fw_channel_poll(channel, 1);

	if (status != TSR_HW_OK && status != TSR_HW_END_OF_STREAM)
		return tsr_fw_run_fail(run, tsr_fw_fault(status, instr->target));
	if (status == TSR_HW_OK && !channel->available) {
		tsr_fw_run_stall(run, channel);
		return TSR_FW_STALLED;
	}
	*run->operands[0] = (char)(status == TSR_HW_OK);
	return TSR_FW_DONE;
}

static void add_to_profile(struct tsr_fw_run *run)
{
	uint64_t now = tsr_fw_now(run->context->fw);
	uint64_t at = run->pc * sizeof(uint64_t), total;

	tsr_fw_range_read(&run->profile, at, &total, sizeof(total));
	total += now - run->profile_mark;
	tsr_fw_range_write(&run->profile, at, &total, sizeof(total));
	run->profile_mark = now;
}

static enum tsr_fw_outcome execute(struct tsr_fw_run *run, struct tsr_fw_budget *budget,
				   const struct tsr_isa_instr *instr, uint32_t *next)
{
	switch (instr->op) {
	case TSR_ISA_JUMP:
		*next = instr->target;
		return TSR_FW_DONE;
	case TSR_ISA_BRANCH:
		if (!*run->operands[0])
			*next = instr->target;
		return TSR_FW_DONE;
	case TSR_ISA_RECEIVE:
	case TSR_ISA_SEND:
		return transfer(run, budget, instr);
	case TSR_ISA_AWAIT:
		return await(run, instr);
	case TSR_ISA_EXCHANGE:
		return tsr_fw_exchange(run, budget, instr);
	case TSR_ISA_COMPOSITE:
		if (!run->job->run)
			return TSR_FW_DONE;
		*next = instr->target;
		return tsr_fw_run_job(run, budget);
	default:
		return tsr_fw_run_job(run, budget);
	}
}

/* Starts the instruction at the program counter, or goes on with it. */
static enum tsr_fw_outcome step(struct tsr_fw_run *run, struct tsr_fw_budget *budget)
{
	const struct tsr_fw_program *program = run->program;
	const struct tsr_isa_instr *instr = &program->code.instrs[run->pc];
	uint32_t next = run->pc + 1;
	enum tsr_fw_outcome outcome;

	if (!run->located) {
		if (!tsr_fw_spend(budget, INSTRUCTION_OVERHEAD))
			return TSR_FW_YIELDED;
		tsr_fw_program_locate(program, instr, run->bindings, run->operands);
		run->located = true;
		run->job = &program->jobs[run->pc];
		run->phase = 0;
		run->operand = 0;
		run->moved = 0;
	}
	outcome = execute(run, budget, instr, &next);
	if (outcome != TSR_FW_DONE)
		return outcome;
	if (run->profile.buffer)
		add_to_profile(run);
	run->located = false;
	run->pc = next;
	return TSR_FW_DONE;
}

/* Its registers are the thread's, so it is always left before the launch can change threads. */
static enum tsr_fw_outcome run_routine(struct tsr_fw_run *run, struct tsr_fw_budget *budget,
				       const struct tsr_routine *routine)
{
	enum tsr_fw_outcome outcome = TSR_FW_DONE;
	struct tsr_stage stage;
	int64_t loan;

	if (budget->left <= 0 ||
	    (budget->strict &&
	     routine->overhead + routine->costs[routine->end - routine->first] > budget->left))
		return TSR_FW_YIELDED;
	loan = budget->strict ?
		       0 :
		       tsr_most(LEAST_VISIT * (int64_t)routine->overhead - budget->left, 0);
	budget->left += loan;
	stage = (struct tsr_stage){ .registers = budget->scratch + TSR_ENGINE_SCRATCH_SIZE,
				    .bindings = run->bindings };
	tsr_routine_enter(routine, &stage);
	do {
		if (run->program->routines[run->pc]) {
			stage.left = budget->left;
			run->pc = tsr_routine_run(routine, &stage, run->pc);
			budget->left = stage.left;
		} else {
			outcome = step(run, budget);
		}
	} while (outcome == TSR_FW_DONE && budget->left > 0 && run->pc >= routine->first &&
		 run->pc < routine->end);
	tsr_routine_leave(routine, &stage);
	budget->left -= loan + routine->overhead;
	return outcome;
}

enum tsr_fw_outcome tsr_fw_interpret(struct tsr_fw_run *run, struct tsr_fw_budget *budget)
{
	enum tsr_fw_outcome outcome = TSR_FW_DONE;

	while (outcome == TSR_FW_DONE && run->pc < run->program->code.header->num_instrs) {
		const struct tsr_routine *routine = run->program->routines[run->pc];

		/* A profile needs each instruction's own time. */
		if (routine && !run->profile.buffer)
			outcome = run_routine(run, budget, routine);
		else
			outcome = step(run, budget);
	}
	return outcome;
}
