// SPDX-License-Identifier: MIT
/*
 * Random programs give the same results however they are compiled and run. To try others than the
 * usual ones, pass the first seed and a count.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tessera/tessera.h>

#include "compiler/ir/element.h"
#include "engines/engine.h"
#include "generate.h"
#include "rig.h"

#define MAX_TENSORS 8
#define F32_BOUND 1e-4 /* absolute, on values within [-1, 1] */

static uint64_t first_seed = 1, seed_count = 200;

struct tensors {
	void *at[MAX_TENSORS];
};

static void free_tensors(struct tensors *tensors)
{
	for (int i = 0; i < MAX_TENSORS; i++)
		free(tensors->at[i]);
}

static struct tensors random_args(const struct tsr_program *program, uint64_t seed)
{
	struct tensors args = { 0 };

	for (size_t i = 0; i < program->info.arg_count; i++) {
		const struct tsr_shape *shape = program->args[i].shape;

		args.at[i] = calloc(tsr_shape_elements(shape), tsr_type_size(shape->type));
		for (uint64_t j = 0; j < tsr_shape_elements(shape); j++) {
			uint64_t bits = next_random(&seed);

			if (tsr_types[shape->type].kind == TSR_KIND_FLOAT)
				bits = tsr_element_from_real(shape->type,
							     (double)(bits % 2001) / 1000 - 1);
			tsr_element_store(shape->type, args.at[i], j, bits);
		}
	}
	return args;
}

static struct tensors run_on_engines(const struct tsr_program *program, const struct tensors *args)
{
	struct tensors results = { 0 };
	struct launch launch;

	launch_init(&launch, program);
	for (size_t i = 0; i < program->info.arg_count; i++)
		launch_set_arg(&launch, i, args->at[i]);
	launch_run(&launch);
	for (size_t i = 0; i < program->info.result_count; i++)
		results.at[i] = launch_get_result(&launch, i);
	launch_release(&launch);
	return results;
}

static struct tensors run_on_device(struct tsr_device *device, struct tsr_program *program,
				    const struct tensors *args, uint64_t flags)
{
	struct tsr_launch_options options = { .size = sizeof(options),
					      .flags = TSR_LAUNCH_DONATE | flags };
	struct tsr_buffer *inputs[MAX_TENSORS] = { 0 }, *outputs[MAX_TENSORS] = { 0 };
	struct tsr_executable *executable;
	struct tensors results = { 0 };

	assert_ok(tsr_executable_load(device, program, &executable));
	for (size_t i = 0; i < program->info.arg_count; i++) {
		const struct tsr_shape *shape = program->args[i].shape;
		struct tsr_tensor tensor = { args->at[i], shape->type, shape->rank, shape->dims,
					     NULL };

		assert_ok(tsr_buffer_from_tensor(device, &tensor, &inputs[i]));
	}
	assert_ok(tsr_executable_launch(executable, inputs, program->info.arg_count, outputs,
					program->info.result_count, &options, NULL));
	for (size_t i = 0; i < program->info.result_count; i++) {
		const struct tsr_shape *shape = program->results[i].shape;
		struct tsr_tensor tensor = { NULL, shape->type, shape->rank, shape->dims, NULL };

		tensor.data = results.at[i] =
			calloc(tsr_shape_elements(shape), tsr_type_size(shape->type));
		assert_ok(tsr_buffer_read(outputs[i], &tensor, NULL, NULL));
	}
	for (int i = 0; i < MAX_TENSORS; i++) {
		tsr_buffer_destroy(inputs[i]);
		tsr_buffer_destroy(outputs[i]);
	}
	tsr_executable_destroy(executable);
	return results;
}

static bool agree(enum tsr_type type, uint64_t a, uint64_t b, bool same_bits)
{
	double x, y;

	if (!((a ^ b) & tsr_element_mask(type)))
		return true;
	if (same_bits || tsr_types[type].kind != TSR_KIND_FLOAT)
		return false;
	x = tsr_element_to_real(type, a);
	y = tsr_element_to_real(type, b);
	return (isnan(x) && isnan(y)) || fabs(x - y) <= (type == TSR_F32 ? F32_BOUND : 0);
}

/* Frees @got. */
static void compare(const struct tsr_program *program, uint64_t seed, const struct tensors *want,
		    struct tensors got, bool same_bits)
{
	for (size_t i = 0; i < program->info.result_count; i++) {
		const struct tsr_shape *shape = program->results[i].shape;

		for (uint64_t j = 0; j < tsr_shape_elements(shape); j++) {
			unsigned long long a = tsr_element_load(shape->type, want->at[i], j);
			unsigned long long b = tsr_element_load(shape->type, got.at[i], j);

			if (!agree(shape->type, a, b, same_bits))
				fail_msg("seed %llu: result %zu has %#llx and %#llx at %llu in\n%s",
					 (unsigned long long)seed, i, a, b, (unsigned long long)j,
					 expand_text(generate_program(seed)));
		}
	}
	free_tensors(&got);
}

static struct tsr_program *compile_seed(uint64_t seed, uint64_t flags)
{
	char *text = generate_program(seed), name[32];
	struct tsr_program *program;

	snprintf(name, sizeof(name), "seed %llu", (unsigned long long)seed);
	program = compile_with(text,
			       (struct tsr_compile_options){ .flags = flags, .source_name = name });
	free(text);
	return program;
}

static void optimisation_changes_no_result(void **state)
{
	size_t plain_length = 0, optimised_length = 0;

	for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed++) {
		struct tsr_program *plain = compile_seed(seed, TSR_COMPILE_NO_OPTIMIZE);
		struct tsr_program *optimised = compile_seed(seed, 0);
		struct tensors args = random_args(plain, seed), want = run_on_engines(plain, &args);

		compare(plain, seed, &want, run_on_engines(optimised, &args), false);
		plain_length += plain->info.instruction_count;
		optimised_length += optimised->info.instruction_count;
		free_tensors(&args);
		free_tensors(&want);
		tsr_program_release(plain);
		tsr_program_release(optimised);
	}
	assert_true(optimised_length < plain_length);
}

static struct tsr_device *open_device(const char *isa, uint32_t threads)
{
	struct tsr_device_options options = { .size = sizeof(options), .threads = threads };
	struct tsr_device *device;

	setenv("TESSERA_ISA", isa, 1);
	assert_ok(tsr_device_open("embedded", &options, &device));
	return device;
}

/* Holds each of @devices to the first, and closes them. */
static void compare_devices(struct tsr_device **devices, int count, bool same_bits)
{
	for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed += 4) {
		struct tsr_program *program = compile_seed(seed, 0);
		struct tensors args = random_args(program, seed);
		struct tensors want = run_on_device(devices[0], program, &args, 0);

		compare(program, seed, &want, run_on_engines(program, &args), false);
		for (int i = 1; i < count; i++)
			compare(program, seed, &want, run_on_device(devices[i], program, &args, 0),
				same_bits);
		free_tensors(&args);
		free_tensors(&want);
		tsr_program_release(program);
	}
	for (int i = 0; i < count; i++)
		tsr_device_close(devices[i]);
}

static const char *const instruction_sets[] = { "baseline", "avx2", "avx512", "avx512vnni",
						"avx512bf16" };

static void every_instruction_set_agrees(void **state)
{
	struct tsr_device *devices[COUNT(instruction_sets)];
	int count = 0;

	for (size_t i = 0; i < COUNT(instruction_sets); i++)
		if (!i || tsr_engines_stock(instruction_sets[i]))
			devices[count++] = open_device(instruction_sets[i], 2);
	compare_devices(devices, count, false);
}

static void the_number_of_threads_changes_no_bit(void **state)
{
	size_t best = COUNT(instruction_sets) - 1;
	struct tsr_device *devices[3];

	while (best && !tsr_engines_stock(instruction_sets[best]))
		best--;
	devices[0] = open_device(instruction_sets[best], 1);
	devices[1] = open_device(instruction_sets[best], 3);
	devices[2] = open_device(instruction_sets[best], 16);
	compare_devices(devices, 3, true);
}

/* A launch that is profiled uses none. */
static void routines_change_no_bit(void **state)
{
	struct tsr_device *devices[3];
	size_t count = 0;

	for (; count < COUNT(devices) && tsr_engines_stock(instruction_sets[count]); count++)
		devices[count] = open_device(instruction_sets[count], 1);
	for (uint64_t i = 0; count && i < 2 * seed_count; i++) {
		uint64_t seed = LOOPING_SEEDS * (first_seed + i);
		struct tsr_program *program =
			compile_seed(seed, i % 5 ? 0 : TSR_COMPILE_NO_OPTIMIZE);
		struct tsr_device *device = devices[i % count];
		struct tensors args = random_args(program, seed);
		struct tensors want = run_on_device(device, program, &args, TSR_LAUNCH_PROFILE);

		compare(program, seed, &want, run_on_device(device, program, &args, 0), true);
		free_tensors(&args);
		free_tensors(&want);
		tsr_program_release(program);
	}
	assert_true(count);
	while (count)
		tsr_device_close(devices[--count]);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(optimisation_changes_no_result),
		cmocka_unit_test(every_instruction_set_agrees),
		cmocka_unit_test(the_number_of_threads_changes_no_bit),
		cmocka_unit_test(routines_change_no_bit),
	};

	if (argc == 3) {
		first_seed = strtoull(argv[1], NULL, 0);
		seed_count = strtoull(argv[2], NULL, 0);
	}
	return cmocka_run_group_tests(tests, NULL, NULL);
}
