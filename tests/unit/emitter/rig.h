/* SPDX-License-Identifier: MIT */
/* Compiling text, looking at the code, and running it on the engines with no runtime in between. */
#ifndef TESTS_EMITTER_RIG_H
#define TESTS_EMITTER_RIG_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "compiler/program/store.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

/* Program text, without quotes on each line. "T" stands for "tensor", and "$" for "stablehlo.". */
#define TEXT(...) #__VA_ARGS__

/* Spells out the abbreviations above. The caller frees the text. */
char *expand_text(const char *text);

/* These fail the test on an error, and on code that the verifier refuses. */
struct tsr_program *compile_with(const char *text, struct tsr_compile_options options);
struct tsr_program *compile(const char *text);
void assert_ok(struct tsr_error *error);

/* Consumes @error. */
void assert_fails(struct tsr_error *error, enum tsr_code code, const char *message_part);
void assert_refused(const char *text, struct tsr_compile_options options, enum tsr_code code,
		    const char *message_part);

/* The names of the instructions, such as "matmul loop", must be @names. */
void assert_code(const struct tsr_program *program, const char *names);

/* Of the instructions between a loop's first BRANCH and the JUMP back. */
void assert_loop_body(const struct tsr_program *program, const char *names);

/* The memory of a launch, by binding. All that the program must not rely on is filled with junk. */
struct launch {
	const struct tsr_program *program;
	char **memory;
	size_t *sizes; /* for a channel, the bytes that have been put in it */
	size_t *taken; /* from a channel */
};

void launch_init(struct launch *launch, const struct tsr_program *program);
void launch_feed(struct launch *launch, size_t channel, const void *data, size_t size);
void launch_run(struct launch *launch);
void launch_release(struct launch *launch);

/* Row-major copies. The caller frees the result. */
void launch_set_arg(struct launch *launch, size_t index, const void *data);
void *launch_get_result(const struct launch *launch, size_t index);

/*
 * Runs @program. @args and @results are the numbers of each tensor in row-major order, with ";"
 * between tensors. A result must be exact, unless its number starts with "~".
 */
void assert_computes(const struct tsr_program *program, const char *args, const char *results);

/* The same for @text, compiled with and without optimisation. */
void assert_text_computes(const char *text, const char *args, const char *results);

/* A table of these is a table of tests. */
struct example {
	const char *name, *text, *args, *results;
};

int run_examples(const struct example *examples, size_t count);

#endif
