// SPDX-License-Identifier: MIT
/* Feeding a program from --infeed files, on a thread of its own. */
#include "infeed.h"

#include <inttypes.h>
#include <stdlib.h>

#include "channel.h"
#include "fault.h"
#include "view.h"

/* Takes off the first axis, which counts the items. */
static struct tsr_tensor first_item(const struct tsr_tensor *all)
{
	return (struct tsr_tensor){ all->data, all->type, all->rank - 1, all->dims + 1,
				    all->strides ? all->strides + 1 : NULL };
}

static struct tsr_error *add_tensor(struct infeed *infeed, size_t index,
				    const struct source *source)
{
	struct tsr_tensor wanted = view_of(infeed->channel->shapes[index], NULL), all;
	struct tsr_tensor *item = &infeed->item[index];

	TRY(tsr_file_tensor(source->file, source->index, wanted.type, &all));
	if (all.rank)
		*item = first_item(&all);
	if (!all.rank || !view_same_type(item, &wanted))
		return tsr_error_create(
			TSR_INVALID,
			"infeed tensor %zu must be items of %s, stacked on a new first axis, but %s holds %s",
			index, TYPE_TEXT(&wanted), SOURCE_TEXT(source), TYPE_TEXT(&all));
	if (index && all.dims[0] != infeed->item_count)
		return tsr_error_create(
			TSR_INVALID,
			"every --infeed must have as many items as the first, %" PRId64
			", but %s has %" PRId64,
			infeed->item_count, SOURCE_TEXT(source), all.dims[0]);
	infeed->item_count = all.dims[0];
	infeed->steps[index] = all.strides ? all.strides[0] : (int64_t)view_size(&all, 1);
	return NULL;
}

static struct tsr_error *check_count(const struct infeed *infeed)
{
	size_t wanted = infeed->channel->tensor_count, given = 0;

	for (size_t i = 0; i < infeed->sources.paths->count; i++) {
		if (!sources_is_positional(infeed->sources.files[i]))
			return tsr_error_create(
				TSR_INVALID,
				"%s holds named tensors, but those of an infeed have no names: give each its own .npy file",
				infeed->sources.paths->items[i]);
		given += tsr_file_count(infeed->sources.files[i]);
	}
	if (given != wanted)
		return tsr_error_create(
			TSR_INVALID,
			"the program's infeed takes %zu tensor%s an item, but %zu came: give one --infeed for each (tessera inspect lists them)",
			wanted, plural(wanted), given);
	return NULL;
}

struct tsr_error *infeed_open(struct infeed *infeed, const struct tsr_program *program,
			      const struct words *paths)
{
	size_t index = 0;

	infeed->channel = channel_find(program, TSR_CHANNEL_INFEED);
	if (!infeed->channel && paths->count)
		return tsr_error_create(
			TSR_INVALID,
			"the program has no infeed: pass %s with --arg, or leave it out",
			paths->items[0]);
	if (!infeed->channel)
		return NULL;
	TRY(sources_open(&infeed->sources, paths));
	TRY(check_count(infeed));

	infeed->item = calloc(infeed->channel->tensor_count + 1, sizeof(*infeed->item));
	infeed->steps = calloc(infeed->channel->tensor_count + 1, sizeof(*infeed->steps));
	if (!infeed->item || !infeed->steps)
		return fault_no_memory();
	infeed->item_count = INT64_MAX; /* items with no tensors never run out */
	for (size_t i = 0; i < paths->count; i++) {
		for (size_t n = 0; n < tsr_file_count(infeed->sources.files[i]); n++) {
			struct source source = sources_nth(&infeed->sources, i, n);

			TRY(add_tensor(infeed, index++, &source));
		}
	}
	return NULL;
}

static void *push_all(void *context)
{
	struct infeed *infeed = context;
	size_t count = infeed->channel->tensor_count;

	for (int64_t n = 0; n < infeed->item_count && !infeed->error; n++) {
		infeed->error = tsr_feed_push(infeed->feed, infeed->item, count, TSR_FOREVER);
		for (size_t i = 0; i < count; i++)
			infeed->item[i].data = (char *)infeed->item[i].data + infeed->steps[i];
	}
	tsr_feed_close(infeed->feed);
	return NULL;
}

struct tsr_error *infeed_start(struct infeed *infeed)
{
	int errnum = infeed->feed ? pthread_create(&infeed->thread, NULL, push_all, infeed) : 0;

	return errnum ?
		       tsr_error_create(TSR_SYSTEM, "cannot start a thread: %s", strerror(errnum)) :
		       NULL;
}

struct tsr_error *infeed_finish(struct infeed *infeed, struct tsr_error *outcome)
{
	if (!infeed->feed)
		return outcome;
	tsr_feed_close(infeed->feed);
	pthread_join(infeed->thread, NULL);
	if (tsr_error_code(outcome) != TSR_END_OF_STREAM)
		return outcome;

	/* The program read past the end, which came early if a push failed. */
	tsr_error_destroy(outcome);
	if (infeed->error)
		return tsr_error_create(tsr_error_code(infeed->error),
					"cannot feed the program: %s",
					tsr_error_message(infeed->error));
	return tsr_error_create(
		TSR_END_OF_STREAM,
		"the infeed ran dry: the program wants more than the %" PRId64 " item%s in %s",
		infeed->item_count, plural(infeed->item_count), infeed->sources.paths->items[0]);
}

void infeed_close(struct infeed *infeed)
{
	tsr_feed_destroy(infeed->feed);
	tsr_error_destroy(infeed->error);
	sources_close(&infeed->sources);
	free(infeed->steps);
	free(infeed->item);
}
