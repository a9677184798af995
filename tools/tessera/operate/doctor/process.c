// SPDX-License-Identifier: MIT
/* What a program would meet that was started as this one was: its environment and its limits. */
#include <errno.h>
#include <liburing.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include <tessera/device.h>

#include "operate/doctor/checks.h"
#include "operate/pseudo_file.h"

#define USUAL_LOCKED_BYTES (8 << 20)
#define STATUS_SIZE 8192

void check_embedded(struct exam *exam)
{
	struct tsr_device *device = NULL;
	struct tsr_error *error = tsr_device_open("embedded", NULL, &device);
	const struct tsr_device_info *info = error ? NULL : tsr_device_info(device);

	if (info)
		exam_find(exam, VERDICT_OK,
			  FORMATTED("it starts, with %u thread%s and up to %s", info->threads,
				    plural(info->threads), SIZE_TEXT(info->memory_size)),
			  NULL);
	else
		exam_find(exam, VERDICT_FAULT, "it does not start", tsr_error_message(error));
	tsr_error_destroy(error);
	tsr_device_close(device);
}

void check_default_device(struct exam *exam)
{
	const char *chosen = getenv("TESSERA_DEVICE");
	struct tsr_device *device = NULL;
	struct tsr_error *error;

	if (!chosen || !*chosen)
		return;
	/* Why a device that exists cannot be opened is the question of the checks before. */
	error = tsr_device_open(chosen, NULL, &device);
	if (error && tsr_error_code(error) == TSR_NOT_FOUND)
		exam_find(
			exam, VERDICT_FAULT,
			FORMATTED("TESSERA_DEVICE is \"%s\", and there is no such device", chosen),
			"unset it, or give it a name from tessera list");
	else
		exam_find(exam, VERDICT_OK, FORMATTED("TESSERA_DEVICE chooses %s", chosen), NULL);
	tsr_error_destroy(error);
	tsr_device_close(device);
}

/* The capability counts only in the first user namespace, which maps every user to itself. */
static bool may_lock_anything(void)
{
	char text[STATUS_SIZE];

	if (pseudo_file_read(text, sizeof(text), "/proc/self/uid_map") &&
	    !strstr(text, "4294967295"))
		return false;
	pseudo_file_read(text, sizeof(text), "/proc/self/status");
	return strtoull(pseudo_file_field(text, "CapEff:"), NULL, 16) >> CAP_IPC_LOCK & 1;
}

void check_locked_memory(struct exam *exam)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (limit.rlim_cur == RLIM_INFINITY)
		exam_find(exam, VERDICT_OK, "no limit", NULL);
	else if (may_lock_anything())
		exam_find(exam, VERDICT_OK,
			  FORMATTED("the limit is %s, but CAP_IPC_LOCK lifts it",
				    SIZE_TEXT(limit.rlim_cur)),
			  NULL);
	else
		exam_find(
			exam,
			limit.rlim_cur < USUAL_LOCKED_BYTES ? exam_if_card(exam, VERDICT_WARNING) :
							      VERDICT_NOTE,
			FORMATTED(
				"the limit is %s, which bounds tsr_memory_pin() on a card, but not copies",
				SIZE_TEXT(limit.rlim_cur)),
			"raise it with ulimit -l, memlock in /etc/security/limits.conf, or a service's LimitMEMLOCK=");
}

/* Returns 0 or an errno value. A filter may let a ring be made, and yet forbid its use. */
static int try_ring(void)
{
	struct io_uring ring;
	int result = io_uring_queue_init(1, &ring, IORING_SETUP_SQE128);

	if (result < 0)
		return -result;
	result = io_uring_enter(ring.ring_fd, 0, 0, 0, NULL);
	io_uring_queue_exit(&ring);
	return result < 0 ? -result : 0;
}

static const char *io_uring_fix(int errnum)
{
	char setting[NAME_SIZE];

	pseudo_file_read(setting, sizeof(setting), "/proc/sys/kernel/io_uring_disabled");
	if (*setting == '2')
		return "sudo sysctl kernel.io_uring_disabled=0";
	if (*setting == '1')
		return "join the group in the sysctl kernel.io_uring_group, or sudo sysctl kernel.io_uring_disabled=0";
	if (errnum == ENOMEM)
		return "raise the locked-memory limit with ulimit -l";
	if (errnum == EINVAL)
		return "install a newer kernel";
	return "allow io_uring_setup and io_uring_enter in the seccomp profile or security policy";
}

void check_io_uring(struct exam *exam)
{
	const char *choice = getenv("TESSERA_SUBMIT") ?: "";
	bool demanded = strcmp(choice, "io_uring") == 0;
	int errnum;

	/* That is the way round a filter that kills the process, so it must not be tried. */
	if (strcmp(choice, "ioctl") == 0) {
		exam_find(exam, VERDICT_OK, "not used, as TESSERA_SUBMIT is ioctl", NULL);
		return;
	}
	errnum = try_ring();
	if (!errnum)
		exam_find(exam, VERDICT_OK, "available", NULL);
	else
		exam_find(exam, exam_if_card(exam, demanded ? VERDICT_FAULT : VERDICT_WARNING),
			  FORMATTED("not available (%s), %s", strerror(errnum),
				    demanded ? "and TESSERA_SUBMIT demands it" :
					       "so commands reach a card by ioctl"),
			  io_uring_fix(errnum));
}
