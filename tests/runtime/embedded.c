// SPDX-License-Identifier: MIT
/* What only the embedded device does. */
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "fixture.h"
#include "own_threads.h"

static void the_options_come_before_the_environment(void **state)
{
	struct tsr_device *other;

	setenv("TESSERA_THREADS", "3", 1);
	reopen_device(NULL);
	assert_int_equal(tsr_device_info(device)->threads, 3);
	reopen_device(OPTIONS(device, .threads = 5));
	assert_int_equal(tsr_device_info(device)->threads, 5);
	setenv("TESSERA_THREADS", "many", 1);
	FAILS(tsr_device_open(NULL, NULL, &other), TSR_INVALID, "TESSERA_THREADS is \"many\"");
	unsetenv("TESSERA_THREADS");
	setenv("TESSERA_ISA", "abacus", 1);
	FAILS(tsr_device_open(NULL, NULL, &other), TSR_UNSUPPORTED, "TESSERA_ISA is \"abacus\"");
	unsetenv("TESSERA_ISA");
}

static bool has_one_cpu(pid_t thread)
{
	cpu_set_t allowed;

	return !sched_getaffinity(thread, sizeof(allowed), &allowed) && CPU_COUNT(&allowed) == 1;
}

static void workers_and_services_keep_to_the_cpus_given(void **state)
{
	int cpu = sched_getcpu(), fd;

	reopen_device(OPTIONS(device, .cpus = &cpu, .cpu_count = 1, .threads = 3));
	OK(tsr_event_fd(close_gate(NULL).done, &fd));
	assert_true(count_threads_that(has_one_cpu) >= 3 + 1);
}

static bool is_running(pid_t thread)
{
	char path[64], line[512] = "";
	FILE *file;

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", thread);
	file = fopen(path, "r");
	if (!file)
		return false;
	if (!fgets(line, sizeof(line), file))
		line[0] = '\0';
	fclose(file);
	return strstr(line, ") R ");
}

static void every_thread_sleeps_while_a_launch_waits_for_its_feed(void **state)
{
	int fd, quiet = 0;

	OK(tsr_event_fd(close_gate(NULL).done, &fd));
	for (int i = 0; i < PATIENCE_MS && quiet < 20; i++) {
		quiet = count_threads_that(is_running) ? 0 : quiet + 1;
		usleep(1000);
	}
	assert_int_equal(quiet, 20);
}

static void what_needs_a_card_says_so(void **state)
{
	struct tsr_memory *memory;
	struct tsr_queue *queue;
	int fd;

	FAILS(tsr_device_reset(device), TSR_UNSUPPORTED, "needs a card");
	FAILS(tsr_queue_create(device, OPTIONS(queue, .flags = TSR_QUEUE_EXTERNAL), &queue),
	      TSR_UNSUPPORTED, "needs a card");
	FAILS(tsr_queue_wait_syncobj(new_queue(TSR_QUEUE_BOUNDED), 0, 1), TSR_UNSUPPORTED,
	      "needs a card");
	OK(tsr_memory_create(device, 1, &memory));
	FAILS(tsr_memory_export(own_memory(memory), &fd), TSR_UNSUPPORTED, "needs a card");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_options_come_before_the_environment),
		TEST(workers_and_services_keep_to_the_cpus_given),
		TEST(every_thread_sleeps_while_a_launch_waits_for_its_feed),
		TEST(what_needs_a_card_says_so),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
