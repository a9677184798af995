// SPDX-License-Identifier: MIT
/* The three batch normalisations, as reductions and element-wise operations in at least f32. */
#include "compiler/expand/expand.h"

struct norm {
	struct tsr_builder *b;
	struct tsr_value *x;
	uint32_t feature; /* a mask */
	double epsilon;
};

/* Combines the whole tensor @x with one number for each feature. */
static struct tsr_value *by_feature(const struct norm *n, enum tsr_opcode code, struct tsr_value *x,
				    struct tsr_value *features)
{
	return tsr_make_binary(n->b, code, x,
			       tsr_make_broadcast(n->b, features, x->type, n->feature));
}

static struct tsr_value *sum(const struct norm *n, struct tsr_value *x)
{
	return tsr_make_sum(n->b, x, tsr_first_dims(x->type->rank) & ~n->feature);
}

static struct tsr_value *per_element(const struct norm *n, struct tsr_value *sums)
{
	int64_t features = sums->type->count, each = features ? n->x->type->count / features : 1;

	return tsr_make_binary(n->b, TSR_OP_DIV, sums,
			       tsr_make_number(n->b, sums->type, (double)each));
}

static struct tsr_value *deviation(const struct norm *n, struct tsr_value *variance)
{
	struct tsr_value *epsilon = tsr_make_number(n->b, variance->type, n->epsilon);

	return tsr_make_unary(n->b, TSR_OP_SQRT,
			      tsr_make_binary(n->b, TSR_OP_ADD, variance, epsilon));
}

/* @in is the operand, the scale, the offset, the mean and the variance. */
static struct tsr_value *normalize(const struct norm *n, struct tsr_value **in)
{
	struct tsr_value *y = by_feature(n, TSR_OP_SUB, n->x, in[3]);

	y = by_feature(n, TSR_OP_DIV, y, deviation(n, in[4]));
	return by_feature(n, TSR_OP_ADD, by_feature(n, TSR_OP_MUL, y, in[1]), in[2]);
}

static void train(const struct norm *n, struct tsr_value **in, struct tsr_value **out)
{
	struct tsr_value *centred;

	in[3] = per_element(n, sum(n, n->x));
	centred = by_feature(n, TSR_OP_SUB, n->x, in[3]);
	in[4] = per_element(n, sum(n, tsr_make_binary(n->b, TSR_OP_MUL, centred, centred)));
	out[0] = normalize(n, in);
	out[1] = in[3];
	out[2] = in[4];
}

/* @in is the operand, the scale, the mean, the variance and the gradient of the output. */
static void differentiate(const struct norm *n, struct tsr_value **in, struct tsr_value **out)
{
	struct tsr_value *spread = deviation(n, in[3]), *slope;
	struct tsr_value *y =
		by_feature(n, TSR_OP_DIV, by_feature(n, TSR_OP_SUB, n->x, in[2]), spread);

	out[1] = sum(n, tsr_make_binary(n->b, TSR_OP_MUL, in[4], y));
	out[2] = sum(n, in[4]);
	slope = by_feature(n, TSR_OP_SUB, in[4], per_element(n, out[2]));
	slope = tsr_make_binary(n->b, TSR_OP_SUB, slope,
				by_feature(n, TSR_OP_MUL, y, per_element(n, out[1])));
	out[0] = by_feature(n, TSR_OP_MUL, slope, tsr_make_binary(n->b, TSR_OP_DIV, in[1], spread));
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	struct tsr_value *in[5] = { NULL }, *out[3] = { NULL };
	struct norm norm = { .b = b };
	enum tsr_type type;

	if (op->code != TSR_OP_BATCH_NORM_GRAD && op->code != TSR_OP_BATCH_NORM_INFERENCE &&
	    op->code != TSR_OP_BATCH_NORM_TRAINING)
		return false;
	type = op->results->type->element;
	for (int i = 0; i < (op->code == TSR_OP_BATCH_NORM_TRAINING ? 3 : 5); i++)
		in[i] = tsr_make_convert(b, op->operands[i], tsr_at_least_f32(type));
	norm.x = in[0];
	norm.feature = 1U << tsr_attr_int(op, TSR_ATTR_FEATURE_INDEX);
	norm.epsilon = (float)tsr_attr_find(op, TSR_ATTR_EPSILON)->real;

	if (op->code == TSR_OP_BATCH_NORM_GRAD)
		differentiate(&norm, in, out);
	else if (op->code == TSR_OP_BATCH_NORM_TRAINING)
		train(&norm, in, out);
	else
		out[0] = normalize(&norm, in);
	for (int i = 0; i < op->result_count; i++)
		out[i] = tsr_make_convert(b, out[i], type);
	return tsr_become_all(op, out);
}

void tsr_expand_batch_norm(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
