// SPDX-License-Identifier: MIT
/* Taking a queue's first command from its start to its end. */
#include "core/command.h"

#include "core/dma.h"
#include "core/interpreter.h"
#include "core/launch.h"
#include "core/program.h"

#define COMMAND_OVERHEAD 100

static uint32_t flags_of(uint8_t op)
{
	return (op == TSR_HW_OP_LAUNCH ? TSR_HW_LAUNCH_PROFILE : 0) |
	       (op == TSR_HW_OP_WAIT ? TSR_HW_WAIT_ANY_OUTCOME : 0);
}

/* Under the lock. */
static struct tsr_hw_fault start(struct tsr_fw_queue *queue)
{
	struct tsr_fw_run *run = &queue->run;
	const struct tsr_hw_command *command = run->command;
	struct tsr_fw_port *port = queue->fw->port;

	run->job = &run->own_job;
	run->phase = 0;
	if (command->op == TSR_HW_OP_BIND)
		return tsr_fw_clear_start(run,
					  TSR_CONTAINER(queue->held, struct tsr_fw_buffer, object));
	if (command->flags & ~flags_of(command->op))
		return tsr_fw_fault(TSR_HW_BAD_COMMAND, 0);

	switch (command->op) {
	case TSR_HW_OP_NOP:
		return TSR_FW_OK;
	case TSR_HW_OP_LAUNCH:
		return tsr_fw_launch_start(run, queue->bounded);
	case TSR_HW_OP_COPY:
		return tsr_fw_copy_start(run);
	case TSR_HW_OP_FILL:
		return tsr_fw_fill_start(run);
	case TSR_HW_OP_RECEIVE:
	case TSR_HW_OP_SEND:
		if (queue->bounded)
			return tsr_fw_fault(TSR_HW_UNBOUNDED, 0);
		return tsr_fw_stream_start(run);
	case TSR_HW_OP_WAIT:
		if (!tsr_fw_queue_target(queue))
			return tsr_fw_fault(TSR_HW_BAD_ID, command->wait.queue);
		return TSR_FW_OK;
	case TSR_HW_OP_FAIL:
		if (!command->cancel.status)
			break;
		return tsr_fw_fault(command->cancel.status, 0);
	case TSR_HW_OP_LOAD:
		if (!command->load.length || command->load.length > TSR_ISA_MAX_CODE_SIZE)
			return tsr_fw_fault(TSR_HW_BAD_PROGRAM, command->load.length ?
									TSR_ISA_FLAW_TOO_LARGE :
									TSR_ISA_FLAW_HEADER);
		TSR_FW_TRY(tsr_fw_run_reserve(run, 1, 0));
		return tsr_fw_run_hold_range(run, command->load.buffer, command->load.offset,
					     command->load.length, 0, &run->from);
	case TSR_HW_OP_PORT:
		if (!port->own_command)
			break;
		run->own_job = port->own_command(command);
		return TSR_FW_OK;
	default:
		break;
	}
	return tsr_fw_fault(TSR_HW_BAD_COMMAND, 0);
}

static enum tsr_fw_outcome wait(struct tsr_fw_queue *queue)
{
	const struct tsr_fw_queue *target = tsr_fw_queue_target(queue);
	const struct tsr_hw_timeline *timeline = &target->timeline;
	uint64_t point = queue->run.command->wait.point;
	struct tsr_hw_fault fault = TSR_FW_OK;

	if (!tsr_fw_queue_settled(target, point))
		return TSR_FW_STALLED;
	if (queue->run.command->flags & TSR_HW_WAIT_ANY_OUTCOME)
		return TSR_FW_DONE;
	tsr_fw_lock(queue->fw);
	if (timeline->failed && timeline->failed <= point)
		fault = timeline->fault;
	else if (timeline->finished < point)
		fault = tsr_fw_fault(TSR_HW_CANCELLED, 0);
	tsr_fw_unlock(queue->fw);
	return fault.status ? tsr_fw_run_fail(&queue->run, fault) : TSR_FW_DONE;
}

/* Copies the code, and then prepares it, a step at a time. */
static enum tsr_fw_outcome load(struct tsr_fw_queue *queue, struct tsr_fw_budget *budget)
{
	struct tsr_fw_port *port = queue->fw->port;
	struct tsr_fw_run *run = &queue->run;
	/* Nothing else looks at the object until it is ready. */
	struct tsr_fw_program **program = &queue->held->program;
	uint64_t size = run->from.length, piece = size - run->moved;

	budget->left = 0;
	if (*program) {
		if (!tsr_fw_program_prepare(*program, port->engines, &run->fault))
			return TSR_FW_YIELDED;
		if (run->fault.status)
			return TSR_FW_FAILED;
		run->fault.detail = (*program)->workspace_size;
		return TSR_FW_DONE;
	}
	if (!run->code)
		run->code = tsr_fw_context_alloc(run->context, size);
	if (!run->code)
		return tsr_fw_run_fail(run, tsr_fw_fault(TSR_HW_NO_MEMORY, 0));
	if (piece > TSR_FW_COPY_SLICE)
		piece = TSR_FW_COPY_SLICE;
	tsr_fw_range_read(&run->from, run->moved, run->code + run->moved, piece);
	run->moved += piece;
	if (run->moved < size)
		return TSR_FW_YIELDED;
	*program = tsr_fw_program_create(run->context->heap, run->code, size, &run->fault);
	run->code = NULL;
	return *program ? TSR_FW_YIELDED : TSR_FW_FAILED;
}

static enum tsr_fw_outcome resume(struct tsr_fw_queue *queue, struct tsr_fw_budget *budget)
{
	switch (queue->run.command->op) {
	case TSR_HW_OP_NOP:
		return TSR_FW_DONE;
	case TSR_HW_OP_LAUNCH:
		return tsr_fw_interpret(&queue->run, budget);
	case TSR_HW_OP_RECEIVE:
	case TSR_HW_OP_SEND:
		return tsr_fw_stream_advance(&queue->run, budget);
	case TSR_HW_OP_WAIT:
		return wait(queue);
	case TSR_HW_OP_LOAD:
		return load(queue, budget);
	default:
		return tsr_fw_run_job(&queue->run, budget);
	}
}

bool tsr_fw_command_must_stop(struct tsr_fw_queue *queue, uint64_t now)
{
	const struct tsr_hw_command *command = queue->run.command;

	if (atomic_load(&queue->stop_at) <= command->point)
		return true;
	if (now < command->timeout_ns)
		return false;
	/* Threads read the clock at different times; this makes them agree. */
	tsr_fw_lock(queue->fw);
	tsr_fw_queue_cancel(queue, command->point, TSR_HW_TIMED_OUT);
	tsr_fw_unlock(queue->fw);
	return true;
}

/* Returns false if the command has ended already. */
static bool begin(struct tsr_fw_queue *queue)
{
	struct tsr_fw_run *run = &queue->run;
	uint64_t now = 0;
	bool stop;

	run->command = tsr_fw_queue_head(queue);
	run->peer_deadline = TSR_FW_NEVER;
	/* The worker's own time will not do: it may be from before the command came, or unread. */
	if (queue->times.buffer || run->command->timeout_ns != TSR_FW_NEVER) {
		now = tsr_fw_now(queue->fw);
		queue->started = now;
	}
	stop = tsr_fw_command_must_stop(queue, now);
	tsr_fw_lock(queue->fw);
	if (queue->timeline.failed)
		run->fault = queue->timeline.fault;
	else if (stop)
		run->fault = tsr_fw_fault(queue->stop_status, 0);
	else
		run->fault = start(queue);
	if (run->fault.status)
		tsr_fw_queue_finish(queue, run->fault);
	tsr_fw_unlock(queue->fw);
	return run->command;
}

enum tsr_fw_outcome tsr_fw_command_advance(struct tsr_fw_queue *queue, struct tsr_fw_budget *budget,
					   uint64_t now)
{
	struct tsr_fw_run *run = &queue->run;
	enum tsr_fw_outcome outcome = TSR_FW_FAILED;
	bool stop;

	queue->stalled = false;
	queue->poll_interval = 0;
	run->num_stalls = 0;
	if (!run->command) {
		if (!tsr_fw_spend(budget, COMMAND_OVERHEAD))
			return TSR_FW_YIELDED;
		if (!begin(queue))
			return TSR_FW_DONE;
	}
	stop = tsr_fw_command_must_stop(queue, now);
	if (!stop)
		outcome = resume(queue, budget);
	if (outcome != TSR_FW_DONE && outcome != TSR_FW_FAILED) {
		queue->stalled = outcome == TSR_FW_STALLED;
		return outcome;
	}

	tsr_fw_lock(queue->fw);
	if (stop)
		run->fault = tsr_fw_fault(queue->stop_status, 0);
	if (outcome == TSR_FW_FAILED && run->command->op == TSR_HW_OP_LAUNCH)
		run->fault.where = run->pc;
	tsr_fw_queue_finish(queue, run->fault);
	tsr_fw_unlock(queue->fw);
	return TSR_FW_DONE;
}
