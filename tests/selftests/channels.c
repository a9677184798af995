// SPDX-License-Identifier: MIT
/* Streams through channels, and the signals that the driver carries for them. */
#include "lib/harness.h"

CARD_FIXTURE(channels);

struct echo {
	struct channel in, out;
	struct launch launch;
};

static struct echo prepare_echo(int fd)
{
	const size_t capacity = PAGE - sizeof(struct tsr_hw_channel);
	struct echo echo = { channel_create(fd, capacity), channel_create(fd, capacity) };
	const struct buffer buffers[] = { echo.in.buffer, echo.out.buffer,
					  device_buffer(fd, PAGE) };

	echo.launch = launch_prepare(fd, code_echo(), buffers);
	return echo;
}

TEST_F(channels, an_item_larger_than_the_ring_goes_in_and_out)
{
	const size_t size = MIB;
	char *sent = guarded_memory(size), *received = guarded_memory(size);
	struct channel in = channel_create(self->fd, 20011), out = channel_create(self->fd, 30011);
	struct buffer device = device_buffer(self->fd, size);
	uint32_t queue = queue_create(self->fd);

	write_pattern(sent, size, 3);
	submit(self->fd, queue, transfer(DRM_TESSERA_OP_RECEIVE, &in, &device, size));
	submit(self->fd, queue, transfer(DRM_TESSERA_OP_SEND, &out, &device, size));
	channel_write(&in, sent, size);
	channel_read(&out, received, size);
	EXPECT_EQ(TSR_HW_OK, outcome(self->fd, queue, 2));
	EXPECT_EQ(0, memcmp(sent, received, size));
}

TEST_F(channels, a_program_answers_each_item_and_ends_with_the_stream)
{
	struct echo echo = prepare_echo(self->fd);
	uint32_t queue = queue_create(self->fd);

	submit(self->fd, queue, echo.launch.command);
	for (uint64_t item = 0, answer; item < 600; item++) {
		/* Now and then the card has time to fall asleep. */
		if (item % 100 == 0)
			sleep_for(20 * MILLISECOND);
		channel_write(&echo.in, &item, sizeof(item));
		channel_read(&echo.out, &answer, sizeof(answer));
		ASSERT_EQ(item + 1, answer);
	}
	EXPECT_TRUE(is_pending(self->fd, queue, 1));
	channel_end(&echo.in, &echo.in.header->writer, TSR_HW_CHANNEL_STATE_CLOSED);
	EXPECT_EQ(TSR_HW_OK, outcome(self->fd, queue, 1));
}

TEST_F(channels, a_stream_that_ends_inside_an_item_fails_the_launch)
{
	struct echo echo = prepare_echo(self->fd);
	uint32_t queue = queue_create(self->fd);
	struct drm_tessera_fault fault;

	submit(self->fd, queue, echo.launch.command);
	channel_write(&echo.in, "abc", 3);
	channel_end(&echo.in, &echo.in.header->writer, TSR_HW_CHANNEL_STATE_CLOSED);
	fault = wait_for(self->fd, queue, 1).fault;
	EXPECT_EQ(TSR_HW_END_OF_STREAM, fault.status);
	EXPECT_EQ(2, fault.where);
	EXPECT_EQ(0, fault.detail);
}

TEST_F(channels, a_reader_that_leaves_fails_the_send)
{
	struct channel channel = channel_create(self->fd, 64);
	struct buffer device = device_buffer(self->fd, PAGE);
	uint32_t queue = queue_create(self->fd);

	submit(self->fd, queue, transfer(DRM_TESSERA_OP_SEND, &channel, &device, PAGE));
	EXPECT_TRUE(is_pending(self->fd, queue, 1));
	channel_end(&channel, &channel.header->reader, TSR_HW_CHANNEL_STATE_CLOSED);
	EXPECT_EQ(TSR_HW_END_OF_STREAM, outcome(self->fd, queue, 1));
}

TEST_F(channels, a_blocked_launch_lets_others_pass_and_can_be_cancelled)
{
	struct echo echo = prepare_echo(self->fd);
	uint32_t queue = queue_create(self->fd);
	const volatile struct tsr_hw_channel *in = echo.in.header, *out = echo.out.header;

	submit(self->fd, queue, echo.launch.command);
	AWAIT(in->reader.wake_at);
	card_check_works();
	queue_cancel(self->fd, queue, 0);
	EXPECT_EQ(TSR_HW_CANCELLED, outcome(self->fd, queue, 1));
	EXPECT_EQ(TSR_HW_CHANNEL_STATE_FAILED, out->writer.state);
}

TEST_F(channels, a_channel_must_be_aligned_within_a_writable_host_buffer)
{
	struct channel channel = channel_create(self->fd, 64);
	struct buffer device = device_buffer(self->fd, PAGE);
	struct buffer read_only =
		pinned_buffer(self->fd, guarded_memory(PAGE), PAGE, DRM_TESSERA_BUFFER_READ_ONLY);
	const uint32_t id = channel.buffer.id;
	const struct {
		struct drm_tessera_transfer transfer;
		uint32_t status;
	} rows[] = {
		{ { NO_SUCH_ID, device.id, 0, PAGE, 0, 8 }, TSR_HW_BAD_ID },
		{ { id, NO_SUCH_ID, 0, PAGE, 0, 8 }, TSR_HW_BAD_ID },
		{ { device.id, device.id, 0, PAGE, 0, 8 }, TSR_HW_BAD_ACCESS },
		{ { read_only.id, device.id, 0, PAGE, 0, 8 }, TSR_HW_BAD_ACCESS },
		{ { id, device.id, 8, 1024, 0, 8 }, TSR_HW_BAD_RANGE },
		{ { id, device.id, 0, PAGE + 1, 0, 8 }, TSR_HW_BAD_RANGE },
		{ { id, device.id, -PAGE, 2 * PAGE, 0, 8 }, TSR_HW_BAD_RANGE },
		{ { id, device.id, 0, sizeof(struct tsr_hw_channel), 0, 8 }, TSR_HW_BAD_RANGE },
		{ { id, device.id, 1024, 1024, 0, 8 }, TSR_HW_OK },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct drm_tessera_command send =
			transfer(DRM_TESSERA_OP_SEND, &channel, &device, 0);

		send.transfer = rows[i].transfer;
		EXPECT_EQ(rows[i].status, run(self->fd, send))
		TH_LOG("row %zu", i);
	}
}

TEST_F(channels, counters_that_turn_impossible_fail_only_that_command)
{
	struct channel channel = channel_create(self->fd, 64);
	struct buffer device = device_buffer(self->fd, PAGE);
	uint32_t queue = queue_create(self->fd);

	submit(self->fd, queue, transfer(DRM_TESSERA_OP_SEND, &channel, &device, PAGE));
	EXPECT_TRUE(is_pending(self->fd, queue, 1));
	channel.header->reader.count = 1ULL << 40;
	EXPECT_EQ(0, try_kick(self->fd, DRM_TESSERA_KICK_CARD));
	EXPECT_EQ(TSR_HW_BAD_CHANNEL, outcome(self->fd, queue, 1));
	EXPECT_EQ(TSR_HW_OK, run(self->fd, nop()));
}

TEST_F(channels, a_bounded_queue_may_use_none)
{
	struct echo echo = prepare_echo(self->fd);
	struct buffer device = device_buffer(self->fd, PAGE);
	const struct drm_tessera_command commands[] = {
		transfer(DRM_TESSERA_OP_SEND, &echo.out, &device, 8),
		transfer(DRM_TESSERA_OP_RECEIVE, &echo.in, &device, 8),
		echo.launch.command,
	};
	struct uring ring;

	uring_open(&ring, URING_LARGE);
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		uint32_t queue = queue_create_bounded(self->fd);

		uring_add_command(&ring, self->fd, queue, commands[i], 0);
		EXPECT_EQ(-EDEADLK, uring_next(&ring).result);
		EXPECT_EQ(TSR_HW_UNBOUNDED, outcome(self->fd, queue, 1));
	}
}

TEST_HARNESS_MAIN
