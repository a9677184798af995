// SPDX-License-Identifier: MIT
/* The host port's threads: no wake-up is lost and no slice runs twice, however they are set up. */
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "ports/host/embedded.h"
#include "ports/host/futex.h"

#define CALLERS 4
#define ROUNDS 500
#define DEPTH 8
#define PATIENCE_NS (60ull * TSR_HOST_SECOND)

struct tally {
	struct tsr_embedded_hook hook;
	atomic_uint sum;
	atomic_bool wrong_rounding;
};

struct caller {
	struct tsr_hw_timeline timeline __attribute__((aligned(TSR_HW_TIMELINE_SIZE)));
	char rest_of_timeline[TSR_HW_TIMELINE_SIZE];
	struct tsr_embedded *device;
	uint32_t queue;
	uint64_t submitted;
	bool failed;
};

static void add_slice(const struct tsr_embedded_hook *hook, uint32_t slice)
{
	struct tally *tally = (struct tally *)hook;
	volatile float one = 1;

	atomic_fetch_add(&tally->sum, slice + 1);
	if (one + 0x1p-30f != 1)
		atomic_store(&tally->wrong_rounding, true);
}

static struct tsr_embedded *open_device(unsigned int threads, int64_t spin_ns)
{
	struct tsr_host_options options = { .threads = threads, .spin_ns = spin_ns };
	struct tsr_hw_command create = { .op = TSR_HW_OP_CREATE_CONTEXT };
	struct tsr_embedded *device;

	assert_int_equal(tsr_embedded_create(&options, &device), 0);
	assert_int_equal(tsr_embedded_request(device, &create).status, TSR_HW_OK);
	return device;
}

static void open_queue(struct caller *caller, struct tsr_embedded *device, uint32_t queue)
{
	struct tsr_hw_segment segment = { (uintptr_t)&caller->timeline, TSR_HW_TIMELINE_SIZE };
	const struct tsr_hw_command requests[] = {
		{ .op = TSR_HW_OP_BIND,
		  .bind = { queue + 1, 1, (uintptr_t)&segment, segment.length } },
		{ .op = TSR_HW_OP_CREATE_QUEUE,
		  .queue = queue,
		  .create_queue = { .depth = DEPTH, .timeline = queue + 1 } },
	};

	*caller = (struct caller){ .device = device, .queue = queue };
	for (int i = 0; i < 2; i++)
		assert_int_equal(tsr_embedded_request(device, &requests[i]).status, TSR_HW_OK);
}

static void submit(struct caller *caller, struct tsr_hw_command command, bool run_here)
{
	command.queue = caller->queue;
	command.point = ++caller->submitted;
	tsr_embedded_submit(caller->device, &command, 1, run_here);
}

static bool caught_up(void *arg)
{
	struct caller *caller = arg;

	return __atomic_load_n(&caller->timeline.finished, __ATOMIC_ACQUIRE) == caller->submitted;
}

static bool catch_up(struct caller *caller, bool work)
{
	uint64_t deadline = tsr_host_now() + PATIENCE_NS;

	return tsr_embedded_wait(caller->device, caught_up, caller, deadline, work) &&
	       tsr_host_now() < deadline;
}

static void *make_random_calls(void *arg)
{
	struct caller *caller = arg;
	unsigned int seed = caller->queue;

	for (int round = 0; round < ROUNDS && !caller->failed; round++) {
		uint32_t count = 1 + rand_r(&seed) % DEPTH;
		uint32_t slices = rand_r(&seed) % 2 ? 1 : 1 + rand_r(&seed) % 40;
		struct tally tally = { .hook = { add_slice, slices, 100 } };
		struct tsr_hw_command command = { 0 };

		tsr_embedded_set_hook(&command, &tally.hook);
		for (uint32_t i = 0; i < count; i++)
			submit(caller, command, rand_r(&seed) % 2);
		caller->failed = !catch_up(caller, rand_r(&seed) % 2) ||
				 tally.sum != count * slices * (slices + 1) / 2;
	}
	return NULL;
}

static void every_slice_runs_once_for_many_callers(void **state)
{
	const unsigned int sizes[] = { 1, 2, 16 };

	for (int variant = 0; variant < 6; variant++) {
		struct tsr_embedded *device = open_device(sizes[variant / 2], variant % 2 * 2000L);
		struct caller callers[CALLERS];
		pthread_t threads[CALLERS];

		for (uint32_t i = 0; i < CALLERS; i++) {
			open_queue(&callers[i], device, i);
			assert_int_equal(
				pthread_create(&threads[i], NULL, make_random_calls, &callers[i]),
				0);
		}
		for (uint32_t i = 0; i < CALLERS; i++) {
			pthread_join(threads[i], NULL);
			assert_false(callers[i].failed);
		}
		tsr_embedded_destroy(device);
	}
}

static void a_deadline_fires_after_the_submitter_has_gone(void **state)
{
	struct tsr_embedded *device = open_device(2, 0);
	struct tsr_hw_command wait = { .op = TSR_HW_OP_WAIT, .timeout_ns = 2000000 };
	struct caller caller;

	open_queue(&caller, device, 0);
	wait.wait.point = 2;
	submit(&caller, wait, true);
	assert_true(catch_up(&caller, false));
	assert_int_equal(caller.timeline.fault.status, TSR_HW_TIMED_OUT);
	tsr_embedded_destroy(device);
}

static void a_borrowed_thread_gets_its_rounding_mode_back(void **state)
{
	struct tsr_embedded *device = open_device(1, 0);
	struct tally tally = { .hook = { add_slice, 1, 100 } };
	struct tsr_hw_command command = { 0 };
	struct caller caller;

	open_queue(&caller, device, 0);
	tsr_embedded_set_hook(&command, &tally.hook);
	fesetround(FE_UPWARD);
	submit(&caller, command, true);
	assert_true(caught_up(&caller));
	assert_false(tally.wrong_rounding);
	add_slice(&tally.hook, 0);
	fesetround(FE_TONEAREST);
	assert_true(tally.wrong_rounding);
	tsr_embedded_destroy(device);
}

static void options_that_the_machine_cannot_meet_are_refused(void **state)
{
	const int cpus[] = { 8000 };
	struct tsr_embedded *device;

	assert_int_equal(tsr_embedded_create(&(struct tsr_host_options){ .isa = "z80" }, &device),
			 ENOTSUP);
	assert_int_equal(
		tsr_embedded_create(&(struct tsr_host_options){ .cpus = cpus, .cpu_count = 1 },
				    &device),
		EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_slice_runs_once_for_many_callers),
		cmocka_unit_test(a_deadline_fires_after_the_submitter_has_gone),
		cmocka_unit_test(a_borrowed_thread_gets_its_rounding_mode_back),
		cmocka_unit_test(options_that_the_machine_cannot_meet_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
