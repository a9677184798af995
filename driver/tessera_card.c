// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The control page and the doorbell: all that a port to another PCI function changes. */

#include <linux/io.h>
#include <linux/iommu.h>
#include <linux/iopoll.h>
#include <linux/pci.h>

#include "tessera_card.h"
#include "tessera_firmware.h"

#define CONTROL_BAR 2
#define DOORBELL_BAR 0
#define DOORBELL_OFFSET 12

#define POLL_US 1000

static void __iomem *map_registers(struct pci_dev *pdev, int bar, size_t size)
{
	struct resource range = DEFINE_RES_MEM(pci_resource_start(pdev, bar), size);

	if (!(pci_resource_flags(pdev, bar) & IORESOURCE_MEM) || pci_resource_len(pdev, bar) < size)
		return IOMEM_ERR_PTR(-ENODEV);
	return devm_ioremap_resource(&pdev->dev, &range);
}

static int check_version(struct tessera_device *tdev)
{
	u32 version = readl(&tdev->card.control->version);

	if (version >> 16 != TSR_HW_MAJOR) {
		dev_err_ratelimited(tdev->drm.dev,
				    "the card has interface version %u.%u and this driver %u.%u: update the older one\n",
				    version >> 16, version & 0xffff, TSR_HW_MAJOR, TSR_HW_MINOR);
		return -EPROTONOSUPPORT;
	}
	WRITE_ONCE(tdev->card.version, version);
	return 0;
}

/* Returns -ENODEV, having written nothing, for a device that only shares the card's PCI ID. */
int tessera_card_init(struct tessera_device *tdev)
{
	struct pci_dev *pdev = to_pci_dev(tdev->drm.dev);
	struct tessera_card *card = &tdev->card;
	void __iomem *registers;

	card->control = map_registers(pdev, CONTROL_BAR, TSR_HW_CONTROL_SIZE);
	if (IS_ERR(card->control))
		return PTR_ERR(card->control);
	if (readl(&card->control->magic) != TSR_HW_MAGIC)
		return -ENODEV;

	registers = map_registers(pdev, DOORBELL_BAR, DOORBELL_OFFSET + sizeof(u32));
	if (IS_ERR(registers))
		return PTR_ERR(registers);
	card->doorbell_register = registers + DOORBELL_OFFSET;
	card->doorbell = readl(&card->control->doorbell);
	card->reset_doorbell = readl(&card->control->reset_doorbell);
	return check_version(tdev);
}

bool tessera_card_present(struct tessera_device *tdev)
{
	return pci_device_is_present(to_pci_dev(tdev->drm.dev));
}

void tessera_card_ring(struct tessera_card *card)
{
	writel(card->doorbell, card->doorbell_register);
}

static u64 timeout_us(void)
{
	return (u64)READ_ONCE(tessera_reply_timeout_ms) * USEC_PER_MSEC;
}

static int reset_outcome(struct tessera_device *tdev, u32 token)
{
	if (readl(&tdev->card.control->reset_done) == token)
		return 0;
	return tessera_card_present(tdev) ? -ETIMEDOUT : -ENODEV;
}

/* Returns 0 if the card has stopped, -ENODEV if it is gone, or -ETIMEDOUT if it may still run. */
int tessera_card_reset(struct tessera_device *tdev)
{
	struct tessera_card *card = &tdev->card;
	u32 token = readl(&card->control->reset_request);
	u32 done = readl(&card->control->reset_done);
	u64 timeout = timeout_us();
	int ret;

	/* A card that is gone reads as all zeros or all ones, which must not pass for an answer. */
	do {
		token++;
	} while (token == done || token == 0 || token == U32_MAX);

	writel(token, &card->control->reset_request);
	writel(card->reset_doorbell, card->doorbell_register);
	if (read_poll_timeout(reset_outcome, ret, ret != -ETIMEDOUT, POLL_US, timeout, false, tdev,
			      token))
		dev_err_ratelimited(tdev->drm.dev, "the card did not answer a reset in %llu ms\n",
				    timeout / USEC_PER_MSEC);
	else
		tdev->firmware.shown = false;
	return ret;
}

/* Returns 0 once the card is in one of a mask of states, -EIO if it has failed, or -ETIMEDOUT. */
static int await_state(struct tessera_card *card, u32 wanted)
{
	u64 timeout = timeout_us();
	u32 state;
	int ret;

	wanted |= BIT(TSR_HW_STATE_FAILED);
	ret = readl_poll_timeout(&card->control->state, state,
				 state < BITS_PER_TYPE(wanted) && wanted & BIT(state), POLL_US,
				 timeout);
	return ret ?: state == TSR_HW_STATE_FAILED ? -EIO : 0;
}

const char *tessera_card_failure(struct tessera_card *card)
{
	if (readl(&card->control->state) != TSR_HW_STATE_FAILED)
		return "it does not answer";

	switch (readl(&card->control->failure)) {
	case TSR_HW_FAILURE_CRASH:
		return "it crashed";
	case TSR_HW_FAILURE_LINK:
		return "it cannot use its rings";
	case TSR_HW_FAILURE_NO_MEMORY:
		return "it ran out of memory";
	case TSR_HW_FAILURE_IMAGE:
		return "it cannot use its image";
	default:
		return "it gives an unknown reason";
	}
}

static int read_sizes(struct tessera_device *tdev)
{
	struct tessera_card *card = &tdev->card;
	u32 contexts = min_t(u32, readl(&card->control->max_contexts), TESSERA_MAX_CONTEXTS);
	u32 queues = min_t(u32, readl(&card->control->max_queues), TESSERA_MAX_QUEUES);
	u64 memory = (u64)readl(&card->control->memory_size_hi) << 32 |
		     readl(&card->control->memory_size_lo);

	memory = round_down(memory, PAGE_SIZE);
	if (!contexts || !queues || !memory || memory > S64_MAX || contexts < card->max_contexts ||
	    queues < card->max_queues || memory < card->memory_size) {
		dev_err_ratelimited(tdev->drm.dev,
				    "the card claims %u contexts, %u queues and %llu bytes: impossible, or less than at probe\n",
				    contexts, queues, memory);
		return -EIO;
	}
	if (!card->memory_size) {
		card->max_contexts = contexts;
		card->max_queues = queues;
		card->memory_size = memory;
	}
	return 0;
}

static int await_boot(struct tessera_device *tdev, u32 wanted)
{
	struct tessera_card *card = &tdev->card;
	int ret = await_state(card, wanted);

	/* The image was sound when it left. */
	if (ret == -EIO && readl(&card->control->failure) == TSR_HW_FAILURE_IMAGE)
		tessera_card_blame_dma(tdev, "the boot ROM did not get the firmware intact");
	else if (ret)
		dev_err_ratelimited(tdev->drm.dev, "the firmware did not boot: %s\n",
				    tessera_card_failure(card));
	return ret;
}

static int load_firmware(struct tessera_device *tdev)
{
	struct tessera_firmware *firmware = &tdev->firmware;
	struct tessera_card *card = &tdev->card;
	int ret;

	ret = tessera_firmware_stage(tdev);
	if (ret)
		return ret;

	firmware->shown = true;
	writel(lower_32_bits(firmware->dma), &card->control->image_lo);
	writel(upper_32_bits(firmware->dma), &card->control->image_hi);
	writel(1, &card->control->load);
	writel(readl(&card->control->doorbell), card->doorbell_register);

	WRITE_ONCE(card->version, firmware->version);
	ret = await_boot(tdev, BIT(TSR_HW_STATE_READY));
	if (ret == -ETIMEDOUT)
		tessera_card_reset(tdev); /* or it might read the image at any later time */
	else
		firmware->shown = false;
	return ret;
}

/* Brings up the firmware after a reset, and reads what it says of itself. It may be a new one. */
int tessera_card_identify(struct tessera_device *tdev)
{
	struct tessera_card *card = &tdev->card;
	int ret;

	ret = await_boot(tdev, BIT(TSR_HW_STATE_READY) | BIT(TSR_HW_STATE_ROM)) ?:
	      check_version(tdev);
	if (!ret && readl(&card->control->state) == TSR_HW_STATE_ROM)
		ret = load_firmware(tdev);
	if (ret)
		return ret;

	card->doorbell = readl(&card->control->doorbell);
	WRITE_ONCE(card->isa_version, readl(&card->control->isa_version));
	WRITE_ONCE(card->capabilities, readl(&card->control->capabilities));
	WRITE_ONCE(card->num_cores, max(readl(&card->control->num_cores), 1U));
	return read_sizes(tdev);
}

void tessera_card_blame_dma(struct tessera_device *tdev, const char *symptom)
{
	struct iommu_domain *domain = iommu_get_domain_for_dev(tdev->drm.dev);

	if (domain && domain->type != IOMMU_DOMAIN_IDENTITY)
		dev_err_ratelimited(tdev->drm.dev,
				    "DMA does not work (%s) with IOMMU translation on: boot with iommu=pt, or set the type of the card's IOMMU group to identity\n",
				    symptom);
	else
		dev_err_ratelimited(tdev->drm.dev,
				    "DMA does not work (%s): check that the card can reach all of the host's memory\n",
				    symptom);
}

/* Shows the card its link. Even if this fails, only a reset makes the card forget it. */
int tessera_card_start(struct tessera_device *tdev)
{
	struct tessera_card *card = &tdev->card;
	int ret;

	writel(lower_32_bits(tdev->link.dma), &card->control->link_lo);
	writel(upper_32_bits(tdev->link.dma), &card->control->link_hi);
	writel(1, &card->control->start);
	tessera_card_ring(card);

	ret = await_state(card, BIT(TSR_HW_STATE_RUNNING));
	if (ret == -EIO && readl(&card->control->failure) == TSR_HW_FAILURE_LINK)
		tessera_card_blame_dma(tdev, "the card cannot read its rings");
	else if (ret)
		dev_err_ratelimited(tdev->drm.dev, "the firmware did not start: %s\n",
				    tessera_card_failure(card));
	return ret;
}
