/* SPDX-License-Identifier: MIT */
/*
 * Building common operations, with their result types worked out. Nothing is checked, and one that
 * would change nothing returns its operand. A set of dimensions is a mask.
 */
#ifndef TSR_COMPILER_IR_MAKE_H
#define TSR_COMPILER_IR_MAKE_H

#include <string.h>

#include "compiler/ir/build.h"
#include "layout/type.h"

/* Dimensions, or a list of them, to change before making a type. */
struct tsr_dims {
	int rank;
	int64_t at[2 * TSR_IR_MAX_RANK];
};

static inline struct tsr_dims tsr_dims_of(const struct tsr_ir_type *type)
{
	struct tsr_dims dims = { .rank = type->rank };

	memcpy(dims.at, type->dims, type->rank * sizeof(*dims.at));
	return dims;
}

static inline void tsr_dims_add(struct tsr_dims *dims, int64_t value)
{
	dims->at[dims->rank++] = value;
}

/* The dimensions in @mask, in order. */
struct tsr_dims tsr_dims_in(uint32_t mask);

static inline uint32_t tsr_first_dims(int count)
{
	return (1U << count) - 1;
}

const struct tsr_ir_type *tsr_make_type(struct tsr_builder *b, enum tsr_type element,
					const struct tsr_dims *dims);
void tsr_make_attr(struct tsr_builder *b, struct tsr_op *op, enum tsr_attr_key key,
		   const struct tsr_dims *list);

/* Splats. tsr_make_number() takes any element type. */
struct tsr_value *tsr_make_bits(struct tsr_builder *b, const struct tsr_ir_type *type,
				uint64_t bits);
struct tsr_value *tsr_make_number(struct tsr_builder *b, const struct tsr_ir_type *type,
				  double value);
struct tsr_value *tsr_make_scalar(struct tsr_builder *b, enum tsr_type element, double value);

/* The result has the type of @x. */
struct tsr_value *tsr_make_unary(struct tsr_builder *b, enum tsr_opcode code, struct tsr_value *x);
struct tsr_value *tsr_make_binary(struct tsr_builder *b, enum tsr_opcode code, struct tsr_value *x,
				  struct tsr_value *y);

/* With an integer on the right. */
struct tsr_value *tsr_make_with(struct tsr_builder *b, enum tsr_opcode code, struct tsr_value *x,
				uint64_t bits);

struct tsr_value *tsr_make_compare(struct tsr_builder *b, enum tsr_comparison direction,
				   struct tsr_value *x, struct tsr_value *y);
struct tsr_value *tsr_make_select(struct tsr_builder *b, struct tsr_value *condition,
				  struct tsr_value *x, struct tsr_value *y);
struct tsr_value *tsr_make_convert(struct tsr_builder *b, struct tsr_value *x, enum tsr_type to);

/* Between types of one width. */
struct tsr_value *tsr_make_bitcast(struct tsr_builder *b, struct tsr_value *x, enum tsr_type to);

struct tsr_value *tsr_make_iota(struct tsr_builder *b, const struct tsr_ir_type *type, int axis);

/* To the dimensions of @like, of which those of @x become @axes. */
struct tsr_value *tsr_make_broadcast(struct tsr_builder *b, struct tsr_value *x,
				     const struct tsr_ir_type *like, uint32_t axes);
struct tsr_value *tsr_make_reshape(struct tsr_builder *b, struct tsr_value *x, int rank,
				   const int64_t *dims);
struct tsr_value *tsr_make_transpose(struct tsr_builder *b, struct tsr_value *x,
				     const int64_t *order);
struct tsr_value *tsr_make_reverse(struct tsr_builder *b, struct tsr_value *x, uint32_t axes);

/* @strides, and @gaps, may be NULL. */
struct tsr_value *tsr_make_slice(struct tsr_builder *b, struct tsr_value *x, const int64_t *starts,
				 const int64_t *limits, const int64_t *strides);
struct tsr_value *tsr_make_pad(struct tsr_builder *b, struct tsr_value *x, struct tsr_value *fill,
			       const int64_t *low, const int64_t *high, const int64_t *gaps);

/* From @start to below @limit along one dimension. */
struct tsr_value *tsr_make_range(struct tsr_builder *b, struct tsr_value *x, int axis,
				 int64_t start, int64_t limit);
struct tsr_value *tsr_make_concatenate(struct tsr_builder *b, int axis, int count,
				       struct tsr_value *const *parts);

/* A NULL among @starts, which are i64, is zero. */
struct tsr_value *tsr_make_dynamic_slice(struct tsr_builder *b, struct tsr_value *x,
					 struct tsr_value *const *starts, const int64_t *sizes);
struct tsr_value *tsr_make_update(struct tsr_builder *b, struct tsr_value *x,
				  struct tsr_value *update, struct tsr_value *const *starts);

/* Combines @x along @axes, from the scalar @start, by the binary operation @code. */
struct tsr_value *tsr_make_reduce(struct tsr_builder *b, enum tsr_opcode code, struct tsr_value *x,
				  struct tsr_value *start, uint32_t axes);

/* Sums @axes away, or takes their "or" if @x holds booleans. */
struct tsr_value *tsr_make_sum(struct tsr_builder *b, struct tsr_value *x, uint32_t axes);

/* Contracts one dimension of each. The first @batch dimensions of both are batch dimensions. */
struct tsr_value *tsr_make_dot(struct tsr_builder *b, int batch, struct tsr_value *x, int x_axis,
			       struct tsr_value *y, int y_axis);

/*
 * Runs @step with an i64 from 0 to below @trips. It replaces the @count values of @state, which on
 * return are those after the last trip.
 */
typedef void tsr_loop_step(struct tsr_builder *b, struct tsr_value *index, struct tsr_value **state,
			   void *context);
void tsr_make_loop(struct tsr_builder *b, int64_t trips, int count, struct tsr_value **state,
		   tsr_loop_step *step, void *context);

/* For a visitor of tsr_rewrite(): replaces the first result of @op, and returns true. */
static inline bool tsr_become(struct tsr_op *op, struct tsr_value *value)
{
	tsr_value_replace(op->results, value);
	return true;
}

/* The same for all the results. @values may be the operands of @op or of a return. */
bool tsr_become_all(struct tsr_op *op, struct tsr_value *const *values);

#endif
