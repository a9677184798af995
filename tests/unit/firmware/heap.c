// SPDX-License-Identifier: MIT
/* The allocator of the RISC-V port. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "ports/riscv/heap.h"

#define ORDER 10
#define GRAINS (1 << ORDER)
#define SIZE (GRAINS * TSR_BUDDY_GRAIN)
#define SLOTS 64

static _Alignas(TSR_BUDDY_GRAIN) char memory[SIZE];
static uint8_t marks[GRAINS];
static struct tsr_buddy buddy;

/* The marks start as those of free blocks would be, as memory that nobody has cleared may. */
static int set_up(void **state)
{
	memset(memory, 0xa5, sizeof(memory));
	for (size_t i = 0; i < GRAINS; i++)
		marks[i] = 0x80 | i % 3;
	tsr_buddy_init(&buddy, memory, marks, ORDER);
	return 0;
}

static void assert_filled(const char *block, size_t size, char value)
{
	size_t same = 0;

	while (same < size && block[same] == value)
		same++;
	assert_int_equal(same, size);
}

static void every_grain_can_be_had_and_no_more(void **state)
{
	assert_null(tsr_buddy_alloc(&buddy, SIZE + 1));
	assert_null(tsr_buddy_alloc(&buddy, SIZE_MAX));
	for (size_t i = 0; i < GRAINS; i++)
		assert_non_null(tsr_buddy_alloc(&buddy, i % (TSR_BUDDY_GRAIN + 1)));
	assert_null(tsr_buddy_alloc(&buddy, 0));
}

static void blocks_are_zeroed_and_apart_and_join_again(void **state)
{
	char *blocks[SLOTS] = {};
	size_t sizes[SLOTS] = {};
	uint32_t dice = 1;

	for (int turn = 0; turn < 20000; turn++) {
		int slot;

		dice = dice * 1664525 + 1013904223;
		slot = (int)(dice >> 26);
		assert_filled(blocks[slot], sizes[slot], (char)(slot + 1));
		tsr_buddy_free(&buddy, blocks[slot]);

		sizes[slot] = (dice >> 8) % (16U << (dice >> 22) % 10);
		blocks[slot] = tsr_buddy_alloc(&buddy, sizes[slot]);
		if (!blocks[slot]) {
			sizes[slot] = 0;
			continue;
		}
		assert_int_equal((uintptr_t)blocks[slot] % TSR_BUDDY_GRAIN, 0);
		assert_filled(blocks[slot], sizes[slot], 0);
		memset(blocks[slot], slot + 1, sizes[slot]);
	}
	for (int slot = 0; slot < SLOTS; slot++)
		tsr_buddy_free(&buddy, blocks[slot]);
	assert_ptr_equal(tsr_buddy_alloc(&buddy, SIZE), memory);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(every_grain_can_be_had_and_no_more, set_up),
		cmocka_unit_test_setup(blocks_are_zeroed_and_apart_and_join_again, set_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
