// SPDX-License-Identifier: MIT
/* The signature: names, stated layouts, and the layouts that the compiler chooses. */
#include <stdio.h>

#include "rig.h"

/* clang-format off */
static const char named[] = TEXT(
	module @step { func.func public @main(%t: !$token, %w: T<2x3xf32> loc("weights"), %b: T<i32>)
			-> (!$token, T<2x3xf32> {jax.result_info = "loss"}) {
		return %t, %w : !$token, T<2x3xf32> } });

static const char product[] = TEXT(
	func.func @main(%x: T<4x8xf32>, %w: T<6x8xf32> {mhlo.layout_mode = "auto"}) -> T<6x4xf32> {
		%t = $transpose %w, dims = [1, 0] : (T<6x8xf32>) -> T<8x6xf32>
		%p = $dot_general %x, %t, contracting_dims = [1] x [0] : (T<4x8xf32>, T<8x6xf32>) -> T<4x6xf32>
		%r = $transpose %p, dims = [1, 0] : (T<4x6xf32>) -> T<6x4xf32>
		return %r : T<6x4xf32> });

static const char feeds[] = TEXT(
	func.func @main(%t: !$token, %w: T<3x2xf32>) -> !$token {
		%in:3 = "$infeed"(%t) : (!$token) -> (T<8x224x224x3xui8>, T<100x3xf32>, !$token)
		%n = $not %in#0 : T<8x224x224x3xui8>
		%p = $dot_general %in#1, %w, contracting_dims = [1] x [0] : (T<100x3xf32>, T<3x2xf32>) -> T<100x2xf32>
		%i = $iota dim = 0 : T<100x2xi32>
		%u = "$outfeed"(%n, %p, %i, %in#2) : (T<8x224x224x3xui8>, T<100x2xf32>, T<100x2xi32>, !$token) -> !$token
		return %u : !$token });

static const char shortened[] = TEXT(
	func.func @main(%a: T<4xi32>) -> (T<3xi32> {mhlo.layout_mode = "{0:L(4)}"}) {
		%r = $slice %a [0:3] : (T<4xi32>) -> T<3xi32>
		return %r : T<3xi32> });
/* clang-format on */

#define assert_shape(shape, text) assert_string_equal(TSR_SHAPE_TEXT(shape), text)

static void the_signature_has_names_and_no_tokens(void **state)
{
	struct tsr_program *program = compile(named);
	const struct tsr_program_info *info = tsr_program_info(program);

	assert_string_equal(info->name, "step");
	assert_int_equal(info->arg_count, 2);
	assert_int_equal(info->token_arg_count, 1);
	assert_int_equal(info->token_result_count, 1);
	assert_string_equal(tsr_program_arg(program, 0)->name, "weights");
	assert_string_equal(tsr_program_arg(program, 1)->name, "arg1");
	assert_int_equal(tsr_program_arg(program, 1)->position, 2);
	assert_null(tsr_program_arg(program, 2));
	assert_string_equal(tsr_program_result(program, 0)->name, "loss");
	assert_shape(tsr_program_result(program, 0)->shape, "f32[2,3]");
	tsr_program_release(program);
}

/* The result's bytes, padding and all, must be those that the host would have packed. */
static void copy_between(const char *element, const char *from, const char *to)
{
	struct tsr_compile_options options = { .arg_layouts = &from,
					       .arg_layout_count = 1,
					       .result_layouts = &to,
					       .result_layout_count = 1 };
	unsigned char values[5 * 7 * 8], packed[4096];
	const struct tsr_shape *shape;
	struct tsr_program *program;
	struct launch launch;
	char text[256];

	snprintf(text, sizeof(text),
		 "func.func @main(%%a: T<5x7x%s>) -> T<5x7x%s> { return %%a : T<5x7x%s> }", element,
		 element, element);
	program = compile_with(text, options);
	shape = program->results[0].shape;
	for (size_t i = 0; i < sizeof(values); i++)
		values[i] = 1 + i % 13;
	launch_init(&launch, program);
	launch_set_arg(&launch, 0, values);
	launch_run(&launch);
	assert_in_range(tsr_shape_size(shape), 1, sizeof(packed));
	assert_ok(tsr_shape_pack(
		shape, &(struct tsr_tensor){ values, shape->type, 2, shape->dims, NULL }, packed));
	assert_memory_equal(launch.memory[1], packed, tsr_shape_size(shape));
	launch_release(&launch);
	tsr_program_release(program);
}

static void any_stated_layout_can_be_read_and_written(void **state)
{
	static const char *const layouts[] = { "{1,0}",	       "{0,1}",
					       "{1,0:T(2,4)}", "{0,1:T(4,4)(2,1)}",
					       "{1,0:T(*,3)}", "{1,0:L(16)}" };
	static const char *const nibbles[] = { "{1,0}", "{0,1:E(4)}", "{1,0:T(8,2)(8,1)E(4)}" };

	for (size_t i = 0; i < COUNT(layouts); i++) {
		for (size_t j = 0; j < COUNT(layouts); j++) {
			copy_between("bf16", layouts[i], layouts[j]);
			copy_between("complex<f32>", layouts[i], layouts[j]);
		}
	}
	for (size_t i = 0; i < COUNT(nibbles); i++)
		for (size_t j = 0; j < COUNT(nibbles); j++)
			copy_between("i4", nibbles[i], nibbles[j]);
}

static void what_a_slice_cut_off_does_not_stay_behind_as_padding(void **state)
{
	static const int32_t whole[] = { 1, 2, 3, 4 }, padded[] = { 1, 2, 3, 0 };
	struct tsr_program *program = compile(shortened);
	struct launch launch;

	launch_init(&launch, program);
	launch_set_arg(&launch, 0, whole);
	launch_run(&launch);
	assert_memory_equal(launch.memory[1], padded, sizeof(padded));
	launch_release(&launch);
	tsr_program_release(program);
}

static void auto_follows_the_consumer_or_the_producer(void **state)
{
	struct tsr_program *program = compile(product);

	assert_shape(program->args[1].shape, "f32[6,8]{0,1}");
	assert_shape(program->results[0].shape, "f32[6,4]");
	tsr_program_release(program);

	program = compile_with(product,
			       (struct tsr_compile_options){ .flags = TSR_COMPILE_CHOOSE_LAYOUTS });
	assert_shape(program->args[0].shape, "f32[4,8]");
	assert_shape(program->results[0].shape, "f32[6,4]{0,1}");
	tsr_program_release(program);
}

static void the_caller_s_layout_overrides_the_source_s(void **state)
{
	const char *const layouts[] = { NULL, "{1,0:T(2,2)}" };
	struct tsr_program *program =
		compile_with(product, (struct tsr_compile_options){ .arg_layouts = layouts,
								    .arg_layout_count = 2 });

	assert_shape(program->args[1].shape, "f32[6,8]{1,0:T(2,2)}");
	tsr_program_release(program);
}

static void a_feed_has_its_largest_dimension_last_unless_something_decides(void **state)
{
	struct tsr_program *program = compile(feeds);
	const struct tsr_channel_info *in = tsr_program_channel(program, 0);
	const struct tsr_channel_info *out = tsr_program_channel(program, 1);

	assert_shape(in->shapes[0], "u8[8,224,224,3]{2,1,0,3}");
	assert_shape(in->shapes[1], "f32[100,3]");
	assert_shape(out->shapes[0], "u8[8,224,224,3]{2,1,0,3}");
	assert_shape(out->shapes[1], "f32[100,2]");
	assert_shape(out->shapes[2], "s32[100,2]{0,1}");
	tsr_program_release(program);
}

static void a_bad_layout_is_refused_with_its_position(void **state)
{
	const char *const layouts[] = { NULL, "{0,0}" };
	struct tsr_compile_options options = { .arg_layouts = layouts, .arg_layout_count = 2 };

	assert_refused(product, options, TSR_INVALID, "the layout of argument 1");
	options = (struct tsr_compile_options){ .result_layouts = (const char *[2]){ NULL },
						.result_layout_count = 2 };
	assert_refused(product, options, TSR_INVALID, "the function has only 1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_signature_has_names_and_no_tokens),
		cmocka_unit_test(any_stated_layout_can_be_read_and_written),
		cmocka_unit_test(what_a_slice_cut_off_does_not_stay_behind_as_padding),
		cmocka_unit_test(auto_follows_the_consumer_or_the_producer),
		cmocka_unit_test(the_caller_s_layout_overrides_the_source_s),
		cmocka_unit_test(a_feed_has_its_largest_dimension_last_unless_something_decides),
		cmocka_unit_test(a_bad_layout_is_refused_with_its_position),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
