// SPDX-License-Identifier: MIT
/* Composites: which are offered to the engines, what those are told, and the way without them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/program/pipeline.h"
#include "rig.h"

/* clang-format off */
#define DOUBLE "func.func private @double(%y: T<2x2xi32>) -> T<2x2xi32> {" \
	" %0 = $add %y, %y : T<2x2xi32> return %0 : T<2x2xi32> }"

#define DOUBLED(name, attributes) \
	"func.func @main(%x: T<2x2xi32>) -> T<2x2xi32> {" \
	" %0 = $composite \"" name "\" %x {" attributes " decomposition = @double} : (T<2x2xi32>) -> T<2x2xi32>" \
	" return %0 : T<2x2xi32> } " DOUBLE

#define WITH(entries) DOUBLED("our.f", "composite_attributes = {" entries "},")

static const char transposed[] = TEXT(
	func.func @main(%x: T<2x2xi8>) -> T<2x2xi32> {
		%wide = $convert %x : (T<2x2xi8>) -> T<2x2xi32>
		%t = $transpose %wide, dims = [1, 0] : (T<2x2xi32>) -> T<2x2xi32>
		%0 = $composite "our.f" %t {decomposition = @double} : (T<2x2xi32>) -> T<2x2xi32>
		%1 = $negate %0 : T<2x2xi32>
		return %1 : T<2x2xi32> }) DOUBLE;

static const char nested[] = TEXT(
	func.func @main(%x: T<2x2xi32> {tf.aliasing_output = 0}) -> (T<2x2xi32>, T<2x2xi32>) {
		%0:3 = $composite "our.g" %x {decomposition = @g} : (T<2x2xi32>) -> (T<2x2xi32>, T<2x2xi32>, T<2x2xi32>)
		return %0#0, %0#1 : T<2x2xi32>, T<2x2xi32> }
	func.func private @g(%y: T<2x2xi32>) -> (T<2x2xi32>, T<2x2xi32>, T<2x2xi32>) {
		%0 = $composite "our.f" %y {decomposition = @double} : (T<2x2xi32>) -> T<2x2xi32>
		return %0, %y, %0 : T<2x2xi32>, T<2x2xi32>, T<2x2xi32> }) DOUBLE;

static const char in_a_reducer[] = TEXT(
	func.func @main(%x: T<3xi32>) -> T<i32> {
		%zero = $constant dense<0> : T<i32>
		%0 = "stablehlo.reduce"(%x, %zero) ({ ^bb0(%a: T<i32>, %b: T<i32>):
			%c = $composite "our.add" %a, %b {decomposition = @add} : (T<i32>, T<i32>) -> T<i32>
			$return %c : T<i32> }) {dimensions = array<i64: 0>} : (T<3xi32>, T<i32>) -> T<i32>
		return %0 : T<i32> }
	func.func private @add(%a: T<i32>, %b: T<i32>) -> T<i32> {
		%0 = $add %a, %b : T<i32>
		return %0 : T<i32> });

static const char with_an_outfeed[] = TEXT(
	func.func @main(%x: T<i32>) -> T<i32> {
		%0 = $composite "our.f" %x {decomposition = @f} : (T<i32>) -> T<i32>
		return %0 : T<i32> }
	func.func private @f(%y: T<i32>) -> T<i32> {
		call @tell(%y) : (T<i32>) -> ()
		return %y : T<i32> }
	func.func private @tell(%y: T<i32>) {
		%token = $after_all : !$token
		%after = "stablehlo.outfeed"(%y, %token) : (T<i32>, !$token) -> !$token
		return });

#define NEGATED(type) \
	"func.func @main(%x: T<" type ">) -> T<" type "> {" \
	" %0 = $composite \"our.f\" %x {decomposition = @f} : (T<" type ">) -> T<" type ">" \
	" return %0 : T<" type "> }" \
	"func.func private @f(%y: T<" type ">) -> T<" type "> { %0 = $negate %y : T<" type "> return %0 : T<" type "> }"

static const char gives_a_padding[] = TEXT(
	func.func @main(%x: T<2xi32>) -> T<4xi32> {
		%zero = $constant dense<0> : T<i32>
		%none = $constant dense<0> : T<1xi64>
		%one = $composite "our.f" %none {decomposition = @f} : (T<1xi64>) -> T<1xi64>
		%0 = "stablehlo.dynamic_pad"(%x, %zero, %one, %one, %none) : (T<2xi32>, T<i32>, T<1xi64>, T<1xi64>, T<1xi64>) -> T<4xi32>
		return %0 : T<4xi32> }
	func.func private @f(%y: T<1xi64>) -> T<1xi64> {
		%one = $constant dense<1> : T<1xi64>
		%0 = $add %y, %one : T<1xi64>
		return %0 : T<1xi64> });
/* clang-format on */

static size_t count_offers(const char *text)
{
	struct tsr_program *program = compile(text);
	size_t count = 0;

	for (size_t i = 0; i < program->info.instruction_count; i++)
		count += program->store->code.instrs[i].op == TSR_ISA_COMPOSITE;
	tsr_program_release(program);
	return count;
}

static void assert_instruction(const struct tsr_program *program, size_t index, const char *text)
{
	char line[512];

	tsr_program_instruction_text(program, index, line, sizeof(line));
	assert_string_equal(line, text);
}

static void the_decomposition_follows_the_offer_and_costs_no_copy(void **state)
{
	struct tsr_program *program = compile(DOUBLED("our.f", ""));

	assert_code(program, "composite loop");
	assert_instruction(
		program, 0,
		"composite our.f arg0:s32[2:2,2:1] -> result0:s32[2:2,2:1], if taken to 2");
	assert_computes(program, "1 2 3 4", "2 4 6 8");
	tsr_program_release(program);
}

static void an_engine_gets_operands_row_major_and_of_their_own_type(void **state)
{
	struct tsr_program *program = compile(transposed);

	assert_code(program, "loop composite loop loop");
	assert_instruction(
		program, 1,
		"composite our.f scratch:s32[2:2,2:1] -> result0:s32[2:2,2:1], if taken to 3");
	tsr_program_release(program);
	assert_text_computes(transposed, "1 2 3 4", "-2 -6 -4 -8");
}

static void composites_nest_and_may_return_an_operand(void **state)
{
	assert_int_equal(count_offers(nested), 2);
	assert_text_computes(nested, "1 2 3 4", "2 4 6 8; 1 2 3 4");
}

/* A source with a large constant is stored as the printer writes it. */
static struct tsr_program *compile_from_print(const char *text)
{
	char *larger = NULL;
	struct tsr_program *first, *second;
	size_t size;
	FILE *out = open_memstream(&larger, &size);

	fprintf(out, "%s func.func private @large() { %%0 = $constant dense<[0", text);
	for (int i = 1; i < 1024; i++)
		fprintf(out, ",%d", i);
	fputs("]> : T<1024xi32> return }", out);
	fclose(out);
	first = compile(larger);
	assert_int_equal(first->store->image.blob_count, 1);
	assert_ok(tsr_pipeline_recompile(first, &(struct tsr_compile_options){ 0 }, &second));
	tsr_program_release(first);
	free(larger);
	return second;
}

static void attributes_reach_the_engine_and_outlast_a_new_release(void **state)
{
	static const char text[] = DOUBLED(
		"our.f",
		"version = 3 : i32, composite_attributes = {axes = [1, -2], on = true, eps = 0.25 : f32,"
		" mode = \"fast\", v = dense<[7, 8]> : T<2xi8>},");
	struct tsr_program *programs[] = { compile(text), compile_from_print(text) };

	for (size_t i = 0; i < COUNT(programs); i++) {
		assert_instruction(
			programs[i], 0,
			"composite our.f version 3 axes=1 axes=-2 on=1 eps=0.25 mode=fast v=7 v=8"
			" arg0:s32[2:2,2:1] -> result0:s32[2:2,2:1], if taken to 2");
		tsr_program_release(programs[i]);
	}
}

static void what_an_instruction_cannot_say_is_only_called(void **state)
{
	static const char *const texts[] = {
		WITH("inner = {a = 1}"),
		WITH("none = []"),
		WITH("matrix = dense<1> : T<2x2xi32>"),
		WITH("many = dense<1> : T<33xi32>"),
		WITH("a_name_that_takes_up_31_letters = 1"),
		WITH("text = \"a string that takes 32 letters..\""),
		DOUBLED("a.name.that.is.longer.than.the.55.bytes.that.there.are..", ""),
		DOUBLED("our.f", "version = 4294967296,"),
		DOUBLED("chlo.wrapped", ""),
	};

	for (size_t i = 0; i < COUNT(texts); i++) {
		struct tsr_program *programs[] = { compile(texts[i]),
						   compile_from_print(texts[i]) };

		for (size_t j = 0; j < COUNT(programs); j++) {
			assert_code(programs[j], "loop");
			assert_computes(programs[j], "1 2 3 4", "2 4 6 8");
			tsr_program_release(programs[j]);
		}
	}
	assert_int_equal(count_offers(WITH("many = dense<1> : T<32xi32>")), 1);
	assert_int_equal(count_offers(NEGATED("2xbf16")), 1);
	assert_int_equal(count_offers(NEGATED("2xi4")), 0);
	assert_int_equal(count_offers(NEGATED("0xi32")), 0);
	assert_int_equal(count_offers(NEGATED("2xcomplex<f32>")), 0);
}

static void an_engine_cannot_swallow_an_effect(void **state)
{
	assert_int_equal(count_offers(with_an_outfeed), 0);
}

static void a_composite_still_serves_in_a_reducer_and_as_a_shape(void **state)
{
	assert_text_computes(in_a_reducer, "1 2 3", "6");
	assert_text_computes(gives_a_padding, "5 6", "0 5 6 0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_decomposition_follows_the_offer_and_costs_no_copy),
		cmocka_unit_test(an_engine_gets_operands_row_major_and_of_their_own_type),
		cmocka_unit_test(composites_nest_and_may_return_an_operand),
		cmocka_unit_test(attributes_reach_the_engine_and_outlast_a_new_release),
		cmocka_unit_test(what_an_instruction_cannot_say_is_only_called),
		cmocka_unit_test(an_engine_cannot_swallow_an_effect),
		cmocka_unit_test(a_composite_still_serves_in_a_reducer_and_as_a_shape),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
