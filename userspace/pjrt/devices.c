// SPDX-License-Identifier: MIT
/* The devices of a client: opening those of this host, and learning of the other hosts'. */
#include "devices.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "lanes.h"

struct opened {
	struct tsr_device **devices;
	size_t count;
};

static bool is_embedded(const char *name)
{
	return !strncmp(name, "embedded", strlen("embedded"));
}

static struct tsr_error *open_another(struct opened *opened, const char *name)
{
	struct tsr_error *cause = tsr_device_open(name, NULL, &opened->devices[opened->count]);
	struct tsr_error *error;

	if (!cause) {
		opened->count++;
		return NULL;
	}
	error = tsr_error_create(tsr_error_code(cause),
				 "%s (JAX opens every card: TESSERA_VISIBLE_DEVICES narrows them)",
				 tsr_error_message(cause));
	tsr_error_destroy(cause);
	return error;
}

/* The default device comes first, and then the others of its kind. */
static struct tsr_error *open_listed(struct opened *opened, char *const *names)
{
	const char *first;
	size_t count = 0;

	while (names[count])
		count++;
	opened->devices = calloc(count + 1, sizeof(struct tsr_device *));
	if (!opened->devices)
		return pjrt_no_memory();
	PJRT_TRY(tsr_device_open(NULL, NULL, &opened->devices[0]));
	opened->count = 1;
	first = tsr_device_info(opened->devices[0])->name;
	for (size_t i = 0; i < count; i++) {
		if (is_embedded(names[i]) == is_embedded(first) && strcmp(names[i], first) != 0)
			PJRT_TRY(open_another(opened, names[i]));
	}
	return NULL;
}

static struct tsr_error *form_group(struct pjrt_client *client, const struct opened *opened,
				    int64_t host, int64_t host_count)
{
	const struct tsr_group_options options = {
		.size = sizeof(options),
		.flags = host_count > 1 ? TSR_GROUP_ALL_HOSTS : 0,
	};

	PJRT_TRY(tsr_group_create(opened->devices, opened->count, &options, &client->group));
	client->info = tsr_group_info(client->group);
	if ((int64_t)client->info->host == host && (int64_t)client->info->host_count == host_count)
		return NULL;
	return tsr_error_create(
		TSR_INVALID,
		"this is process %" PRId64 " of %" PRId64
		" to JAX, but %zu of %zu to MPI: start all of them with one mpirun, "
		"and let jax.distributed.initialize() find their numbers",
		host, host_count, client->info->host, client->info->host_count);
}

/* Every device states the number of its host to all. */
static struct tsr_error *find_hosts(const struct pjrt_client *client, int32_t *hosts)
{
	const int64_t count = (int64_t)client->info->device_count;
	const struct tsr_tensor table = { hosts, TSR_S32, 1, &count, NULL };
	struct tsr_buffer **parts;
	struct tsr_error *error;

	for (int64_t i = 0; i < count; i++)
		hosts[i] = (int32_t)client->info->host;
	if (client->info->host_count == 1)
		return NULL;
	parts = calloc(client->info->local_count, sizeof(struct tsr_buffer *));
	if (!parts)
		return pjrt_no_memory();
	error = tsr_group_scatter(client->group, &table, 0, parts);
	if (!error)
		error = tsr_group_gather(client->group, parts, 0, &table);
	for (size_t i = 0; i < client->info->local_count; i++)
		tsr_buffer_destroy(parts[i]);
	free(parts);
	return error;
}

static bool name_device(struct pjrt_device *device, const char *kind)
{
	const char *name = device->device ? tsr_device_info(device->device)->name : NULL;
	char text[128];

	snprintf(text, sizeof(text), "Tessera %s", kind);
	device->kind = strdup(text);
	if (name)
		snprintf(text, sizeof(text), "TesseraDevice(id=%d, name=%s)", device->id, name);
	else
		snprintf(text, sizeof(text), "TesseraDevice(id=%d, process_index=%d)", device->id,
			 device->host);
	device->label = strdup(text);
	snprintf(text, sizeof(text), "tessera:%d", device->id);
	device->short_label = strdup(text);
	return device->kind && device->label && device->short_label;
}

static struct tsr_error *make_devices(struct pjrt_client *client, const struct opened *opened,
				      const int32_t *hosts)
{
	client->devices = calloc(client->info->device_count, sizeof(struct pjrt_device *));
	if (!client->devices)
		return pjrt_no_memory();
	client->local = client->devices + client->info->first;
	for (size_t id = 0; id < client->info->device_count; id++) {
		struct pjrt_device *device = malloc(sizeof(*device));
		size_t local = id - client->info->first;
		bool ours = local < opened->count;

		if (!device)
			return pjrt_no_memory();
		*device = (struct pjrt_device){ .self = device,
						.device = ours ? opened->devices[local] : NULL,
						.id = (int)id,
						.local = ours ? (int)local : -1,
						.host = hosts[id] };
		client->devices[id] = device;
		if (!name_device(device, tsr_device_info(opened->devices[0])->kind))
			return pjrt_no_memory();
	}
	return NULL;
}

static struct tsr_error *set_up(struct pjrt_client *client, struct opened *opened, int64_t host,
				int64_t host_count)
{
	struct tsr_error *error;
	int32_t *hosts;
	char **names;

	PJRT_TRY(tsr_device_list(&names));
	error = open_listed(opened, names);
	free(names);
	PJRT_TRY(error);
	PJRT_TRY(form_group(client, opened, host, host_count));
	hosts = calloc(client->info->device_count, sizeof(*hosts));
	if (!hosts)
		return pjrt_no_memory();
	error = find_hosts(client, hosts);
	if (!error)
		error = make_devices(client, opened, hosts);
	free(hosts);
	return error;
}

static void free_client(struct pjrt_client *client)
{
	for (size_t id = 0; client->devices && id < client->info->device_count; id++) {
		struct pjrt_device *device = client->devices[id];

		if (!device)
			break;
		free(device->kind);
		free(device->label);
		free(device->short_label);
		free(device);
	}
	free(client->devices);
	tsr_group_destroy(client->group);
	free(client);
}

struct tsr_error *pjrt_client_open(int64_t host, int64_t host_count, struct pjrt_client **made)
{
	struct pjrt_client *client = calloc(1, sizeof(*client));
	struct opened opened = { 0 };
	struct tsr_error *error;

	if (!client)
		return pjrt_no_memory();
	error = set_up(client, &opened, host, host_count);
	if (error) {
		free_client(client);
		for (size_t i = 0; i < opened.count; i++)
			tsr_device_close(opened.devices[i]);
	} else {
		if (host_count > 1)
			pjrt_lanes_finish_on_close();
		*made = client;
	}
	free(opened.devices);
	return error;
}

void pjrt_client_close(struct pjrt_client *client)
{
	for (size_t i = 0; i < client->info->local_count; i++) {
		pjrt_lanes_close(client->local[i]->device);
		tsr_device_close(client->local[i]->device);
	}
	free_client(client);
}
