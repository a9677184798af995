// SPDX-License-Identifier: MIT
/*
 * Common subexpressions: merges equal operations within a region. Merging across regions would keep
 * a value in memory through a loop where it could be fused, so only large constants are.
 */
#include <string.h>

#include "compiler/ir/element.h"
#include "compiler/ir/make.h"
#include "compiler/passes/rewrites.h"

/* A constant larger than this is known by its address, and its pages are never touched. */
#define MAX_COMPARED 4096

/* Comparing longer regions could take quadratic time. */
#define MAX_REGION_OPS 64

static bool same_literal(const struct tsr_literal *a, const struct tsr_literal *b)
{
	size_t size = tsr_literal_size(a);

	return a->type == b->type && a->splat == b->splat &&
	       (a->data == b->data || (size <= MAX_COMPARED && !memcmp(a->data, b->data, size)));
}

static bool same_attr(const struct tsr_op *a, const struct tsr_op *b, enum tsr_attr_key key)
{
	struct tsr_ints x, y;

	switch (tsr_attr_table[key].kind) {
	case TSR_ATTR_KIND_INT:
	case TSR_ATTR_KIND_BOOL:
	case TSR_ATTR_KIND_ENUM:
		return tsr_attr_int(a, key) == tsr_attr_int(b, key);
	case TSR_ATTR_KIND_INTS:
		x = tsr_attr_ints(a, key);
		y = tsr_attr_ints(b, key);
		return x.count == y.count && !memcmp(x.at, y.at, x.count * sizeof(*x.at));
	case TSR_ATTR_KIND_LITERAL:
		return same_literal(tsr_attr_find(a, key)->literal, tsr_attr_find(b, key)->literal);
	default:
		return tsr_attr_find(a, key) == tsr_attr_find(b, key);
	}
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	return tsr_hash(&word, sizeof(word), hash);
}

static uint64_t hash_attr(uint64_t hash, const struct tsr_op *op, enum tsr_attr_key key)
{
	const struct tsr_literal *literal;
	struct tsr_ints ints;

	switch (tsr_attr_table[key].kind) {
	case TSR_ATTR_KIND_INTS:
		ints = tsr_attr_ints(op, key);
		return tsr_hash(ints.at, ints.count * sizeof(*ints.at), hash);
	case TSR_ATTR_KIND_LITERAL:
		literal = tsr_attr_find(op, key)->literal;
		if (tsr_literal_size(literal) > MAX_COMPARED)
			return mix(hash, (uintptr_t)literal->data);
		return tsr_hash(literal->data, tsr_literal_size(literal), hash);
	default:
		return mix(hash, tsr_attr_int(op, key));
	}
}

/* Names an operand: by its place if it belongs to the scalar region @within, else by its id. */
static uint64_t operand_name(const struct tsr_value *value, const struct tsr_region *within)
{
	uint64_t place = UINT64_C(1) << 32;

	if (!within)
		return value->id;
	if (value->index < within->arg_count && value == &within->args[value->index])
		return place + value->index;
	if (!value->op || value->op->parent != within)
		return value->id;
	for (const struct tsr_op *op = value->op; op; op = op->prev)
		place += UINT64_C(1) << 32;
	return place;
}

/* The operands of an operation that commutes are taken in a fixed order. Which NaN wins may not. */
static uint64_t nth_operand(const struct tsr_op *op, int n, const struct tsr_region *within)
{
	if (tsr_op_is(op, TSR_TRAIT_COMMUTES)) {
		uint64_t x = operand_name(op->operands[0], within);
		uint64_t y = operand_name(op->operands[1], within);

		return (x < y) == n ? y : x;
	}
	return operand_name(op->operands[n], within);
}

static uint64_t hash_op(uint64_t hash, const struct tsr_op *op, const struct tsr_region *within)
{
	hash = mix(hash, (op->result_count ? (uintptr_t)op->results->type : 0) + op->code);
	for (int i = 0; i < op->operand_count; i++)
		hash = mix(hash, nth_operand(op, i, within));
	for (const struct tsr_op_attr *row = tsr_op_table[op->code].attrs; row->since; row++)
		if (row->key)
			hash = hash_attr(hash, op, row->key);
	for (int i = 0; i < op->region_count; i++)
		tsr_for_each_op(inner, &op->regions[i])
			hash = hash_op(hash, inner, &op->regions[i]);
	return hash;
}

static bool same_op(const struct tsr_op *a, const struct tsr_op *b, bool inner)
{
	bool same = a->code == b->code && a->operand_count == b->operand_count &&
		    a->result_count == b->result_count;

	for (int i = 0; same && i < a->operand_count; i++)
		same = nth_operand(a, i, inner ? a->parent : NULL) ==
		       nth_operand(b, i, inner ? b->parent : NULL);
	for (int i = 0; same && i < a->result_count; i++)
		same = a->results[i].type == b->results[i].type;
	for (const struct tsr_op_attr *row = tsr_op_table[a->code].attrs; same && row->since; row++)
		same = same_attr(a, b, row->key);
	/* Each ends with a return, so regions of different lengths differ before one runs out. */
	for (int i = 0; same && i < a->region_count; i++)
		for (const struct tsr_op *x = a->regions[i].first, *y = b->regions[i].first;
		     same && x; x = x->next, y = y->next)
			same = same_op(x, y, true);
	return same;
}

static bool matches(const void *item, const void *key)
{
	const struct tsr_op *a = item, *b = key;

	return a->parent == b->parent && same_op(a, b, false);
}

static bool can_merge(const struct tsr_op *op)
{
	int count = 0;

	if (!op->region_count)
		return op->result_count && !tsr_op_has_effects(op);
	if (!tsr_op_is(op, TSR_TRAIT_SCALAR_BODY))
		return false;
	for (int i = 0; i < op->region_count; i++)
		tsr_for_each_op(inner, &op->regions[i])
			count++;
	return count <= MAX_REGION_OPS;
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	struct tsr_region *body = &b->module->entry->body;
	const struct tsr_op *earlier;
	uint64_t hash;

	if (!can_merge(op))
		return false;
	if (op->code == TSR_OP_CONSTANT && !tsr_value_literal(op->results)->splat &&
	    op != body->first)
		tsr_build_move(&(struct tsr_builder){ b->module, body, body->first, op->location },
			       op);

	hash = hash_op((uintptr_t)op->parent, op, NULL);
	earlier = tsr_table_find(context, hash, matches, op);
	if (!earlier) {
		tsr_table_add(b->module, context, hash, op);
		return false;
	}
	for (int i = 0; i < op->result_count; i++)
		tsr_value_replace(&op->results[i], &earlier->results[i]);
	return true;
}

void tsr_pass_cse(struct tsr_module *module)
{
	struct tsr_table seen = { 0 };

	tsr_rewrite(module, &module->entry->body, visit, &seen);
}
