// SPDX-License-Identifier: MIT
/* Choosing and opening a device, its options, and its memory. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "fixture.h"
#include "own_threads.h"

static void the_open_device_is_listed_and_embedded_comes_last(void **state)
{
	const char *wanted = getenv("TESSERA_DEVICE");
	bool found = false;
	size_t count = 0;
	char **names;

	OK(tsr_device_list(&names));
	for (; names[count]; count++)
		found |= strcmp(names[count], tsr_device_info(device)->name) == 0;
	assert_true(found);
	assert_string_equal(names[count - 1], "embedded");
	assert_string_equal(tsr_device_info(device)->name, wanted ? wanted : names[0]);
	free(names);
}

static void an_unknown_name_gets_the_known_ones(void **state)
{
	struct tsr_device *other;

	FAILS(tsr_device_open("accel99", NULL, &other), TSR_NOT_FOUND, "embedded");
	FAILS(tsr_device_open("../null", NULL, &other), TSR_NOT_FOUND, "\"../null\"");
}

static void bad_options_are_refused(void **state)
{
	struct tsr_device_options unsized = { .threads = 1 };
	struct tsr_device *other;
	struct tsr_queue *queue;

	FAILS(tsr_device_open(NULL, &unsized, &other), TSR_INVALID, "sizeof");
	FAILS(tsr_device_open(NULL, OPTIONS(device, .cpus = (int[]){ -1 }, .cpu_count = 1), &other),
	      TSR_INVALID, "cpus has -1");
	FAILS(tsr_queue_create(device, OPTIONS(queue, .flags = 1 << 20), &queue), TSR_UNSUPPORTED,
	      "0x100000");
	FAILS(tsr_queue_create(device, OPTIONS(queue, .priority = 7), &queue), TSR_INVALID,
	      "priority is 7");
}

static void it_works_with_one_thread_that_never_spins(void **state)
{
	reopen_device(OPTIONS(device, .threads = 1, .spin_ns = TSR_NO_SPIN));
	for (int i = 0; i < 20; i++) {
		struct gate gate = close_gate(NULL);

		push(gate.feed, i);
		assert_int_equal(value_of(gate.result), i);
	}
}

static void running_out_of_memory_gives_the_numbers_and_does_no_harm(void **state)
{
	struct tsr_buffer *held, *more;
	struct tsr_shape *shape, *huge;

	reopen_device(OPTIONS(device, .memory_limit = 16 * MIB));
	held = new_buffer("u8[10485760]");
	OK(tsr_shape_parse("u8[8388608]", &shape));
	OK(tsr_shape_parse("f32[1000000,1000000,1000]", &huge));
	FAILS(tsr_buffer_create(device, shape, &more), TSR_NO_MEMORY,
	      "8 MiB (8388608 bytes) asked for, with 10 MiB held and 6 MiB free of 16 MiB");
	FAILS(tsr_buffer_create(device, huge, &more), TSR_NO_MEMORY, "4000000000000000 bytes");
	assert_int_equal(value_of(call(load(increment_program), new_scalar(1), NULL, NULL)), 2);
	destroy(held);
	OK(tsr_buffer_create(device, shape, &more));
	own_buffer(more);
	tsr_shape_destroy(shape);
	tsr_shape_destroy(huge);
}

static void *push_soon(void *feed)
{
	int32_t value = 0;

	usleep(20000);
	return tsr_feed_push(feed, SCALAR(&value), 1, TSR_FOREVER);
}

static void a_full_device_waits_for_memory_that_is_about_to_be_freed(void **state)
{
	struct tsr_buffer *doomed;
	struct tsr_event *written;
	struct tsr_queue *queue;
	static int32_t value;
	struct gate gate;
	pthread_t opener;
	void *error;

	reopen_device(OPTIONS(device, .memory_limit = 2 * MIB));
	gate = close_gate(NULL);
	queue = new_queue(0);
	doomed = new_buffer("s32[300000]");
	OK(tsr_queue_after(queue, gate.done));
	OK(tsr_buffer_write(doomed, VECTOR(&value, 1),
			    OPTIONS(copy, .queue = queue, .start = DIMS(0)), &written));
	own_event(written);
	destroy(doomed);
	pthread_create(&opener, NULL, push_soon, gate.feed);
	new_buffer("s32[300000]");
	pthread_join(opener, &error);
	OK(error);
}

static void small_buffers_of_random_sizes_never_overlap_and_all_memory_returns(void **state)
{
	enum {
		SLOTS = 40,
		LONGEST = 60000
	};
	int32_t *source = counting(LONGEST + SLOTS), *copy = allocate(LONGEST * sizeof(*copy));
	struct tsr_buffer *buffers[SLOTS] = { 0 };
	unsigned int seed = 1;

	for (int round = 0; round < 400 + SLOTS; round++) {
		int slot = round < 400 ? rand_r(&seed) % SLOTS : round - 400;
		int64_t count = 1 + rand_r(&seed) % (LONGEST >> rand_r(&seed) % 12);

		if (buffers[slot]) {
			int64_t length = tsr_shape_dims(tsr_buffer_shape(buffers[slot]))[0];

			OK(tsr_buffer_read(buffers[slot], VECTOR(copy, length), NULL, NULL));
			assert_true(memcmp(copy, source + slot, length * sizeof(*copy)) == 0);
			tsr_buffer_destroy(buffers[slot]);
		}
		if (round < 400)
			OK(tsr_buffer_from_tensor(device, VECTOR(source + slot, count),
						  &buffers[slot]));
	}
	assert_int_equal(stats().memory_used, 0);
	assert_in_range(stats().memory_reserved, stats().memory_peak, 8 * MIB);
}

static void ever_larger_buffers_do_not_pile_up(void **state)
{
	for (int64_t size = MIB; size < 16 * MIB; size += size / 8) {
		char shape[32];

		snprintf(shape, sizeof(shape), "u8[%lld]", (long long)size);
		destroy(new_buffer(shape));
	}
	assert_true(stats().memory_reserved <= 2 * stats().memory_peak);
}

static void objects_of_two_open_devices_do_not_mix(void **state)
{
	struct tsr_buffer *foreign, *result = NULL;
	struct tsr_device *other;
	int32_t value = 1;

	OK(tsr_device_open(NULL, NULL, &other));
	OK(tsr_buffer_from_tensor(other, SCALAR(&value), &foreign));
	tsr_device_close(other);
	own_buffer(foreign);
	FAILS(tsr_executable_launch(load(increment_program), &foreign, 1, &result, 1, NULL, NULL),
	      TSR_INVALID, "argument 0 belongs to another open device");
	FAILS(tsr_buffer_write(foreign, SCALAR(&value), OPTIONS(copy, .queue = new_queue(0)), NULL),
	      TSR_INVALID, "the queue belongs to another");
}

/* Returns whether the thread is one of the library's, which must then block the usual signals. */
static bool check_thread(pid_t thread)
{
	const unsigned long long usual = 1ull << (SIGINT - 1) | 1ull << (SIGTERM - 1) |
					 1ull << (SIGALRM - 1) | 1ull << (SIGUSR1 - 1);
	char path[64], line[256];
	bool ours = false;
	FILE *status;

	snprintf(path, sizeof(path), "/proc/self/task/%d/status", thread);
	status = fopen(path, "r");
	while (status && fgets(line, sizeof(line), status)) {
		ours |= strncmp(line, "Name:\ttsr-", 10) == 0;
		if (ours && strncmp(line, "SigBlk:", 7) == 0)
			assert_int_equal(strtoull(line + 7, NULL, 16) & usual, usual);
	}
	if (status)
		fclose(status);
	return ours;
}

static void signal_pipe(void *fd, struct tsr_error *error)
{
	tsr_error_destroy(error);
	close(*(int *)fd);
}

static void its_threads_block_signals(void **state)
{
	struct gate gate = close_gate(NULL);
	int fd, ends[2];
	char byte;

	assert_int_equal(pipe(ends), 0);
	OK(tsr_event_fd(gate.done, &fd));
	OK(tsr_event_notify(gate.done, signal_pipe, &ends[1]));
	push(gate.feed, 1);
	assert_true(is_readable(fd, PATIENCE_MS));
	assert_int_equal(read(ends[0], &byte, 1), 0);
	close(ends[0]);
	assert_true(count_threads_that(check_thread) >= 2);
}

/* A launch that waited would get the memory, since waiting sends the write that is held back. */
static void a_launch_that_must_not_block_does_not_wait_for_memory_to_convert_into(void **state)
{
	struct tsr_executable *taker;
	struct tsr_buffer *arg, *doomed;
	struct tsr_event *written;
	static int32_t value;

	reopen_device(OPTIONS(device, .memory_limit = 3 * MIB));
	taker = load("func.func @main(%m: tensor<600x500xi32>) { return }");
	arg = new_buffer("s32[600,500]{0,1}");
	doomed = new_buffer("s32[300000]");
	OK(tsr_buffer_write(
		doomed, VECTOR(&value, 1),
		OPTIONS(copy, .flags = TSR_MORE, .queue = new_queue(0), .start = DIMS(0)),
		&written));
	own_event(written);
	destroy(doomed);
	FAILS(tsr_executable_launch(taker, &arg, 1, NULL, 0, OPTIONS(launch, .flags = TSR_NONBLOCK),
				    NULL),
	      TSR_NO_MEMORY, "out of memory");
	OK(tsr_executable_launch(taker, &arg, 1, NULL, 0, NULL, NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_open_device_is_listed_and_embedded_comes_last),
		TEST(an_unknown_name_gets_the_known_ones),
		TEST(bad_options_are_refused),
		TEST(it_works_with_one_thread_that_never_spins),
		TEST(running_out_of_memory_gives_the_numbers_and_does_no_harm),
		TEST(a_full_device_waits_for_memory_that_is_about_to_be_freed),
		TEST(a_launch_that_must_not_block_does_not_wait_for_memory_to_convert_into),
		TEST(small_buffers_of_random_sizes_never_overlap_and_all_memory_returns),
		TEST(ever_larger_buffers_do_not_pile_up),
		TEST(objects_of_two_open_devices_do_not_mix),
		TEST(its_threads_block_signals),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
