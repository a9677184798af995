// SPDX-License-Identifier: MIT
/*
 * Hoisting: moves what is the same in every trip of a loop to just before it. A hoisted value is
 * stored, so element-wise work stays if it makes more than it reads, as widening weights does.
 */
#include "compiler/ir/element.h"
#include "compiler/passes/rewrites.h"

#define SMALL (16 << 10) /* bytes that are quicker to read than to make, from whatever source */
#define MOST_HOISTED (64 << 20) /* bytes, in all of a program */

struct hoisting {
	struct fact {
		int64_t stored; /* the bytes of memory that a reader of the value touches */
		const struct tsr_op *left; /* the last loop that it was moved out of */
	} * facts; /* by value */
	int64_t room;
};

static int64_t bytes_of(const struct tsr_value *value)
{
	const struct tsr_ir_type *type = value->type;

	return type->kind == TSR_IR_TENSOR ? type->count * (int64_t)tsr_type_size(type->element) :
					     0;
}

/* Whether @op costs no instruction, wherever it is. */
static bool is_view(const struct tsr_op *op)
{
	if (op->code == TSR_OP_IOTA) {
		const struct tsr_ir_type *type = op->results->type;

		/* Any other is converted from a counter, and stored. */
		return tsr_types[type->element].kind != TSR_KIND_FLOAT &&
		       tsr_types[type->element].bits >= (type->count > INT32_MAX ? 64 : 32);
	}
	return op->code == TSR_OP_BROADCAST_IN_DIM || op->code == TSR_OP_TRANSPOSE ||
	       op->code == TSR_OP_REVERSE || op->code == TSR_OP_SLICE ||
	       op->code == TSR_OP_CONSTANT;
}

/* Of the largest operand. */
static int64_t bytes_read(const struct hoisting *h, const struct tsr_op *op)
{
	int64_t most = 0;

	for (int i = 0; i < op->operand_count; i++) {
		const struct tsr_value *operand = op->operands[i];
		int64_t bytes = operand->op ? h->facts[operand->id].stored : bytes_of(operand);

		most = bytes > most ? bytes : most;
	}
	return most;
}

static void note_sizes(struct hoisting *h, const struct tsr_op *op)
{
	for (int i = 0; i < op->result_count; i++) {
		const struct tsr_literal *literal = tsr_value_literal(&op->results[i]);
		int64_t whole = bytes_of(&op->results[i]), bytes = whole;

		if (literal)
			bytes = (int64_t)tsr_literal_size(literal);
		else if (is_view(op) || op->code == TSR_OP_RESHAPE || op->code == TSR_OP_CONVERT)
			bytes = bytes_read(h, op);
		h->facts[op->results[i].id].stored = bytes < whole ? bytes : whole;
	}
}

/* Values are numbered in the order of their definitions. Those from @own on do not count. */
static bool has_steady_operands(const struct hoisting *h, const struct tsr_op *op,
				const struct tsr_op *loop, uint32_t own)
{
	for (int i = 0; i < op->operand_count; i++) {
		uint32_t id = op->operands[i]->id;

		if (id >= loop->regions->args->id && id < own && h->facts[id].left != loop)
			return false;
	}
	return true;
}

static bool is_steady(const struct hoisting *h, const struct tsr_op *op, const struct tsr_op *loop)
{
	if (!op->result_count || op->results->type->kind != TSR_IR_TENSOR ||
	    (op->region_count && !tsr_op_is(op, TSR_TRAIT_SCALAR_BODY)) || tsr_op_has_effects(op) ||
	    op->code == TSR_OP_CUSTOM_CALL || !has_steady_operands(h, op, loop, UINT32_MAX))
		return false;
	for (int i = 0; i < op->region_count; i++)
		tsr_for_each_op(inner, &op->regions[i])
			if (!has_steady_operands(h, inner, loop, op->regions[i].args->id))
				return false;
	return true;
}

/* Takes room for the results of @op, if they are worth storing. */
static bool take_room(struct hoisting *h, const struct tsr_op *op)
{
	bool fuses = tsr_op_is(op, TSR_TRAIT_EACH) || op->code == TSR_OP_RESHAPE ||
		     op->code == TSR_OP_BITCAST || op->code == TSR_OP_IOTA;
	int64_t bytes = 0;

	for (int i = 0; i < op->result_count && bytes <= h->room; i++)
		bytes += bytes_of(&op->results[i]);
	if (bytes > h->room || (fuses && bytes > SMALL && bytes > bytes_read(h, op)))
		return false;
	h->room -= bytes;
	return true;
}

static void hoist_from(struct hoisting *h, struct tsr_builder *b, struct tsr_region *region)
{
	const struct tsr_op *loop = region->owner;

	for (struct tsr_op *op = region->first, *next; op != region->last; op = next) {
		next = op->next;
		if (!is_steady(h, op, loop) || !(is_view(op) || take_room(h, op)))
			continue;
		tsr_build_move(b, op);
		for (int i = 0; i < op->result_count; i++)
			h->facts[op->results[i].id].left = loop;
	}
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	note_sizes(context, op);
	for (int i = 0; op->code == TSR_OP_WHILE && op->result_count && i < op->region_count; i++)
		hoist_from(context, b, &op->regions[i]);
	return false;
}

void tsr_pass_hoist(struct tsr_module *module)
{
	struct hoisting h = { TSR_SCRATCH(module, struct fact, module->value_count), MOST_HOISTED };

	tsr_rewrite(module, &module->entry->body, visit, &h);
}
