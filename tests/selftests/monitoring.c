// SPDX-License-Identifier: MIT
/* What an operator can see: fdinfo, sysfs, debugfs, tracepoints and the status page. */
#include "lib/harness.h"

#define DEBUGFS "/sys/kernel/debug/accel/" CARD_SLOT "/"
#define TRACING "/sys/kernel/tracing/"

CARD_FIXTURE(monitoring);

TEST_F(monitoring, fdinfo_tells_a_busy_context_from_an_idle_one)
{
	struct spinner spinner = spinner_prepare(self->fd);
	uint32_t queue = queue_create(self->fd);
	int idle = card_open();
	uint64_t busy;

	EXPECT_NE(fdinfo_field(self->fd, "drm-client-id:"), fdinfo_field(idle, "drm-client-id:"));
	EXPECT_EQ(card_query(idle).num_cores, fdinfo_field(idle, "drm-engine-capacity-compute:"));
	submit(self->fd, queue, spinner.launch.command);
	AWAIT(fdinfo_field(self->fd, "drm-engine-compute:") > 100 * MILLISECOND);
	EXPECT_EQ(0, fdinfo_field(idle, "drm-engine-compute:"));

	busy = fdinfo_field(self->fd, "drm-engine-compute:");
	ASSERT_EQ(0, try_reset(idle));
	EXPECT_LE(busy, fdinfo_field(self->fd, "drm-engine-compute:"));
	EXPECT_EQ(0, fdinfo_field(card_open(), "drm-engine-compute:"));
}

TEST_F(monitoring, fdinfo_shows_each_context_s_memory)
{
	struct buffer shared = host_buffer(self->fd, 2 * MIB),
		      device = device_buffer(self->fd, 5 * MIB);
	int other = card_open();

	host_buffer(self->fd, 3 * PAGE);
	buffer_import(other, buffer_export(self->fd, &shared));
	EXPECT_EQ(2 * MIB + 3 * PAGE, fdinfo_field(self->fd, "drm-total-memory:"));
	EXPECT_EQ(2 * MIB + 3 * PAGE, fdinfo_field(self->fd, "drm-resident-memory:"));
	EXPECT_EQ(2 * MIB, fdinfo_field(self->fd, "drm-shared-memory:"));
	EXPECT_EQ(5 * MIB, fdinfo_field(self->fd, "drm-total-device:"));
	EXPECT_EQ(2 * MIB, fdinfo_field(other, "drm-total-memory:"));
	EXPECT_EQ(0, fdinfo_field(other, "drm-total-device:"));
	buffer_close(self->fd, &device);
	EXPECT_EQ(0, fdinfo_field(self->fd, "drm-total-device:"));
}

TEST_F(monitoring, sysfs_describes_the_card_to_anyone)
{
	uint64_t total = card_query(self->fd).memory_size;
	char version[16];

	snprintf(version, sizeof(version), "%d.%d", TSR_HW_MAJOR, TSR_HW_MINOR);
	device_buffer(self->fd, MIB);
	act_as(ALICE);
	EXPECT_STREQ("running", file_text(CARD_SYSFS "state"));
	EXPECT_STREQ(version, file_text(CARD_SYSFS "interface_version"));
	EXPECT_EQ(TSR_ISA_VERSION, file_number(CARD_SYSFS "isa_version"));
	EXPECT_EQ(total, file_number(CARD_SYSFS "memory_total"));
	EXPECT_EQ(total - MIB, file_number(CARD_SYSFS "memory_free"));
}

TEST_F(monitoring, the_card_s_busy_time_outlasts_a_context)
{
	uint64_t before = file_number(CARD_SYSFS "counters/busy_ns"), busy;
	int fd = card_open();
	struct spinner spinner = spinner_prepare(fd);

	EXPECT_EQ(2, file_number(CARD_SYSFS "contexts"));
	EXPECT_EQ(card_query(fd).num_cores, file_number(CARD_SYSFS "cores"));
	submit(fd, queue_create(fd), spinner.launch.command);
	AWAIT(file_number(CARD_SYSFS "counters/busy_ns") > before + 10 * MILLISECOND);
	busy = fdinfo_field(fd, "drm-engine-compute:");
	ASSERT_EQ(0, try_reset(self->fd));
	close(fd);
	EXPECT_LE(before + busy, file_number(CARD_SYSFS "counters/busy_ns"));
}

TEST_F(monitoring, a_timed_queue_tells_when_each_command_ran)
{
	struct buffer page = host_buffer(self->fd, PAGE);
	struct drm_tessera_queue_create args = { .flags = DRM_TESSERA_QUEUE_TIMED, .depth = 2 };
	const struct tsr_hw_times *times = page.data + TSR_HW_TIMELINE_SIZE;
	uint32_t queue;

	EXPECT_EQ(-ESTALE, try_queue(self->fd, args, NULL));
	args.timeline = page.id;
	ASSERT_EQ(0, try_queue(self->fd, args, &queue));
	submit(self->fd, queue, nop());
	wait_for(self->fd, queue, submit(self->fd, queue, nop()));
	EXPECT_LT(0, times[1].start_ns);
	EXPECT_LE(times[1].start_ns, times[1].end_ns);
	EXPECT_LE(times[1].end_ns, times[0].start_ns);
	EXPECT_EQ(0, times[2].end_ns);

	args.timeline_offset = PAGE - TSR_HW_TIMELINE_SIZE;
	EXPECT_EQ(-ERANGE, try_queue(self->fd, args, NULL));
}

TEST_F(monitoring, counters_tell_the_two_ways_of_submitting_apart)
{
	uint32_t queue = queue_create(self->fd);
	uint64_t by_uring = file_number(CARD_SYSFS "counters/commands_uring");
	uint64_t by_ioctl = file_number(CARD_SYSFS "counters/commands_ioctl");
	uint64_t completions = file_number(CARD_SYSFS "counters/completions");
	uint64_t mappings = file_number(CARD_SYSFS "counters/mappings");
	struct uring ring;

	uring_open(&ring, URING_LARGE);
	for (int i = 0; i < 5; i++)
		uring_add_command(&ring, self->fd, i ? queue : NO_SUCH_ID, nop(), 0);
	uring_submit(&ring);
	wait_for(self->fd, queue, submit(self->fd, queue, nop()));
	host_buffer(self->fd, PAGE);
	EXPECT_EQ(by_uring + 4, file_number(CARD_SYSFS "counters/commands_uring"));
	EXPECT_EQ(by_ioctl + 1, file_number(CARD_SYSFS "counters/commands_ioctl"));
	EXPECT_EQ(completions + 5, file_number(CARD_SYSFS "counters/completions"));
	EXPECT_EQ(mappings + 1, file_number(CARD_SYSFS "counters/mappings"));
}

TEST_F(monitoring, debugfs_shows_the_rings_and_queues)
{
	int fd = card_open_as(ALICE);
	uint32_t queue = queue_create(fd);

	wait_for(fd, queue, submit(fd, queue, nop()));
	block(fd, queue);
	EXPECT_TRUE(contains(file_text(DEBUGFS "control"), "magic: 0x41525354"));
	EXPECT_TRUE(contains(file_text(DEBUGFS "rings"), "op=0x6 "));
	EXPECT_TRUE(contains(file_text(DEBUGFS "rings"), "finished=1 "));
	EXPECT_TRUE(contains(file_text(DEBUGFS "queues"),
			     "uid=60001 depth=128 bounded=no submitted=2 sent=2 finished=1 "));
}

TEST_F(monitoring, tracepoints_follow_a_command_and_a_reset)
{
	static const char *const events[] = {
		"tessera_request:", "tessera_reply:",	  "tessera_submit:",	"tessera_doorbell:",
		"tessera_reset:",   "tessera_interrupt:", "point=1 error=-116",
	};
	const char *trace;

	file_write(TRACING "events/tessera/enable", "1");
	EXPECT_EQ(TSR_HW_BAD_ID, run(self->fd, doomed()));
	/* The card needs a doorbell, and the driver an interrupt, only after they have slept. */
	AWAIT(run(self->fd, nop()) == TSR_HW_OK && strstr(file_text(TRACING "trace"), events[3]) &&
	      strstr(file_text(TRACING "trace"), events[5]));
	EXPECT_EQ(0, try_reset(self->fd));
	file_write(TRACING "events/tessera/enable", "0");

	trace = file_text(TRACING "trace");
	for (size_t i = 0; i < COUNT_OF(events); i++) {
		EXPECT_TRUE(contains(trace, events[i]))
		TH_LOG("no %s", events[i]);
	}
}

TEST_F(monitoring, the_status_page_counts_events_and_cannot_be_written)
{
	const off_t offset = DRM_TESSERA_STATUS_OFFSET;
	struct drm_tessera_status *status =
		mmap(NULL, PAGE, PROT_READ, MAP_SHARED, self->fd, offset);

	ASSERT_NE(MAP_FAILED, status);
	EXPECT_TRUE(all_bytes(status, PAGE, 0));
	EXPECT_EQ(0, try_kick(card_open(), DRM_TESSERA_KICK_WAITERS));
	EXPECT_EQ(0, try_kick(self->fd, DRM_TESSERA_KICK_WAITERS));
	EXPECT_EQ(1, status->events);

	EXPECT_EQ(-1, mprotect(status, PAGE, PROT_READ | PROT_WRITE));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, self->fd, offset));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, self->fd, offset));
}

TEST_HARNESS_MAIN
