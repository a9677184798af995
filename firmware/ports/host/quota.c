// SPDX-License-Identifier: MIT
/* How many CPUs' worth of time the process's cgroups allow. */
#include "ports/host/quota.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOUNT_FIELDS 5 /* id, parent, device, root, mount point */

struct mount {
	char *root; /* the cgroup that is mounted */
	char *point;
	bool unified; /* version 2 */
};

static FILE *open_in(const char *folder, const char *name)
{
	char path[PATH_MAX];
	int length = snprintf(path, sizeof(path), "%s/%s", folder, name);

	return length < (int)sizeof(path) ? fopen(path, "re") : NULL;
}

/* Reads a file's numbers. Those that are absent, or "max", are zero. */
static void read_numbers(const char *folder, const char *name, long long *numbers, int count)
{
	FILE *file = open_in(folder, name);
	char text[64], *next = text;

	if (!file || !fgets(text, sizeof(text), file))
		text[0] = '\0';
	if (file)
		fclose(file);
	for (int i = 0; i < count; i++)
		numbers[i] = strtoll(next, &next, 10);
}

static unsigned int quota_of(const char *group, bool unified)
{
	long long limit[2], cpus; /* the time allowed, and its period */

	if (unified) {
		read_numbers(group, "cpu.max", limit, 2);
	} else {
		read_numbers(group, "cpu.cfs_quota_us", &limit[0], 1);
		read_numbers(group, "cpu.cfs_period_us", &limit[1], 1);
	}
	if (limit[0] <= 0 || limit[1] <= 0)
		return UINT_MAX;
	cpus = (limit[0] - 1) / limit[1] + 1;
	return cpus < UINT_MAX ? (unsigned int)cpus : UINT_MAX;
}

static bool lists_cpu(char *names)
{
	for (const char *name; (name = strsep(&names, ",\n"));) {
		if (strcmp(name, "cpu") == 0)
			return true;
	}
	return false;
}

/* mountinfo writes a space, tab, newline or backslash as a backslash and three octal digits. */
static char *unescape(char *text)
{
	char *out = text;

	for (const char *in = text; *in; in++) {
		if (in[0] == '\\' && strspn(in + 1, "01234567") >= 3) {
			*out++ = (char)((in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0'));
			in += 3;
		} else {
			*out++ = *in;
		}
	}
	*out = '\0';
	return text;
}

/* Returns whether a line of mountinfo is of cgroups that may have the CPU controller. */
static bool parse_mount(char *line, struct mount *mount)
{
	char *tail = strstr(line, " - "), *fields[MOUNT_FIELDS];
	const char *type;

	if (!tail)
		return false;
	*tail = '\0';
	tail += strlen(" - ");
	for (int i = 0; i < MOUNT_FIELDS; i++)
		fields[i] = strsep(&line, " ");
	if (!fields[MOUNT_FIELDS - 1])
		return false;
	type = strsep(&tail, " ");
	strsep(&tail, " ");
	*mount = (struct mount){ unescape(fields[3]), unescape(fields[4]),
				 strcmp(type, "cgroup2") == 0 };
	return mount->unified || (strcmp(type, "cgroup") == 0 && lists_cpu(tail));
}

/* Returns whether the process's cgroup is in @mount, and if so gives its folder. */
static bool find_group(const char *process, const struct mount *mount, char folder[PATH_MAX])
{
	size_t hidden = strcmp(mount->root, "/") ? strlen(mount->root) : 0;
	FILE *file = open_in(process, "cgroup");
	char line[PATH_MAX];
	bool found = false;

	while (file && !found && fgets(line, sizeof(line), file)) {
		char *path = line, *controllers;

		line[strcspn(line, "\n")] = '\0';
		strsep(&path, ":");
		controllers = strsep(&path, ":");
		if (!path || (mount->unified ? *controllers != '\0' : !lists_cpu(controllers)))
			continue;
		found = strncmp(path, mount->root, hidden) == 0 && strchr("/", path[hidden]) &&
			snprintf(folder, PATH_MAX, "%s%s", mount->point, path + hidden) < PATH_MAX;
	}
	if (file)
		fclose(file);
	return found;
}

unsigned int tsr_host_cpu_quota(const char *process)
{
	FILE *mounts = open_in(process, "mountinfo");
	unsigned int least = UINT_MAX;
	char folder[PATH_MAX], *line = NULL;
	struct mount mount;
	size_t room = 0;

	if (!mounts)
		return least;
	while (getline(&line, &room, mounts) > 0) {
		if (!parse_mount(line, &mount) || !find_group(process, &mount, folder))
			continue;
		for (char *end = strchr(folder, '\0'); end;
		     end = strrchr(folder + strlen(mount.point), '/')) {
			unsigned int quota;

			*end = '\0';
			quota = quota_of(folder, mount.unified);
			least = quota < least ? quota : least;
		}
	}
	free(line);
	fclose(mounts);
	return least;
}
