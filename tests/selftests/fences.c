// SPDX-License-Identifier: MIT
/* Bounded queues: their syncobjs, their rules and their watchdog. */
#include "lib/harness.h"

CARD_FIXTURE(fences);

/* A bounded queue whose first command runs until its spinner is released. */
static uint32_t held_queue(int fd, struct spinner *spinner)
{
	uint32_t queue = queue_create_bounded(fd);

	file_write_number(PARAMETERS "watchdog_ms", 10 * PATIENCE_SECONDS * 1000);
	*spinner = spinner_prepare(fd);
	spinner_start(fd, queue, spinner);
	return queue;
}

/* Returns a sync file that signals when all that is now on @queue has ended. */
static int fence_after(int fd, uint32_t queue)
{
	uint32_t syncobj = syncobj_create(fd);

	submit(fd, queue, signal_syncobj(syncobj, 0));
	return syncobj_export_fence(fd, syncobj);
}

TEST_F(fences, a_timeline_s_points_signal_as_their_commands_end)
{
	uint32_t syncobj = syncobj_create(self->fd), early = queue_create_bounded(self->fd);
	struct spinner spinner;
	uint32_t late = held_queue(self->fd, &spinner);

	submit(self->fd, early, signal_syncobj(syncobj, 5));
	submit(self->fd, late, signal_syncobj(syncobj, 1ULL << 40));
	EXPECT_EQ(0, try_syncobj_wait(self->fd, syncobj, 5, patience()));
	EXPECT_EQ(-ETIME, try_syncobj_wait(self->fd, syncobj, 6, briefly()));
	spinner_release(self->fd, &spinner);
	EXPECT_EQ(0, try_syncobj_wait(self->fd, syncobj, 1ULL << 40, patience()));
}

TEST_F(fences, a_syncobj_orders_the_work_of_two_contexts)
{
	int fd = self->fd, other = card_open();

	for (uint64_t point = 0; point < 2; point++) {
		struct buffer shared = host_buffer(fd, PAGE), result = host_buffer(other, PAGE);
		struct buffer imported = buffer_import(other, buffer_export(fd, &shared));
		uint32_t syncobj = syncobj_create(fd), consumer = queue_create_bounded(other);
		struct spinner spinner;
		uint32_t producer = held_queue(fd, &spinner);
		struct uring ring;

		uring_open(&ring, URING_LARGE);
		submit(fd, producer, fill_all(&shared, 1));
		submit(fd, producer, signal_syncobj(syncobj, point));
		uring_add_command(&ring, other, consumer,
				  after_syncobj(syncobj_share(fd, syncobj, other), point), 0);
		uring_add_command(&ring, other, consumer, copy_all(&result, &imported), 0);
		uring_submit(&ring);
		EXPECT_TRUE(uring_is_quiet(&ring));

		spinner_release(fd, &spinner);
		EXPECT_EQ(0, uring_next(&ring).result);
		EXPECT_EQ(0, uring_next(&ring).result);
		EXPECT_TRUE(all_bytes(result.data, PAGE, 1));
	}
}

TEST_F(fences, a_fence_carries_its_command_s_error_and_cancels_its_waiters)
{
	uint32_t failing = queue_create_bounded(self->fd), syncobj = syncobj_create(self->fd);

	EXPECT_EQ(1, fence_status(fence_after(self->fd, failing)));
	submit(self->fd, failing, doomed());
	EXPECT_EQ(-ESTALE, fence_status(fence_after(self->fd, failing)));
	for (uint64_t point = 0; point < 2; point++) {
		uint32_t waiter = queue_create_bounded(self->fd);

		submit(self->fd, failing, signal_syncobj(syncobj, point));
		submit(self->fd, waiter, after_syncobj(syncobj, point));
		EXPECT_EQ(TSR_HW_CANCELLED, outcome(self->fd, waiter, 1));
	}
}

TEST_F(fences, a_long_running_queue_has_none)
{
	uint32_t queue = queue_create(self->fd), syncobj = syncobj_create(self->fd);

	submit(self->fd, queue_create_bounded(self->fd), signal_syncobj(syncobj, 1));
	EXPECT_EQ(-EINVAL, try_submit(self->fd, queue, signal_syncobj(syncobj, 2), NULL));
	EXPECT_EQ(-EINVAL, try_submit(self->fd, queue, after_syncobj(syncobj, 1), NULL));
	EXPECT_EQ(-EINVAL, try_syncobj_wait(self->fd, syncobj, 2, 0));
}

TEST_F(fences, a_bounded_queue_waits_only_for_what_is_bound_to_end)
{
	int fd = self->fd;
	uint32_t queue = queue_create_bounded(fd), bounded = queue_create_bounded(fd);
	uint32_t endless = queue_create(fd), syncobj = syncobj_create(fd);

	submit(fd, endless, nop());
	submit(fd, bounded, signal_syncobj(syncobj, 1));
	EXPECT_EQ(-EINVAL, try_submit(fd, queue, after(endless, 1), NULL));
	EXPECT_EQ(-EINVAL, try_submit(fd, queue, after(bounded, 2), NULL));
	EXPECT_EQ(-EINVAL, try_submit(fd, queue, after_syncobj(syncobj, 2), NULL));
	EXPECT_EQ(-EINVAL, try_submit(fd, queue, after_syncobj(syncobj_create(fd), 0), NULL));
	EXPECT_EQ(-ENOENT, try_submit(fd, queue, after_syncobj(NO_SUCH_ID, 0), NULL));
	EXPECT_EQ(-ENOENT, try_submit(fd, queue, signal_syncobj(NO_SUCH_ID, 0), NULL));

	submit(fd, queue, after(bounded, 1));
	submit(fd, queue, after_syncobj(syncobj, 1));
	EXPECT_EQ(TSR_HW_OK, outcome(fd, queue, 2));
}

TEST_F(fences, the_watchdog_stops_a_bounded_queue_alone)
{
	struct spinner spinner = spinner_prepare(self->fd);
	uint32_t bounded = queue_create_bounded(self->fd), endless = queue_create(self->fd);
	int64_t resets = try_inject("resets");

	file_write_number(PARAMETERS "watchdog_ms", 100);
	submit(self->fd, endless, spinner.launch.command);
	submit(self->fd, bounded, spinner.launch.command);
	EXPECT_EQ(-ETIMEDOUT, fence_status(fence_after(self->fd, bounded)));
	EXPECT_EQ(TSR_HW_TIMED_OUT, outcome(self->fd, bounded, 1));
	EXPECT_TRUE(is_pending(self->fd, endless, 1));
	EXPECT_EQ(resets, try_inject("resets"));
}

TEST_F(fences, a_command_behind_a_fence_can_be_cancelled_or_time_out)
{
	int fd = self->fd;
	uint32_t cancelled = queue_create_bounded(fd), late = queue_create_bounded(fd);
	uint32_t destroyed = queue_create_bounded(fd), syncobj = syncobj_create(fd);
	struct drm_tessera_command wait = after_syncobj(syncobj, 1);
	struct spinner spinner;
	int fence;

	submit(fd, held_queue(fd, &spinner), signal_syncobj(syncobj, 1));
	submit(fd, cancelled, wait);
	submit(fd, cancelled, nop());
	queue_cancel(fd, cancelled, 0);
	EXPECT_EQ(TSR_HW_CANCELLED, outcome(fd, cancelled, 2));

	submit(fd, destroyed, wait);
	fence = fence_after(fd, destroyed);
	queue_destroy(fd, destroyed);
	EXPECT_EQ(-ECANCELED, fence_status(fence));

	wait.deadline_ns = briefly();
	EXPECT_EQ(TSR_HW_TIMED_OUT, outcome(fd, late, submit(fd, late, wait)));
}

TEST_F(fences, a_wait_behind_a_fence_outlives_the_queue_that_it_awaits)
{
	int fd = self->fd;
	uint32_t waiter = queue_create_bounded(fd), syncobj = syncobj_create(fd), awaited;
	struct spinner gate, work;

	submit(fd, held_queue(fd, &gate), signal_syncobj(syncobj, 1));
	awaited = held_queue(fd, &work);
	submit(fd, waiter, after_syncobj(syncobj, 1));
	submit(fd, waiter, after(awaited, 1));

	spinner_release(fd, &work);
	ASSERT_EQ(TSR_HW_OK, outcome(fd, awaited, 1));
	queue_destroy(fd, awaited);
	spinner_release(fd, &gate);
	EXPECT_EQ(TSR_HW_OK, outcome(fd, waiter, 2));
}

TEST_F(fences, a_fence_signals_when_its_process_dies)
{
	uint32_t syncobj = syncobj_create(self->fd);
	pid_t child = spawn();

	if (!child) {
		int fd = card_open();
		struct spinner spinner;

		submit(fd, held_queue(fd, &spinner),
		       signal_syncobj(syncobj_share(self->fd, syncobj, fd), 0));
		_exit(0);
	}
	join(child);
	EXPECT_EQ(-ECANCELED, fence_status(syncobj_export_fence(self->fd, syncobj)));
}

TEST_F(fences, a_fence_signals_when_the_card_dies_for_good)
{
	struct spinner spinner;
	int fence = fence_after(self->fd, held_queue(self->fd, &spinner));

	file_write_number(PARAMETERS "reply_timeout_ms", 200);
	inject("ignore-resets");
	inject("crash");
	EXPECT_EQ(-EIO, fence_status(fence));
}

TEST_F(fences, a_fence_signals_when_the_card_ignores_the_watchdog)
{
	uint32_t queue = queue_create_bounded(self->fd);
	int log = log_open();

	file_write_number(PARAMETERS "watchdog_ms", 100);
	file_write_number(PARAMETERS "reply_timeout_ms", 300);
	/* The only report of the queue's progress passes for a channel's signal. */
	inject("forge type %d", TSR_HW_NOTIFY);
	EXPECT_EQ(-EIO, fence_status(fence_after(self->fd, queue)));
	EXPECT_TRUE(log_says(log, "resetting the card"));
}

TEST_F(fences, a_fence_outlives_the_card)
{
	struct spinner spinner;
	int fence = fence_after(self->fd, held_queue(self->fd, &spinner));

	board_pull_out();
	munmap(spinner.launch.table.data, PAGE);
	close(self->fd);
	EXPECT_EQ(-ENODEV, fence_status(fence));
}

TEST_HARNESS_MAIN
