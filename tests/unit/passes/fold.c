// SPDX-License-Identifier: MIT
/* Folding. */
#include "outline.h"

/* @result is what is left of "op x, y": a constant, or NULL if the operation must stay. */
static void expect_fold(const char *op, const char *type, const char *x, const char *y,
			const char *result)
{
	char *text = format(
		"!t = tensor<%s> func.func @main() -> !t { %%x = stablehlo.constant dense<%s> : !t"
		" %%y = stablehlo.constant dense<%s> : !t %%z = stablehlo.%s %%x, %%y : !t return %%z : !t }",
		type, x, y, op);
	char *outline = format("0=%s return(0)", result ? result : "");
	struct tsr_module *module = read_text(text);

	succeed(run_passes(module, "fold"));
	assert_int_equal(module->entry->body.last->prev->code == TSR_OP_CONSTANT, result != NULL);
	if (result)
		expect_outline(text, "fold prune", outline);
	tsr_module_destroy(module);
	free(text);
	free(outline);
}

static void integers_wrap_divide_and_shift_as_on_the_device(void **state)
{
	expect_fold("add", "2xi8", "[127, -1]", "1", "[-128,0]");
	expect_fold("add", "i1", "true", "true", "[1]");
	expect_fold("multiply", "i4", "7", "2", "[-2]");
	expect_fold("divide", "3xi32", "[7, -7, -2147483648]", "[0, 2, -1]", "[-1,-3,-2147483648]");
	expect_fold("remainder", "3xi64", "[7, -7, -9223372036854775808]", "[0, 2, -1]",
		    "[7,-1,0]");
	expect_fold("divide", "ui8", "7", "0", "[255]");
	expect_fold("shift_left", "3xi16", "1", "[15, 16, -1]", "[-32768,0,0]");
	expect_fold("shift_right_arithmetic", "2xui8", "128", "[1, 9]", "[192,255]");
	expect_fold("shift_right_logical", "2xi8", "-128", "[1, 8]", "[64,0]");
	expect_fold("maximum", "2xi8", "[-1, 1]", "0", "[0,1]");
}

static void floats_are_rounded_to_their_own_type(void **state)
{
	expect_fold("add", "f32", "16777216.0", "1.0", "[16777216]");
	expect_fold("divide", "1000000xf32", "1.0", "3.0", "[0.333333343]");
	expect_fold("multiply", "f32", "1.0e30", "-1.0e30", "[-inf]");
}

static void what_the_device_might_compute_otherwise_is_left(void **state)
{
	expect_fold("power", "f32", "2.0", "0.5", NULL);
	expect_fold("subtract", "f32", "0x7F800000", "0x7F800000", NULL);
	expect_fold("multiply", "f32", "1.0e-20", "1.0e-20", NULL);
	expect_fold("maximum", "f32", "0.0", "-0.0", NULL);
}

static void elements_move_as_the_operations_say(void **state)
{
	expect_outline(
		TYPES "func.func @main() -> tensor<2x2xf32> {"
		      " %0 = stablehlo.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : !m"
		      " %1 = stablehlo.transpose %0, dims = [1, 0] : (!m) -> !w"
		      " %2 = stablehlo.constant dense<[7.0, 8.0]> : tensor<2xf32>"
		      " %3 = stablehlo.broadcast_in_dim %2, dims = [1] : (tensor<2xf32>) -> !w"
		      " %4 = stablehlo.concatenate %1, %3, dim = 0 : (!w, !w) -> tensor<6x2xf32>"
		      " %5 = stablehlo.slice %4 [1:6:3, 0:2] : (tensor<6x2xf32>) -> tensor<2x2xf32>"
		      " return %5 : tensor<2x2xf32> }",
		"fold prune", "0=[2,5,7,8] return(0)");
}

static void a_small_constant_never_becomes_a_large_one(void **state)
{
	expect_outline(
		TYPES
		"func.func @main() -> tensor<1000x4xi32> { %0 = stablehlo.constant dense<[1, 2, 3, 4]> : !n"
		" %1 = stablehlo.broadcast_in_dim %0, dims = [1] : (!n) -> tensor<1000x4xi32>"
		" return %1 : tensor<1000x4xi32> }",
		"fold", "0=[1,2,3,4] 1=broadcast_in_dim(0) return(1)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(integers_wrap_divide_and_shift_as_on_the_device),
		cmocka_unit_test(floats_are_rounded_to_their_own_type),
		cmocka_unit_test(what_the_device_might_compute_otherwise_is_left),
		cmocka_unit_test(elements_move_as_the_operations_say),
		cmocka_unit_test(a_small_constant_never_becomes_a_large_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
