// SPDX-License-Identifier: MIT
/*
 * Running a chain on a tile, a block of vectors at a time. A block is two halves, of which the
 * second may overlap the first, so a few widths cover any length and touch nothing past it.
 */
#include "engines/simd/plain.h"

/* Both banks, and a few temporaries, must fit in the registers. */
#define WIDEST (TSR_VECTOR_SIZE == 64 ? 8 : 6)
#define VECTORS(count) ((int64_t)(count)*TSR_VECTOR_SIZE)
#define EACH UNROLL for (int i = 0; i < count; i++)

_Static_assert(VECTORS(WIDEST) <= TSR_SPILL_SIZE, "a block does not fit in a spill");

enum {
	BEFORE_PLAIN = TSR_LINK_PLAIN - 1,
#define NAME(name, type, form, expression) DO_##name,
	PLAIN_OPERATIONS(NAME)
};

struct block {
	const struct tsr_grid *values;
	char *spills;
	int64_t line;
	int64_t start; /* bytes along the line */
	int64_t shift; /* bytes from the first half to the second */
};

/* Where the two halves of a block are. The second is NULL if one vector stands for all. */
struct halves {
	vu32 *first;
	vu32 *second;
};

INLINE struct halves locate(const struct block *block, uint16_t place, int count)
{
	const struct tsr_grid *grid = &block->values[place % TSR_SPILLED];
	char *at;

	if (place >= TSR_SPILLED) {
		at = block->spills + (size_t)(place - TSR_SPILLED) * TSR_SPILL_SIZE;
		return (struct halves){ (vu32 *)at, (vu32 *)at + count / 2 };
	}
	at = grid->at + block->line * grid->line;
	if (!grid->lane)
		return (struct halves){ (vu32 *)at, NULL };
	at += block->start;
	return (struct halves){ (vu32 *)at, (vu32 *)(at + block->shift) };
}

INLINE vu32 *vector_of(struct halves halves, int i, int count)
{
	return i < count / 2 ? halves.first + i : halves.second + (i - count / 2);
}

INLINE void load(vu32 *bank, const struct block *block, uint16_t place, int count)
{
	struct halves from = locate(block, place, count);

	if (from.second) {
		EACH bank[i] = *vector_of(from, i, count);
	} else {
		EACH bank[i] = *from.first;
	}
}

INLINE vu32 rotated(vu32 value, uint32_t by)
{
#ifdef HAS_MASKS
	return (vu32)_mm512_rolv_epi32((__m512i)value, _mm512_set1_epi32((int)by));
#else
	return value << by | value >> (32 - by);
#endif
}

INLINE vu32 selected(vu32 condition, vu32 then, vu32 otherwise)
{
#ifdef HAS_MASKS
	return (vu32)_mm512_mask_blend_epi32(
		_mm512_test_epi32_mask((__m512i)condition, (__m512i)condition), (__m512i)otherwise,
		(__m512i)then);
#else
	return CHOOSE(condition == 0, otherwise, then);
#endif
}

INLINE void select_with_third(const struct tsr_link *link, const struct block *block, vu32 *first,
			      const vu32 *second, int count)
{
	struct halves third = locate(block, link->third, count);

#define THIRD (*(third.second ? vector_of(third, i, count) : third.first))
	if (link->operation == TSR_LINK_SELECT_BY) {
		EACH first[i] = selected(THIRD, first[i], second[i]);
	} else if (link->operation == TSR_LINK_SELECT_THEN) {
		EACH first[i] = selected(first[i], THIRD, second[i]);
	} else {
		EACH first[i] = selected(first[i], second[i], THIRD);
	}
}

INLINE void compute(const struct tsr_link *link, const struct block *block, vu32 *first,
		    const vu32 *second, int count)
{
	switch (__builtin_expect(link->operation, DO_mul_f32)) {
#define CASE(name, type, form, expression)                                                    \
	case DO_##name:                                                                       \
		EACH                                                                          \
		{                                                                             \
			type a = (type)first[i], b __attribute__((unused)) = (type)second[i]; \
                                                                                              \
			first[i] = (vu32)(expression);                                        \
		}                                                                             \
		break;
		PLAIN_OPERATIONS(CASE)
	case TSR_LINK_ROTATE:
		EACH first[i] = rotated(first[i], link->third);
		break;
	default:
		select_with_third(link, block, first, second, count);
	}
}

INLINE void run_block(const struct tsr_chain *chain, const struct block *block, int count)
{
	vu32 first[WIDEST], second[WIDEST];

	EACH first[i] = second[i] = (vu32){ 0 };
	for (const struct tsr_link *link = chain->links, *end = link + chain->length; link < end;
	     link++) {
		if (link->flags & TSR_LINK_SWAP) {
			EACH
			{
				vu32 held = first[i];

				first[i] = second[i];
				second[i] = held;
			}
		}
		if (link->flags & TSR_LINK_LOAD_FIRST)
			load(first, block, link->first, count);
		if (link->flags & TSR_LINK_LOAD_SECOND)
			load(second, block, link->second, count);
		else if (link->flags & TSR_LINK_COPY)
			EACH second[i] = first[i];
		compute(link, block, first, second, count);
		if (link->flags & TSR_LINK_STORE) {
			struct halves to = locate(block, link->result, count);

			EACH *vector_of(to, i, count) = first[i];
		}
	}
}

/* Blocks of a line never overlap each other, since a result may replace an operand. */
void VARIANT(tsr_simd_chain)(const struct tsr_chain *chain, const struct tsr_grid *values,
			     char *spills, int64_t lines, int64_t bytes)
{
	struct block block = { .values = values };

	block.spills = spills;
	for (; block.line < lines; block.line++) {
		int64_t taken;

		for (block.start = 0; block.start < bytes; block.start += taken) {
			taken = bytes - block.start;
			if (taken > VECTORS(WIDEST))
				taken = taken < VECTORS(WIDEST + 1) ? VECTORS(4) : VECTORS(WIDEST);
			if (taken > VECTORS(4)) {
				block.shift = taken - VECTORS(WIDEST / 2);
				run_block(chain, &block, WIDEST);
			} else if (taken > VECTORS(2)) {
				block.shift = taken - VECTORS(2);
				run_block(chain, &block, 4);
			} else {
				block.shift = taken - VECTORS(1);
				run_block(chain, &block, 2);
			}
		}
	}
}
