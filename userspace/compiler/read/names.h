/* SPDX-License-Identifier: MIT */
/* Looking up the names in a program: of operations, element types, values and aliases. */
#ifndef TSR_COMPILER_READ_NAMES_H
#define TSR_COMPILER_READ_NAMES_H

#include "compiler/read/node.h"

/* Returns the record for @name, which begins with its span, making a zeroed one if there is none. */
void *tsr_name_record(struct tsr_module *module, struct tsr_table *table, struct tsr_span name,
		      size_t size);

/* @cache starts zeroed. Raises at @where if there is no such operation. */
enum tsr_opcode tsr_name_opcode(struct tsr_module *module, struct tsr_table *cache,
				struct tsr_span name, const struct tsr_location *where);

/* Raises at the module's cursor if Tessera has no such type. */
enum tsr_type tsr_name_element(struct tsr_module *module, struct tsr_span name);

#endif
