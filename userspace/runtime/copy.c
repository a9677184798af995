// SPDX-License-Identifier: MIT
/*
 * Copies between buffers: one command where the bytes are a single run, and else a converter. Only
 * a run can pass between devices, so a buffer in which the bytes are none has a stand-in.
 */
#include "runtime/copy.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/converter.h"
#include "runtime/crossing.h"
#include "runtime/event.h"
#include "runtime/launch.h"

struct run {
	struct tsr_work work;
	struct tsr_buffer *to, *from;
	uint64_t to_offset, from_offset, length;
	bool whole;
};

static struct tsr_error *check_box(const struct tsr_shape *shape, const int64_t *start,
				   const int64_t *dims, const char *role)
{
	for (int d = 0; d < shape->rank; d++) {
		if (start[d] < 0 || start[d] > shape->dims[d] || dims[d] < 0 ||
		    dims[d] > shape->dims[d] - start[d])
			return tsr_error_create(TSR_INVALID,
						"%" PRId64 " indices from %" PRId64
						" do not fit dimension %d of the %s, %s",
						dims[d], start[d], d, role, TSR_SHAPE_TEXT(shape));
	}
	return NULL;
}

static struct tsr_error *plan(struct tsr_conversion *conversion,
			      const struct tsr_copy_options *options)
{
	const struct tsr_shape *to = conversion->to, *from = conversion->from;
	bool part = options->start || options->from_start || options->from_dims;

	if (part ? to->type != from->type || to->rank != from->rank :
		   !tsr_shape_compatible(to, from))
		return tsr_error_create(TSR_INVALID, "cannot copy %s to %s: their %s differ",
					TSR_SHAPE_TEXT(from), TSR_SHAPE_TEXT(to),
					to->type != from->type ? "types" : "dimensions");
	conversion->whole = true;
	for (int d = 0; d < from->rank; d++) {
		int64_t start = options->from_start ? options->from_start[d] : 0;

		conversion->to_start[d] = options->start ? options->start[d] : 0;
		conversion->from_start[d] = start;
		conversion->dims[d] = options->from_dims ? options->from_dims[d] :
							   from->dims[d] - (start < 0 ? 0 : start);
		conversion->whole &= conversion->dims[d] == to->dims[d];
	}
	TSR_TRY(check_box(from, conversion->from_start, conversion->dims, "source"));
	return check_box(to, conversion->to_start, conversion->dims, "destination");
}

/* Whether a box of a row-major tensor is one run of bytes, and if so where that starts. */
static bool find_run(const struct tsr_shape *shape, const int64_t *start, const int64_t *dims,
		     uint64_t *offset)
{
	uint64_t stride = tsr_type_size(shape->type);
	bool full = true;

	*offset = 0;
	for (int d = shape->rank - 1; d >= 0; d--) {
		if (!full && dims[d] != 1)
			return false;
		full &= dims[d] == shape->dims[d];
		*offset += start[d] * stride;
		stride *= shape->dims[d];
	}
	return tsr_shape_is_row_major(shape);
}

static bool is_one_run(const struct tsr_conversion *conversion, struct run *run)
{
	const struct tsr_shape *to = conversion->to, *from = conversion->from;

	run->whole = conversion->whole;
	run->length = tsr_type_size(to->type);
	for (int d = 0; d < to->rank; d++)
		run->length *= conversion->dims[d];
	if (!run->length)
		return true;
	if (conversion->whole && tsr_shapes_agree(to, from)) {
		run->length = run->to == run->from ? 0 : tsr_shape_size(to);
		return true;
	}
	if (!find_run(to, conversion->to_start, conversion->dims, &run->to_offset) ||
	    !find_run(from, conversion->from_start, conversion->dims, &run->from_offset))
		return false;
	return run->to != run->from || run->to_offset + run->length <= run->from_offset ||
	       run->from_offset + run->length <= run->to_offset;
}

static struct tsr_error *build_run(struct tsr_work *work, struct tsr_job *job)
{
	const struct run *run = TSR_CONTAINER_OF(work, struct run, work);
	struct tsr_hw_binding to, from;

	TSR_TRY(tsr_buffer_check(run->from, job->device, TSR_READS, "the source"));
	TSR_TRY(tsr_buffer_check(run->to, job->device, TSR_WRITES, "the destination"));
	tsr_job_use(job, run->from->block, TSR_READS);
	tsr_job_use(job, run->to->block, run->whole ? TSR_WRITES : TSR_READS | TSR_WRITES);
	to = tsr_extent_binding(run->to->block->extent);
	from = tsr_extent_binding(run->from->block->extent);
	to.offset += run->to_offset;
	from.offset += run->from_offset;
	tsr_job_add_copy(job, to, from, run->length);
	tsr_job_label(job, "copy", "copy on device", run->length);
	return NULL;
}

static struct tsr_error *convert(const struct run *run, const struct tsr_conversion *conversion,
				 struct tsr_event **done)
{
	struct tsr_launch_options options = { .flags = run->work.flags, .queue = run->work.queue };
	struct tsr_buffer *buffers[] = { run->from, run->to };
	struct tsr_device *device = run->to->device;
	struct tsr_executable *converter;
	struct tsr_error *error;

	tsr_device_lock(device);
	error = tsr_buffer_check(run->from, device, TSR_READS, "the source");
	if (!error)
		error = tsr_buffer_check(run->to, device, TSR_WRITES, "the destination");
	tsr_device_unlock(device);
	if (error)
		return error;
	TSR_TRY(tsr_converter_get(device, conversion, &converter));
	error = tsr_launch(converter, buffers, buffers + 1, &options, done);
	tsr_executable_destroy(converter);
	return error;
}

static struct tsr_queue *queue_on(const struct tsr_device *device, struct tsr_queue *queue)
{
	return queue && queue->device == device ? queue : NULL;
}

/* Replaces the source with a new buffer of @shape that holds the part to be copied. */
static struct tsr_error *pack(struct tsr_crossing *crossing,
			      const struct tsr_conversion *conversion,
			      const struct tsr_shape *shape, struct tsr_buffer **packed)
{
	struct tsr_copy_options options = { .flags = crossing->flags,
					    .queue = crossing->from_queue,
					    .from_start = conversion->from_start,
					    .from_dims = conversion->dims };

	TSR_TRY(tsr_buffer_make(crossing->from->device, shape, crossing->flags, packed));
	TSR_TRY(tsr_copy_submit(*packed, crossing->from, &options, NULL));
	crossing->from = *packed;
	crossing->from_offset = 0;
	return NULL;
}

/* Crosses to a new buffer of @shape, and from there into the destination. */
static struct tsr_error *cross_and_merge(struct tsr_crossing *crossing,
					 const struct tsr_conversion *conversion,
					 const struct tsr_shape *shape, struct tsr_event **done)
{
	struct tsr_copy_options options = { .flags = crossing->flags,
					    .queue = crossing->to_queue,
					    .start = conversion->to_start };
	struct tsr_buffer *to = crossing->to;
	struct tsr_error *error;

	TSR_TRY(tsr_buffer_make(to->device, shape, crossing->flags, &crossing->to));
	crossing->to_offset = 0;
	crossing->whole = true;
	error = tsr_crossing_submit(crossing, NULL);
	if (!error)
		error = tsr_copy_submit(to, crossing->to, &options, done);
	tsr_buffer_destroy(crossing->to);
	return error;
}

static struct tsr_error *cross(const struct run *run, const struct tsr_conversion *conversion,
			       struct tsr_event **done)
{
	const struct tsr_shape *to = conversion->to, *from = conversion->from;
	struct tsr_crossing crossing = {
		.to = run->to,
		.from = run->from,
		.whole = conversion->whole,
		.flags = run->work.flags,
		.to_queue = queue_on(run->to->device, run->work.queue),
		.from_queue = queue_on(run->from->device, run->work.queue),
	};
	struct tsr_buffer *packed = NULL;
	struct tsr_error *error = NULL;
	struct tsr_shape shape;

	TSR_TRY(tsr_device_check(run->from->device));
	if (run->work.queue && !crossing.to_queue && !crossing.from_queue)
		return tsr_foreign_error("the queue");
	if (conversion->whole && tsr_shapes_agree(to, from)) {
		crossing.length = tsr_shape_size(to);
		return tsr_crossing_submit(&crossing, done);
	}
	TSR_TRY(tsr_shape_init(&shape, to->type, to->rank, conversion->dims));
	crossing.length = tsr_shape_size(&shape);
	if (crossing.length &&
	    !find_run(from, conversion->from_start, conversion->dims, &crossing.from_offset))
		error = pack(&crossing, conversion, &shape, &packed);
	if (!error && crossing.length &&
	    !find_run(to, conversion->to_start, conversion->dims, &crossing.to_offset))
		error = cross_and_merge(&crossing, conversion, &shape, done);
	else if (!error)
		error = tsr_crossing_submit(&crossing, done);
	tsr_buffer_destroy(packed);
	return error;
}

struct tsr_error *tsr_copy_submit(struct tsr_buffer *to, struct tsr_buffer *from,
				  const struct tsr_copy_options *options, struct tsr_event **done)
{
	struct tsr_conversion conversion = { .to = &to->shape, .from = &from->shape };
	struct run run = { .work.build = build_run, .to = to, .from = from };

	TSR_TRY(plan(&conversion, options));
	run.work.queue = options->queue;
	run.work.flags = options->flags;
	if (to->device != from->device)
		return cross(&run, &conversion, done);
	if (is_one_run(&conversion, &run))
		return tsr_submit(to->device, &run.work, done);
	return convert(&run, &conversion, done);
}

struct tsr_error *tsr_buffer_copy(struct tsr_buffer *to, struct tsr_buffer *from,
				  const struct tsr_copy_options *caller_options,
				  struct tsr_event **done)
{
	TSR_TRACE_CALL();
	struct tsr_event *event = NULL;
	struct tsr_copy_options options;

	TSR_TRY(tsr_device_check(to->device));
	TSR_TRY(tsr_copy_options_read(&options, caller_options, done));
	TSR_TRY(tsr_copy_submit(to, from, &options, &event));
	return tsr_event_hand_over(event, done);
}
