// SPDX-License-Identifier: MIT
/* Making operations, and the walk that rewrites a function. */
#include "compiler/ir/build.h"

#include <string.h>

/* A function at the limit is built once by a reader and once by inlining, and is then rewritten. */
#define MAX_BUILT (3 * TSR_IR_MAX_OPS)

static void insert(struct tsr_builder *b, struct tsr_op *op)
{
	op->parent = b->region;
	op->next = b->before;
	op->prev = b->before ? b->before->prev : b->region->last;
	*(op->prev ? &op->prev->next : &b->region->first) = op;
	*(op->next ? &op->next->prev : &b->region->last) = op;
}

static void init_values(struct tsr_module *module, struct tsr_value *values, int count,
			struct tsr_op *op)
{
	for (int i = 0; i < count; i++)
		values[i] = (struct tsr_value){ .op = op, .index = i, .id = module->value_count++ };
}

struct tsr_op *tsr_build_op(struct tsr_builder *b, enum tsr_opcode code, int operands, int results,
			    int regions)
{
	size_t size = sizeof(struct tsr_op) + results * sizeof(struct tsr_value) +
		      regions * sizeof(struct tsr_region) + operands * sizeof(struct tsr_value *);
	struct tsr_op *op;

	if (++b->module->ops_built > MAX_BUILT)
		tsr_raise_at(
			b->module, &b->location, TSR_LIMIT,
			"the program grows past the limit of %d operations; use a loop where it repeats itself",
			TSR_IR_MAX_OPS);
	op = tsr_alloc(b->module, size, 1);
	op->code = code;
	op->operand_count = operands;
	op->result_count = results;
	op->region_count = regions;
	op->results = (struct tsr_value *)(op + 1);
	op->regions = (struct tsr_region *)(op->results + results);
	op->operands = (struct tsr_value **)(op->regions + regions);
	op->location = b->location;
	init_values(b->module, op->results, results, op);
	for (int i = 0; i < regions; i++)
		op->regions[i].owner = op;
	insert(b, op);
	return op;
}

struct tsr_value *tsr_build(struct tsr_builder *b, enum tsr_opcode code,
			    const struct tsr_ir_type *type, int count,
			    struct tsr_value *const *operands)
{
	struct tsr_op *op = tsr_build_op(b, code, count, 1, 0);

	for (int i = 0; i < count; i++)
		op->operands[i] = operands[i];
	op->results->type = type;
	return op->results;
}

struct tsr_op *tsr_build_copy(struct tsr_builder *b, const struct tsr_op *op)
{
	struct tsr_op *copy =
		tsr_build_op(b, op->code, op->operand_count, op->result_count, op->region_count);

	for (int i = 0; i < op->operand_count; i++)
		copy->operands[i] = op->operands[i];
	for (int i = 0; i < op->result_count; i++)
		copy->results[i].type = op->results[i].type;
	copy->attrs = op->attrs;
	return copy;
}

void tsr_build_move(struct tsr_builder *b, struct tsr_op *op)
{
	tsr_op_remove(op);
	insert(b, op);
}

void tsr_region_move(struct tsr_region *to, struct tsr_region *from)
{
	*to = (struct tsr_region){ from->first, from->last, to->owner, from->arg_count,
				   from->args };
	*from = (struct tsr_region){ .owner = from->owner };
	tsr_for_each_op(op, to)
		op->parent = to;
}

struct tsr_builder tsr_build_region(const struct tsr_builder *b, struct tsr_region *region,
				    int args)
{
	region->arg_count = args;
	region->args = TSR_NEW(b->module, struct tsr_value, args);
	init_values(b->module, region->args, args, NULL);
	return (struct tsr_builder){ b->module, region, region->first, b->location };
}

void tsr_build_return(struct tsr_builder *b, int count, struct tsr_value *const *values)
{
	struct tsr_op *op = tsr_build_op(b, TSR_OP_RETURN, count, 0, 0);

	for (int i = 0; i < count; i++)
		op->operands[i] = values[i];
}

struct tsr_attr *tsr_attr_add(struct tsr_module *module, struct tsr_op *op, enum tsr_attr_key key)
{
	const struct tsr_attr *old = tsr_attr_find(op, key);
	struct tsr_attr *attr = TSR_NEW(module, struct tsr_attr, 1), *tail = attr;

	/* The list may be shared, so what comes before the old value is copied. */
	for (const struct tsr_attr *kept = op->attrs; old && kept != old; kept = kept->next) {
		tail->next = TSR_NEW(module, struct tsr_attr, 1);
		tail = tail->next;
		*tail = *kept;
	}
	tail->next = old ? old->next : op->attrs;
	attr->key = key;
	op->attrs = attr;
	return attr;
}

void tsr_attr_set_int(struct tsr_module *module, struct tsr_op *op, enum tsr_attr_key key,
		      int64_t value)
{
	tsr_attr_add(module, op, key)->integer = value;
}

void tsr_attr_set_ints(struct tsr_module *module, struct tsr_op *op, enum tsr_attr_key key,
		       int count, const int64_t *values)
{
	int64_t *copy = TSR_NEW(module, int64_t, count);

	if (count)
		memcpy(copy, values, count * sizeof(*copy));
	tsr_attr_add(module, op, key)->ints = (struct tsr_ints){ count, copy };
}

struct tsr_value *tsr_build_constant(struct tsr_builder *b, const struct tsr_ir_type *type,
				     const void *data, bool splat)
{
	struct tsr_value *value = tsr_build(b, TSR_OP_CONSTANT, type, 0, NULL);
	struct tsr_literal *literal = TSR_NEW(b->module, struct tsr_literal, 1);

	*literal = (struct tsr_literal){ type, data, splat || type->count == 1 };
	tsr_attr_add(b->module, value->op, TSR_ATTR_VALUE)->literal = literal;
	return value;
}

void tsr_rewrite(struct tsr_module *module, struct tsr_region *region, tsr_visitor *visit,
		 void *context)
{
	for (struct tsr_op *op = region->first, *next; op; op = next) {
		struct tsr_builder b = { module, region, op, op->location };

		next = op->next;
		for (int i = 0; i < op->operand_count; i++)
			op->operands[i] = tsr_value_current(op->operands[i]);
		for (int i = 0; i < op->region_count; i++)
			tsr_rewrite(module, &op->regions[i], visit, context);
		module->cursor = op->location;
		if (visit(&b, op, context))
			tsr_op_remove(op);
	}
}
