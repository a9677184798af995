/* SPDX-License-Identifier: MIT */
/*
 * The passes from IR to IR. Run in order, with or without the optional ones, they leave this form:
 *
 * - module->entry is the only function. Its arguments and results are those of the source, with
 *   tuples flattened in order; unused arguments stay. Tokens may be among them.
 * - Every operation passes tsr_op_check(), and none has TSR_TRAIT_EXPANDED. There are no tuples,
 *   and "if" has become "case". The only custom call is "tessera.infeed_ready". Collectives have
 *   become exchanges, whose pairs of participants are in module->sends.
 * - Operations with effects run in the order of their region, so tokens carry nothing. Every other
 *   operation has a result that is used, though it may have some that are not.
 * - The operands and the result of an element-wise operation have the same dimensions: the scalars
 *   of clamp and select are broadcast. A splat constant may have any shape. Tensors may be empty.
 * - The two operands of dot_general and convolution have one element type; the result may have
 *   another. The inputs of reduce, reduce_window and scatter have the element types of the body.
 * - A region of a TSR_TRAIT_SCALAR_BODY operation holds only constants, element-wise operations and
 *   bitcasts, all of rank 0. Its constants are its own, but it may use other scalars from outside.
 *   The regions of while and case may use any value from outside.
 * - A complex value is an argument, a constant that is not a splat, or a result of infeed, recv or
 *   fft, and is used only by real and imag; or it is the result of "complex", and is used only by
 *   the function's return, outfeed, send or fft. No other real or imag remains.
 * - Values are numbered and their uses counted, as by tsr_module_number().
 */
#ifndef TSR_COMPILER_PASSES_PASSES_H
#define TSR_COMPILER_PASSES_PASSES_H

#include "compiler/ir/ir.h"

struct tsr_pass {
	const char *name; /* a pass that runs twice has the same name both times */
	bool optional; /* an optimisation */
	void (*run)(struct tsr_module *module); /* raises */
};

extern const struct tsr_pass tsr_front_passes[];
extern const size_t tsr_front_pass_count;

struct tsr_error *tsr_pass_run(const struct tsr_pass *pass, struct tsr_module *module);

#endif
