/* SPDX-License-Identifier: MIT */
/* The state of a lowering: where each value of the IR is held, and ways to hold it otherwise. */
#ifndef TSR_COMPILER_LOWER_VALUES_H
#define TSR_COMPILER_LOWER_VALUES_H

#include "compiler/lower/scalar.h"
#include "compiler/lower/signature.h"

/*
 * A view has its value's dimensions. Its type may be narrower than the value's, if reading it
 * widens it to the same numbers: see tsr_lower_exact().
 */
struct tsr_held {
	struct tsr_view view;
	struct tsr_view *imaginary; /* of a complex value */
	struct tsr_node *node; /* instead, in a region that computes on scalars */
	const struct tsr_region *region; /* that defines it */
	uint32_t uses_done;
	const struct tsr_value *value;
	struct tsr_held *next_viewer;
};

struct tsr_lowering {
	struct tsr_module *module;
	struct tsr_plan *plan;
	struct tsr_signature *signature;
	bool optimize;
	const struct tsr_region *region; /* being lowered */
	struct tsr_held *held; /* by value id */
};

typedef void tsr_lower_fn(struct tsr_lowering *l, const struct tsr_op *op);

/* Tokens and empty tensors have nothing to hold. */
static inline bool tsr_has_elements(const struct tsr_ir_type *type)
{
	return type->kind == TSR_IR_TENSOR && type->count;
}

static inline struct tsr_view tsr_operand_view(const struct tsr_lowering *l,
					       const struct tsr_op *op, int index)
{
	return l->held[op->operands[index]->id].view;
}

void tsr_lower_bind(struct tsr_lowering *l, const struct tsr_value *value, struct tsr_view view);
void tsr_lower_bind_complex(struct tsr_lowering *l, const struct tsr_value *value,
			    struct tsr_view real, struct tsr_view imaginary);

/* Binds @value to a view of nothing, with its dimensions. */
void tsr_lower_bind_empty(struct tsr_lowering *l, const struct tsr_value *value);

/* A new array for a tensor of @type. */
struct tsr_view tsr_lower_tensor(struct tsr_lowering *l, const struct tsr_ir_type *type,
				 const int *order);

/* The order of @view's dimensions in memory, as tsr_view_dense() takes it; row-major if it has none. */
void tsr_lower_order_of(const struct tsr_view *view, int *order);

/* A last dimension that is shorter than this fills no vector. */
#define TSR_NARROW 16

/*
 * Row-major order; but if the last dimension is shorter than @narrow and another is far longer,
 * that one goes last. Returns whether it does.
 */
bool tsr_lower_order_for(int rank, const int64_t *sizes, int64_t narrow, int *order);

/* A new array with the dimensions of @like, in its order. */
struct tsr_view tsr_lower_tensor_like(struct tsr_lowering *l, const struct tsr_view *like,
				      enum tsr_isa_type type);

struct tsr_view tsr_lower_literal(struct tsr_lowering *l, const struct tsr_literal *literal);
struct tsr_view tsr_lower_zeros(struct tsr_lowering *l, enum tsr_isa_type type, int rank,
				const int64_t *sizes);
struct tsr_view tsr_lower_iota(struct tsr_lowering *l, enum tsr_isa_type type, int rank,
			       const int64_t *sizes, int dim);

#define TSR_MAX_ARITY 3

/*
 * Starts a LOOP that reads @views, which have the same dimensions, as @nodes, and makes its @output.
 * A dimension along which all of them repeat is computed once: tsr_lower_spread() restores it.
 */
struct tsr_step *tsr_lower_start_loop(struct tsr_lowering *l, int count,
				      const struct tsr_view *views, struct tsr_node **nodes,
				      enum tsr_isa_type type, struct tsr_view *output);
struct tsr_view tsr_lower_spread(struct tsr_lowering *l, struct tsr_view view,
				 const struct tsr_view *like);

/* These return @view if it will do, and otherwise a copy. */
struct tsr_view tsr_lower_exact(struct tsr_lowering *l, struct tsr_view view,
				enum tsr_type element);
struct tsr_view tsr_lower_converted(struct tsr_lowering *l, struct tsr_view view,
				    enum tsr_type from, enum tsr_type to);
struct tsr_view tsr_lower_reshaped(struct tsr_lowering *l, struct tsr_view view, int rank,
				   const int64_t *sizes);

/* An integer operand, fit to be an index. */
struct tsr_view tsr_lower_index(struct tsr_lowering *l, const struct tsr_value *value);

struct tsr_view tsr_lower_copy(struct tsr_lowering *l, struct tsr_view view,
			       enum tsr_isa_type type);

/* Before a MOVE from @array: copies out the small parts of it that are still to be read. */
void tsr_lower_release(struct tsr_lowering *l, struct tsr_array *array);

/* A copy of @value to be updated in part, which costs nothing if @value is not needed again. */
struct tsr_view tsr_lower_take(struct tsr_lowering *l, const struct tsr_value *value);

#endif
