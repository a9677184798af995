/* SPDX-License-Identifier: MIT */
/* The passes that replace what the device lacks with what it has, each in the file of its name. */
#ifndef TSR_COMPILER_EXPAND_EXPAND_H
#define TSR_COMPILER_EXPAND_EXPAND_H

#include "compiler/ir/make.h"

void tsr_expand_spellings(struct tsr_module *module);
void tsr_expand_custom_calls(struct tsr_module *module);
void tsr_expand_dynamic(struct tsr_module *module);
void tsr_expand_einsum(struct tsr_module *module);
void tsr_expand_promotions(struct tsr_module *module);

#endif
