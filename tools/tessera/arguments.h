/* SPDX-License-Identifier: MIT */
/* Matching the tensors of --arg files to a program's arguments. */
#ifndef TOOL_ARGUMENTS_H
#define TOOL_ARGUMENTS_H

#include <tessera/program.h>

#include "cut.h"
#include "sources.h"

/* A view into a file, and how it gives each device a tensor of the right type. */
struct argument {
	struct tsr_tensor whole;
	struct cut cut;
};

/* Fills @arguments, which has room for all of the program's. */
struct tsr_error *arguments_bind(const struct tsr_program *program, const struct sources *sources,
				 const struct cuts *splits, struct grid grid,
				 struct argument *arguments);

#endif
