// SPDX-License-Identifier: MIT
/* Hoisting out of loops. In each outline, the arguments are values 0 to 3. */
#include "outline.h"

#define LOOP(type, body)                                                                   \
	TYPES "func.func @main(%go: !p, %a: " type ", %s: !f, %t: !t) -> !v {"             \
	      " %first = stablehlo.iota dim = 0 : !v"                                      \
	      " %r = stablehlo.while(%x = %first) : !v cond { stablehlo.return %go : !p }" \
	      " do { " body " stablehlo.return %y : !v } return %r : !v }"

static void what_no_trip_changes_is_done_once(void **state)
{
	expect_outline(LOOP("!v",
			    "%e = stablehlo.exponential %a : !v"
			    " %b = stablehlo.broadcast_in_dim %s, dims = [] : (!f) -> !v"
			    " %m = stablehlo.multiply %e, %b : !v %y = stablehlo.add %x, %m : !v"),
		       "hoist",
		       "4=iota() 5=exponential(1) 6=broadcast_in_dim(2) 7=multiply(5,6) "
		       "11=while(4){return(0)}{10=add(9,7) return(10)} return(11)");
}

#define WIDENING(size)                                                                   \
	LOOP("tensor<" size "xi8>",                                                      \
	     "%w = stablehlo.convert %a : (tensor<" size "xi8>) -> tensor<" size "xf32>" \
	     " %y = stablehlo.slice %w [0:4] : (tensor<" size "xf32>) -> !v")

static void what_would_grow_in_memory_stays_unless_it_is_small(void **state)
{
	expect_outline(
		WIDENING("100000"), "hoist",
		"4=iota() 9=while(4){return(0)}{7=convert(1) 8=slice(7) return(8)} return(9)");
	expect_outline(
		WIDENING("100"), "hoist",
		"4=iota() 5=convert(1) 6=slice(5) 9=while(4){return(0)}{return(6)} return(9)");
}

static void a_very_large_value_is_not_kept_through_a_loop(void **state)
{
	expect_outline(
		LOOP("tensor<100000000xf32>",
		     "%n = stablehlo.negate %a : tensor<100000000xf32>"
		     " %y = stablehlo.slice %n [0:4] : (tensor<100000000xf32>) -> !v"),
		"hoist",
		"4=iota() 9=while(4){return(0)}{7=negate(1) 8=slice(7) return(8)} return(9)");
}

static void effects_stay(void **state)
{
	expect_outline(LOOP("!v", "%y, %u = \"stablehlo.infeed\"(%t) : (!t) -> (!v, !t)"), "hoist",
		       "4=iota() 9=while(4){return(0)}{7,8=infeed(3) return(7)} return(9)");
}

#define SUM_WITH(scalar)                                                                 \
	LOOP("!v", "%c = stablehlo.slice %x [0:1] : (!v) -> tensor<1xf32>"               \
		   " %now = stablehlo.reshape %c : (tensor<1xf32>) -> !f"                \
		   " %z = \"stablehlo.reduce\"(%a, %s) ({ ^bb0(%p: !f, %q: !f):"         \
		   " %o = stablehlo.add %p, " scalar " : !f stablehlo.return %o : !f })" \
		   " {dimensions = array<i64: 0>} : (!v, !f) -> !f"                      \
		   " %y = stablehlo.broadcast_in_dim %z, dims = [] : (!f) -> !v")

static void a_reduction_moves_unless_its_body_uses_the_state(void **state)
{
	expect_outline(SUM_WITH("%q"), "hoist",
		       "4=iota() 8=reduce(1,2){7=add(5,6) return(7)} 9=broadcast_in_dim(8) "
		       "14=while(4){return(0)}{12=slice(11) 13=reshape(12) return(9)} return(14)");
	expect_outline(SUM_WITH("%now"), "hoist",
		       "4=iota() 14=while(4){return(0)}{7=slice(6) 8=reshape(7) "
		       "12=reduce(1,2){11=add(9,8) return(11)} 13=broadcast_in_dim(12) return(13)} "
		       "return(14)");
}

static void work_leaves_only_the_loops_that_it_does_not_depend_on(void **state)
{
	expect_outline(LOOP("!v", "%y = stablehlo.while(%z = %x) : !v"
				  " cond { stablehlo.return %go : !p } do {"
				  " %e = stablehlo.abs %a : !v %f = stablehlo.add %e, %x : !v"
				  " %g = stablehlo.add %f, %z : !v stablehlo.return %g : !v }"),
		       "hoist",
		       "4=iota() 5=abs(1) 13=while(4){return(0)}{8=add(5,7) "
		       "12=while(7){return(0)}{11=add(8,10) return(11)} return(12)} return(13)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_no_trip_changes_is_done_once),
		cmocka_unit_test(what_would_grow_in_memory_stays_unless_it_is_small),
		cmocka_unit_test(a_very_large_value_is_not_kept_through_a_loop),
		cmocka_unit_test(effects_stay),
		cmocka_unit_test(a_reduction_moves_unless_its_body_uses_the_state),
		cmocka_unit_test(work_leaves_only_the_loops_that_it_does_not_depend_on),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
