// SPDX-License-Identifier: MIT
/* The .tsr file. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

#include "rig.h"

/* Offsets in the header. */
#define FORMAT 8
#define CHECKSUM 16
#define SUMMED 24
#define ISA_VERSION 32

#define TABLE_LENGTH 8192

struct file {
	unsigned char *bytes;
	size_t size;
};

/* Looks up %i in a large constant, whose element n is 3n. */
static char *lookup_text(void)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	fputs("func.func public @lookup(%i: T<i32>, %m: T<2x3xi32> {jax.buffer_donor = true})"
	      " -> (T<1xi32>, T<2x3xi32>) { %table = $constant dense<[0",
	      out);
	for (int i = 1; i < TABLE_LENGTH; i++)
		fprintf(out, ", %d", 3 * i);
	fprintf(out,
		"]> : T<%dxi32> %%r = $dynamic_slice %%table, %%i, sizes = [1] : (T<%dxi32>, T<i32>) -> T<1xi32>"
		" %%n = $negate %%m : T<2x3xi32> return %%r, %%n : T<1xi32>, T<2x3xi32> }",
		TABLE_LENGTH, TABLE_LENGTH);
	fclose(out);
	return text;
}

static struct file serialize(struct tsr_program *program)
{
	struct file file;

	assert_ok(tsr_program_serialize(program, (void **)&file.bytes, &file.size));
	tsr_program_release(program);
	return file;
}

static struct file lookup_file(void)
{
	const char *const layouts[] = { NULL, "{0,1:T(2,2)}" };
	struct tsr_compile_options options = { .arg_layouts = layouts,
					       .arg_layout_count = 2,
					       .result_layouts = layouts,
					       .result_layout_count = 2 };
	char *text = lookup_text();
	struct file file = serialize(compile_with(text, options));

	free(text);
	return file;
}

static void assert_looks_up(const struct tsr_program *program)
{
	assert_string_equal(TSR_SHAPE_TEXT(program->args[1].shape), "s32[2,3]{0,1:T(2,2)}");
	assert_int_equal(program->args[1].alias, 1);
	assert_computes(program, "1000; 1 2 3 4 5 6", "3000; -1 -2 -3 -4 -5 -6");
}

static void seal(struct file *file)
{
	uint64_t sum = XXH3_64bits(file->bytes + SUMMED, file->size - SUMMED);

	memcpy(file->bytes + CHECKSUM, &sum, sizeof(sum));
}

static struct tsr_error *try_load(const struct file *file, size_t size)
{
	struct tsr_program *program;
	struct tsr_error *error = tsr_program_compile(file->bytes, size, NULL, &program);

	if (!error)
		tsr_program_release(program);
	return error;
}

static void a_loaded_program_runs_and_saves_to_the_same_bytes(void **state)
{
	struct file file = lookup_file(), again, other = lookup_file();
	struct tsr_program *program;

	assert_ok(tsr_program_compile(file.bytes, file.size, NULL, &program));
	memset(file.bytes, 0, file.size);
	assert_looks_up(program);
	again = serialize(program);
	assert_int_equal(again.size, other.size);
	assert_memory_equal(again.bytes, other.bytes, other.size);
	free(file.bytes);
	free(again.bytes);
	free(other.bytes);
}

static void a_large_constant_is_stored_once(void **state)
{
	struct file file = lookup_file();

	assert_in_range(file.size, 4 * TABLE_LENGTH, 5 * TABLE_LENGTH);
	free(file.bytes);
}

static void a_large_complex_constant_is_stored_once(void **state)
{
	struct tsr_program *program;
	struct file file;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	fprintf(out, "!c = T<%dx2xcomplex<f32>> !one = T<1x2xcomplex<f32>>", TABLE_LENGTH / 2);
	fputs(" func.func @main(%i: T<i32>) -> (T<1x2xf32>, T<1x2xf32>) { %c = $constant dense<[",
	      out);
	for (int i = 0; i < TABLE_LENGTH; i += 2)
		fprintf(out, "%s[(%d.0, -%d.0), (%d.0, 7.0)]", i ? ", " : "", i, i, i + 1);
	fputs("]> : !c %z = $dynamic_slice %c, %i, %i, sizes = [1, 2] : (!c, T<i32>, T<i32>) -> !one"
	      " %re = $real %z : (!one) -> T<1x2xf32> %im = $imag %z : (!one) -> T<1x2xf32>"
	      " return %re, %im : T<1x2xf32>, T<1x2xf32> }",
	      out);
	fclose(out);
	program = compile_with(text, (struct tsr_compile_options){ 0 });
	assert_computes(program, "500", "1000 1001; -1000 7");
	file = serialize(program);
	assert_in_range(file.size, 8 * TABLE_LENGTH, 9 * TABLE_LENGTH);
	free(file.bytes);
	free(text);
}

static void another_instruction_set_is_recompiled_with_the_same_signature(void **state)
{
	struct file file = lookup_file();

	/* Twice, to show that a file which was recompiled can be recompiled in its turn. */
	for (int round = 0; round < 2; round++) {
		struct tsr_program *program;
		unsigned char *code = memmem(file.bytes, file.size, "TISA", 4);

		memset(code, 0xff, sizeof(struct tsr_isa_header));
		file.bytes[ISA_VERSION]++;
		seal(&file);
		assert_ok(tsr_program_compile(file.bytes, file.size, NULL, &program));
		free(file.bytes);
		assert_looks_up(program);
		file = serialize(program);
	}
	free(file.bytes);
}

/* This file is never to be made again: it stands for those that users keep. */
static void a_file_of_format_1_always_opens(void **state)
{
	char path[4096];
	struct tsr_program *program;

	snprintf(path, sizeof(path), "%.*s/format1.tsr", (int)(strrchr(__FILE__, '/') - __FILE__),
		 __FILE__);
	assert_ok(tsr_program_open(path, NULL, &program));
	assert_string_equal(program->args[0].name, "index");
	assert_int_equal(program->channels[0].info.kind, TSR_CHANNEL_OUTFEED);
	assert_looks_up(program);
	tsr_program_release(program);
}

static void any_change_or_cut_is_noticed(void **state)
{
	struct file file = lookup_file();

	for (size_t i = 4; i < file.size; i += i < 512 ? 1 : 997) {
		struct tsr_error *error;

		file.bytes[i] ^= 1;
		error = try_load(&file, file.size);
		assert_non_null(error);
		tsr_error_destroy(error);
		file.bytes[i] ^= 1;
		assert_fails(try_load(&file, i), TSR_INVALID, "is damaged");
	}
	free(file.bytes);
}

static void a_later_format_asks_for_a_later_release(void **state)
{
	struct file file = lookup_file();

	file.bytes[FORMAT] = 2;
	assert_fails(try_load(&file, file.size), TSR_UNSUPPORTED,
		     "has format 2, and this release reads format 1");
	free(file.bytes);
}

static void code_may_not_claim_more_than_its_signature_gives(void **state)
{
	struct file file = lookup_file();
	struct tsr_isa_header *header = memmem(file.bytes, file.size, "TISA", 4);
	struct tsr_isa_binding *first = (void *)(header + 1);

	first->kind = TSR_ISA_BIND_WRITE;
	seal(&file);
	assert_fails(try_load(&file, file.size), TSR_INVALID, "in its device code");
	free(file.bytes);
}

static void options_that_a_file_cannot_honour_are_refused(void **state)
{
	struct tsr_compile_options options = { .size = sizeof(options), .function = "other" };
	struct file file = lookup_file();
	struct tsr_program *program;

	assert_fails(tsr_program_compile(file.bytes, file.size, &options, &program), TSR_INVALID,
		     "compiled for the function \"lookup\"");
	options.function = "lookup";
	options.arg_layouts = &(const char *){ "{}" };
	options.arg_layout_count = 1;
	assert_fails(tsr_program_compile(file.bytes, file.size, &options, &program), TSR_INVALID,
		     "its layouts were fixed");
	free(file.bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_loaded_program_runs_and_saves_to_the_same_bytes),
		cmocka_unit_test(a_large_constant_is_stored_once),
		cmocka_unit_test(a_large_complex_constant_is_stored_once),
		cmocka_unit_test(another_instruction_set_is_recompiled_with_the_same_signature),
		cmocka_unit_test(a_file_of_format_1_always_opens),
		cmocka_unit_test(any_change_or_cut_is_noticed),
		cmocka_unit_test(a_later_format_asks_for_a_later_release),
		cmocka_unit_test(code_may_not_claim_more_than_its_signature_gives),
		cmocka_unit_test(options_that_a_file_cannot_honour_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
