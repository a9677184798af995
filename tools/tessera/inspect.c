// SPDX-License-Identifier: MIT
/* tessera inspect. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compile.h"
#include "fault.h"
#include "text.h"

#define MAX_NAME_COLUMN 40

typedef const struct tsr_parameter *parameter_fn(const struct tsr_program *program, size_t index);
typedef size_t text_fn(const struct tsr_program *program, size_t index, char *text, size_t size);

/* Returns the bytes that they take, without those that share an argument's memory if @results. */
static uint64_t print_parameters(const struct tsr_program *program, bool results)
{
	parameter_fn *get = results ? tsr_program_result : tsr_program_arg;
	const struct tsr_parameter *parameter;
	size_t name_width = 0, shape_width = 0;
	uint64_t total = 0;

	for (size_t i = 0; (parameter = get(program, i)); i++) {
		size_t name = strnlen(parameter->name, MAX_NAME_COLUMN);
		size_t shape = tsr_shape_format(parameter->shape, NULL, 0);

		name_width = name > name_width ? name : name_width;
		shape_width = shape > shape_width ? shape : shape_width;
	}
	printf("\n%s:%s\n", results ? "Results" : "Arguments", shape_width ? "" : " none");
	for (size_t i = 0; (parameter = get(program, i)); i++) {
		uint64_t size = tsr_shape_size(parameter->shape);

		printf("%5zu  %-*s  %-*s  %9s", i, (int)name_width, parameter->name,
		       (int)shape_width, SHAPE_TEXT(parameter->shape), SIZE_TEXT(size));
		if (parameter->alias >= 0)
			printf("  shares memory with %s %" PRId64, results ? "argument" : "result",
			       parameter->alias);
		putchar('\n');
		total += results && parameter->alias >= 0 ? 0 : size;
	}
	return total;
}

static void print_channels(const struct tsr_program *program)
{
	static const char *const kinds[] = {
		[TSR_CHANNEL_INFEED] = "infeed",
		[TSR_CHANNEL_OUTFEED] = "outfeed",
		[TSR_CHANNEL_SEND] = "send",
		[TSR_CHANNEL_RECV] = "recv",
	};
	const struct tsr_channel_info *channel;

	for (size_t i = 0; (channel = tsr_program_channel(program, i)); i++) {
		printf("%s  %s", i ? "" : "\nChannels:\n", kinds[channel->kind]);
		if (channel->kind == TSR_CHANNEL_SEND || channel->kind == TSR_CHANNEL_RECV)
			printf(" %" PRId64, channel->id);
		printf(" (");
		for (size_t t = 0; t < channel->tensor_count; t++)
			printf("%s%s", t ? ", " : "", SHAPE_TEXT(channel->shapes[t]));
		puts(")");
	}
}

static void print_memory(const struct tsr_program_info *info, uint64_t args, uint64_t results)
{
	const struct {
		const char *name;
		uint64_t size;
	} parts[] = {
		{ "arguments", args },
		{ "results", results },
		{ "constants", info->constant_size },
		{ "scratch", info->scratch_size },
		{ "code", info->code_size },
	};
	uint64_t total = 0;

	puts("\nDevice memory:");
	for (size_t i = 0; i < COUNT(parts); i++) {
		printf("  %-10s %9s\n", parts[i].name, SIZE_TEXT(parts[i].size));
		total += parts[i].size;
	}
	printf("  %-10s %9s\n", "total", SIZE_TEXT(total));
}

static struct tsr_error *print_text(const struct tsr_program *program, size_t index, text_fn *get,
				    const char *prefix)
{
	size_t size = get(program, index, NULL, 0) + 1;
	char *text = malloc(size);

	if (!text)
		return fault_no_memory();
	if (get(program, index, text, size))
		printf("%s%s", prefix, text);
	free(text);
	return NULL;
}

static struct tsr_error *print_program(const struct tsr_program *program)
{
	const struct tsr_program_info *info = tsr_program_info(program);
	uint64_t args, results;

	printf("Program %s\n", info->name);
	if (info->replicas * info->partitions > 1)
		printf("For %zu replica%s of %zu partition%s. What follows is for each of those devices.\n",
		       info->replicas, plural(info->replicas), info->partitions,
		       plural(info->partitions));
	args = print_parameters(program, false);
	results = print_parameters(program, true);
	print_channels(program);
	print_memory(info, args, results);
	printf("\nInstructions:%s\n", info->instruction_count ? "" : " none");
	for (size_t i = 0; i < info->instruction_count; i++) {
		printf("%5zu", i);
		TRY(print_text(program, i, tsr_program_instruction_text, "  "));
		TRY(print_text(program, i, tsr_program_instruction_location, "  at "));
		putchar('\n');
	}
	return NULL;
}

static struct tsr_error *inspect(const struct settings *settings)
{
	struct tsr_program *program;
	struct tsr_error *error;

	TRY(compile_program(settings, &program));
	error = print_program(program);
	tsr_program_release(program);
	return error;
}

const struct command inspect_command = {
	.name = "inspect",
	.operand = "PROGRAM",
	.synopsis = "[OPTION]...",
	.summary = "show a program's signature, layouts, memory and instructions",
	.description = "Describes a .tsr file, or what StableHLO text or bytecode compiles to.\n"
		       "A shape that is shown without a layout is row-major.\n",
	.examples = "  tessera inspect model.tsr\n"
		    "  tessera inspect model.mlir --function predict\n",
	.options = TAKES_COMPILE_OPTIONS,
	.run = inspect,
};
