/* SPDX-License-Identifier: MIT */
/* The passes of this folder, each in the file of its name. All but the first need an inlined module. */
#ifndef TSR_COMPILER_PASSES_REWRITES_H
#define TSR_COMPILER_PASSES_REWRITES_H

#include "compiler/ir/build.h"

void tsr_pass_inline(struct tsr_module *module);
void tsr_pass_prune(struct tsr_module *module);
void tsr_pass_scalarize(struct tsr_module *module);
void tsr_pass_extremes(struct tsr_module *module);
void tsr_pass_fold(struct tsr_module *module);
void tsr_pass_simplify(struct tsr_module *module);
void tsr_pass_cse(struct tsr_module *module);
void tsr_pass_narrow(struct tsr_module *module);
void tsr_pass_hoist(struct tsr_module *module);
void tsr_pass_ahead(struct tsr_module *module);
void tsr_pass_pair(struct tsr_module *module);

/* The visitor of tsr_pass_fold(). */
bool tsr_fold(struct tsr_builder *b, struct tsr_op *op, void *context);

#endif
