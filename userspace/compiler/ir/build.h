/* SPDX-License-Identifier: MIT */
/* Making operations, and walking a function to rewrite it. All of this runs in tsr_module_try(). */
#ifndef TSR_COMPILER_IR_BUILD_H
#define TSR_COMPILER_IR_BUILD_H

#include "compiler/ir/ir.h"

struct tsr_builder {
	struct tsr_module *module;
	struct tsr_region *region;
	struct tsr_op *before; /* NULL to append */
	struct tsr_location location; /* given to each new operation */
};

/* Inserts an operation. The caller fills in its operands, its results' types and its regions. */
struct tsr_op *tsr_build_op(struct tsr_builder *b, enum tsr_opcode code, int operands, int results,
			    int regions);

/* An operation with one result and no regions. */
struct tsr_value *tsr_build(struct tsr_builder *b, enum tsr_opcode code,
			    const struct tsr_ir_type *type, int count,
			    struct tsr_value *const *operands);

/* A copy of @op with the same operands, types and attributes, and with empty regions. */
struct tsr_op *tsr_build_copy(struct tsr_builder *b, const struct tsr_op *op);

/* Moves @op from its region to the builder's place. */
void tsr_build_move(struct tsr_builder *b, struct tsr_op *op);

/* Hands the arguments and operations of @from to the empty region @to. */
void tsr_region_move(struct tsr_region *to, struct tsr_region *from);

/* Gives @region new arguments, whose types the caller fills in, and returns a builder for it. */
struct tsr_builder tsr_build_region(const struct tsr_builder *b, struct tsr_region *region,
				    int args);

void tsr_build_return(struct tsr_builder *b, int count, struct tsr_value *const *values);

/* Each replaces an earlier value of @key. A list is copied. */
struct tsr_attr *tsr_attr_add(struct tsr_module *module, struct tsr_op *op, enum tsr_attr_key key);
void tsr_attr_set_int(struct tsr_module *module, struct tsr_op *op, enum tsr_attr_key key,
		      int64_t value);
void tsr_attr_set_ints(struct tsr_module *module, struct tsr_op *op, enum tsr_attr_key key,
		       int count, const int64_t *values);

/* @data is not copied. */
struct tsr_value *tsr_build_constant(struct tsr_builder *b, const struct tsr_ir_type *type,
				     const void *data, bool splat);

/*
 * Calls @visit for each operation of @region in order, inner regions before their owner, with its
 * operands up to date and a builder that inserts before it. A visitor that has replaced all of the
 * results returns true, and the operation is removed. What it builds is not visited.
 */
typedef bool tsr_visitor(struct tsr_builder *b, struct tsr_op *op, void *context);
void tsr_rewrite(struct tsr_module *module, struct tsr_region *region, tsr_visitor *visit,
		 void *context);

#endif
