// SPDX-License-Identifier: MIT
/* A tensor of the size in TENSOR_MIB goes in and out, for a user with no privilege. */
#include <grp.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixture.h"

#define NOBODY 65534
#define ROW (MIB / 4) /* elements */

static void become_an_ordinary_user(void)
{
	if (on_card())
		assert_int_equal(chmod("/dev/accel/accel0", 0666), 0);
	assert_int_equal(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0), 0);
	if (!getuid()) {
		assert_int_equal(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 8 * MIB, 8 * MIB }),
				 0);
		assert_int_equal(setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY), 0);
	}
	reopen_device(NULL);
}

/* Rows overlap in the source, and come back a block at a time, so the host holds little. */
static void a_large_tensor_goes_in_and_out(void **state)
{
	const char *size = getenv("TENSOR_MIB");
	int64_t rows = size ? strtol(size, NULL, 10) : 1024, block = rows < 1024 ? rows : 1024;
	struct tsr_buffer *buffer;
	int32_t *source, *copy;
	size_t wrong = 0;
	char shape[64];

	become_an_ordinary_user();
	source = counting(ROW + rows);
	copy = allocate(block * MIB);
	snprintf(shape, sizeof(shape), "s32[%d,%d]{1,0:T(8,128)}", (int)rows, (int)ROW);
	buffer = new_buffer(shape);
	OK(tsr_buffer_write(buffer,
			    &(struct tsr_tensor){ source, TSR_S32, 2, DIMS(rows, ROW), DIMS(4, 4) },
			    NULL, NULL));
	for (int64_t first = 0; first < rows; first += block) {
		int64_t count = rows - first < block ? rows - first : block;

		OK(tsr_buffer_read(buffer,
				   &(struct tsr_tensor){ copy, TSR_S32, 2, DIMS(count, ROW), NULL },
				   OPTIONS(copy, .start = DIMS(first, 0)), NULL));
		for (int64_t row = 0; row < count; row++)
			wrong += memcmp(copy + row * ROW, source + first + row, MIB) != 0;
	}
	assert_int_equal(wrong, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_large_tensor_goes_in_and_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
