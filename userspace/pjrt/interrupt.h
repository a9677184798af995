/* SPDX-License-Identifier: MIT */
/*
 * Ctrl-C. JAX raises KeyboardInterrupt from a wait, but PJRT has no way to stop the work that it
 * waited for. So the plugin listens in on SIGINT, and cancels what then stays stuck.
 */
#ifndef TSR_PJRT_INTERRUPT_H
#define TSR_PJRT_INTERRUPT_H

#include "abi.h"

/* Reads TESSERA_INTERRUPT_SECONDS. */
struct tsr_error *pjrt_interrupt_configure(void);

/* Starts listening, or goes back to it if the program has installed its handler again. */
void pjrt_interrupt_listen(void);

#endif
