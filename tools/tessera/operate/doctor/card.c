// SPDX-License-Identifier: MIT
/* Whether there is a card, the driver runs it, and the caller may use it. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <tessera/device.h>

#include "bringup/kernel_log.h"
#include "operate/cards.h"
#include "operate/doctor/checks.h"
#include "operate/pseudo_file.h"

#define GROUP_ACCESS (S_IRGRP | S_IWGRP)
#define PROBE "echo %s | sudo tee /sys/bus/pci/drivers_probe"

void check_bus(struct exam *exam)
{
	if (exam->card_count)
		exam_find(exam, VERDICT_OK, FORMATTED("%zu on the PCI bus", exam->card_count),
			  NULL);
	else
		exam_find(exam, VERDICT_NOTE,
			  "none on the PCI bus, so programs use the embedded device",
			  "tessera-vm -- COMMAND runs a command in a guest that has one");
}

static bool is_running(const struct function *card)
{
	char state[NAME_SIZE];

	pseudo_file_read(state, sizeof(state), "%s", FUNCTION_PATH(card, "state"));
	return *card->node && strcmp(state, "running") == 0;
}

bool card_lacks_image(const struct function *card)
{
	return !is_running(card) && strstr(kernel_log_last(card, TEXT_ROOM), IMAGE_NAME);
}

void check_iommu(struct exam *exam)
{
	const struct function *card = exam->card;

	if (!*card->iommu_group)
		exam_find(exam, VERDICT_OK, "it is behind no IOMMU", NULL);
	else if (is_running(card) || strncmp(card->iommu_type, "DMA", 3) != 0)
		exam_find(exam, VERDICT_OK,
			  FORMATTED("group %s, of type %s", card->iommu_group, card->iommu_type),
			  NULL);
	else
		exam_find(
			exam,
			strstr(kernel_log_last(card, TEXT_ROOM), "IOMMU") ? VERDICT_FAULT :
									    VERDICT_WARNING,
			FORMATTED(
				"group %s translates addresses (type %s), which the emulated card cannot use",
				card->iommu_group, card->iommu_type),
			FORMATTED(
				"boot with iommu=pt; or for now: echo identity | sudo tee %s; " PROBE,
				FUNCTION_PATH(card, "iommu_group/type"), card->address));
}

static const char *reason_of(const struct function *card, char text[TEXT_SIZE])
{
	const char *line = kernel_log_last(card, TEXT_ROOM);

	if (*line)
		return text_format(text, "; the driver last said: %s", line);
	return geteuid() ? "; as root, this shows the driver's reason" : "";
}

static void check_unbound(struct exam *exam)
{
	const struct function *card = exam->card;

	if (*card->driver && strcmp(card->driver, DRIVER_NAME) != 0)
		exam_find(exam, VERDICT_FAULT, FORMATTED("the driver %s has it", card->driver),
			  FORMATTED("echo %s | sudo tee %s; echo | sudo tee %s; " PROBE,
				    card->address, FUNCTION_PATH(card, "driver/unbind"),
				    FUNCTION_PATH(card, "driver_override"), card->address));
	else if (!module_is_loaded())
		exam_find(exam, VERDICT_FAULT, "it has no driver", "load the module, as above");
	else
		exam_find(exam, VERDICT_FAULT,
			  FORMATTED("the driver has not taken it%s", reason_of(card, TEXT_ROOM)),
			  FORMATTED(PROBE "; if that fails, sudo tessera selftest --device %s",
				    card->address, card->address));
}

static void check_running(struct exam *exam)
{
	const char *node = exam->card->node;
	struct tsr_device *device = NULL;
	struct tsr_error *error = tsr_device_open(node, NULL, &device);
	char firmware[NAME_SIZE];

	pseudo_file_read(firmware, sizeof(firmware), CARD_FOLDER "/firmware_version", node);
	/* Whether this user may open it is the next check's question. */
	if (error && tsr_error_code(error) != TSR_DENIED && tsr_error_code(error) != TSR_NOT_FOUND)
		exam_find(exam, VERDICT_FAULT, "it runs, but libtessera cannot open it",
			  tsr_error_message(error));
	else if (access(FORMATTED(CARD_DUMP, node), F_OK) == 0)
		exam_find(exam, VERDICT_WARNING, "it runs again after a recent failure",
			  FORMATTED("sudo tessera dump --device %s says what happened", node));
	else
		exam_find(exam, VERDICT_OK, FORMATTED("running, with firmware %s", firmware), NULL);
	tsr_error_destroy(error);
	tsr_device_close(device);
}

void check_driver(struct exam *exam)
{
	const struct function *card = exam->card;
	char state[NAME_SIZE];

	pseudo_file_read(state, sizeof(state), "%s", FUNCTION_PATH(card, "state"));
	if (!*card->node || strcmp(card->driver, DRIVER_NAME) != 0)
		check_unbound(exam);
	else if (strcmp(state, "running") == 0)
		check_running(exam);
	else
		exam_find(
			exam, VERDICT_FAULT,
			FORMATTED("its state is \"%s\"%s", state, reason_of(card, TEXT_ROOM)),
			FORMATTED(
				"sudo tessera reset --device %s; if that fails, switch the card off and on",
				card->node));
}

static bool is_listed_in(const struct group *group)
{
	const struct passwd *user = getpwuid(geteuid());

	for (char **member = group->gr_mem; user && *member; member++) {
		if (strcmp(*member, user->pw_name) == 0)
			return true;
	}
	return false;
}

static void explain_denial(struct exam *exam, const char *path, const struct stat *node)
{
	const struct group *group = getgrgid(node->st_gid);
	const char *name = group ? group->gr_name : FORMATTED("%u", node->st_gid);
	const char *detail = FORMATTED("this user may not open %s (mode %04o, group %s)", path,
				       node->st_mode & ALLPERMS, name);

	if (!node->st_gid || (node->st_mode & GROUP_ACCESS) != GROUP_ACCESS)
		exam_find(
			exam, VERDICT_FAULT, detail,
			FORMATTED(
				"install tessera-dkms, whose udev rule gives it to the group render; or for now: sudo chgrp render %s; sudo chmod 660 %s. Join that group too",
				path, path));
	else if (group && is_listed_in(group))
		exam_find(exam, VERDICT_FAULT, detail,
			  FORMATTED("log in again: this session began before the user joined %s",
				    name));
	else
		exam_find(exam, VERDICT_FAULT, detail,
			  FORMATTED("sudo usermod -aG %s $USER, and log in again", name));
}

static bool any_card_has_a_node(const struct exam *exam)
{
	for (size_t i = 0; i < exam->card_count; i++) {
		const char *node = exam->cards[i].node;

		if (*node && access(FORMATTED(CARD_NODE, node), F_OK) == 0)
			return true;
	}
	return false;
}

void check_permissions(struct exam *exam)
{
	const char *path = FORMATTED(CARD_NODE, exam->card->node);
	struct stat node;
	int errnum;

	if (!*exam->card->node)
		return;
	/* This also asks a container's device controller, with EPERM for a no. */
	errnum = faccessat(AT_FDCWD, path, R_OK | W_OK, AT_EACCESS) ? errno : 0;
	if (!errnum)
		exam_find(exam, VERDICT_OK, FORMATTED("this user may open %s", path), NULL);
	else if (errnum == EACCES && stat(path, &node) == 0)
		explain_denial(exam, path, &node);
	else if (errnum == ENOENT && any_card_has_a_node(exam))
		exam_find(exam, VERDICT_NOTE,
			  FORMATTED("there is no %s here, so programs use the other cards", path),
			  FORMATTED("start the container with --device %s", path));
	else
		exam_find(
			exam, VERDICT_FAULT, FORMATTED("%s: %s", path, strerror(errnum)),
			FORMATTED(
				"start the container with --device %s; outside one, mount devtmpfs on /dev",
				path));
}
