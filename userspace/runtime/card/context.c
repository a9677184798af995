// SPDX-License-Identifier: MIT
/* Calling the driver, and explaining its error numbers. */
#include "runtime/card/context.h"

#include <errno.h>
#include <inttypes.h>

#define QUOTA(field)                                              \
	{                                                         \
#field, offsetof(struct drm_tessera_usage, field) \
	}

static const struct {
	const char *name;
	size_t offset;
} quotas[] = {
	QUOTA(device_memory), QUOTA(host_memory), QUOTA(queues),	 QUOTA(commands),
	QUOTA(buffers),	      QUOTA(programs),	  QUOTA(program_memory),
};

int tsr_card_ioctl(const struct tsr_card *card, unsigned long request, void *argument)
{
	return drmIoctl(card->fd, request, argument) ? errno : 0;
}

int tsr_card_query(const struct tsr_card *card, uint32_t type, void *answer, size_t size)
{
	struct drm_tessera_query query = { .type = type,
					   .size = size,
					   .pointer = (uintptr_t)answer };

	return tsr_card_ioctl(card, DRM_IOCTL_TESSERA_QUERY, &query);
}

static const struct drm_tessera_quota *quota_at(const struct drm_tessera_usage *usage, size_t row)
{
	return (const void *)((const char *)usage + quotas[row].offset);
}

static struct tsr_error *quota_error(const struct tsr_card *card, const char *action,
				     const struct drm_tessera_usage *adds)
{
	struct drm_tessera_usage usage = { 0 };

	tsr_card_query(card, DRM_TESSERA_QUERY_USAGE, &usage, sizeof(usage));
	for (size_t row = 0; adds && row < sizeof(quotas) / sizeof(quotas[0]); row++) {
		const struct drm_tessera_quota *quota = quota_at(&usage, row);
		uint64_t more = quota_at(adds, row)->held;

		if (more && quota->held + more > quota->limit)
			return tsr_error_create(
				adds->device_memory.held ? TSR_NO_MEMORY : TSR_LIMIT,
				"cannot %s: this user holds %" PRIu64 " of a limit of %" PRIu64
				", which root can raise in /sys/class/accel/%s/device/user_limits/%s",
				action, (uint64_t)quota->held, (uint64_t)quota->limit,
				card->node.name, quotas[row].name);
	}
	return tsr_error_create(
		TSR_LIMIT,
		"cannot %s: this user is at a limit in /sys/class/accel/%s/device/user_limits",
		action, card->node.name);
}

struct tsr_error *tsr_card_error(const struct tsr_card *card, int errnum, const char *action,
				 const struct drm_tessera_usage *adds)
{
	switch (errnum) {
	case EIO:
	case ENODEV:
		return tsr_backend_lost_error(&card->backend);
	case EDQUOT:
		return quota_error(card, action, adds);
	case ENOSPC:
		return tsr_error_create(TSR_LIMIT, "cannot %s: %s has no room for more", action,
					card->node.name);
	default:
		return tsr_error_from_errno(errnum, "cannot %s on %s", action, card->node.name);
	}
}
