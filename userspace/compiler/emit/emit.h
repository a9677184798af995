/* SPDX-License-Identifier: MIT */
/* From a plan, arranged and allocated, to the tables of device code. */
#ifndef TSR_COMPILER_EMIT_EMIT_H
#define TSR_COMPILER_EMIT_EMIT_H

#include "compiler/emit/constants.h"
#include "compiler/lower/signature.h"

/* In the module's scratch memory. The header has the length of each table. */
struct tsr_emitted {
	struct tsr_isa_header header;
	struct tsr_isa_binding *bindings;
	struct tsr_isa_instr *instrs;
	struct tsr_isa_view *views;
	struct tsr_isa_dim *dims;
	struct tsr_isa_index *indices;
	struct tsr_isa_vop *vops;

	struct tsr_location *locations; /* by instruction */
	struct tsr_constants constants;
};

/* The bytes of code that has this header. */
static inline uint64_t tsr_code_size(const struct tsr_isa_header *header)
{
	return sizeof(*header) + header->num_bindings * (uint64_t)sizeof(struct tsr_isa_binding) +
	       header->num_instrs * (uint64_t)sizeof(struct tsr_isa_instr) +
	       header->num_views * (uint64_t)sizeof(struct tsr_isa_view) +
	       header->num_dims * (uint64_t)sizeof(struct tsr_isa_dim) +
	       header->num_indices * (uint64_t)sizeof(struct tsr_isa_index) +
	       header->num_vops * (uint64_t)sizeof(struct tsr_isa_vop);
}

/* Raises. */
void tsr_emit(struct tsr_emitted *code, struct tsr_plan *plan,
	      const struct tsr_signature *signature);

#endif
