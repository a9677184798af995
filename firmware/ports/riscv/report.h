/* SPDX-License-Identifier: MIT */
/* Telling the host what happens: the log, the card's state, and last words. */
#ifndef TSR_PORTS_RISCV_REPORT_H
#define TSR_PORTS_RISCV_REPORT_H

#include <stdint.h>

#include <tessera/hw.h>

/* Adds a line, with the time, to the log in the control page and to the serial port. */
void tsr_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

void tsr_report_state(enum tsr_hw_state state);
/* Marks the card as failed, interrupts the host, and waits for a reset. */
_Noreturn void tsr_report_failure(enum tsr_hw_failure failure);
/* For start.S, on any exception. It gives the registers ra and sp as they were. */
_Noreturn void tsr_report_trap(uint64_t return_address, uint64_t stack);

#endif
