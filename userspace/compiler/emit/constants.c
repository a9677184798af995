// SPDX-License-Identifier: MIT
/* The layout of the constants' binding. */
#include "compiler/emit/constants.h"

#include <string.h>

struct placement {
	struct tsr_module *module;
	bool *seen; /* by array */
	struct tsr_table by_data;
	int count;
	struct tsr_array **arrays; /* in order of first use */
};

static bool is_same_constant(const void *item, const void *key)
{
	const struct tsr_array *a = item, *b = key;

	return a->data == b->data && a->size == b->size;
}

static void collect(void *context, struct tsr_step *step, const struct tsr_view *view,
		    enum tsr_access access)
{
	struct tsr_array *array = view->array;
	struct placement *p = context;
	uint64_t hash;

	if (array->kind != TSR_ARRAY_CONSTANT || p->seen[array->id])
		return;
	p->seen[array->id] = true;
	hash = tsr_hash(&array->data, sizeof(array->data), 0);
	array->host = tsr_table_find(&p->by_data, hash, is_same_constant, array);
	if (array->host)
		return;
	tsr_table_add(p->module, &p->by_data, hash, array);
	*TSR_PUSH(p->module, p->arrays, p->count) = array;
}

static void place(struct tsr_constants *constants, struct tsr_array *array, uint32_t binding)
{
	uint64_t align =
		array->size < TSR_ISA_BINDING_ALIGN ? sizeof(uint64_t) : TSR_ISA_BINDING_ALIGN;

	array->binding = binding;
	array->offset = (constants->size + align - 1) & ~(align - 1);
	constants->size = array->offset + array->size;
}

void tsr_place_constants(struct tsr_constants *constants, struct tsr_plan *plan, uint32_t binding)
{
	struct tsr_module *module = plan->module;
	struct placement p = {
		module, TSR_SCRATCH(module, bool, plan->array_count), { 0 }, 0, NULL
	};
	char *pool;

	*constants = (struct tsr_constants){ 0 };
	tsr_for_each_step(step, plan)
		tsr_step_visit(step, collect, &p);
	for (int i = 0; i < p.count; i++)
		if (p.arrays[i]->size < TSR_LARGE_CONSTANT)
			place(constants, p.arrays[i], binding);

	pool = TSR_SCRATCH(module, char, constants->size);
	constants->pool = (struct tsr_constant_piece){ 0, constants->size, pool };
	for (int i = 0; i < p.count; i++) {
		struct tsr_array *array = p.arrays[i];

		if (array->size < TSR_LARGE_CONSTANT) {
			memcpy(pool + array->offset, array->data, array->size);
			continue;
		}
		place(constants, array, binding);
		*TSR_PUSH(module, constants->large, constants->large_count) =
			(struct tsr_constant_piece){ array->offset, array->size, array->data };
	}
}
