/* SPDX-License-Identifier: MIT */
/* The type rules of StableHLO. */
#ifndef TSR_COMPILER_IR_CHECK_H
#define TSR_COMPILER_IR_CHECK_H

#include "compiler/ir/ir.h"

/*
 * Checks every operation against the specification: counts, types, and the lengths, ranges and
 * uniqueness of all dimension numbers. It also fills in the optional attributes whose default is
 * not zero (strides, dilations, padding, group counts) and makes sort's dimension non-negative.
 */
struct tsr_error *tsr_module_check(struct tsr_module *module);

/* The same for one operation, without what is in its regions. Raises. */
void tsr_op_check(struct tsr_module *module, struct tsr_op *op);

/* Raises if the table of operations says that @code is refused. */
void tsr_op_require_support(struct tsr_module *module, enum tsr_opcode code,
			    const struct tsr_location *where);

#define TSR_NO_QUANTIZATION \
	"quantized types are not supported; lower them with --stablehlo-legalize-quant-to-math"
#define TSR_NO_DYNAMIC_SHAPES \
	"dynamic shapes are not supported; export the program with a number for each dimension"

#endif
