// SPDX-License-Identifier: MIT
/* Type rules of the operations whose regions compute on scalars, and of windows. */
#include "compiler/ir/rules_body.h"

#include "compiler/ir/build.h"

void tsr_expect_same_dims(struct tsr_check *c, int first, int count)
{
	for (int i = first + 1; i < first + count; i++)
		tsr_expect_operand(
			c, i,
			tsr_retype(c->module, operand_type(c, first), operand_type(c, i)->element));
}

static void expect_arg(struct tsr_check *c, const struct tsr_region *region, int index,
		       enum tsr_type element)
{
	tsr_expect_type(c, "the region's argument", index, region->args[index].type,
			scalar_type(c, element));
}

static void expect_returned(struct tsr_check *c, const struct tsr_region *region, int index,
			    enum tsr_type element)
{
	tsr_expect_type(c, "the region's result", index, region->last->operands[index]->type,
			scalar_type(c, element));
}

static void expect_counts(struct tsr_check *c, const struct tsr_region *region, int args,
			  int results)
{
	tsr_expect_count(c, "the region's arguments", region->arg_count, args);
	tsr_expect_count(c, "the region's results", region->last->operand_count, results);
}

bool tsr_is_promotable(enum tsr_type from, enum tsr_type to)
{
	unsigned int both = tsr_element_class(from) | tsr_element_class(to);

	return tsr_type_is_valid(to) &&
	       (both == tsr_element_class(from) || both == TSR_TRAIT_INT) &&
	       tsr_types[from].bits <= tsr_types[to].bits;
}

void tsr_expect_reducer(struct tsr_check *c, const struct tsr_region *region, int count, int rank,
			const int64_t *dims)
{
	expect_counts(c, region, 2 * count, count);
	for (int i = 0; i < count; i++) {
		enum tsr_type element = region->args[i].type->element;

		if (!tsr_is_promotable(operand_type(c, i)->element, element))
			element = operand_type(c, i)->element;
		expect_arg(c, region, i, element);
		expect_arg(c, region, count + i, element);
		expect_returned(c, region, i, element);
		tsr_expect_shape(c, i, element, rank, dims);
	}
}

static void expect_comparator(struct tsr_check *c, const struct tsr_region *region, int count)
{
	expect_counts(c, region, 2 * count, 1);
	for (int i = 0; i < 2 * count; i++)
		expect_arg(c, region, i, operand_type(c, i / 2)->element);
	expect_returned(c, region, 0, TSR_PRED);
}

static int expect_inputs_and_inits(struct tsr_check *c)
{
	int count = c->op->result_count;

	tsr_expect_count(c, "operands", c->op->operand_count, 2 * count);
	tsr_expect_same_dims(c, 0, count);
	for (int i = 0; i < count; i++)
		tsr_expect_operand(c, count + i, scalar_type(c, operand_type(c, i)->element));
	return count;
}

void tsr_check_reduce(struct tsr_check *c)
{
	const struct tsr_ir_type *input = operand_type(c, 0);
	int count = expect_inputs_and_inits(c), rank = 0;
	int64_t dims[TSR_IR_MAX_RANK];
	uint32_t reduced = 0;

	tsr_expect_axes(c, TSR_ATTR_DIMENSIONS, input->rank, &reduced);
	for (int i = 0; i < input->rank; i++)
		if (!(reduced >> i & 1))
			dims[rank++] = input->dims[i];
	tsr_expect_reducer(c, c->op->regions, count, rank, dims);
}

int64_t tsr_window_count(struct tsr_check *c, int64_t padded, int64_t window, int64_t dilation,
			 int64_t stride)
{
	int64_t span = tsr_padded_size(c, window, dilation - 1, 0, 0);

	return padded <= 0 || span > padded ? 0 : (padded - span) / stride + 1;
}

/* How many windows fit along each dimension of operand 0. */
static void count_windows(struct tsr_check *c, bool dilated, int64_t *dims)
{
	const struct tsr_ir_type *input = operand_type(c, 0);
	int rank = input->rank;
	const int64_t *window = tsr_expect_list(c, TSR_ATTR_WINDOW_DIMENSIONS, rank, 1);
	const int64_t *stride = tsr_default_list(c, TSR_ATTR_WINDOW_STRIDES, rank, 1, 1);
	const int64_t *pad =
		tsr_default_list(c, TSR_ATTR_PADDING, 2 * rank, -TSR_IR_MAX_ELEMENTS, 0);
	const int64_t *base =
		dilated ? tsr_default_list(c, TSR_ATTR_BASE_DILATIONS, rank, 1, 1) : NULL;
	const int64_t *inner =
		dilated ? tsr_default_list(c, TSR_ATTR_WINDOW_DILATIONS, rank, 1, 1) : NULL;

	for (int i = 0; i < rank; i++, pad += 2) {
		int64_t padded =
			tsr_padded_size(c, input->dims[i], base ? base[i] - 1 : 0, pad[0], pad[1]);

		dims[i] = tsr_window_count(c, padded, window[i], inner ? inner[i] : 1, stride[i]);
	}
}

void tsr_check_reduce_window(struct tsr_check *c)
{
	int count = expect_inputs_and_inits(c);
	int64_t dims[TSR_IR_MAX_RANK];

	count_windows(c, true, dims);
	tsr_expect_reducer(c, c->op->regions, count, operand_type(c, 0)->rank, dims);
}

void tsr_check_select_and_scatter(struct tsr_check *c)
{
	const struct tsr_ir_type *input = operand_type(c, 0);
	int64_t dims[TSR_IR_MAX_RANK];

	count_windows(c, false, dims);
	tsr_expect_operand(c, 1, tsr_tensor_type(c->module, input->element, input->rank, dims));
	tsr_expect_operand(c, 2, scalar_type(c, input->element));
	expect_comparator(c, &c->op->regions[0], 1);
	tsr_expect_reducer(c, &c->op->regions[1], 1, input->rank, input->dims);
}

void tsr_check_sort(struct tsr_check *c)
{
	const struct tsr_attr *given = tsr_attr_find(c->op, TSR_ATTR_DIMENSION);
	int count = c->op->operand_count, rank = operand_type(c, 0)->rank;
	int64_t axis = given ? given->integer : -1;

	if (axis < 0 && axis >= -rank)
		tsr_attr_set_int(c->module, c->op, TSR_ATTR_DIMENSION, axis + rank);
	tsr_expect_axis(c, TSR_ATTR_DIMENSION, rank);
	tsr_expect_count(c, "results", c->op->result_count, count);
	tsr_expect_same_dims(c, 0, count);
	for (int i = 0; i < count; i++)
		tsr_expect_result(c, i, operand_type(c, i));
	expect_comparator(c, c->op->regions, count);
}

void tsr_check_map(struct tsr_check *c)
{
	const struct tsr_ir_type *input = operand_type(c, 0);
	const int64_t *axes = tsr_expect_list(c, TSR_ATTR_DIMENSIONS, input->rank, 0);
	enum tsr_type element = result_type(c, 0)->element;
	int count = c->op->operand_count;

	for (int i = 0; i < input->rank; i++)
		REQUIRE(c, axes[i] == i, "dimensions should list all dimensions, in order");
	tsr_expect_same_dims(c, 0, count);
	expect_counts(c, c->op->regions, count, 1);
	for (int i = 0; i < count; i++)
		expect_arg(c, c->op->regions, i, operand_type(c, i)->element);
	expect_returned(c, c->op->regions, 0, element);
	tsr_expect_shape(c, 0, element, input->rank, input->dims);
}
