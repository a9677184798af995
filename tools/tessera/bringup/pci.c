// SPDX-License-Identifier: MIT
/* tessera pci. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "bringup/control.h"
#include "command.h"
#include "fault.h"
#include "report.h"

#define LABEL "  %-10s "

/* What tells a card from another function with its ID. */
struct identity {
	struct tsr_error *unread;
	uint32_t magic, version, state;
};

static struct identity identify(const struct function *function)
{
	struct control control;
	struct identity identity = { .unread = control_open(&control, function, CONTROL_LOOK) };

	if (!identity.unread) {
		identity.magic = CONTROL(&control, magic);
		identity.version = CONTROL(&control, version);
		identity.state = CONTROL(&control, state);
	}
	control_close(&control);
	return identity;
}

static const char *on_off(bool on)
{
	return on ? "on" : "off";
}

static void print_bar(int number, const struct bar *bar)
{
	printf("  BAR%-7d %s of %s", number, SIZE_TEXT(bar->size), bar->is_io ? "I/O" : "memory");
	if (bar->address)
		printf(" at %#" PRIx64, bar->address);
	printf("%s%s%s\n", bar->is_wide ? ", 64-bit" : "",
	       bar->is_prefetchable ? ", prefetchable" : "",
	       bar->is_programmed ? "" : ", but the card has no address for it");
}

static void print_interrupts(const struct function *function)
{
	const struct msix *msix = &function->msix;

	printf(LABEL, "MSI-X");
	if (!function->shows_capabilities)
		puts(function->answers ? "unknown: it needs root (sudo)" : "unknown");
	else if (!msix->vectors)
		puts(function->has_msi ? "none, but it has MSI" : "none, and no MSI");
	else
		printf("%u vector%s, %s%s, table in BAR%u at %#x\n", msix->vectors,
		       plural(msix->vectors), on_off(msix->enabled), msix->masked ? ", masked" : "",
		       msix->table_bar, msix->table_offset);
}

static void print_function(const struct function *function, const struct identity *identity)
{
	const struct pcie_link *link = &function->link;

	printf("%s  %04x:%04x\n" LABEL, function->address, function->vendor, function->device,
	       "card");
	if (identity->unread)
		printf("unknown: %s\n", tsr_error_message(identity->unread));
	else if (identity->magic != TSR_HW_MAGIC)
		printf("not Tessera: its magic number is 0x%08x\n", identity->magic);
	else
		printf("Tessera, interface %s, state %s\n",
		       DECODED(OFFSET_OF(version), identity->version),
		       DECODED(OFFSET_OF(state), identity->state));
	printf(LABEL "%s%s%s\n", "driver", *function->driver ? function->driver : "none",
	       *function->node ? ", as " : "", function->node);
	printf(LABEL "memory decoding %s, bus mastering %s\n", "command",
	       on_off(function->decodes_memory), on_off(function->is_bus_master));
	for (int i = 0; i < NUM_BARS; i++) {
		if (function->bars[i].size)
			print_bar(i, &function->bars[i]);
	}
	print_interrupts(function);
	if (*link->seen_at)
		printf(LABEL "%g GT/s x%u, and up to %g GT/s x%u, as %s reports\n", "link",
		       link->speed, link->width, link->max_speed, link->max_width, link->seen_at);
	else
		printf(LABEL "not PCI Express\n", "link");
	if (*function->iommu_group)
		printf(LABEL "group %s, of type %s\n", "IOMMU", function->iommu_group,
		       function->iommu_type);
	else
		printf(LABEL "none\n", "IOMMU");
}

/* An object of the report, and its members. */
struct place {
	struct report *report;
	json_object *object;
};

static void put(struct place place, const char *key, json_object *value)
{
	report_add(place.report, place.object, key, value);
}

static struct place put_object(struct place place, const char *key)
{
	place.object = report_add(place.report, place.object, key, json_object_new_object());
	return place;
}

static void put_null(struct place place, const char *key)
{
	if (!place.object || json_object_object_add(place.object, key, NULL))
		place.report->incomplete = true;
}

static void put_text(struct place place, const char *key, const char *text)
{
	if (*text)
		put(place, key, json_object_new_string(text));
	else
		put_null(place, key);
}

static void put_bars(struct place card, const struct bar *bars)
{
	card.object = report_add(card.report, card.object, "bars", json_object_new_array());
	for (int i = 0; i < NUM_BARS; i++) {
		struct place bar;

		if (!bars[i].size)
			continue;
		bar = put_object(card, NULL);
		put(bar, "number", json_object_new_int(i));
		put_text(bar, "kind",
			 bars[i].is_io	 ? "io" :
			 bars[i].is_wide ? "memory64" :
					   "memory32");
		put(bar, "address", json_object_new_uint64(bars[i].address));
		put(bar, "size_bytes", json_object_new_uint64(bars[i].size));
		put(bar, "prefetchable", json_object_new_boolean(bars[i].is_prefetchable));
	}
}

static void put_msix(struct place place, const struct msix *msix)
{
	put(place, "vectors", json_object_new_uint64(msix->vectors));
	put(place, "enabled", json_object_new_boolean(msix->enabled));
	put(place, "masked", json_object_new_boolean(msix->masked));
}

static void put_link(struct place place, const struct pcie_link *link)
{
	put_text(place, "seen_at", link->seen_at);
	report_add_number(place.report, place.object, "speed_gtps", link->speed, 1);
	put(place, "width", json_object_new_uint64(link->width));
	report_add_number(place.report, place.object, "max_speed_gtps", link->max_speed, 1);
	put(place, "max_width", json_object_new_uint64(link->max_width));
}

static void put_function(struct place card, const struct function *function,
			 const struct identity *identity)
{
	bool is_card = !identity->unread && identity->magic == TSR_HW_MAGIC;
	char id[NAME_SIZE];

	snprintf(id, sizeof(id), "%04x:%04x", function->vendor, function->device);
	put_text(card, "location", function->address);
	put_text(card, "id", id);
	put_text(card, "driver", function->driver);
	put_text(card, "name", function->node);
	if (identity->unread)
		put_null(card, "has_magic");
	else
		put(card, "has_magic", json_object_new_boolean(is_card));
	put_text(card, "interface", is_card ? DECODED(OFFSET_OF(version), identity->version) : "");
	put_text(card, "state", is_card ? DECODED(OFFSET_OF(state), identity->state) : "");
	put(card, "memory_decoding", json_object_new_boolean(function->decodes_memory));
	put(card, "bus_mastering", json_object_new_boolean(function->is_bus_master));
	put_bars(card, function->bars);
	if (function->shows_capabilities)
		put_msix(put_object(card, "msix"), &function->msix);
	else
		put_null(card, "msix");
	if (*function->link.seen_at)
		put_link(put_object(card, "link"), &function->link);
	else
		put_null(card, "link");
	put_text(card, "iommu_group", function->iommu_group);
	put_text(card, "iommu_type", function->iommu_type);
}

static struct tsr_error *show(const struct function *functions, size_t count, bool json)
{
	struct report report;
	struct place cards = { &report, NULL };

	if (json) {
		report_start(&report);
		cards.object = report_add(&report, report.root, "cards", json_object_new_array());
	} else if (!count) {
		printf("No PCI function has the card's ID, %04x:%04x.\n", CARD_VENDOR, CARD_DEVICE);
	}
	for (size_t i = 0; i < count; i++) {
		struct identity identity = identify(&functions[i]);

		if (json) {
			put_function(put_object(cards, NULL), &functions[i], &identity);
		} else {
			fputs(i ? "\n" : "", stdout);
			print_function(&functions[i], &identity);
		}
		tsr_error_destroy(identity.unread);
	}
	return json ? report_finish(&report) : NULL;
}

static struct tsr_error *pci(const struct settings *settings)
{
	struct function one, *all;
	struct tsr_error *error;
	size_t count;

	if (settings->device)
		return function_choose(settings->device, &one) ?: show(&one, 1, settings->json);
	TRY(functions_find(&all, &count));
	error = show(all, count, settings->json);
	free(all);
	return error;
}

const struct command pci_command = {
	.name = "pci",
	.synopsis = "[--json] [--device NAME]",
	.summary = "show the cards on the PCI bus, with or without a driver",
	.description =
		"Shows each card's driver, BARs, MSI-X, link and IOMMU group, and changes nothing.\n"
		"Its magic number and MSI-X need root. NAME may also be a PCI address.\n",
	.examples = "  tessera pci\n"
		    "  tessera pci --device 01:00.0 --json | jq '.cards[0].link'\n",
	.options = TAKES(JSON) | TAKES(DEVICE),
	.run = pci,
};
