// SPDX-License-Identifier: MIT
/* tessera top. */
#include <stdio.h>

#include "command.h"
#include "fault.h"
#include "operate/screen.h"
#include "operate/table.h"

#define DEFAULT_SECONDS 1.0

static struct tsr_error *print_json(const struct usage *usage, bool one_line)
{
	struct report report;
	json_object *devices;

	report_start(&report);
	report.one_line = one_line;
	devices = report_add(&report, report.root, "devices", json_object_new_array());
	for (size_t i = 0; i < usage->cards.count; i++) {
		json_object *row = report_add(&report, devices, NULL, json_object_new_object());
		const struct card *card = &usage->cards.items[i];

		report_add_text(&report, row, "name", card->name);
		report_add_text(&report, row, "location", card->location);
		report_add_count(&report, row, "memory_bytes", card->numbers[CARD_MEMORY_TOTAL]);
		usage_report(usage, i, &report, row);
	}
	return report_finish(&report);
}

static struct tsr_error *watch(const struct settings *settings, struct usage *usage)
{
	double seconds = settings->interval ?: DEFAULT_SECONDS;

	TRY(usage_update(usage, settings->device));
	if (!settings->json && !settings->count && screen_open())
		return screen_run(usage, settings->device, seconds);
	for (size_t done = 0; done < (settings->count ?: 1) && !fflush(stdout); done++) {
		TRY(usage_update_after(usage, settings->device, seconds));
		if (settings->json) {
			TRY(print_json(usage, settings->count));
			continue;
		}
		if (done)
			putchar('\n');
		table_show(usage, table_print);
	}
	return NULL;
}

static struct tsr_error *top(const struct settings *settings)
{
	struct usage usage = { 0 };
	struct tsr_error *error = watch(settings, &usage);

	usage_free(&usage);
	return error;
}

const struct command top_command = {
	.name = "top",
	.synopsis = "[--interval SECONDS] [--count N] [--json] [--device NAME]",
	.summary = "watch the cards' load, and each process's share",
	.description =
		"Shows each card's state, load and memory, and the processes that use it. On a\n"
		"terminal it goes on until q is pressed; elsewhere it reports once. A load is a\n"
		"percentage of all of a card's cores. Only root sees other users' processes.\n",
	.examples = "  tessera top\n"
		    "  tessera top --json --count 60 --interval 5 | tee load.jsonl\n",
	.options = TAKES(INTERVAL) | TAKES(REPORTS) | TAKES(JSON) | TAKES(DEVICE),
	.run = top,
};
