/* SPDX-License-Identifier: MIT */
/* What JAX's Exported.serialize() writes: a FlatBuffer, one of whose fields is the bytecode. */
#ifndef TSR_COMPILER_READ_EXPORTED_H
#define TSR_COMPILER_READ_EXPORTED_H

#include "compiler/read/node.h"

/* The bytecode in @file, or an empty span if it is no such FlatBuffer. */
struct tsr_span tsr_exported_bytecode(struct tsr_span file);

#endif
