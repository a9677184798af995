// SPDX-License-Identifier: MIT
/* Buffers, and copies to and from the host. */
#include "buffer.h"

#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "shape.h"

/* More than any shape has. */
#define MAX_RANK 64

struct pjrt_buffer *pjrt_buffer_create(struct pjrt_device *device, const struct tsr_shape *shape)
{
	int rank = shape ? tsr_shape_rank(shape) : 0;
	char *layout = pjrt_layout_of(shape);
	size_t length = layout ? strlen(layout) + 1 : 0;
	size_t footprint = sizeof(struct pjrt_buffer) + (size_t)rank * sizeof(int64_t) + length;
	struct pjrt_buffer *buffer = layout ? malloc(footprint) : NULL;

	if (buffer) {
		*buffer = (struct pjrt_buffer){
			.device = device,
			.footprint = footprint,
			.size = shape ? tsr_shape_size(shape) : 0,
			.type = shape ? pjrt_type_of(tsr_shape_type(shape)) : PJRT_TYPE_TOKEN,
			.rank = rank,
		};
		for (int i = 0; i < rank; i++)
			buffer->dims[i] = tsr_shape_dims(shape)[i];
		buffer->layout = memcpy(buffer->dims + rank, layout, length);
	}
	free(layout);
	return buffer;
}

struct pjrt_buffer *pjrt_buffer_create_like(struct pjrt_device *device,
					    const struct pjrt_buffer *model)
{
	struct pjrt_buffer *buffer = malloc(model->footprint);

	if (buffer) {
		memcpy(buffer, model, model->footprint);
		buffer->device = device;
		buffer->layout = (const char *)(buffer->dims + buffer->rank);
	}
	return buffer;
}

void pjrt_buffer_delete(struct pjrt_buffer *buffer)
{
	if (pjrt_guard_delete(&buffer->guard))
		tsr_buffer_destroy(buffer->buffer);
}

void pjrt_buffer_destroy(struct pjrt_buffer *buffer)
{
	if (!buffer)
		return;
	pjrt_buffer_delete(buffer);
	pjrt_event_release(buffer->ready);
	free(buffer);
}

static bool lacks_contents(const struct pjrt_buffer *buffer)
{
	return !buffer->buffer && buffer->type != PJRT_TYPE_TOKEN;
}

bool pjrt_buffer_has_failed(struct pjrt_buffer *buffer)
{
	struct tsr_event *written = NULL;
	struct tsr_error *error = NULL;
	bool failed;

	if (!pjrt_guard_enter(&buffer->guard))
		return false;
	if (buffer->buffer)
		error = tsr_buffer_event(buffer->buffer, &written);
	if (!error && written && tsr_event_is_done(written))
		error = tsr_event_wait(written, TSR_FOREVER);
	failed = error || lacks_contents(buffer);
	tsr_error_destroy(error);
	tsr_event_destroy(written);
	pjrt_buffer_leave(buffer);
	return failed;
}

struct tsr_error *pjrt_buffer_enter(struct pjrt_buffer *buffer)
{
	if (lacks_contents(buffer) && !pjrt_guard_is_deleted(&buffer->guard))
		return pjrt_event_outcome(buffer->ready);
	if (pjrt_guard_enter(&buffer->guard))
		return NULL;
	return tsr_error_create(TSR_INVALID, "Buffer has been deleted or donated: use the result "
					     "that took its place, or do not donate it");
}

void pjrt_buffer_leave(struct pjrt_buffer *buffer)
{
	if (pjrt_guard_leave(&buffer->guard))
		tsr_buffer_destroy(buffer->buffer);
}

static struct tsr_error *allocate(struct pjrt_device *device, const struct tsr_shape *shape,
				  struct pjrt_buffer **made)
{
	struct pjrt_buffer *buffer;
	struct tsr_error *error;

	if (!device->device)
		return tsr_error_create(
			TSR_INVALID,
			"device %d belongs to process %d: only that can put arrays on it",
			device->id, device->host);
	buffer = pjrt_buffer_create(device, shape);
	if (!buffer)
		return pjrt_no_memory();
	error = shape ? tsr_buffer_create(device->device, shape, &buffer->buffer) : NULL;
	if (error)
		pjrt_buffer_destroy(buffer);
	else
		*made = buffer;
	return error;
}

static struct tsr_error *create_uninitialized(struct pjrt_uninitialized_args *args)
{
	struct pjrt_device *device = args->memory ? args->memory : args->device;
	struct tsr_shape *shape = NULL;
	struct tsr_error *error;

	if (args->type != PJRT_TYPE_TOKEN)
		PJRT_TRY(pjrt_shape_create(args->type, args->dims, args->rank, args->layout,
					   &shape));
	error = allocate(device ? device : args->client->local[0], shape, &args->buffer);
	tsr_shape_destroy(shape);
	return error;
}

static struct tsr_error *fill(struct pjrt_buffer *buffer, const struct pjrt_from_host_args *args,
			      struct pjrt_event *done)
{
	struct tsr_tensor from = { .data = (void *)args->data,
				   .rank = buffer->rank,
				   .dims = buffer->dims,
				   .strides = args->num_strides ? args->strides : NULL };
	bool now = args->semantics == PJRT_HOST_BUFFER_ONLY_DURING_CALL;

	if (!buffer->buffer)
		return NULL;
	if (args->num_strides && args->num_strides != args->rank)
		return tsr_error_create(TSR_INVALID, "%zu strides were given for %zu dimensions",
					args->num_strides, args->rank);
	from.type = tsr_shape_type(tsr_buffer_shape(buffer->buffer));
	return tsr_buffer_write(buffer->buffer, &from, NULL, now ? NULL : &done->event);
}

static struct tsr_error *create_from_host(struct pjrt_from_host_args *args)
{
	struct pjrt_uninitialized_args empty = { .client = args->client,
						 .dims = args->dims,
						 .rank = args->rank,
						 .type = args->type,
						 .layout = args->layout,
						 .device = args->device,
						 .memory = args->memory };
	struct pjrt_event *done;
	struct tsr_error *error;

	PJRT_TRY(create_uninitialized(&empty));
	done = pjrt_event_create();
	error = done ? fill(empty.buffer, args, done) : pjrt_no_memory();
	if (error) {
		pjrt_event_release(done);
		pjrt_buffer_destroy(empty.buffer);
		return error;
	}
	args->buffer = empty.buffer;
	args->done_with_data = done;
	return NULL;
}

static struct tsr_error *start_reading(struct pjrt_to_host_args *args, struct pjrt_event *done)
{
	const struct tsr_shape *shape = tsr_buffer_shape(args->buffer->buffer);
	struct tsr_tensor to = { args->data, tsr_shape_type(shape), tsr_shape_rank(shape),
				 tsr_shape_dims(shape), NULL };
	size_t size = pjrt_dense_size(to.type, to.dims, to.rank);
	int64_t strides[MAX_RANK];

	/* With nowhere to put it, the caller is asking for the size. */
	if (!args->data) {
		args->size = size;
		return NULL;
	}
	if (args->size < size)
		return tsr_error_create(TSR_INVALID, "an array of %zu bytes does not fit in %zu",
					size, args->size);
	if (args->layout) {
		PJRT_TRY(pjrt_strides(shape, args->layout, strides));
		to.strides = strides;
	}
	return tsr_buffer_read(args->buffer->buffer, &to, NULL, &done->event);
}

static struct tsr_error *copy_to_host(struct pjrt_to_host_args *args)
{
	struct pjrt_event *done;
	struct tsr_error *error;

	if (args->buffer->type == PJRT_TYPE_TOKEN)
		return tsr_error_create(TSR_INVALID, "a token has no contents to copy");
	PJRT_TRY(pjrt_buffer_enter(args->buffer));
	done = pjrt_event_create();
	error = done ? start_reading(args, done) : pjrt_no_memory();
	pjrt_buffer_leave(args->buffer);
	if (error || !args->data)
		pjrt_event_release(done);
	else
		args->done = done;
	return error;
}

static struct tsr_error *duplicate(struct pjrt_buffer *from, struct pjrt_device *to,
				   struct pjrt_buffer **copy)
{
	struct tsr_event *done = NULL;
	struct tsr_error *error;

	PJRT_TRY(allocate(to, from->buffer ? tsr_buffer_shape(from->buffer) : NULL, copy));
	(*copy)->ready = pjrt_event_retain(from->ready);
	error = from->buffer ? tsr_buffer_copy((*copy)->buffer, from->buffer, NULL, &done) : NULL;
	tsr_event_destroy(done);
	if (error)
		pjrt_buffer_destroy(*copy);
	return error;
}

static struct tsr_error *copy_to_device(struct pjrt_derive_args *args)
{
	struct pjrt_buffer *copy = NULL;
	struct tsr_error *error;

	PJRT_TRY(pjrt_buffer_enter(args->object));
	error = duplicate(args->object, args->with, &copy);
	pjrt_buffer_leave(args->object);
	if (!error)
		args->result = copy;
	return error;
}

static struct tsr_error *get_ready_event(struct pjrt_pointer_args *args)
{
	struct pjrt_buffer *buffer = args->object;
	struct pjrt_event *ready;
	struct tsr_error *error;

	if (buffer->type == PJRT_TYPE_TOKEN) {
		args->value =
			buffer->ready ? pjrt_event_retain(buffer->ready) : pjrt_event_succeeded();
		return NULL;
	}
	ready = pjrt_event_create();
	if (!ready)
		return pjrt_no_memory();
	/* jaxlib aborts if this call fails, so the event carries the error. */
	error = pjrt_buffer_enter(buffer);
	if (!error) {
		error = tsr_buffer_event(buffer->buffer, &ready->event);
		pjrt_buffer_leave(buffer);
	}
	ready->error = error;
	args->value = ready;
	return NULL;
}

static struct tsr_error *destroy(struct pjrt_object_args *args)
{
	pjrt_buffer_destroy(args->object);
	return NULL;
}

static struct tsr_error *delete_contents(struct pjrt_object_args *args)
{
	pjrt_buffer_delete(args->object);
	return NULL;
}

static struct tsr_error *is_deleted(struct pjrt_bool_args *args)
{
	args->value = pjrt_guard_is_deleted(&((struct pjrt_buffer *)args->object)->guard);
	return NULL;
}

static struct tsr_error *get_type(struct pjrt_int_args *args)
{
	args->value = ((struct pjrt_buffer *)args->object)->type;
	return NULL;
}

static struct tsr_error *get_dims(struct pjrt_list_args *args)
{
	const struct pjrt_buffer *buffer = args->object;

	args->items = buffer->dims;
	args->count = (size_t)buffer->rank;
	return NULL;
}

static struct tsr_error *get_no_dynamic_dims(struct pjrt_list_args *args)
{
	args->items = NULL;
	args->count = 0;
	return NULL;
}

static struct tsr_error *get_size(struct pjrt_size_args *args)
{
	args->value = ((struct pjrt_buffer *)args->object)->size;
	return NULL;
}

static struct tsr_error *get_device(struct pjrt_pointer_args *args)
{
	args->value = ((struct pjrt_buffer *)args->object)->device;
	return NULL;
}

static struct tsr_error *is_on_cpu(struct pjrt_bool_args *args)
{
	args->value = false;
	return NULL;
}

const struct pjrt_entry pjrt_buffer_entries[] = {
	PJRT_ENTRY(Client_BufferFromHostBuffer, create_from_host),
	PJRT_ENTRY(Client_CreateUninitializedBuffer, create_uninitialized),
	PJRT_ENTRY(Buffer_Destroy, destroy),
	PJRT_ENTRY(Buffer_Delete, delete_contents),
	PJRT_ENTRY(Buffer_IsDeleted, is_deleted),
	PJRT_ENTRY(Buffer_ElementType, get_type),
	PJRT_ENTRY(Buffer_Dimensions, get_dims),
	PJRT_ENTRY(Buffer_UnpaddedDimensions, get_dims),
	PJRT_ENTRY(Buffer_DynamicDimensionIndices, get_no_dynamic_dims),
	PJRT_ENTRY(Buffer_OnDeviceSizeInBytes, get_size),
	PJRT_ENTRY(Buffer_Device, get_device),
	PJRT_ENTRY(Buffer_Memory, get_device),
	PJRT_ENTRY(Buffer_IsOnCpu, is_on_cpu),
	PJRT_ENTRY(Buffer_ReadyEvent, get_ready_event),
	PJRT_ENTRY(Buffer_ToHostBuffer, copy_to_host),
	PJRT_ENTRY(Buffer_CopyToDevice, copy_to_device),
	PJRT_ENTRY(Buffer_CopyToMemory, copy_to_device),
	{ 0 },
};
