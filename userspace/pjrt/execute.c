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

/* One device's part of a launch. */
struct part {
	size_t index; /* in PJRT's lists */
	size_t slot; /* in libtessera's */
	struct tsr_launch_options options;
	struct pjrt_lane *lane;
	struct pjrt_event *done;
	size_t inputs_entered;
	size_t positions_made;
};

/* Tensors are numbered as libtessera does it, and positions as PJRT does, with the tokens. */
struct launch {
	const struct pjrt_execute_args *args;
	struct pjrt_loaded *loaded;
	const struct tsr_program *program;
	struct pjrt_feeds *feeds;
	size_t num_inputs;
	size_t num_outputs;
	/* These are one block. */
	struct part *parts;
	struct tsr_buffer **inputs;
	struct tsr_buffer **outputs;
	const struct tsr_launch_options **options;
	struct tsr_event **events;
	bool *keep;
};

static struct pjrt_buffer *input(const struct launch *launch, const struct part *part, size_t index)
{
	size_t position = tsr_program_arg(launch->program, index)->position;

	return launch->args->arguments[part->index][position];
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
}

static bool lay_out(struct launch *launch)
{
	const struct pjrt_loaded *loaded = launch->loaded;
	size_t pointers = loaded->slots * (launch->num_inputs + launch->num_outputs + 2);

	launch->parts = calloc(1, loaded->count * sizeof(struct part) + pointers * sizeof(void *) +
					  launch->args->num_arguments);
	if (!launch->parts)
		return false;
	launch->inputs = (void *)(launch->parts + loaded->count);
	launch->outputs = launch->inputs + loaded->slots * launch->num_inputs;
	launch->options = (void *)(launch->outputs + loaded->slots * launch->num_outputs);
	launch->events = (void *)(launch->options + loaded->slots);
	launch->keep = (bool *)(launch->events + loaded->slots);
	mark_kept(launch);
	for (size_t i = 0; i < loaded->count; i++) {
		struct part *part = &launch->parts[i];

		part->index = i;
		part->slot = loaded->group ? (size_t)loaded->devices[i]->local : 0;
		part->options.size = sizeof(part->options);
		part->options.flags = TSR_LAUNCH_DONATE;
		part->options.keep = launch->keep;
		launch->options[part->slot] = &part->options;
	}
	return true;
}

static struct tsr_error *enter_inputs(struct launch *launch, struct part *part)
{
	struct tsr_buffer **inputs = launch->inputs + part->slot * launch->num_inputs;

	for (; part->inputs_entered < launch->num_inputs; part->inputs_entered++) {
		struct pjrt_buffer *buffer = input(launch, part, part->inputs_entered);

		PJRT_TRY(pjrt_buffer_enter(buffer));
		inputs[part->inputs_entered] = buffer->buffer;
	}
	return NULL;
}

static struct tsr_error *make_outputs(struct launch *launch, struct part *part)
{
	const struct pjrt_signature *results = &launch->loaded->program->results;

	part->done = pjrt_event_create();
	if (!part->done)
		return pjrt_no_memory();
	for (; part->positions_made < results->count; part->positions_made++) {
		struct pjrt_buffer *buffer =
			pjrt_buffer_create_like(launch->loaded->devices[part->index],
						results->models[part->positions_made]);

		if (!buffer)
			return pjrt_no_memory();
		launch->args->outputs[part->index][part->positions_made] = buffer;
	}
	return NULL;
}

static struct tsr_error *make_feeds(struct launch *launch, struct part *part)
{
	const struct pjrt_program *program = launch->loaded->program;
	struct tsr_executable *executable = launch->loaded->executables[part->slot];
	struct pjrt_feeds *feeds;

	if (!program->has_infeed && !program->has_outfeed)
		return NULL;
	feeds = launch->loaded->group ? NULL : pjrt_take_expected_feeds();
	if (!feeds)
		return tsr_error_create(
			TSR_INVALID,
			"%s has an infeed or an outfeed: run it with tessera.launch(), on one device",
			tsr_program_info(launch->program)->name);
	if (program->has_infeed)
		PJRT_TRY(tsr_feed_create(executable, TSR_INFEED, NULL, &feeds->infeed));
	if (program->has_outfeed)
		PJRT_TRY(tsr_feed_create(executable, TSR_OUTFEED, NULL, &feeds->outfeed));
	part->options.infeed = feeds->infeed;
	part->options.outfeed = feeds->outfeed;
	launch->feeds = feeds;
	/* Its outcome is for tessera.Launch to report. JAX would raise it again at exit. */
	part->done->quiet = true;
	return NULL;
}

static struct tsr_error *prepare(struct launch *launch, struct part *part)
{
	PJRT_TRY(enter_inputs(launch, part));
	PJRT_TRY(make_feeds(launch, part));
	PJRT_TRY(pjrt_callbacks_adapt(launch->args->options, part->index, launch->program,
				      &part->options));
	return pjrt_lane_enter(launch->loaded->devices[part->index]->device, launch->feeds,
			       &part->lane, &part->options.queue);
}

static struct tsr_error *queue_launch(struct launch *launch)
{
	const struct pjrt_loaded *loaded = launch->loaded;

	for (size_t i = 0; i < loaded->count; i++)
		PJRT_TRY(prepare(launch, &launch->parts[i]));
	if (loaded->group)
		return tsr_group_launch(loaded->group, loaded->executables, launch->inputs,
					launch->num_inputs, launch->outputs, launch->num_outputs,
					launch->options, launch->events);
	return tsr_executable_launch(loaded->executables[0], launch->inputs, launch->num_inputs,
				     launch->outputs, launch->num_outputs, launch->options[0],
				     launch->events);
}

static void free_host_calls(void *calls, struct tsr_error *outcome)
{
	tsr_error_destroy(outcome);
	free(calls);
}

static void hand_over(struct launch *launch, struct part *part)
{
	struct tsr_buffer **tensor = launch->outputs + part->slot * launch->num_outputs;
	void *calls = (void *)part->options.host_calls;

	part->done->event = launch->events[part->slot];
	for (size_t i = 0; i < launch->num_inputs; i++) {
		if (tsr_program_arg(launch->program, i)->alias >= 0 && !launch->keep[i])
			pjrt_buffer_delete(input(launch, part, i));
	}
	for (size_t i = 0; i < part->positions_made; i++) {
		struct pjrt_buffer *output = launch->args->outputs[part->index][i];

		if (output->type != PJRT_TYPE_TOKEN)
			output->buffer = *tensor++;
		if (!output->buffer)
			output->ready = pjrt_event_retain(part->done);
	}
	if (launch->feeds)
		launch->feeds->launch = pjrt_event_retain(part->done);
	if (launch->args->done)
		launch->args->done[part->index] = pjrt_event_retain(part->done);
	/* Should this fail, leaking the calls is all that is safe. */
	if (calls && part->done->event)
		tsr_error_destroy(tsr_event_notify(part->done->event, free_host_calls, calls));
	else
		free(calls);
}

static void take_back(struct launch *launch, struct part *part)
{
	for (size_t i = 0; i < part->positions_made; i++)
		pjrt_buffer_destroy(launch->args->outputs[part->index][i]);
	free((void *)part->options.host_calls);
}

static bool reads_a_failure(const struct launch *launch)
{
	for (size_t i = 0; i < launch->loaded->count; i++) {
		for (size_t j = 0; j < launch->num_inputs; j++) {
			if (pjrt_buffer_has_failed(input(launch, &launch->parts[i], j)))
				return true;
		}
	}
	return false;
}

/*
 * libtessera refuses a launch whose argument is already known to have failed. Its results carry that
 * error, as they would have a moment earlier, so that timing does not decide what JAX raises, and
 * where. A launch with feeds is refused, since nothing would end them.
 */
static struct tsr_error *start(struct launch *launch)
{
	const struct pjrt_program *program = launch->loaded->program;
	struct tsr_error *error;

	for (size_t i = 0; i < launch->loaded->count; i++)
		PJRT_TRY(make_outputs(launch, &launch->parts[i]));
	error = queue_launch(launch);
	if (!error || program->has_infeed || program->has_outfeed || !reads_a_failure(launch))
		return error;
	for (size_t i = 0; i < launch->loaded->count; i++)
		launch->parts[i].done->error =
			tsr_error_create(tsr_error_code(error), "%s", tsr_error_message(error));
	tsr_error_destroy(error);
	return NULL;
}

static struct tsr_error *run(struct launch *launch)
{
	struct tsr_error *error;
	bool unfinished = false;

	if (!lay_out(launch))
		return pjrt_no_memory();
	error = start(launch);
	for (struct part *part = launch->parts; part < launch->parts + launch->loaded->count;
	     part++) {
		if (error)
			take_back(launch, part);
		else
			hand_over(launch, part);
		if (part->lane)
			unfinished |=
				pjrt_lane_leave(part->lane, part->done->event ? part->done : NULL);
		for (size_t i = 0; i < part->inputs_entered; i++)
			pjrt_buffer_leave(input(launch, part, i));
		pjrt_event_release(part->done);
	}
	if (unfinished)
		pjrt_interrupt_listen();
	free(launch->parts);
	return error;
}

static struct tsr_error *execute(struct pjrt_execute_args *args)
{
	struct pjrt_loaded *loaded = args->loaded;
	const struct tsr_program_info *info = tsr_program_info(loaded->program->program);
	struct launch launch = {
		.args = args,
		.loaded = loaded,
		.program = loaded->program->program,
		.num_inputs = info->arg_count,
		.num_outputs = info->result_count,
	};
	struct tsr_error *error;

	if (!args->num_devices && !loaded->count)
		return NULL;
	if (args->num_devices != loaded->count ||
	    args->num_arguments != loaded->program->arguments.count)
		return tsr_error_create(TSR_INVALID,
					"%s takes %zu arguments on %zu devices, not %zu on %zu",
					info->name, loaded->program->arguments.count, loaded->count,
					args->num_arguments, args->num_devices);
	if (!pjrt_guard_enter(&loaded->guard))
		return tsr_error_create(TSR_INVALID, "%s has been deleted: compile it again",
					info->name);
	error = run(&launch);
	if (pjrt_guard_leave(&loaded->guard))
		pjrt_loaded_unload(loaded);
	return error;
}

const struct pjrt_entry pjrt_execute_entries[] = {
	PJRT_ENTRY(LoadedExecutable_Execute, execute),
	{ 0 },
};
