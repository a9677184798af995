// SPDX-License-Identifier: MIT
/* The host's side of the protocol of struct tsr_hw_channel. */
#include "runtime/channel.h"

#include <string.h>

struct tsr_error *tsr_channel_create(struct tsr_device *device, uint64_t capacity, bool to_host,
				     struct tsr_channel **new_channel)
{
	struct tsr_channel *channel;
	struct tsr_hw_channel *header;
	struct tsr_extent *extent;

	TSR_TRY(tsr_allocate(device, &device->host_memory, sizeof(*header) + capacity, &extent));
	channel = malloc(sizeof(*channel));
	if (!channel) {
		tsr_heap_give(&device->host_memory, extent);
		return tsr_error_no_memory();
	}
	header = memset(tsr_extent_data(extent), 0, sizeof(*header));
	*channel = (struct tsr_channel){
		.device = device,
		.refs = 1,
		.extent = extent,
		.ours = to_host ? &header->reader : &header->writer,
		.theirs = to_host ? &header->writer : &header->reader,
		.data = (char *)(header + 1),
		.capacity = capacity,
		.to_host = to_host,
	};
	*new_channel = channel;
	return NULL;
}

void tsr_channel_put(struct tsr_channel *channel)
{
	if (--channel->refs)
		return;
	tsr_heap_give(&channel->device->host_memory, channel->extent);
	free(channel);
}

static void release(struct tsr_job *job, void *channel)
{
	tsr_channel_put(channel);
}

void tsr_job_keep_channel(struct tsr_job *job, struct tsr_channel *channel)
{
	channel->refs++;
	tsr_job_keep(job, release, channel);
}

struct tsr_hw_binding tsr_channel_binding(const struct tsr_channel *channel)
{
	struct tsr_hw_binding binding = tsr_extent_binding(channel->extent);

	binding.length = sizeof(struct tsr_hw_channel) + channel->capacity;
	return binding;
}

uint64_t tsr_channel_poll(struct tsr_channel *channel)
{
	uint64_t theirs = __atomic_load_n(&channel->theirs->count, __ATOMIC_SEQ_CST);
	uint64_t limit = channel->to_host ? theirs : theirs + channel->capacity;

	/* A count that cannot be must not take us outside the ring. */
	if (limit - channel->count <= channel->capacity)
		channel->limit = limit;
	return channel->limit - channel->count;
}

uint64_t tsr_channel_span(struct tsr_channel *channel, uint64_t most)
{
	if (most > channel->capacity - channel->position)
		most = channel->capacity - channel->position;
	return tsr_channel_has(channel, most) ? most : channel->limit - channel->count;
}

static void kick(const struct tsr_channel *channel)
{
	channel->device->backend->ops->kick(channel->device->backend);
}

/* Our sequentially consistent stores and loads pair with the device's barrier before it sleeps. */
static uint64_t their_wake_at(const struct tsr_channel *channel)
{
	return __atomic_load_n(&channel->theirs->wake_at, __ATOMIC_SEQ_CST);
}

void tsr_channel_advance(struct tsr_channel *channel, uint64_t length)
{
	uint64_t old = channel->count, wake_at;

	channel->count += length;
	channel->position += length;
	if (channel->position >= channel->capacity)
		channel->position -= channel->capacity;
	__atomic_store_n(&channel->ours->count, channel->count, __ATOMIC_SEQ_CST);
	wake_at = their_wake_at(channel);
	if (wake_at > old && wake_at <= channel->count)
		kick(channel);
}

/* It is never cleared: a count that has been passed causes no signal. */
void tsr_channel_arm(struct tsr_channel *channel, uint64_t goal)
{
	__atomic_store_n(&channel->ours->wake_at, goal, __ATOMIC_SEQ_CST);
}

void tsr_channel_close(struct tsr_channel *channel)
{
	__atomic_store_n(&channel->ours->state, TSR_HW_CHANNEL_STATE_CLOSED, __ATOMIC_SEQ_CST);
	if (their_wake_at(channel))
		kick(channel);
}

void tsr_channel_serve_on_demand(struct tsr_channel *channel)
{
	channel->ours->flags |= TSR_HW_CHANNEL_ON_DEMAND;
}

bool tsr_channel_is_wanted(const struct tsr_channel *channel)
{
	return their_wake_at(channel) > __atomic_load_n(&channel->ours->count, __ATOMIC_RELAXED);
}

void tsr_channel_repair(struct tsr_channel *channel, uint64_t item_size)
{
	uint64_t count = __atomic_load_n(&channel->theirs->count, __ATOMIC_ACQUIRE);
	uint64_t part = count % item_size;

	if (part)
		count = channel->to_host ? count - part : count - part + item_size;
	__atomic_store_n(&channel->theirs->count, count, __ATOMIC_SEQ_CST);
	__atomic_store_n(&channel->theirs->wake_at, 0, __ATOMIC_SEQ_CST);
	__atomic_store_n(&channel->theirs->state, TSR_HW_CHANNEL_STATE_OPEN, __ATOMIC_SEQ_CST);
}

struct goal {
	const struct tsr_channel *channel;
	uint64_t count;
	const struct tsr_job *job;
};

static bool is_decided(void *arg)
{
	const struct goal *goal = arg;

	return tsr_channel_reached(goal->channel, goal->count) || tsr_job_is_reached(goal->job);
}

bool tsr_channel_wait(struct tsr_channel *channel, uint64_t length, struct tsr_job *job)
{
	struct goal goal = { channel, tsr_channel_goal(channel, length), job };
	struct tsr_backend *backend = channel->device->backend;
	struct tsr_wait wait = { .done = is_decided, .arg = &goal, .deadline = TSR_NEVER };

	tsr_lane_flush(job->lane, job->last);
	if (!tsr_backend_spin(backend, &wait)) {
		tsr_channel_arm(channel, goal.count);
		tsr_backend_sleep(backend, &wait);
	}
	return tsr_channel_has(channel, length);
}
