// SPDX-License-Identifier: MIT
/* Flattening a dictionary into entries. */
#include "compiler/read/entries.h"

#include "compiler/ir/element.h"

/* Past this a name is not copied, so that a dictionary that many operations share costs little. */
#define MAX_NAME 64

struct list {
	int count;
	struct tsr_entry at[TSR_IR_MAX_ENTRIES];
};

static bool add(struct list *list, struct tsr_entry entry)
{
	if (list->count == TSR_IR_MAX_ENTRIES)
		return false;
	list->at[list->count++] = entry;
	return true;
}

static bool add_scalar(struct list *list, const char *name, const struct tsr_node *node)
{
	switch (node->kind) {
	case TSR_NODE_INT:
		return add(list,
			   (struct tsr_entry){ name, TSR_ATTR_KIND_INT, .integer = node->integer });
	case TSR_NODE_REAL:
		return add(list,
			   (struct tsr_entry){ name, TSR_ATTR_KIND_REAL, .real = node->real });
	case TSR_NODE_STRING:
		return strnlen(node->string, MAX_NAME + 1) <= MAX_NAME &&
		       add(list, (struct tsr_entry){ name, TSR_ATTR_KIND_STRING,
						     .string = node->string });
	default:
		return false;
	}
}

static bool add_vector(struct list *list, const char *name, const struct tsr_literal *literal)
{
	const struct tsr_ir_type *type = literal->type;
	unsigned int class = tsr_element_class(type->element);
	bool kept = literal->data && type->rank <= 1 && type->count && class != TSR_TRAIT_COMPLEX;

	for (int64_t i = 0; kept && i < type->count; i++) {
		struct tsr_node node = { .kind = TSR_NODE_INT };

		if (class == TSR_TRAIT_REAL) {
			node.kind = TSR_NODE_REAL;
			node.real =
				tsr_element_to_real(type->element, tsr_literal_bits(literal, i));
		} else {
			node.integer = tsr_literal_int(literal, i);
		}
		kept = add_scalar(list, name, &node);
	}
	return kept;
}

static bool add_item(struct tsr_module *module, struct list *list, const struct tsr_item *item)
{
	const struct tsr_node *value = item->value;
	const char *name;

	/* Text gives a name with its escapes still in it. */
	if (item->name.length > MAX_NAME || memchr(item->name.at, '\\', item->name.length))
		return false;
	name = tsr_alloc_string(module, item->name.at, item->name.length);
	if (value->kind == TSR_NODE_LITERAL)
		return add_vector(list, name, value->literal);
	if (value->kind != TSR_NODE_LIST)
		return add_scalar(list, name, value);
	for (int i = 0; i < value->count; i++)
		if (!add_scalar(list, name, value->items[i].value))
			return false;
	return value->count;
}

struct tsr_entries tsr_node_entries(struct tsr_module *module, const struct tsr_node *dictionary)
{
	struct list list = { 0 };
	struct tsr_entry *kept;

	for (int i = 0; dictionary->kind == TSR_NODE_DICTIONARY && i < dictionary->count; i++)
		if (!add_item(module, &list, &dictionary->items[i]))
			return (struct tsr_entries){ -1, NULL };
	kept = TSR_NEW(module, struct tsr_entry, list.count);
	memcpy(kept, list.at, list.count * sizeof(*kept));
	return (struct tsr_entries){ list.count, kept };
}
