// SPDX-License-Identifier: MIT
/* Loops that read rolled tensors from their parts, and updates of a loop's state from its own rows. */
#include <stdio.h>
#include <stdlib.h>

#include "rig.h"

enum {
	ROWS = 96,
	COLUMNS = 100,
	ELEMENTS = ROWS * COLUMNS,
	TURNS = 3
};

#define GRID "T<96x100xi32>"

struct shift {
	int down, right;
};

/* Defines %@to as %@from, rolled along @dim. */
static void write_roll(FILE *out, const char *to, const char *from, int dim, int by)
{
	int size = dim ? COLUMNS : ROWS, cut = size - by;
	const int bounds[2][2] = { { cut, size }, { 0, cut } };
	char types[2][32];

	if (!by) {
		fprintf(out, " %%%s = $reshape %%%s : (" GRID ") -> " GRID, to, from);
		return;
	}
	for (int i = 0; i < 2; i++) {
		int first = bounds[i][0], end = bounds[i][1];

		snprintf(types[i], sizeof(types[i]), "T<%dx%dxi32>", dim ? ROWS : end - first,
			 dim ? end - first : COLUMNS);
		fprintf(out, " %%%s_%d = $slice %%%s [%d:%d, %d:%d] : (" GRID ") -> %s", to, i,
			from, dim ? 0 : first, dim ? ROWS : end, dim ? first : 0,
			dim ? end : COLUMNS, types[i]);
	}
	fprintf(out, " %%%s = $concatenate %%%s_0, %%%s_1, dim = %d : (%s, %s) -> " GRID, to, to,
		to, dim, types[0], types[1]);
}

/* Compiles TURNS turns of @body, which makes %y of %x in turn %i. */
static struct tsr_program *compile_turns(const char *body)
{
	struct tsr_program *program;
	char *text;

	assert_true(
		asprintf(&text,
			 "func.func @main(%%a: " GRID " {tf.aliasing_output = 0 : i32}) -> " GRID
			 " { %%zero = $constant dense<0> : T<i32>"
			 " %%one = $constant dense<1> : T<i32> %%n = $constant dense<%d> : T<i32>"
			 " %%r:2 = $while(%%x = %%a, %%i = %%zero) : " GRID ", T<i32> cond {"
			 " %%c = $compare LT, %%i, %%n : (T<i32>, T<i32>) -> T<i1>"
			 " $return %%c : T<i1> } do { %%j = $add %%i, %%one : T<i32> %s"
			 " $return %%y, %%j : " GRID ", T<i32> } return %%r#0 : " GRID " }",
			 TURNS, body) > 0);
	program = compile(text);
	free(text);
	return program;
}

static void fill(uint32_t *grid)
{
	for (uint32_t i = 0; i < ELEMENTS; i++)
		grid[i] = i * i * 2654435761u;
}

/* Releases @program. */
static void assert_gives(struct tsr_program *program, const uint32_t *wanted)
{
	static uint32_t grid[ELEMENTS];
	struct launch launch;
	void *got;

	fill(grid);
	launch_init(&launch, program);
	launch_set_arg(&launch, 0, grid);
	launch_run(&launch);
	got = launch_get_result(&launch, 0);
	assert_memory_equal(got, wanted, sizeof(grid));
	free(got);
	launch_release(&launch);
	tsr_program_release(program);
}

/* Each turn is an alternating sum of the shifted grids. Returns the size of the scratch memory. */
static uint64_t check_stencil(const struct shift *shifts, int count)
{
	static uint32_t grids[TURNS + 1][ELEMENTS];
	struct tsr_program *program;
	char *body, half[16], whole[16];
	size_t length;
	uint64_t scratch;
	FILE *out = open_memstream(&body, &length);

	fputs("%s0 = $negate %x : " GRID, out);
	for (int i = 0; i < count; i++) {
		snprintf(half, sizeof(half), "h%d", i);
		snprintf(whole, sizeof(whole), "w%d", i);
		write_roll(out, half, "x", 0, shifts[i].down);
		write_roll(out, whole, half, 1, shifts[i].right);
		fprintf(out, " %%s%d = $subtract %%w%d, %%s%d : " GRID, i + 1, i, i);
	}
	fprintf(out, " %%y = $not %%s%d : " GRID, count);
	fclose(out);
	program = compile_turns(body);
	free(body);

	fill(grids[0]);
	for (int turn = 0; turn < TURNS; turn++) {
		for (int at = 0; at < ELEMENTS; at++) {
			uint32_t sum = -grids[turn][at];

			for (int i = 0; i < count; i++) {
				int row = (at / COLUMNS + ROWS - shifts[i].down) % ROWS;
				int column = (at + COLUMNS - shifts[i].right) % COLUMNS;

				sum = grids[turn][row * COLUMNS + column] - sum;
			}
			grids[turn + 1][at] = ~sum;
		}
	}
	scratch = program->info.scratch_size;
	assert_gives(program, grids[TURNS]);
	return scratch;
}

static void a_periodic_stencil_makes_no_rolled_copies(void **state)
{
	static const struct shift around[] = { { 1, 0 }, { 95, 0 }, { 0, 1 },  { 0, 99 },
					       { 1, 1 }, { 95, 1 }, { 1, 99 }, { 95, 99 } };

	assert_true(check_stencil(around, 4) < 2 * sizeof(uint32_t[ELEMENTS]));
	assert_true(check_stencil(around, 8) < 2 * sizeof(uint32_t[ELEMENTS]));
}

/* The last of these would be too many pieces. */
static void any_shifts_give_the_right_result(void **state)
{
	struct shift shifts[8];

	for (int count = 1; count <= 8; count++) {
		for (int i = 0; i < count; i++)
			shifts[i] = (struct shift){ (count + i) * i * 37 % ROWS,
						    (count - i - 1) * 41 % COLUMNS };
		check_stencil(shifts, count);
	}
}

static void a_state_is_updated_in_place_from_one_of_its_rows(void **state)
{
	static uint32_t grid[ELEMENTS];
	struct tsr_program *program = compile_turns(
		"%row = $dynamic_slice %x, %i, %zero, sizes = [1, 100]"
		" : (" GRID ", T<i32>, T<i32>) -> T<1x100xi32>"
		" %all = $broadcast_in_dim %row, dims = [0, 1] : (T<1x100xi32>) -> " GRID
		" %y = $add %x, %all : " GRID);

	fill(grid);
	for (int turn = 0; turn < TURNS; turn++) {
		for (int column = 0; column < COLUMNS; column++) {
			uint32_t added = grid[turn * COLUMNS + column];

			for (int row = 0; row < ROWS; row++)
				grid[row * COLUMNS + column] += added;
		}
	}
	assert_true(program->info.scratch_size < sizeof(grid) / 4);
	assert_gives(program, grid);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_periodic_stencil_makes_no_rolled_copies),
		cmocka_unit_test(any_shifts_give_the_right_result),
		cmocka_unit_test(a_state_is_updated_in_place_from_one_of_its_rows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
