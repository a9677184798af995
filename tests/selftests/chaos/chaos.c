// SPDX-License-Identifier: MIT
/*
 * Eight processes make random calls while they are killed, and the card is reset and unplugged.
 * TESSERA_CHAOS_SEED and TESSERA_CHAOS_FAULTS choose the run. The seed fixes each process's choices
 * and the order of the faults, but not how they interleave.
 */
#include "../lib/harness.h"
#include "dice.h"
#include "worker.h"

#define NUM_WORKERS 8
#define DEFAULT_FAULTS 40
#define LONGEST_RUN (3 * 3600)

static struct tally *tally;
static pid_t workers[NUM_WORKERS];

CARD_FIXTURE(chaos);

static void start_worker(pid_t *worker)
{
	long seed = lrand48();

	*worker = spawn();
	if (!*worker) {
		worker_run(seed, tally);
		_exit(0);
	}
}

static void kill_a_worker(void)
{
	pid_t *worker = &workers[roll(NUM_WORKERS)];

	kill_and_join(*worker);
	start_worker(worker);
}

static void interrupt_the_workers(void)
{
	for (int i = 0; i < NUM_WORKERS; i++)
		kill(workers[i], SIGUSR1);
}

static void reset(void)
{
	int fd;

	AWAIT((fd = try_open()) >= 0);
	CHECK_EQ(0, try_reset(fd));
	close(fd);
}

/* Does nothing if the card has no link just now. */
static void until_reset(const char *fault)
{
	int64_t resets = try_inject("resets");

	if (try_inject("%s", fault) >= 0)
		AWAIT(try_inject("resets") > resets);
}

static void crash(void)
{
	until_reset("crash");
}

static void halt(void)
{
	until_reset("halt");
}

static void scribble(void)
{
	char fault[64];

	snprintf(fault, sizeof(fault), "scribble-link %u", roll(1000));
	until_reset(fault);
}

static void stall(void)
{
	try_inject("stall");
	sleep_for(roll(100) * MILLISECOND);
	inject("resume");
}

static void lose_interrupts(void)
{
	inject("lose-interrupts %u", roll(4) + 1);
}

/* A lie that can be told from the truth: the driver has to believe a plausible one. */
static void forge(void)
{
	char fault[64];

	snprintf(fault, sizeof(fault), "forge type %u", TSR_HW_NOTIFY + 1 + roll(200));
	until_reset(fault);
}

static void unplug(void)
{
	inject("heal");
	board_pull_out();
	if (roll(2))
		kill_a_worker();
	board_restore();
}

static void unbind(void)
{
	inject("heal");
	driver_unbind();
	board_restore();
}

/* None of these is a reason to lose a context. */
static void (*const mild_faults[])(void) = {
	kill_a_worker, kill_a_worker, interrupt_the_workers, stall, lose_interrupts,
};

static void (*const all_faults[])(void) = {
	kill_a_worker, kill_a_worker,	kill_a_worker, kill_a_worker, interrupt_the_workers,
	reset,	       reset,		crash,	       halt,	      scribble,
	stall,	       lose_interrupts, forge,	       unplug,	      unplug,
	unbind,
};

static bool workers_reach(unsigned long results)
{
	for (int i = 0; i < NUM_WORKERS; i++)
		CHECK_EQ(0, waitpid(workers[i], NULL, WNOHANG));
	return tally->results >= results;
}

static long setting(const char *name, long fallback)
{
	const char *text = getenv(name);

	return text ? strtol(text, NULL, 10) : fallback;
}

static long fault_count(void)
{
	return setting("TESSERA_CHAOS_FAULTS", DEFAULT_FAULTS);
}

static uint64_t shared_pages(void)
{
	file_write("/proc/sys/vm/stat_refresh", "1");
	return file_field("/proc/vmstat", "nr_shmem ");
}

static uint64_t unfinished_commands(void)
{
	return file_number(CARD_SYSFS "counters/commands_uring") +
	       file_number(CARD_SYSFS "counters/commands_ioctl") -
	       file_number(CARD_SYSFS "counters/completions");
}

static void run_chaos(void (*const *faults)(void), size_t kinds, long count)
{
	long seed = setting("TESSERA_CHAOS_SEED", 1);
	uint64_t pages;

	fprintf(stderr, "# seed %ld, %ld faults\n", seed, count);
	srand48(seed);
	tally = memset(shared_memory(sizeof(*tally)), 0, sizeof(*tally));
	pages = shared_pages();
	/* A worker has no handler for its first moments. */
	signal(SIGUSR1, SIG_IGN);
	file_write_number(PARAMETERS "watchdog_ms", PATIENCE_SECONDS * 1000);

	for (int i = 0; i < NUM_WORKERS; i++)
		start_worker(&workers[i]);
	for (long fault = 0; fault <= count; fault++) {
		/* Most faults wait for proof of a recovery, and some strike during one. */
		unsigned long goal = tally->results + roll(4);

		AWAIT(workers_reach(goal));
		if (fault < count)
			faults[roll(kinds)]();
	}
	tally->stop = true;
	for (int i = 0; i < NUM_WORKERS; i++)
		join(workers[i]);

	fprintf(stderr, "# %lu results checked, %lu CQEs, %lu bad calls, %lu contexts lost\n",
		tally->results, tally->completions, tally->bad_calls, tally->contexts_lost);
	/* This also covers the commands of those that were killed, since the last probe. */
	AWAIT(unfinished_commands() == 0);
	/* Host buffers are shmem. The fixture goes on to check pins, ids and device memory. */
	AWAIT(shared_pages() <= pages);
}

TEST_F_TIMEOUT(chaos, no_process_can_cost_another_its_context, LONGEST_RUN)
{
	int64_t resets = try_inject("resets");

	close(self->fd);
	run_chaos(mild_faults, COUNT_OF(mild_faults), DEFAULT_FAULTS / 2);
	EXPECT_EQ(0, (unsigned long)tally->contexts_lost);
	EXPECT_EQ(resets, try_inject("resets"));
}

TEST_F_TIMEOUT(chaos, nothing_hangs_leaks_or_goes_wrong, LONGEST_RUN)
{
	close(self->fd);
	file_write_number(PARAMETERS "heartbeat_timeout_ms", 500);
	run_chaos(all_faults, COUNT_OF(all_faults), fault_count());
}

TEST_HARNESS_MAIN
