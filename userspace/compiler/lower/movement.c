// SPDX-License-Identifier: MIT
/* Operations that make or move elements. */
#include "compiler/lower/movement.h"

#include "compiler/ir/element.h"

#define MAX_INDICES 16 /* on a view that is to take more */
#define MAX_SEARCHED 64 /* operations, for where an update comes from */
#define SMALL_FILL 4096 /* elements: below this, one fill is cheaper than one for each border */

/* Without optimisation each operation stands alone, which is what the views are tested against. */
static void bind_view(struct tsr_lowering *l, const struct tsr_op *op, struct tsr_view view)
{
	if (!l->optimize) {
		struct tsr_view copy = tsr_lower_tensor(l, op->results[0].type, NULL);

		tsr_plan_copy(l->plan, copy, view);
		view = copy;
	}
	tsr_lower_bind(l, &op->results[0], view);
}

void tsr_lower_constant(struct tsr_lowering *l, const struct tsr_op *op)
{
	const struct tsr_literal *literal = tsr_value_literal(&op->results[0]);
	struct tsr_view view = tsr_lower_literal(l, literal), imaginary;
	struct tsr_isa_dim *dims;

	if (tsr_types[literal->type->element].kind != TSR_KIND_COMPLEX) {
		tsr_lower_bind(l, &op->results[0], view);
		return;
	}

	/* The two parts alternate. */
	dims = tsr_view_edit(l->module, &view);
	for (int d = 0; d < view.rank; d++)
		dims[d].stride *= 2;
	imaginary = view;
	imaginary.offset++;
	tsr_lower_bind_complex(l, &op->results[0], view, imaginary);
}

void tsr_lower_iota_op(struct tsr_lowering *l, const struct tsr_op *op)
{
	const struct tsr_ir_type *type = op->results[0].type;
	int dim = tsr_attr_int(op, TSR_ATTR_IOTA_DIMENSION);
	enum tsr_type counter = type->dims[dim] > INT32_MAX ? TSR_S64 : TSR_S32;
	struct tsr_view view;

	if (tsr_types[type->element].kind != TSR_KIND_FLOAT &&
	    tsr_types[type->element].bits >= tsr_types[counter].bits)
		counter = type->element;
	view = tsr_lower_iota(l, tsr_memory_type(counter), type->rank, type->dims, dim);
	bind_view(l, op, tsr_lower_converted(l, view, counter, type->element));
}

void tsr_lower_broadcast(struct tsr_lowering *l, const struct tsr_op *op)
{
	struct tsr_ints targets = tsr_attr_ints(op, TSR_ATTR_BROADCAST_DIMENSIONS);
	const struct tsr_ir_type *type = op->results[0].type;
	struct tsr_view view = tsr_operand_view(l, op, 0);
	int from[TSR_IR_MAX_RANK];

	for (int d = 0; d < type->rank; d++)
		from[d] = TSR_NEW_DIM;
	for (int d = 0; d < view.rank; d++)
		if (view.dims[d].size > 1)
			from[targets.at[d]] = d;
	bind_view(l, op, tsr_view_arrange(l->module, view, type->rank, from, type->dims));
}

void tsr_lower_transpose(struct tsr_lowering *l, const struct tsr_op *op)
{
	struct tsr_ints permutation = tsr_attr_ints(op, TSR_ATTR_PERMUTATION);
	int from[TSR_IR_MAX_RANK];

	for (int d = 0; d < permutation.count; d++)
		from[d] = permutation.at[d];
	bind_view(l, op,
		  tsr_view_arrange(l->module, tsr_operand_view(l, op, 0), permutation.count, from,
				   NULL));
}

void tsr_lower_reshape(struct tsr_lowering *l, const struct tsr_op *op)
{
	const struct tsr_ir_type *type = op->results[0].type;

	bind_view(l, op, tsr_lower_reshaped(l, tsr_operand_view(l, op, 0), type->rank, type->dims));
}

void tsr_lower_reverse(struct tsr_lowering *l, const struct tsr_op *op)
{
	struct tsr_ints dims = tsr_attr_ints(op, TSR_ATTR_DIMENSIONS);
	struct tsr_view view = tsr_operand_view(l, op, 0);

	for (int i = 0; i < dims.count; i++) {
		int64_t size = view.dims[dims.at[i]].size;

		view = tsr_view_slice(l->module, view, dims.at[i], size - 1, size, -1);
	}
	bind_view(l, op, view);
}

void tsr_lower_slice(struct tsr_lowering *l, const struct tsr_op *op)
{
	struct tsr_ints starts = tsr_attr_ints(op, TSR_ATTR_START_INDICES);
	struct tsr_ints steps = tsr_attr_ints(op, TSR_ATTR_STRIDES);
	const int64_t *sizes = op->results[0].type->dims;
	struct tsr_view view = tsr_operand_view(l, op, 0);

	for (int d = 0; d < view.rank; d++)
		if (sizes[d] != view.dims[d].size)
			view = tsr_view_slice(l->module, view, d, starts.at[d], sizes[d],
					      steps.at[d]);
	bind_view(l, op, view);
}

static int64_t clamp_literal(const struct tsr_literal *literal, int64_t limit)
{
	int64_t start = tsr_literal_int(literal, 0);

	if (start < 0)
		return tsr_types[literal->type->element].kind == TSR_KIND_SIGNED ? 0 : limit;
	return start < limit ? start : limit;
}

/* The part of @view, of @sizes, that starts at the clamped indices @starts. */
static struct tsr_view dynamic_window(struct tsr_lowering *l, struct tsr_view view,
				      struct tsr_value *const *starts, const int64_t *sizes)
{
	for (int d = 0; d < view.rank; d++) {
		const struct tsr_literal *literal = tsr_value_literal(starts[d]);
		int64_t limit = view.dims[d].size - sizes[d];

		if (!limit)
			continue;
		if (!literal && view.dims[d].stride)
			tsr_view_add_index(l->module, &view, tsr_lower_index(l, starts[d]), limit,
					   view.dims[d].stride);
		view = tsr_view_slice(l->module, view, d,
				      literal ? clamp_literal(literal, limit) : 0, sizes[d], 1);
	}
	return view;
}

/* An iota has no memory to index, so each index is added to its values instead. */
static struct tsr_view add_indices(struct tsr_lowering *l, struct tsr_view iota,
				   enum tsr_type element)
{
	const struct tsr_view indexed = iota;
	struct tsr_view output;
	struct tsr_node *sum;
	struct tsr_step *step;
	int64_t sizes[TSR_VIEW_MAX_RANK];

	iota.indices = NULL;
	step = tsr_lower_start_loop(l, 1, &iota, &sum, iota.type, &output);
	tsr_view_sizes(&output, sizes);
	tsr_for_each_index(index, &indexed) {
		struct tsr_node *node = tsr_step_read(
			l->plan, step, tsr_view_splat(l->module, index->view, output.rank, sizes));
		bool is_signed = node->type == TSR_ISA_S32 || node->type == TSR_ISA_S64;

		node = tsr_scalar_convert(l->plan, node, is_signed ? TSR_S64 : TSR_U64);
		node = tsr_scalar_with(l->plan, TSR_VOP_MAX, node, 0);
		node = tsr_scalar_with(l->plan, TSR_VOP_MIN, node, index->limit);
		node = tsr_scalar_with(l->plan, TSR_VOP_MUL, node, index->stride);
		sum = tsr_scalar_binary(l->plan, TSR_VOP_ADD, sum,
					tsr_scalar_convert(l->plan, node, element));
	}
	tsr_step_add_output(l->plan, step, output, sum);
	return tsr_lower_spread(l, output, &iota);
}

struct tsr_view tsr_lower_window(struct tsr_lowering *l, struct tsr_view view,
				 struct tsr_value *const *starts, const int64_t *sizes,
				 enum tsr_type element)
{
	int indices = 0;

	tsr_for_each_index(index, &view)
		indices++;
	if (indices > MAX_INDICES)
		view = tsr_lower_copy(l, view, view.type);
	view = dynamic_window(l, view, starts, sizes);
	if (view.indices && view.array->kind == TSR_ARRAY_IOTA)
		view = add_indices(l, view, element);
	return view;
}

void tsr_lower_dynamic_slice(struct tsr_lowering *l, const struct tsr_op *op)
{
	const struct tsr_ir_type *type = op->results[0].type;

	bind_view(l, op,
		  tsr_lower_window(l, tsr_operand_view(l, op, 0), op->operands + 1, type->dims,
				   type->element));
}

struct tsr_view tsr_lower_plain(struct tsr_lowering *l, struct tsr_view view, enum tsr_type element)
{
	int64_t sizes[TSR_VIEW_MAX_RANK];
	struct tsr_view dense;
	bool plain;

	tsr_view_sizes(&view, sizes);
	dense = tsr_plan_tensor(l->plan, tsr_memory_type(element), view.rank, sizes, NULL);
	plain = view.type == dense.type && view.array->kind != TSR_ARRAY_IOTA;
	for (int d = 0; d < view.rank; d++)
		plain &= view.dims[d].size == 1 || view.dims[d].stride == dense.dims[d].stride;
	if (plain)
		return view;
	tsr_plan_copy(l->plan, dense, view);
	return dense;
}

/* Whether @value is made of a slice of @whole, by steps that could all fuse with its user. */
static bool reads_part_of(const struct tsr_value *value, const struct tsr_value *whole, int *budget)
{
	const struct tsr_op *op = value->op;

	if (!op || --*budget < 0)
		return false;
	if (op->code == TSR_OP_SLICE && op->operands[0] == whole)
		return true;
	for (int i = 0; tsr_op_is(op, TSR_TRAIT_EACH) && i < op->operand_count; i++)
		if (reads_part_of(op->operands[i], whole, budget))
			return true;
	return false;
}

/*
 * An update in place must wait until all of the old tensor has been read, and so be stored first.
 * Where it is most of the tensor, it is better to write it to a new one, and copy the rest there.
 */
static bool is_mostly_rewritten(const struct tsr_op *op)
{
	int budget = MAX_SEARCHED;

	for (int i = 2; i < op->operand_count; i++)
		if (!tsr_value_literal(op->operands[i]))
			return false;
	return op->results->type->count > SMALL_FILL &&
	       op->operands[1]->type->count > op->results->type->count / 4 * 3 &&
	       reads_part_of(op->operands[1], op->operands[0], &budget);
}

/* Copies all of the operand to @result but the window, and returns that part of @result. */
static struct tsr_view copy_around(struct tsr_lowering *l, const struct tsr_op *op,
				   struct tsr_view result)
{
	struct tsr_view old = tsr_operand_view(l, op, 0);

	for (int d = 0; d < result.rank; d++) {
		int64_t size = result.dims[d].size, count = op->operands[1]->type->dims[d];
		int64_t low = clamp_literal(tsr_value_literal(op->operands[2 + d]), size - count);
		const int64_t sides[2][2] = { { 0, low }, { low + count, size - low - count } };

		for (int i = 0; i < 2; i++)
			if (sides[i][1])
				tsr_plan_copy(l->plan,
					      tsr_view_slice(l->module, result, d, sides[i][0],
							     sides[i][1], 1),
					      tsr_view_slice(l->module, old, d, sides[i][0],
							     sides[i][1], 1));
		result = tsr_view_slice(l->module, result, d, low, count, 1);
		old = tsr_view_slice(l->module, old, d, low, count, 1);
	}
	return result;
}

void tsr_lower_dynamic_update_slice(struct tsr_lowering *l, const struct tsr_op *op)
{
	const struct tsr_ir_type *update = op->operands[1]->type;
	struct tsr_view result, window;

	if (!update->count || update == op->results[0].type) {
		bind_view(l, op, tsr_operand_view(l, op, update->count != 0));
		return;
	}
	if (l->optimize && is_mostly_rewritten(op)) {
		result = tsr_operand_view(l, op, 0);
		result = tsr_lower_tensor_like(l, &result, tsr_memory_type(update->element));
		window = copy_around(l, op, result);
	} else {
		result = tsr_lower_take(l, op->operands[0]);
		window = dynamic_window(l, result, op->operands + 2, update->dims);
	}
	tsr_plan_copy(l->plan, window, tsr_operand_view(l, op, 1));
	tsr_lower_bind(l, &op->results[0], result);
}

void tsr_lower_concatenate(struct tsr_lowering *l, const struct tsr_op *op)
{
	int dim = tsr_attr_int(op, TSR_ATTR_DIMENSION), order[TSR_IR_MAX_RANK];
	struct tsr_view first = tsr_operand_view(l, op, 0), result;
	const struct tsr_ir_type *type = op->results[0].type;
	int64_t start = 0;

	/* Parts that were interleaved would be written one element at a time. */
	if (!l->optimize || dim != type->rank - 1 ||
	    !tsr_lower_order_for(type->rank, type->dims, TSR_NARROW, order))
		tsr_lower_order_of(&first, order);
	result = tsr_lower_tensor(l, type, order);
	for (int i = 0; i < op->operand_count; i++) {
		int64_t size = op->operands[i]->type->dims[dim];

		if (size)
			tsr_plan_copy(l->plan,
				      tsr_view_slice(l->module, result, dim, start, size, 1),
				      tsr_operand_view(l, op, i));
		start += size;
	}
	tsr_lower_bind(l, &op->results[0], result);
}

/* Cuts off what negative padding removes. Returns false if that is everything. */
static bool crop(struct tsr_lowering *l, struct tsr_view *view, int dim,
		 struct tsr_padding *padding)
{
	__int128 low = padding->low, step = padding->step;
	__int128 first = low < 0 ? (step - 1 - low) / step : 0;
	__int128 end = low < padding->size ? (padding->size - 1 - low) / step + 1 : 0;

	if (end > view->dims[dim].size)
		end = view->dims[dim].size;
	if (first >= end)
		return false;
	*view = tsr_view_slice(l->module, *view, dim, (int64_t)first, (int64_t)(end - first), 1);
	padding->low = (int64_t)(low + first * step);
	if (end - first == 1)
		padding->step = 1;
	return true;
}

static void fill_with(struct tsr_lowering *l, struct tsr_view view, struct tsr_view fill)
{
	int64_t sizes[TSR_VIEW_MAX_RANK];

	tsr_view_sizes(&view, sizes);
	if (tsr_view_count(&view))
		tsr_plan_copy(l->plan, view, tsr_view_splat(l->module, fill, view.rank, sizes));
}

/* Fills all of @result but the place for @view, or more if that is simpler, and returns the place. */
static struct tsr_view fill_around(struct tsr_lowering *l, struct tsr_view result,
				   const struct tsr_view *view, struct tsr_view fill,
				   const struct tsr_padding *padding)
{
	bool borders = tsr_view_count(&result) > SMALL_FILL;

	for (int d = 0; d < result.rank; d++)
		borders &= padding[d].step == 1;
	if (!borders) {
		result.array->layered = true;
		fill_with(l, result, fill);
	}
	for (int d = 0; d < result.rank; d++) {
		int64_t low = padding[d].low, count = view->dims[d].size, end = low + count;

		if (borders) {
			fill_with(l, tsr_view_slice(l->module, result, d, 0, low, 1), fill);
			fill_with(
				l,
				tsr_view_slice(l->module, result, d, end, padding[d].size - end, 1),
				fill);
		}
		result = tsr_view_slice(l->module, result, d, low, count, padding[d].step);
	}
	return result;
}

struct tsr_view tsr_lower_padded(struct tsr_lowering *l, struct tsr_view view, struct tsr_view fill,
				 const struct tsr_padding *padding, const int *order)
{
	struct tsr_padding cropped[TSR_IR_MAX_RANK] = { 0 };
	int64_t sizes[TSR_IR_MAX_RANK] = { 0 };
	struct tsr_view result;
	bool grows = false;

	for (int d = 0; d < view.rank; d++) {
		cropped[d] = padding[d];
		sizes[d] = padding[d].size;
	}
	for (int d = 0; d < view.rank; d++) {
		if (!view.array || !crop(l, &view, d, &cropped[d]))
			return tsr_view_splat(l->module, fill, view.rank, sizes);
		grows |= view.dims[d].size != sizes[d];
	}
	if (!grows)
		return view;
	result = tsr_plan_tensor(l->plan, fill.type, view.rank, sizes, order);
	tsr_plan_copy(l->plan, fill_around(l, result, &view, fill, cropped), view);
	return result;
}

void tsr_lower_pad(struct tsr_lowering *l, const struct tsr_op *op)
{
	struct tsr_ints low = tsr_attr_ints(op, TSR_ATTR_EDGE_PADDING_LOW);
	struct tsr_ints interior = tsr_attr_ints(op, TSR_ATTR_INTERIOR_PADDING);
	const struct tsr_ir_type *type = op->results[0].type;
	struct tsr_view fill = tsr_lower_exact(l, tsr_operand_view(l, op, 1), type->element);
	struct tsr_view view = tsr_operand_view(l, op, 0);
	struct tsr_padding padding[TSR_IR_MAX_RANK];
	int order[TSR_IR_MAX_RANK];

	tsr_lower_order_of(&view, order);
	for (int d = 0; d < view.rank; d++)
		padding[d] = (struct tsr_padding){ low.at[d],
						   view.dims[d].size > 1 ? interior.at[d] + 1 : 1,
						   type->dims[d] };
	tsr_lower_bind(l, &op->results[0], tsr_lower_padded(l, view, fill, padding, order));
}

int64_t tsr_window_reach(struct tsr_lowering *l, const struct tsr_window *window)
{
	__int128 reach = (__int128)(window->count - 1) * window->stride +
			 (__int128)(window->size - 1) * window->dilation + 1;

	if (reach > TSR_IR_MAX_ELEMENTS)
		tsr_raise_at(l->module, &l->plan->location, TSR_LIMIT,
			     "the padded input has more than 2^48 elements, which is the limit");
	return (int64_t)reach;
}
