// SPDX-License-Identifier: MIT
/* Jacobi's method with too few sweeps, since no matrix is known that uses up the usual number. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TSR_VECTOR_SIZE 16
#define REAL_BITS 32
#define MAX_SWEEPS 1

/* The headers also hold what only other methods use. */
#pragma GCC diagnostic ignored "-Wunused-function"
#include "engines/factor/jacobi.h"

#define SIDE ((int64_t)3)

/* One sweep ends the work in lane 0, where there is one pair to clear, and in no other lane. */
static void a_matrix_that_is_not_finished_gives_nan(void **state)
{
	static const real easy[SIDE * SIDE] = { 2, 1, 0, 1, 2, 0, 0, 0, 5 };
	static const real hard[SIDE * SIDE] = { 1, 2, 3, 2, 5, 4, 3, 4, 7 };
	static const ptrdiff_t next[] = { SIZE, SIZE, SIZE, SIZE };
	const ptrdiff_t step = LANES * SIZE, row = SIDE * step;

	for (int sides = 1; sides <= 2; sides++) {
		vreal memory[4 * SIDE * SIDE], results[3][SIDE * SIDE];
		struct tsr_work work = { .problem = { .rows = SIDE, .vectors = true },
					 .next = next,
					 .count = LANES,
					 .memory = (char *)memory };

		memset(results, 0, sizeof(results));
		for (int i = 0; i < 3; i++)
			work.operands[1 + i] = (struct tsr_grid){ (char *)results[i], row, step };
		for (int i = 0; i < SIDE * SIDE; i++)
			memory[i] = CHOOSE(positions(0) == 0, all(easy[i]), all(hard[i]));
		diagonalise_lanes(&work, sides);
		assert_true(fabsf(results[0][1][0] - 3) < 1e-5f);
		for (int output = 0; output <= sides; output++) {
			for (int i = 0; i < (output ? SIDE * SIDE : SIDE); i++) {
				assert_false(isnan(results[output][i][0]));
				assert_true(isnan(results[output][i][1]));
			}
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_matrix_that_is_not_finished_gives_nan),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
