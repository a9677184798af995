/* SPDX-License-Identifier: MIT */
/*
 * The whole compiler on an input. It may be refused, but a program can be described, saved and
 * loaded again, and one that was compiled here must pass the firmware's verifier.
 */
#ifndef TESTS_FUZZ_COMPILED_H
#define TESTS_FUZZ_COMPILED_H

#include <stdio.h>
#include <stdlib.h>

#include "compiler/program/store.h"
#include "../whole_program.h"

static _Noreturn void give_up(const char *what, const char *detail)
{
	fprintf(stderr, "%s: %s\n", what, detail);
	abort();
}

static void describe_program(const struct tsr_program *program, bool must_verify)
{
	struct tsr_isa_tables code;
	uint32_t where = 0;
	char text[512];
	int flaw = verify_whole(&code, program->code, program->info.code_size, &where);

	for (size_t i = 0; i < program->info.instruction_count; i++) {
		tsr_program_instruction_location(program, i, text, sizeof(text));
		tsr_program_instruction_text(program, i, text, sizeof(text));
	}
	if (flaw && must_verify) {
		fprintf(stderr, "flaw %d\n", flaw);
		tsr_program_instruction_text(program, where, text, sizeof(text));
		give_up("the verifier refused", text);
	}
}

static void save_and_load(const struct tsr_program *program)
{
	struct tsr_program *again = NULL;
	void *bytes = NULL;
	size_t size = 0;
	struct tsr_error *error = tsr_program_serialize(program, &bytes, &size);

	if (!error)
		error = tsr_program_compile(bytes, size, NULL, &again);
	if (error)
		give_up("cannot load what was saved", tsr_error_message(error));
	tsr_program_release(again);
	free(bytes);
}

/* The input's size decides the options, so that each way is tried. */
static void fuzz_compiler(const uint8_t *data, size_t size)
{
	const struct tsr_compile_options options = {
		.size = sizeof(options),
		.flags = TSR_COMPILE_NO_CACHE | (size % 4 == 0 ? TSR_COMPILE_NO_OPTIMIZE : 0) |
			 (size % 3 == 0 ? TSR_COMPILE_CHOOSE_LAYOUTS : 0),
	};
	struct tsr_program *program;
	struct tsr_error *error = tsr_program_compile(data, size, &options, &program);

	if (tsr_error_code(error) == TSR_INTERNAL)
		give_up("an internal error", tsr_error_message(error));
	if (!error) {
		describe_program(program, !program->store->image.file.data);
		save_and_load(program);
		tsr_program_release(program);
	}
	tsr_error_destroy(error);
}

#endif
