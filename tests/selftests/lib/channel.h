/* SPDX-License-Identifier: MIT */
/* The host's end of a channel. It never polls, so a lost signal in either direction is a hang. */
#ifndef SELFTESTS_CHANNEL_H
#define SELFTESTS_CHANNEL_H

#include "card.h"

struct channel {
	int fd;
	struct buffer buffer;
	struct tsr_hw_channel *header;
	size_t capacity;
};

struct channel channel_create(int fd, size_t capacity);
void channel_write(const struct channel *channel, const void *data, size_t size);
void channel_read(const struct channel *channel, void *data, size_t size);
/* Gives @end, which is the host's, an enum tsr_hw_channel_state. */
void channel_end(const struct channel *channel, struct tsr_hw_channel_end *end, uint32_t state);

/* A DRM_TESSERA_OP_SEND or DRM_TESSERA_OP_RECEIVE of the start of a buffer. */
struct drm_tessera_command transfer(uint8_t op, const struct channel *channel,
				    const struct buffer *buffer, uint64_t length);

#endif
