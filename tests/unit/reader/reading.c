// SPDX-License-Identifier: MIT
/* Reading and printing programs in tests. */
#include "reading.h"

#include "compiler/ir/print.h"

void succeed(struct tsr_error *error)
{
	if (error)
		fail_msg("%s", tsr_error_message(error));
}

void expect_error(struct tsr_error *error, enum tsr_code code, const char *words)
{
	if (!error)
		fail_msg("no error where one should say: %s", words);
	if (tsr_error_code(error) != code || !strstr(tsr_error_message(error), words))
		fail_msg("error %d, \"%s\", should be %d and say: %s", tsr_error_code(error),
			 tsr_error_message(error), code, words);
	tsr_error_destroy(error);
}

struct tsr_module *read_text(const char *text)
{
	const struct tsr_source source = { .file = "t.mlir", .data = text, .size = strlen(text) };
	struct tsr_module *module = NULL;

	succeed(tsr_module_read(&source, &module));
	return module;
}

struct tsr_error *error_in(const char *text)
{
	const struct tsr_source source = { .file = "t.mlir", .data = text, .size = strlen(text) };
	struct tsr_module *module = NULL;
	struct tsr_error *error = tsr_module_read(&source, &module);

	tsr_module_destroy(module);
	return error;
}

char *print_module(struct tsr_module *module, bool origins)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	assert_non_null(out);
	succeed(tsr_module_print(module, &(struct tsr_print_options){ .origins = origins }, out));
	assert_int_equal(fclose(out), 0);
	tsr_module_destroy(module);
	return text;
}

char *format(const char *pattern, ...)
{
	va_list args;
	char *text;

	va_start(args, pattern);
	assert_true(vasprintf(&text, pattern, args) >= 0);
	va_end(args);
	return text;
}

char *repeat(const char *text, int times)
{
	char *all = calloc(strlen(text) * times + 1, 1), *end = all;

	assert_non_null(all);
	while (times--)
		end = stpcpy(end, text);
	return all;
}
