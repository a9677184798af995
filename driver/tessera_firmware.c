// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The firmware's image, for a card whose boot ROM waits for one.
 *
 * The file is read once, when the card first asks. Recovery and resume then need no file system and
 * no memory, and bring back the firmware that programs were compiled for.
 */

#include <linux/crc32.h>
#include <linux/ctype.h>
#include <linux/dma-mapping.h>
#include <linux/firmware.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "tessera_firmware.h"

MODULE_FIRMWARE(TESSERA_FIRMWARE_NAME);

/* Returns what is wrong with the file, or NULL. */
static const char *find_damage(const struct firmware *file)
{
	const struct tsr_hw_image *header = (const void *)file->data;
	const size_t skipped = offsetofend(struct tsr_hw_image, checksum);

	if (file->size < sizeof(*header) || le32_to_cpu(header->magic) != TSR_HW_IMAGE_MAGIC)
		return "it has no image header";
	if (file->size != le32_to_cpu(header->size))
		return "its size is not what its header says";
	if (file->size > TSR_HW_MAX_IMAGE_SIZE)
		return "it is larger than any card takes";
	if (~crc32_le(~0, file->data + skipped, file->size - skipped) !=
	    le32_to_cpu(header->checksum))
		return "its checksum is wrong";
	return NULL;
}

static int check(struct device *dev, const struct firmware *file)
{
	const struct tsr_hw_image *header = (const void *)file->data;
	const char *damage = find_damage(file);
	u32 version;

	if (damage) {
		dev_err_ratelimited(dev,
				    "the firmware %s is damaged (%s): install tessera-firmware again\n",
				    TESSERA_FIRMWARE_NAME, damage);
		return -EBADMSG;
	}
	version = le32_to_cpu(header->version);
	if (version >> 16 != TSR_HW_MAJOR) {
		dev_err_ratelimited(dev,
				    "the firmware %s has interface version %u.%u and this driver %u.%u: update the older one\n",
				    TESSERA_FIRMWARE_NAME, version >> 16, version & 0xffff,
				    TSR_HW_MAJOR, TSR_HW_MINOR);
		return -EPROTONOSUPPORT;
	}
	return 0;
}

static void forget(void *data)
{
	struct tessera_device *tdev = data;
	struct tessera_firmware *firmware = &tdev->firmware;

	if (firmware->shown)
		dev_err(tdev->drm.dev,
			"the card may still be reading its firmware, so that memory is not freed\n");
	else if (firmware->staged)
		dma_free_coherent(tdev->drm.dev, firmware->size, firmware->staged, firmware->dma);
	kvfree(firmware->image);
	firmware->staged = NULL;
	firmware->image = NULL;
}

/* While anyone holds @file, the loader gives it to every card, whatever is on the disk by then. */
static int keep(struct tessera_device *tdev, const struct firmware *file)
{
	const struct tsr_hw_image *header = (const void *)file->data;
	struct tessera_firmware *firmware = &tdev->firmware;
	struct device *dev = tdev->drm.dev;

	firmware->size = file->size;
	firmware->version = le32_to_cpu(header->version);
	firmware->image = kvmemdup(file->data, file->size, GFP_KERNEL);
	firmware->staged = dma_alloc_coherent(dev, file->size, &firmware->dma, GFP_KERNEL);
	if (!firmware->image || !firmware->staged) {
		forget(tdev);
		return -ENOMEM;
	}
	for (size_t i = 0; i < sizeof(header->release) && header->release[i]; i++) {
		u8 c = header->release[i];

		firmware->release[i] = isascii(c) && isprint(c) ? c : '?';
	}
	return devm_add_action_or_reset(dev, forget, tdev);
}

static int fetch(struct tessera_device *tdev)
{
	struct device *dev = tdev->drm.dev;
	const struct firmware *file;
	int ret;

	/* This form neither warns nor waits for a helper in userspace. */
	ret = request_firmware_direct(&file, TESSERA_FIRMWARE_NAME, dev);
	if (ret) {
		dev_err_ratelimited(dev,
				    "cannot read the firmware %s (%pe): install tessera-firmware, which puts it under /lib/firmware\n",
				    TESSERA_FIRMWARE_NAME, ERR_PTR(ret));
		return ret;
	}
	ret = check(dev, file) ?: keep(tdev, file);
	release_firmware(file);
	return ret;
}

/* Puts a sound image at &tessera_firmware.dma, whatever the last firmware has written there. */
int tessera_firmware_stage(struct tessera_device *tdev)
{
	struct tessera_firmware *firmware = &tdev->firmware;
	int ret = firmware->image ? 0 : fetch(tdev);

	if (!ret)
		memcpy(firmware->staged, firmware->image, firmware->size);
	return ret;
}
