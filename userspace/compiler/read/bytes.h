/* SPDX-License-Identifier: MIT */
/* Constants from the raw bytes in which MLIR stores them. */
#ifndef TSR_COMPILER_READ_BYTES_H
#define TSR_COMPILER_READ_BYTES_H

#include "compiler/ir/ir.h"

/* Completes @literal, which has its type. It points at @data unless the elements need a change. */
void tsr_literal_from_bytes(struct tsr_module *module, struct tsr_literal *literal,
			    const void *data, size_t size);

#endif
