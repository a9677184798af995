/* SPDX-License-Identifier: MIT */
/* What the checks of tessera doctor know of the machine, and how they say what they find. */
#ifndef TOOL_DOCTOR_EXAM_H
#define TOOL_DOCTOR_EXAM_H

#include "bringup/function.h"
#include "report.h"
#include "text.h"

enum verdict {
	VERDICT_OK,
	VERDICT_NOTE, /* nothing is wrong with the machine as it is used now */
	VERDICT_WARNING,
	VERDICT_FAULT,
	VERDICT_COUNT,
};

struct exam {
	struct function *cards; /* and what only root could tell from one */
	size_t card_count;

	const char *check;
	const struct function *card; /* under examination, or NULL for the host */
	size_t tally[VERDICT_COUNT];
	struct report report;
	json_object *findings;
	bool json;
};

/* @fix is NULL only for what is ok, or a note. */
void exam_find(struct exam *exam, enum verdict verdict, const char *detail, const char *fix);

/* For what stops a card from working, and so does no harm to a machine that has none. */
static inline enum verdict exam_if_card(const struct exam *exam, enum verdict verdict)
{
	return exam->card_count ? verdict : VERDICT_NOTE;
}

#endif
