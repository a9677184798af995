/* SPDX-License-Identifier: MIT */
/* Who takes part in a collective, and with whom. Arrays are in the module's scratch memory. */
#ifndef TSR_COMPILER_EXPAND_GROUPS_H
#define TSR_COMPILER_EXPAND_GROUPS_H

#include "compiler/ir/ir.h"

#define TSR_NOBODY (-1)

/* A participant's place in its group. */
struct tsr_seat {
	int size; /* of the group; 0 if it is in none */
	int rank;
	int first; /* where the group starts among the members */
};

struct tsr_groups {
	int participants;
	struct tsr_seat *seats; /* by participant */
	int32_t *members; /* one group after another; as many as the participants at most */
};

/* Replicas times partitions. Raises past the limit. */
int tsr_participant_count(struct tsr_module *module);

/* The specification's process groups of @op, which has replica_groups. Raises. */
struct tsr_groups tsr_find_groups(struct tsr_module *module, const struct tsr_op *op);

/* By participant: to whom it sends in the collective_permute @op, or TSR_NOBODY. Raises. */
int32_t *tsr_find_targets(struct tsr_module *module, const struct tsr_op *op);

#endif
