/* SPDX-License-Identifier: MIT */
/* Lowering operations that make or move elements, and compute nothing. */
#ifndef TSR_COMPILER_LOWER_MOVEMENT_H
#define TSR_COMPILER_LOWER_MOVEMENT_H

#include "compiler/lower/values.h"

/* These are views, and cost nothing, unless strides cannot express a reshape. */
tsr_lower_fn tsr_lower_constant, tsr_lower_iota_op, tsr_lower_broadcast, tsr_lower_transpose;
tsr_lower_fn tsr_lower_reshape, tsr_lower_reverse, tsr_lower_slice, tsr_lower_dynamic_slice;

tsr_lower_fn tsr_lower_concatenate, tsr_lower_pad, tsr_lower_dynamic_update_slice;

/* What a dynamic_slice gives, of a @view that holds @element. */
struct tsr_view tsr_lower_window(struct tsr_lowering *l, struct tsr_view view,
				 struct tsr_value *const *starts, const int64_t *sizes,
				 enum tsr_type element);

/* @view, or else a copy of it: row-major and of its own type, though perhaps part of an array. */
struct tsr_view tsr_lower_plain(struct tsr_lowering *l, struct tsr_view view,
				enum tsr_type element);

static inline struct tsr_view tsr_lower_plain_operand(struct tsr_lowering *l,
						      const struct tsr_op *op, int index)
{
	return tsr_lower_plain(l, tsr_operand_view(l, op, index),
			       op->operands[index]->type->element);
}

/* Along one dimension: element i goes to @low + i * @step, in a result of @size. */
struct tsr_padding {
	int64_t low, step, size;
};

/* @view may be empty, but not the result. A new array takes @order, as tsr_view_dense() does. */
struct tsr_view tsr_lower_padded(struct tsr_lowering *l, struct tsr_view view, struct tsr_view fill,
				 const struct tsr_padding *padding, const int *order);

/* A window that slides along one dimension. */
struct tsr_window {
	int64_t count, stride; /* of its positions */
	int64_t size, dilation;
};

/* The elements that @window reaches, counted from its first. Raises past the limit of a tensor. */
int64_t tsr_window_reach(struct tsr_lowering *l, const struct tsr_window *window);

/* Splits @dim into the window's positions and its elements. */
static inline void tsr_window_split(const struct tsr_window *window, struct tsr_isa_dim dim,
				    struct tsr_isa_dim *positions, struct tsr_isa_dim *elements)
{
	positions->size = window->count;
	positions->stride = window->count > 1 ? dim.stride * window->stride : 0;
	elements->size = window->size;
	elements->stride = window->size > 1 ? dim.stride * window->dilation : 0;
}

#endif
