/* SPDX-License-Identifier: MIT */
/*
 * Composites that are offered to the device. After inlining, such an operation has its operands and
 * attributes, for an engine, and its decomposition as a region, for a device that has no engine.
 */
#ifndef TSR_COMPILER_PASSES_COMPOSITE_H
#define TSR_COMPILER_PASSES_COMPOSITE_H

#include "compiler/ir/build.h"

/* Whether an instruction in @region could say all that @op, as it was read, means. */
bool tsr_composite_can_be_offered(const struct tsr_op *op, const struct tsr_region *region);

/* Gives @offer the attributes of @op, but for the name of its decomposition. */
void tsr_composite_copy_attrs(struct tsr_module *module, struct tsr_op *offer,
			      const struct tsr_op *op);

/* A visitor's step: replaces an offer whose decomposition has folded to constants. */
bool tsr_composite_fold(struct tsr_builder *b, struct tsr_op *op);

#endif
