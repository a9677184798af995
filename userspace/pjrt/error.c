// SPDX-License-Identifier: MIT
/* Errors, and the codes that PJRT knows them by. */
#include "error.h"

#include <limits.h>
#include <string.h>

static const enum pjrt_code codes[] = {
	[TSR_OK] = PJRT_OK,
	[TSR_INVALID] = PJRT_INVALID_ARGUMENT,
	[TSR_UNSUPPORTED] = PJRT_UNIMPLEMENTED,
	[TSR_NOT_FOUND] = PJRT_NOT_FOUND,
	[TSR_DENIED] = PJRT_PERMISSION_DENIED,
	[TSR_NO_MEMORY] = PJRT_RESOURCE_EXHAUSTED,
	[TSR_LIMIT] = PJRT_RESOURCE_EXHAUSTED,
	[TSR_TIMED_OUT] = PJRT_DEADLINE_EXCEEDED,
	[TSR_CANCELLED] = PJRT_CANCELLED,
	[TSR_END_OF_STREAM] = PJRT_OUT_OF_RANGE,
	[TSR_DEVICE_LOST] = PJRT_UNAVAILABLE,
	[TSR_SYSTEM] = PJRT_UNKNOWN,
	[TSR_INTERNAL] = PJRT_INTERNAL,
	[TSR_PEER_FAILED] = PJRT_ABORTED,
};

struct tsr_error *pjrt_make_error(enum pjrt_code code, const char *message, size_t size)
{
	enum tsr_code ours = TSR_SYSTEM;

	for (size_t i = PJRT_COUNT(codes) - 1; i > TSR_OK; i--) {
		if (codes[i] == code)
			ours = (enum tsr_code)i;
	}
	return tsr_error_create(ours, "%.*s", size < INT_MAX ? (int)size : INT_MAX, message);
}

static void destroy(struct pjrt_object_args *args)
{
	tsr_error_destroy(args->object);
}

static void get_message(struct pjrt_list_args *args)
{
	args->items = tsr_error_message(args->object);
	args->count = strlen(args->items);
}

static struct tsr_error *get_code(struct pjrt_int_args *args)
{
	enum tsr_code code = tsr_error_code(args->object);

	args->value = (int)(code < PJRT_COUNT(codes) ? codes[code] : PJRT_UNKNOWN);
	return NULL;
}

static struct tsr_error *visit_no_payloads(struct pjrt_object_args *args)
{
	return NULL;
}

const struct pjrt_entry pjrt_error_entries[] = {
	PJRT_ENTRY(Error_Destroy, destroy),
	PJRT_ENTRY(Error_Message, get_message),
	PJRT_ENTRY(Error_GetCode, get_code),
	PJRT_ENTRY(Error_ForEachPayload, visit_no_payloads),
	{ 0 },
};
