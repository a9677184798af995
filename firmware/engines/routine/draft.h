/* SPDX-License-Identifier: MIT */
/*
 * A routine that is being written. That is done twice: once with nowhere to put it, to learn its
 * size, and once more into the arena.
 */
#ifndef TSR_ENGINES_ROUTINE_DRAFT_H
#define TSR_ENGINES_ROUTINE_DRAFT_H

#include "engines/kernel.h"
#include "engines/routine/action.h"
#include "engines/routine/cells.h"

#define TSR_ACTION_NS 2
#define TSR_MASK_ALL UINT16_MAX

struct tsr_draft {
	const struct tsr_simd *simd;
	struct tsr_cells cells;
	struct tsr_node *nodes; /* room for those of any of its instructions */

	struct tsr_action *actions; /* NULL the first time, like @data */
	char *data;
	uint32_t data_size;
	/* By whether they are steady: such work is the same on each trip, and is done at the start. */
	struct tsr_strand {
		uint32_t next_action;
		uint32_t next_register;
		int64_t cost;
	} strands[2];
	bool full; /* the registers ran out */
};

/* The lines and lanes of the instruction in hand. */
struct tsr_domain {
	struct tsr_group groups[2];
	int32_t lines;
	int32_t lanes;
	int32_t pitch; /* the lanes, in whole chunks */
	uint8_t row; /* enum tsr_along, or zero */
};

/* How a value lies in registers. If it does not vary along lanes, a line is a chunk of copies. */
static inline int32_t tsr_height(const struct tsr_domain *domain, uint8_t varies)
{
	return varies & TSR_ALONG_LINES ? domain->lines : 1;
}

static inline int32_t tsr_width(const struct tsr_domain *domain, uint8_t varies)
{
	return varies & TSR_ALONG_LANES ? domain->pitch : TSR_CHUNK;
}

static inline void tsr_draft_add(struct tsr_draft *draft, bool steady, struct tsr_action action,
				 int64_t cost)
{
	struct tsr_strand *strand = &draft->strands[steady];

	if (draft->actions)
		draft->actions[strand->next_action] = action;
	strand->next_action++;
	strand->cost += TSR_ACTION_NS + cost;
}

/* A new register. Actions may read, but not use, up to a window past the last. */
static inline uint32_t tsr_draft_register(struct tsr_draft *draft, bool steady, int64_t bytes)
{
	uint32_t *next = &draft->strands[steady].next_register;
	int64_t at = tsr_whole(*next, bytes > 8 ? TSR_WIDEST_VECTOR : 8);

	if (at + bytes + TSR_SHUFFLE_WINDOW >
	    (steady ? (int64_t)TSR_ROUTINE_REGISTERS : TSR_FIRST_KEPT))
		draft->full = true;
	else
		*next = at + bytes;
	return at;
}

/* Room in the data, at @offset; or NULL the first time. */
static inline void *tsr_draft_data(struct tsr_draft *draft, size_t size, int32_t *offset)
{
	*offset = (int32_t)draft->data_size;
	draft->data_size += tsr_whole((int64_t)size, 8);
	return draft->data ? draft->data + *offset : NULL;
}

#endif
