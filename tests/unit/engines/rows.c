// SPDX-License-Identifier: MIT
/* The instructions that work along rows: REDUCE, SCAN, SORT and FFT. */
#include <string.h>

#include "reference.h"

/* Composes x -> ax + b, which is associative in any ring and does not commute. */
static void random_fold(enum tsr_isa_op op, int seed, int64_t rows, int64_t length)
{
	static const int types[] = { TSR_ISA_U32, TSR_ISA_S64, TSR_ISA_U8, TSR_ISA_S16 };
	struct rig *rig = rig_start(op, seed);
	int type = types[rig_below(rig, COUNT(types))], v[4];
	struct shape outer = { 0 }, shape, scalar = { 0 };
	struct tsr_isa_view *scales;

	rig_grow(rig, &outer, (rows > 1) + (int)rig_below(rig, 2), rows);
	shape = outer;
	rig->instr.ranks[0] = op == TSR_ISA_SCAN ? 1 : (length > 1) + rig_below(rig, 2);
	rig_grow(rig, &shape, rig->instr.ranks[0], length);
	scales = rig_input(rig, type, &shape, LAYOUT_MEMORY);
	/* Odd scales never multiply to zero, which would hide all that came before. */
	for (uint64_t i = 0; i < rig->bindings[scales->binding].size; i++)
		rig->memory[scales->binding][i] |= 1;
	rig_input(rig, type, &shape, LAYOUT_INPUT);
	for (int i = 0; i < 2; i++)
		rig_input(rig, type, &scalar, LAYOUT_INPUT);
	for (int i = 0; i < 2; i++)
		rig_output(rig, type, op == TSR_ISA_SCAN ? &shape : &outer, LAYOUT_ANY);
	for (int i = 0; i < 4; i++)
		v[i] = rig_take(rig, type, i);
	rig_give(rig, rig_binary(rig, TSR_VOP_MUL, v[0], v[2]), 0);
	rig_give(rig, rig_binary(rig, TSR_VOP_ADD, rig_binary(rig, TSR_VOP_MUL, v[1], v[2]), v[3]),
		 1);
	rig_check(rig);
}

static void check_folds(enum tsr_isa_op op)
{
	for (int seed = 0; seed < 108; seed++)
		random_fold(op, seed, 1 << seed % 9, 1 + (3 << seed / 9 % 12 >> seed % 9 / 2) / 2);
	for (int seed = 0; seed < 6; seed++)
		random_fold(op, seed, seed % 2 ? 40 : 1, seed % 2 ? 6000 : 150000);
}

static void reductions_keep_their_order(void **state)
{
	check_folds(TSR_ISA_REDUCE);
}

static void scans_keep_their_order(void **state)
{
	check_folds(TSR_ISA_SCAN);
}

static void running_sums_match_the_reference(void **state)
{
	for (int seed = 0; seed < 24; seed++) {
		struct rig *rig = rig_start(TSR_ISA_SCAN, seed);
		struct shape shape = { 2, { 1 + seed % 4, 1 + seed * seed * 9 } }, scalar = { 0 };
		int type = seed % TSR_NUM_VECTOR_TYPES;

		rig->instr.ranks[0] = 1;
		rig_input(rig, type, &shape, LAYOUT_INPUT);
		rig_input(rig, type, &scalar, LAYOUT_INPUT);
		rig_output(rig, type, &shape, LAYOUT_ANY);
		for (int i = 0; i < 2; i++)
			rig_take(rig, type, i);
		rig_give(rig, rig_binary(rig, TSR_VOP_ADD, 0, 1), 0);
		rig_check(rig);
	}
}

enum comparator {
	ASCENDING,
	DESCENDING,
	BY_MAGNITUDE,
	TWO_KEYS,
	OPAQUE,
	INCONSISTENT
};

static int compare(struct rig *rig, enum comparator comparator, const int *v)
{
	int first, equal;

	switch (comparator) {
	case ASCENDING:
		return rig_binary(rig, TSR_VOP_LT, v[0], v[1]);
	case DESCENDING:
		return rig_binary(rig, TSR_VOP_LT, v[1], v[0]);
	case BY_MAGNITUDE:
		first = rig_binary(rig, TSR_VOP_ABS, v[0], 0);
		return rig_binary(rig, TSR_VOP_LT, first, rig_binary(rig, TSR_VOP_ABS, v[1], 0));
	case TWO_KEYS:
		first = rig_binary(rig, TSR_VOP_LT, v[0], v[1]);
		equal = rig_binary(rig, TSR_VOP_EQ, v[0], v[1]);
		return rig_binary(rig, TSR_VOP_OR, first,
				  rig_binary(rig, TSR_VOP_AND, equal,
					     rig_binary(rig, TSR_VOP_LT, v[3], v[2])));
	case OPAQUE:
		first = rig_binary(rig, TSR_VOP_LE, v[1], v[0]);
		return rig_binary(rig, TSR_VOP_EQ, first, rig_constant(rig, TSR_ISA_U32, 0));
	default:
		first = rig_binary(rig, TSR_VOP_MUL, v[2], v[3]);
		return rig_binary(rig, TSR_VOP_LT, first, v[2]);
	}
}

static struct rig *random_sort(int seed, enum comparator comparator, int64_t rows, int64_t length)
{
	struct rig *rig = rig_start(TSR_ISA_SORT, seed);
	int types[2] = { (int)rig_below(rig, TSR_ISA_NUM_TYPES), TSR_ISA_S32 }, v[4];
	int64_t kept = rig_below(rig, 3), spread = rig_below(rig, 2) ? 3 : 400;
	struct shape shape = { 0 };

	rig_grow(rig, &shape, (rows > 1) + (int)rig_below(rig, 2), rows);
	rig_grow(rig, &shape, 1, length);
	length = shape.sizes[shape.rank - 1];
	rig_fill(rig, rig_input(rig, types[0], &shape, LAYOUT_INPUT), (double)-spread,
		 (double)spread);
	rig_fill(rig, rig_input(rig, types[1], &shape, LAYOUT_INPUT), -1e9, 1e9);
	if (kept)
		shape.sizes[shape.rank - 1] =
			1 + rig_below(rig, kept == 1 || length < 20 ? length : 20);
	for (int i = 0; i < 2; i++)
		rig_output(rig, types[i], &shape, LAYOUT_ANY);
	for (int i = 0; i < 4; i++)
		v[i] = rig_take(rig, types[i / 2], i);
	rig_give(rig, compare(rig, comparator, v), 0);
	return rig;
}

static void sorts_are_stable_and_keep_the_first(void **state)
{
	for (int seed = 0; seed < 200; seed++)
		rig_check(random_sort(seed, seed % 5, 1 + seed % 3 * 2, 1 << seed / 5 % 10));
}

static void long_rows_are_merged(void **state)
{
	for (int seed = 0; seed < 15; seed++)
		rig_check(random_sort(seed, seed % 5, 1 + seed % 2,
				      seed % 5 < TWO_KEYS ? 40000 : 3000));
}

static void an_inconsistent_comparator_is_safe(void **state)
{
	for (int seed = 0; seed < 8; seed++) {
		struct rig *rig = random_sort(seed, INCONSISTENT, 2, 32 << seed);

		rig->unspecified = true;
		rig_check(rig);
	}
}

/* Whatever positions the workspace names, each output is still one of the inputs. */
static void a_sort_trusts_nothing_in_the_workspace(void **state)
{
	for (int seed = 0; seed < 5; seed++) {
		struct rig *rig = rig_start(TSR_ISA_SORT, seed);
		struct shape shape = { 1, { seed < TWO_KEYS ? 50000 : 5000 } };
		int v[4];

		for (int i = 0; i < 2; i++)
			rig_fill(rig, rig_input(rig, TSR_ISA_S32, &shape, LAYOUT_DENSE), 100, 200);
		for (int i = 0; i < 2; i++)
			rig_output(rig, TSR_ISA_S32, &shape, LAYOUT_DENSE);
		for (int i = 0; i < 4; i++)
			v[i] = rig_take(rig, TSR_ISA_S32, i);
		rig_give(rig, compare(rig, seed, v), 0);
		rig->churn = true;
		rig_run(rig, rig_engines(0), true);
		for (int64_t i = 0; i < shape.sizes[0]; i++)
			assert_in_range(((int32_t *)rig->memory[2])[i], 100, 200);
	}
}

static void check_fft(int seed, int64_t rows, int64_t length)
{
	struct rig *rig = rig_start(TSR_ISA_FFT, seed);
	int type = seed % 2 ? TSR_ISA_F32 : TSR_ISA_F64;
	size_t size = tsr_elements[type].size;
	struct shape shape = { 0 };

	rig_grow(rig, &shape, 1 + (int)rig_below(rig, 2), rows);
	shape.sizes[shape.rank++] = length;
	for (int i = 0; i < 2; i++) {
		struct tsr_isa_view *view = rig_input(rig, type, &shape, LAYOUT_ANY);

		rig_fill(rig, view, -1, 1);
		/* The reference takes time for each element that is not zero. */
		for (uint64_t at = 0; length > 200 && at < rig->bindings[i].size; at += size) {
			if (rig_below(rig, length / 6))
				memset(rig->memory[i] + at, 0, size);
		}
	}
	for (int i = 0; i < 2; i++)
		rig_output(rig, type, &shape, LAYOUT_ANY);
	rig->tolerance = type == TSR_ISA_F32 ? 1.2e-7 : 3e-15;
	rig_check(rig);
}

static void every_short_length_is_transformed(void **state)
{
	for (int length = 1; length <= 70; length++) {
		check_fft(2 * length, length % 3 ? 3 : 40, length);
		check_fft(2 * length + 1, length % 3 ? 40 : 3, length);
	}
}

static void long_rows_are_transformed(void **state)
{
	static const int64_t lengths[] = { 1024, 1001, 2310, 4099, 40000, 17011, 10007, 65536 };

	for (int i = 0; i < (int)COUNT(lengths); i++)
		check_fft(i, lengths[i] < 5000 ? 12 : 2, lengths[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reductions_keep_their_order),
		cmocka_unit_test(scans_keep_their_order),
		cmocka_unit_test(running_sums_match_the_reference),
		cmocka_unit_test(sorts_are_stable_and_keep_the_first),
		cmocka_unit_test(long_rows_are_merged),
		cmocka_unit_test(an_inconsistent_comparator_is_safe),
		cmocka_unit_test(a_sort_trusts_nothing_in_the_workspace),
		cmocka_unit_test(every_short_length_is_transformed),
		cmocka_unit_test(long_rows_are_transformed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
