// SPDX-License-Identifier: MIT
/* Batches through the submit ioctl. */
#include "lib/harness.h"

CARD_FIXTURE(submit);

static struct drm_tessera_command commands[DRM_TESSERA_MAX_SUBMIT];
static uint64_t points[DRM_TESSERA_MAX_SUBMIT];

static struct drm_tessera_submit batch(uint32_t queue, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		commands[i].queue = queue;
	return (struct drm_tessera_submit){ (uintptr_t)commands, (uintptr_t)points, count };
}

static uint32_t deep_queue(int fd)
{
	return queue_create_with(fd, 0, TSR_HW_MAX_QUEUE_DEPTH, DRM_TESSERA_PRIORITY_NORMAL);
}

TEST_F(submit, one_batch_can_feed_several_queues)
{
	const uint32_t queues[] = { queue_create(self->fd), queue_create(self->fd) };
	struct drm_tessera_submit args = batch(0, 100);

	for (int i = 0; i < 100; i++)
		commands[i].queue = queues[i % 2];
	ASSERT_EQ(0, call(self->fd, DRM_IOCTL_TESSERA_SUBMIT, &args));
	EXPECT_EQ(100, args.submitted);
	for (int i = 0; i < 100; i++)
		EXPECT_EQ(i / 2 + 1, points[i]);
	EXPECT_EQ(50, wait_for(self->fd, queues[0], 50).finished);
	EXPECT_EQ(50, wait_for(self->fd, queues[1], 50).finished);
}

TEST_F(submit, the_largest_batch_is_taken_and_no_larger)
{
	uint32_t queue = deep_queue(self->fd);
	struct drm_tessera_submit args = batch(queue, DRM_TESSERA_MAX_SUBMIT);

	args.count++;
	EXPECT_EQ(-EINVAL, call(self->fd, DRM_IOCTL_TESSERA_SUBMIT, &args));
	args.count = UINT32_MAX;
	EXPECT_EQ(-EINVAL, call(self->fd, DRM_IOCTL_TESSERA_SUBMIT, &args));
	args.count = DRM_TESSERA_MAX_SUBMIT;
	ASSERT_EQ(0, call(self->fd, DRM_IOCTL_TESSERA_SUBMIT, &args));
	EXPECT_EQ(DRM_TESSERA_MAX_SUBMIT, points[DRM_TESSERA_MAX_SUBMIT - 1]);
	EXPECT_EQ(TSR_HW_OK, outcome(self->fd, queue, DRM_TESSERA_MAX_SUBMIT));
}

TEST_F(submit, a_batch_stops_at_its_first_refusal)
{
	uint32_t queue = queue_create(self->fd);
	struct drm_tessera_submit args = batch(queue, 100);

	commands[70].pad = 1;
	EXPECT_EQ(-EINVAL, call(self->fd, DRM_IOCTL_TESSERA_SUBMIT, &args));
	EXPECT_EQ(70, args.submitted);
	EXPECT_EQ(70, points[69]);
	EXPECT_EQ(0, points[70]);
	/* What was taken runs with no further call. */
	EXPECT_EQ(70, wait_for(self->fd, queue, 70).finished);
	EXPECT_EQ(71, submit(self->fd, queue, nop()));
}

TEST_F(submit, a_bad_pointer_leaves_an_exact_count)
{
	char *end = (char *)guarded_memory(PAGE) + PAGE;
	uint32_t queue = queue_create(self->fd);
	struct drm_tessera_submit args = batch(queue, 4);
	uint64_t taken = 0;
	const uint64_t pointers[][2] = {
		{ 0, 0 },
		{ 0xffff888000000000, 0 },
		{ (uintptr_t)end - 2 * sizeof(commands[0]), 0 },
		{ (uintptr_t)commands, (uintptr_t)end },
		{ (uintptr_t)commands, (uintptr_t)end - 2 * sizeof(points[0]) },
		{ (uintptr_t)commands, 0xffff888000000000 },
	};

	memcpy(end - 2 * sizeof(commands[0]), commands, 2 * sizeof(commands[0]));
	for (size_t i = 0; i < COUNT_OF(pointers); i++) {
		args.commands = pointers[i][0];
		args.points = pointers[i][1];
		args.submitted = 1000;
		EXPECT_EQ(-EFAULT, call(self->fd, DRM_IOCTL_TESSERA_SUBMIT, &args));
		taken += args.submitted + 1;
		ASSERT_EQ(taken, submit(self->fd, queue, nop()));
	}
}

/* Puts more commands in the driver's hands than any ring to the card can hold. */
static void flood(int fd, uint32_t *queues, size_t count)
{
	for (size_t i = 0; i < count; i++)
		queues[i] = deep_queue(fd);
	inject("stall");
	for (size_t i = 0; i < count; i++) {
		struct drm_tessera_submit args = batch(queues[i], DRM_TESSERA_MAX_SUBMIT);

		CHECK_EQ(0, call(fd, DRM_IOCTL_TESSERA_SUBMIT, &args));
	}
}

TEST_F(submit, a_slow_card_neither_blocks_nor_loses_commands)
{
	uint32_t queues[TSR_HW_MAX_RING_ENTRIES / DRM_TESSERA_MAX_SUBMIT + 1];
	uint32_t cancelled = queue_create(self->fd), late = queue_create(self->fd);
	struct drm_tessera_command expired = after(cancelled, 100);

	file_write_number(CARD_SYSFS "user_limits/commands", 2 * TSR_HW_MAX_RING_ENTRIES);
	flood(self->fd, queues, COUNT_OF(queues));

	/* These are still with the driver when their fate is decided. */
	submit(self->fd, cancelled, nop());
	submit(self->fd, cancelled, after(late, 100));
	queue_cancel(self->fd, cancelled, 2);
	expired.deadline_ns = now();
	submit(self->fd, late, expired);

	inject("resume");
	for (size_t i = 0; i < COUNT_OF(queues); i++)
		EXPECT_EQ(TSR_HW_OK, outcome(self->fd, queues[i], DRM_TESSERA_MAX_SUBMIT));
	EXPECT_EQ(TSR_HW_OK, outcome(self->fd, cancelled, 1));
	EXPECT_EQ(TSR_HW_CANCELLED, outcome(self->fd, cancelled, 2));
	EXPECT_EQ(TSR_HW_TIMED_OUT, outcome(self->fd, late, 1));
}

TEST_F(submit, a_context_can_close_with_commands_that_the_card_has_not_seen)
{
	uint32_t queues[TSR_HW_MAX_RING_ENTRIES / DRM_TESSERA_MAX_SUBMIT + 1];
	volatile bool *closing = shared_memory(sizeof(*closing));
	pid_t child = spawn();
	int fd;

	if (!child) {
		AWAIT(*closing);
		sleep_for(100 * MILLISECOND);
		inject("resume");
		_exit(0);
	}
	file_write_number(CARD_SYSFS "user_limits/commands", 2 * TSR_HW_MAX_RING_ENTRIES);
	fd = card_open();
	flood(fd, queues, COUNT_OF(queues));
	*closing = true;
	close(fd);
	join(child);
	EXPECT_EQ(TSR_HW_OK, run(self->fd, nop()));
}

TEST_HARNESS_MAIN
