// SPDX-License-Identifier: MIT
/* Bounce buffers and staging channels. */
#include "runtime/staging.h"

#include "runtime/channel.h"
#include "runtime/service.h"

#define BOUNCE_SIZE ((uint64_t)256 << 10)
#define RING_SIZE ((uint64_t)4 << 20)
#define PIECE_SIZE (RING_SIZE / 4)

struct tsr_staging {
	struct tsr_task task;
	struct tsr_job *job;
	struct tsr_shape shape;
	struct tsr_copy plan;
	bool to_host, asynchronous;
	uint64_t next; /* the offset in the packed form of what has yet to be moved */
	struct tsr_extent *bounce;
	struct tsr_channel *channel; /* asynchronous copies of one lane share it, in their order */
	uint64_t turn; /* the channel's count at which this copy begins */
};

static uint64_t min(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

bool tsr_staging_streams(const struct tsr_copy *plan)
{
	return plan->end - plan->begin > BOUNCE_SIZE;
}

static uint64_t next_piece(const struct tsr_staging *staging)
{
	return min(staging->plan.end - staging->next, PIECE_SIZE);
}

static void move(struct tsr_staging *staging, char *bytes, uint64_t length)
{
	TSR_TRACE_SPAN(staging->to_host ? "unpack" : "pack");
	const struct tsr_copy *plan = &staging->plan;
	bool large = plan->end - plan->begin >= TSR_COPY_STREAM_SIZE;

	if (staging->to_host)
		tsr_copy_unpack(plan, bytes, staging->next, length, large ? TSR_COPY_STREAM : 0);
	else
		tsr_copy_pack(plan, bytes, staging->next, length, 0);
	staging->next += length;
}

static void move_piece(struct tsr_staging *staging)
{
	struct tsr_channel *channel = staging->channel;
	uint64_t length = tsr_channel_span(channel, next_piece(staging));

	move(staging, tsr_channel_cursor(channel), length);
	tsr_channel_advance(channel, length);
}

static bool has_failed(const struct tsr_job *job)
{
	return tsr_job_is_reached(job) && !tsr_job_went_well(job);
}

static void finish(struct tsr_staging *staging)
{
	struct tsr_job *job = staging->job;
	struct tsr_device *device = job->device;

	if (staging->bounce && !has_failed(job))
		move(staging, tsr_extent_data(staging->bounce), next_piece(staging));
	tsr_device_lock(device);
	tsr_job_end_host_part(job);
	tsr_device_unlock(device);
}

void tsr_staging_run(struct tsr_staging *staging)
{
	if (staging->bounce)
		tsr_lane_wait(staging->job->lane, staging->job->last, TSR_NEVER);
	while (staging->channel && staging->next < staging->plan.end &&
	       tsr_channel_wait(staging->channel, next_piece(staging), staging->job))
		move_piece(staging);
	finish(staging);
}

static bool is_ready(struct tsr_task *task)
{
	struct tsr_staging *staging = TSR_CONTAINER_OF(task, struct tsr_staging, task);
	struct tsr_channel *channel = staging->channel;

	if (!channel)
		return tsr_job_is_reached(staging->job);
	if (has_failed(staging->job))
		return true;
	if (channel->count < staging->turn)
		return false;
	tsr_channel_arm(channel, tsr_channel_goal(channel, next_piece(staging)));
	return tsr_channel_has(channel, next_piece(staging));
}

static bool step(struct tsr_task *task)
{
	struct tsr_staging *staging = TSR_CONTAINER_OF(task, struct tsr_staging, task);

	if (staging->channel && !has_failed(staging->job)) {
		move_piece(staging);
		if (staging->next < staging->plan.end)
			return false;
	}
	finish(staging);
	return true;
}

static void release(struct tsr_job *job, void *object)
{
	struct tsr_staging *staging = object;
	struct tsr_channel *channel = staging->channel;

	tsr_heap_give(&job->device->host_memory, staging->bounce);
	if (channel) {
		if (channel->refs == 1 && job->lane->staging[staging->to_host] == channel)
			job->lane->staging[staging->to_host] = NULL;
		tsr_channel_put(channel);
	}
	free(staging);
}

static struct tsr_error *build_bounce(struct tsr_staging *staging, struct tsr_hw_binding place)
{
	uint64_t length = staging->plan.end - staging->plan.begin;
	struct tsr_job *job = staging->job;
	struct tsr_hw_binding bounce;

	TSR_TRY(tsr_allocate(job->device, &job->device->host_memory, length, &staging->bounce));
	bounce = tsr_extent_binding(staging->bounce);
	if (staging->to_host) {
		tsr_job_add_copy(job, bounce, place, length);
	} else {
		move(staging, tsr_extent_data(staging->bounce), length);
		tsr_job_add_copy(job, place, bounce, length);
	}
	return NULL;
}

static struct tsr_error *build_stream(struct tsr_staging *staging, struct tsr_hw_binding place)
{
	struct tsr_hw_command command = { .op = staging->to_host ? TSR_HW_OP_SEND :
								   TSR_HW_OP_RECEIVE };
	struct tsr_channel **shared = &staging->job->lane->staging[staging->to_host];
	uint64_t length = staging->plan.end - staging->plan.begin;
	struct tsr_hw_binding ring;

	if (staging->asynchronous && *shared) {
		staging->channel = *shared;
		staging->channel->refs++;
	} else {
		TSR_TRY(tsr_channel_create(staging->job->device, RING_SIZE, staging->to_host,
					   &staging->channel));
		if (staging->asynchronous)
			*shared = staging->channel;
	}
	ring = tsr_channel_binding(staging->channel);
	command.transfer.channel = ring.buffer;
	command.transfer.channel_offset = ring.offset;
	command.transfer.channel_length = ring.length;
	command.transfer.buffer = place.buffer;
	command.transfer.offset = place.offset;
	command.transfer.length = length;
	tsr_job_add(staging->job, &command);
	return NULL;
}

struct tsr_error *tsr_staging_build(struct tsr_job *job, const struct tsr_copy *plan,
				    struct tsr_hw_binding place, bool to_host, bool asynchronous,
				    struct tsr_staging **new_staging)
{
	struct tsr_staging *staging = malloc(sizeof(*staging));
	bool streams = tsr_staging_streams(plan);

	if (!staging)
		return tsr_error_no_memory();
	*staging = (struct tsr_staging){
		.task = { .ready = is_ready, .step = step },
		.job = job,
		.shape = *plan->shape,
		.plan = *plan,
		.to_host = to_host,
		.asynchronous = asynchronous,
		.next = plan->begin,
	};
	staging->plan.shape = &staging->shape;
	if (!tsr_job_keep(job, release, staging))
		return tsr_error_no_memory();
	TSR_TRY(streams ? build_stream(staging, place) : build_bounce(staging, place));
	*new_staging = streams || to_host ? staging : NULL;
	if (*new_staging && asynchronous)
		return tsr_service_start(job->device, &job->device->watcher);
	return NULL;
}

void tsr_staging_commit(struct tsr_staging *staging)
{
	struct tsr_job *job = staging->job;

	if (staging->channel) {
		staging->turn = staging->channel->promised;
		staging->channel->promised += staging->plan.end - staging->plan.begin;
		job->device->staged_bytes += staging->plan.end - staging->plan.begin;
	}
	tsr_job_begin_host_part(job);
	if (staging->asynchronous)
		tsr_service_add(job->device->watcher, &staging->task);
}
