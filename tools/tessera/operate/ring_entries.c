// SPDX-License-Identifier: MIT
/* The names of operations, operands and statuses, as tessera/hw.h has them. */
#include "operate/ring_entries.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "command.h"

#define MAX_OPERANDS 6

struct operand {
	const char *name;
	size_t offset, size;
	bool hexadecimal;
};

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the name of a member cannot have them */
#define OPERAND(payload, field, hexadecimal) {							\
	#field,											\
	offsetof(struct tsr_hw_command, payload.field) - offsetof(struct tsr_hw_command, words),	\
	sizeof(((struct tsr_hw_command *)0)->payload.field),					\
	hexadecimal,										\
}
/* NOLINTEND(bugprone-macro-parentheses) */
#define DEC(payload, field) OPERAND(payload, field, false)
#define HEX(payload, field) OPERAND(payload, field, true)
#define TRANSFER { HEX(transfer, channel), HEX(transfer, buffer), DEC(transfer, offset),	\
		   DEC(transfer, length) }

static const struct operation {
	enum tsr_hw_op op;
	const char *name;
	struct operand operands[MAX_OPERANDS];
} operations[] = {
	{ TSR_HW_OP_NOP, "nop", { { 0 } } },
	{ TSR_HW_OP_LAUNCH, "launch",
	  { HEX(launch, program), HEX(launch, table), DEC(launch, offset), DEC(launch, count) } },
	{ TSR_HW_OP_COPY, "copy",
	  { HEX(copy, src), DEC(copy, src_offset), HEX(copy, dst), DEC(copy, dst_offset),
	    DEC(copy, length) } },
	{ TSR_HW_OP_FILL, "fill",
	  { HEX(fill, buffer), HEX(fill, value), DEC(fill, offset), DEC(fill, length) } },
	{ TSR_HW_OP_RECEIVE, "receive", TRANSFER },
	{ TSR_HW_OP_SEND, "send", TRANSFER },
	{ TSR_HW_OP_WAIT, "wait", { DEC(wait, queue), DEC(wait, point) } },
	{ TSR_HW_OP_FAIL, "fail", { DEC(cancel, status) } },
	{ TSR_HW_OP_CREATE_CONTEXT, "create-context", { DEC(create_context, user) } },
	{ TSR_HW_OP_DESTROY_CONTEXT, "destroy-context", { { 0 } } },
	{ TSR_HW_OP_BIND, "bind",
	  { HEX(bind, id), HEX(bind, address), DEC(bind, size), DEC(bind, num_segments) } },
	{ TSR_HW_OP_UNBIND, "unbind", { HEX(revoke, id) } },
	{ TSR_HW_OP_CREATE_QUEUE, "create-queue",
	  { DEC(create_queue, depth), DEC(create_queue, priority), HEX(create_queue, timeline) } },
	{ TSR_HW_OP_DESTROY_QUEUE, "destroy-queue", { { 0 } } },
	{ TSR_HW_OP_LOAD, "load",
	  { HEX(load, id), HEX(load, buffer), DEC(load, offset), DEC(load, length) } },
	{ TSR_HW_OP_UNLOAD, "unload", { HEX(revoke, id) } },
	{ TSR_HW_OP_CANCEL, "cancel", { DEC(cancel, point), DEC(cancel, status) } },
	{ TSR_HW_OP_KICK, "kick", { { 0 } } },
	{ TSR_HW_OP_LOOPBACK, "loopback",
	  { HEX(loopback, src), HEX(loopback, dst), DEC(loopback, length) } },
};
/* clang-format on */

static const char *const statuses[] = {
	[TSR_HW_OK] = "ok",
	[TSR_HW_CANCELLED] = "cancelled",
	[TSR_HW_TIMED_OUT] = "timed out",
	[TSR_HW_NO_MEMORY] = "no memory",
	[TSR_HW_BAD_COMMAND] = "bad command",
	[TSR_HW_BAD_ID] = "bad id",
	[TSR_HW_BAD_RANGE] = "bad range",
	[TSR_HW_BAD_ACCESS] = "bad access",
	[TSR_HW_BAD_ADDRESS] = "bad address",
	[TSR_HW_BAD_PROGRAM] = "bad program",
	[TSR_HW_BAD_TABLE] = "bad table",
	[TSR_HW_UNBOUNDED] = "unbounded",
	[TSR_HW_BAD_CHANNEL] = "bad channel",
	[TSR_HW_END_OF_STREAM] = "end of stream",
	[TSR_HW_CHANNEL_FAILED] = "channel failed",
	[TSR_HW_PEER_FAILED] = "peer failed",
	[TSR_HW_PEER_TIMED_OUT] = "peer timed out",
	[TSR_HW_PEER_MISMATCH] = "peer mismatch",
};

void entry_print_status(uint64_t status)
{
	if (status < COUNT(statuses))
		fputs(statuses[status], stdout);
	else
		printf("unknown status %" PRIu64, status);
}

static void print_operand(const struct operand *operand, const uint8_t *payload)
{
	uint64_t value = 0;

	for (size_t i = operand->size; i--;)
		value = value << 8 | payload[operand->offset + i];
	printf(operand->hexadecimal ? " %s=%#" PRIx64 : " %s=%" PRIu64, operand->name, value);
}

void entry_print_operation(const struct record *command)
{
	const struct operation *known = operations, *end = operations + COUNT(operations);

	while (known < end && known->op != command->op)
		known++;
	if (known < end) {
		fputs(known->name, stdout);
		for (const struct operand *operand = known->operands; operand->name; operand++)
			print_operand(operand, command->payload);
	} else {
		printf("unknown operation %#" PRIx64 " payload=", command->op);
		for (size_t i = 0; i < sizeof(command->payload); i++)
			printf("%02x", command->payload[i]);
	}
	if (command->flags)
		printf(" flags=%#" PRIx64, command->flags);
	if (command->timeout_ns)
		printf(" timeout_ns=%" PRIu64, command->timeout_ns);
}

void entry_print_command(const struct record *command)
{
	uint64_t op = command->op;

	printf("context %" PRIu64, command->context);
	if (!TSR_HW_OP_IS_REQUEST(op) || op == TSR_HW_OP_CREATE_QUEUE ||
	    op == TSR_HW_OP_DESTROY_QUEUE || op == TSR_HW_OP_CANCEL)
		printf(", queue %" PRIu64, command->queue);
	printf(", %s %" PRIu64 ": ", TSR_HW_OP_IS_REQUEST(op) ? "request" : "point",
	       command->point);
	entry_print_operation(command);
}

static void print_fault(const struct record *completion)
{
	entry_print_status(completion->status);
	if (completion->status && completion->where != TSR_HW_NOWHERE)
		printf(" where=%" PRIu64, completion->where);
	if (completion->detail)
		printf(" detail=%#" PRIx64, completion->detail);
}

void entry_print_completion(const struct record *completion)
{
	switch (completion->type) {
	case TSR_HW_PROGRESS:
		printf("queue %" PRIu64 " has finished point %" PRIu64, completion->queue,
		       completion->finished);
		if (completion->failed) {
			printf(", and failed at %" PRIu64 ": ", completion->failed);
			print_fault(completion);
		}
		break;
	case TSR_HW_REPLY:
		printf("reply to request %" PRIu64 ": ", completion->point);
		print_fault(completion);
		break;
	case TSR_HW_NOTIFY:
		printf("a channel of context %" PRIu64 " has moved", completion->context);
		break;
	default:
		printf("unknown type %" PRIu64, completion->type);
	}
}
