// SPDX-License-Identifier: MIT
/* tessera list. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tessera/device.h>

#include "command.h"
#include "fault.h"
#include "operate/table.h"
#include "report.h"
#include "text.h"

#define ROW "%-9s %-8s %-9s %6s %10s %10s %7s %-8s %-9s %-12s %s\n"
#define VERSION_TEXT(info) FORMATTED("%u.%u", (info)->interface_major, (info)->interface_minor)
#define LOAD_SECONDS 0.2

struct listing {
	struct report report;
	json_object *devices;
	struct usage usage;
	bool json;
};

/* Returns the number of cards for a device that is none. */
static size_t find_card(const struct cards *cards, const char *name)
{
	size_t index = 0;

	while (index < cards->count && strcmp(cards->items[index].name, name) != 0)
		index++;
	return index;
}

/* Here and below, @info is NULL if the device cannot be opened. */
static void print_row(const struct usage *usage, const char *name,
		      const struct tsr_device_info *info, bool is_default)
{
	size_t index = find_card(&usage->cards, name);
	const struct card *card = index < usage->cards.count ? &usage->cards.items[index] : NULL;

	printf(ROW, PRINTABLE(name), info ? info->kind : "unusable", card ? card->state : "-",
	       card ? FORMATTED("%.1f%%", usage->of_cards[index].load) : "-",
	       card ? SIZE_TEXT(card_memory_used(card)) : "-",
	       info ? SIZE_TEXT(info->memory_size) : "-",
	       info ? FORMATTED("%u", info->threads) : "-", info ? info->submit : "-",
	       info ? VERSION_TEXT(info) : "-", card ? card->location : "-",
	       is_default ? "yes" : "no");
}

static void report_row(struct listing *listing, const char *name,
		       const struct tsr_device_info *info, const struct tsr_error *error,
		       bool is_default)
{
	struct report *report = &listing->report;
	json_object *row = report_add(report, listing->devices, NULL, json_object_new_object());
	size_t card = find_card(&listing->usage.cards, name);

	report_add_text(report, row, "name", name);
	report_add(report, row, "default", json_object_new_boolean(is_default));
	if (info) {
		report_add_text(report, row, "kind", info->kind);
		report_add_text(report, row, "submit", info->submit);
		report_add_count(report, row, "memory_bytes", info->memory_size);
		report_add_count(report, row, "threads", info->threads);
		report_add_text(report, row, "interface", VERSION_TEXT(info));
		report_add_text(report, row, "location", info->location);
	} else {
		report_add_text(report, row, "error", tsr_error_message(error));
	}
	if (card < listing->usage.cards.count)
		usage_report(&listing->usage, card, report, row);
}

static struct tsr_error *list_one(struct listing *listing, const char *name, bool is_default)
{
	struct tsr_device *device = NULL;
	struct tsr_error *error = tsr_device_open(name, NULL, &device);
	const struct tsr_device_info *info = error ? NULL : tsr_device_info(device);

	if (listing->json)
		report_row(listing, name, info, error, is_default);
	else
		print_row(&listing->usage, name, info, is_default);
	tsr_device_close(device);
	return error;
}

/* Of two errors, only the later can be returned. */
static struct tsr_error *keep_last(struct tsr_error *earlier, struct tsr_error *later)
{
	if (earlier && later)
		fault_print(earlier);
	return later ?: earlier;
}

static struct tsr_error *check_default(const char *name)
{
	struct tsr_device *device;

	TRY(fault_explain(tsr_device_open(name, NULL, &device), "TESSERA_DEVICE"));
	tsr_device_close(device);
	return NULL;
}

static struct tsr_error *list_all(struct listing *listing, char **names, const char *only)
{
	const char *chosen = getenv("TESSERA_DEVICE");
	struct tsr_error *error = NULL;
	bool found = false;

	if (!chosen || !*chosen)
		chosen = names[0];
	if (only)
		return list_one(listing, only, strcmp(only, chosen) == 0);
	for (; *names; names++) {
		bool is_default = strcmp(*names, chosen) == 0;

		found |= is_default;
		error = keep_last(error, list_one(listing, *names, is_default));
	}
	return found ? error : keep_last(error, check_default(chosen));
}

/* Before any device is opened, so that this command is not counted. */
static struct tsr_error *measure(struct usage *usage, const char *only)
{
	struct tsr_error *error = usage_update(usage, only);

	/* Opening the device tells better what is wrong with its name. */
	if (only && !usage->cards.count) {
		tsr_error_destroy(error);
		return NULL;
	}
	return error || !usage->cards.count ? error : usage_update_after(usage, only, LOAD_SECONDS);
}

static struct tsr_error *show(struct listing *listing, const char *only)
{
	struct tsr_error *error;
	char **names;

	TRY(measure(&listing->usage, only));
	TRY(tsr_device_list(&names));
	if (listing->json) {
		report_start(&listing->report);
		listing->devices = report_add(&listing->report, listing->report.root, "devices",
					      json_object_new_array());
	} else {
		printf(ROW, "NAME", "KIND", "STATE", "LOAD", "USED", "MEMORY", "THREADS", "SUBMIT",
		       "INTERFACE", "LOCATION", "DEFAULT");
	}
	error = list_all(listing, names, only);
	free(names);
	if (listing->json)
		return keep_last(error, report_finish(&listing->report));
	table_show_processes(&listing->usage, table_print);
	return error;
}

static struct tsr_error *list(const struct settings *settings)
{
	struct listing listing = { .json = settings->json };
	struct tsr_error *error = show(&listing, settings->device);

	usage_free(&listing.usage);
	return error;
}

const struct command list_command = {
	.name = "list",
	.synopsis = "[--json] [--device NAME]",
	.summary = "list the devices",
	.description =
		"Lists the cards and the embedded device, and says which one is the default.\n"
		"It shows each card's state, load and memory, and the processes that use it.\n"
		"It fails, with the reason, if any device cannot be opened.\n",
	.examples = "  tessera list\n"
		    "  tessera list --json | jq -r '.devices[].name'\n",
	.options = TAKES(JSON) | TAKES(DEVICE),
	.run = list,
};
