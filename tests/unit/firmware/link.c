// SPDX-License-Identifier: MIT
/* The card's side of the rings, against a driver that the test plays by hand. */
#include "core/link.h"
#include "rig.h"

#define LINK_AT 0x200000
#define ENTRIES 4
#define LONG_AFTER 10000000

struct shared {
	struct tsr_hw_link link;
	struct tsr_hw_command commands[ENTRIES];
	struct tsr_hw_completion completions[ENTRIES];
};

struct host {
	struct tsr_fw_link card;
	struct tsr_hw_control control;
	struct shared *shared;
	struct rig *rig;
	unsigned int interrupts;
};

static void count_interrupt(struct tsr_fw_link *link)
{
	((struct host *)link)->interrupts++;
}

static void serve(struct host *host, uint64_t after)
{
	host->rig->clock += after;
	while (tsr_fw_link_serve(&host->card, host->rig->clock))
		continue;
}

static void power_on(struct host *host, struct rig *rig)
{
	struct shared *shared = (void *)(rig->host + LINK_AT);

	*host = (struct host){ .shared = shared, .rig = rig };
	host->card = (struct tsr_fw_link){ .fw = rig->fw,
					   .port = &rig->port,
					   .control = &host->control,
					   .interrupt = count_interrupt };
	shared->link = (struct tsr_hw_link){
		{ .address = LINK_AT + offsetof(struct shared, commands), .entries = ENTRIES },
		{ .address = LINK_AT + offsetof(struct shared, completions), .entries = ENTRIES },
	};
	tsr_fw_link_boot(&host->card, 2, RIG_DEVICE_SIZE);
	assert_int_equal(host->control.state, TSR_HW_STATE_READY);
	host->control.link_lo = LINK_AT;
	host->control.start = 1;
}

static void send(struct host *host, uint8_t op, uint64_t point)
{
	uint32_t slot = host->shared->link.commands.tail++ % ENTRIES;

	host->shared->commands[slot] = (struct tsr_hw_command){ .op = op, .point = point };
}

static void drain_and_sleep(struct host *host)
{
	struct tsr_hw_ring *ring = &host->shared->link.completions;

	ring->head = ring->tail;
	ring->wake_at = ring->tail;
}

static void only_a_sleeping_host_is_interrupted(void **state)
{
	struct host host;

	power_on(&host, *state);
	for (uint64_t tag = 1; tag <= 3; tag++) {
		send(&host, TSR_HW_OP_KICK, tag);
		serve(&host, LONG_AFTER);
		assert_int_equal(host.shared->completions[tag - 1].tag, tag);
		assert_int_equal(host.interrupts, 1);
	}
	drain_and_sleep(&host);
	send(&host, TSR_HW_OP_KICK, 4);
	serve(&host, LONG_AFTER);
	assert_int_equal(host.interrupts, 2);
}

static void a_burst_has_one_interrupt_at_its_start_and_one_at_its_end(void **state)
{
	struct host host;

	power_on(&host, *state);
	serve(&host, LONG_AFTER);
	for (int i = 0; i < 64; i++) {
		drain_and_sleep(&host);
		send(&host, TSR_HW_OP_KICK, 1);
		serve(&host, 5000);
	}
	assert_int_equal(host.interrupts, 1);
	serve(&host, 100000);
	assert_int_equal(host.interrupts, 2);
}

static void the_card_sleeps_only_with_an_empty_ring_and_wakes_to_beat(void **state)
{
	struct host host;
	uint64_t until;

	power_on(&host, *state);
	serve(&host, 0);
	send(&host, TSR_HW_OP_KICK, 0);
	assert_true(tsr_fw_link_sleep(&host.card, host.rig->clock) <= host.rig->clock);
	serve(&host, 0);
	until = tsr_fw_link_sleep(&host.card, host.rig->clock);
	assert_int_equal(host.shared->link.commands.wake_at, 1);
	assert_int_equal(until - host.rig->clock, TSR_HW_HEARTBEAT_MS * 1000000ull);
	serve(&host, until - host.rig->clock);
	assert_int_equal(host.control.heartbeat, 2);
}

static void a_full_completion_ring_holds_commands_back_and_loses_nothing(void **state)
{
	struct host host;

	power_on(&host, *state);
	for (uint64_t tag = 1; tag <= ENTRIES + 2; tag++) {
		send(&host, TSR_HW_OP_KICK, tag);
		serve(&host, 1);
	}
	assert_int_equal(host.shared->link.commands.head, ENTRIES + 1);
	assert_int_equal(host.shared->completions[0].tag, 1);
	drain_and_sleep(&host);
	serve(&host, 1);
	assert_int_equal(host.shared->completions[0].tag, ENTRIES + 1);
	assert_int_equal(host.shared->completions[1].tag, ENTRIES + 2);
}

static void a_host_that_breaks_the_rules_fails_the_link(void **state)
{
	for (int fault = 0; fault < 6; fault++) {
		struct tsr_hw_link *link;
		struct host host;

		power_on(&host, *state);
		link = &host.shared->link;
		send(&host, fault == 0 ? TSR_HW_OP_NOP : TSR_HW_OP_KICK, 7);
		host.control.link_hi = fault == 1;
		link->commands.entries += fault == 2;
		link->completions.address += fault == 3 ? RIG_HOST_SIZE : 0;
		link->commands.tail += fault == 4 ? ENTRIES : 0;
		link->completions.head = fault == 5;
		serve(&host, 1);
		assert_int_equal(host.control.state, TSR_HW_STATE_FAILED);
		assert_int_equal(host.control.failure, TSR_HW_FAILURE_LINK);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(only_a_sleeping_host_is_interrupted),
		RIG_TEST(a_burst_has_one_interrupt_at_its_start_and_one_at_its_end),
		RIG_TEST(the_card_sleeps_only_with_an_empty_ring_and_wakes_to_beat),
		RIG_TEST(a_full_completion_ring_holds_commands_back_and_loses_nothing),
		RIG_TEST(a_host_that_breaks_the_rules_fails_the_link),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
