// SPDX-License-Identifier: MIT
/* Programs that talk to the host. */
#include "rig.h"

/* clang-format off */
static const char echo[] = TEXT(
	func.func @main(%t: !$token) -> !$token {
		%r = $while(%u = %t) : !$token cond {
			%more, %w = $custom_call @tessera.infeed_ready(%u) {has_side_effect = true}
				: (!$token) -> (T<i1>, !$token)
			$return %more : T<i1>
		} do {
			%in:4 = "$infeed"(%u) : (!$token) -> (T<3xi8>, T<0xf32>, T<i32>, !$token)
			%n = $negate %in#2 : T<i32>
			%v = "$outfeed"(%n, %in#0, %in#3) : (T<i32>, T<3xi8>, !$token) -> !$token
			$return %v : !$token
		}
		return %r : !$token });

#define SEND(result, value, type, id) \
	" %" #result " = \"$send\"(" value "%t) {channel_handle = #$channel_handle<handle = " #id "," \
	" type = 2>, is_host_transfer = true} : (" type "!$token) -> !$token"

static const char sends[] = "func.func @main(%t: !$token, %a: T<i32>, %b: T<f32>) {"
	SEND(0, "%a, ", "T<i32>, ", 5) SEND(1, "%a, ", "T<i32>, ", 6) SEND(2, "%b, ", "T<f32>, ", 5)
	SEND(3, "%a, ", "T<i32>, ", 5) SEND(4, "", "", 7) " return }";

static const char nothing_to_wait_for[] = "func.func @main(%t: !$token) -> T<i1> {\n"
	"  %r, %u = $custom_call @tessera.infeed_ready(%t) : (!$token) -> (T<i1>, !$token)\n"
	"  return %r : T<i1> }";
/* clang-format on */

static void a_loop_can_run_until_its_infeed_ends(void **state)
{
	static const int32_t in[2][4] = { { 0x030201, 0, 7, 0 }, { 0x060504, 0, 8, 0 } };
	static const int32_t out[2][4] = { { -7, 0, 0x030201, 0 }, { -8, 0, 0x060504, 0 } };
	struct tsr_program *program = compile(echo);
	size_t outfeed = tsr_program_channel_binding(program, 1);
	struct launch launch;

	assert_int_equal(program->channels[0].item_size, sizeof(in[0]));
	assert_int_equal(program->channels[0].offsets[1], 8);
	assert_int_equal(program->channels[0].offsets[2], 8);
	launch_init(&launch, program);
	launch_feed(&launch, 0, in, sizeof(in));
	launch_run(&launch);
	assert_int_equal(launch.sizes[outfeed], sizeof(out));
	assert_memory_equal(launch.memory[outfeed], out, sizeof(out));
	launch_release(&launch);
	tsr_program_release(program);
}

static void there_is_a_channel_for_each_id_and_type_and_no_item_is_empty(void **state)
{
	static const struct {
		int64_t id;
		size_t tensors, bytes;
	} expected[] = { { 5, 1, 16 }, { 6, 1, 8 }, { 5, 1, 8 }, { 7, 0, 8 } };
	struct tsr_program *program = compile(sends);
	struct launch launch;

	assert_int_equal(program->info.channel_count, COUNT(expected));
	launch_init(&launch, program);
	launch_run(&launch);
	for (size_t i = 0; i < COUNT(expected); i++) {
		const struct tsr_channel_info *channel = tsr_program_channel(program, i);

		assert_int_equal(channel->kind, TSR_CHANNEL_SEND);
		assert_int_equal(channel->id, expected[i].id);
		assert_int_equal(channel->tensor_count, expected[i].tensors);
		assert_int_equal(program->channels[i].item_size, 8);
		assert_int_equal(launch.sizes[tsr_program_channel_binding(program, i)],
				 expected[i].bytes);
	}
	launch_release(&launch);
	tsr_program_release(program);
}

static void waiting_for_an_infeed_that_is_not_there_is_refused_with_its_place(void **state)
{
	assert_refused(nothing_to_wait_for, (struct tsr_compile_options){ .source_name = "f.mlir" },
		       TSR_INVALID, "f.mlir:2:");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_loop_can_run_until_its_infeed_ends),
		cmocka_unit_test(there_is_a_channel_for_each_id_and_type_and_no_item_is_empty),
		cmocka_unit_test(waiting_for_an_infeed_that_is_not_there_is_refused_with_its_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
