// SPDX-License-Identifier: MIT
/* XLA's notation, and the sizes and positions that it stands for. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "layout/shape.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

static struct tsr_shape parse(const char *text)
{
	struct tsr_shape shape;
	struct tsr_error *error = tsr_shape_init_text(&shape, text, strlen(text));

	if (error)
		fail_msg("%s", tsr_error_message(error));
	return shape;
}

static void notation_is_printed_as_read_and_has_its_size(void **state)
{
	static const struct {
		const char *text;
		uint64_t size;
	} cases[] = {
		{ "f32[]", 4 },
		{ "f32[]{:T(256)}", 1024 },
		{ "pred[0,5]{0,1:T(8,128)L(64)}", 0 },
		{ "f32[3,5]{1,0:T(2,2)}", 96 },
		{ "u8[2,7,8,11,10]{4,3,2,1,0:T(*,*,2,*,3)}", 12432 },
		{ "s4[9,130]{1,0:T(8,128)(8,1)E(4)}", 2048 },
		{ "u4[3]{0:E(4)}", 2 },
		{ "u4[3]", 3 },
		{ "c128[5]{0:L(4)S(1)}", 128 },
		{ "f8e4m3fn[100000,100000]{0,1}", 10000000000 },
		{ "s8[2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2]", 65536 },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct tsr_shape shape = parse(cases[i].text);

		assert_string_equal(TSR_SHAPE_TEXT(&shape), cases[i].text);
		assert_int_equal(tsr_shape_size(&shape), cases[i].size);
	}
}

static void spaces_and_defaults_do_not_change_a_shape(void **state)
{
	struct tsr_shape plain = parse("f32[2,3]"), other = parse("f32[2,3]{0,1}");
	struct tsr_shape spaced = parse(" f32[2, 3] {1, 0 : L(1) S(0)}\r\n");

	assert_true(tsr_shape_equal(&plain, &spaced));
	assert_false(tsr_shape_equal(&plain, &other));
	assert_true(tsr_shape_compatible(&plain, &other));
}

static void elements_are_where_xla_puts_them(void **state)
{
	struct tsr_shape shape = parse("f32[3,5]{1,0:T(2,2)}");

	assert_int_equal(tsr_shape_slot(&shape, (int64_t[]){ 2, 3 }), 17);
	assert_int_equal(tsr_shape_slot(&shape, (int64_t[]){ 3, 0 }), -1);
	shape = parse("bf16[4,8]{1,0:T(2,4)(2,1)}");
	for (int64_t row = 0; row < 4; row++) {
		for (int64_t column = 0; column < 8; column++)
			assert_int_equal(tsr_shape_slot(&shape, (int64_t[]){ row, column }),
					 row / 2 * 16 + row % 2 + 2 * column);
	}
	shape = parse("f32[2,7,8,11,10]{4,3,2,1,0:T(*,*,2,*,3)}");
	assert_int_equal(tsr_shape_slot(&shape, (int64_t[]){ 1, 6, 7, 10, 9 }), 12430);
}

static void bad_notation_is_refused_with_its_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "", "column 1: expected an element type" },
		{ "float32[2]", "one of pred s4" },
		{ "(f32[2], f32[3])", "tuple" },
		{ "f32[2x3]", "column 6: expected ',' or ']'" },
		{ "f32[-1]", "expected a number" },
		{ "f32[<=4]", "dynamic" },
		{ "f32[2,3]{0}", "all 2 dimensions" },
		{ "f32[2,3]{1,1}", "repeats 1" },
		{ "f32[2,3]{2,0}", "has 2" },
		{ "f32[2]{0:T(0)}", "at least 1" },
		{ "f32[2]{0:T(2,*)}", "cannot end in *" },
		{ "f32[2]{0:T(1)(1)(1)(1)(1)}", "at most 4 tiles" },
		{ "f32[2]{0:E(4)}", "f32 cannot be stored as E(4)" },
		{ "f32[2]{0:S(1)T(2)}", "in that order" },
		{ "f32[2] x", "expected the end" },
		{ "f32[99999999999999999999]", "too large" },
		{ "f32[4294967296,4294967296]", "too large" },
		{ "f32[0,4294967296,4294967296]", "too large" },
		{ "f32[1]{0:T(2000000000,2000000000,2000000000)}", "too large" },
		{ "s8[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]", "limit of 16" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct tsr_shape *shape;
		struct tsr_error *error = tsr_shape_parse(cases[i][0], &shape);

		if (!strstr(tsr_error_message(error), cases[i][1]))
			fail_msg("%s: %s", cases[i][0], tsr_error_message(error));
		assert_null(shape);
		tsr_error_destroy(error);
	}
}

static void a_bad_layout_leaves_the_shape_alone(void **state)
{
	struct tsr_shape shape = parse("f32[2,3]{0,1:T(2)}");
	struct tsr_error *error = tsr_shape_set_layout(&shape, "{0,0}", 5);

	assert_int_equal(tsr_error_code(error), TSR_INVALID);
	tsr_error_destroy(error);
	assert_string_equal(TSR_SHAPE_TEXT(&shape), "f32[2,3]{0,1:T(2)}");
	assert_null(tsr_shape_set_layout(&shape, "{1,0}", 5));
	assert_string_equal(TSR_SHAPE_TEXT(&shape), "f32[2,3]");
}

static void formatting_truncates_as_snprintf_does(void **state)
{
	struct tsr_shape shape = parse("f32[2,3]{0,1}");
	char text[6];

	assert_int_equal(tsr_shape_format(&shape, NULL, 0), 13);
	assert_int_equal(tsr_shape_format(&shape, text, sizeof(text)), 13);
	assert_string_equal(text, "f32[2");
}

static void a_feed_makes_its_largest_dimension_minor(void **state)
{
	struct tsr_shape shape = parse("f32[8,224,224,3]");

	tsr_shape_set_largest_minor(&shape);
	assert_string_equal(TSR_SHAPE_TEXT(&shape), "f32[8,224,224,3]{2,1,0,3}");
	assert_false(tsr_shape_is_row_major(&shape));
	shape = parse("f32[8,1]");
	tsr_shape_set_largest_minor(&shape);
	assert_true(tsr_shape_is_row_major(&shape));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(notation_is_printed_as_read_and_has_its_size),
		cmocka_unit_test(spaces_and_defaults_do_not_change_a_shape),
		cmocka_unit_test(elements_are_where_xla_puts_them),
		cmocka_unit_test(bad_notation_is_refused_with_its_cause),
		cmocka_unit_test(a_bad_layout_leaves_the_shape_alone),
		cmocka_unit_test(formatting_truncates_as_snprintf_does),
		cmocka_unit_test(a_feed_makes_its_largest_dimension_minor),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
