// SPDX-License-Identifier: MIT
/* The ioctls that wait, wake and cancel, and signals during every call that sleeps. */
#include "lib/harness.h"

CARD_FIXTURE(waiting);

static int wait_event(int fd, uint64_t *count, int64_t deadline)
{
	struct drm_tessera_wait_event args = { .count = *count, .deadline_ns = deadline };
	int result = call(fd, DRM_IOCTL_TESSERA_WAIT_EVENT, &args);

	*count = args.count;
	return result;
}

TEST_F(waiting, a_deadline_that_has_passed_only_looks)
{
	uint32_t queue = queue_create(self->fd);
	struct drm_tessera_wait args = { .queue = queue, .point = 2 };

	wait_for(self->fd, queue, submit(self->fd, queue, nop()));
	EXPECT_EQ(-ETIME, call(self->fd, DRM_IOCTL_TESSERA_WAIT, &args));
	EXPECT_EQ(1, args.finished);
	EXPECT_EQ(-ETIME, try_wait(self->fd, queue, UINT64_MAX, 1));
	EXPECT_EQ(-ETIME, try_wait(self->fd, queue, 2, INT64_MIN));
	EXPECT_EQ(0, try_wait(self->fd, queue, 1, 0));
}

TEST_F(waiting, a_wait_does_not_end_before_its_deadline)
{
	int64_t deadline = briefly();
	uint64_t count = 0;

	EXPECT_EQ(-ETIME, wait_event(self->fd, &count, deadline));
	EXPECT_LE(deadline, now());
	deadline = briefly();
	EXPECT_EQ(-ETIME, try_wait(self->fd, queue_create(self->fd), 1, deadline));
	EXPECT_LE(deadline, now());
}

TEST_F(waiting, many_can_wait_for_points_that_are_not_submitted_yet)
{
	uint32_t queue = queue_create(self->fd);
	pid_t waiters[4];

	for (size_t i = 0; i < COUNT_OF(waiters); i++) {
		waiters[i] = spawn();
		if (!waiters[i]) {
			CHECK_EQ(0, try_wait(self->fd, queue, i + 1, DRM_TESSERA_FOREVER));
			_exit(0);
		}
		await_asleep_in(waiters[i], DRM_IOCTL_TESSERA_WAIT);
	}
	for (size_t i = 0; i < COUNT_OF(waiters); i++) {
		EXPECT_EQ(0, waitpid(waiters[i], NULL, WNOHANG));
		submit(self->fd, queue, nop());
		join(waiters[i]);
	}
}

TEST_F(waiting, a_failure_shows_from_its_point_on)
{
	uint32_t queue = queue_create(self->fd);
	struct drm_tessera_wait last, first;

	submit(self->fd, queue, nop());
	submit(self->fd, queue, doomed());
	last = wait_for(self->fd, queue, submit(self->fd, queue, nop()));
	EXPECT_EQ(2, last.failed);
	EXPECT_EQ(TSR_HW_BAD_ID, last.fault.status);
	EXPECT_EQ(TSR_HW_NOWHERE, last.fault.where);
	EXPECT_EQ(NO_SUCH_ID, last.fault.detail);

	first = wait_for(self->fd, queue, 1);
	EXPECT_EQ(3, first.finished);
	EXPECT_EQ(0, first.failed);
	EXPECT_TRUE(all_bytes(&first.fault, sizeof(first.fault), 0));
}

TEST_F(waiting, progress_and_kicks_are_events_of_their_own_context)
{
	uint32_t queue = queue_create(self->fd);
	uint64_t count = 0, others = 0;
	int other = card_open();
	pid_t waiter;

	EXPECT_EQ(-ETIME, wait_event(self->fd, &count, 0));
	submit(self->fd, queue, nop());
	ASSERT_EQ(0, wait_event(self->fd, &count, patience()));
	EXPECT_LT(0, count);

	waiter = spawn();
	if (!waiter) {
		CHECK_EQ(0, wait_event(self->fd, &count, DRM_TESSERA_FOREVER));
		_exit(0);
	}
	await_asleep_in(waiter, DRM_IOCTL_TESSERA_WAIT_EVENT);
	EXPECT_EQ(0, try_kick(self->fd, 0));
	EXPECT_EQ(0, try_kick(self->fd, DRM_TESSERA_KICK_CARD));
	EXPECT_EQ(-ETIME, wait_event(self->fd, &count, briefly()));
	EXPECT_EQ(0, try_kick(self->fd, DRM_TESSERA_KICK_WAITERS));
	join(waiter);
	EXPECT_EQ(-ETIME, wait_event(other, &others, 0));
}

TEST_F(waiting, cancelling_nothing_does_nothing)
{
	uint32_t queue = queue_create(self->fd), gate;

	queue_cancel(self->fd, queue, 0);
	EXPECT_EQ(TSR_HW_OK, outcome(self->fd, queue, submit(self->fd, queue, nop())));
	queue_cancel(self->fd, queue, 1);
	gate = block(self->fd, queue);
	queue_cancel(self->fd, queue, 3);
	queue_cancel(self->fd, queue, UINT64_MAX);
	submit(self->fd, gate, nop());
	EXPECT_EQ(TSR_HW_OK, outcome(self->fd, queue, submit(self->fd, queue, nop())));
}

TEST_F(waiting, an_endless_program_is_cancelled_alone)
{
	int other = card_open();
	struct spinner mine = spinner_prepare(self->fd), theirs = spinner_prepare(other);
	uint32_t my_queue = queue_create(self->fd), their_queue = queue_create(other);
	int64_t resets = try_inject("resets");

	spinner_start(self->fd, my_queue, &mine);
	spinner_start(other, their_queue, &theirs);
	queue_cancel(self->fd, my_queue, 0);
	EXPECT_EQ(TSR_HW_CANCELLED, outcome(self->fd, my_queue, 1));
	EXPECT_EQ(TSR_HW_OK, run(self->fd, nop()));

	EXPECT_TRUE(is_pending(other, their_queue, 1));
	spinner_release(other, &theirs);
	EXPECT_EQ(TSR_HW_OK, outcome(other, their_queue, 1));
	EXPECT_EQ(resets, try_inject("resets"));
}

TEST_F(waiting, a_signal_interrupts_each_wait_and_harms_no_command)
{
	uint32_t queue = queue_create_bounded(self->fd), syncobj = syncobj_create(self->fd);
	struct spinner spinner = spinner_prepare(self->fd);
	uint64_t count = 0;
	struct uring ring;

	file_write_number(PARAMETERS "watchdog_ms", 10 * PATIENCE_SECONDS * 1000);
	uring_open(&ring, URING_LARGE);
	uring_add_command(&ring, self->fd, queue, spinner.launch.command, 0);
	uring_submit(&ring);
	submit(self->fd, queue, signal_syncobj(syncobj, 1));
	wait_event(self->fd, &count, 0);

	start_signals();
	EXPECT_EQ(-EINTR, try_wait(self->fd, queue, 1, patience()));
	EXPECT_EQ(-EINTR, wait_event(self->fd, &count, patience()));
	EXPECT_EQ(-EINTR, try_syncobj_wait(self->fd, syncobj, 1, patience()));
	EXPECT_EQ(-EINTR, uring_enter(&ring, 1, patience()));
	stop_signals();

	spinner_release(self->fd, &spinner);
	EXPECT_EQ(0, uring_next(&ring).result);
	EXPECT_EQ(TSR_HW_OK, outcome(self->fd, queue, 2));
}

/* The calls that sleep until the card replies. */
enum sleeper {
	BUFFER,
	PIN,
	QUEUE,
	DESTROY,
	LOAD,
	UNLOAD,
	NUM_SLEEPERS
};

/* Makes one of them, with the card stalled. */
static void call_while_stalled(int fd, enum sleeper sleeper, volatile bool *stalled)
{
	struct buffer source = host_buffer(fd, PAGE);
	struct spinner spinner = spinner_prepare(fd);
	struct drm_tessera_program_load load = { source.id };
	uint32_t queue = queue_create(fd);
	struct code code = code_spin();

	load.length = code_assemble(&code, source.data);
	inject("stall");
	start_signals();
	*stalled = true;
	if (sleeper == BUFFER)
		device_buffer(fd, PAGE);
	else if (sleeper == PIN)
		pinned_buffer(fd, guarded_memory(MIB), MIB, 0);
	else if (sleeper == QUEUE)
		queue_create(fd);
	else if (sleeper == DESTROY)
		queue_destroy(fd, queue);
	else if (sleeper == LOAD)
		CHECK_EQ(0, call(fd, DRM_IOCTL_TESSERA_PROGRAM_LOAD, &load));
	else
		CHECK_EQ(0, try_unload(fd, spinner.launch.program));
}

static pid_t start_sleeper(int fd, enum sleeper sleeper, bool lingers)
{
	volatile bool *stalled = shared_memory(sizeof(*stalled));
	pid_t child = spawn();

	if (!child) {
		call_while_stalled(fd, sleeper, stalled);
		if (lingers)
			sleep_for(PATIENCE_SECONDS * SECOND);
		_exit(0);
	}
	AWAIT(*stalled);
	sleep_for(50 * MILLISECOND);
	return child;
}

TEST_F(waiting, no_other_call_is_interrupted)
{
	for (enum sleeper sleeper = 0; sleeper < NUM_SLEEPERS; sleeper++) {
		pid_t child = start_sleeper(self->fd, sleeper, false);

		inject("resume");
		join(child);
	}
	EXPECT_EQ(TSR_HW_OK, run(self->fd, nop()));
}

TEST_F(waiting, a_process_killed_inside_a_call_leaves_its_context_sound)
{
	for (enum sleeper sleeper = 0; sleeper < NUM_SLEEPERS; sleeper++) {
		pid_t child = start_sleeper(self->fd, sleeper, true);

		ASSERT_EQ(0, kill(child, SIGKILL));
		sleep_for(20 * MILLISECOND);
		inject("resume");
		kill_and_join(child);
		EXPECT_EQ(TSR_HW_OK, run(self->fd, nop()));
	}
}

TEST_HARNESS_MAIN
