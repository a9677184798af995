// SPDX-License-Identifier: MIT
/* reduce and reduce_window, as LOOP where the body is one plain operation, else REDUCE or SCAN. */
#include "compiler/lower/reduce.h"

#include <stdlib.h>

#include "compiler/lower/kernel.h"
#include "compiler/lower/movement.h"

/* A window of up to this many elements is read as that many inputs, and needs no row. */
#define MAX_UNROLLED 9

struct reduction {
	const struct tsr_op *op;
	struct tsr_lanes lanes;
	uint32_t row; /* the dimensions that are reduced, as a mask */
	struct tsr_view inputs[TSR_MAX_LANES], starts[TSR_MAX_LANES], outputs[TSR_MAX_LANES];
};

int tsr_plain_reducer(const struct tsr_op *op)
{
	const struct tsr_region *body = &op->regions[0];
	const struct tsr_op *inner = body->first;

	if (op->result_count != 1 || inner->next != body->last || inner->operand_count != 2 ||
	    body->last->operands[0] != &inner->results[0] ||
	    inner->operands[0] == inner->operands[1])
		return -1;
	for (int i = 0; i < 2; i++)
		if (inner->operands[i] != &body->args[0] && inner->operands[i] != &body->args[1])
			return -1;
	return tsr_scalar_reducer(inner->code, op->results[0].type->element);
}

static void start_reduction(struct tsr_lowering *l, const struct tsr_op *op, struct reduction *r)
{
	r->op = op;
	r->row = 0;
	tsr_lanes_find(l, op, op->result_count, &r->lanes);
	for (int i = 0; i < op->result_count; i++) {
		r->inputs[i] = tsr_operand_view(l, op, i);
		r->starts[i] = tsr_lower_exact(l, tsr_operand_view(l, op, op->result_count + i),
					       op->results[i].type->element);
	}
}

/* @view with one element along the row. */
static struct tsr_view first_in_row(struct tsr_lowering *l, struct tsr_view view, uint32_t row)
{
	struct tsr_isa_dim *dims = tsr_view_edit(l->module, &view);

	for (int d = 0; d < view.rank; d++)
		if (row >> d & 1)
			dims[d] = (struct tsr_isa_dim){ 1, 0 };
	return view;
}

static struct tsr_view repeated(struct tsr_lowering *l, struct tsr_view scalar,
				const struct tsr_view *like)
{
	int64_t sizes[TSR_VIEW_MAX_RANK];

	tsr_view_sizes(like, sizes);
	return tsr_view_splat(l->module, scalar, like->rank, sizes);
}

static void set_roles(struct tsr_step *step, uint32_t row)
{
	for (int d = 0; d < TSR_VIEW_MAX_RANK; d++)
		step->roles[d] = row >> d & 1 ? TSR_ROLE_ROW : TSR_ROLE_OUTER;
}

static bool rows_are_scattered(const struct tsr_view *view, uint32_t row)
{
	int64_t least = INT64_MAX;
	bool scattered = false;

	for (int d = 0; d < view->rank; d++) {
		int64_t stride = llabs(view->dims[d].stride);

		if (view->dims[d].size > 1 && stride && stride < least) {
			least = stride;
			scattered = !(row >> d & 1);
		}
	}
	return scattered;
}

/* Element number @index of each row. */
static struct tsr_view pick(struct tsr_view first, const struct tsr_view *view, uint32_t row,
			    int64_t index)
{
	for (int d = view->rank - 1; d >= 0; d--) {
		if (row >> d & 1) {
			first.offset += index % view->dims[d].size * view->dims[d].stride;
			index /= view->dims[d].size;
		}
	}
	return first;
}

static int64_t row_length(const struct tsr_view *view, uint32_t row)
{
	int64_t length = 1;

	for (int d = 0; d < view->rank; d++)
		if (row >> d & 1 && __builtin_mul_overflow(length, view->dims[d].size, &length))
			length = INT64_MAX;
	return length;
}

static struct tsr_node *read_element(struct tsr_lowering *l, const struct reduction *r,
				     struct tsr_view view)
{
	return tsr_scalar_loaded(l->plan, tsr_step_read(l->plan, l->plan->last, view),
				 r->op->results[0].type->element);
}

/* Small types are combined in their vector type, and rounded once. */
static void reduce_plainly(struct tsr_lowering *l, struct reduction *r, int code, int64_t unrolled)
{
	enum tsr_type element = r->op->results[0].type->element;
	struct tsr_view input = r->inputs[0], first = first_in_row(l, input, r->row);
	struct tsr_view output = tsr_lower_tensor_like(l, &first, tsr_memory_type(element));
	struct tsr_step *step = tsr_plan_add(l->plan, TSR_ISA_LOOP);
	int64_t length = row_length(&input, r->row);
	struct tsr_node *node;

	r->outputs[0] = output;
	if (length <= unrolled) {
		node = read_element(l, r, repeated(l, r->starts[0], &first));
		for (int64_t i = 0; i < length; i++)
			node = tsr_scalar_binary(
				l->plan, code, node,
				read_element(l, r, pick(first, &input, r->row, i)));
	} else {
		set_roles(step, r->row);
		step->reductions = 1;
		step->scattered_rows = rows_are_scattered(&input, r->row);
		output = tsr_lower_spread(l, output, &input);
		node = read_element(l, r, input);
		node = tsr_plan_node(l->plan, TSR_VOP_REDUCE, node->type, node, NULL, code);
		node = tsr_scalar_binary(
			l->plan, code, read_element(l, r, repeated(l, r->starts[0], &input)), node);
	}
	node = tsr_scalar_stored(l->plan, tsr_scalar_convert(l->plan, node, element), element);
	tsr_step_add_output(l->plan, step, output, node);
}

static void make_exact(struct tsr_lowering *l, struct reduction *r)
{
	for (int i = 0; i < r->lanes.own; i++)
		if (r->inputs[i].array)
			r->inputs[i] =
				tsr_lower_exact(l, r->inputs[i], r->op->results[i].type->element);
}

/* @instruction is REDUCE or SCAN. The inputs have their exact types. */
static void reduce_with_kernel(struct tsr_lowering *l, struct reduction *r, int instruction)
{
	const struct tsr_view *domain = &r->inputs[0];
	struct tsr_view kept =
		instruction == TSR_ISA_SCAN ? *domain : first_in_row(l, *domain, r->row);
	struct tsr_lanes *lanes = &r->lanes;
	struct tsr_step *step;

	for (int i = lanes->own; i < lanes->count; i++)
		r->inputs[i] = r->starts[i] = tsr_lanes_captured(l, lanes, i, domain);
	tsr_lanes_lower(l, r->op, lanes);
	step = tsr_plan_add(l->plan, instruction);
	set_roles(step, r->row);
	for (int i = 0; i < lanes->count; i++)
		tsr_step_add_input(l->plan, step, r->inputs[i], NULL);
	for (int i = 0; i < lanes->count; i++) {
		r->outputs[i] = tsr_lower_tensor_like(l, &kept, r->inputs[i].type);
		tsr_step_add_input(l->plan, step, repeated(l, r->starts[i], domain), NULL);
		tsr_step_add_output(l->plan, step, tsr_lower_spread(l, r->outputs[i], domain),
				    lanes->results[i]);
	}
}

/* Binds the results to the dimensions of the outputs that are not in @dropped. */
static void bind_outputs(struct tsr_lowering *l, const struct reduction *r, uint32_t dropped)
{
	int from[TSR_VIEW_MAX_RANK], rank = 0;

	for (int d = 0; d < r->outputs[0].rank; d++)
		if (!(dropped >> d & 1))
			from[rank++] = d;
	for (int i = 0; i < r->lanes.own; i++)
		tsr_lower_bind(l, &r->op->results[i],
			       tsr_view_arrange(l->module, r->outputs[i], rank, from, NULL));
}

void tsr_lower_reduce(struct tsr_lowering *l, const struct tsr_op *op)
{
	struct tsr_ints dims = tsr_attr_ints(op, TSR_ATTR_DIMENSIONS);
	const struct tsr_ir_type *type = op->results[0].type;
	int code = tsr_plain_reducer(op);
	struct reduction r;

	start_reduction(l, op, &r);
	if (!op->operands[0]->type->count) {
		for (int i = 0; i < op->result_count; i++)
			tsr_lower_bind(
				l, &op->results[i],
				tsr_view_splat(l->module, r.starts[i], type->rank, type->dims));
		return;
	}
	for (int i = 0; i < dims.count; i++)
		r.row |= 1u << dims.at[i];
	if (code >= 0) {
		reduce_plainly(l, &r, code, 1);
	} else {
		make_exact(l, &r);
		reduce_with_kernel(l, &r, TSR_ISA_REDUCE);
	}
	bind_outputs(l, &r, r.row);
}

static void read_windows(struct tsr_lowering *l, const struct tsr_op *op,
			 struct tsr_window *windows, struct tsr_padding *padding)
{
	const struct tsr_ir_type *type = op->results[0].type;

	for (int d = 0; d < type->rank; d++) {
		windows[d] = (struct tsr_window){
			.count = type->dims[d],
			.stride = tsr_attr_ints(op, TSR_ATTR_WINDOW_STRIDES).at[d],
			.size = tsr_attr_ints(op, TSR_ATTR_WINDOW_DIMENSIONS).at[d],
			.dilation = tsr_attr_ints(op, TSR_ATTR_WINDOW_DILATIONS).at[d],
		};
		padding[d] = (struct tsr_padding){
			.low = tsr_attr_ints(op, TSR_ATTR_PADDING).at[2 * d],
			.step = tsr_attr_ints(op, TSR_ATTR_BASE_DILATIONS).at[d],
			.size = tsr_window_reach(l, &windows[d]),
		};
	}
}

/* The dimension along which each window is a prefix, or each a suffix, of the input; or -1. */
static int cumulative_dim(const struct tsr_op *op, const struct tsr_window *windows,
			  const struct tsr_padding *padding)
{
	const struct tsr_ir_type *type = op->operands[0]->type;
	int found = -1;

	for (int d = 0; d < type->rank; d++) {
		const struct tsr_window *w = &windows[d];

		if (w->count != type->dims[d] || w->stride != 1 || padding[d].step != 1)
			return -1;
		if (w->size == 1 && !padding[d].low)
			continue;
		if (found >= 0 || w->size != w->count || w->dilation != 1)
			return -1;

		/* Suffixes are scanned backwards, which is right only if the order is free. */
		if (padding[d].low != w->size - 1 && (padding[d].low || tsr_plain_reducer(op) < 0))
			return -1;
		found = d;
	}
	return found;
}

static struct tsr_view reversed(struct tsr_lowering *l, struct tsr_view view, int dim)
{
	return tsr_view_slice(l->module, view, dim, view.dims[dim].size - 1, view.dims[dim].size,
			      -1);
}

static void scan(struct tsr_lowering *l, struct reduction *r, int dim, bool backwards)
{
	r->row = 1u << dim;
	make_exact(l, r);
	if (backwards)
		r->inputs[0] = reversed(l, r->inputs[0], dim);
	reduce_with_kernel(l, r, TSR_ISA_SCAN);
	if (backwards)
		r->outputs[0] = reversed(l, r->outputs[0], dim);
	bind_outputs(l, r, 0);
}

/* [positions, elements of a window] */
static struct tsr_view slide(struct tsr_lowering *l, struct tsr_view view,
			     const struct tsr_window *windows)
{
	struct tsr_isa_dim *dims = TSR_SCRATCH(l->module, struct tsr_isa_dim, 2 * view.rank);

	for (int d = 0; d < view.rank; d++)
		tsr_window_split(&windows[d], view.dims[d], &dims[d], &dims[view.rank + d]);
	view.rank *= 2;
	view.dims = dims;
	return view;
}

void tsr_lower_reduce_window(struct tsr_lowering *l, const struct tsr_op *op)
{
	int rank = op->results[0].type->rank, code = tsr_plain_reducer(op), dim;
	struct tsr_padding padding[TSR_IR_MAX_RANK] = { 0 };
	struct tsr_window windows[TSR_IR_MAX_RANK] = { 0 };
	struct reduction r;

	start_reduction(l, op, &r);
	read_windows(l, op, windows, padding);
	dim = cumulative_dim(op, windows, padding);
	if (dim >= 0) {
		scan(l, &r, dim, !padding[dim].low);
		return;
	}
	if (code < 0)
		make_exact(l, &r);
	for (int i = 0; i < op->result_count; i++) {
		int order[TSR_VIEW_MAX_RANK];

		tsr_lower_order_of(&r.inputs[i], order);
		r.inputs[i] = slide(
			l, tsr_lower_padded(l, r.inputs[i], r.starts[i], padding, order), windows);
	}
	r.row = ((1u << rank) - 1) << rank;
	if (code >= 0)
		reduce_plainly(l, &r, code, MAX_UNROLLED);
	else
		reduce_with_kernel(l, &r, TSR_ISA_REDUCE);
	bind_outputs(l, &r, r.row);
}
