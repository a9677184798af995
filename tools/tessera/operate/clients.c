// SPDX-License-Identifier: MIT
/* Finding the descriptors that are cards' nodes, and reading their fdinfo. */
#include "operate/clients.h"

#include <dirent.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "fault.h"
#include "operate/pseudo_file.h"

#define INFO_SIZE 2048
#define PATH_SIZE 32

/* The DRM core writes a size as bytes, KiB or MiB. */
static uint64_t size_field(const char *info, const char *key)
{
	char *unit;
	uint64_t size = strtoull(pseudo_file_field(info, key), &unit, 10);

	if (strncmp(unit, " MiB", 4) == 0)
		return size << 20;
	return strncmp(unit, " KiB", 4) == 0 ? size << 10 : size;
}

static void name_user(uid_t uid, char name[CLIENT_NAME_SIZE])
{
	const struct passwd *entry = getpwuid(uid);

	if (entry)
		snprintf(name, CLIENT_NAME_SIZE, "%s", entry->pw_name);
	else
		snprintf(name, CLIENT_NAME_SIZE, "%u", uid);
}

/* Returns false if it has been closed meanwhile, or was opened with O_PATH. */
static bool read_client(struct client *client, const char *fd)
{
	char info[INFO_SIZE];

	pseudo_file_read(info, sizeof(info), "/proc/%d/fdinfo/%s", client->pid, fd);
	if (!*pseudo_file_field(info, "drm-client-id:"))
		return false;
	client->id = strtoull(pseudo_file_field(info, "drm-client-id:"), NULL, 10);
	client->busy_ns = strtoull(pseudo_file_field(info, "drm-engine-compute:"), NULL, 10);
	client->device_bytes = size_field(info, "drm-total-device:");
	client->host_bytes = size_field(info, "drm-total-memory:");

	if (!pseudo_file_read(info, sizeof(info), "/proc/%d/status", client->pid))
		return false;
	client->uid = strtoul(pseudo_file_field(info, "Uid:"), NULL, 10);
	name_user(client->uid, client->user);
	return pseudo_file_read(client->command, CLIENT_NAME_SIZE, "/proc/%d/comm", client->pid);
}

/* By its number, since a container may have the node under any name. Returns the count for none. */
static size_t card_behind(const struct cards *cards, int folder, const char *fd)
{
	struct statx status;
	size_t card = 0;

	/* The flag keeps a file on a dead server from holding this up. */
	if (statx(folder, fd, AT_STATX_DONT_SYNC, STATX_TYPE, &status) || !S_ISCHR(status.stx_mode))
		return cards->count;
	while (card < cards->count &&
	       cards->items[card].node != makedev(status.stx_rdev_major, status.stx_rdev_minor))
		card++;
	return card;
}

static struct tsr_error *add(struct clients *clients, const struct client *client)
{
	if (clients->count == clients->room) {
		size_t room = 2 * clients->room + 1;
		struct client *items = reallocarray(clients->items, room, sizeof(*items));

		if (!items)
			return fault_no_memory();
		clients->items = items;
		clients->room = room;
	}
	clients->items[clients->count++] = *client;
	return NULL;
}

static struct tsr_error *scan_process(struct clients *clients, const struct cards *cards, pid_t pid)
{
	struct tsr_error *error = NULL;
	const struct dirent *entry;
	char path[PATH_SIZE];
	DIR *fds;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	fds = opendir(path);
	if (!fds)
		return NULL;
	while (!error && (entry = readdir(fds))) {
		struct client client = { card_behind(cards, dirfd(fds), entry->d_name),
					 .pid = pid };

		if (client.card < cards->count && read_client(&client, entry->d_name))
			error = add(clients, &client);
	}
	closedir(fds);
	return error;
}

static int by_id(const void *left, const void *right)
{
	const struct client *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static int by_id_and_pid(const void *a, const void *b)
{
	return by_id(a, b) ?: ((const struct client *)a)->pid - ((const struct client *)b)->pid;
}

/* After dup() or fork(), several descriptors are one context. */
static void drop_repeats(struct clients *clients)
{
	size_t kept = 1;

	qsort(clients->items, clients->count, sizeof(*clients->items), by_id_and_pid);
	for (size_t i = 1; i < clients->count; i++) {
		if (clients->items[i].id != clients->items[kept - 1].id)
			clients->items[kept++] = clients->items[i];
	}
	clients->count = kept;
}

struct tsr_error *clients_read(struct clients *clients, const struct cards *cards)
{
	DIR *processes = cards->count ? opendir("/proc") : NULL;
	struct tsr_error *error = NULL;
	const struct dirent *entry;

	*clients = (struct clients){ 0 };
	if (!processes)
		return NULL;
	while (!error && (entry = readdir(processes))) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0)
			error = scan_process(clients, cards, pid);
	}
	closedir(processes);
	if (clients->count)
		drop_repeats(clients);
	return error;
}

const struct client *clients_find(const struct clients *clients, uint64_t id)
{
	struct client key = { .id = id };

	return clients->count ? bsearch(&key, clients->items, clients->count, sizeof(key), by_id) :
				NULL;
}
