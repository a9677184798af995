/* SPDX-License-Identifier: MIT */
/* The host's end of a channel. One thread at a time moves it. */
#ifndef TSR_RUNTIME_CHANNEL_H
#define TSR_RUNTIME_CHANNEL_H

#include "runtime/job.h"

struct tsr_channel {
	struct tsr_device *device;
	size_t refs; /* under the device's lock */
	struct tsr_extent *extent;
	struct tsr_hw_channel_end *ours, *theirs;
	char *data;
	uint64_t capacity;
	bool to_host;
	uint64_t promised; /* under the device's lock: the bytes that staged copies will pass */

	uint64_t count; /* as in our end */
	uint64_t position; /* @count modulo @capacity */
	uint64_t limit; /* how far @count may go, as the other end was last seen */
};

/* These need the device's lock. */
struct tsr_error *tsr_channel_create(struct tsr_device *device, uint64_t capacity, bool to_host,
				     struct tsr_channel **channel);
void tsr_channel_put(struct tsr_channel *channel);
void tsr_job_keep_channel(struct tsr_job *job, struct tsr_channel *channel);

struct tsr_hw_binding tsr_channel_binding(const struct tsr_channel *channel);

/* The count at which the device's end lets us move @length more bytes. */
static inline uint64_t tsr_channel_goal(const struct tsr_channel *channel, uint64_t length)
{
	uint64_t goal = channel->count + length;

	if (channel->to_host)
		return goal;
	return goal > channel->capacity ? goal - channel->capacity : 0;
}

/* Any thread may ask this. Pairs with the device's release of its count. */
static inline bool tsr_channel_reached(const struct tsr_channel *channel, uint64_t goal)
{
	return __atomic_load_n(&channel->theirs->count, __ATOMIC_SEQ_CST) >= goal;
}

/* Looks at the other end, and returns the bytes that can be read or written. */
uint64_t tsr_channel_poll(struct tsr_channel *channel);

static inline bool tsr_channel_has(struct tsr_channel *channel, uint64_t length)
{
	return channel->limit - channel->count >= length || tsr_channel_poll(channel) >= length;
}

static inline char *tsr_channel_cursor(const struct tsr_channel *channel)
{
	return channel->data + channel->position;
}

/* How many bytes at the cursor, up to @most, can be read or written in one piece. */
uint64_t tsr_channel_span(struct tsr_channel *channel, uint64_t most);

/* Passes on bytes at the cursor. */
void tsr_channel_advance(struct tsr_channel *channel, uint64_t length);

/* Has the device signal at @goal. Ask tsr_channel_reached() again before sleeping. */
void tsr_channel_arm(struct tsr_channel *channel, uint64_t goal);

void tsr_channel_close(struct tsr_channel *channel);

/* Has the device signal whenever it waits for us to write. Any thread may ask whether it does. */
void tsr_channel_serve_on_demand(struct tsr_channel *channel);
bool tsr_channel_is_wanted(const struct tsr_channel *channel);

/* While no command uses it: undoes a failure, and drops any item that the device left half done. */
void tsr_channel_repair(struct tsr_channel *channel, uint64_t item_size);

/* Waits for @length bytes, and returns false if @job's commands end without giving them. */
bool tsr_channel_wait(struct tsr_channel *channel, uint64_t length, struct tsr_job *job);

#endif
