// SPDX-License-Identifier: MIT
/* tessera dump. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bringup/registers.h"
#include "command.h"
#include "fault.h"
#include "operate/cards.h"
#include "operate/ring_entries.h"

/* The driver shows each ring's newest 32 entries, so a search need go no further. */
#define COMMANDS_SEARCHED 256

#define for_each_record(item, dump, wanted)                                              \
	for (const struct record *(item) = next_of(dump, (dump)->records, wanted); item; \
	     (item) = next_of(dump, (item) + 1, wanted))

static const struct record *next_of(const struct core_dump *dump, const struct record *from,
				    enum record_kind kind)
{
	for (; from && from < dump->records + dump->count; from++) {
		if (from->kind == kind)
			return from;
	}
	return NULL;
}

static void print_heading(const struct core_dump *dump, enum record_kind kind, const char *text)
{
	if (next_of(dump, dump->records, kind))
		printf("\n%s:\n", text);
}

static void print_oldest(const struct core_dump *dump, const struct record *newest,
			 const struct record *queue)
{
	const struct record *command = newest;

	for (int i = 0; command && i < COMMANDS_SEARCHED; i++) {
		if (command->kind == RECORD_COMMAND && !TSR_HW_OP_IS_REQUEST(command->op) &&
		    command->queue == queue->number && command->context == queue->context &&
		    command->point == queue->finished + 1) {
			printf("    at point %" PRIu64 ": ", command->point);
			entry_print_operation(command);
			putchar('\n');
			return;
		}
		command = command > dump->records ? command - 1 : NULL;
	}
}

static void print_queue(const struct record *queue)
{
	printf("  queue %" PRIu64 " of %s (pid %" PRIu64 ", uid %" PRIu64 ", context %" PRIu64
	       "): ",
	       queue->number, PRINTABLE(queue->comm), queue->pid, queue->uid, queue->context);
	if (queue->finished == queue->submitted)
		printf("idle after %" PRIu64, queue->finished);
	else
		printf("finished %" PRIu64 " of %" PRIu64, queue->finished, queue->submitted);
	if (queue->sent != queue->submitted)
		printf(", of which the card had %" PRIu64, queue->sent);
	if (queue->failed) {
		printf("; failed at %" PRIu64 ": ", queue->failed);
		entry_print_status(queue->status);
	}
	putchar('\n');
}

/* A queue's number is used again, so the newest command that fits is the one. */
static void print_queues(const struct core_dump *dump)
{
	const struct record *newest = NULL;

	for_each_record(command, dump, RECORD_COMMAND)
		newest = command;
	print_heading(dump, RECORD_QUEUE, "Queues");
	for_each_record(queue, dump, RECORD_QUEUE) {
		print_queue(queue);
		if (queue->finished != queue->submitted)
			print_oldest(dump, newest, queue);
	}
}

static void print_registers(const struct core_dump *dump)
{
	print_heading(dump, RECORD_REGISTER, "Registers");
	for_each_record(record, dump, RECORD_REGISTER) {
		const struct record *high = next_of(dump, record + 1, RECORD_REGISTER);
		uint64_t value = record->number;
		uint32_t offset;

		printf("  %-16s 0x%08" PRIx64, PRINTABLE(record->text), value);
		if (register_parse_offset(record->text, strlen(record->text), &offset) &&
		    !(offset && register_is_wide(offset - sizeof(offset)))) {
			if (register_is_wide(offset) && high)
				value |= high->number << 32;
			printf("  %s", DECODED(offset, value));
		}
		putchar('\n');
	}
}

static void print_rings(const struct core_dump *dump)
{
	print_heading(dump, RECORD_RING, "Rings");
	for_each_record(ring, dump, RECORD_RING)
		printf("  %s: %" PRIu64 " written, %" PRIu64 " taken\n", ring->text, ring->tail,
		       ring->head);
	for_each_record(driver, dump, RECORD_DRIVER)
		printf("  by the driver's own count: %" PRIu64 " commands written, %" PRIu64
		       " completions taken\n",
		       driver->tail, driver->head);
}

static void print_entries(const struct core_dump *dump, enum record_kind kind, const char *heading,
			  void (*print)(const struct record *entry))
{
	print_heading(dump, kind, heading);
	for_each_record(entry, dump, kind) {
		printf("  %6" PRIu64 "  ", entry->number);
		print(entry);
		putchar('\n');
	}
}

static void print_dump(const struct core_dump *dump)
{
	printf("The card at %s was reset: %s\n", PRINTABLE(dump->device), PRINTABLE(dump->reason));
	print_queues(dump);
	print_heading(dump, RECORD_LOG, "The firmware's log");
	for_each_record(line, dump, RECORD_LOG)
		printf("  %s\n", PRINTABLE(line->text));
	print_registers(dump);
	print_rings(dump);
	print_entries(dump, RECORD_COMMAND, "The latest commands", entry_print_command);
	print_entries(dump, RECORD_COMPLETION, "The latest completions", entry_print_completion);
}

static struct tsr_error *decode(const char *path)
{
	struct core_dump dump;
	struct tsr_error *error = core_dump_read(&dump, path);

	if (!error)
		print_dump(&dump);
	if (!error && !dump.whole)
		error = tsr_error_create(
			TSR_INVALID,
			"it is cut short, by the copying or at the driver's limit of 128 KiB, so the above is only its start");
	core_dump_free(&dump);
	return fault_explain(error, "%s", path);
}

static struct tsr_error *dump(const struct settings *settings)
{
	struct card card;
	char path[TEXT_SIZE];

	if (settings->operands.count)
		return decode(settings->operands.items[0]);
	TRY(cards_choose(settings->device, &card));
	if (access(text_format(path, CARD_DUMP, card.name), F_OK))
		return tsr_error_create(
			TSR_NOT_FOUND,
			"%s has no core dump: the kernel keeps one for five minutes after a failure",
			card.name);
	return decode(path);
}

static const char *check(const struct settings *settings)
{
	if (settings->operands.count > 1)
		return "dump takes one FILE at most";
	return settings->operands.count && settings->device ? "give a FILE or --device, not both" :
							      NULL;
}

const struct command dump_command = {
	.name = "dump",
	.synopsis = "[FILE | --device NAME]",
	.summary = "decode the core dump of a card that has failed",
	.description =
		"Says why a card was reset, whose work it had in hand, and what its registers, log\n"
		"and rings held. FILE is a copy of /sys/class/devcoredump/devcd*/data. Without\n"
		"one it reads the dump that the kernel is keeping, which needs root.\n",
	.examples = "  tessera dump\n"
		    "  tessera dump saved.dump | less\n",
	.options = TAKES(DEVICE),
	.many_operands = true,
	.check = check,
	.run = dump,
};
