// SPDX-License-Identifier: MIT
/* Gathers as part of a loop, and what must stay apart from them. */
#include "rig.h"

/* clang-format off */
#define PICK(table, at, dims, sizes) \
	"\"$gather\"(" table ", " at ") {dimension_numbers = #$gather<" dims ", index_vector_dim = 1>," \
	" slice_sizes = array<i64: " sizes ">}"
#define ELEMENTS(table, at) PICK(table, at, "collapsed_slice_dims = [0], start_index_map = [0]", "1")
#define ROWS(table, at, n) \
	PICK(table, at, "offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0]", "1, " n)

static const char coordinates[] =
	"func.func @main(%t: T<2x3xi32>, %i: T<4x1xi64>, %j: T<4x1xi64>) -> T<4xi32> {"
	" %n = $negate %j : T<4x1xi64>"
	" %at = $concatenate %i, %n, dim = 1 : (T<4x1xi64>, T<4x1xi64>) -> T<4x2xi64>"
	" %g = " PICK("%t", "%at", "collapsed_slice_dims = [0, 1], start_index_map = [0, 1]", "1, 1")
	" : (T<2x3xi32>, T<4x2xi64>) -> T<4xi32>"
	" %r = $multiply %g, %g : T<4xi32>"
	" return %r : T<4xi32> }";

static const char unsigned_index[] =
	"func.func @main(%t: T<3xi32>, %i: T<3xui32>) -> T<3xi32> {"
	" %g = " ELEMENTS("%t", "%i") " : (T<3xi32>, T<3xui32>) -> T<3xi32>"
	" return %g : T<3xi32> }";

static const char computed_table[] =
	"func.func @main(%x: T<3xi32>, %i: T<3xi32>) -> T<3xi32> {"
	" %t = $negate %x : T<3xi32>"
	" %g = " ELEMENTS("%t", "%i") " : (T<3xi32>, T<3xi32>) -> T<3xi32>"
	" %r = $add %g, %t : T<3xi32>"
	" return %r : T<3xi32> }";

static const char own_table[] =
	"func.func @main(%p: T<3xi32> {tf.aliasing_output = 0 : i32}) -> T<3xi32> {"
	" %g = " ELEMENTS("%p", "%p") " : (T<3xi32>, T<3xi32>) -> T<3xi32>"
	" return %g : T<3xi32> }";

#define SUMMED_ROWS(n) \
	"func.func @main(%t: T<9x" n "xf32>, %i: T<50xi32>) -> T<50xf32> {" \
	" %zero = $constant dense<0.0> : T<f32>" \
	" %g = " ROWS("%t", "%i", n) " : (T<9x" n "xf32>, T<50xi32>) -> T<50x" n "xf32>" \
	" %r = $reduce(%g init: %zero) applies $add across dimensions = [1] : (T<50x" n "xf32>, T<f32>) -> T<50xf32>" \
	" return %r : T<50xf32> }"

static const char one_row[] =
	"func.func @main(%t: T<3x2xi32>, %i: T<1xi32>) -> T<1x2xi32> {"
	" %g = " ROWS("%t", "%i", "2") " : (T<3x2xi32>, T<1xi32>) -> T<1x2xi32>"
	" return %g : T<1x2xi32> }";

static const char huge_table[] =
	"func.func @main(%t: T<3000000000xi8>, %i: T<3xi64>) -> T<3xi8> {"
	" %g = " ELEMENTS("%t", "%i") " : (T<3000000000xi8>, T<3xi64>) -> T<3xi8>"
	" return %g : T<3xi8> }";
/* clang-format on */

static void check(const char *text, const char *code, const char *args, const char *results)
{
	struct tsr_program *program = compile(text);

	assert_code(program, code);
	tsr_program_release(program);
	if (args)
		assert_text_computes(text, args, results);
}

static void coordinates_lookup_and_user_are_one_loop(void **state)
{
	check(coordinates, "loop", "1 2 3 4 5 6; 0 1 -4294967295 4294967296; -1 -7 5 0",
	      "4 36 1 16");
}

static void a_large_unsigned_index_is_past_the_end(void **state)
{
	check(unsigned_index, "loop", "7 8 9; 4294967295 1 0", "9 8 7");
}

static void a_table_is_stored_before_it_is_read(void **state)
{
	check(computed_table, "loop loop", "1 20 300; 2 0 1", "-301 -21 -320");
}

static void a_table_is_not_overwritten_in_place(void **state)
{
	check(own_table, "loop copy", "1 2 0", "2 0 1");
}

static void short_rows_are_reduced_as_they_are_read(void **state)
{
	check(SUMMED_ROWS("32"), "loop", NULL, NULL);
}

static void long_rows_and_huge_tables_are_left_to_a_gather(void **state)
{
	check(SUMMED_ROWS("5000"), "gather loop", NULL, NULL);
	check(huge_table, "gather", NULL, NULL);
}

static void one_window_is_a_view(void **state)
{
	check(one_row, "copy", "1 2 3 4 5 6; 7", "5 6");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(coordinates_lookup_and_user_are_one_loop),
		cmocka_unit_test(a_large_unsigned_index_is_past_the_end),
		cmocka_unit_test(a_table_is_stored_before_it_is_read),
		cmocka_unit_test(a_table_is_not_overwritten_in_place),
		cmocka_unit_test(short_rows_are_reduced_as_they_are_read),
		cmocka_unit_test(long_rows_and_huge_tables_are_left_to_a_gather),
		cmocka_unit_test(one_window_is_a_view),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
