// SPDX-License-Identifier: MIT
/* tessera selftest: choosing a device, climbing its ladder, and saying how that went. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bringup/kernel_log.h"
#include "bringup/ladder.h"
#include "bringup/naming.h"
#include "command.h"
#include "fault.h"
#include "report.h"

#define DEFAULT_PATIENCE 10
#define EMBEDDED "embedded"

enum result {
	PASSED,
	SKIPPED,
	FAILED,
	NOT_REACHED,
	NUM_RESULTS
};

static const struct {
	const char *word, *in_json, *colour;
} results[NUM_RESULTS] = {
	[PASSED] = { "passed", "passed", "\033[32m" },
	[SKIPPED] = { "skipped", "skipped", "\033[33m" },
	[FAILED] = { "failed", "failed", "\033[1;31m" },
	[NOT_REACHED] = { "not reached", "not_reached", "" },
};

struct climb {
	struct ladder ladder;
	struct tsr_error *broken;
	int counts[NUM_RESULTS];
	bool json, coloured;
	struct report report;
	json_object *rungs;
};

static void tell(struct climb *climb, const char *name, enum result result, const char *detail)
{
	struct report *report = &climb->report;
	json_object *row;

	climb->counts[result]++;
	if (!climb->json) {
		if (result != NOT_REACHED)
			printf("%-10s %s%-8s%s %s\n", name,
			       climb->coloured ? results[result].colour : "", results[result].word,
			       climb->coloured ? "\033[0m" : "", detail);
		fflush(stdout);
		return;
	}
	row = report_add(report, climb->rungs, NULL, json_object_new_object());
	report_add_text(report, row, "name", name);
	report_add_text(report, row, "status", results[result].in_json);
	report_add_text(report, row, "detail", detail);
	if (result == FAILED)
		report_add_text(report, row, "look_at", climb->ladder.look_at);
}

static void step(struct climb *climb, const struct rung *rung)
{
	struct ladder *ladder = &climb->ladder;
	struct tsr_error *error;

	ladder->rung = rung;
	ladder->skipped = false;
	*ladder->detail = '\0';
	ladder_look_at(ladder, "%s", rung->look_at);
	ladder_progress(ladder, 0);
	error = rung->climb(ladder);
	if (!error) {
		tell(climb, rung->name, ladder->skipped ? SKIPPED : PASSED, ladder->detail);
		return;
	}
	if (tsr_error_code(error) == TSR_DEVICE_LOST && *ladder->function.node) {
		const char *words = kernel_log_last(&ladder->function, TEXT_ROOM);

		ladder_look_at(ladder, "the core dump (tessera dump) and the kernel log%s%s",
			       *words ? ", where the driver last said: " : "", words);
	}
	tell(climb, rung->name, FAILED, tsr_error_message(error));
	climb->broken = tsr_error_create(
		tsr_error_code(error), "the rung \"%s\" failed: %s\nLook at %s.%s", rung->name,
		tsr_error_message(error), ladder->look_at,
		tsr_error_code(error) == TSR_TIMED_OUT ? "\nGive a slow card a longer --wait." :
							 "");
	tsr_error_destroy(error);
}

static void climb_rungs(struct climb *climb, const struct rung *rung)
{
	for (; rung->name; rung++) {
		if (climb->broken)
			tell(climb, rung->name, NOT_REACHED, "");
		else
			step(climb, rung);
	}
}

/* Sets the ladder's name, and its function unless the device is embedded. */
static struct tsr_error *choose(struct ladder *ladder, const char *name, const char **note)
{
	struct tsr_error *error;

	ladder->name = name;
	*note = "";
	if (name && naming_is_embedded(name))
		return NULL;
	error = function_choose(name && *name ? name : NULL, &ladder->function);
	ladder->name = ladder->function.node;
	if (tsr_error_code(error) != TSR_NOT_FOUND)
		return error;
	tsr_error_destroy(error);
	ladder->name = EMBEDDED;
	*note = ", since there is no card on the PCI bus";
	return NULL;
}

static void begin(struct climb *climb, const char *note)
{
	const char *name = climb->ladder.name, *address = climb->ladder.function.address;
	struct report *report = &climb->report;

	if (!climb->json) {
		printf("Testing %s%s%s%s\n", name, *name && *address ? " at " : "", address, note);
		return;
	}
	report_start(report);
	report_add_text(report, report->root, "device", name);
	report_add_text(report, report->root, "location", address);
	climb->rungs = report_add(report, report->root, "rungs", json_object_new_array());
}

static struct tsr_error *end(struct climb *climb)
{
	struct report *report = &climb->report;
	struct tsr_error *error = NULL;

	if (climb->json) {
		report_add(report, report->root, "ok", json_object_new_boolean(!climb->broken));
		error = report_finish(report);
	} else {
		for (int result = 0; result < NUM_RESULTS; result++) {
			if (climb->counts[result] || result == PASSED)
				printf("%s%d %s", result ? ", " : "", climb->counts[result],
				       results[result].word);
		}
		putchar('\n');
	}
	if (error && climb->broken)
		fault_print(error);
	return climb->broken ?: error;
}

static struct tsr_error *selftest(const struct settings *settings)
{
	bool terminal = !settings->json && isatty(STDOUT_FILENO);
	struct climb climb = {
		.ladder = { .patience = settings->wait ?: DEFAULT_PATIENCE,
			    .full = settings->full,
			    .session.fd = -1,
			    .shows_progress = terminal },
		.json = settings->json,
		.coloured = terminal && text_may_colour(),
	};
	struct ladder *ladder = &climb.ladder;
	const char *name = naming_resolve(settings->device ?: getenv("TESSERA_DEVICE"), TEXT_ROOM);
	const char *note;

	TRY(choose(ladder, name, &note));
	begin(&climb, note);
	if (*ladder->function.address) {
		ladder->resets = function_number(&ladder->function, "counters/resets");
		climb_rungs(&climb, bare_rungs);
		climb_rungs(&climb, driver_rungs);
	}
	climb_rungs(&climb, runtime_rungs);

	tsr_device_close(ladder->device);
	session_close(&ladder->session);
	control_close(&ladder->control);
	tsr_error_destroy(ladder->no_control);
	return end(&climb);
}

const struct command selftest_command = {
	.name = "selftest",
	.synopsis = "[--json] [--full] [--wait SECONDS] [--device NAME]",
	.summary = "test a device from the bus up, and stop at the first fault",
	.description =
		"Climbs from configuration space to each engine, stops at the first broken rung,\n"
		"and says what to look at. The lower rungs need root. If no driver is bound, it\n"
		"resets the card and overwrites its memory; otherwise other programs may run on.\n"
		"With no card, it tests the embedded device. NAME may also be a PCI address.\n",
	.examples = "  tessera selftest\n"
		    "  tessera selftest --device 01:00.0 --full --wait 120\n"
		    "  tessera selftest --json | jq '.rungs[]'\n",
	.options = TAKES(FULL) | TAKES(WAIT) | TAKES(DEVICE) | TAKES(JSON),
	.run = selftest,
};
