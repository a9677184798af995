// SPDX-License-Identifier: MIT
/* Putting each step's dimensions into the groups and the order that its instruction takes. */
#include <stdlib.h>

#include "compiler/plan/passes.h"

#define ROLE(role) (1u << TSR_ROLE_##role)
#define ALL_ROLES ((1u << TSR_ROLE_COUNT) - 1)

/* The dimensions of the arranged domain. Each is a run of old ones, which walk evenly. */
struct arrangement {
	int count;
	int order[TSR_VIEW_MAX_RANK];
	bool joins_previous[TSR_VIEW_MAX_RANK];
};

static bool has_domain(const struct tsr_step *step)
{
	return step->op >= TSR_ISA_COPY && step->op < TSR_ISA_NUM_OPS && step->op != TSR_ISA_FACTOR;
}

/* Whether the operand's indices have the step's domain. All others are scalars. */
static bool has_index_views(const struct tsr_step *step, int operand)
{
	return step->op == (operand < step->input_count ? TSR_ISA_GATHER : TSR_ISA_SCATTER);
}

static bool has_one_row_dim(const struct tsr_step *step)
{
	return step->op == TSR_ISA_SCAN || step->op == TSR_ISA_SORT || step->op == TSR_ISA_FFT;
}

static unsigned int roles_of(const struct tsr_step *step, int operand)
{
	bool is_input = operand < step->input_count;

	switch (step->op) {
	case TSR_ISA_MATMUL:
		return ALL_ROLES & ~(operand == 0 ? ROLE(N) : operand == 1 ? ROLE(M) : ROLE(ROW));
	case TSR_ISA_REDUCE:
	case TSR_ISA_SCAN:
		if (is_input)
			return operand < step->output_count ? ALL_ROLES : 0;
		return step->op == TSR_ISA_SCAN ? ALL_ROLES : ROLE(OUTER);
	default:
		return ALL_ROLES;
	}
}

/* Positive if the operands, on the whole, step further along @a than along @b. */
static int slower_by_vote(const struct tsr_step *step, int a, int b)
{
	int votes = 0;

	for (int i = 0; i < tsr_step_operand_count(step); i++) {
		const struct tsr_view *view = &tsr_step_operand(step, i)->view;
		int64_t x = llabs(view->dims[a].stride), y = llabs(view->dims[b].stride);

		if (x && y && view->array->kind != TSR_ARRAY_IOTA)
			votes += ((x > y) - (x < y)) * (i < step->input_count ? 2 : 3);
	}
	return votes;
}

static bool goes_before(const struct tsr_step *step, int a, int b)
{
	if (step->roles[a] != step->roles[b])
		return step->roles[a] < step->roles[b];

	/* For the other instructions, the order of the elements is part of the meaning. */
	return tsr_step_is_fusible(step) && slower_by_vote(step, a, b) > 0;
}

static bool view_joins(const struct tsr_view *view, int slow, int fast)
{
	int64_t span;

	return !__builtin_mul_overflow(view->dims[fast].stride, view->dims[fast].size, &span) &&
	       view->dims[slow].stride == span;
}

static bool step_joins(const struct tsr_step *step, int slow, int fast)
{
	if (step->roles[slow] != step->roles[fast])
		return false;
	for (int i = 0; i < tsr_step_operand_count(step); i++) {
		const struct tsr_view *view = &tsr_step_operand(step, i)->view;

		if (!view_joins(view, slow, fast))
			return false;
		tsr_for_each_index(index, view)
			if (has_index_views(step, i) && !view_joins(&index->view, slow, fast))
				return false;
	}
	return true;
}

static void find_arrangement(struct tsr_step *step, struct arrangement *a)
{
	const struct tsr_view *domain = &step->outputs[0].view;

	a->count = 0;
	for (int d = 0; d < domain->rank; d++) {
		int at = a->count;

		if (domain->dims[d].size == 1 &&
		    !(has_one_row_dim(step) && step->roles[d] == TSR_ROLE_ROW))
			continue;
		for (; at > 0 && goes_before(step, d, a->order[at - 1]); at--)
			a->order[at] = a->order[at - 1];
		a->order[at] = d;
		a->count++;
	}
	for (int i = 0; i < a->count; i++) {
		a->joins_previous[i] = i > 0 && step_joins(step, a->order[i - 1], a->order[i]);
		step->ranks[step->roles[a->order[i]]] += !a->joins_previous[i];
	}
}

static void arrange_view(struct tsr_plan *plan, const struct tsr_step *step,
			 const struct arrangement *a, unsigned int roles, struct tsr_view *view)
{
	struct tsr_isa_dim *dims = TSR_SCRATCH(plan->module, struct tsr_isa_dim, a->count);
	int rank = 0;

	for (int i = 0; i < a->count; i++) {
		struct tsr_isa_dim dim = view->dims[a->order[i]];

		if (!(roles & 1u << step->roles[a->order[i]]))
			continue;
		if (a->joins_previous[i] &&
		    __builtin_mul_overflow(dim.size, dims[--rank].size, &dim.size))
			tsr_raise_at(plan->module, &step->location, TSR_LIMIT,
				     "this would take more than 2^63 steps, which is the limit");
		dims[rank++] = dim;
	}
	view->rank = rank;
	view->dims = dims;
}

static void arrange_indices(struct tsr_plan *plan, const struct tsr_step *step,
			    const struct arrangement *a, struct tsr_view *view)
{
	struct tsr_view old = *view;

	view->indices = NULL;
	tsr_for_each_index(index, &old) {
		struct tsr_view batch = index->view;

		arrange_view(plan, step, a, ROLE(OUTER), &batch);
		tsr_view_add_index(plan->module, view, batch, index->limit, index->stride);
	}
}

/* The engines vectorise along n, so that is where the outputs should be contiguous. */
static void orient_product(struct tsr_step *step)
{
	const struct tsr_view *domain = &step->outputs[0].view;
	struct tsr_operand factor;
	int votes = 0;

	for (int i = 2; i < tsr_step_operand_count(step); i++) {
		const struct tsr_view *view = &tsr_step_operand(step, i)->view;
		int weight = i < step->input_count ? 2 : 3;
		bool walks[TSR_ROLE_COUNT] = { false };
		int unit = TSR_ROLE_OUTER;

		for (int d = 0; d < view->rank; d++) {
			if (view->dims[d].size == 1 || !view->dims[d].stride)
				continue;
			walks[step->roles[d]] = true;
			if (view->dims[d].stride == 1)
				unit = step->roles[d];
		}
		if (walks[TSR_ROLE_M] && walks[TSR_ROLE_N])
			votes += weight * ((unit == TSR_ROLE_M) - (unit == TSR_ROLE_N));
	}
	if (votes <= 0)
		return;
	factor = step->inputs[0];
	step->inputs[0] = step->inputs[1];
	step->inputs[1] = factor;
	for (int d = 0; d < domain->rank; d++)
		if (step->roles[d] == TSR_ROLE_M || step->roles[d] == TSR_ROLE_N)
			step->roles[d] = TSR_ROLE_M + TSR_ROLE_N - step->roles[d];
}

/* The second factor of a product is [batch, k, n], which is not the order of the roles. */
static void put_k_before_n(struct tsr_plan *plan, struct tsr_step *step)
{
	struct tsr_view *view = &step->inputs[1].view;
	int from[TSR_VIEW_MAX_RANK], batch = step->ranks[TSR_ROLE_OUTER];

	for (int d = 0; d < view->rank; d++)
		from[d] = d < batch ? d :
				      batch + (d - batch + step->ranks[TSR_ROLE_N]) %
						      (view->rank - batch);
	*view = tsr_view_arrange(plan->module, *view, view->rank, from, NULL);
}

static void arrange_step(struct tsr_plan *plan, struct tsr_step *step)
{
	struct arrangement a;

	if (step->op == TSR_ISA_MATMUL)
		orient_product(step);
	find_arrangement(step, &a);
	for (int i = 0; i < tsr_step_operand_count(step); i++) {
		struct tsr_view *view = &tsr_step_operand(step, i)->view;

		arrange_view(plan, step, &a, roles_of(step, i), view);
		if (has_index_views(step, i))
			arrange_indices(plan, step, &a, view);
	}
	if (step->op == TSR_ISA_MATMUL)
		put_k_before_n(plan, step);
}

void tsr_plan_arrange(struct tsr_plan *plan)
{
	tsr_for_each_step(step, plan)
		if (has_domain(step))
			arrange_step(plan, step);
}
