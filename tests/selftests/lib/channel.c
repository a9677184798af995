// SPDX-License-Identifier: MIT
/* The host's end of a channel. It never polls, so a lost signal in either direction is a hang. */
#include "channel.h"

#include <stdatomic.h>
#include <string.h>

#include "check.h"

/* These are sequentially consistent, which gives the full barriers that tessera/hw.h asks for. */
#define ATOMIC(field) (*(_Atomic uint64_t *)&(field))

struct channel channel_create(int fd, size_t capacity)
{
	struct buffer buffer = host_buffer(fd, sizeof(struct tsr_hw_channel) + capacity);

	return (struct channel){ fd, buffer, buffer.data, capacity };
}

static void sleep_until(int fd, struct tsr_hw_channel_end *mine, struct tsr_hw_channel_end *other,
			uint64_t count)
{
	struct drm_tessera_wait_event event = { .deadline_ns = patience() };

	ATOMIC(mine->wake_at) = count;
	while (ATOMIC(other->count) < count)
		CHECK_EQ(0, call(fd, DRM_IOCTL_TESSERA_WAIT_EVENT, &event));
	ATOMIC(mine->wake_at) = 0;
}

static void advance(int fd, struct tsr_hw_channel_end *mine, struct tsr_hw_channel_end *other,
		    size_t size)
{
	uint64_t old = atomic_fetch_add(&ATOMIC(mine->count), size);
	uint64_t wake_at = ATOMIC(other->wake_at);

	if (wake_at > old && wake_at <= old + size)
		CHECK_EQ(0, try_kick(fd, DRM_TESSERA_KICK_CARD));
}

static size_t least(uint64_t a, uint64_t b, uint64_t c)
{
	uint64_t ab = a < b ? a : b;

	return ab < c ? ab : c;
}

void channel_write(const struct channel *channel, const void *data, size_t size)
{
	struct tsr_hw_channel_end *mine = &channel->header->writer;
	struct tsr_hw_channel_end *other = &channel->header->reader;

	for (size_t done = 0, step; done < size; done += step) {
		size_t at = mine->count % channel->capacity;

		if (mine->count - ATOMIC(other->count) == channel->capacity)
			sleep_until(channel->fd, mine, other, mine->count - channel->capacity + 1);
		step = least(size - done, channel->capacity - at,
			     channel->capacity - (mine->count - ATOMIC(other->count)));
		memcpy((char *)(channel->header + 1) + at, (const char *)data + done, step);
		advance(channel->fd, mine, other, step);
	}
}

void channel_read(const struct channel *channel, void *data, size_t size)
{
	struct tsr_hw_channel_end *mine = &channel->header->reader;
	struct tsr_hw_channel_end *other = &channel->header->writer;

	for (size_t done = 0, step; done < size; done += step) {
		size_t at = mine->count % channel->capacity;

		if (ATOMIC(other->count) == mine->count)
			sleep_until(channel->fd, mine, other, mine->count + 1);
		step = least(size - done, channel->capacity - at,
			     ATOMIC(other->count) - mine->count);
		memcpy((char *)data + done, (char *)(channel->header + 1) + at, step);
		advance(channel->fd, mine, other, step);
	}
}

void channel_end(const struct channel *channel, struct tsr_hw_channel_end *end, uint32_t state)
{
	*(_Atomic uint32_t *)&end->state = state;
	CHECK_EQ(0, try_kick(channel->fd, DRM_TESSERA_KICK_CARD));
}

struct drm_tessera_command transfer(uint8_t op, const struct channel *channel,
				    const struct buffer *buffer, uint64_t length)
{
	struct drm_tessera_command command = nop();

	command.op = op;
	command.transfer = (struct drm_tessera_transfer){
		.channel = channel->buffer.id,
		.buffer = buffer->id,
		.channel_length = sizeof(*channel->header) + channel->capacity,
		.length = length,
	};
	return command;
}
