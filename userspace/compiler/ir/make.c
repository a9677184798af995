// SPDX-License-Identifier: MIT
/* Building common operations. */
#include "compiler/ir/make.h"

#include "compiler/ir/element.h"

static const int64_t zeros[TSR_IR_MAX_RANK];

struct tsr_dims tsr_dims_in(uint32_t mask)
{
	struct tsr_dims dims = { 0 };

	for (; mask; mask &= mask - 1)
		tsr_dims_add(&dims, __builtin_ctz(mask));
	return dims;
}

const struct tsr_ir_type *tsr_make_type(struct tsr_builder *b, enum tsr_type element,
					const struct tsr_dims *dims)
{
	return tsr_tensor_type(b->module, element, dims->rank, dims->at);
}

void tsr_make_attr(struct tsr_builder *b, struct tsr_op *op, enum tsr_attr_key key,
		   const struct tsr_dims *list)
{
	tsr_attr_set_ints(b->module, op, key, list->rank, list->at);
}

struct tsr_value *tsr_make_bits(struct tsr_builder *b, const struct tsr_ir_type *type,
				uint64_t bits)
{
	void *data = tsr_alloc(b->module, 1, tsr_types[type->element].size);

	tsr_element_store(tsr_types[type->element].real, data, 0, bits);
	return tsr_build_constant(b, type, data, true);
}

struct tsr_value *tsr_make_number(struct tsr_builder *b, const struct tsr_ir_type *type,
				  double value)
{
	enum tsr_type real = tsr_types[type->element].real;

	return tsr_make_bits(b, type,
			     tsr_types[real].kind == TSR_KIND_FLOAT ?
				     tsr_element_from_real(real, value) :
				     (uint64_t)(int64_t)value);
}

struct tsr_value *tsr_make_scalar(struct tsr_builder *b, enum tsr_type element, double value)
{
	return tsr_make_number(b, tsr_tensor_type(b->module, element, 0, NULL), value);
}

struct tsr_value *tsr_make_unary(struct tsr_builder *b, enum tsr_opcode code, struct tsr_value *x)
{
	return tsr_build(b, code, x->type, 1, &x);
}

struct tsr_value *tsr_make_binary(struct tsr_builder *b, enum tsr_opcode code, struct tsr_value *x,
				  struct tsr_value *y)
{
	return tsr_build(b, code, x->type, 2, (struct tsr_value *[]){ x, y });
}

struct tsr_value *tsr_make_with(struct tsr_builder *b, enum tsr_opcode code, struct tsr_value *x,
				uint64_t bits)
{
	return tsr_make_binary(b, code, x, tsr_make_bits(b, x->type, bits));
}

struct tsr_value *tsr_make_compare(struct tsr_builder *b, enum tsr_comparison direction,
				   struct tsr_value *x, struct tsr_value *y)
{
	struct tsr_value *result = tsr_make_binary(b, TSR_OP_COMPARE, x, y);

	result->type = tsr_retype(b->module, x->type, TSR_PRED);
	tsr_attr_set_int(b->module, result->op, TSR_ATTR_COMPARISON_DIRECTION, direction);
	return result;
}

struct tsr_value *tsr_make_select(struct tsr_builder *b, struct tsr_value *condition,
				  struct tsr_value *x, struct tsr_value *y)
{
	return tsr_build(b, TSR_OP_SELECT, x->type, 3, (struct tsr_value *[]){ condition, x, y });
}

static struct tsr_value *cast(struct tsr_builder *b, enum tsr_opcode code, struct tsr_value *x,
			      const struct tsr_ir_type *type)
{
	return type == x->type ? x : tsr_build(b, code, type, 1, &x);
}

struct tsr_value *tsr_make_convert(struct tsr_builder *b, struct tsr_value *x, enum tsr_type to)
{
	return cast(b, TSR_OP_CONVERT, x, tsr_retype(b->module, x->type, to));
}

struct tsr_value *tsr_make_bitcast(struct tsr_builder *b, struct tsr_value *x, enum tsr_type to)
{
	return cast(b, TSR_OP_BITCAST, x, tsr_retype(b->module, x->type, to));
}

struct tsr_value *tsr_make_reshape(struct tsr_builder *b, struct tsr_value *x, int rank,
				   const int64_t *dims)
{
	return cast(b, TSR_OP_RESHAPE, x, tsr_tensor_type(b->module, x->type->element, rank, dims));
}

struct tsr_value *tsr_make_iota(struct tsr_builder *b, const struct tsr_ir_type *type, int axis)
{
	struct tsr_value *result = tsr_build(b, TSR_OP_IOTA, type, 0, NULL);

	tsr_attr_set_int(b->module, result->op, TSR_ATTR_IOTA_DIMENSION, axis);
	return result;
}

struct tsr_value *tsr_make_broadcast(struct tsr_builder *b, struct tsr_value *x,
				     const struct tsr_ir_type *like, uint32_t axes)
{
	struct tsr_value *result =
		cast(b, TSR_OP_BROADCAST_IN_DIM, x, tsr_retype(b->module, like, x->type->element));
	struct tsr_dims list = tsr_dims_in(axes);

	if (result != x)
		tsr_make_attr(b, result->op, TSR_ATTR_BROADCAST_DIMENSIONS, &list);
	return result;
}

/* An operation on @x, and perhaps @y, whose result has the elements of @x in other dimensions. */
static struct tsr_op *reshaping(struct tsr_builder *b, enum tsr_opcode code, struct tsr_value *x,
				struct tsr_value *y, const struct tsr_dims *dims)
{
	const struct tsr_ir_type *type = tsr_make_type(b, x->type->element, dims);

	return tsr_build(b, code, type, y ? 2 : 1, (struct tsr_value *[]){ x, y })->op;
}

struct tsr_value *tsr_make_transpose(struct tsr_builder *b, struct tsr_value *x,
				     const int64_t *order)
{
	struct tsr_dims dims = { .rank = x->type->rank };
	bool moves = false;
	struct tsr_op *op;

	for (int i = 0; i < dims.rank; i++) {
		dims.at[i] = x->type->dims[order[i]];
		moves |= order[i] != i;
	}
	if (!moves)
		return x;
	op = reshaping(b, TSR_OP_TRANSPOSE, x, NULL, &dims);
	tsr_attr_set_ints(b->module, op, TSR_ATTR_PERMUTATION, dims.rank, order);
	return op->results;
}

struct tsr_value *tsr_make_reverse(struct tsr_builder *b, struct tsr_value *x, uint32_t axes)
{
	struct tsr_dims list = tsr_dims_in(axes);

	if (axes) {
		x = tsr_make_unary(b, TSR_OP_REVERSE, x);
		tsr_make_attr(b, x->op, TSR_ATTR_DIMENSIONS, &list);
	}
	return x;
}

struct tsr_value *tsr_make_slice(struct tsr_builder *b, struct tsr_value *x, const int64_t *starts,
				 const int64_t *limits, const int64_t *strides)
{
	struct tsr_dims dims = { .rank = x->type->rank }, steps = dims;
	struct tsr_op *op;

	for (int i = 0; i < dims.rank; i++) {
		steps.at[i] = strides ? strides[i] : 1;
		dims.at[i] = (limits[i] - starts[i] + steps.at[i] - 1) / steps.at[i];
	}
	if (tsr_make_type(b, x->type->element, &dims) == x->type)
		return x;
	op = reshaping(b, TSR_OP_SLICE, x, NULL, &dims);
	tsr_attr_set_ints(b->module, op, TSR_ATTR_START_INDICES, dims.rank, starts);
	tsr_attr_set_ints(b->module, op, TSR_ATTR_LIMIT_INDICES, dims.rank, limits);
	tsr_make_attr(b, op, TSR_ATTR_STRIDES, &steps);
	return op->results;
}

struct tsr_value *tsr_make_range(struct tsr_builder *b, struct tsr_value *x, int axis,
				 int64_t start, int64_t limit)
{
	struct tsr_dims starts = { 0 }, limits = tsr_dims_of(x->type);

	starts.at[axis] = start;
	limits.at[axis] = limit;
	return tsr_make_slice(b, x, starts.at, limits.at, NULL);
}

struct tsr_value *tsr_make_pad(struct tsr_builder *b, struct tsr_value *x, struct tsr_value *fill,
			       const int64_t *low, const int64_t *high, const int64_t *gaps)
{
	struct tsr_dims dims = tsr_dims_of(x->type);
	bool pads = false;
	struct tsr_op *op;

	gaps = gaps ? gaps : zeros;
	for (int i = 0; i < dims.rank; i++) {
		dims.at[i] += low[i] + high[i] + (dims.at[i] ? dims.at[i] - 1 : 0) * gaps[i];
		pads |= low[i] || high[i] || gaps[i];
	}
	if (!pads)
		return x;
	op = reshaping(b, TSR_OP_PAD, x, fill, &dims);
	tsr_attr_set_ints(b->module, op, TSR_ATTR_EDGE_PADDING_LOW, dims.rank, low);
	tsr_attr_set_ints(b->module, op, TSR_ATTR_EDGE_PADDING_HIGH, dims.rank, high);
	tsr_attr_set_ints(b->module, op, TSR_ATTR_INTERIOR_PADDING, dims.rank, gaps);
	return op->results;
}

struct tsr_value *tsr_make_concatenate(struct tsr_builder *b, int axis, int count,
				       struct tsr_value *const *parts)
{
	struct tsr_dims dims = tsr_dims_of(parts[0]->type);
	struct tsr_value *result;

	if (count == 1)
		return parts[0];
	for (int i = 1; i < count; i++)
		dims.at[axis] += parts[i]->type->dims[axis];
	result = tsr_build(b, TSR_OP_CONCATENATE, tsr_make_type(b, parts[0]->type->element, &dims),
			   count, parts);
	tsr_attr_set_int(b->module, result->op, TSR_ATTR_DIMENSION, axis);
	return result;
}

static void fill_starts(struct tsr_builder *b, struct tsr_value **operands, int rank,
			struct tsr_value *const *starts)
{
	for (int i = 0; i < rank; i++)
		operands[i] = starts[i] ? starts[i] : tsr_make_scalar(b, TSR_S64, 0);
}

struct tsr_value *tsr_make_dynamic_slice(struct tsr_builder *b, struct tsr_value *x,
					 struct tsr_value *const *starts, const int64_t *sizes)
{
	struct tsr_value *operands[1 + TSR_IR_MAX_RANK] = { x }, *result;
	int rank = x->type->rank;

	fill_starts(b, operands + 1, rank, starts);
	result = tsr_build(b, TSR_OP_DYNAMIC_SLICE,
			   tsr_tensor_type(b->module, x->type->element, rank, sizes), 1 + rank,
			   operands);
	tsr_attr_set_ints(b->module, result->op, TSR_ATTR_SLICE_SIZES, rank, sizes);
	return result;
}

struct tsr_value *tsr_make_update(struct tsr_builder *b, struct tsr_value *x,
				  struct tsr_value *update, struct tsr_value *const *starts)
{
	struct tsr_value *operands[2 + TSR_IR_MAX_RANK] = { x, update };

	fill_starts(b, operands + 2, x->type->rank, starts);
	return tsr_build(b, TSR_OP_DYNAMIC_UPDATE_SLICE, x->type, 2 + x->type->rank, operands);
}

struct tsr_value *tsr_make_reduce(struct tsr_builder *b, enum tsr_opcode code, struct tsr_value *x,
				  struct tsr_value *start, uint32_t axes)
{
	struct tsr_dims list = tsr_dims_in(axes), dims = { 0 };
	struct tsr_value *args, *combined;
	struct tsr_builder body;
	struct tsr_op *op;

	for (int i = 0; i < x->type->rank; i++)
		if (!(axes >> i & 1))
			tsr_dims_add(&dims, x->type->dims[i]);
	op = tsr_build_op(b, TSR_OP_REDUCE, 2, 1, 1);
	op->operands[0] = x;
	op->operands[1] = start;
	op->results->type = tsr_make_type(b, x->type->element, &dims);
	tsr_make_attr(b, op, TSR_ATTR_DIMENSIONS, &list);

	body = tsr_build_region(b, op->regions, 2);
	args = op->regions->args;
	args[0].type = start->type;
	args[1].type = start->type;
	combined = tsr_make_binary(&body, code, &args[0], &args[1]);
	tsr_build_return(&body, 1, &combined);
	return op->results;
}

struct tsr_value *tsr_make_sum(struct tsr_builder *b, struct tsr_value *x, uint32_t axes)
{
	if (!axes)
		return x;
	return tsr_make_reduce(b, TSR_OP_ADD, x, tsr_make_scalar(b, x->type->element, 0), axes);
}

struct tsr_value *tsr_make_dot(struct tsr_builder *b, int batch, struct tsr_value *x, int x_axis,
			       struct tsr_value *y, int y_axis)
{
	struct tsr_dims batches = tsr_dims_in(tsr_first_dims(batch)), dims = { 0 };
	struct tsr_op *op;

	for (int i = 0; i < x->type->rank; i++)
		if (i != x_axis)
			tsr_dims_add(&dims, x->type->dims[i]);
	for (int i = batch; i < y->type->rank; i++)
		if (i != y_axis)
			tsr_dims_add(&dims, y->type->dims[i]);
	op = reshaping(b, TSR_OP_DOT_GENERAL, x, y, &dims);
	tsr_make_attr(b, op, TSR_ATTR_LHS_BATCHING_DIMENSIONS, &batches);
	tsr_make_attr(b, op, TSR_ATTR_RHS_BATCHING_DIMENSIONS, &batches);
	tsr_attr_set_ints(b->module, op, TSR_ATTR_LHS_CONTRACTING_DIMENSIONS, 1,
			  &(int64_t){ x_axis });
	tsr_attr_set_ints(b->module, op, TSR_ATTR_RHS_CONTRACTING_DIMENSIONS, 1,
			  &(int64_t){ y_axis });
	return op->results;
}

/* Gives a region of the loop @op its arguments, and lists them in @values. */
static struct tsr_builder loop_region(struct tsr_builder *b, struct tsr_op *op, int index,
				      struct tsr_value **values)
{
	struct tsr_builder inner = tsr_build_region(b, &op->regions[index], op->operand_count);

	for (int i = 0; i < op->operand_count; i++) {
		values[i] = &op->regions[index].args[i];
		values[i]->type = op->operands[i]->type;
	}
	return inner;
}

void tsr_make_loop(struct tsr_builder *b, int64_t trips, int count, struct tsr_value **state,
		   tsr_loop_step *step, void *context)
{
	struct tsr_value **values = TSR_SCRATCH(b->module, struct tsr_value *, count + 1), *more;
	struct tsr_value *first = tsr_make_scalar(b, TSR_S64, 0);
	struct tsr_op *op = tsr_build_op(b, TSR_OP_WHILE, count + 1, count + 1, 2);
	struct tsr_builder inner;

	for (int i = 0; i <= count; i++) {
		op->operands[i] = i < count ? state[i] : first;
		op->results[i].type = op->operands[i]->type;
	}
	inner = loop_region(b, op, 0, values);
	more = tsr_make_compare(&inner, TSR_DIR_LT, values[count],
				tsr_make_bits(&inner, first->type, trips));
	tsr_build_return(&inner, 1, &more);

	inner = loop_region(b, op, 1, values);
	step(&inner, values[count], values, context);
	values[count] = tsr_make_binary(&inner, TSR_OP_ADD, values[count],
					tsr_make_bits(&inner, first->type, 1));
	tsr_build_return(&inner, count + 1, values);
	for (int i = 0; i < count; i++)
		state[i] = &op->results[i];
}

bool tsr_become_all(struct tsr_op *op, struct tsr_value *const *values)
{
	for (int i = 0; i < op->result_count; i++)
		tsr_value_replace(&op->results[i], values[i]);
	return true;
}
