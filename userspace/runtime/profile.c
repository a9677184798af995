// SPDX-License-Identifier: MIT
/* Turning the firmware's counters into entries with names and locations. */
#include "runtime/profile.h"

#include <string.h>

/* One allocation, with the entries and then their strings at its end. */
struct profile {
	size_t count;
	const struct tsr_profile_entry *entries[];
};

static struct profile *collect(const struct tsr_program *program, const uint64_t *counters)
{
	size_t count = program->info.instruction_count, room = 0;
	struct tsr_profile_entry *entries;
	struct profile *profile;
	char *text, *end;
	char nothing;

	for (size_t i = 0; i < count; i++)
		room += tsr_program_instruction_text(program, i, &nothing, 1) +
			tsr_program_instruction_location(program, i, &nothing, 1) + 2;
	profile = malloc(sizeof(*profile) + count * (sizeof(void *) + sizeof(*entries)) + room);
	if (!profile)
		return NULL;
	profile->count = count;
	entries = (void *)(profile->entries + count);
	text = (char *)(entries + count);
	end = text + room;
	for (size_t i = 0; i < count; i++) {
		profile->entries[i] = &entries[i];
		entries[i].total_ns = counters[i];
		entries[i].name = text;
		text += tsr_program_instruction_text(program, i, text, end - text) + 1;
		entries[i].location = text;
		text += tsr_program_instruction_location(program, i, text, end - text) + 1;
	}
	return profile;
}

static void release(struct tsr_job *job, void *counters)
{
	const struct tsr_executable *executable = job->subject;

	if (job->reaped)
		job->profile = collect(executable->program, (void *)tsr_extent_data(counters));
	tsr_heap_give(&job->device->host_memory, counters);
}

struct tsr_error *tsr_profile_bind(struct tsr_job *job, struct tsr_hw_binding *binding)
{
	const struct tsr_executable *executable = job->subject;
	uint64_t size = (executable->program->info.instruction_count + 1) * sizeof(uint64_t);
	struct tsr_extent *counters;

	TSR_TRY(tsr_allocate(job->device, &job->device->host_memory, size, &counters));
	memset(tsr_extent_data(counters), 0, size);
	*binding = tsr_extent_binding(counters);
	tsr_job_keep(job, release, counters);
	return NULL;
}

struct tsr_error *tsr_event_profile(struct tsr_event *event,
				    const struct tsr_profile_entry *const **entries, size_t *count)
{
	struct tsr_job *job = event->job;
	const struct profile *profile;

	TSR_TRY(tsr_event_wait(event, TSR_FOREVER));
	tsr_device_lock(job->device);
	if (job->lane)
		tsr_lane_reap(job->lane, job->last);
	profile = job->profile;
	tsr_device_unlock(job->device);
	if (!profile)
		return tsr_error_create(TSR_INVALID,
					"the event has no profile: launch with TSR_LAUNCH_PROFILE");
	*entries = profile->entries;
	*count = profile->count;
	return NULL;
}
