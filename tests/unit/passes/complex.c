// SPDX-License-Identifier: MIT
/* Splitting complex values, through the operations that move and combine them. */
#include "running.h"

#define COMPLEX(results, body)                                                                        \
	TYPES "!z = tensor<complex<f32>> !zs = tensor<3xcomplex<f32>> func.func @main() -> (" results \
	      ") { %x = stablehlo.constant dense<[(2.0, 1.0), (1.0, 5.0), (1.0, -3.0)]> : !zs"        \
	      " %one = stablehlo.constant dense<(1.0, 0.0)> : !z " body " : " results " }"

static void only_the_edges_of_a_program_stay_complex(void **state)
{
	expect_outline(
		"!z = tensor<complex<f32>> func.func @main(%x: !z) -> !z {"
		" %0 = stablehlo.negate %x : !z %1 = stablehlo.add %0, %0 : !z return %1 : !z }",
		"complex prune",
		"1=real(0) 2=negate(1) 3=imag(0) 4=negate(3) 5=add(2,2) 6=add(4,4) 7=complex(5,6) return(7)");
}

static void a_sort_keeps_the_parts_of_its_keys_together(void **state)
{
	expect_numbers(
		COMPLEX("!zs, tensor<3xi32>",
			"%i = stablehlo.iota dim = 0 : tensor<3xi32> %0:2 = \"stablehlo.sort\"(%x, %i) ({"
			" ^bb0(%a: !z, %b: !z, %c: !i, %d: !i): %1 = stablehlo.compare LT, %a, %b : (!z, !z) -> !p"
			" stablehlo.return %1 : !p }) : (!zs, tensor<3xi32>) -> (!zs, tensor<3xi32>) return %0#0, %0#1"),
		"1 -3 1 5 2 1 2 1 0");
}

static void reducers_and_contractions_multiply_as_complex_numbers(void **state)
{
	expect_numbers(
		COMPLEX("!z, !z",
			"%0 = stablehlo.reduce(%x init: %one) applies stablehlo.multiply across dimensions = [0] : (!zs, !z) -> !z"
			" %1 = stablehlo.dot %x, %x : (!zs, !zs) -> !z return %0, %1"),
		"30 20 -29 8");
}

static void a_short_contraction_keeps_its_dimensions_in_order(void **state)
{
	expect_numbers(
		"!a = tensor<2x2x2xcomplex<f32>> !r = tensor<2x2x2xf32> func.func @main() -> !r {"
		" %0 = stablehlo.constant dense<[[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]]> : !r"
		" %1 = stablehlo.convert %0 : (!r) -> !a"
		" %2 = stablehlo.dot_general %1, %1, batching_dims = [2] x [1], contracting_dims = [0] x [2] : (!a, !a) -> !a"
		" %3 = stablehlo.real %2 : (!a) -> !r return %3 : !r }",
		"11 35 17 57 30 62 44 92");
}

/* The square of 1 + 2^-12 loses its 2^-24 when it is rounded, and keeps it in a fused multiply-add. */
#define CANCELLING(rows)                                                                                                      \
	TYPES "!k = tensor<2xcomplex<f32>> !a = tensor<" rows "x2xcomplex<f32>>"                                              \
	      " !b = tensor<2x64xcomplex<f32>> !c = tensor<" rows "x64xcomplex<f32>>"                                         \
	      " !r = tensor<" rows "x64xf32> func.func @main() -> !f {"                                                       \
	      " %x = stablehlo.constant dense<[(1.00048828125, 0.0), (1.000244140625, 0.0)]> : !k"                            \
	      " %y = stablehlo.constant dense<[(-1.0, 0.0), (1.000244140625, 0.0)]> : !k"                                     \
	      " %a = stablehlo.broadcast_in_dim %x, dims = [1] : (!k) -> !a"                                                  \
	      " %b = stablehlo.broadcast_in_dim %y, dims = [0] : (!k) -> !b"                                                  \
	      " %c = stablehlo.dot %a, %b : (!a, !b) -> !c %r = stablehlo.real %c : (!c) -> !r"                               \
	      " %least = stablehlo.constant dense<-1.0> : !f"                                                                 \
	      " %0 = stablehlo.reduce(%r init: %least) applies stablehlo.maximum across dimensions = [0, 1] : (!r, !f) -> !f" \
	      " %scale = stablehlo.constant dense<16777216.0> : !f"                                                           \
	      " %1 = stablehlo.multiply %0, %scale : !f return %1 : !f }"

static void a_short_sum_is_rounded_alike_for_any_number_of_rows(void **state)
{
	expect_numbers(CANCELLING("2"), "0");
	expect_numbers(CANCELLING("500"), "0");
}

static void a_loop_carries_both_parts(void **state)
{
	expect_numbers(
		COMPLEX("!z",
			"%k = stablehlo.constant dense<(1.0, 1.0)> : !z %limit = stablehlo.constant dense<2.5> : !f"
			" %0 = stablehlo.while(%a = %one) : !z cond { %1 = stablehlo.abs %a : (!z) -> !f"
			" %2 = stablehlo.compare LT, %1, %limit : (!f, !f) -> !p stablehlo.return %2 : !p }"
			" do { %1 = stablehlo.multiply %a, %k : !z stablehlo.return %1 : !z } return %0"),
		"-2 2");
}

static void a_bitcast_puts_the_real_part_first(void **state)
{
	expect_numbers(
		COMPLEX("tensor<2xcomplex<f32>>, tensor<complex<f64>>",
			"%w = stablehlo.constant dense<(2.0, -2.0)> : tensor<complex<f64>>"
			" %0 = stablehlo.bitcast_convert %w : (tensor<complex<f64>>) -> tensor<2xcomplex<f32>>"
			" %1 = stablehlo.bitcast_convert %0 : (tensor<2xcomplex<f32>>) -> tensor<complex<f64>> return %0, %1"),
		"0 2 0 -2 2 -2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_edges_of_a_program_stay_complex),
		cmocka_unit_test(a_sort_keeps_the_parts_of_its_keys_together),
		cmocka_unit_test(reducers_and_contractions_multiply_as_complex_numbers),
		cmocka_unit_test(a_short_contraction_keeps_its_dimensions_in_order),
		cmocka_unit_test(a_short_sum_is_rounded_alike_for_any_number_of_rows),
		cmocka_unit_test(a_loop_carries_both_parts),
		cmocka_unit_test(a_bitcast_puts_the_real_part_first),
	};

	return cmocka_run_group_tests(tests, open_device, close_device);
}
