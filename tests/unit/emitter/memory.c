// SPDX-License-Identifier: MIT
/* Updating in place, and reusing memory. */
#include "rig.h"

/* clang-format off */
#define LOOP(type, body) \
	"func.func @main(%a: T<" type "> {tf.aliasing_output = 0 : i32}, %n: T<i32>) -> T<" type "> {" \
	" %zero = $constant dense<0> : T<i32> %one = $constant dense<1> : T<i32>" \
	" %r:2 = $while(%x = %a, %i = %zero) : T<" type ">, T<i32> cond {" \
	" %c = $compare LT, %i, %n : (T<i32>, T<i32>) -> T<i1> $return %c : T<i1> } do {" \
	" %j = $add %i, %one : T<i32> " body " $return %y, %j : T<" type ">, T<i32> }" \
	" return %r#0 : T<" type "> }"

static const char doubling[] = LOOP("3xi32", "%y = $add %x, %x : T<3xi32>");

static const char reversing[] = LOOP("3xi32", TEXT(
	%back = $reverse %x, dims = [0] : T<3xi32>
	%y = $add %back, %x : T<3xi32>));

#define SWAPPING(length) LOOP(length "xi32", \
	"%p = $dynamic_slice %x, %i, sizes = [1] : (T<" length "xi32>, T<i32>) -> T<1xi32>" \
	" %q = $dynamic_slice %x, %j, sizes = [1] : (T<" length "xi32>, T<i32>) -> T<1xi32>" \
	" %h = $dynamic_update_slice %x, %q, %i : (T<" length "xi32>, T<1xi32>, T<i32>) -> T<" length "xi32>" \
	" %y = $dynamic_update_slice %h, %p, %j : (T<" length "xi32>, T<1xi32>, T<i32>) -> T<" length "xi32>")

static const char read_across_a_branch[] = LOOP("1000000xi32", TEXT(
	%p = $dynamic_slice %x, %i, sizes = [1] : (T<1000000xi32>, T<i32>) -> T<1xi32>
	%h = "$case"(%i) ({ $return %x : T<1000000xi32> }, {
		%u = $reshape %j : (T<i32>) -> T<1xi32>
		%w = $dynamic_update_slice %x, %u, %i : (T<1000000xi32>, T<1xi32>, T<i32>) -> T<1000000xi32>
		$return %w : T<1000000xi32> }) : (T<i32>) -> T<1000000xi32>
	%y = $dynamic_update_slice %h, %p, %j : (T<1000000xi32>, T<1xi32>, T<i32>) -> T<1000000xi32>));

static const char counting[] = LOOP("100000xi32", TEXT(
	%y = "$scatter"(%x, %i, %one) ({ ^bb0(%p: T<i32>, %q: T<i32>):
		%s = $add %p, %q : T<i32>
		$return %s : T<i32> })
		{scatter_dimension_numbers = #$scatter<inserted_window_dims = [0],
		scatter_dims_to_operand_dims = [0], index_vector_dim = 0>}
		: (T<100000xi32>, T<i32>, T<i32>) -> T<100000xi32>));

static const char sometimes[] = LOOP("100000xi32", TEXT(
	%odd = $and %i, %one : T<i32>
	%y = "$case"(%odd) ({ $return %x : T<100000xi32> }, {
		%u = $reshape %i : (T<i32>) -> T<1xi32>
		%v = $dynamic_update_slice %x, %u, %i : (T<100000xi32>, T<1xi32>, T<i32>) -> T<100000xi32>
		$return %v : T<100000xi32> }) : (T<i32>) -> T<100000xi32>));

static const char stencil_with_history[] = TEXT(
	func.func @main(%h0: T<1000x8192xf32> {tf.aliasing_output = 0 : i32}) -> T<1000x8192xf32> {
		%z = $constant dense<0> : T<i32>
		%one = $constant dense<1> : T<i32>
		%n = $constant dense<999> : T<i32>
		%r:2 = $while(%t = %z, %h = %h0) : T<i32>, T<1000x8192xf32>
		cond { %c = $compare LT, %t, %n : (T<i32>, T<i32>) -> T<i1>
			$return %c : T<i1> }
		do {
			%u = $dynamic_slice %h, %t, %z, sizes = [1, 8192] : (T<1000x8192xf32>, T<i32>, T<i32>) -> T<1x8192xf32>
			%a0 = $slice %u [0:1, 0:1] : (T<1x8192xf32>) -> T<1x1xf32>
			%a1 = $slice %u [0:1, 1:8192] : (T<1x8192xf32>) -> T<1x8191xf32>
			%a = $concatenate %a1, %a0, dim = 1 : (T<1x8191xf32>, T<1x1xf32>) -> T<1x8192xf32>
			%b0 = $slice %u [0:1, 0:8191] : (T<1x8192xf32>) -> T<1x8191xf32>
			%b1 = $slice %u [0:1, 8191:8192] : (T<1x8192xf32>) -> T<1x1xf32>
			%b = $concatenate %b1, %b0, dim = 1 : (T<1x1xf32>, T<1x8191xf32>) -> T<1x8192xf32>
			%s = $add %a, %b : T<1x8192xf32>
			%t1 = $add %t, %one : T<i32>
			%h1 = $dynamic_update_slice %h, %s, %t1, %z : (T<1000x8192xf32>, T<1x8192xf32>, T<i32>, T<i32>) -> T<1000x8192xf32>
			$return %t1, %h1 : T<i32>, T<1000x8192xf32> }
		return %r#1 : T<1000x8192xf32>
	});

static const char late_reader[] = TEXT(
	func.func @main(%h: T<100000x128xf32> {tf.aliasing_output = 0 : i32}, %x: T<128x128xf32>, %t: T<i32>) -> (T<100000x128xf32>, T<128x128xf32>) {
		%z = $constant dense<0> : T<i32>
		%f = $constant dense<0.0> : T<f32>
		%u = $dynamic_slice %h, %t, %z, sizes = [1, 128] : (T<100000x128xf32>, T<i32>, T<i32>) -> T<1x128xf32>
		%ub = $broadcast_in_dim %u, dims = [0, 1] : (T<1x128xf32>) -> T<128x128xf32>
		%e = $power %x, %x : T<128x128xf32>
		%p = $multiply %e, %ub : T<128x128xf32>
		%s = $reduce(%p init: %f) applies $add across dimensions = [0] : (T<128x128xf32>, T<f32>) -> T<128xf32>
		%s1 = $reshape %s : (T<128xf32>) -> T<1x128xf32>
		%h1 = $dynamic_update_slice %h, %s1, %t, %z : (T<100000x128xf32>, T<1x128xf32>, T<i32>, T<i32>) -> T<100000x128xf32>
		%v = $slice %h1 [0:128, 0:128] : (T<100000x128xf32>) -> T<128x128xf32>
		%y = $add %v, %p : T<128x128xf32>
		%y2 = $multiply %y, %e : T<128x128xf32>
		return %h1, %y2 : T<100000x128xf32>, T<128x128xf32>
	});

static const char state_as_index[] = TEXT(
	func.func @main(%p0: T<1000000xi32> {tf.aliasing_output = 0 : i32}, %a: T<1000xi32>) -> T<1000000xi32> {
		%z = $constant dense<0> : T<i32>
		%n = $constant dense<999> : T<i32>
		%r:2 = $while(%t = %z, %p = %p0) : T<i32>, T<1000000xi32>
		cond { %c = $compare LT, %t, %n : (T<i32>, T<i32>) -> T<i1>
			$return %c : T<i1> }
		do {
			%j1 = $slice %p [0:1] : (T<1000000xi32>) -> T<1xi32>
			%j = $reshape %j1 : (T<1xi32>) -> T<i32>
			%v = $dynamic_slice %a, %j, sizes = [1] : (T<1000xi32>, T<i32>) -> T<1xi32>
			%vs = $reshape %v : (T<1xi32>) -> T<i32>
			%t1 = $add %t, %vs : T<i32>
			%w = $reshape %t : (T<i32>) -> T<1xi32>
			%p1 = $dynamic_update_slice %p, %w, %t1 : (T<1000000xi32>, T<1xi32>, T<i32>) -> T<1000000xi32>
			$return %t1, %p1 : T<i32>, T<1000000xi32> }
		return %r#1 : T<1000000xi32>
	});

static const char float_iota_in_loop[] = TEXT(
	func.func @main(%x: T<f32>, %n: T<i32>) -> T<f32> {
		%z = $constant dense<0> : T<i32>
		%one = $constant dense<1> : T<i32>
		%f = $constant dense<0.0> : T<f32>
		%r:2 = $while(%t = %z, %a = %x) : T<i32>, T<f32>
		cond { %c = $compare LT, %t, %n : (T<i32>, T<i32>) -> T<i1>
			$return %c : T<i1> }
		do {
			%i = $iota dim = 0 : T<1000000000xf32>
			%b = $broadcast_in_dim %a, dims = [] : (T<f32>) -> T<1000000000xf32>
			%m = $multiply %i, %b : T<1000000000xf32>
			%s = $reduce(%m init: %f) applies $add across dimensions = [0] : (T<1000000000xf32>, T<f32>) -> T<f32>
			%t1 = $add %t, %one : T<i32>
			$return %t1, %s : T<i32>, T<f32> }
		return %r#1 : T<f32>
	});

static const char old_and_new[] = TEXT(
	func.func @main(%a: T<2xi32> {tf.aliasing_output = 0 : i32}, %u: T<1xi32>, %i: T<i32>)
			-> (T<2xi32>, T<2xi32>) {
		%r = $dynamic_update_slice %a, %u, %i : (T<2xi32>, T<1xi32>, T<i32>) -> T<2xi32>
		return %r, %a : T<2xi32>, T<2xi32> });

static const char exchanged[] = TEXT(
	func.func @main(%a: T<2xi32> {tf.aliasing_output = 0 : i32}, %b: T<2xi32> {tf.aliasing_output = 1 : i32})
			-> (T<2xi32>, T<2xi32>) {
		return %b, %a : T<2xi32>, T<2xi32> });

#define DESCENT(n) \
	"func.func @main(%x: T<" n "x" n "xf32>, %w: T<" n "x" n "xf32> {jax.buffer_donor = true}) -> (T<f32>, T<" n "x" n "xf32>) {" \
	" %zero = $constant dense<0.0> : T<f32>" \
	" %g = $dot_general %x, %x, contracting_dims = [0] x [0] : (T<" n "x" n "xf32>, T<" n "x" n "xf32>) -> T<" n "x" n "xf32>" \
	" %v = $subtract %w, %g : T<" n "x" n "xf32>" \
	" return %zero, %v : T<f32>, T<" n "x" n "xf32> }"

#define PRODUCT(to, from) \
	" %" #to " = $dot_general %" #from ", %w, contracting_dims = [1] x [0]" \
	" : (T<64x64xf32>, T<64x64xf32>) -> T<64x64xf32>"

static const char chain[] = "func.func @main(%w: T<64x64xf32>) -> T<64x64xf32> {"
	PRODUCT(a, w) PRODUCT(b, a) PRODUCT(c, b) PRODUCT(d, c) PRODUCT(e, d) PRODUCT(f, e)
	" return %f : T<64x64xf32> }";
/* clang-format on */

static void a_loop_updates_its_state_in_place(void **state)
{
	struct tsr_program *program = compile(doubling);

	assert_loop_body(program, "loop");
	assert_computes(program, "1 2 3; 4", "16 32 48");
	tsr_program_release(program);
}

static void state_that_is_read_in_another_order_is_not_overwritten(void **state)
{
	assert_text_computes(reversing, "1 2 4; 2", "10 8 10");
}

static void assert_needs_no_second_copy(const char *text)
{
	struct tsr_program *program = compile(text);

	assert_true(program->info.scratch_size < 1024);
	tsr_program_release(program);
}

static void a_slice_that_outlives_an_update_does_not_force_a_whole_copy(void **state)
{
	assert_needs_no_second_copy(SWAPPING("100000"));
	assert_text_computes(SWAPPING("4"), "1 2 3 4; 3", "2 3 4 1");
}

static void scatter_works_in_place(void **state)
{
	assert_needs_no_second_copy(counting);
}

static void a_branch_updates_in_place_what_another_passes_on(void **state)
{
	assert_needs_no_second_copy(sometimes);
}

static void a_value_that_is_still_needed_is_copied_before_an_update(void **state)
{
	assert_text_computes(old_and_new, "1 2; 9; 1", "1 9; 1 2");
}

static void aliased_arguments_can_change_places(void **state)
{
	assert_text_computes(exchanged, "1 2; 3 4", "3 4; 1 2");
}

static void a_donor_takes_a_result_of_its_type_and_needs_no_scratch(void **state)
{
	struct tsr_program *program = compile(DESCENT("16"));

	assert_int_equal(tsr_program_arg(program, 0)->alias, -1);
	assert_int_equal(tsr_program_arg(program, 1)->alias, 1);
	assert_int_equal(tsr_program_result(program, 1)->alias, 1);
	assert_int_equal(program->info.scratch_size, 0);
	assert_text_computes(DESCENT("2"), "1 0 0 2; 5 5 5 5", "0; 4 5 5 1");
	tsr_program_release(program);
}

static void dead_memory_serves_again(void **state)
{
	struct tsr_program *program = compile(chain);

	assert_int_equal(program->info.scratch_size, sizeof(float[2][64][64]));
	tsr_program_release(program);
}

static void no_pass_turns_a_small_need_into_a_copy_of_a_large_array(void **state)
{
	const char *const texts[] = { stencil_with_history, late_reader, state_as_index,
				      float_iota_in_loop, read_across_a_branch };

	for (size_t i = 0; i < sizeof(texts) / sizeof(texts[0]); i++) {
		struct tsr_program *program = compile(texts[i]);

		assert_in_range(program->info.scratch_size, 0, 1 << 20);
		tsr_program_release(program);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_loop_updates_its_state_in_place),
		cmocka_unit_test(state_that_is_read_in_another_order_is_not_overwritten),
		cmocka_unit_test(a_slice_that_outlives_an_update_does_not_force_a_whole_copy),
		cmocka_unit_test(scatter_works_in_place),
		cmocka_unit_test(a_branch_updates_in_place_what_another_passes_on),
		cmocka_unit_test(a_value_that_is_still_needed_is_copied_before_an_update),
		cmocka_unit_test(aliased_arguments_can_change_places),
		cmocka_unit_test(a_donor_takes_a_result_of_its_type_and_needs_no_scratch),
		cmocka_unit_test(dead_memory_serves_again),
		cmocka_unit_test(no_pass_turns_a_small_need_into_a_copy_of_a_large_array),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
