// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What each user holds of a card, against the limits that root sets. */

#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "tessera_user.h"

/* One user may fill the card's memory, as on a workstation, but not use up its tables. */
void tessera_user_set_default_limits(struct tessera_device *tdev)
{
	tdev->limits[TESSERA_DEVICE_MEMORY] = U64_MAX;
	tdev->limits[TESSERA_HOST_MEMORY] = (u64)totalram_pages() << PAGE_SHIFT;
	tdev->limits[TESSERA_CONTEXTS] = DIV_ROUND_UP(tdev->card.max_contexts, 4);
	tdev->limits[TESSERA_QUEUES] = DIV_ROUND_UP(tdev->card.max_queues, 4);
	tdev->limits[TESSERA_COMMANDS] = SZ_256K;
	tdev->limits[TESSERA_BUFFERS] = SZ_64K;
	tdev->limits[TESSERA_PROGRAMS] = SZ_16K;
	tdev->limits[TESSERA_PROGRAM_MEMORY] = SZ_256M;
}

static struct tessera_user *find_or_add(struct tessera_device *tdev, kuid_t uid)
{
	struct tessera_user *user;
	int number;

	list_for_each_entry(user, &tdev->users, node)
		if (uid_eq(user->uid, uid))
			return user;

	user = kzalloc(sizeof(*user), GFP_KERNEL);
	if (!user)
		return ERR_PTR(-ENOMEM);
	number = ida_alloc_max(&tdev->user_numbers, tdev->card.max_contexts - 1, GFP_KERNEL);
	if (number < 0) {
		kfree(user);
		return ERR_PTR(number);
	}
	user->uid = uid;
	user->number = number;
	list_add(&user->node, &tdev->users);
	return user;
}

/* Charges a context to the calling user. */
struct tessera_user *tessera_user_enter(struct tessera_device *tdev)
{
	struct tessera_user *user;

	guard(mutex)(&tdev->account_lock);
	if (!tdev->limits[TESSERA_CONTEXTS])
		return ERR_PTR(-EDQUOT);

	user = find_or_add(tdev, current_uid());
	if (IS_ERR(user))
		return user;
	if (user->held[TESSERA_CONTEXTS] >= tdev->limits[TESSERA_CONTEXTS])
		return ERR_PTR(-EDQUOT);
	user->held[TESSERA_CONTEXTS]++;
	return user;
}

void tessera_user_leave(struct tessera_device *tdev, struct tessera_user *user)
{
	tessera_user_uncharge(tdev, user, (struct tessera_cost){ .of[TESSERA_CONTEXTS] = 1 });
}

int tessera_user_charge(struct tessera_device *tdev, struct tessera_user *user,
			struct tessera_cost cost)
{
	u64 total;

	guard(mutex)(&tdev->account_lock);
	for (int i = 0; i < TESSERA_NUM_RESOURCES; i++)
		if (cost.of[i] && (check_add_overflow(user->held[i], cost.of[i], &total) ||
				   total > tdev->limits[i]))
			return -EDQUOT;

	for (int i = 0; i < TESSERA_NUM_RESOURCES; i++)
		user->held[i] += cost.of[i];
	return 0;
}

void tessera_user_uncharge(struct tessera_device *tdev, struct tessera_user *user,
			   struct tessera_cost cost)
{
	guard(mutex)(&tdev->account_lock);
	for (int i = 0; i < TESSERA_NUM_RESOURCES; i++)
		user->held[i] -= cost.of[i];
	if (user->held[TESSERA_CONTEXTS] || user->held[TESSERA_BUFFERS])
		return;

	list_del(&user->node);
	ida_free(&tdev->user_numbers, user->number);
	kfree(user);
}

void tessera_user_usage(struct tessera_device *tdev, struct tessera_user *user,
			struct drm_tessera_usage *usage)
{
	struct drm_tessera_quota *const quotas[TESSERA_NUM_RESOURCES] = {
		[TESSERA_DEVICE_MEMORY] = &usage->device_memory,
		[TESSERA_HOST_MEMORY] = &usage->host_memory,
		[TESSERA_CONTEXTS] = &usage->contexts,
		[TESSERA_QUEUES] = &usage->queues,
		[TESSERA_COMMANDS] = &usage->commands,
		[TESSERA_BUFFERS] = &usage->buffers,
		[TESSERA_PROGRAMS] = &usage->programs,
		[TESSERA_PROGRAM_MEMORY] = &usage->program_memory,
	};

	guard(mutex)(&tdev->account_lock);
	usage->memory_free = tdev->memory_free;
	for (int i = 0; i < TESSERA_NUM_RESOURCES; i++) {
		quotas[i]->held = user->held[i];
		quotas[i]->limit = tdev->limits[i];
	}
}
