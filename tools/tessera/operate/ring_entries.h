/* SPDX-License-Identifier: MIT */
/* The commands and completions of a core dump, in words. Each call prints part of a line. */
#ifndef TOOL_OPERATE_RING_ENTRIES_H
#define TOOL_OPERATE_RING_ENTRIES_H

#include "operate/core_dump.h"

/* Its operation and its operands, but not its queue. */
void entry_print_operation(const struct record *command);

void entry_print_command(const struct record *command);
void entry_print_completion(const struct record *completion);
void entry_print_status(uint64_t status);

#endif
