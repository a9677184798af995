// SPDX-License-Identifier: MIT
/* Attributes and locations in text. */
#include "compiler/ir/element.h"
#include "compiler/read/text.h"

static const struct tsr_node other = { .kind = TSR_NODE_OTHER };

static const struct tsr_node *int_node(struct tsr_scanner *s, int64_t value)
{
	struct tsr_node *node = tsr_node_create(s->module, TSR_NODE_INT);

	node->integer = value;
	return node;
}

static const struct tsr_node *string_node(struct tsr_scanner *s, const char *string)
{
	struct tsr_node *node = tsr_node_create(s->module, TSR_NODE_STRING);

	node->string = string;
	return node;
}

static const struct tsr_node *word_node(struct tsr_scanner *s, struct tsr_span word)
{
	return string_node(s, tsr_alloc_string(s->module, word.at, word.length));
}

static const struct tsr_node *literal_node(struct tsr_scanner *s, const struct tsr_literal *literal)
{
	struct tsr_node *node = tsr_node_create(s->module, TSR_NODE_LITERAL);

	node->literal = literal;
	return node;
}

/* Takes ": f32" after a number, but not the ": tensor<...>" that ends an operation. */
static enum tsr_type number_type(struct tsr_scanner *s)
{
	struct tsr_place before = s->place;

	if (tsr_scan_take(s, ":") && tsr_scan_at_word(s)) {
		struct tsr_span name = tsr_scan_word(s);

		if (!span_is(name, "tensor") && !span_is(name, "tuple"))
			return tsr_type_from_mlir_name(name.at, name.length);
	}
	s->place = before;
	return 0;
}

static const struct tsr_node *number(struct tsr_scanner *s)
{
	struct tsr_number value = tsr_scan_number(s);
	enum tsr_type type = number_type(s);
	struct tsr_node *node;

	if (!value.is_real && tsr_element_class(type) != TSR_TRAIT_REAL)
		return int_node(s, (int64_t)(value.negative ? -value.magnitude : value.magnitude));
	node = tsr_node_create(s->module, TSR_NODE_REAL);
	node->real = value.is_hexadecimal ? tsr_element_to_real(type, value.magnitude) : value.real;
	return node;
}

static const struct tsr_node *items(struct tsr_scanner *s, const char *close)
{
	struct tsr_node *list = tsr_node_create(s->module, TSR_NODE_LIST);

	for (bool first = true; tsr_scan_item(s, close, &first);)
		tsr_node_append(s->module, list, span_of(""), tsr_text_attr(s));
	return list;
}

static struct tsr_node *entries(struct tsr_scanner *s, const char *close, struct tsr_node *into)
{
	if (!into)
		into = tsr_node_create(s->module, TSR_NODE_DICTIONARY);
	for (bool first = true; tsr_scan_item(s, close, &first);) {
		struct tsr_span name;

		/* StableHLO's own structures may end with a comma. */
		if (*close == '>' && tsr_scan_take(s, close))
			break;
		name = tsr_scan_peek(s) == '"' ? tsr_scan_quoted(s) : tsr_scan_word(s);

		/* A name alone is a flag that is set. */
		tsr_node_append(s->module, into, name,
				tsr_scan_take(s, "=") ? tsr_text_attr(s) : int_node(s, 1));
	}
	return into;
}

struct tsr_node *tsr_text_dictionary(struct tsr_scanner *s, struct tsr_node *dictionary)
{
	tsr_scan_expect(s, "{");
	return entries(s, "}", dictionary);
}

/* One "[b, 0, 1, f]". @names are for the two letters, and then for the digits. */
static void roles(struct tsr_scanner *s, struct tsr_node *into, const char *const letters[2],
		  const char *const names[3])
{
	struct tsr_node *spatial = tsr_node_create(s->module, TSR_NODE_LIST);
	struct tsr_location where = tsr_scan_location(s);
	const struct tsr_node *found[2 + TSR_IR_MAX_RANK] = { NULL };
	int rank = 0, known = 0;

	tsr_scan_expect(s, "[");
	for (bool first = true; tsr_scan_item(s, "]", &first) && rank <= TSR_IR_MAX_RANK; rank++) {
		int64_t role = tsr_scan_take(s, letters[0]) ? -2 :
			       tsr_scan_take(s, letters[1]) ? -1 :
							      tsr_scan_digits(s);

		if (role < TSR_IR_MAX_RANK)
			found[role + 2] = int_node(s, rank);
	}
	while (known < rank && found[known])
		known++;
	if (rank < 2 || rank > TSR_IR_MAX_RANK || known < rank)
		tsr_scan_fail(s, where,
			      "these dimensions should be %s, %s and numbers from 0, each once",
			      letters[0], letters[1]);
	for (int i = 2; i < rank; i++)
		tsr_node_append(s->module, spatial, span_of(""), found[i]);
	found[2] = spatial;
	for (int i = 0; i < 3; i++)
		tsr_node_append(s->module, into, span_of(names[i]), found[i]);
}

const struct tsr_node *tsr_text_convolution(struct tsr_scanner *s)
{
	static const char *const data[] = { "b", "f" }, *const kernel[] = { "i", "o" };
	static const char *const names[3][3] = {
		{ "input_batch_dimension", "input_feature_dimension", "input_spatial_dimensions" },
		{ "kernel_input_feature_dimension", "kernel_output_feature_dimension",
		  "kernel_spatial_dimensions" },
		{ "output_batch_dimension", "output_feature_dimension",
		  "output_spatial_dimensions" },
	};
	struct tsr_node *numbers = tsr_node_create(s->module, TSR_NODE_DICTIONARY);

	roles(s, numbers, data, names[0]);
	tsr_scan_expect(s, "x");
	roles(s, numbers, kernel, names[1]);
	tsr_scan_expect(s, "->");
	roles(s, numbers, data, names[2]);
	return numbers;
}

static struct tsr_origin location(struct tsr_scanner *s);

/* "file":1:2, with perhaps a " to 3:4" or a " to :4"; or "name", with perhaps a location. */
static struct tsr_origin named_location(struct tsr_scanner *s)
{
	const char *text = tsr_scan_string(s);
	struct tsr_origin origin = { 0 };

	if (tsr_scan_take(s, ":")) {
		origin.file = text;
		origin.line = tsr_scan_digits(s);
		origin.column = tsr_scan_take(s, ":") ? tsr_scan_digits(s) : 0;
		if (tsr_scan_take(s, "to")) {
			if (tsr_scan_peek(s) != ':')
				tsr_scan_digits(s);
			tsr_scan_expect(s, ":");
			tsr_scan_digits(s);
		}
		return origin;
	}
	if (tsr_scan_take(s, "(")) {
		origin = location(s);
		tsr_scan_expect(s, ")");
	}
	if (*text)
		origin.name = text;
	return origin;
}

static struct tsr_origin fused_location(struct tsr_scanner *s)
{
	struct tsr_origin origin = { 0 };

	if (tsr_scan_peek(s) == '<')
		tsr_scan_skip_group(s);
	tsr_scan_expect(s, "[");
	for (bool first = true; tsr_scan_item(s, "]", &first);) {
		struct tsr_origin part = location(s);

		tsr_origin_merge(&origin, &part);
	}
	return origin;
}

static struct tsr_origin location(struct tsr_scanner *s)
{
	struct tsr_origin origin = { 0 }, caller;

	tsr_scan_enter(s);
	if (tsr_scan_peek(s) == '#') {
		const struct tsr_alias *alias = tsr_text_alias(s, tsr_scan_word(s));

		if (alias->origin)
			origin = *alias->origin;
	} else if (tsr_scan_peek(s) == '"') {
		origin = named_location(s);
	} else if (tsr_scan_take(s, "callsite")) {
		tsr_scan_expect(s, "(");
		origin = location(s);
		tsr_scan_expect(s, "at");
		caller = location(s);
		tsr_origin_merge(&origin, &caller);
		tsr_scan_expect(s, ")");
	} else if (tsr_scan_take(s, "fused")) {
		origin = fused_location(s);
	} else if (!tsr_scan_take(s, "unknown")) {
		tsr_scan_expected(s, "a location");
	}
	tsr_scan_leave(s);
	return origin;
}

const struct tsr_origin *tsr_text_origin(struct tsr_scanner *s)
{
	struct tsr_origin *origin;

	if (!tsr_scan_take(s, "loc"))
		return NULL;
	tsr_scan_expect(s, "(");
	if (tsr_scan_peek(s) == '#') {
		struct tsr_alias *alias = tsr_text_alias(s, tsr_scan_word(s));

		if (!alias->origin)
			alias->origin = TSR_NEW(s->module, struct tsr_origin, 1);
		origin = alias->origin;
	} else {
		origin = TSR_NEW(s->module, struct tsr_origin, 1);
		*origin = location(s);
	}
	tsr_scan_expect(s, ")");
	return origin;
}

/* What follows "#stablehlo", "#stablehlo.gather" and so on, or NULL if it is of no interest. */
static const struct tsr_node *stablehlo_attr(struct tsr_scanner *s, struct tsr_span name)
{
	const struct tsr_node *node;

	if (span_is(name, "#stablehlo.gather") || span_is(name, "#stablehlo.scatter") ||
	    span_is(name, "#stablehlo.dot") || span_is(name, "#stablehlo.channel_handle") ||
	    span_is(name, "#chlo.ragged_dot")) {
		tsr_scan_expect(s, "<");
		return entries(s, ">", NULL);
	}
	if (span_is(name, "#stablehlo.conv")) {
		tsr_scan_expect(s, "<");
		if (tsr_scan_take(s, "raw"))
			return entries(s, ">", NULL);
		node = tsr_text_convolution(s);
	} else if (span_is(name, "#stablehlo")) {
		tsr_scan_expect(s, "<");
		tsr_scan_word(s);
		node = word_node(s, tsr_scan_word(s));
	} else {
		return NULL;
	}
	tsr_scan_expect(s, ">");
	return node;
}

static const struct tsr_node *marked(struct tsr_scanner *s)
{
	struct tsr_location where = tsr_scan_location(s);
	struct tsr_span name = tsr_scan_word(s);
	const struct tsr_node *node = stablehlo_attr(s, name);
	const struct tsr_alias *alias;

	if (node)
		return node;
	if (tsr_scan_peek(s) == '<') {
		tsr_scan_skip_group(s);
		return &other;
	}
	if (memchr(name.at, '.', name.length))
		return &other;
	alias = tsr_text_alias(s, name);
	if (!alias->node && !alias->type)
		tsr_scan_fail(s, where, "%.*s is not defined above", SPAN_ARGS(name));
	return alias->node ? alias->node : &other;
}

static const struct tsr_node *worded(struct tsr_scanner *s)
{
	const struct tsr_origin *origin = tsr_text_origin(s);
	struct tsr_span word;

	if (origin) {
		struct tsr_node *node = tsr_node_create(s->module, TSR_NODE_ORIGIN);

		node->origin = origin;
		return node;
	}
	word = tsr_scan_word(s);
	if (span_is(word, "true") || span_is(word, "false"))
		return int_node(s, span_is(word, "true"));
	if (span_is(word, "dense"))
		return literal_node(s, tsr_text_dense(s));
	if (span_is(word, "dense_resource"))
		return literal_node(s, tsr_text_resource(s));
	if (span_is(word, "array")) {
		tsr_scan_expect(s, "<");
		tsr_scan_word(s);
		tsr_scan_take(s, ":");
		return items(s, ">");
	}
	if (tsr_scan_peek(s) != '<')
		return word_node(s, word);
	tsr_scan_skip_group(s);
	return &other;
}

static const struct tsr_node *signature(struct tsr_scanner *s)
{
	struct tsr_signature *found = TSR_SCRATCH(s->module, struct tsr_signature, 1);
	struct tsr_node *node = tsr_node_create(s->module, TSR_NODE_SIGNATURE);

	*found = tsr_text_signature(s);
	node->signature = found;
	return node;
}

static const struct tsr_node *any_attr(struct tsr_scanner *s)
{
	char c = tsr_scan_peek(s);

	if (tsr_scan_take(s, "["))
		return items(s, "]");
	if (c == '{')
		return tsr_text_dictionary(s, NULL);
	if (c == '"')
		return string_node(s, tsr_scan_string(s));
	if (c == '@')
		return string_node(s, tsr_scan_symbol(s));
	if (c == '-' || (c >= '0' && c <= '9'))
		return number(s);
	if (c == '#' || c == '!')
		return marked(s);
	if (c == '(')
		return signature(s);
	if (c == '<') {
		tsr_scan_skip_group(s);
		return &other;
	}
	if (!tsr_scan_at_word(s))
		tsr_scan_expected(s, "an attribute");
	return worded(s);
}

const struct tsr_node *tsr_text_attr(struct tsr_scanner *s)
{
	const struct tsr_node *node;

	tsr_scan_enter(s);
	node = any_attr(s);
	tsr_scan_leave(s);
	return node;
}
