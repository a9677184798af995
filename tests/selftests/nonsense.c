// SPDX-License-Identifier: MIT
/* A card that writes nonsense to its completions, its rings or its control page. */
#include "lib/harness.h"

FIXTURE_VARIANT(progress)
{
	const char *fault;
};

CARD_FIXTURE(progress);

#define FORGERY(name, fault)                \
	FIXTURE_VARIANT_ADD(progress, name) \
	{                                   \
		"forge " fault              \
	}

FORGERY(no_type, "type 0");
FORGERY(unknown_type, "type 255");
FORGERY(reply_to_nothing, "type 2");
FORGERY(unused_queue, "queue 1000");
FORGERY(impossible_queue, "queue 0xffffffff");
FORGERY(going_back, "finished 0");
FORGERY(beyond_what_was_sent, "finished 3");
FORGERY(far_beyond, "finished 0xffffffffffffffff");
FORGERY(failure_of_an_ended_command, "failed 1");

TEST_F(progress, that_is_impossible_resets_the_card)
{
	uint32_t queue = queue_create(self->fd);
	struct uring ring;
	int log = log_open();

	wait_for(self->fd, queue, submit(self->fd, queue, nop()));
	uring_open(&ring, URING_LARGE);
	inject("%s", variant->fault);
	uring_add_command(&ring, self->fd, queue, nop(), 0);
	EXPECT_EQ(-EIO, uring_next(&ring).result);
	EXPECT_TRUE(uring_is_quiet(&ring));
	EXPECT_TRUE(log_says(log, "resetting the card"));
	card_check_works();
}

CARD_FIXTURE(nonsense);

TEST_F(nonsense, a_reply_to_no_request_resets_the_card)
{
	inject("forge tag 0x7fffffffffff");
	EXPECT_EQ(-EIO, try_allocate(self->fd, DRM_TESSERA_BUFFER_HOST, PAGE));
	card_check_works();
}

TEST_F(nonsense, a_signal_for_no_context_resets_the_card)
{
	struct channel channel = channel_create(self->fd, 64);
	struct buffer buffer = device_buffer(self->fd, PAGE);
	uint32_t queue = queue_create(self->fd);

	channel.header->reader.wake_at = 1;
	inject("forge context 0xffff");
	submit(self->fd, queue, transfer(DRM_TESSERA_OP_SEND, &channel, &buffer, PAGE));
	EXPECT_EQ(-EIO, try_wait(self->fd, queue, 1, patience()));
	card_check_works();
}

TEST_F(nonsense, an_unknown_status_fails_that_command_alone_and_is_printed)
{
	uint32_t queue = queue_create(self->fd), other = queue_create(self->fd);
	int64_t resets = try_inject("resets");
	int log = log_open();
	struct uring ring;

	uring_open(&ring, URING_LARGE);
	inject("change-status %d 4242 1000", TSR_HW_BAD_ID);
	uring_add_command(&ring, self->fd, queue, doomed(), 0);
	EXPECT_EQ(-EREMOTEIO, uring_next(&ring).result);
	EXPECT_EQ(4242, outcome(self->fd, queue, 1));
	EXPECT_TRUE(log_says(log, "unknown status 4242"));
	EXPECT_EQ(TSR_HW_OK, outcome(self->fd, other, submit(self->fd, other, nop())));
	EXPECT_EQ(resets, try_inject("resets"));
}

/* Has the reply to the next request say @status, although the card has done what was asked. */
static void refuse_next(int fd, uint32_t status)
{
	/* This waits for the replies that are still to come. */
	card_usage(fd);
	inject("change-status 0 %u 1", status);
}

TEST_F(nonsense, a_refused_request_fails_alone_and_holds_nothing)
{
	struct buffer source = host_buffer(self->fd, PAGE);
	struct drm_tessera_program_load load = { source.id };
	int64_t resets = try_inject("resets");
	struct drm_tessera_usage usage;
	struct code code = code_spin();
	int fd = self->fd;

	load.length = code_assemble(&code, source.data);
	refuse_next(fd, TSR_HW_NO_MEMORY);
	EXPECT_EQ(-ENOSPC, try_open());
	refuse_next(fd, TSR_HW_BAD_ADDRESS);
	EXPECT_EQ(-ENXIO, try_allocate(fd, DRM_TESSERA_BUFFER_HOST, PAGE));
	refuse_next(fd, UINT32_MAX);
	EXPECT_EQ(-EREMOTEIO, try_allocate(fd, DRM_TESSERA_BUFFER_DEVICE, PAGE));
	refuse_next(fd, TSR_HW_BAD_COMMAND);
	EXPECT_EQ(-EBADRQC, try_queue(fd, (struct drm_tessera_queue_create){ .depth = 1 }, NULL));
	refuse_next(fd, TSR_HW_NO_MEMORY);
	EXPECT_EQ(-ENOSPC, call(fd, DRM_IOCTL_TESSERA_PROGRAM_LOAD, &load));

	usage = card_usage(fd);
	EXPECT_EQ(1, usage.contexts.held);
	EXPECT_EQ(1, usage.buffers.held);
	EXPECT_EQ(0, usage.queues.held + usage.programs.held);
	/* The numbers and ids that were refused can be used again. */
	card_check_works();
	EXPECT_EQ(0, call(fd, DRM_IOCTL_TESSERA_PROGRAM_LOAD, &load));
	EXPECT_EQ(TSR_HW_OK, run(fd, fill(device_buffer(fd, PAGE).id, 0, PAGE, 1)));
	EXPECT_EQ(resets, try_inject("resets"));
}

TEST_F(nonsense, a_control_page_that_changes_under_the_driver_resets_the_card)
{
	static const uint32_t states[][2] = {
		{ TSR_HW_STATE_READY, 0 },
		{ UINT32_MAX, 0 },
		{ TSR_HW_STATE_FAILED, TSR_HW_FAILURE_LINK },
		{ TSR_HW_STATE_FAILED, TSR_HW_FAILURE_NO_MEMORY },
		{ TSR_HW_STATE_FAILED, UINT32_MAX },
	};

	for (size_t i = 0; i < COUNT_OF(states); i++) {
		int fd = card_open();

		control_set(failure, states[i][1]);
		control_set(state, states[i][0]);
		AWAIT(try_kick(fd, 0) == -EIO);
	}
	card_check_works();
}

TEST_F(nonsense, sizes_that_change_are_not_believed)
{
	struct drm_tessera_card before = card_query(self->fd), later;

	control_set(max_contexts, UINT32_MAX);
	control_set(max_queues, UINT32_MAX);
	control_set(memory_size_hi, UINT32_MAX);
	later = card_query(self->fd);
	EXPECT_EQ(0, memcmp(&before, &later, sizeof(before)));
	EXPECT_EQ(-ENOSPC,
		  try_allocate(self->fd, DRM_TESSERA_BUFFER_DEVICE, 2 * before.memory_size));

	/* The next firmware is no better. */
	inject("stick %d", TSR_HW_STATE_READY);
	EXPECT_EQ(-EIO, try_reset(self->fd));
}

/* Opens the card, and leaves it commands that cannot end. */
static int open_busy(struct uring *ring, int count)
{
	int fd = card_open();
	uint32_t queue = queue_create(fd);

	block(fd, queue);
	host_buffer(fd, PAGE);
	for (int i = 0; i < count; i++)
		uring_add_command(ring, fd, queue, nop(), 0);
	uring_submit(ring);
	return fd;
}

TEST_F(nonsense, noise_in_the_rings_and_control_page_costs_only_a_reset)
{
	static const char *const targets[] = {
		"link", "link", "link", "link", "control", "control"
	};
	struct uring ring;

	uring_open(&ring, URING_LARGE);
	for (size_t seed = 0; seed < 2 * COUNT_OF(targets); seed++) {
		int fd = open_busy(&ring, 8);

		inject("scribble-%s %zu", targets[seed / 2], seed);
		AWAIT(strcmp(file_text(CARD_SYSFS "state"), "running") || try_kick(fd, 0));
		inject("heal");
		for (int i = 0; i < 8; i++)
			ASSERT_EQ(-EIO, uring_next(&ring).result);
		board_restore();
	}
	EXPECT_TRUE(uring_is_quiet(&ring));
	card_check_works();
}

TEST_F(nonsense, noise_in_completions_gives_each_command_one_cqe)
{
	struct uring ring;

	uring_open(&ring, URING_LARGE);
	for (int seed = 0; seed < 16; seed++) {
		int fd = card_open();
		uint32_t queue = queue_create(fd);

		inject("garble 3 %d", seed);
		for (int tag = 0; tag < 3; tag++) {
			struct completion completion;

			uring_add_command(&ring, fd, queue, nop(), tag);
			completion = uring_next(&ring);
			EXPECT_EQ(tag, completion.tag);
			CHECK(!completion.result || completion.result == -EIO);
		}
		inject("heal");
		close(fd);
	}
	EXPECT_TRUE(uring_is_quiet(&ring));
}

TEST_HARNESS_MAIN
