// SPDX-License-Identifier: MIT
/* The plugin's attributes, the client and its device. */
#include "client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "interrupt.h"
#include "lanes.h"

#define VERSION_ATTRIBUTE(text, version)                                           \
	{                                                                          \
		.head = { sizeof(struct pjrt_named_value), NULL }, .name = (text), \
		.name_size = sizeof(text) - 1, .type = PJRT_VALUE_INT64_LIST,      \
		.int64_list = (version), .count = PJRT_COUNT(version)              \
	}

struct tsr_error *pjrt_give_device(struct pjrt_list_args *args, struct pjrt_device *device)
{
	args->items = &device->self;
	args->count = 1;
	return NULL;
}

struct tsr_error *pjrt_give_text(struct pjrt_list_args *args, const char *text)
{
	args->items = text;
	args->count = strlen(text);
	return NULL;
}

static struct tsr_error *initialize(struct pjrt_head *args)
{
	return NULL;
}

static struct tsr_error *get_plugin_attributes(struct pjrt_plugin_attributes_args *args)
{
	static const int64_t oldest[] = { 1, 0, 0 }, newest[] = { 1, 17, 0 };
	static const struct pjrt_named_value attributes[] = {
		VERSION_ATTRIBUTE("stablehlo_minimum_version", oldest),
		VERSION_ATTRIBUTE("stablehlo_current_version", newest),
	};

	args->attributes = attributes;
	args->count = PJRT_COUNT(attributes);
	return NULL;
}

static void free_client(struct pjrt_client *client)
{
	struct pjrt_device *device = &client->device;

	if (device->device)
		pjrt_lanes_close(device->device);
	tsr_device_close(device->device);
	free(device->kind);
	free(device->label);
	free(device->short_label);
	free(client);
}

static char *surround(const char *before, const char *text, const char *after)
{
	char *whole;

	return asprintf(&whole, "%s%s%s", before, text, after) < 0 ? NULL : whole;
}

static struct tsr_error *open_device(struct pjrt_device *device)
{
	const struct tsr_device_info *info;

	PJRT_TRY(tsr_device_open(NULL, NULL, &device->device));
	info = tsr_device_info(device->device);
	device->self = device;
	device->kind = surround("Tessera ", info->kind, "");
	device->label = surround("TesseraDevice(id=0, name=", info->name, ")");
	device->short_label = surround("tessera:", info->name, "");
	return device->kind && device->label && device->short_label ? NULL : pjrt_no_memory();
}

static struct tsr_error *create(struct pjrt_client_create_args *args)
{
	struct pjrt_client *client;
	struct tsr_error *error;

	PJRT_TRY(pjrt_interrupt_configure());
	client = calloc(1, sizeof(*client));
	if (!client)
		return pjrt_no_memory();
	error = open_device(&client->device);
	if (error)
		free_client(client);
	else
		args->client = client;
	return error;
}

static struct tsr_error *destroy(struct pjrt_object_args *args)
{
	if (args->object)
		free_client(args->object);
	return NULL;
}

static struct tsr_error *get_platform(struct pjrt_list_args *args)
{
	return pjrt_give_text(args, "tessera");
}

static struct tsr_error *get_version(struct pjrt_list_args *args)
{
	return pjrt_give_text(args, "Tessera " TESSERA_VERSION);
}

static struct tsr_error *get_zero(struct pjrt_int_args *args)
{
	args->value = 0;
	return NULL;
}

static struct tsr_error *get_devices(struct pjrt_list_args *args)
{
	struct pjrt_client *client = args->object;

	return pjrt_give_device(args, &client->device);
}

static struct tsr_error *look_up(struct pjrt_lookup_args *args)
{
	if (args->id)
		return tsr_error_create(TSR_INVALID, "there is no Tessera device %d, only 0",
					args->id);
	args->device = &args->client->device;
	return NULL;
}

static struct tsr_error *assign_devices(struct pjrt_assignment_args *args)
{
	if (args->num_replicas != 1 || args->num_partitions != 1 || !args->count)
		return tsr_error_create(
			TSR_INVALID, "%d replicas of %d partitions do not fit one Tessera device",
			args->num_replicas, args->num_partitions);
	args->devices[0] = 0;
	return NULL;
}

static struct tsr_error *get_no_attributes(struct pjrt_counted_args *args)
{
	args->count = 0;
	args->items = NULL;
	return NULL;
}

static struct tsr_error *get_no_owned_attributes(struct pjrt_owned_list_args *args)
{
	args->items = NULL;
	args->count = 0;
	args->owner = NULL;
	args->release = free;
	return NULL;
}

static struct tsr_error *get_kind(struct pjrt_list_args *args)
{
	return pjrt_give_text(args, ((struct pjrt_device *)args->object)->kind);
}

static struct tsr_error *get_label(struct pjrt_list_args *args)
{
	return pjrt_give_text(args, ((struct pjrt_device *)args->object)->label);
}

static struct tsr_error *get_short_label(struct pjrt_list_args *args)
{
	return pjrt_give_text(args, ((struct pjrt_device *)args->object)->short_label);
}

static struct tsr_error *get_memory_kind(struct pjrt_list_args *args)
{
	return pjrt_give_text(args, PJRT_MEMORY_KIND);
}

static struct tsr_error *get_self(struct pjrt_pointer_args *args)
{
	args->value = args->object;
	return NULL;
}

static struct tsr_error *list_self(struct pjrt_list_args *args)
{
	return pjrt_give_device(args, args->object);
}

static struct tsr_error *get_true(struct pjrt_bool_args *args)
{
	args->value = true;
	return NULL;
}

static struct tsr_error *get_memory_stats(struct pjrt_memory_stats_args *args)
{
	struct tsr_device_stats stats = { .size = sizeof(stats) };
	const struct pjrt_statistic unknown = { 0, false };

	PJRT_TRY(tsr_device_stats(args->device->device, &stats));
	args->in_use = (int64_t)stats.memory_used;
	args->peak_in_use = (struct pjrt_statistic){ (int64_t)stats.memory_peak, true };
	args->limit = (struct pjrt_statistic){ (int64_t)stats.memory_limit, true };
	args->pool = (struct pjrt_statistic){ (int64_t)stats.memory_reserved, true };
	args->allocations = unknown;
	args->largest_allocation = unknown;
	args->reserved = unknown;
	args->peak_reserved = unknown;
	args->reservable_limit = unknown;
	args->largest_free = unknown;
	args->peak_pool = unknown;
	return NULL;
}

const struct pjrt_entry pjrt_client_entries[] = {
	PJRT_ENTRY(Plugin_Initialize, initialize),
	PJRT_ENTRY(Plugin_Attributes, get_plugin_attributes),
	PJRT_ENTRY(Client_Create, create),
	PJRT_ENTRY(Client_Destroy, destroy),
	PJRT_ENTRY(Client_PlatformName, get_platform),
	PJRT_ENTRY(Client_PlatformVersion, get_version),
	PJRT_ENTRY(Client_ProcessIndex, get_zero),
	PJRT_ENTRY(Client_Devices, get_devices),
	PJRT_ENTRY(Client_AddressableDevices, get_devices),
	PJRT_ENTRY(Client_AddressableMemories, get_devices),
	PJRT_ENTRY(Client_LookupDevice, look_up),
	PJRT_ENTRY(Client_LookupAddressableDevice, look_up),
	PJRT_ENTRY(Client_DefaultDeviceAssignment, assign_devices),
	PJRT_ENTRY(DeviceDescription_Id, get_zero),
	PJRT_ENTRY(DeviceDescription_ProcessIndex, get_zero),
	PJRT_ENTRY(DeviceDescription_Attributes, get_no_attributes),
	PJRT_ENTRY(DeviceDescription_Kind, get_kind),
	PJRT_ENTRY(DeviceDescription_DebugString, get_short_label),
	PJRT_ENTRY(DeviceDescription_ToString, get_label),
	PJRT_ENTRY(Device_GetDescription, get_self),
	PJRT_ENTRY(Device_GetAttributes, get_no_owned_attributes),
	PJRT_ENTRY(Device_IsAddressable, get_true),
	PJRT_ENTRY(Device_LocalHardwareId, get_zero),
	PJRT_ENTRY(Device_AddressableMemories, list_self),
	PJRT_ENTRY(Device_DefaultMemory, get_self),
	PJRT_ENTRY(Device_MemoryStats, get_memory_stats),
	PJRT_ENTRY(Memory_Id, get_zero),
	PJRT_ENTRY(Memory_Kind, get_memory_kind),
	PJRT_ENTRY(Memory_Kind_Id, get_zero),
	PJRT_ENTRY(Memory_DebugString, get_short_label),
	PJRT_ENTRY(Memory_ToString, get_short_label),
	PJRT_ENTRY(Memory_AddressableByDevices, list_self),
	{ 0 },
};
