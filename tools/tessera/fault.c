// SPDX-License-Identifier: MIT
/* Passing errors up, with context, to where they are printed. */
#include "fault.h"

#include <stdarg.h>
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
