// SPDX-License-Identifier: MIT
/* Joining the steps of a kernel in chains, and placing their values in the two banks. */
#include "engines/kernel_chains.h"

#include <string.h>

#define NOTHING UINT16_MAX

enum rank {
	UNUSED,
	EARLY,
	LATE
};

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

void tsr_kernel_reorder(struct tsr_kernel *kernel, struct tsr_step *spare, uint16_t *places)
{
	struct tsr_step *steps = kernel->steps;
	uint32_t early = 0, late = 0;
	uint8_t most = 0;

	memset(places, 0, kernel->num_steps * sizeof(*places));
	for (uint32_t i = kernel->num_steps; i--;) {
		if (steps[i].kind == TSR_STEP_STORE)
			places[i] = LATE;
		for (int j = 0; places[i] && tsr_step_has_operands(&steps[i]) && j < 3; j++)
			places[steps[i].from[j]] = LATE;
		most |= steps[i].varies;
	}
	for (uint32_t i = 0; i < kernel->num_steps; i++) {
		if (places[i] && can_be_early(kernel, &steps[i], places, most)) {
			places[i] = EARLY;
			late++;
		}
	}
	for (uint32_t i = 0; i < kernel->num_steps; i++) {
		if (places[i] == UNUSED)
			continue;
		places[i] = places[i] == EARLY ? early++ : late++;
		for (int j = 0; tsr_step_has_operands(&steps[i]) && j < 3; j++)
			steps[i].from[j] = places[steps[i].from[j]];
		spare[places[i]] = steps[i];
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
	struct tsr_chain *chain;
	uint32_t first; /* step */
	uint16_t banks[2]; /* the steps whose values they hold */
};

/* Where @value is read from. If the chain makes it, it must then be stored. */
static uint16_t fetch(const struct linker *linker, uint16_t value)
{
	struct tsr_link *maker;

	if (value < linker->first)
		return value;
	maker = &linker->chain->links[value - linker->first];
	maker->flags |= TSR_LINK_STORE;
	return maker->result;
}

static bool is_held(const struct linker *linker, uint16_t value)
{
	return linker->banks[0] == value || linker->banks[1] == value;
}

/* Brings @a and @b, which may be NOTHING, into the banks for step @at. */
static void fill_banks(struct linker *linker, struct tsr_link *link, uint32_t at, uint16_t a,
		       uint16_t b)
{
	uint16_t *banks = linker->banks, old = banks[0];
	bool keep = b == NOTHING ? old != NOTHING && linker->last_use[old] > at : old == b;

	if (old != a && (banks[1] == a || keep)) {
		link->flags |= TSR_LINK_SWAP;
		banks[0] = banks[1];
		banks[1] = old;
	}
	if (banks[0] != a) {
		link->flags |= TSR_LINK_LOAD_FIRST;
		link->first = fetch(linker, a);
	}
	if (b == a) {
		link->flags |= TSR_LINK_COPY;
	} else if (b != NOTHING && banks[1] != b) {
		link->flags |= TSR_LINK_LOAD_SECOND;
		link->second = fetch(linker, b);
	}
	banks[0] = at;
	banks[1] = b == NOTHING ? banks[1] : b;
}

/* The first operand is lost, so it should be one that is not needed again, or is there already. */
static bool should_commute(const struct linker *linker, uint32_t at, uint16_t a, uint16_t b)
{
	if (is_held(linker, a) && is_held(linker, b) &&
	    (linker->last_use[a] > at) != (linker->last_use[b] > at))
		return linker->last_use[a] > at;
	return linker->banks[0] == b || linker->banks[1] == a;
}

static void make_link(struct linker *linker, uint32_t at)
{
	const struct tsr_step *step = &linker->kernel->steps[at];
	struct tsr_link *link = &linker->chain->links[at - linker->first];
	const uint16_t *from = step->from;
	enum tsr_link_form form;

	link->operation = step->link;
	if (step->link == TSR_LINK_ROTATE) {
		link->third = linker->kernel->steps[from[1]].bits;
		fill_banks(linker, link, at, from[0], NOTHING);
	} else if (step->link == TSR_LINK_SELECT_BY) {
		int third = 0;

		while (third < 2 && is_held(linker, from[third]))
			third++;
		link->operation += third;
		link->third = fetch(linker, from[third]);
		fill_banks(linker, link, at, from[third == 0], from[third == 2 ? 1 : 2]);
	} else {
		form = linker->kernel->simd->links[step->link - TSR_LINK_PLAIN].form;
		if (form == TSR_LINK_COMMUTES && should_commute(linker, at, from[0], from[1]))
			fill_banks(linker, link, at, from[1], from[0]);
		else
			fill_banks(linker, link, at, from[0],
				   form == TSR_LINK_UNARY ? NOTHING : from[1]);
	}
	link->result = at;
	if (linker->last_use[at] >= linker->first + linker->chain->length)
		link->flags |= TSR_LINK_STORE;
	else if (step->slot < TSR_SPILLS)
		link->result = TSR_SPILLED + step->slot;
}

bool tsr_kernel_make_chains(struct tsr_kernel *kernel, struct tsr_fw_arena *arena,
			    const uint16_t *last_use)
{
	for (uint32_t first = 0, end; first < kernel->num_steps; first = end) {
		struct linker linker = { kernel, last_use, NULL, first, { NOTHING, NOTHING } };

		for (end = first + 1; end < kernel->num_steps && kernel->steps[end].continues;)
			end++;
		if (end - first < 2)
			continue;
		linker.chain = tsr_fw_arena_alloc(
			arena, sizeof(*linker.chain) + (end - first) * sizeof(struct tsr_link));
		if (!linker.chain)
			return false;
		linker.chain->length = end - first;
		for (uint32_t i = first; i < end; i++)
			make_link(&linker, i);
		kernel->steps[first].chain = linker.chain;
	}
	return true;
}
