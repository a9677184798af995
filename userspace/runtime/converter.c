// SPDX-License-Identifier: MIT
/* Writing a conversion as StableHLO, and keeping the latest ones loaded. */
#include "runtime/converter.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_CONVERTERS 64

struct tsr_converter {
	LIST_ENTRY(tsr_converter) link;
	struct tsr_executable *executable;
	char *source;
};

void tsr_print_tensor_type(FILE *out, const char *before, const struct tsr_shape *shape,
			   const int64_t *dims)
{
	fprintf(out, "%stensor<", before);
	for (int d = 0; d < shape->rank; d++)
		fprintf(out, "%" PRId64 "x", dims[d]);
	fprintf(out, "%s>", tsr_types[shape->type].mlir_name);
}

static void print_update(FILE *out, const struct tsr_conversion *conversion)
{
	const struct tsr_shape *to = conversion->to;

	for (int d = 0; d < to->rank; d++)
		fprintf(out, "%%i%d = stablehlo.constant dense<%" PRId64 "> : tensor<i64>\n", d,
			conversion->to_start[d]);
	fputs("%all = stablehlo.dynamic_update_slice %to, %box", out);
	for (int d = 0; d < to->rank; d++)
		fprintf(out, ", %%i%d", d);
	tsr_print_tensor_type(out, " : (", to, to->dims);
	tsr_print_tensor_type(out, ", ", to, conversion->dims);
	for (int d = 0; d < to->rank; d++)
		fputs(", tensor<i64>", out);
	tsr_print_tensor_type(out, ") -> ", to, to->dims);
	fputc('\n', out);
}

/* The first line has the layouts, so that the text says all that tells conversions apart. */
static void print_program(FILE *out, const struct tsr_conversion *conversion)
{
	const struct tsr_shape *to = conversion->to, *from = conversion->from;

	fprintf(out, "// %s to %s\n", TSR_SHAPE_TEXT(from), TSR_SHAPE_TEXT(to));
	tsr_print_tensor_type(out, "module @copy {\nfunc.func public @main(%from: ", from,
			      from->dims);
	if (!conversion->whole) {
		tsr_print_tensor_type(out, ", %to: ", to, to->dims);
		fputs(" {tf.aliasing_output = 0 : i32}", out);
	}
	tsr_print_tensor_type(out, ") -> ", to, to->dims);
	fputs(" {\n%box = stablehlo.slice %from [", out);
	for (int d = 0; d < from->rank; d++)
		fprintf(out, "%s%" PRId64 ":%" PRId64, d ? ", " : "", conversion->from_start[d],
			conversion->from_start[d] + conversion->dims[d]);
	tsr_print_tensor_type(out, "] : (", from, from->dims);
	tsr_print_tensor_type(out, ") -> ", from, conversion->dims);
	fputc('\n', out);
	if (!conversion->whole)
		print_update(out, conversion);
	tsr_print_tensor_type(out, conversion->whole ? "return %box : " : "return %all : ", to,
			      to->dims);
	fputs("\n}\n}\n", out);
}

static char *write_source(const struct tsr_conversion *conversion)
{
	char *source = NULL;
	size_t size;
	FILE *out = open_memstream(&source, &size);
	bool failed;

	if (!out)
		return NULL;
	print_program(out, conversion);
	failed = ferror(out);
	if (fclose(out) || failed) {
		free(source);
		return NULL;
	}
	return source;
}

static struct tsr_error *load(struct tsr_device *device, const struct tsr_conversion *conversion,
			      const char *source, struct tsr_executable **executable)
{
	const char *layouts[] = { strchr(TSR_SHAPE_TEXT(conversion->from), '{'),
				  strchr(TSR_SHAPE_TEXT(conversion->to), '{') };
	struct tsr_compile_options options = {
		.size = sizeof(options),
		.flags = TSR_COMPILE_NO_CACHE,
		.source_name = "copy",
		.arg_layouts = layouts,
		.arg_layout_count = conversion->whole ? 1 : 2,
		.result_layouts = layouts + 1,
		.result_layout_count = 1,
	};
	struct tsr_program *program;
	struct tsr_error *error;

	TSR_TRY(tsr_program_compile(source, strlen(source), &options, &program));
	error = tsr_executable_load(device, program, executable);
	tsr_program_release(program);
	return error;
}

static struct tsr_executable *find(struct tsr_device *device, const char *source)
{
	struct tsr_executable *executable = NULL;
	struct tsr_converter *converter;

	tsr_device_lock(device);
	LIST_FOREACH(converter, &device->converters, link) {
		if (strcmp(converter->source, source) == 0)
			break;
	}
	if (converter) {
		LIST_REMOVE(converter, link);
		LIST_INSERT_HEAD(&device->converters, converter, link);
		executable = converter->executable;
		executable->refs++;
		device->users++;
	}
	tsr_device_unlock(device);
	return executable;
}

void tsr_converters_trim(struct tsr_device *device, size_t keep)
{
	struct tsr_converter *converter = LIST_FIRST(&device->converters), *next;

	for (size_t seen = 0; converter; converter = next) {
		next = LIST_NEXT(converter, link);
		if (seen++ < keep)
			continue;
		LIST_REMOVE(converter, link);
		tsr_executable_put(converter->executable);
		free(converter->source);
		free(converter);
	}
}

/* Consumes @source. For want of memory the executable is simply not kept. */
static void remember(struct tsr_device *device, char *source, struct tsr_executable *executable)
{
	struct tsr_converter *converter = malloc(sizeof(*converter));

	if (!converter) {
		free(source);
		return;
	}
	converter->executable = executable;
	converter->source = source;
	tsr_device_lock(device);
	executable->refs++;
	LIST_INSERT_HEAD(&device->converters, converter, link);
	tsr_converters_trim(device, MAX_CONVERTERS);
	tsr_device_unlock(device);
}

struct tsr_error *tsr_converter_get(struct tsr_device *device,
				    const struct tsr_conversion *conversion,
				    struct tsr_executable **executable)
{
	char *source = write_source(conversion);
	struct tsr_error *error = NULL;

	if (!source)
		return tsr_error_no_memory();
	*executable = find(device, source);
	if (!*executable) {
		error = load(device, conversion, source, executable);
		if (!error) {
			remember(device, source, *executable);
			return NULL;
		}
	}
	free(source);
	return error;
}
