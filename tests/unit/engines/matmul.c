// SPDX-License-Identifier: MIT
/* MATMUL: every method, type and edge, on random views. Whole numbers keep the sums exact. */
#include <math.h>
#include <string.h>

#include "engines/matmul/plan.h"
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

static struct tsr_matmul plan_of(struct rig *rig, const struct tsr_engines *engines)
{
	struct tsr_hw_fault fault;
	struct tsr_fw_program *program = rig_load(rig, engines, &fault);
	struct tsr_matmul plan = *(const struct tsr_matmul *)program->jobs->plan;

	tsr_fw_program_free(&rig_heap, program);
	return plan;
}

/* The last of the rig's engines has every extension, on any processor. */
static const struct tsr_engines *extended(void)
{
	size_t last = 0;

	while (rig_engines(last + 1))
		last++;
	return rig_engines(last);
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
		if (seed < 4)
			assert_int_equal(plan_of(rig, extended()).terms, 4);
		rig_check(rig);
	}
}

/* Dense factors of these types, each lying along k or not as @seed says, and perhaps an epilogue. */
static struct rig *dense_matmul(int seed, struct sizes sizes, int a, int b, int sum)
{
	struct rig *rig = rig_start(TSR_ISA_MATMUL, seed);
	struct shape shapes[3] = { { 3, { sizes.batch, sizes.m, sizes.k } },
				   { 3, { sizes.batch, sizes.k, sizes.n } },
				   { 3, { sizes.batch, sizes.m, sizes.n } } };

	rig->instr.type = sum;
	for (int i = 0; i < 4; i++)
		rig->instr.ranks[i] = 1;
	for (int i = 0; i < 2; i++) {
		struct tsr_isa_dim *dims =
			&rig->dims[rig_input(rig, i ? b : a, &shapes[i], LAYOUT_DENSE)->first_dim];

		if (seed >> i & 1) {
			dims[1].stride = 1;
			dims[2].stride = dims[1].size;
		}
	}
	if (seed % 3 == 1)
		add_epilogue(rig, &shapes[2]);
	else
		rig_output(rig, sum, &shapes[2], LAYOUT_DENSE);
	return rig;
}

static const int pairings[][3] = {
	{ TSR_ISA_F32, TSR_ISA_F32, TSR_ISA_F32 }, { TSR_ISA_BF16, TSR_ISA_BF16, TSR_ISA_F32 },
	{ TSR_ISA_S8, TSR_ISA_S8, TSR_ISA_S32 },   { TSR_ISA_F64, TSR_ISA_F64, TSR_ISA_F64 },
	{ TSR_ISA_F16, TSR_ISA_F16, TSR_ISA_F32 }, { TSR_ISA_F32, TSR_ISA_S8, TSR_ISA_F32 },
	{ TSR_ISA_S16, TSR_ISA_U8, TSR_ISA_S32 },
};

static void every_edge_of_a_tile_matches_the_reference(void **state)
{
	for (int seed = 0; seed < 4 * 7 * 13; seed++) {
		const int *types = pairings[seed % COUNT(pairings)];
		struct sizes sizes = { 1, 1 + seed % 13 + (seed % 5 ? 0 : 18), 1 + seed * 37 % 150,
				       1 + seed * 11 % 71 };

		rig_check(dense_matmul(seed, sizes, types[0], types[1], types[2]));
	}
}

static void small_entries_of_a_batch_share_a_block(void **state)
{
	for (int seed = 0; seed < 4 * 7 * 3; seed++) {
		const int *types = pairings[seed % COUNT(pairings)];
		struct sizes sizes = { 90, 1 + seed % 9, 2 + seed % 5 * 2, 2 + seed % 11 };
		struct rig *rig = dense_matmul(seed, sizes, types[0], types[1], types[2]);

		assert_true(plan_of(rig, extended()).entries > 1);
		rig_check(rig);
	}
}

static void large_factors_that_few_rows_share_match_the_reference(void **state)
{
	for (int seed = 0; seed < 14; seed++) {
		const int *types = pairings[seed % COUNT(pairings)];
		struct sizes sizes = { 1, seed % 3 == 2 ? 9 : 1 + seed % 2,
				       4100 / tsr_elements[types[1]].size, 270 };

		rig_check(
			dense_matmul(seed & 8 ? 2 : 4 * seed, sizes, types[0], types[1], types[2]));
	}
}

/* Windows of 3 by 3 slide over an image of 12 by @width by @features, in @groups. */
static struct rig *sliding(int seed, int64_t width, int64_t features, int64_t outputs,
			   int64_t groups)
{
	struct rig *rig = rig_start(TSR_ISA_MATMUL, seed);
	int64_t pixel = groups * features, line = width * pixel;
	struct shape a = { 6, { groups, 10, width - 2, 3, 3, features } };
	struct shape b = { 5, { groups, 3, 3, features, outputs } };
	struct shape out = { 4, { groups, 10, width - 2, outputs } };
	const int64_t a_strides[] = { features, line, pixel, line, pixel, 1 };
	int64_t all = groups * outputs;
	const int64_t b_strides[] = { outputs, 3 * features * all, features * all, all, 1 };
	struct tsr_isa_view *view;

	rig->instr.type = TSR_ISA_F32;
	memcpy(rig->instr.ranks, (uint8_t[]){ 1, 2, 1, 3 }, sizeof(rig->instr.ranks));
	/* The binding is made for the image, so that a read past its end is seen. */
	view = rig_input(rig, TSR_ISA_F32, &(struct shape){ 6, { 12, line, 1, 1, 1, 1 } },
			 LAYOUT_DENSE);
	for (int d = 0; d < a.rank; d++)
		rig->dims[view->first_dim + d] = (struct tsr_isa_dim){ a.sizes[d], a_strides[d] };
	view = rig_input(rig, TSR_ISA_F32, &b, LAYOUT_DENSE);
	for (int d = 0; d < b.rank; d++)
		rig->dims[view->first_dim + d].stride = b_strides[d];
	rig_output(rig, TSR_ISA_F32, &out, seed % 2 ? LAYOUT_ANY : LAYOUT_DENSE);
	return rig;
}

static void sliding_windows_are_multiplied_where_they_lie(void **state)
{
	static const struct {
		int64_t width, features, outputs, groups;
		enum tsr_matmul_method method;
	} cases[] = {
		{ 11, 5, 40, 1, TSR_MATMUL_STREAM },
		{ 150, 1, 1, 1, TSR_MATMUL_STREAM },
		{ 11, 50, 2, 1, TSR_MATMUL_DOTS },
		{ 11, 1, 1, 45, TSR_MATMUL_LANES },
	};

	for (size_t seed = 0; seed < 2 * COUNT(cases); seed++) {
		__auto_type c = &cases[seed / 2];
		struct rig *rig = sliding(seed, c->width, c->features, c->outputs, c->groups);
		struct tsr_matmul plan = plan_of(rig, extended());

		if (seed % 2 == 0) {
			assert_int_equal(plan.method, c->method);
			assert_true((plan.a.operand ? plan.b : plan.a).in_place);
		}
		rig_check(rig);
	}
}

/* Whole numbers of up to eight bits, times 2^@scale. */
static void fill_bf16(struct rig *rig, int operand, int scale)
{
	uint32_t binding = rig->views[RIG_FIRST_OPERAND + operand].binding;

	for (uint64_t at = 0; at < rig->bindings[binding].size; at += 2) {
		double value = ldexp((double)(128 + rig_below(rig, 4)), scale);

		value_store(rig->memory[binding] + at, TSR_ISA_BF16,
			    value_of(TSR_ISA_F32, rig_below(rig, 2) ? value : -value));
	}
}

static void products_of_bf16_keep_their_subnormals(void **state)
{
	/* A factor, the products, or only sums that cancel are subnormal; or just none of them. */
	static const int scales[][2] = {
		{ -135, 60 }, { 60, -135 }, { -72, -72 }, { -63, -64 }, { -63, -63 }
	};

	for (size_t seed = 0; seed < 2 * COUNT(scales); seed++) {
		struct rig *rig = dense_matmul(3 * (int)seed, (struct sizes){ 1, 70, 130, 66 },
					       TSR_ISA_BF16, TSR_ISA_BF16, TSR_ISA_F32);

		fill_bf16(rig, 0, scales[seed / 2][0]);
		fill_bf16(rig, 1, scales[seed / 2][1]);
		assert_int_equal(plan_of(rig, extended()).word, TSR_WORD_BF16);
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
		cmocka_unit_test(every_edge_of_a_tile_matches_the_reference),
		cmocka_unit_test(small_entries_of_a_batch_share_a_block),
		cmocka_unit_test(large_factors_that_few_rows_share_match_the_reference),
		cmocka_unit_test(sliding_windows_are_multiplied_where_they_lie),
		cmocka_unit_test(products_of_bf16_keep_their_subnormals),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
