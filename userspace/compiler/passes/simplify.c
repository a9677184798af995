// SPDX-License-Identifier: MIT
/*
 * Simplification: local rules, none of which changes a number. It folds as it goes, since a rule
 * often leaves a constant for the next operation, and the reverse.
 */
#include "compiler/ir/element.h"
#include "compiler/ir/make.h"
#include "compiler/passes/rewrites.h"

/* How many operands of a concatenation a slice of it looks through, to stay linear. */
#define MAX_PARTS 64

/* A rule returns what the one result of @op can be replaced with, or NULL. */
typedef struct tsr_value *rule(struct tsr_builder *b, struct tsr_op *op);

static struct tsr_op *producer(const struct tsr_op *op, enum tsr_opcode code)
{
	struct tsr_op *found = op->operands[0]->op;

	return found && found->code == code ? found : NULL;
}

static bool splat_bits(const struct tsr_value *value, uint64_t *bits)
{
	const struct tsr_literal *literal = tsr_value_literal(value);

	if (!literal || !literal->splat ||
	    tsr_element_class(value->type->element) == TSR_TRAIT_COMPLEX)
		return false;
	*bits = tsr_literal_bits(literal, 0);
	return true;
}

/* Whether "x op bits" is x, for every x. */
static bool is_neutral(enum tsr_opcode code, enum tsr_type type, uint64_t bits)
{
	bool real = tsr_types[type].kind == TSR_KIND_FLOAT;

	switch (code) {
	case TSR_OP_ADD:
		return bits == (real ? tsr_element_from_real(type, -0.0) : 0);
	case TSR_OP_DIV:
	case TSR_OP_MUL:
		return bits == (real ? tsr_element_from_real(type, 1) : 1);
	case TSR_OP_AND:
		return bits == tsr_element_mask(type);
	case TSR_OP_MAX:
	case TSR_OP_MIN:
		return real &&
		       bits == tsr_element_from_real(type, (code == TSR_OP_MAX ? -1 : 1) *
								   __builtin_inf()) &&
		       type != TSR_F8E4M3FN;
	default:
		return !bits;
	}
}

static bool is_absorbing(enum tsr_opcode code, enum tsr_type type, uint64_t bits)
{
	if (code == TSR_OP_OR)
		return bits == tsr_element_mask(type);
	return !bits && (code == TSR_OP_AND || code == TSR_OP_MUL) &&
	       tsr_types[type].kind != TSR_KIND_FLOAT;
}

static struct tsr_value *arithmetic(struct tsr_builder *b, struct tsr_op *op)
{
	enum tsr_type type = op->results->type->element;
	uint64_t bits;

	for (int i = tsr_op_is(op, TSR_TRAIT_COMMUTES) ? 0 : 1; i < 2; i++) {
		if (!splat_bits(op->operands[i], &bits))
			continue;
		if (is_neutral(op->code, type, bits))
			return op->operands[!i];
		if (is_absorbing(op->code, type, bits))
			return op->operands[i];
	}
	return NULL;
}

static struct tsr_value *with_bits(struct tsr_builder *b, enum tsr_opcode code, struct tsr_value *x,
				   uint64_t bits)
{
	return tsr_make_binary(b, code, x, tsr_make_bits(b, x->type, bits));
}

/* Integers by a power of two. A negative one is first moved up, so that it rounds toward zero. */
static struct tsr_value *division(struct tsr_builder *b, struct tsr_op *op)
{
	struct tsr_value *x = op->operands[0], *bias;
	unsigned int class = tsr_element_class(x->type->element);
	uint64_t by, width = tsr_types[x->type->element].bits;
	bool quotient = op->code == TSR_OP_DIV;

	if (!(class & TSR_TRAIT_INT) || !splat_bits(op->operands[1], &by) || by < 2 ||
	    by & (by - 1) || by >> (width - 1))
		return quotient ? arithmetic(b, op) : NULL;
	if (class == TSR_TRAIT_UINT)
		return quotient ? with_bits(b, TSR_OP_SHR_LOGICAL, x, __builtin_ctzll(by)) :
				  with_bits(b, TSR_OP_AND, x, by - 1);
	bias = with_bits(b, TSR_OP_AND, with_bits(b, TSR_OP_SHR_ARITHMETIC, x, width - 1), by - 1);
	x = tsr_make_binary(b, TSR_OP_ADD, x, bias);
	return quotient ? with_bits(b, TSR_OP_SHR_ARITHMETIC, x, __builtin_ctzll(by)) :
			  tsr_make_binary(b, TSR_OP_SUB, with_bits(b, TSR_OP_AND, x, by - 1), bias);
}

static bool compares(const struct tsr_op *op, enum tsr_comparison direction, uint64_t *bits)
{
	return op && op->code == TSR_OP_COMPARE && op->operands[0]->type->element == TSR_S32 &&
	       tsr_attr_int(op, TSR_ATTR_COMPARISON_DIRECTION) == direction &&
	       splat_bits(op->operands[1], bits);
}

/* Whether an index is from zero up to a limit takes one comparison, with no sign. */
static struct tsr_value *conjunction(struct tsr_builder *b, struct tsr_op *op)
{
	const struct tsr_op *low = op->operands[0]->op, *high = op->operands[1]->op;
	enum tsr_comparison direction = TSR_DIR_LE;
	struct tsr_value *x;
	uint64_t least, most;

	if (!compares(high, direction, &most))
		direction = TSR_DIR_LT;
	if (!compares(low, TSR_DIR_GE, &least) || !compares(high, direction, &most) || least ||
	    most > INT32_MAX || low->operands[0] != high->operands[0])
		return arithmetic(b, op);
	x = tsr_make_bitcast(b, low->operands[0], TSR_U32);
	return tsr_make_compare(b, direction, x, tsr_make_bits(b, x->type, most));
}

/* "All of" a single test is that test. */
static struct tsr_value *reduction(struct tsr_builder *b, struct tsr_op *op)
{
	const struct tsr_ir_type *type = op->results->type;
	const struct tsr_region *body = op->regions;
	const struct tsr_op *inner = body->first;
	uint64_t start;

	if (type->count != op->operands[0]->type->count || inner->code != TSR_OP_AND ||
	    inner->operands[0] != &body->args[0] || inner->operands[1] != &body->args[1] ||
	    body->last->operands[0] != inner->results ||
	    type->element != op->operands[0]->type->element ||
	    !splat_bits(op->operands[1], &start) || !is_neutral(inner->code, type->element, start))
		return NULL;
	return tsr_make_reshape(b, op->operands[0], type->rank, type->dims);
}

static struct tsr_value *twice_is_nothing(struct tsr_builder *b, struct tsr_op *op)
{
	return producer(op, op->code) ? producer(op, op->code)->operands[0] : NULL;
}

static struct tsr_value *choice(struct tsr_builder *b, struct tsr_op *op)
{
	uint64_t bits;

	if (splat_bits(op->operands[0], &bits))
		return op->operands[bits ? 1 : 2];
	return op->operands[1] == op->operands[2] ? op->operands[1] : NULL;
}

static bool holds_all_values(enum tsr_type wide, enum tsr_type narrow)
{
	const struct tsr_type_info *w = &tsr_types[wide], *n = &tsr_types[narrow];

	if (w->kind != n->kind || w->bits <= n->bits)
		return false;
	return w->exponent_bits >= n->exponent_bits && w->mantissa_bits >= n->mantissa_bits;
}

static struct tsr_value *convert(struct tsr_builder *b, struct tsr_op *op)
{
	const struct tsr_op *inner = producer(op, TSR_OP_CONVERT);

	if (inner &&
	    holds_all_values(inner->results->type->element, inner->operands[0]->type->element))
		return tsr_make_convert(b, inner->operands[0], op->results->type->element);
	return op->operands[0]->type == op->results->type ? op->operands[0] : NULL;
}

static struct tsr_value *same_type_is_nothing(struct tsr_builder *b, struct tsr_op *op)
{
	return op->operands[0]->type == op->results->type ? op->operands[0] : NULL;
}

static struct tsr_value *reshape(struct tsr_builder *b, struct tsr_op *op)
{
	const struct tsr_ir_type *type = op->results->type;
	const struct tsr_op *inner = producer(op, TSR_OP_RESHAPE);

	if (inner)
		return tsr_make_reshape(b, inner->operands[0], type->rank, type->dims);
	return same_type_is_nothing(b, op);
}

static struct tsr_value *transpose(struct tsr_builder *b, struct tsr_op *op)
{
	const struct tsr_op *inner = producer(op, TSR_OP_TRANSPOSE);
	struct tsr_ints outer = tsr_attr_ints(op, TSR_ATTR_PERMUTATION);
	int64_t order[TSR_IR_MAX_RANK];
	bool moves = false;

	for (int i = 0; i < outer.count; i++) {
		moves |= outer.at[i] != i;
		order[i] = inner ? tsr_attr_ints(inner, TSR_ATTR_PERMUTATION).at[outer.at[i]] : 0;
	}
	if (!moves)
		return op->operands[0];
	return inner ? tsr_make_transpose(b, inner->operands[0], order) : NULL;
}

static struct tsr_value *broadcast(struct tsr_builder *b, struct tsr_op *op)
{
	const struct tsr_op *inner = producer(op, TSR_OP_BROADCAST_IN_DIM);
	struct tsr_ints axes = tsr_attr_ints(op, TSR_ATTR_BROADCAST_DIMENSIONS);
	bool moves = false;

	if (inner) {
		struct tsr_ints first = tsr_attr_ints(inner, TSR_ATTR_BROADCAST_DIMENSIONS);
		struct tsr_dims both = { 0 };

		for (int i = 0; i < first.count; i++)
			tsr_dims_add(&both, axes.at[first.at[i]]);
		op->operands[0] = inner->operands[0];
		tsr_make_attr(b, op, TSR_ATTR_BROADCAST_DIMENSIONS, &both);
		axes = tsr_attr_ints(op, TSR_ATTR_BROADCAST_DIMENSIONS);
	}
	for (int i = 0; i < axes.count; i++)
		moves |= axes.at[i] != i;
	return moves ? NULL : same_type_is_nothing(b, op);
}

struct window {
	int64_t start[TSR_IR_MAX_RANK], limit[TSR_IR_MAX_RANK], stride[TSR_IR_MAX_RANK];
};

/* The limits are made as tight as they can be. The result is not empty. */
static struct window window_of(const struct tsr_op *slice)
{
	const struct tsr_ir_type *type = slice->results->type;
	struct window w = { 0 };

	for (int i = 0; i < type->rank; i++) {
		w.start[i] = tsr_attr_ints(slice, TSR_ATTR_START_INDICES).at[i];
		w.stride[i] = type->dims[i] > 1 ? tsr_attr_ints(slice, TSR_ATTR_STRIDES).at[i] : 1;
		w.limit[i] = w.start[i] + (type->dims[i] - 1) * w.stride[i] + 1;
	}
	return w;
}

static struct tsr_value *slice_of_concatenation(struct tsr_builder *b, const struct tsr_op *whole,
						struct window w)
{
	int64_t axis = tsr_attr_int(whole, TSR_ATTR_DIMENSION);

	for (int i = 0; i < whole->operand_count && i < MAX_PARTS && w.start[axis] >= 0; i++) {
		int64_t size = whole->operands[i]->type->dims[axis];

		if (w.limit[axis] <= size)
			return tsr_make_slice(b, whole->operands[i], w.start, w.limit, w.stride);
		w.start[axis] -= size;
		w.limit[axis] -= size;
	}
	return NULL;
}

static struct tsr_value *slice(struct tsr_builder *b, struct tsr_op *op)
{
	const struct tsr_op *inner = producer(op, TSR_OP_SLICE);
	struct window w = window_of(op), first;

	if (same_type_is_nothing(b, op))
		return op->operands[0];
	if (producer(op, TSR_OP_CONCATENATE))
		return slice_of_concatenation(b, op->operands[0]->op, w);
	if (!inner)
		return NULL;
	first = window_of(inner);
	for (int i = 0; i < op->results->type->rank; i++) {
		w.start[i] = first.start[i] + w.start[i] * first.stride[i];
		w.limit[i] = first.start[i] + (w.limit[i] - 1) * first.stride[i] + 1;
		w.stride[i] *= first.stride[i];
	}
	return tsr_make_slice(b, inner->operands[0], w.start, w.limit, w.stride);
}

static struct tsr_value *dynamic_slice(struct tsr_builder *b, struct tsr_op *op)
{
	const struct tsr_ir_type *whole = op->operands[0]->type, *part = op->results->type;
	struct window w;

	for (int i = 0; i < whole->rank; i++) {
		enum tsr_type type = op->operands[1 + i]->type->element;
		uint64_t most = whole->dims[i] - part->dims[i], start = 0;

		if (most && !splat_bits(op->operands[1 + i], &start))
			return NULL;
		if (tsr_types[type].kind == TSR_KIND_SIGNED && tsr_element_to_int(type, start) < 0)
			start = 0;
		w.start[i] = (int64_t)(start < most ? start : most);
		w.limit[i] = w.start[i] + part->dims[i];
	}
	return tsr_make_slice(b, op->operands[0], w.start, w.limit, NULL);
}

static struct tsr_value *update_slice(struct tsr_builder *b, struct tsr_op *op)
{
	if (op->operands[1]->type == op->results->type)
		return op->operands[1];
	return op->operands[1]->type->count ? NULL : op->operands[0];
}

static struct tsr_value *concatenate(struct tsr_builder *b, struct tsr_op *op)
{
	int kept = 0;

	for (int i = 0; i < op->operand_count; i++)
		if (op->operands[i]->type->count)
			op->operands[kept++] = op->operands[i];
	op->operand_count = kept;
	return kept == 1 ? op->operands[0] : NULL;
}

static struct tsr_value *pad(struct tsr_builder *b, struct tsr_op *op)
{
	for (int i = 0; i < op->results->type->rank; i++)
		if (tsr_attr_ints(op, TSR_ATTR_EDGE_PADDING_LOW).at[i] ||
		    tsr_attr_ints(op, TSR_ATTR_INTERIOR_PADDING).at[i])
			return NULL;
	return same_type_is_nothing(b, op);
}

static struct tsr_value *reverse(struct tsr_builder *b, struct tsr_op *op)
{
	struct tsr_ints axes = tsr_attr_ints(op, TSR_ATTR_DIMENSIONS);

	for (int i = 0; i < axes.count; i++)
		if (op->results->type->dims[axes.at[i]] > 1)
			return NULL;
	return op->operands[0];
}

static struct tsr_value *iota(struct tsr_builder *b, struct tsr_op *op)
{
	const struct tsr_ir_type *type = op->results->type;

	if (type->dims[tsr_attr_int(op, TSR_ATTR_IOTA_DIMENSION)] > 1)
		return NULL;
	return tsr_make_bits(b, type, 0);
}

static rule *const rules[TSR_OP_COUNT] = {
	[TSR_OP_ADD] = arithmetic,
	[TSR_OP_AND] = conjunction,
	[TSR_OP_BITCAST] = same_type_is_nothing,
	[TSR_OP_BROADCAST_IN_DIM] = broadcast,
	[TSR_OP_CONCATENATE] = concatenate,
	[TSR_OP_CONVERT] = convert,
	[TSR_OP_DIV] = division,
	[TSR_OP_DYNAMIC_SLICE] = dynamic_slice,
	[TSR_OP_DYNAMIC_UPDATE_SLICE] = update_slice,
	[TSR_OP_IOTA] = iota,
	[TSR_OP_MAX] = arithmetic,
	[TSR_OP_MIN] = arithmetic,
	[TSR_OP_MUL] = arithmetic,
	[TSR_OP_NEG] = twice_is_nothing,
	[TSR_OP_NOT] = twice_is_nothing,
	[TSR_OP_OR] = arithmetic,
	[TSR_OP_PAD] = pad,
	[TSR_OP_REDUCE] = reduction,
	[TSR_OP_REM] = division,
	[TSR_OP_RESHAPE] = reshape,
	[TSR_OP_REVERSE] = reverse,
	[TSR_OP_SELECT] = choice,
	[TSR_OP_SHL] = arithmetic,
	[TSR_OP_SHR_ARITHMETIC] = arithmetic,
	[TSR_OP_SHR_LOGICAL] = arithmetic,
	[TSR_OP_SLICE] = slice,
	[TSR_OP_SUB] = arithmetic,
	[TSR_OP_TRANSPOSE] = transpose,
	[TSR_OP_XOR] = arithmetic,
};

/* A branch that is always the same one takes the place of the case. */
static bool known_case(struct tsr_builder *b, struct tsr_op *op)
{
	uint64_t index = 0, last = op->region_count - 1;
	struct tsr_region *branch;

	if (last && !splat_bits(op->operands[0], &index))
		return false;
	branch = &op->regions[index < last ? index : last];
	while (branch->first != branch->last)
		tsr_build_move(b, branch->first);
	return tsr_become_all(op, branch->last->operands);
}

/* State that a loop passes on unchanged is read from outside, and pruning then drops it. */
static void free_invariants(struct tsr_op *loop)
{
	struct tsr_region *test = &loop->regions[0], *body = &loop->regions[1];

	for (int i = 0; i < loop->operand_count; i++) {
		if (body->last->operands[i] != &body->args[i])
			continue;
		tsr_value_replace(&test->args[i], loop->operands[i]);
		tsr_value_replace(&body->args[i], loop->operands[i]);
		tsr_value_replace(&loop->results[i], loop->operands[i]);
	}
}

static bool is_empty_real_tensor(const struct tsr_ir_type *type)
{
	return !type->count && (tsr_element_class(type->element) & ~TSR_TRAIT_COMPLEX);
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	struct tsr_value *value;

	if (op->code == TSR_OP_CASE)
		return known_case(b, op);
	if (op->code == TSR_OP_WHILE)
		free_invariants(op);
	if (op->code == TSR_OP_WHILE || op->code == TSR_OP_CONSTANT || op->result_count != 1 ||
	    tsr_op_has_effects(op))
		return false;
	if (is_empty_real_tensor(op->results->type))
		return tsr_become(op, tsr_make_bits(b, op->results->type, 0));
	if (tsr_fold(b, op, NULL))
		return true;
	value = rules[op->code] ? rules[op->code](b, op) : NULL;
	return value && tsr_become(op, value);
}

void tsr_pass_simplify(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
