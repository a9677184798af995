// SPDX-License-Identifier: MIT
/* Simplification. */
#include "outline.h"

static void only_exact_identities_are_used(void **state)
{
	expect_outline(
		TYPES
		"func.func @main(%x: !v, %n: !n) -> (!v, !v, !v, !n) {"
		" %z = stablehlo.constant dense<0.0> : !v %k = stablehlo.constant dense<0> : !n"
		" %0 = stablehlo.subtract %x, %z : !v %1 = stablehlo.add %x, %z : !v"
		" %2 = stablehlo.multiply %x, %z : !v %3 = stablehlo.add %k, %n : !n"
		" return %0, %1, %2, %3 : !v, !v, !v, !n }",
		"simplify prune", "2=[0] 3=add(0,2) 4=multiply(0,2) return(0,3,4,1)");
}

static void a_conversion_is_skipped_only_if_it_loses_nothing(void **state)
{
	expect_outline(
		TYPES
		"func.func @main(%x: !f) -> (!f, !f) {"
		" %0 = stablehlo.convert %x : (!f) -> tensor<f64> %1 = stablehlo.convert %0 : (tensor<f64>) -> !f"
		" %2 = stablehlo.convert %x : (!f) -> tensor<bf16> %3 = stablehlo.convert %2 : (tensor<bf16>) -> !f"
		" return %1, %3 : !f, !f }",
		"simplify prune", "1=convert(0) 2=convert(1) return(0,2)");
}

static void movements_that_undo_each_other_vanish(void **state)
{
	expect_outline(
		TYPES
		"func.func @main(%x: !m, %y: !m) -> !m {"
		" %0 = stablehlo.transpose %x, dims = [1, 0] : (!m) -> !w %1 = stablehlo.transpose %0, dims = [1, 0] : (!w) -> !m"
		" %2 = stablehlo.reshape %1 : (!m) -> !w %3 = stablehlo.reshape %2 : (!w) -> !m"
		" %4 = stablehlo.concatenate %y, %3, dim = 0 : (!m, !m) -> tensor<4x3xf32>"
		" %5 = stablehlo.slice %4 [2:4, 0:3] : (tensor<4x3xf32>) -> !m return %5 : !m }",
		"simplify prune", "return(0)");
}

static void a_constant_start_is_clamped_and_slices_compose(void **state)
{
	struct tsr_module *module = read_text(
		TYPES
		"func.func @main(%x: tensor<20xf32>) -> !v { %i = stablehlo.constant dense<99> : !i"
		" %0 = stablehlo.slice %x [1:20:3] : (tensor<20xf32>) -> tensor<7xf32>"
		" %1 = stablehlo.dynamic_slice %0, %i, sizes = [4] : (tensor<7xf32>, !i) -> !v return %1 : !v }");
	const struct tsr_op *op;

	succeed(run_passes(module, "simplify simplify prune"));
	op = module->entry->body.first;
	assert_ptr_equal(op->next, module->entry->body.last);
	assert_int_equal(tsr_attr_ints(op, TSR_ATTR_START_INDICES).at[0], 10);
	assert_int_equal(tsr_attr_ints(op, TSR_ATTR_STRIDES).at[0], 3);
	tsr_module_destroy(module);
}

static void a_known_branch_replaces_its_case(void **state)
{
	expect_outline(
		TYPES
		"func.func @main(%x: !f) -> !f { %i = stablehlo.constant dense<-1> : !i"
		" %0 = \"stablehlo.case\"(%i) ({ stablehlo.return %x : !f },"
		" { %1 = stablehlo.sine %x : !f stablehlo.return %1 : !f }) : (!i) -> !f return %0 : !f }",
		"simplify prune", "1=sine(0) return(1)");
}

static void state_that_never_changes_leaves_the_loop(void **state)
{
	expect_outline(
		TYPES
		"func.func @main(%x: !f, %p: !p) -> (!f, !f) {"
		" %0:2 = stablehlo.while(%step = %x, %sum = %x) : !f, !f cond { stablehlo.return %p : !p }"
		" do { %1 = stablehlo.add %sum, %step : !f stablehlo.return %step, %1 : !f, !f }"
		" return %0#0, %0#1 : !f, !f }",
		"simplify prune", "5=while(0){return(1)}{4=add(3,0) return(4)} return(0,5)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_exact_identities_are_used),
		cmocka_unit_test(a_conversion_is_skipped_only_if_it_loses_nothing),
		cmocka_unit_test(movements_that_undo_each_other_vanish),
		cmocka_unit_test(a_constant_start_is_clamped_and_slices_compose),
		cmocka_unit_test(a_known_branch_replaces_its_case),
		cmocka_unit_test(state_that_never_changes_leaves_the_loop),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
