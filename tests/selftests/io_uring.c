// SPDX-License-Identifier: MIT
/* What is particular to submitting through io_uring. */
#include <pthread.h>
#include <stdatomic.h>

#include "lib/harness.h"

CARD_FIXTURE(uring);

static int result_of_next(struct uring *ring)
{
	return uring_next(ring).result;
}

TEST_F(uring, every_kind_of_ring_gets_one_cqe_for_each_command)
{
	static const uint32_t kinds[] = {
		0,
		IORING_SETUP_CQE32,
		IORING_SETUP_COOP_TASKRUN,
		IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN,
		IORING_SETUP_SQPOLL,
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		uint32_t queue = queue_create(self->fd);
		uint64_t seen = 0;
		struct uring ring;

		uring_open(&ring, IORING_SETUP_SQE128 | kinds[i]);
		for (int tag = 0; tag < 64; tag++)
			uring_add_command(&ring, self->fd, queue, nop(), tag);
		for (int count = 0; count < 64; count++) {
			struct completion completion = uring_next(&ring);

			EXPECT_EQ(0, completion.result);
			EXPECT_EQ(kinds[i] & IORING_SETUP_CQE32 ? completion.tag + 1 : 0,
				  completion.point);
			seen |= 1ULL << completion.tag;
		}
		EXPECT_EQ(UINT64_MAX, seen);
		EXPECT_TRUE(uring_is_quiet(&ring));
		uring_close(&ring);
	}
}

TEST_F(uring, the_cqe_comes_when_the_card_has_finished)
{
	uint32_t queue = queue_create(self->fd), gate = queue_create(self->fd);
	struct uring ring;

	uring_open(&ring, URING_LARGE);
	uring_add_command(&ring, self->fd, queue, after(gate, 1), 0);
	uring_submit(&ring);
	EXPECT_TRUE(uring_is_quiet(&ring));
	submit(self->fd, gate, nop());
	EXPECT_EQ(0, result_of_next(&ring));
}

TEST_F(uring, the_cqe_of_a_posted_command_tells_only_whether_it_was_taken)
{
	uint32_t queue = queue_create(self->fd), gate = queue_create(self->fd);
	uint64_t before = file_number(CARD_SYSFS "counters/commands_uring");
	struct drm_tessera_command commands[] = { after(gate, 1), nop(), nop(), doomed() };
	const int results[] = { 0, -EILSEQ, -EINVAL, 0 };
	struct uring ring;

	commands[1].point = 7;
	commands[2].pad = 1;
	uring_open(&ring, URING_LARGE);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		uring_add_command(&ring, self->fd, queue, commands[i], i)->cmd_op =
			DRM_TESSERA_URING_POST;
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		struct completion completion = uring_next(&ring);

		EXPECT_EQ(results[completion.tag], completion.result);
		EXPECT_EQ(0, completion.point);
	}
	EXPECT_EQ(before + 2, file_number(CARD_SYSFS "counters/commands_uring"));
	EXPECT_TRUE(is_pending(self->fd, queue, 1));
	submit(self->fd, gate, nop());
	EXPECT_EQ(TSR_HW_BAD_ID, outcome(self->fd, queue, 2));
	EXPECT_TRUE(uring_is_quiet(&ring));
}

TEST_F(uring, small_sqes_are_refused)
{
	struct uring ring;

	uring_open(&ring, 0);
	uring_add(&ring, IORING_OP_URING_CMD, self->fd, 0)->cmd_op = DRM_TESSERA_URING_SUBMIT;
	EXPECT_EQ(-EINVAL, result_of_next(&ring));
}

/* Linux 6.12 refuses it before the driver is asked. Later kernels complete it as on any ring. */
TEST_F(uring, a_ring_that_polls_for_io_works_or_takes_no_point)
{
	uint32_t queue = queue_create(self->fd);
	struct uring ring;
	int result;

	uring_open(&ring, URING_LARGE | IORING_SETUP_IOPOLL);
	uring_add_command(&ring, self->fd, queue, nop(), 0);
	result = result_of_next(&ring);
	EXPECT_TRUE(result == 0 || result == -EOPNOTSUPP);
	EXPECT_EQ(result ? 1 : 2, submit(self->fd, queue, nop()));
}

TEST_F(uring, a_malformed_sqe_is_refused_and_takes_no_point)
{
	uint32_t queue = queue_create(self->fd);
	struct completion completion;
	struct uring ring;

	uring_open(&ring, URING_LARGE);
	uring_add_command(&ring, self->fd, queue, nop(), 0)->cmd_op = DRM_IOCTL_TESSERA_SUBMIT;
	EXPECT_EQ(-ENOTTY, result_of_next(&ring));
	for (int byte = 0; byte < 16; byte++) {
		struct io_uring_sqe *sqe = uring_add_command(&ring, self->fd, queue, nop(), 0);

		((char *)(sqe_command(sqe) + 1))[byte] = 1;
		completion = uring_next(&ring);
		EXPECT_EQ(-EINVAL, completion.result);
		EXPECT_EQ(0, completion.point);
	}
	for (int bit = 0; bit < 32; bit++) {
		uring_add_command(&ring, self->fd, queue, nop(), 0)->uring_cmd_flags = 1u << bit;
		EXPECT_GT(0, result_of_next(&ring));
	}
	EXPECT_EQ(1, submit(self->fd, queue, nop()));
}

TEST_F(uring, a_command_can_follow_a_read)
{
	struct buffer from = host_buffer(self->fd, PAGE), to = device_buffer(self->fd, PAGE);
	uint32_t queue = queue_create(self->fd);
	struct io_uring_sqe *sqe;
	struct uring ring;
	char bytes[PAGE];
	int pipe_ends[2];

	ASSERT_EQ(0, pipe(pipe_ends));
	uring_open(&ring, URING_LARGE);
	sqe = uring_add(&ring, IORING_OP_READ, pipe_ends[0], 1);
	sqe->addr = (uintptr_t)from.data;
	sqe->len = PAGE;
	sqe->flags = IOSQE_IO_LINK;
	sqe = uring_add_command(&ring, self->fd, queue, copy_all(&to, &from), 2);
	sqe->flags = IOSQE_ASYNC;
	uring_submit(&ring);
	/* With IOSQE_ASYNC the slot may be used again at once. */
	memset(sqe_command(sqe), 0xff, sizeof(struct drm_tessera_command));

	memset(bytes, 6, sizeof(bytes));
	ASSERT_EQ(PAGE, write(pipe_ends[1], bytes, PAGE));
	EXPECT_EQ(PAGE, result_of_next(&ring));
	EXPECT_EQ(0, result_of_next(&ring));
	EXPECT_TRUE(buffer_holds(self->fd, &to, 6));
}

TEST_F(uring, a_failed_command_breaks_its_link)
{
	struct uring ring;

	uring_open(&ring, URING_LARGE);
	uring_add_command(&ring, self->fd, queue_create(self->fd), doomed(), 1)->flags =
		IOSQE_IO_LINK;
	uring_add(&ring, IORING_OP_NOP, -1, 2);
	EXPECT_EQ(-ESTALE, result_of_next(&ring));
	EXPECT_EQ(-ECANCELED, result_of_next(&ring));
}

TEST_F(uring, a_pending_command_keeps_its_context)
{
	struct channel channel = channel_create(self->fd, 64);
	struct buffer buffer = device_buffer(self->fd, PAGE);
	struct drm_tessera_command receive = transfer(DRM_TESSERA_OP_RECEIVE, &channel, &buffer, 8);
	struct uring ring;

	/* A silent end is polled, so it needs no descriptor to kick with. */
	channel.header->writer.flags = TSR_HW_CHANNEL_SILENT;
	uring_open(&ring, URING_LARGE);
	uring_add_command(&ring, self->fd, queue_create(self->fd), receive, 0);
	uring_submit(&ring);
	close(self->fd);
	EXPECT_TRUE(uring_is_quiet(&ring));
	*(volatile __le64 *)&channel.header->writer.count = 8;
	EXPECT_EQ(0, result_of_next(&ring));
}

TEST_F(uring, closing_the_ring_leaves_its_commands_running)
{
	struct buffer buffer = host_buffer(self->fd, PAGE);
	uint32_t queue = queue_create(self->fd), gate = block(self->fd, queue);
	struct uring ring;

	uring_open(&ring, URING_LARGE);
	uring_add_command(&ring, self->fd, queue, fill_all(&buffer, 4), 0);
	uring_submit(&ring);
	uring_close(&ring);
	sleep_for(200 * MILLISECOND);
	submit(self->fd, gate, nop());
	EXPECT_EQ(TSR_HW_OK, outcome(self->fd, queue, 2));
	EXPECT_TRUE(all_bytes(buffer.data, PAGE, 4));
}

static void *submit_and_exit(void *ring)
{
	uring_submit(ring);
	return NULL;
}

TEST_F(uring, a_thread_that_exits_leaves_its_commands_running)
{
	uint32_t queue = queue_create(self->fd), gate = queue_create(self->fd);
	struct completion completion;
	struct uring ring;
	pthread_t thread;

	uring_open(&ring, URING_LARGE);
	uring_add_command(&ring, self->fd, queue, after(gate, 1), 0);
	ASSERT_EQ(0, pthread_create(&thread, NULL, submit_and_exit, &ring));
	ASSERT_EQ(0, pthread_join(thread, NULL));
	EXPECT_TRUE(is_pending(self->fd, queue, 1));
	submit(self->fd, gate, nop());
	EXPECT_EQ(TSR_HW_OK, outcome(self->fd, queue, 1));

	/* Whether the request is given up with its thread is for io_uring to decide. */
	completion = uring_next(&ring);
	EXPECT_TRUE(!completion.result || completion.result == -EINPROGRESS);
	EXPECT_EQ(1, completion.point);
	EXPECT_TRUE(uring_is_quiet(&ring));
}

TEST_F(uring, an_exec_gives_up_the_request_and_leaves_the_command_running)
{
	uint32_t queue = queue_create(self->fd), gate = queue_create(self->fd);
	struct completion completion;
	struct uring ring;
	pid_t child;

	uring_open(&ring, URING_LARGE);
	child = spawn();
	if (!child) {
		uring_add_command(&ring, self->fd, queue, after(gate, 1), 0);
		uring_submit(&ring);
		execl("/bin/true", "true", NULL);
		FAIL("cannot exec");
	}
	join(child);
	completion = uring_next(&ring);
	EXPECT_EQ(-EINPROGRESS, completion.result);
	EXPECT_EQ(1, completion.point);

	submit(self->fd, gate, nop());
	EXPECT_EQ(TSR_HW_OK, outcome(self->fd, queue, 1));
	EXPECT_TRUE(uring_is_quiet(&ring));
}

struct rewriter {
	struct uring ring;
	atomic_bool stop;
};

/* Flips every slot between a fill, and the request that would destroy context zero. */
static void *rewrite_sqes(void *argument)
{
	struct rewriter *rewriter = argument;

	for (unsigned int turn = 0; !rewriter->stop; turn++) {
		char *slot = rewriter->ring.sqes + turn % URING_ENTRIES * 128;
		volatile struct drm_tessera_command *command = sqe_command((void *)slot);
		bool is_bad = turn % 3;

		command->op = is_bad ? TSR_HW_OP_DESTROY_CONTEXT : DRM_TESSERA_OP_FILL;
		command->point = is_bad && turn % 2 ? UINT32_MAX : 0;
	}
	return NULL;
}

TEST_F(uring, an_sqe_that_is_rewritten_is_checked_as_it_is_used)
{
	struct buffer buffer = device_buffer(self->fd, PAGE);
	uint32_t queue = queue_create_with(self->fd, 0, URING_ENTRIES, DRM_TESSERA_PRIORITY_NORMAL);
	unsigned int taken = 0, refused = 0;
	static struct rewriter rewriter;
	int64_t deadline = patience();
	pthread_t thread;

	uring_open(&rewriter.ring, URING_LARGE);
	ASSERT_EQ(0, pthread_create(&thread, NULL, rewrite_sqes, &rewriter));
	while ((taken < 2000 || refused < 2000) && now() < deadline) {
		for (int i = 0; i < URING_ENTRIES; i++)
			uring_add_command(&rewriter.ring, self->fd, queue, fill(buffer.id, 0, 8, 1),
					  0);
		for (int i = 0; i < URING_ENTRIES; i++) {
			int result = result_of_next(&rewriter.ring);

			CHECK(!result || result == -EINVAL || result == -EILSEQ);
			taken += !result;
			refused += !!result;
		}
	}
	rewriter.stop = true;
	ASSERT_EQ(0, pthread_join(thread, NULL));
	EXPECT_LT(0, refused);
	EXPECT_EQ(taken + 1, submit(self->fd, queue, nop()));
	EXPECT_EQ(TSR_HW_OK, outcome(self->fd, queue, taken + 1));
}

TEST_HARNESS_MAIN
