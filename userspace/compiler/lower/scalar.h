/* SPDX-License-Identifier: MIT */
/*
 * Element-wise operations as nodes of a kernel. A node always holds a value that its element type
 * can represent, so a result is the same whether or not it passes through memory.
 */
#ifndef TSR_COMPILER_LOWER_SCALAR_H
#define TSR_COMPILER_LOWER_SCALAR_H

#include "compiler/plan/plan.h"

/* How @element is kept in memory; for a complex type, how each part is. */
enum tsr_isa_type tsr_memory_type(enum tsr_type element);

static inline enum tsr_isa_type tsr_vector_type(enum tsr_type element)
{
	return tsr_isa_type_table[tsr_memory_type(element)].vector;
}

/* Between a value and what memory holds. They differ for a 4-bit integer, in its byte. */
struct tsr_node *tsr_scalar_loaded(struct tsr_plan *plan, struct tsr_node *node,
				   enum tsr_type element);
struct tsr_node *tsr_scalar_stored(struct tsr_plan *plan, struct tsr_node *node,
				   enum tsr_type element);

struct tsr_node *tsr_scalar_binary(struct tsr_plan *plan, int code, struct tsr_node *a,
				   struct tsr_node *b);

/* The same, with @b a constant of the type of @a, given by its bits. */
struct tsr_node *tsr_scalar_with(struct tsr_plan *plan, int code, struct tsr_node *a, uint64_t b);

struct tsr_node *tsr_scalar_real(struct tsr_plan *plan, enum tsr_isa_type type, double value);

/* Converts a node of any vector type. */
struct tsr_node *tsr_scalar_convert(struct tsr_plan *plan, struct tsr_node *node, enum tsr_type to);

/* Between a value and its encoding: an unsigned node, whose spare bits are zero. */
struct tsr_node *tsr_scalar_to_bits(struct tsr_plan *plan, struct tsr_node *node,
				    enum tsr_type from);
struct tsr_node *tsr_scalar_from_bits(struct tsr_plan *plan, struct tsr_node *bits,
				      enum tsr_type to);

/* An integer that sorts as the total order of floats does. Any other node is returned as it is. */
struct tsr_node *tsr_scalar_order_key(struct tsr_plan *plan, struct tsr_node *node);

/* The vector operation that combines two elements as @code does, or -1 if it may not reassociate. */
int tsr_scalar_reducer(enum tsr_opcode code, enum tsr_type element);

/* An element-wise operation, or a bitcast between types of one width. */
struct tsr_node *tsr_scalar_lower(struct tsr_plan *plan, const struct tsr_op *op,
				  struct tsr_node *const *args);

#endif
