// SPDX-License-Identifier: MIT
/* The commands that inject faults, as docs/card.md describes them. */
#include "faults.h"

#include <endian.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "number.h"
#include "spoiler.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MAX_ARGS 3

struct call {
	struct tsr_board *board;
	uint64_t args[MAX_ARGS];
	bool has_answer;
	uint64_t answer;
};

/* Each command returns NULL, or why it could not be done. */

static const char *answer(struct call *call, uint64_t value)
{
	call->has_answer = true;
	call->answer = value;
	return NULL;
}

static const char *lose_interrupts(struct call *call)
{
	call->board->tamper->interrupts_to_lose = call->args[0];
	return NULL;
}

static const char *interrupt(struct call *call)
{
	tsr_board_interrupt(call->board);
	return NULL;
}

static const char *change_status(struct call *call)
{
	struct tsr_tamper *tamper = call->board->tamper;

	tamper->statuses_to_change = 0;
	tamper->old_status = call->args[0];
	tamper->new_status = call->args[1];
	tamper->statuses_to_change = call->args[2];
	return NULL;
}

static const char *forge(struct call *call)
{
	struct tsr_tamper *tamper = call->board->tamper;

	tamper->completions_to_forge = 0;
	tamper->forged_field = call->args[0];
	tamper->forged_value = call->args[1];
	tamper->completions_to_forge = 1;
	return NULL;
}

static const char *garble(struct call *call)
{
	call->board->tamper->garble_seed = call->args[1];
	call->board->tamper->completions_to_garble = call->args[0];
	return NULL;
}

static const char *stick_bit(struct call *call)
{
	struct tsr_tamper *tamper = call->board->tamper;

	if (call->args[0] >= call->board->card.memory_size)
		return "the address is past the end of device memory";
	if (call->args[1] >= CHAR_BIT || call->args[2] > 1)
		return "the bit is from 0 to 7, and its value 0 or 1";
	tamper->stuck_mask = 0;
	tamper->stuck_address = call->args[0];
	tamper->stuck_high = call->args[2];
	tamper->stuck_mask = 1U << call->args[1];
	return NULL;
}

static const char beyond_reach[] = "the RISC-V firmware cannot be given this fault";

static const char *misdirect_dma(struct call *call)
{
	if (call->board->riscv)
		return beyond_reach;
	call->board->tamper->misdirections[call->args[0]] = call->args[1];
	return NULL;
}

static const char *spoil(struct call *call)
{
	if (call->board->riscv)
		return beyond_reach;
	call->board->tamper->engines_to_spoil |= 1U << call->args[0];
	return NULL;
}

static const char *stall(struct call *call)
{
	pid_t firmware = call->board->firmware;
	siginfo_t how;

	if (!firmware)
		return "no firmware is running";
	kill(firmware, SIGSTOP);
	/* Should it die instead, it is left for tsr_board_check_firmware(). */
	waitid(P_PID, firmware, &how, WSTOPPED | WEXITED | WNOWAIT);
	return NULL;
}

static const char *resume(struct call *call)
{
	if (call->board->firmware)
		kill(call->board->firmware, SIGCONT);
	return NULL;
}

static const char *crash(struct call *call)
{
	tsr_board_fail(call->board);
	return NULL;
}

static const char *halt(struct call *call)
{
	tsr_board_halt(call->board);
	return NULL;
}

static const char *ignore_resets(struct call *call)
{
	call->board->ignores_resets = true;
	return NULL;
}

static const char *stick(struct call *call)
{
	call->board->stuck_state = call->args[0];
	return NULL;
}

static __le32 *control_word(const struct call *call)
{
	return (__le32 *)call->board->card.control + call->args[0] / sizeof(__le32);
}

static const char *get(struct call *call)
{
	return answer(call, le32toh(*control_word(call)));
}

static const char *set(struct call *call)
{
	*control_word(call) = htole32(call->args[1]);
	return NULL;
}

static const char *scribble_control(struct call *call)
{
	tsr_tamper_scribble(call->board->card.control, TSR_HW_CONTROL_SIZE, call->args[0]);
	tsr_board_interrupt(call->board);
	return NULL;
}

/* The link, for as long as the host has promised to keep it. */
static struct tsr_hw_link *live_link(const struct tsr_board *board)
{
	const struct tsr_hw_control *control = board->card.control;
	uint64_t address = (uint64_t)le32toh(control->link_hi) << 32 | le32toh(control->link_lo);

	if (!board->firmware || le32toh(control->state) != TSR_HW_STATE_RUNNING ||
	    address % __alignof__(struct tsr_hw_link))
		return NULL;
	return tsr_dma_map(board->dma, address, sizeof(struct tsr_hw_link));
}

static void scribble_entries(const struct tsr_board *board, const struct tsr_hw_ring *ring,
			     size_t entry_size, uint64_t seed)
{
	uint32_t entries = le32toh(ring->entries);
	void *memory = tsr_dma_map(board->dma, le64toh(ring->address), entries * entry_size);

	if (memory && entries <= TSR_HW_MAX_RING_ENTRIES)
		tsr_tamper_scribble(memory, entries * entry_size, seed);
}

/*
 * The firmware is halted first. It would take the noise for DMA addresses, and no driver can guard
 * against a card that writes just anywhere.
 */
static const char *scribble_link(struct call *call)
{
	struct tsr_board *board = call->board;
	struct tsr_hw_link *link = live_link(board);
	uint64_t seed = call->args[0];
	uint32_t tail;

	if (!link)
		return "the card has no link";
	tsr_board_halt(board);
	tail = le32toh(link->completions.tail);
	scribble_entries(board, &link->commands, sizeof(struct tsr_hw_command), seed + 1);
	scribble_entries(board, &link->completions, sizeof(struct tsr_hw_completion), seed + 2);
	tsr_tamper_scribble(link, sizeof(*link), seed);
	/* With a believable tail the host goes on to the entries. */
	if (seed % 2)
		link->completions.tail = htole32(tail + 1 + seed % 32);
	tsr_board_interrupt(board);
	return NULL;
}

static const char *heal(struct call *call)
{
	struct tsr_board *board = call->board;
	bool was_deaf = board->ignores_resets;

	tsr_tamper_disarm(board->tamper);
	board->ignores_resets = false;
	board->stuck_state = 0;
	tsr_board_identify(board);
	if (was_deaf)
		tsr_board_answer_reset(board);
	return resume(call);
}

static const char *resets(struct call *call)
{
	return answer(call, call->board->resets);
}

static const char *strikes(struct call *call)
{
	return answer(call, call->board->tamper->strikes);
}

static const char *pid(struct call *call)
{
	return answer(call, call->board->firmware);
}

static bool read_32(const char *word, uint64_t *value)
{
	return tsr_number_parse(word, UINT32_MAX, value);
}

static bool read_64(const char *word, uint64_t *value)
{
	return tsr_number_parse(word, UINT64_MAX, value);
}

static bool read_offset(const char *word, uint64_t *value)
{
	return tsr_number_parse(word, TSR_HW_CONTROL_SIZE - 1, value) &&
	       *value % sizeof(__le32) == 0;
}

static bool found(int number, uint64_t *value)
{
	*value = number;
	return number >= 0;
}

static bool read_field(const char *word, uint64_t *value)
{
	return found(tsr_tamper_find_field(word), value);
}

static bool read_way(const char *word, uint64_t *value)
{
	return found(tsr_tamper_find_way(word), value);
}

static bool read_engine(const char *word, uint64_t *value)
{
	return found(tsr_spoiler_find_engine(word), value);
}

static const struct command {
	const char *name;
	const char *usage;
	const char *(*run)(struct call *call);
	bool (*read[MAX_ARGS])(const char *word, uint64_t *value);
} commands[] = {
	{ "lose-interrupts", " COUNT", lose_interrupts, { read_64 } },
	{ "interrupt", "", interrupt, {} },
	{ "change-status", " OLD NEW COUNT", change_status, { read_32, read_32, read_64 } },
	{ "forge", " FIELD VALUE", forge, { read_field, read_64 } },
	{ "garble", " COUNT SEED", garble, { read_64, read_64 } },
	{ "stick-bit", " ADDRESS BIT VALUE", stick_bit, { read_64, read_32, read_32 } },
	{ "misdirect-dma", " write|read|stream BYTES", misdirect_dma, { read_way, read_64 } },
	{ "spoil", " ENGINE", spoil, { read_engine } },
	{ "stall", "", stall, {} },
	{ "resume", "", resume, {} },
	{ "crash", "", crash, {} },
	{ "halt", "", halt, {} },
	{ "ignore-resets", "", ignore_resets, {} },
	{ "stick", " STATE", stick, { read_32 } },
	{ "get", " OFFSET", get, { read_offset } },
	{ "set", " OFFSET VALUE", set, { read_offset, read_32 } },
	{ "scribble-control", " SEED", scribble_control, { read_64 } },
	{ "scribble-link", " SEED", scribble_link, { read_64 } },
	{ "heal", "", heal, {} },
	{ "resets", "", resets, {} },
	{ "strikes", "", strikes, {} },
	{ "pid", "", pid, {} },
};

static char *next_word(char **line)
{
	return strtok_r(*line, " \t\r", line);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(name, commands[i].name))
			return &commands[i];
	}
	return NULL;
}

static bool read_args(const struct command *command, char *line, struct call *call)
{
	for (size_t i = 0; i < MAX_ARGS && command->read[i]; i++) {
		const char *word = next_word(&line);

		if (!word || !command->read[i](word, &call->args[i]))
			return false;
	}
	return !next_word(&line);
}

void tsr_fault_run(struct tsr_board *board, char *line, char reply[TSR_FAULT_REPLY_SIZE])
{
	const char *name = next_word(&line);
	const struct command *command = find_command(name);
	struct call call = { .board = board };
	const char *refusal;

	if (!command) {
		snprintf(reply, TSR_FAULT_REPLY_SIZE, "error: no command '%.40s'\n", name ?: "");
		return;
	}
	if (!read_args(command, line, &call)) {
		snprintf(reply, TSR_FAULT_REPLY_SIZE, "error: usage: %s%s\n", name, command->usage);
		return;
	}
	refusal = command->run(&call);
	if (refusal)
		snprintf(reply, TSR_FAULT_REPLY_SIZE, "error: %s\n", refusal);
	else if (call.has_answer)
		snprintf(reply, TSR_FAULT_REPLY_SIZE, "ok %" PRIu64 "\n", call.answer);
	else
		snprintf(reply, TSR_FAULT_REPLY_SIZE, "ok\n");
}
