// SPDX-License-Identifier: MIT
/* LOOP: random kernels on random views, and long sums. */
#include "reference.h"

#define MAX_VALUES 512

/* The values of a kernel so far, and which of them are the same along the row. */
struct draft {
	struct rig *rig;
	bool per_row[MAX_VALUES];
	int reductions;
};

static int any_value(struct draft *draft)
{
	int64_t count = draft->rig->instr.num_vops;

	return (int)(count - 1 - rig_below(draft->rig, rig_below(draft->rig, count) + 1));
}

static int value_as(struct draft *draft, int type)
{
	int from = any_value(draft), value = from;

	if (draft->rig->vops[from].type != type)
		value = rig_vop(draft->rig, TSR_VOP_CONVERT, type, from, 0, 0, 0);
	draft->per_row[value] = draft->per_row[from];
	return value;
}

/* Only operations whose results are exact, whatever the order. */
static void add_operation(struct draft *draft)
{
	static const int codes[] = { TSR_VOP_ADD, TSR_VOP_ADD, TSR_VOP_SUB,
				     TSR_VOP_MUL, TSR_VOP_DIV, TSR_VOP_MIN,
				     TSR_VOP_MAX, TSR_VOP_LT,  TSR_VOP_EQ };
	static const int folds[] = { TSR_VOP_MIN, TSR_VOP_MAX, TSR_VOP_ADD,
				     TSR_VOP_ADD, TSR_VOP_ADD, TSR_VOP_MUL,
				     TSR_VOP_AND, TSR_VOP_OR,  TSR_VOP_XOR };
	struct rig *rig = draft->rig;
	int a = any_value(draft), type = rig->vops[a].type, b = value_as(draft, type), value;
	int64_t kind = rig_below(rig, 10);
	bool per_row = draft->per_row[a] && draft->per_row[b];

	if (kind < 3 && draft->reductions) {
		draft->reductions--;
		kind = rig_below(rig, tsr_elements[type].is_float ? 2 : COUNT(folds));
		value = rig_vop(rig, TSR_VOP_REDUCE, type, a, 0, 0, folds[kind]);
		per_row = true;
	} else if (kind == 3) {
		value = rig_constant(rig, type, (double)rig_below(rig, 5));
		per_row = true;
	} else if (kind == 4) {
		int test = value_as(draft, TSR_ISA_U32);

		value = rig_vop(rig, TSR_VOP_SELECT, type, test, a, b, 0);
		per_row &= draft->per_row[test];
	} else if (kind == 5) {
		value = rig_vop(rig, TSR_VOP_NARROW, TSR_ISA_F32, a, 0, 0, TSR_ISA_BF16);
	} else {
		value = rig_binary(rig, codes[rig_below(rig, COUNT(codes))], a, b);
	}
	draft->per_row[value] = per_row;
}

static int any_type(struct rig *rig)
{
	return (int)rig_below(rig, rig_below(rig, 2) ? TSR_ISA_NUM_TYPES : TSR_NUM_VECTOR_TYPES);
}

static void flatten_row(struct rig *rig, const struct tsr_isa_view *view)
{
	for (int i = view->rank - rig->instr.ranks[0]; i < view->rank; i++)
		rig->dims[view->first_dim + i].stride = 0;
}

static void random_loop(uint64_t seed, int64_t rows, int64_t length, int reductions, int operations)
{
	struct rig *rig = rig_start(TSR_ISA_LOOP, seed);
	struct draft draft = { .rig = rig, .reductions = reductions };
	int inputs = 1 + (int)rig_below(rig, 3), outputs = 1 + (int)rig_below(rig, 3), results[3];
	struct tsr_isa_view *views = rig->views + RIG_FIRST_OPERAND;
	struct shape shape = { 0 };
	bool in_place[3] = { false };

	rig_grow(rig, &shape, (rows > 1) + (int)rig_below(rig, 2), rows);
	rig->instr.ranks[0] = (length > 1) + rig_below(rig, 2);
	rig_grow(rig, &shape, rig->instr.ranks[0], length);
	for (int i = 0; i < inputs; i++) {
		in_place[i] = rig_below(rig, 2);
		rig_input(rig, any_type(rig), &shape, in_place[i] ? LAYOUT_ANY : LAYOUT_INPUT);
		if (rig_below(rig, 5) == 0) {
			flatten_row(rig, &views[i]);
			draft.per_row[i] = true;
		}
		rig_take(rig, views[i].type, i);
	}
	for (int64_t i = rig_below(rig, operations); i; i--)
		add_operation(&draft);
	for (int i = 0; i < outputs; i++) {
		int type = in_place[i] ? views[i].type : any_type(rig);

		results[i] = value_as(&draft, tsr_elements[type].wide);
		if (in_place[i] && (!draft.per_row[i] || draft.per_row[results[i]])) {
			rig_in_place(rig, &views[i]);
			continue;
		}
		rig_output(rig, type, &shape, LAYOUT_ANY);
		if (draft.per_row[results[i]] && rig_below(rig, 3))
			flatten_row(rig, &views[inputs + i]);
	}
	for (int i = 0; i < outputs; i++)
		rig_give(rig, results[i], i);
	rig_check(rig);
}

static void scalars_match_the_reference(void **state)
{
	for (int seed = 0; seed < 1000; seed++)
		random_loop(seed, 1, 1, seed % 8 == 0, 6);
}

static void elementwise_loops_match_the_reference(void **state)
{
	for (int seed = 0; seed < 300; seed++)
		random_loop(seed, 1 << seed % 7, 2 << seed / 7 % 8, 0, 12);
	for (int seed = 300; seed < 306; seed++)
		random_loop(seed, 300, 400, 0, 4);
}

static void rows_in_one_tile_match_the_reference(void **state)
{
	for (int seed = 0; seed < 400; seed++)
		random_loop(seed, 1 << seed % 8, 1 << seed / 8 % 8, 4, 16);
}

static void rows_in_passes_and_segments_match_the_reference(void **state)
{
	static const int64_t shapes[][2] = {
		{ 1, 90000 }, { 6, 12000 }, { 40, 2500 }, { 300, 300 }
	};

	for (int seed = 0; seed < 28; seed++)
		random_loop(seed, shapes[seed % 4][0], shapes[seed % 4][1], 3, 14);
}

static void long_kernels_match_the_reference(void **state)
{
	for (int seed = 0; seed < 12; seed++)
		random_loop(seed, 2 << seed % 6, 4096 >> seed % 6, seed % 4 * 4, 160);
}

/* Fractions show any product that is not rounded before it is added. */
static void fused_operations_round_as_they_would_apart(void **state)
{
	for (int seed = 0; seed < 18; seed++) {
		struct rig *rig = rig_start(TSR_ISA_LOOP, seed);
		struct shape shape = { 2, { 3, 40 } };
		int inner;

		for (int i = 0; i < 3; i++) {
			rig_fill(rig, rig_input(rig, TSR_ISA_F32, &shape, LAYOUT_ANY), -2, 2);
			rig_take(rig, TSR_ISA_F32, i);
		}
		rig_output(rig, TSR_ISA_F32, &shape, LAYOUT_ANY);
		inner = rig_binary(rig, TSR_VOP_ADD + seed % 3, 0, 1);
		rig_give(rig,
			 rig_binary(rig, TSR_VOP_ADD + seed / 3 % 3, seed < 9 ? inner : 2,
				    seed < 9 ? 2 : inner),
			 0);
		rig_check(rig);
	}
}

/* Sums, differences and products of fractions, in every arrangement that a routine joins. */
static void routines_round_and_sum_as_the_engine_does(void **state)
{
	int translated = 0;

	for (int seed = 0; seed < 900; seed++) {
		struct rig *rig = rig_start(TSR_ISA_LOOP, seed);
		int type = TSR_ISA_F32 + seed % 2, sides[2], value;
		struct shape shape = { 0 };

		rig_grow(rig, &shape, 2, seed / 2 % 3 ? 2 + rig_below(rig, 200) : 1);
		rig->instr.ranks[0] = rig_below(rig, 3);
		for (int i = 0; i < 4; i++) {
			rig_fill(rig, rig_input(rig, type, &shape, LAYOUT_MEMORY), -2, 2);
			rig_take(rig, type, i);
		}
		rig_output(rig, type, &shape, LAYOUT_ANY);
		for (int i = 0; i < 2; i++) {
			int code = TSR_VOP_ADD + (int)rig_below(rig, 4);

			sides[i] = code > TSR_VOP_MUL ? i : rig_binary(rig, code, i, i + 2);
		}
		value = rig_binary(rig, TSR_VOP_ADD + (int)rig_below(rig, 3), sides[0], sides[1]);
		if (rig_below(rig, 2)) {
			value = rig_vop(rig, TSR_VOP_REDUCE, type, value, 0, 0, TSR_VOP_ADD);
			rig->tolerance = 1e-2;
		}
		rig_give(rig, value, 0);
		rig_check(rig);
		translated += rig->by_routine;
	}
	assert_true(translated > 800);
}

/* The scalar feeds early work, and is stored over an input that later work still reads. */
static void a_repeated_scalar_lasts_until_it_is_stored(void **state)
{
	for (int64_t lanes = 2; lanes < 100; lanes += 7) {
		struct rig *rig = rig_start(TSR_ISA_LOOP, lanes);
		struct shape shape = { 1, { lanes } };
		struct tsr_isa_view *scalar = rig_input(rig, TSR_ISA_F32, &shape, LAYOUT_DENSE);
		struct tsr_isa_view *vector = rig_input(rig, TSR_ISA_F32, &shape, LAYOUT_DENSE);
		int value;

		rig->instr.ranks[0] = 1;
		flatten_row(rig, scalar);
		rig_in_place(rig, vector);
		rig_in_place(rig, scalar);
		rig_output(rig, TSR_ISA_F32, &shape, LAYOUT_DENSE);
		rig_take(rig, TSR_ISA_F32, 0);
		rig_take(rig, TSR_ISA_F32, 1);
		rig_binary(rig, TSR_VOP_ADD, 0, rig_constant(rig, TSR_ISA_F32, 10));
		value = rig_binary(rig, TSR_VOP_MIN, 1, 3);
		for (int i = 0; i < 4; i++)
			value = rig_binary(rig, i % 2 ? TSR_VOP_MIN : TSR_VOP_MAX, value, 1);
		rig_give(rig, 3, 0);
		rig_give(rig, 3, 1);
		rig_give(rig, value, 2);
		rig_check(rig);
		assert_true(rig->by_routine);
	}
}

/* A routine has one action for a rotation and an XOR, and one for an index that may be negative. */
static void joined_operations_on_words_match_the_reference(void **state)
{
	for (int seed = 0; seed < 128; seed++) {
		struct rig *rig = rig_start(TSR_ISA_LOOP, seed);
		struct shape shape = { 1, { seed % 2 ? 20 : 1 } };
		int by = 1 + seed % 31, left, right, test;

		for (int i = 0; i < 2; i++) {
			rig_fill(rig, rig_input(rig, TSR_ISA_S32, &shape, LAYOUT_DENSE), -9, 9);
			rig_take(rig, TSR_ISA_S32, i);
		}
		for (int i = 0; i < 2; i++)
			rig_output(rig, TSR_ISA_S32, &shape, LAYOUT_DENSE);
		left = rig_binary(rig, TSR_VOP_SHL, 0, rig_constant(rig, TSR_ISA_S32, by));
		right = rig_binary(rig, TSR_VOP_SHR, 0, rig_constant(rig, TSR_ISA_S32, 32 - by));
		left = rig_binary(rig, TSR_VOP_OR, left, right);
		rig_give(rig,
			 rig_binary(rig, TSR_VOP_XOR, seed & 2 ? left : 1, seed & 2 ? 1 : left), 0);
		test = rig_binary(rig, TSR_VOP_LT, seed % 5 == 0,
				  rig_constant(rig, TSR_ISA_S32, seed % 3 ? 0 : 4));
		right = rig_binary(rig, TSR_VOP_ADD, 0, 1);
		rig_give(rig, rig_vop(rig, TSR_VOP_SELECT, TSR_ISA_S32, test, right, 0, 0), 1);
		rig_check(rig);
		assert_true(rig->by_routine);
	}
}

static void rotations_take_any_counts(void **state)
{
	for (int count = -1; count < 36; count++) {
		struct rig *rig = rig_start(TSR_ISA_LOOP, count);
		struct shape shape = { 1, { 100 } };
		int left, right;

		for (int i = 0; i < 2; i++) {
			rig_fill(rig, rig_input(rig, TSR_ISA_U32, &shape, LAYOUT_DENSE), 0,
				 i ? 40 : 4e9);
			rig_take(rig, TSR_ISA_U32, i);
		}
		rig_output(rig, TSR_ISA_U32, &shape, LAYOUT_DENSE);
		left = count < 0 ? 1 : rig_constant(rig, TSR_ISA_U32, count);
		right = rig_binary(rig, TSR_VOP_SUB, rig_constant(rig, TSR_ISA_U32, 32), left);
		left = rig_binary(rig, TSR_VOP_SHL, 0, left);
		rig_give(rig,
			 rig_binary(rig, TSR_VOP_OR, rig_binary(rig, TSR_VOP_SHR, 0, right), left),
			 0);
		rig_check(rig);
	}
}

/* A rotation, a selection, a term, a round of a hash or a plain operation, on any earlier values. */
static int add_link(struct draft *draft, int type)
{
	static const int codes[] = { TSR_VOP_ADD, TSR_VOP_SUB, TSR_VOP_MUL, TSR_VOP_MIN,
				     TSR_VOP_MAX, TSR_VOP_NEG, TSR_VOP_ABS, TSR_VOP_AND,
				     TSR_VOP_OR,  TSR_VOP_XOR, TSR_VOP_SHL, TSR_VOP_SHR,
				     TSR_VOP_SAR };
	struct rig *rig = draft->rig;
	int a = value_as(draft, type), b = value_as(draft, type), code;
	int64_t kind = rig_below(rig, 6), by = 1 + rig_below(rig, 31);

	if (kind == 0 && type <= TSR_ISA_U32) {
		b = rig_binary(rig, TSR_VOP_SHL, a, rig_constant(rig, type, (double)by));
		a = rig_binary(rig, TSR_VOP_SHR, a, rig_constant(rig, type, (double)(32 - by)));
		a = rig_binary(rig, TSR_VOP_OR, a, b);
		return by % 2 ? a : rig_binary(rig, TSR_VOP_XOR, a, (int)rig_below(rig, 2));
	}
	if (kind == 1) {
		int test = rig_binary(rig, TSR_VOP_EQ + (int)by % 4, a, value_as(draft, type));

		return rig_vop(rig, TSR_VOP_SELECT, type, test, by & 4 ? a : b, by & 4 ? b : a, 0);
	}
	if (kind == 2 && type == TSR_ISA_F32 && by < 10)
		return rig_vop(rig, TSR_VOP_NARROW, type, a, 0, 0, TSR_ISA_BF16);
	if (kind == 2 && tsr_elements[type].is_float) {
		int term = rig_binary(rig, TSR_VOP_MUL, a, b), rest = value_as(draft, type);

		return rig_binary(rig, by & 1 ? TSR_VOP_ADD : TSR_VOP_SUB, by & 2 ? term : rest,
				  by & 2 ? rest : term);
	}
	if (kind == 2) {
		int word = rig_binary(rig, TSR_VOP_XOR, a, b),
		    sum = rig_binary(rig, TSR_VOP_ADD, a, word);

		return rig_binary(rig, TSR_VOP_XOR, rig_binary(rig, TSR_VOP_NEG, word, 0), sum);
	}
	code = codes[rig_below(rig, tsr_elements[type].is_float ? 7 : COUNT(codes))];
	return rig_binary(rig, code, a, code == TSR_VOP_NEG || code == TSR_VOP_ABS ? 0 : b);
}

/*
 * The lengths cover each width of a block, and each way for a line to end. Some chains
 * work on the results of rows.
 */
static void chains_of_any_length_work_in_place(void **state)
{
	for (int seed = 0; seed < 300; seed++) {
		struct rig *rig = rig_start(TSR_ISA_LOOP, seed);
		bool per_row = seed % 3 == 0;
		struct shape shape = {
			2, { 1 + seed % (seed < 80 ? 29 : 5), 1 + seed + seed / 290 * 220 }
		};
		struct draft draft = { .rig = rig };
		int type = (int)rig_below(rig, TSR_NUM_VECTOR_TYPES), last = 0;
		struct tsr_isa_view *first;

		if (per_row)
			shape = (struct shape){ 2, { shape.sizes[1], shape.sizes[0] } };
		rig->instr.ranks[0] = per_row;
		first = rig_input(rig, type, &shape, LAYOUT_DENSE);
		rig_input(rig, type, &shape, LAYOUT_INPUT);
		rig_in_place(rig, first);
		rig_output(rig, type, &shape, LAYOUT_ANY);
		rig_take(rig, type, 0);
		rig_take(rig, type, 1);
		for (int i = 0; per_row && i < 16; i++)
			rig_vop(rig, TSR_VOP_REDUCE, type, i % 2, 0, 0,
				i & 2 ? TSR_VOP_MIN : TSR_VOP_MAX);
		for (int i = 0; i < 2 + seed % 23; i++)
			last = add_link(&draft, type);
		rig_give(rig, value_as(&draft, type), 0);
		rig_give(rig, last, 1);
		rig_check(rig);
	}
}

/* Every value is alive at the end, and the row is too long for a tile. */
static void the_most_registers_fit_in_the_scratch_memory(void **state)
{
	struct rig *rig = rig_start(TSR_ISA_LOOP, 0);
	struct shape shape = { 2, { 3, 200 } };
	int count = (TSR_ISA_MAX_KERNEL_OPS - 3) / 2, sum = 0;

	rig->instr.ranks[0] = 1;
	rig_input(rig, TSR_ISA_S64, &shape, LAYOUT_DENSE);
	rig_output(rig, TSR_ISA_S64, &shape, LAYOUT_DENSE);
	rig_take(rig, TSR_ISA_S64, 0);
	rig_vop(rig, TSR_VOP_REDUCE, TSR_ISA_S64, 0, 0, 0, TSR_VOP_ADD);
	for (int i = 0; i < count; i++)
		rig_binary(rig, TSR_VOP_ADD, i + 1, 0);
	for (int i = 0; i < count; i++)
		sum = rig_binary(rig, TSR_VOP_XOR, sum, i + 2);
	rig_give(rig, sum, 0);
	rig_check(rig);
}

/* Added in order, these would be wrong in the fourth digit. */
static void long_sums_stay_accurate(void **state)
{
	for (int down = 0; down < 2; down++) {
		struct rig *rig = rig_start(TSR_ISA_LOOP, down);
		struct shape shape = { 2, { down ? 16 : 1, down ? 60000 : 1000000 } };
		struct tsr_isa_view *input = rig_input(rig, TSR_ISA_F32, &shape, LAYOUT_DENSE);

		rig->instr.ranks[0] = 1;
		rig->dims[0].stride = 1;
		rig->dims[1].stride = shape.sizes[0];
		rig_fill(rig, input, 0.1, 0.1001);
		flatten_row(rig, rig_output(rig, TSR_ISA_F32, &shape, LAYOUT_DENSE));
		rig_take(rig, TSR_ISA_F32, 0);
		rig_give(rig, rig_vop(rig, TSR_VOP_REDUCE, TSR_ISA_F32, 0, 0, 0, TSR_VOP_ADD), 0);
		rig->tolerance = 5e-7;
		rig_check(rig);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scalars_match_the_reference),
		cmocka_unit_test(elementwise_loops_match_the_reference),
		cmocka_unit_test(rows_in_one_tile_match_the_reference),
		cmocka_unit_test(rows_in_passes_and_segments_match_the_reference),
		cmocka_unit_test(long_kernels_match_the_reference),
		cmocka_unit_test(fused_operations_round_as_they_would_apart),
		cmocka_unit_test(routines_round_and_sum_as_the_engine_does),
		cmocka_unit_test(a_repeated_scalar_lasts_until_it_is_stored),
		cmocka_unit_test(joined_operations_on_words_match_the_reference),
		cmocka_unit_test(rotations_take_any_counts),
		cmocka_unit_test(chains_of_any_length_work_in_place),
		cmocka_unit_test(the_most_registers_fit_in_the_scratch_memory),
		cmocka_unit_test(long_sums_stay_accurate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
