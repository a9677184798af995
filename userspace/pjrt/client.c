// SPDX-License-Identifier: MIT
/* What PJRT asks about the plugin, the client and its devices. */
#include "client.h"

#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "interrupt.h"

#define VERSION_ATTRIBUTE(text, version)                                           \
	{                                                                          \
		.head = { sizeof(struct pjrt_named_value), NULL }, .name = (text), \
		.name_size = sizeof(text) - 1, .type = PJRT_VALUE_INT64_LIST,      \
		.int64_list = (version), .count = PJRT_COUNT(version)              \
	}

struct tsr_error *pjrt_give_list(struct pjrt_list_args *args, const void *items, size_t count)
{
	args->items = items;
	args->count = count;
	return NULL;
}

struct tsr_error *pjrt_give_text(struct pjrt_list_args *args, const char *text)
{
	return pjrt_give_list(args, text, strlen(text));
}

/* Nothing needs starting, and the group learns by itself when a process has gone. */
static struct tsr_error *do_nothing(struct pjrt_head *args)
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

static int64_t find_option(const struct pjrt_client_create_args *args, const char *name,
			   int64_t otherwise)
{
	for (size_t i = 0; i < args->num_options; i++) {
		const struct pjrt_named_value *option = &args->options[i];

		if (option->type == PJRT_VALUE_INT64 && option->name_size == strlen(name) &&
		    !memcmp(option->name, name, option->name_size))
			return option->int64;
	}
	return otherwise;
}

static struct tsr_error *create(struct pjrt_client_create_args *args)
{
	PJRT_TRY(pjrt_interrupt_configure());
	/* These come from jax.distributed.initialize(). */
	return pjrt_client_open(find_option(args, "node_id", 0), find_option(args, "num_nodes", 1),
				&args->client);
}

static struct tsr_error *destroy(struct pjrt_object_args *args)
{
	if (args->object)
		pjrt_client_close(args->object);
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

static struct tsr_error *get_own_host(struct pjrt_int_args *args)
{
	args->value = (int)((struct pjrt_client *)args->object)->info->host;
	return NULL;
}

static struct tsr_error *get_devices(struct pjrt_list_args *args)
{
	const struct pjrt_client *client = args->object;

	return pjrt_give_list(args, client->devices, client->info->device_count);
}

static struct tsr_error *get_local_devices(struct pjrt_list_args *args)
{
	const struct pjrt_client *client = args->object;

	return pjrt_give_list(args, client->local, client->info->local_count);
}

static struct tsr_error *pick(struct pjrt_lookup_args *args, struct pjrt_device *const *devices,
			      size_t count)
{
	if (args->id < 0 || (size_t)args->id >= count)
		return tsr_error_create(TSR_INVALID, "there is no Tessera device %d, only 0 to %zu",
					args->id, count - 1);
	args->device = devices[args->id];
	return NULL;
}

static struct tsr_error *look_up(struct pjrt_lookup_args *args)
{
	return pick(args, args->client->devices, args->client->info->device_count);
}

static struct tsr_error *look_up_local(struct pjrt_lookup_args *args)
{
	return pick(args, args->client->local, args->client->info->local_count);
}

static struct tsr_error *assign_devices(struct pjrt_assignment_args *args)
{
	const struct tsr_group_info *info = args->client->info;
	size_t count = (size_t)args->num_replicas * (size_t)args->num_partitions;
	size_t first = count <= info->local_count ? info->first : 0;

	if (args->num_replicas < 1 || args->num_partitions < 1 || count > info->device_count ||
	    count > args->count)
		return tsr_error_create(
			TSR_INVALID, "%d replicas of %d partitions do not fit %zu Tessera devices",
			args->num_replicas, args->num_partitions, info->device_count);
	for (size_t i = 0; i < count; i++)
		args->devices[i] = (int)(first + i);
	return NULL;
}

static struct tsr_error *get_id(struct pjrt_int_args *args)
{
	args->value = ((struct pjrt_device *)args->object)->id;
	return NULL;
}

static struct tsr_error *get_local_id(struct pjrt_int_args *args)
{
	args->value = ((struct pjrt_device *)args->object)->local;
	return NULL;
}

static struct tsr_error *get_host(struct pjrt_int_args *args)
{
	args->value = ((struct pjrt_device *)args->object)->host;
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
	return pjrt_give_list(args, &((struct pjrt_device *)args->object)->self, 1);
}

static struct tsr_error *is_local(struct pjrt_bool_args *args)
{
	args->value = ((struct pjrt_device *)args->object)->device;
	return NULL;
}

static struct tsr_error *get_memory_stats(struct pjrt_memory_stats_args *args)
{
	struct tsr_device_stats stats = { .size = sizeof(stats) };
	const struct pjrt_statistic unknown = { 0, false };

	if (!args->device->device)
		return tsr_error_create(TSR_INVALID, "device %d belongs to process %d: ask there",
					args->device->id, args->device->host);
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
	PJRT_ENTRY(Plugin_Initialize, do_nothing),
	PJRT_ENTRY(Plugin_Attributes, get_plugin_attributes),
	PJRT_ENTRY(Client_Create, create),
	PJRT_ENTRY(Client_Destroy, destroy),
	PJRT_ENTRY(Client_UpdateGlobalProcessInfo, do_nothing),
	PJRT_ENTRY(Client_PlatformName, get_platform),
	PJRT_ENTRY(Client_PlatformVersion, get_version),
	PJRT_ENTRY(Client_ProcessIndex, get_own_host),
	PJRT_ENTRY(Client_Devices, get_devices),
	PJRT_ENTRY(Client_AddressableDevices, get_local_devices),
	PJRT_ENTRY(Client_AddressableMemories, get_local_devices),
	PJRT_ENTRY(Client_LookupDevice, look_up),
	PJRT_ENTRY(Client_LookupAddressableDevice, look_up_local),
	PJRT_ENTRY(Client_DefaultDeviceAssignment, assign_devices),
	PJRT_ENTRY(DeviceDescription_Id, get_id),
	PJRT_ENTRY(DeviceDescription_ProcessIndex, get_host),
	PJRT_ENTRY(DeviceDescription_Attributes, get_no_attributes),
	PJRT_ENTRY(DeviceDescription_Kind, get_kind),
	PJRT_ENTRY(DeviceDescription_DebugString, get_short_label),
	PJRT_ENTRY(DeviceDescription_ToString, get_label),
	PJRT_ENTRY(Device_GetDescription, get_self),
	PJRT_ENTRY(Device_GetAttributes, get_no_owned_attributes),
	PJRT_ENTRY(Device_IsAddressable, is_local),
	PJRT_ENTRY(Device_LocalHardwareId, get_local_id),
	PJRT_ENTRY(Device_AddressableMemories, list_self),
	PJRT_ENTRY(Device_DefaultMemory, get_self),
	PJRT_ENTRY(Device_MemoryStats, get_memory_stats),
	PJRT_ENTRY(Memory_Id, get_id),
	PJRT_ENTRY(Memory_Kind, get_memory_kind),
	PJRT_ENTRY(Memory_Kind_Id, get_zero),
	PJRT_ENTRY(Memory_DebugString, get_short_label),
	PJRT_ENTRY(Memory_ToString, get_short_label),
	PJRT_ENTRY(Memory_AddressableByDevices, list_self),
	{ 0 },
};
