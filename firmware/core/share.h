/* SPDX-License-Identifier: MIT */
/*
 * Fair shares of time, as a tree: the card, its users, their contexts, their queues. A node that
 * has work is in its parent's list, where the one that has had the least time comes first.
 */
#ifndef TSR_CORE_SHARE_H
#define TSR_CORE_SHARE_H

#include <stdint.h>

#include "core/list.h"

struct tsr_fw_share {
	struct tsr_fw_share *parent;
	struct tsr_list link;
	struct tsr_list active;
	uint64_t time; /* weighted by priority */
	uint64_t floor; /* the time of a child that comes back: sleeping earns no credit */
};

void tsr_fw_share_init(struct tsr_fw_share *share, struct tsr_fw_share *parent);
void tsr_fw_share_activate(struct tsr_fw_share *leaf);
void tsr_fw_share_deactivate(struct tsr_fw_share *leaf);
void tsr_fw_share_charge(struct tsr_fw_share *leaf, uint64_t nanoseconds, uint32_t priority);

/* The most deserving active leaf that @wanted accepts, or NULL. */
struct tsr_fw_share *tsr_fw_share_pick(struct tsr_fw_share *root,
				       bool (*wanted)(struct tsr_fw_share *leaf));

#endif
