// SPDX-License-Identifier: MIT
/* Telling the host what happens: the log, the card's state, and last words. */
#include "ports/riscv/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "ports/riscv/machine.h"

#define MAX_LINE 160

/* The host reads the control page in the opposite order to these stores, with its own barriers. */
#define PUBLISH(field, value) \
	__atomic_store_n(&tsr_machine_control()->field, value, __ATOMIC_SEQ_CST)

void tsr_log(const char *format, ...)
{
	char *ring = (char *)tsr_machine_control() + TSR_HW_LOG_OFFSET;
	uint32_t written = tsr_machine_control()->log_written;
	uint64_t microseconds = tsr_machine_now() / 1000;
	char line[MAX_LINE];
	va_list args;
	int length;

	length = snprintf(line, sizeof(line), "%" PRIu64 ".%06" PRIu64 " ", microseconds / 1000000,
			  microseconds % 1000000);
	va_start(args, format);
	length += vsnprintf(line + length, sizeof(line) - length, format, args);
	va_end(args);
	if (length >= MAX_LINE)
		length = MAX_LINE - 1;
	line[length++] = '\n';

	for (int i = 0; i < length; i++) {
		ring[written++ % TSR_HW_LOG_SIZE] = line[i];
		tsr_machine_put(line[i]);
	}
	PUBLISH(log_written, written);
}

void tsr_report_state(enum tsr_hw_state state)
{
	PUBLISH(state, state);
}

void tsr_report_failure(enum tsr_hw_failure failure)
{
	PUBLISH(failure, failure);
	PUBLISH(state, TSR_HW_STATE_FAILED);
	tsr_machine_interrupt();
	for (;;)
		tsr_machine_sleep(tsr_machine_now() + 1000000000);
}

void tsr_report_trap(uint64_t return_address, uint64_t stack)
{
	static const char *const causes[] = {
		"misaligned instruction", "instruction access fault",
		"illegal instruction",	  "breakpoint",
		"misaligned load",	  "load access fault",
		"misaligned store",	  "store access fault",
	};
	uint64_t cause = TSR_CSR_READ("mcause");

	tsr_log("crash: %s: mcause=%" PRIu64 " pc=0x%" PRIx64 " mtval=0x%" PRIx64 " ra=0x%" PRIx64
		" sp=0x%" PRIx64,
		cause < sizeof(causes) / sizeof(causes[0]) ? causes[cause] : "exception", cause,
		TSR_CSR_READ("mepc"), TSR_CSR_READ("mtval"), return_address, stack);
	tsr_report_failure(TSR_HW_FAILURE_CRASH);
}
