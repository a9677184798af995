// SPDX-License-Identifier: MIT
/* Operations that are other spellings of a more general one, or that mean nothing on one device. */
#include "compiler/expand/expand.h"
#include "compiler/ir/check.h"

static bool identity(struct tsr_builder *b, struct tsr_op *op)
{
	return tsr_become_all(op, op->operands);
}

static bool broadcast(struct tsr_builder *b, struct tsr_op *op)
{
	int rank = op->operands[0]->type->rank, added = op->results->type->rank - rank;

	return tsr_become(op, tsr_make_broadcast(b, op->operands[0], op->results->type,
						 tsr_first_dims(rank) << added));
}

static bool dot(struct tsr_builder *b, struct tsr_op *op)
{
	struct tsr_value *x = op->operands[0];
	struct tsr_value *product = tsr_make_dot(b, 0, x, x->type->rank - 1, op->operands[1], 0);

	product->type = op->results->type;
	return tsr_become(op, product);
}

static bool dimension_size(struct tsr_builder *b, struct tsr_op *op)
{
	int64_t size = op->operands[0]->type->dims[tsr_attr_int(op, TSR_ATTR_DIMENSION)];

	return tsr_become(op, tsr_make_bits(b, op->results->type, size));
}

static bool device_id(struct tsr_builder *b, struct tsr_op *op)
{
	int count = op->code == TSR_OP_REPLICA_ID ? b->module->replicas : b->module->partitions;
	struct tsr_value *participant;

	if (count == 1)
		return tsr_become(op, tsr_make_bits(b, op->results->type, 0));
	participant = tsr_build(b, TSR_OP_PARTICIPANT, op->results->type, 0, NULL);
	return tsr_become(op,
			  tsr_make_with(b, op->code == TSR_OP_REPLICA_ID ? TSR_OP_DIV : TSR_OP_REM,
					participant, b->module->partitions));
}

/* False is branch 0, so the two change places. */
static bool if_else(struct tsr_builder *b, struct tsr_op *op)
{
	struct tsr_region held = { 0 };

	op->code = TSR_OP_CASE;
	op->operands[0] = tsr_make_convert(b, op->operands[0], TSR_S32);
	tsr_region_move(&held, &op->regions[0]);
	tsr_region_move(&op->regions[0], &op->regions[1]);
	tsr_region_move(&op->regions[1], &held);
	return false;
}

/* The result is [batch, the input before dim, the rest of the indices, the input after dim]. */
static bool index_select(struct tsr_builder *b, struct tsr_op *op)
{
	const struct tsr_ir_type *input = op->operands[0]->type, *indices = op->operands[1]->type;
	int64_t axis = tsr_attr_int(op, TSR_ATTR_DIM),
		batch = tsr_attr_int(op, TSR_ATTR_BATCH_DIMS);
	struct tsr_dims sizes = tsr_dims_of(input), batches = { 0 }, offsets = { 0 };

	axis += axis < 0 ? input->rank : 0;
	batch += batch < 0 ? indices->rank : 0;
	for (int i = 0; i < input->rank; i++) {
		if (i < batch)
			tsr_dims_add(&batches, i);
		if (i >= batch && i != axis)
			tsr_dims_add(&offsets, i < axis ? i : i - 1 + indices->rank - batch);
		else if (sizes.at[i])
			sizes.at[i] = 1;
	}
	op->code = TSR_OP_GATHER;
	op->attrs = NULL;
	tsr_make_attr(b, op, TSR_ATTR_SLICE_SIZES, &sizes);
	tsr_make_attr(b, op, TSR_ATTR_OFFSET_DIMS, &offsets);
	tsr_make_attr(b, op, TSR_ATTR_OPERAND_BATCHING_DIMS, &batches);
	tsr_make_attr(b, op, TSR_ATTR_START_INDICES_BATCHING_DIMS, &batches);
	tsr_attr_set_ints(b->module, op, TSR_ATTR_COLLAPSED_SLICE_DIMS, 1, &axis);
	tsr_attr_set_ints(b->module, op, TSR_ATTR_START_INDEX_MAP, 1, &axis);
	tsr_attr_set_int(b->module, op, TSR_ATTR_INDEX_VECTOR_DIM, indices->rank);
	tsr_op_check(b->module, op);
	return false;
}

static bool rename_op(struct tsr_builder *b, struct tsr_op *op)
{
	op->code = op->code == TSR_OP_CHLO_CONSTANT ? TSR_OP_CONSTANT :
		   op->code == TSR_OP_CHLO_TAN	    ? TSR_OP_TAN :
						      TSR_OP_AFTER_ALL;
	return false;
}

static bool (*const rules[TSR_OP_COUNT])(struct tsr_builder *b, struct tsr_op *op) = {
	[TSR_OP_BARRIER] = identity,
	[TSR_OP_BROADCAST] = broadcast,
	[TSR_OP_CAST] = identity,
	[TSR_OP_CHLO_CONSTANT] = rename_op,
	[TSR_OP_CHLO_TAN] = rename_op,
	[TSR_OP_CREATE_TOKEN] = rename_op,
	[TSR_OP_DOT] = dot,
	[TSR_OP_GET_DIMENSION_SIZE] = dimension_size,
	[TSR_OP_IF] = if_else,
	[TSR_OP_PARTITION_ID] = device_id,
	[TSR_OP_REPLICA_ID] = device_id,
	[TSR_OP_RESHARD] = identity,
	[TSR_OP_SHARDING_CONSTRAINT] = identity,
	[TSR_OP_SHARDING_GROUP] = identity,
	[TSR_OP_TORCH_INDEX_SELECT] = index_select,
};

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	return rules[op->code] && rules[op->code](b, op);
}

void tsr_expand_spellings(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
