// SPDX-License-Identifier: MIT
/* Operations and regions in text, in the generic and the pretty form, and the names of values. */
#include <inttypes.h>

#include "compiler/ir/check.h"
#include "compiler/read/names.h"
#include "compiler/read/text.h"

struct binding {
	struct tsr_span name;
	struct tsr_value *values; /* NULL when the name is not in scope */
	int count, scope;
};

struct tsr_shadow {
	struct tsr_shadow *next;
	struct binding *binding, before;
};

struct result_name {
	struct tsr_span name;
	struct tsr_location where;
	int64_t count;
};

/* An operation, before its counts are known. */
struct draft {
	struct tsr_parser *parser;
	struct tsr_scanner *s;
	struct tsr_op op; /* its operands and regions are scratch lists */
	struct tsr_signature types;
	bool states_inputs; /* whether types.inputs is to be compared with the operands */
};

static void bind(struct tsr_parser *p, struct tsr_span name, struct tsr_location where,
		 struct tsr_value *values, int count)
{
	struct tsr_module *module = p->scanner.module;
	struct binding *binding = tsr_name_record(module, &p->values, name, sizeof(*binding));
	struct tsr_shadow *shadow = TSR_SCRATCH(module, struct tsr_shadow, 1);

	if (binding->values && binding->scope == p->scope)
		tsr_scan_fail(&p->scanner, where, "%.*s is defined twice", SPAN_ARGS(name));
	*shadow = (struct tsr_shadow){ p->shadows, binding, *binding };
	p->shadows = shadow;
	*binding = (struct binding){ name, values, count, p->scope };
}

static struct tsr_span value_name(struct tsr_scanner *s)
{
	if (tsr_scan_peek(s) != '%')
		tsr_scan_expected(s, "a value, such as %0");
	return tsr_scan_word(s);
}

static struct tsr_value *use(struct draft *d)
{
	struct tsr_scanner *s = d->s;
	struct tsr_location where = tsr_scan_location(s);
	const struct binding *binding =
		tsr_name_record(s->module, &d->parser->values, value_name(s), sizeof(*binding));
	bool numbered = s->place.at < s->end && *s->place.at == '#' && tsr_scan_take(s, "#");
	int64_t index = numbered ? tsr_scan_digits(s) : 0;

	if (!binding->values)
		tsr_scan_fail(s, where, "%.*s is not defined before this use",
			      SPAN_ARGS(binding->name));
	if (index >= binding->count)
		tsr_scan_fail(s, where, "%.*s has no result #%" PRId64, SPAN_ARGS(binding->name),
			      index);
	return &binding->values[index];
}

static void add_operand(struct draft *d, struct tsr_value *value)
{
	*TSR_PUSH(d->s->module, d->op.operands, d->op.operand_count) = value;
}

static void bracketed_operands(struct draft *d)
{
	tsr_scan_expect(d->s, "(");
	for (bool first = true; tsr_scan_item(d->s, ")", &first);)
		add_operand(d, use(d));
}

static void add_region(struct draft *d, struct tsr_text_args args)
{
	struct tsr_region *region = TSR_PUSH(d->s->module, d->op.regions, d->op.region_count);

	tsr_text_region(d->parser, region, &args);
}

static void optional_regions(struct draft *d)
{
	if (tsr_scan_take(d->s, "("))
		for (bool first = true; tsr_scan_item(d->s, ")", &first);)
			add_region(d, (struct tsr_text_args){ 0 });
}

static void optional_attrs(struct draft *d)
{
	if (tsr_scan_peek(d->s) == '{')
		tsr_node_set_all(d->s->module, &d->op, tsr_text_dictionary(d->s, NULL), false);
}

static void functional_type(struct draft *d)
{
	d->types = tsr_text_signature(d->s);
	d->states_inputs = true;
}

static void generic(struct draft *d)
{
	bracketed_operands(d);
	if (tsr_scan_take(d->s, "<")) {
		optional_attrs(d);
		tsr_scan_expect(d->s, ">");
	}
	optional_regions(d);
	optional_attrs(d);
	tsr_scan_expect(d->s, ":");
	functional_type(d);
}

static void set(struct draft *d, enum tsr_attr_key key)
{
	tsr_node_set(d->s->module, &d->op, key, tsr_text_attr(d->s));
}

static void set_pair(struct draft *d, enum tsr_attr_key left, enum tsr_attr_key right)
{
	set(d, left);
	tsr_scan_expect(d->s, "x");
	set(d, right);
}

/* "e5m10" */
static void number_format(struct draft *d)
{
	tsr_scan_expect(d->s, "e");
	tsr_attr_set_int(d->s->module, &d->op, TSR_ATTR_EXPONENT_BITS, tsr_scan_digits(d->s));
	tsr_scan_expect(d->s, "m");
	tsr_attr_set_int(d->s->module, &d->op, TSR_ATTR_MANTISSA_BITS, tsr_scan_digits(d->s));
}

/* "word = value" */
static void keyword(struct draft *d)
{
	struct tsr_scanner *s = d->s;
	struct tsr_location where = tsr_scan_location(s);
	struct tsr_span word = tsr_scan_word(s);
	enum tsr_attr_key key = tsr_node_key(&d->op, word);
	bool dot = d->op.code == TSR_OP_DOT_GENERAL;

	tsr_scan_expect(s, "=");
	if (key)
		set(d, key);
	else if (dot && span_is(word, "batching_dims"))
		set_pair(d, TSR_ATTR_LHS_BATCHING_DIMENSIONS, TSR_ATTR_RHS_BATCHING_DIMENSIONS);
	else if (dot && span_is(word, "contracting_dims"))
		set_pair(d, TSR_ATTR_LHS_CONTRACTING_DIMENSIONS,
			 TSR_ATTR_RHS_CONTRACTING_DIMENSIONS);
	else if (d->op.code == TSR_OP_REDUCE_PRECISION && span_is(word, "format"))
		number_format(d);
	else if (span_is(word, "dim_numbers"))
		tsr_node_set_all(s->module, &d->op, tsr_text_convolution(s), true);
	else if (span_is(word, "window"))
		tsr_node_set_all(s->module, &d->op, tsr_text_dictionary(s, NULL), true);
	else if (span_is(word, "precision") || span_is(word, "algorithm") ||
		 span_is(word, "is_stable"))
		tsr_text_attr(s);
	else
		tsr_scan_fail(s, where, "%s has no attribute %.*s", tsr_op_name(&d->op),
			      SPAN_ARGS(word));
}

/* "%a, %b, word = value", which may be empty. */
static void operands_and_keywords(struct draft *d)
{
	if (tsr_scan_peek(d->s) != '%' && !tsr_scan_at_word(d->s))
		return;
	do {
		if (tsr_scan_at_word(d->s))
			keyword(d);
		else
			add_operand(d, use(d));
	} while (tsr_scan_take(d->s, ","));
}

static void results_are_inputs(struct draft *d)
{
	d->types.outputs = d->types.inputs;
	d->types.output_count = d->types.input_count;
}

/* The last type is the result's, and that of each operand for which none is written. */
static void shared_type(struct draft *d)
{
	struct tsr_signature *types = &d->types;
	const struct tsr_ir_type *last = types->inputs[types->input_count - 1];

	if (tsr_op_table[d->op.code].results)
		*TSR_PUSH(d->s->module, types->outputs, types->output_count) = last;
	while (types->input_count < d->op.operand_count)
		*TSR_PUSH(d->s->module, types->inputs, types->input_count) = last;
	d->states_inputs =
		d->op.operand_count && d->op.code != TSR_OP_COMPLEX && d->op.code != TSR_OP_TUPLE;
}

/* How most operations end: attributes, and then types in one of several forms. */
static void ending(struct draft *d)
{
	struct tsr_scanner *s = d->s;

	optional_attrs(d);
	tsr_scan_expect(s, ":");
	if (tsr_scan_peek(s) == '(') {
		functional_type(d);
		return;
	}
	tsr_text_types(s, &d->types.inputs, &d->types.input_count);
	d->states_inputs = true;
	if (tsr_scan_take(s, "->"))
		tsr_text_result_types(s, &d->types.outputs, &d->types.output_count);
	else if (tsr_scan_take(s, "to"))
		tsr_text_types(s, &d->types.outputs, &d->types.output_count);
	else
		shared_type(d);
}

static void pretty_plain(struct draft *d)
{
	operands_and_keywords(d);
	ending(d);
}

static void pretty_bracketed(struct draft *d)
{
	tsr_scan_expect(d->s, "(");
	operands_and_keywords(d);
	tsr_scan_expect(d->s, ")");
	pretty_plain(d);
}

static void pretty_call(struct draft *d)
{
	enum tsr_attr_key key =
		d->op.code == TSR_OP_CALL ? TSR_ATTR_CALLEE : TSR_ATTR_CALL_TARGET_NAME;

	tsr_attr_add(d->s->module, &d->op, key)->string = tsr_scan_symbol(d->s);
	bracketed_operands(d);
	ending(d);
}

static void pretty_composite(struct draft *d)
{
	tsr_attr_add(d->s->module, &d->op, TSR_ATTR_NAME)->string = tsr_scan_string(d->s);
	operands_and_keywords(d);
	optional_regions(d);
	ending(d);
}

static void pretty_compare(struct draft *d)
{
	set(d, TSR_ATTR_COMPARISON_DIRECTION);
	for (int i = 0; i < 2; i++) {
		tsr_scan_expect(d->s, ",");
		add_operand(d, use(d));
	}
	if (tsr_scan_take(d->s, ","))
		set(d, TSR_ATTR_COMPARE_TYPE);
	ending(d);
}

static void pretty_constant(struct draft *d)
{
	const struct tsr_ir_type *type;

	optional_attrs(d);
	set(d, TSR_ATTR_VALUE);
	type = tsr_attr_find(&d->op, TSR_ATTR_VALUE)->literal->type;
	*TSR_PUSH(d->s->module, d->types.outputs, d->types.output_count) = type;
}

static void pretty_get_tuple_element(struct draft *d)
{
	add_operand(d, use(d));
	tsr_scan_expect(d->s, "[");
	set(d, TSR_ATTR_INDEX);
	tsr_scan_expect(d->s, "]");
	ending(d);
}

/* "%a, %b : A, B", or nothing. */
static void pretty_return(struct draft *d)
{
	optional_attrs(d);
	if (tsr_scan_peek(d->s) != '%')
		return;
	operands_and_keywords(d);
	optional_attrs(d);
	tsr_scan_expect(d->s, ":");
	tsr_text_types(d->s, &d->types.inputs, &d->types.input_count);
	d->states_inputs = true;
}

static void pretty_barrier(struct draft *d)
{
	pretty_return(d);
	if (!d->op.operand_count)
		bracketed_operands(d);
	results_are_inputs(d);
}

static void pretty_sharding(struct draft *d)
{
	add_operand(d, use(d));
	if (tsr_scan_take(d->s, "group_id"))
		tsr_scan_expect(d->s, "=");
	tsr_text_attr(d->s);
	ending(d);
}

/* "%a [0:4, 1:9:2]" */
static void pretty_slice(struct draft *d)
{
	struct tsr_scanner *s = d->s;
	int64_t start[TSR_IR_MAX_RANK], limit[TSR_IR_MAX_RANK], stride[TSR_IR_MAX_RANK];
	int rank = 0;

	add_operand(d, use(d));
	tsr_scan_expect(s, "[");
	for (bool first = true; tsr_scan_item(s, "]", &first); rank++) {
		if (rank == TSR_IR_MAX_RANK)
			tsr_scan_fail(s, d->op.location, "this slice has too many dimensions");
		start[rank] = tsr_scan_integer(s);
		tsr_scan_expect(s, ":");
		limit[rank] = tsr_scan_integer(s);
		stride[rank] = tsr_scan_take(s, ":") ? tsr_scan_integer(s) : 1;
	}
	tsr_attr_set_ints(s->module, &d->op, TSR_ATTR_START_INDICES, rank, start);
	tsr_attr_set_ints(s->module, &d->op, TSR_ATTR_LIMIT_INDICES, rank, limit);
	tsr_attr_set_ints(s->module, &d->op, TSR_ATTR_STRIDES, rank, stride);
	ending(d);
}

static enum tsr_opcode opcode(struct tsr_parser *p, struct tsr_span name, struct tsr_location where)
{
	return tsr_name_opcode(p->scanner.module, &p->opcodes, name, &where);
}

/* The region for which "applies stablehlo.add" stands. */
static void applied_reducer(struct draft *d, enum tsr_opcode code)
{
	struct tsr_module *module = d->s->module;
	struct tsr_region *region = TSR_PUSH(module, d->op.regions, d->op.region_count);
	struct tsr_builder b = { .module = module, .location = d->op.location };
	const struct tsr_ir_type *type = d->op.operands[1]->type;
	struct tsr_value *result;

	b = tsr_build_region(&b, region, 2);
	region->args[0].type = type;
	region->args[1].type = type;
	result = tsr_build(&b, code, type, 2,
			   (struct tsr_value *[]){ region->args, region->args + 1 });
	tsr_build_return(&b, 1, &result);
}

/* "reducer(%a: A, %b: A) (%c: C, %d: C) {...}", whose arguments are %a, %c, %b, %d. */
static void written_reducer(struct draft *d)
{
	struct tsr_text_args args = { 0 }, later = { 0 };

	tsr_scan_expect(d->s, "reducer");
	while (tsr_scan_take(d->s, "(")) {
		tsr_text_arg(d->s, &args, NULL);
		tsr_scan_expect(d->s, ",");
		tsr_text_arg(d->s, &later, NULL);
		tsr_scan_expect(d->s, ")");
	}
	for (int i = 0; i < later.count; i++)
		*TSR_PUSH(d->s->module, args.at, args.count) = later.at[i];
	add_region(d, args);
}

static void pretty_reduce(struct draft *d)
{
	struct tsr_scanner *s = d->s;
	enum tsr_opcode applied = TSR_OP_COUNT;
	struct tsr_value **inits = NULL;
	int count = 0;

	do {
		tsr_scan_expect(s, "(");
		add_operand(d, use(d));
		tsr_scan_expect(s, "init");
		tsr_scan_expect(s, ":");
		*TSR_PUSH(s->module, inits, count) = use(d);
		tsr_scan_expect(s, ")");
	} while (tsr_scan_take(s, ","));
	for (int i = 0; i < count; i++)
		add_operand(d, inits[i]);

	if (count == 1 && tsr_scan_take(s, "applies")) {
		struct tsr_location where = tsr_scan_location(s);

		applied = opcode(d->parser, tsr_scan_word(s), where);
	}
	tsr_scan_expect(s, "across");
	keyword(d);
	ending(d);
	if (applied == TSR_OP_COUNT)
		written_reducer(d);
	else
		applied_reducer(d, applied);
}

static void pretty_while(struct draft *d)
{
	struct tsr_scanner *s = d->s;
	struct tsr_text_args args = { 0 };

	tsr_scan_expect(s, "(");
	for (bool first = true; tsr_scan_item(s, ")", &first);) {
		struct tsr_text_arg *arg = TSR_PUSH(s->module, args.at, args.count);

		arg->where = tsr_scan_location(s);
		arg->name = value_name(s);
		tsr_scan_expect(s, "=");
		add_operand(d, use(d));
		arg->type = d->op.operands[args.count - 1]->type;
	}
	if (args.count) {
		tsr_scan_expect(s, ":");
		tsr_text_types(s, &d->types.inputs, &d->types.input_count);
	}
	d->states_inputs = true;
	results_are_inputs(d);
	if (tsr_scan_take(s, "attributes"))
		optional_attrs(d);
	tsr_scan_expect(s, "cond");
	add_region(d, args);
	tsr_scan_expect(s, "do");
	add_region(d, args);
}

/* The operations that pretty_plain() does not cover. */
static void (*const pretty_forms[TSR_OP_COUNT])(struct draft *d) = {
	[TSR_OP_BARRIER] = pretty_barrier,
	[TSR_OP_CALL] = pretty_call,
	[TSR_OP_CHLO_CONSTANT] = pretty_constant,
	[TSR_OP_COMPARE] = pretty_compare,
	[TSR_OP_COMPOSITE] = pretty_composite,
	[TSR_OP_CONSTANT] = pretty_constant,
	[TSR_OP_CONVOLUTION] = pretty_bracketed,
	[TSR_OP_CUSTOM_CALL] = pretty_call,
	[TSR_OP_GET_TUPLE_ELEMENT] = pretty_get_tuple_element,
	[TSR_OP_REDUCE] = pretty_reduce,
	[TSR_OP_RESHARD] = pretty_sharding,
	[TSR_OP_RETURN] = pretty_return,
	[TSR_OP_SHARDING_CONSTRAINT] = pretty_sharding,
	[TSR_OP_SHARDING_GROUP] = pretty_sharding,
	[TSR_OP_SLICE] = pretty_slice,
	[TSR_OP_TOP_K] = pretty_bracketed,
	[TSR_OP_WHILE] = pretty_while,
};

static void compare_stated_types(struct draft *d)
{
	struct tsr_module *module = d->s->module;
	const struct tsr_op *op = &d->op;

	if (d->types.input_count != op->operand_count)
		tsr_scan_fail(d->s, op->location, "%s has %d operands, but types for %d",
			      tsr_op_name(op), op->operand_count, d->types.input_count);
	for (int i = 0; i < op->operand_count; i++)
		if (op->operands[i]->type != d->types.inputs[i])
			tsr_scan_fail(d->s, op->location, "%s: operand %d is %s, but is used as %s",
				      tsr_op_name(op), i,
				      tsr_ir_type_text(module, op->operands[i]->type),
				      tsr_ir_type_text(module, d->types.inputs[i]));
}

static struct tsr_op *finish(struct draft *d, struct tsr_builder *b)
{
	struct tsr_op *op;

	if (d->states_inputs)
		compare_stated_types(d);
	b->location = d->op.location;
	b->location.origin = tsr_text_origin(d->s);
	op = tsr_build_op(b, d->op.code, d->op.operand_count, d->types.output_count,
			  d->op.region_count);
	op->attrs = d->op.attrs;
	for (int i = 0; i < op->operand_count; i++)
		op->operands[i] = d->op.operands[i];
	for (int i = 0; i < op->result_count; i++)
		op->results[i].type = d->types.outputs[i];
	for (int i = 0; i < op->region_count; i++)
		tsr_region_move(&op->regions[i], &d->op.regions[i]);
	return op;
}

static struct tsr_op *unnamed_operation(struct tsr_parser *p, struct tsr_builder *b)
{
	struct tsr_scanner *s = &p->scanner;
	struct draft d = { .parser = p, .s = s, .op.location = tsr_scan_location(s) };

	if (tsr_scan_peek(s) == '"') {
		d.op.code = opcode(p, tsr_scan_quoted(s), d.op.location);
		generic(&d);
	} else if (tsr_scan_at_word(s)) {
		d.op.code = opcode(p, tsr_scan_word(s), d.op.location);
		tsr_op_require_support(s->module, d.op.code, &d.op.location);
		(pretty_forms[d.op.code] ? pretty_forms[d.op.code] : pretty_plain)(&d);
	} else {
		tsr_scan_expected(s, "an operation");
	}
	return finish(&d, b);
}

static void operation(struct tsr_parser *p, struct tsr_builder *b)
{
	struct tsr_scanner *s = &p->scanner;
	struct result_name *names = NULL;
	int count = 0, bound = 0;
	struct tsr_op *op;

	for (bool first = true;
	     (count || tsr_scan_peek(s) == '%') && tsr_scan_item(s, "=", &first);) {
		struct result_name *name = TSR_PUSH(s->module, names, count);

		name->where = tsr_scan_location(s);
		name->name = value_name(s);
		name->count = tsr_scan_take(s, ":") ? tsr_scan_digits(s) : 1;
	}
	op = unnamed_operation(p, b);
	for (int i = 0; i < count; i++) {
		int left = op->result_count - bound;

		if (names[i].count > left || (i == count - 1 && names[i].count < left))
			tsr_scan_fail(s, names[0].where, "%s has %d results, but names for %s",
				      tsr_op_name(op), op->result_count,
				      names[i].count > left ? "more" : "fewer");
		bind(p, names[i].name, names[i].where, op->results + bound, (int)names[i].count);
		bound += (int)names[i].count;
	}
}

void tsr_text_arg(struct tsr_scanner *s, struct tsr_text_args *args, const struct tsr_node **attrs)
{
	struct tsr_text_arg *arg = TSR_PUSH(s->module, args->at, args->count);

	arg->where = tsr_scan_location(s);
	arg->name = value_name(s);
	tsr_scan_expect(s, ":");
	arg->type = tsr_text_type(s);
	if (attrs)
		*attrs = tsr_scan_peek(s) == '{' ? tsr_text_dictionary(s, NULL) : NULL;
	arg->where.origin = tsr_text_origin(s);
}

static void block_label(struct tsr_scanner *s, struct tsr_text_args *args)
{
	tsr_scan_word(s);
	if (tsr_scan_take(s, "("))
		for (bool first = true; tsr_scan_item(s, ")", &first);)
			tsr_text_arg(s, args, NULL);
	tsr_scan_expect(s, ":");
}

void tsr_text_region(struct tsr_parser *p, struct tsr_region *region, struct tsr_text_args *args)
{
	struct tsr_scanner *s = &p->scanner;
	const struct tsr_shadow *outer = p->shadows;
	struct tsr_builder b = { .module = s->module };

	tsr_scan_enter(s);
	tsr_scan_expect(s, "{");
	if (!args->count && tsr_scan_peek(s) == '^')
		block_label(s, args);
	p->scope++;
	b = tsr_build_region(&b, region, args->count);
	for (int i = 0; i < args->count; i++) {
		region->args[i].type = args->at[i].type;
		bind(p, args->at[i].name, args->at[i].where, &region->args[i], 1);
	}
	while (!tsr_scan_take(s, "}"))
		operation(p, &b);
	for (; p->shadows != outer; p->shadows = p->shadows->next)
		*p->shadows->binding = p->shadows->before;
	p->scope--;
	tsr_scan_leave(s);
}
