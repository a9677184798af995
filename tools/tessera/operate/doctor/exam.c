// SPDX-License-Identifier: MIT
/* Showing a finding of tessera doctor, as text or JSON. */
#include "operate/doctor/exam.h"

#include <stdio.h>
#include <string.h>

static const struct {
	const char *word, *colour;
} verdicts[VERDICT_COUNT] = {
	[VERDICT_OK] = { "ok", "\033[32m" },
	[VERDICT_NOTE] = { "note", "\033[36m" },
	[VERDICT_WARNING] = { "warning", "\033[33m" },
	[VERDICT_FAULT] = { "fault", "\033[1;31m" },
};

static void print(const struct exam *exam, enum verdict verdict, const char *detail,
		  const char *fix)
{
	const struct function *card = exam->card;
	bool colour = text_may_colour();

	printf("%s%-8s%s %-14s ", colour ? verdicts[verdict].colour : "", verdicts[verdict].word,
	       colour ? "\033[0m" : "", exam->check);
	if (card)
		printf("%s: ", *card->node ? card->node : card->address);
	puts(PRINTABLE(detail));
	if (fix)
		printf("%23s %s\n",
		       verdict == VERDICT_NOTE ? "if needed:" : "fix:", PRINTABLE(fix));
}

void exam_find(struct exam *exam, enum verdict verdict, const char *detail, const char *fix)
{
	struct report *report = &exam->report;
	json_object *row;

	exam->tally[verdict]++;
	if (!exam->json) {
		print(exam, verdict, detail, fix);
		return;
	}
	row = report_add(report, exam->findings, NULL, json_object_new_object());
	report_add_text(report, row, "name", exam->check);
	if (exam->card)
		report_add_text(report, row, "location", exam->card->address);
	report_add_text(report, row, "status", verdicts[verdict].word);
	report_add_text(report, row, "detail", detail);
	if (fix)
		report_add_text(report, row, "fix", fix);
}
