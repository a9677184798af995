// SPDX-License-Identifier: MIT
/* Compiling programs, and loading them on the devices that they are assigned to. */
#include "loaded.h"

#include <stdlib.h>
#include <string.h>

#include "error.h"

void pjrt_loaded_unload(struct pjrt_loaded *loaded)
{
	for (size_t i = 0; loaded->executables && i < loaded->slots; i++)
		tsr_executable_destroy(loaded->executables[i]);
}

static void free_loaded(struct pjrt_loaded *loaded)
{
	if (pjrt_guard_delete(&loaded->guard))
		pjrt_loaded_unload(loaded);
	pjrt_program_release(loaded->program);
	free(loaded->assignment);
	free(loaded->devices);
	free(loaded->ids);
	free(loaded->executables);
	free(loaded);
}

static struct tsr_error *assign(struct pjrt_loaded *loaded, const struct pjrt_client *client,
				struct pjrt_bytes assignment)
{
	const struct tsr_program_info *info = tsr_program_info(loaded->program->program);
	size_t participants = info->replicas * info->partitions;

	loaded->assignment = calloc(participants, sizeof(*loaded->assignment));
	loaded->devices = calloc(participants, sizeof(struct pjrt_device *));
	loaded->ids = calloc(participants, sizeof(*loaded->ids));
	if (!loaded->assignment || !loaded->devices || !loaded->ids)
		return pjrt_no_memory();
	for (size_t i = 0; i < participants; i++)
		loaded->assignment[i] = participants == 1 ? client->info->first : i;
	if (assignment.size)
		PJRT_TRY(pjrt_assignment_read(assignment, info->replicas, info->partitions,
					      loaded->assignment));
	for (size_t i = 0; i < participants; i++) {
		size_t id = loaded->assignment[i];

		if (id >= client->info->device_count)
			return tsr_error_create(
				TSR_INVALID,
				"%s is for device %zu, but Tessera has %zu: compile it for those",
				info->name, id, client->info->device_count);
		if (!client->devices[id]->device)
			continue;
		loaded->ids[loaded->count].replica = (int)(i / info->partitions);
		loaded->ids[loaded->count].partition = (int)(i % info->partitions);
		loaded->devices[loaded->count++] = client->devices[id];
	}
	loaded->group = participants > 1 ? client->group : NULL;
	loaded->slots = participants > 1 ? client->info->local_count : 1;
	return NULL;
}

static struct tsr_error *place(struct pjrt_loaded *loaded, const struct pjrt_client *client,
			       struct pjrt_bytes assignment)
{
	struct tsr_program *program = loaded->program->program;

	PJRT_TRY(assign(loaded, client, assignment));
	loaded->executables = calloc(loaded->slots, sizeof(struct tsr_executable *));
	if (!loaded->executables)
		return pjrt_no_memory();
	if (!loaded->count)
		return NULL;
	if (loaded->group)
		return tsr_group_load(loaded->group, program, loaded->assignment,
				      loaded->executables);
	return tsr_executable_load(loaded->devices[0]->device, program, loaded->executables);
}

/* Takes @program. */
static struct tsr_error *load(const struct pjrt_client *client, struct pjrt_program *program,
			      struct pjrt_bytes assignment, struct pjrt_loaded **made)
{
	struct pjrt_loaded *loaded = calloc(1, sizeof(*loaded));
	struct tsr_error *error;

	if (!loaded) {
		pjrt_program_release(program);
		return pjrt_no_memory();
	}
	loaded->program = program;
	error = place(loaded, client, assignment.size ? assignment : program->options.assignment);
	if (error)
		free_loaded(loaded);
	else
		*made = loaded;
	return error;
}

static struct tsr_error *compile(struct pjrt_compile_args *args)
{
	const struct pjrt_source *source = args->source;
	struct pjrt_program *program;

	if (source->format_size != strlen("mlir") ||
	    memcmp(source->format, "mlir", source->format_size) != 0)
		return tsr_error_create(TSR_UNSUPPORTED,
					"Tessera compiles StableHLO (format 'mlir'), not '%.*s'",
					(int)source->format_size, source->format);
	PJRT_TRY(pjrt_program_compile((struct pjrt_bytes){ source->code, source->code_size },
				      (struct pjrt_bytes){ args->options, args->options_size },
				      &program));
	return load(args->client, program, program->options.assignment, &args->loaded);
}

static struct tsr_error *deserialize(struct pjrt_deserialize_args *args)
{
	struct pjrt_options newer = { 0 };
	struct pjrt_program *program;

	/* Older callers' structs end before the options. */
	if (args->head.size >= sizeof(*args) && args->options)
		PJRT_TRY(pjrt_options_read((struct pjrt_bytes){ args->options, args->options_size },
					   &newer));
	PJRT_TRY(
		pjrt_program_deserialize((struct pjrt_bytes){ args->bytes, args->size }, &program));
	return load(args->client, program, newer.assignment, &args->loaded);
}

static struct tsr_error *unload(struct pjrt_object_args *args)
{
	struct pjrt_loaded *loaded = args->object;

	if (pjrt_guard_delete(&loaded->guard))
		pjrt_loaded_unload(loaded);
	return NULL;
}

static struct tsr_error *destroy(struct pjrt_object_args *args)
{
	if (args->object)
		free_loaded(args->object);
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
	const struct pjrt_loaded *loaded = args->object;

	return pjrt_give_list(args, loaded->devices, loaded->count);
}

static struct tsr_error *get_logical_ids(struct pjrt_list_args *args)
{
	const struct pjrt_loaded *loaded = args->object;

	return pjrt_give_list(args, loaded->ids, loaded->count);
}

static struct tsr_error *get_assignment(struct pjrt_owned_list_args *args)
{
	const struct pjrt_loaded *loaded = args->object;
	const struct tsr_program_info *info = tsr_program_info(loaded->program->program);

	args->owner = pjrt_assignment_write(info->replicas, info->partitions, loaded->assignment,
					    &args->count);
	args->items = args->owner;
	args->release = free;
	return args->owner ? NULL : pjrt_no_memory();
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
