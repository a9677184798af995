// SPDX-License-Identifier: MIT
/*
 * Pairing the trips of a loop. A stencil cannot write over the state that it reads, so each trip
 * would end by copying its result back. Of two trips in a row, the second writes it there itself.
 */
#include "compiler/ir/make.h"
#include "compiler/passes/counted.h"
#include "compiler/passes/rewrites.h"

#define LEAST_ELEMENTS 4096 /* of the state: a smaller one is copied in no time */
#define LEAST_TRIPS 4
#define MAX_OPS 512 /* in a body */
#define MAX_COPIED 16384 /* operations, in all of a program */

struct pairing {
	struct tsr_value **copies; /* by value: the latest */
	int room;
};

static bool is_large_state(const struct tsr_region *body, const struct tsr_value *value)
{
	return value->index < body->arg_count && value == &body->args[value->index] &&
	       value != body->last->operands[value->index] && value->type->kind == TSR_IR_TENSOR &&
	       value->type->count >= LEAST_ELEMENTS;
}

/* Whether @op gives its operand number @index another place, in a tensor or in the state. */
static bool moves_elements(const struct tsr_op *op, int index)
{
	switch (op->code) {
	case TSR_OP_CONCATENATE:
	case TSR_OP_RETURN:
		return true;
	case TSR_OP_CONVOLUTION:
	case TSR_OP_PAD:
	case TSR_OP_REDUCE_WINDOW:
	case TSR_OP_REVERSE:
	case TSR_OP_SLICE:
	case TSR_OP_TRANSPOSE:
		return !index;
	default:
		return false;
	}
}

/* The operations in @body, or 0 if pairing would not pay. A product would pack its weights twice. */
static int size_if_worthwhile(const struct tsr_region *body)
{
	bool moves = false;
	int size = 0;

	tsr_for_each_op(op, body) {
		if (op->code == TSR_OP_DOT_GENERAL || ++size > MAX_OPS ||
		    (op->region_count && !tsr_op_is(op, TSR_TRAIT_SCALAR_BODY)))
			return 0;
		for (int i = 0; i < op->region_count; i++)
			tsr_for_each_op(inner, &op->regions[i])
				size++;
		for (int i = 0; i < op->operand_count; i++)
			moves |= is_large_state(body, op->operands[i]) && moves_elements(op, i);
	}
	return moves ? size : 0;
}

static struct tsr_value *copy_of(const struct pairing *p, const struct tsr_op *loop,
				 struct tsr_value *value)
{
	/* Values are numbered in the order of their definitions. */
	bool inside = value->id >= loop->regions[1].args->id && value->id < loop->results->id;

	return inside ? p->copies[value->id] : value;
}

static void copy_op(const struct pairing *p, struct tsr_builder *b, const struct tsr_op *loop,
		    const struct tsr_op *op)
{
	struct tsr_op *copy;

	b->location = op->location;
	copy = tsr_build_copy(b, op);
	for (int i = 0; i < op->operand_count; i++)
		copy->operands[i] = copy_of(p, loop, op->operands[i]);
	for (int i = 0; i < op->region_count; i++) {
		const struct tsr_region *region = &op->regions[i];
		struct tsr_builder inner =
			tsr_build_region(b, &copy->regions[i], region->arg_count);

		for (int j = 0; j < region->arg_count; j++) {
			copy->regions[i].args[j].type = region->args[j].type;
			p->copies[region->args[j].id] = &copy->regions[i].args[j];
		}
		tsr_for_each_op(each, region)
			copy_op(p, &inner, loop, each);
	}
	for (int i = 0; i < op->result_count; i++)
		p->copies[op->results[i].id] = &copy->results[i];
}

/* Builds one more trip, of the operations up to @last, and gives the @state that follows it. */
static void add_trip(const struct pairing *p, struct tsr_builder b, const struct tsr_op *loop,
		     const struct tsr_op *last, struct tsr_value **state)
{
	const struct tsr_region *body = &loop->regions[1];

	for (int i = 0; i < body->arg_count; i++)
		p->copies[body->args[i].id] = state[i];
	for (const struct tsr_op *op = body->first;; op = op->next) {
		copy_op(p, &b, loop, op);
		if (op == last)
			break;
	}
	for (int i = 0; i < body->arg_count; i++)
		state[i] = copy_of(p, loop, body->last->operands[i]);
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	struct pairing *p = context;
	int64_t trips = op->code == TSR_OP_WHILE ? tsr_loop_counting(op).trips : 0;
	int size = trips >= LEAST_TRIPS ? size_if_worthwhile(&op->regions[1]) : 0;
	struct tsr_region *body;
	const struct tsr_op *last;

	if (!size || 2 * size > p->room || tsr_op_has_effects(op))
		return false;
	p->room -= 2 * size;
	body = &op->regions[1];
	last = body->last->prev;
	if (trips % 2)
		add_trip(p, *b, op, last, op->operands);
	add_trip(p, (struct tsr_builder){ b->module, body, body->last, b->location }, op, last,
		 body->last->operands);
	return false;
}

void tsr_pass_pair(struct tsr_module *module)
{
	struct pairing p = { TSR_SCRATCH(module, struct tsr_value *, module->value_count),
			     MAX_COPIED };

	tsr_rewrite(module, &module->entry->body, visit, &p);
}
