/* SPDX-License-Identifier: MIT */
/* Verifying or loading a program in one call, for tests that have no scheduler. */
#ifndef TESTS_WHOLE_PROGRAM_H
#define TESTS_WHOLE_PROGRAM_H

#include "core/program.h"
#include "core/verify.h"

/* Returns the flaw, if any. */
static inline int verify_whole(struct tsr_isa_tables *code, const void *bytes, size_t size,
			       uint32_t *where)
{
	struct tsr_fw_verifier verifier;
	int flaw = tsr_fw_verify_begin(&verifier, bytes, size);

	while (!flaw && verifier.checked < verifier.total)
		flaw = tsr_fw_verify_next(&verifier, where);
	*code = verifier.code;
	return flaw;
}

/* Consumes @code. On failure returns NULL and fills @fault. */
static inline struct tsr_fw_program *load_whole(struct tsr_fw_heap *heap,
						const struct tsr_engines *engines, void *code,
						size_t size, struct tsr_hw_fault *fault)
{
	struct tsr_fw_program *program = tsr_fw_program_create(heap, code, size, fault);

	while (program && !tsr_fw_program_prepare(program, engines, fault))
		continue;
	if (!fault->status)
		return program;
	tsr_fw_program_free(heap, program);
	return NULL;
}

#endif
