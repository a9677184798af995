// SPDX-License-Identifier: MIT
/* EXCHANGE between two queues of one firmware, and against a peer that the test plays by hand. */
#include <string.h>

#include "rig.h"

#define PEERS 2
#define TIME_LIMIT 50000000

/* The start of a device's one binding of memory. What it sends follows, and then what it gets. */
struct scalars {
	int32_t to, from;
	uint64_t tag, timeout_ns;
	unsigned char data[];
};

struct device {
	struct tsr_hw_binding table[1 + 2 * PEERS];
	struct scalars *memory;
	uint32_t program;
};

/* The channel at [p] goes from device p to the other. */
struct pair {
	struct device devices[PEERS];
	struct rig_channel channels[PEERS];
};

static uint32_t load_exchange(struct rig *rig, uint32_t size)
{
	const struct {
		struct tsr_isa_header header;
		struct tsr_isa_binding bindings[1 + 2 * PEERS];
		struct tsr_isa_instr exchange;
		struct tsr_isa_view views[6];
		struct tsr_isa_dim dim;
	} code = {
		{ TSR_ISA_MAGIC, TSR_ISA_VERSION, 1 + 2 * PEERS, 1, 6, 1, 0, 0 },
		{
			{ .size = sizeof(struct scalars) + 2UL * size, .kind = TSR_ISA_BIND_WRITE },
			{ .kind = TSR_ISA_BIND_TO_PEER },
			{ .kind = TSR_ISA_BIND_FROM_PEER },
			{ .kind = TSR_ISA_BIND_TO_PEER },
			{ .kind = TSR_ISA_BIND_FROM_PEER },
		},
		{ .op = TSR_ISA_EXCHANGE, .num_inputs = 5, .num_outputs = 1, .target = 1 },
		{
			{ .type = TSR_ISA_U8, .rank = 1, .offset = sizeof(struct scalars) },
			{ .type = TSR_ISA_S32, .offset = 0 },
			{ .type = TSR_ISA_S32, .offset = 1 },
			{ .type = TSR_ISA_U64, .offset = 1 },
			{ .type = TSR_ISA_U64, .offset = 2 },
			{ .type = TSR_ISA_U8,
			  .rank = 1,
			  .offset = (int64_t)sizeof(struct scalars) + size },
		},
		{ size, 1 },
	};
	struct rig_buffer buffer = rig_host_buffer(rig, sizeof(code), 0);
	struct tsr_hw_command load = { .op = TSR_HW_OP_LOAD,
				       .load = { ++rig->last_id, buffer.id, 0, sizeof(code) } };

	memcpy(buffer.bytes, &code, sizeof(code));
	assert_int_equal(rig_request(rig, load).status, TSR_HW_OK);
	return load.load.id;
}

static struct pair make_pair(struct rig *rig, uint32_t size, uint64_t capacity, uint32_t flags)
{
	struct pair pair = { 0 };

	for (int p = 0; p < PEERS; p++) {
		pair.channels[p] = rig_channel(rig, capacity);
		pair.channels[p].header->writer.flags = flags;
		pair.channels[p].header->reader.flags = flags;
	}
	for (int p = 0; p < PEERS; p++) {
		struct rig_buffer memory =
			rig_device_buffer(rig, sizeof(struct scalars) + 2UL * size);
		struct device *device = &pair.devices[p];

		device->program = load_exchange(rig, size);
		device->table[0] = rig_binding(memory);
		device->table[1 + 2 * !p] = rig_binding(pair.channels[p].buffer);
		device->table[2 + 2 * !p] = rig_binding(pair.channels[!p].buffer);
		device->memory = (struct scalars *)memory.bytes;
		*device->memory = (struct scalars){ !p, !p, 7, TIME_LIMIT };
		for (uint32_t i = 0; i < 2 * size; i++)
			device->memory->data[i] = i < size ? (i + p) % 251 + 1 : 0;
	}
	return pair;
}

static struct tsr_hw_command launch_of(struct rig *rig, const struct device *device)
{
	return rig_launch(rig, device->program, device->table, 1 + 2 * PEERS);
}

/* Device p runs on queue p. */
static void start(struct rig *rig, const struct pair *pair, uint32_t p)
{
	if (p)
		rig_queue(rig, p, TSR_HW_PRIORITY_NORMAL, 0);
	rig_submit(rig, p, launch_of(rig, &pair->devices[p]));
	rig_settle(rig);
}

/* Moves the clock from one timer to the next until the first @queues have finished. */
static void finish(struct rig *rig, int queues)
{
	for (int q = 0; q < queues; q++) {
		while (!rig->timelines[q].finished) {
			assert_int_not_equal(tsr_fw_next_timer(rig->fw), TSR_FW_NEVER);
			if (rig->clock < tsr_fw_next_timer(rig->fw))
				rig->clock = tsr_fw_next_timer(rig->fw);
			rig_settle(rig);
		}
	}
}

static void assert_fault(struct tsr_hw_fault fault, enum tsr_hw_status status, uint64_t peer)
{
	assert_int_equal(fault.status, status);
	assert_int_equal(fault.detail, peer);
}

static void assert_swapped(const struct rig *rig, const struct pair *pair, uint32_t size)
{
	for (int p = 0; p < PEERS; p++) {
		assert_int_equal(rig->timelines[p].finished, 1);
		assert_int_equal(rig->timelines[p].failed, 0);
		assert_memory_equal(pair->devices[p].memory->data + size,
				    pair->devices[!p].memory->data, size);
	}
}

static void both_send_at_once_through_rings_smaller_than_a_header(void **state)
{
	struct rig *rig = *state;
	struct pair pair = make_pair(rig, 1001, 7, TSR_HW_CHANNEL_SILENT);

	start(rig, &pair, 0);
	start(rig, &pair, 1);
	finish(rig, PEERS);
	assert_swapped(rig, &pair, 1001);
}

static void neighbours_wake_each_other_with_no_clock_and_no_host(void **state)
{
	struct rig *rig = *state;
	struct pair pair = make_pair(rig, 300007, 100003, TSR_HW_CHANNEL_NEIGHBOUR);

	pair.devices[0].memory->timeout_ns = 0;
	start(rig, &pair, 0);
	assert_int_equal(tsr_fw_next_timer(rig->fw), TSR_FW_NEVER);
	start(rig, &pair, 1);
	assert_swapped(rig, &pair, 300007);
	assert_int_equal(rig->notifications, 0);
}

static void a_host_that_moves_either_channel_is_heard(void **state)
{
	struct rig *rig = *state;
	struct pair pair = make_pair(rig, 100, 64, 0);
	struct tsr_hw_channel *out = pair.channels[0].header, *in = pair.channels[1].header;

	start(rig, &pair, 0);
	assert_int_equal(in->reader.wake_at, sizeof(struct tsr_isa_message));
	assert_in_range(out->writer.wake_at, 1, 64);
	out->reader.count = 64;
	rig_post(rig, (struct tsr_hw_command){ .op = TSR_HW_OP_KICK });
	rig_settle(rig);
	assert_int_equal(out->writer.count, sizeof(struct tsr_isa_message) + 100);
	assert_int_equal(out->writer.wake_at, 0);
}

static void a_negative_peer_is_nobody(void **state)
{
	struct rig *rig = *state;
	struct pair pair = make_pair(rig, 8, 64, TSR_HW_CHANNEL_SILENT);

	pair.devices[0].memory->from = -1;
	pair.devices[1].memory->to = INT32_MIN;
	start(rig, &pair, 0);
	start(rig, &pair, 1);
	assert_int_equal(rig->timelines[0].finished + rig->timelines[1].finished, 2);
	assert_memory_equal(pair.devices[1].memory->data + 8, pair.devices[0].memory->data, 8);
	assert_int_equal(pair.devices[0].memory->data[8], 0);
	assert_int_equal(pair.channels[1].header->writer.count, 0);
}

static void a_peer_with_no_channel_fails_the_launch(void **state)
{
	static const int32_t peers[] = { 0, PEERS, INT32_MAX };
	struct rig *rig = *state;

	for (int i = 0; i < 6; i++) {
		struct pair pair = make_pair(rig, 8, 64, TSR_HW_CHANNEL_SILENT);
		struct scalars *memory = pair.devices[0].memory;

		*(i % 2 ? &memory->to : &memory->from) = peers[i / 2];
		assert_fault(rig_run(rig, launch_of(rig, pair.devices)), TSR_HW_PEER_FAILED,
			     peers[i / 2]);
		assert_int_equal(pair.channels[0].header->writer.state,
				 TSR_HW_CHANNEL_STATE_FAILED);
		assert_int_equal(pair.channels[1].header->reader.state,
				 TSR_HW_CHANNEL_STATE_FAILED);
	}
}

static void another_tag_or_size_is_refused_before_any_data_is_taken(void **state)
{
	static const struct tsr_isa_message headers[] = { { 6, 8 }, { 7, 9 }, { 7, UINT64_MAX } };
	struct rig *rig = *state;

	for (int i = 0; i < 3; i++) {
		struct pair pair = make_pair(rig, 8, 64, TSR_HW_CHANNEL_SILENT);

		memset(pair.channels[1].data, 1, 64);
		memcpy(pair.channels[1].data, &headers[i], sizeof(*headers));
		pair.channels[1].header->writer.count = 64;
		assert_fault(rig_run(rig, launch_of(rig, pair.devices)), TSR_HW_PEER_MISMATCH, 1);
		assert_int_equal(pair.devices[0].memory->data[8], 0);
	}
}

static void a_channel_that_has_ended_or_makes_no_sense_is_a_failed_peer(void **state)
{
	struct rig *rig = *state;

	for (int i = 0; i < 5; i++) {
		struct pair pair = make_pair(rig, 8, 64, TSR_HW_CHANNEL_SILENT);
		struct tsr_hw_channel *out = pair.channels[0].header, *in = pair.channels[1].header;

		in->writer.state = i == 0 ? TSR_HW_CHANNEL_STATE_CLOSED : 0;
		in->reader.state = i == 1 ? TSR_HW_CHANNEL_STATE_FAILED : 0;
		out->reader.state = i == 2 ? TSR_HW_CHANNEL_STATE_FAILED : 0;
		in->writer.count = i == 3 ? 65 : 0;
		out->reader.count = i == 4;
		assert_fault(rig_run(rig, launch_of(rig, pair.devices)), TSR_HW_PEER_FAILED, 1);
	}
}

static void a_failure_reaches_a_sleeping_neighbour_at_once(void **state)
{
	struct rig *rig = *state;
	struct pair pair = make_pair(rig, 8, 64, TSR_HW_CHANNEL_NEIGHBOUR);

	pair.devices[1].memory->to = PEERS;
	start(rig, &pair, 0);
	start(rig, &pair, 1);
	assert_fault(rig->timelines[0].fault, TSR_HW_PEER_FAILED, 1);
}

static void the_time_limit_runs_from_the_last_progress(void **state)
{
	struct rig *rig = *state;
	struct pair pair = make_pair(rig, 8, 64, TSR_HW_CHANNEL_SILENT);
	uint64_t progress;

	start(rig, &pair, 0);
	rig->clock += TIME_LIMIT / 2;
	memcpy(pair.channels[1].data, pair.channels[0].data, sizeof(struct tsr_isa_message));
	pair.channels[1].header->writer.count = sizeof(struct tsr_isa_message);
	progress = rig->clock;
	finish(rig, 1);
	assert_fault(rig->timelines[0].fault, TSR_HW_PEER_TIMED_OUT, 1);
	assert_in_range(rig->clock - progress, TIME_LIMIT, TIME_LIMIT + TIME_LIMIT / 100);
}

static void a_waiting_queue_lets_others_run_and_its_polls_are_not_work(void **state)
{
	struct rig *rig = *state;
	struct pair pair = make_pair(rig, 8, 64, TSR_HW_CHANNEL_SILENT);

	start(rig, &pair, 0);
	assert_int_equal(rig_run(rig, (struct tsr_hw_command){ .op = TSR_HW_OP_NOP }).status,
			 TSR_HW_OK);
	for (int i = 0; i < 20; i++) {
		rig->clock = tsr_fw_next_timer(rig->fw);
		assert_false(tsr_fw_step(&rig->workers[0]));
		assert_null(rig->workers[0].queue);
		assert_in_range(tsr_fw_next_timer(rig->fw) - rig->clock, 10000, 1001000);
	}
	rig_post(rig, (struct tsr_hw_command){ .op = TSR_HW_OP_CANCEL,
					       .cancel = { 1, TSR_HW_CANCELLED } });
	rig_settle(rig);
	assert_int_equal(rig->timelines[0].fault.status, TSR_HW_CANCELLED);
	assert_int_equal(pair.channels[0].header->writer.state, TSR_HW_CHANNEL_STATE_FAILED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(both_send_at_once_through_rings_smaller_than_a_header),
		RIG_TEST(neighbours_wake_each_other_with_no_clock_and_no_host),
		RIG_TEST(a_host_that_moves_either_channel_is_heard),
		RIG_TEST(a_negative_peer_is_nobody),
		RIG_TEST(a_peer_with_no_channel_fails_the_launch),
		RIG_TEST(another_tag_or_size_is_refused_before_any_data_is_taken),
		RIG_TEST(a_channel_that_has_ended_or_makes_no_sense_is_a_failed_peer),
		RIG_TEST(a_failure_reaches_a_sleeping_neighbour_at_once),
		RIG_TEST(the_time_limit_runs_from_the_last_progress),
		RIG_TEST(a_waiting_queue_lets_others_run_and_its_polls_are_not_work),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
