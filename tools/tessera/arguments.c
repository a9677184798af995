// SPDX-License-Identifier: MIT
/* Matching tensors to arguments: first by name, and then the rest in order. */
#include "arguments.h"

#include <stdio.h>
#include <stdlib.h>

#include "fault.h"
#include "view.h"

struct binding {
	const struct tsr_program *program;
	const struct sources *sources;
	const struct cuts *splits;
	struct grid grid;
	size_t count;
	struct source *args; /* one for each argument; its file is NULL until it is bound */
	bool *named; /* one for each file: whether it was bound by name */
	size_t next; /* all arguments before this one are bound */
};

/* "argument 2", and its name if the source gave it one. */
#define ARGUMENT_TEXT(b, index) describe(b, index, TEXT_ROOM)

static const char *describe(const struct binding *b, size_t index, char text[TEXT_SIZE])
{
	const char *name = tsr_program_arg(b->program, index)->name;

	snprintf(text, TEXT_SIZE, "arg%zu", index);
	if (strcmp(name, text) == 0)
		snprintf(text, TEXT_SIZE, "argument %zu", index);
	else
		snprintf(text, TEXT_SIZE, "argument %zu (%.200s)", index, name);
	return text;
}

static int64_t find_by_name(const struct binding *b, const struct tsr_file *file, size_t arg)
{
	int64_t index = tsr_file_find(file, tsr_program_arg(b->program, arg)->name);
	char position[32];

	snprintf(position, sizeof(position), "arg%zu", arg);
	return index >= 0 ? index : tsr_file_find(file, position);
}

static struct tsr_error *bind_by_name(struct binding *b, size_t number)
{
	struct tsr_file *file = b->sources->files[number];
	const char *path = b->sources->paths->items[number];

	for (size_t arg = 0; arg < b->count && tsr_file_name(file, 0); arg++) {
		int64_t index = find_by_name(b, file, arg);

		if (index < 0)
			continue;
		if (b->args[arg].file)
			return tsr_error_create(TSR_INVALID,
						"%s is in both %s and %s: give it only once",
						ARGUMENT_TEXT(b, arg), b->args[arg].path, path);
		b->args[arg] = (struct source){ file, path, index };
		b->named[number] = true;
	}
	return NULL;
}

static void skip_bound(struct binding *b)
{
	while (b->next < b->count && b->args[b->next].file)
		b->next++;
}

static struct tsr_error *bind_in_order(struct binding *b, size_t number)
{
	const struct tsr_file *file = b->sources->files[number];

	for (size_t n = 0; n < tsr_file_count(file); n++) {
		struct source source = sources_nth(b->sources, number, n);

		skip_bound(b);
		if (b->next == b->count)
			return tsr_error_create(
				TSR_INVALID,
				"the program takes %zu argument%s, so %s is one too many", b->count,
				plural(b->count), source.path);
		if (n == 0 && !sources_is_positional(file))
			return tsr_error_create(
				TSR_INVALID,
				"no tensor in %s has the name of an argument: it has \"%.200s\", for one, and the program wants \"%.200s\" (tessera inspect lists them all)",
				source.path, tsr_file_name(file, 0),
				tsr_program_arg(b->program, b->next)->name);
		b->args[b->next] = source;
	}
	return NULL;
}

static struct tsr_error *read_argument(const struct binding *b, size_t arg, struct argument *got)
{
	struct tsr_tensor wanted = view_of(tsr_program_arg(b->program, arg)->shape, NULL);
	const struct source *source = &b->args[arg];
	struct tsr_error *error, *misfit;

	if (!source->file)
		return tsr_error_create(
			TSR_INVALID,
			"%s, of type %s, is missing: the program takes %zu argument%s, so add an --arg",
			ARGUMENT_TEXT(b, arg), TYPE_TEXT(&wanted), b->count, plural(b->count));
	error = tsr_file_tensor(source->file, source->index, wanted.type, &got->whole);
	if (error)
		return fault_explain(error, "%s must be %s", ARGUMENT_TEXT(b, arg),
				     TYPE_TEXT(&wanted));
	got->cut = cut_at(b->splits, arg);
	misfit = cut_fit(&got->cut, b->grid, &wanted, &got->whole, "split-arg");
	if (misfit)
		error = tsr_error_create(TSR_INVALID, "%s must be %s, but %s holds %s",
					 ARGUMENT_TEXT(b, arg), tsr_error_message(misfit),
					 SOURCE_TEXT(source), TYPE_TEXT(&got->whole));
	tsr_error_destroy(misfit);
	return error;
}

static struct tsr_error *bind(struct binding *b, struct argument *arguments)
{
	TRY(cuts_check(b->splits, "split-arg", b->count, "argument"));
	for (size_t i = 0; i < b->sources->paths->count; i++)
		TRY(bind_by_name(b, i));
	for (size_t i = 0; i < b->sources->paths->count; i++) {
		if (!b->named[i])
			TRY(bind_in_order(b, i));
	}
	for (size_t arg = 0; arg < b->count; arg++)
		TRY(read_argument(b, arg, &arguments[arg]));
	return NULL;
}

struct tsr_error *arguments_bind(const struct tsr_program *program, const struct sources *sources,
				 const struct cuts *splits, struct grid grid,
				 struct argument *arguments)
{
	size_t count = tsr_program_info(program)->arg_count;
	struct source *args = calloc(count + 1, sizeof(*args));
	bool *named = calloc(sources->paths->count + 1, sizeof(*named));
	struct binding b = { program, sources, splits, grid, count, args, named, 0 };
	struct tsr_error *error = args && named ? bind(&b, arguments) : fault_no_memory();

	free(named);
	free(args);
	return error;
}
