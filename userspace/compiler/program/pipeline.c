// SPDX-License-Identifier: MIT
/* The order of all the passes, and the reports on them that a caller may ask for. */
#include "compiler/program/pipeline.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "compiler/ir/print.h"
#include "compiler/lower/lower.h"
#include "compiler/lower/placement.h"
#include "compiler/passes/passes.h"
#include "compiler/plan/passes.h"
#include "compiler/plan/print.h"
#include "compiler/program/encode.h"
#include "compiler/read/read.h"

struct pipeline {
	const struct tsr_compile_options *options;
	const struct tsr_program *previous;
	bool optimize;
	uint64_t lap_start;

	struct tsr_bytes source;
	struct tsr_module *module;
	struct tsr_signature signature;
	struct tsr_plan plan;
	struct tsr_emitted code;
	struct tsr_encoder encoder;
	struct tsr_image image;
};

typedef struct tsr_error *print_fn(struct pipeline *p, FILE *out);

struct back_pass {
	const char *name;
	bool optional;
	void (*run)(struct pipeline *p);
	void (*run_on_plan)(struct tsr_plan *plan); /* instead */
	print_fn *print;
};

uint64_t tsr_pipeline_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static struct tsr_error *print_module(struct pipeline *p, FILE *out)
{
	return tsr_module_print(p->module, NULL, out);
}

static struct tsr_error *print_plan(struct pipeline *p, FILE *out)
{
	tsr_plan_print(&p->plan, out);
	return NULL;
}

static void print_boundaries(FILE *out, const char *word, const struct tsr_boundary *list,
			     int count)
{
	for (int i = 0; i < count; i++)
		fprintf(out, "%s %d: %s%s\n", word, i, TSR_SHAPE_TEXT(&list[i].shape),
			list[i].open ? ", unless its producer has another layout" : "");
}

static struct tsr_error *print_signature(struct pipeline *p, FILE *out)
{
	const struct tsr_signature *signature = &p->signature;

	print_boundaries(out, "argument", signature->args, signature->arg_count);
	print_boundaries(out, "result", signature->results, signature->result_count);
	for (int i = 0; i < signature->channel_count; i++) {
		fprintf(out, "channel %d:\n", i);
		print_boundaries(out, "  tensor", signature->channels[i]->tensors,
				 signature->channels[i]->tensor_count);
	}
	return NULL;
}

static void assign_layouts(struct pipeline *p)
{
	tsr_signature_assign(&p->signature, p->module, p->options, p->previous);
}

static void lower(struct pipeline *p)
{
	tsr_lower(&p->plan, p->module, &p->signature, p->optimize);
}

static void allocate(struct pipeline *p)
{
	tsr_plan_allocate(&p->plan, p->optimize);
}

static void emit(struct pipeline *p)
{
	tsr_emit(&p->code, &p->plan, &p->signature);
	tsr_encode_program(&p->encoder, &p->signature, &p->code);
	if (tsr_encode_finish(&p->encoder))
		p->image.module = p->module;
}

static const struct back_pass back_passes[] = {
	{ "layout", false, assign_layouts, NULL, print_signature },
	{ "lower", false, lower, NULL, print_plan },
	{ "placement", true, NULL, tsr_place_factors, print_plan },
	{ "sweep", false, NULL, tsr_plan_sweep, print_plan },
	{ "fuse", true, NULL, tsr_plan_fuse, print_plan },
	{ "recompute", true, NULL, tsr_plan_recompute, print_plan },
	{ "splice", true, NULL, tsr_plan_splice, print_plan },
	{ "siblings", true, NULL, tsr_plan_gather_siblings, print_plan },
	{ "unroll", true, NULL, tsr_plan_unroll, print_plan },
	{ "rows", true, NULL, tsr_plan_copy_rows, print_plan },
	{ "arrange", false, NULL, tsr_plan_arrange, print_plan },
	{ "coalesce", true, NULL, tsr_plan_coalesce, print_plan },
	{ "allocate", false, allocate, NULL, print_plan },
	{ "emit", false, emit, NULL, print_plan },
};

#define BACK_PASS_COUNT (sizeof(back_passes) / sizeof(*back_passes))

static const char *pass_name(size_t index)
{
	if (index == 0)
		return "read";
	if (index <= tsr_front_pass_count)
		return tsr_front_passes[index - 1].name;
	index -= tsr_front_pass_count + 1;
	return index < BACK_PASS_COUNT ? back_passes[index].name : NULL;
}

static struct tsr_error *check_pass_name(const char *name)
{
	char known[512] = "all";

	if (!name || !strcmp(name, "all"))
		return NULL;
	for (size_t i = 0; pass_name(i); i++) {
		size_t length = strlen(known), first = 0;

		if (!strcmp(name, pass_name(i)))
			return NULL;
		while (strcmp(pass_name(first), pass_name(i)) != 0)
			first++;
		if (first == i)
			snprintf(known + length, sizeof(known) - length, ", %s", pass_name(i));
	}
	return tsr_error_create(TSR_INVALID, "there is no pass named \"%s\": choose from %s", name,
				known);
}

static struct tsr_error *print_to_text(struct pipeline *p, print_fn *print, char **text)
{
	struct tsr_error *error;
	size_t size;
	FILE *out = open_memstream(text, &size);
	bool failed;

	if (!out)
		return tsr_error_no_memory();
	error = print(p, out);
	failed = ferror(out);
	failed |= fclose(out) != 0;
	return !error && failed ? tsr_error_no_memory() : error;
}

static struct tsr_error *report(struct pipeline *p, const char *pass, print_fn *print)
{
	const struct tsr_compile_options *options = p->options;
	struct tsr_error *error = NULL;
	uint64_t elapsed;
	char *text = NULL;

	if (!options->after_pass)
		return NULL;
	elapsed = tsr_pipeline_clock() - p->lap_start;
	if (options->print_after &&
	    (!strcmp(options->print_after, "all") || !strcmp(options->print_after, pass)))
		error = print_to_text(p, print, &text);
	if (!error)
		options->after_pass(options->context, pass, elapsed, text);
	free(text);
	p->lap_start = tsr_pipeline_clock();
	return error;
}

static void run_back_passes(struct tsr_module *module, void *context)
{
	struct pipeline *p = context;

	for (size_t i = 0; i < BACK_PASS_COUNT; i++) {
		const struct back_pass *pass = &back_passes[i];
		struct tsr_error *error;

		if (pass->optional && !p->optimize)
			continue;
		if (pass->run)
			pass->run(p);
		else
			pass->run_on_plan(&p->plan);
		error = report(p, pass->name, pass->print);
		if (error)
			tsr_raise(module, error);
	}
}

static void keep_source(struct tsr_module *module, void *context)
{
	struct pipeline *p = context;

	tsr_encode_source(&p->encoder, &p->source, p->options->flags);
}

static const void *find_blob(void *context, uint64_t number, size_t *size)
{
	const struct tsr_image *image = context;

	if (number >= image->blob_count)
		return NULL;
	*size = image->blobs[number].size;
	return image->blobs[number].data;
}

static struct tsr_error *run_passes(struct pipeline *p)
{
	const struct tsr_source source = {
		.file = p->options->source_name,
		.data = p->source.data,
		.size = p->source.size,
		.mapped = p->source.mapped,
		.entry = p->options->function,
		.find_blob = p->previous ? find_blob : NULL,
		.context = p->previous ? &p->previous->store->image : NULL,
	};

	TSR_TRY(check_pass_name(p->options->print_after));
	TSR_TRY(tsr_module_read(&source, &p->module));
	if (p->options->replicas)
		p->module->replicas = (int)p->options->replicas;
	if (p->options->partitions)
		p->module->partitions = (int)p->options->partitions;
	p->encoder.module = p->module;
	TSR_TRY(tsr_module_try(p->module, keep_source, p));
	TSR_TRY(report(p, pass_name(0), print_module));
	for (size_t i = 0; i < tsr_front_pass_count; i++) {
		const struct tsr_pass *pass = &tsr_front_passes[i];

		if (pass->optional && !p->optimize)
			continue;
		TSR_TRY(tsr_pass_run(pass, p->module));
		TSR_TRY(report(p, pass->name, print_module));
	}
	return tsr_module_try(p->module, run_back_passes, p);
}

static struct tsr_error *run(struct pipeline *p, struct tsr_program **program)
{
	struct tsr_error *error;

	p->optimize = !(p->options->flags & TSR_COMPILE_NO_OPTIMIZE);
	p->lap_start = tsr_pipeline_clock();
	p->encoder.image = &p->image;
	error = run_passes(p);
	if (!p->image.module)
		tsr_module_destroy(p->module);
	if (!error)
		return tsr_program_decode(&p->image, program);
	tsr_image_release(&p->image);
	return error;
}

struct tsr_error *tsr_pipeline_compile(const struct tsr_bytes *source,
				       const struct tsr_compile_options *options,
				       struct tsr_program **program)
{
	return run(&(struct pipeline){ .options = options,
				       .source = *source,
				       .encoder.input = *source },
		   program);
}

struct tsr_error *tsr_pipeline_recompile(const struct tsr_program *old,
					 const struct tsr_compile_options *options,
					 struct tsr_program **program)
{
	const struct tsr_program_store *store = old->store;
	const struct tsr_section *source = &store->image.sections[TSR_SECTION_SOURCE];
	const struct tsr_compile_options stored = {
		.flags = store->flags & TSR_COMPILE_NO_OPTIMIZE,
		.source_name = store->source_name,
		.function = store->function,
		.replicas = old->info.replicas,
		.partitions = old->info.partitions,
		.after_pass = options->after_pass,
		.context = options->context,
		.print_after = options->print_after,
	};
	struct pipeline p = {
		.options = &stored,
		.previous = old,
		.source = { source->data, source->size, false },
		.encoder.input = store->image.file,
		.encoder.source_has_blobs = store->image.blob_count,
	};

	return run(&p, program);
}
