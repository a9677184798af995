// SPDX-License-Identifier: MIT
/* Single commands on a card, through the driver's ioctls and with none of the runtime between. */
#include "bringup/session.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xf86drm.h>

#include <tessera/device.h>

#include "bench/timing.h"
#include "fault.h"
#include "text.h"

#define QUEUE_DEPTH 4

static struct tsr_error *call(struct session *session, unsigned long request, void *args,
			      const char *what)
{
	if (!drmIoctl(session->fd, request, args))
		return NULL;
	if (errno == EIO)
		return tsr_error_create(TSR_DEVICE_LOST, "cannot %s: the card was reset", what);
	if (errno == ETIME)
		return tsr_error_create(TSR_TIMED_OUT, "cannot %s in %g s", what,
					(double)session->patience_ns / (1000 * MILLISECOND));
	return tsr_error_create(errno == ENOSPC || errno == EDQUOT ? TSR_NO_MEMORY : TSR_SYSTEM,
				"cannot %s: %s", what, strerror(errno));
}

static struct tsr_error *create_queue(struct session *session, uint32_t *id)
{
	struct drm_tessera_queue_create create = { .depth = QUEUE_DEPTH,
						   .priority = DRM_TESSERA_PRIORITY_NORMAL };

	TRY(call(session, DRM_IOCTL_TESSERA_QUEUE_CREATE, &create, "make a queue"));
	*id = create.id;
	return NULL;
}

struct tsr_error *session_open(struct session *session, const char *node)
{
	struct tsr_device *device;
	char path[TEXT_SIZE];
	int errnum;

	snprintf(path, sizeof(path), "/dev/accel/%s", node);
	session->fd = open(path, O_RDWR | O_CLOEXEC);
	if (session->fd >= 0)
		return create_queue(session, &session->queue);

	/* The runtime knows what to tell a user who cannot open a card. */
	errnum = errno;
	TRY(tsr_device_open(node, NULL, &device));
	tsr_device_close(device);
	return tsr_error_create(TSR_SYSTEM, "cannot open %s: %s", path, strerror(errnum));
}

void session_close(struct session *session)
{
	if (session->fd >= 0)
		close(session->fd);
	session->fd = -1;
}

struct tsr_error *session_buffer_create(struct session *session, enum drm_tessera_buffer_kind kind,
					uint64_t size, struct session_buffer *buffer)
{
	struct drm_tessera_buffer_create create = { .kind = kind, .size = size };
	void *data;

	TRY(call(session, DRM_IOCTL_TESSERA_BUFFER_CREATE, &create, "make a buffer"));
	*buffer = (struct session_buffer){ create.handle, create.id, size, NULL };
	if (kind == DRM_TESSERA_BUFFER_DEVICE)
		return NULL;
	data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, session->fd,
		    (off_t)create.mmap_offset);
	if (data == MAP_FAILED)
		return tsr_error_create(TSR_SYSTEM, "cannot map a buffer: %s", strerror(errno));
	buffer->data = data;
	return NULL;
}

void session_buffer_destroy(struct session *session, struct session_buffer *buffer)
{
	if (buffer->data)
		munmap(buffer->data, buffer->size);
	if (buffer->handle)
		drmCloseBufferHandle(session->fd, buffer->handle);
	*buffer = (struct session_buffer){ 0 };
}

struct tsr_error *session_submit(struct session *session, struct drm_tessera_command command,
				 uint64_t *point)
{
	struct drm_tessera_submit submit = { .commands = (uintptr_t)&command,
					     .points = (uintptr_t)point,
					     .count = 1 };

	command.queue = session->queue;
	*point = 0;
	return call(session, DRM_IOCTL_TESSERA_SUBMIT, &submit, "submit a command");
}

struct tsr_error *session_wait(struct session *session, uint64_t point)
{
	struct drm_tessera_wait wait = { .queue = session->queue,
					 .point = point,
					 .deadline_ns = timing_now_ns() + session->patience_ns };

	TRY(call(session, DRM_IOCTL_TESSERA_WAIT, &wait, "finish a command"));
	if (!wait.failed)
		return NULL;
	return tsr_error_create(
		TSR_SYSTEM, "the card failed a command, with tsr_hw_status %u and the detail %#llx",
		wait.fault.status, (unsigned long long)wait.fault.detail);
}

struct tsr_error *session_run(struct session *session, struct drm_tessera_command command)
{
	uint64_t point;

	return session_submit(session, command, &point) ?: session_wait(session, point);
}

struct tsr_error *session_copy(struct session *session, const struct session_buffer *to,
			       uint64_t to_offset, const struct session_buffer *from,
			       uint64_t from_offset, uint64_t length)
{
	return session_run(session,
			   (struct drm_tessera_command){
				   .op = DRM_TESSERA_OP_COPY,
				   .copy = { from->id, to->id, from_offset, to_offset, length },
			   });
}

struct tsr_error *session_call(struct session *session)
{
	struct drm_tessera_queue_destroy destroy = { 0 };

	TRY(create_queue(session, &destroy.id));
	return call(session, DRM_IOCTL_TESSERA_QUEUE_DESTROY, &destroy, "destroy a queue");
}
