// SPDX-License-Identifier: MIT
/* Order, failure, cancellation, deadlines and fair shares, on a clock that the test moves. */
#include "rig.h"

#define NOP ((struct tsr_hw_command){ .op = TSR_HW_OP_NOP })
#define FAIL ((struct tsr_hw_command){ .op = TSR_HW_OP_FAIL, .cancel.status = TSR_HW_TIMED_OUT })

static struct tsr_hw_command wait_for(uint32_t queue, uint64_t point, uint8_t flags)
{
	return (struct tsr_hw_command){ .op = TSR_HW_OP_WAIT,
					.flags = flags,
					.wait = { .queue = queue, .point = point } };
}

static struct tsr_hw_command cancel(uint32_t queue, uint64_t point)
{
	return (struct tsr_hw_command){ .op = TSR_HW_OP_CANCEL,
					.queue = queue,
					.cancel = { point, TSR_HW_CANCELLED } };
}

static struct tsr_hw_command endless(struct rig *rig)
{
	return rig_launch(rig, rig_endless_program(rig), NULL, 0);
}

static void more_queues(struct rig *rig, uint32_t last)
{
	for (uint32_t queue = 1; queue <= last; queue++)
		rig_queue(rig, queue, TSR_HW_PRIORITY_NORMAL, 0);
}

static void assert_timeline(const struct tsr_hw_timeline *timeline, uint64_t finished,
			    uint64_t failed, uint32_t status)
{
	assert_int_equal(timeline->finished, finished);
	assert_int_equal(timeline->failed, failed);
	assert_int_equal(timeline->fault.status, status);
}

static void a_failure_reaches_later_commands_and_waiters_with_its_cause(void **state)
{
	struct rig *rig = *state;

	more_queues(rig, 3);
	rig_submit(rig, 1, wait_for(0, 1, 0));
	rig_submit(rig, 2, wait_for(0, 3, 0));
	rig_submit(rig, 3, wait_for(0, 3, TSR_HW_WAIT_ANY_OUTCOME));
	rig_settle(rig);
	assert_timeline(&rig->timelines[1], 0, 0, TSR_HW_OK);

	rig_submit(rig, 0, NOP);
	rig_submit(rig, 0, FAIL);
	rig_submit(rig, 0, (struct tsr_hw_command){ .op = 0x55 });
	rig_settle(rig);
	assert_timeline(&rig->timelines[0], 3, 2, TSR_HW_TIMED_OUT);
	assert_timeline(&rig->timelines[1], 1, 0, TSR_HW_OK);
	assert_timeline(&rig->timelines[2], 1, 1, TSR_HW_TIMED_OUT);
	assert_timeline(&rig->timelines[3], 1, 0, TSR_HW_OK);
}

static void the_timeline_page_shows_what_the_completions_say(void **state)
{
	struct rig *rig = *state;
	struct rig_buffer page = rig_host_buffer(rig, RIG_PAGE, 0);

	rig_request(rig, (struct tsr_hw_command){ .op = TSR_HW_OP_CREATE_QUEUE,
						  .queue = 1,
						  .create_queue = { 4, 0, page.id, 0, 72 } });
	rig_submit(rig, 1, NOP);
	rig_submit(rig, 1, FAIL);
	rig_submit(rig, 1, NOP);
	rig_settle(rig);
	assert_timeline((void *)(page.bytes + 72), 3, 2, TSR_HW_TIMED_OUT);
}

static void a_wrong_point_or_a_full_queue_is_refused(void **state)
{
	struct rig *rig = *state;
	struct tsr_hw_command command = { .point = 2 };

	assert_false(tsr_fw_submit(rig->fw, &command, 1));
	for (command.point = 1; command.point <= 8; command.point++)
		assert_true(tsr_fw_submit(rig->fw, &command, 1));
	assert_false(tsr_fw_submit(rig->fw, &command, 1));
	rig_settle(rig);
	assert_true(tsr_fw_submit(rig->fw, &command, 1));
	command = (struct tsr_hw_command){ .queue = 1, .point = 1 };
	assert_false(tsr_fw_submit(rig->fw, &command, 1));
	command.queue = UINT32_MAX;
	assert_false(tsr_fw_submit(rig->fw, &command, 1));
}

static void an_endless_program_is_cancelled_alone(void **state)
{
	struct rig *rig = *state;
	struct tsr_hw_command launch = endless(rig);

	more_queues(rig, 1);
	rig_submit(rig, 0, launch);
	rig_submit(rig, 1, launch);
	assert_false(rig_step(rig, 5));
	rig_request(rig, cancel(0, 0));
	assert_false(rig_step(rig, 5));
	assert_timeline(&rig->timelines[0], 1, 1, TSR_HW_CANCELLED);
	assert_timeline(&rig->timelines[1], 0, 0, TSR_HW_OK);
}

static void cancelling_spares_earlier_and_future_commands(void **state)
{
	struct rig *rig = *state;

	more_queues(rig, 1);
	rig_request(rig, cancel(1, 0));
	rig_submit(rig, 0, wait_for(1, 1, 0));
	rig_submit(rig, 0, NOP);
	rig_request(rig, cancel(0, 2));
	rig_submit(rig, 1, NOP);
	rig_settle(rig);
	assert_timeline(&rig->timelines[0], 2, 2, TSR_HW_CANCELLED);
	assert_timeline(&rig->timelines[1], 1, 0, TSR_HW_OK);
}

static void cancelling_stops_between_the_slices_of_one_command(void **state)
{
	struct rig *rig = *state;
	struct rig_buffer buffer = rig_device_buffer(rig, RIG_DEVICE_SIZE);

	rig_submit(rig, 0,
		   (struct tsr_hw_command){ .op = TSR_HW_OP_FILL,
					    .fill = { buffer.id, 7, 0, buffer.size } });
	rig_step(rig, 2);
	rig_request(rig, cancel(0, 0));
	rig_settle(rig);
	assert_timeline(&rig->timelines[0], 1, 1, TSR_HW_CANCELLED);
	assert_int_equal(buffer.bytes[0], 7);
	assert_int_equal(buffer.bytes[buffer.size / 2], 0);
}

static void deadlines_end_running_and_blocked_commands(void **state)
{
	struct rig *rig = *state;
	struct tsr_hw_command running = endless(rig), blocked = wait_for(2, 1, 0);

	more_queues(rig, 2);
	running.timeout_ns = 1000000;
	blocked.timeout_ns = 3000000;
	rig_submit(rig, 0, running);
	rig_submit(rig, 1, blocked);
	assert_false(rig_step(rig, 3));
	rig->clock += 2000000;
	rig_settle(rig);
	assert_timeline(&rig->timelines[0], 1, 1, TSR_HW_TIMED_OUT);
	assert_timeline(&rig->timelines[1], 0, 0, TSR_HW_OK);
	rig->clock = tsr_fw_next_timer(rig->fw);
	rig_settle(rig);
	assert_timeline(&rig->timelines[1], 1, 1, TSR_HW_TIMED_OUT);
}

static void a_wait_is_not_fooled_by_the_reuse_of_a_queues_number(void **state)
{
	struct rig *rig = *state;

	more_queues(rig, 1);
	rig_submit(rig, 0, wait_for(1, 1, 0));
	rig_request(rig, (struct tsr_hw_command){ .op = TSR_HW_OP_DESTROY_QUEUE, .queue = 1 });
	more_queues(rig, 1);
	rig_submit(rig, 1, NOP);
	rig_settle(rig);
	assert_timeline(&rig->timelines[0], 1, 1, TSR_HW_CANCELLED);
}

static void destroying_a_context_is_answered_after_all_its_work(void **state)
{
	struct rig *rig = *state;
	struct tsr_hw_command receive =
		rig_transfer(TSR_HW_OP_RECEIVE, rig_channel(rig, 8), rig_device_buffer(rig, 8));

	more_queues(rig, 1);
	rig_submit(rig, 0, endless(rig));
	rig_submit(rig, 0, NOP);
	rig_submit(rig, 1, receive);
	rig_step(rig, 3);
	rig_request(rig, (struct tsr_hw_command){ .op = TSR_HW_OP_DESTROY_CONTEXT });
	assert_timeline(&rig->timelines[0], 2, 1, TSR_HW_CANCELLED);
	assert_timeline(&rig->timelines[1], 1, 1, TSR_HW_CANCELLED);
	rig_context(rig, 0, 0);
}

/* Gives a new context an endless launch on each of @queues queues, numbered from 4 * @context. */
static void start_hog(struct rig *rig, uint16_t context, uint32_t user, uint32_t queues,
		      uint32_t priority)
{
	struct tsr_hw_command launch;

	rig_context(rig, context, user);
	launch = endless(rig);
	for (uint32_t queue = 4u * context; queue < 4u * context + queues; queue++) {
		rig_queue(rig, queue, priority, 0);
		rig_submit(rig, queue, launch);
	}
}

static void run_one_worker(struct rig *rig, unsigned int turns)
{
	tsr_fw_leave(&rig->workers[1]);
	rig->tick = 500000;
	while (turns--)
		assert_true(tsr_fw_step(&rig->workers[0]));
}

static void assert_percent(const struct rig *rig, uint16_t context, uint16_t of, uint64_t percent)
{
	assert_in_range(100 * rig_usage(rig, context) / rig_usage(rig, of), percent * 9 / 10,
			percent * 11 / 10);
}

static void time_is_fair_among_users_and_then_among_their_contexts(void **state)
{
	struct rig *rig = *state;

	start_hog(rig, 1, 1, 1, TSR_HW_PRIORITY_NORMAL);
	start_hog(rig, 2, 2, 4, TSR_HW_PRIORITY_NORMAL);
	start_hog(rig, 3, 2, 1, TSR_HW_PRIORITY_NORMAL);
	run_one_worker(rig, 400);
	assert_percent(rig, 2, 1, 50);
	assert_percent(rig, 3, 1, 50);
}

static void every_priority_gets_its_share(void **state)
{
	struct rig *rig = *state;

	start_hog(rig, 1, 1, 1, TSR_HW_PRIORITY_LOW);
	start_hog(rig, 2, 2, 1, TSR_HW_PRIORITY_NORMAL);
	start_hog(rig, 3, 3, 1, TSR_HW_PRIORITY_HIGH);
	run_one_worker(rig, 630);
	assert_percent(rig, 2, 1, 400);
	assert_percent(rig, 3, 1, 1600);
}

static void a_newcomer_runs_soon_but_has_no_credit_for_its_absence(void **state)
{
	struct rig *rig = *state;
	uint64_t before;

	start_hog(rig, 1, 1, 4, TSR_HW_PRIORITY_NORMAL);
	run_one_worker(rig, 100);
	rig_submit(rig, 0, NOP);
	run_one_worker(rig, 2);
	rig_step(rig, 0);
	assert_timeline(&rig->timelines[0], 1, 0, TSR_HW_OK);

	start_hog(rig, 2, 2, 1, TSR_HW_PRIORITY_NORMAL);
	before = rig_usage(rig, 1);
	run_one_worker(rig, 40);
	assert_true(rig_usage(rig, 1) - before >= 10 * rig->tick);
}

static void a_cancelled_queue_does_not_wait_for_its_turn(void **state)
{
	struct rig *rig = *state;

	for (uint16_t context = 1; context < RIG_CONTEXTS - 1; context++)
		start_hog(rig, context, 1, 4, TSR_HW_PRIORITY_NORMAL);
	run_one_worker(rig, 100);
	for (uint32_t queue = 4; queue < 12; queue++) {
		rig_post(rig, cancel(queue, 0));
		run_one_worker(rig, 1);
		rig_step(rig, 0);
		assert_timeline(&rig->timelines[queue], 1, 1, TSR_HW_CANCELLED);
	}
}

static void a_large_load_lets_others_run_and_can_be_stopped(void **state)
{
	enum {
		JUMPS = 100000
	};
	struct rig *rig = *state;
	const size_t size = sizeof(struct tsr_isa_header) + JUMPS * sizeof(struct tsr_isa_instr);

	/* Stopped first while it is copied, and then while it is verified. */
	for (unsigned int steps = 3; steps <= 30; steps += 27) {
		struct rig_buffer code;
		uint64_t tag;

		rig->host_used = RIG_PAGE;
		rig_context(rig, 1, 1);
		code = rig_host_buffer(rig, size, 0);
		*(struct tsr_isa_header *)code.bytes =
			(struct tsr_isa_header){ TSR_ISA_MAGIC, TSR_ISA_VERSION,
						 .num_instrs = JUMPS };
		tag = rig_post(rig, (struct tsr_hw_command){ .op = TSR_HW_OP_LOAD,
							     .load = { 1, code.id, 0, size } });
		run_one_worker(rig, steps);
		rig_submit(rig, 0, NOP);
		run_one_worker(rig, 2);
		rig_step(rig, 0);
		assert_timeline(&rig->timelines[0], rig->submitted[0], 0, TSR_HW_OK);
		assert_int_not_equal(rig->replied, tag);
		tag = rig_post(rig, (struct tsr_hw_command){ .op = TSR_HW_OP_DESTROY_CONTEXT });
		rig_step(rig, 3);
		assert_int_equal(rig->replied, tag);
	}
}

static void a_submitter_runs_a_short_command_and_hands_on_a_long_one(void **state)
{
	struct rig *rig = *state;
	struct tsr_hw_command command = endless(rig);

	rig_settle(rig);
	assert_true(
		tsr_fw_submit_and_run(&rig->workers[0], &(struct tsr_hw_command){ .point = 1 }, 1));
	assert_false(tsr_fw_has_work(rig->fw));
	command.point = 2;
	assert_true(tsr_fw_submit_and_run(&rig->workers[0], &command, 1));
	assert_true(tsr_fw_has_work(rig->fw));
	rig_step(rig, 0);
	assert_timeline(&rig->timelines[0], 1, 0, TSR_HW_OK);
}

static void a_command_is_not_begun_after_its_deadline_by_a_thread_with_an_old_time(void **state)
{
	struct tsr_hw_command late = { .op = TSR_HW_OP_NOP, .point = 1, .timeout_ns = 1 };
	struct rig *rig = *state;

	rig->tick = 1;
	assert_true(tsr_fw_submit_and_run(&rig->workers[0], &late, 1));
	rig_settle(rig);
	assert_timeline(&rig->timelines[0], 1, 1, TSR_HW_TIMED_OUT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_failure_reaches_later_commands_and_waiters_with_its_cause),
		RIG_TEST(the_timeline_page_shows_what_the_completions_say),
		RIG_TEST(a_wrong_point_or_a_full_queue_is_refused),
		RIG_TEST(an_endless_program_is_cancelled_alone),
		RIG_TEST(cancelling_spares_earlier_and_future_commands),
		RIG_TEST(cancelling_stops_between_the_slices_of_one_command),
		RIG_TEST(deadlines_end_running_and_blocked_commands),
		RIG_TEST(a_command_is_not_begun_after_its_deadline_by_a_thread_with_an_old_time),
		RIG_TEST(a_wait_is_not_fooled_by_the_reuse_of_a_queues_number),
		RIG_TEST(destroying_a_context_is_answered_after_all_its_work),
		RIG_TEST(time_is_fair_among_users_and_then_among_their_contexts),
		RIG_TEST(every_priority_gets_its_share),
		RIG_TEST(a_newcomer_runs_soon_but_has_no_credit_for_its_absence),
		RIG_TEST(a_cancelled_queue_does_not_wait_for_its_turn),
		RIG_TEST(a_large_load_lets_others_run_and_can_be_stopped),
		RIG_TEST(a_submitter_runs_a_short_command_and_hands_on_a_long_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
