// SPDX-License-Identifier: MIT
/* Products do no work that they need not, and give what they would without optimisation. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/ir/element.h"
#include "rig.h"

static uint64_t random_state;

static int between(int low, int high)
{
	random_state = random_state * 6364136223846793005 + 1442695040888963407;
	return low + (int)((random_state >> 33) % (high - low + 1));
}

static size_t count_of(const struct tsr_shape *shape)
{
	size_t count = 1;

	for (int d = 0; d < shape->rank; d++)
		count *= shape->dims[d];
	return count;
}

/* On small whole numbers, whose sums are the same in any order. The caller frees the result. */
static void *run(const struct tsr_program *program)
{
	struct launch launch;
	void *result;

	launch_init(&launch, program);
	for (size_t i = 0; i < program->info.arg_count; i++) {
		const struct tsr_shape *shape = program->args[i].shape;
		void *data = calloc(count_of(shape) + 1, sizeof(double));

		for (size_t j = 0; j < count_of(shape); j++) {
			int value = (int)((j + i) * 2654435761u >> 9 & 7) - 3;

			if (shape->type == TSR_F32)
				((float *)data)[j] = (float)value;
			else
				tsr_element_store(shape->type, data, (int64_t)j, value);
		}
		launch_set_arg(&launch, i, data);
		free(data);
	}
	launch_run(&launch);
	result = launch_get_result(&launch, 0);
	launch_release(&launch);
	return result;
}

/* Returns the optimised program. Its result has elements of four bytes. */
static struct tsr_program *check_with(const char *text, struct tsr_compile_options options)
{
	struct tsr_program *program = compile_with(text, options);
	struct tsr_program *plain = compile_with(
		text, (struct tsr_compile_options){ .flags = TSR_COMPILE_NO_OPTIMIZE });
	void *got = run(program), *want = run(plain);

	if (memcmp(got, want, 4 * count_of(program->results[0].shape)) != 0)
		fail_msg("optimisation changed the result of %s", text);
	free(got);
	free(want);
	tsr_program_release(plain);
	return program;
}

static struct tsr_program *check(const char *text)
{
	return check_with(text, (struct tsr_compile_options){ 0 });
}

static int64_t multiplications(const struct tsr_program *program)
{
	const struct tsr_isa_tables *code = &program->store->code;
	int64_t total = 0;

	for (size_t i = 0; i < program->info.instruction_count; i++) {
		const struct tsr_isa_instr *instr = &code->instrs[i];
		const struct tsr_isa_view *a = &code->views[instr->first_view], *b = a + 1;
		int64_t count = 1;

		if (instr->op != TSR_ISA_MATMUL)
			continue;
		for (int d = 0; d < a->rank; d++)
			count *= code->dims[a->first_dim + d].size;
		for (int d = b->rank - instr->ranks[2]; d < b->rank; d++)
			count *= code->dims[b->first_dim + d].size;
		total += count;
	}
	return total;
}

struct axis {
	int input, kernel, stride, low, high, spacing, dilation, reversed;
};

static int outputs_of(struct axis a)
{
	int room = (a.input - 1) * a.spacing + a.low + a.high - (a.kernel - 1) * a.dilation;

	return room < 0 ? 0 : room / a.stride + 1;
}

static struct tsr_program *check_convolution(struct axis y, struct axis x, int in, int out,
					     int groups)
{
	char text[1024], types[3][64];

	snprintf(types[0], sizeof(types[0]), "T<2x%dx%dx%dxf32>", y.input, x.input, in * groups);
	snprintf(types[1], sizeof(types[1]), "T<%dx%dx%dx%dxf32>", out * groups, y.kernel, x.kernel,
		 in);
	snprintf(types[2], sizeof(types[2]), "T<2x%dx%dx%dxf32>", outputs_of(y), outputs_of(x),
		 out * groups);
	snprintf(
		text, sizeof(text),
		"func.func @main(%%a: %s, %%b: %s) -> %s { %%r = $convolution(%%a, %%b)"
		" dim_numbers = [b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f], window = {stride = [%d, %d],"
		" pad = [[%d, %d], [%d, %d]], lhs_dilate = [%d, %d], rhs_dilate = [%d, %d],"
		" reverse = [%d, %d]} {feature_group_count = %d : i64, batch_group_count = 1 : i64}"
		" : (%s, %s) -> %s %%z = $constant dense<0.0> : %s"
		" %%s = $add %%r, %%z : %s return %%s : %s }",
		types[0], types[1], types[2], y.stride, x.stride, y.low, y.high, x.low, x.high,
		y.spacing, x.spacing, y.dilation, x.dilation, y.reversed, x.reversed, groups,
		types[0], types[1], types[2], types[2], types[2], types[2]);
	return check(text);
}

static struct axis random_axis(void)
{
	struct axis a;

	do {
		a.input = between(1, 7);
		a.kernel = between(1, 4);
		a.stride = between(1, 4);
		a.low = between(-3, 4);
		a.high = between(-2, 4);
		a.spacing = between(1, 9) % 7 ?: 70;
		a.dilation = between(1, 4);
		a.reversed = between(0, 1);
	} while (!outputs_of(a) || outputs_of(a) > 100);
	return a;
}

static void phases_give_what_the_holes_would(void **state)
{
	for (int i = 0; i < 300; i++) {
		struct axis y = random_axis(), x = random_axis();

		tsr_program_release(
			check_convolution(y, x, 1 + i % 2 * 4, 1 + i / 2 % 2 * 2, i % 3 ? 1 : 5));
	}
}

static void the_gradient_of_a_strided_convolution_multiplies_no_hole(void **state)
{
	struct axis a = { 8, 3, 1, 2, 1, 2, 1, 1 };
	struct tsr_program *program = check_convolution(a, a, 16, 16, 1);

	/* As many as the convolution that went from 16 by 16 to 8 by 8. */
	assert_int_equal(multiplications(program), 2 * 8 * 8 * 3 * 3 * 16 * 16);
	tsr_program_release(program);
}

static void a_depthwise_convolution_is_a_matmul(void **state)
{
	struct axis a = { 8, 3, 1, 0, 0, 1, 1, 0 };
	struct tsr_program *program = check_convolution(a, a, 1, 1, 20);

	assert_int_equal(multiplications(program), 2 * 6 * 6 * 3 * 3 * 20);
	tsr_program_release(program);
}

static struct tsr_program *check_pooling_gradient(int window, int gap, int low, int high, int start)
{
	int padded = low + 3 + 2 * gap + high + 1 + gap;
	char text[1024];

	snprintf(
		text, sizeof(text),
		"func.func @main(%%a: T<4x5xf32>) -> T<%dx5xf32> { %%z = $constant dense<0.0> : T<f32>"
		" %%i = $constant dense<%d.0> : T<f32>"
		" %%p = $pad %%a, %%z, low = [%d, 0], high = [%d, 0], interior = [%d, 0]"
		" : (T<4x5xf32>, T<f32>) -> T<%dx5xf32>"
		" %%r = \"$reduce_window\"(%%p, %%i) ({ ^bb0(%%x: T<f32>, %%y: T<f32>):"
		" %%s = $add %%x, %%y : T<f32> $return %%s : T<f32> })"
		" {window_dimensions = array<i64: %d, 1>} : (T<%dx5xf32>, T<f32>) -> T<%dx5xf32>"
		" return %%r : T<%dx5xf32> }",
		padded - window + 1, start, low, high, gap, padded, window, padded,
		padded - window + 1, padded - window + 1);
	return check(text);
}

static void the_gradient_of_pooling_is_a_repeat_if_windows_do_not_overlap(void **state)
{
	struct tsr_program *program = check_pooling_gradient(3, 2, 2, 2, 0);

	assert_in_range(program->info.instruction_count, 1, 2);
	assert_in_range(program->info.scratch_size, 0, 128);
	tsr_program_release(program);
	for (int i = 0; i < 100; i++) {
		int window = between(1, 3), low = between(-1, 4), high = between(0, 4);

		tsr_program_release(check_pooling_gradient(window, i % 4 ? window - 1 : 1, low,
							   high, i % 7 == 0));
	}
}

/* clang-format off */
static const char quantised[] = TEXT(
	func.func @main(%x: T<2x40xf32>, %w: T<40x50xi8>) -> T<2x50xf32> {
		%0 = $convert %w : (T<40x50xi8>) -> T<40x50xf32>
		%1 = $dot_general %x, %0, contracting_dims = [1] x [0] : (T<2x40xf32>, T<40x50xf32>) -> T<2x50xf32>
		return %1 : T<2x50xf32> });
#define PRODUCT(m, k, n) \
	"func.func @main(%x: T<" m "x" k "xf32>, %w: T<" k "x" n "xf32>) -> T<" m "x" n "xf32> {" \
	" %r = $dot_general %x, %w, contracting_dims = [1] x [0]" \
	" : (T<" m "x" k "xf32>, T<" k "x" n "xf32>) -> T<" m "x" n "xf32> return %r : T<" m "x" n "xf32> }"

/* Twice round, with @next for the weights of the second time. */
#define RECURRENCE(next) TEXT( \
	func.func @main(%x: T<24x128xf32>, %w: T<128x128xf32>) -> T<24x128xf32> { \
		%zero = $constant dense<0> : T<i32> \
		%r:3 = $while(%i = %zero, %h = %x, %v = %w) : T<i32>, T<24x128xf32>, T<128x128xf32> \
		cond { %two = $constant dense<2> : T<i32> \
			%go = $compare LT, %i, %two : (T<i32>, T<i32>) -> T<i1> \
			$return %go : T<i1> } \
		do { %one = $constant dense<1> : T<i32> \
			%j = $add %i, %one : T<i32> \
			%g = $dot_general %h, %v, contracting_dims = [1] x [0] : (T<24x128xf32>, T<128x128xf32>) -> T<24x128xf32> \
			%minus = $negate %v : T<128x128xf32> \
			$return %j, %g, ) next TEXT( : T<i32>, T<24x128xf32>, T<128x128xf32> } \
		) "return %r#1 : T<24x128xf32> }"
/* clang-format on */

static void tiled_arguments_are_multiplied_where_they_lie(void **state)
{
	static const char *const layouts[][2] = {
		{ "{1,0}", "{1,0:T(8,128)}" },
		{ "{1,0:T(8,128)}", "{1,0:T(8,128)}" },
		{ "{0,1:T(4,8)}", "{1,0:T(16,128)(2,1)}" },
	};

	for (size_t i = 0; i < COUNT(layouts); i++) {
		struct tsr_compile_options options = { .arg_layouts = layouts[i],
						       .arg_layout_count = 2 };
		struct tsr_program *program = check_with(PRODUCT("16", "256", "384"), options);

		assert_code(program, "matmul");
		tsr_program_release(program);
		/* Tiles that do not divide the dimensions are copied. */
		tsr_program_release(check_with(PRODUCT("12", "200", "256"), options));
	}
}

/* From one term to the next in the right factor of the last MATMUL. */
static int64_t pitch_of_weights(const char *text)
{
	struct tsr_program *program = check(text);
	const struct tsr_isa_tables *code = &program->store->code;
	int64_t pitch = 0;

	for (size_t i = 0; i < program->info.instruction_count; i++)
		if (code->instrs[i].op == TSR_ISA_MATMUL)
			pitch = code->dims[code->views[code->instrs[i].first_view + 1].first_dim]
					.stride;
	tsr_program_release(program);
	return pitch;
}

static void weights_are_packed_before_a_loop_that_does_not_change_them(void **state)
{
	assert_int_equal(pitch_of_weights(RECURRENCE("%v")), 64);
	assert_int_equal(pitch_of_weights(RECURRENCE("%minus")), 128);
}

static void weights_that_are_bytes_are_read_as_bytes(void **state)
{
	struct tsr_program *program = check(quantised);

	assert_code(program, "matmul");
	tsr_program_release(program);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(phases_give_what_the_holes_would),
		cmocka_unit_test(the_gradient_of_a_strided_convolution_multiplies_no_hole),
		cmocka_unit_test(a_depthwise_convolution_is_a_matmul),
		cmocka_unit_test(the_gradient_of_pooling_is_a_repeat_if_windows_do_not_overlap),
		cmocka_unit_test(weights_that_are_bytes_are_read_as_bytes),
		cmocka_unit_test(tiled_arguments_are_multiplied_where_they_lie),
		cmocka_unit_test(weights_are_packed_before_a_loop_that_does_not_change_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
