// SPDX-License-Identifier: MIT
/* Checking the buffers of a launch against the program, and converting those in other layouts. */
#include "runtime/arguments.h"

#include <inttypes.h>

#include "runtime/copy.h"
#include "runtime/launch.h"

#define LAUNCH_FLAGS (TSR_NONBLOCK | TSR_MORE | TSR_LAUNCH_DONATE | TSR_LAUNCH_PROFILE)

static struct tsr_error *check_buffer(struct tsr_call *call, const struct tsr_buffer *buffer,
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

struct tsr_error *tsr_call_check(struct tsr_call *call, size_t arg_count, size_t result_count,
				 const struct tsr_launch_options *options)
{
	const struct tsr_program *program = call->executable->program;

	call->converts = false;
	call->converted = NULL;
	if (options && options->size == sizeof(*options))
		call->options = *options;
	else
		TSR_TRY(tsr_options_copy(&call->options, sizeof(call->options), options,
					 "tsr_launch_options"));
	if (!call->options.queue)
		call->options.queue = call->executable->device->queue;
	TSR_TRY(tsr_check_flags(call->options.flags, LAUNCH_FLAGS, "tsr_launch_options"));
	if (call->options.deadline_ns < 0)
		return tsr_error_create(TSR_INVALID,
					"the deadline is %" PRId64
					": give a time on CLOCK_MONOTONIC, or 0 for none",
					call->options.deadline_ns);
	if (arg_count != program->info.arg_count)
		return tsr_error_create(TSR_INVALID, "%s takes %zu arguments, not %zu",
					program->info.name, program->info.arg_count, arg_count);
	if (result_count != program->info.result_count)
		return tsr_error_create(TSR_INVALID, "%s has %zu results, not %zu",
					program->info.name, program->info.result_count,
					result_count);
	for (size_t i = 0; i < arg_count; i++)
		TSR_TRY(check_buffer(call, call->args[i], &program->args[i], "argument", i));
	for (size_t i = 0; i < result_count; i++) {
		if (call->results[i])
			TSR_TRY(check_buffer(call, call->results[i], &program->results[i], "result",
					     i));
	}
	return NULL;
}

static struct tsr_error *convert(const struct tsr_call *call, struct tsr_buffer *to,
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
static struct tsr_error *convert_args(const struct tsr_call *call, struct tsr_buffer **args)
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
static struct tsr_error *convert_results(const struct tsr_call *call, struct tsr_buffer **results)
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

struct tsr_error *tsr_call_begin(struct tsr_call *call)
{
	const struct tsr_program *program = call->executable->program;

	if (!call->converts)
		return NULL;
	TSR_TRY(tsr_device_check(call->executable->device));
	call->converted = calloc(program->info.arg_count + program->info.result_count,
				 sizeof(struct tsr_buffer *));
	if (!call->converted)
		return tsr_error_no_memory();
	for (size_t i = 0; i < program->info.result_count; i++) {
		if (call->results[i] &&
		    tsr_shapes_agree(&call->results[i]->shape, program->results[i].shape))
			tsr_call_results(call)[i] = call->results[i];
	}
	return convert_args(call, call->converted);
}

struct tsr_error *tsr_call_end(struct tsr_call *call, bool launched)
{
	const struct tsr_program_info *info = &call->executable->program->info;
	struct tsr_buffer **results = tsr_call_results(call);
	struct tsr_error *error;

	if (!call->converted)
		return NULL;
	call->options.flags |= TSR_SEQUEL;
	error = launched ? convert_results(call, results) : NULL;
	for (size_t i = 0; i < info->arg_count; i++) {
		if (call->converted[i] != call->args[i])
			tsr_buffer_destroy(call->converted[i]);
	}
	for (size_t i = 0; i < info->result_count; i++) {
		if (launched && !error && !call->results[i])
			call->results[i] = results[i];
		else if (results[i] != call->results[i])
			tsr_buffer_destroy(results[i]);
	}
	free(call->converted);
	return error;
}

static struct tsr_error *launch_with_conversions(struct tsr_call *call, struct tsr_event **done)
{
	struct tsr_error *error = tsr_call_begin(call), *late;
	struct tsr_event *event = NULL;

	if (!error)
		error = tsr_launch(call->executable, tsr_call_args(call), tsr_call_results(call),
				   &call->options, &event);
	late = tsr_call_end(call, !error);
	if (done && !error && !late)
		*done = event;
	else
		tsr_event_destroy(event);
	return error ? error : late;
}

struct tsr_error *tsr_executable_launch(struct tsr_executable *executable,
					struct tsr_buffer *const *args, size_t arg_count,
					struct tsr_buffer **results, size_t result_count,
					const struct tsr_launch_options *options,
					struct tsr_event **done)
{
	TSR_TRACE_CALL();
	struct tsr_call call;

	call.executable = executable;
	call.args = args;
	call.results = results;
	TSR_TRY(tsr_call_check(&call, arg_count, result_count, options));
	if (call.converts)
		return launch_with_conversions(&call, done);
	return tsr_launch(executable, args, results, &call.options, done);
}
