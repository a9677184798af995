// SPDX-License-Identifier: MIT
/* tessera run. */
#include <stdio.h>
#include <stdlib.h>

#include "arguments.h"
#include "compile.h"
#include "fault.h"
#include "feeds.h"
#include "outputs.h"
#include "result.h"
#include "watchdog.h"

struct run {
	const struct settings *settings;
	struct tsr_program *program;
	size_t arg_count, result_count;

	struct sources arg_files;
	struct tsr_tensor *arg_views;
	struct tsr_npy **result_files;
	struct feeds feeds;

	struct tsr_device *device;
	struct tsr_executable *executable;
	struct tsr_buffer **buffers; /* the arguments, and then the results */
	struct tsr_event *launch;
};

static struct tsr_error *read_program(struct run *run)
{
	TRY(compile_program(run->settings, &run->program));
	TRY(feeds_init(&run->feeds, run->program));
	run->arg_count = tsr_program_info(run->program)->arg_count;
	run->result_count = tsr_program_info(run->program)->result_count;
	run->arg_views = calloc(run->arg_count + 1, sizeof(*run->arg_views));
	run->result_files = calloc(run->result_count + 1, sizeof(struct tsr_npy *));
	run->buffers = calloc(run->arg_count + run->result_count + 1, sizeof(struct tsr_buffer *));
	return run->arg_views && run->result_files && run->buffers ? NULL : fault_no_memory();
}

static struct tsr_error *read_inputs(struct run *run)
{
	watchdog_phase("reading the input files");
	TRY(sources_open(&run->arg_files, &run->settings->args));
	TRY(arguments_bind(run->program, &run->arg_files, run->arg_views));
	return feeds_open_inputs(&run->feeds, &run->settings->infeeds);
}

/* Before the launch, so that a folder that cannot be written costs no work. */
static struct tsr_error *start_outputs(struct run *run)
{
	TRY(outputs_start(run->settings->out, run->result_count + run->feeds.outfed_tensors));
	for (size_t i = 0; i < run->result_count; i++)
		TRY(outputs_add("result", i, tsr_program_result(run->program, i)->shape,
				&run->result_files[i]));
	return feeds_start_outputs(&run->feeds, true);
}

static struct tsr_error *upload(struct run *run, size_t arg)
{
	TRY(tsr_buffer_create(run->device, tsr_program_arg(run->program, arg)->shape,
			      &run->buffers[arg]));
	return tsr_buffer_write(run->buffers[arg], &run->arg_views[arg], NULL, NULL);
}

static struct tsr_error *prepare_device(struct run *run)
{
	watchdog_phase("loading the device");
	TRY(tsr_device_open(run->settings->device, NULL, &run->device));
	TRY(tsr_executable_load(run->device, run->program, &run->executable));
	for (size_t arg = 0; arg < run->arg_count; arg++)
		TRY(fault_explain(upload(run, arg), "argument %zu", arg));
	return feeds_create(&run->feeds, run->executable);
}

static struct tsr_error *execute(struct run *run)
{
	struct tsr_launch_options options = {
		.size = sizeof(options),
		.flags = TSR_LAUNCH_DONATE | (run->settings->profile ? TSR_LAUNCH_PROFILE : 0),
		.other_feeds = run->feeds.handles,
		.num_other_feeds = run->feeds.count,
	};

	watchdog_phase("running the program");
	TRY(tsr_executable_launch(run->executable, run->buffers, run->arg_count,
				  run->buffers + run->arg_count, run->result_count, &options,
				  &run->launch));
	return feeds_serve(&run->feeds, run->launch);
}

static struct tsr_error *save_outputs(struct run *run)
{
	watchdog_phase("saving the results");
	for (size_t i = 0; i < run->result_count; i++)
		TRY(result_save(run->buffers[run->arg_count + i], run->result_files[i]));
	watchdog_phase(NULL);
	return outputs_commit();
}

static struct tsr_error *print_profile(struct tsr_event *launch)
{
	const struct tsr_profile_entry *entries;
	uint64_t total = 0;
	size_t count;

	TRY(tsr_event_profile(launch, &entries, &count));
	for (size_t i = 0; i < count; i++)
		total += entries[i].total_ns;
	printf("%6s %12s %7s  %s\n", "#", "time (ms)", "share", "instruction");
	for (size_t i = 0; i < count; i++) {
		const struct tsr_profile_entry *entry = &entries[i];

		printf("%6zu %12.3f %6.1f%%  %s%s%s\n", i, (double)entry->total_ns / 1e6,
		       100 * (double)entry->total_ns / (double)(total ?: 1), entry->name,
		       *entry->location ? "  at " : "", entry->location);
	}
	printf("%6s %12.3f\n", "total", (double)total / 1e6);
	return NULL;
}

static struct tsr_error *take_steps(struct run *run)
{
	TRY(watchdog_start(run->settings->timeout));
	TRY(read_program(run));
	TRY(read_inputs(run));
	TRY(start_outputs(run));
	TRY(prepare_device(run));
	TRY(execute(run));
	TRY(save_outputs(run));
	return run->settings->profile ? print_profile(run->launch) : NULL;
}

static struct tsr_error *run_program(const struct settings *settings)
{
	struct run run = { .settings = settings };
	struct tsr_error *error = take_steps(&run);

	watchdog_phase(NULL);
	outputs_close();
	tsr_event_destroy(run.launch);
	for (size_t i = 0; run.buffers && i < run.arg_count + run.result_count; i++)
		tsr_buffer_destroy(run.buffers[i]);
	feeds_close(&run.feeds);
	tsr_executable_destroy(run.executable);
	tsr_device_close(run.device);
	sources_close(&run.arg_files);
	tsr_program_release(run.program);
	free(run.buffers);
	free(run.result_files);
	free(run.arg_views);
	return error;
}

static const char *check(const struct settings *settings)
{
	return settings->out ? NULL : "run needs --out DIR, for its results";
}

const struct command run_command = {
	.name = "run",
	.operand = "PROGRAM",
	.synopsis = "[--arg FILE]... [--infeed FILE]... --out DIR [OPTION]...",
	.summary = "run a program on tensors from files",
	.description =
		"Runs StableHLO text, VHLO bytecode or a .tsr file once. Tensors that have the\n"
		"name of an argument go to it, and unnamed ones fill the rest in order. Results\n"
		"go to DIR/result0.npy, ..., and outfed items are stacked in DIR/outfeed0.npy, ...\n"
		"A run that fails writes nothing.\n",
	.examples = "  tessera run add.mlir --arg x.npy --arg y.npy --out results\n"
		    "  tessera run train.tsr --arg w.safetensors --infeed batches.npy --out run1\n",
	.options = TAKES(ARG) | TAKES(INFEED) | TAKES(OUT) | TAKES(TIMEOUT) | TAKES(PROFILE) |
		   TAKES(DEVICE) | TAKES_COMPILE_OPTIONS,
	.check = check,
	.run = run_program,
};
