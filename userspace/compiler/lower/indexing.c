// SPDX-License-Identifier: MIT
/* gather, scatter, sort and top_k. */
#include "compiler/lower/indexing.h"

#include "compiler/lower/deposit.h"
#include "compiler/lower/kernel.h"
#include "compiler/lower/lookup.h"

#define MAX_INDICES 16 /* on a view, past which its operand is copied to be rid of its own */

/* The dimension numbers that gather and scatter share, under neutral names. */
struct numbers {
	struct tsr_ints window; /* in the gathered result or the updates, which are the domain */
	struct tsr_ints collapsed, batching, indexed; /* in the operand */
	struct tsr_ints index_batching; /* in the indices */
	int vector_dim;
};

/* How the domain maps to the operand and the indices. */
struct mapping {
	const struct tsr_ir_type *domain;
	const struct numbers *numbers;
	int to_operand[TSR_IR_MAX_RANK], to_indices[TSR_IR_MAX_RANK]; /* or TSR_NEW_DIM */
	int64_t extents[TSR_IR_MAX_RANK]; /* of a window, in each dimension of the operand */
	struct tsr_view coordinates[TSR_IR_MAX_RANK]; /* over the domain */
};

static int find(struct tsr_ints list, int64_t value)
{
	for (int i = 0; i < list.count; i++)
		if (list.at[i] == value)
			return i;
	return -1;
}

/* Coordinates that were concatenated are read from the parts, so that they need not be stored. */
static void find_coordinates(struct tsr_lowering *l, struct mapping *m,
			     const struct tsr_value *indices)
{
	const struct tsr_op *op = indices->op;
	int dim = m->numbers->vector_dim, count = 0;
	bool joined = l->optimize && op && op->code == TSR_OP_CONCATENATE &&
		      tsr_attr_int(op, TSR_ATTR_DIMENSION) == dim;

	for (int i = 0; count < m->numbers->indexed.count; i++) {
		const struct tsr_value *part = joined ? op->operands[i] : indices;
		struct tsr_view all, one;

		if (!part->type->count)
			continue;
		all = tsr_lower_index(l, part);
		one = tsr_view_arrange(l->module, all, m->domain->rank, m->to_indices,
				       m->domain->dims);
		m->coordinates[count++] = one;
		for (int64_t j = 1; dim < all.rank && j < all.dims[dim].size; j++) {
			one.offset += all.dims[dim].stride;
			m->coordinates[count++] = one;
		}
	}
}

static void map_domain(struct tsr_lowering *l, struct mapping *m, const struct tsr_value *indices)
{
	const struct numbers *n = m->numbers;
	int operand_dim = 0, index_dim = 0;

	for (int d = 0; d < TSR_IR_MAX_RANK; d++)
		m->extents[d] = 1;
	for (int d = 0; d < m->domain->rank; d++) {
		int batching;

		if (find(n->window, d) >= 0) {
			while (find(n->collapsed, operand_dim) >= 0 ||
			       find(n->batching, operand_dim) >= 0)
				operand_dim++;
			m->extents[operand_dim] = m->domain->dims[d];
			m->to_operand[d] = operand_dim++;
			m->to_indices[d] = TSR_NEW_DIM;
			continue;
		}
		index_dim += index_dim == n->vector_dim;
		batching = find(n->index_batching, index_dim);
		m->to_operand[d] = batching < 0 ? TSR_NEW_DIM : (int)n->batching.at[batching];
		m->to_indices[d] = index_dim++;
	}
	find_coordinates(l, m, indices);
}

/* The windows of @operand, over the domain. Its own indices are left out. */
static struct tsr_view windows_of(struct tsr_lowering *l, const struct mapping *m,
				  struct tsr_view operand)
{
	const struct tsr_ir_type *domain = m->domain;
	const struct numbers *n = m->numbers;
	struct tsr_view view =
		tsr_view_arrange(l->module, operand, domain->rank, m->to_operand, domain->dims);
	struct tsr_isa_dim *dims = tsr_view_edit(l->module, &view);

	for (int d = 0; d < domain->rank; d++)
		dims[d].size = domain->dims[d];
	view.indices = NULL;
	for (int i = 0; i < n->indexed.count; i++) {
		const struct tsr_isa_dim *dim = &operand.dims[n->indexed.at[i]];

		/* NOLINTBEGIN(clang-analyzer-core.NullDereference): an indexed view has a rank */
		tsr_view_add_index(l->module, &view, m->coordinates[i],
				   dim->size - m->extents[n->indexed.at[i]], dim->stride);
		/* NOLINTEND(clang-analyzer-core.NullDereference) */
	}
	return view;
}

static struct tsr_step *add_step(struct tsr_lowering *l, int instruction, struct tsr_ints row)
{
	struct tsr_step *step = tsr_plan_add(l->plan, instruction);

	for (int i = 0; i < row.count; i++)
		step->roles[row.at[i]] = TSR_ROLE_ROW;
	return step;
}

void tsr_lower_gather(struct tsr_lowering *l, const struct tsr_op *op)
{
	const struct numbers numbers = {
		.window = tsr_attr_ints(op, TSR_ATTR_OFFSET_DIMS),
		.collapsed = tsr_attr_ints(op, TSR_ATTR_COLLAPSED_SLICE_DIMS),
		.batching = tsr_attr_ints(op, TSR_ATTR_OPERAND_BATCHING_DIMS),
		.indexed = tsr_attr_ints(op, TSR_ATTR_START_INDEX_MAP),
		.index_batching = tsr_attr_ints(op, TSR_ATTR_START_INDICES_BATCHING_DIMS),
		.vector_dim = tsr_attr_int(op, TSR_ATTR_INDEX_VECTOR_DIM),
	};
	const struct tsr_ir_type *type = op->results[0].type;
	struct mapping m = { .domain = type, .numbers = &numbers };
	struct tsr_view operand = tsr_operand_view(l, op, 0), windows, result;
	int order[TSR_IR_MAX_RANK], count = 0, indices = numbers.indexed.count;
	struct tsr_step *step;

	if (!operand.array) {
		tsr_lower_bind(l, &op->results[0],
			       tsr_lower_zeros(l, operand.type, type->rank, type->dims));
		return;
	}
	tsr_for_each_index(index, &operand)
		indices++;
	if (indices > MAX_INDICES || operand.array->kind == TSR_ARRAY_IOTA)
		operand = tsr_lower_copy(l, operand, operand.type);
	map_domain(l, &m, op->operands[1]);
	windows = windows_of(l, &m, operand);
	if (l->optimize && tsr_lookup_suits(&windows)) {
		tsr_lower_bind(l, &op->results[0], tsr_lower_lookup(l, windows, operand.indices));
		return;
	}
	tsr_for_each_index(index, &operand)
		tsr_view_add_index(l->module, &windows,
				   tsr_view_splat(l->module, index->view, type->rank, type->dims),
				   index->limit, index->stride);

	/* Each window is written in one piece, wherever the result's type puts its dimensions. */
	for (int in_window = 0; in_window < 2; in_window++)
		for (int d = 0; d < type->rank; d++)
			if ((find(numbers.window, d) >= 0) == in_window)
				order[count++] = d;
	result = tsr_plan_tensor(l->plan, operand.type, type->rank, type->dims, order);
	step = add_step(l, TSR_ISA_GATHER, numbers.window);
	tsr_step_add_input(l->plan, step, windows, NULL);
	tsr_step_add_output(l->plan, step, result, NULL);
	tsr_lower_bind(l, &op->results[0], result);
}

static bool only_replaces(const struct tsr_op *op)
{
	const struct tsr_region *body = &op->regions[0];

	for (int i = 0; i < op->result_count; i++)
		if (body->last->operands[i] != &body->args[op->result_count + i])
			return false;
	return true;
}

/* Where the scatter's lanes go. A captured lane's values are of no use, but must go somewhere. */
static void take_targets(struct tsr_lowering *l, const struct tsr_op *op,
			 const struct tsr_lanes *lanes, struct tsr_view *targets,
			 struct tsr_view *updates)
{
	for (int i = 0; i < lanes->own; i++)
		targets[i] = tsr_lower_take(l, op->operands[i]);
	for (int i = 0; i < lanes->own; i++)
		updates[i] = tsr_lower_exact(l, tsr_operand_view(l, op, lanes->own + 1 + i),
					     op->results[i].type->element);
	for (int i = lanes->own; i < lanes->count; i++) {
		updates[i] = tsr_lanes_captured(l, lanes, i, &updates[0]);
		targets[i] = tsr_lower_tensor_like(l, &targets[0], updates[i].type);
	}
}

void tsr_lower_scatter(struct tsr_lowering *l, const struct tsr_op *op)
{
	const struct numbers numbers = {
		.window = tsr_attr_ints(op, TSR_ATTR_UPDATE_WINDOW_DIMS),
		.collapsed = tsr_attr_ints(op, TSR_ATTR_INSERTED_WINDOW_DIMS),
		.batching = tsr_attr_ints(op, TSR_ATTR_INPUT_BATCHING_DIMS),
		.indexed = tsr_attr_ints(op, TSR_ATTR_SCATTER_DIMS_TO_OPERAND_DIMS),
		.index_batching = tsr_attr_ints(op, TSR_ATTR_SCATTER_INDICES_BATCHING_DIMS),
		.vector_dim = tsr_attr_int(op, TSR_ATTR_INDEX_VECTOR_DIM),
	};
	struct mapping m = { .domain = op->operands[op->result_count + 1]->type,
			     .numbers = &numbers };
	struct tsr_view targets[TSR_MAX_LANES] = { 0 }, updates[TSR_MAX_LANES] = { 0 };
	struct tsr_lanes lanes = { 0 };
	struct tsr_step *step;

	tsr_lanes_find(l, op, op->result_count, &lanes);
	if (!m.domain->count) {
		for (int i = 0; i < op->result_count; i++)
			tsr_lower_bind(l, &op->results[i], tsr_operand_view(l, op, i));
		return;
	}
	map_domain(l, &m, op->operands[op->result_count]);
	if (l->optimize) {
		struct tsr_view operand = tsr_operand_view(l, op, 0);
		struct tsr_view target = tsr_lower_tensor_like(
			l, &operand, tsr_memory_type(op->results[0].type->element));

		if (tsr_lower_deposit(l, op, target, windows_of(l, &m, target)))
			return;
	}
	take_targets(l, op, &lanes, targets, updates);
	if (!only_replaces(op))
		tsr_lanes_lower(l, op, &lanes);
	step = add_step(l, TSR_ISA_SCATTER, numbers.window);
	for (int i = 0; i < lanes.count; i++) {
		tsr_step_add_input(l->plan, step, updates[i], NULL);
		tsr_step_add_output(l->plan, step, windows_of(l, &m, targets[i]), lanes.results[i]);
	}
	for (int i = 0; i < lanes.own; i++)
		tsr_lower_bind(l, &op->results[i], targets[i]);
}

/* Sorts @views along @dim, and replaces each with its first @kept elements in order. */
static void add_sort(struct tsr_lowering *l, int count, struct tsr_view *views, int64_t dim,
		     int64_t kept, struct tsr_node *before)
{
	struct tsr_step *step = add_step(l, TSR_ISA_SORT, (struct tsr_ints){ 1, &dim });
	struct tsr_view shape = tsr_view_slice(l->module, views[0], dim, 0, kept, 1);

	for (int i = 0; i < count; i++) {
		tsr_step_add_input(l->plan, step, views[i], NULL);
		views[i] = tsr_lower_tensor_like(l, &shape, views[i].type);
		tsr_step_add_output(l->plan, step, views[i], i ? NULL : before);
	}
}

void tsr_lower_sort(struct tsr_lowering *l, const struct tsr_op *op)
{
	int64_t dim = tsr_attr_int(op, TSR_ATTR_DIMENSION);
	struct tsr_view views[TSR_MAX_LANES] = { 0 };
	struct tsr_lanes lanes;

	tsr_lanes_find(l, op, op->operand_count, &lanes);
	for (int i = 0; i < lanes.count; i++)
		views[i] = i < lanes.own ? tsr_operand_view(l, op, i) :
					   tsr_lanes_captured(l, &lanes, i, &views[0]);
	tsr_lanes_lower(l, op, &lanes);
	add_sort(l, lanes.count, views, dim, op->results[0].type->dims[dim], lanes.results[0]);
	for (int i = 0; i < lanes.own; i++)
		tsr_lower_bind(l, &op->results[i], views[i]);
}

void tsr_lower_top_k(struct tsr_lowering *l, const struct tsr_op *op)
{
	const struct tsr_ir_type *type = op->operands[0]->type;
	int dim = type->rank - 1;
	struct tsr_view views[2] = { tsr_operand_view(l, op, 0),
				     tsr_lower_iota(l, TSR_ISA_S32, type->rank, type->dims, dim) };
	struct tsr_node *keys[2];

	for (int side = 0; side < 2; side++) {
		keys[side] = tsr_plan_node(l->plan, TSR_VOP_INPUT, tsr_vector_type(type->element),
					   NULL, NULL, side);
		keys[side] = tsr_scalar_loaded(l->plan, keys[side], type->element);
		keys[side] = tsr_scalar_order_key(l->plan, keys[side]);
	}
	add_sort(l, 2, views, dim, op->results[0].type->dims[dim],
		 tsr_scalar_binary(l->plan, TSR_VOP_LT, keys[1], keys[0]));
	for (int i = 0; i < 2; i++)
		tsr_lower_bind(l, &op->results[i], views[i]);
}
