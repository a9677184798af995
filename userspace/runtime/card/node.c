// SPDX-License-Identifier: MIT
/* What sysfs and /dev say about cards, and what to tell a user who cannot open one. */
#include "runtime/card/node.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CLASS_PATH "/sys/class/accel"
#define NODE_PATH "/dev/accel/%.*s"
#define PATH_SIZE 128
#define GROUP_ENTRY_SIZE 4096

/* The last part of where a link under the node's folder leads, or "". */
__attribute__((nonnull)) static const char *read_link(const char *name, const char *link,
						      char target[PATH_MAX])
{
	char path[PATH_SIZE];
	const char *slash;
	ssize_t length;

	snprintf(path, sizeof(path), CLASS_PATH "/%.*s/%s", TSR_NODE_NAME_SIZE, name, link);
	length = readlink(path, target, PATH_MAX - 1);
	if (length < 0)
		return "";
	target[length] = '\0';
	slash = strrchr(target, '/');
	return slash ? slash + 1 : target;
}

static int compare(const void *a, const void *b)
{
	return strverscmp(((const struct tsr_node *)a)->name, ((const struct tsr_node *)b)->name);
}

/*
 * A container sees every card in sysfs, and has the nodes of those that it was given. If it was
 * given none, all are kept, so that opening one says what is missing.
 */
static size_t keep_given(struct tsr_node *nodes, size_t count)
{
	char path[PATH_SIZE];
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		snprintf(path, sizeof(path), NODE_PATH, TSR_NODE_NAME_SIZE, nodes[i].name);
		if (access(path, F_OK) == 0 || errno != ENOENT)
			nodes[kept++] = nodes[i];
	}
	return kept ?: count;
}

size_t tsr_nodes_find(struct tsr_node nodes[TSR_MAX_NODES])
{
	DIR *class = opendir(CLASS_PATH);
	const struct dirent *entry;
	char target[PATH_MAX];
	size_t count = 0;

	if (!class)
		return 0;
	while (count < TSR_MAX_NODES && (entry = readdir(class))) {
		size_t size = strlen(entry->d_name) + 1;

		if (size > TSR_NODE_NAME_SIZE ||
		    strcmp(read_link(entry->d_name, "device/driver", target), "tessera") != 0)
			continue;
		nodes[count] = (struct tsr_node){ 0 };
		memcpy(nodes[count].name, entry->d_name, size);
		snprintf(nodes[count++].location, TSR_NODE_LOCATION_SIZE, "%.*s",
			 TSR_NODE_LOCATION_SIZE - 1, read_link(entry->d_name, "device", target));
	}
	closedir(class);
	qsort(nodes, count, sizeof(nodes[0]), compare);
	return keep_given(nodes, count);
}

static struct tsr_error *denied_error(const char *path)
{
	const mode_t group_access = S_IRGRP | S_IWGRP;
	char storage[GROUP_ENTRY_SIZE], number[16];
	struct group entry, *group = NULL;
	struct stat status;

	if (stat(path, &status))
		return tsr_error_from_errno(EACCES, "cannot open %s", path);
	getgrgid_r(status.st_gid, &entry, storage, sizeof(storage), &group);
	snprintf(number, sizeof(number), "%u", status.st_gid);
	if (status.st_gid && (status.st_mode & group_access) == group_access)
		return tsr_error_create(
			TSR_DENIED,
			"cannot open %s: permission denied; join the group %s (sudo usermod -aG %s $USER) and log in again",
			path, group ? group->gr_name : number, group ? group->gr_name : number);
	return tsr_error_create(
		TSR_DENIED,
		"cannot open %s: permission denied, as its mode is %04o and its group %s; give it to the group render (sudo chgrp render %s; sudo chmod 660 %s), join that group (sudo usermod -aG render $USER) and log in again",
		path, status.st_mode & ALLPERMS, group ? group->gr_name : number, path, path);
}

static struct tsr_error *open_error(const char *path, int errnum)
{
	switch (errnum) {
	case EACCES:
		return denied_error(path);
	case EPERM:
	case ENOENT:
		return tsr_error_from_errno(
			errnum,
			"the card is there, but %s cannot be opened (in a container, pass it in with --device; or set TESSERA_DEVICE=embedded)",
			path);
	case EDQUOT:
		return tsr_error_create(
			TSR_LIMIT,
			"cannot open %s: this user has the most contexts that are allowed; close some, or have root raise user_limits/contexts in sysfs",
			path);
	case ENOSPC:
		return tsr_error_create(
			TSR_LIMIT,
			"cannot open %s: the card has no context left; end some programs", path);
	case EIO:
	case ENODEV:
		return tsr_error_create(
			TSR_DEVICE_LOST,
			"cannot open %s: the card does not answer; the kernel log says why", path);
	default:
		return tsr_error_from_errno(errnum, "cannot open %s", path);
	}
}

struct tsr_error *tsr_node_open(const struct tsr_node *node, int *fd)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), NODE_PATH, TSR_NODE_NAME_SIZE, node->name);
	*fd = (int)TEMP_FAILURE_RETRY(open(path, O_RDWR | O_CLOEXEC));
	return *fd < 0 ? open_error(path, errno) : NULL;
}
