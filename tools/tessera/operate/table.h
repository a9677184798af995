/* SPDX-License-Identifier: MIT */
/* The lines that tessera top shows, on a screen or in a file. */
#ifndef TOOL_OPERATE_TABLE_H
#define TOOL_OPERATE_TABLE_H

#include "operate/usage.h"

enum line_style {
	LINE_PLAIN,
	LINE_HEADING,
	LINE_BUSY,
	LINE_ALERT,
};

/* @text is safe for a terminal of the user's locale. */
typedef void table_line_fn(enum line_style style, const char *text);

void table_show(const struct usage *usage, table_line_fn *show);

/* The processes alone, if there are any, after an empty line. */
void table_show_processes(const struct usage *usage, table_line_fn *show);

/* Prints a line to standard output, with no style. */
table_line_fn table_print;

#endif
