/* SPDX-License-Identifier: MIT */
/* A loaded program: verified code, and a job for each instruction that an engine runs. */
#ifndef TSR_CORE_PROGRAM_H
#define TSR_CORE_PROGRAM_H

#include <tessera/hw.h>
#include <tessera/isa.h>

#include "engines/engine.h"

/* The host counts a user's programs by the size of their code, so that must bound their plans. */
#define TSR_FW_MAX_PLAN_SIZE(code_size) (64 * (uint64_t)(code_size) + (64u << 10))

/* Nothing in it changes after loading, so any number of launches can share it. */
struct tsr_fw_program {
	struct tsr_isa_tables code;
	/* One for each instruction; zeroed for control, channels and a COMPOSITE that none took. */
	const struct tsr_job *jobs;
	const struct tsr_routine *const *routines; /* the one that does each, or NULL */
	uint64_t workspace_size;
};

/*
 * Takes @code, which came from @heap, even on failure: then it returns NULL and fills @fault. The
 * program must not run until it has been prepared. Time and memory are linear in @size.
 */
struct tsr_fw_program *tsr_fw_program_create(struct tsr_fw_heap *heap, void *code, size_t size,
					     struct tsr_hw_fault *fault);

/* Verifies and plans a little more. Returns whether that has ended, as @fault then says. */
bool tsr_fw_program_prepare(struct tsr_fw_program *program, const struct tsr_engines *engines,
			    struct tsr_hw_fault *fault);

void tsr_fw_program_free(struct tsr_fw_heap *heap, struct tsr_fw_program *program);

/* Finds the operands of @instr for struct tsr_slice, reading each scalar index once. */
void tsr_fw_program_locate(const struct tsr_fw_program *program, const struct tsr_isa_instr *instr,
			   char *const *bindings, char **operands);

/* The bytes in a dense view: an operand of RECEIVE, SEND or EXCHANGE. */
uint64_t tsr_fw_program_view_size(const struct tsr_fw_program *program, uint32_t view);

#endif
