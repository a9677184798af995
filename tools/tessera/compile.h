/* SPDX-License-Identifier: MIT */
/* Compiling the program that a command line names. */
#ifndef TOOL_COMPILE_H
#define TOOL_COMPILE_H

#include <tessera/program.h>

#include "command.h"

struct tsr_error *compile_program(const struct settings *settings, struct tsr_program **program);

#endif
