// SPDX-License-Identifier: MIT
/* Two factors, as strides over one domain, and the step that multiplies them. */
#include "compiler/lower/factors.h"

#define TINY_PRODUCT 512 /* multiplications, which are better fused with their neighbours */

/* The sum is formed in the factors' vector type, so a result that needs more has them converted. */
static enum tsr_type factor_type(enum tsr_type from, enum tsr_type to)
{
	bool floats = tsr_types[from].kind == TSR_KIND_FLOAT;

	if (floats != (tsr_types[to].kind == TSR_KIND_FLOAT))
		return floats ? from : to;
	if (tsr_types[to].bits == 64 && tsr_types[from].bits < 64)
		return to;
	if (tsr_types[from].bits == 4)
		return from == TSR_S4 ? TSR_S8 : TSR_U8;
	return from;
}

bool tsr_factors_start(struct tsr_lowering *l, const struct tsr_op *op, struct tsr_factors *p)
{
	const struct tsr_ir_type *type = op->results[0].type;
	enum tsr_type from = op->operands[0]->type->element;

	if (!op->operands[0]->type->count || !op->operands[1]->type->count) {
		tsr_lower_bind(
			l, &op->results[0],
			tsr_lower_zeros(l, tsr_memory_type(type->element), type->rank, type->dims));
		return false;
	}
	*p = (struct tsr_factors){ .element = factor_type(from, type->element) };
	for (int i = 0; i < 2; i++)
		p->views[i] = tsr_lower_converted(l, tsr_operand_view(l, op, i), from, p->element);
	return true;
}

void tsr_factors_add_dim(struct tsr_factors *p, enum tsr_role role, int64_t size, int64_t left,
			 int64_t right)
{
	p->dims[0][p->rank] = (struct tsr_isa_dim){ size, size > 1 ? left : 0 };
	p->dims[1][p->rank] = (struct tsr_isa_dim){ size, size > 1 ? right : 0 };
	p->roles[p->rank++] = role;
}

double tsr_factors_extent(const struct tsr_factors *p, enum tsr_role role)
{
	double count = 1;

	for (int d = 0; d < p->rank; d++)
		if (p->roles[d] == role)
			count *= (double)p->dims[0][d].size;
	return count;
}

bool tsr_factors_suit_a_loop(const struct tsr_factors *p)
{
	double area = tsr_factors_extent(p, TSR_ROLE_M) * tsr_factors_extent(p, TSR_ROLE_N);
	double k = tsr_factors_extent(p, TSR_ROLE_ROW);

	return k == 1 || area == 1 ||
	       area * k * tsr_factors_extent(p, TSR_ROLE_OUTER) <= TINY_PRODUCT;
}

static struct tsr_view over_domain(struct tsr_lowering *l, const struct tsr_factors *p, int side)
{
	struct tsr_view view = p->views[side];

	view.rank = p->rank;
	view.dims = p->dims[side];
	tsr_view_edit(l->module, &view);
	return view;
}

static struct tsr_node *add_loop(struct tsr_lowering *l, const struct tsr_factors *p)
{
	struct tsr_step *step = tsr_plan_add(l->plan, TSR_ISA_LOOP);
	struct tsr_node *a = tsr_step_read(l->plan, step, over_domain(l, p, 0));
	struct tsr_node *b = tsr_step_read(l->plan, step, over_domain(l, p, 1));
	struct tsr_node *node = tsr_scalar_binary(l->plan, TSR_VOP_MUL, a, b);

	if (tsr_factors_extent(p, TSR_ROLE_ROW) == 1)
		return node;
	step->reductions = 1;
	step->scattered_rows = true;
	for (int d = 0; d < p->rank; d++) {
		if (p->roles[d] != TSR_ROLE_ROW)
			continue;
		step->roles[d] = TSR_ROLE_ROW;
		step->scattered_rows &= p->dims[0][d].stride != 1;
	}
	return tsr_plan_node(l->plan, TSR_VOP_REDUCE, node->type, node, NULL, TSR_VOP_ADD);
}

static struct tsr_node *add_matmul(struct tsr_lowering *l, const struct tsr_factors *p)
{
	struct tsr_step *step = tsr_plan_add(l->plan, TSR_ISA_MATMUL);

	for (int d = 0; d < p->rank; d++)
		step->roles[d] = p->roles[d];
	for (int i = 0; i < 2; i++)
		tsr_step_add_input(l->plan, step, over_domain(l, p, i), NULL);
	step->sum =
		tsr_plan_node(l->plan, TSR_VOP_INPUT, tsr_vector_type(p->element), NULL, NULL, 0);
	return step->sum;
}

void tsr_factors_multiply(struct tsr_lowering *l, const struct tsr_factors *p,
			  struct tsr_view result, enum tsr_type to, bool loop)
{
	struct tsr_node *node = l->optimize && loop ? add_loop(l, p) : add_matmul(l, p);
	int64_t sizes[TSR_VIEW_MAX_RANK];
	int from[TSR_VIEW_MAX_RANK];

	for (int d = 0; d < p->rank; d++) {
		sizes[d] = p->dims[0][d].size;
		from[d] = d < result.rank ? d : TSR_NEW_DIM;
	}
	node = tsr_scalar_stored(l->plan, tsr_scalar_convert(l->plan, node, to), to);
	tsr_step_add_output(l->plan, l->plan->last,
			    tsr_view_arrange(l->module, result, p->rank, from, sizes), node);
}
