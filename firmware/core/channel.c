// SPDX-License-Identifier: MIT
/*
 * The card's end of a channel. Every access to the header is sequentially consistent, which is the
 * full barrier that hw.h asks for; its partner is the same rule at the other end.
 */
#include "core/channel.h"

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_SEQ_CST)
#define STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_SEQ_CST)

#define LEAST_STREAMED 2048

static uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

struct tsr_hw_fault tsr_fw_channel_open(struct tsr_fw_channel *channel,
					const struct tsr_fw_range *range, bool sends)
{
	struct tsr_hw_channel *header =
		tsr_fw_range_map_head(range, sizeof(*header), sizeof(uint64_t));

	if (!header || range->offset % sizeof(*header) || range->length == sizeof(*header))
		return tsr_fw_fault(TSR_HW_BAD_RANGE, range->buffer->object.id);
	*channel = (struct tsr_fw_channel){
		.ring = { range->buffer, range->offset + sizeof(*header),
			  range->length - sizeof(*header) },
		.ours = sends ? &header->writer : &header->reader,
		.theirs = sends ? &header->reader : &header->writer,
		.sends = sends,
	};
	channel->count = LOAD(channel->ours->count);
	channel->position = channel->count % channel->ring.length;
	return TSR_FW_OK;
}

static enum tsr_hw_status status_of(uint32_t state)
{
	if (state == TSR_HW_CHANNEL_STATE_OPEN)
		return TSR_HW_OK;
	return state == TSR_HW_CHANNEL_STATE_CLOSED ? TSR_HW_END_OF_STREAM : TSR_HW_CHANNEL_FAILED;
}

enum tsr_hw_status tsr_fw_channel_poll(struct tsr_fw_channel *channel, uint64_t wanted)
{
	uint64_t capacity = channel->ring.length;
	uint64_t theirs, used;
	uint32_t state;

	if (channel->available && !channel->sends)
		return TSR_HW_OK;
	/* The state comes first, so that nothing written before the end is missed. */
	state = LOAD(channel->theirs->state);
	if (channel->sends && (state || channel->available))
		return status_of(state);

	theirs = LOAD(channel->theirs->count);
	used = channel->sends ? channel->count - theirs : theirs - channel->count;
	if (used > capacity)
		return TSR_HW_BAD_CHANNEL;
	channel->available = channel->sends ? capacity - used : used;
	if (channel->available)
		return TSR_HW_OK;
	/* Never wait for more than is needed, or for so much that the other end stops too. */
	channel->awaited = theirs + least(wanted, (capacity + 1) / 2);
	return status_of(state);
}

enum tsr_hw_status tsr_fw_channel_move(struct tsr_fw_channel *channel, char *data, uint64_t length,
				       uint64_t *moved)
{
	enum tsr_hw_status status = tsr_fw_channel_poll(channel, length);
	uint64_t before = channel->count;

	*moved = 0;
	if (status || !channel->available)
		return status;
	length = least(least(length, channel->available), channel->ring.length - channel->position);
	if (channel->streams && length >= LEAST_STREAMED)
		tsr_fw_range_stream(&channel->ring, channel->position, data, length);
	else if (channel->sends)
		tsr_fw_range_write(&channel->ring, channel->position, data, length);
	else if (data)
		tsr_fw_range_read(&channel->ring, channel->position, data, length);

	channel->available -= length;
	channel->count += length;
	channel->position += length;
	if (channel->position == channel->ring.length)
		channel->position = 0;
	STORE(channel->ours->count, channel->count);
	if (LOAD(channel->theirs->wake_at) - before - 1 < length)
		channel->must_notify = true;
	*moved = length;
	return TSR_HW_OK;
}

bool tsr_fw_channel_is_open(const struct tsr_fw_channel *channel)
{
	return LOAD(channel->ours->state) == TSR_HW_CHANNEL_STATE_OPEN;
}

bool tsr_fw_channel_is_local(const struct tsr_fw_channel *channel)
{
	return LOAD(channel->theirs->flags) & TSR_HW_CHANNEL_NEIGHBOUR;
}

bool tsr_fw_channel_ready(const struct tsr_fw_channel *channel)
{
	return LOAD(channel->theirs->count) >= channel->awaited || LOAD(channel->theirs->state);
}

bool tsr_fw_channel_sleep(struct tsr_fw_channel *channel)
{
	uint32_t flags = LOAD(channel->theirs->flags);

	if (flags & TSR_HW_CHANNEL_SILENT)
		return false;
	STORE(channel->ours->wake_at, channel->awaited);
	if (flags & TSR_HW_CHANNEL_ON_DEMAND)
		channel->must_notify = true;
	return true;
}

void tsr_fw_channel_awake(struct tsr_fw_channel *channel)
{
	STORE(channel->ours->wake_at, 0);
}

void tsr_fw_channel_fail(struct tsr_fw_channel *channel)
{
	STORE(channel->ours->state, TSR_HW_CHANNEL_STATE_FAILED);
	if (LOAD(channel->theirs->wake_at))
		channel->must_notify = true;
}
