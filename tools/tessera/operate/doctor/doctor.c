// SPDX-License-Identifier: MIT
/* tessera doctor. */
#include <stdio.h>
#include <stdlib.h>

#include "bringup/control.h"
#include "command.h"
#include "fault.h"
#include "operate/doctor/checks.h"

/* A cause comes before its effects, so the first fault is the one to fix. */
static const struct {
	const char *name;
	check_fn *run;
	bool for_each_card;
} checks[] = {
	{ "embedded", check_embedded, false },
	{ "cards", check_bus, false },
	{ "kernel", check_kernel, false },
	{ "secure_boot", check_secure_boot, false },
	{ "lockdown", check_lockdown, false },
	{ "module_signing", check_signing, false },
	{ "module", check_module, false },
	{ "firmware", check_firmware, false },
	{ "iommu", check_iommu, true },
	{ "driver", check_driver, true },
	{ "permissions", check_permissions, true },
	{ "default_device", check_default_device, false },
	{ "locked_memory", check_locked_memory, false },
	{ "io_uring", check_io_uring, false },
};

/* The card's PCI ID is also that of QEMU's shared memory. */
static bool is_something_else(const struct function *function)
{
	struct control control;
	struct tsr_error *error;
	bool other;

	if (*function->driver)
		return false;
	error = control_open(&control, function, CONTROL_LOOK);
	other = !error && CONTROL(&control, magic) != TSR_HW_MAGIC;
	tsr_error_destroy(error);
	control_close(&control);
	return other;
}

static struct tsr_error *find_cards(struct exam *exam)
{
	size_t count;

	TRY(functions_find(&exam->cards, &count));
	for (size_t i = 0; i < count; i++) {
		if (!is_something_else(&exam->cards[i]))
			exam->cards[exam->card_count++] = exam->cards[i];
	}
	return NULL;
}

static void examine(struct exam *exam)
{
	for (size_t i = 0; i < COUNT(checks); i++) {
		exam->check = checks[i].name;
		for (size_t n = 0; n < (checks[i].for_each_card ? exam->card_count : 1); n++) {
			exam->card = checks[i].for_each_card ? &exam->cards[n] : NULL;
			checks[i].run(exam);
		}
	}
}

static struct tsr_error *doctor(const struct settings *settings)
{
	struct exam exam = { .json = settings->json };
	struct report *report = &exam.report;
	size_t faults, warnings;

	TRY(find_cards(&exam));
	if (exam.json) {
		report_start(report);
		exam.findings = report_add(report, report->root, "checks", json_object_new_array());
	}
	examine(&exam);
	free(exam.cards);
	faults = exam.tally[VERDICT_FAULT];
	warnings = exam.tally[VERDICT_WARNING];
	if (exam.json) {
		report_add(report, report->root, "ok", json_object_new_boolean(!faults));
		TRY(report_finish(report));
	} else if (!faults) {
		printf("\nPrograms can run on %s%s.\n",
		       exam.card_count ? "every device" : "the embedded device",
		       warnings ? FORMATTED(", despite %zu warning%s", warnings, plural(warnings)) :
				  "");
	}
	return faults ? tsr_error_create(TSR_INVALID, "found %zu fault%s%s", faults, plural(faults),
					 faults > 1 ? "; the first may cause the others" : "") :
			NULL;
}

const struct command doctor_command = {
	.name = "doctor",
	.synopsis = "[--json]",
	.summary = "find what keeps a device from working, and say how to fix it",
	.description =
		"Checks the kernel, module signing, the module, firmware, IOMMU, cards, permissions,\n"
		"the locked-memory limit and io_uring, and changes nothing. It fails if it finds a\n"
		"fault. Having no card is none. Run it as the user who has the trouble.\n",
	.examples = "  tessera doctor\n"
		    "  tessera doctor --json | jq '.checks[] | select(.status != \"ok\")'\n",
	.options = TAKES(JSON),
	.run = doctor,
};
