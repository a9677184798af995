// SPDX-License-Identifier: MIT
/* Pruning. */
#include "outline.h"

static void only_results_and_effects_are_kept(void **state)
{
	expect_outline(
		TYPES
		"func.func @main(%x: !f, %t: !t) -> !f {"
		" %0 = stablehlo.sine %x : !f %1 = stablehlo.cosine %0 : !f"
		" %2 = stablehlo.custom_call @unused(%1) : (!f) -> !f %3 = stablehlo.abs %x : !f"
		" %4 = \"stablehlo.outfeed\"(%3, %t) : (!f, !t) -> !t return %x : !f }",
		"prune", "2=abs(0) 3=outfeed(2,1) return(0)");
}

static void loop_state_that_feeds_only_itself_is_dropped(void **state)
{
	expect_outline(
		TYPES
		"func.func @main(%x: !f, %p: !p) -> !f {"
		" %0:4 = stablehlo.while(%dead = %x, %go = %p, %step = %x, %sum = %x) : !f, !p, !f, !f"
		" cond { stablehlo.return %go : !p } do { %1 = stablehlo.sine %dead : !f"
		" %2 = stablehlo.add %sum, %step : !f stablehlo.return %1, %go, %step, %2 : !f, !p, !f, !f }"
		" return %0#3 : !f }",
		"prune", "9,10,11=while(1,0,0){return(2)}{8=add(7,6) return(5,6,8)} return(11)");
}

static void a_branch_with_an_effect_stays_without_its_results(void **state)
{
	expect_outline(
		TYPES
		"func.func @main(%i: !i, %t: !t) { %0 = \"stablehlo.case\"(%i) ({"
		" %1 = \"stablehlo.outfeed\"(%i, %t) : (!i, !t) -> !t %2 = stablehlo.abs %i : !i"
		" stablehlo.return %2 : !i }) : (!i) -> !i"
		" \"stablehlo.case\"(%i) ({ stablehlo.return }) : (!i) -> () return }",
		"prune", "case(0){2=outfeed(0,1) return()} return()");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_results_and_effects_are_kept),
		cmocka_unit_test(loop_state_that_feeds_only_itself_is_dropped),
		cmocka_unit_test(a_branch_with_an_effect_stays_without_its_results),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
