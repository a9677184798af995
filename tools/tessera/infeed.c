// SPDX-License-Identifier: MIT
/* Feeding a program items of one type, from files. */
#include "infeed.h"

#include <inttypes.h>
#include <stdlib.h>

#include "fault.h"
#include "view.h"

/* Takes off the first axis, which counts the items. */
static struct tsr_tensor first_item(const struct tsr_tensor *all)
{
	return (struct tsr_tensor){ all->data, all->type, all->rank - 1, all->dims + 1,
				    all->strides ? all->strides + 1 : NULL };
}

static struct tsr_error *add_tensor(struct infeed *infeed, const struct tsr_shape *shape,
				    const struct source *source, size_t number, struct cut cut,
				    struct role role)
{
	struct tsr_tensor wanted = view_of(shape, NULL), all, item = { 0 };
	struct tsr_error *misfit, *error;

	TRY(tsr_file_tensor(source->file, source->index, wanted.type, &all));
	if (all.rank)
		item = first_item(&all);
	misfit = cut_fit(&cut, role.grid, &wanted, &item, "split-infeed");
	if (misfit) {
		error = tsr_error_create(
			TSR_INVALID,
			"infeed tensor %zu must be items of %s, stacked on a new first axis, but %s holds %s",
			number, tsr_error_message(misfit), SOURCE_TEXT(source), TYPE_TEXT(&all));
		tsr_error_destroy(misfit);
		return error;
	}
	cut_part(cut, role.grid, role.participant, &item, &infeed->pieces[infeed->count]);
	infeed->item[infeed->count] = infeed->pieces[infeed->count].view;
	if (!infeed->count) {
		infeed->item_count = all.dims[0];
		infeed->path = source->path;
	}
	if (all.dims[0] != infeed->item_count)
		return tsr_error_create(
			TSR_INVALID,
			"%s and %s are fed together, so need as many items, but have %" PRId64
			" and %" PRId64,
			infeed->path, SOURCE_TEXT(source), infeed->item_count, all.dims[0]);
	infeed->steps[infeed->count++] = all.strides ? all.strides[0] : (int64_t)view_size(&all, 1);
	return NULL;
}

struct tsr_error *infeed_open(struct infeed *infeed, const struct tsr_channel_info *channel,
			      const struct source *sources, size_t first, const struct cuts *splits,
			      struct role role)
{
	infeed->item = calloc(channel->tensor_count + 1, sizeof(*infeed->item));
	infeed->steps = calloc(channel->tensor_count + 1, sizeof(*infeed->steps));
	infeed->pieces = calloc(channel->tensor_count + 1, sizeof(*infeed->pieces));
	if (!infeed->item || !infeed->pieces || !infeed->steps)
		return fault_no_memory();
	infeed->item_count = INT64_MAX; /* items with no tensors never run out */
	for (size_t i = 0; i < channel->tensor_count; i++)
		TRY(add_tensor(infeed, channel->shapes[i], &sources[first + i], first + i,
			       cut_at(splits, first + i), role));
	return NULL;
}

struct tsr_error *infeed_push_all(struct infeed *infeed, struct tsr_feed *feed)
{
	for (int64_t n = 0; n < infeed->item_count; n++) {
		TRY(tsr_feed_push(feed, infeed->item, infeed->count, TSR_FOREVER));
		for (size_t i = 0; i < infeed->count; i++)
			infeed->item[i].data = (char *)infeed->item[i].data + infeed->steps[i];
	}
	return NULL;
}

void infeed_close(struct infeed *infeed)
{
	free(infeed->pieces);
	free(infeed->steps);
	free(infeed->item);
}
