// SPDX-License-Identifier: MIT
/*
 * select_and_scatter, the gradient of max pooling. All windows are searched at once, one position
 * after another. Windows that do not overlap are then filled element-wise; others by a scatter.
 */
#include "compiler/expand/expand.h"

/* A window up to this size is searched by straight-line code, which fuses into one loop. */
#define MAX_UNROLLED 32

enum {
	BEST,
	OFFSET,
	STATE_COUNT
};

struct pooling {
	struct tsr_op *op;
	const struct tsr_ir_type *input;
	const struct tsr_ir_type *offsets; /* an integer for each window */
	struct tsr_value *padded;
	int64_t window[TSR_IR_MAX_RANK], stride[TSR_IR_MAX_RANK];
	int64_t low[TSR_IR_MAX_RANK], high[TSR_IR_MAX_RANK];
	int64_t size; /* of a window */
	bool has_padding, disjoint;

	/* An element's offset in its window is the sum of its indices times these. None is -1. */
	int64_t weight[TSR_IR_MAX_RANK];
};

static struct tsr_value *compare_int(struct tsr_builder *b, enum tsr_comparison direction,
				     struct tsr_value *x, int64_t value)
{
	return tsr_make_compare(b, direction, x, tsr_make_bits(b, x->type, value));
}

static struct tsr_value *for_each_window(struct tsr_builder *b, const struct pooling *p,
					 struct tsr_value *scalar)
{
	return tsr_make_broadcast(b, tsr_make_convert(b, scalar, p->offsets->element), p->offsets,
				  0);
}

/* Where each window begins in the input, along one dimension. */
static struct tsr_value *window_starts(struct tsr_builder *b, const struct pooling *p, int axis)
{
	struct tsr_value *index = tsr_make_iota(b, p->offsets, axis);

	return tsr_make_with(b, TSR_OP_SUB, tsr_make_with(b, TSR_OP_MUL, index, p->stride[axis]),
			     p->low[axis]);
}

/* Clears @inside for the windows whose element @index, along @axis, is padding. */
static struct tsr_value *exclude_padding(struct tsr_builder *b, const struct pooling *p,
					 struct tsr_value *inside, int axis,
					 struct tsr_value *index)
{
	struct tsr_value *at;

	if (p->low[axis] <= 0 && p->high[axis] <= 0)
		return inside;
	at = window_starts(b, p, axis);
	at = tsr_make_binary(b, TSR_OP_ADD, at, for_each_window(b, p, index));
	inside = tsr_make_binary(b, TSR_OP_AND, inside, compare_int(b, TSR_DIR_GE, at, 0));
	return tsr_make_binary(b, TSR_OP_AND, inside,
			       compare_int(b, TSR_DIR_LT, at, p->input->dims[axis]));
}

/* Element number @position of every window, its offset, and whether it lies in the input. */
static struct tsr_value *candidates(struct tsr_builder *b, const struct pooling *p,
				    struct tsr_value *position, struct tsr_value **found)
{
	struct tsr_value *starts[TSR_IR_MAX_RANK] = { NULL },
			 *offset = tsr_make_scalar(b, TSR_S64, 0);
	struct tsr_value *inside = tsr_make_bits(b, tsr_retype(b->module, p->offsets, TSR_PRED), 1);
	int64_t span[TSR_IR_MAX_RANK] = { 0 }, zeros[TSR_IR_MAX_RANK] = { 0 };

	for (int i = p->input->rank; i--;) {
		span[i] = (p->offsets->dims[i] - 1) * p->stride[i] + 1;
		starts[i] = tsr_make_with(b, TSR_OP_REM, position, p->window[i]);
		position = tsr_make_with(b, TSR_OP_DIV, position, p->window[i]);
		offset = tsr_make_binary(b, TSR_OP_ADD, offset,
					 tsr_make_with(b, TSR_OP_MUL, starts[i], p->weight[i]));
		inside = exclude_padding(b, p, inside, i, starts[i]);
		if (p->window[i] == 1)
			starts[i] = NULL;
	}
	found[BEST] = tsr_make_slice(b, tsr_make_dynamic_slice(b, p->padded, starts, span), zeros,
				     span, p->stride);
	found[OFFSET] = for_each_window(b, p, offset);
	return inside;
}

/* Step 0 looks at element 1, since element 0 is where the search starts. */
static void search_step(struct tsr_builder *b, struct tsr_value *step, struct tsr_value **state,
			void *context)
{
	const struct pooling *p = context;
	struct tsr_value *next[STATE_COUNT];
	struct tsr_value *inside = candidates(b, p, tsr_make_with(b, TSR_OP_ADD, step, 1), next);
	struct tsr_value *keep = tsr_apply_region(
		b, &p->op->regions[0], (struct tsr_value *[]){ state[BEST], next[BEST] });

	if (p->has_padding) {
		keep = tsr_make_binary(b, TSR_OP_AND, keep,
				       compare_int(b, TSR_DIR_GE, state[OFFSET], 0));
		keep = tsr_make_binary(b, TSR_OP_OR, keep, tsr_make_unary(b, TSR_OP_NOT, inside));
	}
	for (int i = 0; i < STATE_COUNT; i++)
		state[i] = tsr_make_select(b, keep, state[i], next[i]);
}

static struct tsr_value *search(struct tsr_builder *b, struct pooling *p)
{
	struct tsr_value *state[STATE_COUNT];
	struct tsr_value *inside = candidates(b, p, tsr_make_scalar(b, TSR_S64, 0), state);

	state[OFFSET] =
		tsr_make_select(b, inside, state[OFFSET], tsr_make_number(b, p->offsets, -1));
	if (p->size > MAX_UNROLLED)
		tsr_make_loop(b, p->size - 1, STATE_COUNT, state, search_step, p);
	for (int i = 0; p->size <= MAX_UNROLLED && i < p->size - 1; i++)
		search_step(b, tsr_make_scalar(b, TSR_S64, i), state, p);
	return state[OFFSET];
}

/* Views the result as [windows, stride] along each dimension. */
static struct tsr_value *fill_windows(struct tsr_builder *b, const struct pooling *p,
				      struct tsr_value *chosen, struct tsr_value *source,
				      struct tsr_value *init)
{
	struct tsr_dims dims = { 0 }, merged = { 0 }, low = { 0 }, high = { 0 };
	struct tsr_value *own, *args[2], *result;
	const struct tsr_ir_type *type;
	uint32_t outer = 0;

	for (int i = 0; i < p->input->rank; i++) {
		outer |= 1U << dims.rank;
		tsr_dims_add(&dims, p->offsets->dims[i]);
		if (p->stride[i] > 1)
			tsr_dims_add(&dims, p->stride[i]);
		tsr_dims_add(&merged, p->offsets->dims[i] * p->stride[i]);
		tsr_dims_add(&low, -p->low[i]);
		tsr_dims_add(&high, p->input->dims[i] + p->low[i] - merged.at[i]);
	}
	type = tsr_make_type(b, p->offsets->element, &dims);
	own = tsr_make_bits(b, type, 0);
	for (int i = 0, axis = 0; i < p->input->rank; i++, axis++)
		if (p->stride[i] > 1)
			own = tsr_make_binary(b, TSR_OP_ADD, own,
					      tsr_make_with(b, TSR_OP_MUL,
							    tsr_make_iota(b, type, ++axis),
							    p->weight[i]));

	own = tsr_make_compare(b, TSR_DIR_EQ, own, tsr_make_broadcast(b, chosen, type, outer));
	args[0] = tsr_make_broadcast(b, init, type, 0);
	args[1] = tsr_make_broadcast(b, source, type, outer);
	result = tsr_make_select(b, own, tsr_apply_region(b, &p->op->regions[1], args), args[0]);
	result = tsr_make_reshape(b, result, merged.rank, merged.at);
	return tsr_make_pad(b, result, init, low.at, high.at, NULL);
}

static struct tsr_value *scatter_windows(struct tsr_builder *b, const struct pooling *p,
					 struct tsr_value *chosen, struct tsr_value *source,
					 struct tsr_value *init)
{
	const struct tsr_ir_type *flat =
		tsr_tensor_type(b->module, init->type->element, 1, &p->input->count);
	struct tsr_value *index = chosen, *start = tsr_make_broadcast(b, init, flat, 0);
	const int64_t first = 0;
	struct tsr_op *scatter;

	for (int i = 0; i < p->input->rank; i++)
		index = tsr_make_binary(
			b, TSR_OP_ADD, index,
			tsr_make_with(b, TSR_OP_MUL, window_starts(b, p, i), p->weight[i]));
	if (p->has_padding)
		index = tsr_make_select(b, compare_int(b, TSR_DIR_LT, chosen, 0), chosen, index);

	scatter = tsr_build_op(b, TSR_OP_SCATTER, 3, 1, 1);
	scatter->operands[0] = start;
	scatter->operands[1] = index;
	scatter->operands[2] = source;
	scatter->results->type = flat;
	tsr_region_move(scatter->regions, &p->op->regions[1]);
	tsr_attr_set_ints(b->module, scatter, TSR_ATTR_INSERTED_WINDOW_DIMS, 1, &first);
	tsr_attr_set_ints(b->module, scatter, TSR_ATTR_SCATTER_DIMS_TO_OPERAND_DIMS, 1, &first);
	tsr_attr_set_int(b->module, scatter, TSR_ATTR_INDEX_VECTOR_DIM, p->input->rank);
	return tsr_make_reshape(b, scatter->results, p->input->rank, p->input->dims);
}

static void describe(struct tsr_builder *b, struct pooling *p)
{
	const struct tsr_ir_type *windows = p->op->operands[1]->type;
	const int64_t *pad = tsr_attr_ints(p->op, TSR_ATTR_PADDING).at;
	int rank = p->input->rank, split_rank = rank;
	int64_t weight = 1, reach;

	p->disjoint = true;
	for (int i = 0; i < rank; i++, pad += 2) {
		p->window[i] = tsr_attr_ints(p->op, TSR_ATTR_WINDOW_DIMENSIONS).at[i];
		p->stride[i] = windows->dims[i] > 1 ?
				       tsr_attr_ints(p->op, TSR_ATTR_WINDOW_STRIDES).at[i] :
				       p->window[i];
		p->low[i] = pad[0];
		p->high[i] = pad[1];
		p->has_padding |= pad[0] > 0 || pad[1] > 0;
		p->disjoint &= p->stride[i] >= p->window[i];
		split_rank += p->stride[i] > 1;
	}
	p->disjoint &= split_rank <= TSR_IR_MAX_RANK;
	p->padded = tsr_make_pad(b, p->op->operands[0], p->op->operands[2], p->low, p->high, NULL);

	/* The padded input bounds these products, and no offset passes its reach. */
	p->size = 1;
	reach = p->padded->type->count;
	for (int i = rank; i--;) {
		p->weight[i] = weight;
		weight *= p->disjoint ? p->stride[i] : p->input->dims[i];
		p->size *= p->window[i];
		if (p->window[i] > INT32_MAX / TSR_IR_MAX_RANK / p->weight[i] ||
		    weight > INT32_MAX || p->low[i] > INT32_MAX || p->low[i] < -INT32_MAX)
			reach = INT64_MAX;
	}
	p->offsets = tsr_retype(b->module, windows, reach < INT32_MAX ? TSR_S32 : TSR_S64);
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	struct tsr_value *source, *init;
	struct pooling p = { .op = op };

	if (op->code != TSR_OP_SELECT_AND_SCATTER)
		return false;
	p.input = op->operands[0]->type;
	source = tsr_make_convert(b, op->operands[1], op->results->type->element);
	init = tsr_make_convert(b, op->operands[2], op->results->type->element);
	if (!source->type->count || !p.input->count)
		return tsr_become(op, tsr_make_broadcast(b, init, p.input, 0));
	describe(b, &p);
	return tsr_become(op, (p.disjoint ? fill_windows : scatter_windows)(b, &p, search(b, &p),
									    source, init));
}

void tsr_expand_select_and_scatter(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
