// SPDX-License-Identifier: MIT
/* Processes that are using the card, each waiting in another way, when something happens to it. */
#include "bystanders.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "channel.h"
#include "check.h"
#include "files.h"
#include "process.h"
#include "program.h"
#include "syncobj.h"
#include "uring.h"

struct bystander {
	int fd;
	uint32_t queue; /* bounded, and held up by an endless program */
	struct buffer mapped;
	struct buffer untouched;
	const volatile struct drm_tessera_status *status;
	volatile bool *ready;
};

/* Each of these sets @ready when it has no more need of the card, and returns its wait's result. */

static int wait_by_ioctl(struct bystander *self)
{
	*self->ready = true;
	return try_wait(self->fd, self->queue, 1, patience());
}

static int wait_for_event(struct bystander *self)
{
	struct drm_tessera_wait_event event = { .deadline_ns = patience() };
	int result;

	*self->ready = true;
	while (!(result = call(self->fd, DRM_IOCTL_TESSERA_WAIT_EVENT, &event)))
		;
	return result;
}

static int wait_for_cqes(struct bystander *self)
{
	struct channel channel = channel_create(self->fd, 64);
	struct uring ring;
	int result;

	uring_open(&ring, URING_LARGE);
	uring_add_command(&ring, self->fd, self->queue, nop(), 0);
	uring_add_command(&ring, self->fd, queue_create(self->fd),
			  transfer(DRM_TESSERA_OP_RECEIVE, &channel, &self->mapped, PAGE), 0);
	uring_submit(&ring);
	*self->ready = true;
	result = uring_next(&ring).result;
	CHECK_EQ(result, uring_next(&ring).result);
	CHECK(uring_is_quiet(&ring));
	return result;
}

static int wait_for_fence(struct bystander *self)
{
	uint32_t syncobj = syncobj_create(self->fd);
	int fence;

	submit(self->fd, self->queue, signal_syncobj(syncobj, 0));
	submit(self->fd, queue_create_bounded(self->fd), after_syncobj(syncobj, 0));
	fence = syncobj_export_fence(self->fd, syncobj);
	*self->ready = true;
	return fence_status(fence);
}

static void set_up(struct bystander *self)
{
	struct spinner spinner;

	self->fd = card_open();
	self->queue = queue_create_bounded(self->fd);
	self->mapped = host_buffer(self->fd, 16 * PAGE);
	self->untouched = host_buffer(self->fd, 16 * PAGE);
	self->status = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, self->fd, DRM_TESSERA_STATUS_OFFSET);
	CHECK(self->status != MAP_FAILED && !self->status->error);
	memset(self->mapped.data, 1, self->mapped.size);
	pinned_buffer(self->fd, guarded_memory(PAGE), PAGE, 0);
	spinner = spinner_prepare(self->fd);
	submit(self->fd, self->queue, spinner.launch.command);
}

static void check_aftermath(struct bystander *self, int error)
{
	struct drm_tessera_program_load load = { self->mapped.id, .length = PAGE };
	struct drm_tessera_cancel cancel = { .queue = self->queue };
	struct uring ring;

	CHECK_EQ(error, self->status->error);
	CHECK_EQ(-error, try_kick(self->fd, DRM_TESSERA_KICK_CARD));
	CHECK_EQ(-error, try_submit(self->fd, self->queue, nop(), NULL));
	CHECK_EQ(-error, try_wait(self->fd, self->queue, 1, patience()));
	CHECK_EQ(-error, try_allocate(self->fd, DRM_TESSERA_BUFFER_HOST, PAGE));
	CHECK_EQ(-error, try_allocate(self->fd, DRM_TESSERA_BUFFER_DEVICE, PAGE));
	CHECK_EQ(-error,
		 try_queue(self->fd, (struct drm_tessera_queue_create){ .depth = 1 }, NULL));
	CHECK_EQ(-error, call(self->fd, DRM_IOCTL_TESSERA_PROGRAM_LOAD, &load));
	CHECK_EQ(-error, call(self->fd, DRM_IOCTL_TESSERA_CANCEL, &cancel));
	uring_open(&ring, URING_LARGE);
	uring_add_command(&ring, self->fd, self->queue, nop(), 0);
	CHECK_EQ(-error, uring_next(&ring).result);
	CHECK(fdinfo_field(self->fd, "flags:"));

	CHECK(all_bytes(self->mapped.data, self->mapped.size, 1));
	CHECK(all_bytes(self->untouched.data, self->untouched.size, 0));
	memset(self->untouched.data, 2, self->untouched.size);
}

struct bystanders bystanders_start(int error)
{
	static int (*const waits[NUM_BYSTANDERS])(struct bystander *) = {
		wait_by_ioctl,
		wait_for_event,
		wait_for_cqes,
		wait_for_fence,
	};
	volatile bool *ready = shared_memory(NUM_BYSTANDERS);
	struct bystanders all;

	file_write_number(PARAMETERS "watchdog_ms", 10 * PATIENCE_SECONDS * 1000);
	for (int i = 0; i < NUM_BYSTANDERS; i++) {
		struct bystander self = { .ready = &ready[i] };

		all.pids[i] = spawn();
		if (all.pids[i])
			continue;
		set_up(&self);
		CHECK_EQ(-error, waits[i](&self));
		check_aftermath(&self, error);
		_exit(0);
	}
	AWAIT(all_bytes((const void *)ready, NUM_BYSTANDERS, true));
	await_asleep_in(all.pids[0], DRM_IOCTL_TESSERA_WAIT);
	return all;
}

void bystanders_join(const struct bystanders *bystanders)
{
	for (int i = 0; i < NUM_BYSTANDERS; i++)
		join(bystanders->pids[i]);
}
