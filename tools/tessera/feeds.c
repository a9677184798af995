// SPDX-License-Identifier: MIT
/* Serving a run's feeds. Each has a thread, since the program may wait on any one of them. */
#include "feeds.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fault.h"
#include "infeed.h"
#include "outfeed.h"
#include "outputs.h"

struct pump {
	const struct tsr_channel_info *channel;
	bool inward;
	size_t first; /* the number of its first tensor, among all that go its way */
	struct infeed infeed;
	struct outfeed outfeed;

	struct tsr_feed *feed;
	struct tsr_event *launch;
	pthread_t thread;
	struct tsr_error *error; /* the thread's, until it is joined */
};

struct tsr_error *feeds_init(struct feeds *feeds, const struct tsr_program *program,
			     const struct cuts *splits, struct role role)
{
	size_t count = tsr_program_info(program)->channel_count;

	feeds->splits = splits;
	feeds->role = role;
	feeds->pumps = calloc(count + 1, sizeof(*feeds->pumps));
	feeds->handles = calloc(count + 1, sizeof(struct tsr_feed *));
	if (!feeds->pumps || !feeds->handles)
		return fault_no_memory();
	for (; feeds->count < count; feeds->count++) {
		const struct tsr_channel_info *channel = tsr_program_channel(program, feeds->count);
		bool inward = channel->kind == TSR_CHANNEL_INFEED;
		size_t *tensors = inward ? &feeds->infed_tensors : &feeds->outfed_tensors;

		if (!inward && channel->kind != TSR_CHANNEL_OUTFEED)
			return tsr_error_create(
				TSR_UNSUPPORTED,
				"the program has a send or recv on channel %" PRId64
				", which needs a callback: launch it through libtessera, with host_calls",
				channel->id);
		feeds->pumps[feeds->count] =
			(struct pump){ .channel = channel, .inward = inward, .first = *tensors };
		*tensors += channel->tensor_count;
	}
	return cuts_check(splits, "split-infeed", feeds->infed_tensors, "infeed tensor");
}

/* Fills @tensors, which has room for as many as the program takes. */
static struct tsr_error *list_inputs(const struct feeds *feeds, const struct sources *sources,
				     struct source *tensors)
{
	size_t given = 0;

	for (size_t i = 0; i < sources->paths->count; i++) {
		if (!sources_is_positional(sources->files[i]))
			return tsr_error_create(
				TSR_INVALID,
				"%s holds named tensors, but those of an infeed have no names: give each its own .npy file",
				sources->paths->items[i]);
		for (size_t n = 0; n < tsr_file_count(sources->files[i]); n++, given++) {
			if (given < feeds->infed_tensors)
				tensors[given] = sources_nth(sources, i, n);
		}
	}
	if (given == feeds->infed_tensors)
		return NULL;
	return tsr_error_create(
		TSR_INVALID,
		"the program's infeed takes %zu tensor%s, but %zu came: give one --infeed for each (tessera inspect lists them)",
		feeds->infed_tensors, plural(feeds->infed_tensors), given);
}

static struct tsr_error *bind_inputs(struct feeds *feeds, const struct sources *sources)
{
	struct source *tensors = calloc(feeds->infed_tensors + 1, sizeof(*tensors));
	struct tsr_error *error =
		tensors ? list_inputs(feeds, sources, tensors) : fault_no_memory();

	for (size_t i = 0; i < feeds->count && !error; i++) {
		struct pump *pump = &feeds->pumps[i];

		if (pump->inward)
			error = infeed_open(&pump->infeed, pump->channel, tensors, pump->first,
					    feeds->splits, feeds->role);
	}
	free(tensors);
	return error;
}

struct tsr_error *feeds_open_inputs(struct feeds *feeds, const struct words *paths)
{
	if (!feeds->infed_tensors && paths->count)
		return tsr_error_create(
			TSR_INVALID,
			"the program has no infeed: pass %s with --arg, or leave it out",
			paths->items[0]);
	TRY(sources_open(&feeds->sources, paths));
	return bind_inputs(feeds, &feeds->sources);
}

struct tsr_error *feeds_share_inputs(struct feeds *feeds, const struct feeds *first)
{
	return bind_inputs(feeds, &first->sources);
}

struct tsr_error *feeds_start_outputs(struct feeds *feeds, bool saved)
{
	size_t part = grid_size(feeds->role.grid) ? feeds->role.participant : WHOLE;

	for (size_t i = 0; i < feeds->count; i++) {
		struct pump *pump = &feeds->pumps[i];

		if (!pump->inward)
			TRY(outfeed_open(&pump->outfeed, pump->channel, pump->first, part, saved));
	}
	return NULL;
}

struct tsr_error *feeds_create(struct feeds *feeds, struct tsr_executable *executable)
{
	size_t made[2] = { 0 };

	for (size_t i = 0; i < feeds->count; i++) {
		struct pump *pump = &feeds->pumps[i];
		struct tsr_feed_options options = { .size = sizeof(options),
						    .index = made[pump->inward]++ };

		TRY(tsr_feed_create(executable, pump->inward ? TSR_INFEED : TSR_OUTFEED, &options,
				    &pump->feed));
		feeds->handles[i] = pump->feed;
	}
	return NULL;
}

static void *run_pump(void *context)
{
	struct pump *pump = context;
	struct tsr_error *error = pump->inward ? infeed_push_all(&pump->infeed, pump->feed) :
						 outfeed_drain(&pump->outfeed, pump->feed);

	/* That is how a feed says that the launch has ended, and the launch itself says how. */
	if (tsr_error_code(error) == TSR_END_OF_STREAM)
		tsr_error_destroy(error);
	else
		pump->error = error;
	if (pump->error)
		tsr_event_cancel(pump->launch);
	tsr_feed_close(pump->feed);
	return NULL;
}

/* The device does not say which infeed it was, so all are named. */
static struct tsr_error *ran_dry(const struct feeds *feeds)
{
	char text[TEXT_SIZE] = "";
	size_t length = 0;

	for (size_t i = 0; i < feeds->count && length < sizeof(text); i++) {
		const struct infeed *infeed = &feeds->pumps[i].infeed;

		if (infeed->path)
			length += snprintf(text + length, sizeof(text) - length,
					   "%sthe %" PRId64 " item%s in %s", length ? " or " : "",
					   infeed->item_count, plural(infeed->item_count),
					   infeed->path);
	}
	return tsr_error_create(TSR_END_OF_STREAM,
				"the infeed ran dry: the program wants more than %s", text);
}

struct tsr_error *feeds_serve(struct feeds *feeds, struct tsr_event *launch)
{
	struct tsr_error *error = NULL, *outcome;
	size_t started;

	for (started = 0; started < feeds->count; started++) {
		struct pump *pump = &feeds->pumps[started];
		int errnum;

		pump->launch = launch;
		errnum = pthread_create(&pump->thread, NULL, run_pump, pump);
		if (errnum) {
			error = tsr_error_create(TSR_SYSTEM, "cannot start a thread: %s",
						 strerror(errnum));
			tsr_event_cancel(launch);
			break;
		}
	}
	outcome = tsr_event_wait(launch, TSR_FOREVER);
	for (size_t i = 0; i < started; i++) {
		struct pump *pump = &feeds->pumps[i];

		/* Items that are left over need not be pushed, even if there is room. */
		if (pump->inward)
			tsr_feed_close(pump->feed);
		pthread_join(pump->thread, NULL);
		error = fault_first_cause(error, pump->error);
	}
	if (tsr_error_code(outcome) == TSR_END_OF_STREAM) {
		tsr_error_destroy(outcome);
		outcome = ran_dry(feeds);
	}
	return fault_first_cause(error, outcome);
}

void feeds_close(struct feeds *feeds)
{
	for (size_t i = 0; i < feeds->count; i++) {
		tsr_feed_destroy(feeds->pumps[i].feed);
		infeed_close(&feeds->pumps[i].infeed);
		outfeed_close(&feeds->pumps[i].outfeed);
	}
	sources_close(&feeds->sources);
	free(feeds->handles);
	free(feeds->pumps);
}
