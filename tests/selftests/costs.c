// SPDX-License-Identifier: MIT
/* What a launch costs with 64 in flight, in things that can be counted. */
#include "lib/harness.h"

#define BATCH 64
#define BATCHES 200
#define LAUNCHES (BATCH * BATCHES)

FIXTURE_VARIANT(costs)
{
	void (*run_batch)(int fd, uint32_t queue, const struct launch *launch);
};

CARD_FIXTURE(costs);

/* One system call, which returns with every CQE. */
static void run_by_uring(int fd, uint32_t queue, const struct launch *launch)
{
	static struct uring ring;
	struct completion completion;

	if (!ring.rings)
		uring_open(&ring, URING_LARGE);
	for (int i = 0; i < BATCH; i++)
		uring_add_command(&ring, fd, queue, launch->command, 0);
	CHECK_EQ(BATCH, uring_enter(&ring, BATCH, patience()));
	for (int i = 0; i < BATCH; i++)
		CHECK(uring_peek(&ring, &completion) && !completion.result);
}

/* One system call to submit, and one to wait. */
static void run_by_ioctl(int fd, uint32_t queue, const struct launch *launch)
{
	struct drm_tessera_command commands[BATCH];
	uint64_t points[BATCH] = {};
	struct drm_tessera_submit args = { (uintptr_t)commands, (uintptr_t)points, BATCH };

	for (int i = 0; i < BATCH; i++) {
		commands[i] = launch->command;
		commands[i].queue = queue;
	}
	CHECK_EQ(0, call(fd, DRM_IOCTL_TESSERA_SUBMIT, &args));
	CHECK_EQ(TSR_HW_OK, outcome(fd, queue, points[BATCH - 1]));
}

FIXTURE_VARIANT_ADD(costs, io_uring){ run_by_uring };
FIXTURE_VARIANT_ADD(costs, ioctl){ run_by_ioctl };

/* By the kernel's own count, not the driver's. */
static uint64_t interrupts(void)
{
	const char *text = file_text("/proc/interrupts"), *line = strstr(text, CARD_SLOT);
	uint64_t sum = 0;
	char *end;

	CHECK(line);
	line = strchr(memrchr(text, '\n', line - text), ':') + 1;
	for (uint64_t count; count = strtoull(line, &end, 10), end != line; line = end)
		sum += count;
	return sum;
}

struct counts {
	uint64_t doorbells, interrupts, mappings, pins;
};

static struct counts count(void)
{
	file_write("/proc/sys/vm/stat_refresh", "1");
	return (struct counts){
		.doorbells = file_number(CARD_SYSFS "counters/doorbells"),
		.interrupts = interrupts(),
		.mappings = file_number(CARD_SYSFS "counters/mappings"),
		.pins = file_field("/proc/vmstat", "nr_foll_pin_acquired"),
	};
}

TEST_F(costs, a_launch_takes_a_tenth_of_a_doorbell_and_interrupt_and_maps_nothing)
{
	struct buffer data = device_buffer(self->fd, PAGE), back = host_buffer(self->fd, PAGE);
	struct launch launch =
		launch_prepare(self->fd, code_increment(16), (struct buffer[]){ data, data });
	uint32_t queue = queue_create(self->fd);
	struct counts start = count(), end;

	for (int i = 0; i < BATCHES; i++)
		variant->run_batch(self->fd, queue, &launch);
	end = count();
	TH_LOG("%.3f doorbells and %.3f interrupts a launch",
	       (double)(end.doorbells - start.doorbells) / LAUNCHES,
	       (double)(end.interrupts - start.interrupts) / LAUNCHES);
	EXPECT_GE(LAUNCHES / 10, end.doorbells - start.doorbells);
	EXPECT_GE(LAUNCHES / 10, end.interrupts - start.interrupts);
	EXPECT_EQ(start.mappings, end.mappings);
	EXPECT_EQ(start.pins, end.pins);

	ASSERT_EQ(TSR_HW_OK, run(self->fd, copy_all(&back, &data)));
	EXPECT_EQ(LAUNCHES, *(uint32_t *)back.data);
}

CARD_FIXTURE(idle);

TEST_F(idle, an_idle_card_sleeps_and_signals_nothing)
{
	struct counts start, end;
	int64_t sleeps;

	card_check_works();
	card_usage(self->fd);
	sleeps = control_get(sleeps);
	AWAIT(control_get(sleeps) > sleeps + 1);
	start = count();
	sleeps = control_get(sleeps);
	AWAIT(control_get(sleeps) > sleeps + 2);
	end = count();
	EXPECT_EQ(start.doorbells, end.doorbells);
	EXPECT_EQ(start.interrupts, end.interrupts);
}

TEST_HARNESS_MAIN
