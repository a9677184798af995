// SPDX-License-Identifier: MIT
/* Groups, assignments, parts of tensors, and the order and wholeness of a group's launches. */
#include <pthread.h>

#include "team.h"

static const char identity_program[] =
	"!u = tensor<ui32>\n"
	"func.func @main(%x: tensor<1xi32>) -> tensor<1xi32> {\n"
	"  %ten = stablehlo.constant dense<10> : !u\n"
	"  %replica = stablehlo.replica_id : !u\n"
	"  %partition = stablehlo.partition_id : !u\n"
	"  %tens = stablehlo.multiply %replica, %ten : !u\n"
	"  %both = stablehlo.add %tens, %partition : !u\n"
	"  %signed = stablehlo.convert %both : (!u) -> tensor<i32>\n"
	"  %y = stablehlo.reshape %signed : (tensor<i32>) -> tensor<1xi32>\n"
	"  return %y : tensor<1xi32>\n"
	"}\n";

static void bad_groups_are_refused(void **state)
{
	struct tsr_group *other;

	FAILS(tsr_group_create(devices, 0, NULL, &other), TSR_INVALID, "not 0");
	FAILS(tsr_group_create((struct tsr_device *[]){ devices[1], devices[1] }, 2, NULL, &other),
	      TSR_INVALID, "one open device");
	FAILS(tsr_group_create(devices, 2, OPTIONS(group, .flags = 64), &other), TSR_UNSUPPORTED,
	      "0x40");
	setenv("TESSERA_GROUP_TIMEOUT", "soon", 1);
	FAILS(tsr_group_create(devices, 2, NULL, &other), TSR_INVALID, "\"soon\"");
}

static void without_mpirun_all_hosts_are_one(void **state)
{
	struct tsr_group *other;

	OK(tsr_group_create(devices, 3, OPTIONS(group, .flags = TSR_GROUP_ALL_HOSTS), &other));
	assert_int_equal(tsr_group_info(other)->host_count, 1);
	assert_int_equal(tsr_group_info(other)->device_count, 3);
	tsr_group_destroy(other);
}

static void an_assignment_places_replicas_and_partitions(void **state)
{
	struct executables placed = load_all(identity_program, 2, 2, (size_t[]){ 2, 0, 3, 1 });
	struct buffers args = deal(counting(TEAM), 1);
	struct launched launched = start(&placed, &args, NULL);
	int32_t found[TEAM];

	OK(tsr_group_gather(group, launched.results.on, 0, VECTOR(found, TEAM)));
	assert_memory_equal(found, ((int32_t[]){ 1, 11, 0, 10 }), sizeof(found));
}

static void devices_outside_an_assignment_play_no_part(void **state)
{
	struct executables pair = load_all(
		"func.func @main(%x: tensor<1xi32>) -> tensor<2xi32> {\n"
		"  %y = \"stablehlo.all_gather\"(%x) {all_gather_dim = 0 : i64, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<1xi32>) -> tensor<2xi32>\n"
		"  return %y : tensor<2xi32>\n}\n",
		2, 1, (size_t[]){ 3, 1 });
	struct buffers args = deal(counting(TEAM), 1);
	struct launched launched = start(&pair, &args, NULL);

	assert_true(!pair.on[0] && !pair.on[2] && !launched.results.on[0]);
	assert_memory_equal(values_of(launched.results.on[1], 2), ((int32_t[]){ 3, 1 }), 8);
	expect_a_sound_group();
}

static void bad_assignments_are_refused(void **state)
{
	struct tsr_program *program;
	struct executables loaded;

	OK(tsr_program_compile(identity_program, strlen(identity_program),
			       OPTIONS(compile, .replicas = 2), &program));
	FAILS(tsr_group_load(group, program, (size_t[]){ 1, 4 }, loaded.on), TSR_INVALID, "0 to 3");
	FAILS(tsr_group_load(group, program, (size_t[]){ 1, 1 }, loaded.on), TSR_INVALID,
	      "both device 1");
	tsr_program_release(program);
	OK(tsr_program_compile(identity_program, strlen(identity_program),
			       OPTIONS(compile, .replicas = 2, .partitions = 3), &program));
	FAILS(tsr_group_load(group, program, NULL, loaded.on), TSR_INVALID, "needs 6 devices");
	tsr_program_release(program);
}

static void a_plain_launch_of_a_program_for_a_group_says_what_to_do(void **state)
{
	struct executables sum = load_sum(1), again = load_sum(1);
	struct buffers args = deal(counting(TEAM), 1), results = { 0 };

	FAILS(tsr_executable_launch(sum.on[0], args.on, 1, results.on, 1, NULL, NULL), TSR_INVALID,
	      "tsr_group_launch()");
	FAILS(tsr_executable_launch(load_with(identity_program, OPTIONS(compile, .replicas = 2)),
				    args.on, 1, results.on, 1, NULL, NULL),
	      TSR_INVALID, "runs on 2 devices together");
	assert_int_equal(*values_of(call(load(identity_program), args.on[0], NULL, NULL), 1), 0);
	sum.on[2] = again.on[2];
	FAILS(tsr_group_launch(group, sum.on, args.on, 1, results.on, 1, NULL, NULL), TSR_INVALID,
	      "executable 2 does not belong");
	sum.on[2] = NULL;
	FAILS(tsr_group_launch(group, sum.on, args.on, 1, results.on, 1, NULL, NULL), TSR_INVALID,
	      "executable 2 is NULL");
	sum.on[2] = sum.on[1];
	FAILS(tsr_group_launch(group, sum.on, args.on, 1, results.on, 1, NULL, NULL), TSR_INVALID,
	      "not loaded on device 2");
}

static void a_program_for_one_device_runs_on_each(void **state)
{
	struct executables increment = load_all(increment_program, 0, 0, NULL);
	struct buffers args = { 0 };
	struct launched launched;
	int32_t value = 41;

	OK(tsr_group_scatter(group, SCALAR(&value), TSR_REPLICATED, args.on));
	launched = start(&increment, &args, NULL);
	for (int d = 0; d < TEAM; d++) {
		own_buffer(args.on[d]);
		assert_int_equal(value_of(launched.results.on[d]), 42);
	}
	OK(tsr_group_gather(group, launched.results.on, TSR_REPLICATED, SCALAR(&value)));
	assert_int_equal(value, 42);
}

static void any_view_splits_along_any_axis_and_comes_back(void **state)
{
	int32_t *values = counting(96), *back = allocate(96 * sizeof(*back)), part[8][3];
	struct tsr_tensor transposed = { values, TSR_S32, 2, DIMS(8, 12), DIMS(4, 32) };
	struct buffers parts = { 0 }, none = { 0 };

	use(2);
	parts.on[2] = new_buffer("s32[8,3]{0,1:T(2,4)}");
	OK(tsr_group_scatter(group, &transposed, 1, parts.on));
	for (int d = 0; d < TEAM; d++) {
		if (d != 2)
			own_buffer(parts.on[d]);
		OK(tsr_buffer_read(parts.on[d],
				   &(struct tsr_tensor){ part, TSR_S32, 2, DIMS(8, 3), NULL }, NULL,
				   NULL));
		for (int i = 0; i < 24; i++)
			assert_int_equal(part[i / 3][i % 3], i / 3 + 8 * (3 * d + i % 3));
	}
	transposed.data = back;
	OK(tsr_group_gather(group, parts.on, 1, &transposed));
	assert_memory_equal(back, values, 96 * sizeof(*back));

	FAILS(tsr_group_gather(group, parts.on, 0, &transposed), TSR_INVALID, "is s32[2,12]");
	FAILS(tsr_group_gather(group, none.on, 0, &transposed), TSR_INVALID, "part 0 is NULL");
	FAILS(tsr_group_scatter(group, &transposed, 2, none.on), TSR_INVALID, "no axis 2");
	FAILS(tsr_group_scatter(group, VECTOR(values, 6), 0, none.on), TSR_INVALID, "among 4");
	assert_null(none.on[0]);
}

static void each_replica_has_feeds_of_its_own(void **state)
{
	struct executables executables = load_all(
		text("!t = !stablehlo.token\n!i = tensor<i32>\n"
		     "func.func @main(%%x: tensor<1xi32>) -> !i {\n"
		     "  %%t = stablehlo.after_all : !t\n"
		     "  %%in:2 = \"stablehlo.infeed\"(%%t) : (!t) -> (!i, !t)\n"
		     "  %%y = \"stablehlo.all_reduce\"(%%in#0) %s {replica_groups = %s} : (!i) -> !i\n"
		     "  return %%y : !i\n}\n",
		     BODY("add"), everyone(TEAM)),
		TEAM, 1, NULL);
	struct buffers args = deal(counting(TEAM), 1);
	const struct tsr_launch_options *pointers[TEAM];
	struct tsr_launch_options options[TEAM];
	struct launched launched;

	for (int d = 0; d < TEAM; d++) {
		options[d] = *OPTIONS(launch, .flags = TSR_MORE,
				      .infeed = new_feed(executables.on[d], TSR_INFEED, NULL));
		pointers[d] = &options[d];
	}
	launched = start(&executables, &args, pointers);
	for (int d = 1; d < TEAM; d++)
		push(options[d].infeed, 1 << d);

	/* A device that waits for its peer runs its other queues meanwhile. */
	use(1);
	assert_int_equal(value_of(call(load(increment_program), new_scalar(1),
				       OPTIONS(launch, .queue = new_queue(0)), NULL)),
			 2);
	assert_false(tsr_event_is_done(launched.done[1]));

	/* The launch needs neither the group nor the devices' handles any more. */
	tsr_group_destroy(group);
	group = NULL;
	while (team_size)
		tsr_device_close(devices[--team_size]);
	push(options[0].infeed, 1);
	for (int d = 0; d < TEAM; d++)
		assert_int_equal(value_of(launched.results.on[d]), 15);
}

static void a_launch_that_one_device_refuses_runs_on_none(void **state)
{
	struct executables sum = load_sum(1);
	struct buffers args = deal(counting(TEAM), 1);

	for (int refuser = 0; refuser < TEAM; refuser++) {
		const struct tsr_launch_options *options[TEAM] = { 0 };
		struct tsr_launch_options bounded;
		struct buffers results = args;

		use(refuser);
		bounded = *OPTIONS(launch, .queue = new_queue(TSR_QUEUE_BOUNDED));
		options[refuser] = &bounded;
		FAILS(tsr_group_launch(group, sum.on, args.on, 1, results.on, 1, options, NULL),
		      TSR_INVALID,
		      text("on %s: the program may wait", tsr_device_info(device)->name));
	}
	for (int d = 0; d < TEAM; d++) {
		use(d);
		assert_int_equal(*values_of(args.on[d], 1), d);
		assert_int_equal(stats().peer_bytes_sent, 0);
	}
	expect_a_sound_group();
}

static void buffers_in_other_layouts_are_converted(void **state)
{
	struct executables sum = load_sum(6);
	struct buffers args = deal(counting(24), 6), results = { 0 };
	struct tsr_buffer *tiled;

	use(1);
	tiled = new_buffer("s32[6]{0:T(4)}");
	OK(tsr_buffer_copy(tiled, args.on[1], NULL, NULL));
	args.on[1] = tiled;
	use(3);
	results.on[3] = new_buffer("s32[6]{0:T(4)}");
	OK(tsr_group_launch(group, sum.on, args.on, 1, results.on, 1, NULL, NULL));
	for (int d = 0; d < TEAM; d++)
		assert_int_equal(
			values_of(d == 3 ? results.on[d] : own_buffer(results.on[d]), 6)[5],
			5 + 11 + 17 + 23);
}

struct rival {
	struct executables executables;
	struct buffers values;
	struct tsr_launch_options options[TEAM];
};

/* It is more than a queue holds, so each thread also has to wait for room. */
#define ROTATIONS 601

static void *rotate(void *arg)
{
	struct rival *rival = arg;
	const struct tsr_launch_options *options[TEAM];
	struct tsr_error *error = NULL;

	for (int d = 0; d < TEAM; d++)
		options[d] = &rival->options[d];
	for (int i = 0; i < ROTATIONS && !error; i++)
		error = tsr_group_launch(group, rival->executables.on, rival->values.on, 1,
					 rival->values.on, 1, options, NULL);
	return error;
}

static void launches_from_two_threads_on_two_queues_keep_their_data_apart(void **state)
{
	struct executables executables = load_op(
		"\"stablehlo.collective_permute\"(%x) {source_target_pairs = dense<[[0, 1], [1, 2], [2, 3], [3, 0]]> : tensor<4x2xi64>}",
		TEAM, 1, 1);
	struct rival rivals[2];
	pthread_t thread;
	void *error;

	for (int r = 0; r < 2; r++) {
		rivals[r].executables = executables;
		rivals[r].values = deal(counting(100) + (ptrdiff_t)50 * r, 1);
		for (int d = 0; d < TEAM; d++) {
			use(d);
			rivals[r].options[d] = *OPTIONS(launch, .queue = new_queue(0));
		}
	}
	assert_int_equal(pthread_create(&thread, NULL, rotate, rivals), 0);
	OK(rotate(rivals + 1));
	pthread_join(thread, &error);
	OK(error);
	for (int i = 0; i < 2 * TEAM; i++)
		assert_int_equal(*values_of(rivals[i / TEAM].values.on[(i + ROTATIONS) % TEAM], 1),
				 i / TEAM * 50 + i % TEAM);
}

static void a_full_queue_on_one_device_refuses_a_launch_that_must_not_block(void **state)
{
	struct executables sum = load_sum(1);
	struct buffers args = deal(counting(TEAM), 1), results = deal(counting(TEAM), 1);
	const struct tsr_launch_options *hurried = OPTIONS(launch, .flags = TSR_NONBLOCK);
	const struct tsr_launch_options *options[] = { hurried, hurried, hurried, hurried };
	struct tsr_error *error = NULL;
	struct gate gate;

	use(2);
	gate = close_gate(NULL);
	for (int i = 0; i < 2000 && !error; i++)
		error = tsr_group_launch(group, sum.on, args.on, 1, results.on, 1, options, NULL);
	FAILS(error, TSR_TIMED_OUT, "the queue is full");
	push(gate.feed, 0);
	expect_a_sound_group();
}

TESTS(launches, TEAM_TEST(bad_groups_are_refused), TEAM_TEST(without_mpirun_all_hosts_are_one),
      TEAM_TEST(an_assignment_places_replicas_and_partitions),
      TEAM_TEST(devices_outside_an_assignment_play_no_part), TEAM_TEST(bad_assignments_are_refused),
      TEAM_TEST(a_plain_launch_of_a_program_for_a_group_says_what_to_do),
      TEAM_TEST(a_program_for_one_device_runs_on_each),
      TEAM_TEST(any_view_splits_along_any_axis_and_comes_back),
      TEAM_TEST(each_replica_has_feeds_of_its_own),
      TEAM_TEST(a_launch_that_one_device_refuses_runs_on_none),
      TEAM_TEST(buffers_in_other_layouts_are_converted),
      TEAM_TEST(launches_from_two_threads_on_two_queues_keep_their_data_apart),
      TEAM_TEST(a_full_queue_on_one_device_refuses_a_launch_that_must_not_block));
