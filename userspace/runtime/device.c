// SPDX-License-Identifier: MIT
/* The lifetime of an open device, and the errors that any of its objects can give. */
#include "runtime/device.h"

struct tsr_error *tsr_inherited_error(void)
{
	return tsr_error_create(
		TSR_INVALID,
		"this object was made before fork(), and only the parent can use it: open the device again in the child");
}

struct tsr_error *tsr_foreign_error(const char *what)
{
	return tsr_error_create(
		TSR_INVALID,
		"%s belongs to another open device: objects of one tsr_device_open() work only with each other",
		what);
}

struct tsr_error *tsr_needs_card_error(const struct tsr_device *device, const char *what)
{
	return tsr_error_create(TSR_UNSUPPORTED, "%s needs a card, and this device is %s", what,
				device->backend->info.name);
}

static void destroy(void *arg)
{
	struct tsr_device *device = arg;

	device->destroy(device);
}

void tsr_device_leave(struct tsr_device *device)
{
	bool last = !--device->users;

	tsr_device_unlock(device);
	if (!last)
		return;
	/* A callback cannot wait for its own thread. If no other starts, the device is leaked. */
	if (tsr_thread_is_ours())
		tsr_error_destroy(tsr_thread_start(NULL, "tsr-close", NULL, destroy, device));
	else
		destroy(device);
}

const struct tsr_device_info *tsr_device_info(const struct tsr_device *device)
{
	return &device->backend->info;
}
