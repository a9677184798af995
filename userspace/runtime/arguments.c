// SPDX-License-Identifier: MIT
/* Checking the buffers of a launch against the program, and converting those in other layouts. */
#include <inttypes.h>

#include "runtime/copy.h"
#include "runtime/launch.h"

#define LAUNCH_FLAGS (TSR_NONBLOCK | TSR_MORE | TSR_LAUNCH_DONATE | TSR_LAUNCH_PROFILE)

struct call {
	struct tsr_executable *executable;
	struct tsr_buffer *const *args;
	struct tsr_buffer **results;
	struct tsr_launch_options options;
	bool converts;
};

static struct tsr_error *check_buffer(struct call *call, const struct tsr_buffer *buffer,
				      const struct tsr_parameter *parameter, const char *role,
				      size_t index)
{
	if (!buffer)
		return tsr_error_create(TSR_INVALID, "%s %zu (%s) is NULL, but %s expects %s", role,
					index, parameter->name,
					call->executable->program->info.name,
					TSR_SHAPE_TEXT(parameter->shape));
	if (tsr_shapes_agree(&buffer->shape, parameter->shape))
		return NULL;
	if (!tsr_shape_compatible(&buffer->shape, parameter->shape))
		return tsr_error_create(TSR_INVALID, "%s %zu (%s) is %s, but %s expects %s", role,
					index, parameter->name, TSR_SHAPE_TEXT(&buffer->shape),
					call->executable->program->info.name,
					TSR_SHAPE_TEXT(parameter->shape));
	call->converts = true;
	return NULL;
}

static struct tsr_error *check_call(struct call *call, size_t num_args, size_t num_results)
{
	const struct tsr_program *program = call->executable->program;

	TSR_TRY(tsr_check_flags(call->options.flags, LAUNCH_FLAGS, "tsr_launch_options"));
	if (call->options.deadline_ns < 0)
		return tsr_error_create(TSR_INVALID,
					"the deadline is %" PRId64
					": give a time on CLOCK_MONOTONIC, or 0 for none",
					call->options.deadline_ns);
	if (num_args != program->info.arg_count)
		return tsr_error_create(TSR_INVALID, "%s takes %zu arguments, not %zu",
					program->info.name, program->info.arg_count, num_args);
	if (num_results != program->info.result_count)
		return tsr_error_create(TSR_INVALID, "%s has %zu results, not %zu",
					program->info.name, program->info.result_count,
					num_results);
	for (size_t i = 0; i < num_args; i++)
		TSR_TRY(check_buffer(call, call->args[i], &program->args[i], "argument", i));
	for (size_t i = 0; i < num_results; i++) {
		if (call->results[i])
			TSR_TRY(check_buffer(call, call->results[i], &program->results[i], "result",
					     i));
	}
	return NULL;
}

static struct tsr_error *convert(const struct call *call, struct tsr_buffer *to,
				 struct tsr_buffer *from, struct tsr_event **done)
{
	struct tsr_copy_options options = {
		.size = sizeof(options),
		.flags = call->options.flags & (TSR_NONBLOCK | TSR_MORE | TSR_SEQUEL),
		.queue = call->options.queue,
	};

	return tsr_copy_submit(to, from, &options, done);
}

/* Sets @args, which start as NULL, to the caller's buffers or to converted copies. */
static struct tsr_error *convert_args(const struct call *call, struct tsr_buffer **args)
{
	const struct tsr_program *program = call->executable->program;

	for (size_t i = 0; i < program->info.arg_count; i++) {
		struct tsr_event *converted;
		struct tsr_error *error;

		if (tsr_shapes_agree(&call->args[i]->shape, program->args[i].shape)) {
			args[i] = call->args[i];
			continue;
		}
		TSR_TRY(tsr_buffer_make(call->executable->device, program->args[i].shape,
					call->options.flags, &args[i]));
		error = convert(call, args[i], call->args[i], &converted);
		if (error)
			return tsr_error_wrap(error, "cannot convert argument %zu", i);
		tsr_event_destroy(converted);
	}
	return NULL;
}

/* The launch has been queued, so a failure here leaves its other results as they have become. */
static struct tsr_error *convert_results(const struct call *call, struct tsr_buffer **results)
{
	for (size_t i = 0; i < call->executable->program->info.result_count; i++) {
		struct tsr_event *converted;
		struct tsr_error *error;

		if (!call->results[i] || call->results[i] == results[i])
			continue;
		error = convert(call, call->results[i], results[i], &converted);
		if (error)
			return tsr_error_wrap(error, "cannot convert result %zu", i);
		tsr_event_destroy(converted);
	}
	return NULL;
}

static struct tsr_error *launch_converted(struct call *call, struct tsr_buffer **args,
					  struct tsr_buffer **results, struct tsr_event **done)
{
	const struct tsr_program *program = call->executable->program;
	struct tsr_event *event;
	struct tsr_error *error;

	TSR_TRY(tsr_device_check(call->executable->device));
	TSR_TRY(convert_args(call, args));
	for (size_t i = 0; i < program->info.result_count; i++) {
		if (call->results[i] &&
		    tsr_shapes_agree(&call->results[i]->shape, program->results[i].shape))
			results[i] = call->results[i];
	}
	TSR_TRY(tsr_launch(call->executable, args, results, &call->options, &event));
	call->options.flags |= TSR_SEQUEL;
	error = convert_results(call, results);
	if (done && !error)
		*done = event;
	else
		tsr_event_destroy(event);
	return error;
}

static struct tsr_error *launch_with_conversions(struct call *call, struct tsr_event **done)
{
	const struct tsr_program_info *info = &call->executable->program->info;
	struct tsr_buffer **args, **results;
	struct tsr_error *error;

	args = calloc(info->arg_count + info->result_count, sizeof(struct tsr_buffer *));
	if (!args)
		return tsr_error_no_memory();
	results = args + info->arg_count;
	error = launch_converted(call, args, results, done);
	for (size_t i = 0; i < info->arg_count; i++) {
		if (args[i] != call->args[i])
			tsr_buffer_destroy(args[i]);
	}
	for (size_t i = 0; i < info->result_count; i++) {
		if (!error && !call->results[i])
			call->results[i] = results[i];
		else if (results[i] != call->results[i])
			tsr_buffer_destroy(results[i]);
	}
	free(args);
	return error;
}

struct tsr_error *tsr_executable_launch(struct tsr_executable *executable,
					struct tsr_buffer *const *args, size_t num_args,
					struct tsr_buffer **results, size_t num_results,
					const struct tsr_launch_options *options,
					struct tsr_event **done)
{
	TSR_TRACE_CALL();
	struct call call;

	call.executable = executable;
	call.args = args;
	call.results = results;
	call.converts = false;
	if (options && options->size == sizeof(*options))
		call.options = *options;
	else
		TSR_TRY(tsr_options_copy(&call.options, sizeof(call.options), options,
					 "tsr_launch_options"));
	TSR_TRY(check_call(&call, num_args, num_results));
	if (!call.options.queue)
		call.options.queue = executable->device->queue;
	if (call.converts)
		return launch_with_conversions(&call, done);
	return tsr_launch(executable, args, results, &call.options, done);
}
