/* SPDX-License-Identifier: MIT */
/* Lowering operations that work element by element. */
#ifndef TSR_COMPILER_LOWER_ELEMENTWISE_H
#define TSR_COMPILER_LOWER_ELEMENTWISE_H

#include "compiler/lower/values.h"

tsr_lower_fn tsr_lower_elementwise, tsr_lower_convert, tsr_lower_bitcast;
tsr_lower_fn tsr_lower_complex, tsr_lower_complex_part;

/* Cuts each element into a new last dimension of narrower ones, the low bits first; and back. */
struct tsr_view tsr_lower_split_bits(struct tsr_lowering *l, struct tsr_view view,
				     enum tsr_type from, enum tsr_type to);
struct tsr_view tsr_lower_join_bits(struct tsr_lowering *l, struct tsr_view view,
				    enum tsr_type from, enum tsr_type to);

#endif
