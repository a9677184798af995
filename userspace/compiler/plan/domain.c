// SPDX-License-Identifier: MIT
/* The common refinement of two domains. */
#include "compiler/plan/domain.h"

/* Dimensions of one view, the slowest first. */
struct dim_list {
	const struct tsr_view *view;
	int count;
	int at[TSR_VIEW_MAX_RANK];
};

static void divide(const struct tsr_view *view, bool linked, struct dim_list *walked,
		   struct dim_list *others)
{
	int order[TSR_VIEW_MAX_RANK];

	walked->view = others->view = view;
	walked->count = others->count = 0;
	tsr_view_order(view, order);
	for (int d = 0; d < view->rank; d++) {
		if (linked && view->dims[order[d]].size > 1 && view->dims[order[d]].stride)
			walked->at[walked->count++] = order[d];
		if (view->dims[d].size > 1 && !(linked && view->dims[d].stride))
			others->at[others->count++] = d;
	}
}

static bool add_axis(struct tsr_domain *domain, struct tsr_axis axis)
{
	if (domain->rank == TSR_VIEW_MAX_RANK)
		return false;
	domain->axes[domain->rank++] = axis;
	return true;
}

/* Cuts both lists at every place where either has a boundary, from the fastest dimension up. */
static bool pair(struct tsr_domain *domain, struct dim_list lists[2])
{
	struct tsr_axis axis = { 0 };
	int64_t left[2] = { 1, 1 };

	for (;;) {
		for (int side = 0; side < 2; side++) {
			struct dim_list *list = &lists[side];

			if (left[side] > 1 || !list->count)
				continue;
			axis.dim[side] = list->at[--list->count];
			axis.step[side] = 1;
			left[side] = list->view->dims[axis.dim[side]].size;
		}
		if (left[0] == 1 || left[1] == 1)
			return left[0] == left[1];
		axis.size = left[0] < left[1] ? left[0] : left[1];
		if (left[0] % axis.size || left[1] % axis.size || !add_axis(domain, axis))
			return false;
		for (int side = 0; side < 2; side++) {
			left[side] /= axis.size;
			axis.step[side] *= axis.size;
		}
	}
}

static bool broadcast(struct tsr_domain *domain, const struct dim_list *list, int side)
{
	for (int i = 0; i < list->count; i++) {
		struct tsr_axis axis = { list->view->dims[list->at[i]].size,
					 { TSR_NEW_DIM, TSR_NEW_DIM },
					 { 1, 1 } };

		axis.dim[side] = list->at[i];
		if (!add_axis(domain, axis))
			return false;
	}
	return true;
}

/* An axis that the anchor lacks goes last. */
static bool goes_before(const struct tsr_axis *a, const struct tsr_axis *b, int anchor)
{
	if (a->dim[anchor] == b->dim[anchor])
		return a->step[anchor] > b->step[anchor];
	return (unsigned int)a->dim[anchor] < (unsigned int)b->dim[anchor];
}

static void sort_axes(struct tsr_domain *domain, int anchor)
{
	for (int i = 1; i < domain->rank; i++) {
		struct tsr_axis axis = domain->axes[i];
		int at = i;

		for (; at > 0 && goes_before(&axis, &domain->axes[at - 1], anchor); at--)
			domain->axes[at] = domain->axes[at - 1];
		domain->axes[at] = axis;
	}
}

bool tsr_domain_unify(struct tsr_domain *domain, const struct tsr_view *const views[2], bool linked,
		      int anchor)
{
	struct dim_list walked[2], others[2];
	bool paired;

	domain->rank = 0;
	for (int side = 0; side < 2; side++)
		divide(views[side], linked, &walked[side], &others[side]);
	if (!pair(domain, walked))
		return false;
	if (linked && !(others[0].count && others[1].count))
		paired = broadcast(domain, &others[0], 0) && broadcast(domain, &others[1], 1);
	else
		paired = pair(domain, others);
	if (!paired)
		return false;
	sort_axes(domain, anchor);
	return !linked || tsr_domain_same_view(domain, views[0], views[1]);
}

bool tsr_domain_same_view(const struct tsr_domain *domain, const struct tsr_view *a,
			  const struct tsr_view *b)
{
	if (a->array != b->array || a->type != b->type || a->offset != b->offset ||
	    a->indices != b->indices || a->reach != b->reach)
		return false;
	for (int i = 0; i < domain->rank; i++)
		if (tsr_axis_stride(&domain->axes[i], 0, a) !=
		    tsr_axis_stride(&domain->axes[i], 1, b))
			return false;
	return true;
}

static bool is_identity(const struct tsr_domain *domain, int side, int rank)
{
	if (rank != domain->rank)
		return false;
	for (int i = 0; i < rank; i++)
		if (domain->axes[i].dim[side] != i)
			return false;
	return true;
}

void tsr_domain_apply(struct tsr_module *module, const struct tsr_domain *domain, int side,
		      struct tsr_view *view)
{
	struct tsr_isa_dim *dims;

	if (is_identity(domain, side, view->rank))
		return;
	dims = TSR_SCRATCH(module, struct tsr_isa_dim, domain->rank);
	for (int i = 0; i < domain->rank; i++) {
		dims[i].size = domain->axes[i].size;
		dims[i].stride = tsr_axis_stride(&domain->axes[i], side, view);
	}
	view->rank = domain->rank;
	view->dims = dims;
}
