// SPDX-License-Identifier: MIT
/* Launches: arguments, results, donation, layouts, weights and profiles. */
#include <stdio.h>
#include <unistd.h>

#include "fixture.h"

/* (w, x) -> (w + x, w), with the first result in the place of w. */
static const char step_program[] =
	"func.func @main(%w: tensor<i32> {tf.aliasing_output = 0 : i32} loc(\"w\"),\n"
	"                %x: tensor<i32> loc(\"x\")) -> (tensor<i32>, tensor<i32>) {\n"
	"  %y = stablehlo.add %w, %x : tensor<i32>\n"
	"  return %y, %w : tensor<i32>, tensor<i32>\n"
	"}\n";

static const char matrix_program[] =
	"func.func @main(%m: tensor<2x3xi32> loc(\"m\")) -> tensor<2x3xi32> {\n"
	"  %c = stablehlo.constant dense<[[10, 20, 30], [40, 50, 60]]> : tensor<2x3xi32>\n"
	"  %y = stablehlo.add %m, %c : tensor<2x3xi32>\n"
	"  return %y : tensor<2x3xi32>\n"
	"}\n";

static const char large_program[] =
	"func.func @main(%x: tensor<262144xi32>) -> tensor<262144xi32> {\n"
	"  %one = stablehlo.constant dense<1> : tensor<262144xi32>\n"
	"  %y = stablehlo.add %x, %one : tensor<262144xi32>\n"
	"  return %y : tensor<262144xi32>\n"
	"}\n";

#define ARGS(...) ((struct tsr_buffer *[]){ __VA_ARGS__ })

static void expect_matrix_result(struct tsr_buffer *buffer)
{
	int32_t values[6], wanted[6] = { 10, 21, 32, 43, 54, 65 };

	OK(tsr_buffer_read(buffer, &(struct tsr_tensor){ values, TSR_S32, 2, DIMS(2, 3), NULL },
			   NULL, NULL));
	assert_memory_equal(values, wanted, sizeof(values));
}

static void a_wrong_argument_gives_its_position_and_both_types(void **state)
{
	struct tsr_buffer *results[2] = { 0 }, *good = new_scalar(1), *bad = new_buffer("f32[2]");
	struct tsr_executable *step = load(step_program);

	FAILS(tsr_executable_launch(step, ARGS(good, bad), 2, results, 2, NULL, NULL), TSR_INVALID,
	      "argument 1 (x) is f32[2], but main expects s32[]");
	FAILS(tsr_executable_launch(step, ARGS(NULL, good), 2, results, 2, NULL, NULL), TSR_INVALID,
	      "argument 0 (w) is NULL");
	FAILS(tsr_executable_launch(step, &good, 1, results, 2, NULL, NULL), TSR_INVALID,
	      "takes 2 arguments, not 1");
	FAILS(tsr_executable_launch(step, ARGS(good, good), 2, results, 1, NULL, NULL), TSR_INVALID,
	      "has 2 results, not 1");
	FAILS(tsr_executable_launch(step, ARGS(good, good), 2, ARGS(NULL, bad), 2, NULL, NULL),
	      TSR_INVALID, "result 1");
	FAILS(tsr_executable_launch(step, ARGS(good, good), 2, ARGS(good, good), 2, NULL, NULL),
	      TSR_INVALID, "the same buffer");
	assert_true(!results[0] && !results[1]);
}

static void a_result_may_overwrite_its_own_argument(void **state)
{
	struct tsr_executable *increment = load(increment_program);
	struct tsr_buffer *x = new_scalar(0);

	for (int i = 0; i < 2500; i++)
		OK(tsr_executable_launch(increment, &x, 1, &x, 1, NULL, NULL));
	assert_int_equal(value_of(x), 2500);
}

static void an_aliased_argument_survives_unless_it_is_donated(void **state)
{
	struct tsr_buffer *w = new_scalar(5), *x = new_scalar(2);
	struct tsr_executable *step = load(step_program);
	const struct tsr_launch_options *options[] = {
		NULL,
		OPTIONS(launch, .flags = TSR_LAUNCH_DONATE, .keep = (bool[]){ true, false }),
		OPTIONS(launch, .flags = TSR_LAUNCH_DONATE),
	};

	for (int i = 0; i < 3; i++) {
		struct tsr_buffer *results[2] = { 0 };

		assert_int_equal(value_of(w), 5);
		OK(tsr_executable_launch(step, ARGS(w, x), 2, results, 2, options[i], NULL));
		assert_int_equal(value_of(own_buffer(results[0])), 7);
		assert_int_equal(value_of(own_buffer(results[1])), 5);
	}
	assert_true(tsr_buffer_is_donated(w));
	assert_false(tsr_buffer_is_donated(x));
	FAILS(tsr_executable_launch(step, ARGS(w, x), 2, ARGS(NULL, NULL), 2, NULL, NULL),
	      TSR_INVALID, "argument 0 was donated");
}

static void a_variable_is_updated_in_place_with_one_command_and_no_memory(void **state)
{
	struct tsr_buffer *w = new_scalar(0), *x = new_scalar(3), *old = new_scalar(0);
	struct tsr_executable *step = load(step_program);
	struct tsr_device_stats before = stats();

	for (int i = 0; i < 10; i++)
		OK(tsr_executable_launch(step, ARGS(w, x), 2, ARGS(w, old), 2, NULL, NULL));
	assert_int_equal(stats().commands, before.commands + 10);
	assert_int_equal(value_of(w), 30);
	assert_int_equal(value_of(old), 27);
	assert_int_equal(stats().memory_used, before.memory_used);
}

static void one_buffer_may_have_several_roles_in_a_launch(void **state)
{
	const struct tsr_launch_options *donate = OPTIONS(launch, .flags = TSR_LAUNCH_DONATE);
	struct tsr_buffer *a = new_scalar(4), *b = new_scalar(1);
	struct tsr_executable *step = load(step_program);

	OK(tsr_executable_launch(step, ARGS(a, a), 2, ARGS(a, b), 2, donate, NULL));
	assert_int_equal(value_of(a), 8);
	assert_int_equal(value_of(b), 4);
	OK(tsr_executable_launch(step, ARGS(a, b), 2, ARGS(b, a), 2, donate, NULL));
	assert_int_equal(value_of(b), 12);
	assert_int_equal(value_of(a), 8);
}

/* Each result needs a copy of @seven. Returns the last. */
static struct tsr_buffer *launch_many_copies(struct tsr_buffer *seven, uint64_t flags)
{
	enum {
		COUNT = 1300
	};
	struct tsr_buffer **args = allocate(COUNT * sizeof(struct tsr_buffer *));
	struct tsr_buffer **results = allocate(COUNT * sizeof(struct tsr_buffer *));
	char *text = allocate((size_t)COUNT * 128), *end = text;

	end += sprintf(end, "!s = tensor<i32>\nfunc.func @main(");
	for (int i = 0; i < COUNT; i++) {
		end += sprintf(end, "%s%%a%d: !s {tf.aliasing_output = %d : i32}", i ? "," : "", i,
			       i);
		args[i] = seven;
	}
	for (int i = 0; i < COUNT; i++)
		end += sprintf(end, i ? ",!s" : ") -> (!s");
	for (int i = 0; i < COUNT; i++)
		end += sprintf(end, i ? ",%%a%d" : ") { return %%a%d", i);
	for (int i = 0; i < COUNT; i++)
		end += sprintf(end, i ? ",!s" : " : !s");
	sprintf(end, " }");
	OK(tsr_executable_launch(load(text), args, COUNT, results, COUNT,
				 OPTIONS(launch, .flags = flags), NULL));
	for (int i = 0; i < COUNT; i++)
		own_buffer(results[i]);
	assert_true(stats().commands > COUNT);
	return results[COUNT - 1];
}

static void a_launch_may_need_more_commands_than_a_queue_holds(void **state)
{
	assert_int_equal(value_of(launch_many_copies(new_scalar(7), 0)), 7);
}

static void such_a_launch_need_not_block_behind_one_that_waits(void **state)
{
	for (int fails = 0; fails < 2; fails++) {
		struct gate gate = close_gate(NULL);
		struct tsr_buffer *last = launch_many_copies(gate.result, TSR_NONBLOCK);
		struct tsr_event *ready;

		OK(tsr_buffer_event(last, &ready));
		assert_false(tsr_event_is_done(own_event(ready)));
		if (fails) {
			tsr_feed_close(gate.feed);
			FAILS(tsr_event_wait(ready, TSR_FOREVER), TSR_END_OF_STREAM, "ran dry");
		} else {
			push(gate.feed, 7);
			assert_int_equal(value_of(last), 7);
		}
	}
	/* The device is closed with this one still waiting. */
	launch_many_copies(close_gate(NULL).result, TSR_NONBLOCK);
}

static void buffers_in_other_layouts_are_converted(void **state)
{
	const char *const tiled[] = { "{1,0:T(2,2)}" };
	struct tsr_executable *executables[] = {
		load(matrix_program),
		load_with(matrix_program,
			  OPTIONS(compile, .arg_layouts = tiled, .arg_layout_count = 1,
				  .result_layouts = tiled, .result_layout_count = 1)),
	};
	struct tsr_buffer *m = new_buffer("s32[2,3]{0,1}");

	OK(tsr_buffer_write(m, &(struct tsr_tensor){ counting(6), TSR_S32, 2, DIMS(2, 3), NULL },
			    NULL, NULL));
	for (int i = 0; i < 2; i++) {
		struct tsr_buffer *given = new_buffer("s32[2,3]{0,1:T(4)}");

		expect_matrix_result(call(executables[i], m, NULL, NULL));
		OK(tsr_executable_launch(executables[i], &m, 1, &given, 1, NULL, NULL));
		expect_matrix_result(given);
	}
}

static void a_chain_of_launches_that_runs_ahead_reuses_its_memory(void **state)
{
	struct tsr_executable *large = load(large_program);
	struct tsr_buffer *x = new_buffer("s32[262144]");
	int32_t *values = counting(MIB / 4);
	struct gate gate = close_gate(NULL);

	OK(tsr_buffer_write(x, VECTOR(values, MIB / 4), NULL, NULL));
	for (int i = 0; i < 50; i++) {
		struct tsr_buffer *y = call(large, x, NULL, NULL);

		destroy(x);
		x = y;
	}
	assert_true(stats().memory_peak < 4 * MIB);
	push(gate.feed, 0);
	OK(tsr_buffer_read(x, VECTOR(values, MIB / 4), NULL, NULL));
	assert_int_equal(values[0], 50);
	assert_int_equal(values[MIB / 4 - 1], MIB / 4 + 49);
}

static void launches_in_steady_state_allocate_nothing(void **state)
{
	struct tsr_executable *large = load(large_program);
	struct tsr_buffer *x = new_buffer("s32[262144]");
	uint64_t allocations = 0;

	for (int i = 0; i < 200; i++) {
		struct tsr_event *done;

		destroy(call(large, x, NULL, &done));
		OK(tsr_event_wait(done, TSR_FOREVER));
		destroy(done);
		if (i == 3)
			allocations = stats().allocations;
	}
	assert_int_equal(stats().allocations, allocations);
}

static void a_profile_has_each_instruction_with_its_place(void **state)
{
	const struct tsr_profile_entry *const *entries;
	struct tsr_executable *large = load(large_program);
	struct tsr_buffer *x = new_buffer("s32[262144]");
	struct tsr_event *done;
	size_t count;

	call(large, x, NULL, &done);
	FAILS(tsr_event_profile(done, &entries, &count), TSR_INVALID, "TSR_LAUNCH_PROFILE");
	call(large, x, OPTIONS(launch, .flags = TSR_LAUNCH_PROFILE), &done);
	destroy(large);
	OK(tsr_event_profile(done, &entries, &count));
	assert_int_equal(count, 1);
	assert_non_null(strstr(entries[0]->name, "add"));
	assert_non_null(strstr(entries[0]->location, "program:3:"));
	assert_true(entries[0]->total_ns > 0);
}

/* A safetensors file with m = [[0, 1, 2], [3, 4, 5]] and w = 6. */
static struct tsr_weights *open_weights(void)
{
	static const char header[] =
		"{\"m\":{\"dtype\":\"I32\",\"shape\":[2,3],\"data_offsets\":[0,24]},"
		"\"w\":{\"dtype\":\"I32\",\"shape\":[],\"data_offsets\":[24,28]}}";
	char path[] = "/tmp/tessera-weights-XXXXXX";
	uint64_t length = sizeof(header) - 1;
	struct tsr_weights *weights;
	int fd = mkstemp(path);

	assert_int_equal(write(fd, &length, sizeof(length)), sizeof(length));
	assert_int_equal(write(fd, header, length), length);
	assert_int_equal(write(fd, counting(7), 28), 28);
	close(fd);
	OK(tsr_weights_open(device, path, &weights));
	unlink(path);
	return weights;
}

static void weights_are_bound_by_name_and_kept_once_for_each_layout(void **state)
{
	const char *const transposed[] = { "{0,1}" };
	const struct tsr_compile_options *options =
		OPTIONS(compile, .arg_layouts = transposed, .arg_layout_count = 1);
	struct tsr_executable *users[] = { load_with(matrix_program, options),
					   load_with(matrix_program, options),
					   load(matrix_program) };
	struct tsr_weights *weights = open_weights();
	struct tsr_buffer *bound[3] = { 0 }, *none = NULL;

	for (int i = 0; i < 3; i++) {
		struct tsr_buffer *result;
		uint64_t commands;

		OK(tsr_weights_bind(weights, users[i], &bound[i], 1));
		commands = stats().commands;
		result = call(users[i], bound[i], NULL, NULL);
		assert_int_equal(stats().commands, commands + 1);
		expect_matrix_result(result);
	}
	assert_ptr_equal(bound[0], bound[1]);
	assert_ptr_not_equal(bound[0], bound[2]);
	FAILS(tsr_weights_bind(weights, load(increment_program), &none, 1), TSR_NOT_FOUND,
	      "no tensor in");
	FAILS(tsr_weights_bind(weights,
			       load("func.func @main(%w: tensor<f32> loc(\"w\")) { return }"),
			       &none, 1),
	      TSR_INVALID, "has s32[], but the program expects f32[]");
	tsr_weights_close(weights);
}

static void weights_are_neither_donated_nor_overwritten(void **state)
{
	struct tsr_buffer *args[2] = { 0 }, *results[2] = { new_scalar(0), new_scalar(0) };
	struct tsr_executable *step = load(step_program);
	struct tsr_weights *weights = open_weights();

	OK(tsr_weights_bind(weights, step, args, 2));
	assert_null(args[1]);
	args[1] = new_scalar(1);
	OK(tsr_executable_launch(step, args, 2, results, 2,
				 OPTIONS(launch, .flags = TSR_LAUNCH_DONATE), NULL));
	assert_int_equal(value_of(results[0]), 7);
	assert_int_equal(value_of(args[0]), 6);
	FAILS(tsr_executable_launch(step, args, 2, args, 2, NULL, NULL), TSR_INVALID, "only read");
	tsr_weights_close(weights);
}

/* Starting one command later makes sure that some launch takes the queue's last place. */
static void converting_a_result_does_not_wait_for_room_in_the_queue(void **state)
{
	const struct tsr_launch_options *options = OPTIONS(launch, .flags = TSR_NONBLOCK);
	struct tsr_buffer *m = new_buffer("s32[2,3]"), *given = new_buffer("s32[2,3]{0,1}");
	struct tsr_executable *executable = load(matrix_program);

	OK(tsr_buffer_write(m, &(struct tsr_tensor){ counting(6), TSR_S32, 2, DIMS(2, 3), NULL },
			    NULL, NULL));
	for (int later = 0; later < 2; later++) {
		struct gate gate = close_gate(NULL);
		struct tsr_error *error;

		if (later)
			call(executable, m, NULL, NULL);
		do
			error = tsr_executable_launch(executable, &m, 1, &given, 1, options, NULL);
		while (!error);
		FAILS(error, TSR_TIMED_OUT, "the queue is full");
		push(gate.feed, 0);
		expect_matrix_result(given);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_wrong_argument_gives_its_position_and_both_types),
		TEST(a_result_may_overwrite_its_own_argument),
		TEST(an_aliased_argument_survives_unless_it_is_donated),
		TEST(a_variable_is_updated_in_place_with_one_command_and_no_memory),
		TEST(one_buffer_may_have_several_roles_in_a_launch),
		TEST(a_launch_may_need_more_commands_than_a_queue_holds),
		TEST(such_a_launch_need_not_block_behind_one_that_waits),
		TEST(buffers_in_other_layouts_are_converted),
		TEST(converting_a_result_does_not_wait_for_room_in_the_queue),
		TEST(a_chain_of_launches_that_runs_ahead_reuses_its_memory),
		TEST(launches_in_steady_state_allocate_nothing),
		TEST(a_profile_has_each_instruction_with_its_place),
		TEST(weights_are_bound_by_name_and_kept_once_for_each_layout),
		TEST(weights_are_neither_donated_nor_overwritten),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
