// SPDX-License-Identifier: MIT
/* A process that uses and misuses the card at random, and checks all that comes back. */
#include "worker.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../lib/channel.h"
#include "../lib/check.h"
#include "../lib/process.h"
#include "../lib/program.h"
#include "../lib/syncobj.h"
#include "../lib/uring.h"
#include "dice.h"

#define DATA_SIZE (16 * PAGE)
#define DEPTH 32
#define MAX_STEPS 24
#define MAX_SQES (MAX_STEPS * DEPTH)
#define MAX_MAPPINGS (2 * MAX_STEPS + 8)
#define NO_CQE_YET 1

/* A context's life. A process has one at a time. */
static struct session {
	jmp_buf lost;
	int fd;
	int junk; /* a second context, for calls that may wreck it */
	struct uring ring;
	struct buffer data;
	struct drm_tessera_command increment;
	struct drm_tessera_command spin;

	int results[MAX_SQES];
	uint32_t sqes;
	uint32_t cqes;
	uint32_t queues_left_running[MAX_STEPS];
	uint32_t num_left_running;
	struct buffer mappings[MAX_MAPPINGS];
	uint32_t num_mappings;
} session;

static struct tally *totals;

static bool is_loss(int result)
{
	return result == -EIO || result == -ENODEV;
}

/* A valid call may lose its context, which ends the session. Otherwise it gives one of two. */
static int expect(int result, int one, int other)
{
	if (is_loss(result))
		longjmp(session.lost, 1);
	if (result != one && result != other)
		FAIL("got %d, not %d or %d", result, one, other);
	return result;
}

static void need(int result)
{
	expect(result, 0, 0);
}

static struct buffer make_buffer(int fd, uint32_t kind, uint64_t size)
{
	struct drm_tessera_buffer_create args = { kind, 0, size };
	struct buffer buffer, *mapping = &session.mappings[session.num_mappings];

	CHECK(session.num_mappings < MAX_MAPPINGS);
	if (kind == DRM_TESSERA_BUFFER_PINNED) {
		*mapping = (struct buffer){ .size = size, .data = shared_memory(size) };
		session.num_mappings++;
		args.address = (uintptr_t)mapping->data;
	}
	need(try_buffer(fd, args, &buffer));
	if (kind == DRM_TESSERA_BUFFER_HOST) {
		*mapping = buffer;
		mapping->data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
				     (off_t)buffer.mmap_offset);
		need(mapping->data == MAP_FAILED ? -errno : 0);
		session.num_mappings++;
	}
	if (kind != DRM_TESSERA_BUFFER_DEVICE)
		buffer.data = mapping->data;
	return buffer;
}

static struct buffer make_visible_buffer(void)
{
	uint32_t kind = roll(2) ? DRM_TESSERA_BUFFER_HOST : DRM_TESSERA_BUFFER_PINNED;

	return make_buffer(session.fd, kind, DATA_SIZE);
}

static void close_buffer(const struct buffer *buffer)
{
	need(call(session.fd, DRM_IOCTL_GEM_CLOSE, &(struct drm_gem_close){ buffer->handle }));
}

static uint32_t make_queue(int fd, uint32_t flags)
{
	int32_t priority = DRM_TESSERA_PRIORITY_LOW + (int32_t)roll(3);
	uint32_t queue;

	need(try_queue(fd, (struct drm_tessera_queue_create){ flags, DEPTH, priority }, &queue));
	return queue;
}

static int try_destroy(int fd, uint32_t queue)
{
	return call(fd, DRM_IOCTL_TESSERA_QUEUE_DESTROY,
		    &(struct drm_tessera_queue_destroy){ queue });
}

/* Returns the command that runs @code with all its bindings on @data. */
static struct drm_tessera_command load(struct code code, const struct buffer *data)
{
	struct buffer page = make_buffer(session.fd, DRM_TESSERA_BUFFER_HOST, PAGE);
	struct drm_tessera_program_load args = { page.id,
						 .length = code_assemble(&code, page.data) };
	struct drm_tessera_command command = at_point(DRM_TESSERA_OP_LAUNCH, 0, 0);
	struct tsr_hw_binding *table = page.data;
	uint32_t count;

	need(call(session.fd, DRM_IOCTL_TESSERA_PROGRAM_LOAD, &args));
	for (count = 0; count < code.header.num_bindings; count++)
		table[count] = (struct tsr_hw_binding){ data->id, .length = data->size };
	if (args.workspace_size) {
		struct buffer workspace =
			make_buffer(session.fd, DRM_TESSERA_BUFFER_DEVICE, args.workspace_size);

		table[count++] = (struct tsr_hw_binding){ workspace.id, .length = workspace.size };
	}
	command.launch = (struct drm_tessera_launch){ args.id, page.id, .count = count };
	return command;
}

/* Returns the SQE's tag. */
static uint32_t send_as(uint32_t cmd_op, int fd, uint32_t queue, struct drm_tessera_command command)
{
	CHECK(session.sqes < MAX_SQES);
	session.results[session.sqes] = NO_CQE_YET;
	uring_add_command(&session.ring, fd, queue, command, session.sqes)->cmd_op = cmd_op;
	uring_submit(&session.ring);
	return session.sqes++;
}

static uint32_t send_sqe(int fd, uint32_t queue, struct drm_tessera_command command)
{
	return send_as(DRM_TESSERA_URING_SUBMIT, fd, queue, command);
}

static void take_cqe(void)
{
	struct completion completion = uring_next(&session.ring);

	CHECK(completion.tag < session.sqes && completion.result <= 0);
	CHECK_EQ(NO_CQE_YET, session.results[completion.tag]);
	session.results[completion.tag] = completion.result;
	session.cqes++;
	totals->completions++;
}

static int result_of(uint32_t tag)
{
	while (session.results[tag] == NO_CQE_YET)
		take_cqe();
	return session.results[tag];
}

/* Submits by any path. */
static void send_command(uint32_t queue, struct drm_tessera_command command)
{
	if (!roll(3))
		send_sqe(session.fd, queue, command);
	else if (roll(2))
		send_as(DRM_TESSERA_URING_POST, session.fd, queue, command);
	else
		need(try_submit(session.fd, queue, command, NULL));
}

/* What a CQE says of all that is on a queue, which the wait ioctl must agree with. */
static int finish(uint32_t queue)
{
	struct drm_tessera_wait wait = { .queue = queue, .deadline_ns = patience() };
	int result;

	if (roll(2))
		return result_of(send_sqe(session.fd, queue, nop()));
	need(try_submit(session.fd, queue, nop(), (uint64_t *)&wait.point));
	do
		result = call(session.fd, DRM_IOCTL_TESSERA_WAIT, &wait);
	while (result == -EINTR);
	need(result);
	result = result_of(send_sqe(session.fd, queue, nop()));
	CHECK(is_loss(result) || !result == !wait.failed);
	return result;
}

static void check_words(const struct buffer *buffer, uint32_t expected)
{
	const uint32_t *words = buffer->data;

	for (size_t i = 0; i < buffer->size / sizeof(*words); i++)
		CHECK_EQ(expected, words[i]);
	totals->results++;
}

static void compute(void)
{
	uint32_t queue = make_queue(session.fd, 0), byte = roll(256), launches = roll(DEPTH - 4);
	struct buffer back = make_visible_buffer();

	send_command(queue, fill_all(&session.data, byte));
	for (uint32_t i = 0; i < launches; i++)
		send_command(queue, session.increment);
	send_command(queue, copy_all(&back, &session.data));
	need(finish(queue));
	check_words(&back, byte * 0x01010101 + launches);
	close_buffer(&back);
	need(try_destroy(session.fd, queue));
}

static void stream(void)
{
	const size_t size = DATA_SIZE;
	struct buffer memory = make_buffer(session.fd, DRM_TESSERA_BUFFER_HOST, size + PAGE);
	struct channel channel = { session.fd, memory, memory.data, size };
	uint32_t queue = make_queue(session.fd, 0), byte = roll(256);
	struct buffer back = make_visible_buffer();

	send_command(queue, transfer(DRM_TESSERA_OP_RECEIVE, &channel, &back, size));
	memset(channel.header + 1, (int)byte, size);
	*(_Atomic uint64_t *)&channel.header->writer.count = size;
	need(try_kick(session.fd, DRM_TESSERA_KICK_CARD));
	need(finish(queue));
	check_words(&back, byte * 0x01010101);
}

static void read_fresh_memory(void)
{
	struct buffer fresh = make_buffer(session.fd, DRM_TESSERA_BUFFER_DEVICE, DATA_SIZE);
	struct buffer back = make_visible_buffer();
	uint32_t queue = make_queue(session.fd, 0);

	memset(back.data, 1, back.size);
	send_command(queue, copy_all(&back, &fresh));
	need(finish(queue));
	check_words(&back, 0);
}

static void close_a_buffer_in_use(void)
{
	struct buffer buffer = make_buffer(session.fd, roll(3), DATA_SIZE);
	uint32_t queue = make_queue(session.fd, 0);

	for (uint32_t i = roll(DEPTH - 2); i; i--)
		send_command(queue, fill_all(&buffer, 0xee));
	close_buffer(&buffer);
	expect(finish(queue), 0, -ESTALE);
}

static void stop_an_endless_program(void)
{
	uint32_t queue = make_queue(session.fd, 0), way = roll(4), tag;
	struct drm_tessera_command spin = session.spin;
	struct drm_tessera_cancel cancel = { .queue = queue };

	if (way == 0)
		spin.deadline_ns = now() + roll(20) * MILLISECOND;
	send_command(queue, spin);
	tag = send_sqe(session.fd, queue, nop());
	if (way == 1)
		need(call(session.fd, DRM_IOCTL_TESSERA_CANCEL, &cancel));
	else if (way == 2)
		need(try_destroy(session.fd, queue));
	if (way == 3)
		session.queues_left_running[session.num_left_running++] = queue;
	else
		expect(result_of(tag), way ? -ECANCELED : -ETIMEDOUT,
		       way ? -ECANCELED : -ETIMEDOUT);
}

/* The junk context gets a buffer and a fence, and may do anything to them from then on. */
static void share(void)
{
	struct buffer buffer = make_visible_buffer();
	struct drm_prime_handle prime = { buffer.handle, DRM_RDWR };
	uint32_t first = make_queue(session.fd, DRM_TESSERA_QUEUE_BOUNDED);
	uint32_t second = make_queue(session.fd, DRM_TESSERA_QUEUE_BOUNDED);
	struct drm_syncobj_create syncobj = {};
	uint64_t point = roll(2);

	need(call(session.fd, DRM_IOCTL_SYNCOBJ_CREATE, &syncobj));
	send_command(first, fill_all(&buffer, 3));
	need(try_submit(session.fd, first, signal_syncobj(syncobj.handle, point), NULL));
	send_command(second, after_syncobj(syncobj.handle, point));
	need(finish(second));
	check_words(&buffer, 0x03030303);

	need(call(session.fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime));
	call(session.junk, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime);
	close(prime.fd);
}

/* Mostly the driver's own, and a few that it lacks; else any of the DRM core's. */
static uint32_t odd_ioctl(void)
{
	switch (roll(8)) {
	case 0:
		return _IOC_NR(DRM_IOCTL_GEM_CLOSE);
	case 1:
	case 2:
		return roll(256);
	default:
		return DRM_COMMAND_BASE + roll(16);
	}
}

static void make_bad_calls(void)
{
	for (int i = 0; i < 20; i++) {
		uint32_t number = odd_ioctl();
		union {
			uint32_t words[32];
			struct drm_tessera_buffer_create create;
			struct drm_tessera_wait wait;
			struct drm_tessera_wait_event event;
		} args = {};

		for (uint32_t word = roll(12); word--;)
			args.words[word] = odd_word();
		/* These would be valid, and only slow. */
		if (number == DRM_COMMAND_BASE + DRM_TESSERA_BUFFER_CREATE &&
		    args.create.size < 1ULL << 40)
			args.create.size %= MIB;
		if (number == DRM_COMMAND_BASE + DRM_TESSERA_WAIT)
			args.wait.deadline_ns = 0;
		if (number == DRM_COMMAND_BASE + DRM_TESSERA_WAIT_EVENT)
			args.event.deadline_ns = 0;
		call(session.junk, _IOC(_IOC_READ | _IOC_WRITE, DRM_IOCTL_BASE, number, roll(128)),
		     &args);
		totals->bad_calls++;
	}
}

static void submit_bad_commands(void)
{
	uint32_t queue = make_queue(session.junk, roll(2)), last = 0;

	make_buffer(session.junk, roll(3), PAGE);
	for (int i = 0; i < DEPTH / 2; i++) {
		struct drm_tessera_command command = at_point(roll(4) ? roll(7) : roll(256), 0, 0);

		for (uint32_t word = roll(6); word--;)
			command.words[word] = (uint64_t)odd_word() << 32 | odd_word();
		last = send_sqe(session.junk, queue, command);
		totals->bad_calls++;
	}
	need(try_destroy(session.junk, queue));
	result_of(last);
}

static void live(void)
{
	static void (*const steps[])(void) = {
		compute,
		compute,
		compute,
		stream,
		read_fresh_memory,
		close_a_buffer_in_use,
		stop_an_endless_program,
		share,
		make_bad_calls,
		submit_bad_commands,
	};
	struct buffer flag = make_buffer(session.fd, DRM_TESSERA_BUFFER_DEVICE, PAGE);
	uint32_t queue = make_queue(session.fd, 0);

	send_command(queue, fill(flag.id, 0, 1, 1));
	session.spin = load(code_spin(), &flag);
	session.data = make_buffer(session.fd, DRM_TESSERA_BUFFER_DEVICE, DATA_SIZE);
	session.increment = load(code_increment(DATA_SIZE / 4), &session.data);
	need(finish(queue));
	for (uint32_t left = roll(MAX_STEPS) + 1; left && !totals->stop; left--)
		steps[roll(COUNT_OF(steps))]();
}

/* However a session ends, each of its SQEs gets a CQE, and none gets two. */
static void wind_up(void)
{
	struct completion extra;

	for (uint32_t i = 0; i < session.num_left_running; i++)
		try_destroy(session.fd, session.queues_left_running[i]);
	while (session.cqes < session.sqes)
		take_cqe();
	for (uint32_t i = 0; i < session.num_mappings; i++)
		munmap(session.mappings[i].data, session.mappings[i].size);
	close(session.fd);
	close(session.junk);
	uring_enter(&session.ring, 0, 0);
	CHECK(!uring_peek(&session.ring, &extra));
}

/* Returns -1 if it is asked to stop first. */
static int open_when_possible(void)
{
	int fd = -1;

	AWAIT(totals->stop || (fd = try_open()) >= 0);
	return fd < 0 ? -1 : fd;
}

static void ignore(int number)
{
}

void worker_run(long seed, struct tally *tally)
{
	struct uring ring;

	totals = tally;
	srand48(seed);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = ignore }, NULL);
	/* The driver counts by the real user. The effective one can open the node of a new card. */
	CHECK_EQ(0, setresuid(ALICE + roll(3), 0, 0));
	drop_capability(CAP_SYS_ADMIN);
	uring_open(&ring, URING_LARGE);

	while (!tally->stop) {
		session = (struct session){ .ring = ring };
		session.junk = open_when_possible();
		session.fd = open_when_possible();
		if (session.fd < 0 || session.junk < 0)
			return;
		if (setjmp(session.lost))
			tally->contexts_lost++;
		else
			live();
		wind_up();
	}
}
