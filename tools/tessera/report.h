/* SPDX-License-Identifier: MIT */
/* The object that --json prints. */
#ifndef TOOL_REPORT_H
#define TOOL_REPORT_H

#include <json.h>
#include <stdbool.h>
#include <stdint.h>

#include <tessera/error.h>

/* Building it goes on after a failed allocation, which is reported once, at the end. */
struct report {
	json_object *root;
	bool incomplete;
	bool one_line; /* for one of a series */
};

void report_start(struct report *report);

/* Adds a new @value to an object, or with a NULL @key to an array. Returns it, or NULL. */
json_object *report_add(struct report *report, json_object *parent, const char *key,
			json_object *value);

/* Adds a number with so many @decimals, or null for NaN. */
void report_add_number(struct report *report, json_object *parent, const char *key, double value,
		       int decimals);

void report_add_count(struct report *report, json_object *parent, const char *key, uint64_t count);

/* Adds a string, whatever its @bytes are. */
void report_add_text(struct report *report, json_object *parent, const char *key,
		     const char *bytes);

/* Prints it and frees it. */
struct tsr_error *report_finish(struct report *report);

/* The same, but to a file that appears whole or not at all. */
struct tsr_error *report_save(struct report *report, const char *path);

#endif
