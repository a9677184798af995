// SPDX-License-Identifier: MIT
/* tessera compile. */
#include "compile.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "fault.h"
#include "outputs.h"
#include "watchdog.h"

struct trace {
	bool timing;
	uint64_t total_ns;
};

/* Times are comments, so that what is printed after one pass can be compiled again. */
static void after_pass(void *context, const char *pass, uint64_t nanoseconds, const char *text)
{
	struct trace *trace = context;

	trace->total_ns += nanoseconds;
	if (trace->timing || text)
		printf("// %-20s %10.3f ms\n", pass, (double)nanoseconds / 1e6);
	if (text)
		printf("%s%s", text, *text && text[strlen(text) - 1] != '\n' ? "\n" : "");
}

struct tsr_error *compile_program(const struct settings *settings, struct tsr_program **program)
{
	struct trace trace = { .timing = settings->time_passes };
	struct tsr_compile_options options = {
		.size = sizeof(options),
		.flags = settings->no_optimize ? TSR_COMPILE_NO_OPTIMIZE : 0,
		.function = settings->function,
		.replicas = settings->replicas,
		.partitions = settings->partitions,
		.arg_layouts = settings->arg_layouts.items,
		.arg_layout_count = settings->arg_layouts.count,
		.result_layouts = settings->result_layouts.items,
		.result_layout_count = settings->result_layouts.count,
		.after_pass = settings->time_passes || settings->print_after ? after_pass : NULL,
		.context = &trace,
		.print_after = settings->print_after,
	};

	watchdog_phase("reading and compiling the program");
	TRY(tsr_program_open(settings->operand, &options, program));
	if (trace.timing)
		after_pass(&trace, "total", trace.total_ns, NULL);
	return NULL;
}

static const char *check(const struct settings *settings)
{
	struct stat source, output;

	if (!settings->output)
		return settings->print_after || settings->time_passes ? NULL :
									"compile needs -o FILE.tsr";
	if (stat(settings->operand, &source) == 0 && stat(settings->output, &output) == 0 &&
	    S_ISREG(source.st_mode) && source.st_dev == output.st_dev &&
	    source.st_ino == output.st_ino)
		return "-o names the program itself, which would be lost: choose another file";
	return NULL;
}

static struct tsr_error *compile(const struct settings *settings)
{
	struct tsr_error *error = NULL;
	struct tsr_program *program;

	TRY(watchdog_start(0));
	TRY(compile_program(settings, &program));
	if (settings->output) {
		watchdog_phase("saving the program");
		outputs_lock();
		error = tsr_program_save(program, settings->output);
		outputs_unlock();
	}
	tsr_program_release(program);
	return error;
}

const struct command compile_command = {
	.name = "compile",
	.operand = "PROGRAM",
	.synopsis = "-o FILE.tsr [OPTION]...",
	.summary = "compile a program to a .tsr file, or show the compiler at work",
	.description =
		"Compiles StableHLO text or VHLO bytecode to a file that runs on any device.\n"
		"With --print-after or --time-passes, -o may be left out.\n",
	.examples = "  tessera compile model.mlir -o model.tsr\n"
		    "  tessera compile step.mlir --replicas 4 -o step.tsr\n"
		    "  tessera compile model.mlir --print-after all --time-passes\n",
	.options = TAKES(OUTPUT) | TAKES(PRINT_AFTER) | TAKES(TIME_PASSES) | TAKES_COMPILE_OPTIONS,
	.check = check,
	.run = compile,
};
