// SPDX-License-Identifier: MIT
/* Choosing the devices of a group, and matching a program's replicas and partitions to them. */
#include "team.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "compile.h"
#include "fault.h"
#include "text.h"

bool team_is_wanted(const struct settings *settings)
{
	const char *ranks = getenv("OMPI_COMM_WORLD_SIZE");

	return settings->devices || (ranks && strcmp(ranks, "1") != 0);
}

/* Returns how many numbers there are, or 0 if it is not a list of them. @numbers may be NULL. */
static size_t parse_list(const char *text, size_t *numbers)
{
	for (size_t count = 0; isdigit((unsigned char)*text); count++) {
		char *end;
		size_t number = strtoul(text, &end, 10);

		if (numbers)
			numbers[count] = number;
		if (*end != ',')
			return *end ? 0 : count + 1;
		text = end + 1;
	}
	return 0;
}

static bool is_given(const struct cuts *cuts)
{
	return cuts->rest || cuts->each.count;
}

const char *team_check(const struct settings *settings)
{
	bool any = settings->assign || settings->parts || is_given(&settings->gathers) ||
		   is_given(&settings->arg_splits) || is_given(&settings->infeed_splits);

	if (!team_is_wanted(settings))
		return any ? "--assign, --split-arg, --split-infeed, --gather and --parts need --devices N" :
			     NULL;
	if (settings->compare)
		return "--compare follows one device, so it does not go with --devices or mpirun";
	if (settings->assign && !parse_list(settings->assign, NULL))
		return "--assign takes the number of a device for each participant, such as 2,3,0,1";
	return NULL;
}

/* The devices that follow the first in @names, for as long as they are of its kind. */
static struct tsr_error *open_others(struct team *team, char **names, size_t count)
{
	const struct tsr_device_info *first = tsr_device_info(team->devices[0]);
	bool embedded = strcmp(first->kind, "embedded") == 0;

	while (*names && strcmp(*names, first->name) != 0)
		names++;
	for (size_t i = 1; i < count; i++) {
		if (!*names || !names[i] ||
		    embedded != (strncmp(names[i], "embedded", strlen("embedded")) == 0))
			return tsr_error_create(
				TSR_NOT_FOUND,
				"--devices asks for %zu, but from %s on there %s only %zu: see tessera list%s",
				count, first->name, i == 1 ? "is" : "are", i,
				embedded ? ", and TESSERA_EMBEDDED_DEVICES" : "");
		TRY(tsr_device_open(names[i], NULL, &team->devices[i]));
	}
	return NULL;
}

struct tsr_error *team_open(struct team *team, const struct settings *settings)
{
	struct tsr_group_options options = { .size = sizeof(options),
					     .flags = TSR_GROUP_ALL_HOSTS };
	const char *embedded = getenv("TESSERA_EMBEDDED_DEVICES");
	size_t count = settings->devices ?: 1;
	struct tsr_error *error;
	char **names;

	if (count > TSR_MAX_PARTICIPANTS)
		return tsr_error_create(TSR_LIMIT, "a run has at most %d devices, not %zu",
					TSR_MAX_PARTICIPANTS, count);
	team->devices = calloc(count + 1, sizeof(struct tsr_device *));
	team->executables = calloc(count, sizeof(struct tsr_executable *));
	if (!team->devices || !team->executables)
		return fault_no_memory();
	if (!embedded || !*embedded)
		setenv("TESSERA_EMBEDDED_DEVICES", FORMATTED("%zu", count), true);
	TRY(tsr_device_open(settings->device, NULL, team->devices));
	TRY(tsr_device_list(&names));
	error = open_others(team, names, count);
	free(names);
	TRY(error ?: tsr_group_create(team->devices, count, &options, &team->group));
	team->info = tsr_group_info(team->group);
	return NULL;
}

static struct grid grid_of(const struct tsr_program *program)
{
	return (struct grid){ tsr_program_info(program)->replicas,
			      tsr_program_info(program)->partitions };
}

/*
 * Only compiling tells whether a module states its counts. One that does not may even fail without
 * them, for its replica groups.
 */
static struct tsr_error *compile_for(const struct settings *settings, size_t participants,
				     struct tsr_program **program)
{
	struct tsr_program *replicated = NULL;
	struct settings again = *settings;
	struct tsr_error *error;
	struct stat status;

	if (!again.replicas && again.partitions && participants % again.partitions == 0)
		again.replicas = participants / again.partitions;
	error = compile_program(&again, program);
	if (again.replicas || again.partitions || participants == 1 ||
	    (!error && grid_size(grid_of(*program)) > 1))
		return error;
	if (stat(settings->operand, &status) || !S_ISREG(status.st_mode))
		return error ?:
			       tsr_error_create(
				       TSR_INVALID,
				       "%s is for one device, and cannot be read again: add --replicas %zu",
				       settings->operand, participants);
	tsr_error_destroy(error);
	again.replicas = participants;
	error = compile_program(&again, &replicated);
	/* It can only be for one device, as a .tsr file is, and will run on each by itself. */
	if (*program && tsr_error_code(error) == TSR_INVALID) {
		tsr_error_destroy(error);
		return NULL;
	}
	tsr_program_release(*program);
	*program = replicated;
	return error;
}

struct tsr_error *team_compile(struct team *team, const struct settings *settings,
			       struct tsr_program **program)
{
	size_t count =
		settings->assign ? parse_list(settings->assign, NULL) : team->info->device_count;

	team->assignment = calloc(count, sizeof(*team->assignment));
	if (!team->assignment)
		return fault_no_memory();
	for (size_t i = 0; i < count; i++)
		team->assignment[i] = i;
	if (settings->assign)
		parse_list(settings->assign, team->assignment);
	TRY(compile_for(settings, count, program));
	team->grid = grid_of(*program);
	if (grid_size(team->grid) == 1 && !settings->assign)
		team->grid.replicas = count;
	if (grid_size(team->grid) == count)
		return NULL;
	return tsr_error_create(
		TSR_INVALID,
		"the program is for %zu replica%s of %zu partition%s, but %s %zu device%s: change --%s",
		team->grid.replicas, plural(team->grid.replicas), team->grid.partitions,
		plural(team->grid.partitions), settings->assign ? "--assign names" : "the run has",
		count, plural(count),
		settings->assign ? "assign" : "devices, or choose some with --assign");
}

size_t team_part(const struct team *team, size_t local)
{
	for (size_t part = 0; part < grid_size(team->grid); part++) {
		if (team->assignment[part] == team->info->first + local)
			return part;
	}
	return NO_PART;
}

struct tsr_error *team_load(struct team *team, struct tsr_program *program)
{
	bool on_each = grid_size(grid_of(program)) != grid_size(team->grid);

	return tsr_group_load(team->group, program, on_each ? NULL : team->assignment,
			      team->executables);
}

struct tsr_error *team_share(struct team *team, char *rows, size_t size)
{
	int64_t dims[] = { (int64_t)team->info->device_count, (int64_t)size };
	struct tsr_tensor all = { rows, TSR_U8, COUNT(dims), dims, NULL };
	struct tsr_buffer **parts;
	struct tsr_error *error;

	if (team->info->host_count == 1 || !size)
		return NULL;
	parts = calloc(team->info->local_count, sizeof(struct tsr_buffer *));
	if (!parts)
		return fault_no_memory();
	error = tsr_group_scatter(team->group, &all, 0, parts) ?:
			tsr_group_gather(team->group, parts, 0, &all);
	for (size_t i = 0; i < team->info->local_count; i++)
		tsr_buffer_destroy(parts[i]);
	free(parts);
	return error;
}

struct tsr_error *team_meet(struct team *team)
{
	char *rows = calloc(team->info->device_count, 1);
	struct tsr_error *error = rows ? team_share(team, rows, 1) : fault_no_memory();

	free(rows);
	return error;
}

void team_close(struct team *team)
{
	tsr_group_destroy(team->group);
	for (size_t i = 0; team->devices && team->devices[i]; i++) {
		tsr_executable_destroy(team->executables[i]);
		tsr_device_close(team->devices[i]);
	}
	free(team->assignment);
	free(team->executables);
	free(team->devices);
}
