// SPDX-License-Identifier: MIT
/* The life of a group, and giving each of its devices its part in a program. */
#include "runtime/group.h"

#include <string.h>

#include "runtime/executable.h"
#include "runtime/hosts.h"

#define DEFAULT_TIMEOUT_SECONDS 60
#define MAX_TIMEOUT_SECONDS 1000000000

static _Atomic uint64_t serials;

static struct tsr_error *choose_timeout(int64_t asked, int64_t *timeout_ns)
{
	const char *text = getenv("TESSERA_GROUP_TIMEOUT");
	unsigned long seconds = DEFAULT_TIMEOUT_SECONDS;
	char *end;

	if (asked) {
		*timeout_ns = asked < 0 ? TSR_FOREVER : asked;
		return NULL;
	}
	if (text && *text) {
		seconds = strtoul(text, &end, 10);
		if (*end || seconds > MAX_TIMEOUT_SECONDS)
			return tsr_error_create(
				TSR_INVALID,
				"TESSERA_GROUP_TIMEOUT is \"%s\": give a whole number of seconds, or 0 for no limit",
				text);
	}
	*timeout_ns = seconds ? (int64_t)seconds * TSR_NS_PER_SECOND : TSR_FOREVER;
	return NULL;
}

static struct tsr_error *check_devices(struct tsr_device *const *devices, size_t count)
{
	if (!count || count > TSR_MAX_PARTICIPANTS)
		return tsr_error_create(count ? TSR_LIMIT : TSR_INVALID,
					"a group has from 1 to %d devices, not %zu",
					TSR_MAX_PARTICIPANTS, count);
	for (size_t i = 0; i < count; i++) {
		if (!devices[i])
			return tsr_error_create(TSR_INVALID, "device %zu of the group is NULL", i);
		TSR_TRY(tsr_device_check(devices[i]));
		if (devices[i]->backend->ops != devices[0]->backend->ops)
			return tsr_error_create(
				TSR_INVALID,
				"%s and %s cannot be in one group: take only cards, or only embedded devices",
				devices[0]->backend->info.name, devices[i]->backend->info.name);
		for (size_t j = 0; j < i; j++) {
			if (devices[j] == devices[i])
				return tsr_error_create(
					TSR_INVALID,
					"devices %zu and %zu of the group are one open device, %s: open one for each",
					j, i, devices[i]->backend->info.name);
		}
	}
	return NULL;
}

static struct tsr_error *meet_hosts(struct tsr_group *group)
{
	struct tsr_hosts_info info;
	struct tsr_hosts *hosts;

	TSR_TRY(tsr_hosts_open(group->info.local_count, group->timeout_ns, &hosts, &info));
	if (info.host_count == 1) {
		tsr_hosts_close(hosts);
		return NULL;
	}
	group->hosts = hosts;
	group->info.device_count = info.device_count;
	group->info.first = info.first;
	group->info.host = info.host;
	group->info.host_count = info.host_count;
	return NULL;
}

struct tsr_error *tsr_group_create(struct tsr_device *const *devices, size_t count,
				   const struct tsr_group_options *caller_options,
				   struct tsr_group **new_group)
{
	TSR_TRACE_CALL();
	struct tsr_group_options options;
	struct tsr_group *group;
	struct tsr_error *error;

	TSR_TRY(tsr_options_copy(&options, sizeof(options), caller_options, "tsr_group_options"));
	TSR_TRY(tsr_check_flags(options.flags, TSR_GROUP_ALL_HOSTS, "tsr_group_options"));
	TSR_TRY(check_devices(devices, count));
	group = calloc(1, sizeof(*group) + count * sizeof(struct tsr_device *));
	if (!group)
		return tsr_error_no_memory();
	group->info = (struct tsr_group_info){ .device_count = count,
					       .local_count = count,
					       .host_count = 1 };
	group->serial = ++serials;
	error = choose_timeout(options.timeout_ns, &group->timeout_ns);
	if (!error && options.flags & TSR_GROUP_ALL_HOSTS)
		error = meet_hosts(group);
	if (error) {
		free(group);
		return error;
	}
	for (size_t i = 0; i < count; i++) {
		group->devices[i] = devices[i];
		tsr_device_lock(devices[i]);
		devices[i]->users++;
		tsr_device_unlock(devices[i]);
	}
	*new_group = group;
	return NULL;
}

void tsr_group_destroy(struct tsr_group *group)
{
	if (!group || tsr_device_is_inherited(group->devices[0]))
		return;
	if (group->hosts && group->mesh)
		tsr_mesh_drain(group->mesh, tsr_deadline(group->timeout_ns));
	tsr_hosts_close(group->hosts);
	tsr_meshes_lock();
	tsr_mesh_release(group->mesh);
	tsr_meshes_unlock();
	for (size_t i = 0; i < group->info.local_count; i++)
		tsr_device_close(group->devices[i]);
	free(group);
}

const struct tsr_group_info *tsr_group_info(const struct tsr_group *group)
{
	return &group->info;
}

/* Sets the device of each participant in @role, and the participant of each device in @parts. */
static struct tsr_error *assign(const struct tsr_group *group, const size_t *assignment,
				struct tsr_role *role, size_t *parts)
{
	for (size_t device = 0; device < group->info.device_count; device++)
		parts[device] = !assignment && role->count == 1 ? 0 : SIZE_MAX;
	for (size_t i = 0; i < role->count; i++) {
		size_t device = assignment ? assignment[i] : i;

		if (device >= group->info.device_count)
			return tsr_error_create(
				TSR_INVALID,
				"entry %zu of the assignment is %zu, but the group's devices are 0 to %zu",
				i, device, group->info.device_count - 1);
		if (parts[device] < i)
			return tsr_error_create(
				TSR_INVALID,
				"entries %zu and %zu of the assignment are both device %zu: give each a device of its own",
				parts[device], i, device);
		parts[device] = i;
		role->devices[i] = device;
	}
	return NULL;
}

static struct tsr_error *load_all(struct tsr_group *group, struct tsr_program *program,
				  struct tsr_role *role, const size_t *parts,
				  struct tsr_executable **loaded)
{
	for (size_t i = 0; i < group->info.local_count; i++) {
		struct tsr_device *device = group->devices[i];
		struct tsr_error *error;

		if (parts[i] == SIZE_MAX)
			continue;
		role->participant = parts[i];
		error = tsr_executable_load_as(device, program, role, &loaded[i]);
		if (!error)
			continue;
		while (i--)
			tsr_executable_destroy(loaded[i]);
		return tsr_error_wrap(error, "on %s", device->backend->info.name);
	}
	return NULL;
}

struct tsr_error *tsr_group_load(struct tsr_group *group, struct tsr_program *program,
				 const size_t *assignment, struct tsr_executable **executables)
{
	TSR_TRACE_CALL();
	const struct tsr_group_info *info = &group->info;
	size_t count = program->info.replicas * program->info.partitions, *parts;
	struct tsr_executable **loaded;
	struct tsr_error *error;
	struct tsr_role *role;

	TSR_TRY(tsr_group_check(group));
	if (count > info->device_count)
		return tsr_error_create(
			TSR_INVALID,
			"%s is compiled for %zu replicas of %zu partitions, so needs %zu devices, but the group has %zu",
			program->info.name, program->info.replicas, program->info.partitions, count,
			info->device_count);
	role = malloc(tsr_role_size(count));
	parts = calloc(info->device_count, sizeof(*parts));
	loaded = calloc(info->local_count, sizeof(struct tsr_executable *));
	error = role && parts && loaded ? NULL : tsr_error_no_memory();
	if (!error) {
		*role = (struct tsr_role){ .group = group->serial,
					   .load = ++serials,
					   .timeout_ns = group->timeout_ns,
					   .count = count };
		error = assign(group, assignment, role, parts);
	}
	if (!error)
		error = load_all(group, program, role, parts + info->first, loaded);
	if (!error)
		memcpy(executables, loaded, info->local_count * sizeof(struct tsr_executable *));
	free(loaded);
	free(parts);
	free(role);
	return error;
}
