// SPDX-License-Identifier: MIT
/* Operations in bytecode: the module, its functions and their regions. */
#include "compiler/read/bytecode.h"

#include <stdio.h>

#include "compiler/ir/build.h"
#include "compiler/ir/check.h"
#include "compiler/read/names.h"

#define NEWEST_OP_VERSION 2

/* Which parts an operation has. */
enum {
	HAS_ATTRS = 0x01,
	HAS_RESULTS = 0x02,
	HAS_OPERANDS = 0x04,
	HAS_SUCCESSORS = 0x08,
	HAS_REGIONS = 0x10,
	HAS_USE_ORDERS = 0x20,
	HAS_PROPERTIES = 0x40,
};

/* Values are numbered from the nearest isolated region, and a region's own come before any inside. */
struct scope {
	const struct scope *outer; /* NULL in an isolated region */
	uint64_t first;
	int capacity, count;
	struct tsr_value **values;
};

struct reader {
	struct tsr_bytecode file;
	struct tsr_module *module;
	struct tsr_table opcodes;
	struct tsr_function *last;
	int depth;
};

/* An operation up to its regions. The lists are left encoded. */
struct header {
	struct tsr_op_name *name;
	struct tsr_location location;
	uint8_t parts;
	uint64_t attrs;
	struct tsr_stream properties, results, operands;
	int result_count, operand_count, region_count;
	bool isolated;
	struct tsr_stream own_regions,
		*regions; /* isolated regions are in a section of their own */
};

static struct tsr_stream skip_list(struct tsr_stream *s, int *count)
{
	struct tsr_stream list;

	*count = tsr_stream_count(s);
	list = *s;
	for (int i = 0; i < *count; i++)
		tsr_stream_number(s);
	return list;
}

/* The order of a value's uses means nothing here. */
static void skip_use_orders(struct tsr_stream *s, int values)
{
	for (int count = values > 1 ? tsr_stream_count(s) : 1; count--;) {
		bool pairs;

		if (values > 1)
			tsr_stream_number(s);
		for (uint64_t uses = tsr_stream_flagged(s, &pairs); uses; uses--)
			tsr_stream_number(s);
	}
}

static void read_header(struct reader *r, struct tsr_stream *s, struct header *h)
{
	struct tsr_bytecode *file = &r->file;
	int id;

	*h = (struct header){ .location = tsr_stream_location(s), .regions = s };
	r->module->cursor = h->location;
	h->name = &file->op_names[tsr_stream_index(s, file->op_name_count)];
	h->parts = tsr_stream_byte(s);
	h->location.origin = tsr_bytecode_origin(file, s);
	r->module->cursor = h->location;
	h->attrs = h->parts & HAS_ATTRS ? tsr_stream_number(s) : 0;
	h->properties = h->parts & HAS_PROPERTIES ?
				file->properties[tsr_stream_index(s, file->property_count)] :
				tsr_stream_take(s, 0);
	if (h->parts & HAS_RESULTS)
		h->results = skip_list(s, &h->result_count);
	if (h->parts & HAS_OPERANDS)
		h->operands = skip_list(s, &h->operand_count);
	TSR_STREAM_REQUIRE(s, !(h->parts & HAS_SUCCESSORS), "an operation branches to a block");
	if (h->parts & HAS_USE_ORDERS)
		skip_use_orders(s, h->result_count);
	if (h->parts & HAS_REGIONS)
		h->region_count = tsr_stream_bound(s, tsr_stream_flagged(s, &h->isolated));
	if (h->isolated) {
		h->own_regions = tsr_stream_section(s, &id);
		h->regions = &h->own_regions;
	}
}

static bool is_op(const struct header *h, const char *dialect, const char *name)
{
	return span_is(h->name->dialect_name, dialect) && span_is(h->name->name, name);
}

static _Noreturn void not_portable(struct reader *r, const struct header *h)
{
	tsr_raise_at(
		r->module, &h->location, TSR_UNSUPPORTED,
		"%.*s.%.*s is not VHLO; write the file with jax.export or stablehlo.serialize_portable_artifact, or as text",
		SPAN_ARGS(h->name->dialect_name), SPAN_ARGS(h->name->name));
}

static _Noreturn void too_new(struct reader *r, const struct header *h)
{
	tsr_raise_at(
		r->module, &h->location, TSR_UNSUPPORTED,
		"vhlo.%.*s, as %.*s wrote it, is not supported; serialize the program for StableHLO 1.0 to 1.17",
		SPAN_ARGS(h->name->name), SPAN_ARGS(r->file.producer));
}

/* "vhlo.add_v1" is version 1 of "stablehlo.add". */
static void identify(struct reader *r, const struct header *h)
{
	struct tsr_op_name *op = h->name;
	struct tsr_span dialect = op->dialect_name, name = op->name;
	const size_t size = 512;
	char *full = tsr_scratch(r->module, size, 1);

	if (op->dialect == TSR_DIALECT_VHLO) {
		if (name.length < 3 || memcmp(name.at + name.length - 3, "_v", 2) != 0)
			too_new(r, h);
		op->version = name.at[name.length - 1] - '0';
		name.length -= 3;
		dialect = span_of("stablehlo");
	} else if (op->dialect != TSR_DIALECT_BUILTIN && !span_is(dialect, "sdy")) {
		not_portable(r, h);
	}
	snprintf(full, size, "%.*s.%.*s", SPAN_ARGS(dialect), SPAN_ARGS(name));
	op->code = tsr_name_opcode(r->module, &r->opcodes, span_of(full), &h->location);
	tsr_op_require_support(r->module, op->code, &h->location);
	if (op->dialect == TSR_DIALECT_VHLO && (op->version < 1 || op->version > NEWEST_OP_VERSION))
		too_new(r, h);
	op->known = true;
}

static void read_attrs(struct reader *r, struct header *h, struct tsr_op *op)
{
	struct tsr_stream *s = &h->properties;

	for (const struct tsr_op_attr *row = tsr_op_table[op->code].attrs; row->since; row++) {
		uint64_t index;

		if (row->since > h->name->version)
			continue;
		index = tsr_stream_number(s);
		if (row->key)
			tsr_node_set(r->module, op, row->key,
				     tsr_bytecode_attr(&r->file, s, index));
	}
	if (tsr_stream_left(s))
		too_new(r, h);

	/* The extra attributes of other calls may be in any dialect, and are left unread. */
	if (op->code == TSR_OP_CUSTOM_CALL && h->parts & HAS_ATTRS &&
	    !strcmp(tsr_attr_string(op, TSR_ATTR_CALL_TARGET_NAME), "mhlo.topk"))
		tsr_node_check_custom_call(r->module, op, tsr_bytecode_attr(&r->file, s, h->attrs));
}

static struct tsr_value *use(struct tsr_stream *s, const struct scope *scope)
{
	uint64_t number = tsr_stream_number(s);

	while (number < scope->first)
		scope = scope->outer;
	TSR_STREAM_REQUIRE(s, number - scope->first < (uint64_t)scope->count,
			   "a value is used before it is defined");
	return scope->values[number - scope->first];
}

static void define(struct tsr_stream *s, struct scope *scope, struct tsr_value *values, int count)
{
	TSR_STREAM_REQUIRE(s, count <= scope->capacity - scope->count,
			   "a region has too many values");
	for (int i = 0; i < count; i++)
		*TSR_PUSH(s->module, scope->values, scope->count) = &values[i];
}

static void read_region(struct reader *r, struct tsr_stream *s, struct tsr_region *region,
			const struct scope *outer, const char ***names);

static void read_op(struct reader *r, struct tsr_stream *s, struct tsr_builder *b,
		    struct scope *scope)
{
	struct header h;
	struct tsr_op *op;
	bool vhlo;

	read_header(r, s, &h);
	if (!h.name->known)
		identify(r, &h);
	vhlo = h.name->dialect == TSR_DIALECT_VHLO;
	b->location = h.location;
	op = tsr_build_op(b, h.name->code, h.operand_count, h.result_count, h.region_count);
	for (int i = 0; i < op->operand_count; i++)
		op->operands[i] = use(&h.operands, scope);

	/* The operations of other dialects give back their operands, in those dialects' types. */
	TSR_STREAM_REQUIRE(s, vhlo || op->result_count <= op->operand_count,
			   "a cast has no operand");
	for (int i = 0; i < op->result_count; i++)
		op->results[i].type =
			vhlo ? tsr_bytecode_type(&r->file, s, tsr_stream_number(&h.results)) :
			       op->operands[i]->type;
	if (vhlo)
		read_attrs(r, &h, op);
	for (int i = 0; i < op->region_count; i++)
		read_region(r, h.regions, &op->regions[i], h.isolated ? NULL : scope, NULL);
	define(s, scope, op->results, op->result_count);
}

/* @names, if not NULL, gets the name that each argument's location gives it. */
static void read_args(struct reader *r, struct tsr_stream *s, struct tsr_region *region,
		      const char ***names)
{
	if (names)
		*names = TSR_SCRATCH(r->module, const char *, region->arg_count);
	for (int i = 0; i < region->arg_count; i++) {
		const struct tsr_origin *origin;
		bool located;

		region->args[i].type =
			tsr_bytecode_type(&r->file, s, tsr_stream_flagged(s, &located));
		origin = located ? tsr_bytecode_origin(&r->file, s) : NULL;
		if (names && origin)
			(*names)[i] = origin->name;
	}
	if (region->arg_count && tsr_stream_byte(s))
		skip_use_orders(s, region->arg_count);
}

/* Returns the number of values in the region's one block. */
static int open_region(struct tsr_stream *s)
{
	TSR_STREAM_REQUIRE(s, tsr_stream_number(s) == 1, "a region should have one block");
	return tsr_stream_count(s);
}

static void read_region(struct reader *r, struct tsr_stream *s, struct tsr_region *region,
			const struct scope *outer, const char ***names)
{
	struct scope scope = { .outer = outer,
			       .first = outer ? outer->first + outer->capacity : 0 };
	struct tsr_builder b = { .module = r->module };
	uint64_t op_count;
	bool has_args;

	if (++r->depth > TSR_IR_MAX_DEPTH)
		tsr_raise_at(r->module, &r->module->cursor, TSR_LIMIT,
			     "this is nested more than %d deep, which is the limit",
			     TSR_IR_MAX_DEPTH);
	scope.capacity = open_region(s);
	op_count = tsr_stream_flagged(s, &has_args);
	b = tsr_build_region(&b, region, has_args ? tsr_stream_count(s) : 0);
	read_args(r, s, region, names);
	define(s, &scope, region->args, region->arg_count);
	for (; op_count; op_count--)
		read_op(r, s, &b, &scope);
	r->depth--;
}

static void read_function(struct reader *r, struct header *h)
{
	static const char *const properties[] = { "arg_attrs", "function_type", "res_attrs",
						  "sym_name", "sym_visibility" };
	struct tsr_function *function = TSR_NEW(r->module, struct tsr_function, 1);
	struct tsr_node *attrs = tsr_node_create(r->module, TSR_NODE_DICTIONARY);
	struct tsr_stream *s = &h->properties;
	const char **names;

	for (size_t i = 0; i < sizeof(properties) / sizeof(*properties); i++)
		tsr_node_append(r->module, attrs, span_of(properties[i]),
				tsr_bytecode_attr(&r->file, s, tsr_stream_number(s)));
	TSR_STREAM_REQUIRE(h->regions, h->region_count == 1, "a function has no body");
	function->location = h->location;
	read_region(r, h->regions, &function->body, NULL, &names);
	r->module->cursor = h->location;
	tsr_node_describe_function(r->module, function, attrs);
	for (int i = 0; i < function->body.arg_count; i++)
		function->args[i].name = names[i];
	tsr_function_add(r->module, r->last, function);
	r->last = function;
}

/* Returns the number of operations in a block that has no arguments. */
static uint64_t open_block(struct tsr_stream *s)
{
	bool has_args;
	uint64_t count = tsr_stream_flagged(s, &has_args);

	TSR_STREAM_REQUIRE(s, !has_args, "a module has arguments");
	return count;
}

static void describe_module(struct reader *r, struct header *h)
{
	bool named = false;
	uint64_t index = h->parts & HAS_PROPERTIES ? tsr_stream_flagged(&h->properties, &named) : 0;
	const struct tsr_node *name = named ? tsr_bytecode_attr(&r->file, h->regions, index) : NULL;

	if (name && name->kind == TSR_NODE_STRING)
		r->module->name = name->string;
	if (h->parts & HAS_ATTRS)
		tsr_node_describe_module(r->module,
					 tsr_bytecode_attr(&r->file, h->regions, h->attrs));
}

void tsr_bytecode_read(struct tsr_module *module, const void *data, size_t size)
{
	struct reader reader = { .module = module }, *r = &reader;
	struct tsr_stream *s = &r->file.operations;
	struct header outer, h;

	tsr_bytecode_open(&r->file, module, data, size);
	TSR_STREAM_REQUIRE(s, open_block(s) == 1, "it should hold one module");
	read_header(r, s, &outer);
	TSR_STREAM_REQUIRE(s, is_op(&outer, "builtin", "module") && outer.region_count == 1,
			   "it should hold one module");
	describe_module(r, &outer);
	open_region(outer.regions);
	for (uint64_t count = open_block(outer.regions); count; count--) {
		read_header(r, outer.regions, &h);
		if (is_op(&h, "vhlo", "func_v1"))
			read_function(r, &h);
		else if (h.name->dialect == TSR_DIALECT_VHLO)
			too_new(r, &h);
		else if (!is_op(&h, "sdy", "mesh"))
			not_portable(r, &h);
	}
}
