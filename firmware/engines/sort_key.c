// SPDX-License-Identifier: MIT
/* Recognising a comparator that compares keys, and making the kernel that computes them. */
#include <string.h>

#include "engines/sort.h"
#include "engines/vop.h"

enum {
	LEFT = 1,
	RIGHT = 2
};

struct comparator {
	const struct tsr_isa_vop *vops;
	const struct tsr_sort_trace *traces;
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
	return hash ^ hash >> 29;
}

/* Returns the operation that is the kernel's output. */
static uint16_t trace(const struct tsr_task *task, struct tsr_sort_trace *traces)
{
	uint16_t result = 0;

	for (uint32_t i = 0; i < task->instr->num_vops; i++) {
		const struct tsr_isa_vop *vop = &task->kernel[i];
		bool input = vop->code == TSR_VOP_INPUT;

		traces[i].form =
			mix(mix(mix(1, vop->code), vop->type), input ? vop->imm / 2 : vop->imm);
		traces[i].sides = input ? LEFT << vop->imm % 2 : 0;
		for (unsigned int j = 0; j < tsr_vop_arity(vop->code); j++) {
			const struct tsr_sort_trace *operand = &traces[tsr_vop_operand(vop, j)];

			traces[i].form = mix(traces[i].form, operand->form);
			traces[i].sides |= operand->sides;
		}
		if (vop->code == TSR_VOP_OUTPUT)
			result = vop->a;
	}
	return result;
}

/* Looks through narrowing to a predicate, which leaves a truth value alone. */
static const struct tsr_isa_vop *truth(const struct comparator *comparator, uint16_t value)
{
	const struct tsr_isa_vop *vop = &comparator->vops[value];

	while (vop->code == TSR_VOP_NARROW && vop->imm == TSR_ISA_PRED)
		vop = &comparator->vops[vop->a];
	return vop;
}

static bool compares_keys(const struct comparator *comparator, const struct tsr_isa_vop *vop,
			  enum tsr_isa_vop_code code)
{
	const struct tsr_sort_trace *a, *b;

	if (vop->code != code)
		return false;
	a = &comparator->traces[vop->a];
	b = &comparator->traces[vop->b];
	return a->form == b->form && a->sides + b->sides == LEFT + RIGHT && a->sides && b->sides;
}

/* If @tie can be true only where the keys that @less compares are equal, what else it asks. */
static const struct tsr_isa_vop *tie_breaker(const struct comparator *comparator,
					     const struct tsr_isa_vop *less,
					     const struct tsr_isa_vop *tie)
{
	if (!compares_keys(comparator, less, TSR_VOP_LT) || tie->code != TSR_VOP_AND)
		return NULL;
	for (unsigned int i = 0; i < 2; i++) {
		const struct tsr_isa_vop *equal = truth(comparator, tsr_vop_operand(tie, i));

		if (compares_keys(comparator, equal, TSR_VOP_EQ) &&
		    comparator->traces[equal->a].form == comparator->traces[less->a].form)
			return truth(comparator, tsr_vop_operand(tie, !i));
	}
	return NULL;
}

/* The comparison that *@rest starts with, or NULL. That becomes what decides ties, or NULL. */
static const struct tsr_isa_vop *take_comparison(const struct comparator *comparator,
						 const struct tsr_isa_vop **rest)
{
	const struct tsr_isa_vop *result = *rest;

	if (compares_keys(comparator, result, TSR_VOP_LT)) {
		*rest = NULL;
		return result;
	}
	for (unsigned int i = 0; result->code == TSR_VOP_OR && i < 2; i++) {
		const struct tsr_isa_vop *less = truth(comparator, tsr_vop_operand(result, i));
		const struct tsr_isa_vop *breaker = tie_breaker(
			comparator, less, truth(comparator, tsr_vop_operand(result, !i)));

		if (breaker) {
			*rest = breaker;
			return less;
		}
	}
	return NULL;
}

static uint16_t append(struct tsr_sort_key *key, struct tsr_isa_vop *vops,
		       enum tsr_isa_vop_code code, uint16_t a, uint16_t b, uint64_t imm)
{
	vops[key->num_vops] = (struct tsr_isa_vop){ code, key->type, a, b, 0, imm };
	return key->num_vops++;
}

static uint16_t with_constant(struct tsr_sort_key *key, struct tsr_isa_vop *vops,
			      enum tsr_isa_vop_code code, uint16_t a, uint64_t bits)
{
	return append(key, vops, code, a, append(key, vops, TSR_VOP_CONSTANT, 0, 0, bits), 0);
}

/* Turns what @less compares into an unsigned integer with the same order. */
static uint16_t order_of(struct tsr_sort_key *key, struct tsr_isa_vop *vops,
			 const struct comparator *comparator, const struct tsr_isa_vop *less)
{
	bool descending = comparator->traces[less->a].sides == RIGHT;
	uint16_t value = descending ? less->b : less->a;
	const struct tsr_element *element = &tsr_elements[vops[value].type];
	unsigned int top = 8 * element->size - 1;
	uint64_t flip = (element->is_signed ? (uint64_t)1 << top : 0) ^ -(uint64_t)descending;

	key->type = vops[value].type;
	if (element->is_float) /* the two zeros are equal */
		value = with_constant(key, vops, TSR_VOP_ADD, value, 0);
	key->type = element->size == 8 ? TSR_ISA_U64 : TSR_ISA_U32;
	value = append(key, vops, TSR_VOP_BITCAST, value, 0, 0);
	if (element->is_float) {
		uint16_t negative = with_constant(key, vops, TSR_VOP_SAR, value, top);

		value = append(key, vops, TSR_VOP_XOR, value,
			       with_constant(key, vops, TSR_VOP_SHR, negative, 1), 0);
	}
	return with_constant(key, vops, TSR_VOP_XOR, value, flip);
}

static bool is_narrow(const struct comparator *comparator, const struct tsr_isa_vop *less)
{
	return less && tsr_elements[comparator->vops[less->a].type].size == 4;
}

struct tsr_sort_key tsr_sort_find_key(const struct tsr_task *task, struct tsr_sort_trace *traces,
				      struct tsr_isa_vop *vops)
{
	struct comparator comparator = { task->kernel, traces };
	const struct tsr_isa_vop *result = truth(&comparator, trace(task, traces)), *rest = result;
	const struct tsr_isa_vop *less = take_comparison(&comparator, &rest), *after = rest,
				 *second;
	struct tsr_sort_key key = { 0 };
	uint16_t value, low;

	if (!less || task->instr->num_vops + TSR_SORT_KEY_EXTRA_VOPS > TSR_ISA_MAX_KERNEL_OPS)
		return key;
	/* The output comes after the result, and so is not among these. */
	key.num_vops = result - task->kernel;
	memcpy(vops, task->kernel, key.num_vops * sizeof(*vops));
	value = order_of(&key, vops, &comparator, less);

	/* Two keys of 32 bits fit in one. */
	second = rest ? take_comparison(&comparator, &after) : NULL;
	if (is_narrow(&comparator, less) && is_narrow(&comparator, second)) {
		low = order_of(&key, vops, &comparator, second);
		key.type = TSR_ISA_U64;
		low = append(&key, vops, TSR_VOP_CONVERT, low, 0, 0);
		value = append(&key, vops, TSR_VOP_CONVERT, value, 0, 0);
		value = with_constant(&key, vops, TSR_VOP_SHL, value, 32);
		value = append(&key, vops, TSR_VOP_OR, value, low, 0);
		rest = after;
	}
	append(&key, vops, TSR_VOP_OUTPUT, value, 0, 0);
	key.decides = !rest;
	return key;
}
