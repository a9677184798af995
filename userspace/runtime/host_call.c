// SPDX-License-Identifier: MIT
/*
 * The thread that serves a launch's sends and recvs. Calls keep the program's order across channels:
 * a ring is smaller than what is sent through it, so the program cannot get past a send until this
 * thread has turned to it, and a recv is served only when the program is waiting for it.
 */
#include "runtime/host_call.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/channel.h"
#include "runtime/item.h"

#define MAX_RING_SIZE ((uint64_t)512 << 10)

struct call {
	const struct tsr_program_channel *wanted;
	struct tsr_channel *channel;
	tsr_host_fn *fn;
	void *context;
	struct tsr_tensor *item; /* these two are made on first use */
	char *packed;
};

struct tsr_host_calls {
	struct tsr_job *job;
	TSR_ARRAY(struct call) calls;
};

static void release(struct tsr_job *job, void *object)
{
	struct tsr_host_calls *calls = object;

	for (size_t i = 0; i < calls->calls.count; i++) {
		tsr_channel_put(calls->calls.items[i].channel);
		free(calls->calls.items[i].item);
		free(calls->calls.items[i].packed);
	}
	free(calls->calls.items);
	free(calls);
}

static const char *verb(const struct tsr_program_channel *wanted)
{
	return wanted->info.kind == TSR_CHANNEL_SEND ? "send" : "recv";
}

static struct tsr_error *find_function(const struct tsr_launch_options *options, struct call *call)
{
	for (size_t i = 0; i < options->host_call_count; i++) {
		const struct tsr_host_call *offer = &options->host_calls[i];

		if (offer->channel == call->wanted->info.id && offer->fn) {
			call->fn = offer->fn;
			call->context = offer->context;
			return NULL;
		}
	}
	return tsr_error_create(TSR_INVALID,
				"the program has a %s on channel %" PRId64
				": give it a function in tsr_launch_options.host_calls",
				verb(call->wanted), call->wanted->info.id);
}

struct tsr_error *tsr_host_calls_bind(struct tsr_job *job, struct tsr_host_calls **calls,
				      const struct tsr_program_channel *wanted,
				      const struct tsr_launch_options *options,
				      struct tsr_hw_binding *binding)
{
	bool to_host = tsr_channel_is_to_host(wanted->info.kind);
	uint64_t capacity = to_host ? wanted->item_size - 1 : wanted->item_size;
	struct call call = { .wanted = wanted };

	TSR_TRY(find_function(options, &call));
	if (!*calls) {
		*calls = calloc(1, sizeof(**calls));
		if (!*calls || !tsr_job_keep(job, release, *calls))
			return tsr_error_no_memory();
		(*calls)->job = job;
	}
	if (!TSR_ARRAY_RESERVE(&(*calls)->calls, 1))
		return tsr_error_no_memory();
	TSR_TRY(tsr_channel_create(job->device, capacity < MAX_RING_SIZE ? capacity : MAX_RING_SIZE,
				   to_host, &call.channel));
	if (to_host)
		tsr_channel_arm(call.channel, 1);
	else
		tsr_channel_serve_on_demand(call.channel);
	*binding = tsr_channel_binding(call.channel);
	(*calls)->calls.items[(*calls)->calls.count++] = call;
	return NULL;
}

/* Moves a whole item through the ring. Returns false if the launch ends first. */
static bool stream(struct tsr_job *job, const struct call *call)
{
	struct tsr_channel *channel = call->channel;

	for (uint64_t moved = 0, length; moved < call->wanted->item_size; moved += length) {
		if (!tsr_channel_wait(channel, 1, job))
			return false;
		length = tsr_channel_span(channel, call->wanted->item_size - moved);
		if (channel->to_host)
			memcpy(call->packed + moved, tsr_channel_cursor(channel), length);
		else
			memcpy(tsr_channel_cursor(channel), call->packed + moved, length);
		tsr_channel_advance(channel, length);
	}
	return true;
}

static struct tsr_error *serve_send(struct tsr_job *job, const struct call *call)
{
	const struct tsr_channel_info *info = &call->wanted->info;

	if (!stream(job, call))
		return NULL;
	tsr_channel_arm(call->channel, tsr_channel_goal(call->channel, 1));
	for (size_t i = 0; i < info->tensor_count; i++)
		TSR_TRY(tsr_shape_unpack(info->shapes[i], call->packed + call->wanted->offsets[i],
					 &call->item[i]));
	return call->fn(call->context, call->item, info->tensor_count);
}

static struct tsr_error *serve_recv(struct tsr_job *job, const struct call *call)
{
	const struct tsr_channel_info *info = &call->wanted->info;

	TSR_TRY(call->fn(call->context, call->item, info->tensor_count));
	for (size_t i = 0; i < info->tensor_count; i++)
		TSR_TRY(tsr_shape_pack(info->shapes[i], &call->item[i],
				       call->packed + call->wanted->offsets[i]));
	stream(job, call);
	return NULL;
}

static struct tsr_error *serve_call(struct tsr_job *job, struct call *call)
{
	TSR_TRACE_SPAN(verb(call->wanted));

	if (!call->item) {
		call->item = tsr_item_create(&call->wanted->info);
		call->packed = calloc(1, call->wanted->item_size);
	}
	if (!call->item || !call->packed)
		return tsr_error_no_memory();
	return tsr_error_wrap(
		call->channel->to_host ? serve_send(job, call) : serve_recv(job, call),
		"the %s on channel %" PRId64, verb(call->wanted), call->wanted->info.id);
}

static struct call *find_due(const struct tsr_host_calls *calls)
{
	for (size_t i = 0; i < calls->calls.count; i++) {
		struct tsr_channel *channel = calls->calls.items[i].channel;

		if (channel->to_host ? tsr_channel_has(channel, 1) : tsr_channel_is_wanted(channel))
			return &calls->calls.items[i];
	}
	return NULL;
}

static bool is_needed(void *arg)
{
	const struct tsr_host_calls *calls = arg;

	return tsr_job_is_reached(calls->job) || find_due(calls);
}

static void finish(struct tsr_job *job, struct tsr_error *error)
{
	struct tsr_device *device = job->device;

	tsr_device_lock(device);
	job->host_error = error;
	if (error && !tsr_job_is_reached(job))
		tsr_lane_cancel(job->lane, job->first);
	tsr_job_end_host_part(job);
	if (!--device->host_threads)
		pthread_cond_signal(&device->host_threads_ended);
	tsr_device_unlock(device);
}

static void serve(void *arg)
{
	struct tsr_wait wait = { .done = is_needed, .arg = arg, .deadline = TSR_NEVER };
	struct tsr_job *job = ((struct tsr_host_calls *)arg)->job;
	struct tsr_backend *backend = job->device->backend;
	struct tsr_error *error = NULL;

	while (!error) {
		struct call *call;

		if (!tsr_backend_spin(backend, &wait))
			tsr_backend_sleep(backend, &wait);
		if (tsr_job_is_reached(job))
			break;
		call = find_due(arg);
		if (call)
			error = serve_call(job, call);
	}
	finish(job, error);
}

void tsr_host_calls_commit(struct tsr_host_calls *calls)
{
	tsr_job_begin_host_part(calls->job);
	calls->job->device->host_threads++;
}

void tsr_host_calls_start(struct tsr_host_calls *calls)
{
	struct tsr_job *job = calls->job;
	struct tsr_error *error =
		tsr_thread_start(NULL, "tsr-host-calls", &job->device->cpus, serve, calls);

	if (error)
		finish(job, error);
}
