// SPDX-License-Identifier: MIT
/* Infeeds, outfeeds, and the feeders under a coordinator. */
#include <pthread.h>
#include <unistd.h>

#include "fixture.h"

static const char tuple_program[] =
	"!t = !stablehlo.token\n"
	"!m = tensor<700x500xi32>\n"
	"func.func @main() {\n"
	"  %t = stablehlo.after_all : !t\n"
	"  %in:3 = \"stablehlo.infeed\"(%t) : (!t) -> (tensor<3xui8>, !m, !t)\n"
	"  %out = \"stablehlo.outfeed\"(%in#1, %in#0, %in#2) : (!m, tensor<3xui8>, !t) -> !t\n"
	"  return\n"
	"}\n";

static const char two_types_program[] =
	"!t = !stablehlo.token\n"
	"func.func @main(%x: tensor<i32>) -> tensor<i32> {\n"
	"  %t = stablehlo.after_all : !t\n"
	"  %a:2 = \"stablehlo.infeed\"(%t) : (!t) -> (tensor<i32>, !t)\n"
	"  %b:2 = \"stablehlo.infeed\"(%a#1) : (!t) -> (tensor<1xi32>, !t)\n"
	"  %c = stablehlo.reshape %b#0 : (tensor<1xi32>) -> tensor<i32>\n"
	"  %y = stablehlo.subtract %a#0, %c : tensor<i32>\n"
	"  return %y : tensor<i32>\n"
	"}\n";

struct echo {
	struct tsr_executable *executable;
	struct tsr_feed *in, *out;
	struct tsr_buffer *count;
	struct tsr_event *done;
};

static void relaunch(struct echo *echo)
{
	echo->count = call(echo->executable, new_scalar(1000),
			   OPTIONS(launch, .infeed = echo->in, .outfeed = echo->out), &echo->done);
}

static struct echo start_echo(uint32_t depth)
{
	struct echo echo = { .executable = load(echo_program) };

	echo.in = new_feed(echo.executable, TSR_INFEED, OPTIONS(feed, .depth = depth));
	echo.out = new_feed(echo.executable, TSR_OUTFEED, OPTIONS(feed, .depth = depth));
	relaunch(&echo);
	return echo;
}

static void items_go_round_and_the_program_sees_the_end(void **state)
{
	struct echo echo = start_echo(3);
	int32_t value;

	for (int i = 0; i < 100; i += 2) {
		push(echo.in, i);
		push(echo.in, i + 1);
		assert_int_equal(pop(echo.out), 1000 + i);
		assert_int_equal(pop(echo.out), 1001 + i);
	}
	push(echo.in, 0);
	tsr_feed_close(echo.in);
	assert_int_equal(value_of(echo.count), 101);
	assert_int_equal(pop(echo.out), 1000);
	FAILS(tsr_feed_pop(echo.out, SCALAR(&value), 1, TSR_FOREVER), TSR_END_OF_STREAM,
	      "launch has ended");
	FAILS(tsr_feed_push(echo.in, SCALAR(&value), 1, TSR_FOREVER), TSR_END_OF_STREAM, "closed");
}

static void a_tuple_of_views_goes_through_the_layouts_that_the_compiler_chose(void **state)
{
	struct tsr_executable *executable = load(tuple_program);
	struct tsr_feed *in = new_feed(executable, TSR_INFEED, NULL);
	struct tsr_feed *out = new_feed(executable, TSR_OUTFEED, NULL);
	int32_t *matrix = counting(700 * 500), *copy = allocate(700 * 500 * sizeof(*copy));
	uint8_t bytes[3] = { 1, 2, 3 }, reversed[3];
	struct tsr_tensor sent[] = { { bytes + 2, TSR_U8, 1, DIMS(3), DIMS(-1) },
				     { matrix, TSR_S32, 2, DIMS(700, 500), NULL } };
	struct tsr_tensor got[] = { { copy, TSR_S32, 2, DIMS(700, 500), NULL },
				    { reversed, TSR_U8, 1, DIMS(3), NULL } };

	assert_int_equal(tsr_feed_tensor_count(in), 2);
	assert_int_equal(tsr_shape_rank(tsr_feed_shape(in, 1)), 2);
	FAILS(tsr_feed_push(in, sent, 1, TSR_FOREVER), TSR_INVALID, "has 2 tensors, not 1");
	FAILS(tsr_feed_push(in, got, 2, TSR_FOREVER), TSR_INVALID,
	      "tensor 0 of the item is s32[700,500], but the infeed's is u8[3]");
	FAILS(tsr_feed_push(out, got, 2, TSR_FOREVER), TSR_INVALID, "cannot push");
	OK(tsr_executable_launch(executable, NULL, 0, NULL, 0,
				 OPTIONS(launch, .infeed = in, .outfeed = out), NULL));
	OK(tsr_feed_push(in, sent, 2, TSR_FOREVER));
	OK(tsr_feed_pop(out, got, 2, TSR_FOREVER));
	assert_true(memcmp(copy, matrix, 700 * 500 * sizeof(*copy)) == 0);
	assert_memory_equal(reversed, "\3\2\1", 3);
}

static void each_type_of_item_needs_a_feed_of_its_own(void **state)
{
	struct tsr_executable *executable = load(two_types_program);
	struct tsr_feed *first = new_feed(executable, TSR_INFEED, NULL), *none;
	struct tsr_feed *second = new_feed(executable, TSR_INFEED, OPTIONS(feed, .index = 1));
	struct tsr_buffer *x = new_scalar(0), *y = NULL;
	int32_t value = 3;

	FAILS(tsr_feed_create(executable, TSR_OUTFEED, NULL, &none), TSR_NOT_FOUND, "no outfeed");
	FAILS(tsr_executable_launch(executable, &x, 1, &y, 1, OPTIONS(launch, .infeed = first),
				    NULL),
	      TSR_INVALID, "an infeed of (s32[1])");
	y = call(executable, x,
		 OPTIONS(launch, .infeed = first, .other_feeds = &second, .other_feed_count = 1),
		 NULL);
	push(first, 10);
	OK(tsr_feed_push(second, VECTOR(&value, 1), 1, TSR_FOREVER));
	assert_int_equal(value_of(y), 7);
}

static void an_infeed_that_runs_dry_says_so_and_where(void **state)
{
	struct gate gate = close_gate(NULL);

	tsr_feed_close(gate.feed);
	FAILS(tsr_event_wait(gate.done, TSR_FOREVER), TSR_END_OF_STREAM, "the infeed ran dry");
	FAILS(tsr_event_wait(gate.done, TSR_NO_WAIT), TSR_END_OF_STREAM, "program:3:");
}

static void closing_an_outfeed_ends_the_program_that_writes_it(void **state)
{
	struct echo echo = start_echo(2);

	tsr_feed_close(echo.out);
	push(echo.in, 1);
	FAILS(tsr_event_wait(echo.done, TSR_FOREVER), TSR_END_OF_STREAM, "the outfeed was closed");
}

static void a_full_feed_pushes_back_and_keeps_its_items_from_launch_to_launch(void **state)
{
	struct tsr_executable *gate = load(gate_program);
	struct tsr_feed *feed = new_feed(gate, TSR_INFEED, OPTIONS(feed, .depth = 3));
	struct tsr_buffer *zero = new_scalar(0), *results[3];
	int32_t value = 99;

	for (int i = 0; i < 3; i++)
		push(feed, i);
	FAILS(tsr_feed_push(feed, SCALAR(&value), 1, TSR_NO_WAIT), TSR_TIMED_OUT, "still full");
	FAILS(tsr_feed_push(feed, SCALAR(&value), 1, MILLISECOND), TSR_TIMED_OUT, "still full");
	for (int i = 0; i < 3; i++)
		results[i] = call(i ? gate : load(gate_program), zero,
				  OPTIONS(launch, .infeed = feed, .queue = new_queue(0)), NULL);
	for (int i = 0; i < 3; i++)
		assert_int_equal(value_of(results[i]), i);
}

static void a_feed_serves_a_new_launch_after_one_has_failed(void **state)
{
	struct echo echo = start_echo(2);
	int32_t value;

	push(echo.in, 1);
	assert_int_equal(pop(echo.out), 1001);
	tsr_event_cancel(echo.done);
	FAILS(tsr_feed_pop(echo.out, SCALAR(&value), 1, TSR_FOREVER), TSR_CANCELLED, "cancelled");
	push(echo.in, 2);
	relaunch(&echo);
	assert_int_equal(pop(echo.out), 1002);
}

static void *push_until_refused(void *feed)
{
	struct tsr_error *error;
	int32_t value = 1;

	while (!(error = tsr_feed_push(feed, SCALAR(&value), 1, TSR_FOREVER)))
		continue;
	return error;
}

static struct tsr_error *join(pthread_t thread)
{
	void *error;

	assert_int_equal(pthread_join(thread, &error), 0);
	return error;
}

static void blocked_feeders_learn_that_the_launch_has_ended_or_failed(void **state)
{
	struct tsr_executable *gate = load(gate_program);
	struct tsr_feed *feed = new_feed(gate, TSR_INFEED, OPTIONS(feed, .depth = 1));
	struct echo echo = start_echo(1);
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, push_until_refused, i ? echo.in : feed);
	usleep(10000);
	call(gate, new_scalar(0), OPTIONS(launch, .infeed = feed, .queue = new_queue(0)), NULL);
	FAILS(join(threads[0]), TSR_END_OF_STREAM, "launch has ended");
	tsr_event_cancel(echo.done);
	FAILS(join(threads[1]), TSR_CANCELLED, "cancelled");
	FAILS(join(threads[2]), TSR_CANCELLED, "cancelled");
}

static void a_persistent_feed_waits_for_more_launches_until_it_is_closed(void **state)
{
	struct tsr_executable *gate = load(gate_program);
	struct tsr_feed *feed =
		new_feed(gate, TSR_INFEED, OPTIONS(feed, .flags = TSR_FEED_PERSISTENT, .depth = 1));
	struct tsr_buffer *x = new_scalar(0);
	pthread_t threads[2];

	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, push_until_refused, feed);
	for (int i = 1; i <= 20; i++) {
		x = call(gate, x, OPTIONS(launch, .infeed = feed), NULL);
		assert_int_equal(value_of(x), i);
	}
	tsr_feed_close(feed);
	for (int i = 0; i < 2; i++)
		FAILS(join(threads[i]), TSR_END_OF_STREAM, "has been closed");
}

static void slots_are_filled_and_read_in_place(void **state)
{
	struct echo echo = start_echo(2);
	void *slot, *other;

	for (int i = 0; i < 5; i++) {
		OK(tsr_feed_acquire(echo.in, &slot, 1, TSR_FOREVER));
		FAILS(tsr_feed_acquire(echo.in, &other, 1, MILLISECOND), TSR_TIMED_OUT, "its turn");
		*(int32_t *)slot = i;
		if (i == 4)
			tsr_feed_close(echo.in);
		tsr_feed_commit(echo.in);
		OK(tsr_feed_acquire(echo.out, &slot, 1, TSR_FOREVER));
		assert_int_equal(*(int32_t *)slot, 1000 + i);
		tsr_feed_commit(echo.out);
	}
	assert_int_equal(value_of(echo.count), 5);
}

static void a_descriptor_tells_when_to_try_again(void **state)
{
	struct echo echo = start_echo(1);
	int32_t value;
	int fd;

	OK(tsr_feed_fd(echo.out, &fd));
	assert_true(is_readable(fd, 0));
	for (int i = 0; i < 10; i++) {
		FAILS(tsr_feed_pop(echo.out, SCALAR(&value), 1, TSR_NO_WAIT), TSR_TIMED_OUT,
		      "empty");
		assert_false(is_readable(fd, 1));
		push(echo.in, i);
		assert_true(is_readable(fd, PATIENCE_MS));
		OK(tsr_feed_pop(echo.out, SCALAR(&value), 1, TSR_NO_WAIT));
		assert_int_equal(value, 1000 + i);
	}
	FAILS(tsr_feed_pop(echo.out, SCALAR(&value), 1, TSR_NO_WAIT), TSR_TIMED_OUT, "empty");
	tsr_feed_close(echo.in);
	assert_true(is_readable(fd, PATIENCE_MS));
	FAILS(tsr_feed_pop(echo.out, SCALAR(&value), 1, TSR_NO_WAIT), TSR_END_OF_STREAM, "ended");
}

struct plan {
	uint64_t last;
	enum tsr_code then;
};

static struct tsr_error *make_number(void *context, uint64_t index, const struct tsr_tensor *item,
				     size_t count)
{
	const struct plan *plan = context;

	if (index > plan->last)
		return tsr_error_create(plan->then, "no item after %d", (int)plan->last);
	if (index % 37 == 0)
		usleep(500);
	*(int32_t *)item[0].data = (int32_t)index;
	return NULL;
}

static void feeders_push_in_order_and_end_the_stream(void **state)
{
	struct plan plan = { 299, TSR_END_OF_STREAM };
	struct tsr_coordinator *coordinator;
	struct echo echo = start_echo(8);
	int fd;

	OK(tsr_coordinator_create(&coordinator));
	FAILS(tsr_coordinator_feed(coordinator, echo.out, 1, make_number, &plan), TSR_INVALID,
	      "outfeed");
	OK(tsr_coordinator_feed(coordinator, echo.in, 4, make_number, &plan));
	for (int i = 0; i < 300; i++)
		assert_int_equal(pop(echo.out), 1000 + i);
	OK(tsr_coordinator_join(coordinator, TSR_FOREVER));
	assert_int_equal(value_of(echo.count), 300);
	OK(tsr_feed_fd(echo.in, &fd));
	tsr_coordinator_destroy(coordinator);
	assert_true(is_readable(fd, 0));
}

static void the_first_error_stops_every_feeder(void **state)
{
	struct plan endless = { UINT64_MAX, TSR_OK }, faulty = { 2, TSR_NOT_FOUND };
	struct tsr_executable *gate = load(gate_program);
	struct tsr_coordinator *coordinator;

	OK(tsr_coordinator_create(&coordinator));
	OK(tsr_coordinator_feed(coordinator, new_feed(gate, TSR_INFEED, OPTIONS(feed, .depth = 2)),
				3, make_number, &endless));
	FAILS(tsr_coordinator_join(coordinator, MILLISECOND), TSR_TIMED_OUT, "3 feeders");
	assert_false(tsr_coordinator_is_stopping(coordinator));
	OK(tsr_coordinator_feed(coordinator, new_feed(gate, TSR_INFEED, NULL), 2, make_number,
				&faulty));
	FAILS(tsr_coordinator_join(coordinator, TSR_FOREVER), TSR_NOT_FOUND, "no item after 2");
	tsr_coordinator_stop(coordinator, tsr_error_create(TSR_CANCELLED, "later"));
	FAILS(tsr_coordinator_join(coordinator, TSR_NO_WAIT), TSR_NOT_FOUND, "no item after 2");
	tsr_coordinator_destroy(coordinator);
}

static void feeders_stop_when_asked_or_when_their_launch_fails(void **state)
{
	struct plan endless = { UINT64_MAX, TSR_OK };

	for (int fails = 0; fails < 2; fails++) {
		struct tsr_coordinator *coordinator;
		struct echo echo = start_echo(2);

		OK(tsr_coordinator_create(&coordinator));
		OK(tsr_coordinator_feed(coordinator, echo.in, 2, make_number, &endless));
		assert_int_equal(pop(echo.out), 1000);
		if (!fails)
			tsr_coordinator_stop(coordinator, NULL);
		tsr_event_cancel(echo.done);
		FAILS(tsr_coordinator_join(coordinator, TSR_FOREVER),
		      fails ? TSR_CANCELLED : TSR_OK, "");
		assert_true(tsr_coordinator_is_stopping(coordinator));
		destroy(echo.in);
		tsr_coordinator_destroy(coordinator);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(items_go_round_and_the_program_sees_the_end),
		TEST(a_tuple_of_views_goes_through_the_layouts_that_the_compiler_chose),
		TEST(each_type_of_item_needs_a_feed_of_its_own),
		TEST(an_infeed_that_runs_dry_says_so_and_where),
		TEST(closing_an_outfeed_ends_the_program_that_writes_it),
		TEST(a_full_feed_pushes_back_and_keeps_its_items_from_launch_to_launch),
		TEST(a_feed_serves_a_new_launch_after_one_has_failed),
		TEST(blocked_feeders_learn_that_the_launch_has_ended_or_failed),
		TEST(a_persistent_feed_waits_for_more_launches_until_it_is_closed),
		TEST(slots_are_filled_and_read_in_place),
		TEST(a_descriptor_tells_when_to_try_again),
		TEST(feeders_push_in_order_and_end_the_stream),
		TEST(the_first_error_stops_every_feeder),
		TEST(feeders_stop_when_asked_or_when_their_launch_fails),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
