// SPDX-License-Identifier: MIT
/* The bytecode reader, on the files that jaxlib wrote as the fuzzer's seeds. */
#include <glob.h>
#include <stdio.h>

#include "reader/seeds.h"
#include "reading.h"

struct file {
	struct tsr_source source;
	char bytes[1 << 14];
};

static void load(struct file *file, const char *path)
{
	FILE *in = fopen(path, "rb");

	assert_non_null(in);
	file->source = (struct tsr_source){ .file = "t.mlirbc", .data = file->bytes };
	file->source.size = fread(file->bytes, 1, sizeof(file->bytes), in);
	assert_true(feof(in));
	fclose(in);
}

static char *printed(const char *path, bool origins)
{
	struct tsr_module *module = NULL;
	struct file file;

	load(&file, path);
	succeed(tsr_module_read(&file.source, &module));
	return print_module(module, origins);
}

static void every_version_reads_as_its_text_does(void **state)
{
	uint32_t minors = 0;
	glob_t found;

	assert_int_equal(glob(SEEDS "/bytecode/*-1.*.mlirbc", 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *name = strrchr(found.gl_pathv[i], '/') + 1, *dash = strchr(name, '-');
		char *path = format("%s/text/%.*s.mlir", SEEDS, (int)(dash - name), name);
		char *text = printed(path, false), *bytecode = printed(found.gl_pathv[i], false);
		char *again = print_module(read_text(text), false);

		assert_string_equal(bytecode, text);
		assert_string_equal(again, text);
		minors |= 1U << strtol(dash + strlen("-1."), NULL, 10);
		free(path);
		free(text);
		free(bytecode);
		free(again);
	}
	assert_int_equal(minors, (1U << 18) - 1);
	globfree(&found);
}

static void an_export_keeps_its_names_and_lines_of_python(void **state)
{
	char *bare = printed(SEEDS "/bytecode/export.mlirbc", true);
	char *wrapped = printed(SEEDS "/bytecode/export.flatbuffer", true);

	assert_non_null(strstr(bare, "tensor<4x3xf32> loc(\"weights['w']\")"));
	assert_non_null(strstr(bare, "jax.result_info = \"result[1]\""));
	assert_non_null(strstr(bare, "loc(\"dot_general\"(\"model.py\":4:37))"));
	assert_non_null(strstr(bare, "sdy.sharding_constraint"));
	assert_string_equal(wrapped, bare);
	free(bare);
	free(wrapped);
}

static void a_constant_points_into_the_file(void **state)
{
	struct tsr_module *module = NULL;
	struct file file;

	load(&file, SEEDS "/bytecode/elements-1.10.mlirbc");
	succeed(tsr_module_read(&file.source, &module));
	assert_in_range(
		(uintptr_t)tsr_value_literal(module->entry->body.first->next->results)->data,
		(uintptr_t)file.bytes, (uintptr_t)file.bytes + file.source.size);
	tsr_module_destroy(module);
}

static void a_file_cut_anywhere_is_refused(void **state)
{
	struct tsr_module *module = NULL;
	struct file file;

	load(&file, SEEDS "/bytecode/control-1.14.mlirbc");
	while (--file.source.size >= 4)
		expect_error(tsr_module_read(&file.source, &module), TSR_INVALID, "is damaged");
}

static struct tsr_error *error_with(const char *old, const char *new)
{
	struct tsr_module *module = NULL;
	struct file file;
	char *at;

	load(&file, SEEDS "/bytecode/elements-1.10.mlirbc");
	at = memmem(file.bytes, file.source.size, old, strlen(old));
	assert_non_null(at);
	for (size_t i = 0; at && new[i]; i++)
		at[i] = new[i];
	return tsr_module_read(&file.source, &module);
}

static void other_versions_and_dialects_are_refused_with_advice(void **state)
{
	expect_error(error_with("R\x0d", "R\x0f"), TSR_UNSUPPORTED, "version 7 of MLIR's bytecode");
	expect_error(error_with("tanh_v2", "tanh_v3"), TSR_UNSUPPORTED,
		     "vhlo.tanh_v3, as StableHLO_v1.10.0 wrote it");
	expect_error(error_with("exponential_v2", "exponentiate_v"), TSR_UNSUPPORTED,
		     "(from model.py:3:7)");
	expect_error(error_with("vhlo", "mhlo"), TSR_UNSUPPORTED, "serialize_portable_artifact");
}

static void a_top_k_of_the_smallest_is_not_taken_for_one_of_the_largest(void **state)
{
	struct tsr_module *module = NULL;
	struct file file;

	load(&file, SEEDS "/bytecode/smallest.mlirbc");
	expect_error(tsr_module_read(&file.source, &module), TSR_UNSUPPORTED, "largest = false");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_version_reads_as_its_text_does),
		cmocka_unit_test(an_export_keeps_its_names_and_lines_of_python),
		cmocka_unit_test(a_constant_points_into_the_file),
		cmocka_unit_test(a_file_cut_anywhere_is_refused),
		cmocka_unit_test(other_versions_and_dialects_are_refused_with_advice),
		cmocka_unit_test(a_top_k_of_the_smallest_is_not_taken_for_one_of_the_largest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
