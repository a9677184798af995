/* SPDX-License-Identifier: MIT */
/* tessera top on a terminal. */
#ifndef TOOL_OPERATE_SCREEN_H
#define TOOL_OPERATE_SCREEN_H

#include "operate/usage.h"

/* Returns false, with nothing changed, unless standard output is a terminal that can be drawn on. */
bool screen_open(void);

/* Shows @usage, and updates it every so many @seconds, until the user quits. Closes the screen. */
struct tsr_error *screen_run(struct usage *usage, const char *only, double seconds);

#endif
