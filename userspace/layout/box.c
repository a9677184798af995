// SPDX-License-Identifier: MIT
/*
 * Cutting a layout into strided boxes.
 *
 * A region is a range of each axis of the packed form. Undoing the layout's steps over a region
 * gives each logical index as a linear form of the axes, unless the region straddles an edge: of
 * the tensor, of the wanted part or slots, or between two rows of merged dimensions. Then the
 * region is cut at that edge, and each piece is tried again.
 */
#include "layout/box.h"

#include <string.h>

#include "error/error.h"
#include "layout/tiling.h"

_Static_assert(TSR_MAX_AXES <= 64, "a set of axes is one word");
_Static_assert(TSR_MAX_AXES <= TSR_MAX_FACTORS, "each axis may become a factor");

#define for_each_axis(axis, set)                                                       \
	for (uint64_t rest_ = (set); rest_ && ((axis) = __builtin_ctzll(rest_), true); \
	     rest_ &= rest_ - 1)

struct region {
	struct {
		int64_t first, count;
	} axes[TSR_MAX_AXES];
};

/* base + sum(weight * counter), over a set of axes. No axis is in two forms at once. */
struct form {
	int64_t base;
	uint64_t axes;
};

enum verdict {
	UNWANTED,
	PADDING,
	ELEMENTS,
	STRADDLES
};
enum side {
	BELOW,
	ABOVE,
	BOTH
};

struct walk {
	struct tsr_tiling tiling;
	int rank;
	const struct tsr_part *part;
	int64_t first_slot, end_slot;
	tsr_box_fn *visit;
	void *context;

	/* What is known of the region that was judged last. */
	const struct region *region;
	struct form slot, forms[TSR_MAX_AXES];
	int64_t weights[TSR_MAX_AXES];
	int cut_axis;
	int64_t cut_count;
	struct tsr_box box;
};

/* Where @form lies against @edge. For BOTH, it also says how much of which axis to cut off. */
static enum side compare(struct walk *w, struct form form, const int64_t *weights, int64_t edge)
{
	int64_t top = form.base;
	int axis, coarsest = -1;

	if (form.base >= edge)
		return ABOVE;
	for_each_axis(axis, form.axes) {
		top += weights[axis] * (w->region->axes[axis].count - 1);
		if (coarsest < 0 || weights[axis] > weights[coarsest])
			coarsest = axis;
	}
	if (top < edge || coarsest < 0)
		return BELOW;
	top -= weights[coarsest] * (w->region->axes[coarsest].count - 1);
	w->cut_axis = coarsest;
	w->cut_count = top < edge ? (edge - 1 - top) / weights[coarsest] + 1 : 1;
	return BOTH;
}

static enum verdict within(struct walk *w, struct form form, const int64_t *weights, int64_t first,
			   int64_t end)
{
	enum side side = compare(w, form, weights, first);

	if (side != ABOVE)
		return side == BOTH ? STRADDLES : UNWANTED;
	side = compare(w, form, weights, end);
	if (side != BELOW)
		return side == BOTH ? STRADDLES : UNWANTED;
	return ELEMENTS;
}

static enum verdict undo_split(struct walk *w, const struct tsr_tiling_step *step)
{
	static const enum verdict verdicts[] = {
		[BELOW] = ELEMENTS,
		[ABOVE] = PADDING,
		[BOTH] = STRADDLES,
	};
	struct form *major = &w->forms[step->major], *minor = &w->forms[step->minor];
	int axis;

	for_each_axis(axis, major->axes)
		w->weights[axis] *= step->radix;
	major->base = major->base * step->radix + minor->base;
	major->axes |= minor->axes;
	return verdicts[compare(w, *major, w->weights, step->bound)];
}

static enum verdict undo_merge(struct walk *w, const struct tsr_tiling_step *step)
{
	struct form *major = &w->forms[step->major], *minor = &w->forms[step->minor];
	int axis;

	*major = (struct form){ minor->base / step->radix, 0 };
	minor->base %= step->radix;
	for_each_axis(axis, minor->axes) {
		if (w->weights[axis] % step->radix == 0) {
			w->weights[axis] /= step->radix;
			major->axes |= 1ULL << axis;
		}
	}
	minor->axes &= ~major->axes;
	return compare(w, *minor, w->weights, step->radix) == BOTH ? STRADDLES : ELEMENTS;
}

static enum verdict judge(struct walk *w, const struct region *region)
{
	const struct tsr_tiling *tiling = &w->tiling;
	enum verdict verdict;

	w->region = region;
	w->slot = (struct form){ 0, 0 };
	for (int axis = 0; axis < tiling->axis_count; axis++) {
		uint64_t set = (uint64_t)(region->axes[axis].count > 1) << axis;

		w->forms[axis] = (struct form){ region->axes[axis].first, set };
		w->weights[axis] = 1;
		w->slot.base += region->axes[axis].first * tiling->strides[axis];
		w->slot.axes |= set;
	}
	verdict = within(w, w->slot, tiling->strides, w->first_slot, w->end_slot);
	for (int i = tiling->step_count - 1; i >= 0 && verdict == ELEMENTS; i--) {
		const struct tsr_tiling_step *step = &tiling->steps[i];

		verdict = step->merge ? undo_merge(w, step) : undo_split(w, step);
	}
	if (!w->part)
		return verdict;
	for (int d = 0; d < w->rank && verdict == ELEMENTS; d++)
		verdict = within(w, w->forms[d], w->weights, w->part->start[d],
				 w->part->start[d] + w->part->dims[d]);
	return verdict == PADDING ? UNWANTED : verdict;
}

static struct tsr_error *emit(struct walk *w, bool padding)
{
	struct tsr_box *box = &w->box;
	uint8_t dims[TSR_MAX_AXES] = { 0 };
	int axis;

	box->padding = padding;
	box->offset = w->slot.base;
	box->factor_count = 0;
	for (int d = 0; d < w->rank && !padding; d++) {
		box->start[d] = w->forms[d].base;
		for_each_axis(axis, w->forms[d].axes)
			dims[axis] = d;
	}
	for (int i = 0; i < w->tiling.order_count; i++) {
		axis = w->tiling.order[i];
		if (w->region->axes[axis].count > 1)
			box->factors[box->factor_count++] = (struct tsr_factor){
				.dim = dims[axis],
				.size = w->region->axes[axis].count,
				.step = w->weights[axis],
				.stride = w->tiling.strides[axis],
			};
	}
	return w->visit(w->context, box);
}

/* Each level settles an edge or narrows an axis to one index, which bounds the depth. */
static struct tsr_error *walk_region(struct walk *w, struct region *region)
{
	enum verdict verdict;

	while ((verdict = judge(w, region)) == STRADDLES) {
		struct region piece;

		memcpy(piece.axes, region->axes, w->tiling.axis_count * sizeof(*piece.axes));
		piece.axes[w->cut_axis].count = w->cut_count;
		region->axes[w->cut_axis].first += w->cut_count;
		region->axes[w->cut_axis].count -= w->cut_count;
		TSR_TRY(walk_region(w, &piece));
	}
	return verdict == UNWANTED ? NULL : emit(w, verdict == PADDING);
}

static struct tsr_error *emit_tail(struct walk *w)
{
	int64_t first =
		w->first_slot > w->tiling.tiled_slots ? w->first_slot : w->tiling.tiled_slots;
	int64_t end = w->end_slot < w->tiling.slots ? w->end_slot : w->tiling.slots;

	if (w->part || first >= end)
		return NULL;
	w->box.padding = true;
	w->box.offset = first;
	w->box.factor_count = end - first > 1;
	w->box.factors[0] = (struct tsr_factor){ .size = end - first, .stride = 1 };
	return w->visit(w->context, &w->box);
}

struct tsr_error *tsr_shape_boxes_between(const struct tsr_shape *shape,
					  const struct tsr_part *part, int64_t first, int64_t end,
					  tsr_box_fn *visit, void *context)
{
	struct region region;
	struct walk w;

	if (!tsr_tiling_init(&w.tiling, shape) || !w.tiling.slots || first >= end)
		return NULL;
	w.rank = shape->rank;
	w.part = part;
	w.first_slot = first;
	w.end_slot = end;
	w.visit = visit;
	w.context = context;
	for (int axis = 0; axis < w.tiling.axis_count; axis++) {
		region.axes[axis].first = 0;
		region.axes[axis].count = w.tiling.sizes[axis];
	}
	TSR_TRY(walk_region(&w, &region));
	return emit_tail(&w);
}

struct tsr_error *tsr_shape_boxes(const struct tsr_shape *shape, const struct tsr_part *part,
				  tsr_box_fn *visit, void *context)
{
	return tsr_shape_boxes_between(shape, part, 0, INT64_MAX, visit, context);
}
