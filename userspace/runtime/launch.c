// SPDX-License-Identifier: MIT
/* Building a launch: the memory for its results, its channels, and the table that names them. */
#include "runtime/launch.h"

#include <stdio.h>

#include <tessera/isa.h>

#include "runtime/buffer.h"
#include "runtime/feed.h"
#include "runtime/host_call.h"
#include "runtime/profile.h"

#define NAME_SIZE 32

/* An entry is often what it was last time, and then its cache line can stay with the device. */
static void set_entry(struct tsr_launch *launch, size_t index, struct tsr_hw_binding binding)
{
	struct tsr_hw_binding *entry = &launch->table[index];

	if (entry->buffer != binding.buffer || entry->reserved || entry->offset != binding.offset ||
	    entry->length != binding.length)
		*entry = binding;
}

static struct tsr_error *check_buffer(const struct tsr_buffer *buffer,
				      const struct tsr_device *device, unsigned int access,
				      const char *role, size_t index)
{
	char name[NAME_SIZE];

	if (buffer->device == device && buffer->block && !(buffer->shared && access & TSR_WRITES))
		return NULL;
	snprintf(name, sizeof(name), "%s %zu", role, index);
	return tsr_buffer_check(buffer, device, access, name);
}

/* Marks the arguments' blocks and the caller's result buffers, to find any that occur twice. */
static struct tsr_error *stamp_buffers(const struct tsr_launch *launch, struct tsr_device *device)
{
	uint64_t stamp = ++device->stamp;
	size_t wanted = 0;

	for (size_t i = 0; i < launch->program->info.arg_count; i++) {
		struct tsr_block *block;

		TSR_TRY(check_buffer(launch->args[i], device, TSR_READS, "argument", i));
		block = launch->args[i]->block;
		block->stamp_count = block->stamp == stamp ? block->stamp_count + 1 : 1;
		block->stamp = stamp;
	}
	for (size_t i = 0; i < launch->program->info.result_count; i++) {
		struct tsr_buffer *result = launch->results[i];

		if (!result) {
			wanted++;
			continue;
		}
		TSR_TRY(check_buffer(result, device, TSR_WRITES, "result", i));
		if (result->stamp == stamp)
			return tsr_error_create(
				TSR_INVALID,
				"result %zu is the same buffer as an earlier result: give each its own",
				i);
		result->stamp = stamp;
	}
	if (!tsr_stock_reserve(&device->buffers, sizeof(struct tsr_buffer), wanted))
		return tsr_error_no_memory();
	return NULL;
}

/* Whether a result can have the very memory of the argument that it aliases. */
static bool works_in_place(const struct tsr_launch *launch, size_t result, size_t index)
{
	const struct tsr_launch_options *options = launch->options;
	const struct tsr_buffer *arg = launch->args[index];

	if (arg->block->stamp_count > 1)
		return false;
	if (launch->results[result] == arg)
		return true;
	return options->flags & TSR_LAUNCH_DONATE && !(options->keep && options->keep[index]) &&
	       !arg->shared && arg->stamp != arg->device->stamp;
}

/* The job's hold is the only reference to the new block. */
static struct tsr_error *use_new_block(struct tsr_job *job, uint64_t size, struct tsr_block **block)
{
	if (!TSR_ARRAY_RESERVE(&job->holds, 1))
		return tsr_error_no_memory();
	TSR_TRY(tsr_block_create(job->device, job->lane, size, block));
	tsr_job_use(job, *block, TSR_WRITES);
	(*block)->refs--;
	return NULL;
}

static struct tsr_error *bind_result(struct tsr_launch *launch, struct tsr_job *job, size_t index)
{
	const struct tsr_parameter *result = &launch->program->results[index];
	struct tsr_block *source = result->alias < 0 ? NULL : launch->args[result->alias]->block;
	const struct tsr_buffer *given = launch->results[index];
	struct tsr_hw_binding binding;
	struct tsr_block *block;

	if (source && works_in_place(launch, index, result->alias)) {
		block = source;
		tsr_job_use(job, block, TSR_READS | TSR_WRITES);
	} else if (given && given->block->stamp != job->device->stamp) {
		block = given->block;
		tsr_job_use(job, block, TSR_WRITES);
	} else {
		struct tsr_error *error =
			use_new_block(job, launch->executable->result_sizes[index], &block);

		if (error)
			return tsr_error_wrap(error, "cannot allocate result %zu, %s", index,
					      TSR_SHAPE_TEXT(result->shape));
	}
	binding = tsr_extent_binding(block->extent);
	set_entry(launch, tsr_program_result_binding(launch->program, index), binding);
	if (source)
		set_entry(launch, result->alias, binding);
	if (source && source != block)
		tsr_job_add_copy(job, binding, tsr_extent_binding(source->extent), source->size);
	return NULL;
}

static struct tsr_feed *find_feed(const struct tsr_launch_options *options,
				  const struct tsr_program_channel *wanted)
{
	struct tsr_feed *feed =
		wanted->info.kind == TSR_CHANNEL_INFEED ? options->infeed : options->outfeed;

	if (feed && tsr_feed_suits(feed, wanted))
		return feed;
	for (size_t i = 0; i < options->other_feed_count; i++) {
		if (options->other_feeds[i] && tsr_feed_suits(options->other_feeds[i], wanted))
			return options->other_feeds[i];
	}
	return NULL;
}

static bool is_feed(const struct tsr_program_channel *channel)
{
	return channel->info.kind == TSR_CHANNEL_INFEED ||
	       channel->info.kind == TSR_CHANNEL_OUTFEED;
}

static struct tsr_error *missing_feed_error(const struct tsr_channel_info *wanted)
{
	return tsr_error_create(
		TSR_INVALID,
		"the program has an %s of (%s%s), and tsr_launch_options has no feed of such items: make one with tsr_feed_create()",
		wanted->kind == TSR_CHANNEL_INFEED ? "infeed" : "outfeed",
		wanted->tensor_count ? TSR_SHAPE_TEXT(wanted->shapes[0]) : "",
		wanted->tensor_count > 1 ? ", ..." : "");
}

static struct tsr_error *bind_channel(struct tsr_launch *launch, struct tsr_job *job, size_t index)
{
	const struct tsr_program_channel *wanted = &launch->program->channels[index];
	struct tsr_hw_binding binding;

	if (job->lane && job->lane->flags & TSR_QUEUE_BOUNDED)
		return tsr_error_create(
			TSR_INVALID,
			"the program has a feed, send or recv, which may wait for ever: launch it on a queue that is not bounded");
	if (is_feed(wanted)) {
		struct tsr_feed *feed = find_feed(launch->options, wanted);

		if (!feed)
			return missing_feed_error(&wanted->info);
		TSR_TRY(tsr_feed_bind(feed, job, &binding));
	} else {
		TSR_TRY(tsr_host_calls_bind(job, &launch->host_calls, wanted, launch->options,
					    &binding));
	}
	set_entry(launch, tsr_program_channel_binding(launch->program, index), binding);
	return NULL;
}

static struct tsr_error *bind_peers(struct tsr_launch *launch, const struct tsr_job *job)
{
	const struct tsr_program *program = launch->program;
	size_t first = tsr_program_participant_binding(program);

	if (!launch->links)
		return tsr_error_create(
			TSR_INVALID,
			"%s runs on %zu devices together: put them in a group with tsr_group_create(), and use tsr_group_load() and tsr_group_launch()",
			program->info.name, program->peer_count);
	if (job->lane->flags & TSR_QUEUE_BOUNDED)
		return tsr_error_create(
			TSR_INVALID,
			"the program may wait for other devices: launch it on a queue that is not bounded");
	set_entry(launch, first, tsr_extent_binding(launch->executable->participant->extent));
	for (size_t i = 0; i < 2 * program->peer_count; i++)
		set_entry(launch, first + 1 + i, launch->links[i]);
	return NULL;
}

/* One block holds the program's scratch area and then the firmware's workspace. */
static struct tsr_error *bind_scratch(struct tsr_launch *launch, struct tsr_job *job)
{
	uint64_t size = (launch->program->info.scratch_size + TSR_ISA_BINDING_ALIGN - 1) &
			~(uint64_t)(TSR_ISA_BINDING_ALIGN - 1);
	uint64_t workspace = launch->executable->workspace_size;
	size_t index = tsr_program_scratch_binding(launch->program);
	struct tsr_hw_binding binding = { 0 };

	if (size + workspace) {
		struct tsr_error *error = use_new_block(job, size + workspace, &launch->scratch);

		if (error)
			return tsr_error_wrap(error, "cannot allocate the scratch memory of %s",
					      launch->program->info.name);
		binding = tsr_extent_binding(launch->scratch->extent);
	}
	binding.length = size;
	set_entry(launch, index, binding);
	if (workspace) {
		binding.offset += size;
		binding.length = workspace;
		set_entry(launch, index + 1, binding);
	}
	return NULL;
}

static struct tsr_error *reserve_table(struct tsr_launch *launch, struct tsr_job *job, size_t count)
{
	struct tsr_heap *heap = &job->device->host_memory;
	uint64_t size = count * sizeof(*launch->table);

	if (!job->table || job->table->size < size) {
		tsr_heap_give(heap, job->table);
		job->table = NULL;
		TSR_TRY(tsr_allocate(job->device, heap, size, &job->table));
	}
	launch->table = (void *)tsr_extent_data(job->table);
	return NULL;
}

static struct tsr_error *build(struct tsr_work *work, struct tsr_job *job)
{
	struct tsr_launch *launch = TSR_CONTAINER_OF(work, struct tsr_launch, work);
	struct tsr_executable *executable = launch->executable;
	const struct tsr_program *program = launch->program;
	bool profile = launch->options->flags & TSR_LAUNCH_PROFILE;
	size_t count = tsr_program_binding_count(program) + !!executable->workspace_size + profile;
	struct tsr_hw_command command = { .op = TSR_HW_OP_LAUNCH };

	launch->scratch = NULL;
	launch->host_calls = NULL;
	tsr_job_keep_executable(job, executable);
	tsr_job_label(job, "device", program->info.name, 0);
	TSR_TRY(stamp_buffers(launch, job->device));
	TSR_TRY(reserve_table(launch, job, count));
	if (program->peer_count)
		TSR_TRY(bind_peers(launch, job));
	for (size_t i = 0; i < program->info.result_count; i++)
		TSR_TRY(bind_result(launch, job, i));
	for (size_t i = 0; i < program->info.arg_count; i++) {
		tsr_job_use(job, launch->args[i]->block, TSR_READS);
		if (program->args[i].alias < 0)
			set_entry(launch, i, tsr_extent_binding(launch->args[i]->block->extent));
	}
	for (size_t i = 0; i < program->info.channel_count; i++)
		TSR_TRY(bind_channel(launch, job, i));
	set_entry(launch, tsr_program_constant_binding(program),
		  tsr_extent_binding(executable->constants->extent));
	TSR_TRY(bind_scratch(launch, job));
	if (profile) {
		TSR_TRY(tsr_profile_bind(job, &launch->table[count - 1]));
		command.flags = TSR_HW_LAUNCH_PROFILE;
	}
	command.launch.program = executable->id;
	command.launch.table = job->table->region->id;
	command.launch.offset = job->table->offset;
	command.launch.count = count;
	tsr_job_add(job, &command);
	return NULL;
}

static void commit_result(struct tsr_launch *launch, struct tsr_job *job, size_t index)
{
	const struct tsr_parameter *result = &launch->program->results[index];
	struct tsr_block *block = job->holds.items[index].block;
	struct tsr_buffer *buffer = launch->results[index];
	struct tsr_buffer *donor = result->alias < 0 ? NULL : launch->args[result->alias];

	if (!buffer)
		buffer = tsr_buffer_take(job->device, result->shape);
	launch->results[index] = buffer;
	if (buffer->block == block)
		return;
	if (donor && donor->block == block)
		donor->block = NULL;
	else
		block->refs++;
	tsr_block_disown(job->device, buffer->block);
	buffer->block = block;
}

static void commit(struct tsr_work *work, struct tsr_job *job)
{
	struct tsr_launch *launch = TSR_CONTAINER_OF(work, struct tsr_launch, work);
	const struct tsr_program *program = launch->program;

	for (size_t i = 0; i < program->info.result_count; i++)
		commit_result(launch, job, i);
	if (launch->scratch) {
		launch->scratch->refs++;
		tsr_block_disown(job->device, launch->scratch);
	}
	for (size_t i = 0; i < program->info.channel_count; i++) {
		if (is_feed(&program->channels[i]))
			tsr_feed_attach(find_feed(launch->options, &program->channels[i]), job);
	}
	if (launch->host_calls)
		tsr_host_calls_commit(launch->host_calls);
}

void tsr_launch_init(struct tsr_launch *launch, struct tsr_executable *executable,
		     struct tsr_buffer *const *args, struct tsr_buffer **results,
		     const struct tsr_launch_options *options)
{
	launch->work = (struct tsr_work){ .queue = options->queue,
					  .flags = options->flags,
					  .deadline = options->deadline_ns,
					  .build = build,
					  .commit = commit };
	launch->executable = executable;
	launch->program = executable->program;
	launch->args = args;
	launch->results = results;
	launch->options = options;
	launch->links = NULL;
	launch->host_calls = NULL;
}

void tsr_launch_start(struct tsr_launch *launch)
{
	if (launch->host_calls)
		tsr_host_calls_start(launch->host_calls);
}

struct tsr_error *tsr_launch(struct tsr_executable *executable, struct tsr_buffer *const *args,
			     struct tsr_buffer **results, const struct tsr_launch_options *options,
			     struct tsr_event **done)
{
	struct tsr_launch launch;

	tsr_launch_init(&launch, executable, args, results, options);
	TSR_TRY(tsr_submit(executable->device, &launch.work, done));
	tsr_launch_start(&launch);
	return NULL;
}
