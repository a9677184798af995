// SPDX-License-Identifier: MIT
/* The type rules: each case breaks one. */
#include "reading.h"

static const char frame[] =
	"!m = tensor<2x3xf32> !f = tensor<f32> !i = tensor<i32> !v = tensor<4x1xi32>"
	" !p = tensor<i1> !c = tensor<1x4x2xf32> !t = !stablehlo.token"
	" func.func private @g(%%f: !f) -> !f { return %%f : !f }"
	" func.func @main(%%m: !m, %%f: !f, %%i: !i, %%v: !v, %%p: !p, %%c: !c, %%t: !t) {\n%s\nreturn }";

#define KEEP_FIRST "({ ^bb0(%a: !f, %b: !f): stablehlo.return %a : !f })"
#define GATHER(numbers, sizes)                                                         \
	"\"stablehlo.gather\"(%m, %v) {dimension_numbers = #stablehlo.gather<" numbers \
	", index_vector_dim = 1>, slice_sizes = array<i64: " sizes                     \
	">} : (!m, !v) -> tensor<4x3xf32>"
#define CONVOLUTION(window, groups)                                                                     \
	"stablehlo.convolution(%c, %c) dim_numbers = [b, 0, f]x[o, 0, i]->[b, 0, f], window = {" window \
	"} {feature_group_count = " groups "} : (!c, !c) -> tensor<1x1x1xf32>"

static void an_ill_typed_operation_is_refused_with_its_place(void **state)
{
	static const char *const cases[][2] = {
		{ "stablehlo.add %m, %f : (!m, !f) -> !m",
		  "operand 1 is tensor<f32>, but should be tensor<2x3xf32>" },
		{ "stablehlo.add %m : !m", "the number of operands is 1, but should be 2" },
		{ "stablehlo.add %t, %t : !t", "should be a tensor" },
		{ "stablehlo.compare LT, %f, %f : (!f, !f) -> !f", "should be tensor<i1>" },
		{ "stablehlo.compare LT, %f, %f, SIGNED : (!f, !f) -> !p",
		  "tensor of signed integers" },
		{ "\"stablehlo.compare\"(%f, %f) : (!f, !f) -> !p",
		  "comparison_direction is missing" },
		{ "stablehlo.select %p, %m, %f : (!p, !m, !f) -> !m", "operand 2" },
		{ "stablehlo.bitcast_convert %m : (!m) -> tensor<2xf64>",
		  "should be 2, to make one f64" },
		{ "stablehlo.broadcast_in_dim %m, dims = [0, 0] : (!m) -> !m",
		  "0, which is already in use" },
		{ "stablehlo.broadcast_in_dim %m, dims = [1, 0] : (!m) -> !m",
		  "cannot become dimension 1" },
		{ "stablehlo.concatenate %m, %m, dim = 2 : (!m, !m) -> !m", "dimension is 2" },
		{ "stablehlo.concatenate %m, %f, dim = 0 : (!m, !f) -> !m", "operand 1" },
		{ "stablehlo.slice %m [0:3, 0:3] : (!m) -> !m", "the limit 3 is past dimension 0" },
		{ "stablehlo.slice %m [0:2:0, 0:3] : (!m) -> !m", "strides has 0" },
		{ "stablehlo.dynamic_slice %m, %i, sizes = [2, 3] : (!m, !i) -> !m",
		  "should be 3" },
		{ "stablehlo.dynamic_update_slice %f, %m : (!f, !m) -> !f",
		  "dimensions of the update" },
		{ "stablehlo.pad %m, %f, low = [-3, 0], high = [0, 0], interior = [0, 0] : (!m, !f) -> !m",
		  "negative size" },
		{ "stablehlo.reshape %m : (!m) -> !f", "number of elements" },
		{ "stablehlo.transpose %m, dims = [1, 0] : (!m) -> !m",
		  "should be tensor<3x2xf32>" },
		{ "stablehlo.iota dim = 0 : !f", "iota_dimension is 0" },
		{ GATHER("offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [2]",
			 "1, 3"),
		  "start_index_map has 2, but the rank is 2" },
		{ GATHER("offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0]",
			 "2, 3"),
		  "the slice size 2 is too large" },
		{ GATHER("offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0]",
			 "1, 3"),
		  "should be tensor<3x4xf32>" },
		{ GATHER("offset_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1]",
			 "1, 3"),
		  "batching dimension 0" },
		{ GATHER("offset_dim = [1]", "1, 3"), "has no attribute offset_dim" },
		{ "\"stablehlo.scatter\"(%m, %v, %m) " KEEP_FIRST
		  " {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (!m, !v, !m) -> !m",
		  "operand 2 is tensor<2x3xf32>, but should be tensor<4x3xf32>" },
		{ "stablehlo.dot_general %m, %m, contracting_dims = [1] x [0] : (!m, !m) -> !m",
		  "dimension 1 of tensor<2x3xf32> differs" },
		{ CONVOLUTION("pad = [[1, 0]]", "1"), "should be tensor<1x2x1xf32>" },
		{ CONVOLUTION("stride = [0]", "1"), "window_strides has 0" },
		{ CONVOLUTION("", "2"), "should divide both 2 and 1" },
		{ "\"stablehlo.reduce\"(%v, %i) " KEEP_FIRST
		  " {dimensions = array<i64: 0, 1>} : (!v, !i) -> !f",
		  "argument 0 is tensor<f32>, but should be tensor<i32>" },
		{ "\"stablehlo.reduce_window\"(%m, %f) " KEEP_FIRST
		  " {window_dimensions = array<i64: 2, 2>} : (!m, !f) -> !m",
		  "should be tensor<1x2xf32>" },
		{ "\"stablehlo.sort\"(%m) " KEEP_FIRST " : (!m) -> !m",
		  "result 0 is tensor<f32>, but should be tensor<i1>" },
		{ "stablehlo.fft %m, type = RFFT, length = [4] : (!m) -> tensor<2x3xcomplex<f32>>",
		  "should be tensor<2x4xf32>" },
		{ "stablehlo.cholesky %m : !m", "square matrices" },
		{ "chlo.top_k(%m, k = 4) : !m -> (!m, !m)", "cannot take 4" },
		{ "stablehlo.rng_bit_generator %v, algorithm = PHILOX : (!v) -> (!v, !m)",
		  "the state is" },
		{ "stablehlo.while(%a = %f) : !f cond { stablehlo.return %a : !f } do { stablehlo.return %a : !f }",
		  "the condition's result" },
		{ "stablehlo.while(%a = %f) : !f cond { stablehlo.return %p : !p } do { stablehlo.return %i : !i }",
		  "a region's result 0" },
		{ "\"stablehlo.if\"(%p) ({ stablehlo.return }, { }) : (!p) -> ()",
		  "region 1 does not end" },
		{ "call @g(%i) : (!i) -> !f", "operand 0 is tensor<i32>" },
		{ "call @h() : () -> ()", "there is no function @h" },
		{ "stablehlo.get_tuple_element %f[0] : (!f) -> !f", "should be a tuple" },
		{ "\"stablehlo.infeed\"(%t) : (!t) -> !m", "should be !stablehlo.token" },
		{ "stablehlo.custom_call @tessera.infeed_ready(%t) : (!t) -> (!i, !t)",
		  "should be tensor<i1>" },
		{ "return", "other operations follow it" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		char *text = format(frame, cases[i][0]);

		expect_error(error_in(text), TSR_INVALID, cases[i][1]);
		expect_error(error_in(text), TSR_INVALID, "t.mlir:2:1: ");
		free(text);
	}
}

static void an_alias_must_name_a_result_of_its_size(void **state)
{
	static const char *const cases[][2] = {
		{ "%a: tensor<f32> {tf.aliasing_output = 1}", "result 1, which does not exist" },
		{ "%a: tensor<2xf32> {tf.aliasing_output = 0}", "cannot alias result 0" },
		{ "%a: tensor<f32> {tf.aliasing_output = 0}, %b: tensor<f32> {tf.aliasing_output = 0}",
		  "another argument aliases too" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		char *text = format(
			"func.func @main(%%x: tensor<f32>, %s) -> tensor<f32> { return %%x : tensor<f32> }",
			cases[i][0]);

		expect_error(error_in(text), TSR_INVALID, cases[i][1]);
		free(text);
	}
}

static void defaults_are_filled_in(void **state)
{
	char *text = format(frame, CONVOLUTION("", "1"));
	struct tsr_module *module = read_text(text);
	const struct tsr_op *op = module->entry->body.first;

	assert_int_equal(tsr_attr_int(op, TSR_ATTR_BATCH_GROUP_COUNT), 1);
	assert_int_equal(tsr_attr_ints(op, TSR_ATTR_PADDING).count, 2);
	assert_int_equal(tsr_attr_ints(op, TSR_ATTR_RHS_DILATION).at[0], 1);
	tsr_module_destroy(module);
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_ill_typed_operation_is_refused_with_its_place),
		cmocka_unit_test(an_alias_must_name_a_result_of_its_size),
		cmocka_unit_test(defaults_are_filled_in),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
