// SPDX-License-Identifier: MIT
/* Draining a program's items of one type into files, as it runs. */
#include "outfeed.h"

#include <stdlib.h>

#include "fault.h"
#include "outputs.h"
#include "view.h"

struct stack {
	struct tsr_shape *row; /* an item, with a first dimension of 1 put in front */
	struct tsr_npy *file;
};

static struct tsr_error *make_row(const struct tsr_tensor *item, struct tsr_shape **row)
{
	int64_t *dims = calloc(item->rank + 1, sizeof(*dims));
	struct tsr_error *error;

	if (!dims)
		return fault_no_memory();
	dims[0] = 1;
	memcpy(dims + 1, item->dims, item->rank * sizeof(*dims));
	error = tsr_shape_create(item->type, item->rank + 1, dims, row);
	free(dims);
	return fault_explain(error, "cannot stack the outfeed's items");
}

struct tsr_error *outfeed_open(struct outfeed *outfeed, const struct tsr_channel_info *channel,
			       size_t first, size_t part, bool saved)
{
	outfeed->item = calloc(channel->tensor_count + 1, sizeof(*outfeed->item));
	outfeed->stacks = calloc(channel->tensor_count + 1, sizeof(*outfeed->stacks));
	if (!outfeed->item || !outfeed->stacks)
		return fault_no_memory();
	outfeed->count = channel->tensor_count;
	for (size_t i = 0; i < outfeed->count; i++) {
		struct tsr_tensor *tensor = &outfeed->item[i];
		struct stack *stack = &outfeed->stacks[i];

		*tensor = view_of(channel->shapes[i], NULL);
		tensor->data = malloc(view_size(tensor, 0) + 1);
		if (!tensor->data)
			return fault_no_memory();
		if (!saved)
			continue;
		TRY(make_row(tensor, &stack->row));
		TRY(outputs_add("outfeed", first + i, part, stack->row, &stack->file));
	}
	return NULL;
}

struct tsr_error *outfeed_drain(struct outfeed *outfeed, struct tsr_feed *feed)
{
	for (;;) {
		TRY(tsr_feed_pop(feed, outfeed->item, outfeed->count, TSR_FOREVER));
		for (size_t i = 0; i < outfeed->count && outfeed->stacks[i].file; i++) {
			struct tsr_tensor row =
				view_of(outfeed->stacks[i].row, outfeed->item[i].data);

			TRY(outputs_append(outfeed->stacks[i].file, &row));
		}
	}
}

void outfeed_close(struct outfeed *outfeed)
{
	for (size_t i = 0; i < outfeed->count; i++) {
		tsr_shape_destroy(outfeed->stacks[i].row);
		free(outfeed->item[i].data);
	}
	free(outfeed->stacks);
	free(outfeed->item);
}
