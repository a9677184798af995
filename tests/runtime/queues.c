// SPDX-License-Identifier: MIT
/* Order between queues, failures, cancellation, deadlines, and the forms that never block. */
#include <semaphore.h>
#include <sys/mman.h>

#include "fixture.h"

static void work_on_a_buffer_keeps_its_order_across_queues(void **state)
{
	struct tsr_queue *queues[] = { new_queue(0), new_queue(TSR_QUEUE_WORKERS_ONLY), NULL };
	struct tsr_executable *increment = load(increment_program);
	struct gate gate = close_gate(new_queue(0));
	struct tsr_buffer *a = gate.result, *b = new_scalar(0);

	for (int i = 0; i < 30; i++) {
		const struct tsr_launch_options *options = OPTIONS(launch, .queue = queues[i % 3]);

		OK(tsr_executable_launch(increment, i % 2 ? &b : &a, 1, i % 2 ? &a : &b, 1, options,
					 NULL));
	}
	push(gate.feed, 100);
	assert_int_equal(value_of(a), 130);
}

static void a_write_waits_for_earlier_readers_even_if_they_fail(void **state)
{
	struct tsr_executable *executable = load(gate_program);
	int32_t next = 9;

	for (int fails = 0; fails < 2; fails++) {
		struct tsr_feed *feed = new_feed(executable, TSR_INFEED, NULL);
		struct tsr_buffer *x = new_scalar(5);
		struct tsr_buffer *y = call(executable, x, OPTIONS(launch, .infeed = feed), NULL);
		struct tsr_event *written;

		OK(tsr_buffer_write(x, SCALAR(&next), NULL, &written));
		FAILS(tsr_event_wait(own_event(written), 5 * MILLISECOND), TSR_TIMED_OUT,
		      "going on");
		if (fails) {
			tsr_feed_close(feed);
		} else {
			push(feed, 1);
			assert_int_equal(value_of(y), 6);
		}
		OK(tsr_event_wait(written, TSR_FOREVER));
		assert_int_equal(value_of(x), 9);
	}
}

static void copies_and_other_queues_pass_a_blocked_launch(void **state)
{
	struct gate gate = close_gate(NULL);
	struct tsr_event *reads[20];
	int32_t values[20];

	for (int i = 0; i < 20; i++) {
		OK(tsr_buffer_read(gate.result, SCALAR(&values[i]), NULL, &reads[i]));
		assert_int_equal(value_of(new_scalar(i)), i);
	}
	assert_int_equal(value_of(call(load(increment_program), new_scalar(1),
				       OPTIONS(launch, .queue = new_queue(0)), NULL)),
			 2);
	assert_false(tsr_event_is_done(gate.done));
	push(gate.feed, 8);
	for (int i = 0; i < 20; i++) {
		OK(tsr_event_wait(own_event(reads[i]), TSR_FOREVER));
		assert_int_equal(values[i], 8);
	}
}

static void a_failure_reaches_what_depends_on_it_with_its_first_cause(void **state)
{
	struct tsr_executable *increment = load(increment_program);
	struct tsr_queue *other = new_queue(0), *follower = new_queue(0);
	struct tsr_buffer *good = new_scalar(1), *result = NULL;
	struct gate gate = close_gate(NULL);
	struct tsr_event *behind, *dependent, *following, *ready;
	struct tsr_buffer *derived =
		call(increment, gate.result, OPTIONS(launch, .queue = other), &dependent);
	int32_t value = 3;

	call(increment, good, NULL, &behind);
	OK(tsr_queue_after(follower, gate.done));
	call(increment, good, OPTIONS(launch, .queue = follower), &following);
	tsr_feed_close(gate.feed);
	FAILS(tsr_event_wait(dependent, TSR_FOREVER), TSR_END_OF_STREAM, "ran dry");
	FAILS(tsr_event_wait(following, TSR_FOREVER), TSR_END_OF_STREAM, "ran dry");
	FAILS(tsr_event_wait(behind, TSR_FOREVER), TSR_END_OF_STREAM, "earlier work");
	FAILS(tsr_buffer_read(derived, SCALAR(&value), NULL, NULL), TSR_END_OF_STREAM, "ran dry");
	FAILS(tsr_executable_launch(increment, &derived, 1, &result, 1, NULL, NULL),
	      TSR_END_OF_STREAM, "ran dry");
	OK(tsr_buffer_event(derived, &ready));
	FAILS(tsr_event_wait(own_event(ready), TSR_NO_WAIT), TSR_END_OF_STREAM, "ran dry");

	assert_int_equal(value_of(call(increment, good, NULL, NULL)), 2);
	OK(tsr_buffer_write(derived, SCALAR(&value), NULL, NULL));
	assert_int_equal(value_of(call(increment, derived, OPTIONS(launch, .queue = other), NULL)),
			 4);
}

static void an_endless_program_is_cancelled_and_its_queue_goes_on(void **state)
{
	struct tsr_executable *endless = load(endless_program);
	struct tsr_buffer *one = new_scalar(1), *zero = new_scalar(0);

	for (int i = 0; i < 10; i++) {
		struct tsr_event *done, *next;

		call(endless, one, NULL, &done);
		FAILS(tsr_event_wait(done, i % 2 * MILLISECOND), TSR_TIMED_OUT, "going on");
		tsr_event_cancel(done);
		call(endless, zero, NULL, &next);
		OK(tsr_event_wait(next, TSR_FOREVER));
		FAILS(tsr_event_wait(done, TSR_NO_WAIT), TSR_CANCELLED, "cancelled");
		tsr_event_cancel(next);
		OK(tsr_event_wait(next, TSR_NO_WAIT));
	}
}

static void cancelling_spares_earlier_work(void **state)
{
	struct gate gate = close_gate(NULL);
	struct tsr_event *later;

	call(load(increment_program), new_scalar(0), NULL, &later);
	tsr_event_cancel(later);
	push(gate.feed, 4);
	assert_int_equal(value_of(gate.result), 4);
	FAILS(tsr_event_wait(later, TSR_FOREVER), TSR_CANCELLED, "cancelled");
}

static void a_deadline_stops_a_launch(void **state)
{
	struct tsr_executable *endless = load(endless_program);
	struct tsr_buffer *one = new_scalar(1);
	const int64_t deadlines[] = { now_ns() + 20 * MILLISECOND, 1 };
	struct tsr_event *done;

	for (int i = 0; i < 2; i++) {
		call(endless, one, OPTIONS(launch, .deadline_ns = deadlines[i]), &done);
		FAILS(tsr_event_wait(done, TSR_FOREVER), TSR_TIMED_OUT, "deadline");
		assert_true(now_ns() >= deadlines[i]);
	}
	call(endless, new_scalar(0), OPTIONS(launch, .deadline_ns = INT64_MAX), &done);
	OK(tsr_event_wait(done, TSR_FOREVER));
}

static void a_low_priority_still_runs_beside_an_endless_program(void **state)
{
	struct tsr_queue *low;

	OK(tsr_queue_create(device, OPTIONS(queue, .priority = TSR_PRIORITY_LOW), &low));
	call(load(endless_program), new_scalar(1), NULL, NULL);
	assert_int_equal(value_of(call(load(increment_program), new_scalar(1),
				       OPTIONS(launch, .queue = low), NULL)),
			 2);
	tsr_queue_destroy(low);
}

static void a_bounded_queue_takes_no_feed_and_waits_on_the_host_for_other_queues(void **state)
{
	struct tsr_queue *bounded = new_queue(TSR_QUEUE_BOUNDED);
	struct tsr_executable *increment = load(increment_program), *fed = load(gate_program);
	struct tsr_buffer *x = new_buffer("s32[]"), *result = NULL;
	struct gate gate = close_gate(NULL);

	FAILS(tsr_executable_launch(fed, &x, 1, &result, 1,
				    OPTIONS(launch, .queue = bounded, .infeed = gate.feed), NULL),
	      TSR_INVALID, "not bounded");
	FAILS(tsr_executable_launch(increment, &gate.result, 1, &result, 1,
				    OPTIONS(launch, .queue = bounded, .flags = TSR_NONBLOCK), NULL),
	      TSR_TIMED_OUT, "bounded queue cannot wait");
	push(gate.feed, 4);
	assert_int_equal(
		value_of(call(increment, gate.result, OPTIONS(launch, .queue = bounded), NULL)), 5);
	assert_int_equal(value_of(call(increment, x, OPTIONS(launch, .queue = bounded), NULL)), 1);
}

static void a_full_queue_refuses_a_launch_that_must_not_block(void **state)
{
	const struct tsr_launch_options *options = OPTIONS(launch, .flags = TSR_NONBLOCK);
	struct tsr_executable *increment = load(increment_program);
	struct tsr_buffer *x = new_scalar(0);
	struct gate gate = close_gate(NULL);
	struct tsr_error *error;
	int taken = 0;

	while (!(error = tsr_executable_launch(increment, &x, 1, &x, 1, options, NULL)))
		taken++;
	FAILS(error, TSR_TIMED_OUT, "the queue is full");
	assert_in_range(taken, 64, 4096);
	push(gate.feed, 0);
	assert_int_equal(value_of(x), taken);
}

static void work_that_is_held_back_goes_when_its_outcome_is_wanted(void **state)
{
	const struct tsr_launch_options *more = OPTIONS(launch, .flags = TSR_MORE);
	struct tsr_executable *increment = load(increment_program);
	struct tsr_buffer *x = new_scalar(0);
	struct tsr_event *done;
	int fd;

	assert_int_equal(value_of(call(increment, x, more, NULL)), 1);
	call(increment, x, more, &done);
	OK(tsr_event_wait(done, TSR_FOREVER));
	call(increment, x, more, &done);
	OK(tsr_event_fd(done, &fd));
	assert_true(is_readable(fd, PATIENCE_MS));
}

static void launches_and_copies_complete_through_descriptors(void **state)
{
	const struct tsr_copy_options *nonblock = OPTIONS(copy, .flags = TSR_NONBLOCK);
	struct tsr_buffer *large = new_buffer("s32[262144]");
	int32_t *values = counting(MIB / 4), *copy = allocate(MIB), value = 0;
	struct gate gate = close_gate(NULL);
	struct tsr_event *events[4];
	int fds[4];

	OK(tsr_buffer_event(gate.result, &events[0]));
	OK(tsr_buffer_read(gate.result, SCALAR(&value), nonblock, &events[1]));
	OK(tsr_buffer_write(large, VECTOR(values, MIB / 4), nonblock, &events[2]));
	OK(tsr_buffer_read(large, VECTOR(copy, MIB / 4), nonblock, &events[3]));
	for (int i = 0; i < 4; i++)
		OK(tsr_event_fd(own_event(events[i]), &fds[i]));
	assert_true(is_readable(fds[3], PATIENCE_MS));
	OK(tsr_event_wait(events[3], TSR_NO_WAIT));
	assert_true(memcmp(copy, values, MIB) == 0);
	assert_false(is_readable(fds[0], 0) || is_readable(fds[1], 0));
	push(gate.feed, 6);
	for (int i = 0; i < 4; i++) {
		assert_true(is_readable(fds[i], PATIENCE_MS));
		OK(tsr_event_wait(events[i], TSR_NO_WAIT));
	}
	assert_int_equal(value, 6);
}

static void a_cancelled_copy_lets_go_of_its_memory(void **state)
{
	struct tsr_buffer *large = new_buffer("s32[2097152]");
	struct tsr_queue *queue = new_queue(0);
	int32_t *values = counting(2 * MIB);
	struct gate gate = close_gate(NULL);
	struct tsr_event *written;

	OK(tsr_queue_after(queue, gate.done));
	OK(tsr_buffer_write(large, VECTOR(values, 2 * MIB), OPTIONS(copy, .queue = queue),
			    &written));
	tsr_event_cancel(own_event(written));
	FAILS(tsr_event_wait(written, TSR_FOREVER), TSR_CANCELLED, "cancelled");
	destroy(values);
	values = counting(2 * MIB);
	OK(tsr_buffer_write(large, VECTOR(values, 2 * MIB), OPTIONS(copy, .queue = queue),
			    &written));
	OK(tsr_event_wait(own_event(written), TSR_FOREVER));
}

struct report {
	struct tsr_buffer *buffer;
	int32_t value;
	struct tsr_error *error;
	sem_t made;
};

/* It waits for a copy that another of the device's threads may have to serve. */
static void read_and_report(void *context, struct tsr_error *error)
{
	struct report *report = context;
	struct tsr_event *read = NULL;

	if (!error)
		error = tsr_buffer_read(report->buffer, SCALAR(&report->value), NULL, &read);
	report->error = error ? error : tsr_event_wait(read, TSR_FOREVER);
	tsr_event_destroy(read);
	sem_post(&report->made);
}

static void callbacks_get_the_outcome_and_may_use_the_device(void **state)
{
	struct gate gates[] = { close_gate(new_queue(0)), close_gate(new_queue(0)) };
	struct report reports[] = { { .buffer = gates[0].result }, { .buffer = gates[1].result } };

	for (int i = 0; i < 2; i++) {
		sem_init(&reports[i].made, 0, 0);
		OK(tsr_event_notify(gates[i].done, read_and_report, &reports[i]));
		destroy(gates[i].done);
	}
	push(gates[1].feed, 12);
	while (sem_wait(&reports[1].made))
		continue;
	OK(reports[1].error);
	assert_int_equal(reports[1].value, 12);
	tsr_feed_close(gates[0].feed);
	while (sem_wait(&reports[0].made))
		continue;
	FAILS(reports[0].error, TSR_END_OF_STREAM, "ran dry");
}

static void so_does_a_cancelled_write_of_a_scattered_part(void **state)
{
	struct tsr_buffer *wide = new_buffer("s32[4096,2049]");
	struct tsr_tensor part = { NULL, TSR_S32, 2, DIMS(4096, 2048), NULL };
	struct tsr_queue *queue = new_queue(0);
	struct gate gate = close_gate(NULL);

	/* The second time the copy's program is loaded already, so the upload has no head start. */
	for (int round = 0; round < 2; round++) {
		struct tsr_event *written;

		part.data = mmap(NULL, 32 * MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		OK(tsr_queue_after(queue, gate.done));
		OK(tsr_buffer_write(wide, &part, OPTIONS(copy, .queue = queue, .start = DIMS(0, 1)),
				    &written));
		tsr_event_cancel(own_event(written));
		FAILS(tsr_event_wait(written, TSR_FOREVER), TSR_CANCELLED, "cancelled");
		assert_int_equal(munmap(part.data, 32 * MIB), 0);
		wide = new_buffer("s32[4096,2049]");
	}
}

static void cancelling_a_copy_with_no_queue_spares_the_others(void **state)
{
	struct gate gate = close_gate(NULL);
	int32_t *values = allocate(4 * sizeof(*values));
	struct tsr_event *done[4];

	for (int i = 0; i < 4; i++) {
		OK(tsr_buffer_read(gate.result, SCALAR(values + i), NULL, &done[i]));
		own_event(done[i]);
	}
	tsr_event_cancel(done[0]);
	tsr_event_cancel(done[2]);
	tsr_event_cancel(done[3]);
	push(gate.feed, 7);
	OK(tsr_event_wait(done[1], TSR_FOREVER));
	assert_int_equal(values[1], 7);
	FAILS(tsr_event_wait(done[2], TSR_FOREVER), TSR_CANCELLED, "cancelled");
	FAILS(tsr_event_wait(done[3], TSR_FOREVER), TSR_CANCELLED, "cancelled");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(work_on_a_buffer_keeps_its_order_across_queues),
		TEST(a_write_waits_for_earlier_readers_even_if_they_fail),
		TEST(copies_and_other_queues_pass_a_blocked_launch),
		TEST(a_failure_reaches_what_depends_on_it_with_its_first_cause),
		TEST(an_endless_program_is_cancelled_and_its_queue_goes_on),
		TEST(cancelling_spares_earlier_work),
		TEST(a_deadline_stops_a_launch),
		TEST(a_low_priority_still_runs_beside_an_endless_program),
		TEST(a_bounded_queue_takes_no_feed_and_waits_on_the_host_for_other_queues),
		TEST(a_full_queue_refuses_a_launch_that_must_not_block),
		TEST(work_that_is_held_back_goes_when_its_outcome_is_wanted),
		TEST(launches_and_copies_complete_through_descriptors),
		TEST(a_cancelled_copy_lets_go_of_its_memory),
		TEST(so_does_a_cancelled_write_of_a_scattered_part),
		TEST(callbacks_get_the_outcome_and_may_use_the_device),
		TEST(cancelling_a_copy_with_no_queue_spares_the_others),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
