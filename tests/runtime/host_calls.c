// SPDX-License-Identifier: MIT
/* Sends and recvs, served by the caller's functions. */
#include <unistd.h>

#include "fixture.h"

#define LENGTH 300000 /* of a tensor that is larger than its ring */

/* clang-format off */
static const char round_trip_program[] =
	"!t = !stablehlo.token\n"
	"!v = tensor<300000xi32>\n"
	"func.func @main(%x: !v) -> !v {\n"
	"  %t0 = stablehlo.after_all : !t\n"
	"  %t1 = " SEND("%x", "!v", "%t0", 1)
	"  %y:2 = " RECV("!v", "%t1", 2)
	"  return %y#0 : !v\n"
	"}\n";

static const char chatty_program[] =
	"!t = !stablehlo.token\n"
	"!s = tensor<i32>\n"
	"func.func @main(%x: !s) -> !s {\n"
	"  %t0 = stablehlo.after_all : !t\n"
	"  %t1 = " SEND("%x", "!s", "%t0", 1)
	"  %t2 = " SEND("%x", "!s", "%t1", 2)
	"  %t3 = " SEND("%x", "!s", "%t2", 1)
	"  %a:2 = " RECV("!s", "%t3", 3)
	"  %b:2 = " RECV("!s", "%a#1", 3)
	"  %t4 = " SEND("%b#0", "!s", "%b#1", 2)
	"  %t5 = " SEND("%a#0", "!s", "%t4", 1)
	"  return %b#0 : !s\n"
	"}\n";
/* clang-format on */

static char diary[32];
static char failing_call;

static struct tsr_error *keep(void *store, const struct tsr_tensor *tensors, size_t count)
{
	memcpy(store, tensors[0].data, tensors[0].dims[0] * sizeof(int32_t));
	return NULL;
}

static struct tsr_error *give_doubled(void *store, const struct tsr_tensor *tensors, size_t count)
{
	for (int64_t i = 0; i < tensors[0].dims[0]; i++)
		((int32_t *)tensors[0].data)[i] = 2 * ((int32_t *)store)[i];
	return NULL;
}

static void items_larger_than_the_ring_go_to_the_host_and_back(void **state)
{
	int32_t *store = allocate(LENGTH * sizeof(*store)), *values = counting(LENGTH);
	struct tsr_host_call calls[] = { { 1, keep, store }, { 2, give_doubled, store } };
	struct tsr_executable *executable = load(round_trip_program);
	struct tsr_buffer *x;
	size_t wrong = 0;

	OK(tsr_buffer_from_tensor(device, VECTOR(values, LENGTH), &x));
	own_buffer(x);
	for (int i = 0; i < 3; i++) {
		struct tsr_event *done;

		x = call(executable, x, OPTIONS(launch, .host_calls = calls, .host_call_count = 2),
			 &done);
		OK(tsr_event_wait(done, TSR_FOREVER));
	}
	OK(tsr_buffer_read(x, VECTOR(values, LENGTH), NULL, NULL));
	for (int i = 0; i < LENGTH; i++)
		wrong += values[i] != 8 * i;
	assert_int_equal(wrong, 0);
}

/* Writes down its letter and the value. A recv's value is how much had been written by then. */
static struct tsr_error *note(void *context, const struct tsr_tensor *tensors, size_t count)
{
	char letter = *(char *)context;
	int32_t *value = tensors[0].data;
	size_t length = strlen(diary);

	usleep(1000);
	if (letter == failing_call)
		return tsr_error_create(TSR_NOT_FOUND, "%c gave up", letter);
	if (letter == 'r')
		*value = (int32_t)length;
	diary[length] = letter;
	diary[length + 1] = (char)('0' + *value);
	return NULL;
}

static const struct tsr_host_call notes[] = { { 1, note, "a" },
					      { 2, note, "b" },
					      { 3, note, "r" } };

static struct tsr_event *chat(char fails, struct tsr_buffer **result)
{
	struct tsr_event *done;

	memset(diary, 0, sizeof(diary));
	failing_call = fails;
	*result = call(load(chatty_program), new_scalar(5),
		       OPTIONS(launch, .host_calls = notes, .host_call_count = 3), &done);
	return done;
}

static void calls_keep_the_order_of_the_program_and_end_before_its_event(void **state)
{
	for (int i = 0; i < 5; i++) {
		struct tsr_buffer *result;

		OK(tsr_event_wait(chat(0, &result), TSR_FOREVER));
		assert_string_equal(diary, "a5b5a5r6r8b8a6");
		assert_int_equal(value_of(result), 8);
	}
}

static void the_error_of_a_call_becomes_that_of_the_launch(void **state)
{
	struct tsr_buffer *result;
	int32_t value;

	FAILS(tsr_event_wait(chat('b', &result), TSR_FOREVER), TSR_NOT_FOUND,
	      "the send on channel 2: b gave up");
	FAILS(tsr_event_wait(chat('r', &result), TSR_FOREVER), TSR_NOT_FOUND,
	      "the recv on channel 3: r gave up");
	FAILS(tsr_buffer_read(result, SCALAR(&value), NULL, NULL), TSR_NOT_FOUND, "r gave up");
	OK(tsr_event_wait(chat(0, &result), TSR_FOREVER));
}

static void a_channel_with_no_function_is_refused(void **state)
{
	struct tsr_buffer *x = new_scalar(0), *y = NULL;

	FAILS(tsr_executable_launch(load(chatty_program), &x, 1, &y, 1,
				    OPTIONS(launch, .host_calls = notes, .host_call_count = 2),
				    NULL),
	      TSR_INVALID, "a recv on channel 3");
}

static void no_call_is_made_for_a_launch_that_never_starts(void **state)
{
	struct gate gate = close_gate(NULL);
	struct tsr_buffer *result;
	struct tsr_event *done = chat(0, &result);

	tsr_event_cancel(gate.done);
	FAILS(tsr_event_wait(done, TSR_FOREVER), TSR_CANCELLED, "cancelled");
	assert_string_equal(diary, "");
	chat(0, &result);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(items_larger_than_the_ring_go_to_the_host_and_back),
		TEST(calls_keep_the_order_of_the_program_and_end_before_its_event),
		TEST(the_error_of_a_call_becomes_that_of_the_launch),
		TEST(a_channel_with_no_function_is_refused),
		TEST(no_call_is_made_for_a_launch_that_never_starts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
