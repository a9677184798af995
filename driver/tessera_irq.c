// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Takes completions from the card: in its interrupt, on a timer, and for whoever needs them. */

#include <linux/interrupt.h>
#include <linux/nospec.h>
#include <linux/pci.h>

#include "tessera_irq.h"
#include "tessera_request.h"
#include "tessera_timeline.h"
#include "tessera_trace.h"

/* The most completions taken with interrupts off. A card that never stops gets only a worker. */
#define BUDGET 64

/* The longest that a lost interrupt delays anything. */
#define POLL_MS 100

static void progress(struct tessera_device *tdev, const struct tsr_hw_completion *completion)
{
	u32 number = le32_to_cpu(completion->queue);
	struct tessera_queue *queue = NULL;

	if (number < tdev->card.max_queues)
		queue = tdev->queues[array_index_nospec(number, tdev->card.max_queues)];
	if (queue && !queue->ctx->error)
		tessera_timeline_advance(queue, &completion->timeline);
	else
		tessera_link_fail(tdev, "the unknown queue %u has finished a command", number);
}

static void notify(struct tessera_device *tdev, const struct tsr_hw_completion *completion)
{
	u32 number = le16_to_cpu(completion->context);
	struct tessera_context *ctx = NULL;

	if (number < tdev->card.max_contexts)
		ctx = tdev->contexts[array_index_nospec(number, tdev->card.max_contexts)];
	if (ctx)
		tessera_context_notify(ctx);
	else
		tessera_link_fail(tdev, "the unknown context %u is notified", number);
}

static void dispatch(struct tessera_device *tdev, const struct tsr_hw_completion *completion)
{
	switch (completion->type) {
	case TSR_HW_PROGRESS:
		progress(tdev, completion);
		break;
	case TSR_HW_REPLY:
		tessera_request_reply(tdev, completion);
		break;
	case TSR_HW_NOTIFY:
		notify(tdev, completion);
		break;
	default:
		tessera_link_fail(tdev, "a completion has the unknown type %u", completion->type);
	}
}

/* Needs &tessera_device.lock. */
void tessera_irq_drain(struct tessera_device *tdev)
{
	struct tsr_hw_completion completion;
	int taken;

	for (taken = 0; taken < BUDGET && tessera_link_take(tdev, &completion); taken++)
		dispatch(tdev, &completion);
	/* The request for an interrupt still stands. */
	if (!taken)
		return;

	tessera_link_flush(tdev);
	tessera_link_arm(tdev);
}

static irqreturn_t handle_interrupt(int irq, void *data)
{
	struct tessera_device *tdev = data;
	unsigned long flags;

	spin_lock_irqsave(&tdev->lock, flags);
	tdev->counters[TESSERA_COUNT_INTERRUPTS]++;
	trace_tessera_interrupt(tdev);
	tessera_irq_drain(tdev);
	spin_unlock_irqrestore(&tdev->lock, flags);
	return IRQ_HANDLED;
}

static void poll_link(struct work_struct *work)
{
	struct tessera_device *tdev = container_of(work, struct tessera_device, poll.work);

	guard(tessera)(tdev);
	if (!tessera_link_up(tdev))
		return;

	/* First, so that what follows can bring it forward. */
	queue_delayed_work(tdev->wq, &tdev->poll, msecs_to_jiffies(POLL_MS));
	tdev->link.poll_soon = false;
	tessera_link_flush(tdev);
	tessera_irq_drain(tdev);
	if (tdev->link.dozing)
		tessera_link_wake(tdev);
}

int tessera_irq_init(struct tessera_device *tdev)
{
	struct pci_dev *pdev = to_pci_dev(tdev->drm.dev);
	int ret;

	INIT_DELAYED_WORK(&tdev->poll, poll_link);

	ret = pci_alloc_irq_vectors(pdev, 1, 1, PCI_IRQ_MSIX | PCI_IRQ_MSI);
	if (ret < 0)
		return dev_err_probe(&pdev->dev, ret, "cannot get an MSI or MSI-X vector\n");
	return devm_request_irq(&pdev->dev, pci_irq_vector(pdev, 0), handle_interrupt, 0,
				KBUILD_MODNAME, tdev);
}
