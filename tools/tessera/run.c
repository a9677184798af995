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
#include "gather.h"
#include "outputs.h"
#include "result.h"
#include "watchdog.h"

struct run;

/* The program on one device. */
struct side {
	struct run *run;
	struct tsr_device *device; /* this and the executable are the team's, if there is one */
	struct tsr_executable *executable;
	size_t local; /* the device's place in the team */
	struct role role;
	struct tsr_buffer **buffers; /* the arguments, and then the results */
	struct tsr_npy **files; /* for each result that this side saves by itself, or NULL */
	struct feeds feeds;
	struct tsr_launch_options options;
	struct tsr_event *launch;
	struct tsr_feed *records; /* with --compare */

	/* With several sides. */
	pthread_t server; /* of the feeds */
	struct tsr_error *outcome; /* the server's, until it is joined */
};

struct run {
	const struct settings *settings;
	struct tsr_program *program;
	size_t arg_count, result_count;

	struct sources arg_files;
	struct argument *arguments;

	/* One; or the device and then the reference; or the team's devices that have a part. */
	struct side *sides, *end;
	struct probes probes;
	struct comparison comparison;
	struct team team;
	struct tsr_npy **gathered; /* for each result, or NULL */
};

static struct tsr_error *add_side(struct run *run, size_t local, size_t participant)
{
	struct side *side = run->end++;

	*side = (struct side){ .run = run,
			       .local = local,
			       .role = { run->team.grid, participant } };
	side->buffers = calloc(run->arg_count + run->result_count + 1, sizeof(struct tsr_buffer *));
	side->files = calloc(run->result_count + 1, sizeof(struct tsr_npy *));
	if (!side->buffers || !side->files)
		return fault_no_memory();
	return feeds_init(&side->feeds, run->program, &run->settings->infeed_splits, side->role);
}

static struct tsr_error *compile(struct run *run)
{
	const struct tsr_program_info *info;

	if (team_is_wanted(run->settings)) {
		watchdog_phase("opening the devices and waiting for any other hosts");
		TRY(team_open(&run->team, run->settings));
		return team_compile(&run->team, run->settings, &run->program);
	}
	TRY(compile_program(run->settings, &run->program));
	info = tsr_program_info(run->program);
	if (info->replicas * info->partitions > 1)
		return tsr_error_create(TSR_INVALID,
					"the program is for %1$zu devices: add --devices %1$zu",
					info->replicas * info->partitions);
	return NULL;
}

static struct tsr_error *read_program(struct run *run)
{
	size_t count = run->settings->compare ? COMPARED : run->settings->devices ?: 1;

	TRY(compile(run));
	run->arg_count = tsr_program_info(run->program)->arg_count;
	run->result_count = tsr_program_info(run->program)->result_count;
	run->arguments = calloc(run->arg_count + 1, sizeof(*run->arguments));
	run->gathered = calloc(run->result_count + 1, sizeof(struct tsr_npy *));
	run->end = run->sides = calloc(count, sizeof(*run->sides));
	if (!run->arguments || !run->gathered || !run->sides)
		return fault_no_memory();
	for (size_t i = 0; i < count; i++) {
		size_t participant = run->team.group ? team_part(&run->team, i) : 0;

		if (participant != NO_PART)
			TRY(add_side(run, i, participant));
	}
	return cuts_check(&run->settings->gathers, "gather", run->result_count, "result");
}

static struct tsr_error *read_inputs(struct run *run)
{
	watchdog_phase("reading the input files");
	TRY(sources_open(&run->arg_files, &run->settings->args));
	TRY(arguments_bind(run->program, &run->arg_files, &run->settings->arg_splits,
			   run->team.grid, run->arguments));
	for (struct side *side = run->sides; side < run->end; side++)
		TRY(side == run->sides ? feeds_open_inputs(&side->feeds, &run->settings->infeeds) :
					 feeds_share_inputs(&side->feeds, &run->sides->feeds));
	return NULL;
}

static bool is_gathered(const struct run *run, size_t result)
{
	return run->team.group &&
	       !(run->settings->parts && cut_at(&run->settings->gathers, result).stacked);
}

static struct tsr_error *start_side_outputs(struct run *run, struct side *side)
{
	bool saved = run->settings->out && (run->team.group || side == run->sides);

	for (size_t i = 0; saved && i < run->result_count; i++) {
		if (!is_gathered(run, i))
			TRY(outputs_add(
				"result", i, run->team.group ? side->role.participant : WHOLE,
				tsr_program_result(run->program, i)->shape, &side->files[i]));
	}
	return feeds_start_outputs(&side->feeds, saved);
}

/* Before the launch, so that a folder that cannot be written costs no work. */
static struct tsr_error *start_outputs(struct run *run)
{
	size_t each = run->result_count + run->sides->feeds.outfed_tensors;

	if (run->settings->out)
		TRY(outputs_start(run->settings->out, (run->end - run->sides + 1) * each));
	for (size_t i = 0; i < run->result_count; i++) {
		if (is_gathered(run, i))
			TRY(fault_explain(gather_start(&run->team,
						       cut_at(&run->settings->gathers, i),
						       tsr_program_result(run->program, i)->shape,
						       i, &run->gathered[i]),
					  "cannot gather result %zu", i));
	}
	for (struct side *side = run->sides; side < run->end; side++)
		TRY(start_side_outputs(run, side));
	return NULL;
}

/* The embedded device is a reference only without the engines that a port may have given it. */
static struct tsr_error *prepare_reference(struct run *run, struct side *side)
{
	const char *name = run->settings->compare;
	struct tsr_executable *verified;

	TRY(fault_explain(tsr_device_open(strcmp(name, "embedded") == 0 ? "embedded:stock" : name,
					  NULL, &side->device),
			  "--compare"));
	TRY(tsr_executable_load(side->device, run->program, &verified));
	tsr_executable_destroy(verified);
	return probes_add(&run->probes, run->program);
}

static struct tsr_error *upload(struct run *run, struct side *side, size_t arg)
{
	const struct argument *argument = &run->arguments[arg];
	struct piece part;

	cut_part(argument->cut, side->role.grid, side->role.participant, &argument->whole, &part);
	TRY(tsr_buffer_create(side->device, tsr_program_arg(run->program, arg)->shape,
			      &side->buffers[arg]));
	return tsr_buffer_write(side->buffers[arg], &part.view, NULL, NULL);
}

static struct tsr_error *load(struct run *run, struct side *side)
{
	if (run->team.group) {
		side->device = run->team.devices[side->local];
		side->executable = run->team.executables[side->local];
	} else {
		TRY(tsr_executable_load(side->device, run->probes.program ?: run->program,
					&side->executable));
	}
	for (size_t arg = 0; arg < run->arg_count; arg++)
		TRY(fault_explain(upload(run, side, arg), "argument %zu", arg));
	TRY(feeds_create(&side->feeds, side->executable));
	if (run->probes.program)
		TRY(probes_create_feed(&run->probes, side->executable, &side->records));
	side->options = (struct tsr_launch_options){
		.size = sizeof(side->options),
		.flags = TSR_LAUNCH_DONATE | (run->settings->profile ? TSR_LAUNCH_PROFILE : 0),
		.outfeed = side->records,
		.other_feeds = side->feeds.handles,
		.other_feed_count = side->feeds.count,
	};
	return NULL;
}

/* With several devices, an error says which it is about. */
static struct tsr_error *on_side(const struct run *run, const struct side *side,
				 struct tsr_error *error)
{
	if (!run->settings->compare && !run->team.group)
		return error;
	return fault_explain(error, "on %s", tsr_device_info(side->device)->name);
}

static struct tsr_error *prepare_devices(struct run *run)
{
	watchdog_phase("loading the device");
	TRY(run->team.group ? team_load(&run->team, run->program) :
			      tsr_device_open(run->settings->device, NULL, &run->sides->device));
	if (run->settings->compare)
		TRY(prepare_reference(run, &run->sides[1]));
	for (struct side *side = run->sides; side < run->end; side++)
		TRY(on_side(run, side, load(run, side)));
	return NULL;
}

static struct tsr_error *launch(struct run *run, struct side *side)
{
	return tsr_executable_launch(side->executable, side->buffers, run->arg_count,
				     side->buffers + run->arg_count, run->result_count,
				     &side->options, &side->launch);
}

static struct tsr_error *launch_team(struct run *run)
{
	size_t count = run->team.info->local_count, args = run->arg_count,
	       results = run->result_count;
	struct tsr_buffer **buffers =
		calloc(count * (args + results) + 1, sizeof(struct tsr_buffer *));
	const struct tsr_launch_options **options =
		calloc(count, sizeof(struct tsr_launch_options *));
	struct tsr_event **done = calloc(count, sizeof(struct tsr_event *));
	struct tsr_error *error = buffers && options && done ? NULL : fault_no_memory();

	for (struct side *side = run->sides; side < run->end && !error; side++) {
		memcpy(buffers + side->local * args, side->buffers,
		       args * sizeof(struct tsr_buffer *));
		options[side->local] = &side->options;
	}
	if (!error)
		error = tsr_group_launch(run->team.group, run->team.executables, buffers, args,
					 buffers + count * args, results, options, done);
	for (struct side *side = run->sides; side < run->end && !error; side++) {
		memcpy(side->buffers + args, buffers + count * args + side->local * results,
		       results * sizeof(struct tsr_buffer *));
		side->launch = done[side->local];
	}
	free(done);
	free(options);
	free(buffers);
	return error;
}

static void cancel_all(struct run *run)
{
	for (struct side *side = run->sides; side < run->end; side++)
		tsr_event_cancel(side->launch);
}

static void *serve(void *context)
{
	struct side *side = context;

	side->outcome = feeds_serve(&side->feeds, side->launch);
	/* Devices that need nothing of this one would go on for nothing. */
	if (side->outcome && side->run->team.group)
		cancel_all(side->run);
	return NULL;
}

/* Sets @started to how many there are to join. */
static struct tsr_error *start_servers(struct run *run, int *started)
{
	for (*started = 0; run->sides + *started < run->end; ++*started) {
		struct side *side = &run->sides[*started];
		int errnum = pthread_create(&side->server, NULL, serve, side);

		if (errnum)
			return tsr_error_create(TSR_SYSTEM, "cannot start a thread: %s",
						strerror(errnum));
	}
	return NULL;
}

static struct tsr_error *serve_team(struct run *run)
{
	int started;
	struct tsr_error *error = start_servers(run, &started);

	if (error)
		cancel_all(run);
	for (struct side *side = run->sides; side < run->sides + started; side++) {
		pthread_join(side->server, NULL);
		error = fault_first_cause(error, on_side(run, side, side->outcome));
	}
	return error;
}

/*
 * A launch that failed explains why its records ended. One that was still ahead of the comparison
 * has either been cancelled, or failed after the difference.
 */
static struct tsr_error *join_servers(struct run *run, int count, struct tsr_error *error)
{
	if (error)
		cancel_all(run);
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
	struct tsr_error *error;
	int started;

	comparison->program = run->program;
	comparison->probes = &run->probes;
	for (int i = 0; i < COMPARED; i++) {
		comparison->names[i] = tsr_device_info(run->sides[i].device)->name;
		comparison->feeds[i] = run->sides[i].records;
	}
	error = start_servers(run, &started) ?: compare_run(comparison);
	return join_servers(run, started, error);
}

static struct tsr_error *execute(struct run *run)
{
	watchdog_phase("running the program");
	if (run->team.group)
		return launch_team(run) ?: serve_team(run);
	for (struct side *side = run->sides; side < run->end; side++)
		TRY(on_side(run, side, launch(run, side)));
	if (run->settings->compare)
		return compare(run);
	return feeds_serve(&run->sides->feeds, run->sides->launch);
}

static struct tsr_error *gather(struct run *run, size_t result)
{
	struct tsr_buffer **parts =
		calloc(run->team.info->local_count, sizeof(struct tsr_buffer *));
	struct tsr_error *error;

	if (!parts)
		return fault_no_memory();
	for (struct side *side = run->sides; side < run->end; side++)
		parts[side->local] = side->buffers[run->arg_count + result];
	error = gather_save(&run->team, cut_at(&run->settings->gathers, result),
			    tsr_program_result(run->program, result)->shape, parts,
			    run->gathered[result]);
	free(parts);
	return error;
}

static struct tsr_error *save_outputs(struct run *run)
{
	watchdog_phase("saving the results");
	for (size_t i = 0; i < run->result_count; i++) {
		if (is_gathered(run, i))
			TRY(gather(run, i));
		for (struct side *side = run->sides; side < run->end; side++) {
			if (side->files[i])
				TRY(result_save(side->buffers[run->arg_count + i], side->files[i]));
		}
	}
	/* No host's files appear unless those of all are whole. */
	TRY(outputs_flush());
	if (run->team.group)
		TRY(team_meet(&run->team));
	watchdog_phase(NULL);
	return outputs_commit();
}

static struct tsr_error *print_profile(struct tsr_event *launch)
{
	const struct tsr_profile_entry *const *entries;
	uint64_t total = 0;
	size_t count;

	TRY(tsr_event_profile(launch, &entries, &count));
	for (size_t i = 0; i < count; i++)
		total += entries[i]->total_ns;
	printf("%6s %12s %7s  %s\n", "#", "time (ms)", "share", "instruction");
	for (size_t i = 0; i < count; i++) {
		const struct tsr_profile_entry *entry = entries[i];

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
	return run->settings->profile && run->sides < run->end ? print_profile(run->sides->launch) :
								 NULL;
}

static void close_side(const struct run *run, struct side *side)
{
	tsr_event_destroy(side->launch);
	for (size_t i = 0; side->buffers && i < run->arg_count + run->result_count; i++)
		tsr_buffer_destroy(side->buffers[i]);
	tsr_feed_destroy(side->records);
	feeds_close(&side->feeds);
	if (!run->team.group) {
		tsr_executable_destroy(side->executable);
		tsr_device_close(side->device);
	}
	free(side->files);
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
	struct run run = { .settings = settings, .comparison.tolerance = tolerance_of(settings) };
	struct tsr_error *error = take_steps(&run);

	watchdog_phase(NULL);
	outputs_close();
	for (struct side *side = run.sides; side < run.end; side++)
		close_side(&run, side);
	team_close(&run.team);
	probes_close(&run.probes);
	sources_close(&run.arg_files);
	tsr_program_release(run.program);
	free(run.gathered);
	free(run.arguments);
	free(run.sides);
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
	if (!settings->out && !settings->compare)
		return "run needs --out DIR, for its results";
	return team_check(settings);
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
		"instruction whose results differ. It then needs no --out.\n\n"
		"With --devices, or under mpirun, each replica and partition is a participant\n"
		"with a device of its own. The program's types are those of one device. An\n"
		"argument or item goes to all, unless it is split or has one for each on an extra\n"
		"first axis, which is also how results are stacked. AXIS is a number or \"none\",\n"
		"or two of those: for replicas, and for partitions. Participant P's outfeed, and\n"
		"its results with --parts, are DIR/outfeed0.partP.npy, DIR/result0.partP.npy, ...\n",
	.examples =
		"  tessera run add.mlir --arg x.npy --arg y.npy --out results\n"
		"  tessera run train.tsr --arg w.safetensors --infeed batches.npy --out run1\n"
		"  tessera run add.mlir --arg x.npy --arg y.npy --compare embedded\n"
		"  tessera run f.mlir --devices 4 --arg x.npy --split-arg 0 --gather 0 --out out\n",
	.options = TAKES(ARG) | TAKES(INFEED) | TAKES(OUT) | TAKES(TIMEOUT) | TAKES(PROFILE) |
		   TAKES(COMPARE) | TAKES(TOLERANCE) | TAKES(DEVICE) | TAKES(DEVICES) |
		   TAKES(ASSIGN) | TAKES(SPLIT_ARG) | TAKES(SPLIT_INFEED) | TAKES(GATHER) |
		   TAKES(PARTS) | TAKES_COMPILE_OPTIONS,
	.check = check,
	.run = run_program,
};
