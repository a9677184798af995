// SPDX-License-Identifier: MIT
/* Long programs, programs past a limit, and the options of a compilation. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rig.h"

#define LENGTH 20000
#define SMALL_STACK ((size_t)1 << 20)

/* clang-format off */
static const char negation[] = "func.func @main(%a: T<2xf32>) -> T<2xf32> {\n"
	"  %r = $negate %a : T<2xf32> loc(\"model.py\":12:4)\n"
	"  return %r : T<2xf32> }";

static const char vast[] = "func.func @main(%a: T<f64>) -> T<f64> {\n"
	"  %i = $iota dim = 0 : T<100000000000000xf64>\n"
	"  %j = $convert %a : (T<f64>) -> T<i32>\n"
	"  %s = $dynamic_slice %i, %j, sizes = [1] : (T<100000000000000xf64>, T<i32>) -> T<1xf64>\n"
	"  %r = $reshape %s : (T<1xf64>) -> T<f64> return %r : T<f64> }";
/* clang-format on */

struct job {
	char *text;
	struct tsr_program *program;
	struct tsr_error *error;
};

/* @link is a format that makes value N + 1 of value N. */
static char *repeat(const char *head, const char *link, int count, const char *tail)
{
	char *text, *expanded;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	fputs(head, out);
	for (int i = 0; i < count; i++)
		fprintf(out, link, i + 1, i);
	fprintf(out, tail, count);
	fclose(out);
	expanded = expand_text(text);
	free(text);
	return expanded;
}

static void *compile_job(void *context)
{
	struct job *job = context;

	job->error = tsr_program_compile(job->text, strlen(job->text), NULL, &job->program);
	return NULL;
}

static struct tsr_program *compile_on_a_small_stack(const char *link)
{
	struct job job = {
		.text = repeat(
			"func.func @main(%0: T<2xi32>, %b: T<2xi32>, %u: T<1xi32>, %i: T<i32>) -> T<2xi32> {\n",
			link, LENGTH, "return %%%d : T<2xi32> }")
	};
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, SMALL_STACK);
	assert_int_equal(pthread_create(&thread, &attributes, compile_job, &job), 0);
	pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
	free(job.text);
	assert_ok(job.error);
	return job.program;
}

static void a_long_chain_is_cut_into_kernels_and_needs_no_deep_stack(void **state)
{
	struct tsr_program *program =
		compile_on_a_small_stack("%%%d = $add %%%d, %%b : T<2xi32>\n");

	assert_in_range(program->info.instruction_count, 2, LENGTH / 100);
	assert_computes(program, "1 2; 1 -1; 0; 0", "20001 -19998");
	tsr_program_release(program);
}

static void a_long_run_of_updates_shares_one_array(void **state)
{
	struct tsr_program *program = compile_on_a_small_stack(
		"%%%d = $dynamic_update_slice %%%d, %%u, %%i : (T<2xi32>, T<1xi32>, T<i32>) -> T<2xi32>\n");

	assert_int_equal(program->info.scratch_size, 0);
	tsr_program_release(program);
}

static void a_region_that_is_too_long_is_refused_with_its_place(void **state)
{
	char *text = repeat("func.func @main(%a: T<9xf32>, %i: T<f32>) -> T<f32> {\n"
			    "%r = \"$reduce\"(%a, %i) ({ ^bb0(%0: T<f32>, %y: T<f32>):\n",
			    "%%%d = $atan2 %%%d, %%y : T<f32>\n", TSR_ISA_MAX_KERNEL_OPS,
			    "$return %%%d : T<f32> }) {dimensions = array<i64: 0>}"
			    " : (T<9xf32>, T<f32>) -> T<f32> return %%r : T<f32> }");

	assert_refused(text, (struct tsr_compile_options){ 0 }, TSR_LIMIT, "program:2:");
	free(text);
}

static void a_tensor_that_is_too_large_is_refused_with_its_place(void **state)
{
	assert_refused(vast, (struct tsr_compile_options){ 0 }, TSR_LIMIT, "program:2:");
}

static void an_instruction_knows_where_it_came_from(void **state)
{
	struct tsr_program *program =
		compile_with(negation, (struct tsr_compile_options){ .source_name = "f.mlir" });
	char text[128];

	tsr_program_instruction_location(program, 0, text, sizeof(text));
	assert_memory_equal(text, "f.mlir:2:", strlen("f.mlir:2:"));
	assert_non_null(strstr(text, " (from model.py:12:4)"));
	assert_int_equal(tsr_program_instruction_text(program, 0, NULL, 0),
			 tsr_program_instruction_text(program, 0, text, sizeof(text)));
	assert_string_equal(text, "loop arg0:f32[2:1] -> result0:f32[2:1] {neg}");
	assert_int_equal(tsr_program_instruction_text(program, 1, text, sizeof(text)), 0);
	assert_string_equal(text, "");
	tsr_program_release(program);
}

struct reports {
	int passes, texts;
};

static void count_report(void *context, const char *pass, uint64_t nanoseconds, const char *text)
{
	struct reports *reports = context;

	reports->passes++;
	reports->texts += text && *text;
}

static void the_program_can_be_printed_after_any_pass(void **state)
{
	struct reports all = { 0 }, one = { 0 };
	struct tsr_compile_options options = { .after_pass = count_report,
					       .context = &all,
					       .print_after = "all" };

	tsr_program_release(compile_with(negation, options));
	options.context = &one;
	options.print_after = "fuse";
	tsr_program_release(compile_with(negation, options));
	assert_int_equal(all.texts, all.passes);
	assert_int_equal(one.passes, all.passes);
	assert_int_equal(one.texts, 1);

	options.print_after = "fusion";
	assert_refused(negation, options, TSR_INVALID, "layout, lower, ");
}

static void unknown_flags_are_refused(void **state)
{
	assert_refused(negation, (struct tsr_compile_options){ .flags = 1 << 20 }, TSR_UNSUPPORTED,
		       "0x100000");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_long_chain_is_cut_into_kernels_and_needs_no_deep_stack),
		cmocka_unit_test(a_long_run_of_updates_shares_one_array),
		cmocka_unit_test(a_region_that_is_too_long_is_refused_with_its_place),
		cmocka_unit_test(a_tensor_that_is_too_large_is_refused_with_its_place),
		cmocka_unit_test(an_instruction_knows_where_it_came_from),
		cmocka_unit_test(the_program_can_be_printed_after_any_pass),
		cmocka_unit_test(unknown_flags_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
