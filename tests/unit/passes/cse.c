// SPDX-License-Identifier: MIT
/* Common subexpressions. */
#include "outline.h"

#define REDUCE(with)                                            \
	"stablehlo.reduce(%x init: %z) applies stablehlo." with \
	" across dimensions = [0] : (!v, !f) -> !f"

static void equal_operations_merge_whatever_the_order_of_a_sum(void **state)
{
	expect_outline(
		TYPES
		"func.func @main(%x: !f, %y: !f) -> (!f, !f, !f, !f) {"
		" %0 = stablehlo.add %x, %y : !f %1 = stablehlo.add %y, %x : !f"
		" %2 = stablehlo.subtract %1, %y : !f %3 = stablehlo.subtract %y, %0 : !f"
		" %4 = stablehlo.subtract %0, %y : !f return %1, %2, %3, %4 : !f, !f, !f, !f }",
		"cse", "2=add(0,1) 3=subtract(2,1) 4=subtract(1,2) return(2,3,4,3)");
}

static void attributes_and_bits_tell_operations_apart(void **state)
{
	expect_outline(
		TYPES
		"func.func @main(%x: !m) -> (!m, !m, !f, !f, !f) {"
		" %0 = stablehlo.reverse %x, dims = [0] : !m %1 = stablehlo.reverse %x, dims = [1] : !m"
		" %2 = stablehlo.constant dense<0.0> : !f %3 = stablehlo.constant dense<-0.0> : !f"
		" %4 = stablehlo.constant dense<0.0> : !f return %0, %1, %2, %3, %4 : !m, !m, !f, !f, !f }",
		"cse", "1=reverse(0) 2=reverse(0) 3=[0] 4=[-0] return(1,2,3,4,3)");
}

static void reductions_merge_only_if_their_bodies_agree(void **state)
{
	expect_outline(
		TYPES
		"func.func @main(%x: !v, %z: !f) -> (!f, !f, !f) { %0 = " REDUCE("add") " %1 = " REDUCE(
			"maximum") " %2 = " REDUCE("add") " return %0, %1, %2 : !f, !f, !f }",
		"cse",
		"5=reduce(0,1){4=add(2,3) return(4)} 9=reduce(0,1){8=maximum(6,7) return(8)} return(5,9,5)");
}

static void effects_never_merge(void **state)
{
	expect_outline(
		TYPES "func.func @main(%t: !t) { %0:2 = \"stablehlo.infeed\"(%t) : (!t) -> (!f, !t)"
		      " %1:2 = \"stablehlo.infeed\"(%t) : (!t) -> (!f, !t) return }",
		"cse", "1,2=infeed(0) 3,4=infeed(0) return()");
}

static void branches_share_constants_and_nothing_else(void **state)
{
#define BRANCH \
	"{ %1 = stablehlo.constant dense<[1, 2, 3, 4]> : !n %2 = stablehlo.abs %1 : !n stablehlo.return %2 : !n }"
	expect_outline(TYPES "func.func @main(%i: !i) -> !n { %0 = \"stablehlo.case\"(%i) (" BRANCH
			     ", " BRANCH ") : (!i) -> !n return %0 : !n }",
		       "cse",
		       "1=[1,2,3,4] 4=case(0){2=abs(1) return(2)}{3=abs(1) return(3)} return(4)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_operations_merge_whatever_the_order_of_a_sum),
		cmocka_unit_test(attributes_and_bits_tell_operations_apart),
		cmocka_unit_test(reductions_merge_only_if_their_bodies_agree),
		cmocka_unit_test(effects_never_merge),
		cmocka_unit_test(branches_share_constants_and_nothing_else),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
