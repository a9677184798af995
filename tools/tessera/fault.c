// SPDX-License-Identifier: MIT
/* Passing errors up, with context, to where they are printed. */
#include "fault.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

struct tsr_error *fault_explain(struct tsr_error *error, const char *format, ...)
{
	struct tsr_error *explained;
	char *context;
	va_list args;
	int length;

	if (!error)
		return NULL;
	va_start(args, format);
	length = vasprintf(&context, format, args);
	va_end(args);
	if (length < 0)
		return error;
	explained = tsr_error_create(tsr_error_code(error), "%s: %s", context,
				     tsr_error_message(error));
	tsr_error_destroy(error);
	free(context);
	return explained;
}

/* What fails cancels the work beside it, and fails its peers. Those errors say less. */
static int weight(const struct tsr_error *error)
{
	switch (tsr_error_code(error)) {
	case TSR_OK:
		return 0;
	case TSR_CANCELLED:
		return 1;
	case TSR_PEER_FAILED:
		return 2;
	default:
		return 3;
	}
}

struct tsr_error *fault_first_cause(struct tsr_error *first, struct tsr_error *second)
{
	bool better = weight(second) > weight(first);

	tsr_error_destroy(better ? first : second);
	return better ? second : first;
}

struct tsr_error *fault_no_memory(void)
{
	return tsr_error_create(TSR_NO_MEMORY, "out of host memory");
}

void fault_print(struct tsr_error *error)
{
	fflush(stdout);
	fprintf(stderr, "tessera: %s\n", tsr_error_message(error));
	tsr_error_destroy(error);
}
