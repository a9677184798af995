/* SPDX-License-Identifier: MIT */
/* Single commands on a card, through the driver's ioctls and with none of the runtime between. */
#ifndef TOOL_BRINGUP_SESSION_H
#define TOOL_BRINGUP_SESSION_H

#include <stdint.h>

#include <drm/tessera_accel.h>
#include <tessera/error.h>

struct session {
	int fd; /* -1 until it is open */
	uint32_t queue;
	int64_t patience_ns; /* for each command */
};

struct session_buffer {
	uint32_t handle, id;
	uint64_t size;
	unsigned char *data; /* NULL in device memory */
};

/* Close it even if this fails. */
struct tsr_error *session_open(struct session *session, const char *node);
void session_close(struct session *session);

/* The error is TSR_NO_MEMORY if a smaller one might fit. */
struct tsr_error *session_buffer_create(struct session *session, enum drm_tessera_buffer_kind kind,
					uint64_t size, struct session_buffer *buffer);
/* Accepts one that is all zeros. */
void session_buffer_destroy(struct session *session, struct session_buffer *buffer);

struct tsr_error *session_submit(struct session *session, struct drm_tessera_command command,
				 uint64_t *point);
struct tsr_error *session_wait(struct session *session, uint64_t point);
struct tsr_error *session_run(struct session *session, struct drm_tessera_command command);
struct tsr_error *session_copy(struct session *session, const struct session_buffer *to,
			       uint64_t to_offset, const struct session_buffer *from,
			       uint64_t from_offset, uint64_t length);

/* Has the driver send the card requests, and sleep until their replies come. */
struct tsr_error *session_call(struct session *session);

#endif
