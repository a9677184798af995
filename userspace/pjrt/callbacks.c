// SPDX-License-Identifier: MIT
/* PJRT's send and recv callbacks, as the host calls of a launch. */
#include "callbacks.h"

#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "event.h"
#include "shape.h"

/* What a recv callback fills, now or later, and then destroys. */
struct pjrt_stream {
	char *data;
	size_t size;
	size_t filled;
	sem_t destroyed;
};

static struct tsr_error *measure(const struct tsr_tensor *tensors, size_t count, size_t *size)
{
	if (count > 1)
		return tsr_error_create(TSR_UNSUPPORTED,
					"a PJRT callback carries one tensor, not %zu", count);
	*size = count ? pjrt_dense_size(tensors->type, tensors->dims, tensors->rank) : 0;
	return NULL;
}

static void free_chunk(void *data, void *context)
{
	free(data);
}

static struct tsr_error *serve_send(void *context, const struct tsr_tensor *tensors, size_t count)
{
	static pjrt_make_error_fn *make_error = pjrt_make_error;
	const struct pjrt_callback *callback = context;
	struct pjrt_chunk chunk = { .release = free_chunk };

	PJRT_TRY(measure(tensors, count, &chunk.size));
	/* The callback keeps the chunk, until all the arguments of its function have come. */
	chunk.data = malloc(chunk.size + 1);
	if (!chunk.data)
		return pjrt_no_memory();
	if (chunk.size)
		memcpy(chunk.data, tensors->data, chunk.size);
	return callback->send(&chunk, &make_error, chunk.size, true, callback->context);
}

static struct tsr_error *serve_recv(void *context, const struct tsr_tensor *tensors, size_t count)
{
	const struct pjrt_callback *callback = context;
	struct pjrt_stream stream = { .data = count ? tensors->data : NULL };

	PJRT_TRY(measure(tensors, count, &stream.size));
	sem_init(&stream.destroyed, 0, 0);
	callback->recv(&stream, callback->context);
	while (sem_wait(&stream.destroyed))
		continue;
	sem_destroy(&stream.destroyed);
	if (stream.filled < stream.size)
		return tsr_error_create(TSR_INVALID, "a recv callback gave %zu of %zu bytes",
					stream.filled, stream.size);
	return NULL;
}

static struct tsr_error *destroy_stream(struct pjrt_object_args *args)
{
	sem_post(&((struct pjrt_stream *)args->object)->destroyed);
	return NULL;
}

static struct tsr_error *add_chunk(struct pjrt_derive_args *args)
{
	struct pjrt_stream *stream = args->object;
	const struct pjrt_chunk *chunk = args->with;
	bool fits = chunk->size <= stream->size - stream->filled;

	if (fits && chunk->size) {
		memcpy(stream->data + stream->filled, chunk->data, chunk->size);
		stream->filled += chunk->size;
	}
	chunk->release(chunk->data, chunk->context);
	if (!fits)
		return tsr_error_create(TSR_INVALID, "a recv callback gave more than %zu bytes",
					stream->size);
	args->result = pjrt_event_succeeded();
	return NULL;
}

static struct tsr_error *get_total(struct pjrt_size_args *args)
{
	args->value = ((struct pjrt_stream *)args->object)->size;
	return NULL;
}

static struct tsr_error *get_filled(struct pjrt_size_args *args)
{
	args->value = ((struct pjrt_stream *)args->object)->filled;
	return NULL;
}

static struct tsr_error *get_granule(struct pjrt_size_args *args)
{
	args->value = 1;
	return NULL;
}

static int by_channel(const void *left, const void *right)
{
	const struct pjrt_callback *a = left, *b = right;

	return (a->channel > b->channel) - (a->channel < b->channel);
}

struct tsr_error *pjrt_callbacks_adapt(const struct pjrt_execute_options *options, size_t device,
				       const struct tsr_program *program,
				       struct tsr_launch_options *launch)
{
	size_t channels = tsr_program_info(program)->channel_count;
	size_t sends = options->num_sends, recvs = options->num_recvs;
	struct pjrt_callback *copies;
	struct tsr_host_call *calls;

	if (!channels || !(sends + recvs))
		return NULL;
	calls = malloc(channels * sizeof(*calls) + (sends + recvs) * sizeof(*copies));
	if (!calls)
		return pjrt_no_memory();
	copies = (struct pjrt_callback *)(calls + channels);
	for (size_t i = 0; i < sends + recvs; i++)
		copies[i] =
			i < sends ? options->sends[device][i] : options->recvs[device][i - sends];
	qsort(copies, sends, sizeof(*copies), by_channel);
	qsort(copies + sends, recvs, sizeof(*copies), by_channel);

	launch->host_calls = calls;
	for (size_t i = 0; i < channels; i++) {
		const struct tsr_channel_info *channel = tsr_program_channel(program, i);
		const struct pjrt_callback key = { .channel = channel->id };
		bool is_send = channel->kind == TSR_CHANNEL_SEND;
		void *found = bsearch(&key, is_send ? copies : copies + sends,
				      is_send ? sends : recvs, sizeof(key), by_channel);

		if (found && (is_send || channel->kind == TSR_CHANNEL_RECV))
			calls[launch->host_call_count++] =
				(struct tsr_host_call){ channel->id,
							is_send ? serve_send : serve_recv, found };
	}
	return NULL;
}

const struct pjrt_entry pjrt_callback_entries[] = {
	PJRT_ENTRY(CopyToDeviceStream_Destroy, destroy_stream),
	PJRT_ENTRY(CopyToDeviceStream_AddChunk, add_chunk),
	PJRT_ENTRY(CopyToDeviceStream_TotalBytes, get_total),
	PJRT_ENTRY(CopyToDeviceStream_CurrentBytes, get_filled),
	PJRT_ENTRY(CopyToDeviceStream_GranuleSize, get_granule),
	{ 0 },
};
