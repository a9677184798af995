// SPDX-License-Identifier: MIT
/* Telling what kind of file a program is, reading it, and choosing its entry. */
#include "compiler/read/read.h"

#include <locale.h>
#include <stdio.h>

#include "compiler/ir/check.h"
#include "compiler/read/bytecode.h"
#include "compiler/read/exported.h"
#include "compiler/read/text.h"

static bool starts_with(const struct tsr_source *source, const char *magic)
{
	return source->size >= strlen(magic) && !memcmp(source->data, magic, strlen(magic));
}

/* The names of the public functions, or as many as fit. */
static void list_public(const struct tsr_module *module, char *text, size_t size)
{
	size_t length = 0;

	for (const struct tsr_function *f = module->functions; f && length < size; f = f->next)
		if (f->is_public)
			length += snprintf(text + length, size - length, "%s%s", length ? ", " : "",
					   f->name);
}

static struct tsr_function *only_public(const struct tsr_module *module)
{
	struct tsr_function *found = NULL;

	for (struct tsr_function *f = module->functions; f; f = f->next) {
		if (f->is_public && found)
			return NULL;
		if (f->is_public)
			found = f;
	}
	return found;
}

static void choose_entry(struct tsr_module *module, const char *name)
{
	char choices[512] = "";

	module->entry = tsr_function_find(module, name ? name : "main");
	if (module->entry && module->entry->is_public)
		return;
	module->entry = name ? NULL : only_public(module);
	if (module->entry)
		return;
	list_public(module, choices, sizeof(choices));
	if (!*choices)
		tsr_raise_at(module, NULL, TSR_INVALID,
			     "the program has no public function to run");
	tsr_raise_at(module, NULL, TSR_NOT_FOUND,
		     "there is no public function named %s; choose one of: %s",
		     name ? name : "main", choices);
}

static void read_source(struct tsr_module *module, void *context)
{
	const struct tsr_source *source = context;
	struct tsr_span bytecode = { source->data, source->size };

	if (!source->size)
		tsr_raise_at(module, NULL, TSR_INVALID, "the file is empty");
	if (starts_with(source, "\xff\xfe") || starts_with(source, "\xfe\xff"))
		tsr_raise_at(module, NULL, TSR_INVALID, "the file is in UTF-16; save it as UTF-8");
	if (starts_with(source, "HloModule"))
		tsr_raise_at(
			module, NULL, TSR_UNSUPPORTED,
			"this is XLA's HLO; save StableHLO, as jax.jit(f).lower(x).as_text() gives it");
	if (!starts_with(source, TSR_BYTECODE_MAGIC))
		bytecode = tsr_exported_bytecode(bytecode);
	if (bytecode.length)
		tsr_bytecode_read(module, bytecode.at, bytecode.length);
	else
		tsr_text_read(module, source);
	choose_entry(module, source->entry);
}

struct tsr_error *tsr_module_read(const struct tsr_source *source, struct tsr_module **module)
{
	locale_t plain, callers;
	struct tsr_error *error;

	TSR_TRY(tsr_module_create(source->file ? source->file : "program", module));
	plain = newlocale(LC_ALL_MASK, "C", NULL);
	if (plain) {
		/* The caller's locale may want a comma for the decimal point. */
		callers = uselocale(plain);
		error = tsr_module_try(*module, read_source, (void *)source);
		uselocale(callers);
		freelocale(plain);
	} else {
		error = tsr_error_no_memory();
	}
	if (!error)
		error = tsr_module_check(*module);
	if (error) {
		tsr_module_destroy(*module);
		*module = NULL;
	}
	return error;
}
