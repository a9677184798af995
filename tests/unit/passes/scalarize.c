// SPDX-License-Identifier: MIT
/* Scalarizing the regions of reductions. */
#include "outline.h"

#define REDUCE_WITH(body)                                                                                                     \
	TYPES "func.func @main(%x: !v, %z: !f, %i: !i) -> !f { %k = stablehlo.constant dense<2.0> : !f"                       \
	      " %r = stablehlo.reduce(%x init: %z) across dimensions = [0] : (!v, !f) -> !f reducer(%a: !f, %b: !f) {\n" body \
	      " stablehlo.return %out : !f } return %r : !f }"

static void constants_move_in_and_other_scalars_stay_outside(void **state)
{
	expect_outline(REDUCE_WITH("%out = stablehlo.clamp %k, %a, %z : !f"), "scalarize prune",
		       "7=reduce(0,1){5=[2] 6=clamp(5,3,1) return(6)} return(7)");
}

static void tensors_of_one_element_become_scalars(void **state)
{
	expect_outline(
		REDUCE_WITH(
			"%0 = stablehlo.reshape %b : (!f) -> tensor<1xf32> %1 = stablehlo.abs %0 : tensor<1xf32>"
			" %out = stablehlo.reshape %1 : (tensor<1xf32>) -> !f"),
		"scalarize prune", "6=reduce(0,1){5=abs(4) return(5)} return(6)");
}

static void a_branch_becomes_a_select(void **state)
{
	expect_outline(
		REDUCE_WITH(
			"%out = \"stablehlo.case\"(%i) ({ stablehlo.return %a : !f },"
			" { %0 = stablehlo.abs %b : !f stablehlo.return %0 : !f }) : (!i) -> !f"),
		"scalarize prune",
		"9=reduce(0,1){5=abs(4) 6=[0] 7=compare(2,6) 8=select(7,3,5) return(8)} return(9)");
}

static void anything_else_is_refused_with_its_place(void **state)
{
	expect_refusal(
		REDUCE_WITH("%out = stablehlo.dot %x, %x : (!v, !v) -> !f"), "scalarize",
		TSR_UNSUPPORTED,
		"t.mlir:2:8: this stablehlo.dot is not supported in the region of stablehlo.reduce");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(constants_move_in_and_other_scalars_stay_outside),
		cmocka_unit_test(tensors_of_one_element_become_scalars),
		cmocka_unit_test(a_branch_becomes_a_select),
		cmocka_unit_test(anything_else_is_refused_with_its_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
