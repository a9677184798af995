/* SPDX-License-Identifier: MIT */
/* What a COMPOSITE instruction has in the place of a kernel. */
#ifndef TSR_COMPILER_EMIT_COMPOSITE_H
#define TSR_COMPILER_EMIT_COMPOSITE_H

#include <tessera/isa.h>

#include "compiler/ir/ir.h"

/* Appends the name and attributes of @op to the scratch array @vops. Returns how many that took. */
uint32_t tsr_emit_composite(struct tsr_module *module, const struct tsr_op *op,
			    struct tsr_isa_vop **vops, uint32_t *count);

#endif
