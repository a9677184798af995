// SPDX-License-Identifier: MIT
/* tessera list. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tessera/device.h>

#include "command.h"
#include "fault.h"
#include "report.h"
#include "text.h"

#define ROW "%-10s %-9s %-9s %10s %8s %10s  %-13s %s\n"

struct listing {
	struct report report;
	json_object *devices;
	bool json;
};

static void show(struct listing *listing, const struct tsr_device_info *info, bool is_default)
{
	struct report *report = &listing->report;
	char version[16], threads[16];
	json_object *row;

	snprintf(version, sizeof(version), "%u.%u", info->interface_major, info->interface_minor);
	snprintf(threads, sizeof(threads), "%u", info->threads);
	if (!listing->json) {
		printf(ROW, info->name, info->kind, info->submit, SIZE_TEXT(info->memory_size),
		       threads, version, *info->location ? info->location : "-",
		       is_default ? "yes" : "no");
		return;
	}
	row = report_add(report, listing->devices, NULL, json_object_new_object());
	report_add(report, row, "name", json_object_new_string(info->name));
	report_add(report, row, "default", json_object_new_boolean(is_default));
	report_add(report, row, "kind", json_object_new_string(info->kind));
	report_add(report, row, "submit", json_object_new_string(info->submit));
	report_add(report, row, "memory_bytes", json_object_new_uint64(info->memory_size));
	report_add(report, row, "threads", json_object_new_int64(info->threads));
	report_add(report, row, "interface", json_object_new_string(version));
	report_add(report, row, "location", json_object_new_string(info->location));
}

static void show_failure(struct listing *listing, const char *name, const struct tsr_error *error,
			 bool is_default)
{
	struct report *report = &listing->report;
	json_object *row;

	if (!listing->json) {
		printf(ROW, name, "unusable", "-", "-", "-", "-", "-", is_default ? "yes" : "no");
		return;
	}
	row = report_add(report, listing->devices, NULL, json_object_new_object());
	report_add(report, row, "name", json_object_new_string(name));
	report_add(report, row, "default", json_object_new_boolean(is_default));
	report_add(report, row, "error", json_object_new_string(tsr_error_message(error)));
}

static struct tsr_error *list_one(struct listing *listing, const char *name, bool is_default)
{
	struct tsr_device *device;
	struct tsr_error *error = tsr_device_open(name, NULL, &device);

	if (error) {
		show_failure(listing, name, error, is_default);
		return error;
	}
	show(listing, tsr_device_info(device), is_default);
	tsr_device_close(device);
	return NULL;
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

static struct tsr_error *list(const struct settings *settings)
{
	struct listing listing = { .json = settings->json };
	struct tsr_error *error;
	char **names;

	TRY(tsr_device_list(&names));
	if (listing.json) {
		report_start(&listing.report);
		listing.devices = report_add(&listing.report, listing.report.root, "devices",
					     json_object_new_array());
	} else {
		printf(ROW, "NAME", "KIND", "SUBMIT", "MEMORY", "THREADS", "INTERFACE", "LOCATION",
		       "DEFAULT");
	}
	error = list_all(&listing, names, settings->device);
	free(names);
	return listing.json ? keep_last(error, report_finish(&listing.report)) : error;
}

const struct command list_command = {
	.name = "list",
	.synopsis = "[--json] [--device NAME]",
	.summary = "list the devices",
	.description =
		"Lists the cards and the embedded device, and says which one is the default.\n"
		"It fails, with the reason, if any of them cannot be opened.\n",
	.examples = "  tessera list\n"
		    "  tessera list --json | jq -r '.devices[].name'\n",
	.options = TAKES(JSON) | TAKES(DEVICE),
	.run = list,
};
