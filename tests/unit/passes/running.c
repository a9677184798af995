// SPDX-License-Identifier: MIT
/* Running programs on the embedded device. */
#include "running.h"

#include <math.h>

#include <tessera/tessera.h>

#include "compiler/ir/element.h"

#define MAX_BUFFERS 8

static struct tsr_device *device;

int open_device(void **state)
{
	succeed(tsr_device_open("embedded", NULL, &device));
	return 0;
}

int close_device(void **state)
{
	tsr_device_close(device);
	return 0;
}

static size_t read_numbers(struct tsr_buffer *buffer, double *numbers, size_t room)
{
	const struct tsr_shape *shape = tsr_buffer_shape(buffer);
	struct tsr_tensor to = { calloc(tsr_shape_size(shape) + 1, 1), tsr_shape_type(shape),
				 tsr_shape_rank(shape), tsr_shape_dims(shape), NULL };
	enum tsr_type type = tsr_types[to.type].real;
	size_t count = tsr_shape_size(shape) / tsr_types[type].size;

	assert_true(count <= room);
	succeed(tsr_buffer_read(buffer, &to, NULL, NULL));
	for (size_t i = 0; i < count; i++) {
		uint64_t bits = tsr_element_load(type, to.data, (int64_t)i);

		numbers[i] = tsr_types[type].kind == TSR_KIND_FLOAT ?
				     tsr_element_to_real(type, bits) :
				     (double)tsr_element_to_int(type, bits);
	}
	free(to.data);
	return count;
}

size_t run(const char *text, bool optimize, const struct tsr_tensor *args, size_t arg_count,
	   double *numbers, size_t room)
{
	const struct tsr_compile_options options = {
		.size = sizeof(options),
		.flags = TSR_COMPILE_NO_CACHE | (optimize ? 0 : TSR_COMPILE_NO_OPTIMIZE),
	};
	struct tsr_buffer *in[MAX_BUFFERS] = { NULL }, *out[MAX_BUFFERS] = { NULL };
	struct tsr_executable *executable = NULL;
	struct tsr_program *program = NULL;
	size_t result_count, count = 0;

	succeed(tsr_program_compile(text, strlen(text), &options, &program));
	result_count = tsr_program_info(program)->result_count;
	assert_true(arg_count <= MAX_BUFFERS && result_count <= MAX_BUFFERS);
	succeed(tsr_executable_load(device, program, &executable));
	for (size_t i = 0; i < arg_count; i++)
		succeed(tsr_buffer_from_tensor(device, &args[i], &in[i]));
	succeed(tsr_executable_launch(executable, in, arg_count, out, result_count, NULL, NULL));
	for (size_t i = 0; i < result_count; i++)
		count += read_numbers(out[i], numbers + count, room - count);
	for (size_t i = 0; i < MAX_BUFFERS; i++) {
		tsr_buffer_destroy(in[i]);
		tsr_buffer_destroy(out[i]);
	}
	tsr_executable_destroy(executable);
	tsr_program_release(program);
	return count;
}

void expect_numbers(const char *text, const char *expected)
{
	for (int optimize = 0; optimize < 2; optimize++) {
		double numbers[64];
		size_t count = run(text, optimize, NULL, 0, numbers, COUNT(numbers));
		char *next = (char *)expected;

		for (size_t i = 0; i < count; i++) {
			bool listed = *next;
			double wanted = strtod(next, &next), found = numbers[i];
			double allowed = wanted == floor(wanted) && fabs(wanted) > 1000 ? 0 : 1e-5;

			if (!listed || !(found == wanted || (isnan(found) && isnan(wanted)) ||
					 fabs(found - wanted) <= allowed))
				fail_msg("number %zu is %.9g, in \"%s\"", i, found, expected);
		}
		assert_string_equal(next, "");
	}
}
