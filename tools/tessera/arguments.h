/* SPDX-License-Identifier: MIT */
/* Matching the tensors of --arg files to a program's arguments. */
#ifndef TOOL_ARGUMENTS_H
#define TOOL_ARGUMENTS_H

#include <tessera/program.h>

#include "sources.h"

/* Fills @tensors, one for each argument, with views of the right types into @sources. */
struct tsr_error *arguments_bind(const struct tsr_program *program, const struct sources *sources,
				 struct tsr_tensor *tensors);

#endif
