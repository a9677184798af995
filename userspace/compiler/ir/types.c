// SPDX-License-Identifier: MIT
/* Interned types, and the limits on them. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "compiler/ir/ir.h"
#include "layout/type.h"

struct interned {
	struct tsr_ir_type type;
	const char *text; /* made on first use */
};

static size_t dims_size(const struct tsr_ir_type *type)
{
	return type->rank * sizeof(int64_t);
}

static size_t members_size(const struct tsr_ir_type *type)
{
	return type->member_count * sizeof(const struct tsr_ir_type *);
}

static bool same_type(const void *item, const void *key)
{
	const struct tsr_ir_type *a = item, *b = key;

	return a->kind == b->kind && a->element == b->element && a->rank == b->rank &&
	       a->member_count == b->member_count &&
	       (!a->rank || !memcmp(a->dims, b->dims, dims_size(a))) &&
	       (!a->member_count ||
		!memcmp((const void *)a->members, (const void *)b->members, members_size(a)));
}

static const int *leaf_offsets(struct tsr_module *module, const struct tsr_ir_type *tuple)
{
	int *offsets = TSR_NEW(module, int, tuple->member_count);

	for (int i = 1; i < tuple->member_count; i++)
		offsets[i] = offsets[i - 1] + tuple->members[i - 1]->leaves;
	return offsets;
}

static const struct tsr_ir_type *intern(struct tsr_module *module, const struct tsr_ir_type *key)
{
	bool tuple = key->kind == TSR_IR_TUPLE;
	const void *list = tuple ? (const void *)key->members : key->dims;
	size_t size = tuple ? members_size(key) : dims_size(key);
	uint64_t hash = tsr_hash(list, size, key->element * 4 + key->kind);
	struct interned *found = tsr_table_find(&module->types, hash, same_type, key);
	void *copy;

	if (found)
		return &found->type;
	copy = tsr_alloc(module, size, 1);
	if (size)
		memcpy(copy, list, size);
	found = TSR_NEW(module, struct interned, 1);
	found->type = *key;
	found->type.dims = copy;
	found->type.members = (const struct tsr_ir_type *const *)copy;
	found->type.first_leaves = tuple ? leaf_offsets(module, key) : NULL;
	tsr_table_add(module, &module->types, hash, found);
	return &found->type;
}

const struct tsr_ir_type *tsr_tensor_type(struct tsr_module *module, enum tsr_type element,
					  int rank, const int64_t *dims)
{
	struct tsr_ir_type key = {
		.element = element, .rank = rank, .count = 1, .dims = dims, .leaves = 1, .nodes = 1
	};
	int64_t bound = 1;

	if (rank > TSR_IR_MAX_RANK)
		tsr_raise_at(module, &module->cursor, TSR_LIMIT,
			     "a tensor has more than %d dimensions, which is the limit",
			     TSR_IR_MAX_RANK);
	for (int i = 0; i < rank; i++) {
		if (dims[i] < 0)
			tsr_raise_at(module, &module->cursor, TSR_INVALID,
				     "dimension %d has the negative size %" PRId64, i, dims[i]);
		if (__builtin_mul_overflow(bound, dims[i] ? dims[i] : 1, &bound) ||
		    bound > TSR_IR_MAX_ELEMENTS)
			tsr_raise_at(module, &module->cursor, TSR_LIMIT,
				     "a tensor has more than 2^48 elements, which is the limit");
		key.count *= dims[i];
	}
	return intern(module, &key);
}

const struct tsr_ir_type *tsr_token_type(struct tsr_module *module)
{
	return intern(module,
		      &(struct tsr_ir_type){ .kind = TSR_IR_TOKEN, .leaves = 1, .nodes = 1 });
}

const struct tsr_ir_type *tsr_tuple_type(struct tsr_module *module, int count,
					 const struct tsr_ir_type *const *members)
{
	struct tsr_ir_type key = { .kind = TSR_IR_TUPLE,
				   .member_count = count,
				   .members = members,
				   .depth = 1,
				   .nodes = 1 };

	for (int i = 0; i < count; i++) {
		key.leaves += members[i]->leaves;
		key.nodes += members[i]->nodes;
		if (members[i]->depth >= key.depth)
			key.depth = members[i]->depth + 1;
		if (key.nodes - 1 > TSR_IR_MAX_TUPLE || key.depth > TSR_IR_MAX_DEPTH)
			tsr_raise_at(module, &module->cursor, TSR_LIMIT,
				     "a tuple is past the limit of %d members, nested %d deep",
				     TSR_IR_MAX_TUPLE, TSR_IR_MAX_DEPTH);
	}
	return intern(module, &key);
}

const struct tsr_ir_type *tsr_retype(struct tsr_module *module, const struct tsr_ir_type *type,
				     enum tsr_type element)
{
	if (type->element == element)
		return type;
	return tsr_tensor_type(module, element, type->rank, type->dims);
}

static const char *tensor_text(struct tsr_module *module, const struct tsr_ir_type *type)
{
	char text[32 + 20 * TSR_IR_MAX_RANK] = "tensor<";
	size_t length = strlen(text);

	for (int i = 0; i < type->rank; i++)
		length += snprintf(text + length, sizeof(text) - length, "%" PRId64 "x",
				   type->dims[i]);
	length += snprintf(text + length, sizeof(text) - length, "%s>",
			   tsr_types[type->element].mlir_name);
	return tsr_alloc_string(module, text, length);
}

static const char *tuple_text(struct tsr_module *module, const struct tsr_ir_type *type)
{
	size_t size = sizeof("tuple<>");
	char *text, *end;

	for (int i = 0; i < type->member_count; i++)
		size += strlen(tsr_ir_type_text(module, type->members[i])) + 2;
	text = tsr_alloc(module, size, 1);
	end = stpcpy(text, "tuple<");
	for (int i = 0; i < type->member_count; i++)
		end = stpcpy(stpcpy(end, i ? ", " : ""),
			     tsr_ir_type_text(module, type->members[i]));
	*end = '>';
	return text;
}

const char *tsr_ir_type_text(struct tsr_module *module, const struct tsr_ir_type *type)
{
	struct interned *interned = (struct interned *)type;

	if (type->kind == TSR_IR_TOKEN)
		return "!stablehlo.token";
	if (!interned->text)
		interned->text = type->kind == TSR_IR_TUPLE ? tuple_text(module, type) :
							      tensor_text(module, type);
	return interned->text;
}

unsigned int tsr_element_class(enum tsr_type element)
{
	static const unsigned int classes[] = {
		[TSR_KIND_PRED] = TSR_TRAIT_PRED,	[TSR_KIND_SIGNED] = TSR_TRAIT_SINT,
		[TSR_KIND_UNSIGNED] = TSR_TRAIT_UINT,	[TSR_KIND_FLOAT] = TSR_TRAIT_REAL,
		[TSR_KIND_COMPLEX] = TSR_TRAIT_COMPLEX,
	};

	return tsr_type_is_valid(element) ? classes[tsr_types[element].kind] : 0;
}
