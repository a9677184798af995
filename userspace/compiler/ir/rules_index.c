// SPDX-License-Identifier: MIT
/* Type rules of gather and scatter, which describe their indices alike. */
#include "compiler/ir/rules_body.h"

struct index_keys {
	enum tsr_attr_key window, collapsed, batching, index_batching, map;
};

struct indexing {
	uint32_t window; /* the dimensions of the gathered tensor that run over a slice */
	uint32_t dropped; /* the dimensions of the operand that have none there */
	int rank; /* of the gathered tensor */
	int vector_axis;
};

static void expect_sorted(struct tsr_check *c, enum tsr_attr_key key)
{
	struct tsr_ints list = tsr_attr_ints(c->op, key);

	for (int i = 1; i < list.count; i++)
		REQUIRE(c, list.at[i - 1] < list.at[i], "%s is not sorted",
			tsr_attr_table[key].name);
}

static void check_batching(struct tsr_check *c, const struct index_keys *keys,
			   const struct tsr_ir_type *indices, int vector_axis)
{
	const struct tsr_ir_type *operand = operand_type(c, 0);
	struct tsr_ints ours = tsr_attr_ints(c->op, keys->batching);
	const int64_t *theirs = tsr_expect_list(c, keys->index_batching, ours.count, 0);
	uint32_t seen = 1U << vector_axis;

	tsr_expect_axes(c, keys->index_batching, indices->rank, &seen);
	for (int i = 0; i < ours.count; i++)
		REQUIRE(c, operand->dims[ours.at[i]] == indices->dims[theirs[i]],
			"batching dimension %" PRId64 " of %s differs from dimension %" PRId64
			" of %s",
			ours.at[i], type_text(c, operand), theirs[i], type_text(c, indices));
}

static struct indexing check_indexing(struct tsr_check *c, const struct index_keys *keys, int index)
{
	const struct tsr_ir_type *operand = operand_type(c, 0), *indices = operand_type(c, index);
	int axis = tsr_expect_axis(c, TSR_ATTR_INDEX_VECTOR_DIM, indices->rank + 1);
	int64_t width = axis < indices->rank ? indices->dims[axis] : 1;
	struct indexing found = { .vector_axis = axis };
	uint32_t mapped;
	int windows;

	tsr_expect_class(c, index, TSR_TRAIT_INT);
	tsr_expect_axes(c, keys->batching, operand->rank, &found.dropped);
	mapped = found.dropped;
	tsr_expect_axes(c, keys->collapsed, operand->rank, &found.dropped);
	REQUIRE(c, tsr_expect_axes(c, keys->map, operand->rank, &mapped).count == width,
		"%s should have %" PRId64 " numbers, as an index does",
		tsr_attr_table[keys->map].name, width);
	check_batching(c, keys, indices, axis);

	windows = operand->rank - __builtin_popcount(found.dropped);
	found.rank = windows + indices->rank - (axis < indices->rank);
	REQUIRE(c, found.rank <= TSR_IR_MAX_RANK, "the slices have more than %d dimensions",
		TSR_IR_MAX_RANK);
	tsr_expect_list(c, keys->window, windows, 0);
	tsr_expect_axes(c, keys->window, found.rank, &found.window);
	expect_sorted(c, keys->window);
	return found;
}

/* The dimensions of what is gathered with slices of @sizes. */
static void gathered_dims(const struct indexing *indexing, const struct tsr_ir_type *indices,
			  const int64_t *sizes, int64_t *dims)
{
	for (int i = 0, slice = 0, batch = 0; i < indexing->rank; i++) {
		if (indexing->window >> i & 1) {
			while (indexing->dropped >> slice & 1)
				slice++;
			dims[i] = sizes[slice++];
		} else {
			batch += batch == indexing->vector_axis;
			dims[i] = indices->dims[batch++];
		}
	}
}

void tsr_check_gather(struct tsr_check *c)
{
	static const struct index_keys keys = {
		TSR_ATTR_OFFSET_DIMS,		TSR_ATTR_COLLAPSED_SLICE_DIMS,
		TSR_ATTR_OPERAND_BATCHING_DIMS, TSR_ATTR_START_INDICES_BATCHING_DIMS,
		TSR_ATTR_START_INDEX_MAP,
	};
	const struct tsr_ir_type *operand = operand_type(c, 0);
	const int64_t *sizes = tsr_expect_list(c, TSR_ATTR_SLICE_SIZES, operand->rank, 0);
	struct indexing indexing = check_indexing(c, &keys, 1);
	int64_t dims[TSR_IR_MAX_RANK];

	for (int i = 0; i < operand->rank; i++)
		REQUIRE(c,
			sizes[i] <= operand->dims[i] &&
				(sizes[i] <= 1 || !(indexing.dropped >> i & 1)),
			"the slice size %" PRId64 " is too large for dimension %d of %s", sizes[i],
			i, type_text(c, operand));
	gathered_dims(&indexing, operand_type(c, 1), sizes, dims);
	tsr_expect_shape(c, 0, operand->element, indexing.rank, dims);
}

void tsr_check_scatter(struct tsr_check *c)
{
	static const struct index_keys keys = {
		TSR_ATTR_UPDATE_WINDOW_DIMS,	       TSR_ATTR_INSERTED_WINDOW_DIMS,
		TSR_ATTR_INPUT_BATCHING_DIMS,	       TSR_ATTR_SCATTER_INDICES_BATCHING_DIMS,
		TSR_ATTR_SCATTER_DIMS_TO_OPERAND_DIMS,
	};
	const struct tsr_ir_type *input = operand_type(c, 0), *updates;
	int count = c->op->result_count;
	int64_t dims[TSR_IR_MAX_RANK] = { 0 };
	struct indexing indexing;

	REQUIRE(c, count, "it has no results");
	tsr_expect_count(c, "operands", c->op->operand_count, 2 * count + 1);
	tsr_expect_same_dims(c, 0, count);
	indexing = check_indexing(c, &keys, count);

	updates = operand_type(c, count + 1);
	tsr_expect_count(c, "dimensions of the updates", updates->rank, indexing.rank);
	gathered_dims(&indexing, operand_type(c, count), input->dims, dims);
	for (int i = 0; i < updates->rank; i++)
		if ((indexing.window >> i & 1) && updates->dims[i] < dims[i])
			dims[i] = updates->dims[i];
	for (int i = 0; i < count; i++)
		tsr_expect_operand(c, count + 1 + i,
				   tsr_tensor_type(c->module, operand_type(c, i)->element,
						   indexing.rank, dims));
	tsr_expect_reducer(c, c->op->regions, count, input->rank, input->dims);
}
