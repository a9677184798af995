// SPDX-License-Identifier: MIT
/* Type rules of contractions, transforms, linear algebra and random numbers. */
#include <string.h>

#include <tessera/isa_factor.h>

#include "compiler/ir/build.h"
#include "compiler/ir/rules_body.h"

static void expect_paired(struct tsr_check *c, enum tsr_attr_key left, enum tsr_attr_key right,
			  uint32_t seen[2])
{
	const struct tsr_ir_type *lhs = operand_type(c, 0), *rhs = operand_type(c, 1);
	struct tsr_ints axes = tsr_expect_axes(c, left, lhs->rank, &seen[0]);
	const int64_t *others = tsr_expect_list(c, right, axes.count, 0);

	tsr_expect_axes(c, right, rhs->rank, &seen[1]);
	for (int i = 0; i < axes.count; i++)
		REQUIRE(c, lhs->dims[axes.at[i]] == rhs->dims[others[i]],
			"dimension %" PRId64 " of %s differs from dimension %" PRId64 " of %s",
			axes.at[i], type_text(c, lhs), others[i], type_text(c, rhs));
}

void tsr_check_dot_general(struct tsr_check *c)
{
	struct tsr_ints batch = tsr_attr_ints(c->op, TSR_ATTR_LHS_BATCHING_DIMENSIONS);
	int64_t dims[2 * TSR_IR_MAX_RANK];
	uint32_t seen[2] = { 0 };
	int rank = 0;

	expect_paired(c, TSR_ATTR_LHS_BATCHING_DIMENSIONS, TSR_ATTR_RHS_BATCHING_DIMENSIONS, seen);
	expect_paired(c, TSR_ATTR_LHS_CONTRACTING_DIMENSIONS, TSR_ATTR_RHS_CONTRACTING_DIMENSIONS,
		      seen);
	for (int i = 0; i < batch.count; i++)
		dims[rank++] = operand_type(c, 0)->dims[batch.at[i]];
	for (int side = 0; side < 2; side++)
		for (int i = 0; i < operand_type(c, side)->rank; i++)
			if (!(seen[side] >> i & 1))
				dims[rank++] = operand_type(c, side)->dims[i];
	tsr_expect_shape(c, 0, result_type(c, 0)->element, rank, dims);
}

/* The result is checked on the dot_general that it becomes. */
void tsr_check_ragged_dot(struct tsr_check *c)
{
	uint32_t seen[2] = { 0 }, ragged = 0;

	expect_paired(c, TSR_ATTR_LHS_BATCHING_DIMENSIONS, TSR_ATTR_RHS_BATCHING_DIMENSIONS, seen);
	expect_paired(c, TSR_ATTR_LHS_CONTRACTING_DIMENSIONS, TSR_ATTR_RHS_CONTRACTING_DIMENSIONS,
		      seen);
	tsr_expect_axes(c, TSR_ATTR_RHS_GROUP_DIMENSIONS, operand_type(c, 1)->rank, &seen[1]);
	tsr_expect_list(c, TSR_ATTR_LHS_RAGGED_DIMENSIONS, 1, 0);
	tsr_expect_axes(c, TSR_ATTR_LHS_RAGGED_DIMENSIONS, operand_type(c, 0)->rank, &ragged);
	tsr_expect_class(c, 2, TSR_TRAIT_INT);
	REQUIRE(c, operand_type(c, 2)->rank, "the group sizes should be a list");
}

void tsr_check_dot(struct tsr_check *c)
{
	const struct tsr_ir_type *lhs = operand_type(c, 0), *rhs = operand_type(c, 1);
	int64_t dims[2];
	int rank = 0;

	REQUIRE(c,
		lhs->rank >= 1 && lhs->rank <= 2 && rhs->rank >= 1 && rhs->rank <= 2 &&
			lhs->dims[lhs->rank - 1] == rhs->dims[0],
		"%s cannot be multiplied by %s", type_text(c, lhs), type_text(c, rhs));
	if (lhs->rank == 2)
		dims[rank++] = lhs->dims[0];
	if (rhs->rank == 2)
		dims[rank++] = rhs->dims[1];
	tsr_expect_shape(c, 0, result_type(c, 0)->element, rank, dims);
}

/* Its expansion reads the letters, and checks them then. */
void tsr_check_einsum(struct tsr_check *c)
{
	tsr_expect_attr(c, TSR_ATTR_EINSUM_CONFIG);
}

/* The dimensions of one of a convolution's tensors. */
struct roles {
	int outer, feature; /* for the kernel: its output features, and its input features */
	const int64_t *spatial;
};

static struct roles expect_roles(struct tsr_check *c, enum tsr_attr_key outer,
				 enum tsr_attr_key feature, enum tsr_attr_key spatial)
{
	int rank = operand_type(c, 0)->rank;
	struct roles roles = { tsr_expect_axis(c, outer, rank), tsr_expect_axis(c, feature, rank),
			       NULL };
	uint32_t seen = 1U << roles.outer | 1U << roles.feature;

	REQUIRE(c, roles.outer != roles.feature, "%s and %s are the same",
		tsr_attr_table[outer].name, tsr_attr_table[feature].name);
	roles.spatial = tsr_expect_list(c, spatial, rank - 2, 0);
	tsr_expect_axes(c, spatial, rank, &seen);
	return roles;
}

static int64_t expect_groups(struct tsr_check *c, enum tsr_attr_key key, int64_t inputs,
			     int64_t outputs)
{
	int64_t groups;

	if (!tsr_attr_find(c->op, key))
		tsr_attr_set_int(c->module, c->op, key, 1);
	groups = tsr_attr_int(c->op, key);
	REQUIRE(c,
		groups > 0 && groups <= TSR_IR_MAX_ELEMENTS && !(inputs % groups) &&
			!(outputs % groups),
		"%s is %" PRId64 ", but should divide both %" PRId64 " and %" PRId64,
		tsr_attr_table[key].name, groups, inputs, outputs);
	return groups;
}

static void convolved_dims(struct tsr_check *c, const struct roles roles[3], int64_t *dims)
{
	const struct tsr_ir_type *lhs = operand_type(c, 0), *rhs = operand_type(c, 1);
	int count = lhs->rank - 2;
	const int64_t *stride = tsr_default_list(c, TSR_ATTR_WINDOW_STRIDES, count, 1, 1);
	const int64_t *pad =
		tsr_default_list(c, TSR_ATTR_PADDING, 2 * count, -TSR_IR_MAX_ELEMENTS, 0);
	const int64_t *base = tsr_default_list(c, TSR_ATTR_LHS_DILATION, count, 1, 1);
	const int64_t *inner = tsr_default_list(c, TSR_ATTR_RHS_DILATION, count, 1, 1);

	tsr_default_list(c, TSR_ATTR_WINDOW_REVERSAL, count, 0, 0);
	for (int i = 0; i < count; i++, pad += 2) {
		int64_t padded = tsr_padded_size(c, lhs->dims[roles[0].spatial[i]], base[i] - 1,
						 pad[0], pad[1]);

		dims[roles[2].spatial[i]] = tsr_window_count(
			c, padded, rhs->dims[roles[1].spatial[i]], inner[i], stride[i]);
	}
}

void tsr_check_convolution(struct tsr_check *c)
{
	const struct tsr_ir_type *lhs = operand_type(c, 0), *rhs = operand_type(c, 1);
	int64_t dims[TSR_IR_MAX_RANK], batch, features, outputs, batch_groups, groups;
	struct roles roles[3];

	tsr_expect_count(c, "the kernel's dimensions", rhs->rank, lhs->rank);
	roles[0] = expect_roles(c, TSR_ATTR_INPUT_BATCH_DIMENSION, TSR_ATTR_INPUT_FEATURE_DIMENSION,
				TSR_ATTR_INPUT_SPATIAL_DIMENSIONS);
	roles[1] = expect_roles(c, TSR_ATTR_KERNEL_OUTPUT_FEATURE_DIMENSION,
				TSR_ATTR_KERNEL_INPUT_FEATURE_DIMENSION,
				TSR_ATTR_KERNEL_SPATIAL_DIMENSIONS);
	roles[2] =
		expect_roles(c, TSR_ATTR_OUTPUT_BATCH_DIMENSION, TSR_ATTR_OUTPUT_FEATURE_DIMENSION,
			     TSR_ATTR_OUTPUT_SPATIAL_DIMENSIONS);

	batch = lhs->dims[roles[0].outer];
	features = lhs->dims[roles[0].feature];
	outputs = rhs->dims[roles[1].outer];
	batch_groups = expect_groups(c, TSR_ATTR_BATCH_GROUP_COUNT, batch, outputs);
	groups = expect_groups(c, TSR_ATTR_FEATURE_GROUP_COUNT, features, outputs);
	REQUIRE(c, groups == 1 || batch_groups == 1, "it has groups of both batch and features");
	REQUIRE(c, rhs->dims[roles[1].feature] == features / groups,
		"the kernel has %" PRId64 " input features, but should have %" PRId64,
		rhs->dims[roles[1].feature], features / groups);

	dims[roles[2].outer] = batch / batch_groups;
	dims[roles[2].feature] = outputs;
	convolved_dims(c, roles, dims);
	tsr_expect_shape(c, 0, result_type(c, 0)->element, lhs->rank, dims);
}

void tsr_check_fft(struct tsr_check *c)
{
	const struct tsr_ir_type *from = operand_type(c, 0);
	int64_t kind = tsr_expect_attr(c, TSR_ATTR_FFT_TYPE)->integer;
	int count = tsr_attr_ints(c->op, TSR_ATTR_FFT_LENGTH).count, last = from->rank - 1;
	const int64_t *length = tsr_expect_list(c, TSR_ATTR_FFT_LENGTH, count, 0);
	enum tsr_type real = tsr_types[from->element].real;
	enum tsr_type complex = real == TSR_F64 ? TSR_C128 : TSR_C64;
	int64_t whole[TSR_IR_MAX_RANK], half[TSR_IR_MAX_RANK];

	REQUIRE(c, count >= 1 && count <= 3 && count <= from->rank,
		"it cannot transform %d dimensions of %s", count, type_text(c, from));
	memcpy(whole, from->dims, from->rank * sizeof(*whole));
	memcpy(whole + from->rank - count, length, count * sizeof(*whole));
	memcpy(half, whole, from->rank * sizeof(*half));
	half[last] = whole[last] ? whole[last] / 2 + 1 : 0;

	tsr_expect_operand(
		c, 0,
		tsr_tensor_type(c->module,
				kind == TSR_XFORM_RFFT ? tsr_types[complex].real : complex,
				from->rank, kind == TSR_XFORM_IRFFT ? half : whole));
	tsr_expect_shape(c, 0, kind == TSR_XFORM_IRFFT ? real : complex, from->rank,
			 kind == TSR_XFORM_RFFT ? half : whole);
}

void tsr_check_top_k(struct tsr_check *c)
{
	const struct tsr_ir_type *from = operand_type(c, 0);
	int64_t k = tsr_expect_attr(c, TSR_ATTR_K)->integer, dims[TSR_IR_MAX_RANK];

	REQUIRE(c, from->rank && k >= 0 && k <= from->dims[from->rank - 1],
		"it cannot take %" PRId64 " from the last dimension of %s", k, type_text(c, from));
	REQUIRE(c, from->dims[from->rank - 1] <= INT32_MAX, "the indices do not fit in an i32");
	memcpy(dims, from->dims, from->rank * sizeof(*dims));
	dims[from->rank - 1] = k;
	tsr_expect_shape(c, 0, from->element, from->rank, dims);
	tsr_expect_shape(c, 1, TSR_S32, from->rank, dims);
}

void tsr_check_batch_norm(struct tsr_check *c)
{
	const struct tsr_ir_type *whole = operand_type(c, 0), *features;
	int axis = tsr_expect_axis(c, TSR_ATTR_FEATURE_INDEX, whole->rank);

	tsr_expect_attr(c, TSR_ATTR_EPSILON);
	features = tsr_tensor_type(c->module, whole->element, 1, &whole->dims[axis]);
	for (int i = 1; i < c->op->operand_count; i++)
		tsr_expect_operand(
			c, i, c->op->code == TSR_OP_BATCH_NORM_GRAD && i == 4 ? whole : features);
	for (int i = 0; i < c->op->result_count; i++)
		tsr_expect_result(c, i, i ? features : whole);
}

static void expect_square(struct tsr_check *c)
{
	const struct tsr_ir_type *a = operand_type(c, 0);

	REQUIRE(c, a->rank >= 2 && a->dims[a->rank - 1] == a->dims[a->rank - 2],
		"%s does not hold square matrices", type_text(c, a));
}

void tsr_check_cholesky(struct tsr_check *c)
{
	expect_square(c);
	tsr_expect_result(c, 0, operand_type(c, 0));
}

void tsr_check_triangular_solve(struct tsr_check *c)
{
	const struct tsr_ir_type *a = operand_type(c, 0), *rhs = operand_type(c, 1);
	int free_axis = a->rank - (tsr_attr_int(c->op, TSR_ATTR_LEFT_SIDE) ? 1 : 2);
	int64_t dims[TSR_IR_MAX_RANK];

	expect_square(c);
	tsr_expect_attr(c, TSR_ATTR_TRANSPOSE_A);
	tsr_expect_count(c, "dimensions of operand 1", rhs->rank, a->rank);
	memcpy(dims, a->dims, a->rank * sizeof(*dims));
	dims[free_axis] = rhs->dims[free_axis];
	tsr_expect_operand(c, 1, tsr_tensor_type(c->module, a->element, a->rank, dims));
	tsr_expect_result(c, 0, rhs);
}

/* TSR_ISA_FACTOR, with all its outputs. */
void tsr_check_factor(struct tsr_check *c)
{
	const struct tsr_isa_factor_form *form =
		tsr_isa_factor_form(tsr_expect_axis(c, TSR_ATTR_FACTORING, TSR_ISA_NUM_FACTORINGS));
	struct tsr_isa_matrices all[TSR_ISA_MAX_FACTOR_OPERANDS] = { 0 };
	enum tsr_type real = operand_type(c, 0)->element == TSR_F64 ? TSR_F64 : TSR_F32;
	int count = form->inputs + form->outputs;

	tsr_expect_count(c, "operands", c->op->operand_count, form->inputs);
	tsr_expect_count(c, "results", c->op->result_count, form->outputs);
	for (int i = 0; i < count; i++) {
		const struct tsr_ir_type *type =
			i < form->inputs ? operand_type(c, i) : result_type(c, i - form->inputs);

		REQUIRE(c,
			type->rank == 3 && type->count &&
				type->element == (form->operands[i][2] ? TSR_S32 : real),
			"%s cannot take or give %s", form->name, type_text(c, type));
		all[i] = (struct tsr_isa_matrices){ type->dims[0],
						    { type->dims[1], type->dims[2] } };
	}
	REQUIRE(c, tsr_isa_factor_agrees(form, all, count),
		"the sizes that %s takes and gives do not agree", form->name);
	REQUIRE(c, tsr_isa_factor_fits(form, all, count),
		"%s takes matrices with sides of up to %d", form->name, TSR_ISA_MAX_SIDE);
}

void tsr_check_rng(struct tsr_check *c)
{
	const struct tsr_ir_type *result = result_type(c, 0);

	if (tsr_expect_attr(c, TSR_ATTR_RNG_DISTRIBUTION)->integer == TSR_RNG_NORMAL)
		tsr_expect_class(c, 0, TSR_TRAIT_REAL);
	tsr_expect_operand(c, 0, scalar_type(c, result->element));
	tsr_expect_operand(c, 1, scalar_type(c, result->element));
	tsr_expect_class(c, 2, TSR_TRAIT_INT);
	tsr_expect_operand(c, 2,
			   tsr_tensor_type(c->module, operand_type(c, 2)->element, 1,
					   &(int64_t){ result->rank }));
}

void tsr_check_rng_bit_generator(struct tsr_check *c)
{
	const struct tsr_ir_type *state = operand_type(c, 0);
	int64_t algorithm = tsr_expect_attr(c, TSR_ATTR_RNG_ALGORITHM)->integer;
	int64_t bits = state->count * tsr_types[state->element].bits;

	REQUIRE(c,
		state->rank == 1 && tsr_types[state->element].bits >= 32 &&
			(bits == 128 || (bits == 192 && algorithm != TSR_RNG_THREE_FRY)),
		"the state is %s, but should be tensor<2xui64>, or tensor<3xui64> for Philox",
		type_text(c, state));
	tsr_expect_result(c, 0, state);
	REQUIRE(c, tsr_element_class(result_type(c, 1)->element) & (TSR_TRAIT_INT | TSR_TRAIT_REAL),
		"it cannot make %s", type_text(c, result_type(c, 1)));
}
