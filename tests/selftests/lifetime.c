// SPDX-License-Identifier: MIT
/* Contexts across fork, exec and the death of a process with work in flight. */
#include <sys/resource.h>

#include "lib/harness.h"

CARD_FIXTURE(lifetime);

/* Leaves a program running, a copy blocked on a channel, and more behind each, by both paths. */
static uint32_t start_everything(int fd)
{
	struct spinner spinner = spinner_prepare(fd);
	struct channel channel = channel_create(fd, 64);
	struct buffer pinned = pinned_buffer(fd, guarded_memory(MIB), MIB, 0);
	uint32_t running = queue_create(fd), blocked = queue_create(fd);
	struct uring ring;

	spinner_start(fd, running, &spinner);
	uring_open(&ring, URING_LARGE);
	uring_add_command(&ring, fd, blocked,
			  transfer(DRM_TESSERA_OP_RECEIVE, &channel, &pinned, MIB), 0);
	for (int i = 0; i < 20; i++) {
		uring_add_command(&ring, fd, blocked, fill_all(&pinned, 1), 0);
		uring_add_command(&ring, fd, running, after(blocked, 1), 0);
		submit(fd, running, nop());
	}
	uring_submit(&ring);
	return running;
}

static bool only_this_context_is_left(int fd)
{
	struct drm_tessera_usage usage = card_usage(fd);

	return usage.contexts.held == 1 && !usage.queues.held && !usage.device_memory.held;
}

TEST_F(lifetime, a_process_is_killed_with_work_in_flight)
{
	int64_t resets = try_inject("resets");
	pid_t child = spawn();

	if (!child) {
		int fd = card_open();

		try_wait(fd, start_everything(fd), 1000, DRM_TESSERA_FOREVER);
		FAIL("the wait has ended");
	}
	AWAIT(card_usage(self->fd).commands.held == 2 * DEFAULT_DEPTH);
	sleep_for(200 * MILLISECOND);
	await_asleep_in(child, DRM_IOCTL_TESSERA_WAIT);
	kill_and_join(child);
	AWAIT(only_this_context_is_left(self->fd));
	EXPECT_EQ(TSR_HW_OK, run(self->fd, nop()));
	EXPECT_EQ(resets, try_inject("resets"));
}

TEST_F(lifetime, a_process_exits_with_work_in_flight)
{
	pid_t child = spawn();

	if (!child) {
		start_everything(card_open());
		_exit(0);
	}
	join(child);
	AWAIT(only_this_context_is_left(self->fd));
	EXPECT_EQ(TSR_HW_OK, run(self->fd, nop()));
}

TEST_F(lifetime, a_process_execs_with_work_in_flight)
{
	pid_t child = spawn();

	if (!child) {
		start_everything(card_open());
		execl("/bin/true", "true", NULL);
		FAIL("cannot exec");
	}
	join(child);
	AWAIT(only_this_context_is_left(self->fd));
	EXPECT_EQ(TSR_HW_OK, run(self->fd, nop()));
}

TEST_F(lifetime, the_card_stops_writing_to_the_memory_of_the_dead)
{
	const size_t size = 16 * MIB;
	char *memory = shared_memory(size);
	pid_t child = spawn();

	if (!child) {
		int fd = card_open();
		struct buffer pinned = pinned_buffer(fd, memory, size, 0);
		uint32_t queue = queue_create(fd);

		for (int i = 0; i < DEFAULT_DEPTH; i++)
			submit(fd, queue, fill_all(&pinned, i + 1));
		wait_for(fd, queue, 1);
		_exit(0);
	}
	join(child);
	AWAIT(pinned_pages() <= self->state.pinned_pages);
	memset(memory, 0, size);
	sleep_for(100 * MILLISECOND);
	EXPECT_TRUE(all_bytes(memory, size, 0));
}

TEST_F(lifetime, a_child_shares_the_context_and_its_mappings)
{
	struct buffer buffer = host_buffer(self->fd, PAGE);
	uint32_t queue = queue_create(self->fd), gate = block(self->fd, queue);
	pid_t child = spawn();

	if (!child) {
		struct uring ring;

		memset(buffer.data, 8, PAGE / 2);
		uring_open(&ring, URING_LARGE);
		uring_add_command(&ring, self->fd, queue,
				  copy(buffer.id, PAGE / 2, buffer.id, 0, PAGE / 2), 0);
		uring_submit(&ring);
		_exit(0);
	}
	join(child);
	/* The child's exit has cancelled nothing. */
	EXPECT_TRUE(is_pending(self->fd, queue, 1));
	submit(self->fd, gate, nop());
	EXPECT_EQ(TSR_HW_OK, outcome(self->fd, queue, 2));
	EXPECT_TRUE(all_bytes(buffer.data, PAGE, 8));
}

TEST_F(lifetime, processes_race_on_one_context)
{
	pid_t children[4];

	for (size_t i = 0; i < COUNT_OF(children); i++) {
		children[i] = spawn();
		if (children[i])
			continue;
		for (int round = 0; round < 10; round++) {
			struct buffer buffer = device_buffer(self->fd, PAGE);

			CHECK_EQ(TSR_HW_OK, run(self->fd, fill_all(&buffer, 16 * i + round)));
			CHECK(buffer_holds(self->fd, &buffer, 16 * i + round));
			buffer_close(self->fd, &buffer);
		}
		_exit(0);
	}
	for (size_t i = 0; i < COUNT_OF(children); i++)
		join(children[i]);
	AWAIT(card_usage(self->fd).buffers.held == 0);
	EXPECT_EQ(0, card_usage(self->fd).queues.held);
}

TEST_F(lifetime, context_numbers_run_out_and_are_used_again)
{
	uint32_t most = card_query(self->fd).max_contexts;
	int first = card_open();

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 2 * most, 2 * most }));
	file_write_number(CARD_SYSFS "user_limits/contexts", 2 * most);
	for (uint32_t i = 2; i < most; i++)
		card_open();
	EXPECT_EQ(-ENOSPC, try_open());
	close(first);
	AWAIT((first = try_open()) >= 0);
	EXPECT_EQ(TSR_HW_OK, run(first, nop()));
}

TEST_HARNESS_MAIN
