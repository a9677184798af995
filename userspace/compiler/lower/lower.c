// SPDX-License-Identifier: MIT
/* The walk over the entry function, and the operations that own its control-flow regions. */
#include "compiler/lower/lower.h"

#include "compiler/lower/channels.h"
#include "compiler/lower/elementwise.h"
#include "compiler/lower/factoring.h"
#include "compiler/lower/fft.h"
#include "compiler/lower/indexing.h"
#include "compiler/lower/movement.h"
#include "compiler/lower/packing.h"
#include "compiler/lower/peers.h"
#include "compiler/lower/product.h"
#include "compiler/lower/reduce.h"

static tsr_lower_fn lower_while, lower_case, lower_composite;

/* An element-wise operation needs no row here, but one in scalar.c. */
static tsr_lower_fn *const lowerings[TSR_OP_COUNT] = {
	[TSR_OP_BITCAST] = tsr_lower_bitcast,
	[TSR_OP_BROADCAST_IN_DIM] = tsr_lower_broadcast,
	[TSR_OP_CASE] = lower_case,
	[TSR_OP_COMPLEX] = tsr_lower_complex,
	[TSR_OP_COMPOSITE] = lower_composite,
	[TSR_OP_CONCATENATE] = tsr_lower_concatenate,
	[TSR_OP_CONSTANT] = tsr_lower_constant,
	[TSR_OP_CONVERT] = tsr_lower_convert,
	[TSR_OP_CONVOLUTION] = tsr_lower_convolution,
	[TSR_OP_CUSTOM_CALL] = tsr_lower_await,
	[TSR_OP_DOT_GENERAL] = tsr_lower_dot_general,
	[TSR_OP_DYNAMIC_SLICE] = tsr_lower_dynamic_slice,
	[TSR_OP_DYNAMIC_UPDATE_SLICE] = tsr_lower_dynamic_update_slice,
	[TSR_OP_EXCHANGE] = tsr_lower_exchange,
	[TSR_OP_FACTOR] = tsr_lower_factor,
	[TSR_OP_FFT] = tsr_lower_fft,
	[TSR_OP_GATHER] = tsr_lower_gather,
	[TSR_OP_IMAG] = tsr_lower_complex_part,
	[TSR_OP_INFEED] = tsr_lower_receive,
	[TSR_OP_IOTA] = tsr_lower_iota_op,
	[TSR_OP_OUTFEED] = tsr_lower_send,
	[TSR_OP_PAD] = tsr_lower_pad,
	[TSR_OP_PARTICIPANT] = tsr_lower_participant,
	[TSR_OP_REAL] = tsr_lower_complex_part,
	[TSR_OP_RECV] = tsr_lower_receive,
	[TSR_OP_REDUCE] = tsr_lower_reduce,
	[TSR_OP_REDUCE_WINDOW] = tsr_lower_reduce_window,
	[TSR_OP_RESHAPE] = tsr_lower_reshape,
	[TSR_OP_REVERSE] = tsr_lower_reverse,
	[TSR_OP_SCATTER] = tsr_lower_scatter,
	[TSR_OP_SEND] = tsr_lower_send,
	[TSR_OP_SLICE] = tsr_lower_slice,
	[TSR_OP_SORT] = tsr_lower_sort,
	[TSR_OP_TOP_K] = tsr_lower_top_k,
	[TSR_OP_TRANSPOSE] = tsr_lower_transpose,
	[TSR_OP_UNDEFINED] = tsr_lower_undefined,
	[TSR_OP_WHILE] = lower_while,
};

static void lower_op(struct tsr_lowering *l, const struct tsr_op *op)
{
	bool needed = tsr_op_is(op, TSR_TRAIT_EFFECT) || op->code == TSR_OP_WHILE ||
		      op->code == TSR_OP_CASE;

	for (int i = 0; i < op->result_count; i++) {
		if (tsr_has_elements(op->results[i].type))
			needed = true;
		else
			tsr_lower_bind_empty(l, &op->results[i]);
	}
	if (!needed)
		return;
	if (lowerings[op->code])
		lowerings[op->code](l, op);
	else if (tsr_op_is(op, TSR_TRAIT_EACH))
		tsr_lower_elementwise(l, op);
	else
		tsr_raise_at(l->module, &op->location, TSR_UNSUPPORTED,
			     "the device has no way to compute %s", tsr_op_name(op));
}

/* Lowers all but the return, whose operands it gives. */
static struct tsr_value *const *lower_region(struct tsr_lowering *l,
					     const struct tsr_region *region)
{
	for (const struct tsr_op *op = region->first; op != region->last; op = op->next) {
		l->region = region;
		l->plan->location = op->location;
		lower_op(l, op);
		for (int i = 0; i < op->operand_count; i++)
			l->held[op->operands[i]->id].uses_done++;
	}
	l->region = region;
	l->plan->location = region->last->location;
	return region->last->operands;
}

/* Arrays that take new values all at once: a loop's state, or the results of a case or the entry. */
struct handover {
	int count;
	struct tsr_array **to; /* NULL where there is nothing to hand over */
	struct tsr_array **from;
	const int **orders; /* of each one's dimensions; NULL for row-major */
};

static struct handover start_handover(struct tsr_lowering *l, int count)
{
	return (struct handover){ count, TSR_SCRATCH(l->module, struct tsr_array *, count),
				  TSR_SCRATCH(l->module, struct tsr_array *, count),
				  TSR_SCRATCH(l->module, const int *, count) };
}

/* Whether an earlier MOVE of the same handover might overwrite @array. */
static bool may_be_overwritten(const struct tsr_array *array, const struct tsr_array *to)
{
	return to->loop ? array->loop == to->loop : array->kind == TSR_ARRAY_RESULT;
}

static void hand_over(struct tsr_lowering *l, const struct handover *h)
{
	for (int i = 0; i < h->count; i++) {
		struct tsr_array *from = h->from[i];

		if (!h->to[i] || from == h->to[i])
			continue;
		if (from->kind == TSR_ARRAY_SCRATCH)
			from->replaces = h->to[i];
		if (may_be_overwritten(from, h->to[i])) {
			h->from[i] = tsr_plan_array(l->plan, TSR_ARRAY_SCRATCH, from->size);
			tsr_plan_move(l->plan, h->from[i], from);
		}
	}
	for (int i = 0; i < h->count; i++)
		if (h->to[i] && h->from[i] != h->to[i])
			tsr_plan_move(l->plan, h->to[i], h->from[i]);
}

static void keep_all(struct tsr_lowering *l, const struct handover *h)
{
	for (int i = 0; i < h->count; i++)
		if (h->to[i])
			tsr_plan_keep(l->plan, h->to[i]);
}

/* A constant is copied by a LOOP and not by the MOVE, so that several such copies can be one. */
static struct tsr_array *in_order(struct tsr_lowering *l, const struct tsr_value *value,
				  const int *order)
{
	struct tsr_view view = l->held[value->id].view;
	struct tsr_view dense = tsr_lower_tensor(l, value->type, order);

	if (view.array->kind != TSR_ARRAY_CONSTANT && tsr_view_is_whole(&view) &&
	    tsr_view_is_like(&view, &dense))
		return view.array;
	tsr_plan_copy(l->plan, dense, view);
	return dense.array;
}

static void collect(struct tsr_lowering *l, const struct handover *h,
		    struct tsr_value *const *values)
{
	for (int i = 0; i < h->count; i++)
		if (h->to[i])
			h->from[i] = in_order(l, values[i], h->orders[i]);
}

static void bind_array(struct tsr_lowering *l, const struct tsr_value *value,
		       struct tsr_array *array, const int *order)
{
	const struct tsr_ir_type *type = value->type;

	tsr_lower_bind(l, value,
		       tsr_view_dense(l->module, array, tsr_memory_type(type->element), type->rank,
				      type->dims, order));
}

/* What a loop does not change is not part of its state: it is read where it already is. */
static void bind_state(struct tsr_lowering *l, const struct tsr_op *op,
		       const struct handover *state, const struct tsr_region *region,
		       const struct tsr_value *values)
{
	l->region = region;
	for (int i = 0; i < state->count; i++) {
		if (state->to[i])
			bind_array(l, &values[i], state->to[i], state->orders[i]);
		else
			tsr_lower_bind(l, &values[i], tsr_operand_view(l, op, i));
	}
}

static void add_jump(struct tsr_lowering *l, struct tsr_step *target)
{
	tsr_plan_add(l->plan, TSR_ISA_JUMP)->target = target;
}

static void jump_unless(struct tsr_lowering *l, struct tsr_view test, struct tsr_step *target)
{
	struct tsr_step *step = tsr_plan_add(l->plan, TSR_ISA_BRANCH);

	tsr_step_add_input(l->plan, step, test, NULL);
	step->target = target;
}

/* Narrow state is turned to fill vectors, unless its @next value only has a part replaced. */
static const int *state_order(struct tsr_lowering *l, const struct tsr_value *next)
{
	int *order = TSR_SCRATCH(l->module, int, next->type->rank);

	if (!l->optimize || (next->op && (next->op->code == TSR_OP_DYNAMIC_UPDATE_SLICE ||
					  next->op->code == TSR_OP_SCATTER)))
		return NULL;
	tsr_lower_order_for(next->type->rank, next->type->dims, TSR_NARROW, order);
	return order;
}

static void lower_while(struct tsr_lowering *l, const struct tsr_op *op)
{
	const struct tsr_region *outer = l->region, *cond = &op->regions[0],
				*body = &op->regions[1];
	struct tsr_step *head = tsr_step_create(l->plan, TSR_STEP_LABEL);
	struct tsr_step *end = tsr_step_create(l->plan, TSR_STEP_LABEL);
	struct handover state = start_handover(l, op->operand_count);
	struct tsr_view test;

	for (int i = 0; i < state.count; i++) {
		if (!tsr_has_elements(op->results[i].type) ||
		    body->last->operands[i] == &body->args[i])
			continue;
		state.to[i] = tsr_lower_tensor(l, op->results[i].type, NULL).array;
		state.to[i]->loop = head;
		state.orders[i] = state_order(l, body->last->operands[i]);
	}
	collect(l, &state, op->operands);
	for (int i = 0; i < state.count; i++)
		if (state.to[i])
			tsr_lower_release(l, state.from[i]);
	hand_over(l, &state);

	tsr_plan_append(l->plan, head);
	bind_state(l, op, &state, cond, cond->args);
	test = l->held[lower_region(l, cond)[0]->id].view;
	keep_all(l, &state);
	jump_unless(l, test, end);

	bind_state(l, op, &state, body, body->args);
	collect(l, &state, lower_region(l, body));
	hand_over(l, &state);
	keep_all(l, &state);
	add_jump(l, head);
	head->loop_end = l->plan->last;
	tsr_plan_append(l->plan, end);
	bind_state(l, op, &state, outer, op->results);
}

static struct tsr_view equals(struct tsr_lowering *l, struct tsr_view index, int number)
{
	struct tsr_view output;
	struct tsr_node *node;
	struct tsr_step *step = tsr_lower_start_loop(l, 1, &index, &node, TSR_ISA_PRED, &output);

	tsr_step_add_output(l->plan, step, output,
			    tsr_scalar_with(l->plan, TSR_VOP_EQ, node, number));
	return output;
}

/* A branch cannot copy out the slices that outlive what it updates, since it may not run. */
static void release_for(struct tsr_lowering *l, const struct tsr_region *branch)
{
	tsr_for_each_op(op, branch) {
		bool updates =
			op->code == TSR_OP_DYNAMIC_UPDATE_SLICE || op->code == TSR_OP_SCATTER;
		struct tsr_array *array = updates ? tsr_operand_view(l, op, 0).array : NULL;

		if (array && (array->kind == TSR_ARRAY_SCRATCH || array->kind == TSR_ARRAY_RESULT))
			tsr_lower_release(l, array);
	}
}

/* The last branch also takes any index that is out of range. */
static void lower_case(struct tsr_lowering *l, const struct tsr_op *op)
{
	struct tsr_step *end = tsr_step_create(l->plan, TSR_STEP_LABEL);
	struct handover results = start_handover(l, op->result_count);
	const struct tsr_region *outer = l->region;

	for (int i = 0; i < results.count; i++)
		if (tsr_has_elements(op->results[i].type))
			results.to[i] = tsr_lower_tensor(l, op->results[i].type, NULL).array;
	for (int i = 0; i < op->region_count; i++)
		release_for(l, &op->regions[i]);
	for (int i = 0; i < op->region_count; i++) {
		struct tsr_step *next = NULL;

		l->plan->location = op->location;
		if (i + 1 < op->region_count) {
			next = tsr_step_create(l->plan, TSR_STEP_LABEL);
			jump_unless(l, equals(l, tsr_operand_view(l, op, 0), i), next);
		}
		collect(l, &results, lower_region(l, &op->regions[i]));
		hand_over(l, &results);
		keep_all(l, &results);
		if (next) {
			add_jump(l, end);
			tsr_plan_append(l->plan, next);
		}
	}
	tsr_plan_append(l->plan, end);
	l->region = outer;
	for (int i = 0; i < results.count; i++)
		if (results.to[i])
			bind_array(l, &op->results[i], results.to[i], NULL);
}

/* Either the instruction writes the results and jumps, or the decomposition hands them over. */
static void lower_composite(struct tsr_lowering *l, const struct tsr_op *op)
{
	struct tsr_step *step = tsr_step_create(l->plan, TSR_ISA_COMPOSITE);
	struct handover results = start_handover(l, op->result_count);
	const struct tsr_region *outer = l->region;

	step->composite = op;
	step->target = tsr_step_create(l->plan, TSR_STEP_LABEL);
	for (int i = 0; i < op->operand_count; i++)
		tsr_step_add_input(l->plan, step, tsr_lower_plain_operand(l, op, i), NULL);
	for (int i = 0; i < results.count; i++) {
		struct tsr_view output = tsr_lower_tensor(l, op->results[i].type, NULL);

		tsr_step_add_output(l->plan, step, output, NULL);
		results.to[i] = output.array;
	}
	tsr_plan_append(l->plan, step);

	collect(l, &results, lower_region(l, op->regions));
	hand_over(l, &results);
	keep_all(l, &results);
	tsr_plan_append(l->plan, step->target);
	l->region = outer;
	for (int i = 0; i < results.count; i++)
		bind_array(l, &op->results[i], results.to[i], NULL);
}

static struct tsr_array *bound_array(struct tsr_lowering *l, enum tsr_array_kind kind,
				     const struct tsr_boundary *boundary, uint32_t binding)
{
	struct tsr_array *array = tsr_plan_array(l->plan, kind, tsr_shape_size(&boundary->shape));

	array->binding = binding;
	return array;
}

/* An aliased argument is read through its result's binding, so the device sees them as one. */
static void lower_entry(struct tsr_lowering *l)
{
	const struct tsr_signature *signature = l->signature;
	const struct tsr_region *body = &l->module->entry->body;
	struct handover results = start_handover(l, signature->result_count);
	struct tsr_value *const *values;

	l->region = body;
	for (int i = 0; i < signature->result_count; i++)
		if (tsr_shape_size(&signature->results[i].shape))
			results.to[i] = bound_array(l, TSR_ARRAY_RESULT, &signature->results[i],
						    signature->arg_count + i);
	for (int i = 0; i < signature->arg_count; i++) {
		const struct tsr_boundary *arg = &signature->args[i];

		tsr_lower_unpack(l, &body->args[arg->index],
				 arg->alias >= 0 ? results.to[arg->alias] :
						   bound_array(l, TSR_ARRAY_ARGUMENT, arg, i),
				 &arg->shape);
	}
	values = lower_region(l, body);
	for (int i = 0; i < signature->result_count; i++)
		if (results.to[i])
			results.from[i] = tsr_lower_pack(l, values[signature->results[i].index],
							 &signature->results[i]);
	hand_over(l, &results);
	keep_all(l, &results);
}

void tsr_lower(struct tsr_plan *plan, struct tsr_module *module, struct tsr_signature *signature,
	       bool optimize)
{
	struct tsr_lowering l = {
		.module = module,
		.plan = plan,
		.signature = signature,
		.optimize = optimize,
		.held = TSR_SCRATCH(module, struct tsr_held, module->value_count),
	};

	*plan = (struct tsr_plan){ .module = module, .location = module->entry->location };
	lower_entry(&l);
}
