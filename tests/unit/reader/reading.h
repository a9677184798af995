/* SPDX-License-Identifier: MIT */
/* Reading and printing programs in tests. */
#ifndef TESTS_READING_H
#define TESTS_READING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "compiler/read/read.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

/* Fails the test if there is an error. */
void succeed(struct tsr_error *error);

/* Consumes @error, which must have @code and contain @words. */
void expect_error(struct tsr_error *error, enum tsr_code code, const char *words);

/* The file is called "t.mlir". */
struct tsr_module *read_text(const char *text);
struct tsr_error *error_in(const char *text);

/* The caller frees these. print_module() also destroys the module. */
char *print_module(struct tsr_module *module, bool origins);
char *format(const char *pattern, ...) TSR_PRINTF(1, 2);
char *repeat(const char *text, int times);

#endif
