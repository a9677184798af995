// SPDX-License-Identifier: MIT
/* Questions about functions, operations and values, and the changes that allocate no operation. */
#include <string.h>

#include "compiler/ir/ir.h"

static bool has_name(const void *function, const void *name)
{
	return !strcmp(((const struct tsr_function *)function)->name, name);
}

struct tsr_function *tsr_function_find(const struct tsr_module *module, const char *name)
{
	return tsr_table_find(&module->symbols, tsr_hash(name, strlen(name), 0), has_name, name);
}

void tsr_function_add(struct tsr_module *module, struct tsr_function *previous,
		      struct tsr_function *function)
{
	const char *name = function->name;

	if (tsr_function_find(module, name))
		tsr_raise_at(module, &function->location, TSR_INVALID,
			     "the function @%s is defined twice", name);
	tsr_table_add(module, &module->symbols, tsr_hash(name, strlen(name), 0), function);
	function->index = module->function_count++;
	*(previous ? &previous->next : &module->functions) = function;
}

bool tsr_op_is_effect(const struct tsr_op *op)
{
	return tsr_op_is(op, TSR_TRAIT_EFFECT) || tsr_attr_int(op, TSR_ATTR_HAS_SIDE_EFFECT);
}

bool tsr_op_has_effects(const struct tsr_op *op)
{
	if (tsr_op_is_effect(op))
		return true;
	for (int i = 0; i < op->region_count; i++)
		tsr_for_each_op(inner, &op->regions[i])
			if (tsr_op_has_effects(inner))
				return true;
	return false;
}

const struct tsr_attr *tsr_attr_find(const struct tsr_op *op, enum tsr_attr_key key)
{
	const struct tsr_attr *attr = op->attrs;

	while (attr && attr->key != key)
		attr = attr->next;
	return attr;
}

int64_t tsr_attr_int(const struct tsr_op *op, enum tsr_attr_key key)
{
	const struct tsr_attr *attr = tsr_attr_find(op, key);

	return attr ? attr->integer : 0;
}

struct tsr_ints tsr_attr_ints(const struct tsr_op *op, enum tsr_attr_key key)
{
	static const int64_t nothing[1];
	const struct tsr_attr *attr = tsr_attr_find(op, key);

	return attr ? attr->ints : (struct tsr_ints){ 0, nothing };
}

const char *tsr_attr_string(const struct tsr_op *op, enum tsr_attr_key key)
{
	const struct tsr_attr *attr = tsr_attr_find(op, key);

	return attr ? attr->string : NULL;
}

const struct tsr_literal *tsr_value_literal(const struct tsr_value *value)
{
	if (!value->op || value->op->code != TSR_OP_CONSTANT)
		return NULL;
	return tsr_attr_find(value->op, TSR_ATTR_VALUE)->literal;
}

struct tsr_value *tsr_value_current(struct tsr_value *value)
{
	struct tsr_value *current = value;

	while (current->replacement)
		current = current->replacement;
	/* Shorten the chain, so that many replacements in a row still cost constant time each. */
	while (value != current) {
		struct tsr_value *next = value->replacement;

		value->replacement = current;
		value = next;
	}
	return current;
}

void tsr_value_replace(struct tsr_value *old, struct tsr_value *with)
{
	with = tsr_value_current(with);
	if (with != old)
		old->replacement = with;
}

void tsr_op_remove(struct tsr_op *op)
{
	*(op->prev ? &op->prev->next : &op->parent->first) = op->next;
	*(op->next ? &op->next->prev : &op->parent->last) = op->prev;
}

static void number_values(struct tsr_module *module, struct tsr_value *values, int count)
{
	for (int i = 0; i < count; i++) {
		values[i].id = module->value_count++;
		values[i].uses = 0;
	}
}

static void number_region(struct tsr_module *module, struct tsr_region *region)
{
	number_values(module, region->args, region->arg_count);
	tsr_for_each_op(op, region) {
		for (int i = 0; i < op->operand_count; i++) {
			op->operands[i] = tsr_value_current(op->operands[i]);
			op->operands[i]->uses++;
		}
		for (int i = 0; i < op->region_count; i++)
			number_region(module, &op->regions[i]);
		number_values(module, op->results, op->result_count);
	}
}

void tsr_module_number(struct tsr_module *module)
{
	module->value_count = 0;
	for (struct tsr_function *function = module->functions; function; function = function->next)
		number_region(module, &function->body);
}
