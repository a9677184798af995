// SPDX-License-Identifier: MIT
/* Destroying objects with work in flight, many threads at once, and fork(). */
#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"
#include "own_threads.h"

#define THREADS 6

static int count_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	while (folder && readdir(folder))
		count++;
	if (folder)
		closedir(folder);
	return count;
}

static void count_call(void *count, struct tsr_error *error)
{
	tsr_error_destroy(error);
	atomic_fetch_add((atomic_int *)count, 1);
}

static void objects_go_in_any_order_with_work_in_flight(void **state)
{
	static int32_t values[100000];
	int descriptors = count_descriptors();
	unsigned int seed = 3;

	for (int round = 0; round < 25; round++) {
		struct tsr_executable *endless = load(endless_program), *fed = load(gate_program);
		struct tsr_buffer *one = new_scalar(1), *large = new_buffer("s32[100000]");
		struct tsr_feed *feed = new_feed(fed, TSR_INFEED, OPTIONS(feed, .depth = 1));
		struct tsr_queue *queue = new_queue(0);
		struct tsr_event *running, *blocked, *copying;
		struct tsr_buffer *a =
			call(endless, one, OPTIONS(launch, .queue = queue), &running);
		struct tsr_buffer *b = call(fed, a, OPTIONS(launch, .infeed = feed), &blocked);
		void *objects[] = { endless, fed,     one, large, feed, queue,
				    running, blocked, a,   b,	  NULL, device };
		size_t count = sizeof(objects) / sizeof(objects[0]);
		atomic_int calls = 0;
		int fd;

		OK(tsr_buffer_write(large, VECTOR(values, 100000), OPTIONS(copy, .queue = queue),
				    &copying));
		objects[count - 2] = own_event(copying);
		OK(tsr_event_notify(blocked, count_call, &calls));
		OK(tsr_event_fd(running, &fd));
		OK(tsr_feed_fd(feed, &fd));
		push(feed, 0);
		FAILS(tsr_feed_push(feed, SCALAR(values), 1, TSR_NO_WAIT), TSR_TIMED_OUT, "full");
		while (count) {
			size_t pick = rand_r(&seed) % count;

			if (objects[pick] == device) {
				tsr_device_close(device);
				device = NULL;
			} else {
				destroy(objects[pick]);
			}
			objects[pick] = objects[--count];
		}
		assert_int_equal(calls, 1);
		reopen_device(NULL);
	}
	assert_int_equal(count_descriptors(), descriptors);
}

static void work_goes_on_without_its_executable_arguments_queue_and_device(void **state)
{
	struct tsr_executable *increment = load(increment_program);
	struct tsr_queue *queue = new_queue(0);
	struct gate gate = close_gate(queue);
	struct tsr_buffer *y = call(increment, gate.result, OPTIONS(launch, .queue = queue), NULL);

	destroy(increment);
	destroy(gate.result);
	destroy(gate.done);
	destroy(queue);
	new_scalar(-1);
	tsr_device_close(device);
	device = NULL;
	push(gate.feed, 41);
	destroy(gate.feed);
	assert_int_equal(value_of(y), 42);
}

static void destroy_event(void *event, struct tsr_error *error)
{
	tsr_error_destroy(error);
	tsr_event_destroy(event);
}

static void a_callback_may_destroy_the_last_object(void **state)
{
	struct tsr_buffer *one = new_scalar(1), *result = NULL;
	int threads = count_threads();
	struct tsr_event *done;

	OK(tsr_executable_launch(load(endless_program), &one, 1, &result, 1,
				 OPTIONS(launch, .deadline_ns = now_ns() + 50 * MILLISECOND),
				 &done));
	tsr_buffer_destroy(result);
	threads -= on_card() ? 0 : (int)tsr_device_info(device)->threads;
	OK(tsr_event_notify(done, destroy_event, done));
	destroy_all(NULL);
	expect_threads_to_fall_to(threads);
}

struct worker {
	pthread_t thread;
	struct tsr_executable *increment, *endless;
	struct tsr_buffer *shared, *one;
	unsigned int seed;
	int increments;
};

#define TRY(call)                                  \
	do {                                       \
		struct tsr_error *error_ = (call); \
		if (error_)                        \
			return error_;             \
	} while (0)

static struct tsr_error *round_trip(struct worker *worker, struct tsr_queue *queue)
{
	int32_t sent = rand_r(&worker->seed) % 1000, got = -1;
	struct tsr_buffer *x, *y = NULL;
	struct tsr_event *read;

	TRY(tsr_buffer_from_tensor(device, SCALAR(&sent), &x));
	TRY(tsr_executable_launch(worker->increment, &x, 1, &y, 1, OPTIONS(launch, .queue = queue),
				  NULL));
	tsr_buffer_destroy(x);
	TRY(tsr_buffer_read(y, SCALAR(&got), NULL, &read));
	tsr_buffer_destroy(y);
	TRY(tsr_event_wait(read, TSR_FOREVER));
	tsr_event_destroy(read);
	return got == sent + 1 ? NULL : tsr_error_create(TSR_INTERNAL, "%d + 1 gave %d", sent, got);
}

static struct tsr_error *start_and_cancel(struct worker *worker, struct tsr_queue *queue)
{
	struct tsr_buffer *y = NULL;
	struct tsr_event *done;

	TRY(tsr_executable_launch(worker->endless, &worker->one, 1, &y, 1,
				  OPTIONS(launch, .queue = queue), &done));
	tsr_event_cancel(done);
	tsr_event_destroy(done);
	tsr_buffer_destroy(y);
	return NULL;
}

static void *work(void *arg)
{
	struct worker *worker = arg;
	struct tsr_queue *queue;

	TRY(tsr_queue_create(device, NULL, &queue));
	for (int i = 0; i < 150; i++) {
		int choice = rand_r(&worker->seed) % 16;
		struct tsr_queue *either = choice % 2 ? queue : NULL;

		if (choice == 0) {
			TRY(start_and_cancel(worker, queue));
		} else if (choice < 8) {
			TRY(round_trip(worker, either));
		} else {
			TRY(tsr_executable_launch(worker->increment, &worker->shared, 1,
						  &worker->shared, 1,
						  OPTIONS(launch, .queue = either), NULL));
			worker->increments++;
		}
	}
	tsr_queue_destroy(queue);
	return NULL;
}

static void many_threads_share_a_device_and_a_buffer(void **state)
{
	struct worker model = { .increment = load(increment_program),
				.endless = load(endless_program),
				.shared = new_scalar(0),
				.one = new_scalar(1) };
	struct worker workers[THREADS];
	void *errors[THREADS];
	int increments = 0;

	for (int i = 0; i < THREADS; i++) {
		workers[i] = model;
		workers[i].seed = i;
		assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(workers[i].thread, &errors[i]);
	for (int i = 0; i < THREADS; i++) {
		OK(errors[i]);
		increments += workers[i].increments;
	}
	assert_int_equal(value_of(model.shared), increments);
}

static int refused_after_fork(struct tsr_error *error)
{
	return strstr(tsr_error_message(error), "before fork()") != NULL;
}

static void the_child_of_a_fork_gets_errors_and_the_parent_goes_on(void **state)
{
	struct tsr_executable *increment = load(increment_program);
	struct gate gate = close_gate(NULL);
	pid_t child = fork();
	int status;

	if (!child) {
		struct tsr_buffer *result = NULL;
		int32_t value = 0;
		int count;

		count = refused_after_fork(tsr_event_wait(gate.done, TSR_FOREVER)) +
			refused_after_fork(
				tsr_buffer_read(gate.result, SCALAR(&value), NULL, NULL)) +
			refused_after_fork(
				tsr_buffer_from_tensor(device, SCALAR(&value), &result)) +
			refused_after_fork(
				tsr_feed_push(gate.feed, SCALAR(&value), 1, TSR_FOREVER)) +
			refused_after_fork(tsr_executable_launch(increment, &gate.result, 1,
								 &result, 1, NULL, NULL));
		tsr_event_cancel(gate.done);
		destroy_all(NULL);
		_exit(count);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, W_EXITCODE(5, 0));
	push(gate.feed, 7);
	assert_int_equal(value_of(gate.result), 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(objects_go_in_any_order_with_work_in_flight),
		TEST(work_goes_on_without_its_executable_arguments_queue_and_device),
		TEST(a_callback_may_destroy_the_last_object),
		TEST(many_threads_share_a_device_and_a_buffer),
		TEST(the_child_of_a_fork_gets_errors_and_the_parent_goes_on),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
