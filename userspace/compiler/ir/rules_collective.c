// SPDX-License-Identifier: MIT
/*
 * Type rules of the operations between devices. What depends on the number of devices, which the
 * caller may still change, is checked when they are expanded.
 */
#include "compiler/ir/rules_body.h"

static const struct tsr_ir_type *expect_table(struct tsr_check *c, enum tsr_attr_key key)
{
	const struct tsr_literal *table = tsr_expect_attr(c, key)->literal;

	REQUIRE(c,
		!table->type->count || (table->data && table->type->rank == 2 &&
					tsr_element_class(table->type->element) == TSR_TRAIT_SINT),
		"%s is %s, but should be a matrix of integers", tsr_attr_table[key].name,
		type_text(c, table->type));
	return table->type;
}

static void expect_groups(struct tsr_check *c)
{
	tsr_expect_count(c, "results", c->op->result_count, c->op->operand_count);
	expect_table(c, TSR_ATTR_REPLICA_GROUPS);
	REQUIRE(c,
		!tsr_attr_int(c->op, TSR_ATTR_USE_GLOBAL_DEVICE_IDS) ||
			tsr_attr_int(c->op, TSR_ATTR_CHANNEL_ID) > 0,
		"use_global_device_ids needs a channel_handle above 0");
}

static int expect_dimension(struct tsr_check *c, enum tsr_attr_key key, int operand)
{
	tsr_expect_attr(c, key);
	return tsr_expect_axis(c, key, operand_type(c, operand)->rank);
}

/* The dimensions of an operand, with the size that its result has along @axis. */
static void resized_dims(struct tsr_check *c, int index, int axis, int64_t *dims)
{
	const struct tsr_ir_type *from = operand_type(c, index), *to = result_type(c, index);

	for (int d = 0; d < from->rank; d++)
		dims[d] = d == axis && d < to->rank ? to->dims[d] : from->dims[d];
}

void tsr_check_all_gather(struct tsr_check *c)
{
	expect_groups(c);
	for (int i = 0; i < c->op->operand_count; i++) {
		int64_t dims[TSR_IR_MAX_RANK];

		resized_dims(c, i, expect_dimension(c, TSR_ATTR_ALL_GATHER_DIM, i), dims);
		tsr_expect_shape(c, i, operand_type(c, i)->element, operand_type(c, i)->rank, dims);
	}
}

/* The one reducer serves each operand in turn. */
void tsr_check_all_reduce(struct tsr_check *c)
{
	const struct tsr_ir_type *first = operand_type(c, 0);
	enum tsr_type element;

	expect_groups(c);
	tsr_expect_reducer(c, c->op->regions, 1, first->rank, first->dims);
	element = result_type(c, 0)->element;
	for (int i = 1; i < c->op->operand_count; i++) {
		const struct tsr_ir_type *type = operand_type(c, i);

		if (!tsr_is_promotable(type->element, element))
			tsr_expect_operand(c, i, tsr_retype(c->module, type, element));
		tsr_expect_shape(c, i, element, type->rank, type->dims);
	}
}

void tsr_check_reduce_scatter(struct tsr_check *c)
{
	int64_t dims[TSR_IR_MAX_RANK];

	expect_groups(c);
	resized_dims(c, 0, expect_dimension(c, TSR_ATTR_SCATTER_DIMENSION, 0), dims);
	tsr_expect_reducer(c, c->op->regions, 1, operand_type(c, 0)->rank, dims);
}

void tsr_check_all_to_all(struct tsr_check *c)
{
	int64_t parts = tsr_expect_attr(c, TSR_ATTR_SPLIT_COUNT)->integer;

	expect_groups(c);
	REQUIRE(c, parts > 0 && parts <= INT16_MAX, "split_count cannot be %" PRId64, parts);
	for (int i = 0; i < c->op->operand_count; i++) {
		const struct tsr_ir_type *type = operand_type(c, i);
		int split = expect_dimension(c, TSR_ATTR_SPLIT_DIMENSION, i);
		int64_t dims[TSR_IR_MAX_RANK];

		resized_dims(c, i, -1, dims);
		REQUIRE(c, dims[split] % parts == 0,
			"dimension %d of %s cannot be split into %" PRId64 " equal parts", split,
			type_text(c, type), parts);
		dims[split] /= parts;
		dims[expect_dimension(c, TSR_ATTR_CONCAT_DIMENSION, i)] *= parts;
		tsr_expect_shape(c, i, type->element, type->rank, dims);
	}
}

void tsr_check_within_groups(struct tsr_check *c)
{
	expect_groups(c);
	tsr_check_identity(c);
}

void tsr_check_collective_permute(struct tsr_check *c)
{
	const struct tsr_ir_type *pairs = expect_table(c, TSR_ATTR_SOURCE_TARGET_PAIRS);

	REQUIRE(c, !pairs->count || pairs->dims[1] == 2,
		"source_target_pairs is %s, but should have two columns", type_text(c, pairs));
	tsr_check_identity(c);
}

void tsr_check_exchange(struct tsr_check *c)
{
	int64_t size = *tsr_expect_list(c, TSR_ATTR_SLICE_SIZES, 1, 1);

	for (int i = TSR_EXCHANGE_SOURCE; i <= TSR_EXCHANGE_INTO; i++) {
		const struct tsr_ir_type *type = operand_type(c, i);

		REQUIRE(c,
			type->rank == 1 && type->count >= size &&
				type->element == result_type(c, 0)->element,
			"operand %d is %s, which has no slice of that size and type", i,
			type_text(c, type));
	}
	for (int i = TSR_EXCHANGE_TO; i < TSR_EXCHANGE_OPERANDS; i++)
		tsr_expect_operand(c, i,
				   scalar_type(c, i <= TSR_EXCHANGE_FROM ? TSR_S32 : TSR_S64));
	tsr_expect_result(c, 0, operand_type(c, TSR_EXCHANGE_INTO));
}
