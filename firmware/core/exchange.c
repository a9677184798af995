// SPDX-License-Identifier: MIT
/*
 * EXCHANGE. The two messages take turns, a piece at a time, and it waits only when neither can
 * move. So devices that all send at once cannot deadlock, however small their rings are.
 */
#include "core/exchange.h"

#include <string.h>

#include "core/program.h"

#define HEADER_SIZE sizeof(struct tsr_isa_message)

static struct tsr_hw_fault start_message(struct tsr_fw_run *run, const struct tsr_isa_instr *instr,
					 bool sends)
{
	const struct tsr_fw_program *program = run->program;
	struct tsr_fw_message *message = &run->messages[!sends];
	unsigned int data = sends ? TSR_ISA_EXCHANGE_SENT : TSR_ISA_EXCHANGE_RECEIVED;
	uint64_t size = tsr_fw_program_view_size(program, instr->first_view + data), binding;
	int32_t peer;

	memcpy(&peer, run->operands[sends ? TSR_ISA_EXCHANGE_TO : TSR_ISA_EXCHANGE_FROM],
	       sizeof(peer));
	*message = (struct tsr_fw_message){ .data = run->operands[data], .header.size = size };
	memcpy(&message->header.tag, run->operands[TSR_ISA_EXCHANGE_TAG], sizeof(uint64_t));
	if (peer < 0)
		return TSR_FW_OK;

	message->peer = (uint32_t)peer;
	binding = instr->target + 2 * (uint64_t)peer + !sends;
	if (binding < program->code.header->num_bindings &&
	    program->code.bindings[binding].kind ==
		    (sends ? TSR_ISA_BIND_TO_PEER : TSR_ISA_BIND_FROM_PEER))
		message->channel = (struct tsr_fw_channel *)(void *)run->bindings[binding];
	/* An end that has failed may have stopped anywhere in a message. */
	if (!message->channel || !tsr_fw_channel_is_open(message->channel))
		return tsr_fw_fault(TSR_HW_PEER_FAILED, message->peer);
	message->channel->streams = sends;
	return TSR_FW_OK;
}

static struct tsr_hw_fault start(struct tsr_fw_run *run, const struct tsr_isa_instr *instr)
{
	run->peer_deadline = TSR_FW_NEVER;
	TSR_FW_TRY(start_message(run, instr, true));
	return start_message(run, instr, false);
}

/* Moves one piece. A message that has ended gives up its channel. */
static enum tsr_fw_outcome move_piece(struct tsr_fw_run *run, struct tsr_fw_budget *budget,
				      struct tsr_fw_message *message)
{
	struct tsr_isa_message *header =
		message->channel->sends ? &message->header : &message->arrived;
	uint64_t end = HEADER_SIZE + message->header.size, at = message->moved, moved;
	enum tsr_fw_outcome outcome =
		at < HEADER_SIZE ?
			tsr_fw_run_move(run, budget, message->channel, (char *)header + at,
					HEADER_SIZE - at, &moved) :
			tsr_fw_run_move(run, budget, message->channel,
					message->data + (at - HEADER_SIZE), end - at, &moved);

	if (outcome == TSR_FW_FAILED)
		run->fault = tsr_fw_fault(TSR_HW_PEER_FAILED, message->peer);
	if (outcome != TSR_FW_DONE)
		return outcome;
	run->peer_deadline = TSR_FW_NEVER;
	message->moved += moved;
	if (message->moved == HEADER_SIZE && memcmp(header, &message->header, HEADER_SIZE) != 0)
		return tsr_fw_run_fail(run, tsr_fw_fault(TSR_HW_PEER_MISMATCH, message->peer));
	if (message->moved == end)
		message->channel = NULL;
	return TSR_FW_DONE;
}

static enum tsr_fw_outcome wait_for_peers(struct tsr_fw_run *run)
{
	const struct tsr_fw_message *sent = &run->messages[0], *received = &run->messages[1];
	uint64_t now = tsr_fw_now(run->context->fw), limit;

	if (now >= run->peer_deadline)
		return tsr_fw_run_fail(run,
				       tsr_fw_fault(TSR_HW_PEER_TIMED_OUT,
						    (received->channel ? received : sent)->peer));
	memcpy(&limit, run->operands[TSR_ISA_EXCHANGE_TIMEOUT], sizeof(limit));
	if (run->peer_deadline == TSR_FW_NEVER && limit && limit < TSR_FW_NEVER - now)
		run->peer_deadline = now + limit;
	tsr_fw_run_stall(run, sent->channel);
	tsr_fw_run_stall(run, received->channel);
	return TSR_FW_STALLED;
}

enum tsr_fw_outcome tsr_fw_exchange(struct tsr_fw_run *run, struct tsr_fw_budget *budget,
				    const struct tsr_isa_instr *instr)
{
	if (!run->operand) {
		struct tsr_hw_fault fault = start(run, instr);

		if (fault.status)
			return tsr_fw_run_fail(run, fault);
		run->operand = 1;
	}
	while (run->messages[0].channel || run->messages[1].channel) {
		bool moved = false;

		for (int i = 0; i < 2; i++) {
			enum tsr_fw_outcome outcome =
				run->messages[i].channel ?
					move_piece(run, budget, &run->messages[i]) :
					TSR_FW_STALLED;

			if (outcome != TSR_FW_DONE && outcome != TSR_FW_STALLED)
				return outcome;
			moved |= outcome == TSR_FW_DONE;
		}
		if (!moved)
			return wait_for_peers(run);
	}
	return TSR_FW_DONE;
}
