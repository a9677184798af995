// SPDX-License-Identifier: MIT
/* What the memory test makes of broken lines, which the emulated card cannot be given. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "bringup/patterns.h"

#define SIZE (((uint64_t)5 << 20) + 4096)
#define WORD sizeof(uint64_t)

struct memory {
	uint64_t dead_address_lines, dead_data_lines;
	uint64_t words[SIZE / WORD];
};

static struct tsr_error *move(struct window *window, uint64_t offset, uint64_t length, bool to_card)
{
	struct memory *memory = window->context;

	assert_true(length <= PATTERN_BLOCK_SIZE && offset + length <= SIZE);
	for (uint64_t i = 0; i < length / WORD; i++) {
		uint64_t *cell =
			&memory->words[((offset + i * WORD) & ~memory->dead_address_lines) / WORD];

		if (to_card)
			*cell = window->block[i] & ~memory->dead_data_lines;
		else
			window->block[i] = *cell;
	}
	return NULL;
}

static void expect(uint64_t address_lines, uint64_t data_lines, const char *finding,
		   const char *advice)
{
	static uint64_t block[PATTERN_BLOCK_SIZE / WORD];
	static struct memory memory;
	struct window window = { SIZE, block, move, &memory };
	struct ladder ladder = { 0 };
	struct tsr_error *error;

	memory.dead_address_lines = address_lines;
	memory.dead_data_lines = data_lines;
	error = patterns_test(&ladder, &window);
	assert_int_equal(!!error, address_lines || data_lines);
	assert_non_null(strstr(error ? tsr_error_message(error) : ladder.detail, finding));
	assert_non_null(strstr(ladder.look_at, advice));
	tsr_error_destroy(error);
}

static void good_memory_passes_and_the_share_tested_is_told(void **state)
{
	expect(0, 0, "in 1.504 MiB spread over 5.004 MiB", "");
}

static void the_samples_find_and_name_each_address_line(void **state)
{
	for (uint64_t line = WORD; line < SIZE; line *= 2) {
		char advice[64];

		snprintf(advice, sizeof(advice), "address lines (bits %#llx)",
			 (unsigned long long)line);
		expect(line, 0, "holds what was written at", advice);
	}
}

static void a_data_line_is_not_taken_for_a_cell(void **state)
{
	expect(0, 1, "bit 0 is wrong in", "data line of bit 0 ");
	expect(0, 1ULL << 63, "bit 63 is wrong in", "data line of bit 63 ");
	expect(0, 0xff00, "in the bits 0xff00", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(good_memory_passes_and_the_share_tested_is_told),
		cmocka_unit_test(the_samples_find_and_name_each_address_line),
		cmocka_unit_test(a_data_line_is_not_taken_for_a_cell),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
