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

#define ROW "%-10s %5s %-8s %-9s %6s %10s %10s %7s %-8s %-9s %-12s %s\n"
#define VERSION_TEXT(info) FORMATTED("%u.%u", (info)->interface_major, (info)->interface_minor)
#define LOAD_SECONDS 0.2

struct listing {
	struct report report;
	json_object *devices;
	struct usage usage;
	char **names; /* of all devices */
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

/* -1 for a device that is not in the list. */
static int index_of(const struct listing *listing, const char *name)
{
	for (int index = 0; listing->names[index]; index++) {
		if (strcmp(listing->names[index], name) == 0)
			return index;
	}
	return -1;
}

/* Here and below, @info is NULL if the device cannot be opened. */
static void print_row(const struct listing *listing, const char *name,
		      const struct tsr_device_info *info, bool is_default)
{
	const struct usage *usage = &listing->usage;
	int number = index_of(listing, name);
	size_t index = find_card(&usage->cards, name);
	const struct card *card = index < usage->cards.count ? &usage->cards.items[index] : NULL;

	printf(ROW, PRINTABLE(name), number < 0 ? "-" : FORMATTED("%d", number),
	       info ? info->kind : "unusable", card ? card->state : "-",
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
	if (index_of(listing, name) >= 0)
		report_add_count(report, row, "index", index_of(listing, name));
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
		print_row(listing, name, info, is_default);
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

/* Sets @name to what the list calls a device that may be given by index or address. */
static struct tsr_error *resolve(const char *given, char name[TEXT_SIZE])
{
	struct tsr_device *device;

	text_format(name, "%s", given);
	TRY(tsr_device_open(given, NULL, &device));
	text_format(name, "%s", tsr_device_info(device)->name);
	tsr_device_close(device);
	return NULL;
}

static struct tsr_error *list_all(struct listing *listing, const char *only)
{
	const char *given = getenv("TESSERA_DEVICE");
	char chosen[TEXT_SIZE] = "", name[TEXT_SIZE];
	struct tsr_error *error = NULL;

	if (!given || !*given)
		given = listing->names[0];
	if (given && index_of(listing, given) >= 0)
		text_format(chosen, "%s", given);
	else if (given)
		error = fault_explain(resolve(given, chosen), "TESSERA_DEVICE");
	if (only) {
		tsr_error_destroy(error);
		tsr_error_destroy(resolve(only, name));
		return list_one(listing, name, strcmp(name, chosen) == 0);
	}
	for (char **names = listing->names; *names; names++)
		error = keep_last(error, list_one(listing, *names, strcmp(*names, chosen) == 0));
	return error;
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

	TRY(measure(&listing->usage, only));
	TRY(tsr_device_list(&listing->names));
	if (listing->json) {
		report_start(&listing->report);
		listing->devices = report_add(&listing->report, listing->report.root, "devices",
					      json_object_new_array());
	} else {
		printf(ROW, "NAME", "INDEX", "KIND", "STATE", "LOAD", "USED", "MEMORY", "THREADS",
		       "SUBMIT", "INTERFACE", "LOCATION", "DEFAULT");
	}
	error = list_all(listing, only);
	if (listing->json)
		return keep_last(error, report_finish(&listing->report));
	table_show_processes(&listing->usage, table_print);
	return error;
}

static struct tsr_error *list(const struct settings *settings)
{
	struct listing listing = { .json = settings->json };
	struct tsr_error *error = show(&listing, settings->device);

	free(listing.names);
	usage_free(&listing.usage);
	return error;
}

const struct command list_command = {
	.name = "list",
	.synopsis = "[--json] [--device NAME]",
	.summary = "list the devices",
	.description =
		"Lists the cards and the embedded devices, and says which one is the default.\n"
		"TESSERA_EMBEDDED_DEVICES=N makes N of the latter, and TESSERA_VISIBLE_DEVICES\n"
		"narrows the list. --device takes a name or an index.\n"
		"It shows each card's state, load and memory, and the processes that use it.\n"
		"It fails, with the reason, if any device cannot be opened.\n",
	.examples = "  tessera list\n"
		    "  tessera list --json | jq -r '.devices[].name'\n",
	.options = TAKES(JSON) | TAKES(DEVICE),
	.run = list,
};
