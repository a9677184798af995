/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What each user holds of a card, against the limits that root sets. */
#ifndef TESSERA_USER_H
#define TESSERA_USER_H

#include <linux/uidgid.h>

#include "tessera_device.h"

/**
 * struct tessera_user - A user of a card, under &tessera_device.account_lock.
 * @node: In &tessera_device.users.
 * @uid: Who it is.
 * @number: Its name on the card, which shares time by it.
 * @held: What its contexts hold together. It lives while it holds a context or a buffer.
 */
struct tessera_user {
	struct list_head node;
	kuid_t uid;
	u32 number;
	u64 held[TESSERA_NUM_RESOURCES];
};

/* An amount of each resource, charged all together or not at all. */
struct tessera_cost {
	u64 of[TESSERA_NUM_RESOURCES];
};

void tessera_user_set_default_limits(struct tessera_device *tdev);
struct tessera_user *tessera_user_enter(struct tessera_device *tdev);
void tessera_user_leave(struct tessera_device *tdev, struct tessera_user *user);
int tessera_user_charge(struct tessera_device *tdev, struct tessera_user *user,
			struct tessera_cost cost);
void tessera_user_uncharge(struct tessera_device *tdev, struct tessera_user *user,
			   struct tessera_cost cost);
void tessera_user_usage(struct tessera_device *tdev, struct tessera_user *user,
			struct drm_tessera_usage *usage);

#endif
