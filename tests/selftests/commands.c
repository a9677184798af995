// SPDX-License-Identifier: MIT
/* What each command does and when it is refused, by both ways of submitting. */
#include "lib/harness.h"

#define MAX_TICKETS 4096
#define UNFINISHED 1

/* A command that has been offered. */
struct ticket {
	uint32_t queue;
	uint64_t point;
	int result;
};

FIXTURE_VARIANT(commands)
{
	bool by_uring;
};

CARD_FIXTURE(commands);

FIXTURE_VARIANT_ADD(commands, ioctl){ .by_uring = false };
FIXTURE_VARIANT_ADD(commands, io_uring){ .by_uring = true };

/* Each test has a process, and so a path, of its own. */
static struct {
	int fd;
	bool by_uring;
	struct uring ring;
	struct ticket tickets[MAX_TICKETS];
	size_t num_tickets;
} path;

static int open_path(int fd, const FIXTURE_VARIANT(commands) * variant)
{
	path.fd = fd;
	path.by_uring = variant->by_uring;
	if (path.by_uring)
		uring_open(&path.ring, URING_LARGE);
	return fd;
}

static struct ticket *offer(uint32_t queue, struct drm_tessera_command command)
{
	struct ticket *ticket = &path.tickets[path.num_tickets];

	CHECK(path.num_tickets < MAX_TICKETS);
	*ticket = (struct ticket){ .queue = queue, .result = UNFINISHED };
	if (path.by_uring) {
		uring_add_command(&path.ring, path.fd, queue, command, path.num_tickets);
		uring_submit(&path.ring);
	} else {
		ticket->result = try_submit(path.fd, queue, command, &ticket->point) ?: UNFINISHED;
	}
	path.num_tickets++;
	return ticket;
}

/* What a CQE says, or would say. */
static int result(struct ticket *ticket)
{
	static const int errors[] = {
		[TSR_HW_CANCELLED] = ECANCELED,	 [TSR_HW_TIMED_OUT] = ETIMEDOUT,
		[TSR_HW_BAD_ID] = ESTALE,	 [TSR_HW_BAD_RANGE] = ERANGE,
		[TSR_HW_BAD_ACCESS] = EACCES,	 [TSR_HW_BAD_TABLE] = EBADMSG,
		[TSR_HW_BAD_CHANNEL] = EPROTO,	 [TSR_HW_END_OF_STREAM] = ENODATA,
		[TSR_HW_CHANNEL_FAILED] = EPIPE, [TSR_HW_PEER_FAILED] = ENOLINK,
		[TSR_HW_PEER_TIMED_OUT] = ETIME, [TSR_HW_PEER_MISMATCH] = EBADE,
	};

	while (ticket->result == UNFINISHED && path.by_uring) {
		struct completion completion = uring_next(&path.ring);

		CHECK_EQ(UNFINISHED, path.tickets[completion.tag].result);
		path.tickets[completion.tag].result = completion.result;
		path.tickets[completion.tag].point = completion.point;
	}
	if (ticket->result == UNFINISHED) {
		uint32_t status = outcome(path.fd, ticket->queue, ticket->point);

		if (status >= COUNT_OF(errors) || (status && !errors[status]))
			FAIL("unexpected status %u", status);
		ticket->result = -errors[status];
	}
	return ticket->result;
}

static int result_alone(struct drm_tessera_command command)
{
	return result(
		offer(queue_create_with(path.fd, 0, 1, DRM_TESSERA_PRIORITY_NORMAL), command));
}

static struct drm_tessera_command with_point(uint64_t point)
{
	struct drm_tessera_command command = nop();

	command.point = point;
	return command;
}

static struct drm_tessera_command with_deadline(struct drm_tessera_command command,
						int64_t deadline)
{
	command.deadline_ns = deadline;
	return command;
}

TEST_F(commands, points_count_from_one_and_a_wrong_one_is_refused)
{
	uint32_t queue = queue_create(open_path(self->fd, variant));
	struct ticket *first = offer(queue, with_point(0)), *third;

	EXPECT_EQ(-EILSEQ, result(offer(queue, with_point(1))));
	EXPECT_EQ(-EILSEQ, result(offer(queue, with_point(3))));
	EXPECT_EQ(-EILSEQ, result(offer(queue, with_point(2 + (1ULL << 32)))));
	EXPECT_EQ(0, result(offer(queue, with_point(2))));
	third = offer(queue, with_point(0));
	EXPECT_EQ(0, result(first));
	EXPECT_EQ(0, result(third));
	EXPECT_EQ(1, first->point);
	EXPECT_EQ(3, third->point);
}

TEST_F(commands, bytes_are_copied_in_order_between_all_kinds_of_buffer)
{
	int fd = open_path(self->fd, variant);
	const size_t size = 16 * PAGE, length = size - 100;
	const struct buffer route[] = {
		host_buffer(fd, size),	 device_buffer(fd, size),
		device_buffer(fd, size), pinned_buffer(fd, guarded_memory(size), size, 0),
		host_buffer(fd, size),
	};
	const char *end = route[4].data;
	uint32_t queue = queue_create(fd);
	struct ticket *last = NULL;

	write_pattern(route[0].data, size, 5);
	for (int i = 0; i < 4; i++)
		last = offer(queue, copy(route[i + 1].id, 7 * (i + 1), route[i].id, 7 * i, length));
	ASSERT_EQ(0, result(last));
	EXPECT_TRUE(all_bytes(end, 28, 0));
	EXPECT_EQ(0, memcmp(end + 28, route[0].data, length));
	EXPECT_TRUE(all_bytes(end + 28 + length, size - 28 - length, 0));
}

TEST_F(commands, a_fill_sets_its_range_alone)
{
	struct buffer buffer = host_buffer(open_path(self->fd, variant), 3 * PAGE);
	const char *data = buffer.data;

	ASSERT_EQ(0, result_alone(fill(buffer.id, 5, 2 * PAGE, 255)));
	ASSERT_EQ(0, result_alone(fill(buffer.id, buffer.size, 0, 1)));
	EXPECT_TRUE(all_bytes(data, 5, 0));
	EXPECT_TRUE(all_bytes(data + 5, 2 * PAGE, 255));
	EXPECT_TRUE(all_bytes(data + 5 + 2 * PAGE, PAGE - 5, 0));
	EXPECT_EQ(-EINVAL, result_alone(fill(buffer.id, 0, 1, 256)));
}

TEST_F(commands, a_launch_computes)
{
	int fd = open_path(self->fd, variant);
	struct buffer data = device_buffer(fd, 64 * PAGE);
	struct launch launch =
		launch_prepare(fd, code_increment(data.size / 4), (struct buffer[]){ data, data });
	struct buffer back = host_buffer(fd, data.size);
	const uint32_t *words = back.data;
	uint32_t queue = queue_create(fd);

	for (int i = 0; i < 100; i++)
		offer(queue, launch.command);
	ASSERT_EQ(0, result(offer(queue, copy_all(&back, &data))));
	for (size_t i = 0; i < data.size / 4; i++)
		ASSERT_EQ(100, words[i]);
}

TEST_F(commands, a_range_that_leaves_its_buffer_fails)
{
	static const uint64_t ranges[][2] = {
		{ 0, PAGE + 1 },   { PAGE, 1 },	      { PAGE + 1, 0 },
		{ UINT64_MAX, 2 }, { 2, UINT64_MAX }, { 1ULL << 63, 1ULL << 63 },
		{ 1ULL << 32, 1 }, { 0, 1ULL << 32 },
	};
	int fd = open_path(self->fd, variant);
	const struct buffer smalls[] = { host_buffer(fd, PAGE), device_buffer(fd, PAGE) };
	struct buffer large = device_buffer(fd, 2 * PAGE);
	struct channel channel = channel_create(fd, 64);

	for (size_t i = 0; i < 2 * COUNT_OF(ranges); i++) {
		uint64_t offset = ranges[i / 2][0], length = ranges[i / 2][1];
		const struct buffer *small = &smalls[i % 2];
		struct drm_tessera_command send =
			transfer(DRM_TESSERA_OP_SEND, &channel, small, length);

		send.transfer.offset = offset;
		EXPECT_EQ(-ERANGE, result_alone(fill(small->id, offset, length, 1)));
		EXPECT_EQ(-ERANGE, result_alone(copy(small->id, offset, large.id, 0, length)));
		EXPECT_EQ(-ERANGE, result_alone(copy(large.id, 0, small->id, offset, length)));
		EXPECT_EQ(-ERANGE, result_alone(send));
	}
	EXPECT_TRUE(buffer_holds(fd, &smalls[0], 0));
	EXPECT_TRUE(buffer_holds(fd, &smalls[1], 0));
}

TEST_F(commands, each_status_of_the_card_has_its_error)
{
	int fd = open_path(self->fd, variant);
	struct buffer data = device_buffer(fd, PAGE);
	struct buffer read_only =
		pinned_buffer(fd, guarded_memory(PAGE), PAGE, DRM_TESSERA_BUFFER_READ_ONLY);
	struct launch launch = launch_prepare(fd, code_spin(), &data);
	struct channel channel = channel_create(fd, 64);
	struct drm_tessera_command receive = transfer(DRM_TESSERA_OP_RECEIVE, &channel, &data, 8);

	EXPECT_EQ(-ESTALE, result_alone(doomed()));
	EXPECT_EQ(-ESTALE, result_alone(fill(0, 0, 1, 0)));
	EXPECT_EQ(-EACCES, result_alone(fill_all(&read_only, 1)));
	launch.command.launch.count++;
	EXPECT_EQ(-EBADMSG, result_alone(launch.command));
	*channel.header = (struct tsr_hw_channel){ .writer.state = TSR_HW_CHANNEL_STATE_CLOSED };
	EXPECT_EQ(-ENODATA, result_alone(receive));
	*channel.header = (struct tsr_hw_channel){ .writer.state = TSR_HW_CHANNEL_STATE_FAILED };
	EXPECT_EQ(-EPIPE, result_alone(receive));
	*channel.header = (struct tsr_hw_channel){ .writer.count = 65 };
	EXPECT_EQ(-EPROTO, result_alone(receive));
}

TEST_F(commands, only_the_documented_operations_exist)
{
	uint32_t queue = queue_create(open_path(self->fd, variant));

	for (unsigned int op = DRM_TESSERA_OP_WAIT + 1; op <= UINT8_MAX; op++) {
		if (op == DRM_TESSERA_OP_WAIT_SYNCOBJ || op == DRM_TESSERA_OP_SIGNAL_SYNCOBJ)
			continue;
		EXPECT_EQ(-EINVAL, result(offer(queue, at_point(op, 0, 0))))
		TH_LOG("operation %#x", op);
	}
	EXPECT_EQ(0, result(offer(queue, with_point(1))));
}

/* Whether a byte of a command has to be zero, given how much of the payload is used. */
static bool is_reserved(size_t byte, size_t payload, bool names_a_point)
{
	const size_t start = offsetof(struct drm_tessera_command, words);

	if (byte < start)
		return byte == offsetof(struct drm_tessera_command, pad) ||
		       byte == offsetof(struct drm_tessera_command, pad) + 1;
	return byte >= start + payload || (names_a_point && byte >= start + 4 && byte < start + 8);
}

TEST_F(commands, every_unknown_flag_and_unused_byte_is_refused)
{
	int fd = open_path(self->fd, variant);
	uint32_t plain = queue_create(fd), bounded = queue_create_bounded(fd);
	uint32_t syncobj = syncobj_create(fd);
	const struct {
		struct drm_tessera_command command;
		size_t payload;
		uint8_t flags;
	} rows[] = {
		{ nop(), 0 },
		{ at_point(DRM_TESSERA_OP_LAUNCH, 0, 0), 20, DRM_TESSERA_LAUNCH_PROFILE },
		{ copy(0, 0, 0, 0, 0), 32 },
		{ fill(0, 0, 0, 0), 24 },
		{ at_point(DRM_TESSERA_OP_RECEIVE, 0, 0), 40 },
		{ at_point(DRM_TESSERA_OP_SEND, 0, 0), 40 },
		{ after(bounded, 0), 16, DRM_TESSERA_WAIT_ANY_OUTCOME },
		{ signal_syncobj(syncobj, 0), 16 },
		{ after_syncobj(syncobj, 0), 16 },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		uint32_t queue = rows[i].command.op > DRM_TESSERA_OP_WAIT ? bounded : plain;
		struct drm_tessera_command bad;
		struct ticket *good;

		for (int bit = 0; bit < 8; bit++) {
			bad = rows[i].command;
			bad.flags = 1 << bit;
			if (!(bad.flags & rows[i].flags))
				CHECK_EQ(-EINVAL, result(offer(queue, bad)));
		}
		for (size_t byte = 0; byte < sizeof(bad); byte++) {
			bad = rows[i].command;
			((uint8_t *)&bad)[byte] |= 1 << byte % 8;
			if (is_reserved(byte, rows[i].payload, rows[i].payload == 16))
				CHECK_EQ(-EINVAL, result(offer(queue, bad)));
		}
		good = offer(queue, rows[i].command);
		EXPECT_NE(-EINVAL, result(good));
		EXPECT_NE(0, good->point);
	}
}

TEST_F(commands, a_full_queue_is_busy_until_it_moves)
{
	int fd = open_path(self->fd, variant);
	uint32_t queue = queue_create_with(fd, 0, 4, DRM_TESSERA_PRIORITY_NORMAL);
	uint32_t gate = block(fd, queue);
	struct ticket *last = NULL;

	for (int i = 0; i < 3; i++)
		last = offer(queue, nop());
	EXPECT_EQ(-EBUSY, result(offer(queue, nop())));
	EXPECT_EQ(0, result(offer(gate, nop())));
	EXPECT_EQ(0, result(last));
	EXPECT_EQ(0, result(offer(queue, with_point(5))));
}

TEST_F(commands, a_failure_fails_what_follows_and_nothing_else)
{
	int fd = open_path(self->fd, variant);
	struct buffer buffer = host_buffer(fd, PAGE);
	uint32_t queue = queue_create(fd), follower = queue_create(fd);
	uint32_t gate = block(fd, queue);
	struct ticket *before = offer(queue, nop()), *cause = offer(queue, doomed());
	struct ticket *later = offer(queue, fill_all(&buffer, 1));
	struct ticket *waits_before = offer(follower, after(queue, 2));
	struct ticket *waits_later = offer(follower, after(queue, 4));

	EXPECT_EQ(0, result(offer(gate, nop())));
	EXPECT_EQ(0, result(before));
	EXPECT_EQ(-ESTALE, result(cause));
	EXPECT_EQ(-ESTALE, result(later));
	EXPECT_EQ(0, result(waits_before));
	EXPECT_EQ(-ESTALE, result(waits_later));
	EXPECT_EQ(-ESTALE, result(offer(queue, fill(buffer.id, PAGE, 1, 0))));
	EXPECT_TRUE(all_bytes(buffer.data, PAGE, 0));
	EXPECT_EQ(0, result(offer(gate, nop())));
}

TEST_F(commands, a_wait_orders_two_queues)
{
	int fd = open_path(self->fd, variant);
	struct buffer from = device_buffer(fd, PAGE), to = host_buffer(fd, PAGE);
	uint32_t producer = queue_create(fd), consumer = queue_create(fd);
	struct ticket *copied;

	offer(consumer, after(producer, 2));
	copied = offer(consumer, copy_all(&to, &from));
	EXPECT_EQ(0, result(offer(producer, nop())));
	EXPECT_TRUE(is_pending(fd, consumer, 1));
	offer(producer, fill_all(&from, 9));
	ASSERT_EQ(0, result(copied));
	EXPECT_TRUE(all_bytes(to.data, PAGE, 9));
}

TEST_F(commands, a_wait_for_any_outcome_inherits_no_failure)
{
	uint32_t failing = queue_create(open_path(self->fd, variant));
	struct drm_tessera_command wait = after(failing, 1);

	offer(failing, doomed());
	wait.flags = DRM_TESSERA_WAIT_ANY_OUTCOME;
	EXPECT_EQ(0, result_alone(wait));
}

TEST_F(commands, a_queue_cannot_wait_for_its_own_future)
{
	uint32_t queue = queue_create(open_path(self->fd, variant));

	offer(queue, nop());
	EXPECT_EQ(-EINVAL, result(offer(queue, after(queue, 2))));
	EXPECT_EQ(0, result(offer(queue, after(queue, 1))));
}

TEST_F(commands, a_deadline_stops_a_wait_and_an_endless_program)
{
	int fd = open_path(self->fd, variant);
	struct spinner spinner = spinner_prepare(fd);
	int64_t deadline = briefly();

	EXPECT_EQ(-ETIMEDOUT, result_alone(with_deadline(after(queue_create(fd), 1), deadline)));
	EXPECT_EQ(-ETIMEDOUT, result_alone(with_deadline(spinner.launch.command, briefly())));
	EXPECT_EQ(-ETIMEDOUT, result_alone(with_deadline(spinner.launch.command, 1)));
	EXPECT_EQ(0, result_alone(with_deadline(nop(), patience())));
	EXPECT_EQ(0, result_alone(with_deadline(nop(), DRM_TESSERA_FOREVER)));
	EXPECT_EQ(-EINVAL, result_alone(with_deadline(nop(), -1)));
}

TEST_F(commands, a_deadline_spares_earlier_commands)
{
	int fd = open_path(self->fd, variant);
	uint32_t queue = queue_create(fd), gate = queue_create(fd);
	struct ticket *earlier = offer(queue, after(gate, 1));
	struct ticket *late = offer(queue, with_deadline(after(gate, 2), 1));

	EXPECT_TRUE(is_pending(fd, queue, 1));
	offer(gate, nop());
	EXPECT_EQ(0, result(earlier));
	EXPECT_EQ(-ETIMEDOUT, result(late));
}

TEST_F(commands, cancelling_spares_earlier_commands)
{
	int fd = open_path(self->fd, variant);
	struct buffer buffer = host_buffer(fd, PAGE);
	uint32_t queue = queue_create(fd), gate = queue_create(fd);
	struct ticket *earlier = offer(queue, after(gate, 1));
	struct ticket *cancelled = offer(queue, fill_all(&buffer, 1));

	queue_cancel(fd, queue, 2);
	offer(gate, nop());
	EXPECT_EQ(0, result(earlier));
	EXPECT_EQ(-ECANCELED, result(cancelled));
	EXPECT_EQ(-ECANCELED, result(offer(queue, nop())));
	EXPECT_TRUE(all_bytes(buffer.data, PAGE, 0));
}

TEST_F(commands, destroying_a_queue_completes_its_commands)
{
	int fd = open_path(self->fd, variant);
	uint32_t queue = queue_create(fd), follower = queue_create(fd);
	struct ticket *waiting;

	offer(queue, after(queue_create(fd), 1));
	waiting = offer(follower, after(queue, 1));
	queue_destroy(fd, queue);
	EXPECT_EQ(-ECANCELED, result(waiting));
	EXPECT_EQ(-ENOENT, result(offer(queue, nop())));
}

TEST_HARNESS_MAIN
