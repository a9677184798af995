// SPDX-License-Identifier: MIT
/* Creating and destroying queues, and the timelines that the card keeps for them. */
#include "lib/harness.h"

CARD_FIXTURE(queues);

static int try_with_timeline(int fd, uint32_t buffer, uint64_t offset, uint32_t *queue)
{
	struct drm_tessera_queue_create args = { .depth = 8,
						 .priority = DRM_TESSERA_PRIORITY_NORMAL };

	args.timeline = buffer;
	args.timeline_offset = offset;
	return try_queue(fd, args, queue);
}

TEST_F(queues, every_depth_and_priority_works)
{
	for (uint32_t depth = 1, i = 0; depth <= TSR_HW_MAX_QUEUE_DEPTH; depth *= 2, i++) {
		uint32_t queue = queue_create_with(self->fd, i % 2, depth, (int)(i % 3) - 1);

		EXPECT_NE(0, queue);
		EXPECT_EQ(TSR_HW_OK, outcome(self->fd, queue, submit(self->fd, queue, nop())));
	}
}

TEST_F(queues, malformed_requests_are_refused)
{
	const struct drm_tessera_queue_create requests[] = {
		{ .depth = 0 },
		{ .depth = 3 },
		{ .depth = 2 * TSR_HW_MAX_QUEUE_DEPTH },
		{ .depth = 1u << 31 },
		{ .depth = 1, .priority = DRM_TESSERA_PRIORITY_HIGH + 1 },
		{ .depth = 1, .priority = INT32_MIN },
		{ .depth = 1, .priority = DRM_TESSERA_PRIORITY_LOW - 1 },
		{ .depth = 1, .timeline_offset = 64 },
		{ .depth = 1, .timeline = host_buffer(self->fd, PAGE).id, .timeline_offset = 56 },
	};

	for (size_t i = 0; i < COUNT_OF(requests); i++) {
		EXPECT_EQ(-EINVAL, try_queue(self->fd, requests[i], NULL))
		TH_LOG("request %zu", i);
	}
}

TEST_F(queues, a_timeline_must_be_in_a_writable_host_buffer)
{
	int fd = self->fd;
	struct buffer host = host_buffer(fd, PAGE), device = device_buffer(fd, PAGE);
	struct buffer read_only =
		pinned_buffer(fd, guarded_memory(PAGE), PAGE, DRM_TESSERA_BUFFER_READ_ONLY);

	EXPECT_EQ(-ESTALE, try_with_timeline(fd, NO_SUCH_ID, 0, NULL));
	EXPECT_EQ(-EACCES, try_with_timeline(fd, device.id, 0, NULL));
	EXPECT_EQ(-EACCES, try_with_timeline(fd, read_only.id, 0, NULL));
	EXPECT_EQ(-ERANGE, try_with_timeline(fd, host.id, PAGE, NULL));
	EXPECT_EQ(-ERANGE, try_with_timeline(fd, host.id, -64ULL, NULL));
	AWAIT(card_usage(fd).queues.held == 0);
	EXPECT_EQ(0, try_with_timeline(fd, host.id, PAGE - TSR_HW_TIMELINE_SIZE, NULL));
}

TEST_F(queues, the_timeline_shows_progress_and_the_first_fault)
{
	struct buffer page = host_buffer(self->fd, PAGE);
	const volatile struct tsr_hw_timeline *timeline = (void *)((char *)page.data + 128);
	uint32_t queue;

	ASSERT_EQ(0, try_with_timeline(self->fd, page.id, 128, &queue));
	submit(self->fd, queue, nop());
	AWAIT(timeline->finished == 1);
	EXPECT_EQ(0, timeline->failed);

	submit(self->fd, queue, doomed());
	submit(self->fd, queue, fill(page.id, PAGE, 1, 0));
	AWAIT(timeline->finished == 3);
	EXPECT_EQ(2, timeline->failed);
	EXPECT_EQ(TSR_HW_BAD_ID, timeline->fault.status);
	EXPECT_EQ(NO_SUCH_ID, timeline->fault.detail);
}

TEST_F(queues, the_driver_does_not_trust_the_timeline)
{
	struct buffer page = host_buffer(self->fd, PAGE);
	uint32_t queue, gate;

	ASSERT_EQ(0, try_with_timeline(self->fd, page.id, 0, &queue));
	gate = block(self->fd, queue);
	memset(page.data, 0x7f, PAGE);
	EXPECT_TRUE(is_pending(self->fd, queue, 1));
	submit(self->fd, gate, nop());
	EXPECT_EQ(TSR_HW_OK, outcome(self->fd, queue, submit(self->fd, queue, nop())));
	EXPECT_EQ(2, wait_for(self->fd, queue, 2).finished);
}

TEST_F(queues, a_queue_holds_its_timeline)
{
	struct buffer page = host_buffer(self->fd, PAGE);
	const volatile struct tsr_hw_timeline *timeline = page.data;
	uint32_t queue;

	ASSERT_EQ(0, try_with_timeline(self->fd, page.id, 0, &queue));
	buffer_close(self->fd, &page);
	wait_for(self->fd, queue, submit(self->fd, queue, nop()));
	EXPECT_EQ(1, timeline->finished);
	munmap(page.data, PAGE);
	EXPECT_EQ(PAGE, card_usage(self->fd).host_memory.held);
	queue_destroy(self->fd, queue);
	AWAIT(card_usage(self->fd).host_memory.held == 0);
}

TEST_F(queues, destroying_returns_after_the_commands_have_ended)
{
	struct buffer page = host_buffer(self->fd, PAGE);
	const volatile struct tsr_hw_timeline *timeline = page.data;
	struct spinner spinner = spinner_prepare(self->fd);
	uint32_t queue;

	ASSERT_EQ(0, try_with_timeline(self->fd, page.id, 0, &queue));
	spinner_start(self->fd, queue, &spinner);
	submit(self->fd, queue, nop());
	queue_destroy(self->fd, queue);
	EXPECT_EQ(2, timeline->finished);
	EXPECT_EQ(1, timeline->failed);
	EXPECT_EQ(TSR_HW_CANCELLED, timeline->fault.status);
}

TEST_F(queues, a_destroyed_queue_is_unknown)
{
	uint32_t gone = queue_create(self->fd), other = queue_create(self->fd);
	const uint32_t ids[] = { gone, 0, NO_SUCH_ID, UINT32_MAX };

	queue_destroy(self->fd, gone);
	for (size_t i = 0; i < COUNT_OF(ids); i++) {
		struct drm_tessera_queue_destroy destroy = { .id = ids[i] };
		struct drm_tessera_cancel cancel = { .queue = ids[i] };

		EXPECT_EQ(-ENOENT, call(self->fd, DRM_IOCTL_TESSERA_QUEUE_DESTROY, &destroy));
		EXPECT_EQ(-ENOENT, call(self->fd, DRM_IOCTL_TESSERA_CANCEL, &cancel));
		EXPECT_EQ(-ENOENT, try_submit(self->fd, ids[i], nop(), NULL));
		EXPECT_EQ(-ENOENT, try_submit(self->fd, other, after(ids[i], 1), NULL));
		EXPECT_EQ(-ENOENT, try_wait(self->fd, ids[i], 0, 0));
	}
}

TEST_F(queues, destroying_wakes_those_who_wait_for_it)
{
	uint32_t queue = queue_create(self->fd), follower = queue_create(self->fd);
	pid_t waiter = spawn();

	if (!waiter) {
		CHECK_EQ(-ENOENT, try_wait(self->fd, queue, 1, patience()));
		_exit(0);
	}
	submit(self->fd, follower, after(queue, 1));
	await_asleep_in(waiter, DRM_IOCTL_TESSERA_WAIT);
	queue_destroy(self->fd, queue);
	join(waiter);
	EXPECT_EQ(TSR_HW_CANCELLED, outcome(self->fd, follower, 1));
}

TEST_F(queues, a_wait_never_follows_a_later_queue_of_the_same_number)
{
	uint32_t waiter = queue_create(self->fd), target = queue_create(self->fd);
	uint32_t gate = block(self->fd, waiter);
	uint64_t point = submit(self->fd, waiter, after(target, 1));

	queue_destroy(self->fd, target);
	for (int i = 0; i < 4; i++) {
		uint32_t successor = queue_create(self->fd);

		wait_for(self->fd, successor, submit(self->fd, successor, nop()));
	}
	submit(self->fd, gate, nop());
	EXPECT_EQ(TSR_HW_CANCELLED, outcome(self->fd, waiter, point));
}

TEST_F(queues, a_wait_that_reaches_the_card_after_the_destruction_is_still_judged)
{
	int fd = self->fd;
	uint32_t waiter = queue_create(fd), target = queue_create(fd);
	uint32_t filler = queue_create_with(fd, 0, TSR_HW_MAX_QUEUE_DEPTH, 0);
	pid_t destroyer;

	/* With the ring full, the driver keeps what follows, a queue at a time. */
	file_write_number(PARAMETERS "heartbeat_timeout_ms", PATIENCE_SECONDS * 1000);
	file_write_number(PARAMETERS "reply_timeout_ms", PATIENCE_SECONDS * 1000);
	inject("stall");
	for (int i = 0; i < TSR_HW_MAX_QUEUE_DEPTH / 2; i++)
		submit(fd, filler, nop());
	submit(fd, waiter, after(target, 1));
	destroyer = spawn();
	if (!destroyer) {
		queue_destroy(fd, target);
		_exit(0);
	}
	await_asleep_in(destroyer, DRM_IOCTL_TESSERA_QUEUE_DESTROY);
	submit(fd, waiter, nop());

	inject("resume");
	join(destroyer);
	EXPECT_EQ(TSR_HW_CANCELLED, outcome(fd, waiter, 2));
}

TEST_HARNESS_MAIN
