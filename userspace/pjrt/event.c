// SPDX-License-Identifier: MIT
/* Events that several owners can share. */
#include "event.h"

#include <stdlib.h>

#include "error.h"

struct listener {
	pjrt_ready_fn *callback;
	void *context;
	bool quiet;
};

struct pjrt_event *pjrt_event_create(void)
{
	struct pjrt_event *event = malloc(sizeof(*event));

	if (event)
		*event = (struct pjrt_event){ .references = 1 };
	return event;
}

struct pjrt_event *pjrt_event_succeeded(void)
{
	static struct pjrt_event succeeded = { .references = 1 };

	return pjrt_event_retain(&succeeded);
}

struct pjrt_event *pjrt_event_retain(struct pjrt_event *event)
{
	if (event)
		atomic_fetch_add(&event->references, 1);
	return event;
}

void pjrt_event_release(struct pjrt_event *event)
{
	if (!event || atomic_fetch_sub(&event->references, 1) > 1)
		return;
	tsr_event_destroy(event->event);
	tsr_error_destroy(event->error);
	free(event);
}

static bool has_ended(const struct pjrt_event *event)
{
	return !event->event || tsr_event_is_done(event->event);
}

static struct tsr_error *unless_quiet(struct tsr_error *error, bool quiet)
{
	if (!quiet)
		return error;
	tsr_error_destroy(error);
	return NULL;
}

struct tsr_error *pjrt_event_outcome(const struct pjrt_event *event)
{
	if (event->error)
		return tsr_error_create(tsr_error_code(event->error), "%s",
					tsr_error_message(event->error));
	return event->event ?
		       unless_quiet(tsr_event_wait(event->event, TSR_FOREVER), event->quiet) :
		       NULL;
}

static struct tsr_error *destroy(struct pjrt_object_args *args)
{
	pjrt_event_release(args->object);
	return NULL;
}

static struct tsr_error *is_ready(struct pjrt_bool_args *args)
{
	args->value = has_ended(args->object);
	return NULL;
}

static struct tsr_error *await(struct pjrt_object_args *args)
{
	return pjrt_event_outcome(args->object);
}

static void tell_listener(void *context, struct tsr_error *error)
{
	struct listener listener = *(struct listener *)context;

	free(context);
	listener.callback(unless_quiet(error, listener.quiet), listener.context);
}

static struct tsr_error *on_ready(struct pjrt_on_ready_args *args)
{
	struct listener *listener;
	struct tsr_error *error;

	if (has_ended(args->event)) {
		args->callback(pjrt_event_outcome(args->event), args->context);
		return NULL;
	}
	listener = malloc(sizeof(*listener));
	if (!listener)
		return pjrt_no_memory();
	*listener = (struct listener){ args->callback, args->context, args->event->quiet };
	/* The callback may destroy the event before this call has returned. */
	pjrt_event_retain(args->event);
	error = tsr_event_notify(args->event->event, tell_listener, listener);
	pjrt_event_release(args->event);
	if (error)
		free(listener);
	return error;
}

const struct pjrt_entry pjrt_event_entries[] = {
	PJRT_ENTRY(Event_Destroy, destroy),  PJRT_ENTRY(Event_IsReady, is_ready),
	PJRT_ENTRY(Event_Error, await),	     PJRT_ENTRY(Event_Await, await),
	PJRT_ENTRY(Event_OnReady, on_ready), { 0 },
};
