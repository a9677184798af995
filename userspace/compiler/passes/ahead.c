// SPDX-License-Identifier: MIT
/*
 * Working ahead of a counted loop. Element-wise work on a few numbers that depends on the counter,
 * and not on the rest of the state, is done for all trips at once, before the loop. The trips are a
 * last dimension, which fills vectors and can be shared by threads. Each trip then reads its part.
 *
 * A part of the state that depends on no other, such as a key that is split in each trip, can be
 * followed in a loop of its own first. Then what depends on it can be done ahead too.
 */
#include <stdlib.h>

#include "compiler/ir/element.h"
#include "compiler/ir/make.h"
#include "compiler/passes/counted.h"
#include "compiler/passes/rewrites.h"

#define LEAST_TRIPS 8
#define MOST_ELEMENTS 64 /* in one trip: more fill vectors as they are */
#define LARGEST (4 << 20) /* bytes of one value, for all trips */
#define MOST_STORED (16 << 20) /* bytes, in all of a program */

/* Work that weighs less is no dearer than reading its result. */
#define LEAST_WEIGHT 6
#define FUNCTION_WEIGHT 5
#define LOOP_WEIGHT 32 /* of the work that pays for another loop */

#define SEVERAL (-1)

/* Of a value in a loop's body. */
struct fact {
	bool foreseen; /* it can be made ahead */
	bool linear; /* it is an integer that starts at @first, and moves by @step, which is 1 or -1 */
	bool lifted; /* it is made ahead */
	bool read; /* and the loop reads that */
	int weight; /* of the work that leads to it, up to LEAST_WEIGHT */
	int dim; /* that a dynamic_slice scans */
	int source; /* the part of the state that it depends on, counted from 1; or SEVERAL */
	bool feeds; /* the next value of a part that is followed */
	uint32_t uses_gone;
	int64_t first, step;
	struct tsr_value *all; /* for all trips */
	struct tsr_value *copy; /* in the loop that follows parts of the state */
};

struct ahead {
	struct fact *facts; /* by value, for those that there were at the start */
	uint32_t fact_count;
	int64_t room;
	const struct tsr_region *body;
	struct tsr_counting counting;
	bool *followed; /* by part of the state */
};

static bool is_outside(const struct ahead *a, const struct tsr_value *value)
{
	if (value->op)
		return value->op->parent != a->body;
	return value->index >= a->body->arg_count || value != &a->body->args[value->index];
}

/* NULL unless @value can be made ahead, and varies with the trip. */
static struct fact *fact_of(const struct ahead *a, const struct tsr_value *value)
{
	if (value->id >= a->fact_count || is_outside(a, value) || !a->facts[value->id].foreseen)
		return NULL;
	return &a->facts[value->id];
}

static const struct fact *line_of(const struct ahead *a, const struct tsr_value *value)
{
	const struct fact *fact = fact_of(a, value);

	return fact && fact->linear ? fact : NULL;
}

static int64_t lowest(const struct ahead *a, const struct fact *line)
{
	return line->step > 0 ? line->first : line->first - (a->counting.trips - 1);
}

/* An index that is counted from the end if it is negative, and never is. */
static const struct fact *unwrapped(const struct ahead *a, const struct tsr_op *select)
{
	const struct fact *line = line_of(a, select->operands[2]);
	const struct tsr_op *test = select->operands[0]->op;
	int64_t bound;

	if (!line || !test || test->code != TSR_OP_COMPARE ||
	    tsr_attr_int(test, TSR_ATTR_COMPARISON_DIRECTION) != TSR_DIR_LT ||
	    test->operands[0] != select->operands[2] ||
	    !tsr_is_modest_integer(test->operands[1], &bound))
		return NULL;
	return lowest(a, line) >= bound ? line : NULL;
}

static void find_line(const struct ahead *a, const struct tsr_op *op, struct fact *fact)
{
	const struct fact *line = op->code == TSR_OP_SELECT ? unwrapped(a, op) : NULL;
	int64_t sign = 1, number = 0;

	for (int i = 0; i < 2 && !line && (op->code == TSR_OP_ADD || op->code == TSR_OP_SUB); i++) {
		if (!tsr_is_modest_integer(op->operands[!i], &number))
			continue;
		line = line_of(a, op->operands[i]);
		if (op->code == TSR_OP_SUB)
			*(i ? &sign : &number) *= -1;
	}
	if (!line)
		return;
	fact->first = sign * line->first + number;
	fact->step = sign * line->step;
	fact->linear = llabs(fact->first) + a->counting.trips < INT32_MAX;
}

/* The one dimension along which a dynamic_slice takes one place after another; or -1. */
static int scanned_dim(const struct ahead *a, const struct tsr_op *op)
{
	const struct tsr_ir_type *whole = op->operands[0]->type, *part = op->results->type;
	int found = -1;

	for (int d = 0; d < whole->rank; d++) {
		const struct fact *line = line_of(a, op->operands[1 + d]);

		if (part->dims[d] == whole->dims[d])
			continue;
		if (found >= 0 || !line || part->dims[d] != 1 || lowest(a, line) < 0 ||
		    lowest(a, line) + a->counting.trips > whole->dims[d])
			return -1;
		found = d;
	}
	return found;
}

static bool is_view(const struct tsr_op *op)
{
	return op->code == TSR_OP_BROADCAST_IN_DIM || op->code == TSR_OP_RESHAPE ||
	       op->code == TSR_OP_SLICE || op->code == TSR_OP_DYNAMIC_SLICE;
}

static int64_t bytes_for_all(const struct ahead *a, const struct tsr_value *value)
{
	return a->counting.trips * value->type->count *
	       (int64_t)tsr_type_size(value->type->element);
}

static bool is_small(const struct ahead *a, const struct tsr_value *value)
{
	const struct tsr_ir_type *type = value->type;

	return type->kind == TSR_IR_TENSOR && type->count && type->count <= MOST_ELEMENTS &&
	       type->rank < TSR_IR_MAX_RANK && bytes_for_all(a, value) <= LARGEST &&
	       tsr_element_class(type->element) != TSR_TRAIT_COMPLEX;
}

static bool can_lift(const struct ahead *a, const struct tsr_op *op)
{
	const struct tsr_ir_type *type = op->results->type;
	bool varies = false;

	if (!is_small(a, op->results))
		return false;
	if (op->code == TSR_OP_DYNAMIC_SLICE &&
	    (!is_outside(a, op->operands[0]) || scanned_dim(a, op) < 0))
		return false;
	if (!is_view(op) && !tsr_op_is(op, TSR_TRAIT_EACH) && op->code != TSR_OP_CONCATENATE &&
	    (op->code != TSR_OP_BITCAST || op->operands[0]->type->rank != type->rank))
		return false;
	for (int i = 0; i < op->operand_count; i++) {
		if (fact_of(a, op->operands[i]))
			varies = true;
		else if (!is_outside(a, op->operands[i]))
			return false;
	}
	return varies;
}

static int weight_of(const struct tsr_op *op)
{
	switch (op->code) {
	case TSR_OP_ATAN2:
	case TSR_OP_CBRT:
	case TSR_OP_COS:
	case TSR_OP_ERF:
	case TSR_OP_EXP:
	case TSR_OP_EXPM1:
	case TSR_OP_LOG:
	case TSR_OP_LOG1P:
	case TSR_OP_LOGISTIC:
	case TSR_OP_POW:
	case TSR_OP_SIN:
	case TSR_OP_TAN:
	case TSR_OP_TANH:
		return FUNCTION_WEIGHT;
	default:
		return !is_view(op);
	}
}

static void take_in(struct fact *fact, const struct fact *from)
{
	fact->weight += from->weight;
	if (from->source && from->source != fact->source)
		fact->source = fact->source ? SEVERAL : from->source;
}

static void find_fact(const struct ahead *a, const struct tsr_op *op, struct fact *fact)
{
	*fact = (struct fact){ .foreseen = can_lift(a, op), .weight = weight_of(op) };
	if (!fact->foreseen)
		return;
	fact->dim = op->code == TSR_OP_DYNAMIC_SLICE ? scanned_dim(a, op) : 0;
	find_line(a, op, fact);
	for (int i = 0; i < op->operand_count; i++)
		if (fact_of(a, op->operands[i]))
			take_in(fact, fact_of(a, op->operands[i]));
	if (fact->linear || fact->weight > LEAST_WEIGHT)
		fact->weight = fact->linear ? 0 : LEAST_WEIGHT;
}

/* Starts afresh, from the counter and the parts that are followed. */
static void foresee(struct ahead *a)
{
	const struct tsr_region *body = a->body;

	for (int i = 0; i < body->arg_count; i++)
		a->facts[body->args[i].id] = (struct fact){ a->followed[i], .source = i + 1 };
	a->facts[body->args[a->counting.counter].id] =
		(struct fact){ true, true, .first = a->counting.first, .step = 1 };
	tsr_for_each_op(op, body)
		if (op->result_count == 1 && op->results->id < a->fact_count)
			find_fact(a, op, &a->facts[op->results->id]);
	for (int i = 0; i < body->arg_count; i++) {
		struct fact *next = fact_of(a, body->last->operands[i]);

		a->followed[i] &= next && next->source == i + 1;
		if (a->followed[i])
			next->feeds = true;
	}
	for (const struct tsr_op *op = body->last; op; op = op->prev) {
		const struct fact *fact = op->result_count ? fact_of(a, op->results) : NULL;

		for (int i = 0; fact && fact->feeds && i < op->operand_count; i++)
			if (fact_of(a, op->operands[i]))
				fact_of(a, op->operands[i])->feeds = true;
	}
}

/* Those that depend on no other, and lead to much work besides their own next values. */
static int choose_followed(struct ahead *a, struct tsr_module *module)
{
	const struct tsr_region *body = a->body;
	int64_t *weights = TSR_SCRATCH(module, int64_t, body->arg_count);
	int count = 0;

	a->followed = TSR_SCRATCH(module, bool, body->arg_count);
	for (int i = 0; i < body->arg_count; i++)
		a->followed[i] = i != a->counting.counter && is_small(a, &body->args[i]);
	foresee(a);
	tsr_for_each_op(op, body) {
		const struct fact *fact = op->result_count ? fact_of(a, op->results) : NULL;

		if (fact && fact->source > 0 && !fact->feeds)
			weights[fact->source - 1] += weight_of(op);
	}
	for (int i = 0; i < body->arg_count; i++) {
		a->followed[i] &=
			weights[i] >= LOOP_WEIGHT && bytes_for_all(a, &body->args[i]) <= a->room;
		a->room -= a->followed[i] ? bytes_for_all(a, &body->args[i]) : 0;
		count += a->followed[i];
	}
	return count;
}

/* The loop reads the last values that are worth it, before any view, and they need the rest. */
static void choose(struct ahead *a)
{
	for (const struct tsr_op *op = a->body->last; op; op = op->prev) {
		struct fact *fact = op->result_count ? fact_of(a, op->results) : NULL;
		bool wanted;

		if (!fact)
			continue;
		wanted = fact->uses_gone < op->results->uses;
		if (wanted && fact->weight == LEAST_WEIGHT && !is_view(op) &&
		    bytes_for_all(a, op->results) <= a->room) {
			a->room -= bytes_for_all(a, op->results);
			fact->read = fact->lifted = true;
		}
		for (int i = 0; i < op->operand_count; i++) {
			struct fact *from = fact_of(a, op->operands[i]);

			if (!from)
				continue;
			from->uses_gone += fact->read || !wanted;
			from->lifted |= fact->lifted && op->code != TSR_OP_DYNAMIC_SLICE;
		}
	}
}

static const struct tsr_ir_type *with_trips(const struct ahead *a, struct tsr_builder *b,
					    const struct tsr_ir_type *type)
{
	struct tsr_dims dims = tsr_dims_of(type);

	tsr_dims_add(&dims, a->counting.trips);
	return tsr_make_type(b, type->element, &dims);
}

/* @value in all trips, with the dimensions of @like if it is a scalar. */
static struct tsr_value *all_of(const struct ahead *a, struct tsr_builder *b,
				struct tsr_value *value, const struct tsr_ir_type *like)
{
	const struct fact *fact = fact_of(a, value);
	uint32_t axes = tsr_first_dims(value->type->rank);

	like = value->type->rank ? value->type : like;
	return tsr_make_broadcast(b, fact ? fact->all : value, with_trips(a, b, like),
				  fact ? axes | 1U << like->rank : axes);
}

static struct tsr_value *lift_scan(const struct ahead *a, struct tsr_builder *b,
				   const struct tsr_op *op)
{
	const struct tsr_ir_type *type = with_trips(a, b, op->results->type);
	int dim = a->facts[op->results->id].dim, rank = op->results->type->rank;
	const struct fact *line = line_of(a, op->operands[1 + dim]);
	struct tsr_value *all = tsr_make_range(b, op->operands[0], dim, lowest(a, line),
					       lowest(a, line) + a->counting.trips);
	int64_t order[TSR_IR_MAX_RANK];

	for (int d = 0; d < rank; d++)
		order[d] = d == rank - 1 ? dim : d + (d >= dim);
	all = tsr_make_transpose(b, tsr_make_reverse(b, all, line->step < 0 ? 1U << dim : 0),
				 order);
	return tsr_make_reshape(b, all, type->rank, type->dims);
}

static void extend_list(struct tsr_builder *b, struct tsr_op *op, enum tsr_attr_key key,
			int64_t last)
{
	struct tsr_ints old = tsr_attr_ints(op, key);
	struct tsr_dims list = { 0 };

	for (int i = 0; i < old.count; i++)
		tsr_dims_add(&list, old.at[i]);
	tsr_dims_add(&list, last);
	tsr_make_attr(b, op, key, &list);
}

static struct tsr_value *lift(const struct ahead *a, struct tsr_builder *b, const struct tsr_op *op)
{
	const struct tsr_ir_type *type = op->results->type;
	struct tsr_builder before = *b;
	struct tsr_op *copy;

	if (op->code == TSR_OP_DYNAMIC_SLICE)
		return lift_scan(a, b, op);
	before.before = copy = tsr_build_copy(b, op);
	copy->results->type = with_trips(a, b, type);
	for (int i = 0; i < op->operand_count; i++)
		copy->operands[i] = all_of(a, &before, op->operands[i],
					   is_view(op) ? op->operands[i]->type : type);
	if (op->code == TSR_OP_BROADCAST_IN_DIM)
		extend_list(b, copy, TSR_ATTR_BROADCAST_DIMENSIONS, type->rank);
	if (op->code == TSR_OP_SLICE) {
		extend_list(b, copy, TSR_ATTR_START_INDICES, 0);
		extend_list(b, copy, TSR_ATTR_LIMIT_INDICES, a->counting.trips);
		extend_list(b, copy, TSR_ATTR_STRIDES, 1);
	}
	return copy->results;
}

static void read_in_loop(const struct ahead *a, struct tsr_builder *b, struct tsr_op *op,
			 struct tsr_value *all)
{
	struct tsr_builder inner = { b->module, op->parent, op, op->location };
	struct tsr_value *trip = &a->body->args[a->counting.counter], *starts[TSR_IR_MAX_RANK];
	const struct tsr_ir_type *type = op->results->type;
	struct tsr_dims sizes = tsr_dims_of(type);

	for (int d = 0; d < type->rank; d++)
		starts[d] = tsr_make_bits(&inner, trip->type, 0);
	if (a->counting.first)
		trip = tsr_make_binary(
			&inner, TSR_OP_SUB, trip,
			tsr_make_scalar(&inner, trip->type->element, (double)a->counting.first));
	starts[type->rank] = trip;
	tsr_dims_add(&sizes, 1);
	tsr_become(op,
		   tsr_make_reshape(&inner, tsr_make_dynamic_slice(&inner, all, starts, sizes.at),
				    type->rank, type->dims));
}

static struct tsr_value *copy_of(const struct ahead *a, struct tsr_value *value)
{
	return fact_of(a, value) ? fact_of(a, value)->copy : value;
}

/* The @state has each part that is followed, and then its values in all trips. */
static void follow_trip(struct tsr_builder *b, struct tsr_value *trip, struct tsr_value **state,
			void *context)
{
	const struct ahead *a = context;
	struct tsr_value *counter = &a->body->args[a->counting.counter], **part = state;

	fact_of(a, counter)->copy =
		tsr_make_binary(b, TSR_OP_ADD, tsr_make_convert(b, trip, counter->type->element),
				tsr_make_number(b, counter->type, (double)a->counting.first));
	for (int i = 0; i < a->body->arg_count; i++) {
		struct tsr_value *starts[TSR_IR_MAX_RANK] = { NULL };
		struct tsr_dims dims;

		if (!a->followed[i])
			continue;
		fact_of(a, &a->body->args[i])->copy = part[0];
		dims = tsr_dims_of(part[0]->type);
		starts[dims.rank] = trip;
		tsr_dims_add(&dims, 1);
		part[1] = tsr_make_update(b, part[1],
					  tsr_make_reshape(b, part[0], dims.rank, dims.at), starts);
		part += 2;
	}
	tsr_for_each_op(op, a->body) {
		struct fact *fact = op->result_count ? fact_of(a, op->results) : NULL;

		if (!fact || !fact->feeds)
			continue;
		b->location = op->location;
		fact->copy = tsr_build_copy(b, op)->results;
		for (int i = 0; i < op->operand_count; i++)
			fact->copy->op->operands[i] = copy_of(a, op->operands[i]);
	}
	for (int i = 0; i < a->body->arg_count; i++) {
		if (a->followed[i]) {
			*state = copy_of(a, a->body->last->operands[i]);
			state += 2;
		}
	}
}

static void follow(struct ahead *a, struct tsr_builder *b, const struct tsr_op *loop, int count)
{
	struct tsr_value **state = TSR_SCRATCH(b->module, struct tsr_value *, 2L * count);

	for (int i = 0, at = 0; i < loop->operand_count; i++) {
		if (a->followed[i]) {
			state[at++] = loop->operands[i];
			state[at++] =
				tsr_make_bits(b, with_trips(a, b, loop->operands[i]->type), 0);
		}
	}
	tsr_make_loop(b, a->counting.trips, 2 * count, state, follow_trip, a);
	for (int i = 0; i < loop->operand_count; i++) {
		if (a->followed[i]) {
			fact_of(a, &a->body->args[i])->all = state[1];
			state += 2;
		}
	}
}

static bool visit(struct tsr_builder *b, struct tsr_op *loop, void *context)
{
	struct ahead *a = context;
	struct tsr_value *counter;
	struct fact *fact;
	int followed;

	if (loop->code != TSR_OP_WHILE)
		return false;
	a->counting = tsr_loop_counting(loop);
	a->body = &loop->regions[1];
	if (a->counting.trips < LEAST_TRIPS || a->counting.trips > LARGEST / 8 ||
	    a->counting.step != 1)
		return false;
	followed = choose_followed(a, b->module);
	foresee(a);
	choose(a);
	if (followed)
		follow(a, b, loop, followed);
	counter = &a->body->args[a->counting.counter];
	fact = fact_of(a, counter);
	if (fact->lifted) {
		const struct tsr_ir_type *type = with_trips(a, b, counter->type);

		fact->all = tsr_make_binary(b, TSR_OP_ADD, tsr_make_iota(b, type, 0),
					    tsr_make_number(b, type, (double)a->counting.first));
	}
	tsr_for_each_op(op, a->body) {
		fact = op->result_count ? fact_of(a, op->results) : NULL;
		if (!fact || !fact->lifted)
			continue;
		b->location = op->location;
		fact->all = lift(a, b, op);
		if (fact->read)
			read_in_loop(a, b, op, fact->all);
	}
	return false;
}

void tsr_pass_ahead(struct tsr_module *module)
{
	struct ahead a = { TSR_SCRATCH(module, struct fact, module->value_count),
			   module->value_count, .room = MOST_STORED };

	tsr_rewrite(module, &module->entry->body, visit, &a);
}
