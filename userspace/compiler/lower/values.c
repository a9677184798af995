// SPDX-License-Identifier: MIT
/* Holding the values of the IR in arrays. */
#include "compiler/lower/values.h"

#include <stdlib.h>

#include "compiler/ir/element.h"

#define LEAST_LONG 32 /* elements along a dimension, for it to be worth walking */
#define LEAST_TURNED 4096 /* elements in a loop, for an operand to be worth transposing */

void tsr_lower_bind(struct tsr_lowering *l, const struct tsr_value *value, struct tsr_view view)
{
	struct tsr_held *held = &l->held[value->id];

	held->view = view;
	held->value = value;
	held->region = l->region;
	if (view.array) {
		held->next_viewer = view.array->viewers;
		view.array->viewers = held;
	}
}

void tsr_lower_bind_complex(struct tsr_lowering *l, const struct tsr_value *value,
			    struct tsr_view real, struct tsr_view imaginary)
{
	struct tsr_held *held = &l->held[value->id];

	held->view = real;
	held->imaginary = TSR_SCRATCH(l->module, struct tsr_view, 1);
	*held->imaginary = imaginary;
}

void tsr_lower_bind_empty(struct tsr_lowering *l, const struct tsr_value *value)
{
	struct tsr_view nothing = { .type = tsr_memory_type(value->type->element) };

	l->held[value->id].view =
		tsr_view_splat(l->module, nothing, value->type->rank, value->type->dims);
}

struct tsr_view tsr_lower_tensor(struct tsr_lowering *l, const struct tsr_ir_type *type,
				 const int *order)
{
	return tsr_plan_tensor(l->plan, tsr_memory_type(type->element), type->rank, type->dims,
			       order);
}

/* A view that repeats says nothing about where the repeated dimension should go. */
static bool has_order(const struct tsr_view *view)
{
	return view->array->kind != TSR_ARRAY_IOTA &&
	       tsr_view_distinct(view) == tsr_view_count(view);
}

/* A dimension of one element has no stride to go by, so it stays where row-major has it. */
void tsr_lower_order_of(const struct tsr_view *view, int *order)
{
	bool ordered = view->array && has_order(view);
	int by_stride[TSR_VIEW_MAX_RANK], next = 0;

	tsr_view_order(view, by_stride);
	for (int d = 0; d < view->rank; d++) {
		order[d] = d;
		if (!ordered || view->dims[d].size == 1)
			continue;
		while (view->dims[by_stride[next]].size == 1)
			next++;
		order[d] = by_stride[next++];
	}
}

bool tsr_lower_order_for(int rank, const int64_t *sizes, int64_t narrow, int *order)
{
	int64_t last = 1;
	int longest = 0;

	for (int d = 0; d < rank; d++) {
		order[d] = d;
		last = sizes[d] > 1 ? sizes[d] : last;
		longest = sizes[d] >= sizes[longest] ? d : longest;
	}
	if (!rank || last >= narrow || sizes[longest] < LEAST_LONG || sizes[longest] < 2 * last)
		return false;
	for (int d = longest; d < rank; d++)
		order[d] = d + 1 < rank ? d + 1 : longest;
	return true;
}

struct tsr_view tsr_lower_tensor_like(struct tsr_lowering *l, const struct tsr_view *like,
				      enum tsr_isa_type type)
{
	int64_t sizes[TSR_VIEW_MAX_RANK];
	int order[TSR_VIEW_MAX_RANK];

	tsr_view_sizes(like, sizes);
	tsr_lower_order_of(like, order);
	return tsr_plan_tensor(l->plan, type, like->rank, sizes, order);
}

static struct tsr_view constant(struct tsr_lowering *l, const void *data, enum tsr_isa_type type,
				uint64_t size)
{
	struct tsr_array *array = tsr_plan_array(l->plan, TSR_ARRAY_CONSTANT, size);

	array->data = data;
	return (struct tsr_view){ .array = array, .type = type };
}

struct tsr_view tsr_lower_literal(struct tsr_lowering *l, const struct tsr_literal *literal)
{
	const struct tsr_ir_type *type = literal->type;
	struct tsr_view view = constant(l, literal->data, tsr_memory_type(type->element),
					tsr_literal_size(literal));

	if (literal->splat)
		return tsr_view_splat(l->module, view, type->rank, type->dims);
	return tsr_view_dense(l->module, view.array, view.type, type->rank, type->dims, NULL);
}

struct tsr_view tsr_lower_zeros(struct tsr_lowering *l, enum tsr_isa_type type, int rank,
				const int64_t *sizes)
{
	static const uint64_t zero;

	return tsr_view_splat(l->module, constant(l, &zero, type, tsr_isa_type_table[type].size),
			      rank, sizes);
}

struct tsr_view tsr_lower_iota(struct tsr_lowering *l, enum tsr_isa_type type, int rank,
			       const int64_t *sizes, int dim)
{
	struct tsr_view view = { .array = tsr_plan_array(l->plan, TSR_ARRAY_IOTA, 0),
				 .type = type };

	view = tsr_view_splat(l->module, view, rank, sizes);
	tsr_view_edit(l->module, &view)[dim].stride = sizes[dim] > 1;
	return view;
}

/* The dimensions along which every view repeats, as a mask. */
static uint32_t repeated_dims(int count, const struct tsr_view *views)
{
	uint32_t mask = 0;

	for (int d = 0; d < views[0].rank; d++) {
		bool repeats = views[0].dims[d].size > 1;

		for (int i = 0; i < count; i++)
			repeats &= !views[i].dims[d].stride;
		mask |= (uint32_t)repeats << d;
	}
	return mask;
}

/* The dimension that is last in memory, or -1 if there is only one element. */
static int minor_dim(const struct tsr_view *view)
{
	int minor = -1;

	for (int d = 0; d < view->rank; d++)
		if (view->dims[d].size > 1 &&
		    (minor < 0 || llabs(view->dims[d].stride) <= llabs(view->dims[minor].stride)))
			minor = d;
	return minor;
}

/* How good a model @view is for the order of a loop's output. */
static int merit(const struct tsr_view *view)
{
	int minor = minor_dim(view);

	if (!has_order(view))
		return 0;
	return minor >= 0 && view->dims[minor].size >= TSR_NARROW ? 2 : 1;
}

/*
 * The output follows an operand. If they all repeat, as in the differences between each pair of
 * points, its order is free, and is chosen to fill vectors.
 */
static struct tsr_view make_output(struct tsr_lowering *l, int count, const struct tsr_view *views,
				   enum tsr_isa_type type)
{
	const struct tsr_view *model = views;
	int64_t sizes[TSR_VIEW_MAX_RANK];
	int order[TSR_VIEW_MAX_RANK], stored = 0;

	for (int i = 0; i < count; i++) {
		model = merit(&views[i]) > merit(model) ? &views[i] : model;
		stored +=
			views[i].array->kind != TSR_ARRAY_IOTA && tsr_view_distinct(&views[i]) > 1;
	}
	if (merit(model) || stored < 2 || !l->optimize)
		return tsr_lower_tensor_like(l, model, type);
	tsr_view_sizes(model, sizes);
	tsr_lower_order_for(model->rank, sizes, TSR_NARROW, order);
	return tsr_plan_tensor(l->plan, type, model->rank, sizes, order);
}

/*
 * An operand that is read many times over is first copied, if that puts it in the order of @output,
 * or takes it out of a loop's state, which can then be updated in place.
 */
static struct tsr_view turned_to(struct tsr_lowering *l, struct tsr_view view,
				 const struct tsr_view *output)
{
	int minor = minor_dim(output), order[TSR_VIEW_MAX_RANK];
	int64_t count = tsr_view_count(output), sizes[TSR_VIEW_MAX_RANK];
	struct tsr_view once = view, copy;
	struct tsr_isa_dim *dims;
	bool in_state;

	if (!l->optimize || count < LEAST_TURNED || view.array->kind == TSR_ARRAY_IOTA ||
	    tsr_view_distinct(&view) > count / 4)
		return view;
	in_state = view.array->loop &&
		   view.array->size / tsr_view_element_size(&view) >= (uint64_t)count;
	if (!in_state && llabs(view.dims[minor].stride) <= 1)
		return view;
	dims = tsr_view_edit(l->module, &once);
	for (int d = 0; d < view.rank; d++)
		sizes[d] = dims[d].size = dims[d].stride ? dims[d].size : 1;
	tsr_lower_order_of(output, order);
	copy = tsr_plan_tensor(l->plan, view.type, view.rank, sizes, order);
	tsr_plan_copy(l->plan, copy, once);
	return tsr_lower_spread(l, copy, &view);
}

struct tsr_step *tsr_lower_start_loop(struct tsr_lowering *l, int count,
				      const struct tsr_view *views, struct tsr_node **nodes,
				      enum tsr_isa_type type, struct tsr_view *output)
{
	uint32_t repeated = l->optimize ? repeated_dims(count, views) : 0;
	struct tsr_view read[TSR_MAX_ARITY] = { 0 };
	struct tsr_step *step;

	for (int i = 0; i < count; i++) {
		struct tsr_isa_dim *dims;

		read[i] = views[i];
		dims = repeated ? tsr_view_edit(l->module, &read[i]) : NULL;
		for (int d = 0; dims && d < read[i].rank; d++)
			if (repeated >> d & 1)
				dims[d].size = 1;
	}
	*output = make_output(l, count, read, type);
	for (int i = 0; i < count; i++)
		read[i] = turned_to(l, read[i], output);
	step = tsr_plan_add(l->plan, TSR_ISA_LOOP);
	for (int i = 0; i < count; i++)
		nodes[i] = tsr_step_read(l->plan, step, read[i]);
	return step;
}

struct tsr_view tsr_lower_spread(struct tsr_lowering *l, struct tsr_view view,
				 const struct tsr_view *like)
{
	struct tsr_isa_dim *dims;

	if (tsr_view_count(&view) == tsr_view_count(like))
		return view;
	dims = tsr_view_edit(l->module, &view);
	for (int d = 0; d < view.rank; d++)
		dims[d].size = like->dims[d].size;
	return view;
}

struct tsr_view tsr_lower_copy(struct tsr_lowering *l, struct tsr_view view, enum tsr_isa_type type)
{
	struct tsr_view output;
	struct tsr_node *node;
	struct tsr_step *step = tsr_lower_start_loop(l, 1, &view, &node, type, &output);

	tsr_step_add_output(l->plan, step, output, node);
	return tsr_lower_spread(l, output, &view);
}

struct tsr_view tsr_lower_exact(struct tsr_lowering *l, struct tsr_view view, enum tsr_type element)
{
	enum tsr_isa_type type = tsr_memory_type(element);

	return view.type == type ? view : tsr_lower_copy(l, view, type);
}

struct tsr_view tsr_lower_converted(struct tsr_lowering *l, struct tsr_view view,
				    enum tsr_type from, enum tsr_type to)
{
	struct tsr_view output;
	struct tsr_node *node;
	struct tsr_step *step;

	if (from == to)
		return view;
	step = tsr_lower_start_loop(l, 1, &view, &node, tsr_memory_type(to), &output);
	node = tsr_scalar_convert(l->plan, tsr_scalar_loaded(l->plan, node, from), to);
	tsr_step_add_output(l->plan, step, output, tsr_scalar_stored(l->plan, node, to));
	return tsr_lower_spread(l, output, &view);
}

struct tsr_view tsr_lower_reshaped(struct tsr_lowering *l, struct tsr_view view, int rank,
				   const int64_t *sizes)
{
	int64_t old_sizes[TSR_VIEW_MAX_RANK];
	struct tsr_view copy;

	if (tsr_view_reshape(l->module, &view, rank, sizes))
		return view;
	tsr_view_sizes(&view, old_sizes);
	copy = tsr_plan_tensor(l->plan, view.type, view.rank, old_sizes, NULL);
	tsr_plan_copy(l->plan, copy, view);
	return tsr_view_dense(l->module, copy.array, copy.type, rank, sizes, NULL);
}

struct tsr_view tsr_lower_index(struct tsr_lowering *l, const struct tsr_value *value)
{
	struct tsr_view view = l->held[value->id].view;
	enum tsr_type element = value->type->element;

	if (tsr_types[element].bits < 8)
		return tsr_lower_converted(l, view, element, TSR_S32);
	if (view.indices || view.array->kind == TSR_ARRAY_IOTA)
		return tsr_lower_copy(l, view, view.type);
	return view;
}

/*
 * A slice is only a view, so one that is read after an update would force a copy of the whole
 * array. A value of an outer region is left alone, since this region may not run.
 */
void tsr_lower_release(struct tsr_lowering *l, struct tsr_array *array)
{
	struct tsr_held *held = array->viewers, *next;

	array->viewers = NULL;
	for (; held && l->optimize; held = next) {
		uint64_t size = tsr_view_distinct(&held->view) * tsr_view_element_size(&held->view);

		next = held->next_viewer;
		if (held->region == l->region && held->uses_done < held->value->uses &&
		    size <= array->size / 2)
			tsr_lower_bind(l, held->value,
				       tsr_lower_copy(l, held->view, held->view.type));
	}
}

struct tsr_view tsr_lower_take(struct tsr_lowering *l, const struct tsr_value *value)
{
	struct tsr_view view = l->held[value->id].view;
	enum tsr_isa_type type = tsr_memory_type(value->type->element);
	struct tsr_view copy = tsr_lower_tensor_like(l, &view, type);
	bool writable =
		view.array->kind == TSR_ARRAY_SCRATCH || view.array->kind == TSR_ARRAY_RESULT;

	copy.array->layered = true;
	if (writable && view.type == type && tsr_view_is_whole(&view)) {
		tsr_lower_release(l, view.array);
		tsr_plan_move(l->plan, copy.array, view.array);
	} else {
		tsr_plan_copy(l->plan, copy, view);
	}
	return copy;
}
