// SPDX-License-Identifier: MIT
/* Which DMA addresses the card can reach. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "dma.h"

#define MIB (1ULL << 20)
#define GIB (1ULL << 30)

static bool open_ram(struct tsr_dma *dma, uint64_t size)
{
	int fd = memfd_create("ram", 0);
	char path[32];
	bool opened;

	assert_return_code(ftruncate(fd, (off_t)size), 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	opened = tsr_dma_open(dma, path);
	close(fd);
	return opened;
}

static void a_small_guest_is_one_range(void **state)
{
	struct tsr_dma dma;

	assert_true(open_ram(&dma, 2815 * MIB));
	assert_ptr_equal(tsr_dma_map(&dma, 0, 2815 * MIB), dma.ram);
	assert_ptr_equal(tsr_dma_map(&dma, 2815 * MIB - 1, 1), dma.ram + 2815 * MIB - 1);
	assert_null(tsr_dma_map(&dma, 2815 * MIB - 1, 2));
	assert_null(tsr_dma_map(&dma, 2815 * MIB, 0));
	assert_null(tsr_dma_map(&dma, 4 * GIB, 1));
	tsr_dma_close(&dma);
}

static void a_large_guest_has_a_hole_below_4_gib(void **state)
{
	struct tsr_dma dma;

	assert_true(open_ram(&dma, 2816 * MIB));
	assert_ptr_equal(tsr_dma_map(&dma, 2 * GIB - 8, 8), dma.ram + 2 * GIB - 8);
	assert_null(tsr_dma_map(&dma, 2 * GIB - 8, 9));
	assert_null(tsr_dma_map(&dma, 2 * GIB, 1));
	assert_null(tsr_dma_map(&dma, 4 * GIB - 1, 2));
	assert_ptr_equal(tsr_dma_map(&dma, 4 * GIB, 768 * MIB), dma.ram + 2 * GIB);
	assert_null(tsr_dma_map(&dma, 4 * GIB, 768 * MIB + 1));
	tsr_dma_close(&dma);
}

static void a_range_that_wraps_is_out_of_reach(void **state)
{
	struct tsr_dma dma;

	assert_true(open_ram(&dma, 4 * GIB));
	assert_null(tsr_dma_map(&dma, UINT64_MAX, 2));
	assert_null(tsr_dma_map(&dma, 2, UINT64_MAX));
	assert_null(tsr_dma_map(&dma, 4 * GIB + 8, -4 * GIB));
	tsr_dma_close(&dma);
}

static void an_empty_file_is_not_ram(void **state)
{
	struct tsr_dma dma;

	assert_false(open_ram(&dma, 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_small_guest_is_one_range),
		cmocka_unit_test(a_large_guest_has_a_hole_below_4_gib),
		cmocka_unit_test(a_range_that_wraps_is_out_of_reach),
		cmocka_unit_test(an_empty_file_is_not_ram),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
