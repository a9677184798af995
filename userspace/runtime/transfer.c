// SPDX-License-Identifier: MIT
/* Copies between host memory and a buffer, by whichever way the device offers. */
#include "ports/host/embedded.h"
#include "runtime/copy.h"
#include "runtime/event.h"
#include "runtime/memory.h"
#include "runtime/service.h"
#include "runtime/staging.h"

/* A transpose reads longer runs in a larger slice, and threads need several slices to share. */
#define LEAST_SLICE ((uint64_t)2 << 20)
#define MOST_SLICE ((uint64_t)8 << 20)
#define WANTED_SLICES 8
#define BYTES_PER_NS 8

struct transfer {
	struct tsr_work work;
	struct tsr_buffer *buffer;
	struct tsr_copy plan;
	bool to_host, asynchronous;
	struct tsr_staging *staging;
};

/* On the embedded device a copy is one pass, straight to or from device memory. */
struct direct {
	struct tsr_embedded_hook hook;
	struct tsr_shape shape;
	struct tsr_copy plan;
	char *packed;
	uint64_t slice_size;
	bool to_host;
};

static void run_slice(const struct tsr_embedded_hook *hook, uint32_t slice)
{
	const struct direct *direct = (const struct direct *)hook;
	const struct tsr_copy *plan = &direct->plan;
	unsigned int flags = plan->end - plan->begin >= TSR_COPY_STREAM_SIZE ? TSR_COPY_STREAM : 0;
	uint64_t offset = plan->begin + slice * direct->slice_size;
	uint64_t length =
		plan->end - offset < direct->slice_size ? plan->end - offset : direct->slice_size;

	if (direct->to_host)
		tsr_copy_unpack(plan, direct->packed + offset, offset, length, flags);
	else
		tsr_copy_pack(plan, direct->packed + offset, offset, length, flags);
}

static void release_direct(struct tsr_job *job, void *direct)
{
	free(direct);
}

static struct tsr_error *build_direct(const struct transfer *transfer, struct tsr_job *job)
{
	uint64_t length = transfer->plan.end - transfer->plan.begin;
	struct direct *direct = malloc(sizeof(*direct));
	struct tsr_hw_command command = { 0 };
	uint64_t slice = LEAST_SLICE;

	if (!direct)
		return tsr_error_no_memory();
	while (slice < MOST_SLICE && length >= 2 * slice * WANTED_SLICES)
		slice *= 2;
	direct->slice_size = slice;
	direct->hook = (struct tsr_embedded_hook){
		.run = run_slice,
		.slices = (length + slice - 1) / slice,
		.cost = (length < slice ? length : slice) / BYTES_PER_NS,
	};
	direct->shape = transfer->buffer->shape;
	direct->plan = transfer->plan;
	direct->plan.shape = &direct->shape;
	direct->packed = tsr_extent_data(transfer->buffer->block->extent);
	direct->to_host = transfer->to_host;
	job->device->backend->ops->set_hook(&command, &direct->hook);
	tsr_job_add(job, &command);
	tsr_job_keep(job, release_direct, direct);
	return NULL;
}

static struct tsr_error *build(struct tsr_work *work, struct tsr_job *job)
{
	struct transfer *transfer = TSR_CONTAINER_OF(work, struct transfer, work);
	const struct tsr_copy *plan = &transfer->plan;
	uint64_t length = plan->end - plan->begin;
	unsigned int access = TSR_READS;
	struct tsr_hw_binding place, host;
	bool registered;

	if (!transfer->to_host)
		access = plan->whole ? TSR_WRITES : TSR_READS | TSR_WRITES;
	transfer->staging = NULL;
	TSR_TRY(tsr_buffer_check(transfer->buffer, job->device, access, "the buffer"));
	tsr_job_use(job, transfer->buffer->block, access);
	tsr_job_label(job, "copy", transfer->to_host ? "copy to host" : "copy to device", length);
	if (!length)
		return NULL;
	if (job->device->backend->ops->set_hook) {
		tsr_memory_bind(job, plan->data, 1, &host);
		return build_direct(transfer, job);
	}
	place = tsr_extent_binding(transfer->buffer->block->extent);
	place.offset += plan->begin;
	registered = tsr_memory_bind(job, plan->data, plan->contiguous ? length : 1, &host);
	if (registered && plan->contiguous) {
		tsr_job_add_copy(job, transfer->to_host ? host : place,
				 transfer->to_host ? place : host, length);
		return NULL;
	}
	TSR_TRY(tsr_submit_place(job));
	if (job->lane->flags & TSR_QUEUE_BOUNDED && tsr_staging_streams(plan))
		return tsr_error_create(
			TSR_INVALID,
			"a bounded queue cannot stage %s: use registered memory in the buffer's layout, or another queue",
			TSR_SIZE_TEXT(length));
	return tsr_staging_build(job, plan, place, transfer->to_host, transfer->asynchronous,
				 &transfer->staging);
}

static void commit(struct tsr_work *work, struct tsr_job *job)
{
	struct transfer *transfer = TSR_CONTAINER_OF(work, struct transfer, work);

	if (transfer->staging)
		tsr_staging_commit(transfer->staging);
}

static struct tsr_error *run(struct transfer *transfer, const struct tsr_copy_options *options,
			     struct tsr_event **done)
{
	struct tsr_event *event;

	transfer->work = (struct tsr_work){
		.queue = options->queue,
		.flags = options->flags,
		.build = build,
		.commit = commit,
	};
	transfer->asynchronous = done;
	TSR_TRY(tsr_submit(transfer->buffer->device, &transfer->work, &event));
	if (transfer->staging && !done)
		tsr_staging_run(transfer->staging);
	return tsr_event_hand_over(event, done);
}

static struct tsr_error *prepare(struct transfer *transfer, struct tsr_buffer *buffer,
				 const struct tsr_tensor *tensor, const int64_t *start,
				 bool to_host)
{
	transfer->buffer = buffer;
	transfer->to_host = to_host;
	return tsr_error_wrap(tsr_copy_plan(&transfer->plan, &buffer->shape, tensor, start),
			      to_host ? "cannot read the buffer" : "cannot write the buffer");
}

/* A merge that fails can end before its upload, which reads the caller's memory. */
struct tether {
	struct tsr_task task;
	struct tsr_job *upload, *merge;
};

static bool is_uploaded(struct tsr_task *task)
{
	return tsr_job_has_ended(TSR_CONTAINER_OF(task, struct tether, task)->upload);
}

static bool untie(struct tsr_task *task)
{
	struct tether *tether = TSR_CONTAINER_OF(task, struct tether, task);
	struct tsr_device *device = tether->merge->device;

	tsr_device_lock(device);
	tsr_job_put(tether->upload);
	tsr_job_end_host_part(tether->merge);
	tsr_device_unlock(device);
	free(tether);
	return true;
}

/* Returns whether the event of @merge will now wait for @upload too. */
static bool tie(struct tsr_job *merge, struct tsr_job *upload)
{
	struct tether *tether = malloc(sizeof(*tether));
	struct tsr_device *device = merge->device;
	struct tsr_error *error;

	if (!tether)
		return false;
	*tether = (struct tether){ { .ready = is_uploaded, .step = untie }, upload, merge };
	tsr_device_lock(device);
	error = tsr_service_start(device, &device->watcher);
	if (!error) {
		upload->refs++;
		tsr_job_begin_host_part(merge);
		tsr_service_add(device->watcher, &tether->task);
	}
	tsr_device_unlock(device);
	if (!error)
		return true;
	tsr_error_destroy(error);
	free(tether);
	return false;
}

/* The host cannot write around the bytes of a card, so a scattered part is merged in there. */
static struct tsr_error *write_scattered(struct tsr_buffer *buffer, const struct tsr_tensor *from,
					 const struct tsr_copy_options *options,
					 struct tsr_event **done)
{
	struct tsr_copy_options first = { .flags = options->flags & TSR_NONBLOCK };
	struct tsr_event *uploaded = NULL, *merged = NULL;
	struct transfer transfer;
	struct tsr_buffer *part;
	struct tsr_error *error;
	struct tsr_shape shape;

	TSR_TRY(tsr_shape_init(&shape, from->type, from->rank, from->dims));
	TSR_TRY(tsr_buffer_make(buffer->device, &shape, options->flags, &part));
	error = prepare(&transfer, part, from, NULL, false);
	if (!error)
		error = run(&transfer, &first, &uploaded);
	if (!error)
		error = tsr_copy_submit(buffer, part, options, &merged);
	if (uploaded && !(merged && done && tie(merged->job, uploaded->job)))
		tsr_error_destroy(tsr_event_wait(uploaded, TSR_FOREVER));
	tsr_event_destroy(uploaded);
	tsr_buffer_destroy(part);
	return error ? error : tsr_event_hand_over(merged, done);
}

static struct tsr_error *read_options(struct tsr_copy_options *options,
				      const struct tsr_copy_options *caller_options,
				      bool asynchronous)
{
	TSR_TRY(tsr_copy_options_read(options, caller_options, asynchronous));
	options->size = sizeof(*options);
	if (options->from_start || options->from_dims)
		return tsr_error_create(
			TSR_INVALID,
			"from_start and from_dims are for tsr_buffer_copy(): give start, and the part's dimensions in the tensor");
	return NULL;
}

struct tsr_error *tsr_buffer_write(struct tsr_buffer *buffer, const struct tsr_tensor *from,
				   const struct tsr_copy_options *caller_options,
				   struct tsr_event **done)
{
	TSR_TRACE_CALL();
	struct tsr_copy_options options;
	struct transfer transfer;

	TSR_TRY(read_options(&options, caller_options, done));
	TSR_TRY(prepare(&transfer, buffer, from, options.start, false));
	if (!buffer->device->backend->ops->set_hook && !transfer.plan.whole &&
	    !transfer.plan.contiguous && transfer.plan.end > transfer.plan.begin)
		return write_scattered(buffer, from, &options, done);
	return run(&transfer, &options, done);
}

struct tsr_error *tsr_buffer_read(struct tsr_buffer *buffer, const struct tsr_tensor *to,
				  const struct tsr_copy_options *caller_options,
				  struct tsr_event **done)
{
	TSR_TRACE_CALL();
	struct tsr_copy_options options;
	struct transfer transfer;

	TSR_TRY(read_options(&options, caller_options, done));
	TSR_TRY(prepare(&transfer, buffer, to, options.start, true));
	return run(&transfer, &options, done);
}

struct tsr_error *tsr_buffer_from_tensor(struct tsr_device *device, const struct tsr_tensor *from,
					 struct tsr_buffer **buffer)
{
	struct tsr_buffer *made;
	struct tsr_error *error;
	struct tsr_shape shape;

	TSR_TRY(tsr_shape_init(&shape, from->type, from->rank, from->dims));
	TSR_TRY(tsr_buffer_create(device, &shape, &made));
	error = tsr_buffer_write(made, from, NULL, NULL);
	if (error)
		tsr_buffer_destroy(made);
	else
		*buffer = made;
	return error;
}
