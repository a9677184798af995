/* SPDX-License-Identifier: MIT */
/* The parts of the text reader. Each uses only those above it. All raise. */
#ifndef TSR_COMPILER_READ_TEXT_H
#define TSR_COMPILER_READ_TEXT_H

#include "compiler/ir/build.h"
#include "compiler/read/scan.h"

/* text_type.c */

/* "#name" or "!name". Only a location may be used before it is defined. */
struct tsr_alias {
	struct tsr_span name;
	const struct tsr_ir_type *type;
	const struct tsr_node *node;
	struct tsr_origin *origin;
};

struct tsr_alias *tsr_text_alias(struct tsr_scanner *s, struct tsr_span name);
const struct tsr_ir_type *tsr_text_type(struct tsr_scanner *s);

/* "a, b", with at least one; and "(a, b)" or "a". Each appends to a scratch list. */
void tsr_text_types(struct tsr_scanner *s, const struct tsr_ir_type ***types, int *count);
void tsr_text_result_types(struct tsr_scanner *s, const struct tsr_ir_type ***types, int *count);

/* "(a, b) -> c" */
struct tsr_signature tsr_text_signature(struct tsr_scanner *s);

/* text_dense.c */

/* What follows "dense", and "dense_resource", up to the end of the type. */
const struct tsr_literal *tsr_text_dense(struct tsr_scanner *s);
const struct tsr_literal *tsr_text_resource(struct tsr_scanner *s);

/* What follows "{-#". */
void tsr_text_blobs(struct tsr_scanner *s);

/* At the end: gives each dense_resource its elements. */
void tsr_text_link_blobs(struct tsr_scanner *s);

/* text_attr.c */

const struct tsr_node *tsr_text_attr(struct tsr_scanner *s);

/* Appends the entries of "{...}" to @dictionary, or to a new one if that is NULL. */
struct tsr_node *tsr_text_dictionary(struct tsr_scanner *s, struct tsr_node *dictionary);

/* "[b, 0, f]x[0, i, o]->[b, 0, f]", as a dictionary of dimension numbers. */
const struct tsr_node *tsr_text_convolution(struct tsr_scanner *s);

/* A "loc(...)" if one comes next, or NULL. It may be filled in only when the file has been read. */
const struct tsr_origin *tsr_text_origin(struct tsr_scanner *s);

/* text_op.c */

struct tsr_text_arg {
	struct tsr_span name;
	struct tsr_location where;
	const struct tsr_ir_type *type;
};

struct tsr_text_args {
	int count;
	struct tsr_text_arg *at;
};

struct tsr_parser {
	struct tsr_scanner scanner;
	struct tsr_table opcodes, values;
	struct tsr_shadow *shadows; /* what to undo as regions end */
	int scope; /* how many regions are open */
};

/* Appends "%name: type", with its attributes if @attrs is not NULL, and its location. */
void tsr_text_arg(struct tsr_scanner *s, struct tsr_text_args *args, const struct tsr_node **attrs);

/* "{ ... }". @args are those written before it; if there are none, a block label adds to them. */
void tsr_text_region(struct tsr_parser *p, struct tsr_region *region, struct tsr_text_args *args);

/* text.c */

void tsr_text_read(struct tsr_module *module, const struct tsr_source *source);

#endif
