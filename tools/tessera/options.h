/* SPDX-License-Identifier: MIT */
/* Reading a subcommand's options, and describing them. */
#ifndef TOOL_OPTIONS_H
#define TOOL_OPTIONS_H

#include "command.h"

/* argv[0] is skipped. An error is a usage error. After --help, it sets @help and reads no more. */
struct tsr_error *options_parse(const struct command *command, int argc, char **argv,
				struct settings *settings, bool *help);
void options_free(struct settings *settings);

void options_print_help(const struct command *command);

#endif
