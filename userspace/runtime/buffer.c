// SPDX-License-Identifier: MIT
/* The life of a buffer. */
#include "runtime/buffer.h"

#include "runtime/event.h"

struct tsr_buffer *tsr_buffer_take(struct tsr_device *device, const struct tsr_shape *shape)
{
	struct tsr_buffer *buffer = device->buffers.first;

	device->buffers.first = *(void **)buffer;
	buffer->device = device;
	buffer->block = NULL;
	buffer->shared = false;
	buffer->shape = *shape;
	device->users++;
	return buffer;
}

static struct tsr_error *make(struct tsr_device *device, const struct tsr_shape *shape,
			      struct tsr_buffer **buffer)
{
	struct tsr_block *block;

	if (!tsr_stock_reserve(&device->buffers, sizeof(**buffer), 1))
		return tsr_error_no_memory();
	TSR_TRY(tsr_block_create(device, NULL, tsr_shape_size(shape), &block));
	block->blank = block->size;
	*buffer = tsr_buffer_take(device, shape);
	(*buffer)->block = block;
	return NULL;
}

struct tsr_error *tsr_buffer_make(struct tsr_device *device, const struct tsr_shape *shape,
				  uint64_t flags, struct tsr_buffer **buffer)
{
	struct tsr_error *error;

	TSR_TRY(tsr_device_check(device));
	tsr_device_lock(device);
	while ((error = make(device, shape, buffer)) && !(flags & TSR_NONBLOCK) &&
	       tsr_await_memory(device))
		tsr_error_destroy(error);
	tsr_device_unlock(device);
	return error ? tsr_error_wrap(error, "cannot create %s", TSR_SHAPE_TEXT(shape)) : NULL;
}

struct tsr_error *tsr_buffer_create(struct tsr_device *device, const struct tsr_shape *shape,
				    struct tsr_buffer **buffer)
{
	TSR_TRACE_CALL();

	return tsr_buffer_make(device, shape, 0, buffer);
}

void tsr_buffer_destroy(struct tsr_buffer *buffer)
{
	struct tsr_device *device;

	if (!buffer || tsr_device_is_inherited(buffer->device))
		return;
	device = buffer->device;
	tsr_device_lock(device);
	tsr_block_disown(device, buffer->block);
	tsr_stock_put(&device->buffers, buffer);
	tsr_device_leave(device);
}

const struct tsr_shape *tsr_buffer_shape(const struct tsr_buffer *buffer)
{
	return &buffer->shape;
}

bool tsr_buffer_is_donated(struct tsr_buffer *buffer)
{
	bool donated;

	if (tsr_device_is_inherited(buffer->device))
		return !buffer->block;
	tsr_device_lock(buffer->device);
	donated = !buffer->block;
	tsr_device_unlock(buffer->device);
	return donated;
}

struct tsr_error *tsr_buffer_check(const struct tsr_buffer *buffer, const struct tsr_device *device,
				   unsigned int access, const char *what)
{
	if (buffer->device != device)
		return tsr_foreign_error(what);
	if (!buffer->block)
		return tsr_error_create(
			TSR_INVALID, "%s was donated to a launch: use that launch's result instead",
			what);
	if (buffer->shared && access & TSR_WRITES)
		return tsr_error_create(
			TSR_INVALID, "%s belongs to a set of weights, which is only read: copy it",
			what);
	return NULL;
}

/* With no writer left to wait for, a job that has no lane stands for the last one. */
static struct tsr_error *make_ready_event(struct tsr_buffer *buffer, struct tsr_event **ready)
{
	struct tsr_job *job;

	TSR_TRY(tsr_buffer_check(buffer, buffer->device, TSR_READS, "the buffer"));
	if (buffer->block->writer)
		return tsr_event_create(buffer->block->writer, ready);
	job = tsr_job_create(buffer->device);
	if (!job)
		return tsr_error_no_memory();
	job->error = tsr_error_clone(buffer->block->error);
	buffer->device->users++;
	*ready = &job->event;
	return NULL;
}

struct tsr_error *tsr_buffer_event(struct tsr_buffer *buffer, struct tsr_event **ready)
{
	struct tsr_error *error;

	TSR_TRY(tsr_device_check(buffer->device));
	tsr_device_lock(buffer->device);
	error = make_ready_event(buffer, ready);
	tsr_device_unlock(buffer->device);
	return error;
}

struct tsr_error *tsr_copy_options_read(struct tsr_copy_options *options,
					const struct tsr_copy_options *theirs, bool asynchronous)
{
	TSR_TRY(tsr_options_copy(options, sizeof(*options), theirs, "tsr_copy_options"));
	TSR_TRY(tsr_check_flags(options->flags, TSR_NONBLOCK | TSR_MORE, "tsr_copy_options"));
	if (asynchronous)
		return NULL;
	if (options->flags & TSR_NONBLOCK ||
	    (options->queue && options->queue->options.flags & TSR_QUEUE_EXTERNAL))
		return tsr_error_create(
			TSR_INVALID,
			"a copy with TSR_NONBLOCK, or on an external queue, cannot wait for its end: ask for its event");
	options->flags = 0;
	return NULL;
}
