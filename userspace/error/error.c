// SPDX-License-Identifier: MIT
/* The error object: a code and a message. */
#include "error/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_OPTIONS_SIZE 4096

struct tsr_error {
	enum tsr_code code;
	char *message;
};

static struct tsr_error no_memory = { TSR_NO_MEMORY, "out of host memory" };

struct tsr_error *tsr_error_no_memory(void)
{
	return &no_memory;
}

struct tsr_error *tsr_error_vcreate(enum tsr_code code, const char *format, va_list args)
{
	struct tsr_error *error = malloc(sizeof(*error));

	if (!error || vasprintf(&error->message, format, args) < 0) {
		free(error);
		return &no_memory;
	}
	error->code = code;
	return error;
}

struct tsr_error *tsr_error_create(enum tsr_code code, const char *format, ...)
{
	struct tsr_error *error;
	va_list args;

	va_start(args, format);
	error = tsr_error_vcreate(code, format, args);
	va_end(args);
	return error;
}

TSR_PRINTF(3, 0)
static struct tsr_error *with_cause(enum tsr_code code, const char *cause, const char *format,
				    va_list args)
{
	struct tsr_error *error;
	char *context;

	if (vasprintf(&context, format, args) < 0)
		return &no_memory;
	error = tsr_error_create(code, "%s: %s", context, cause);
	free(context);
	return error;
}

static enum tsr_code code_of_errno(int errnum)
{
	switch (errnum) {
	case ENOENT:
		return TSR_NOT_FOUND;
	case EACCES:
	case EPERM:
		return TSR_DENIED;
	case ENOMEM:
		return TSR_NO_MEMORY;
	case ETIME:
	case ETIMEDOUT:
		return TSR_TIMED_OUT;
	case ECANCELED:
		return TSR_CANCELLED;
	default:
		return TSR_SYSTEM;
	}
}

struct tsr_error *tsr_error_from_errno(int errnum, const char *format, ...)
{
	struct tsr_error *error;
	char text[128];
	va_list args;

	va_start(args, format);
	error = with_cause(code_of_errno(errnum), strerror_r(errnum, text, sizeof(text)), format,
			   args);
	va_end(args);
	return error;
}

struct tsr_error *tsr_error_wrap(struct tsr_error *error, const char *format, ...)
{
	struct tsr_error *wrapped;
	va_list args;

	if (!error)
		return NULL;
	va_start(args, format);
	wrapped = with_cause(error->code, error->message, format, args);
	va_end(args);
	if (wrapped == &no_memory)
		return error;
	tsr_error_destroy(error);
	return wrapped;
}

struct tsr_error *tsr_error_clone(const struct tsr_error *error)
{
	return error ? tsr_error_create(error->code, "%s", error->message) : NULL;
}

enum tsr_code tsr_error_code(const struct tsr_error *error)
{
	return error ? error->code : TSR_OK;
}

const char *tsr_error_message(const struct tsr_error *error)
{
	return error ? error->message : "success";
}

void tsr_error_destroy(struct tsr_error *error)
{
	if (!error || error == &no_memory)
		return;
	free(error->message);
	free(error);
}

struct tsr_error *tsr_options_copy(void *ours, size_t size, const void *theirs, const char *name)
{
	const unsigned char *bytes = theirs;
	size_t stated;

	memset(ours, 0, size);
	if (!theirs)
		return NULL;
	memcpy(&stated, theirs, sizeof(stated));
	if (stated < sizeof(stated) || stated > MAX_OPTIONS_SIZE)
		return tsr_error_create(TSR_INVALID, "%s.size is %zu: set it to sizeof(struct %s)",
					name, stated, name);
	for (size_t i = size; i < stated; i++) {
		if (bytes[i])
			return tsr_error_create(
				TSR_UNSUPPORTED,
				"%s sets a field at byte %zu that this libtessera lacks: upgrade it",
				name, i);
	}
	memcpy(ours, theirs, stated < size ? stated : size);
	return NULL;
}
