/* SPDX-License-Identifier: MIT */
/* Ending the process at once and tidily, on Ctrl-C or a time-out, whatever it is doing. */
#ifndef TOOL_WATCHDOG_H
#define TOOL_WATCHDOG_H

#include <tessera/error.h>

/* Call it before any other thread starts. With @seconds of 0 it watches only for signals. */
struct tsr_error *watchdog_start(double seconds);

/* Names what is being done, for the message. With NULL, the work is done and cannot time out. */
void watchdog_phase(const char *phase);

#endif
