/* SPDX-License-Identifier: MIT */
/* Building tessera.factor, which takes a complex tensor as two real ones. */
#ifndef TSR_COMPILER_EXPAND_FACTORING_H
#define TSR_COMPILER_EXPAND_FACTORING_H

#include <tessera/isa_factor.h>

#include "compiler/ir/make.h"

/* @kind is the one for real matrices, and says how many operands and results there are. Checked. */
void tsr_make_factoring(struct tsr_builder *b, enum tsr_isa_factoring kind,
			struct tsr_value *const *operands, const struct tsr_ir_type *const *types,
			struct tsr_value **results);

#endif
