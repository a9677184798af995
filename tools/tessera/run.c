// SPDX-License-Identifier: MIT
/* tessera run. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "compare/compare.h"
#include "compile.h"
#include "fault.h"
#include "feeds.h"
#include "outputs.h"
#include "result.h"
#include "watchdog.h"

/* The program on one device. */
struct side {
	struct tsr_device *device;
	struct tsr_executable *executable;
	struct tsr_buffer **buffers; /* the arguments, and then the results */
	struct feeds feeds;
	struct tsr_event *launch;

	/* With --compare. */
	struct tsr_feed *records;
	pthread_t server; /* of the other feeds */
	struct tsr_error *outcome; /* the server's, until it is joined */
};

struct run {
	const struct settings *settings;
	struct tsr_program *program;
	size_t arg_count, result_count;

	struct sources arg_files;
	struct tsr_tensor *arg_views;
	struct tsr_npy **result_files;

	struct side sides[COMPARED]; /* only the first one's results are saved */
	struct side *end;
	struct probes probes;
	struct comparison comparison;
};

static struct tsr_error *read_program(struct run *run)
{
	TRY(compile_program(run->settings, &run->program));
	run->arg_count = tsr_program_info(run->program)->arg_count;
	run->result_count = tsr_program_info(run->program)->result_count;
	for (struct side *side = run->sides; side < run->end; side++) {
		TRY(feeds_init(&side->feeds, run->program));
		side->buffers =
			calloc(run->arg_count + run->result_count + 1, sizeof(struct tsr_buffer *));
		if (!side->buffers)
			return fault_no_memory();
	}
	run->arg_views = calloc(run->arg_count + 1, sizeof(*run->arg_views));
	run->result_files = calloc(run->result_count + 1, sizeof(struct tsr_npy *));
	return run->arg_views && run->result_files ? NULL : fault_no_memory();
}

static struct tsr_error *read_inputs(struct run *run)
{
	watchdog_phase("reading the input files");
	TRY(sources_open(&run->arg_files, &run->settings->args));
	TRY(arguments_bind(run->program, &run->arg_files, run->arg_views));
	return feeds_open_inputs(&run->sides->feeds, &run->settings->infeeds);
}

/* Before the launch, so that a folder that cannot be written costs no work. */
static struct tsr_error *start_outputs(struct run *run)
{
	struct feeds *feeds = &run->sides->feeds;

	if (!run->settings->out)
		return feeds_start_outputs(feeds, false);
	TRY(outputs_start(run->settings->out, run->result_count + feeds->outfed_tensors));
	for (size_t i = 0; i < run->result_count; i++)
		TRY(outputs_add("result", i, tsr_program_result(run->program, i)->shape,
				&run->result_files[i]));
	return feeds_start_outputs(feeds, true);
}

/* The embedded device is a reference only without the engines that a port may have given it. */
static struct tsr_error *prepare_reference(struct run *run, struct side *side)
{
	const char *name = run->settings->compare;
	struct tsr_executable *verified;

	TRY(feeds_share_inputs(&side->feeds, &run->sides->feeds));
	TRY(feeds_start_outputs(&side->feeds, false));
	TRY(fault_explain(tsr_device_open(strcmp(name, "embedded") == 0 ? "embedded:stock" : name,
					  NULL, &side->device),
			  "--compare"));
	TRY(tsr_executable_load(side->device, run->program, &verified));
	tsr_executable_destroy(verified);
	return probes_add(&run->probes, run->program);
}

static struct tsr_error *upload(struct run *run, struct side *side, size_t arg)
{
	TRY(tsr_buffer_create(side->device, tsr_program_arg(run->program, arg)->shape,
			      &side->buffers[arg]));
	return tsr_buffer_write(side->buffers[arg], &run->arg_views[arg], NULL, NULL);
}

static struct tsr_error *load(struct run *run, struct side *side)
{
	TRY(tsr_executable_load(side->device, run->probes.program ?: run->program,
				&side->executable));
	for (size_t arg = 0; arg < run->arg_count; arg++)
		TRY(fault_explain(upload(run, side, arg), "argument %zu", arg));
	TRY(feeds_create(&side->feeds, side->executable));
	if (run->probes.program)
		TRY(probes_create_feed(&run->probes, side->executable, &side->records));
	return NULL;
}

/* With two devices, an error says which it is about. */
static struct tsr_error *on_side(const struct run *run, const struct side *side,
				 struct tsr_error *error)
{
	if (!run->settings->compare)
		return error;
	return fault_explain(error, "on %s", tsr_device_info(side->device)->name);
}

static struct tsr_error *prepare_devices(struct run *run)
{
	watchdog_phase("loading the device");
	TRY(tsr_device_open(run->settings->device, NULL, &run->sides->device));
	if (run->settings->compare)
		TRY(prepare_reference(run, &run->sides[1]));
	for (struct side *side = run->sides; side < run->end; side++)
		TRY(on_side(run, side, load(run, side)));
	return NULL;
}

static struct tsr_error *launch(struct run *run, struct side *side)
{
	struct tsr_launch_options options = {
		.size = sizeof(options),
		.flags = TSR_LAUNCH_DONATE | (run->settings->profile ? TSR_LAUNCH_PROFILE : 0),
		.outfeed = side->records,
		.other_feeds = side->feeds.handles,
		.num_other_feeds = side->feeds.count,
	};

	return tsr_executable_launch(side->executable, side->buffers, run->arg_count,
				     side->buffers + run->arg_count, run->result_count, &options,
				     &side->launch);
}

static void *serve(void *context)
{
	struct side *side = context;

	side->outcome = feeds_serve(&side->feeds, side->launch);
	return NULL;
}

/*
 * A launch that failed explains why its records ended. One that was still ahead of the comparison
 * has either been cancelled, or failed after the difference.
 */
static struct tsr_error *join_servers(struct run *run, int count, struct tsr_error *error)
{
	for (int i = 0; error && i < count; i++)
		tsr_event_cancel(run->sides[i].launch);
	while (count--) {
		struct side *side = &run->sides[count];

		pthread_join(side->server, NULL);
		if (side->outcome && run->comparison.ended[count]) {
			tsr_error_destroy(error);
			error = on_side(run, side, side->outcome);
		} else {
			tsr_error_destroy(side->outcome);
		}
	}
	return error;
}

static struct tsr_error *compare(struct run *run)
{
	struct comparison *comparison = &run->comparison;

	comparison->program = run->program;
	comparison->probes = &run->probes;
	for (int i = 0; i < COMPARED; i++) {
		struct side *side = &run->sides[i];
		int errnum = pthread_create(&side->server, NULL, serve, side);

		if (errnum)
			return join_servers(run, i,
					    tsr_error_create(TSR_SYSTEM,
							     "cannot start a thread: %s",
							     strerror(errnum)));
		comparison->names[i] = tsr_device_info(side->device)->name;
		comparison->feeds[i] = side->records;
	}
	return join_servers(run, COMPARED, compare_run(comparison));
}

static struct tsr_error *execute(struct run *run)
{
	watchdog_phase("running the program");
	for (struct side *side = run->sides; side < run->end; side++)
		TRY(on_side(run, side, launch(run, side)));
	if (run->settings->compare)
		return compare(run);
	return feeds_serve(&run->sides->feeds, run->sides->launch);
}

static struct tsr_error *save_outputs(struct run *run)
{
	watchdog_phase("saving the results");
	for (size_t i = 0; i < run->result_count; i++)
		TRY(result_save(run->sides->buffers[run->arg_count + i], run->result_files[i]));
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
	TRY(prepare_devices(run));
	TRY(execute(run));
	if (run->settings->out)
		TRY(save_outputs(run));
	if (run->settings->compare)
		compare_print_summary(&run->comparison);
	return run->settings->profile ? print_profile(run->sides->launch) : NULL;
}

static void close_side(const struct run *run, struct side *side)
{
	tsr_event_destroy(side->launch);
	for (size_t i = 0; side->buffers && i < run->arg_count + run->result_count; i++)
		tsr_buffer_destroy(side->buffers[i]);
	tsr_feed_destroy(side->records);
	feeds_close(&side->feeds);
	tsr_executable_destroy(side->executable);
	tsr_device_close(side->device);
	free(side->buffers);
}

/* NaN if it is not a number. */
static double tolerance_of(const struct settings *settings)
{
	char *end;
	double tolerance = strtod(settings->tolerance ?: "0", &end);

	return *end ? NAN : tolerance;
}

static struct tsr_error *run_program(const struct settings *settings)
{
	struct run run = { .settings = settings,
			   .end = run.sides + (settings->compare ? COMPARED : 1),
			   .comparison.tolerance = tolerance_of(settings) };
	struct tsr_error *error = take_steps(&run);

	watchdog_phase(NULL);
	outputs_close();
	for (struct side *side = run.sides; side < run.end; side++)
		close_side(&run, side);
	probes_close(&run.probes);
	sources_close(&run.arg_files);
	tsr_program_release(run.program);
	free(run.result_files);
	free(run.arg_views);
	return error;
}

static const char *check(const struct settings *settings)
{
	if (settings->compare && settings->profile)
		return "--compare slows every instruction, so --profile needs a run of its own";
	if (settings->tolerance && !settings->compare)
		return "--tolerance needs --compare DEVICE";
	if (!(tolerance_of(settings) >= 0 && tolerance_of(settings) <= 1))
		return "--tolerance takes a fraction from 0 to 1, such as 1e-5";
	return settings->out || settings->compare ? NULL : "run needs --out DIR, for its results";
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
		"A run that fails writes nothing.\n\n"
		"With --compare it also runs on a second device, and fails at the first\n"
		"instruction whose results differ. It then needs no --out.\n",
	.examples = "  tessera run add.mlir --arg x.npy --arg y.npy --out results\n"
		    "  tessera run train.tsr --arg w.safetensors --infeed batches.npy --out run1\n"
		    "  tessera run add.mlir --arg x.npy --arg y.npy --compare embedded\n",
	.options = TAKES(ARG) | TAKES(INFEED) | TAKES(OUT) | TAKES(TIMEOUT) | TAKES(PROFILE) |
		   TAKES(COMPARE) | TAKES(TOLERANCE) | TAKES(DEVICE) | TAKES_COMPILE_OPTIONS,
	.check = check,
	.run = run_program,
};
