// SPDX-License-Identifier: MIT
/* Doing element-wise work on the slice of it that is used. The arguments are values 0 and 1. */
#include "outline.h"

#define MAIN(results, body)                                                           \
	TYPES "!h = tensor<2xf32> func.func @main(%a: !v, %b: !v) -> (" results ") {" \
	      " %e = stablehlo.exponential %a : !v %s = stablehlo.add %e, %b : !v"    \
	      " %x = stablehlo.slice %s [1:3] : (!v) -> !h " body " }"

static void a_slice_moves_to_the_operands(void **state)
{
	expect_outline(MAIN("!h", "return %x : !h"), "narrow simplify",
		       "2=slice(0) 3=exponential(2) 4=slice(1) 5=add(3,4) return(5)");
}

static void a_value_that_is_also_used_whole_stays(void **state)
{
	expect_outline(MAIN("!h, !v", "return %x, %e : !h, !v"), "narrow simplify",
		       "2=exponential(0) 3=slice(2) 4=slice(1) 5=add(3,4) return(5,2)");
}

static void a_value_with_different_slices_stays(void **state)
{
	expect_outline(MAIN("!h, !h", "%y = stablehlo.slice %s [2:4] : (!v) -> !h"
				      " return %x, %y : !h, !h"),
		       "narrow simplify",
		       "2=exponential(0) 3=add(2,1) 4=slice(3) 5=slice(3) return(4,5)");
}

static void a_slice_of_a_slice_is_not_lost(void **state)
{
	expect_outline(MAIN("tensor<1xf32>", "%y = stablehlo.slice %x [1:2] : (!h) -> tensor<1xf32>"
					     " return %y : tensor<1xf32>"),
		       "narrow simplify",
		       "2=slice(0) 3=exponential(2) 4=slice(1) 5=add(3,4) 6=slice(5) return(6)");
}

static void a_complex_value_is_not_sliced(void **state)
{
	expect_outline(TYPES "func.func @main(%z: tensor<4xcomplex<f32>>) -> tensor<2xf32> {"
			     " %r = stablehlo.real %z : (tensor<4xcomplex<f32>>) -> !v"
			     " %x = stablehlo.slice %r [1:3] : (!v) -> tensor<2xf32>"
			     " return %x : tensor<2xf32> }",
		       "narrow", "1=real(0) 2=slice(1) return(2)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_slice_moves_to_the_operands),
		cmocka_unit_test(a_value_that_is_also_used_whole_stays),
		cmocka_unit_test(a_value_with_different_slices_stays),
		cmocka_unit_test(a_slice_of_a_slice_is_not_lost),
		cmocka_unit_test(a_complex_value_is_not_sliced),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
