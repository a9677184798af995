// SPDX-License-Identifier: MIT
/* The outer level of a text file: the module, its functions, aliases and blobs. */
#include "compiler/read/text.h"

/* An argument is named by its location, which is known only at the end of the file. */
struct unnamed {
	struct tsr_port *ports;
	struct tsr_text_args args;
};

struct reader {
	struct tsr_parser parser;
	struct tsr_module *module;
	struct tsr_scanner *s;
	struct tsr_function *last;
	struct unnamed *unnamed;
	int unnamed_count;
};

static void optional_dictionary(struct tsr_scanner *s, struct tsr_node *into)
{
	if (tsr_scan_peek(s) == '{')
		tsr_text_dictionary(s, into);
}

/* "() <{...}>" */
static struct tsr_node *generic_opening(struct tsr_scanner *s)
{
	struct tsr_node *attrs = tsr_node_create(s->module, TSR_NODE_DICTIONARY);

	tsr_scan_expect(s, "(");
	tsr_scan_expect(s, ")");
	if (tsr_scan_take(s, "<")) {
		tsr_text_dictionary(s, attrs);
		tsr_scan_expect(s, ">");
	}
	return attrs;
}

/* "{...} : () -> ()" */
static void generic_ending(struct tsr_scanner *s, struct tsr_node *attrs)
{
	optional_dictionary(s, attrs);
	tsr_scan_expect(s, ":");
	tsr_text_signature(s);
}

static void generic_function(struct reader *r, struct tsr_function *function,
			     struct tsr_text_args *args)
{
	struct tsr_node *attrs = generic_opening(r->s);

	tsr_scan_expect(r->s, "(");
	tsr_text_region(&r->parser, &function->body, args);
	tsr_scan_expect(r->s, ")");
	generic_ending(r->s, attrs);
	r->module->cursor = function->location;
	tsr_node_describe_function(r->module, function, attrs);
}

static void *lasting_copy(struct tsr_module *module, const void *items, int count, size_t size)
{
	void *copy = tsr_alloc(module, count, size);

	return count ? memcpy(copy, items, count * size) : copy;
}

static void pretty_args(struct reader *r, struct tsr_function *function, struct tsr_text_args *args)
{
	struct tsr_port *ports = NULL;
	const struct tsr_node *attrs;
	int count = 0;

	tsr_scan_expect(r->s, "(");
	for (bool first = true; tsr_scan_item(r->s, ")", &first);) {
		tsr_text_arg(r->s, args, &attrs);
		*TSR_PUSH(r->module, ports, count) = tsr_node_port(r->module, attrs);
	}
	function->args = lasting_copy(r->module, ports, count, sizeof(*ports));
}

static void pretty_results(struct reader *r, struct tsr_function *function)
{
	struct tsr_scanner *s = r->s;
	const struct tsr_ir_type **types = NULL;
	struct tsr_port *ports = NULL;
	bool any = tsr_scan_take(s, "->"), listed = any && tsr_scan_take(s, "(");
	int count = 0;

	for (bool first = true; listed ? tsr_scan_item(s, ")", &first) : any && !count;) {
		const struct tsr_node *attrs = NULL;

		*TSR_PUSH(r->module, types, function->result_count) = tsr_text_type(s);
		if (listed && tsr_scan_peek(s) == '{')
			attrs = tsr_text_dictionary(s, NULL);
		*TSR_PUSH(r->module, ports, count) = tsr_node_port(r->module, attrs);
	}
	function->results = lasting_copy(r->module, ports, count, sizeof(*ports));
	function->result_types = (const struct tsr_ir_type **)lasting_copy(
		r->module, (const void *)types, count, sizeof(const struct tsr_ir_type *));
}

static void pretty_function(struct reader *r, struct tsr_function *function,
			    struct tsr_text_args *args)
{
	struct tsr_scanner *s = r->s;
	struct tsr_text_args body_args;

	function->is_public = !tsr_scan_take(s, "private") && !tsr_scan_take(s, "nested");
	tsr_scan_take(s, "public");
	function->name = tsr_scan_symbol(s);
	pretty_args(r, function, args);
	pretty_results(r, function);
	if (tsr_scan_take(s, "attributes"))
		tsr_text_dictionary(s, NULL);
	if (tsr_scan_peek(s) != '{')
		tsr_scan_fail(s, function->location, "the function @%s has no body",
			      function->name);
	body_args = *args;
	tsr_text_region(&r->parser, &function->body, &body_args);
	if (body_args.count != args->count)
		tsr_scan_fail(s, function->location, "the body of @%s has arguments that it lacks",
			      function->name);
}

static void function(struct reader *r, struct tsr_location where, bool generic)
{
	struct tsr_function *function = TSR_NEW(r->module, struct tsr_function, 1);
	struct tsr_text_args args = { 0 };

	function->location = where;
	(generic ? generic_function : pretty_function)(r, function, &args);
	function->location.origin = tsr_text_origin(r->s);
	tsr_function_add(r->module, r->last, function);
	r->last = function;
	*TSR_PUSH(r->module, r->unnamed, r->unnamed_count) =
		(struct unnamed){ function->args, args };
}

/* A function, or a mesh of devices, which changes no result. */
static void member(struct reader *r)
{
	struct tsr_scanner *s = r->s;
	struct tsr_location where = tsr_scan_location(s);

	if (tsr_scan_take(s, "func.func")) {
		function(r, where, false);
	} else if (tsr_scan_take(s, "\"func.func\"")) {
		function(r, where, true);
	} else if (tsr_scan_take(s, "sdy.mesh")) {
		tsr_scan_symbol(s);
		tsr_scan_expect(s, "=");
		tsr_text_attr(s);
		optional_dictionary(s, NULL);
		tsr_text_origin(s);
	} else if (tsr_scan_take(s, "\"sdy.mesh\"")) {
		generic_ending(s, generic_opening(s));
		tsr_text_origin(s);
	} else {
		tsr_scan_expected(s, "'func.func'");
	}
}

static void members(struct reader *r)
{
	tsr_scan_expect(r->s, "{");
	while (!tsr_scan_take(r->s, "}"))
		member(r);
}

static void read_module(struct reader *r, bool generic)
{
	struct tsr_scanner *s = r->s;
	struct tsr_location where = tsr_scan_location(s);
	struct tsr_node *attrs = NULL;

	if (generic) {
		attrs = generic_opening(s);
		tsr_scan_expect(s, "(");
		members(r);
		tsr_scan_expect(s, ")");
		generic_ending(s, attrs);
	} else {
		if (tsr_scan_peek(s) == '@')
			r->module->name = tsr_scan_symbol(s);
		if (tsr_scan_take(s, "attributes"))
			attrs = tsr_text_dictionary(s, NULL);
		members(r);
	}
	tsr_text_origin(s);
	r->module->cursor = where;
	tsr_node_describe_module(r->module, attrs);
}

static void alias(struct tsr_scanner *s)
{
	struct tsr_location where = tsr_scan_location(s);
	struct tsr_alias *alias = tsr_text_alias(s, tsr_scan_word(s));

	if (alias->type || alias->node)
		tsr_scan_fail(s, where, "%.*s is defined twice", SPAN_ARGS(alias->name));
	tsr_scan_expect(s, "=");
	if (*alias->name.at == '!') {
		alias->type = tsr_text_type(s);
		return;
	}
	alias->node = tsr_text_attr(s);
	if (alias->node->kind != TSR_NODE_ORIGIN)
		return;
	if (!alias->origin)
		alias->origin = TSR_NEW(s->module, struct tsr_origin, 1);
	*alias->origin = *alias->node->origin;
}

static void name_arguments(const struct unnamed *function)
{
	for (int i = 0; i < function->args.count; i++)
		if (function->args.at[i].where.origin)
			function->ports[i].name = function->args.at[i].where.origin->name;
}

void tsr_text_read(struct tsr_module *module, const struct tsr_source *source)
{
	struct reader reader = { .module = module, .s = &reader.parser.scanner }, *r = &reader;
	const char *start = source->data;
	struct tsr_scanner *s = r->s;

	*s = (struct tsr_scanner){ .module = module,
				   .source = source,
				   .end = start + source->size };
	if (source->size >= 3 && !memcmp(start, "\xef\xbb\xbf", 3))
		start += 3;
	s->place = (struct tsr_place){ start, start, 1 };

	for (char c; (c = tsr_scan_peek(s)) || s->place.at < s->end;) {
		if (c == '#' || c == '!')
			alias(s);
		else if (tsr_scan_take(s, "{-#"))
			tsr_text_blobs(s);
		else if (tsr_scan_take(s, "module") || tsr_scan_take(s, "builtin.module"))
			read_module(r, false);
		else if (tsr_scan_take(s, "\"builtin.module\""))
			read_module(r, true);
		else
			member(r);
	}
	tsr_text_link_blobs(s);
	for (int i = 0; i < r->unnamed_count; i++)
		name_arguments(&r->unnamed[i]);
}
