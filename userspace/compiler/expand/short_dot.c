// SPDX-License-Identifier: MIT
/* A dot_general with short sums, written out as element-wise products and sums. */
#include "compiler/expand/expand.h"

/* Up to this many, the factors of a complex product fit in one fused loop, so no term is stored. */
#define MAX_TERMS 8

static const enum tsr_attr_key batching[] = { TSR_ATTR_LHS_BATCHING_DIMENSIONS,
					      TSR_ATTR_RHS_BATCHING_DIMENSIONS };
static const enum tsr_attr_key contracting[] = { TSR_ATTR_LHS_CONTRACTING_DIMENSIONS,
						 TSR_ATTR_RHS_CONTRACTING_DIMENSIONS };

/* What operand @side gives to one term, in the shape of the result. Its own dimensions go at @next. */
static struct tsr_value *factor(struct tsr_builder *b, const struct tsr_op *dot, int side,
				int64_t term, int *next)
{
	struct tsr_value *x = dot->operands[side];
	struct tsr_ints batch = tsr_attr_ints(dot, batching[side]);
	struct tsr_ints summed = tsr_attr_ints(dot, contracting[side]);
	struct tsr_dims starts = { 0 }, limits = tsr_dims_of(x->type), kept = { 0 }, axes = { 0 };
	int64_t place[TSR_IR_MAX_RANK] = { 0 }; /* in the result, counted from 1; -1 for none */

	for (int i = 0; i < batch.count; i++)
		place[batch.at[i]] = i + 1;
	for (int i = summed.count; i--;) {
		int64_t axis = summed.at[i];

		starts.at[axis] = term % x->type->dims[axis];
		limits.at[axis] = starts.at[axis] + 1;
		term /= x->type->dims[axis];
		place[axis] = -1;
	}
	for (int i = 0; i < x->type->rank; i++) {
		if (place[i] < 0)
			continue;
		tsr_dims_add(&kept, x->type->dims[i]);
		tsr_dims_add(&axes, place[i] ? place[i] - 1 : (*next)++);
	}
	x = tsr_make_reshape(b, tsr_make_slice(b, x, starts.at, limits.at, NULL), kept.rank,
			     kept.at);
	x = tsr_make_convert(b, x, dot->results->type->element);
	x = tsr_build(b, TSR_OP_BROADCAST_IN_DIM, dot->results->type, 1, &x);
	tsr_make_attr(b, x->op, TSR_ATTR_BROADCAST_DIMENSIONS, &axes);
	return x;
}

struct tsr_value *tsr_write_out_dot(struct tsr_builder *b, const struct tsr_op *dot)
{
	struct tsr_ints summed = tsr_attr_ints(dot, contracting[0]);
	struct tsr_value *sum = NULL;
	int64_t terms = 1;

	for (int i = 0; i < summed.count; i++)
		terms *= dot->operands[0]->type->dims[summed.at[i]];
	if (terms > MAX_TERMS)
		return NULL;
	for (int64_t term = 0; term < terms; term++) {
		int next = tsr_attr_ints(dot, batching[0]).count;
		struct tsr_value *product = factor(b, dot, 0, term, &next);

		product = tsr_make_binary(b, TSR_OP_MUL, product, factor(b, dot, 1, term, &next));
		sum = sum ? tsr_make_binary(b, TSR_OP_ADD, sum, product) : product;
	}
	return sum;
}
