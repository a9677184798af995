// SPDX-License-Identifier: MIT
/* LOOKUP: tables of every type and layout, at positions inside and outside their limits. */
#include "reference.h"

struct table {
	int type;
	int64_t limit;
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

/* The table's binding ends with the last element that a lookup can reach. */
static int look_up(struct rig *rig, const struct shape *shape, const struct table *table)
{
	struct tsr_isa_view *from = rig_input(rig, table->type, shape, table->layout);
	struct tsr_isa_view *positions = rig_input(rig, TSR_ISA_S32, shape, table->layout);
	int64_t last = from->offset + table->limit;
	int input = rig->instr.num_inputs - 2, position;

	repeat_along(rig, from, table->flat);
	repeat_along(rig, positions, table->window);
	for (const struct tsr_isa_dim *dim = rig->dims + from->first_dim;
	     dim < rig->dims + from->first_dim + from->rank; dim++)
		last += dim->stride > 0 ? (dim->size - 1) * dim->stride : 0;
	rig_resize(rig, from, last + 1);
	rig_fill(rig, from, 0, table->type == TSR_ISA_PRED ? 2 : 120);
	rig_fill(rig, positions, -3, (double)table->limit + 4);
	position = rig_take(rig, TSR_ISA_S32, input + 1);
	if (rig_below(rig, 4) == 0)
		position = rig_binary(rig, TSR_VOP_MUL, position,
				      rig_constant(rig, TSR_ISA_S32, 0x40000001));
	return rig_vop(rig, TSR_VOP_LOOKUP, tsr_elements[table->type].wide,
		       rig_take(rig, table->type, input), position, 0, table->limit);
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tables_of_every_size_match_the_reference),
		cmocka_unit_test(windows_in_any_layout_match_the_reference),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
