// SPDX-License-Identifier: MIT
/* COPY, GATHER and SCATTER on random views, with indices inside and outside their limits. */
#include "reference.h"

static int any_type(struct rig *rig)
{
	return rig_below(rig, 3) ? (int)rig_below(rig, TSR_ISA_NUM_TYPES) : TSR_ISA_F32;
}

static void copies_match_the_reference(void **state)
{
	for (int seed = 0; seed < 400; seed++) {
		struct rig *rig = rig_start(TSR_ISA_COPY, seed);
		struct shape shape = { 0 };
		int type = any_type(rig);

		rig_grow(rig, &shape, seed % 5, seed % 37 ? 4 << seed % 11 : 200000);
		rig_input(rig, type, &shape, LAYOUT_INPUT);
		rig_output(rig, type, &shape, LAYOUT_ANY);
		rig_check(rig);
	}
}

static void scalar_indices_are_clamped(void **state)
{
	for (int seed = 0; seed < 200; seed++) {
		struct rig *rig = rig_start(TSR_ISA_COPY, seed);
		struct shape shape = { 1, { 5 } }, scalar = { 0 };
		struct tsr_isa_view *from = rig_input(rig, TSR_ISA_F32, &shape, LAYOUT_MEMORY);
		struct tsr_isa_view *to = rig_output(rig, TSR_ISA_F32, &shape, LAYOUT_ANY);

		rig_index(rig, from, rig_index_view(rig, &scalar, 3), 3, 7);
		rig_index(rig, from, rig_index_view(rig, &scalar, 2), 2, -1);
		rig_index(rig, to, rig_index_view(rig, &scalar, 4), 4, 5);
		rig_check(rig);
	}
}

static struct rig *start_windows(enum tsr_isa_op op, int seed, struct shape *batch,
				 struct shape *shape)
{
	static const int64_t sizes[][2] = { { 1, 40 },	 { 9, 1 },    { 700, 1 },  { 30, 6 },
					    { 300, 40 }, { 20, 200 }, { 3, 12000 } };
	struct rig *rig = rig_start(op, seed);
	const int64_t *size = sizes[seed % COUNT(sizes)];

	*batch = (struct shape){ 0 };
	rig->instr.ranks[0] = (size[0] > 1) + rig_below(rig, 2);
	rig_grow(rig, batch, rig->instr.ranks[0], size[0]);
	*shape = *batch;
	rig_grow(rig, shape, (size[1] > 1) + (int)rig_below(rig, 2), size[1]);
	return rig;
}

static void gathers_match_the_reference(void **state)
{
	for (int seed = 0; seed < 210; seed++) {
		struct shape batch, shape;
		struct rig *rig = start_windows(TSR_ISA_GATHER, seed, &batch, &shape);
		struct tsr_isa_view *from = rig_input(rig, any_type(rig), &shape, LAYOUT_MEMORY);

		for (int i = 0; i < seed % 3; i++)
			rig_index(rig, from, rig_index_view(rig, &batch, 9), 9,
				  rig_below(rig, 60) - 10);
		rig_output(rig, from->type, &shape, LAYOUT_ANY);
		rig_check(rig);
	}
}

/* Subtracting the old value from the new shows the order of the windows. */
static void scatters_match_the_reference(void **state)
{
	for (int seed = 0; seed < 315; seed++) {
		struct shape batch, shape;
		struct rig *rig = start_windows(TSR_ISA_SCATTER, seed, &batch, &shape);
		int n = seed % 5 ? 1 : 2, types[2] = { any_type(rig), any_type(rig) };
		int64_t indices = rig_below(rig, 3), kernel = rig_below(rig, 3);

		for (int i = 0; i < indices; i++)
			rig_index_view(rig, &batch, 5);
		for (int i = 0; i < n; i++)
			rig_input(rig, types[i], &shape, LAYOUT_INPUT);
		for (int i = 0; i < n; i++) {
			struct tsr_isa_view *to = rig_output(rig, types[i], &shape, LAYOUT_ANY);
			int old;

			for (int j = 0; j < batch.rank && seed % 4; j++)
				rig->dims[to->first_dim + j].stride = 0;
			for (int j = 0; j < indices; j++)
				rig_index(rig, to, j, 5, rig_below(rig, 40) - 5);
			if (!kernel)
				continue;
			old = rig_take(rig, types[i], i);
			rig_give(rig,
				 rig_binary(rig, kernel == 1 ? TSR_VOP_ADD : TSR_VOP_SUB,
					    rig_take(rig, types[i], n + i), old),
				 i);
		}
		rig_check(rig);
	}
}

/* Whole blocks of indices, in any layout. Every other pair of seeds has them all inside. */
static void long_runs_of_indices_match_the_reference(void **state)
{
	for (int seed = 0; seed < 240; seed++) {
		bool gathers = seed % 2;
		struct rig *rig = rig_start(gathers ? TSR_ISA_GATHER : TSR_ISA_SCATTER, seed);
		struct shape batch = { 1, { 1024 + seed % 3 * 24 } };
		struct tsr_isa_view *from, *to;

		rig->instr.ranks[0] = 1;
		from = rig_input(rig, TSR_ISA_F32, &batch, LAYOUT_DENSE);
		to = rig_output(rig, TSR_ISA_F32, &batch, LAYOUT_DENSE);
		for (int i = 0; i < 1 + seed / 4 % 2; i++) {
			uint32_t view = rig_index_view(rig, &batch, 9);

			if (seed & 2)
				rig_fill(rig, &rig->views[view], 0, 9);
			rig_index(rig, gathers ? from : to, view, 9, rig_below(rig, 60) - 10);
		}
		rig_check(rig);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(copies_match_the_reference),
		cmocka_unit_test(scalar_indices_are_clamped),
		cmocka_unit_test(gathers_match_the_reference),
		cmocka_unit_test(scatters_match_the_reference),
		cmocka_unit_test(long_runs_of_indices_match_the_reference),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
