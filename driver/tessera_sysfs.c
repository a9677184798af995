// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The PCI device's attributes. docs/sysfs-driver-tessera describes each. */

#include <linux/device.h>
#include <linux/sysfs.h>

#include "tessera_context.h"
#include "tessera_sysfs.h"

/* One of an array of like values. */
struct indexed_attribute {
	struct device_attribute base;
	unsigned int index;
};

static unsigned int index_of(struct device_attribute *attr)
{
	return container_of(attr, struct indexed_attribute, base)->index;
}

static ssize_t state_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	static const char *const names[] = {
		[TESSERA_RESETTING] = "resetting", [TESSERA_RUNNING] = "running",
		[TESSERA_FAILED] = "failed",	   [TESSERA_SUSPENDED] = "suspended",
		[TESSERA_REMOVED] = "failed",
	};
	struct tessera_device *tdev = dev_get_drvdata(dev);
	enum tessera_state state = READ_ONCE(tdev->state);

	if (state == TESSERA_RUNNING && !tessera_link_up(tdev))
		state = TESSERA_RESETTING;
	return sysfs_emit(buf, "%s\n", names[state]);
}
static DEVICE_ATTR_RO(state);

static ssize_t interface_version_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct tessera_device *tdev = dev_get_drvdata(dev);
	u32 version = READ_ONCE(tdev->card.version);

	return sysfs_emit(buf, "%u.%u\n", version >> 16, version & 0xffff);
}
static DEVICE_ATTR_RO(interface_version);

static ssize_t isa_version_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct tessera_device *tdev = dev_get_drvdata(dev);

	return sysfs_emit(buf, "%u\n", READ_ONCE(tdev->card.isa_version));
}
static DEVICE_ATTR_RO(isa_version);

static ssize_t firmware_version_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct tessera_device *tdev = dev_get_drvdata(dev);
	struct tessera_firmware *firmware = &tdev->firmware;

	return sysfs_emit(buf, "%s\n", READ_ONCE(firmware->image) ? firmware->release : "built-in");
}
static DEVICE_ATTR_RO(firmware_version);

static ssize_t memory_total_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct tessera_device *tdev = dev_get_drvdata(dev);

	return sysfs_emit(buf, "%llu\n", tdev->card.memory_size);
}
static DEVICE_ATTR_RO(memory_total);

static ssize_t memory_free_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct tessera_device *tdev = dev_get_drvdata(dev);

	guard(mutex)(&tdev->account_lock);
	return sysfs_emit(buf, "%llu\n", tdev->memory_free);
}
static DEVICE_ATTR_RO(memory_free);

static ssize_t cores_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct tessera_device *tdev = dev_get_drvdata(dev);

	return sysfs_emit(buf, "%u\n", READ_ONCE(tdev->card.num_cores));
}
static DEVICE_ATTR_RO(cores);

static ssize_t contexts_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct tessera_device *tdev = dev_get_drvdata(dev);
	unsigned int count = 0;

	guard(tessera)(tdev);
	for (u32 i = 0; i < tdev->card.max_contexts; i++)
		count += !!tdev->contexts[i];
	return sysfs_emit(buf, "%u\n", count);
}
static DEVICE_ATTR_RO(contexts);

static struct attribute *card_attrs[] = {
	&dev_attr_state.attr,
	&dev_attr_interface_version.attr,
	&dev_attr_isa_version.attr,
	&dev_attr_firmware_version.attr,
	&dev_attr_memory_total.attr,
	&dev_attr_memory_free.attr,
	&dev_attr_cores.attr,
	&dev_attr_contexts.attr,
	NULL,
};

static ssize_t counter_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct tessera_device *tdev = dev_get_drvdata(dev);

	guard(tessera)(tdev);
	return sysfs_emit(buf, "%llu\n", tdev->counters[index_of(attr)]);
}

static ssize_t busy_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct tessera_device *tdev = dev_get_drvdata(dev);

	for (u32 i = 0; i < tdev->card.max_contexts; i++) {
		guard(tessera)(tdev);
		if (tdev->contexts[i])
			tessera_context_account(tdev->contexts[i]);
	}
	return counter_show(dev, attr, buf);
}

#define COUNTER(name, index)                                  \
	{                                                     \
		__ATTR(name, 0444, counter_show, NULL), index \
	}

static struct indexed_attribute counters[] = {
	COUNTER(commands_uring, TESSERA_COUNT_URING),
	COUNTER(commands_ioctl, TESSERA_COUNT_IOCTL),
	COUNTER(completions, TESSERA_COUNT_COMPLETIONS),
	COUNTER(doorbells, TESSERA_COUNT_DOORBELLS),
	COUNTER(interrupts, TESSERA_COUNT_INTERRUPTS),
	COUNTER(resets, TESSERA_COUNT_RESETS),
	COUNTER(mappings, TESSERA_COUNT_MAPPINGS),
	{ __ATTR(busy_ns, 0444, busy_show, NULL), TESSERA_COUNT_BUSY_NS },
};

static ssize_t limit_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct tessera_device *tdev = dev_get_drvdata(dev);

	guard(mutex)(&tdev->account_lock);
	return sysfs_emit(buf, "%llu\n", tdev->limits[index_of(attr)]);
}

static ssize_t limit_store(struct device *dev, struct device_attribute *attr, const char *buf,
			   size_t count)
{
	struct tessera_device *tdev = dev_get_drvdata(dev);
	u64 limit;
	int ret;

	ret = kstrtou64(buf, 0, &limit);
	if (ret)
		return ret;

	guard(mutex)(&tdev->account_lock);
	tdev->limits[index_of(attr)] = limit;
	return count;
}

#define LIMIT(name, index)                                         \
	{                                                          \
		__ATTR(name, 0644, limit_show, limit_store), index \
	}

static struct indexed_attribute limits[] = {
	LIMIT(device_memory, TESSERA_DEVICE_MEMORY), LIMIT(host_memory, TESSERA_HOST_MEMORY),
	LIMIT(contexts, TESSERA_CONTEXTS),	     LIMIT(queues, TESSERA_QUEUES),
	LIMIT(commands, TESSERA_COMMANDS),	     LIMIT(buffers, TESSERA_BUFFERS),
	LIMIT(programs, TESSERA_PROGRAMS),	     LIMIT(program_memory, TESSERA_PROGRAM_MEMORY),
};

static struct attribute *counter_attrs[ARRAY_SIZE(counters) + 1];
static struct attribute *limit_attrs[ARRAY_SIZE(limits) + 1];

static const struct attribute_group card_group = { .attrs = card_attrs };
static const struct attribute_group counter_group = { .name = "counters", .attrs = counter_attrs };
static const struct attribute_group limit_group = { .name = "user_limits", .attrs = limit_attrs };

const struct attribute_group *tessera_sysfs_groups[] = {
	&card_group,
	&counter_group,
	&limit_group,
	NULL,
};

/* Completes the groups, before the driver is registered. */
void __init tessera_sysfs_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		counter_attrs[i] = &counters[i].base.attr;
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++)
		limit_attrs[i] = &limits[i].base.attr;
}
