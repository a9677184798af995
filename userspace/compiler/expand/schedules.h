/* SPDX-License-Identifier: MIT */
/*
 * The algorithms of collectives, on tensors of rank 1 that are not empty, for a team of two or more.
 * A tensor "in parts" is as many equal parts as the team has members, in the order of their ranks.
 */
#ifndef TSR_COMPILER_EXPAND_SCHEDULES_H
#define TSR_COMPILER_EXPAND_SCHEDULES_H

#include "compiler/expand/routes.h"

/* Each member's @x, in parts. */
struct tsr_value *tsr_schedule_gather(struct tsr_builder *b, const struct tsr_team *team,
				      struct tsr_value *x);

/* @x is in parts. Gives the one for this member from each member, in parts. */
struct tsr_value *tsr_schedule_all_to_all(struct tsr_builder *b, const struct tsr_team *team,
					  struct tsr_value *x);

/* The same, reduced. */
struct tsr_value *tsr_schedule_reduce_scatter(struct tsr_builder *b, const struct tsr_team *team,
					      struct tsr_value *x);

/* With @in_place it updates @x, which is the faster way unless that has to be copied first. */
struct tsr_value *tsr_schedule_reduce(struct tsr_builder *b, const struct tsr_team *team,
				      struct tsr_value *x, bool in_place);

/* The @x of the member of rank 0. */
struct tsr_value *tsr_schedule_broadcast(struct tsr_builder *b, const struct tsr_team *team,
					 struct tsr_value *x);

#endif
