/* SPDX-License-Identifier: MIT */
/* Writing a module as text that tsr_module_read() accepts. */
#ifndef TSR_COMPILER_IR_PRINT_H
#define TSR_COMPILER_IR_PRINT_H

#include <stdio.h>

#include "compiler/ir/ir.h"

struct tsr_print_options {
	bool origins; /* print each operation's place in the user's source */

	/*
	 * Optional, and called for each constant that is not a splat. If it returns a number N that
	 * is not negative, the caller keeps the elements, and the text has dense_resource<blobN>.
	 */
	int64_t (*keep_blob)(void *context, const struct tsr_literal *literal);
	void *context;
};

/* @options may be NULL. Renumbers the values, as tsr_module_number() does. */
struct tsr_error *tsr_module_print(struct tsr_module *module,
				   const struct tsr_print_options *options, FILE *out);

#endif
