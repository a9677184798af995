// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The two rings, and the backlog of commands that wait for room. */

#include <linux/dma-mapping.h>

#include "tessera_card.h"
#include "tessera_link.h"

#define CREATE_TRACE_POINTS
#include "tessera_trace.h"

static void free_shared(void *data)
{
	struct tessera_device *tdev = data;
	struct tessera_link *link = &tdev->link;

	if (link->state == TESSERA_LINK_QUIET)
		dma_free_coherent(tdev->drm.dev, sizeof(*link->shared), link->shared, link->dma);
}

int tessera_link_init(struct tessera_device *tdev)
{
	struct tessera_link *link = &tdev->link;

	INIT_LIST_HEAD(&link->backlog);
	INIT_LIST_HEAD(&link->calls);
	hash_init(link->requests);

	link->shared =
		dma_alloc_coherent(tdev->drm.dev, sizeof(*link->shared), &link->dma, GFP_KERNEL);
	if (!link->shared)
		return -ENOMEM;
	return devm_add_action_or_reset(tdev->drm.dev, free_shared, tdev);
}

/* Empties the rings for a card that has been reset. */
void tessera_link_open(struct tessera_device *tdev)
{
	struct tessera_link *link = &tdev->link;
	struct tessera_shared *shared = link->shared;

	guard(tessera)(tdev);
	memset(&shared->link, 0, sizeof(shared->link));
	shared->link.commands.address = tessera_link_address(link, shared->commands);
	shared->link.commands.entries = cpu_to_le32(TESSERA_RING_ENTRIES);
	shared->link.completions.address = tessera_link_address(link, shared->completions);
	shared->link.completions.entries = cpu_to_le32(TESSERA_RING_ENTRIES);
	link->tail = 0;
	link->head = 0;
	link->completed = 0;
	link->dozing = false;
	WRITE_ONCE(link->state, TESSERA_LINK_UP);
}

/* Stops using the rings, and has the monitor reset the card. The first reason is kept. */
void tessera_link_fail(struct tessera_device *tdev, const char *format, ...)
{
	struct tessera_link *link = &tdev->link;
	va_list args;

	lockdep_assert_held(&tdev->lock);
	if (!tessera_link_up(tdev))
		return;

	va_start(args, format);
	vsnprintf(link->reason, sizeof(link->reason), format, args);
	va_end(args);
	WRITE_ONCE(link->state, TESSERA_LINK_STALE);
	mod_delayed_work(tdev->wq, &tdev->monitor, 0);
}

/* Reads how far the card has come. Returns whether the link is still up. */
static bool update_head(struct tessera_device *tdev)
{
	struct tessera_link *link = &tdev->link;
	u32 head = le32_to_cpu(READ_ONCE(link->shared->link.commands.head));

	if (head - link->head > link->tail - link->head) {
		tessera_link_fail(tdev, "the command ring's head is %u, outside %u to %u", head,
				  link->head, link->tail);
		return false;
	}
	/* Reuse entries only after this read. Pairs with the card's release of the head. */
	dma_mb();
	link->head = head;
	return true;
}

/* Whether the card has taken every command, or never will. */
bool tessera_link_drained(struct tessera_device *tdev)
{
	return !tessera_link_up(tdev) || !update_head(tdev) || tdev->link.head == tdev->link.tail;
}

/* Whether the card has made room in a ring that was full. */
bool tessera_link_has_room(struct tessera_device *tdev)
{
	return update_head(tdev) && tdev->link.tail - tdev->link.head < TESSERA_RING_ENTRIES;
}

void tessera_link_ring(struct tessera_device *tdev)
{
	tdev->counters[TESSERA_COUNT_DOORBELLS]++;
	trace_tessera_doorbell(tdev);
	tessera_card_ring(&tdev->card);
}

static void publish(struct tessera_device *tdev, u32 old_tail)
{
	struct tessera_link *link = &tdev->link;
	struct tsr_hw_ring *ring = &link->shared->link.commands;

	/* Entries before the tail. Pairs with the card's acquire of the tail. */
	dma_wmb();
	WRITE_ONCE(ring->tail, cpu_to_le32(link->tail));
	/* Pairs with the card's barrier between setting wake_at and its last look at the tail. */
	dma_mb();
	if (le32_to_cpu(READ_ONCE(ring->wake_at)) - old_tail < link->tail - old_tail)
		tessera_link_ring(tdev);
}

static void poll_soon(struct tessera_device *tdev)
{
	if (!tdev->link.poll_soon)
		mod_delayed_work(tdev->wq, &tdev->poll, 1);
	tdev->link.poll_soon = true;
}

/* Moves as much of the backlog to the card as there is room for. */
void tessera_link_flush(struct tessera_device *tdev)
{
	struct tessera_link *link = &tdev->link;
	struct tessera_sender *sender, *next;
	u32 old_tail = link->tail;

	lockdep_assert_held(&tdev->lock);
	if (!tessera_link_up(tdev))
		return;

	list_for_each_entry_safe(sender, next, &link->backlog, node) {
		if (!sender->send(tdev, sender)) {
			/* No interrupt tells of room in the ring. */
			poll_soon(tdev);
			break;
		}
		list_del_init(&sender->node);
	}
	if (link->tail != old_tail)
		publish(tdev, old_tail);
}

/* A sender that is already in the backlog keeps its place. */
void tessera_link_send(struct tessera_device *tdev, struct tessera_sender *sender)
{
	if (list_empty(&sender->node))
		list_add_tail(&sender->node, &tdev->link.backlog);
	tessera_link_flush(tdev);
}

/* Copies out the next completion, if any. The card learns of it in tessera_link_arm(). */
bool tessera_link_take(struct tessera_device *tdev, struct tsr_hw_completion *completion)
{
	struct tessera_link *link = &tdev->link;
	u32 tail;

	lockdep_assert_held(&tdev->lock);
	if (!tessera_link_up(tdev))
		return false;

	tail = le32_to_cpu(READ_ONCE(link->shared->link.completions.tail));
	if (tail == link->completed)
		return false;
	if (tail - link->completed > TESSERA_RING_ENTRIES) {
		tessera_link_fail(tdev, "the completion ring's tail is %u, and its head %u", tail,
				  link->completed);
		return false;
	}
	/* The entry after the tail. Pairs with the card's release of the tail. */
	dma_rmb();
	*completion = link->shared->completions[link->completed++ % TESSERA_RING_ENTRIES];
	/* The card can rewrite the entry, so every later check must read the copy. */
	barrier();
	return true;
}

/* Gives back the entries taken, and tells the card at which completion to interrupt. */
void tessera_link_arm(struct tessera_device *tdev)
{
	struct tessera_link *link = &tdev->link;
	u32 spared = link->dozing ? TESSERA_RING_ENTRIES / 2 : 0;
	struct tsr_hw_ring *ring;

	if (!tessera_link_up(tdev))
		return;

	ring = &link->shared->link.completions;
	/* Finish reading the entries first. Pairs with the card's acquire of the head. */
	dma_mb();
	WRITE_ONCE(ring->head, cpu_to_le32(link->completed));
	WRITE_ONCE(ring->wake_at, cpu_to_le32(link->completed + spared));
	/* Pairs with the card's barrier between moving the tail and reading wake_at. */
	dma_mb();
	if (le32_to_cpu(READ_ONCE(ring->tail)) - link->completed > spared)
		mod_delayed_work(tdev->wq, &tdev->poll, 0);
}

/*
 * A program that watches its timeline has no use for an interrupt, and its next submission can take
 * the completions. So if nobody listens, interrupts stop until the next tick or the next listener.
 */
void tessera_link_doze(struct tessera_device *tdev)
{
	struct tessera_link *link = &tdev->link;

	if (link->listeners || link->dozing || !tessera_link_up(tdev))
		return;

	link->dozing = true;
	poll_soon(tdev);
	tessera_link_arm(tdev);
}

void tessera_link_wake(struct tessera_device *tdev)
{
	tdev->link.dozing = false;
	tessera_link_arm(tdev);
}

/* The negative error number for the status of something that has failed. */
int tessera_status_errno(struct tessera_device *tdev, u32 status)
{
	static const u8 errors[] = {
		[TSR_HW_CANCELLED] = ECANCELED,	  [TSR_HW_TIMED_OUT] = ETIMEDOUT,
		[TSR_HW_NO_MEMORY] = ENOSPC,	  [TSR_HW_BAD_COMMAND] = EBADRQC,
		[TSR_HW_BAD_ID] = ESTALE,	  [TSR_HW_BAD_RANGE] = ERANGE,
		[TSR_HW_BAD_ACCESS] = EACCES,	  [TSR_HW_BAD_ADDRESS] = ENXIO,
		[TSR_HW_BAD_PROGRAM] = ENOEXEC,	  [TSR_HW_BAD_TABLE] = EBADMSG,
		[TSR_HW_UNBOUNDED] = EDEADLK,	  [TSR_HW_BAD_CHANNEL] = EPROTO,
		[TSR_HW_END_OF_STREAM] = ENODATA, [TSR_HW_CHANNEL_FAILED] = EPIPE,
		[TSR_HW_PEER_FAILED] = ENOLINK,	  [TSR_HW_PEER_TIMED_OUT] = ETIME,
		[TSR_HW_PEER_MISMATCH] = EBADE,
	};

	if (status < ARRAY_SIZE(errors) && errors[status])
		return -errors[status];

	dev_warn_ratelimited(tdev->drm.dev,
			     "a command failed with unknown status %u (%#x): the firmware may be newer than this driver\n",
			     status, status);
	return -EREMOTEIO;
}
