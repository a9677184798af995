// SPDX-License-Identifier: MIT
/* The object that --json prints. */
#include "report.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <tessera/file.h>

#include "fault.h"
#include "text.h"

void report_start(struct report *report)
{
	report->root = json_object_new_object();
	report->incomplete = !report->root;
	report->one_line = false;
}

json_object *report_add(struct report *report, json_object *parent, const char *key,
			json_object *value)
{
	if (parent && value &&
	    (key ? json_object_object_add(parent, key, value) :
		   json_object_array_add(parent, value)) == 0)
		return value;
	json_object_put(value);
	report->incomplete = true;
	return NULL;
}

void report_add_number(struct report *report, json_object *parent, const char *key, double value,
		       int decimals)
{
	char text[64];

	snprintf(text, sizeof(text), "%.*f", decimals, value);
	if (isfinite(value))
		report_add(report, parent, key, json_object_new_double_s(value, text));
	else if (!parent || json_object_object_add(parent, key, NULL))
		report->incomplete = true;
}

void report_add_count(struct report *report, json_object *parent, const char *key, uint64_t count)
{
	report_add(report, parent, key, json_object_new_uint64(count));
}

void report_add_text(struct report *report, json_object *parent, const char *key, const char *bytes)
{
	report_add(report, parent, key, json_object_new_string(text_as_utf8(bytes, TEXT_ROOM)));
}

/* It lasts as long as the report; NULL if memory has run out. */
static const char *text_of(const struct report *report)
{
	int style = report->one_line ? 0 : JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED;

	if (report->incomplete)
		return NULL;
	return json_object_to_json_string_ext(report->root, style | JSON_C_TO_STRING_NOSLASHESCAPE);
}

struct tsr_error *report_finish(struct report *report)
{
	const char *text = text_of(report);
	struct tsr_error *error = text ? NULL : fault_no_memory();

	if (text)
		puts(text);
	json_object_put(report->root);
	return error;
}

/* As a tensor of bytes, since that is the library's way to replace a file in one step. */
static struct tsr_error *save_bytes(const char *path, char *bytes, int64_t length)
{
	struct tsr_shape *shape;
	struct tsr_error *error;

	TRY(tsr_shape_create(TSR_U8, 1, &length, &shape));
	error = tsr_file_save_packed(path, shape,
				     &(struct tsr_tensor){ bytes, TSR_U8, 1, &length, NULL });
	tsr_shape_destroy(shape);
	return error;
}

struct tsr_error *report_save(struct report *report, const char *path)
{
	const char *text = text_of(report);
	struct tsr_error *error;
	char *line;
	int length = text ? asprintf(&line, "%s\n", text) : -1;

	json_object_put(report->root);
	if (length < 0)
		return fault_no_memory();
	error = save_bytes(path, line, length);
	free(line);
	return error;
}
