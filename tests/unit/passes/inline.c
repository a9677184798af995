// SPDX-License-Identifier: MIT
/* Inlining, and the flattening of tuples. */
#include "outline.h"

static void each_call_gets_its_own_copy(void **state)
{
	expect_outline(
		TYPES
		"func.func @main(%x: !f) -> !f { %0 = call @f(%x) : (!f) -> !f"
		" %1 = stablehlo.composite \"our.f\" %0 {decomposition = @f} : (!f) -> !f return %1 : !f }"
		" func.func private @f(%y: !f) -> !f { %0 = stablehlo.sine %y : !f return %0 : !f }",
		"inline", "1=sine(0) 3=composite(1){2=sine(1) return(2)} return(3)");
}

static void a_composite_that_the_device_has_is_kept_whole(void **state)
{
	expect_outline(
		TYPES
		"func.func @main(%x: !f) -> !f {"
		" %0 = stablehlo.composite \"chlo.erf\" %x {decomposition = @f} : (!f) -> !f return %0 : !f }"
		" func.func private @f(%y: !f) -> !f { return %y : !f }",
		"inline", "1=erf(0) return(1)");
}

static void tuples_become_their_leaves(void **state)
{
	static const char text[] = TYPES
		"!pair = tuple<!f, tuple<!p, !i>>"
		" func.func @main(%x: !pair, %y: !v {tf.aliasing_output = 1}) -> (tuple<!i, !f>, !v) {"
		" %0 = stablehlo.while(%s = %x) : !pair cond {"
		"  %a = stablehlo.get_tuple_element %s[1] : (!pair) -> tuple<!p, !i>"
		"  %b = stablehlo.get_tuple_element %a[0] : (tuple<!p, !i>) -> !p stablehlo.return %b : !p"
		" } do { stablehlo.return %s : !pair }"
		" %1 = stablehlo.get_tuple_element %0[1] : (!pair) -> tuple<!p, !i>"
		" %2 = stablehlo.get_tuple_element %1[1] : (tuple<!p, !i>) -> !i"
		" %3 = stablehlo.get_tuple_element %0[0] : (!pair) -> !f"
		" %4 = stablehlo.tuple %2, %3 : tuple<!i, !f> return %4, %y : tuple<!i, !f>, !v }";
	struct tsr_module *module = read_text(text);

	expect_outline(text, "inline",
		       "10,11,12=while(0,1,2){return(5)}{return(7,8,9)} return(12,10,3)");
	succeed(run_passes(module, "inline"));
	assert_int_equal(module->entry->args[3].aliased_result, 2);
	tsr_module_destroy(module);
}

static void recursion_is_refused(void **state)
{
	expect_refusal("func.func @main() { call @f() : () -> () return }\n"
		       "func.func private @f() { call @main() : () -> () return }",
		       "inline", TSR_UNSUPPORTED, "t.mlir:2:26: @main calls itself");
}

/* Each of @depth functions calls the next @width times. */
static char *call_tree(int depth, int width)
{
	char *text = format("func.func private @f%d() { return }", depth);

	while (depth--) {
		char *call = format("call @f%d() : () -> () ", depth + 1),
		     *calls = repeat(call, width);
		char *longer = format("%s func.func %s @f%d() { %s return }", text,
				      depth ? "private" : "public", depth, calls);

		free(call);
		free(calls);
		free(text);
		text = longer;
	}
	return text;
}

static void growth_and_depth_past_the_limits_are_refused(void **state)
{
	char *wide = call_tree(100, 2), *deep = call_tree(257, 1), *allowed = call_tree(256, 1);

	expect_refusal(wide, "inline", TSR_LIMIT, "past the limit of 4194304 operations");
	expect_refusal(deep, "inline", TSR_LIMIT, "limit of 256 calls");
	expect_outline(allowed, "inline", "return()");
	free(wide);
	free(deep);
	free(allowed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_call_gets_its_own_copy),
		cmocka_unit_test(a_composite_that_the_device_has_is_kept_whole),
		cmocka_unit_test(tuples_become_their_leaves),
		cmocka_unit_test(recursion_is_refused),
		cmocka_unit_test(growth_and_depth_past_the_limits_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
