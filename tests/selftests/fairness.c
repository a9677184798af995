// SPDX-License-Identifier: MIT
/* How the card's time is shared, as the card itself counts it. */
#include "lib/harness.h"

/* Busy time for each core: some hundreds of turns. */
#define SAMPLE (250 * MILLISECOND)
#define SAMPLES 9

#define LOW DRM_TESSERA_PRIORITY_LOW
#define NORMAL DRM_TESSERA_PRIORITY_NORMAL
#define HIGH DRM_TESSERA_PRIORITY_HIGH

CARD_FIXTURE(fairness);

/* Gives a context enough endless work to keep the whole card busy, @times over. */
static int saturate(int fd, unsigned int times, int32_t priority)
{
	struct spinner spinner = spinner_prepare(fd);
	uint32_t cores = card_query(fd).num_cores;

	for (uint32_t i = 0; i < times * cores; i++)
		submit(fd, queue_create_with(fd, 0, 1, priority), spinner.launch.command);
	return fd;
}

struct usage {
	uint64_t first, all;
};

static struct usage busy_time(const int *fds, size_t count)
{
	struct usage usage = { .first = fdinfo_field(fds[0], "drm-engine-compute:") };

	usage.all = usage.first;
	for (size_t i = 1; i < count; i++)
		usage.all += fdinfo_field(fds[i], "drm-engine-compute:");
	return usage;
}

static int compare_shares(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

/*
 * The percentage of the time of all the contexts that goes to the first. It is a median, since a
 * card that its host holds up charges that time to whichever context was running.
 */
static int share_of_first(const int *fds, size_t count)
{
	uint64_t sample = SAMPLE * card_query(fds[0]).num_cores;
	struct usage from = busy_time(fds, count), to;
	int64_t deadline = patience();
	int shares[SAMPLES];

	for (int i = 0; i < SAMPLES; i++, from = to) {
		do {
			CHECK(now() < deadline);
			sleep_for(50 * MILLISECOND);
			to = busy_time(fds, count);
		} while (to.all - from.all < sample);
		shares[i] = (int)(100 * (to.first - from.first) / (to.all - from.all));
	}
	qsort(shares, SAMPLES, sizeof(*shares), compare_shares);
	fprintf(stderr, "# the first context has %d%%\n", shares[SAMPLES / 2]);
	return shares[SAMPLES / 2];
}

/* Shared among contexts, she would have 17%. */
TEST_F(fairness, more_contexts_earn_a_user_no_more_time)
{
	int fds[6] = { saturate(card_open_as(ALICE), 1, NORMAL) };
	int share;

	for (size_t i = 1; i < COUNT_OF(fds); i++)
		fds[i] = saturate(card_open_as(BOB), 1, NORMAL);
	share = share_of_first(fds, COUNT_OF(fds));
	EXPECT_LE(33, share);
	EXPECT_GE(67, share);
}

/* Shared among queues, it would have 14%. */
TEST_F(fairness, more_queues_earn_a_context_no_more_time)
{
	const int fds[] = { saturate(card_open_as(ALICE), 1, NORMAL),
			    saturate(card_open_as(ALICE), 6, NORMAL) };
	int share = share_of_first(fds, COUNT_OF(fds));

	EXPECT_LE(33, share);
	EXPECT_GE(67, share);
}

/* The weights are 1 to 16, which is 6%. */
TEST_F(fairness, the_lowest_priority_gets_less_but_some)
{
	const int fds[] = { saturate(card_open_as(ALICE), 1, LOW), saturate(self->fd, 1, HIGH) };
	int share;

	/* It may first have to make up for such a hold-up, sixteen times over. */
	AWAIT((share = share_of_first(fds, COUNT_OF(fds))) >= 1);
	EXPECT_GE(25, share);
}

TEST_F(fairness, short_work_gets_through_a_saturated_card)
{
	int busy = saturate(card_open_as(ALICE), 8, NORMAL), fd = card_open_as(BOB);
	struct buffer buffer = device_buffer(fd, PAGE);
	uint32_t queue = queue_create_with(fd, 0, 1, LOW);

	for (int i = 0; i < 20; i++)
		ASSERT_EQ(TSR_HW_OK, outcome(fd, queue, submit(fd, queue, fill_all(&buffer, i))));
	EXPECT_EQ(0, try_kick(busy, 0));
}

/* Were a cancelled command to wait for its fair turn, the driver would take the card for dead. */
TEST_F(fairness, a_crowd_of_one_user_s_queues_cannot_get_the_card_reset)
{
	enum {
		CONTEXTS = 64,
		QUEUES = 1024
	};
	int bob = card_open_as(BOB), crowded = card_open_as(ALICE), fds[CONTEXTS];
	struct spinner spinner = spinner_prepare(crowded), spinners[CONTEXTS];
	uint32_t queues[QUEUES], others[CONTEXTS];
	int64_t resets = try_inject("resets");
	uint32_t syncobj = syncobj_create(crowded), signaller = queue_create_bounded(crowded);
	uint32_t held_back = queue_create_bounded(crowded);

	for (int i = 0; i < CONTEXTS; i++) {
		fds[i] = card_open_as(ALICE);
		spinners[i] = spinner_prepare(fds[i]);
		others[i] = queue_create(fds[i]);
	}
	for (int i = 0; i < QUEUES; i++)
		queues[i] = queue_create_with(crowded, 0, 1, NORMAL);
	for (int i = 0; i < QUEUES; i++)
		submit(crowded, queues[i], spinner.launch.command);
	for (int i = 0; i < CONTEXTS; i++)
		submit(fds[i], others[i], spinners[i].launch.command);

	file_write_number(PARAMETERS "reply_timeout_ms", 5000);
	/* The watchdog ends both at once, so the driver still has the wait. */
	file_write_number(PARAMETERS "watchdog_ms", 10 * PATIENCE_SECONDS * 1000);
	submit(crowded, signaller, spinner.launch.command);
	submit(crowded, signaller, signal_syncobj(syncobj, 1));
	submit(crowded, held_back, after_syncobj(syncobj, 1));
	usleep(10000);
	file_write_number(PARAMETERS "watchdog_ms", 1);
	EXPECT_EQ(TSR_HW_TIMED_OUT, outcome(crowded, held_back, 1));

	for (int i = 0; i < QUEUES; i += QUEUES / 8)
		queue_destroy(crowded, queues[i]);
	munmap(spinner.launch.table.data, PAGE);
	close(crowded);
	EXPECT_EQ(0, try_kick(bob, 0));
	EXPECT_EQ(resets, try_inject("resets"));
}

TEST_HARNESS_MAIN
