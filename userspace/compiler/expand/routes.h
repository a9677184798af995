/* SPDX-License-Identifier: MIT */
/*
 * Building exchanges. Every participant runs the same code, so whatever differs between them is a
 * table of constants in which each looks up its own number.
 */
#ifndef TSR_COMPILER_EXPAND_ROUTES_H
#define TSR_COMPILER_EXPAND_ROUTES_H

#include "compiler/expand/groups.h"
#include "compiler/ir/make.h"

/* The groups of one size in a collective. Only their members run the code that is built for it. */
struct tsr_team {
	const struct tsr_groups *groups;
	int size;
	uint64_t tag; /* of its messages */
	struct tsr_region *reducer; /* NULL to add */
};

struct tsr_route {
	struct tsr_value *to, *from; /* i32 scalars: a participant, or TSR_NOBODY */
	uint64_t tag;
};

/* A part of a tensor of rank 1, from an i64 @start, which is NULL for zero. */
struct tsr_place {
	struct tsr_value *tensor, *start;
};

/* The entry of @table for the participant that runs the code, as an i32 scalar. */
struct tsr_value *tsr_make_own_entry(struct tsr_builder *b, const int32_t *table);

/* Its rank in its group, as an i64 scalar. */
struct tsr_value *tsr_make_rank(struct tsr_builder *b, const struct tsr_team *team);

/* Each participant sends to its entry of @targets, in which none is twice. */
struct tsr_route tsr_make_route(struct tsr_builder *b, const int32_t *targets, uint64_t tag);

/* The members of a rank below @senders send to the one @distance further round their group. */
struct tsr_route tsr_make_shift(struct tsr_builder *b, const struct tsr_team *team, int distance,
				int senders);

/* To and from the members of ranks that are known only at run time, and may be any other. */
struct tsr_route tsr_make_any_route(struct tsr_builder *b, const struct tsr_team *team,
				    struct tsr_value *to_rank, struct tsr_value *from_rank);

/* Sends @size elements of @source, and gives the tensor of @into with those that it received. */
struct tsr_value *tsr_make_exchange(struct tsr_builder *b, struct tsr_route route,
				    struct tsr_place source, struct tsr_place into, int64_t size);

/* A tensor of rank 1 whose elements are all to be replaced, and so are never written. */
struct tsr_value *tsr_make_undefined(struct tsr_builder *b, enum tsr_type element, int64_t count);

#endif
