// SPDX-License-Identifier: MIT
/* Buffers, the commands that move their bytes, and the checks on every way to memory. */
#include <string.h>

#include "rig.h"

static struct tsr_hw_command copy(uint32_t from, uint64_t from_at, uint32_t to, uint64_t to_at,
				  uint64_t length)
{
	return (struct tsr_hw_command){ .op = TSR_HW_OP_COPY,
					.copy = { from, to, from_at, to_at, length } };
}

static struct tsr_hw_command unbind(uint32_t id)
{
	return (struct tsr_hw_command){ .op = TSR_HW_OP_UNBIND, .revoke = { id } };
}

static void a_copy_of_many_slices_moves_exactly_its_range(void **state)
{
	struct rig *rig = *state;
	const uint64_t length = 1000003;
	struct rig_buffer host = rig_host_buffer(rig, length + 7, 0);
	struct rig_buffer device = rig_device_buffer(rig, length + 2);

	for (uint64_t i = 0; i < host.size; i++)
		host.bytes[i] = (unsigned char)(i % 251 + 1);
	assert_int_equal(rig_run(rig, copy(host.id, 7, device.id, 1, length)).status, TSR_HW_OK);
	assert_memory_equal(device.bytes + 1, host.bytes + 7, length);
	assert_int_equal(device.bytes[0] | device.bytes[length + 1], 0);
}

static void a_host_buffer_follows_its_chained_segments(void **state)
{
	struct rig *rig = *state;
	const struct tsr_hw_segment first[] = { { 0x300000, 3 }, { 0x200100, 0 } };
	const struct tsr_hw_segment second[] = { { 0x280000, 2 }, { 0x280002, 1 } };
	struct rig_buffer device = rig_device_buffer(rig, 6);
	struct tsr_hw_command bind = { .op = TSR_HW_OP_BIND, .bind = { 99, 3, 0x200000, 6 } };

	memcpy(rig->host + 0x200000, first, sizeof(first));
	memcpy(rig->host + 0x200100, second, sizeof(second));
	memcpy(rig->host + 0x300000, "abc", 4);
	memcpy(rig->host + 0x280000, "def", 4);
	assert_int_equal(rig_request(rig, bind).status, TSR_HW_OK);
	assert_int_equal(rig_run(rig, copy(99, 1, device.id, 0, 5)).status, TSR_HW_OK);
	assert_memory_equal(device.bytes, "bcdef", 6);

	bind.bind.id = 100;
	bind.bind.size = 7;
	assert_int_equal(rig_request(rig, bind).status, TSR_HW_BAD_COMMAND);
}

static void memory_out_of_reach_is_not_bound(void **state)
{
	struct rig *rig = *state;
	const struct tsr_hw_segment segment = { RIG_HOST_SIZE - 1, 2 };
	struct tsr_hw_command bind = { .op = TSR_HW_OP_BIND, .bind = { 99, 1, 0x200000, 2 } };

	memcpy(rig->host + 0x200000, &segment, sizeof(segment));
	assert_int_equal(rig_request(rig, bind).status, TSR_HW_BAD_ADDRESS);
	bind.flags = TSR_HW_BIND_DEVICE;
	bind.bind.size = UINT64_MAX;
	assert_int_equal(rig_request(rig, bind).status, TSR_HW_BAD_ADDRESS);
}

static void device_memory_is_cleared_before_the_reply(void **state)
{
	struct rig *rig = *state;
	const uint64_t size = (1 << 20) + 5;

	memset(rig->device, 0xff, RIG_DEVICE_SIZE);
	rig_device_buffer(rig, size);
	assert_ptr_equal(memchr(rig->device, 0xff, RIG_DEVICE_SIZE), rig->device + size);
}

static void a_command_reaches_only_its_own_contexts_ranges(void **state)
{
	struct rig *rig = *state;
	uint32_t ours = rig_device_buffer(rig, 64).id;
	uint32_t fixed = rig_host_buffer(rig, 64, TSR_HW_BIND_READ_ONLY).id;
	uint32_t stale = ours + (1 << TSR_HW_ID_SLOT_BITS);

	assert_int_equal(rig_run(rig, copy(fixed, 0, ours, 0, 64)).status, TSR_HW_OK);
	assert_int_equal(rig_run(rig, copy(fixed, 0, ours, 1, 64)).status, TSR_HW_BAD_RANGE);
	assert_int_equal(rig_run(rig, copy(fixed, UINT64_MAX, ours, 0, 2)).status,
			 TSR_HW_BAD_RANGE);
	assert_int_equal(rig_run(rig, copy(ours, 0, fixed, 0, 1)).status, TSR_HW_BAD_ACCESS);
	assert_int_equal(rig_run(rig, copy(stale, 0, ours, 0, 1)).status, TSR_HW_BAD_ID);
	rig_context(rig, 1, 0);
	assert_int_equal(rig_run(rig, copy(fixed, 0, ours, 0, 1)).status, TSR_HW_BAD_ID);
}

static void unbinding_is_answered_when_the_last_command_lets_go(void **state)
{
	struct rig *rig = *state;
	struct rig_channel channel = rig_channel(rig, 64);
	struct rig_buffer device = rig_device_buffer(rig, 8);
	uint64_t tag;

	rig_submit(rig, 0, rig_transfer(TSR_HW_OP_RECEIVE, channel, device));
	rig_settle(rig);
	tag = rig_post(rig, unbind(device.id));
	assert_int_equal(rig_run(rig, copy(device.id, 0, device.id, 0, 0)).status, TSR_HW_BAD_ID);
	assert_int_not_equal(rig->replied, tag);

	channel.header->writer.count = 8;
	rig_post(rig, (struct tsr_hw_command){ .op = TSR_HW_OP_KICK });
	rig_settle(rig);
	assert_int_equal(rig->replied, tag);
	assert_int_equal(rig->timelines[0].fault.status, TSR_HW_OK);
}

static void a_launch_table_must_meet_the_declarations(void **state)
{
	struct rig *rig = *state;
	uint32_t program = rig_echo_program(rig, 100);
	struct rig_buffer device = rig_device_buffer(rig, 256), host = rig_host_buffer(rig, 256, 0);
	struct tsr_hw_binding table[3] = { rig_binding(rig_channel(rig, 8).buffer),
					   rig_binding(rig_channel(rig, 8).buffer) };
	const struct {
		struct tsr_hw_binding entry;
		uint32_t status;
	} cases[] = {
		{ { device.id, 0, 0, 100 }, TSR_HW_BAD_TABLE },
		{ { device.id, 1, 0, 101 }, TSR_HW_BAD_TABLE },
		{ { device.id, 0, 8, 101 }, TSR_HW_BAD_RANGE },
		{ { device.id, 0, 192, 101 }, TSR_HW_BAD_RANGE },
		{ { host.id, 0, 0, 101 }, TSR_HW_BAD_ACCESS },
		{ { 0, 0, 0, 101 }, TSR_HW_BAD_ID },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		struct tsr_hw_fault fault;

		table[2] = cases[i].entry;
		fault = rig_run(rig, rig_launch(rig, program, table, 3));
		assert_int_equal(fault.status, cases[i].status);
		assert_int_equal(fault.where, 2);
	}
	assert_int_equal(rig_run(rig, rig_launch(rig, program, table, 2)).status, TSR_HW_BAD_TABLE);
	assert_int_equal(rig_run(rig, rig_launch(rig, program + 1, table, 3)).status,
			 TSR_HW_BAD_ID);
}

static void refused_code_leaves_its_id_free(void **state)
{
	struct rig *rig = *state;
	struct rig_buffer code = rig_host_buffer(rig, 64, 0);
	struct tsr_hw_command load = { .op = TSR_HW_OP_LOAD, .load = { 7, code.id, 0, 64 } };

	assert_int_equal(rig_request(rig, load).status, TSR_HW_BAD_PROGRAM);
	assert_int_equal(rig_request(rig, load).status, TSR_HW_BAD_PROGRAM);
}

/* Leaks are left to the sanitizer. */
static void each_allocation_of_a_request_may_fail(void **state)
{
	struct rig *rig = *state;
	struct rig_buffer code = rig_host_buffer(rig, 64, 0);
	const struct tsr_isa_header empty = { .magic = TSR_ISA_MAGIC, .version = TSR_ISA_VERSION };
	const struct tsr_hw_command requests[] = {
		{ .op = TSR_HW_OP_CREATE_QUEUE, .queue = 1, .create_queue = { .depth = 4 } },
		{ .op = TSR_HW_OP_BIND,
		  .flags = TSR_HW_BIND_DEVICE | TSR_HW_BIND_CLEAR,
		  .bind = { 5000, 0, 0, 64 } },
		{ .op = TSR_HW_OP_LOAD, .load = { 1, code.id, 0, sizeof(empty) } },
	};

	memcpy(code.bytes, &empty, sizeof(empty));
	for (size_t i = 0; i < sizeof(requests) / sizeof(requests[0]); i++) {
		long allowed = 0;

		do {
			/* The first allocation is the reply itself. */
			rig->allocations_left = ++allowed;
		} while (rig_request(rig, requests[i]).status == TSR_HW_NO_MEMORY);
		assert_int_equal(rig->reply.status, TSR_HW_OK);
		assert_true(allowed > 2);
	}
	rig->allocations_left = -1;
}

/* Loads copies of a program until the heap refuses one, and returns how many there are. */
static uint32_t fill_heap(struct rig *rig, uint16_t context, uint32_t user)
{
	const struct tsr_isa_header empty = { .magic = TSR_ISA_MAGIC, .version = TSR_ISA_VERSION };
	struct tsr_hw_command load = { .op = TSR_HW_OP_LOAD, .load.length = sizeof(empty) };
	struct rig_buffer code;

	rig_context(rig, context, user);
	code = rig_host_buffer(rig, sizeof(empty), 0);
	memcpy(code.bytes, &empty, sizeof(empty));
	load.load.buffer = code.id;
	do {
		assert_true(++load.load.id < TSR_HW_ID_SLOT_MASK);
	} while (rig_request(rig, load).status == TSR_HW_OK);
	assert_int_equal(rig->reply.status, TSR_HW_NO_MEMORY);
	return load.load.id - 1;
}

static void one_user_cannot_take_the_whole_heap(void **state)
{
	struct tsr_hw_command destroy = { .op = TSR_HW_OP_DESTROY_CONTEXT };
	struct rig *rig = *state;
	uint32_t first = fill_heap(rig, 1, 1);

	assert_true(first > 10);
	assert_in_range(fill_heap(rig, 2, 2), first * 9 / 10, first);

	/* With the users' part all gone, a request is still served, and gives back all it took. */
	assert_int_equal(rig_request(rig, destroy).status, TSR_HW_OK);
	rig->context = 1;
	assert_int_equal(rig_request(rig, destroy).status, TSR_HW_OK);
	assert_int_equal(fill_heap(rig, 1, 1), first);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_copy_of_many_slices_moves_exactly_its_range),
		RIG_TEST(a_host_buffer_follows_its_chained_segments),
		RIG_TEST(memory_out_of_reach_is_not_bound),
		RIG_TEST(device_memory_is_cleared_before_the_reply),
		RIG_TEST(a_command_reaches_only_its_own_contexts_ranges),
		RIG_TEST(unbinding_is_answered_when_the_last_command_lets_go),
		RIG_TEST(a_launch_table_must_meet_the_declarations),
		RIG_TEST(refused_code_leaves_its_id_free),
		RIG_TEST(each_allocation_of_a_request_may_fail),
		RIG_TEST(one_user_cannot_take_the_whole_heap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
