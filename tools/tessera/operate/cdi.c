// SPDX-License-Identifier: MIT
/* tessera cdi: the cards, in the Container Device Interface's JSON. */
#include <stdlib.h>

#include "command.h"
#include "fault.h"
#include "operate/cards.h"
#include "report.h"
#include "text.h"

/* Runtimes refuse a version that is newer than they are, and nothing newer is needed. */
#define CDI_VERSION "0.3.0"
#define KIND "tessera/card"

/* The runtime looks up each node's numbers when a container starts. */
static void add_device(struct report *report, json_object *devices, const char *name,
		       const struct card *cards, size_t count)
{
	json_object *device = report_add(report, devices, NULL, json_object_new_object());
	json_object *edits, *nodes;

	report_add_text(report, device, "name", name);
	edits = report_add(report, device, "containerEdits", json_object_new_object());
	nodes = report_add(report, edits, "deviceNodes", json_object_new_array());
	for (size_t i = 0; i < count; i++) {
		json_object *node = report_add(report, nodes, NULL, json_object_new_object());

		report_add_text(report, node, "path", FORMATTED(CARD_NODE, cards[i].name));
		report_add_text(report, node, "permissions", "rw");
	}
}

static struct tsr_error *describe(const struct cards *cards, const char *path)
{
	struct report report;
	json_object *devices;

	if (!cards->count)
		return tsr_error_create(TSR_NOT_FOUND, NO_CARD);
	report_start(&report);
	report_add_text(&report, report.root, "cdiVersion", CDI_VERSION);
	report_add_text(&report, report.root, "kind", KIND);
	devices = report_add(&report, report.root, "devices", json_object_new_array());
	for (const struct card *card = cards->items; card < cards->items + cards->count; card++)
		add_device(&report, devices, card->name, card, 1);
	add_device(&report, devices, "all", cards->items, cards->count);
	return path ? report_save(&report, path) : report_finish(&report);
}

static struct tsr_error *cdi(const struct settings *settings)
{
	struct cards cards;
	struct tsr_error *error = cards_read(&cards, NULL) ?: describe(&cards, settings->output);

	free(cards.items);
	return error;
}

const struct command cdi_command = {
	.name = "cdi",
	.synopsis = "[-o FILE]",
	.summary = "describe the cards to container runtimes",
	.description =
		"Prints a Container Device Interface file, with the devices " KIND "=accel0, ...\n"
		"and " KIND "=all. With -o it replaces FILE in one step. Run it again when a\n"
		"card is added or removed.\n",
	.examples = "  tessera cdi -o /etc/cdi/tessera.json\n",
	.options = TAKES(OUTPUT),
	.run = cdi,
};
