// SPDX-License-Identifier: MIT
/* The public ways to get a program: by compiling a source, or by loading a .tsr file. */
#include <inttypes.h>
#include <string.h>

#include "compiler/program/cache.h"
#include "compiler/program/pipeline.h"
#include "files/input.h"
#include "trace/trace.h"

#define KNOWN_FLAGS (TSR_COMPILE_NO_OPTIMIZE | TSR_COMPILE_NO_CACHE | TSR_COMPILE_CHOOSE_LAYOUTS)

static struct tsr_error *read_options(struct tsr_compile_options *ours,
				      const struct tsr_compile_options *theirs, const char *name)
{
	*ours = (struct tsr_compile_options){ 0 };
	TSR_TRY(tsr_options_copy(ours, sizeof(*ours), theirs, "tsr_compile_options"));
	if (ours->flags & ~(uint64_t)KNOWN_FLAGS)
		return tsr_error_create(TSR_UNSUPPORTED,
					"this release does not know the compile flags %#" PRIx64,
					ours->flags & ~(uint64_t)KNOWN_FLAGS);
	if ((ours->arg_layout_count && !ours->arg_layouts) ||
	    (ours->result_layout_count && !ours->result_layouts))
		return tsr_error_create(
			TSR_INVALID,
			"tsr_compile_options has a count of layouts, and no list of them");
	if (ours->replicas > TSR_MAX_PARTICIPANTS || ours->partitions > TSR_MAX_PARTICIPANTS)
		return tsr_error_create(
			TSR_LIMIT,
			"%zu replicas or %zu partitions are past the limit of %d devices",
			ours->replicas, ours->partitions, TSR_MAX_PARTICIPANTS);
	if (!ours->source_name)
		ours->source_name = name;
	return NULL;
}

static struct tsr_error *decode_file(const struct tsr_bytes *file, struct tsr_program **program)
{
	struct tsr_image image;
	struct tsr_error *error = tsr_image_read(&image, file);

	if (!error)
		return tsr_program_decode(&image, program);
	tsr_image_release(&image);
	return error;
}

static struct tsr_error *recompile_file(const struct tsr_bytes *file,
					const struct tsr_compile_options *options,
					struct tsr_program **program)
{
	struct tsr_program *old = NULL;
	struct tsr_error *error = decode_file(file, &old);

	if (!error)
		error = tsr_error_wrap(tsr_pipeline_recompile(old, options, program),
				       "compiling it again for this release");
	tsr_program_release(old);
	return error;
}

static bool any_stated(const char *const *layouts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (layouts[i])
			return true;
	return false;
}

static struct tsr_error *check_options(const struct tsr_program *program,
				       const struct tsr_compile_options *options)
{
	if (options->function && strcmp(options->function, program->store->function) != 0)
		return tsr_error_create(
			TSR_INVALID,
			"it was compiled for the function \"%s\": compile the source to get \"%s\"",
			program->store->function, options->function);
	if ((options->replicas && options->replicas != program->info.replicas) ||
	    (options->partitions && options->partitions != program->info.partitions))
		return tsr_error_create(
			TSR_INVALID,
			"it was compiled with replicas = %zu and partitions = %zu: compile the source to get other counts",
			program->info.replicas, program->info.partitions);
	if (any_stated(options->arg_layouts, options->arg_layout_count) ||
	    any_stated(options->result_layouts, options->result_layout_count))
		return tsr_error_create(
			TSR_INVALID,
			"its layouts were fixed when it was compiled: compile the source to state others");
	return NULL;
}

static struct tsr_error *load_file(const struct tsr_bytes *file,
				   const struct tsr_compile_options *options,
				   struct tsr_program **program)
{
	struct tsr_program *loaded = NULL;
	struct tsr_error *error;

	TSR_TRY(decode_file(file, &loaded));
	error = check_options(loaded, options);
	if (!error && loaded->code) {
		*program = loaded;
		return NULL;
	}
	tsr_program_release(loaded);
	return error ? error : tsr_cache_build(recompile_file, file, options, program);
}

static struct tsr_error *get_program(const struct tsr_bytes *input,
				     const struct tsr_compile_options *options,
				     struct tsr_program **program)
{
	TSR_TRACE_SPAN("compile");

	if (tsr_image_recognize(input))
		return tsr_error_wrap(load_file(input, options, program), "%s",
				      options->source_name);
	return tsr_cache_build(tsr_pipeline_compile, input, options, program);
}

struct tsr_error *tsr_program_compile(const void *data, size_t size,
				      const struct tsr_compile_options *options,
				      struct tsr_program **program)
{
	struct tsr_compile_options ours;

	if (!program || (size && !data))
		return tsr_error_create(
			TSR_INVALID,
			"tsr_program_compile() needs the source, and a place for the program");
	*program = NULL;
	TSR_TRY(tsr_trace_start());
	TSR_TRY(read_options(&ours, options, "program"));
	return get_program(&(struct tsr_bytes){ data ? data : "", size, false }, &ours, program);
}

struct tsr_error *tsr_program_open(const char *path, const struct tsr_compile_options *options,
				   struct tsr_program **program)
{
	struct tsr_compile_options ours;
	struct tsr_error *error;
	struct tsr_input input;
	struct tsr_bytes bytes;

	if (!program || !path)
		return tsr_error_create(
			TSR_INVALID,
			"tsr_program_open() needs a path, and a place for the program");
	*program = NULL;
	TSR_TRY(tsr_trace_start());
	TSR_TRY(read_options(&ours, options, path));
	TSR_TRY(tsr_input_open(&input, path));
	bytes = tsr_bytes_of_input(&input);
	error = get_program(&bytes, &ours, program);
	tsr_input_close(&input);
	return error;
}
