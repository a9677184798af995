/* SPDX-License-Identifier: MIT */
/* The verifier: code that passes cannot reach outside the bindings that it declares. */
#ifndef TSR_CORE_VERIFY_H
#define TSR_CORE_VERIFY_H

#include <stddef.h>

#include <tessera/isa.h>

/* The vector types that a kernel must take and give. */
struct tsr_fw_signature {
	unsigned int num_inputs;
	unsigned int num_outputs;
	uint8_t inputs[TSR_ISA_MAX_OPERANDS];
	uint8_t outputs[TSR_ISA_MAX_OPERANDS];
};

/* A verification in progress. */
struct tsr_fw_verifier {
	struct tsr_isa_tables code;
	size_t size;
	uint64_t checked; /* of the bindings, views and instructions, in that order */
	uint64_t total;
	uint64_t unshared; /* the size of the instructions so far, if they shared nothing */
};

/*
 * Finds the tables in @bytes, which are aligned to 8 and do not change. The code has passed once
 * @checked reaches @total. Both return zero or an enum tsr_isa_flaw.
 */
int tsr_fw_verify_begin(struct tsr_fw_verifier *verifier, const void *bytes, size_t size);
/* Checks one more thing. If that is an instruction with a flaw, sets @where to it. */
int tsr_fw_verify_next(struct tsr_fw_verifier *verifier, uint32_t *where);

/* The bytes that a verified instruction would take if it shared nothing: a measure of its cost. */
uint64_t tsr_fw_unshared_size(const struct tsr_isa_tables *code, const struct tsr_isa_instr *instr);

/* The checks, which return the same. An instruction is checked after every view has passed. */
int tsr_fw_verify_view(const struct tsr_isa_tables *code, const struct tsr_isa_view *view);
int tsr_fw_verify_instr(const struct tsr_isa_tables *code, const struct tsr_isa_instr *instr);
int tsr_fw_verify_kernel(const struct tsr_isa_tables *code, const struct tsr_isa_instr *instr,
			 const struct tsr_fw_signature *signature);

#endif
