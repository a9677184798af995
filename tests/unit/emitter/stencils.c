// SPDX-License-Identifier: MIT
/* Updates of one window, and loops that make most of their state anew from its neighbours. */
#include <stdio.h>
#include <stdlib.h>

#include "rig.h"

#define LENGTH 5000
#define LINE "T<5000xi32>"
#define INNER "T<4998xi32>"

/* Each trip adds the two neighbours and the counter to every inner element. */
static struct tsr_program *compile_sweeps(int first, int limit, int step)
{
	struct tsr_program *program;
	char *text;

	assert_true(
		asprintf(
			&text,
			"func.func @main(%%a: " LINE " {tf.aliasing_output = 0 : i32}) -> " LINE
			" { %%first = $constant dense<%d> : T<i32> %%n = $constant dense<%d> : T<i32>"
			" %%step = $constant dense<%d> : T<i32> %%at = $constant dense<1> : T<1xi32>"
			" %%r:2 = $while(%%x = %%a, %%i = %%first) : " LINE ", T<i32> cond {"
			" %%c = $compare LT, %%i, %%n : (T<i32>, T<i32>) -> T<i1> $return %%c : T<i1> }"
			" do { %%j = $add %%i, %%step : T<i32>"
			" %%p = $slice %%x [0:4998] : (" LINE ") -> " INNER
			" %%q = $slice %%x [2:5000] : (" LINE ") -> " INNER
			" %%b = $broadcast_in_dim %%i, dims = [] : (T<i32>) -> " INNER
			" %%s = $add %%p, %%q : " INNER " %%u = $add %%s, %%b : " INNER
			" %%y = \"$scatter\"(%%x, %%at, %%u) ({ ^bb0(%%e: T<i32>, %%f: T<i32>):"
			" %%g = $add %%e, %%f : T<i32> $return %%g : T<i32> })"
			" {scatter_dimension_numbers = #$scatter<update_window_dims = [0],"
			" scatter_dims_to_operand_dims = [0]>} : (" LINE ", T<1xi32>, " INNER
			") -> " LINE " $return %%y, %%j : " LINE ", T<i32> } return %%r#0 : " LINE
			" }",
			first, limit, step) > 0);
	program = compile(text);
	free(text);
	return program;
}

static void check_sweeps(int first, int limit, int step)
{
	struct tsr_program *program = compile_sweeps(first, limit, step);
	static uint32_t want[LENGTH];
	struct launch launch;
	uint32_t *got;

	for (uint32_t i = 0; i < LENGTH; i++)
		want[i] = i * i + 7;
	launch_init(&launch, program);
	launch_set_arg(&launch, 0, want);
	launch_run(&launch);
	for (int trip = first; trip < limit; trip += step) {
		uint32_t before = want[0];

		for (int i = 1; i < LENGTH - 1; i++) {
			uint32_t old = want[i];

			want[i] += before + want[i + 1] + (uint32_t)trip;
			before = old;
		}
	}
	got = launch_get_result(&launch, 0);
	assert_memory_equal(got, want, sizeof(want));
	free(got);
	launch_release(&launch);
	tsr_program_release(program);
}

static void paired_trips_are_as_many_as_were_asked_for(void **state)
{
	for (int limit = -3; limit < 16; limit++) {
		check_sweeps(0, limit, 1);
		check_sweeps(-2, limit, 3);
	}
}

/* Each trip has a loop for the borders and one for the rest. */
static void a_stencil_never_copies_its_state(void **state)
{
	struct tsr_program *program = compile_sweeps(0, 10, 1);

	assert_loop_body(program, "loop loop loop loop");
	tsr_program_release(program);
}

#define ADD_AT(index)                                                                         \
	"func.func @main(%x: T<2x4xi32>, %at: T<2x" index ">, %u: T<2xi32>) -> T<2x4xi32> {"  \
	" %y = \"$scatter\"(%x, %at, %u) ({ ^bb0(%e: T<i32>, %f: T<i32>):"                    \
	" %g = $subtract %e, %f : T<i32> $return %g : T<i32> }) {scatter_dimension_numbers =" \
	" #$scatter<update_window_dims = [0], inserted_window_dims = [0],"                    \
	" scatter_dims_to_operand_dims = [1, 0]>} : (T<2x4xi32>, T<2x" index ">, T<2xi32>)"   \
	" -> T<2x4xi32> return %y : T<2x4xi32> }"

static void a_lone_window_is_skipped_unless_it_is_all_inside(void **state)
{
	const char *same = "1 2 3 4 5 6 7 8";

	assert_text_computes(ADD_AT("i32"), "1 2 3 4 5 6 7 8; 2 1; 10 20", "1 2 3 4 5 6 -3 -12");
	assert_text_computes(ADD_AT("i32"), "1 2 3 4 5 6 7 8; 3 1; 10 20", same);
	assert_text_computes(ADD_AT("i32"), "1 2 3 4 5 6 7 8; 0 2; 10 20", same);
	assert_text_computes(ADD_AT("i8"), "1 2 3 4 5 6 7 8; -1 0; 10 20", same);
	assert_text_computes(ADD_AT("i64"), "1 2 3 4 5 6 7 8; 4294967296 0; 10 20", same);
}

static void a_large_window_that_moves_is_updated_in_one_pass(void **state)
{
	struct tsr_program *program = compile(
		"func.func @main(%x: " LINE
		" {tf.aliasing_output = 0 : i32}, %at: T<1xi32>, %u: " INNER ") -> " LINE
		" { %y = \"$scatter\"(%x, %at, %u) ({ ^bb0(%e: T<i32>, %f: T<i32>):"
		" $return %f : T<i32> }) {scatter_dimension_numbers = #$scatter<update_window_dims = [0],"
		" scatter_dims_to_operand_dims = [0]>} : (" LINE ", T<1xi32>, " INNER ") -> " LINE
		" return %y : " LINE " }");

	assert_code(program, "scatter");
	tsr_program_release(program);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(paired_trips_are_as_many_as_were_asked_for),
		cmocka_unit_test(a_stencil_never_copies_its_state),
		cmocka_unit_test(a_lone_window_is_skipped_unless_it_is_all_inside),
		cmocka_unit_test(a_large_window_that_moves_is_updated_in_one_pass),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
