/* SPDX-License-Identifier: MIT */
/* Keeping a dictionary whose meaning is its author's own: the attributes of a composite. */
#ifndef TSR_COMPILER_READ_ENTRIES_H
#define TSR_COMPILER_READ_ENTRIES_H

#include "compiler/read/node.h"

/* Keeps numbers, strings, and lists and vectors of them: all of @dictionary, or else nothing. */
struct tsr_entries tsr_node_entries(struct tsr_module *module, const struct tsr_node *dictionary);

#endif
