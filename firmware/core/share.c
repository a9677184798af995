// SPDX-License-Identifier: MIT
/* Fair shares of time. */
#include "core/share.h"

#include <tessera/hw.h>

#define WEIGHT_SHIFT(priority) (2 * (TSR_HW_PRIORITY_HIGH - (priority)))

/*
 * Work that can use only one core falls behind work that uses all, through nobody's fault. This
 * bounds the debt, and so how long a newcomer can keep the other waiting.
 */
#define MAX_LEAD ((uint64_t)50000000 << WEIGHT_SHIFT(TSR_HW_PRIORITY_NORMAL))

static struct tsr_fw_share *share_of(struct tsr_list *link)
{
	return TSR_CONTAINER(link, struct tsr_fw_share, link);
}

static void raise_to(uint64_t *time, uint64_t least)
{
	if (*time < least)
		*time = least;
}

static void enlist(struct tsr_fw_share *share)
{
	struct tsr_list *list = &share->parent->active;
	struct tsr_list *place = list->prev;

	while (place != list && share_of(place)->time > share->time)
		place = place->prev;
	tsr_list_insert_after(place, &share->link);
}

void tsr_fw_share_init(struct tsr_fw_share *share, struct tsr_fw_share *parent)
{
	*share = (struct tsr_fw_share){ .parent = parent };
	tsr_list_init(&share->link);
	tsr_list_init(&share->active);
}

void tsr_fw_share_activate(struct tsr_fw_share *leaf)
{
	for (struct tsr_fw_share *share = leaf; share->parent && !tsr_list_linked(&share->link);
	     share = share->parent) {
		raise_to(&share->time, share->parent->floor);
		enlist(share);
	}
}

void tsr_fw_share_deactivate(struct tsr_fw_share *leaf)
{
	for (struct tsr_fw_share *share = leaf; share->parent && tsr_list_empty(&share->active);
	     share = share->parent)
		tsr_list_remove(&share->link);
}

void tsr_fw_share_charge(struct tsr_fw_share *leaf, uint64_t nanoseconds, uint32_t priority)
{
	for (struct tsr_fw_share *share = leaf; share->parent; share = share->parent) {
		struct tsr_fw_share *parent = share->parent;
		struct tsr_fw_share *first = share;

		raise_to(&share->time, parent->floor);
		if (share->time > MAX_LEAD)
			raise_to(&parent->floor, share->time - MAX_LEAD);
		share->time += nanoseconds << WEIGHT_SHIFT(priority);
		if (tsr_list_linked(&share->link)) {
			tsr_list_remove(&share->link);
			enlist(share);
		}
		if (!tsr_list_empty(&parent->active))
			first = share_of(parent->active.next);
		raise_to(&parent->floor, first->time);
	}
}

struct tsr_fw_share *tsr_fw_share_pick(struct tsr_fw_share *root,
				       bool (*wanted)(struct tsr_fw_share *leaf))
{
	tsr_list_for_each(user, &root->active) {
		tsr_list_for_each(context, &share_of(user)->active) {
			tsr_list_for_each(queue, &share_of(context)->active) {
				if (wanted(share_of(queue)))
					return share_of(queue);
			}
		}
	}
	return NULL;
}
