// SPDX-License-Identifier: MIT
/*
 * Where each MATMUL reads its factors. It can have more dimensions than the operation that it came
 * from, so it can read tiles and panels, which are not views of the operation's own operands.
 */
#include "compiler/lower/placement.h"

#define PANEL 64 /* columns: whole panels for every instruction set */
#define FEW_ROWS 16 /* or fewer read a row-major factor where it lies */
#define MANY_ROWS 128 /* or more hardly notice that it is packed */
#define LEAST_PACKED (32 << 10) /* bytes */
#define MOST_PACKED (32 << 20) /* bytes, in all of a program */

struct use {
	const struct tsr_step *copy; /* that fills the array from an argument */
	const struct tsr_step *loop; /* the last innermost one that was found to write it */
};

struct placement {
	struct tsr_plan *plan;
	struct use *uses; /* by array, for those that the lowering made */
	int64_t room; /* for packed copies */
};

/* The two factors and the result, which share a domain. */
struct operands {
	int rank;
	uint8_t roles[TSR_VIEW_MAX_RANK];
	struct tsr_isa_dim dims[3][TSR_VIEW_MAX_RANK];
};

static struct operands operands_of(const struct tsr_step *step)
{
	struct operands o = { .rank = step->outputs->view.rank };

	for (int d = 0; d < o.rank; d++) {
		o.roles[d] = step->roles[d];
		for (int i = 0; i < 3; i++)
			o.dims[i][d] = tsr_step_operand(step, i)->view.dims[d];
	}
	return o;
}

static void apply(struct placement *p, const struct operands *o, struct tsr_step *step)
{
	for (int i = 0; i < 3; i++) {
		struct tsr_view *view = &tsr_step_operand(step, i)->view;

		view->rank = o->rank;
		view->dims = o->dims[i];
		tsr_view_edit(p->plan->module, view);
	}
	for (int d = 0; d < o->rank; d++)
		step->roles[d] = o->roles[d];
}

/* Leaves @inner elements in dimension @d, and makes a new last one that counts runs of those. */
static bool split(struct operands *o, int d, int64_t inner)
{
	if (o->rank == TSR_VIEW_MAX_RANK || o->dims[0][d].size % inner)
		return false;
	for (int i = 0; i < 3; i++) {
		struct tsr_isa_dim *dim = &o->dims[i][d];

		o->dims[i][o->rank] =
			(struct tsr_isa_dim){ dim->size / inner, dim->stride * inner };
		dim->size = inner;
	}
	o->roles[o->rank++] = o->roles[d];
	return true;
}

/* Without the dimensions along which it repeats. */
static struct tsr_view distinct(struct placement *p, struct tsr_view view)
{
	struct tsr_isa_dim *dims = tsr_view_edit(p->plan->module, &view);

	for (int d = 0; d < view.rank; d++)
		if (!dims[d].stride)
			dims[d].size = 1;
	return view;
}

static bool copies_an_argument(const struct tsr_step *step)
{
	const struct tsr_operand *from = step->inputs, *to = step->outputs;

	return step->op == TSR_ISA_LOOP && step->input_count == 1 && step->output_count == 1 &&
	       to->node == from->node && to->view.type == from->view.type &&
	       from->view.array->kind == TSR_ARRAY_ARGUMENT && !from->view.indices &&
	       to->view.array->kind == TSR_ARRAY_SCRATCH && !to->view.array->layered &&
	       tsr_view_is_whole(&to->view);
}

/* Makes dimension @d of factor @side walk the source of @copy, splitting it if need be. */
static bool trace(struct operands *o, int side, int d, const struct tsr_step *copy)
{
	const struct tsr_view *from = &copy->inputs->view, *to = &copy->outputs->view;
	struct tsr_isa_dim *dim = &o->dims[side][d];

	for (int c = 0; c < to->rank; c++) {
		int64_t step, room;

		if (to->dims[c].size == 1 || dim->stride < to->dims[c].stride ||
		    dim->stride >= to->dims[c].stride * to->dims[c].size)
			continue;
		step = dim->stride / to->dims[c].stride;
		room = to->dims[c].size / step;
		if (dim->stride % to->dims[c].stride || to->dims[c].size % step ||
		    (room % dim->size && !split(o, d, room)))
			return false;
		dim->stride = step * from->dims[c].stride;
		return true;
	}
	return false;
}

static void read_through_copy(struct placement *p, struct tsr_step *step, int side)
{
	struct tsr_view *view = &step->inputs[side].view, own;
	const struct tsr_step *copy = p->uses[view->array->id].copy;
	struct operands o;

	if (!copy || view->type != copy->outputs->view.type)
		return;
	own = distinct(p, *view);
	if (!tsr_view_is_whole(&own))
		return;
	o = operands_of(step);
	for (int d = 0; d < o.rank; d++)
		if (o.dims[side][d].size > 1 && o.dims[side][d].stride && !trace(&o, side, d, copy))
			return;
	apply(p, &o, step);
	view->array = copy->inputs->view.array;
	view->offset = copy->inputs->view.offset;
}

/* The dimension in @role along which the result is contiguous, or -1. */
static int fastest(const struct operands *o, int role)
{
	for (int d = 0; d < o->rank; d++)
		if (o->roles[d] == role && o->dims[2][d].size > 1 && o->dims[2][d].stride == 1)
			return d;
	return -1;
}

/* Whether the engines would copy factor @side each time, and that would be a fair part of the work. */
static bool is_worth_packing(const struct operands *o, int side, int columns)
{
	int64_t rows = 1;

	for (int d = 0; d < o->rank; d++) {
		const struct tsr_isa_dim *dim = &o->dims[side][d];

		if (dim->size == 1)
			continue;
		if (!dim->stride &&
		    (rows *= dim->size < MANY_ROWS ? dim->size : MANY_ROWS) >= MANY_ROWS)
			return false;
		/* One that lies along the sum serves as the left factor, where it is. */
		if (dim->stride == 1 && d != columns)
			return false;
	}
	return o->dims[side][columns].stride != 1 ||
	       (rows > FEW_ROWS && o->dims[side][columns].size > PANEL);
}

/* Factor @side goes to a new array, as [batch and panels, terms, @columns], just before @head. */
static void pack(struct placement *p, struct tsr_step *step, int side, int columns,
		 struct tsr_step *head)
{
	struct tsr_view *view = &step->inputs[side].view, from = distinct(p, *view), to;
	int64_t sizes[TSR_VIEW_MAX_RANK];
	int order[TSR_VIEW_MAX_RANK], count = 0;
	struct tsr_step *copy;

	for (int terms = 0; terms < 2; terms++)
		for (int d = 0; d < from.rank; d++)
			if (d != columns && (step->roles[d] == TSR_ROLE_ROW) == terms)
				order[count++] = d;
	order[count] = columns;
	tsr_view_sizes(&from, sizes);
	p->plan->location = step->location;
	to = tsr_plan_tensor(p->plan, from.type, from.rank, sizes, order);
	tsr_plan_copy(p->plan, to, from);
	copy = p->plan->last;
	tsr_plan_remove(p->plan, copy);
	copy->prev = head->prev;
	copy->next = head;
	*(head->prev ? &head->prev->next : &p->plan->first) = copy;
	head->prev = copy;

	tsr_view_sizes(view, sizes);
	for (int d = 0; d < from.rank; d++)
		order[d] = from.dims[d].size == sizes[d] ? d : TSR_NEW_DIM;
	*view = tsr_view_arrange(p->plan->module, to, to.rank, order, sizes);
}

static void pack_before_loop(struct placement *p, struct tsr_step *step, int side,
			     struct tsr_step *head)
{
	const struct tsr_view *view = &step->inputs[side].view;
	int64_t count = tsr_view_distinct(view), size = tsr_view_element_size(view);
	struct operands o = operands_of(step);
	int columns = fastest(&o, side ? TSR_ROLE_N : TSR_ROLE_M);

	if (columns < 0 || view->indices || view->type != step->sum->type ||
	    p->uses[view->array->id].loop == head)
		return;
	/* Sliding windows have more elements than their array, and so has an iota. */
	if (count > p->room / size || count * size < LEAST_PACKED ||
	    (uint64_t)(count * size) > view->array->size || !is_worth_packing(&o, side, columns))
		return;
	if (!(o.dims[side][columns].size > PANEL && split(&o, columns, PANEL)) &&
	    o.dims[side][columns].stride == 1)
		return;
	p->room -= count * size;
	apply(p, &o, step);
	pack(p, step, side, columns, head);
}

/* Notes what the loop at @head writes. False if there is another loop inside it. */
static bool survey(struct placement *p, const struct tsr_step *head)
{
	for (const struct tsr_step *step = head->next; step != head->loop_end; step = step->next) {
		if (step->loop_end)
			return false;
		for (int i = 0; i < step->output_count; i++)
			p->uses[step->outputs[i].view.array->id].loop = head;
	}
	return true;
}

void tsr_place_factors(struct tsr_plan *plan)
{
	struct placement p = { plan, TSR_SCRATCH(plan->module, struct use, plan->array_count),
			       MOST_PACKED };
	struct tsr_step *head = NULL;

	tsr_for_each_step(step, plan) {
		if (step->loop_end)
			head = survey(&p, step) ? step : NULL;
		else if (head && step == head->loop_end)
			head = NULL;
		if (copies_an_argument(step))
			p.uses[step->outputs->view.array->id].copy = step;
		if (step->op != TSR_ISA_MATMUL || tsr_step_operand_count(step) != 3)
			continue;
		for (int side = 0; side < 2; side++) {
			read_through_copy(&p, step, side);
			if (head)
				pack_before_loop(&p, step, side, head);
		}
	}
}
