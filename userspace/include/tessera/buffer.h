/* SPDX-License-Identifier: MIT */
/*
 * Buffers: tensors in device memory. Work on a buffer takes effect in the order of the calls, on
 * whichever queues. If the work that wrote a buffer failed, so does all that reads it, until the
 * whole buffer is written again: in the call, if that is known by then, or else in its outcome.
 *
 * A copy with a NULL @done returns when it has ended. Otherwise it returns at once, with an event
 * that the caller destroys, and the tensor's elements (not its dims or strides) are in use until then.
 */
#ifndef TESSERA_BUFFER_H
#define TESSERA_BUFFER_H

#include <tessera/queue.h>
#include <tessera/shape.h>

#ifdef __cplusplus
extern "C" {
#endif

struct DLManagedTensorVersioned;
struct tsr_buffer;

struct tsr_copy_options {
	size_t size;
	uint64_t flags; /* enum tsr_submit_flags */
	struct tsr_queue *queue; /* by default one that has nothing else to wait for */
	/* To copy a part, give its first index in the buffer. The tensor gives its dimensions. */
	const int64_t *start;
	/* Between buffers, @start is in the destination, and these give the part of the source. */
	const int64_t *from_start; /* by default the origin */
	const int64_t *from_dims; /* by default all from there on */
};

/*
 * It reads as zeros until it is written. @shape is copied. If the device is full, but work in flight
 * holds enough of destroyed buffers, this waits a few seconds for it, and so does a launch.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_buffer_create(struct tsr_device *device,
							   const struct tsr_shape *shape,
							   struct tsr_buffer **buffer);

/* A row-major buffer that holds a copy of @from. Returns when the copy has ended. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_buffer_from_tensor(struct tsr_device *device,
								const struct tsr_tensor *from,
								struct tsr_buffer **buffer);

/* Work in flight keeps the memory for as long as it needs it. */
TSR_API void tsr_buffer_destroy(struct tsr_buffer *buffer);

/* It lives as long as @buffer. */
TSR_API const struct tsr_shape *tsr_buffer_shape(const struct tsr_buffer *buffer);

/* Whether a launch has taken its memory. All that is then left to do is to destroy it. */
TSR_API bool tsr_buffer_is_donated(struct tsr_buffer *buffer);

/* An event, which the caller destroys, for the work that last wrote the buffer. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_buffer_event(struct tsr_buffer *buffer,
							  struct tsr_event **ready);

TSR_API TSR_MUST_CHECK struct tsr_error *tsr_buffer_write(struct tsr_buffer *buffer,
							  const struct tsr_tensor *from,
							  const struct tsr_copy_options *options,
							  struct tsr_event **done);
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_buffer_read(struct tsr_buffer *buffer,
							 const struct tsr_tensor *to,
							 const struct tsr_copy_options *options,
							 struct tsr_event **done);

/*
 * Between two buffers of one element type, in any layouts, on any devices. The event is of the
 * device of @to, and a queue may be of either.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_buffer_copy(struct tsr_buffer *to,
							 struct tsr_buffer *from,
							 const struct tsr_copy_options *options,
							 struct tsr_event **done);

/* Copies a tensor of DLPack 1.x in CPU memory, and on success calls its deleter. */
TSR_API TSR_MUST_CHECK struct tsr_error *
tsr_buffer_from_dlpack(struct tsr_device *device, struct DLManagedTensorVersioned *from,
		       struct tsr_buffer **buffer);

/* Makes a row-major copy in CPU memory. The caller calls its deleter. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_buffer_to_dlpack(struct tsr_buffer *buffer,
							      struct DLManagedTensorVersioned **to);

#ifdef __cplusplus
}
#endif

#endif
