// SPDX-License-Identifier: MIT
/* One of two hosts, in the scene that its argument names. test_library.py reads what it prints. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <tessera/tessera.h>

#define MAX_LOCAL 2
#define MIB_OF_INTS (1 << 18)

#define CHECK(condition)                                               \
	do {                                                           \
		if (!(condition)) {                                    \
			printf("line %d: %s\n", __LINE__, #condition); \
			exit(EXIT_FAILURE);                            \
		}                                                      \
	} while (0)

static const char sum_text[] = "func.func @main(%%a: tensor<%1$dxi32>) -> tensor<%1$dxi32> {\n"
			       "  %%b = \"stablehlo.all_reduce\"(%%a) ({\n"
			       "  ^bb0(%%l: tensor<i32>, %%r: tensor<i32>):\n"
			       "    %%s = stablehlo.add %%l, %%r : tensor<i32>\n"
			       "    stablehlo.return %%s : tensor<i32>\n"
			       "  }) {replica_groups = dense<> : tensor<0x0xi64>}\n"
			       "    : (tensor<%1$dxi32>) -> tensor<%1$dxi32>\n"
			       "  return %%b : tensor<%1$dxi32>\n"
			       "}\n";

/* From device 0 to device 1. */
static const char pass_text[] = "func.func @main(%%a: tensor<%1$dxi32>) -> tensor<%1$dxi32> {\n"
				"  %%b = \"stablehlo.collective_permute\"(%%a)\n"
				"    {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}\n"
				"    : (tensor<%1$dxi32>) -> tensor<%1$dxi32>\n"
				"  return %%b : tensor<%1$dxi32>\n"
				"}\n";

/* Element i of device d's argument is i + d. */
struct job {
	int length;
	struct tsr_executable *executables[MAX_LOCAL];
	struct tsr_buffer *args[MAX_LOCAL], *results[MAX_LOCAL];
	struct tsr_event *done[MAX_LOCAL];
};

static int host;
static struct tsr_device *devices[MAX_LOCAL];
static struct tsr_group *group;
static const struct tsr_group_info *info;

static void must(struct tsr_error *error)
{
	if (!error)
		return;
	printf("unexpected: %s\n", tsr_error_message(error));
	exit(EXIT_FAILURE);
}

static void must_fail(struct tsr_error *error)
{
	CHECK(error);
	printf("error: %s\n", tsr_error_message(error));
	tsr_error_destroy(error);
}

/* The hosts share a folder, and so can wait for each other without MPI. */
static void announce(const char *name)
{
	FILE *file = fopen(name, "w");

	CHECK(file && fclose(file) == 0);
}

static void await(const char *name)
{
	while (access(name, F_OK))
		usleep(10000);
}

static struct tsr_error *create_group(size_t count)
{
	struct tsr_group_options options = { .size = sizeof(options),
					     .flags = TSR_GROUP_ALL_HOSTS };
	struct tsr_error *error;

	for (size_t i = 0; i < count; i++) {
		if (!devices[i])
			must(tsr_device_open(i ? "embedded1" : "embedded0", NULL, &devices[i]));
	}
	error = tsr_group_create(devices, count, &options, &group);
	info = error ? NULL : tsr_group_info(group);
	return error;
}

static struct job prepare(const char *format, int length)
{
	struct tsr_compile_options options = { .size = sizeof(options),
					       .replicas = info->device_count };
	int *values = calloc(length, sizeof(*values));
	struct tsr_tensor tensor = { values, TSR_S32, 1, (int64_t[]){ length }, NULL };
	struct job job = { .length = length };
	struct tsr_program *program;
	char text[1024];

	CHECK(values);
	snprintf(text, sizeof(text), format, length);
	must(tsr_program_compile(text, strlen(text), &options, &program));
	must(tsr_group_load(group, program, NULL, job.executables));
	tsr_program_release(program);
	for (size_t d = 0; d < info->local_count; d++) {
		for (int i = 0; i < length; i++)
			values[i] = i + (int)(info->first + d);
		must(tsr_buffer_from_tensor(devices[d], &tensor, &job.args[d]));
	}
	free(values);
	return job;
}

static struct tsr_error *launch(struct job *job)
{
	for (size_t d = 0; d < info->local_count; d++) {
		tsr_event_destroy(job->done[d]);
		job->done[d] = NULL;
	}
	return tsr_group_launch(group, job->executables, job->args, 1, job->results, 1, NULL,
				job->done);
}

static struct tsr_error *finish(struct job *job)
{
	struct tsr_error *error = NULL;

	for (size_t d = 0; d < info->local_count && !error; d++)
		error = tsr_event_wait(job->done[d], TSR_FOREVER);
	return error;
}

static struct tsr_error *run(struct job *job)
{
	return launch(job) ?: finish(job);
}

/* Checks that element i of each result is i * @times + @plus, and ends the job. */
static void expect(struct job *job, int times, int plus)
{
	int *values = calloc(job->length, sizeof(*values));
	struct tsr_tensor tensor = { values, TSR_S32, 1, (int64_t[]){ job->length }, NULL };

	CHECK(values);
	for (size_t d = 0; d < info->local_count; d++) {
		must(tsr_buffer_read(job->results[d], &tensor, NULL, NULL));
		for (int i = 0; i < job->length; i++)
			CHECK(values[i] == i * times + plus);
		tsr_event_destroy(job->done[d]);
		tsr_buffer_destroy(job->results[d]);
		tsr_buffer_destroy(job->args[d]);
		tsr_executable_destroy(job->executables[d]);
	}
	free(values);
}

static void sum(int length, int launches)
{
	struct job job = prepare(sum_text, length);
	int count = (int)info->device_count;

	while (launches--)
		must(launch(&job));
	expect(&job, count, count * (count - 1) / 2);
}

static void many_groups(void)
{
	for (int round = 0; round < 6; round++) {
		must(create_group(1 + (round >> host) % 2));
		CHECK(info->host == (size_t)host && info->host_count == 2);
		CHECK(info->device_count == 2u + round % 2 + round / 2 % 2);
		sum(1, 50);
		sum(3 * MIB_OF_INTS + round, 2);
		tsr_group_destroy(group);
	}
}

static void own_mpi(void)
{
	struct job job;
	int level, total;

	MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
	must(create_group(2));
	job = prepare(sum_text, MIB_OF_INTS);
	for (int i = 0; i < 10; i++) {
		must(launch(&job));
		MPI_Allreduce(&i, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
		CHECK(total == 2 * i);
	}
	expect(&job, 4, 6);
	job = prepare(sum_text, 1);
	MPI_Finalize();
	must_fail(run(&job));
	tsr_group_destroy(group);
	must_fail(create_group(2));
}

static void own_mpi_without_threads(void)
{
	MPI_Init(NULL, NULL);
	must_fail(create_group(1));
	MPI_Finalize();
}

static void slow_reader(void)
{
	struct job job;

	must(create_group(1));
	job = prepare(pass_text, 32 * MIB_OF_INTS);
	if (host == 0) {
		must(launch(&job));
		must_fail(tsr_event_wait(job.done[0], 1000000000));
		announce("waited");
	} else {
		await("waited");
		must(launch(&job));
	}
	expect(&job, host, 0);
}

/* It exits with the group open, and its data still on the way. */
static void sender_goes_first(void)
{
	struct job job;

	must(create_group(1));
	job = prepare(pass_text, 1000);
	if (host == 1) {
		await("sent");
		sleep(1);
	}
	/* More messages than can be under way, but no more bytes than the channel holds. */
	for (int i = 0; i < 40; i++) {
		must(run(&job));
		usleep(5000);
	}
	announce("sent");
	expect(&job, host, 0);
}

static double seconds_of(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void idle(void)
{
	double before;

	must(create_group(2));
	sum(1, 1);
	before = seconds_of(CLOCK_PROCESS_CPUTIME_ID);
	sleep(2);
	printf("share of a core: %f\n", (seconds_of(CLOCK_PROCESS_CPUTIME_ID) - before) / 2);
	sum(1, 1);
}

static void forked(void)
{
	int status;

	must(create_group(1));
	if (fork() == 0)
		exit(EXIT_SUCCESS);
	CHECK(wait(&status) > 0 && status == 0);
	sum(1, 1);
}

static void no_show(void)
{
	if (host == 1) {
		await("gave up");
		return;
	}
	must_fail(create_group(1));
	announce("gave up");
}

static void disagree(void)
{
	struct job job;

	must(create_group(2));
	job = prepare(sum_text, 1000 + host);
	must_fail(run(&job));
	must_fail(run(&job));
	tsr_group_destroy(group);
	must(create_group(2));
	sum(1000, 1);
}

/* Host 0's first gather is refused. Its second must not pass for the partner of host 1's first. */
static void misgather(void)
{
	int whole[4];
	struct tsr_tensor to = { whole, TSR_S32, 1, (int64_t[]){ 4 }, NULL };
	struct job job;

	must(create_group(2));
	job = prepare(sum_text, 1);
	if (host == 0)
		must_fail(tsr_group_gather(group, job.args, 1, &to));
	must_fail(tsr_group_gather(group, job.args, 0, &to));
}

/* Host 1 goes while each device of host 0 has one launch that needs it, and another behind that. */
static void desert(void)
{
	struct job job;

	must(create_group(2));
	if (host == 1) {
		await("launched");
		return;
	}
	job = prepare(sum_text, 1);
	must(launch(&job));
	must(launch(&job));
	announce("launched");
	must_fail(tsr_event_wait(job.done[0], TSR_FOREVER));
	must_fail(tsr_event_wait(job.done[1], TSR_FOREVER));
}

static struct job *doomed;

/* Host 1 has sent a part of a collective, and awaits the rest, when it meets its @end. */
static void interrupt(void (*end)(void))
{
	static struct job job;

	must(create_group(2));
	sum(1, 1);
	job = prepare(sum_text, 4 * MIB_OF_INTS);
	doomed = &job;
	if (host == 1) {
		await("summed");
		must(launch(&job));
		usleep(100000);
		end();
		return;
	}
	announce("summed");
	await("ending");
	usleep(100000);
	/* Should host 1 be so slow to end that the first succeeds, it has no part in the second. */
	must_fail(run(&job) ?: run(&job));
	tsr_group_destroy(group);
	announce("survived");
}

static void die(void)
{
	announce("ending");
	CHECK(raise(SIGKILL) == 0);
}

static void leave(void)
{
	announce("ending");
	exit(EXIT_SUCCESS);
}

static void cancel(void)
{
	tsr_event_cancel(doomed->done[0]);
	must_fail(tsr_event_wait(doomed->done[0], TSR_FOREVER));
	announce("ending");
	await("survived");
}

/* As a host whose power is cut, it closes no connection. */
static void freeze(void)
{
	pid_t frozen = getpid();

	if (fork() == 0) {
		await("survived");
		kill(frozen, SIGCONT);
		_exit(EXIT_SUCCESS);
	}
	announce("ending");
	CHECK(raise(SIGSTOP) == 0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
		bool interrupts;
	} scenes[] = {
		{ "many-groups", many_groups, false },
		{ "own-mpi", own_mpi, false },
		{ "own-mpi-without-threads", own_mpi_without_threads, false },
		{ "slow-reader", slow_reader, false },
		{ "sender-goes-first", sender_goes_first, false },
		{ "idle", idle, false },
		{ "fork", forked, false },
		{ "no-show", no_show, false },
		{ "disagree", disagree, false },
		{ "misgather", misgather, false },
		{ "desert", desert, false },
		{ "die", die, true },
		{ "leave", leave, true },
		{ "cancel", cancel, true },
		{ "freeze", freeze, true },
	};
	const char *rank = getenv("OMPI_COMM_WORLD_RANK");

	CHECK(argc == 2 && rank);
	host = strcmp(rank, "1") == 0;
	setlinebuf(stdout);
	setenv("TESSERA_EMBEDDED_DEVICES", "2", true);
	for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(argv[1], scenes[i].name) != 0)
			continue;
		if (scenes[i].interrupts)
			interrupt(scenes[i].play);
		else
			scenes[i].play();
		puts("done");
		return EXIT_SUCCESS;
	}
	return EXIT_FAILURE;
}
