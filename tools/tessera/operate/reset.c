// SPDX-License-Identifier: MIT
/*
 * tessera reset. It goes straight to the driver, since libtessera will not open a card whose
 * firmware has another instruction set.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xf86drm.h>

#include <drm/tessera_accel.h>

#include "command.h"
#include "fault.h"
#include "operate/cards.h"
#include "text.h"

/* Returns 0 or an errno value. */
static int ask_driver(const struct card *card)
{
	struct drm_tessera_reset request = { 0 };
	const char *path = FORMATTED(CARD_NODE, card->name);
	int fd, status;

	fd = (int)TEMP_FAILURE_RETRY(open(path, O_RDWR | O_CLOEXEC));
	if (fd < 0)
		return errno;
	status = drmIoctl(fd, DRM_IOCTL_TESSERA_RESET, &request) ? errno : 0;
	close(fd);
	return status;
}

static struct tsr_error *explain(int errnum)
{
	switch (errnum) {
	case EACCES:
		return tsr_error_create(TSR_DENIED, "that needs CAP_SYS_ADMIN, so use sudo");
	case EIO:
		return tsr_error_create(
			TSR_DEVICE_LOST,
			"it does not come back; the driver keeps trying, and \"tessera doctor\" says why it fails");
	case ENODEV:
		return tsr_error_create(TSR_DEVICE_LOST, "it has been removed");
	case EDQUOT:
	case ENOSPC:
		return tsr_error_create(
			TSR_LIMIT,
			"that takes a context, and none is left; end one of the processes in \"tessera top\"");
	default:
		return tsr_error_create(TSR_SYSTEM, "%s", strerror(errnum));
	}
}

static struct tsr_error *reset(const struct settings *settings)
{
	struct card card;
	uint64_t open;
	int status;

	TRY(cards_choose(settings->device, &card));
	status = ask_driver(&card);
	if (status)
		return fault_explain(explain(status), "cannot reset %s", card.name);
	printf("%s has been reset, and is running.\n", card.name);
	open = card.numbers[CARD_CONTEXTS];
	if (open)
		printf("It had %" PRIu64
		       " open context%s, whose work and device memory are lost.\n",
		       open, plural(open));
	return NULL;
}

const struct command reset_command = {
	.name = "reset",
	.synopsis = "[--device NAME]",
	.summary = "restart a card's firmware",
	.description =
		"Resets a card, and waits until it runs again. Every process that has it open gets\n"
		"an error, and must open it again. It needs root. Where there are several cards,\n"
		"one must be named.\n",
	.examples = "  tessera reset --device accel0\n",
	.options = TAKES(DEVICE),
	.run = reset,
};
