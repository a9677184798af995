// SPDX-License-Identifier: MIT
/* A module's lifetime: its arenas, and the errors that unwind out of work on it. */
#include <limits.h>
#include <setjmp.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/ir/ir.h"

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

/* ASan sees an overrun only if each allocation has a block of its own. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define SHARED_UP_TO 0
#else
#define SHARED_UP_TO 8192
#endif
#define BLOCK_SIZE 65536
#define ALIGNMENT alignof(max_align_t)

struct block {
	struct block *next;
	alignas(max_align_t) char bytes[];
};

struct arena {
	struct block *blocks;
	char *free;
	size_t left;
};

struct tsr_module_state {
	struct arena lasting, scratch;
	jmp_buf *handler; /* of the innermost tsr_module_try() */
	struct tsr_error *raised;
};

static void *add_block(struct tsr_module *module, struct arena *arena, size_t size)
{
	struct block *block = calloc(1, sizeof(*block) + size);

	if (!block)
		tsr_raise(module, tsr_error_no_memory());
	block->next = arena->blocks;
	arena->blocks = block;
	return block->bytes;
}

static void *take(struct tsr_module *module, struct arena *arena, size_t count, size_t each)
{
	size_t size;
	void *memory;

	if (__builtin_mul_overflow(count, each, &size) || size > PTRDIFF_MAX / 2)
		tsr_raise(module, tsr_error_no_memory());
	if (size > SHARED_UP_TO)
		return add_block(module, arena, size);

	size = (size + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
	if (!arena->free || size > arena->left) {
		arena->free = add_block(module, arena, BLOCK_SIZE);
		arena->left = BLOCK_SIZE;
	}
	memory = arena->free;
	arena->free += size;
	arena->left -= size;
	return memory;
}

static void release(struct arena *arena)
{
	for (struct block *block = arena->blocks, *next; block; block = next) {
		next = block->next;
		free(block);
	}
	*arena = (struct arena){ 0 };
}

void *tsr_alloc(struct tsr_module *module, size_t count, size_t size)
{
	return take(module, &module->state->lasting, count, size);
}

void *tsr_scratch(struct tsr_module *module, size_t count, size_t size)
{
	return take(module, &module->state->scratch, count, size);
}

/* The capacity is implied: the least power of two, from 4, that holds @count. */
void *tsr_scratch_grow(struct tsr_module *module, void *items, int count, size_t size)
{
	void *larger;

	if (items && (count < 4 || (count & (count - 1))))
		return items;
	if (count > INT_MAX / 4)
		tsr_raise_at(module, &module->cursor, TSR_LIMIT, "a list has over %d items", count);
	larger = tsr_scratch(module, count ? 2 * (size_t)count : 4, size);
	return items ? memcpy(larger, items, count * size) : larger;
}

char *tsr_alloc_string(struct tsr_module *module, const char *text, size_t length)
{
	return memcpy(tsr_alloc(module, length + 1, 1), text, length);
}

struct tsr_error *tsr_module_create(const char *file, struct tsr_module **module)
{
	size_t size = strlen(file) + 1;
	struct {
		struct tsr_module module;
		struct tsr_module_state state;
		char file[];
	} *all = calloc(1, sizeof(*all) + size);

	if (!all)
		return tsr_error_no_memory();
	all->module = (struct tsr_module){
		.file = memcpy(all->file, file, size),
		.replicas = 1,
		.partitions = 1,
		.types.lasting = true,
		.symbols.lasting = true,
		.state = &all->state,
	};
	*module = &all->module;
	return NULL;
}

void tsr_module_destroy(struct tsr_module *module)
{
	if (!module)
		return;
	release(&module->state->lasting);
	release(&module->state->scratch);
	free(module);
}

struct tsr_error *tsr_module_try(struct tsr_module *module,
				 void (*body)(struct tsr_module *module, void *context),
				 void *context)
{
	struct tsr_module_state *const state = module->state;
	jmp_buf *const outer = state->handler;
	struct tsr_error *error;
	jmp_buf handler;

	state->handler = &handler;
	if (!setjmp(handler))
		body(module, context);
	state->handler = outer;
	if (!outer)
		release(&state->scratch);
	error = state->raised;
	state->raised = NULL;
	return error;
}

void tsr_raise(struct tsr_module *module, struct tsr_error *error)
{
	module->state->raised = error;
	longjmp(*module->state->handler, 1);
}

static void format_origin(char *text, size_t size, const struct tsr_origin *origin)
{
	if (origin && origin->file)
		snprintf(text, size, " (from %.400s:%u:%u)", origin->file, origin->line,
			 origin->column);
	else if (origin && origin->name)
		snprintf(text, size, " (from %.400s)", origin->name);
}

struct tsr_error *tsr_error_at(const struct tsr_module *module, const struct tsr_location *where,
			       enum tsr_code code, const char *format, ...)
{
	char place[32] = "", message[1024], origin[448] = "";
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);

	if (where && where->line)
		snprintf(place, sizeof(place), ":%u:%u", where->line, where->column);
	else if (where && where->column)
		snprintf(place, sizeof(place), ": byte %u", where->column);
	format_origin(origin, sizeof(origin), where ? where->origin : NULL);
	return tsr_error_create(code, "%s%s: %s%s", module->file, place, message, origin);
}
