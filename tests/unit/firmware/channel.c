// SPDX-License-Identifier: MIT
/* The card's end of a channel, against a host that the test plays by hand. */
#include "rig.h"

#define KICK ((struct tsr_hw_command){ .op = TSR_HW_OP_KICK })

struct echo {
	struct rig_channel in;
	struct rig_channel out;
	struct tsr_hw_binding table[4];
	uint32_t program;
};

static struct echo make_echo(struct rig *rig, uint32_t item, uint64_t in, uint64_t out)
{
	struct echo echo = { .in = rig_channel(rig, in), .out = rig_channel(rig, out) };

	echo.program = rig_echo_program(rig, item);
	echo.table[0] = rig_binding(echo.in.buffer);
	echo.table[1] = rig_binding(echo.out.buffer);
	echo.table[2] = rig_binding(rig_device_buffer(rig, item + 1));
	return echo;
}

/* Moves one of the host's counts by one, and kicks only when the protocol says so. */
static void advance(struct rig *rig, struct tsr_hw_channel_end *ours,
		    const struct tsr_hw_channel_end *theirs)
{
	if (++ours->count == theirs->wake_at)
		rig_post(rig, KICK);
}

static void items_larger_than_the_rings_come_back_padded_with_zeros(void **state)
{
	enum {
		ITEM = 101,
		PADDED = 104,
		TOTAL = 3 * PADDED
	};
	struct rig *rig = *state;
	struct echo echo = make_echo(rig, ITEM, 13, 7);
	struct tsr_hw_channel *in = echo.in.header, *out = echo.out.header;

	rig_submit(rig, 0, rig_launch(rig, echo.program, echo.table, 3));
	for (int round = 0; out->reader.count < TOTAL; round++) {
		assert_true(round < 2 * TOTAL);
		rig_settle(rig);
		while (in->writer.count < TOTAL && in->writer.count - in->reader.count < 13) {
			echo.in.data[in->writer.count % 13] = in->writer.count % 255 + 1;
			advance(rig, &in->writer, &in->reader);
		}
		while (out->reader.count < out->writer.count) {
			uint64_t at = out->reader.count;

			assert_int_equal(echo.out.data[at % 7],
					 at % PADDED < ITEM ? at % 255 + 1 : 0);
			advance(rig, &out->reader, &out->writer);
		}
	}
	rig_settle(rig);
	assert_int_equal(rig->timelines[0].finished, 0);
	in->writer.state = TSR_HW_CHANNEL_STATE_CLOSED;
	rig_post(rig, KICK);
	rig_settle(rig);
	assert_int_equal(rig->timelines[0].finished, 1);
	assert_int_equal(rig->timelines[0].failed, 0);
}

static void a_stream_that_ends_inside_an_item_fails_the_launch_and_its_channels(void **state)
{
	struct rig *rig = *state;
	struct echo echo = make_echo(rig, 16, 64, 64);
	struct tsr_hw_fault fault;

	echo.in.header->writer.count = 24;
	echo.in.header->writer.state = TSR_HW_CHANNEL_STATE_CLOSED;
	echo.out.header->reader.wake_at = 32;
	fault = rig_run(rig, rig_launch(rig, echo.program, echo.table, 3));
	assert_int_equal(fault.status, TSR_HW_END_OF_STREAM);
	assert_int_equal(fault.where, RIG_ECHO_RECEIVE);
	assert_int_equal(echo.out.header->writer.count, 16);
	assert_int_equal(echo.out.header->writer.state, TSR_HW_CHANNEL_STATE_FAILED);
	assert_int_equal(rig->notifications, 1);
}

static void the_host_is_notified_only_as_its_mark_is_passed(void **state)
{
	struct rig *rig = *state;
	struct rig_channel channel = rig_channel(rig, 64);
	struct tsr_hw_command send =
		rig_transfer(TSR_HW_OP_SEND, channel, rig_device_buffer(rig, 8));
	const unsigned int expected[] = { 0, 1, 1 };

	channel.header->reader.wake_at = 16;
	for (int i = 0; i < 3; i++) {
		assert_int_equal(rig_run(rig, send).status, TSR_HW_OK);
		assert_int_equal(rig->notifications, expected[i]);
	}
	channel.header->reader.state = TSR_HW_CHANNEL_STATE_CLOSED;
	assert_int_equal(rig_run(rig, send).status, TSR_HW_END_OF_STREAM);
}

static void a_host_on_demand_is_told_when_the_card_waits(void **state)
{
	struct rig *rig = *state;
	struct rig_channel channel = rig_channel(rig, 64);

	channel.header->writer.flags = TSR_HW_CHANNEL_ON_DEMAND;
	rig_submit(rig, 0, rig_transfer(TSR_HW_OP_RECEIVE, channel, rig_device_buffer(rig, 8)));
	rig_settle(rig);
	assert_int_equal(rig->notifications, 1);
	assert_int_equal(channel.header->reader.wake_at, 8);
}

static void impossible_counts_fail_the_command(void **state)
{
	struct rig *rig = *state;
	struct rig_channel channel = rig_channel(rig, 64);
	struct rig_buffer buffer = rig_device_buffer(rig, 256);

	channel.header->writer.count = 65;
	assert_int_equal(rig_run(rig, rig_transfer(TSR_HW_OP_RECEIVE, channel, buffer)).status,
			 TSR_HW_BAD_CHANNEL);
	*channel.header = (struct tsr_hw_channel){ .reader.count = 1 };
	assert_int_equal(rig_run(rig, rig_transfer(TSR_HW_OP_SEND, channel, buffer)).status,
			 TSR_HW_BAD_CHANNEL);
	channel.buffer.size = sizeof(*channel.header);
	assert_int_equal(rig_run(rig, rig_transfer(TSR_HW_OP_SEND, channel, buffer)).status,
			 TSR_HW_BAD_RANGE);
}

static void a_silent_end_is_polled_less_and_less_often(void **state)
{
	struct rig *rig = *state;
	struct rig_channel channel = rig_channel(rig, 64);
	uint64_t last = 0;

	channel.header->writer.flags = TSR_HW_CHANNEL_SILENT;
	rig_submit(rig, 0, rig_transfer(TSR_HW_OP_RECEIVE, channel, rig_device_buffer(rig, 8)));
	for (int i = 0; i < 4; i++) {
		rig_settle(rig);
		assert_in_range(tsr_fw_next_timer(rig->fw) - rig->clock, last * 3 / 2, 1000000);
		last = tsr_fw_next_timer(rig->fw) - rig->clock;
		rig->clock += last;
	}
	channel.header->writer.count = 8;
	rig_settle(rig);
	assert_int_equal(rig->timelines[0].finished, 1);
}

static void a_bounded_queue_uses_no_channel(void **state)
{
	struct rig *rig = *state;
	struct echo echo = make_echo(rig, 8, 64, 64);

	rig_queue(rig, 1, TSR_HW_PRIORITY_NORMAL, TSR_HW_QUEUE_BOUNDED);
	rig_queue(rig, 2, TSR_HW_PRIORITY_NORMAL, TSR_HW_QUEUE_BOUNDED);
	rig_submit(rig, 1, rig_launch(rig, echo.program, echo.table, 3));
	rig_submit(rig, 2, rig_transfer(TSR_HW_OP_SEND, echo.out, rig_device_buffer(rig, 8)));
	rig_settle(rig);
	assert_int_equal(rig->timelines[1].fault.status, TSR_HW_UNBOUNDED);
	assert_int_equal(rig->timelines[2].fault.status, TSR_HW_UNBOUNDED);
}

static void a_profile_adds_up_each_instruction(void **state)
{
	struct rig *rig = *state;
	struct echo echo = make_echo(rig, 8, 64, 64);
	/* The clock ticks once for each instruction that ends. */
	const uint64_t expected[RIG_ECHO_INSTRS] = { 4, 4, 3, 3, 3 };
	struct rig_buffer profile = rig_host_buffer(rig, sizeof(expected), 0);
	struct tsr_hw_command launch;

	echo.in.header->writer.count = 24;
	echo.in.header->writer.state = TSR_HW_CHANNEL_STATE_CLOSED;
	echo.table[3] = rig_binding(profile);
	launch = rig_launch(rig, echo.program, echo.table, 4);
	launch.flags = TSR_HW_LAUNCH_PROFILE;
	assert_int_equal(rig_run(rig, launch).status, TSR_HW_OK);
	assert_memory_equal(profile.bytes, expected, sizeof(expected));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(items_larger_than_the_rings_come_back_padded_with_zeros),
		RIG_TEST(a_stream_that_ends_inside_an_item_fails_the_launch_and_its_channels),
		RIG_TEST(the_host_is_notified_only_as_its_mark_is_passed),
		RIG_TEST(a_host_on_demand_is_told_when_the_card_waits),
		RIG_TEST(impossible_counts_fail_the_command),
		RIG_TEST(a_silent_end_is_polled_less_and_less_often),
		RIG_TEST(a_bounded_queue_uses_no_channel),
		RIG_TEST(a_profile_adds_up_each_instruction),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
