/* SPDX-License-Identifier: MIT */
/* MLIR attributes as either reader finds them, and what they mean to the IR. Nodes are scratch. */
#ifndef TSR_COMPILER_READ_NODE_H
#define TSR_COMPILER_READ_NODE_H

#include <string.h>

#include "compiler/ir/ir.h"

/* A piece of the input, with no final NUL. */
struct tsr_span {
	const char *at;
	size_t length;
};

/* For "%.*s". A message has no use for a longer name. */
#define SPAN_ARGS(span) (int)((span).length < 200 ? (span).length : 200), (span).at

static inline bool span_is(struct tsr_span span, const char *text)
{
	return span.length == strlen(text) && !memcmp(span.at, text, span.length);
}

static inline struct tsr_span span_of(const char *text)
{
	return (struct tsr_span){ text, strlen(text) };
}

struct tsr_signature {
	int input_count, output_count;
	const struct tsr_ir_type **inputs, **outputs;
};

enum tsr_node_kind {
	TSR_NODE_OTHER, /* one that cannot matter, and was not looked into */
	TSR_NODE_INT,
	TSR_NODE_REAL,
	TSR_NODE_STRING, /* also a symbol, or a word of an enumeration */
	TSR_NODE_LIST,
	TSR_NODE_DICTIONARY,
	TSR_NODE_LITERAL,
	TSR_NODE_SIGNATURE,
	TSR_NODE_ORIGIN,
};

struct tsr_item {
	struct tsr_span name; /* in a dictionary */
	const struct tsr_node *value;
};

struct tsr_node {
	enum tsr_node_kind kind;
	int count; /* of items */
	union {
		int64_t integer;
		double real;
		const char *string; /* in the module's lasting memory */
		struct tsr_item *items;
		const struct tsr_literal *literal;
		const struct tsr_signature *signature;
		const struct tsr_origin *origin;
	};
};

struct tsr_node *tsr_node_create(struct tsr_module *module, enum tsr_node_kind kind);
void tsr_node_append(struct tsr_module *module, struct tsr_node *list, struct tsr_span name,
		     const struct tsr_node *value);

/* The entry @name of @dictionary if it has that kind, or NULL. @dictionary may be any node or NULL. */
const struct tsr_node *tsr_node_find(const struct tsr_node *dictionary, const char *name,
				     enum tsr_node_kind kind);

/* Sets the attribute @key of @op. */
void tsr_node_set(struct tsr_module *module, struct tsr_op *op, enum tsr_attr_key key,
		  const struct tsr_node *value);

/* The attribute of @op that has this name or this word of the pretty form, or TSR_ATTR_NONE. */
enum tsr_attr_key tsr_node_key(const struct tsr_op *op, struct tsr_span name);

/* Refuses a custom call if @dictionary changes its meaning in a way that the IR cannot hold. */
void tsr_node_check_custom_call(struct tsr_module *module, const struct tsr_op *op,
				const struct tsr_node *dictionary);

/* Sets each attribute of @op that @dictionary has. With @strict, any other entry is an error. */
void tsr_node_set_all(struct tsr_module *module, struct tsr_op *op,
		      const struct tsr_node *dictionary, bool strict);

/* What the attributes of an argument or a result say. @dictionary may be NULL. */
struct tsr_port tsr_node_port(struct tsr_module *module, const struct tsr_node *dictionary);

/* Completes @function, which has its body, from the attributes of a generic func.func. */
void tsr_node_describe_function(struct tsr_module *module, struct tsr_function *function,
				const struct tsr_node *dictionary);

void tsr_node_describe_module(struct tsr_module *module, const struct tsr_node *dictionary);

/* Gives @origin the name and the place of @other, where it has none. */
void tsr_origin_merge(struct tsr_origin *origin, const struct tsr_origin *other);

#endif
