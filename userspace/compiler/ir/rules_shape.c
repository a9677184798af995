// SPDX-License-Identifier: MIT
/* Type rules of the operations that make elements or move them. */
#include <string.h>

#include "compiler/ir/rules.h"

static void copy_dims(int64_t *dims, const struct tsr_ir_type *type)
{
	memcpy(dims, type->dims, type->rank * sizeof(*dims));
}

static void expect_same_elements(struct tsr_check *c)
{
	tsr_expect_result(c, 0,
			  tsr_retype(c->module, result_type(c, 0), operand_type(c, 0)->element));
}

void tsr_check_constant(struct tsr_check *c)
{
	tsr_expect_result(c, 0, tsr_expect_attr(c, TSR_ATTR_VALUE)->literal->type);
}

void tsr_check_iota(struct tsr_check *c)
{
	tsr_expect_axis(c, TSR_ATTR_IOTA_DIMENSION, result_type(c, 0)->rank);
	REQUIRE(c, result_type(c, 0)->element != TSR_PRED, "it cannot count in booleans");
}

void tsr_check_device_id(struct tsr_check *c)
{
	tsr_expect_result(c, 0, scalar_type(c, TSR_U32));
}

void tsr_check_get_dimension_size(struct tsr_check *c)
{
	int axis = tsr_expect_axis(c, TSR_ATTR_DIMENSION, operand_type(c, 0)->rank);

	REQUIRE(c, operand_type(c, 0)->dims[axis] <= INT32_MAX, "the size does not fit in an i32");
	tsr_expect_result(c, 0, scalar_type(c, TSR_S32));
}

void tsr_check_bitcast(struct tsr_check *c)
{
	const struct tsr_ir_type *from = operand_type(c, 0), *to = result_type(c, 0);
	const struct tsr_type_info *a = &tsr_types[from->element], *b = &tsr_types[to->element];
	int64_t dims[TSR_IR_MAX_RANK + 1];
	int rank = from->rank;

	REQUIRE(c, (a->kind == TSR_KIND_COMPLEX) == (b->kind == TSR_KIND_COMPLEX),
		"it cannot cast between %s and %s", a->mlir_name, b->mlir_name);
	copy_dims(dims, from);
	if (a->bits > b->bits) {
		dims[rank++] = a->bits / b->bits;
	} else if (a->bits < b->bits) {
		REQUIRE(c, rank && dims[rank - 1] == b->bits / a->bits,
			"the last dimension of %s should be %d, to make one %s", type_text(c, from),
			b->bits / a->bits, b->mlir_name);
		rank--;
	}
	tsr_expect_shape(c, 0, to->element, rank, dims);
}

void tsr_check_broadcast_in_dim(struct tsr_check *c)
{
	const struct tsr_ir_type *from = operand_type(c, 0), *to = result_type(c, 0);
	const int64_t *axes = tsr_expect_list(c, TSR_ATTR_BROADCAST_DIMENSIONS, from->rank, 0);
	uint32_t seen = 0;

	tsr_expect_axes(c, TSR_ATTR_BROADCAST_DIMENSIONS, to->rank, &seen);
	for (int i = 0; i < from->rank; i++)
		REQUIRE(c, from->dims[i] == 1 || from->dims[i] == to->dims[axes[i]],
			"dimension %d of %s cannot become dimension %" PRId64 " of %s", i,
			type_text(c, from), axes[i], type_text(c, to));
	expect_same_elements(c);
}

void tsr_check_broadcast(struct tsr_check *c)
{
	const struct tsr_ir_type *from = operand_type(c, 0);
	struct tsr_ints sizes = tsr_attr_ints(c->op, TSR_ATTR_BROADCAST_SIZES);
	int64_t dims[2 * TSR_IR_MAX_RANK];

	tsr_expect_count(c, "dimensions", result_type(c, 0)->rank, sizes.count + from->rank);
	memcpy(dims, sizes.at, sizes.count * sizeof(*dims));
	copy_dims(dims + sizes.count, from);
	tsr_expect_shape(c, 0, from->element, sizes.count + from->rank, dims);
}

void tsr_check_concatenate(struct tsr_check *c)
{
	const struct tsr_ir_type *first = operand_type(c, 0);
	int axis = tsr_expect_axis(c, TSR_ATTR_DIMENSION, first->rank);
	int64_t dims[TSR_IR_MAX_RANK], total = 0;

	copy_dims(dims, first);
	for (int i = 0; i < c->op->operand_count && total <= TSR_IR_MAX_ELEMENTS; i++) {
		if (operand_type(c, i)->rank == first->rank)
			dims[axis] = operand_type(c, i)->dims[axis];
		tsr_expect_operand(c, i,
				   tsr_tensor_type(c->module, first->element, first->rank, dims));
		total += dims[axis];
	}
	dims[axis] = total;
	tsr_expect_shape(c, 0, first->element, first->rank, dims);
}

static void expect_within(struct tsr_check *c, const char *what, const int64_t *sizes)
{
	const struct tsr_ir_type *whole = operand_type(c, 0);

	for (int i = 0; i < whole->rank; i++)
		REQUIRE(c, sizes[i] <= whole->dims[i], "%s %" PRId64 " is past dimension %d of %s",
			what, sizes[i], i, type_text(c, whole));
}

static void expect_starts(struct tsr_check *c, int first)
{
	tsr_expect_count(c, "operands", c->op->operand_count, first + operand_type(c, 0)->rank);
	for (int i = first; i < c->op->operand_count; i++) {
		tsr_expect_class(c, i, TSR_TRAIT_INT);
		tsr_expect_operand(c, i, scalar_type(c, operand_type(c, first)->element));
	}
}

void tsr_check_dynamic_slice(struct tsr_check *c)
{
	const struct tsr_ir_type *whole = operand_type(c, 0);
	const int64_t *sizes = tsr_expect_list(c, TSR_ATTR_SLICE_SIZES, whole->rank, 0);

	expect_starts(c, 1);
	expect_within(c, "the size", sizes);
	tsr_expect_shape(c, 0, whole->element, whole->rank, sizes);
}

void tsr_check_dynamic_update_slice(struct tsr_check *c)
{
	const struct tsr_ir_type *whole = operand_type(c, 0);

	expect_starts(c, 2);
	tsr_expect_count(c, "dimensions of the update", operand_type(c, 1)->rank, whole->rank);
	tsr_expect_operand(c, 1, tsr_retype(c->module, operand_type(c, 1), whole->element));
	expect_within(c, "the update's size", operand_type(c, 1)->dims);
	tsr_expect_result(c, 0, whole);
}

void tsr_check_slice(struct tsr_check *c)
{
	const struct tsr_ir_type *whole = operand_type(c, 0);
	const int64_t *start = tsr_expect_list(c, TSR_ATTR_START_INDICES, whole->rank, 0);
	const int64_t *limit = tsr_expect_list(c, TSR_ATTR_LIMIT_INDICES, whole->rank, 0);
	const int64_t *stride = tsr_default_list(c, TSR_ATTR_STRIDES, whole->rank, 1, 1);
	int64_t dims[TSR_IR_MAX_RANK];

	expect_within(c, "the limit", limit);
	for (int i = 0; i < whole->rank; i++) {
		REQUIRE(c, start[i] <= limit[i], "the start %" PRId64 " is past the limit %" PRId64,
			start[i], limit[i]);
		dims[i] = (limit[i] - start[i] + stride[i] - 1) / stride[i];
	}
	tsr_expect_shape(c, 0, whole->element, whole->rank, dims);
}

void tsr_check_pad(struct tsr_check *c)
{
	const struct tsr_ir_type *from = operand_type(c, 0);
	const int64_t least = -TSR_IR_MAX_ELEMENTS;
	const int64_t *low = tsr_expect_list(c, TSR_ATTR_EDGE_PADDING_LOW, from->rank, least);
	const int64_t *high = tsr_expect_list(c, TSR_ATTR_EDGE_PADDING_HIGH, from->rank, least);
	const int64_t *gap = tsr_default_list(c, TSR_ATTR_INTERIOR_PADDING, from->rank, 0, 0);
	int64_t dims[TSR_IR_MAX_RANK];

	tsr_expect_operand(c, 1, scalar_type(c, from->element));
	for (int i = 0; i < from->rank; i++)
		dims[i] = tsr_padded_size(c, from->dims[i], gap[i], low[i], high[i]);
	tsr_expect_shape(c, 0, from->element, from->rank, dims);
}

void tsr_check_reshape(struct tsr_check *c)
{
	REQUIRE(c, operand_type(c, 0)->count == result_type(c, 0)->count,
		"%s and %s differ in their number of elements", type_text(c, operand_type(c, 0)),
		type_text(c, result_type(c, 0)));
	expect_same_elements(c);
}

void tsr_check_reverse(struct tsr_check *c)
{
	uint32_t seen = 0;

	tsr_expect_axes(c, TSR_ATTR_DIMENSIONS, operand_type(c, 0)->rank, &seen);
	tsr_expect_result(c, 0, operand_type(c, 0));
}

void tsr_check_transpose(struct tsr_check *c)
{
	const struct tsr_ir_type *from = operand_type(c, 0);
	const int64_t *order = tsr_expect_list(c, TSR_ATTR_PERMUTATION, from->rank, 0);
	int64_t dims[TSR_IR_MAX_RANK];
	uint32_t seen = 0;

	tsr_expect_axes(c, TSR_ATTR_PERMUTATION, from->rank, &seen);
	for (int i = 0; i < from->rank; i++)
		dims[i] = from->dims[order[i]];
	tsr_expect_shape(c, 0, from->element, from->rank, dims);
}

/* The pass that expands such an operation checks what it becomes. */
void tsr_check_tensors(struct tsr_check *c)
{
}

void tsr_check_torch_index_select(struct tsr_check *c)
{
	const struct tsr_ir_type *from = operand_type(c, 0);
	int64_t axis = tsr_attr_int(c->op, TSR_ATTR_DIM);
	int64_t batch = tsr_attr_int(c->op, TSR_ATTR_BATCH_DIMS);
	int index_rank = operand_type(c, 1)->rank;

	tsr_expect_class(c, 1, TSR_TRAIT_INT);
	REQUIRE(c, axis >= -from->rank && axis < from->rank,
		"dim is %" PRId64 ", but the rank is %d", axis, from->rank);
	REQUIRE(c,
		batch >= -index_rank && batch <= index_rank &&
			(batch < 0 ? batch + index_rank : batch) <=
				(axis < 0 ? axis + from->rank : axis),
		"batch_dims is %" PRId64 ", which is past dim or the rank of the indices", batch);
}
