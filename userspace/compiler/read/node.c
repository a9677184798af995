// SPDX-License-Identifier: MIT
/* Turning MLIR attributes into those of operations, functions and the module. */
#include "compiler/read/node.h"

#include <inttypes.h>
#include <limits.h>

#include "compiler/ir/build.h"
#include "compiler/ir/element.h"
#include "compiler/read/entries.h"

#define MAX_LIST (2 * TSR_IR_MAX_RANK) /* padding is the longest */
#define MAX_CONFIG 256

struct int_list {
	int count;
	int64_t at[MAX_LIST];
};

struct tsr_node *tsr_node_create(struct tsr_module *module, enum tsr_node_kind kind)
{
	struct tsr_node *node = TSR_SCRATCH(module, struct tsr_node, 1);

	node->kind = kind;
	return node;
}

void tsr_node_append(struct tsr_module *module, struct tsr_node *list, struct tsr_span name,
		     const struct tsr_node *value)
{
	*TSR_PUSH(module, list->items, list->count) = (struct tsr_item){ name, value };
}

const struct tsr_node *tsr_node_find(const struct tsr_node *dictionary, const char *name,
				     enum tsr_node_kind kind)
{
	if (!dictionary || dictionary->kind != TSR_NODE_DICTIONARY)
		return NULL;
	for (int i = 0; i < dictionary->count; i++)
		if (span_is(dictionary->items[i].name, name))
			return dictionary->items[i].value->kind == kind ?
				       dictionary->items[i].value :
				       NULL;
	return NULL;
}

static bool append_int(struct int_list *list, int64_t value)
{
	if (list->count == MAX_LIST)
		return false;
	list->at[list->count++] = value;
	return true;
}

/* Numbers come as a list, as a list of pairs, or as a tensor. */
static bool flatten(struct int_list *list, const struct tsr_node *node, int depth)
{
	bool good = true;

	if (node->kind == TSR_NODE_INT)
		return depth && append_int(list, node->integer);
	if (node->kind == TSR_NODE_LIST && depth < 2) {
		for (int i = 0; good && i < node->count; i++)
			good = flatten(list, node->items[i].value, depth + 1);
		return good;
	}
	if (node->kind != TSR_NODE_LITERAL || !node->literal->data ||
	    !(tsr_element_class(node->literal->type->element) & (TSR_TRAIT_INT | TSR_TRAIT_PRED)))
		return false;
	for (int i = 0; good && i < node->literal->type->count; i++)
		good = append_int(list, tsr_literal_int(node->literal, i));
	return good;
}

/* Text has the word, and bytecode its number. Returns -1 for anything else. */
static int enumerator(enum tsr_attr_key key, const struct tsr_node *node)
{
	const char *const *words = tsr_attr_words(key);

	for (int i = 0; words[i]; i++)
		if (*words[i] && (node->kind == TSR_NODE_STRING ?
					  !strcmp(words[i], node->string) :
					  node->kind == TSR_NODE_INT && node->integer == i))
			return i;
	return -1;
}

static bool convert(struct tsr_module *module, struct tsr_op *op, enum tsr_attr_key key,
		    const struct tsr_node *node)
{
	struct int_list list = { 0 };

	switch (tsr_attr_table[key].kind) {
	case TSR_ATTR_KIND_INT:
		tsr_attr_set_int(module, op, key, node->integer);
		return node->kind == TSR_NODE_INT;
	case TSR_ATTR_KIND_BOOL:
		tsr_attr_set_int(module, op, key, node->integer != 0);
		return node->kind == TSR_NODE_INT;
	case TSR_ATTR_KIND_ENUM:
		tsr_attr_set_int(module, op, key, enumerator(key, node));
		return op->attrs->integer >= 0;
	case TSR_ATTR_KIND_INTS:
		if (!flatten(&list, node, 0))
			return false;
		tsr_attr_set_ints(module, op, key, list.count, list.at);
		return true;
	case TSR_ATTR_KIND_REAL:
		tsr_attr_add(module, op, key)->real = node->real;
		return node->kind == TSR_NODE_REAL;
	case TSR_ATTR_KIND_STRING:
		tsr_attr_add(module, op, key)->string = node->string;
		return node->kind == TSR_NODE_STRING &&
		       strnlen(node->string, TSR_IR_MAX_NAME + 1) <= TSR_IR_MAX_NAME;
	case TSR_ATTR_KIND_LITERAL:
		tsr_attr_add(module, op, key)->literal = node->literal;
		return node->kind == TSR_NODE_LITERAL;
	case TSR_ATTR_KIND_ENTRIES:
		tsr_attr_add(module, op, key)->entries = tsr_node_entries(module, node);
		return node->kind == TSR_NODE_DICTIONARY;
	}
	return false;
}

void tsr_node_set(struct tsr_module *module, struct tsr_op *op, enum tsr_attr_key key,
		  const struct tsr_node *value)
{
	static const char *const wanted[] = {
		[TSR_ATTR_KIND_INT] = "an integer",
		[TSR_ATTR_KIND_BOOL] = "true or false",
		[TSR_ATTR_KIND_ENUM] = "one of the words that the specification lists",
		[TSR_ATTR_KIND_INTS] = "a list of integers, one or two for each dimension",
		[TSR_ATTR_KIND_REAL] = "a floating-point number",
		[TSR_ATTR_KIND_STRING] = "a name of up to 4096 bytes",
		[TSR_ATTR_KIND_LITERAL] = "a dense tensor",
		[TSR_ATTR_KIND_ENTRIES] = "a dictionary",
	};

	/* It may be anything, and only a short string matters to any call that is known. */
	if (key == TSR_ATTR_BACKEND_CONFIG && (value->kind != TSR_NODE_STRING || !*value->string ||
					       strnlen(value->string, MAX_CONFIG + 1) > MAX_CONFIG))
		return;
	if (!convert(module, op, key, value))
		tsr_raise_at(module, &op->location, TSR_INVALID, "%s: %s should be %s",
			     tsr_op_name(op), tsr_attr_table[key].name,
			     wanted[tsr_attr_table[key].kind]);
}

enum tsr_attr_key tsr_node_key(const struct tsr_op *op, struct tsr_span name)
{
	for (const struct tsr_op_attr *row = tsr_op_table[op->code].attrs; row->since; row++)
		if (span_is(name, tsr_attr_table[row->key].name) ||
		    (row->word && span_is(name, row->word)))
			return row->key;
	return TSR_ATTR_NONE;
}

static bool is_group(const struct tsr_op *op, const struct tsr_item *item)
{
	if (item->value->kind != TSR_NODE_DICTIONARY)
		return false;
	return span_is(item->name, "dimension_numbers") || span_is(item->name, "channel_handle") ||
	       span_is(item->name, "dot_dimension_numbers") ||
	       span_is(item->name, "ragged_dot_dimension_numbers") ||
	       span_is(item->name, "scatter_dimension_numbers");
}

void tsr_node_check_custom_call(struct tsr_module *module, const struct tsr_op *op,
				const struct tsr_node *dictionary)
{
	const struct tsr_node *largest =
		tsr_node_find(tsr_node_find(dictionary, "mhlo.attributes", TSR_NODE_DICTIONARY),
			      "largest", TSR_NODE_INT);

	if (largest && !largest->integer)
		tsr_raise_at(
			module, &op->location, TSR_UNSUPPORTED,
			"mhlo.topk with largest = false is not supported; use a sort and a slice");
}

void tsr_node_set_all(struct tsr_module *module, struct tsr_op *op,
		      const struct tsr_node *dictionary, bool strict)
{
	if (op->code == TSR_OP_CUSTOM_CALL)
		tsr_node_check_custom_call(module, op, dictionary);
	for (int i = 0; dictionary->kind == TSR_NODE_DICTIONARY && i < dictionary->count; i++) {
		const struct tsr_item *item = &dictionary->items[i];
		enum tsr_attr_key key = tsr_node_key(op, item->name);

		if (key && tsr_attr_find(op, key))
			tsr_raise_at(module, &op->location, TSR_INVALID, "%s: %s is given twice",
				     tsr_op_name(op), tsr_attr_table[key].name);
		if (key)
			tsr_node_set(module, op, key, item->value);
		else if (strict)
			tsr_raise_at(module, &op->location, TSR_INVALID, "%s has no attribute %.*s",
				     tsr_op_name(op), SPAN_ARGS(item->name));
		else if (is_group(op, item))
			tsr_node_set_all(module, op, item->value, true);
	}
}

static const char *find_string(const struct tsr_node *dictionary, const char *name)
{
	const struct tsr_node *node = tsr_node_find(dictionary, name, TSR_NODE_STRING);

	return node && *node->string ? node->string : NULL;
}

static int find_int(struct tsr_module *module, const struct tsr_node *dictionary, const char *name,
		    int least, int otherwise)
{
	const struct tsr_node *node = tsr_node_find(dictionary, name, TSR_NODE_INT);

	if (node && (node->integer < least || node->integer > INT_MAX))
		tsr_raise_at(module, &module->cursor, TSR_INVALID, "%s cannot be %" PRId64, name,
			     node->integer);
	return node ? (int)node->integer : otherwise;
}

struct tsr_port tsr_node_port(struct tsr_module *module, const struct tsr_node *dictionary)
{
	const struct tsr_node *donor = tsr_node_find(dictionary, "jax.buffer_donor", TSR_NODE_INT);

	return (struct tsr_port){
		.name = find_string(dictionary, "jax.result_info"),
		.layout_mode = find_string(dictionary, "mhlo.layout_mode"),
		.aliased_result = find_int(module, dictionary, "tf.aliasing_output", 0, -1),
		.donor = donor && donor->integer,
	};
}

static struct tsr_port *ports(struct tsr_module *module, const struct tsr_node *list, int count)
{
	struct tsr_port *all = TSR_NEW(module, struct tsr_port, count);

	for (int i = 0; i < count; i++)
		all[i] = tsr_node_port(module,
				       list && i < list->count ? list->items[i].value : NULL);
	return all;
}

void tsr_node_describe_function(struct tsr_module *module, struct tsr_function *function,
				const struct tsr_node *dictionary)
{
	const struct tsr_node *type =
		tsr_node_find(dictionary, "function_type", TSR_NODE_SIGNATURE);
	const char *visibility = find_string(dictionary, "sym_visibility");
	const struct tsr_region *body = &function->body;
	bool matches = type && type->signature->input_count == body->arg_count && body->last &&
		       type->signature->output_count == body->last->operand_count;

	function->name = find_string(dictionary, "sym_name");
	for (int i = 0; matches && i < body->arg_count; i++)
		matches = type->signature->inputs[i] == body->args[i].type;
	if (!function->name || !matches)
		tsr_raise_at(
			module, &function->location, TSR_INVALID,
			"a function needs a sym_name, a body, and a function_type that matches what the body takes and returns");

	function->is_public = !visibility || !strcmp(visibility, "public");
	function->result_count = type->signature->output_count;
	function->result_types =
		TSR_NEW(module, const struct tsr_ir_type *, function->result_count);
	for (int i = 0; i < function->result_count; i++)
		function->result_types[i] = type->signature->outputs[i];
	function->args = ports(module, tsr_node_find(dictionary, "arg_attrs", TSR_NODE_LIST),
			       body->arg_count);
	function->results = ports(module, tsr_node_find(dictionary, "res_attrs", TSR_NODE_LIST),
				  function->result_count);
}

void tsr_node_describe_module(struct tsr_module *module, const struct tsr_node *dictionary)
{
	if (!module->name)
		module->name = find_string(dictionary, "sym_name");
	module->replicas = find_int(module, dictionary, "mhlo.num_replicas", 1, module->replicas);
	module->partitions =
		find_int(module, dictionary, "mhlo.num_partitions", 1, module->partitions);
}

void tsr_origin_merge(struct tsr_origin *origin, const struct tsr_origin *other)
{
	const char *name = origin->name ? origin->name : other->name;

	if (!origin->file)
		*origin = *other;
	origin->name = name;
}
