// SPDX-License-Identifier: MIT
/* Launching a loaded program. All that can fail comes before the launch is queued. */
#include "execute.h"

#include <stdlib.h>

#include "callbacks.h"
#include "error.h"
#include "interrupt.h"
#include "lanes.h"
#include "loaded.h"
#include "python.h"

/* Tensors are numbered as libtessera does it, and positions as PJRT does, with the tokens. */
struct launch {
	const struct pjrt_execute_args *args;
	struct pjrt_loaded *loaded;
	const struct tsr_program *program;
	struct tsr_launch_options options;
	struct pjrt_feeds *feeds;
	struct pjrt_event *done;
	size_t num_inputs;
	size_t num_outputs;
	size_t inputs_entered;
	size_t positions_made;
	struct tsr_buffer **inputs;
	struct tsr_buffer **outputs;
	bool *keep;
};

static struct pjrt_buffer *input(const struct launch *launch, size_t index)
{
	return launch->args->arguments[0][tsr_program_arg(launch->program, index)->position];
}

static void mark_kept(struct launch *launch)
{
	const struct pjrt_execute_options *options = launch->args->options;
	size_t positions = launch->args->num_arguments;

	for (size_t i = 0; i < options->num_kept; i++) {
		if (options->kept[i] >= 0 && (size_t)options->kept[i] < positions)
			launch->keep[options->kept[i]] = true;
	}
	/* No tensor's number is above its position, so this can be done in place. */
	for (size_t i = 0; i < launch->num_inputs; i++)
		launch->keep[i] = launch->keep[tsr_program_arg(launch->program, i)->position];
	launch->options.keep = launch->keep;
}

static struct tsr_error *gather_buffers(struct launch *launch)
{
	const struct pjrt_signature *results = &launch->loaded->program->results;
	size_t tensors = launch->num_inputs + launch->num_outputs;

	launch->inputs = calloc(1, tensors * sizeof(void *) + launch->args->num_arguments + 1);
	if (!launch->inputs)
		return pjrt_no_memory();
	launch->outputs = launch->inputs + launch->num_inputs;
	launch->keep = (bool *)(launch->inputs + tensors);
	mark_kept(launch);

	for (; launch->inputs_entered < launch->num_inputs; launch->inputs_entered++) {
		struct pjrt_buffer *buffer = input(launch, launch->inputs_entered);

		PJRT_TRY(pjrt_buffer_enter(buffer));
		launch->inputs[launch->inputs_entered] = buffer->buffer;
	}
	for (; launch->positions_made < results->count; launch->positions_made++) {
		struct pjrt_buffer *buffer =
			pjrt_buffer_create_like(results->models[launch->positions_made]);

		if (!buffer)
			return pjrt_no_memory();
		launch->args->outputs[0][launch->positions_made] = buffer;
	}
	return NULL;
}

static struct tsr_error *make_feeds(struct launch *launch)
{
	const struct pjrt_program *program = launch->loaded->program;
	struct tsr_executable *executable = launch->loaded->executable;
	struct pjrt_feeds *feeds;

	if (!program->has_infeed && !program->has_outfeed)
		return NULL;
	feeds = pjrt_take_expected_feeds();
	if (!feeds)
		return tsr_error_create(
			TSR_INVALID, "%s has an infeed or an outfeed: run it with tessera.launch()",
			tsr_program_info(launch->program)->name);
	if (program->has_infeed)
		PJRT_TRY(tsr_feed_create(executable, TSR_INFEED, NULL, &feeds->infeed));
	if (program->has_outfeed)
		PJRT_TRY(tsr_feed_create(executable, TSR_OUTFEED, NULL, &feeds->outfeed));
	launch->options.infeed = feeds->infeed;
	launch->options.outfeed = feeds->outfeed;
	launch->feeds = feeds;
	/* Its outcome is for tessera.Launch to report. JAX would raise it again at exit. */
	launch->done->quiet = true;
	return NULL;
}

static struct tsr_error *queue_launch(struct launch *launch)
{
	struct tsr_error *error;
	struct pjrt_lane *lane;

	launch->done = pjrt_event_create();
	if (!launch->done)
		return pjrt_no_memory();
	PJRT_TRY(gather_buffers(launch));
	PJRT_TRY(make_feeds(launch));
	PJRT_TRY(pjrt_callbacks_adapt(launch->args->options, launch->program, &launch->options));
	PJRT_TRY(pjrt_lane_enter(launch->loaded->device->device, launch->feeds, &lane,
				 &launch->options.queue));
	error = tsr_executable_launch(launch->loaded->executable, launch->inputs,
				      launch->num_inputs, launch->outputs, launch->num_outputs,
				      &launch->options, &launch->done->event);
	if (pjrt_lane_leave(lane, error ? NULL : launch->done))
		pjrt_interrupt_listen();
	return error;
}

static void free_host_calls(void *calls, struct tsr_error *outcome)
{
	tsr_error_destroy(outcome);
	free(calls);
}

static void hand_over(struct launch *launch)
{
	struct pjrt_buffer **outputs = launch->positions_made ? launch->args->outputs[0] : NULL;
	void *calls = (void *)launch->options.host_calls;
	size_t tensor = 0;

	for (size_t i = 0; i < launch->num_inputs; i++) {
		if (tsr_program_arg(launch->program, i)->alias >= 0 && !launch->keep[i])
			pjrt_buffer_delete(input(launch, i));
	}
	for (size_t i = 0; i < launch->positions_made; i++) {
		if (outputs[i]->type == PJRT_TYPE_TOKEN)
			outputs[i]->token = pjrt_event_retain(launch->done);
		else
			outputs[i]->buffer = launch->outputs[tensor++];
	}
	if (launch->feeds)
		launch->feeds->launch = pjrt_event_retain(launch->done);
	if (launch->args->done)
		launch->args->done[0] = pjrt_event_retain(launch->done);
	/* Should this fail, leaking the calls is all that is safe. */
	if (calls)
		tsr_error_destroy(tsr_event_notify(launch->done->event, free_host_calls, calls));
}

static void take_back(struct launch *launch)
{
	for (size_t i = 0; i < launch->positions_made; i++)
		pjrt_buffer_destroy(launch->args->outputs[0][i]);
	free((void *)launch->options.host_calls);
}

static struct tsr_error *execute(struct pjrt_execute_args *args)
{
	struct pjrt_loaded *loaded = args->loaded;
	const struct tsr_program_info *info = tsr_program_info(loaded->program->program);
	struct launch launch = {
		.args = args,
		.loaded = loaded,
		.program = loaded->program->program,
		.options = { .size = sizeof(launch.options), .flags = TSR_LAUNCH_DONATE },
		.num_inputs = info->arg_count,
		.num_outputs = info->result_count,
	};
	struct tsr_error *error;

	if (args->num_devices != 1 || args->num_arguments != loaded->program->arguments.count)
		return tsr_error_create(TSR_INVALID,
					"%s takes %zu arguments on 1 device, not %zu on %zu",
					info->name, loaded->program->arguments.count,
					args->num_arguments, args->num_devices);
	if (!pjrt_guard_enter(&loaded->guard))
		return tsr_error_create(TSR_INVALID, "%s has been deleted: compile it again",
					info->name);
	error = queue_launch(&launch);
	if (error)
		take_back(&launch);
	else
		hand_over(&launch);

	for (size_t i = 0; i < launch.inputs_entered; i++)
		pjrt_buffer_leave(input(&launch, i));
	pjrt_event_release(launch.done);
	free(launch.inputs);
	if (pjrt_guard_leave(&loaded->guard))
		tsr_executable_destroy(loaded->executable);
	return error;
}

const struct pjrt_entry pjrt_execute_entries[] = {
	PJRT_ENTRY(LoadedExecutable_Execute, execute),
	{ 0 },
};
