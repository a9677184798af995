// SPDX-License-Identifier: MIT
/* The expansions that restate an operation: spellings, custom calls, shapes, einsum and map. */
#include "running.h"

#define PROGRAM(results, body)                                                          \
	TYPES "!two = tensor<2xi64> func.func @main() -> (" results ") {"               \
	      " %m = stablehlo.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : !m" \
	      " %f = stablehlo.constant dense<9.0> : !f\n" body " : " results " }"

static void annotations_for_one_device_leave_nothing(void **state)
{
	expect_outline(
		TYPES
		"sdy.mesh @mesh = <[]> func.func @main(%x: !v) -> !v {"
		" %0 = stablehlo.custom_call @Sharding(%x) : (!v) -> !v %1 = sdy.sharding_constraint %0 <@mesh, [{}]> : !v"
		" %2 = stablehlo.optimization_barrier %1 : !v return %2 : !v }",
		"custom-calls spellings", "return(0)");
}

static void an_unknown_custom_call_is_named(void **state)
{
	expect_refusal(
		PROGRAM("!m",
			"%0 = stablehlo.custom_call @lapack_sgetrf_ffi(%m) : (!m) -> !m return %0"),
		"custom-calls", TSR_UNSUPPORTED,
		"2:6: the custom call @lapack_sgetrf_ffi is not supported; it calls another");
}

static void if_takes_its_first_region_when_true(void **state)
{
	expect_numbers(
		PROGRAM("!f",
			"%p = stablehlo.constant dense<true> : !p %0 = \"stablehlo.if\"(%p) ({ stablehlo.return %f : !f },"
			" { %1 = stablehlo.negate %f : !f stablehlo.return %1 : !f }) : (!p) -> !f return %0"),
		"9");
}

static void einsum_sums_contracts_and_transposes(void **state)
{
	expect_numbers(
		PROGRAM("tensor<3x2xf32>, tensor<2xf32>, tensor<3xf32>",
			"%0 = stablehlo.einsum %m, %m, config = \"ab,ac->ba\" : (!m, !m) -> !w"
			" %1 = stablehlo.einsum %m, %m, config = \"ab,ab->a\" : (!m, !m) -> tensor<2xf32>"
			" %2 = stablehlo.unary_einsum %m, config = \"ab->b\" : (!m) -> tensor<3xf32> return %0, %1, %2"),
		"6 60 12 75 18 90 14 77 5 7 9");
	expect_refusal(
		PROGRAM("!m",
			"%0 = stablehlo.einsum %m, %m, config = \"aa,ab->ab\" : (!m, !m) -> !m return %0"),
		"einsum", TSR_INVALID, "a letter of its own");
}

static void a_ragged_dot_takes_each_stretch_with_its_own_group(void **state)
{
	expect_numbers(
		PROGRAM("tensor<3xf32>, tensor<2x2x2xf32>",
			"%n = stablehlo.constant dense<[1, 2]> : !two %w = stablehlo.transpose %m, dims = [1, 0] : (!m) -> !w"
			" %g = stablehlo.slice %m [0:2, 0:2] : (!m) -> tensor<2x2xf32>"
			" %0 = \"chlo.ragged_dot\"(%w, %g, %n) {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1],"
			" rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>} : (!w, tensor<2x2xf32>, !two) -> tensor<3xf32>"
			" %1 = \"chlo.ragged_dot\"(%m, %w, %n) {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1],"
			" rhs_contracting_dimensions = [0], lhs_ragged_dimensions = [1]>} : (!m, !w, !two) -> tensor<2x2x2xf32> return %0, %1"),
		"9 33 42 1 4 4 16 13 28 28 61");
}

static void index_select_picks_within_each_batch(void **state)
{
	expect_numbers(
		PROGRAM("tensor<2xf32>",
			"%i = stablehlo.constant dense<[2, 0]> : !two"
			" %0 = \"stablehlo.torch_index_select\"(%m, %i) {dim = -1, batch_dims = 1} : (!m, !two) -> tensor<2xf32> return %0"),
		"3 4");
}

static void map_applies_its_region_with_what_that_captures(void **state)
{
	expect_numbers(
		PROGRAM("!m",
			"%g = stablehlo.sqrt %f : !f %0 = \"stablehlo.map\"(%m) ({ ^bb0(%a: !f): %1 = stablehlo.subtract %f, %a : !f"
			" %2 = stablehlo.multiply %1, %g : !f stablehlo.return %2 : !f }) {dimensions = array<i64: 0, 1>} : (!m) -> !m return %0"),
		"24 21 18 15 12 9");
}

static void a_shape_may_be_computed_from_constants(void **state)
{
	expect_numbers(
		PROGRAM("tensor<1x2xf32>",
			"%start = stablehlo.constant dense<[1, 0]> : !two %step = stablehlo.constant dense<[1, 2]> : !two"
			" %more = stablehlo.constant dense<1> : !two %limit = stablehlo.add %step, %more : !two"
			" %0 = stablehlo.real_dynamic_slice %m, %start, %limit, %step : (!m, !two, !two, !two) -> tensor<1x2xf32> return %0"),
		"4 6");
}

static void a_shape_from_data_or_a_wrong_one_is_refused(void **state)
{
	expect_refusal(
		TYPES
		"!s = tensor<1xi64> func.func @main(%x: !v, %f: !f, %s: !s) {"
		" %0 = stablehlo.dynamic_pad %x, %f, %s, %s, %s : (!v, !f, !s, !s, !s) -> !v return }",
		"dynamic", TSR_UNSUPPORTED, "operand 2 is not a constant");
	expect_refusal(
		PROGRAM("!w",
			"%s = stablehlo.constant dense<[2, 3]> : !two %0 = stablehlo.dynamic_reshape %m, %s : (!m, !two) -> !w return %0"),
		"dynamic", TSR_UNSUPPORTED, "fits the result's shape");
}

static void a_wider_reducer_sums_in_its_own_type(void **state)
{
	expect_numbers(
		TYPES
		"func.func @main() -> !i { %x = stablehlo.constant dense<100> : tensor<4xi8> %z = stablehlo.constant dense<0> : tensor<i8>"
		" %0 = stablehlo.reduce(%x init: %z) across dimensions = [0] : (tensor<4xi8>, tensor<i8>) -> !i"
		" reducer(%a: !i, %b: !i) { %1 = stablehlo.add %a, %b : !i stablehlo.return %1 : !i } return %0 : !i }",
		"400");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(annotations_for_one_device_leave_nothing),
		cmocka_unit_test(an_unknown_custom_call_is_named),
		cmocka_unit_test(if_takes_its_first_region_when_true),
		cmocka_unit_test(einsum_sums_contracts_and_transposes),
		cmocka_unit_test(a_ragged_dot_takes_each_stretch_with_its_own_group),
		cmocka_unit_test(index_select_picks_within_each_batch),
		cmocka_unit_test(map_applies_its_region_with_what_that_captures),
		cmocka_unit_test(a_shape_may_be_computed_from_constants),
		cmocka_unit_test(a_shape_from_data_or_a_wrong_one_is_refused),
		cmocka_unit_test(a_wider_reducer_sums_in_its_own_type),
	};

	return cmocka_run_group_tests(tests, open_device, close_device);
}
