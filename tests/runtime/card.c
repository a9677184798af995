// SPDX-License-Identifier: MIT
/* What only a card does. It runs as root, in a guest. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <liburing.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/udmabuf.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xf86drm.h>

#include "fixture.h"

#define NODE "/dev/accel/accel0"
#define SYSFS "/sys/class/accel/accel0/device/"
#define DRIVER "/sys/bus/pci/drivers/tessera/"
#define NOBODY 65534

static uint64_t read_number(const char *path)
{
	int fd = open(path, O_RDONLY);
	char text[32] = "";

	assert_true(read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	return strtoull(text, NULL, 10);
}

static void write_number(const char *path, uint64_t number)
{
	int fd = open(path, O_WRONLY);

	assert_true(dprintf(fd, "%llu", (unsigned long long)number) > 0);
	close(fd);
}

/* Runs @body in a child that is an ordinary user, and gives back the error that it returns. */
static struct tsr_error *as_nobody(mode_t mode, gid_t group, struct tsr_error *(*body)(void))
{
	char message[1024] = "";
	struct stat before;
	int ends[2], status;
	pid_t child;

	assert_int_equal(stat(NODE, &before) || chown(NODE, 0, group) || chmod(NODE, mode), 0);
	assert_int_equal(pipe(ends), 0);
	child = fork();
	if (!child) {
		struct tsr_error *error;

		if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 8 * MIB, 8 * MIB }) ||
		    setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY))
			abort();
		error = body();
		dprintf(ends[1], "%s", tsr_error_message(error));
		_exit(tsr_error_code(error));
	}
	close(ends[1]);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(chown(NODE, 0, before.st_gid) || chmod(NODE, before.st_mode), 0);
	assert_true(WIFEXITED(status) && read(ends[0], message, sizeof(message) - 1) > 0);
	close(ends[0]);
	return tsr_error_create(WEXITSTATUS(status), "%s", message);
}

static struct tsr_error *open_by_default(void)
{
	unsetenv("TESSERA_DEVICE");
	return tsr_device_open(NULL, NULL, &device);
}

static void a_card_that_cannot_be_opened_names_the_fix_and_is_not_passed_over(void **state)
{
	const struct group *video = getgrnam("video");

	FAILS(as_nobody(0600, 0, open_by_default), TSR_DENIED, "chgrp render " NODE);
	FAILS(as_nobody(0660, video ? video->gr_gid : 0, open_by_default), TSR_DENIED,
	      NODE ": permission denied; join the group video");
}

static struct tsr_error *pin_too_much(void)
{
	void *data =
		mmap(NULL, 32 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct tsr_memory *memory;

	return open_by_default() ?: tsr_memory_pin(device, data, 32 * MIB, &memory);
}

static struct tsr_error *ask_for_high_priority(void)
{
	struct tsr_queue *queue;

	return open_by_default() ?:
		       tsr_queue_create(device, OPTIONS(queue, .priority = TSR_PRIORITY_HIGH),
					&queue);
}

static struct tsr_error *ask_for_a_reset(void)
{
	return open_by_default() ?: tsr_device_reset(device);
}

static void what_an_ordinary_user_may_not_do_names_what_is_lacking(void **state)
{
	FAILS(as_nobody(0666, 0, pin_too_much), TSR_LIMIT,
	      "cannot pin 32 MiB: the locked-memory limit is 8 MiB (raise it with ulimit -l");
	FAILS(as_nobody(0666, 0, ask_for_high_priority), TSR_DENIED, "CAP_SYS_NICE");
	FAILS(as_nobody(0666, 0, ask_for_a_reset), TSR_DENIED, "CAP_SYS_ADMIN");
}

static void a_limit_for_each_user_is_named(void **state)
{
	uint64_t limit = read_number(SYSFS "user_limits/device_memory");
	struct tsr_buffer *buffer;
	struct tsr_error *error;
	struct tsr_shape *shape;

	OK(tsr_shape_parse("u8[8388608]", &shape));
	write_number(SYSFS "user_limits/device_memory", MIB);
	error = tsr_buffer_create(device, shape, &buffer);
	write_number(SYSFS "user_limits/device_memory", limit);
	FAILS(error, TSR_NO_MEMORY, "user_limits/device_memory");
	OK(tsr_buffer_create(device, shape, &buffer));
	own_buffer(buffer);
	tsr_shape_destroy(shape);
}

static void a_batch_takes_one_system_call_on_the_path_asked_for_and_maps_nothing(void **state)
{
	const char *path = getenv("TESSERA_SUBMIT");
	bool uring = !path || strcmp(path, "io_uring") == 0;
	const char *counter =
		uring ? SYSFS "counters/commands_uring" : SYSFS "counters/commands_ioctl";
	struct tsr_executable *increment = load(increment_program);
	struct tsr_buffer *x = new_scalar(0);
	uint64_t calls = stats().submit_calls, commands = read_number(counter);
	uint64_t mappings = read_number(SYSFS "counters/mappings");

	assert_string_equal(tsr_device_info(device)->submit, uring ? "io_uring" : "ioctl");
	for (int batch = 0; batch < 20; batch++) {
		struct tsr_event *done;

		for (int i = 0; i < 63; i++)
			OK(tsr_executable_launch(increment, &x, 1, &x, 1,
						 OPTIONS(launch, .flags = TSR_MORE), NULL));
		OK(tsr_executable_launch(increment, &x, 1, &x, 1, NULL, &done));
		OK(tsr_event_wait(own_event(done), TSR_FOREVER));
	}
	assert_int_equal(stats().submit_calls - calls, 20);
	assert_int_equal(read_number(counter) - commands, 20 * 64);
	assert_int_equal(read_number(SYSFS "counters/mappings"), mappings);
	assert_int_equal(value_of(x), 20 * 64);
}

/* As a container does, for this process from now on. */
static void forbid(unsigned int system_call)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, system_call, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(filter) / sizeof(filter[0]), filter };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) ||
	    prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &program))
		abort();
}

static struct {
	unsigned int system_call;
	bool after_opening;
	const char *choice;
} ban;

/* Its message says what happened. */
static struct tsr_error *count_under_the_ban(void)
{
	struct tsr_executable *increment = NULL;
	struct tsr_program *program = NULL;
	struct tsr_buffer *x = NULL;
	struct tsr_error *error;
	int32_t value = 0;

	setenv("TESSERA_SUBMIT", ban.choice, 1);
	if (!ban.after_opening)
		forbid(ban.system_call);
	error = open_by_default();
	if (ban.after_opening)
		forbid(ban.system_call);
	error = error ?:
			tsr_program_compile(increment_program, strlen(increment_program), NULL,
					    &program);
	error = error ?: tsr_executable_load(device, program, &increment);
	error = error ?: tsr_buffer_from_tensor(device, SCALAR(&value), &x);
	for (int i = 0; i < 10 && !error; i++)
		error = tsr_executable_launch(increment, &x, 1, &x, 1, NULL, NULL);
	error = error ?: tsr_buffer_read(x, SCALAR(&value), NULL, NULL);
	if (error)
		return error;
	return tsr_error_create(TSR_END_OF_STREAM, "counted to %d, opened for %s", value,
				tsr_device_info(device)->submit);
}

static void where_io_uring_is_forbidden_the_ioctl_takes_over_unless_it_was_demanded(void **state)
{
	const unsigned int system_calls[] = { SYS_io_uring_setup, SYS_io_uring_enter };
	uint64_t by_ring = read_number(SYSFS "counters/commands_uring");

	for (int i = 0; i < 2; i++) {
		ban = (typeof(ban)){ system_calls[i], false, "" };
		FAILS(as_nobody(0666, 0, count_under_the_ban), TSR_END_OF_STREAM,
		      "counted to 10, opened for ioctl");
		ban.choice = "io_uring";
		FAILS(as_nobody(0666, 0, count_under_the_ban), TSR_DENIED, "unset it to fall back");
	}
	ban = (typeof(ban)){ SYS_io_uring_enter, true, "" };
	FAILS(as_nobody(0666, 0, count_under_the_ban), TSR_END_OF_STREAM,
	      "counted to 10, opened for io_uring");
	assert_int_equal(read_number(SYSFS "counters/commands_uring"), by_ring);
}

static void *push_until_refused(void *feed)
{
	struct tsr_error *error;
	int32_t value = 1;

	while (!(error = tsr_feed_push(feed, SCALAR(&value), 1, TSR_FOREVER)))
		continue;
	return error;
}

static void a_reset_fails_every_waiter_and_the_next_open_works(void **state)
{
	struct tsr_executable *increment = load(increment_program);
	struct tsr_feed *idle = new_feed(load(gate_program), TSR_INFEED, OPTIONS(feed, .depth = 1));
	struct tsr_buffer *x = new_scalar(1), *y = NULL;
	struct tsr_event *earlier, *running;
	struct tsr_device *other;
	pthread_t feeder;
	void *error;
	int fd;

	call(increment, x, NULL, &earlier);
	OK(tsr_event_wait(earlier, TSR_FOREVER));
	call(load(endless_program), x, NULL, &running);
	OK(tsr_event_fd(running, &fd));
	pthread_create(&feeder, NULL, push_until_refused, idle);
	OK(tsr_device_open(NULL, NULL, &other));
	OK(tsr_device_reset(other));
	tsr_device_close(other);
	pthread_join(feeder, &error);
	FAILS(error, TSR_DEVICE_LOST, "open it again");
	assert_true(is_readable(fd, PATIENCE_MS));
	FAILS(tsr_event_wait(running, TSR_FOREVER), TSR_DEVICE_LOST, "accel0 was reset");
	OK(tsr_event_wait(earlier, TSR_NO_WAIT));
	FAILS(tsr_executable_launch(increment, &x, 1, &y, 1, NULL, NULL), TSR_DEVICE_LOST, "again");
	reopen_device(NULL);
	assert_int_equal(value_of(call(load(increment_program), new_scalar(1), NULL, NULL)), 2);
}

static void write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	assert_true(dprintf(fd, "%s", text) > 0);
	close(fd);
}

/* The old node keeps its number until io_uring has let go of its file, which it does late. */
static void plug_in(const char *location)
{
	write_text("/sys/bus/pci/rescan", "1");
	for (int waited = 0; access(NODE, F_OK) && waited < PATIENCE_MS; waited += 100) {
		write_text(DRIVER "unbind", location);
		usleep(100000);
		write_text(DRIVER "bind", location);
	}
}

static void unplugging_fails_every_waiter_and_the_card_works_when_it_is_back(void **state)
{
	struct tsr_executable *increment = load(increment_program);
	struct tsr_feed *idle = new_feed(load(gate_program), TSR_INFEED, OPTIONS(feed, .depth = 1));
	struct tsr_buffer *x = new_scalar(1), *large = new_buffer("s32[2097152]"), *y = NULL;
	struct tsr_queue *queue = new_queue(0), *refused;
	struct gate gate = close_gate(NULL);
	struct tsr_device *other;
	struct tsr_event *written;
	char location[64];
	pthread_t feeder;
	int32_t value;
	void *error;
	int fd;

	snprintf(location, sizeof(location), "%s", tsr_device_info(device)->location);
	OK(tsr_queue_after(queue, gate.done));
	OK(tsr_buffer_write(large, VECTOR(counting(2 * MIB), 2 * MIB),
			    OPTIONS(copy, .queue = queue), &written));
	OK(tsr_event_fd(own_event(written), &fd));
	pthread_create(&feeder, NULL, push_until_refused, idle);
	write_text(SYSFS "remove", "1");
	pthread_join(feeder, &error);
	FAILS(error, TSR_DEVICE_LOST, "unplugged");
	assert_true(is_readable(fd, PATIENCE_MS));
	FAILS(tsr_event_wait(written, TSR_NO_WAIT), TSR_DEVICE_LOST, "unplugged");
	FAILS(tsr_event_wait(gate.done, TSR_FOREVER), TSR_DEVICE_LOST, "unplugged");
	FAILS(tsr_buffer_read(x, SCALAR(&value), NULL, NULL), TSR_DEVICE_LOST, "unplugged");
	FAILS(tsr_executable_launch(increment, &x, 1, &y, 1, NULL, NULL), TSR_DEVICE_LOST, "again");
	FAILS(tsr_queue_create(device, NULL, &refused), TSR_DEVICE_LOST, "unplugged");
	FAILS(tsr_device_open("accel0", NULL, &other), TSR_NOT_FOUND, "no device \"accel0\"");
	destroy_all(NULL);
	plug_in(location);
	OK(tsr_device_open("accel0", NULL, &device));
	assert_int_equal(value_of(call(load(increment_program), new_scalar(1), NULL, NULL)), 2);
}

static void a_dmabuf_is_shared_with_another_context_or_the_same(void **state)
{
	struct tsr_memory *made, *again, *theirs;
	struct tsr_device *other;
	int fd;

	OK(tsr_memory_create(device, MIB, &made));
	OK(tsr_memory_export(own_memory(made), &fd));
	OK(tsr_memory_import(device, fd, &again));
	tsr_memory_destroy(again);
	OK(tsr_device_open(NULL, NULL, &other));
	OK(tsr_memory_import(other, fd, &theirs));
	tsr_device_close(other);
	close(fd);
	OK(tsr_buffer_read(new_scalar(77), SCALAR(tsr_memory_data(made)), NULL, NULL));
	assert_int_equal(*(int32_t *)tsr_memory_data(own_memory(theirs)), 77);
	FAILS(tsr_memory_import(device, -1, &again), TSR_SYSTEM, "descriptor -1 as a dma-buf");
}

static void a_udmabuf_is_copied_without_staging(void **state)
{
	int file = memfd_create("tensor", MFD_ALLOW_SEALING), maker = open("/dev/udmabuf", O_RDWR);
	struct udmabuf_create create = { .memfd = file, .size = MIB };
	int32_t *values = counting(MIB / 4), last = 0;
	struct tsr_memory *memory;
	struct tsr_buffer *buffer;
	int fd;

	assert_int_equal(write(file, values, MIB), MIB);
	assert_int_equal(fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK), 0);
	fd = ioctl(maker, UDMABUF_CREATE, &create);
	OK(tsr_memory_import(device, fd, &memory));
	close(fd);
	close(maker);
	close(file);
	OK(tsr_buffer_from_tensor(device, VECTOR(tsr_memory_data(own_memory(memory)), MIB / 4),
				  &buffer));
	OK(tsr_buffer_read(own_buffer(buffer), VECTOR(&last, 1),
			   OPTIONS(copy, .start = DIMS(MIB / 4 - 1)), NULL));
	assert_int_equal(last, MIB / 4 - 1);
	assert_int_equal(stats().staged_bytes, 0);
}

static void a_syncobj_carries_the_order_from_one_queue_to_another(void **state)
{
	struct tsr_queue *first = new_queue(TSR_QUEUE_BOUNDED),
			 *second = new_queue(TSR_QUEUE_BOUNDED);
	struct tsr_executable *increment = load(increment_program);
	struct tsr_buffer *one = new_scalar(1);
	struct tsr_event *running, *following;
	int node = open(NODE, O_RDWR), fd;
	uint64_t point = 1;
	uint32_t handle;

	assert_int_equal(drmSyncobjCreate(node, 0, &handle), 0);
	assert_int_equal(drmSyncobjHandleToFD(node, handle, &fd), 0);
	FAILS(tsr_queue_signal_syncobj(new_queue(0), fd, 1), TSR_INVALID, "TSR_QUEUE_BOUNDED");
	FAILS(tsr_queue_signal_syncobj(first, node, 1), TSR_INVALID, "not a DRM syncobj");
	FAILS(tsr_queue_wait_syncobj(second, fd, 1), TSR_SYSTEM, "needs a fence");

	call(increment, one, OPTIONS(launch, .queue = first), &running);
	OK(tsr_queue_signal_syncobj(first, fd, 1));
	assert_int_equal(drmSyncobjTimelineWait(node, &handle, &point, 1, INT64_MAX, 0, NULL), 0);
	OK(tsr_event_wait(running, TSR_NO_WAIT));

	call(load(endless_program), one, OPTIONS(launch, .queue = first), &running);
	OK(tsr_queue_signal_syncobj(first, fd, 2));
	OK(tsr_queue_wait_syncobj(second, fd, 2));
	call(increment, one, OPTIONS(launch, .queue = second), &following);
	FAILS(tsr_event_wait(following, 20 * MILLISECOND), TSR_TIMED_OUT, "going on");
	tsr_event_cancel(running);
	FAILS(tsr_event_wait(following, TSR_FOREVER), TSR_CANCELLED, "cancelled");
	close(fd);
	close(node);
}

/* Links a read of @fd into @data to the queue's commands. Returns the result of the last. */
static int read_then_run(int fd, void *data, struct tsr_queue *queue)
{
	unsigned int count = 1 + tsr_queue_pending(queue);
	struct io_uring_sqe *sqe;
	struct io_uring_cqe *cqe;
	struct io_uring ring;
	int result = 1;

	assert_int_equal(io_uring_queue_init(8, &ring, IORING_SETUP_SQE128), 0);
	sqe = io_uring_get_sqe(&ring);
	io_uring_prep_read(sqe, fd, data, sizeof(int32_t), 0);
	sqe->user_data = 1;
	for (unsigned int i = 2; i <= count; i++) {
		sqe->flags |= IOSQE_IO_LINK;
		sqe = io_uring_get_sqe(&ring);
		OK(tsr_queue_take(queue, sqe));
		sqe->user_data = i;
	}
	FAILS(tsr_queue_take(queue, sqe), TSR_NOT_FOUND, "no command");
	assert_int_equal(io_uring_submit(&ring), count);
	for (unsigned int i = 0; i < count; i++) {
		assert_int_equal(io_uring_wait_cqe(&ring, &cqe), 0);
		if (cqe->user_data == count)
			result = cqe->res;
		io_uring_cqe_seen(&ring, cqe);
	}
	io_uring_queue_exit(&ring);
	return result;
}

static void launches_ride_on_the_ring_of_the_caller_and_survive_a_broken_link(void **state)
{
	struct tsr_executable *increment = load(increment_program);
	struct tsr_queue *queue = new_queue(TSR_QUEUE_EXTERNAL);
	struct tsr_buffer *x = new_scalar(0);
	int file = memfd_create("input", 0);
	struct tsr_memory *memory;
	int32_t value = 41;

	assert_int_equal(write(file, &value, sizeof(value)), sizeof(value));
	OK(tsr_memory_create(device, sizeof(value), &memory));
	own_memory(memory);
	for (int round = 0; round < 3; round++) {
		void *data = memset(tsr_memory_data(memory), 0, sizeof(value));
		struct tsr_event *written, *done;
		struct tsr_buffer *y;

		OK(tsr_buffer_write(x, SCALAR(data), OPTIONS(copy, .queue = queue), &written));
		own_event(written);
		y = call(increment, x, OPTIONS(launch, .queue = queue), &done);
		assert_false(tsr_event_is_done(written));
		if (round == 1) {
			assert_int_equal(read_then_run(-1, data, queue), -ECANCELED);
			tsr_event_cancel(done);
			FAILS(tsr_event_wait(done, TSR_FOREVER), TSR_CANCELLED, "cancelled");
			continue;
		}
		assert_int_equal(read_then_run(file, data, queue), 0);
		OK(tsr_event_wait(done, TSR_NO_WAIT));
		assert_int_equal(value_of(y), 42);
	}
	call(increment, x, OPTIONS(launch, .queue = queue), NULL);
	close(file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_card_that_cannot_be_opened_names_the_fix_and_is_not_passed_over),
		TEST(what_an_ordinary_user_may_not_do_names_what_is_lacking),
		TEST(a_limit_for_each_user_is_named),
		TEST(a_batch_takes_one_system_call_on_the_path_asked_for_and_maps_nothing),
		TEST(where_io_uring_is_forbidden_the_ioctl_takes_over_unless_it_was_demanded),
		TEST(a_reset_fails_every_waiter_and_the_next_open_works),
		TEST(unplugging_fails_every_waiter_and_the_card_works_when_it_is_back),
		TEST(a_dmabuf_is_shared_with_another_context_or_the_same),
		TEST(a_udmabuf_is_copied_without_staging),
		TEST(a_syncobj_carries_the_order_from_one_queue_to_another),
		TEST(launches_ride_on_the_ring_of_the_caller_and_survive_a_broken_link),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
