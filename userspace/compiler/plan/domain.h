/* SPDX-License-Identifier: MIT */
/* Laying the domains of two steps over one another, so that one loop can walk both. */
#ifndef TSR_COMPILER_PLAN_DOMAIN_H
#define TSR_COMPILER_PLAN_DOMAIN_H

#include "compiler/plan/view.h"

/* A dimension of the common domain. On each side it is a factor of one dimension, or absent. */
struct tsr_axis {
	int64_t size;
	int dim[2]; /* or TSR_NEW_DIM */
	int64_t step[2]; /* in indices of that dimension */
};

struct tsr_domain {
	int rank;
	struct tsr_axis axes[TSR_VIEW_MAX_RANK];
};

/*
 * Finds the domain in which @views[0] and @views[1] name the same elements, if @linked, and which
 * otherwise walks both in row-major order. Dimensions that are left over are paired in row-major
 * order; if only one side has any, the other is broadcast along them. Axes keep the order of side
 * @anchor. Returns false if the sizes do not divide, or the views cover different elements.
 */
bool tsr_domain_unify(struct tsr_domain *domain, const struct tsr_view *const views[2], bool linked,
		      int anchor);

static inline int64_t tsr_axis_stride(const struct tsr_axis *axis, int side,
				      const struct tsr_view *view)
{
	if (axis->dim[side] == TSR_NEW_DIM)
		return 0;
	return view->dims[axis->dim[side]].stride * axis->step[side];
}

/* Whether @a, of side 0, and @b, of side 1, are one view in the common domain. */
bool tsr_domain_same_view(const struct tsr_domain *domain, const struct tsr_view *a,
			  const struct tsr_view *b);

void tsr_domain_apply(struct tsr_module *module, const struct tsr_domain *domain, int side,
		      struct tsr_view *view);

#endif
