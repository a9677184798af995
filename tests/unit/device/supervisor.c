// SPDX-License-Identifier: MIT
/* The tessera-device program, named by the first argument, as QEMU and a driver see it. */
#include <errno.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include <tessera/hw.h>

#define PATIENCE_MS 60000
#define NUM_PEERS 3

#define AWAIT(condition)                                 \
	for (int waited = 0; !(condition); waited++) {   \
		assert_in_range(waited, 0, PATIENCE_MS); \
		usleep(1000);                            \
	}

static const char *program;

struct rig {
	char folder[32];
	struct sockaddr_un address;
	pid_t supervisor;
	int ram;
	int control;
	int connection;
	int events[NUM_PEERS];
	volatile struct tsr_hw_control *page;
};

/* Returns whether it became ready. */
static bool start(struct rig *rig, const char *option, const char *value)
{
	char ram[32], ready_fd[16], control_fd[16], byte;
	int ready[2], control[2];
	bool listening;

	assert_return_code(pipe(ready), errno);
	assert_return_code(socketpair(AF_UNIX, SOCK_STREAM, 0, control), errno);
	snprintf(ram, sizeof(ram), "/proc/self/fd/%d", rig->ram);
	snprintf(ready_fd, sizeof(ready_fd), "%d", ready[1]);
	snprintf(control_fd, sizeof(control_fd), "%d", control[1]);
	rig->supervisor = fork();
	assert_return_code(rig->supervisor, errno);
	if (!rig->supervisor) {
		close(control[0]);
		execl(program, program, "--socket", rig->address.sun_path, "--guest-ram", ram,
		      "--memory", "16M", "--threads", "1", "--ready-fd", ready_fd, "--control-fd",
		      control_fd, option, value, NULL);
		_exit(127);
	}
	close(ready[1]);
	close(control[1]);
	rig->control = control[0];
	listening = read(ready[0], &byte, 1) == 1;
	close(ready[0]);
	return listening;
}

static int exit_status(struct rig *rig)
{
	int status;

	AWAIT(waitpid(rig->supervisor, &status, WNOHANG) == rig->supervisor);
	rig->supervisor = 0;
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

/* Returns the descriptor that came with the message, or -1. */
static int expect_message(struct rig *rig, int64_t expected)
{
	int64_t value;
	struct iovec data = { &value, sizeof(value) };
	union {
		char space[CMSG_SPACE(sizeof(int))];
		struct cmsghdr header;
	} rights;
	struct msghdr message = {
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = &rights,
		.msg_controllen = sizeof(rights),
	};
	int fd = -1;

	assert_int_equal(recvmsg(rig->connection, &message, 0), sizeof(value));
	assert_int_equal(value, expected);
	if (message.msg_controllen)
		memcpy(&fd, CMSG_DATA(&rights.header), sizeof(fd));
	return fd;
}

static void plug_in(struct rig *rig)
{
	struct stat status;
	int bar;

	assert_true(start(rig, NULL, NULL));
	rig->connection = socket(AF_UNIX, SOCK_STREAM, 0);
	assert_return_code(connect(rig->connection, &rig->address, sizeof(rig->address)), errno);
	assert_int_equal(expect_message(rig, 0), -1);
	assert_int_equal(expect_message(rig, 0), -1);
	bar = expect_message(rig, -1);
	rig->events[1] = expect_message(rig, 1);
	rig->events[2] = expect_message(rig, 2);
	rig->events[0] = expect_message(rig, 0);

	assert_return_code(fstat(bar, &status), errno);
	assert_int_equal(status.st_size, 32 << 20);
	rig->page = mmap(NULL, TSR_HW_CONTROL_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, bar, 0);
	assert_ptr_not_equal(rig->page, MAP_FAILED);
	close(bar);
	AWAIT(rig->page->state == TSR_HW_STATE_READY);
}

static const char *inject(struct rig *rig, const char *line)
{
	static char reply[256];
	ssize_t length;

	assert_true(dprintf(rig->control, "%s\n", line) > 0);
	length = read(rig->control, reply, sizeof(reply));
	assert_true(length > 0);
	reply[length - 1] = '\0';
	return reply;
}

static void request_reset(struct rig *rig)
{
	rig->page->reset_request = rig->page->reset_done + 1;
	assert_return_code(eventfd_write(rig->events[rig->page->reset_doorbell >> 16], 1), errno);
}

static void reset(struct rig *rig)
{
	request_reset(rig);
	AWAIT(rig->page->reset_done == rig->page->reset_request);
}

static pid_t firmware_of(struct rig *rig)
{
	pid_t firmware = (pid_t)strtol(inject(rig, "pid") + strlen("ok "), NULL, 10);

	assert_true(firmware > 0);
	return firmware;
}

static int set_up(void **state)
{
	static struct rig rig;

	rig = (struct rig){ .folder = "/tmp/tessera-test-XXXXXX", .address.sun_family = AF_UNIX };
	assert_non_null(mkdtemp(rig.folder));
	snprintf(rig.address.sun_path, sizeof(rig.address.sun_path), "%s/socket", rig.folder);
	rig.ram = memfd_create("ram", 0);
	assert_return_code(ftruncate(rig.ram, 1 << 20), errno);
	*state = &rig;
	return 0;
}

static int tear_down(void **state)
{
	struct rig *rig = *state;

	if (rig->supervisor) {
		kill(rig->supervisor, SIGTERM);
		assert_int_equal(exit_status(rig), 0);
	}
	/* This fails if the program has left a file. */
	return rmdir(rig->folder);
}

static void the_control_page_describes_the_card(void **state)
{
	struct rig *rig = *state;
	uint32_t heartbeat;

	plug_in(rig);
	assert_int_equal(rig->page->magic, TSR_HW_MAGIC);
	assert_int_equal(rig->page->version, TSR_HW_MAJOR << 16 | TSR_HW_MINOR);
	assert_int_equal(rig->page->memory_size_lo, 16 << 20);
	assert_int_equal(rig->page->num_cores, 1);
	heartbeat = rig->page->heartbeat;
	AWAIT(rig->page->heartbeat != heartbeat);
}

static void a_reset_is_answered_after_the_firmware_is_gone(void **state)
{
	struct rig *rig = *state;
	pid_t firmware;

	plug_in(rig);
	firmware = firmware_of(rig);
	assert_string_equal(inject(rig, "stall"), "ok");
	rig->page->start = 1;
	reset(rig);
	assert_int_equal(kill(firmware, 0), -1);
	assert_int_equal(rig->page->start, 0);
	AWAIT(rig->page->state == TSR_HW_STATE_READY);
}

static void dead_firmware_fails_the_card_until_a_reset(void **state)
{
	struct rig *rig = *state;
	struct pollfd interrupt = { .events = POLLIN };

	plug_in(rig);
	interrupt.fd = rig->events[0];
	kill(firmware_of(rig), SIGKILL);
	assert_int_equal(poll(&interrupt, 1, PATIENCE_MS), 1);
	assert_int_equal(rig->page->state, TSR_HW_STATE_FAILED);
	assert_int_equal(rig->page->failure, TSR_HW_FAILURE_CRASH);
	reset(rig);
	AWAIT(rig->page->state == TSR_HW_STATE_READY);
	assert_int_equal(rig->page->failure, 0);
}

static void a_link_outside_the_guest_fails_the_card(void **state)
{
	struct rig *rig = *state;

	plug_in(rig);
	rig->page->link_lo = (1 << 20) - 64;
	rig->page->start = 1;
	assert_return_code(eventfd_write(rig->events[rig->page->doorbell >> 16], 1), errno);
	AWAIT(rig->page->state == TSR_HW_STATE_FAILED);
	assert_int_equal(rig->page->failure, TSR_HW_FAILURE_LINK);
}

static void an_ignored_reset_is_answered_on_healing(void **state)
{
	struct rig *rig = *state;

	plug_in(rig);
	assert_string_equal(inject(rig, "ignore-resets"), "ok");
	request_reset(rig);
	assert_string_equal(inject(rig, "resets"), "ok 0");
	assert_string_equal(inject(rig, "heal"), "ok");
	assert_int_equal(rig->page->reset_done, rig->page->reset_request);
}

static void healing_restores_the_identity(void **state)
{
	struct rig *rig = *state;

	plug_in(rig);
	assert_string_equal(inject(rig, "set 4 0x70000"), "ok");
	reset(rig);
	assert_string_equal(inject(rig, "get 4"), "ok 458752");
	assert_string_equal(inject(rig, "heal"), "ok");
	assert_int_equal(rig->page->version >> 16, TSR_HW_MAJOR);
}

static void bad_commands_are_refused(void **state)
{
	struct rig *rig = *state;
	char long_line[1000] = "";

	plug_in(rig);
	memset(long_line, 'x', sizeof(long_line) - 1);
	assert_string_equal(inject(rig, long_line), "error: the line is too long");
	assert_string_equal(inject(rig, ""), "error: no command ''");
	assert_string_equal(inject(rig, "melt"), "error: no command 'melt'");
	assert_string_equal(inject(rig, "crash now"), "error: usage: crash");
	assert_string_equal(inject(rig, "set 4096 1"), "error: usage: set OFFSET VALUE");
	assert_string_equal(inject(rig, "get 4094"), "error: usage: get OFFSET");
	assert_string_equal(inject(rig, "forge colour 1"), "error: usage: forge FIELD VALUE");
	assert_string_equal(inject(rig, "spoil jump"), "error: usage: spoil ENGINE");
	assert_string_equal(inject(rig, "misdirect-dma up 1"),
			    "error: usage: misdirect-dma write|read|stream BYTES");
	assert_string_equal(inject(rig, "stick-bit 0x10000000000 0 1"),
			    "error: the address is past the end of device memory");
	assert_string_equal(inject(rig, "stick-bit 0 8 1"),
			    "error: the bit is from 0 to 7, and its value 0 or 1");
	assert_string_equal(inject(rig, "scribble-link 1"), "error: the card has no link");

	close(rig->control);
	reset(rig);
}

static void it_ends_with_qemu(void **state)
{
	struct rig *rig = *state;
	pid_t firmware;

	plug_in(rig);
	firmware = firmware_of(rig);
	close(rig->connection);
	assert_int_equal(exit_status(rig), 0);
	assert_int_equal(kill(firmware, 0), -1);
}

static void a_signal_before_qemu_comes_leaves_no_socket(void **state)
{
	struct rig *rig = *state;

	assert_true(start(rig, NULL, NULL));
	assert_return_code(access(rig->address.sun_path, F_OK), errno);
	kill(rig->supervisor, SIGINT);
	assert_int_equal(exit_status(rig), 0);
	assert_int_equal(access(rig->address.sun_path, F_OK), -1);
}

/* An orphan stays a zombie where nothing reaps it, and qemu-user cannot make us its reaper. */
static bool has_ended(pid_t process)
{
	char path[32], state;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/stat", process);
	file = fopen(path, "re");
	if (!file)
		return true;
	if (fscanf(file, "%*d (%*[^)]) %c", &state) != 1)
		state = '?';
	fclose(file);
	return state == 'Z';
}

static void the_firmware_dies_with_the_supervisor(void **state)
{
	struct rig *rig = *state;
	pid_t firmware;

	plug_in(rig);
	firmware = firmware_of(rig);
	kill(rig->supervisor, SIGKILL);
	assert_int_equal(exit_status(rig), -SIGKILL);
	AWAIT(has_ended(firmware));
}

static void a_file_in_the_way_is_kept(void **state)
{
	struct rig *rig = *state;

	assert_return_code(mknod(rig->address.sun_path, S_IFREG | 0600, 0), errno);
	assert_false(start(rig, NULL, NULL));
	assert_int_equal(exit_status(rig), 1);
	assert_return_code(unlink(rig->address.sun_path), errno);
}

static void wrong_usage_gives_status_2(void **state)
{
	static const char *const options[][2] = {
		{ "--memory", "1000" },	 { "--memory", "2T" },	 { "--threads", "0" },
		{ "--ready-fd", "999" }, { "--socket-fd", "1" }, { "--colour", NULL },
		{ "stray", NULL },
	};
	struct rig *rig = *state;

	for (size_t i = 0; i < sizeof(options) / sizeof(options[0]); i++) {
		assert_false(start(rig, options[i][0], options[i][1]));
		assert_int_equal(exit_status(rig), 2);
	}
}

#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(the_control_page_describes_the_card),
		RIG_TEST(a_reset_is_answered_after_the_firmware_is_gone),
		RIG_TEST(dead_firmware_fails_the_card_until_a_reset),
		RIG_TEST(a_link_outside_the_guest_fails_the_card),
		RIG_TEST(an_ignored_reset_is_answered_on_healing),
		RIG_TEST(healing_restores_the_identity),
		RIG_TEST(bad_commands_are_refused),
		RIG_TEST(it_ends_with_qemu),
		RIG_TEST(a_signal_before_qemu_comes_leaves_no_socket),
		RIG_TEST(the_firmware_dies_with_the_supervisor),
		RIG_TEST(a_file_in_the_way_is_kept),
		RIG_TEST(wrong_usage_gives_status_2),
	};

	if (argc != 2)
		return EXIT_FAILURE;
	program = argv[1];
	return cmocka_run_group_tests(tests, NULL, NULL);
}
