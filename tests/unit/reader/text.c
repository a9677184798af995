// SPDX-License-Identifier: MIT
/* The text reader and the printer. */
#include <stdio.h>

#include "compiler/ir/element.h"
#include "compiler/ir/print.h"
#include "reading.h"

#define CONSTANT(value, type)                                                             \
	"func.func @main() -> " type " {\n%0 = stablehlo.constant " value " : " type "\n" \
	"return %0 : " type "\n}\n"

static const struct tsr_literal *first_literal(const struct tsr_module *module)
{
	return tsr_value_literal(module->entry->body.first->results);
}

static void expect_same(const char *one, const char *other)
{
	char *first = print_module(read_text(one), true),
	     *second = print_module(read_text(other), true);

	assert_string_equal(first, second);
	free(first);
	free(second);
}

static void pretty_and_generic_forms_read_alike(void **state)
{
	expect_same(
		"func.func @main(%x: tensor<2x3xf32>, %z: tensor<f32>) -> tensor<f32> {"
		" %0 = stablehlo.dot_general %x, %x, batching_dims = [0] x [0], contracting_dims = [1] x [1] : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2xf32>"
		" %1 = stablehlo.reduce(%0 init: %z) applies stablehlo.maximum across dimensions = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<f32>"
		" return %1 : tensor<f32> }",
		"\"builtin.module\"() ({ \"func.func\"() <{sym_name = \"main\", function_type = (tensor<2x3xf32>, tensor<f32>) -> tensor<f32>}> ({"
		" ^bb0(%a: tensor<2x3xf32>, %b: tensor<f32>):"
		" %c = \"stablehlo.dot_general\"(%a, %a) <{dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [0], rhs_batching_dimensions = [0], lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1]>}> : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2xf32>"
		" %d = \"stablehlo.reduce\"(%c, %b) ({ ^bb0(%p: tensor<f32>, %q: tensor<f32>):"
		"  %r = \"stablehlo.maximum\"(%p, %q) : (tensor<f32>, tensor<f32>) -> tensor<f32>"
		"  \"stablehlo.return\"(%r) : (tensor<f32>) -> () }) {dimensions = dense<0> : tensor<1xi64>} : (tensor<2xf32>, tensor<f32>) -> tensor<f32>"
		" \"func.return\"(%d) : (tensor<f32>) -> () }) : () -> () }) : () -> ()");
}

static void crlf_and_a_byte_order_mark_change_nothing(void **state)
{
	expect_same(
		CONSTANT("dense<1>", "tensor<i8>"),
		"\xef\xbb\xbf// note\r\nfunc.func @main() -> tensor<i8> {\r\n"
		"%0 = stablehlo.constant dense<1> : tensor<i8>\r\nreturn %0 : tensor<i8>\r\n}\r\n");
	expect_error(error_in("\xef\xbb\xbf?"), TSR_INVALID, "t.mlir:1:1: ");
	expect_error(error_in("\r\n\r\n  ?"), TSR_INVALID, "t.mlir:3:3: ");
}

static void constants_have_the_bytes_of_host_memory(void **state)
{
	static const struct {
		const char *text, *bytes;
		size_t size;
	} cases[] = {
		{ CONSTANT("dense<[[1, -1], [255, -128]]>", "tensor<2x2xi8>"), "\x01\xff\xff\x80",
		  4 },
		{ CONSTANT("dense<[-8, 7]>", "tensor<2xi4>"), "\x08\x07", 2 },
		{ CONSTANT("dense<\"0xF8F1\">", "tensor<2xi4>"), "\x08\x01", 2 },
		{ CONSTANT("dense<\"0x0501\">", "tensor<9xi1>"), "\1\0\1\0\0\0\0\0\1", 9 },
		{ CONSTANT("dense<\"0x010001\">", "tensor<3xi1>"), "\1\0\1", 3 },
		{ CONSTANT("dense<\"0x3412\">", "tensor<9xui16>"), "\x34\x12", 2 },
		{ CONSTANT("dense<(1.0, -2.0)>", "tensor<5xcomplex<f32>>"),
		  "\0\0\x80\x3f\0\0\0\xc0", 8 },
		{ CONSTANT("dense<[0xFFC1, 1.00390625, 1.01171875]>", "tensor<3xbf16>"),
		  "\xc1\xff\x80\x3f\x82\x3f", 6 },
		{ CONSTANT("dense<[65519.0, 65520.0, 3.0e-8]>", "tensor<3xf16>"),
		  "\xff\x7b\0\x7c\1\0", 6 },
		{ CONSTANT("dense<[464.0, 465.0, -0.0]>", "tensor<3xf8E4M3FN>"), "\x7e\x7f\x80",
		  3 },
		{ CONSTANT("dense<>", "tensor<0x3xf32>"), "", 0 },
		{ CONSTANT(
			  "dense_resource<w>",
			  "tensor<2xi8>") "{-# dialect_resources: { builtin: { w: \"0x010000000709\" } } #-}",
		  "\7\x09", 2 },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct tsr_module *module = read_text(cases[i].text);
		char *printed;

		assert_int_equal(tsr_literal_size(first_literal(module)), cases[i].size);
		assert_memory_equal(first_literal(module)->data, cases[i].bytes, cases[i].size);
		printed = print_module(module, false);
		module = read_text(printed);
		assert_memory_equal(first_literal(module)->data, cases[i].bytes, cases[i].size);
		tsr_module_destroy(module);
		free(printed);
	}
}

static void every_small_float_survives_a_trip_through_double(void **state)
{
	static const enum tsr_type types[] = { TSR_F8E4M3FN, TSR_F8E5M2, TSR_F16, TSR_BF16 };

	for (size_t i = 0; i < COUNT(types); i++) {
		for (uint64_t bits = 0; bits <= tsr_element_mask(types[i]); bits++) {
			double value = tsr_element_to_real(types[i], bits);

			if (!__builtin_isnan(value))
				assert_int_equal(tsr_element_from_real(types[i], value), bits);
		}
	}
}

static void ports_keep_their_names_layouts_and_aliases(void **state)
{
	char *printed = print_module(
		read_text(
			"#w = loc(\"p['\\22w\\0A']\")\n"
			"func.func @main(%a: tensor<f32> {tf.aliasing_output = 0 : i32} loc(#w),"
			" %b: tensor<f32> {jax.buffer_donor = true, mhlo.layout_mode = \"auto\"} loc(#later))"
			" -> (tensor<f32> {jax.result_info = \"loss\"}) { return %b : tensor<f32> }\n"
			"#later = loc(\"x\")"),
		false);
	struct tsr_module *module = read_text(printed);
	const struct tsr_port *args = module->entry->args;

	assert_string_equal(args[0].name, "p['\"w\n']");
	assert_int_equal(args[0].aliased_result, 0);
	assert_false(args[0].donor);
	assert_string_equal(args[1].name, "x");
	assert_int_equal(args[1].aliased_result, -1);
	assert_true(args[1].donor);
	assert_string_equal(args[1].layout_mode, "auto");
	assert_string_equal(module->entry->results[0].name, "loss");
	tsr_module_destroy(module);
	free(printed);
}

static void an_error_names_the_line_of_python(void **state)
{
	expect_error(
		error_in(
			"func.func @main(%x: tensor<i32>) {\n  %0 = stablehlo.sine %x : tensor<i32> loc(#op)\n"
			"return }\n#at = loc(\"train.py\":12:4 to :9)\n"
			"#op = loc(\"sin\"(callsite(#at at \"main.py\":1:1)))"),
		TSR_INVALID,
		"t.mlir:2:8: stablehlo.sine: operand 0 is tensor<i32>, but should be a tensor of floating-point numbers or complex numbers (from train.py:12:4)");
}

static void malformed_text_is_refused_at_its_place(void **state)
{
	static const char *const cases[][2] = {
		{ "", "t.mlir: the file is empty" },
		{ "\xff\xfem", "save it as UTF-8" },
		{ "func.func @main() {\n", "2:1: expected an operation, but the file ends" },
		{ "func.func @main(%a: tensor<f32> %b",
		  "1:33: expected ',' or ')', but found '%b'" },
		{ "func.func @main() { return %x : tensor<f32> }", "1:28: %x is not defined" },
		{ "func.func @main(%x: tensor<f32>) { return %x#1 }", "%x has no result #1" },
		{ "func.func @main(%x: tensor<f32>, %x: tensor<f32>) {}",
		  "1:34: %x is defined twice" },
		{ "func.func @main(%x: tensor<f32>) { %0 = stablehlo.abs %x : tensor<f64> }",
		  "operand 0 is tensor<f32>, but is used as tensor<f64>" },
		{ "func.func @main() { %0:2 = stablehlo.create_token : !stablehlo.token }",
		  "has 1 results, but names for more" },
		{ "func.func @main() { %0 = stablehlo.iota axis = 0 : tensor<1xi8> }",
		  "no attribute axis" },
		{ "func.func @main() { %t = stablehlo.after_all : !stablehlo.token }",
		  "@main does not end with a return" },
		{ "func.func @f() { return }\nfunc.func @f() { return }",
		  "2:1: the function @f is defined twice" },
		{ "func.func private @f()\nfunc.func @main() { return }", "@f has no body" },
		{ "#a = \"open\n\"", "1:6: this string has no closing quote" },
		{ "#a = #b", "#b is not defined above" },
		{ CONSTANT("dense<[1, 2]>", "tensor<3xi8>"), "fewer items than the 3" },
		{ CONSTANT("dense<[1, 2]>", "tensor<1xi8>"), "more items than the 1" },
		{ CONSTANT("dense<[1]>", "tensor<99999999999xi8>"), "too few elements" },
		{ CONSTANT("dense<256>", "tensor<ui8>"),
		  "2:31: this number is not a value of ui8" },
		{ CONSTANT("dense<1.5>", "tensor<i32>"), "not a value of i32" },
		{ CONSTANT("dense<\"0x010203\">", "tensor<2xi16>"),
		  "has 3 bytes, but tensor<2xi16> takes 4" },
		{ CONSTANT("dense<\"0x0G\">", "tensor<i8>"), "pairs of hexadecimal digits" },
		{ CONSTANT("dense_resource<__elided__>", "tensor<2xi8>"), "without eliding" },
	};

	for (size_t i = 0; i < COUNT(cases); i++)
		expect_error(error_in(cases[i][0]), TSR_INVALID, cases[i][1]);
}

static void a_value_is_out_of_scope_after_its_region(void **state)
{
	expect_error(
		error_in(
			"func.func @main(%i: tensor<i32>) -> tensor<i32> { \"stablehlo.case\"(%i) ({"
			" %inner = stablehlo.abs %i : tensor<i32> stablehlo.return }) : (tensor<i32>) -> ()"
			" return %inner : tensor<i32> }"),
		TSR_INVALID, "%inner is not defined");
}

static void what_is_not_supported_is_named(void **state)
{
	static const char *const cases[][2] = {
		{ "func.func @main(%x: tensor<?x2xf32>)",
		  "1:28: dynamic shapes are not supported" },
		{ "func.func @main(%x: tensor<2x!quant.uniform<i8:f32, 1.0>>)", "quantized types" },
		{ "func.func @main(%x: tensor<2xf4E2M1FN>)", "1:30: the element type f4E2M1FN" },
		{ "func.func @main() {\n linalg.matmul }",
		  "2:2: the operation linalg.matmul is not supported" },
		{ "func.func @main(%x: tensor<f32>) { %0 = \"sdy.manual_computation\"(%x) : (tensor<f32>) -> tensor<f32> return }",
		  "sdy.manual_computation is not supported: give the program of one device" },
		{ "func.func @main(%x: tensor<4xf32>) { %0:2 = stablehlo.custom_call @mhlo.topk(%x) {mhlo.attributes = {k = 1 : i64, largest = false}} : (tensor<4xf32>) -> (tensor<1xf32>, tensor<1xi32>) return }",
		  "largest = false is not supported" },
		{ "HloModule jit_f", "this is XLA's HLO" },
	};

	for (size_t i = 0; i < COUNT(cases); i++)
		expect_error(error_in(cases[i][0]), TSR_UNSUPPORTED, cases[i][1]);
}

static void the_entry_is_chosen_by_name_among_public_functions(void **state)
{
	static const char text[] =
		"func.func @train() { return } func.func public @score() { return }"
		" func.func private @helper() { return }";
	struct tsr_source source = { .data = text, .size = strlen(text), .entry = "score" };
	struct tsr_module *module = NULL;

	succeed(tsr_module_read(&source, &module));
	assert_string_equal(module->entry->name, "score");
	tsr_module_destroy(module);
	source.entry = "helper";
	expect_error(tsr_module_read(&source, &module), TSR_NOT_FOUND,
		     "choose one of: train, score");
	expect_error(error_in(text), TSR_NOT_FOUND, "no public function named main");

	module = read_text("func.func private @helper() { return } func.func @only() { return }");
	assert_string_equal(module->entry->name, "only");
	tsr_module_destroy(module);
}

static int64_t keep(void *context, const struct tsr_literal *literal)
{
	memcpy(context, literal->data, tsr_literal_size(literal));
	return 7;
}

static const void *find(void *context, uint64_t number, size_t *size)
{
	*size = 3;
	return number == 7 ? context : NULL;
}

static void a_kept_blob_is_read_back_without_a_copy(void **state)
{
	struct tsr_module *module = read_text(CONSTANT("dense<[4, 5, 6]>", "tensor<3xi8>"));
	char blob[3], *text = NULL;
	struct tsr_source source = { .find_blob = find, .context = blob };
	FILE *out = open_memstream(&text, &source.size);

	succeed(tsr_module_print(module, &(struct tsr_print_options){ false, keep, blob }, out));
	assert_int_equal(fclose(out), 0);
	tsr_module_destroy(module);
	source.data = text;
	succeed(tsr_module_read(&source, &module));
	assert_ptr_equal(first_literal(module)->data, blob);
	assert_memory_equal(blob, "\4\5\6", 3);
	tsr_module_destroy(module);
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pretty_and_generic_forms_read_alike),
		cmocka_unit_test(crlf_and_a_byte_order_mark_change_nothing),
		cmocka_unit_test(constants_have_the_bytes_of_host_memory),
		cmocka_unit_test(every_small_float_survives_a_trip_through_double),
		cmocka_unit_test(ports_keep_their_names_layouts_and_aliases),
		cmocka_unit_test(an_error_names_the_line_of_python),
		cmocka_unit_test(malformed_text_is_refused_at_its_place),
		cmocka_unit_test(a_value_is_out_of_scope_after_its_region),
		cmocka_unit_test(what_is_not_supported_is_named),
		cmocka_unit_test(the_entry_is_chosen_by_name_among_public_functions),
		cmocka_unit_test(a_kept_blob_is_read_back_without_a_copy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
