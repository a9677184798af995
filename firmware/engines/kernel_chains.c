// SPDX-License-Identifier: MIT
/* Joining the steps of a kernel in chains, and choosing what their registers hold. */
#include "engines/kernel_chains.h"

#include <string.h>

#define NOTHING UINT16_MAX

enum rank {
	UNUSED,
	EARLY,
	LATE,
	JUST_IN_TIME /* a term that is made just before the sum that takes it */
};

static bool is_real(const struct tsr_kernel *kernel, const struct tsr_step *step,
		    enum tsr_isa_vop_code code)
{
	return step->kind == TSR_STEP_MAP &&
	       step->map == kernel->simd->arithmetic
				    ->of[code][step->size == 8 ? TSR_ISA_F64 : TSR_ISA_F32];
}

/* Whether the two are a product of floats, and a sum or a difference of two distinct values. */
static bool is_term(const struct tsr_kernel *kernel, const struct tsr_step *product,
		    const struct tsr_step *sum)
{
	return is_real(kernel, product, TSR_VOP_MUL) && sum->from[0] != sum->from[1] &&
	       (is_real(kernel, sum, TSR_VOP_ADD) || is_real(kernel, sum, TSR_VOP_SUB));
}

/* Loads and what widens them, and values that vary less than the tile does. */
static bool can_be_early(const struct tsr_kernel *kernel, const struct tsr_step *step,
			 const uint16_t *ranks, uint8_t most)
{
	const struct tsr_step *first = &kernel->steps[step->from[0]];

	if (step->kind != TSR_STEP_MAP)
		return !tsr_step_has_operands(step);
	for (int i = 0; i < 3; i++) {
		if (ranks[step->from[i]] != EARLY)
			return false;
	}
	return step->varies != most || (first->kind == TSR_STEP_LOAD && first->size < 4);
}

/* A product of early values then needs no register while the rest of the sum is made. */
static void delay_term(const struct tsr_kernel *kernel, const struct tsr_step *sum, uint16_t *ranks)
{
	const struct tsr_step *term = &kernel->steps[sum->from[0]];

	if (sum->kind == TSR_STEP_MAP && ranks[sum->from[0]] == LATE && term->uses == 1 &&
	    is_term(kernel, term, sum) && ranks[term->from[0]] == EARLY &&
	    ranks[term->from[1]] == EARLY)
		ranks[sum->from[0]] = JUST_IN_TIME;
}

/* Marks the steps that a store depends on, counts their uses, and returns how they vary. */
static uint8_t find_used(struct tsr_kernel *kernel, uint16_t *ranks)
{
	struct tsr_step *steps = kernel->steps;
	uint8_t most = 0;

	memset(ranks, 0, kernel->num_steps * sizeof(*ranks));
	for (uint32_t i = kernel->num_steps; i--;) {
		const uint16_t *from = steps[i].from;

		if (steps[i].kind == TSR_STEP_STORE)
			ranks[i] = LATE;
		for (int j = 0; ranks[i] && tsr_step_has_operands(&steps[i]) && j < 3; j++) {
			ranks[from[j]] = LATE;
			if (!j || (from[j] != from[0] && from[j] != from[j - 1]))
				steps[from[j]].uses += steps[from[j]].uses < UINT8_MAX;
		}
		most |= steps[i].varies;
	}
	return most;
}

/* Its operands have their new places. */
static void move_step(struct tsr_step *steps, uint32_t index, uint16_t *places, uint16_t place,
		      struct tsr_step *to)
{
	places[index] = place;
	to[place] = steps[index];
	for (int j = 0; tsr_step_has_operands(&steps[index]) && j < 3; j++)
		to[place].from[j] = places[steps[index].from[j]];
}

void tsr_kernel_reorder(struct tsr_kernel *kernel, struct tsr_step *spare, uint16_t *places)
{
	struct tsr_step *steps = kernel->steps;
	uint8_t most = find_used(kernel, places);
	uint32_t early = 0, late = 0;

	for (uint32_t i = 0; i < kernel->num_steps; i++) {
		if (places[i] && can_be_early(kernel, &steps[i], places, most)) {
			places[i] = EARLY;
			late++;
		} else if (places[i]) {
			delay_term(kernel, &steps[i], places);
		}
	}
	for (uint32_t i = 0; i < kernel->num_steps; i++) {
		if (places[i] == JUST_IN_TIME) {
			places[i] = NOTHING;
		} else if (places[i] != UNUSED) {
			if (steps[i].kind == TSR_STEP_MAP && places[steps[i].from[0]] == NOTHING)
				move_step(steps, steps[i].from[0], places, late++, spare);
			move_step(steps, i, places, places[i] == EARLY ? early++ : late++, spare);
		}
	}
	kernel->num_steps = late;
	memcpy(steps, spare, late * sizeof(*steps));
}

static bool is_rotation(const struct tsr_kernel *kernel, const struct tsr_step *step)
{
	const struct tsr_step *left = &kernel->steps[step->from[1]];
	const struct tsr_step *right = &kernel->steps[step->from[2]];

	return step->map == kernel->simd->shifts && left->kind == TSR_STEP_CONSTANT &&
	       right->kind == TSR_STEP_CONSTANT && left->bits < 32 && right->bits < 32 &&
	       left->bits + right->bits == 32;
}

static uint8_t link_of(const struct tsr_kernel *kernel, const struct tsr_step *step)
{
	const struct tsr_simd *simd = kernel->simd;

	if (step->kind != TSR_STEP_MAP || !(step->varies & TSR_ALONG_LANES))
		return TSR_NO_LINK;
	if (step->map == simd->arithmetic->of[TSR_VOP_SELECT][TSR_ISA_U32])
		return TSR_LINK_SELECT_BY;
	if (is_rotation(kernel, step))
		return TSR_LINK_ROTATE;
	if (step->map == simd->converts->round_bf16)
		return TSR_LINK_ROUND_BF16;
	for (int i = 0; simd->links[i].map; i++) {
		if (simd->links[i].map == step->map)
			return TSR_LINK_PLAIN + i;
	}
	return TSR_NO_LINK;
}

void tsr_kernel_find_chains(struct tsr_kernel *kernel)
{
	for (uint32_t i = 0; i < kernel->num_steps; i++) {
		struct tsr_step *step = &kernel->steps[i];

		step->link = link_of(kernel, step);
		step->continues = i && step->link != TSR_NO_LINK && step[-1].link != TSR_NO_LINK &&
				  step->size == step[-1].size && step->varies == step[-1].varies &&
				  step->when == step[-1].when;
	}
}

struct linker {
	struct tsr_kernel *kernel;
	const uint16_t *last_use;
	uint16_t *makers; /* by step of the chain: its link */
	struct tsr_chain *chain;
	uint32_t first; /* step */
	uint32_t end;
	uint16_t held; /* the step whose value the registers have */
};

/* Where @value is read from. If the chain makes it, it must then be stored. */
static uint16_t fetch(const struct linker *linker, uint16_t value)
{
	struct tsr_link *maker;

	if (value < linker->first)
		return value;
	maker = &linker->chain->links[linker->makers[value]];
	if (maker->operation != TSR_LINK_ADD_ASIDE)
		maker->flags |= TSR_LINK_STORE;
	return maker->result;
}

/* Which of the first @count operands of @step is held. If none is, @link loads one. */
static int hold_one(const struct linker *linker, struct tsr_link *link, const struct tsr_step *step,
		    int count)
{
	int chosen = 0;

	for (int i = 0; i < count; i++) {
		if (step->from[i] == linker->held)
			return i;
	}
	while (chosen + 1 < count &&
	       !(linker->kernel->steps[step->from[chosen]].varies & TSR_ALONG_LANES))
		chosen++;
	link->flags |= TSR_LINK_LOAD;
	link->first = fetch(linker, step->from[chosen]);
	return chosen;
}

static bool uses(const struct tsr_step *step, uint16_t value)
{
	return step->from[0] == value || step->from[1] == value || step->from[2] == value;
}

static uint8_t product_of(const struct tsr_step *step, enum tsr_link_product kind)
{
	return (step->size == 8 ? TSR_LINK_F64_PRODUCTS : TSR_LINK_F32_PRODUCTS) + kind;
}

/* If step @at is a product that only the next adds to what is held, makes one link of both. */
static bool link_product(const struct linker *linker, struct tsr_link *link, uint32_t at)
{
	const struct tsr_kernel *kernel = linker->kernel;
	const struct tsr_step *step = &kernel->steps[at], *sum = step + 1;
	bool held_first;

	if (at + 1 == linker->end || linker->last_use[at] != at + 1 || !is_term(kernel, step, sum))
		return false;
	held_first = sum->from[0] == linker->held;
	if (sum->from[!held_first] != linker->held)
		return false;
	if (is_real(kernel, sum, TSR_VOP_ADD))
		link->operation = product_of(step, TSR_LINK_PLUS_PRODUCT);
	else
		link->operation = product_of(step, held_first ? TSR_LINK_MINUS_PRODUCT :
								TSR_LINK_PRODUCT_MINUS);
	link->second = fetch(linker, step->from[0]);
	link->third = fetch(linker, step->from[1]);
	return true;
}

static void link_plain(const struct linker *linker, struct tsr_link *link,
		       const struct tsr_step *step)
{
	enum tsr_link_form form = linker->kernel->simd->links[step->link - TSR_LINK_PLAIN].form;
	int held = hold_one(linker, link, step, form == TSR_LINK_UNARY ? 1 : 2);

	if (step->from[0] == step->from[1] && is_real(linker->kernel, step, TSR_VOP_MUL))
		link->operation = product_of(step, TSR_LINK_SQUARE);
	else if (form != TSR_LINK_UNARY)
		link->second = fetch(linker, step->from[!held]);
	if (held && form == TSR_LINK_BINARY)
		link->operation += TSR_LINK_REVERSED;
}

static void link_step(const struct linker *linker, struct tsr_link *link,
		      const struct tsr_step *step)
{
	int held;

	link->operation = step->link;
	if (step->link == TSR_LINK_ROTATE) {
		hold_one(linker, link, step, 1);
		link->third = linker->kernel->steps[step->from[1]].bits;
	} else if (step->link == TSR_LINK_ROUND_BF16) {
		hold_one(linker, link, step, 1);
	} else if (step->link == TSR_LINK_SELECT_BY) {
		held = hold_one(linker, link, step, 3);
		link->operation += held;
		link->second = fetch(linker, step->from[held == 0]);
		link->third = fetch(linker, step->from[held == 2 ? 1 : 2]);
	} else {
		link_plain(linker, link, step);
	}
}

/* As in a hash, where each round adds a word to another and then goes on with the first. */
static bool is_aside(const struct linker *linker, const struct tsr_link *link, uint32_t at)
{
	const struct tsr_step *step = &linker->kernel->steps[at];

	return step->map == linker->kernel->simd->arithmetic->of[TSR_VOP_ADD][TSR_ISA_U32] &&
	       link->result >= TSR_SPILLED && !(link->flags & TSR_LINK_LOAD) &&
	       uses(step + 1, linker->held) && !uses(step + 1, at);
}

static void make_links(struct linker *linker)
{
	struct tsr_chain *chain = linker->chain;

	for (uint32_t at = linker->first; at < linker->end; at++) {
		struct tsr_link *link = &chain->links[chain->length];
		struct tsr_step *step = &linker->kernel->steps[at];

		if (link_product(linker, link, at)) {
			step++->unwritten = true;
			at++;
		} else {
			link_step(linker, link, step);
		}
		linker->makers[at] = chain->length++;
		step->unwritten = linker->last_use[at] < linker->end && step->slot < TSR_SPILLS;
		link->result = step->unwritten ? TSR_SPILLED + step->slot : (int)at;
		if (linker->last_use[at] >= linker->end)
			link->flags |= TSR_LINK_STORE;
		if (is_aside(linker, link, at))
			link->operation = TSR_LINK_ADD_ASIDE;
		else
			linker->held = at;
	}
}

bool tsr_kernel_make_chains(struct tsr_kernel *kernel, struct tsr_fw_arena *arena,
			    const uint16_t *last_use, uint16_t *spare)
{
	for (uint32_t first = 0, end; first < kernel->num_steps; first = end) {
		struct linker linker = { kernel, last_use, .first = first, .held = NOTHING };

		for (end = first + 1; end < kernel->num_steps && kernel->steps[end].continues;)
			end++;
		if (end - first < 2)
			continue;
		linker.makers = spare;
		linker.end = end;
		linker.chain = tsr_fw_arena_alloc(
			arena, sizeof(*linker.chain) + (end - first) * sizeof(struct tsr_link));
		if (!linker.chain)
			return false;
		linker.chain->steps = end - first;
		make_links(&linker);
		kernel->steps[first].chain = linker.chain;
	}
	return true;
}
