/* SPDX-License-Identifier: MIT */
/* Finding a program's channel. */
#ifndef TOOL_CHANNEL_H
#define TOOL_CHANNEL_H

#include <tessera/program.h>

/* The first of its kind, or NULL. */
static inline const struct tsr_channel_info *channel_find(const struct tsr_program *program,
							  enum tsr_channel_kind kind)
{
	const struct tsr_channel_info *channel;

	for (size_t i = 0; (channel = tsr_program_channel(program, i)); i++) {
		if (channel->kind == kind)
			break;
	}
	return channel;
}

#endif
