/* SPDX-License-Identifier: MIT */
/*
 * A command in progress. All that it needs to go on is here, in the firmware's own memory, so it
 * can stop after any slice and be taken up by any thread. It belongs to its queue's owner.
 */
#ifndef TSR_CORE_RUN_H
#define TSR_CORE_RUN_H

#include <tessera/isa.h>

#include "core/channel.h"

/* Copies are cut into pieces of this size, and reckoned at this many bytes a nanosecond. */
#define TSR_FW_COPY_SLICE ((uint64_t)256 << 10)
#define TSR_FW_COPY_RATE 8

enum tsr_fw_outcome {
	TSR_FW_DONE,
	TSR_FW_FAILED, /* see @fault */
	TSR_FW_YIELDED, /* the budget is spent */
	TSR_FW_STALLED, /* on @stalled_on, or else on the timeline that a WAIT names */
	TSR_FW_FORKED, /* the phase of @job has slices for many threads */
};

/* What the thread lends to a command for one step. */
struct tsr_fw_budget {
	int64_t left; /* estimated nanoseconds */
	bool strict; /* start nothing that would overdraw it */
	char *scratch;
};

/* One direction of an EXCHANGE. */
struct tsr_fw_message {
	struct tsr_fw_channel *channel; /* NULL if there is no more to move */
	uint32_t peer;
	char *data;
	uint64_t moved; /* of the header and the data */
	struct tsr_isa_message header; /* to send, or to expect */
	struct tsr_isa_message arrived;
};

struct tsr_fw_run {
	struct tsr_fw_context *context;
	const struct tsr_hw_command *command; /* NULL between commands */
	struct tsr_hw_fault fault;

	/* The objects that it holds; @bindings has as much room. Both are kept for the next. */
	struct tsr_fw_object **held;
	char **bindings;
	uint32_t num_held;
	uint32_t room;

	struct tsr_fw_channel *channels;
	uint32_t num_channels;
	struct tsr_fw_channel *stalled_on[2]; /* it can go on when any is ready */
	uint32_t num_stalls;
	uint64_t peer_deadline; /* when a stalled EXCHANGE gives up; or TSR_FW_NEVER */
	uint64_t moved; /* bytes of the current transfer */

	const struct tsr_job *job;
	uint32_t phase;
	char *workspace;

	/* A command other than a launch. */
	struct tsr_fw_range from;
	struct tsr_fw_range to;
	struct tsr_job own_job;
	uint8_t fill;
	char *code; /* the copy that a LOAD is making */

	/* A launch. */
	const struct tsr_fw_program *program;
	uint32_t pc;
	uint32_t operand; /* of a RECEIVE or SEND; for an EXCHANGE, 1 once it has started */
	struct tsr_fw_message messages[2]; /* the one sent, and the one received */
	bool located; /* @operands are those of the instruction at @pc */
	struct tsr_fw_range profile; /* or no buffer */
	uint64_t profile_mark;
	struct tsr_fw_teamwork *teamwork; /* NULL for any other command */
	bool timed; /* it has come to a short phase, and so the next two are set */
	enum tsr_fw_way way;
	uint64_t began;
	char *operands[TSR_ISA_MAX_OPERANDS];
};

static inline bool tsr_fw_spend(struct tsr_fw_budget *budget, uint64_t cost)
{
	if (budget->left <= 0 || (budget->strict && cost > (uint64_t)budget->left))
		return false;
	budget->left -= (int64_t)cost;
	return true;
}

static inline enum tsr_fw_outcome tsr_fw_run_fail(struct tsr_fw_run *run, struct tsr_hw_fault fault)
{
	run->fault = fault;
	return TSR_FW_FAILED;
}

/* Adds @channel, unless it is NULL, to those that it waits for. */
static inline void tsr_fw_run_stall(struct tsr_fw_run *run, struct tsr_fw_channel *channel)
{
	if (channel)
		run->stalled_on[run->num_stalls++] = channel;
}

/* Whether one of those is ready. */
bool tsr_fw_run_can_go_on(const struct tsr_fw_run *run);

/* Under the lock, while it holds nothing: makes room for objects and bindings, and for channels. */
struct tsr_hw_fault tsr_fw_run_reserve(struct tsr_fw_run *run, uint32_t objects, uint32_t channels);

/* Under the lock, within the room reserved. */
static inline void tsr_fw_run_hold(struct tsr_fw_run *run, struct tsr_fw_object *object)
{
	object->holds++;
	run->held[run->num_held++] = object;
}

/* The same, for the range that tsr_fw_range_find() gives. */
struct tsr_hw_fault tsr_fw_run_hold_range(struct tsr_fw_run *run, uint32_t id, uint64_t offset,
					  uint64_t length, uint32_t access,
					  struct tsr_fw_range *range);

/* The same, opening the next of @channels. */
struct tsr_hw_fault tsr_fw_run_open_channel(struct tsr_fw_run *run, uint32_t id, uint64_t offset,
					    uint64_t length, bool sends);

/* Under the lock: signals the other end of @channel, if that is owed. */
void tsr_fw_run_notify(struct tsr_fw_run *run, struct tsr_fw_channel *channel);

/* Under the lock: lets go of everything, and marks its channels if it @failed. */
void tsr_fw_run_end(struct tsr_fw_run *run, bool failed);
void tsr_fw_run_free(struct tsr_fw_run *run);

void tsr_fw_run_slice(const struct tsr_fw_run *run, uint32_t index, char *scratch, bool warm);

/* Goes on with @job from @phase. */
enum tsr_fw_outcome tsr_fw_run_job(struct tsr_fw_run *run, struct tsr_fw_budget *budget);

/* Moves one piece of @length bytes, and says how long it was. Does not add to @stalled_on. */
enum tsr_fw_outcome tsr_fw_run_move(struct tsr_fw_run *run, struct tsr_fw_budget *budget,
				    struct tsr_fw_channel *channel, char *data, uint64_t length,
				    uint64_t *moved);

/* Moves bytes at @data, or padding if it is NULL, and adds to @moved until that reaches @end. */
enum tsr_fw_outcome tsr_fw_run_transfer(struct tsr_fw_run *run, struct tsr_fw_budget *budget,
					struct tsr_fw_channel *channel, char *data, uint64_t end);

#endif
