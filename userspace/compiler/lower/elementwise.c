// SPDX-License-Identifier: MIT
/* Element-wise operations, each as a LOOP of its own for fusion to join, and changes of type. */
#include "compiler/lower/elementwise.h"

void tsr_lower_elementwise(struct tsr_lowering *l, const struct tsr_op *op)
{
	enum tsr_type element = op->results[0].type->element;
	struct tsr_view views[TSR_MAX_ARITY] = { 0 }, output;
	struct tsr_node *nodes[TSR_MAX_ARITY], *result;
	struct tsr_step *step;

	for (int i = 0; i < op->operand_count; i++)
		views[i] = tsr_operand_view(l, op, i);
	step = tsr_lower_start_loop(l, op->operand_count, views, nodes, tsr_memory_type(element),
				    &output);
	for (int i = 0; i < op->operand_count; i++)
		nodes[i] = tsr_scalar_loaded(l->plan, nodes[i], op->operands[i]->type->element);
	result = tsr_scalar_lower(l->plan, op, nodes);
	tsr_step_add_output(l->plan, step, output, tsr_scalar_stored(l->plan, result, element));
	tsr_lower_bind(l, &op->results[0], tsr_lower_spread(l, output, &views[0]));
}

/* Whether reading a @from gives the very vector value that converting it to @to would. */
static bool reading_converts(enum tsr_type from, enum tsr_type to)
{
	const struct tsr_type_info *a = &tsr_types[from], *b = &tsr_types[to];

	return a->kind == b->kind && a->bits >= 8 && a->bits < b->bits &&
	       tsr_vector_type(from) == tsr_vector_type(to);
}

void tsr_lower_convert(struct tsr_lowering *l, const struct tsr_op *op)
{
	if (l->optimize &&
	    reading_converts(op->operands[0]->type->element, op->results[0].type->element))
		tsr_lower_bind(l, &op->results[0], tsr_operand_view(l, op, 0));
	else
		tsr_lower_elementwise(l, op);
}

/* @view, with a new last dimension along which it repeats @count times. */
static struct tsr_view repeat_last(struct tsr_lowering *l, struct tsr_view view, int64_t count)
{
	int64_t sizes[TSR_VIEW_MAX_RANK];
	int from[TSR_VIEW_MAX_RANK];

	for (int d = 0; d < view.rank; d++)
		from[d] = d;
	from[view.rank] = TSR_NEW_DIM;
	sizes[view.rank] = count;
	return tsr_view_arrange(l->module, view, view.rank + 1, from, sizes);
}

/* Where each piece along the last dimension of @pieces starts, in bits. */
static struct tsr_node *piece_shift(struct tsr_lowering *l, struct tsr_step *step,
				    const struct tsr_view *pieces, enum tsr_isa_type type, int bits)
{
	int64_t sizes[TSR_VIEW_MAX_RANK];
	struct tsr_view iota;

	tsr_view_sizes(pieces, sizes);
	iota = tsr_lower_iota(l, type, pieces->rank, sizes, pieces->rank - 1);
	return tsr_step_read(
		l->plan, step,
		tsr_view_slice(l->module, iota, iota.rank - 1, 0, sizes[iota.rank - 1], bits));
}

static struct tsr_node *read_bits(struct tsr_lowering *l, struct tsr_step *step,
				  struct tsr_view view, enum tsr_type element)
{
	struct tsr_node *node =
		tsr_scalar_loaded(l->plan, tsr_step_read(l->plan, step, view), element);

	return tsr_scalar_to_bits(l->plan, node, element);
}

static void write_bits(struct tsr_lowering *l, struct tsr_step *step, struct tsr_view view,
		       struct tsr_node *bits, enum tsr_type element)
{
	struct tsr_node *node = tsr_scalar_from_bits(l->plan, bits, element);

	tsr_step_add_output(l->plan, step, view, tsr_scalar_stored(l->plan, node, element));
}

struct tsr_view tsr_lower_split_bits(struct tsr_lowering *l, struct tsr_view view,
				     enum tsr_type from, enum tsr_type to)
{
	int bits = tsr_types[to].bits;
	struct tsr_view wide = repeat_last(l, view, tsr_types[from].bits / bits);
	struct tsr_view output = tsr_lower_tensor_like(l, &wide, tsr_memory_type(to));
	struct tsr_step *step = tsr_plan_add(l->plan, TSR_ISA_LOOP);
	struct tsr_node *node = read_bits(l, step, wide, from);

	node = tsr_scalar_binary(l->plan, TSR_VOP_SHR, node,
				 piece_shift(l, step, &wide, node->type, bits));
	node = tsr_scalar_with(l->plan, TSR_VOP_AND, node, (UINT64_C(1) << bits) - 1);
	write_bits(l, step, output, tsr_scalar_convert(l->plan, node, TSR_U32), to);
	return output;
}

struct tsr_view tsr_lower_join_bits(struct tsr_lowering *l, struct tsr_view view,
				    enum tsr_type from, enum tsr_type to)
{
	struct tsr_step *step = tsr_plan_add(l->plan, TSR_ISA_LOOP);
	struct tsr_node *node = read_bits(l, step, view, from);
	int64_t sizes[TSR_VIEW_MAX_RANK];
	struct tsr_view output;
	int last = view.rank - 1;

	tsr_view_sizes(&view, sizes);
	output = tsr_plan_tensor(l->plan, tsr_memory_type(to), last, sizes, NULL);
	node = tsr_scalar_convert(l->plan, node, tsr_types[to].bits == 64 ? TSR_U64 : TSR_U32);
	node = tsr_scalar_binary(l->plan, TSR_VOP_SHL, node,
				 piece_shift(l, step, &view, node->type, tsr_types[from].bits));
	node = tsr_plan_node(l->plan, TSR_VOP_REDUCE, node->type, node, NULL, TSR_VOP_OR);
	step->roles[last] = TSR_ROLE_ROW;
	step->reductions = 1;
	write_bits(l, step, repeat_last(l, output, sizes[last]), node, to);
	return output;
}

/* The bytes of a row-major tensor, as another. */
static struct tsr_view reinterpret(struct tsr_lowering *l, struct tsr_view view,
				   const struct tsr_ir_type *from, const struct tsr_ir_type *to)
{
	struct tsr_view dense = tsr_lower_tensor(l, from, NULL);

	if (tsr_view_is_whole(&view) && tsr_view_is_like(&view, &dense) &&
	    view.array->kind != TSR_ARRAY_CONSTANT)
		dense = view;
	else
		tsr_plan_copy(l->plan, dense, view);
	return tsr_view_dense(l->module, dense.array, tsr_memory_type(to->element), to->rank,
			      to->dims, NULL);
}

void tsr_lower_bitcast(struct tsr_lowering *l, const struct tsr_op *op)
{
	const struct tsr_ir_type *from = op->operands[0]->type, *to = op->results[0].type;
	int from_bits = tsr_types[from->element].bits, to_bits = tsr_types[to->element].bits;
	struct tsr_view view = tsr_operand_view(l, op, 0);

	if (from_bits == to_bits) {
		tsr_lower_elementwise(l, op);
		return;
	}
	if (from_bits >= 8 && to_bits >= 8)
		view = reinterpret(l, view, from, to);
	else if (from_bits > to_bits)
		view = tsr_lower_split_bits(l, view, from->element, to->element);
	else
		view = tsr_lower_join_bits(l, view, from->element, to->element);
	tsr_lower_bind(l, &op->results[0], view);
}

void tsr_lower_complex(struct tsr_lowering *l, const struct tsr_op *op)
{
	tsr_lower_bind_complex(l, &op->results[0], tsr_operand_view(l, op, 0),
			       tsr_operand_view(l, op, 1));
}

void tsr_lower_complex_part(struct tsr_lowering *l, const struct tsr_op *op)
{
	const struct tsr_held *held = &l->held[op->operands[0]->id];

	tsr_lower_bind(l, &op->results[0], op->code == TSR_OP_REAL ? held->view : *held->imaginary);
}
