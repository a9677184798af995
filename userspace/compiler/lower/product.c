// SPDX-License-Identifier: MIT
/* dot_general, as MATMUL. */
#include "compiler/lower/product.h"

#include "compiler/lower/factors.h"

#define FEW_ROWS 32 /* or fewer do not pay for a converted copy of the other factor */

static void add_pairs(struct tsr_factors *p, enum tsr_role role, struct tsr_ints left,
		      struct tsr_ints right)
{
	for (int i = 0; i < left.count; i++) {
		const struct tsr_isa_dim *a = &p->views[0].dims[left.at[i]];

		tsr_factors_add_dim(p, role, a->size, a->stride,
				    p->views[1].dims[right.at[i]].stride);
	}
}

static void add_free_dims(struct tsr_factors *p, int side, struct tsr_ints batch,
			  struct tsr_ints contracted)
{
	const struct tsr_view *view = &p->views[side];
	unsigned int taken = 0;

	for (int i = 0; i < batch.count; i++)
		taken |= 1u << batch.at[i];
	for (int i = 0; i < contracted.count; i++)
		taken |= 1u << contracted.at[i];
	for (int d = 0; d < view->rank; d++)
		if (!(taken & 1u << d))
			tsr_factors_add_dim(p, side ? TSR_ROLE_N : TSR_ROLE_M, view->dims[d].size,
					    side ? 0 : view->dims[d].stride,
					    side ? view->dims[d].stride : 0);
}

/* With no tile to keep in registers, a LOOP does better if it can vectorise the batch. */
static bool is_vector_in_contiguous_batch(const struct tsr_factors *p)
{
	if (tsr_factors_extent(p, TSR_ROLE_M) > 1 && tsr_factors_extent(p, TSR_ROLE_N) > 1)
		return false;
	for (int d = 0; d < p->rank; d++)
		if (p->roles[d] == TSR_ROLE_OUTER &&
		    (p->dims[0][d].stride == 1 || p->dims[1][d].stride == 1))
			return true;
	return false;
}

static void find_domain(struct tsr_factors *p, const struct tsr_op *op)
{
	struct tsr_ints left_batch = tsr_attr_ints(op, TSR_ATTR_LHS_BATCHING_DIMENSIONS);
	struct tsr_ints right_batch = tsr_attr_ints(op, TSR_ATTR_RHS_BATCHING_DIMENSIONS);
	struct tsr_ints left_k = tsr_attr_ints(op, TSR_ATTR_LHS_CONTRACTING_DIMENSIONS);
	struct tsr_ints right_k = tsr_attr_ints(op, TSR_ATTR_RHS_CONTRACTING_DIMENSIONS);

	p->rank = 0;
	add_pairs(p, TSR_ROLE_OUTER, left_batch, right_batch);
	add_free_dims(p, 0, left_batch, left_k);
	add_free_dims(p, 1, right_batch, right_k);
	add_pairs(p, TSR_ROLE_ROW, left_k, right_k);
}

/* A MATMUL converts its factors itself, so weights that are kept as bytes can be read as bytes. */
static void read_bytes_directly(struct tsr_lowering *l, const struct tsr_op *op,
				struct tsr_factors *p, int side)
{
	const struct tsr_op *source = op->operands[side]->op;
	const struct tsr_type_info *to = &tsr_types[op->operands[side]->type->element];
	enum tsr_type from;

	if (!source || source->code != TSR_OP_CONVERT || source->parent != op->parent ||
	    tsr_factors_extent(p, side ? TSR_ROLE_M : TSR_ROLE_N) > FEW_ROWS)
		return;
	from = source->operands[0]->type->element;
	if ((from == TSR_S8 || from == TSR_U8) && to->kind == TSR_KIND_FLOAT && to->bits >= 16) {
		p->views[side] = tsr_operand_view(l, source, 0);
		find_domain(p, op);
	}
}

void tsr_lower_dot_general(struct tsr_lowering *l, const struct tsr_op *op)
{
	const struct tsr_ir_type *type = op->results[0].type;
	struct tsr_view result;
	struct tsr_factors p;
	bool loop;

	if (!tsr_factors_start(l, op, &p))
		return;
	find_domain(&p, op);
	loop = tsr_factors_suit_a_loop(&p) || is_vector_in_contiguous_batch(&p);
	for (int side = 0; side < 2 && l->optimize && !loop; side++)
		read_bytes_directly(l, op, &p, side);
	result = tsr_lower_tensor(l, type, NULL);
	tsr_factors_multiply(l, &p, result, type->element, loop);
	tsr_lower_bind(l, &op->results[0], result);
}
