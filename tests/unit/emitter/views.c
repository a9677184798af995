// SPDX-License-Identifier: MIT
/* Operations that only move indices cost no instruction. */
#include "rig.h"

/* clang-format off */
static const char tower[] = TEXT(
	func.func @main(%a: T<2x6xi32>, %i: T<i32>) -> T<2x2x2xi32> {
		%0 = $reshape %a : (T<2x6xi32>) -> T<4x3xi32>
		%1 = $transpose %0, dims = [1, 0] : (T<4x3xi32>) -> T<3x4xi32>
		%2 = $reverse %1, dims = [1] : T<3x4xi32>
		%3 = $slice %2 [0:3, 0:4:2] : (T<3x4xi32>) -> T<3x2xi32>
		%4 = $dynamic_slice %3, %i, %i, sizes = [2, 2] : (T<3x2xi32>, T<i32>, T<i32>) -> T<2x2xi32>
		%5 = $broadcast_in_dim %4, dims = [0, 2] : (T<2x2xi32>) -> T<2x2x2xi32>
		%6 = $iota dim = 1 : T<2x2x2xi32>
		%7 = $add %5, %6 : T<2x2x2xi32>
		return %7 : T<2x2x2xi32> });

static const char flattened_transpose[] = TEXT(
	func.func @main(%a: T<2x3xi32>) -> T<6xi32> {
		%0 = $transpose %a, dims = [1, 0] : (T<2x3xi32>) -> T<3x2xi32>
		%1 = $reshape %0 : (T<3x2xi32>) -> T<6xi32>
		%2 = $negate %1 : T<6xi32>
		return %2 : T<6xi32> });

static const char dense[] = TEXT(
	func.func @main(%a: T<2x1x3x4xf32>) -> T<2x1x3x4xf32> {
		%0 = $exponential %a : T<2x1x3x4xf32>
		return %0 : T<2x1x3x4xf32> });

#define WIDENED_WEIGHTS(n) \
	"func.func @main(%x: T<" n "x" n "xf32>, %w: T<" n "x" n "xbf16>) -> T<" n "x" n "xf32> {" \
	" %0 = $convert %w : (T<" n "x" n "xbf16>) -> T<" n "x" n "xf32>" \
	" %1 = $transpose %0, dims = [1, 0] : (T<" n "x" n "xf32>) -> T<" n "x" n "xf32>" \
	" %2 = $dot_general %x, %1, contracting_dims = [1] x [0] : (T<" n "x" n "xf32>, T<" n "x" n "xf32>) -> T<" n "x" n "xf32>" \
	" return %2 : T<" n "x" n "xf32> }"

static const char running_sum[] = TEXT(
	func.func @main(%a: T<1000xf32>, %i: T<f32>) -> T<1000xf32> {
		%r = "$reduce_window"(%a, %i) ({ ^bb0(%x: T<f32>, %y: T<f32>):
			%z = $add %x, %y : T<f32>
			$return %z : T<f32> })
			{window_dimensions = array<i64: 1000>, padding = dense<[[999, 0]]> : T<1x2xi64>}
			: (T<1000xf32>, T<f32>) -> T<1000xf32>
		return %r : T<1000xf32> });

static const char far_along[] = TEXT(
	func.func @main(%i: T<i8>) -> T<2xi32> {
		%0 = $iota dim = 0 : T<1000000xi32>
		%1 = $reverse %0, dims = [0] : T<1000000xi32>
		%2 = $dynamic_slice %1, %i, sizes = [2] : (T<1000000xi32>, T<i8>) -> T<2xi32>
		return %2 : T<2xi32> });
/* clang-format on */

static void a_tower_of_views_is_one_loop_with_no_scratch(void **state)
{
	struct tsr_program *program = compile(tower);

	assert_code(program, "loop");
	assert_int_equal(program->info.scratch_size, 0);
	assert_computes(program, "0 1 2 3 4 5 6 7 8 9 10 11; 1", "10 4 11 5 11 5 12 6");
	tsr_program_release(program);
}

static void a_reshape_that_strides_cannot_express_joins_its_consumer(void **state)
{
	struct tsr_program *program = compile(flattened_transpose);

	assert_code(program, "loop");
	assert_computes(program, "1 2 3 4 5 6", "-1 -4 -2 -5 -3 -6");
	tsr_program_release(program);
}

static void dimensions_that_walk_evenly_are_merged(void **state)
{
	struct tsr_program *program = compile(dense);
	const struct tsr_isa_tables *code = &program->store->code;

	assert_int_equal(code->views[0].rank, 1);
	assert_int_equal(code->dims[code->views[0].first_dim].size, 24);
	tsr_program_release(program);
}

static void a_product_reads_narrow_transposed_weights_where_they_are(void **state)
{
	struct tsr_program *program = compile(WIDENED_WEIGHTS("16"));

	assert_code(program, "matmul");
	assert_text_computes(WIDENED_WEIGHTS("2"), "1 0 1 1; 1 2 3 4", "1 3 3 7");
	tsr_program_release(program);
}

static void a_dynamic_slice_of_an_iota_does_not_write_the_iota_out(void **state)
{
	struct tsr_program *program = compile(far_along);

	assert_int_equal(program->info.scratch_size, 0);
	assert_computes(program, "100", "999899 999898");
	assert_computes(program, "-3", "999999 999998");
	tsr_program_release(program);
}

static void a_cumulative_window_is_a_scan(void **state)
{
	struct tsr_program *program = compile(running_sum);

	assert_code(program, "scan");
	tsr_program_release(program);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_tower_of_views_is_one_loop_with_no_scratch),
		cmocka_unit_test(a_reshape_that_strides_cannot_express_joins_its_consumer),
		cmocka_unit_test(dimensions_that_walk_evenly_are_merged),
		cmocka_unit_test(a_product_reads_narrow_transposed_weights_where_they_are),
		cmocka_unit_test(a_dynamic_slice_of_an_iota_does_not_write_the_iota_out),
		cmocka_unit_test(a_cumulative_window_is_a_scan),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
