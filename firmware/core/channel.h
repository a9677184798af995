/* SPDX-License-Identifier: MIT */
/* The card's end of a channel. The other end can write anything at any time. */
#ifndef TSR_CORE_CHANNEL_H
#define TSR_CORE_CHANNEL_H

#include "core/buffer.h"

/* Belongs to the command that opened it, and so to the owner of that command's queue. */
struct tsr_fw_channel {
	struct tsr_fw_range ring;
	struct tsr_hw_channel_end *ours;
	struct tsr_hw_channel_end *theirs;
	uint64_t count; /* ours; never read back */
	uint64_t position; /* @count modulo the ring's length */
	uint64_t available; /* bytes known to be there, or free, so that we seldom look */
	uint64_t awaited; /* their count at which a stalled transfer can go on */
	bool sends;
	bool streams; /* long pieces are written past the caches; it never sends zeros */
	bool must_notify;
};

/* @range covers the header and the data, and must be held while the channel is in use. */
struct tsr_hw_fault tsr_fw_channel_open(struct tsr_fw_channel *channel,
					const struct tsr_fw_range *range, bool sends);

/*
 * Moves what it can of @length bytes, and says how many. A NULL @data sends zeros, or drops what
 * it receives. If it moves none and returns TSR_HW_OK, wait for tsr_fw_channel_ready().
 */
enum tsr_hw_status tsr_fw_channel_move(struct tsr_fw_channel *channel, char *data, uint64_t length,
				       uint64_t *moved);

/* Makes @available positive if it can. Otherwise as above, for a transfer of @wanted bytes. */
enum tsr_hw_status tsr_fw_channel_poll(struct tsr_fw_channel *channel, uint64_t wanted);

/* Whether our own end has neither failed nor been closed. */
bool tsr_fw_channel_is_open(const struct tsr_fw_channel *channel);

/* Whether the other end says that it is a queue of this firmware. */
bool tsr_fw_channel_is_local(const struct tsr_fw_channel *channel);

bool tsr_fw_channel_ready(const struct tsr_fw_channel *channel);

/*
 * Asks to be signalled, after which the caller must look at tsr_fw_channel_ready() once more.
 * Returns false if the other end cannot signal.
 */
bool tsr_fw_channel_sleep(struct tsr_fw_channel *channel);
void tsr_fw_channel_awake(struct tsr_fw_channel *channel);

void tsr_fw_channel_fail(struct tsr_fw_channel *channel);

#endif
