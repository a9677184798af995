// SPDX-License-Identifier: MIT
/* Numbers in the card's options and fault commands. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "number.h"

static uint64_t parse(const char *text)
{
	uint64_t value = 0;

	assert_true(tsr_number_parse(text, UINT64_MAX, &value));
	return value;
}

static void bases_and_units_are_read(void **state)
{
	assert_int_equal(parse("010"), 10);
	assert_int_equal(parse("0xff"), 255);
	assert_int_equal(parse("3k"), 3072);
	assert_int_equal(parse("4G"), 4ULL << 30);
	assert_int_equal(parse("18446744073709551615"), UINT64_MAX);
}

static void anything_else_is_refused(void **state)
{
	static const char *const texts[] = {
		"", "-1", " 1", "1 ", "1.5G", "4GB", "G", "0x", "18446744073709551616", "16777216T",
	};
	uint64_t value;

	for (size_t i = 0; i < sizeof(texts) / sizeof(texts[0]); i++)
		assert_false(tsr_number_parse(texts[i], UINT64_MAX, &value));
	assert_true(tsr_number_parse("1K", 1024, &value));
	assert_false(tsr_number_parse("1K", 1023, &value));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bases_and_units_are_read),
		cmocka_unit_test(anything_else_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
