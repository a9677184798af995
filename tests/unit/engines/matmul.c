// SPDX-License-Identifier: MIT
/* MATMUL: every method, type and edge, on random views. Whole numbers keep the sums exact. */
#include "reference.h"

struct sizes {
	int64_t batch;
	int64_t m;
	int64_t n;
	int64_t k;
};

static int factor_type(struct rig *rig, int sum)
{
	int type = rig_below(rig, 2) ? sum : (int)rig_below(rig, TSR_ISA_NUM_TYPES);

	/* These have paths of their own. */
	if (sum <= TSR_ISA_U32 && rig->seed % 3)
		return TSR_ISA_PRED + (int)rig_below(rig, 5);
	if (sum == TSR_ISA_F32 && rig_below(rig, 3) == 0)
		return TSR_ISA_BF16;

	/* An iota's products are too large for a float to add exactly. */
	return tsr_elements[sum].is_float && type <= TSR_ISA_U64 ? TSR_ISA_S8 : type;
}

/* Adds an input to the sum, in place or not, and perhaps gives the sum too. */
static void add_epilogue(struct rig *rig, const struct shape *shape)
{
	int type = rig->instr.type;
	bool in_place = rig_below(rig, 2);
	struct tsr_isa_view *extra =
		rig_input(rig, type, shape, in_place ? LAYOUT_ANY : LAYOUT_INPUT);
	int sum = rig_take(rig, type, 0);

	rig_give(rig, rig_binary(rig, TSR_VOP_SUB, sum, rig_take(rig, type, 1)), 0);
	if (in_place)
		rig_in_place(rig, extra);
	else
		rig_output(rig, type, shape, LAYOUT_ANY);
	if (rig_below(rig, 2)) {
		rig_output(rig, TSR_ISA_BF16, shape, LAYOUT_ANY);
		rig_give(rig, rig_vop(rig, TSR_VOP_CONVERT, TSR_ISA_F32, sum, 0, 0, 0), 1);
	}
}

static struct rig *random_matmul(uint64_t seed, struct sizes sizes, int type)
{
	struct rig *rig = rig_start(TSR_ISA_MATMUL, seed);
	const int64_t counts[4] = { sizes.batch, sizes.m, sizes.n, sizes.k };
	struct shape groups[4] = { 0 }, a, b, out;

	rig->instr.type = type;
	for (int i = 0; i < 4; i++) {
		rig->instr.ranks[i] = (counts[i] > 1) + (rig_below(rig, 3) == 0);
		rig_grow(rig, &groups[i], rig->instr.ranks[i], counts[i]);
	}
	a = shape_join(shape_join(groups[0], &groups[1]), &groups[3]);
	b = shape_join(shape_join(groups[0], &groups[3]), &groups[2]);
	out = shape_join(shape_join(groups[0], &groups[1]), &groups[2]);
	rig_input(rig, factor_type(rig, type), &a, LAYOUT_INPUT);
	rig_input(rig, factor_type(rig, type), &b, LAYOUT_INPUT);
	if (rig_below(rig, 2))
		add_epilogue(rig, &out);
	else
		rig_output(rig, type == TSR_ISA_F32 && seed % 4 == 0 ? TSR_ISA_F16 : type, &out,
			   LAYOUT_ANY);
	return rig;
}

static int sum_type(int seed)
{
	return seed % 11 < TSR_NUM_VECTOR_TYPES ? seed % 11 : TSR_ISA_F32;
}

static void check_sizes(const struct sizes *sizes, size_t count, int seeds)
{
	for (int seed = 0; seed < seeds; seed++)
		rig_check(random_matmul(seed, sizes[seed % count], sum_type(seed)));
}

static void small_products_match_the_reference(void **state)
{
	for (int seed = 0; seed < 432; seed++) {
		struct sizes sizes = { seed % 2 ? 1 : 4, 1 << seed / 2 % 6, 3 << seed / 12 % 6 >> 1,
				       3 << seed / 72 >> 1 };

		rig_check(random_matmul(seed, sizes, sum_type(seed)));
	}
}

static void packed_products_match_the_reference(void **state)
{
	static const struct sizes sizes[] = {
		{ 1, 130, 150, 140 }, { 3, 50, 130, 100 }, { 1, 40, 40, 1500 }, { 1, 40, 900, 40 }
	};

	check_sizes(sizes, COUNT(sizes), 44);
}

static void skinny_products_match_the_reference(void **state)
{
	static const struct sizes sizes[] = { { 1, 1, 700, 100 }, { 1, 700, 1, 100 },
					      { 1, 8, 200, 200 }, { 2, 300, 5, 70 },
					      { 1, 2, 20, 5000 }, { 900, 3, 3, 3 } };

	check_sizes(sizes, COUNT(sizes), 90);
}

static void split_sums_match_the_reference(void **state)
{
	static const struct sizes sizes[] = { { 1, 1, 1, 200000 },
					      { 1, 30, 30, 5000 },
					      { 2, 3, 20, 9000 } };

	check_sizes(sizes, COUNT(sizes), 18);
}

static void sums_of_several_rounds_match_the_reference(void **state)
{
	struct rig *rig = rig_start(TSR_ISA_MATMUL, 0);
	struct shape out = { 2, { 17, 70 } }, a = { 2, { 17, 1 } }, b = { 2, { 1, 70 } };
	struct tsr_hw_fault fault;
	struct tsr_fw_program *program;

	a.sizes[1] = b.sizes[0] = 40000;
	rig->instr.type = TSR_ISA_S64;
	rig->instr.ranks[1] = rig->instr.ranks[2] = rig->instr.ranks[3] = 1;
	rig_input(rig, TSR_ISA_S8, &a, LAYOUT_DENSE);
	rig_input(rig, TSR_ISA_S8, &b, LAYOUT_DENSE);
	rig_output(rig, TSR_ISA_S64, &out, LAYOUT_DENSE);
	program = rig_load(rig, rig_engines(0), &fault);
	assert_true(program->jobs->num_phases > 2);
	tsr_fw_program_free(&rig_heap, program);
	rig_check(rig);
}

static void fractions_are_summed_the_same_in_any_order_of_slices(void **state)
{
	static const struct sizes sizes[] = { { 1, 150, 200, 200 }, { 1, 20, 20, 9000 } };

	for (int seed = 1; seed < 4; seed++) {
		struct rig *rig = random_matmul(seed, sizes[seed % 2], TSR_ISA_F32);

		rig_fill(rig, &rig->views[RIG_FIRST_OPERAND], -2, 2);
		rig_fill(rig, &rig->views[RIG_FIRST_OPERAND + 1], -2, 2);
		rig->unspecified = true;
		rig_check(rig);
	}
}

static void products_of_bytes_are_exact_at_their_extremes(void **state)
{
	for (int seed = 0; seed < 8; seed++) {
		struct rig *rig = rig_start(TSR_ISA_MATMUL, seed);
		struct shape a = { 2, { 25, 1101 } }, b = { 2, { 1101, 37 } },
			     out = { 2, { 25, 37 } };

		rig->instr.type = TSR_ISA_S32;
		rig->instr.ranks[1] = rig->instr.ranks[2] = rig->instr.ranks[3] = 1;
		for (int i = 0; i < 2; i++) {
			bool is_signed = seed >> i & 1;

			rig_fill(rig,
				 rig_input(rig, is_signed ? TSR_ISA_S8 : TSR_ISA_U8, i ? &b : &a,
					   seed < 4 ? LAYOUT_DENSE : LAYOUT_ANY),
				 is_signed ? -128.9 : 250, is_signed ? -125 : 255.9);
		}
		rig_output(rig, TSR_ISA_S32, &out, LAYOUT_DENSE);
		rig_check(rig);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(small_products_match_the_reference),
		cmocka_unit_test(packed_products_match_the_reference),
		cmocka_unit_test(skinny_products_match_the_reference),
		cmocka_unit_test(split_sums_match_the_reference),
		cmocka_unit_test(sums_of_several_rounds_match_the_reference),
		cmocka_unit_test(fractions_are_summed_the_same_in_any_order_of_slices),
		cmocka_unit_test(products_of_bytes_are_exact_at_their_extremes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
