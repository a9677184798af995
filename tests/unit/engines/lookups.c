// SPDX-License-Identifier: MIT
/* LOOKUP and DEPOSIT: tables of every type and layout, at positions inside and outside their limits. */
#include "reference.h"

struct table {
	int type;
	int64_t limit;
	int64_t stride;
	uint32_t window; /* the dimensions along which the positions repeat, as a mask */
	uint32_t flat; /* those along which the table does */
	enum layout layout;
};

static void repeat_along(struct rig *rig, const struct tsr_isa_view *view, uint32_t mask)
{
	for (int i = 0; i < view->rank; i++)
		if (mask >> i & 1)
			rig->dims[view->first_dim + i].stride = 0;
}

/* Ends the binding with the last element that can be reached. */
static void fit_table(struct rig *rig, const struct tsr_isa_view *view, const struct table *table)
{
	const struct tsr_isa_dim *dims = rig->dims + view->first_dim;
	int64_t last = view->offset + table->limit * table->stride;

	for (int i = 0; i < view->rank; i++)
		last += dims[i].stride > 0 ? (dims[i].size - 1) * dims[i].stride : 0;
	rig_resize(rig, view, last + 1);
}

static int look_up(struct rig *rig, const struct shape *shape, const struct table *table)
{
	struct tsr_isa_view *from = rig_input(rig, table->type, shape, table->layout);
	struct tsr_isa_view *positions = rig_input(rig, TSR_ISA_S32, shape, table->layout);
	int input = rig->instr.num_inputs - 2, position;

	repeat_along(rig, from, table->flat);
	repeat_along(rig, positions, table->window);
	fit_table(rig, from, table);
	rig_fill(rig, from, 0, table->type == TSR_ISA_PRED ? 2 : 120);
	rig_fill(rig, positions, -3, (double)table->limit + 4);
	position = rig_take(rig, TSR_ISA_S32, input + 1);
	if (rig_below(rig, 4) == 0)
		position = rig_binary(rig, TSR_VOP_MUL, position,
				      rig_constant(rig, TSR_ISA_S32, 0x40000001));
	return rig_vop(rig, TSR_VOP_LOOKUP, tsr_elements[table->type].wide,
		       rig_take(rig, table->type, input), position, 0,
		       TSR_TABLE(table->limit, table->stride, 0));
}

static void tables_of_every_size_match_the_reference(void **state)
{
	static const int types[] = { TSR_ISA_U8, TSR_ISA_S16, TSR_ISA_F32, TSR_ISA_S64 };
	static const int64_t bytes[] = { 8, 64, 120, 128, 136, 256, 264, 512, 520, 1024, 1032 };

	for (size_t seed = 0; seed < 3 * COUNT(types) * COUNT(bytes); seed++) {
		struct rig *rig = rig_start(TSR_ISA_LOOP, seed);
		int type = types[seed % COUNT(types)];
		struct shape shape = { 2, { 2, seed % 3 ? 70 + rig_below(rig, 600) : 16 } };
		struct table table = {
			.type = type,
			.limit = bytes[seed % COUNT(bytes)] / tsr_elements[type].size - 1,
			.stride = 1,
			.flat = 2 + rig_below(rig, 2),
			.layout = LAYOUT_DENSE,
		};

		rig_give(rig, look_up(rig, &shape, &table), 0);
		rig_output(rig, type, &shape, LAYOUT_DENSE);
		rig_check(rig);
	}
}

static void windows_in_any_layout_match_the_reference(void **state)
{
	for (int seed = 0; seed < 600; seed++) {
		struct rig *rig = rig_start(TSR_ISA_LOOP, seed);
		struct table table = { .type = (int)rig_below(rig, TSR_ISA_NUM_TYPES),
				       .limit = rig_below(rig, 500),
				       .stride = seed % 7 < 3 ? 1 : 1 + rig_below(rig, 20),
				       .window = rig_below(rig, 16),
				       .layout = seed % 3 ? LAYOUT_MEMORY : LAYOUT_DENSE };
		struct shape shape = { 0 };
		int value;

		table.flat = rig_below(rig, 4) ? ~table.window : (uint32_t)rig_below(rig, 16);
		rig_grow(rig, &shape, seed % 5, seed % 41 ? 8 << seed % 11 : 100000);
		value = look_up(rig, &shape, &table);
		if (seed % 2 && shape.rank) {
			rig->instr.ranks[0] = 1 + rig_below(rig, shape.rank);
			value = rig_binary(rig, TSR_VOP_SUB, value,
					   rig_vop(rig, TSR_VOP_REDUCE, rig->vops[value].type,
						   value, 0, 0, TSR_VOP_MAX));
		}
		rig_give(rig, value, 0);
		rig_output(rig, table.type, &shape, seed % 3 ? LAYOUT_ANY : LAYOUT_DENSE);
		rig_check(rig);
	}
}

static void short_rows_match_the_reference(void **state)
{
	for (int seed = 0; seed < 60; seed++) {
		struct rig *rig = rig_start(TSR_ISA_LOOP, seed);
		struct shape shape = { 2, { 2 + seed % 10, 16 + rig_below(rig, 900) } };
		struct table table = { TSR_ISA_F32, 30, shape.sizes[0], 1, 2, LAYOUT_DENSE };
		struct tsr_isa_view *from = rig->views + RIG_FIRST_OPERAND;

		rig_give(rig, look_up(rig, &shape, &table), 0);
		rig->dims[from->first_dim].stride = 1;
		fit_table(rig, from, &table);
		rig_fill(rig, from, 0, 1000);
		rig_output(rig, table.type, &shape, seed % 3 ? LAYOUT_DENSE : LAYOUT_ANY);
		rig_check(rig);
	}
}

/* Updates are small whole numbers, or signs for a product, so that any order is exact. */
static void check_deposits(struct rig *rig, const struct shape *shape, const struct table *table,
			   const int64_t *strides)
{
	static const int codes[] = { TSR_VOP_ADD, TSR_VOP_ADD, TSR_VOP_MIN, TSR_VOP_MAX,
				     TSR_VOP_MUL, TSR_VOP_AND, TSR_VOP_OR,  TSR_VOP_XOR };
	int code = codes[rig->unspecified ?
				 0 :
				 rig_below(rig,
					   tsr_elements[table->type].is_float ? 5 : COUNT(codes))];
	struct tsr_isa_view *updates = rig_input(rig, table->type, shape, table->layout);
	struct tsr_isa_view *positions = rig_input(rig, TSR_ISA_S32, shape, table->layout);
	struct tsr_isa_view *to = rig_output(rig, table->type, shape, LAYOUT_DENSE);
	int value = rig_take(rig, table->type, 0), position = rig_take(rig, TSR_ISA_S32, 1);

	for (int i = 0; i < shape->rank; i++)
		rig->dims[to->first_dim + i].stride = strides[i];
	fit_table(rig, to, table);
	repeat_along(rig, updates, rig_below(rig, 4) ? 0 : rig_below(rig, 16));
	repeat_along(rig, positions, table->window);
	rig_fill(rig, positions, -2, (double)table->limit + 3);
	if (rig->unspecified)
		rig_fill(rig, updates, -1, 1);
	if (code == TSR_VOP_MUL && tsr_elements[table->type].is_float)
		value = rig_vop(rig, TSR_VOP_SIGN, table->type, value, 0, 0, 0);
	else if (rig_below(rig, 3) == 0)
		value = rig_binary(rig, TSR_VOP_ADD, value, value);
	rig_give(rig,
		 rig_vop(rig, TSR_VOP_DEPOSIT, table->type, value, position, 0,
			 TSR_TABLE(table->limit, table->stride, code)),
		 0);
	if (rig_below(rig, 4) == 0) {
		rig_output(rig, table->type, shape, LAYOUT_ANY);
		rig_give(rig, value, 1);
	}
	rig_check(rig);
}

static struct table any_table(struct rig *rig)
{
	return (struct table){ .type = (int)rig_below(rig, TSR_NUM_VECTOR_TYPES),
			       .limit = rig_below(rig, 200),
			       .stride = 1 + rig_below(rig, 3),
			       .layout = rig_below(rig, 2) ? LAYOUT_MEMORY : LAYOUT_DENSE };
}

static void deposits_in_any_layout_match_the_reference(void **state)
{
	for (int seed = 0; seed < 500; seed++) {
		struct rig *rig = rig_start(TSR_ISA_LOOP, seed);
		struct table table = any_table(rig);
		struct shape shape = { 0 };
		int64_t strides[RIG_RANK];

		rig_grow(rig, &shape, seed % 4, 8 << seed % 11);
		table.window = rig_below(rig, 8);
		for (int i = 0; i < shape.rank; i++)
			strides[i] = table.window >> i & 1 ? 1 + rig_below(rig, 2) * 7 : 0;
		check_deposits(rig, &shape, &table, strides);
	}
}

/*
 * Batches of tables, and rows, in loops of many slices. Some are one element short of being apart,
 * and the rounding of their sums would show the order of the slices.
 */
static void parts_of_a_loop_that_deposits_never_meet(void **state)
{
	static const struct shape shapes[] = {
		{ 3, { 3, 70001, 1 } },	 { 3, { 5003, 3, 1 } }, { 3, { 2, 30000, 3 } },
		{ 3, { 1, 2000, 130 } }, { 3, { 41, 300, 9 } }, { 3, { 1, 3, 70000 } },
	};

	for (size_t seed = 0; seed < 3 * COUNT(shapes); seed++) {
		struct rig *rig = rig_start(TSR_ISA_LOOP, seed);
		const struct shape *shape = &shapes[seed / 3];
		struct table table = { seed % 3 ? TSR_ISA_F32 : TSR_ISA_S64, 2, shape->sizes[2], 4,
				       .layout = LAYOUT_DENSE };
		int64_t strides[] = { 3 * table.stride, 0, 1 };

		if (seed % 3 == 2 && shape->sizes[0] > 1)
			strides[0]--;
		else if (seed % 3 == 2)
			table.stride /= 2;
		rig->unspecified = seed % 3 == 2;
		check_deposits(rig, shape, &table, strides);
	}
}

/* These runs of operations have steps of their own, which must be as exact. */
static void wrapped_and_clamped_indices_match_the_reference(void **state)
{
	for (int seed = 0; seed < 32; seed++) {
		struct rig *rig = rig_start(TSR_ISA_LOOP, seed);
		struct shape shape = { 1, { 300 } };
		int zero, test, value;

		for (int i = 0; i < 2; i++) {
			rig_fill(rig, rig_input(rig, TSR_ISA_S32, &shape, LAYOUT_DENSE),
				 seed & 1 ? INT32_MIN : -9, seed & 1 ? INT32_MAX : 9);
			rig_take(rig, TSR_ISA_S32, i);
		}
		rig_output(rig, TSR_ISA_S32, &shape, LAYOUT_DENSE);
		zero = rig_constant(rig, TSR_ISA_S32, seed & 2);
		test = rig_binary(rig, TSR_VOP_LT, seed >> 2 & 1, zero);
		value = rig_vop(rig, TSR_VOP_SELECT, TSR_ISA_S32, test,
				rig_binary(rig, TSR_VOP_ADD, seed >> 3 & 1, 1), 0, 0);
		if (seed & 16)
			value = rig_binary(rig, TSR_VOP_MIN,
					   rig_binary(rig, TSR_VOP_MAX, value, zero), 1);
		rig_give(rig, value, 0);
		rig_check(rig);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tables_of_every_size_match_the_reference),
		cmocka_unit_test(windows_in_any_layout_match_the_reference),
		cmocka_unit_test(short_rows_match_the_reference),
		cmocka_unit_test(deposits_in_any_layout_match_the_reference),
		cmocka_unit_test(parts_of_a_loop_that_deposits_never_meet),
		cmocka_unit_test(wrapped_and_clamped_indices_match_the_reference),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
