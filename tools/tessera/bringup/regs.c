// SPDX-License-Identifier: MIT
/* tessera regs. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bench/timing.h"
#include "bringup/control.h"
#include "command.h"
#include "fault.h"
#include "report.h"

#define NUM_WORDS (TSR_HW_CONTROL_SIZE / sizeof(uint32_t))
#define WATCH_PERIOD_US 10000

struct operand {
	uint32_t offset, value;
	bool writes;
};

/* The registers to print, each once, in the order in which they were named. */
struct selection {
	uint32_t offsets[NUM_WORDS];
	size_t count;
	bool has_write, has_unnamed;
};

/* Returns NULL, or what is wrong with @text. */
static const char *parse(const char *text, struct operand *operand)
{
	static char complaint[TEXT_SIZE];
	int length = (int)strcspn(text, "=");

	*operand = (struct operand){ .writes = text[length] };
	if (!register_parse_offset(text, length, &operand->offset))
		snprintf(
			complaint, sizeof(complaint),
			"there is no register \"%.*s\": give a name that \"tessera regs\" prints, or a multiple of 4 below %#x",
			length < NAME_SIZE ? length : NAME_SIZE, text, TSR_HW_CONTROL_SIZE);
	else if (operand->writes &&
		 !register_parse_value(operand->offset, text + length + 1, &operand->value))
		snprintf(complaint, sizeof(complaint),
			 "%.*s takes a number of 32 bits, such as 7 or 0x1f, not \"%.*s\"", length,
			 text, NAME_SIZE, text + length + 1);
	else
		return NULL;
	return complaint;
}

static bool parse_bell(const char *text, uint32_t *offset)
{
	return register_parse_offset(text, strlen(text), offset) &&
	       (*offset == OFFSET_OF(doorbell) || *offset == OFFSET_OF(reset_doorbell));
}

static const char *check(const struct settings *settings)
{
	struct operand operand;

	for (size_t i = 0; i < settings->operands.count; i++) {
		const char *complaint = parse(settings->operands.items[i], &operand);

		if (complaint)
			return complaint;
	}
	if (settings->ring && !parse_bell(settings->ring, &operand.offset))
		return "--ring takes doorbell or reset_doorbell";
	if (settings->json && (settings->watch || settings->log))
		return "--json goes with neither --watch nor --log";
	if (settings->log && (settings->operands.count || settings->ring))
		return "--log goes with no register";
	return NULL;
}

static void select_offset(struct selection *selection, uint32_t offset)
{
	for (size_t i = 0; i < selection->count; i++) {
		if (selection->offsets[i] == offset)
			return;
	}
	selection->offsets[selection->count++] = offset;
	selection->has_unnamed |= !register_at(offset);
}

static void select_registers(const struct words *operands, struct selection *selection)
{
	struct operand operand;

	for (size_t i = 0; i < operands->count; i++) {
		parse(operands->items[i], &operand);
		select_offset(selection, operand.offset);
		selection->has_write |= operand.writes;
	}
	for (size_t i = 0; !operands->count && i < register_count; i++)
		select_offset(selection, register_rows[i].offset);
}

static struct tsr_error *write_registers(const struct control *control,
					 const struct settings *settings)
{
	uint32_t magic = CONTROL(control, magic), bell;
	struct operand operand;

	if (magic != TSR_HW_MAGIC && !settings->force)
		return tsr_error_create(
			TSR_DENIED,
			"%s has the magic number 0x%08x, so it may be another kind of device: --force writes all the same",
			control->function->address, magic);
	for (size_t i = 0; i < settings->operands.count; i++) {
		parse(settings->operands.items[i], &operand);
		if (operand.writes)
			control_write(control, operand.offset, operand.value);
	}
	return settings->ring && parse_bell(settings->ring, &bell) ? control_ring(control, bell) :
								     NULL;
}

static void print_register(uint32_t offset, uint64_t value, bool with_meaning)
{
	const struct register_row *row = register_at(offset);

	printf("0x%03x  %-15s 0x%08x  ", offset, row ? row->name : "-", (uint32_t)value);
	if (row && with_meaning)
		printf("%-12s %s\n", DECODED(offset, value), row->meaning);
	else
		puts(DECODED(offset, value));
}

static struct tsr_error *print_json(const struct control *control,
				    const struct selection *selection)
{
	struct report report;
	json_object *all;

	report_start(&report);
	report_add(&report, report.root, "location",
		   json_object_new_string(control->function->address));
	all = report_add(&report, report.root, "registers", json_object_new_object());
	for (size_t i = 0; i < selection->count; i++) {
		uint32_t offset = selection->offsets[i];
		uint64_t value = control_read_wide(control, offset);
		const struct register_row *row = register_at(offset);
		char unnamed[NAME_SIZE];
		json_object *one;

		snprintf(unnamed, sizeof(unnamed), "0x%03x", offset);
		one = report_add(&report, all, row ? row->name : unnamed, json_object_new_object());
		report_add(&report, one, "offset", json_object_new_uint64(offset));
		report_add(&report, one, "value", json_object_new_uint64((uint32_t)value));
		report_add(&report, one, "decoded", json_object_new_string(DECODED(offset, value)));
	}
	return report_finish(&report);
}

/* Between two looks. Output that nobody reads any more ends the watch. */
static struct tsr_error *rest(struct control *control)
{
	if (fflush(stdout))
		return tsr_error_create(TSR_SYSTEM, "cannot write to standard output: %s",
					strerror(errno));
	usleep(WATCH_PERIOD_US);
	return control_refresh(control);
}

static struct tsr_error *watch(struct control *control, const struct selection *selection)
{
	int64_t start = timing_now_ns();
	uint64_t last[NUM_WORDS] = { 0 };

	for (bool first = true;; first = false) {
		double seconds = (double)(timing_now_ns() - start) / (1000 * MILLISECOND);

		for (size_t i = 0; i < selection->count; i++) {
			uint64_t value = control_read_wide(control, selection->offsets[i]);

			if (!first && value == last[i])
				continue;
			printf("%9.3f  ", seconds);
			print_register(selection->offsets[i], value, false);
			last[i] = value;
		}
		TRY(rest(control));
	}
}

/* Prints what has been logged since byte @from, and returns where that ends. */
static uint32_t print_log_from(const struct control *control, uint32_t from)
{
	uint32_t end = CONTROL(control, log_written);
	bool torn = end - from > TSR_HW_LOG_SIZE;

	for (uint32_t n = torn ? end - TSR_HW_LOG_SIZE : from; n != end; n++) {
		uint32_t at = TSR_HW_LOG_OFFSET + n % TSR_HW_LOG_SIZE;
		int byte = (int)(control_read(control, at & ~3U) >> at % 4 * 8 & 0xff);

		/* The card must not send the terminal commands. */
		if (!torn)
			putchar(isprint(byte) || byte == '\n' || byte == '\t' ? byte : '?');
		torn &= byte != '\n';
	}
	return end;
}

static struct tsr_error *print_drivers_log(const struct control *control)
{
	FILE *view;
	int byte;

	TRY(control_open_view(control, "log", &view));
	while ((byte = getc(view)) != EOF)
		putchar(byte);
	fclose(view);
	return NULL;
}

static struct tsr_error *print_log(struct control *control, bool follow)
{
	uint32_t end = print_log_from(control, 0);

	while (follow) {
		TRY(rest(control));
		end = print_log_from(control, end);
	}
	return NULL;
}

static struct tsr_error *show(struct control *control, const struct settings *settings,
			      const struct selection *selection)
{
	if (settings->log)
		return control->page ? print_log(control, settings->watch) :
				       print_drivers_log(control);
	if (settings->watch)
		return watch(control, selection);
	if (settings->json)
		return print_json(control, selection);
	for (size_t i = 0; i < selection->count; i++)
		print_register(selection->offsets[i],
			       control_read_wide(control, selection->offsets[i]), true);
	return NULL;
}

static struct tsr_error *regs(const struct settings *settings)
{
	struct selection selection = { 0 };
	struct function function;
	struct control control;
	struct tsr_error *error;
	bool writes, needs_map;

	select_registers(&settings->operands, &selection);
	writes = selection.has_write || settings->ring;
	TRY(function_choose(function_name(settings->device), &function));
	if (writes && *function.driver && !settings->force)
		return tsr_error_create(
			TSR_DENIED,
			"the driver %s is bound to %s, and a write could make it lose every program's work: unbind it (echo %s >%s), or give --force",
			function.driver, function.address, function.address,
			FUNCTION_PATH(&function, "driver/unbind"));
	needs_map = writes || selection.has_unnamed || (settings->log && settings->watch);
	error = control_open(&control, &function, needs_map ? CONTROL_MAP : CONTROL_READ);
	if (!error && writes)
		error = write_registers(&control, settings);
	if (!error)
		error = show(&control, settings, &selection);
	control_close(&control);
	return error;
}

const struct command regs_command = {
	.name = "regs",
	.synopsis = "[REGISTER[=VALUE]]... [OPTION]...",
	.summary = "read, write and watch a card's control page",
	.description =
		"Makes the writes in order, and then prints the registers that were named, or all.\n"
		"A REGISTER is a name or an offset. It needs root, and refuses to write while a\n"
		"driver is bound. --device also takes a PCI address.\n",
	.examples = "  tessera regs\n"
		    "  tessera regs state heartbeat --watch\n"
		    "  tessera regs reset_request=7 reset_done --ring reset_doorbell\n"
		    "  tessera regs --log --device 01:00.0\n",
	.options = TAKES(WATCH) | TAKES(LOG) | TAKES(RING) | TAKES(FORCE) | TAKES(DEVICE) |
		   TAKES(JSON),
	.many_operands = true,
	.check = check,
	.run = regs,
};
