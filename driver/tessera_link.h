/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The two rings, and the backlog of commands that wait for room. */
#ifndef TESSERA_LINK_H
#define TESSERA_LINK_H

#include "tessera_device.h"

/**
 * struct tessera_sender - Something with commands for the card.
 * @node: In &tessera_link.backlog, or empty.
 * @send: Writes commands with tessera_link_put(). Returns false if it ran out of room, and is then
 *	called again before any sender behind it.
 *
 * Senders keep their own commands, so the backlog needs no memory and sending cannot fail.
 */
struct tessera_sender {
	struct list_head node;
	bool (*send)(struct tessera_device *tdev, struct tessera_sender *sender);
};

int tessera_link_init(struct tessera_device *tdev);
void tessera_link_open(struct tessera_device *tdev);
int tessera_status_errno(struct tessera_device *tdev, u32 status);

/* These need &tessera_device.lock. */
__printf(2, 3) void tessera_link_fail(struct tessera_device *tdev, const char *format, ...);
bool tessera_link_has_room(struct tessera_device *tdev);
void tessera_link_send(struct tessera_device *tdev, struct tessera_sender *sender);
void tessera_link_flush(struct tessera_device *tdev);
void tessera_link_ring(struct tessera_device *tdev);
bool tessera_link_drained(struct tessera_device *tdev);
bool tessera_link_take(struct tessera_device *tdev, struct tsr_hw_completion *completion);
void tessera_link_arm(struct tessera_device *tdev);
void tessera_link_doze(struct tessera_device *tdev);
void tessera_link_wake(struct tessera_device *tdev);

/* For &tessera_sender.send. Returns false if there is no room. */
static inline bool tessera_link_put(struct tessera_device *tdev,
				    const struct tsr_hw_command *command)
{
	struct tessera_link *link = &tdev->link;

	if (link->tail - link->head == TESSERA_RING_ENTRIES && !tessera_link_has_room(tdev))
		return false;

	link->shared->commands[link->tail++ % TESSERA_RING_ENTRIES] = *command;
	return true;
}

/* Has completions taken as they come, until tessera_link_unlisten(). */
static inline void tessera_link_listen(struct tessera_device *tdev)
{
	tdev->link.listeners++;
	if (tdev->link.dozing)
		tessera_link_wake(tdev);
}

static inline void tessera_link_unlisten(struct tessera_device *tdev)
{
	tdev->link.listeners--;
}

static inline bool tessera_link_up(struct tessera_device *tdev)
{
	return READ_ONCE(tdev->link.state) == TESSERA_LINK_UP;
}

/* The card's address for a part of &tessera_link.shared. */
static inline __le64 tessera_link_address(struct tessera_link *link, const void *part)
{
	return cpu_to_le64(link->dma + (part - (void *)link->shared));
}

static inline void tessera_fault_from_card(struct drm_tessera_fault *to,
					   const struct tsr_hw_fault *from)
{
	to->status = le32_to_cpu(from->status);
	to->where = le32_to_cpu(from->where);
	to->detail = le64_to_cpu(from->detail);
}

#endif
