// SPDX-License-Identifier: MIT
/*
 * Inlining: copies the entry function with every call and composite replaced by its body, and with
 * each tuple replaced by its leaves. It measures first, so a program too large is refused at once.
 * A composite that the device may have an engine for stays, with that body as its region.
 */
#include <string.h>

#include "compiler/ir/check.h"
#include "compiler/passes/composite.h"
#include "compiler/passes/rewrites.h"

/* What a region comes to once inlined. */
struct extent {
	int64_t cost; /* in quarters of an operation: a value that it takes or gives counts as one */
	int regions, calls; /* the greatest depth of each */
	bool effects;
};

struct inliner {
	struct tsr_module *module;
	struct measured {
		enum {
			UNSEEN,
			OPEN,
			DONE
		} state;
		struct extent extent;
	} * functions;

	/* By old value: its leaves in the copy. No function is entered twice at once, so one will do. */
	struct tsr_value ***leaves;
	const struct tsr_origin *call_origin;
};

static const struct tsr_function *callee_of(struct inliner *in, const struct tsr_op *op)
{
	const char *name = tsr_attr_string(op, TSR_ATTR_CALLEE);

	return name ? tsr_function_find(in->module, name) : NULL;
}

static _Noreturn void too_deep(struct inliner *in, const struct tsr_op *op)
{
	tsr_raise_at(in->module, &op->location, TSR_LIMIT,
		     "this is past the limit of %d calls, or %d regions, inside one another",
		     TSR_IR_MAX_CALLS, TSR_IR_MAX_DEPTH);
}

static struct extent measure(struct inliner *in, const struct tsr_region *region,
			     struct extent outer);

static struct extent measure_call(struct inliner *in, const struct tsr_op *op,
				  const struct tsr_function *callee, struct extent outer)
{
	struct measured *known = &in->functions[callee->index];

	if (known->state == OPEN)
		tsr_raise_at(
			in->module, &op->location, TSR_UNSUPPORTED,
			"@%s calls itself, and recursion is not supported; use stablehlo.while",
			callee->name);
	if (known->state == UNSEEN) {
		if (++outer.calls > TSR_IR_MAX_CALLS)
			too_deep(in, op);
		known->state = OPEN;
		known->extent = measure(in, &callee->body, outer);
		known->extent.calls++;
		known->state = DONE;
	}
	return known->extent;
}

static void include(struct extent *whole, struct extent part)
{
	whole->cost += part.cost;
	whole->effects |= part.effects;
	whole->regions = part.regions > whole->regions ? part.regions : whole->regions;
	whole->calls = part.calls > whole->calls ? part.calls : whole->calls;
}

static struct extent measure_op(struct inliner *in, const struct tsr_op *op, struct extent outer)
{
	const struct tsr_function *callee = callee_of(in, op);
	struct extent extent = { .cost = 1, .effects = tsr_op_is_effect(op) };

	if (op->code == TSR_OP_GET_TUPLE_ELEMENT)
		return extent;

	for (int i = 0; i < op->operand_count; i++)
		extent.cost += op->operands[i]->type->nodes;
	for (int i = 0; i < op->result_count; i++)
		extent.cost += op->results[i].type->nodes;
	if (extent.cost < 4)
		extent.cost = 4;
	if (callee) {
		include(&extent, measure_call(in, op, callee, outer));
		return extent;
	}
	if (op->region_count && ++outer.regions > TSR_IR_MAX_DEPTH)
		too_deep(in, op);
	for (int i = 0; i < op->region_count; i++)
		include(&extent, measure(in, &op->regions[i], outer));
	extent.regions += op->region_count > 0;
	return extent;
}

/* @outer has the depths at which @region lies, which bound this recursion. */
static struct extent measure(struct inliner *in, const struct tsr_region *region,
			     struct extent outer)
{
	struct extent extent = { 0 };

	tsr_for_each_op(op, region) {
		include(&extent, measure_op(in, op, outer));
		if (extent.regions > TSR_IR_MAX_DEPTH || extent.calls > TSR_IR_MAX_CALLS)
			too_deep(in, op);
		if (extent.cost > 4 * (int64_t)TSR_IR_MAX_OPS)
			tsr_raise_at(
				in->module, &op->location, TSR_LIMIT,
				"with its calls inlined, the program is past the limit of %d operations; use a loop where it repeats itself",
				TSR_IR_MAX_OPS);
	}
	return extent;
}

static int count_leaves(const struct tsr_value *values, int count)
{
	int leaves = 0;

	for (int i = 0; i < count; i++)
		leaves += values[i].type->leaves;
	return leaves;
}

/* Gives the values at @to the types of the leaves of @type, and returns the next. */
static struct tsr_value *assign_types(struct tsr_value *to, const struct tsr_ir_type *type)
{
	if (type->kind != TSR_IR_TUPLE) {
		to->type = type;
		return to + 1;
	}
	for (int i = 0; i < type->member_count; i++)
		to = assign_types(to, type->members[i]);
	return to;
}

/* Shares out @leaves among the old @values. */
static void bind(struct inliner *in, const struct tsr_value *values, int count,
		 struct tsr_value **leaves)
{
	for (int i = 0; i < count; i++) {
		in->leaves[values[i].id] = leaves;
		leaves += values[i].type->leaves;
	}
}

/* The same for new values, which take their types from the old. */
static void bind_new(struct inliner *in, const struct tsr_value *values, int count,
		     struct tsr_value *made)
{
	int total = count_leaves(values, count);
	struct tsr_value **leaves = TSR_SCRATCH(in->module, struct tsr_value *, total);

	for (int i = 0; i < total; i++)
		leaves[i] = &made[i];
	for (int i = 0; i < count; i++)
		made = assign_types(made, values[i].type);
	bind(in, values, count, leaves);
}

static struct tsr_value **operand_leaves(struct inliner *in, const struct tsr_op *op, int *count)
{
	struct tsr_value **leaves;

	*count = 0;
	for (int i = 0; i < op->operand_count; i++)
		*count += op->operands[i]->type->leaves;
	leaves = TSR_SCRATCH(in->module, struct tsr_value *, *count);
	for (int i = 0, next = 0; i < op->operand_count; i++)
		for (int j = 0; j < op->operands[i]->type->leaves; j++)
			leaves[next++] = in->leaves[op->operands[i]->id][j];
	return leaves;
}

static void copy_op(struct inliner *in, struct tsr_builder *b, const struct tsr_op *op);

static void copy_region(struct inliner *in, const struct tsr_builder *b, struct tsr_region *to,
			const struct tsr_region *from)
{
	struct tsr_builder inner =
		tsr_build_region(b, to, count_leaves(from->args, from->arg_count));

	bind_new(in, from->args, from->arg_count, to->args);
	tsr_for_each_op(op, from)
		copy_op(in, &inner, op);
}

static struct tsr_op *copy_as(struct inliner *in, struct tsr_builder *b, const struct tsr_op *op,
			      enum tsr_opcode code)
{
	int count, regions = code == op->code ? op->region_count : 0;
	struct tsr_value **operands = operand_leaves(in, op, &count);
	struct tsr_op *copy =
		tsr_build_op(b, code, count, count_leaves(op->results, op->result_count), regions);

	for (int i = 0; i < count; i++)
		copy->operands[i] = operands[i];
	copy->attrs = code == op->code ? op->attrs : NULL;
	for (int i = 0; i < regions; i++)
		copy_region(in, b, &copy->regions[i], &op->regions[i]);
	bind_new(in, op->results, op->result_count, copy->results);
	return copy;
}

static void copy_call(struct inliner *in, struct tsr_builder *b, const struct tsr_op *call,
		      const struct tsr_region *body)
{
	const struct tsr_origin *outer = in->call_origin;
	int count;

	in->call_origin = b->location.origin;
	bind(in, body->args, body->arg_count, operand_leaves(in, call, &count));
	for (const struct tsr_op *op = body->first; op != body->last; op = op->next)
		copy_op(in, b, op);
	bind(in, call->results, call->result_count, operand_leaves(in, body->last, &count));
	in->call_origin = outer;
}

/* The device has these two, and is faster with them than with their decompositions. */
static bool copy_native(struct inliner *in, struct tsr_builder *b, const struct tsr_op *op)
{
	const char *name = tsr_attr_string(op, TSR_ATTR_NAME);
	const struct tsr_ir_type *first;
	struct tsr_op *native;

	if (!name || !op->result_count || op->results->type->kind != TSR_IR_TENSOR)
		return false;
	first = op->results->type;
	if (!strcmp(name, "chlo.erf")) {
		native = copy_as(in, b, op, TSR_OP_ERF);
	} else if (!strcmp(name, "chlo.top_k") && first->rank) {
		native = copy_as(in, b, op, TSR_OP_TOP_K);
		tsr_attr_set_int(in->module, native, TSR_ATTR_K, first->dims[first->rank - 1]);
	} else {
		return false;
	}
	tsr_op_check(in->module, native);
	return true;
}

/* As in a branch, the region has no arguments: it uses the operands where they are. */
static void copy_offer(struct inliner *in, struct tsr_builder *b, const struct tsr_op *op,
		       const struct tsr_region *body)
{
	struct tsr_op *offer = tsr_build_op(b, op->code, op->operand_count, op->result_count, 1);
	struct tsr_builder inner = tsr_build_region(b, offer->regions, 0);

	tsr_composite_copy_attrs(in->module, offer, op);
	for (int i = 0; i < op->operand_count; i++)
		offer->operands[i] = *in->leaves[op->operands[i]->id];
	copy_call(in, &inner, op, body);
	inner.location = offer->location;
	tsr_build_return(&inner, op->result_count, in->leaves[op->results->id]);
	bind_new(in, op->results, op->result_count, offer->results);
}

static void copy_composite(struct inliner *in, struct tsr_builder *b, const struct tsr_op *op,
			   const struct tsr_function *callee)
{
	bool effects =
		callee ? in->functions[callee->index].extent.effects : tsr_op_has_effects(op);
	const struct tsr_region *body = callee ? &callee->body : op->regions;

	if (!effects && tsr_composite_can_be_offered(op, b->region))
		copy_offer(in, b, op, body);
	else if (!copy_native(in, b, op))
		copy_call(in, b, op, body);
}

static void copy_op(struct inliner *in, struct tsr_builder *b, const struct tsr_op *op)
{
	const struct tsr_function *callee = callee_of(in, op);
	const struct tsr_origin *origin = op->location.origin;
	int count;

	b->location = op->location;
	if (!origin || (!origin->file && !origin->name))
		b->location.origin = in->call_origin;

	if (op->code == TSR_OP_TUPLE) {
		bind(in, op->results, 1, operand_leaves(in, op, &count));
	} else if (op->code == TSR_OP_GET_TUPLE_ELEMENT) {
		const struct tsr_value *tuple = op->operands[0];
		int first = tuple->type->first_leaves[tsr_attr_int(op, TSR_ATTR_INDEX)];

		bind(in, op->results, 1, in->leaves[tuple->id] + first);
	} else if (op->code == TSR_OP_COMPOSITE) {
		copy_composite(in, b, op, callee);
	} else if (callee) {
		copy_call(in, b, op, &callee->body);
	} else {
		copy_as(in, b, op, op->code);
	}
}

/* The leaves of a tuple have no names or layouts of their own, and may only be donated. */
static struct tsr_port *spread_port(struct tsr_port *to, struct tsr_port port,
				    const struct tsr_ir_type *type)
{
	if (type->kind == TSR_IR_TUPLE)
		port = (struct tsr_port){ .aliased_result = -1,
					  .donor = port.donor || port.aliased_result >= 0 };
	for (int i = 0; i < type->leaves; i++)
		*to++ = port;
	return to;
}

static void flatten_signature(struct tsr_module *module, struct tsr_function *entry,
			      const struct tsr_function *old)
{
	const struct tsr_op *end = entry->body.last;
	int *first_leaf = TSR_SCRATCH(module, int, old->result_count);
	struct tsr_port *next;

	entry->result_count = end->operand_count;
	entry->result_types = TSR_NEW(module, const struct tsr_ir_type *, end->operand_count);
	for (int i = 0; i < end->operand_count; i++)
		entry->result_types[i] = end->operands[i]->type;

	entry->results = TSR_NEW(module, struct tsr_port, end->operand_count);
	next = entry->results;
	for (int i = 0; i < old->result_count; i++) {
		first_leaf[i] = (int)(next - entry->results);
		next = spread_port(next, old->results[i], old->result_types[i]);
	}

	entry->args = TSR_NEW(module, struct tsr_port, entry->body.arg_count);
	next = entry->args;
	for (int i = 0; i < old->body.arg_count; i++) {
		struct tsr_port port = old->args[i];

		if (port.aliased_result >= 0)
			port.aliased_result = first_leaf[port.aliased_result];
		next = spread_port(next, port, old->body.args[i].type);
	}
}

void tsr_pass_inline(struct tsr_module *module)
{
	const struct tsr_function *old = module->entry;
	struct tsr_function *entry = TSR_NEW(module, struct tsr_function, 1);
	struct inliner in = {
		.module = module,
		.functions = TSR_SCRATCH(module, struct measured, module->function_count),
		.leaves = TSR_SCRATCH(module, struct tsr_value **, module->value_count),
	};
	int64_t arg_nodes = 0;

	for (int i = 0; i < old->body.arg_count; i++)
		arg_nodes += old->body.args[i].type->nodes;
	if (arg_nodes > TSR_IR_MAX_OPS)
		tsr_raise_at(module, &old->location, TSR_LIMIT, "@%s has more than %d arguments",
			     old->name, TSR_IR_MAX_OPS);
	in.functions[old->index].state = OPEN;
	measure(&in, &old->body, (struct extent){ 0 });

	*entry = (struct tsr_function){ .name = old->name,
					.is_public = true,
					.location = old->location };
	copy_region(&in, &(struct tsr_builder){ .module = module }, &entry->body, &old->body);
	flatten_signature(module, entry, old);

	module->symbols = (struct tsr_table){ .lasting = true };
	module->function_count = 0;
	tsr_function_add(module, NULL, entry);
	module->entry = entry;
}
