// SPDX-License-Identifier: MIT
/* The self-test's ladder: what the rungs share. */
#include "bringup/ladder.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "bench/timing.h"
#include "bringup/kernel_log.h"
#include "fault.h"

#define POLL_US 1000

#define FORMAT_INTO(text, format)                            \
	do {                                                 \
		va_list args;                                \
		va_start(args, format);                      \
		vsnprintf(text, sizeof(text), format, args); \
		va_end(args);                                \
	} while (0)

struct tsr_error *ladder_pass(struct ladder *ladder, const char *format, ...)
{
	FORMAT_INTO(ladder->detail, format);
	return NULL;
}

struct tsr_error *ladder_skip(struct ladder *ladder, const char *format, ...)
{
	FORMAT_INTO(ladder->detail, format);
	ladder->skipped = true;
	return NULL;
}

void ladder_look_at(struct ladder *ladder, const char *format, ...)
{
	FORMAT_INTO(ladder->look_at, format);
}

void ladder_progress(const struct ladder *ladder, double share)
{
	if (!ladder->shows_progress)
		return;
	printf("%-10s %3.0f%%\r", ladder->rung->name, 100 * share);
	fflush(stdout);
}

int64_t ladder_patience_ns(const struct ladder *ladder)
{
	return (int64_t)(ladder->patience * 1000 * MILLISECOND);
}

struct tsr_error *ladder_await_change(struct ladder *ladder, uint32_t offset, uint32_t value)
{
	int64_t deadline = timing_now_ns() + ladder_patience_ns(ladder);

	for (;; usleep(POLL_US)) {
		/* The clock comes first, so that the card gets one look after we were held up. */
		bool late = timing_now_ns() > deadline;

		TRY(control_refresh(&ladder->control));
		if (control_read(&ladder->control, offset) != value)
			return NULL;
		if (late)
			return tsr_error_create(TSR_TIMED_OUT, "%s has stayed at %s for %g s",
						register_at(offset)->name, DECODED(offset, value),
						ladder->patience);
	}
}

struct tsr_error *ladder_check_resets(const struct ladder *ladder)
{
	const char *words;

	if (!*ladder->function.node ||
	    function_number(&ladder->function, "counters/resets") == ladder->resets)
		return NULL;
	words = kernel_log_last(&ladder->function, TEXT_ROOM);
	return *words ? BROKEN("the driver says \"%s\"", words) :
			BROKEN("the driver has reset the card, and the kernel log says why");
}
