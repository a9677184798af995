// SPDX-License-Identifier: MIT
/* Gathers and scatters as part of a loop, and what must stay apart from them. */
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

#define WITHIN(direction, limit) \
	"func.func @main(%i: T<5x1xi32>) -> T<5xi1> {" \
	" %zero = $constant dense<0> : T<5x1xi32> %n = $constant dense<" limit "> : T<5x1xi32>" \
	" %low = $compare GE, %i, %zero : (T<5x1xi32>, T<5x1xi32>) -> T<5x1xi1>" \
	" %high = $compare " direction ", %i, %n : (T<5x1xi32>, T<5x1xi32>) -> T<5x1xi1>" \
	" %both = $and %low, %high : T<5x1xi1> %yes = $constant dense<true> : T<i1>" \
	" %r = $reduce(%both init: %yes) applies $and across dimensions = [1] : (T<5x1xi1>, T<i1>) -> T<5xi1>" \
	" return %r : T<5xi1> }"

#define SUMMED_ROWS(n) \
	"func.func @main(%t: T<9x" n "xf32>, %i: T<50xi32>) -> T<50xf32> {" \
	" %zero = $constant dense<0.0> : T<f32>" \
	" %g = " ROWS("%t", "%i", n) " : (T<9x" n "xf32>, T<50xi32>) -> T<50x" n "xf32>" \
	" %r = $reduce(%g init: %zero) applies $add across dimensions = [1] : (T<50x" n "xf32>, T<f32>) -> T<50xf32>" \
	" return %r : T<50xf32> }"

static const char copied_rows[] =
	"func.func @main(%t: T<3x2xi32>, %i: T<3xi32>) -> T<3x2xi32> {"
	" %g = " ROWS("%t", "%i", "2") " : (T<3x2xi32>, T<3xi32>) -> T<3x2xi32>"
	" return %g : T<3x2xi32> }";

static const char one_row[] =
	"func.func @main(%t: T<3x2xi32>, %i: T<1xi32>) -> T<1x2xi32> {"
	" %g = " ROWS("%t", "%i", "2") " : (T<3x2xi32>, T<1xi32>) -> T<1x2xi32>"
	" return %g : T<1x2xi32> }";

static const char huge_table[] =
	"func.func @main(%t: T<3000000000xi8>, %i: T<3xi64>) -> T<3xi8> {"
	" %g = " ELEMENTS("%t", "%i") " : (T<3000000000xi8>, T<3xi64>) -> T<3xi8>"
	" return %g : T<3xi8> }";

#define PUT(type, operation, to, at, updates) \
	"\"$scatter\"(" to ", " at ", " updates ") ({ ^bb0(%a: T<" type ">, %b: T<" type ">):" \
	" %c = $" operation " %a, %b : T<" type "> $return %c : T<" type "> })" \
	" {scatter_dimension_numbers = #$scatter<inserted_window_dims = [0]," \
	" scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}"

#define THREE_UPDATES(operation) \
	"func.func @main(%t: T<4xi32> {tf.aliasing_output = 0 : i32}, %i: T<3xi64>, %u: T<3xi32>) -> T<4xi32> {" \
	" %n = $negate %u : T<3xi32>" \
	" %r = " PUT("i32", operation, "%t", "%i", "%n") " : (T<4xi32>, T<3xi64>, T<3xi32>) -> T<4xi32>" \
	" return %r : T<4xi32> }"

/* Position i % 3 takes @update, so the last element has none. */
#define MANY_UPDATES(n, type, operation, update) \
	"func.func @main(%t: T<4x" type ">) -> T<4x" type "> {" \
	" %k = $iota dim = 0 : T<" n "xi32> %three = $constant dense<3> : T<" n "xi32>" \
	" %i = $remainder %k, %three : T<" n "xi32> %u = $constant dense<" update "> : T<" n "x" type ">" \
	" %r = " PUT(type, operation, "%t", "%i", "%u") \
	" : (T<4x" type ">, T<" n "xi32>, T<" n "x" type ">) -> T<4x" type ">" \
	" return %r : T<4x" type "> }"

static const char own_updates[] =
	"func.func @main(%p: T<3xi32> {tf.aliasing_output = 0 : i32}) -> T<3xi32> {"
	" %g = " ELEMENTS("%p", "%p") " : (T<3xi32>, T<3xi32>) -> T<3xi32>"
	" %r = " PUT("i32", "add", "%p", "%p", "%g") " : (T<3xi32>, T<3xi32>, T<3xi32>) -> T<3xi32>"
	" return %r : T<3xi32> }";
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

static void so_are_rows_that_are_only_copied(void **state)
{
	check(copied_rows, "gather", "1 2 3 4 5 6; 7 -1 1", "5 6 1 2 3 4");
}

static void one_window_is_a_view(void **state)
{
	check(one_row, "copy", "1 2 3 4 5 6; 7", "5 6");
}

static void a_test_of_an_index_is_one_comparison(void **state)
{
	struct tsr_program *program = compile(WITHIN("LE", "7"));

	for (uint32_t i = 0; i < program->store->code.header->num_vops; i++)
		assert_int_not_equal(program->store->code.vops[i].code, TSR_VOP_AND);
	tsr_program_release(program);
	assert_text_computes(WITHIN("LE", "7"), "-1 0 7 8 -2147483648", "0 1 1 0 0");
	assert_text_computes(WITHIN("LT", "7"), "-1 0 7 8 6", "0 1 0 0 1");
	assert_text_computes(WITHIN("LE", "-2"), "-1 0 7 -2 -3", "0 0 0 0 0");
}

static void updates_are_deposited_as_they_are_made(void **state)
{
	check(THREE_UPDATES("add"), "loop", "1 2 3 4; 2 4294967297 2; 10 20 30", "1 2 -37 4");
}

static void updates_whose_order_matters_are_left_to_a_scatter(void **state)
{
	check(THREE_UPDATES("subtract"), "loop scatter", "1 2 3 4; 2 -1 2; 10 20 30", "1 2 43 4");
}

static void a_scatter_reads_its_operand_as_it_was(void **state)
{
	assert_text_computes(own_updates, "1 2 0", "2 4 0");
}

static void many_updates_are_shared_among_copies(void **state)
{
	check(MANY_UPDATES("72000", "f32", "add", "1.0"), "loop loop loop", "1 2 3 4",
	      "24001 24002 24003 4");
	assert_text_computes(MANY_UPDATES("20003", "i32", "add", "1"), "0 0 0 0",
			     "6668 6668 6667 0");
}

static void copies_start_with_what_changes_nothing(void **state)
{
	assert_text_computes(MANY_UPDATES("18000", "i64", "minimum", "7"), "1 9 9 99999999999",
			     "1 7 7 99999999999");
	assert_text_computes(MANY_UPDATES("18000", "i8", "maximum", "-7"), "1 -9 -9 -128",
			     "1 -7 -7 -128");
	assert_text_computes(MANY_UPDATES("18000", "ui32", "minimum", "7"), "1 9 9 4294967295",
			     "1 7 7 4294967295");
	assert_text_computes(MANY_UPDATES("18000", "f64", "maximum", "-7.0"), "1 -9 -9 -inf",
			     "1 -7 -7 -inf");
	assert_text_computes(MANY_UPDATES("18002", "f32", "multiply", "-1.0"), "1 2 3 4",
			     "-1 -2 3 4");
	assert_text_computes(MANY_UPDATES("18000", "i32", "and", "6"), "3 4 7 -1", "2 4 6 -1");
	assert_text_computes(MANY_UPDATES("18000", "i1", "or", "true"), "0 1 0 0", "1 1 1 0");
}

static void a_small_float_is_rounded_once(void **state)
{
	struct tsr_program *program = compile(MANY_UPDATES("3072", "bf16", "add", "1.0"));

	assert_computes(program, "0 0 0 0", "1024 1024 1024 0");
	tsr_program_release(program);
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
		cmocka_unit_test(so_are_rows_that_are_only_copied),
		cmocka_unit_test(one_window_is_a_view),
		cmocka_unit_test(a_test_of_an_index_is_one_comparison),
		cmocka_unit_test(updates_are_deposited_as_they_are_made),
		cmocka_unit_test(updates_whose_order_matters_are_left_to_a_scatter),
		cmocka_unit_test(a_scatter_reads_its_operand_as_it_was),
		cmocka_unit_test(many_updates_are_shared_among_copies),
		cmocka_unit_test(copies_start_with_what_changes_nothing),
		cmocka_unit_test(a_small_float_is_rounded_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
