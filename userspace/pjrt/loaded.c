// SPDX-License-Identifier: MIT
/* Compiling and loading programs. */
#include "loaded.h"

#include <stdlib.h>
#include <string.h>

#include "error.h"

static struct tsr_error *load(struct pjrt_device *device, const char *code, size_t size,
			      const char *options, size_t options_size, struct pjrt_loaded **made)
{
	struct pjrt_loaded *loaded = calloc(1, sizeof(*loaded));
	struct tsr_error *error;

	if (!loaded)
		return pjrt_no_memory();
	loaded->device = device;
	error = pjrt_program_create(device, code, size, options, options_size, &loaded->program);
	if (!error)
		error = tsr_executable_load(device->device, loaded->program->program,
					    &loaded->executable);
	if (error) {
		pjrt_program_release(loaded->program);
		free(loaded);
		return error;
	}
	*made = loaded;
	return NULL;
}

static struct tsr_error *compile(struct pjrt_compile_args *args)
{
	const struct pjrt_source *source = args->source;

	if (source->format_size != strlen("mlir") ||
	    memcmp(source->format, "mlir", source->format_size) != 0)
		return tsr_error_create(TSR_UNSUPPORTED,
					"Tessera compiles StableHLO (format 'mlir'), not '%.*s'",
					(int)source->format_size, source->format);
	return load(&args->client->device, source->code, source->code_size, args->options,
		    args->options_size, &args->loaded);
}

static struct tsr_error *deserialize(struct pjrt_deserialize_args *args)
{
	/* Older callers' structs end before the options. */
	bool has_options = args->head.size >= sizeof(*args) && args->options;

	return load(&args->client->device, args->bytes, args->size,
		    has_options ? args->options : NULL, has_options ? args->options_size : 0,
		    &args->loaded);
}

static struct tsr_error *unload(struct pjrt_object_args *args)
{
	struct pjrt_loaded *loaded = args->object;

	if (pjrt_guard_delete(&loaded->guard))
		tsr_executable_destroy(loaded->executable);
	return NULL;
}

static struct tsr_error *destroy(struct pjrt_object_args *args)
{
	struct pjrt_loaded *loaded = args->object;

	if (!loaded)
		return NULL;
	unload(args);
	pjrt_program_release(loaded->program);
	free(loaded);
	return NULL;
}

static struct tsr_error *is_unloaded(struct pjrt_bool_args *args)
{
	args->value = pjrt_guard_is_deleted(&((struct pjrt_loaded *)args->object)->guard);
	return NULL;
}

static struct tsr_error *get_program(struct pjrt_pointer_args *args)
{
	args->value = pjrt_program_retain(((struct pjrt_loaded *)args->object)->program);
	return NULL;
}

static struct tsr_error *get_devices(struct pjrt_list_args *args)
{
	return pjrt_give_device(args, ((struct pjrt_loaded *)args->object)->device);
}

static struct tsr_error *get_logical_ids(struct pjrt_list_args *args)
{
	static const int replica_and_partition[2];

	args->items = replica_and_partition;
	args->count = 1;
	return NULL;
}

static struct tsr_error *get_assignment(struct pjrt_owned_list_args *args)
{
	/* XLA's DeviceAssignmentProto: one replica of one computation, on device 0. */
	static const unsigned char message[] = { 0x08, 1, 0x10, 1, 0x1a, 3, 0x0a, 1, 0 };

	args->items = message;
	args->count = sizeof(message);
	args->owner = NULL;
	args->release = free;
	return NULL;
}

const struct pjrt_entry pjrt_loaded_entries[] = {
	PJRT_ENTRY(Client_Compile, compile),
	PJRT_ENTRY(Executable_DeserializeAndLoad, deserialize),
	PJRT_ENTRY(LoadedExecutable_Destroy, destroy),
	PJRT_ENTRY(LoadedExecutable_Delete, unload),
	PJRT_ENTRY(LoadedExecutable_IsDeleted, is_unloaded),
	PJRT_ENTRY(LoadedExecutable_GetExecutable, get_program),
	PJRT_ENTRY(LoadedExecutable_AddressableDevices, get_devices),
	PJRT_ENTRY(LoadedExecutable_AddressableDeviceLogicalIds, get_logical_ids),
	PJRT_ENTRY(LoadedExecutable_GetDeviceAssignment, get_assignment),
	{ 0 },
};
