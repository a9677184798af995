// SPDX-License-Identifier: MIT
/* What fusion joins, and what it must leave apart. */
#include "rig.h"

/* clang-format off */
static const char softmax[] = TEXT(
	func.func @main(%x: T<2x2xf32>) -> T<2x2xf32> {
		%zero = $constant dense<0.0> : T<f32>
		%m = $reduce(%x init: %zero) applies $maximum across dimensions = [1] : (T<2x2xf32>, T<f32>) -> T<2xf32>
		%mb = $broadcast_in_dim %m, dims = [0] : (T<2xf32>) -> T<2x2xf32>
		%d = $subtract %x, %mb : T<2x2xf32>
		%e = $exponential %d : T<2x2xf32>
		%s = $reduce(%e init: %zero) applies $add across dimensions = [1] : (T<2x2xf32>, T<f32>) -> T<2xf32>
		%sb = $broadcast_in_dim %s, dims = [0] : (T<2xf32>) -> T<2x2xf32>
		%r = $divide %e, %sb : T<2x2xf32>
		return %r : T<2x2xf32> });

static const char crossed_sum[] = TEXT(
	func.func @main(%x: T<2x2xi32>) -> T<2x2xi32> {
		%zero = $constant dense<0> : T<i32>
		%s = $reduce(%x init: %zero) applies $add across dimensions = [1] : (T<2x2xi32>, T<i32>) -> T<2xi32>
		%rows = $broadcast_in_dim %s, dims = [0] : (T<2xi32>) -> T<2x2xi32>
		%columns = $broadcast_in_dim %s, dims = [1] : (T<2xi32>) -> T<2x2xi32>
		%r = $subtract %rows, %columns : T<2x2xi32>
		return %r : T<2x2xi32> });

#define LAYER(n) \
	"func.func @main(%x: T<" n "x" n "xf32>, %w: T<" n "x" n "xf32>, %b: T<" n "xf32>) -> (T<" n "x" n "xf32>, T<" n "x" n "xi1>) {" \
	" %zero = $constant dense<0.0> : T<" n "x" n "xf32>" \
	" %p = $dot_general %x, %w, contracting_dims = [1] x [0] : (T<" n "x" n "xf32>, T<" n "x" n "xf32>) -> T<" n "x" n "xf32>" \
	" %bb = $broadcast_in_dim %b, dims = [1] : (T<" n "xf32>) -> T<" n "x" n "xf32>" \
	" %y = $add %p, %bb : T<" n "x" n "xf32>" \
	" %r = $maximum %y, %zero : T<" n "x" n "xf32>" \
	" %t = $transpose %r, dims = [1, 0] : (T<" n "x" n "xf32>) -> T<" n "x" n "xf32>" \
	" %on = $compare GT, %y, %zero : (T<" n "x" n "xf32>, T<" n "x" n "xf32>) -> T<" n "x" n "xi1>" \
	" return %t, %on : T<" n "x" n "xf32>, T<" n "x" n "xi1> }"

static const char symmetric[] = TEXT(
	func.func @main(%x: T<2x2xi32>) -> T<2x2xi32> {
		%y = $multiply %x, %x : T<2x2xi32>
		%t = $transpose %y, dims = [1, 0] : (T<2x2xi32>) -> T<2x2xi32>
		%r = $add %y, %t : T<2x2xi32>
		return %r : T<2x2xi32> });

#define AROUND_A_PRODUCT(n) \
	"func.func @main(%x: T<" n "x" n "xi32>) -> (T<" n "x" n "xi32>) {" \
	" %y = $negate %x : T<" n "x" n "xi32>" \
	" %p = $dot_general %y, %y, contracting_dims = [1] x [0] : (T<" n "x" n "xi32>, T<" n "x" n "xi32>) -> T<" n "x" n "xi32>" \
	" %r = $add %y, %p : T<" n "x" n "xi32>" \
	" return %r : T<" n "x" n "xi32> }"

static const char joined[] = TEXT(
	func.func @main(%x: T<2xi32>) -> T<4xi32> {
		%y = $multiply %x, %x : T<2xi32>
		%z = $negate %y : T<2xi32>
		%r = $concatenate %y, %z, dim = 0 : (T<2xi32>, T<2xi32>) -> T<4xi32>
		return %r : T<4xi32> });

#define SIBLINGS(second) \
	"func.func @main(%x: T<5000xf32>, %y: T<5000xf32>) -> (T<5000xf32>, T<5000xf32>) {" \
	" %a = $sine %x : T<5000xf32> %b = $cosine " second " : T<5000xf32>" \
	" return %a, %b : T<5000xf32>, T<5000xf32> }"

static const char centred_columns[] = TEXT(
	func.func @main(%x: T<512x512xf32>) -> T<512x512xf32> {
		%zero = $constant dense<0.0> : T<f32>
		%s = $reduce(%x init: %zero) applies $add across dimensions = [0] : (T<512x512xf32>, T<f32>) -> T<512xf32>
		%sb = $broadcast_in_dim %s, dims = [1] : (T<512xf32>) -> T<512x512xf32>
		%r = $subtract %x, %sb : T<512x512xf32>
		return %r : T<512x512xf32> });

static const char unused_result[] = TEXT(
	func.func @main(%x: T<8x8xf32> {mhlo.layout_mode = "{1,0:T(3,3)}"}, %y: T<f32>) -> T<f32> {
		%r = $negate %y : T<f32>
		return %r : T<f32> });
/* clang-format on */

static void check(const char *text, const char *code, const char *args, const char *results)
{
	struct tsr_program *program = compile(text);

	assert_code(program, code);
	if (args)
		assert_computes(program, args, results);
	tsr_program_release(program);
}

static void softmax_is_one_loop(void **state)
{
	check(softmax, "loop", "1 1 0 1.0986123", "~0.5 ~0.5 ~0.25 ~0.75");
}

static void a_row_s_sum_is_not_fused_into_other_rows(void **state)
{
	check(crossed_sum, "loop loop", "1 2 3 4", "0 -4 4 0");
}

static void an_epilogue_can_have_several_outputs_in_any_order(void **state)
{
	check(LAYER("16"), "matmul", NULL, NULL);
	assert_text_computes(LAYER("2"), "1 0 0 1; 1 2 3 4; -2 1", "0 1 3 5; 0 1 1 1");
}

static void a_value_that_is_read_at_two_places_is_stored(void **state)
{
	check(symmetric, "loop loop", "1 2 3 4", "2 13 13 32");
}

static void a_factor_is_complete_before_its_product_starts(void **state)
{
	check(AROUND_A_PRODUCT("16"), "loop matmul", NULL, NULL);
	assert_text_computes(AROUND_A_PRODUCT("2"), "1 2 3 4", "6 8 12 18");
}

static void a_tiny_product_is_a_loop(void **state)
{
	check(LAYER("2"), "loop", NULL, NULL);
}

static void producers_write_straight_into_a_concatenation(void **state)
{
	check(joined, "loop", "2 3", "4 9 -4 -9");
}

static void large_loops_merge_only_if_they_share_an_input(void **state)
{
	check(SIBLINGS("%x"), "loop", NULL, NULL);
	check(SIBLINGS("%y"), "loop loop", NULL, NULL);
}

static void a_large_tensor_is_not_walked_twice_by_columns(void **state)
{
	check(centred_columns, "loop loop", NULL, NULL);
}

static void steps_that_nothing_reads_are_swept_away(void **state)
{
	check(unused_result, "loop", NULL, NULL);
}

static void without_optimisation_each_operation_stands_alone(void **state)
{
	struct tsr_program *program = compile_with(
		symmetric, (struct tsr_compile_options){ .flags = TSR_COMPILE_NO_OPTIMIZE });

	assert_code(program, "loop copy loop copy");
	tsr_program_release(program);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(softmax_is_one_loop),
		cmocka_unit_test(a_row_s_sum_is_not_fused_into_other_rows),
		cmocka_unit_test(an_epilogue_can_have_several_outputs_in_any_order),
		cmocka_unit_test(a_value_that_is_read_at_two_places_is_stored),
		cmocka_unit_test(a_factor_is_complete_before_its_product_starts),
		cmocka_unit_test(a_tiny_product_is_a_loop),
		cmocka_unit_test(producers_write_straight_into_a_concatenation),
		cmocka_unit_test(large_loops_merge_only_if_they_share_an_input),
		cmocka_unit_test(a_large_tensor_is_not_walked_twice_by_columns),
		cmocka_unit_test(steps_that_nothing_reads_are_swept_away),
		cmocka_unit_test(without_optimisation_each_operation_stands_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
