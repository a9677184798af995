// SPDX-License-Identifier: MIT
/*
 * A scatter whose order does not matter, as a LOOP that deposits, which fuses with whatever makes
 * its updates and indices. Where the updates far outnumber the operand's elements, they are shared
 * among blank copies of it, which threads can fill at once. Those are then combined.
 */
#include "compiler/lower/deposit.h"

#include <math.h>

#include "compiler/lower/lookup.h"
#include "compiler/lower/reduce.h"

#define MAX_COPIES 8
#define LEAST_SHARE 8192 /* updates for a copy */
#define UPDATES_FOR_MORE 16 /* for each element of each copy, if there are over two */
#define LEAST_WIDENED 256 /* updates */
#define GAP 32 /* elements between copies, which keeps them off each other's cache lines */

struct deposit {
	int code;
	enum tsr_type element;
	struct tsr_view windows, updates; /* over the domain */
	struct tsr_positions positions;
};

/* Threads can share a dimension whose stride keeps all else apart. */
static int64_t count_parts(const struct deposit *d)
{
	const struct tsr_view *windows = &d->windows;
	int64_t span = windows->reach;

	for (int i = 0; i < windows->rank; i++)
		span += (windows->dims[i].size - 1) * windows->dims[i].stride;
	for (int i = 0; i < windows->rank; i++) {
		const struct tsr_isa_dim *dim = &windows->dims[i];

		if (dim->size > 1 && dim->size * dim->stride > span)
			return dim->size;
	}
	return 1;
}

static void add_deposits(struct tsr_lowering *l, const struct deposit *d)
{
	struct tsr_step *step = tsr_plan_add(l->plan, TSR_ISA_LOOP);
	struct tsr_node *node =
		tsr_scalar_loaded(l->plan, tsr_step_read(l->plan, step, d->updates), d->element);

	step->parts = count_parts(d);
	node = tsr_plan_node(l->plan, TSR_VOP_DEPOSIT, node->type, node,
			     tsr_step_read(l->plan, step, d->positions.view),
			     TSR_TABLE(d->positions.limit, d->positions.stride, d->code));
	tsr_step_add_output(l->plan, step, d->windows, node);
}

/* @count shares of @size along @dim, from @start, with a new last dimension that numbers them. */
static struct tsr_view shares_of(struct tsr_lowering *l, struct tsr_view view, int dim,
				 int64_t start, int64_t size, int64_t count)
{
	int64_t sizes[TSR_VIEW_MAX_RANK], stride = view.dims[dim].stride;
	int from[TSR_VIEW_MAX_RANK];

	for (int d = 0; d < view.rank; d++)
		from[d] = d;
	from[view.rank] = TSR_NEW_DIM;
	sizes[view.rank] = count;
	view = tsr_view_slice(l->module, view, dim, start, size, 1);
	view = tsr_view_arrange(l->module, view, view.rank + 1, from, sizes);
	tsr_view_edit(l->module, &view)[view.rank - 1].stride = count > 1 ? size * stride : 0;
	return view;
}

static void deposit_shares(struct tsr_lowering *l, struct deposit d, int dim, int64_t start,
			   int64_t size, const struct tsr_isa_dim *copies)
{
	d.updates = shares_of(l, d.updates, dim, start, size, copies->size);
	d.positions.view = shares_of(l, d.positions.view, dim, start, size, copies->size);
	d.windows = shares_of(l, d.windows, dim, start, size, copies->size);
	tsr_view_edit(l->module, &d.windows)[d.windows.rank - 1].stride = copies->stride;
	add_deposits(l, &d);
}

/* What leaves any value as it is. */
static struct tsr_node *identity(struct tsr_plan *plan, int code, enum tsr_isa_type type)
{
	bool is_signed = type == TSR_ISA_S32 || type == TSR_ISA_S64;
	uint64_t top = UINT64_C(1) << (8 * tsr_isa_type_table[type].size - 1);

	if (type == TSR_ISA_F32 || type == TSR_ISA_F64) {
		if (code == TSR_VOP_MIN || code == TSR_VOP_MAX)
			return tsr_scalar_real(plan, type,
					       code == TSR_VOP_MIN ? INFINITY : -INFINITY);
		return tsr_scalar_real(plan, type, code == TSR_VOP_MUL ? 1 : -0.0);
	}
	if (is_signed && (code == TSR_VOP_MIN || code == TSR_VOP_MAX))
		return tsr_plan_constant(plan, type, top - (code == TSR_VOP_MIN));
	if (code == TSR_VOP_MIN || code == TSR_VOP_AND)
		return tsr_plan_constant(plan, type, UINT64_MAX);
	return tsr_plan_constant(plan, type, code == TSR_VOP_MUL);
}

/* Combines @operand with the @copies that start with @first. A small type is rounded once. */
static struct tsr_view gather_copies(struct tsr_lowering *l, const struct deposit *d,
				     struct tsr_view operand, struct tsr_view first,
				     const struct tsr_isa_dim *copies)
{
	struct tsr_view result = tsr_lower_tensor_like(l, &first, tsr_memory_type(d->element));
	struct tsr_step *step = tsr_plan_add(l->plan, TSR_ISA_LOOP);
	struct tsr_node *node =
		tsr_scalar_loaded(l->plan, tsr_step_read(l->plan, step, operand), d->element);

	for (int64_t i = 0; i < copies->size; i++, first.offset += copies->stride)
		node = tsr_scalar_binary(l->plan, d->code, node,
					 tsr_step_read(l->plan, step, first));
	node = tsr_scalar_convert(l->plan, node, d->element);
	tsr_step_add_output(l->plan, step, result, tsr_scalar_stored(l->plan, node, d->element));
	return result;
}

/* The first dimension that only counts windows, and is long enough to be shared out; or -1. */
static int find_shared_dim(const struct tsr_view *windows, int64_t copies)
{
	int found = -1;

	for (int d = windows->rank; d-- > 0;) {
		int64_t size = windows->dims[d].size;

		if (!windows->dims[d].stride && (size % copies == 0 || size > 8 * copies))
			found = d;
	}
	return found;
}

static int64_t count_copies(const struct deposit *d, int64_t elements)
{
	const struct tsr_view *windows = &d->windows;
	int64_t updates = tsr_view_count(windows), copies = 1;
	int dim;

	/* A row is deposited for little more than it costs to combine. */
	if (count_parts(d) > 1 || updates < elements * (d->positions.stride < TSR_NARROW ? 1 : 4))
		return 1;
	while (copies < MAX_COPIES && updates / (2 * copies) >= LEAST_SHARE &&
	       (copies == 1 || updates / (2 * copies) >= UPDATES_FOR_MORE * elements)) {
		dim = find_shared_dim(windows, 2 * copies);
		if (dim < 0 || (copies > 1 && windows->dims[dim].size % (2 * copies)))
			break;
		copies *= 2;
	}
	return copies;
}

static struct tsr_view deposit_in_copies(struct tsr_lowering *l, struct deposit d,
					 struct tsr_view operand, struct tsr_view target,
					 int64_t count)
{
	enum tsr_isa_type type = tsr_vector_type(d.element);
	struct tsr_isa_dim copies = { count, (tsr_view_count(&target) / GAP + 2) * GAP };
	struct tsr_view blank =
		tsr_plan_tensor(l->plan, type, 1, &(int64_t){ count * copies.stride }, NULL);
	struct tsr_step *step = tsr_plan_add(l->plan, TSR_ISA_LOOP);

	tsr_step_add_output(l->plan, step, blank, identity(l->plan, d.code, type));
	blank.array->layered = true;
	d.windows.array = target.array = blank.array;
	d.windows.type = target.type = type;
	if (count == 1) {
		add_deposits(l, &d);
	} else {
		int dim = find_shared_dim(&d.windows, count);
		int64_t size = d.windows.dims[dim].size, left = size % count;

		deposit_shares(l, d, dim, 0, size / count, &copies);
		if (left)
			deposit_shares(l, d, dim, size - left, left, &(struct tsr_isa_dim){ 1, 0 });
	}
	return gather_copies(l, &d, operand, target, &copies);
}

/* A product of floats could overflow in a blank copy, and then make a NaN of an operand's zero. */
static bool can_start_blank(const struct deposit *d)
{
	return d->code != TSR_VOP_MUL || tsr_types[d->element].kind != TSR_KIND_FLOAT;
}

/* A small type takes its deposits in a wider copy, which is made and read whole. */
static bool repays_widening(const struct tsr_view *windows, int64_t elements)
{
	int64_t updates = tsr_view_count(windows), share = 16;

	/* A SCATTER of rows is quick as it is. */
	for (int i = 0; i < windows->rank; i++)
		if (windows->dims[i].stride == 1 && windows->dims[i].size >= TSR_NARROW)
			share = 1;
	return updates >= LEAST_WIDENED && updates >= elements / share;
}

bool tsr_lower_deposit(struct tsr_lowering *l, const struct tsr_op *op, struct tsr_view target,
		       struct tsr_view windows)
{
	struct deposit d = { .code = tsr_plain_reducer(op),
			     .element = op->results[0].type->element,
			     .windows = windows };
	int64_t elements = tsr_view_count(&target), reach = tsr_windows_reach(&windows), copies;
	bool small = target.type != tsr_vector_type(d.element);
	struct tsr_view result;

	if (d.code < 0 || reach <= 0 ||
	    (small && !(can_start_blank(&d) && repays_widening(&windows, elements))))
		return false;
	d.updates = tsr_operand_view(l, op, 2);
	d.positions = tsr_lower_positions(l, &windows, false);
	d.windows.indices = NULL;
	d.windows.reach = reach;
	copies = can_start_blank(&d) ? count_copies(&d, elements) : 1;
	if (copies > 1 || small) {
		result = deposit_in_copies(l, d, tsr_operand_view(l, op, 0), target, copies);
	} else {
		result = tsr_lower_take(l, op->operands[0]);
		d.windows.array = result.array;
		add_deposits(l, &d);
	}
	tsr_lower_bind(l, &op->results[0], result);
	return true;
}
